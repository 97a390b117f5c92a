"""Opening, recovering and closing. Nothing here loses unsaved work without asking."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from glife import formats
from glife.core import Snapshot
from glife.editor.commands import pasting
from glife.editor.commands.saving import after_asking
from glife.editor.commands.sharing import after_warning
from glife.editor.dialogs import OpenFile, Question, loss_question
from glife.editor.editor import Editor
from glife.editor.jobs import Job, in_background
from glife.editor.recovery import Orphan
from glife.editor.tab import Tab
from glife.formats import Reading
from glife.system import LossError, Work, data_folder, user_path


def iter_open_document(tab: Tab, reading: Reading, source: str | None = None) -> Work[None]:
    """`source` is what the user named, if anything."""
    pattern, file = reading.pattern, _users_file(source)
    # After any note, writing over the file would destroy something that only it holds.
    in_place = file and file.suffix.lower() == ".rle" and not reading.notes
    if file and not pattern.label.name and not in_place:
        name = Path(file.name.removesuffix(".gz")).stem
        pattern = replace(pattern, label=pattern.label._replace(name=name))
    yield from tab.iter_open(pattern, file if in_place else None)
    tab.document.save_points.record(file, tab.document.timeline.position)
    _begin_its_script(tab)
    if file:
        tab.settings.note_recent(file)


def open_from_reader(
    editor: Editor, read: Callable[[], Reading], source: str | None = None
) -> None:
    tab = editor.tab

    def work() -> Work[None]:
        yield from iter_open_document(tab, (yield from in_background(lambda _: read())), source)

    after_asking(editor, lambda: tab.start_job(Job("Opening", work())))


def open_source(editor: Editor, source: str | Path) -> None:
    tab = editor.tab

    def work(*, force: bool) -> Work[None]:
        try:
            reading = yield from in_background(lambda _: tab.read_source(source, force=force))
        except LossError as error:
            editor.dialogs.ask(loss_question(error.loss, "Open Anyway", lambda: start(force=True)))
            return
        yield from iter_open_document(tab, reading, str(source))

    def start(*, force: bool) -> None:
        tab.start_job(Job("Opening", work(force=force)))

    after_asking(editor, lambda: start(force=False))


def open_clipboard(editor: Editor) -> None:
    def open_it(pattern: Snapshot) -> None:
        open_from_reader(editor, lambda: Reading(pattern))

    pasting.with_clipboard(editor, "Open Anyway", open_it)


def ask_to_open(editor: Editor) -> None:
    editor.dialogs.ask(OpenFile(formats.READ_EXTENSIONS, lambda path: open_source(editor, path)))


def close(editor: Editor) -> None:
    """Quit, once any file has been written and the user has been asked about what would be lost."""
    jobs = editor.screen.jobs
    if jobs.current and jobs.current.writes:
        jobs.on_success(lambda: close(editor))
        editor.messages.show("glife will close once the file is written")
        return
    jobs.cancel()
    after_warning(editor, lambda: after_asking(editor, editor.close))


def offer_recovery(editor: Editor, orphans: list[Orphan]) -> None:
    """Ask about each in turn, until one is taken. The others wait for another start.

    Any question that was open comes back if none is.
    """
    if not orphans:
        return
    waiting = editor.dialogs.current
    orphan, *others = orphans

    def recover() -> None:
        for other in others:
            other.release(discard=False)
        editor.tab.start_job(Job("Recovering", _recovering(editor.tab, orphan)))

    def pass_over(*, discard: bool) -> None:
        orphan.release(discard=discard)
        if waiting:
            editor.dialogs.ask(waiting)
        offer_recovery(editor, others)

    answers = {
        "Recover": recover,
        "Discard": lambda: pass_over(discard=True),
        "Later": lambda: pass_over(discard=False),
    }
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(orphan.modified))
    why = "glife was closed before these edits were saved."
    editor.dialogs.ask(
        Question("Recover unsaved work", f"{orphan.title}, from {when}", answers, why)
    )


def _begin_its_script(tab: Tab) -> None:
    script = tab.playback.script
    tab.playback.begin(tab.pace)
    if script.switches.get("GRID"):
        tab.settings.grid = True
    if script.switches.get("AUTOSTART"):
        tab.session.set_running(True)
    if script.complaint:
        tab.messages.show(script.complaint)


def _users_file(source: str | None) -> Path | None:
    file = user_path(source or "").absolute()
    is_file = os.path.isfile(file)  # noqa: PTH113 - never raises
    return file if is_file and not file.is_relative_to(data_folder("patterns")) else None


def _recovering(tab: Tab, orphan: Orphan) -> Work[None]:
    try:
        found = yield from in_background(lambda _: orphan.read())
        yield from tab.iter_open(found.pattern, found.path)
        document = tab.document
        document.adopt_shot(found.shot)
        with document.step("Recover"):
            yield from document.travel(found.laid_on(document.timeline))
        tab.viewport.fit(tab.scene_bounds)
        tab.autosave(now=True)
        orphan.release(discard=tab.recovery.safe)
    finally:
        orphan.release(discard=False)
