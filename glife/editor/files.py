"""Opening, saving, recovering and closing. Nothing here loses unsaved work without asking."""

import logging
import os
import re
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from glife import formats
from glife.core.errors import LOG
from glife.core.files import data_folder, user_path
from glife.core.pattern import Pattern
from glife.editor.editor import Dialog, Editor
from glife.editor.jobs import Work, in_background
from glife.editor.recovery import Orphan
from glife.sources import load

_WHOLE_FORMATS = (".rle", ".mc", ".rle.gz", ".mc.gz")  # They keep all that a document has.


def after_asking(editor: Editor, proceed: Callable[[], None]) -> None:
    """Do something that replaces the document, first offering to save unsaved edits."""
    if not editor.document.unsaved:
        proceed()
        return

    def answered(wanted: bool) -> None:
        if wanted:
            save(editor, proceed)
        else:
            proceed()

    editor.dialog = Dialog("unsaved", "Unsaved edits", editor.document.title, answered)


def open_loaded(editor: Editor, loader: Callable[[], Pattern], source: str | None = None) -> None:
    """Make a document of what `loader` gives. `source` is what the user named, if anything."""
    editor.start("Opening", _opening(editor, loader, source))


def open_source(editor: Editor, source: str | Path) -> None:
    def loader() -> Pattern:
        return load(source, memory=editor.memory)

    after_asking(editor, lambda: open_loaded(editor, loader, str(source)))


def ask_to_open(editor: Editor) -> None:
    editor.dialog = Dialog(
        "open", "Open a pattern", "", lambda path: open_source(editor, path), formats.READ_EXTENSIONS
    )


def save(editor: Editor, then: Callable[[], None] | None = None) -> None:
    if editor.document.path:
        _save_to(editor, editor.document.path, then)
    else:
        ask_to_save(editor, then)


def ask_to_save(editor: Editor, then: Callable[[], None] | None = None) -> None:
    ask_for_name(
        editor, "Save as", ".rle", formats.WRITE_EXTENSIONS, lambda path: _save_to(editor, path, then)
    )


def ask_to_save_selection(editor: Editor) -> None:
    def saving(path: Path) -> Work[None]:
        pattern = yield from editor.document.snapshot(editor.selection.rect)
        yield from _writing(editor, pattern, path)

    ask_for_name(
        editor,
        "Save the selection",
        "-selection.rle",
        formats.WRITE_EXTENSIONS,
        lambda path: editor.start("Saving", saving(path), resume=True),
    )


def ask_for_name(
    editor: Editor, title: str, ending: str, extensions: tuple[str, ...], then: Callable[[Path], None]
) -> None:
    document = editor.document
    stem = document.path.stem if document.path else re.sub(r"\W+", "-", document.title.lower())
    name = (stem.strip("-")[:60] or "pattern") + ending
    editor.dialog = Dialog("save", title, name, then, extensions)


def close(editor: Editor) -> None:
    after_asking(editor, lambda: setattr(editor, "closing", True))


def offer_recovery(editor: Editor, orphans: list[Orphan]) -> None:
    """Ask about each in turn, until one is taken. The others wait for another start."""
    if not orphans:
        return
    orphan, *others = orphans

    def answered(choice: str) -> None:
        if choice == "recover":
            for other in others:
                other.release(discard=False)
            editor.start("Recovering", _recovering(editor, orphan))
        else:
            orphan.release(discard=choice == "discard")
            offer_recovery(editor, others)

    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(orphan.modified))
    editor.dialog = Dialog("recover", "Recover unsaved work", f"{orphan.title}, from {when}", answered)


def _opening(editor: Editor, loader: Callable[[], Pattern], source: str | None) -> Work[None]:
    notices: list[logging.LogRecord] = []

    def noted(record: logging.LogRecord) -> bool:
        notices.append(record)
        return True

    LOG.addFilter(noted)
    try:
        pattern = yield from in_background(lambda _: loader())
    finally:
        LOG.removeFilter(noted)
    file = user_path(source).absolute() if source and os.path.isfile(user_path(source)) else None  # noqa: PTH113
    if file and file.is_relative_to(data_folder("patterns")):
        file = None
    # A notice means that the file holds something that the document does not.
    in_place = file and file.suffix.lower() == ".rle" and not notices
    if file and not pattern.name:
        pattern = replace(pattern, name="" if in_place else file.stem)
    yield from editor.opening(pattern, file if in_place else None)
    if file:
        editor.settings.note_recent(file)


def _recovering(editor: Editor, orphan: Orphan) -> Work[None]:
    try:
        found = yield from in_background(lambda _: orphan.read())
        yield from editor.opening(found.pattern, found.path)
        document = editor.document
        document.saved = None
        with document.step("Recover"):
            yield from document.timeline.travel(found.position(document.timeline.line[0]))
        editor.viewport.fit(editor.scene)
        editor.recovery.keep(document, now=True)
        orphan.release(discard=editor.recovery.safe)
    finally:
        orphan.release(discard=False)


def _save_to(editor: Editor, path: Path, then: Callable[[], None] | None) -> None:
    def saving() -> Work[None]:
        document = editor.document
        edit = document.timeline.applied
        yield from _writing(editor, (yield from document.snapshot()), path)
        if path.name.lower().endswith(_WHOLE_FORMATS):
            document.path, document.saved = path, edit
        editor.settings.note_recent(path)
        if then:
            then()

    editor.start("Saving", saving(), resume=True)


def _writing(editor: Editor, pattern: Pattern, path: Path) -> Work[None]:
    yield from in_background(lambda report: formats.save_pattern(pattern, path, report))
    editor.say(f"saved {path}")
