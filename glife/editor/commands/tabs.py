"""The commands that add, close and switch tabs, each of which holds one document."""

from dataclasses import replace

from glife.core import Snapshot
from glife.editor.commands.action import Action
from glife.editor.commands.closing import request_close_tab
from glife.editor.commands.work import copy_work
from glife.editor.editor import Editor
from glife.editor.jobs import Job
from glife.editor.tab import Tab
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
    document = original.document
    stem = document.path.stem if document.path else document.title

    def iter_duplicate() -> Work[None]:
        pattern = yield from document.iter_snapshot()
        is_saved = not document.unsaved
        metadata = pattern.metadata._replace(name=f"{stem} (copy)")
        yield from copy.iter_open(
            replace(pattern, cells=pattern.cells.detached(), metadata=metadata)
        )
        copy_work(original, copy, is_saved=is_saved)
        if is_saved:
            copy.document.save_points.record(None, copy.document.timeline.position)
        copy.viewport.camera = copy.viewport.target = camera

    editor.switch_tab(original)
    camera = original.viewport.target
    copy = editor.open_provisional_tab()
    editor.move_tab(copy, editor.tabs.index(original) + 1)
    copy.start_job(Job("Duplicating", iter_duplicate(), opens_document=True))
    editor.close_unused_tabs()
