"""Opening a *camera script*, which is a TOML file of keyframes and labels, in the editor.

A *tab* holds one open document, and its *shot* is the keyframes and labels of a planned film.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from glife.editor.commands import work
from glife.editor.commands.destination import find_tab_with_file
from glife.editor.editor import Editor
from glife.editor.tab import Tab
from glife.formats import ReadResult
from glife.recording.script import Script
from glife.recording.script_file import read_script, script_source
from glife.sources import LoadOptions
from glife.system import InputError, user_path

# A function that opens a pattern in a tab. Its arguments are a function that reads the pattern, the
# name of its source, and a function to call with the tab.
OpenPattern = Callable[[Callable[[], ReadResult], str | None, Callable[[Tab], None]], None]


def open_script(editor: Editor, path: Path, open_pattern: OpenPattern) -> None:
    """Open a camera script, with the pattern that it names or else on the current one.

    If that pattern's file is open already, the script goes on it there.
    """
    with editor.messages.report_errors():
        script = read_script(path)
        apply = partial(apply_script, script=script, path=path)
        source = script_source(script, path)
        tab = editor.tab if source is None else find_tab_with_file(editor, user_path(source))
        is_upload = editor.transfers.is_temporary(path)
        if source and is_upload and not tab:
            tab = _find_tab_with_upload(editor, Path(source).name)
        if tab:
            editor.switch_tab(tab)
            if not tab.jobs.is_writing_file:
                tab.cancel_job_and_finish_drag()
            apply(tab)
        elif source:
            open_pattern(partial(_read_pattern, editor.tab, source, path), source, apply)
        if not is_upload:
            editor.settings.note_recent(path)


def _find_tab_with_upload(editor: Editor, name: str) -> Tab | None:
    """Return the last tab whose pattern was uploaded or downloaded under this name, if any."""
    return next((tab for tab in reversed(editor.tabs) if tab.document.download_name == name), None)


def apply_script(tab: Tab, script: Script, path: Path) -> None:
    """Make the script that was read from `path` the tab's shot, as one undo step."""
    document = tab.document
    shot = work.shot_of(script)
    is_replacing = not document.shot.is_empty and document.shot != shot
    document.take_from_script(shot, work.cell_style_of(tab, script))
    remark = "; Undo brings back its own keyframes and labels" if is_replacing else ""
    tab.messages.show(f"opened {path.name} on {document.title}{remark}")
    work.announce_cell_style(tab)
    work.show_envelope_of(tab, script)
    work.warn_if_shot_begins_too_early(tab)


def _read_pattern(tab: Tab, source: str, script_path: Path) -> ReadResult:
    """Read the pattern that a script names. An error says which script that was."""
    try:
        return tab.read_source(source, LoadOptions())
    except InputError as error:
        raise InputError(
            f"cannot open the pattern that {script_path.name} names: {error}"
        ) from None
