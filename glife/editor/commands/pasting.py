"""Copying, and making a paste or a stamp float under the pointer."""

from pathlib import Path

from glife import formats
from glife.core import Snapshot
from glife.editor.drawing import Floating
from glife.editor.editor import Editor
from glife.editor.jobs import Job, in_background
from glife.system import InputError, Work


def copy(editor: Editor) -> None:
    pattern = editor.selection.pattern()
    if not pattern.population:
        raise InputError("the selection has no live cells to copy")
    editor.clipboard.put(pattern)


def cut(editor: Editor) -> None:
    copy(editor)
    editor.selection.clear_inside("Cut")


def paste(editor: Editor) -> None:
    options = formats.ReadOptions(memory=editor.memory, room=editor.engine.require_room)
    _float(editor, editor.clipboard.get(options), "Paste")


def stamp(editor: Editor, path: Path) -> None:
    def work() -> Work[None]:
        pattern, _ = yield from in_background(lambda _: editor.load(path))
        _float(editor, pattern, "Stamp")

    editor.start(Job("Reading the pattern", work()), resume=True)


def _float(editor: Editor, pattern: Snapshot, name: str) -> None:
    editor.selection.floating = Floating.of(pattern, name)
    if pattern.rule != editor.engine.rule:
        editor.messages.say(
            f"this pattern was made for {pattern.rule}, and the rule here is {editor.engine.rule}"
        )
