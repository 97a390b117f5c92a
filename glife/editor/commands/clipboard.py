"""Copying and pasting. The system clipboard carries RLE, so Golly and forums are a paste away."""

from pathlib import Path

from glife import formats
from glife.core.pattern import Pattern
from glife.editor.drawing.selection import Floating
from glife.editor.editor import Editor
from glife.editor.jobs import Work, in_background
from glife.system import InputError

# X11 hands larger texts over in pieces, which pyglet cannot receive.
_LARGEST_TEXT = 1_000_000
_TOO_LARGE = "glife holds a copy of {:,} cells, too many for the clipboard; paste it in glife"


def copy(editor: Editor) -> None:
    pattern = editor.selection.pattern()
    if not pattern.population:
        raise InputError("the selection has no live cells to copy")
    text = pattern.normalised().to_text() if pattern.population <= _LARGEST_TEXT else ""
    if not 0 < len(text) <= _LARGEST_TEXT:
        editor.say(text := _TOO_LARGE.format(pattern.population))
    editor.clipboard.set_clipboard_text(text)
    editor.copied = text, pattern


def cut(editor: Editor) -> None:
    copy(editor)
    editor.selection.clear_inside("Cut")


def paste(editor: Editor) -> None:
    try:
        text = editor.clipboard.get_clipboard_text()
    except UnicodeError:
        raise InputError(
            "the clipboard's text is not UTF-8; save it as a file and open that"
        ) from None
    if editor.copied and text == editor.copied[0]:
        pattern = editor.copied[1]  # With its dead margins, and whatever its size.
    elif text.strip():
        options = formats.ReadOptions(memory=editor.memory, room=editor.engine.require_room)
        pattern = formats.read_pattern(text, "the clipboard", options)
    else:
        raise InputError("the clipboard is empty or too large to read; open the pattern as a file")
    _float(editor, pattern, "Paste")


def stamp(editor: Editor, path: Path) -> None:
    def work() -> Work[None]:
        pattern = yield from in_background(lambda _: editor.load(path))
        _float(editor, pattern, "Stamp")

    editor.start("Reading the pattern", work(), resume=True)


def _float(editor: Editor, pattern: Pattern, name: str) -> None:
    editor.selection.floating = Floating.of(pattern, name)
    if pattern.rule != editor.engine.rule:
        editor.say(
            f"this pattern was made for {pattern.rule}, and the rule here is {editor.engine.rule}"
        )
