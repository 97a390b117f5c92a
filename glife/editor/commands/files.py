"""Opening, recovering and closing. Nothing here loses unsaved work without asking."""

import logging
import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from glife import formats
from glife.core.pattern import Pattern
from glife.editor.commands.saving import after_asking
from glife.editor.editor import Dialog, Editor
from glife.editor.jobs import Work, in_background
from glife.editor.storage.recovery import Orphan
from glife.system import LOG, data_folder, user_path


class Loaded(NamedTuple):
    pattern: Pattern
    file: Path | None  # The user's, if it came from one.
    notices: list[str]


def loaded(loader: Callable[[], Pattern], source: str | None = None) -> Loaded:
    """What `loader` gives. `source` is what the user named, if anything."""
    notices: list[str] = []

    def noted(record: logging.LogRecord) -> bool:
        notices.append(record.getMessage())
        return True

    LOG.addFilter(noted)
    try:
        pattern = loader()
    finally:
        LOG.removeFilter(noted)
    file = user_path(source or "").absolute()
    users = os.path.isfile(file) and not file.is_relative_to(data_folder("patterns"))  # noqa: PTH113
    return Loaded(pattern, file if users else None, notices)


def opening(editor: Editor, found: Loaded) -> Work[None]:
    pattern, file, notices = found
    # A notice means that the file holds something that the document does not.
    in_place = file and file.suffix.lower() == ".rle" and not notices
    if file and not pattern.name and not in_place:
        pattern = replace(pattern, name=file.stem)
    yield from editor.opening(pattern, file if in_place else None)
    editor.document.holdings.note(file, editor.document.timeline.position)
    if file:
        editor.settings.note_recent(file)


def open_made(editor: Editor, loader: Callable[[], Pattern], source: str | None = None) -> None:
    def work() -> Work[None]:
        yield from opening(editor, (yield from in_background(lambda _: loaded(loader, source))))

    after_asking(editor, lambda: editor.start("Opening", work()))


def open_source(editor: Editor, source: str | Path) -> None:
    open_made(editor, lambda: editor.load(source), str(source))


def ask_to_open(editor: Editor) -> None:
    editor.dialog = Dialog(
        "open",
        "Open a pattern",
        "",
        lambda path: open_source(editor, path),
        formats.READ_EXTENSIONS,
    )


def close(editor: Editor) -> None:
    if editor.job and editor.job.writes:
        editor.job.afterwards = lambda: close(editor)
        editor.say("glife will close once the file is written")
        return
    editor.cancel_job()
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
    editor.dialog = Dialog(
        "recover", "Recover unsaved work", f"{orphan.title}, from {when}", answered
    )


def _recovering(editor: Editor, orphan: Orphan) -> Work[None]:
    try:
        found = yield from in_background(lambda _: orphan.read())
        yield from editor.opening(found.pattern, found.path)
        document = editor.document
        document.keyframes += found.keyframes
        with document.step("Recover"):
            yield from document.timeline.travel(found.laid_on(document.timeline))
        editor.viewport.fit(editor.scene)
        editor.recovery.keep(document, now=True)
        orphan.release(discard=editor.recovery.safe)
    finally:
        orphan.release(discard=False)
