"""The files that a script or a pattern file names: a font, a theme or a pattern.

A *name* is a path, or what a font, a theme or a gallery pattern is called. `folder` is the folder
of the file that holds the name.
"""

import os
from dataclasses import replace
from pathlib import Path

from glife.recording.script import Script
from glife.system import user_path
from glife.system.zips import split_member_path


def resolve_name(name: str, folder: Path) -> str:
    """Return the path of the file `name` in `folder` if there is one, and otherwise `name`."""
    if is_network_path(name):
        return name
    file, _ = split_member_path(folder / name)
    return str(folder / name) if os.path.isfile(file) else name  # noqa: PTH113 - never raises


def with_names_from(script: Script, folder: Path) -> Script:
    """Return the script with names that `resolve_name` will find from `folder`.

    A file in or below that folder gets a relative path, so that the folder can be moved or sent.
    """
    font = script.font
    if font and os.path.isfile(user_path(font)):  # noqa: PTH113 - never raises
        font = _relative_if_inside(user_path(font).absolute(), folder)
    theme = script.theme
    if theme and Path(theme).is_absolute():
        theme = _relative_if_inside(Path(theme), folder)
    pattern = script.pattern
    if pattern and Path(pattern).is_absolute():
        pattern = _relative_if_possible(Path(pattern), folder)
    return replace(script, font=font, theme=theme, pattern=pattern)


def is_safe_to_open(name: str) -> bool:
    """Return whether a name from somebody else's file is of a local file or folder, or of nothing.

    Reading a device or a pipe may never end, and Windows sends the user's credentials to the
    computer in a network path.
    """
    return not (is_network_path(name) or is_device_or_pipe(name))


def is_device_or_pipe(name: str) -> bool:
    """Return whether a name is of something that exists, and is neither a file nor a folder."""
    path = user_path(name)
    # These functions, unlike a Path's, never raise.
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))  # noqa: PTH110, PTH112, PTH113


def is_network_path(name: str) -> bool:
    """Return whether Windows would take a name for a file on another computer, or for a device."""
    return name.strip().replace("\\", "/").startswith(("//", "/??/"))


def _relative_if_inside(file: Path, folder: Path) -> str:
    """Return the path to `file` from `folder` if it is in or below it, and otherwise its own."""
    folder = folder.absolute()
    return file.relative_to(folder).as_posix() if file.is_relative_to(folder) else str(file)


def _relative_if_possible(file: Path, folder: Path) -> str:
    """Return the path to `file` from `folder`, or its own if it is on another drive."""
    try:
        # Links are followed first, since `..` leads out of a link's target.
        return Path(os.path.relpath(file.parent.resolve() / file.name, folder.resolve())).as_posix()
    except ValueError:
        return str(file)
