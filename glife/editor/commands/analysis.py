"""The commands that say what is there: Identify, and the census with its tour."""

from glife.analysis import identify
from glife.analysis.objects import require_countable
from glife.api import pattern_of, snapshot_of
from glife.core import Snapshot
from glife.editor.census import run_until_settled
from glife.editor.commands.action import Action
from glife.editor.commands.recording import ask_to_film
from glife.editor.editor import Editor
from glife.editor.jobs import Job, in_background
from glife.editor.tab import IdentifyResult
from glife.system import Work
from glife.system.tasks import Progress


def actions(editor: Editor) -> dict[str, Action]:
    def toured() -> Snapshot:
        tour = editor.tab.tour
        assert tour.chosen_object is not None
        return snapshot_of(tour.chosen_object.pattern(tour.index))

    def export_loop() -> None:
        alone = toured()  # Now, since the census may change while a name is chosen.

        def scene() -> Work[Snapshot]:
            yield None
            return alone

        ask_to_film(editor, "Export a loop", "-loop.gif", scene, alone.label.name, loop=True)

    def settle() -> None:
        require_countable(editor.tab.engine.rule)
        editor.tab.document.begin_step("Run Until Settled")
        work = run_until_settled(editor.tab.document, editor.messages, editor.memory)
        editor.tab.start_job(Job("Running until it settles", work))

    def touring(label: str, places_on: int) -> Action:
        return Action(
            label,
            lambda: editor.tab.tour.move_by(places_on),
            lambda: editor.tab.tour.count,
            any_time=True,
        )

    return {
        "identify": Action(
            "Identify", lambda: editor.tab.start_job(Job("Identifying", _identifying(editor)))
        ),
        "close-identity": Action(
            "Close",
            lambda: editor.tab.set_identify_result(None),
            lambda: editor.tab.identify_result,
            any_time=True,
        ),
        "census": Action(
            "Census",
            lambda: editor.tab.census.toggle(selected=editor.tab.selection.rect is not None),
            checked=lambda: editor.tab.census.panel_open,
            any_time=True,
        ),
        "count-again": Action(
            "Count Again",
            lambda: editor.tab.census.count_again(),
            lambda: editor.tab.census.panel_open and editor.tab.census.stale,
        ),
        "next-object": touring("Next Object", 1),
        "previous-object": touring("Previous Object", -1),
        "mark-objects": Action(
            "Mark All of This Kind",
            lambda: editor.tab.tour.toggle_marking(),
            lambda: editor.tab.tour.count,
            checked=lambda: editor.tab.tour.marks_shown,
            any_time=True,
        ),
        "copy-object": Action(
            "Copy This Object",
            lambda: editor.clipboard.put(toured()),
            lambda: editor.tab.tour.chosen_object,
        ),
        "loop-object": Action(
            "Export a Loop of This Object...", export_loop, lambda: editor.tab.tour.chosen_object
        ),
        "settle": Action("Run Until Settled", settle, lambda: not editor.tab.session.is_shared),
    }


def _identifying(editor: Editor) -> Work[None]:
    tab = editor.tab
    region, change = tab.selection.rect, tab.document.timeline.last_applied
    pattern = pattern_of((yield from tab.selection.snapshot()))
    found = yield from in_background(
        lambda on_progress: identify(
            pattern, memory=editor.memory, on_progress=lambda _: on_progress(Progress())
        )
    )
    subject = f"The {'selection' if region else 'pattern'} at generation {pattern.generation:,}"
    tab.set_identify_result(IdentifyResult(subject, str(found), change))
