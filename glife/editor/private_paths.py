"""Taking out of a text for the user the paths that are not theirs to see.

The path of an upload or a download is of no use to anyone, since it is temporary. A *guest*, whose
editor runs on somebody else's computer, may see no path of that computer at all.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

import glife
from glife.editor.browser import Browser
from glife.system.files import home_folder

_SUBFOLDER = r"[/\\][^\s/\\'\"]+"
# The folders of any absolute path. A URL is not one, and nor is a rule such as /2/3.
_ANY_FOLDERS = re.compile(rf"(?<![\w/\\:.])(?:[A-Za-z]:|\\)?(?=[/\\]\D)(?:{_SUBFOLDER})+[/\\]")


def hide_paths(text: str, browser: Browser | None) -> str:
    """Return `text` with only the file's name for each path that the user must not see."""
    if not browser:
        return text
    transfer_folders = rf"{_any_of([browser.folder])}(?:{_SUBFOLDER})?[/\\]"
    # A command says that it has saved a file as soon as that is written.
    text = re.sub(rf"^saved (?=.*{transfer_folders})", "downloading ", text)
    text = re.sub(transfer_folders, "", text)
    if not browser.is_guest:
        return text
    # These may have spaces, at which the general pattern would stop.
    known = [
        browser.folder.parent,
        Path(glife.__file__).parents[1],
        Path(sys.prefix),
        home_folder(),
    ]
    text = re.sub(rf"(?<![\w/\\:.]){_any_of(known)}(?![\w-])", "/folder", text)
    return _ANY_FOLDERS.sub("", text)


def _any_of(folders: Iterable[Path]) -> str:
    """Return a pattern for any of these folders, with or without links followed, longest first."""
    paths = {path for folder in folders for path in (folder.absolute(), folder.resolve())}
    names = sorted((str(path) for path in paths if path.name), key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, names))})"
