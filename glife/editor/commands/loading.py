"""Making what has been read a tab's document: a pattern, or the work in an orphan.

A *tab* holds one open document. An *orphan* is an autosave file that a crashed editor has left. A
pattern's *work* is the view, bookmarks, keyframes and labels that are saved in its comments.
"""

import os
from dataclasses import replace
from pathlib import Path

from glife.core import Snapshot
from glife.editor.commands.work import restore_work, show_view
from glife.editor.jobs import iter_in_background
from glife.editor.recovery import Orphan, RecoveredWork
from glife.editor.shot_plan import CellStyle
from glife.editor.tab import Tab
from glife.formats import ReadResult
from glife.formats.apgcode import APGCODE_START
from glife.formats.work_lines import has_work
from glife.recording.saved_work import SavedWork, read_work
from glife.render import find_theme
from glife.sources import soup_size
from glife.sources.gallery import apgcode_for_name, find_pattern
from glife.system import InputError, Work, data_folder, user_path
from glife.system.zips import split_member_path

# The extensions of the formats that keep everything. Save writes over such a file of glife's.
_LOSSLESS_EXTENSIONS = ".rle", ".mc", ".rle.gz", ".mc.gz"


def iter_open_document(tab: Tab, read_result: ReadResult, source: str | None = None) -> Work[None]:
    """Make the pattern in `read_result` the tab's document, with its work and LifeViewer script.

    `source` is the file name, gallery name or apgcode that the user gave. The Save command will
    overwrite that file only if it was read with no warnings, and is an uncompressed RLE file or
    holds work that glife saved. If such a file was uploaded, Save will download one of its name.
    """
    pattern = read_result.pattern
    path = _user_path(source)
    file = path if path and os.path.isfile(path) else None  # noqa: PTH113 - never raises
    extensions = _LOSSLESS_EXTENSIONS if has_work(pattern.metadata.comments) else (".rle",)
    # If the reader noted anything, writing over the file would destroy what only it holds.
    saves_in_place = file and file.name.lower().endswith(extensions) and not read_result.notes
    if path and not pattern.metadata.name and not saves_in_place:
        name = Path(path.name.removesuffix(".gz")).stem
        pattern = replace(pattern, metadata=pattern.metadata._replace(name=name))
    download_name = ""
    if path and tab.dialogs.transfers.is_temporary(path):
        download_name = path.name if saves_in_place else ""
        source = path = file = None  # The upload will soon be deleted.
    lasting_name = str(path) if path else _lasting_name(source)
    work = yield from _iter_read_work(tab, pattern, path.parent if path else None)
    yield from tab.iter_open(pattern, file if saves_in_place else None)
    tab.document.source = lasting_name
    tab.document.download_name = download_name
    tab.document.save_points.record(file, tab.document.timeline.position)
    _apply_viewer_script(tab)
    restore_work(tab, pattern, work, is_saved=True)
    tab.bookmarks.attach(lasting_name, work.bookmarks)
    if path:
        tab.settings.note_recent(path)


def iter_recover(tab: Tab, orphan: Orphan) -> Work[None]:
    """Open the work in an orphan, and delete the orphan once this tab has autosaved that work."""
    try:
        recovered = yield from iter_in_background(lambda _: orphan.read())
        # A headless host's board has the comments of the file that the host opened.
        work = yield from _iter_read_work(tab, recovered.pattern, None)
        yield from tab.iter_open(recovered.pattern, recovered.path)
        document = tab.document
        if work == SavedWork():
            _restore_recovered_state(tab, recovered)
        else:
            restore_work(tab, recovered.pattern, work, is_saved=False)
            tab.bookmarks.add_missing(work.bookmarks)
        position = recovered.attach_to(document.timeline)
        with document.undo_step("Recover"):
            yield from document.iter_go_to_position(position)
        recovered.restore_save_points(document.save_points, position)
        if recovered.state.view:
            show_view(tab, recovered.state.view)
        else:
            tab.viewport.fit(tab.scene_bounds)
        tab.autosave(now=True)
        orphan.release(discard=tab.recovery.has_saved_work)
    finally:
        orphan.release(discard=False)


def _restore_recovered_state(tab: Tab, recovered: RecoveredWork) -> None:
    """Give a tab that has just opened a recovered pattern its description, shot and bookmarks."""
    document = tab.document
    state = recovered.state
    document.begin_with(recovered.description, recovered.shot, is_saved=False)
    document.source = state.source
    document.unread_work = state.unread_work
    if state.cell_style:
        theme_name, exposure, hexagons = state.cell_style
        with tab.messages.report_errors():  # The theme's file may have gone.
            document.set_cell_style(CellStyle(find_theme(theme_name), exposure, hexagons))
    tab.bookmarks.attach(state.bookmarks_key or tab.bookmarks.key, state.bookmarks_in_file)
    tab.bookmarks.add_missing(state.bookmarks)


def _iter_read_work(tab: Tab, pattern: Snapshot, folder: Path | None) -> Work[SavedWork]:
    """Read the work in a pattern whose file is in `folder`, and show any notices about it."""
    if not has_work(pattern.metadata.comments):
        return SavedWork()
    notices: list[str] = []
    work = yield from iter_in_background(lambda _: read_work(pattern, folder, notices.append))
    for notice in notices:
        tab.messages.show(notice)
    return work


def _lasting_name(source: str | None) -> str | None:
    """Return the one name of a source that is no file of the user's, whatever it was called.

    That is a gallery name, the path of a file in GLIFE_PATTERNS, or an apgcode. A soup and
    standard input have none.
    """
    if not source or source == "-" or soup_size(source):
        return None
    if os.path.lexists(user_path(source)) and not os.path.isdir(source):  # noqa: PTH112
        path = user_path(source).absolute()  # It is the gallery's file, or else a pipe.
        return path.stem if path.is_relative_to(data_folder("patterns")) else None
    if APGCODE_START.match(source.encode(errors="replace")):
        return source
    try:
        entry = find_pattern(source, lambda _: None)
    except InputError:
        return apgcode_for_name(source)
    return entry.name if entry.path.is_relative_to(data_folder("patterns")) else str(entry.path)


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


def _user_path(source: str | None) -> Path | None:
    """Return the file or the zip's member that `source` names, unless it belongs to the gallery."""
    path = user_path(source or "").absolute()
    file, _ = split_member_path(path)
    is_file = os.path.isfile(file)  # noqa: PTH113 - never raises
    return path if is_file and not file.is_relative_to(data_folder("patterns")) else None
