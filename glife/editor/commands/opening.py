"""The commands that open, recover and close documents, asking before unsaved work is lost.

A *tab* holds one open document. An *orphan* is an autosave file that a crashed editor has left. The
*gallery* is the collection of built-in patterns.
"""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from glife import formats
from glife.core import Snapshot
from glife.editor.commands import pasting
from glife.editor.commands.saving import confirm_unsaved_work
from glife.editor.commands.sharing import confirm_leaving
from glife.editor.dialogs import OpenFile, Question, loss_question
from glife.editor.editor import Editor
from glife.editor.jobs import Job, iter_in_background
from glife.editor.recovery import Orphan
from glife.editor.tab import Tab
from glife.formats import ReadResult
from glife.system import LossError, Work, data_folder, user_path


def iter_open_document(tab: Tab, read_result: ReadResult, source: str | None = None) -> Work[None]:
    """Make the pattern in `read_result` the tab's document, and apply its LifeViewer script.

    `source` is the file name, gallery name or apgcode that the user gave. The Save command will
    overwrite that file only if it is an uncompressed RLE file that was read with no warnings.
    """
    pattern = read_result.pattern
    file = _user_file(source)
    # If the reader noted anything, writing over the file would destroy what only it holds.
    saves_in_place = file and file.suffix.lower() == ".rle" and not read_result.notes
    if file and not pattern.metadata.name and not saves_in_place:
        name = Path(file.name.removesuffix(".gz")).stem
        pattern = replace(pattern, metadata=pattern.metadata._replace(name=name))
    yield from tab.iter_open(pattern, file if saves_in_place else None)
    tab.document.save_points.record(file, tab.document.timeline.position)
    _apply_viewer_script(tab)
    if file:
        tab.settings.note_recent(file)


def open_from_reader(
    editor: Editor, read: Callable[[], ReadResult], source: str | None = None
) -> None:
    """Ask about unsaved work, then call `read` on a thread and open the pattern it returns.

    `source` is the file name, gallery name or apgcode that `read` reads, if it reads one.
    """
    tab = editor.tab

    def iter_open() -> Work[None]:
        read_result = yield from iter_in_background(lambda _: read())
        yield from iter_open_document(tab, read_result, source)

    confirm_unsaved_work(editor, lambda: tab.start_job(Job("Opening", iter_open())))


def open_by_name(editor: Editor, source: str | Path) -> None:
    """Open a file, a gallery name or an apgcode.

    Ask first about unsaved work, and ask again if only part of the pattern can be read.
    """
    tab = editor.tab

    def iter_open(*, force: bool) -> Work[None]:
        try:
            read_result = yield from iter_in_background(
                lambda _: tab.read_source(source, force=force)
            )
        except LossError as error:
            editor.dialogs.ask(loss_question(error.loss, "Open Anyway", lambda: start(force=True)))
            return
        yield from iter_open_document(tab, read_result, str(source))

    def start(*, force: bool) -> None:
        tab.start_job(Job("Opening", iter_open(force=force)))

    confirm_unsaved_work(editor, lambda: start(force=False))


def open_clipboard(editor: Editor) -> None:
    """Open the pattern on the clipboard as a new document."""

    def open_pattern(pattern: Snapshot) -> None:
        open_from_reader(editor, lambda: ReadResult(pattern))

    pasting.use_clipboard_pattern(editor, "Open Anyway", open_pattern)


def ask_to_open(editor: Editor) -> None:
    """Show the file browser, and open the pattern that is chosen."""
    editor.dialogs.ask(OpenFile(formats.READ_EXTENSIONS, lambda path: open_by_name(editor, path)))


def request_quit(editor: Editor) -> None:
    """Quit, after waiting for any file being written and asking about what would be lost."""
    jobs = editor.active_screen.jobs
    if jobs.current and jobs.current.writes_file:
        jobs.call_on_success(lambda: request_quit(editor))
        editor.messages.show("glife will close once the file is written")
        return
    jobs.cancel()
    confirm_leaving(editor, lambda: confirm_unsaved_work(editor, editor.request_close))


def offer_recovery(editor: Editor, orphans: list[Orphan]) -> None:
    """Offer each orphan in turn, until the user recovers one.

    The remaining orphans are left for the next start. If none is recovered, the dialog that was
    open before the offers is shown again.
    """
    if not orphans:
        return
    interrupted_dialog = editor.dialogs.current
    orphan, *others = orphans

    def recover() -> None:
        for other in others:
            other.release(discard=False)
        editor.tab.start_job(Job("Recovering", _iter_recover(editor.tab, orphan)))

    def skip(*, discard: bool) -> None:
        orphan.release(discard=discard)
        if interrupted_dialog:
            editor.dialogs.ask(interrupted_dialog)
        offer_recovery(editor, others)

    answers = {
        "Recover": recover,
        "Discard": lambda: skip(discard=True),
        "Later": lambda: skip(discard=False),
    }
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(orphan.modified))
    detail = "glife was closed before these edits were saved."
    editor.dialogs.ask(
        Question("Recover unsaved work", f"{orphan.title}, from {when}", answers, detail)
    )


def _apply_viewer_script(tab: Tab) -> None:
    """Set the view, speed and grid, and start the run, as the pattern's LifeViewer script says."""
    script = tab.script_player.script
    tab.script_player.begin(tab.pace)
    if script.switches.get("GRID"):
        tab.settings.grid = True
    if script.switches.get("AUTOSTART"):
        tab.session.set_running(True)
    if script.skipped_notice:
        tab.messages.show(script.skipped_notice)


def _user_file(source: str | None) -> Path | None:
    """Return the file that `source` names, or None if it is no file or belongs to the gallery."""
    file = user_path(source or "").absolute()
    is_file = os.path.isfile(file)  # noqa: PTH113 - never raises
    return file if is_file and not file.is_relative_to(data_folder("patterns")) else None


def _iter_recover(tab: Tab, orphan: Orphan) -> Work[None]:
    """Open the work in an orphan, and delete the orphan once this tab has autosaved that work."""
    try:
        recovered = yield from iter_in_background(lambda _: orphan.read())
        yield from tab.iter_open(recovered.pattern, recovered.path)
        document = tab.document
        document.set_shot(recovered.shot)
        with document.undo_step("Recover"):
            yield from document.iter_go_to_position(recovered.attach_to(document.timeline))
        tab.viewport.fit(tab.scene_bounds)
        tab.autosave(now=True)
        orphan.release(discard=tab.recovery.has_saved_work)
    finally:
        orphan.release(discard=False)
