"""The commands that analyse the pattern: Identify, the census and its tour, Run Until Settled.

Identify classifies a pattern, for example as an oscillator or a spaceship. The *tour* moves the
camera to each object of one kind in the census. An *action* is a command for keys and menus.
"""

from collections.abc import Callable
from dataclasses import replace

from glife.analysis.objects import require_countable
from glife.api import snapshot_of
from glife.core import Snapshot
from glife.editor.census import iter_run_until_settled
from glife.editor.commands.action import Action
from glife.editor.commands.recording import ask_to_record
from glife.editor.editor import Editor
from glife.editor.jobs import Job
from glife.editor.selection import Selection
from glife.system import Work


def actions(editor: Editor) -> dict[str, Action]:
    """Return the analysis actions by name."""

    def current_object() -> Snapshot:
        """Return the object that the tour is showing, alone."""
        tour = editor.tab.tour
        assert tour.chosen_object is not None
        return snapshot_of(tour.chosen_object.pattern(tour.index))

    def export_loop() -> None:
        pattern = current_object()  # Now, since the census may change while a name is chosen.

        def iter_start() -> Work[Snapshot]:
            yield None
            return pattern

        ask_to_record(
            editor, "Export a loop", "-loop.gif", iter_start, pattern.metadata.name, loop=True
        )

    def settle() -> None:
        require_countable(editor.tab.engine.rule)
        editor.tab.document.begin_step("Run Until Settled")
        memory = editor.memory_for_work(editor.tab)
        work = iter_run_until_settled(editor.tab.document, editor.messages, memory)
        editor.tab.start_job(Job("Running until it settles", work))

    def tour_action(label: str, offset: int) -> Action:
        return Action(
            label,
            lambda: editor.tab.tour.move_by(offset),
            lambda: editor.tab.tour.count,
            works_during_job=True,
        )

    return {
        "identify": Action("Identify", lambda: _identify(editor)),
        "close-identify-panel": Action(
            "Close",
            lambda: editor.tab.identification.clear(),
            lambda: editor.tab.identification.pending or editor.tab.identification.result,
            works_during_job=True,
        ),
        "census": Action(
            "Census",
            lambda: editor.tab.census.toggle_panel(
                selection_only=editor.tab.selection.rect is not None
            ),
            checked=lambda: editor.tab.census.panel_open,
            works_during_job=True,
        ),
        "count-again": Action(
            "Count Again",
            lambda: editor.tab.census.count_again(),
            lambda: editor.tab.census.panel_open and editor.tab.census.stale,
        ),
        "next-object": tour_action("Next Object", 1),
        "previous-object": tour_action("Previous Object", -1),
        "mark-objects": Action(
            "Mark All of This Kind",
            lambda: editor.tab.tour.toggle_marks(),
            lambda: editor.tab.tour.count,
            checked=lambda: editor.tab.tour.marks_shown,
            works_during_job=True,
        ),
        "copy-object": Action(
            "Copy This Object",
            lambda: editor.clipboard.put_pattern(current_object()),
            lambda: editor.tab.tour.chosen_object,
        ),
        "export-object-loop": Action(
            "Export a Loop of This Object...", export_loop, lambda: editor.tab.tour.chosen_object
        ),
        "run-until-settled": Action(
            "Run Until Settled", settle, lambda: not editor.tab.session.is_shared
        ),
    }


def _identify(editor: Editor) -> None:
    """Start to identify the selection, or else the whole pattern, in the background."""
    tab = editor.tab
    tab.cancel_job_and_finish_drag()
    noun = "selection" if tab.selection.rect else "pattern"
    subject = f"The {noun} at generation {tab.engine.generation:,}"
    change = tab.document.timeline.last_applied
    read = _iter_read(tab.selection)
    memory = editor.memory_for_work(tab)
    work = tab.identification.iter_start(subject, change, read, tab.engine.info, memory)
    tab.start_job(Job("Reading the cells", work), resume_after=True)


def _iter_read(selection: Selection) -> Work[Callable[[], Snapshot]]:
    """Read the selection, or else the whole pattern. Return a function that gives its cells."""
    engine = selection.document.engine
    rect = selection.rect
    if rect and engine.info.saves_instantly and not selection.overlap:
        # Cutting a rectangle out of a quadtree is one long step, which is left to the thread.
        whole = engine.save()
        return lambda: replace(whole, cells=whole.cells.clipped(rect))
    snapshot = yield from selection.iter_snapshot()
    return lambda: snapshot
