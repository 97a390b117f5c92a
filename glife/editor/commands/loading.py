"""Making what has been read a tab's document: a pattern, or the work in an orphan.

A *tab* holds one open document. An *orphan* is an autosave file that a crashed editor has left.
"""

import os
from dataclasses import replace
from pathlib import Path

from glife.editor.jobs import iter_in_background
from glife.editor.recovery import Orphan
from glife.editor.tab import Tab
from glife.formats import ReadResult
from glife.system import Work, data_folder, user_path
from glife.system.zips import split_member_path


def iter_open_document(tab: Tab, read_result: ReadResult, source: str | None = None) -> Work[None]:
    """Make the pattern in `read_result` the tab's document, and apply its LifeViewer script.

    `source` is the file name, gallery name or apgcode that the user gave. The Save command will
    overwrite that file only if it is an uncompressed RLE file that was read with no warnings.
    """
    pattern = read_result.pattern
    path = _user_path(source)
    file = path if path and os.path.isfile(path) else None  # noqa: PTH113 - never raises
    # If the reader noted anything, writing over the file would destroy what only it holds.
    saves_in_place = file and file.suffix.lower() == ".rle" and not read_result.notes
    if path and not pattern.metadata.name and not saves_in_place:
        name = Path(path.name.removesuffix(".gz")).stem
        pattern = replace(pattern, metadata=pattern.metadata._replace(name=name))
    yield from tab.iter_open(pattern, file if saves_in_place else None)
    tab.document.save_points.record(file, tab.document.timeline.position)
    _apply_viewer_script(tab)
    if path:
        tab.settings.note_recent(path)


def iter_recover(tab: Tab, orphan: Orphan) -> Work[None]:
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
