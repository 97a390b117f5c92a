"""The commands that say what is there: Identify, and the census with its tour."""

from glife.analysis import identify
from glife.analysis.objects import require_countable
from glife.api import pattern_of, snapshot_of
from glife.core import Snapshot
from glife.editor.census import run_until_settled
from glife.editor.commands.action import Action
from glife.editor.commands.capture import ask_to_film
from glife.editor.editor import Editor, Identity
from glife.editor.jobs import Job, in_background
from glife.system import Work


def actions(editor: Editor) -> dict[str, Action]:
    taker, tour = editor.census, editor.tour

    def toured() -> Snapshot:
        assert tour.found is not None
        return snapshot_of(tour.found.pattern(tour.index))

    def export_loop() -> None:
        alone = toured()  # Now, since the census may change while a name is chosen.

        def scene() -> Work[Snapshot]:
            yield None
            return alone

        ask_to_film(editor, "Export a loop", "-loop.gif", scene, alone.label.name, loop=True)

    def settle() -> None:
        require_countable(editor.engine.rule)
        editor.document.begin("Run Until Settled")
        work = run_until_settled(editor.document, editor.messages, editor.memory)
        editor.start(Job("Running until it settles", work))

    def touring(label: str, places_on: int) -> Action:
        return Action(label, lambda: tour.go(places_on), lambda: tour.count, any_time=True)

    return {
        "identify": Action(
            "Identify", lambda: editor.start(Job("Identifying", _identifying(editor)))
        ),
        "close-identity": Action(
            "Close",
            lambda: setattr(editor, "identity", None),
            lambda: editor.identity,
            any_time=True,
        ),
        "census": Action(
            "Census",
            lambda: taker.toggle(selected=editor.selection.rect is not None),
            checked=lambda: taker.open,
            any_time=True,
        ),
        "count-again": Action("Count Again", taker.count_again, lambda: taker.open and taker.stale),
        "next-object": touring("Next Object", 1),
        "previous-object": touring("Previous Object", -1),
        "mark-objects": Action(
            "Mark All of This Kind",
            lambda: setattr(tour, "marking", not tour.marking),
            lambda: tour.count,
            checked=lambda: tour.marking,
            any_time=True,
        ),
        "copy-object": Action(
            "Copy This Object", lambda: editor.clipboard.put(toured()), lambda: tour.found
        ),
        "loop-object": Action("Export a Loop of This Object...", export_loop, lambda: tour.found),
        "settle": Action("Run Until Settled", settle, lambda: not editor.seat),
    }


def _identifying(editor: Editor) -> Work[None]:
    region, change = editor.selection.rect, editor.document.timeline.applied
    pattern = pattern_of((yield from editor.selection.snapshot()))
    found = yield from in_background(
        lambda report: identify(pattern, memory=editor.memory, on_progress=lambda _: report(None))
    )
    subject = f"The {'selection' if region else 'pattern'} at generation {pattern.generation:,}"
    editor.identity = Identity(subject, str(found), change)
