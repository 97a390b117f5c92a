"""The commands that add, close and switch tabs, each of which holds one document."""

from collections.abc import Callable
from dataclasses import replace

from glife.core import Snapshot
from glife.editor.commands.action import Action
from glife.editor.commands.closing import request_close_tab
from glife.editor.commands.work import copy_work
from glife.editor.editor import Editor
from glife.editor.jobs import Job
from glife.editor.tab import Tab
from glife.editor.timeline import Position
from glife.system import Work


def actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for tabs, by name."""

    def switch_action(label: str, offset: int) -> Action:
        def switch() -> None:
            index = editor.tabs.index(editor.tab) + offset
            editor.switch_tab(editor.tabs[index % len(editor.tabs)])

        return Action(label, switch, lambda: len(editor.tabs) > 1, works_during_job=True)

    return {
        "new-tab": Action("New Tab", lambda: add_empty_tab(editor), works_during_job=True),
        "duplicate-tab": Action("Duplicate Tab", lambda: duplicate(editor, editor.tab)),
        "close-tab": Action(
            "Close Tab", lambda: request_close_tab(editor, editor.tab), works_during_job=True
        ),
        "next-tab": switch_action("Next Tab", 1),
        "previous-tab": switch_action("Previous Tab", -1),
    }


def add_empty_tab(editor: Editor) -> None:
    """Add a tab with an empty plane under the current tab's rule, ready for a paste from there."""
    editor.open_tab(Snapshot(rule=editor.tab.engine.rule))


def duplicate(editor: Editor, original: Tab) -> None:
    """Add a tab beside `original`, with a copy of its present generation, its view and its speed.

    The copy has no file and no history. It counts as unsaved if the original does.
    """

    def iter_duplicate(copy: Tab) -> Work[None]:
        pattern = yield from original.document.iter_snapshot()
        yield from _iter_open_copy(original, copy, pattern)

    _start_copying(editor, original, iter_duplicate)


def duplicate_at_last_edit(
    editor: Editor, original: Tab, on_copied: Callable[[Tab], object]
) -> None:
    """Add a tab as `duplicate` does, but with the original's start and its edits so far.

    The copy is at the generation of the last of those edits, or with none at the start. So the two
    tabs are equal at every generation up to that one. `on_copied` is called with the new tab.
    """
    timeline = original.document.timeline
    start = replace(timeline.checkpoints.first.snapshot, metadata=original.document.metadata)
    _, *edits = timeline.last_applied.branch()

    def iter_duplicate(copy: Tab) -> Work[None]:
        yield from _iter_open_copy(original, copy, start)
        document = copy.document
        tip = document.timeline.last_applied
        for edit in edits:
            tip = replace(edit, parent=tip)
        with document.undo_step("Copy the Edits"):
            yield from document.iter_go_to_position(Position(tip, tip.generation))
        on_copied(copy)

    _start_copying(editor, original, iter_duplicate)


def _start_copying(editor: Editor, original: Tab, iter_copy: Callable[[Tab], Work[None]]) -> None:
    """Add a tab beside `original`, and start the job that `iter_copy` returns for it."""
    editor.switch_tab(original)
    copy = editor.open_provisional_tab()
    editor.move_tab(copy, editor.tabs.index(original) + 1)
    copy.start_job(Job("Duplicating", iter_copy(copy), opens_document=True))
    editor.close_unused_tabs()


def _iter_open_copy(original: Tab, copy: Tab, pattern: Snapshot) -> Work[None]:
    """Open one of the original's generations in `copy`, with the original's work and view."""
    document = original.document
    stem = document.path.stem if document.path else document.title
    is_saved = not document.unsaved
    metadata = pattern.metadata._replace(name=f"{stem} (copy)")
    yield from copy.iter_open(replace(pattern, cells=pattern.cells.detached(), metadata=metadata))
    copy_work(original, copy, is_saved=is_saved)
    if is_saved:
        copy.document.save_points.record(None, copy.document.timeline.position)
    copy.viewport.camera = copy.viewport.target = original.viewport.target
