"""The user's list of *added rules*: the folders, zips and files in which glife looks for rules.

The list is the versioned JSON file rules.json in glife's data folder. It holds only paths, so a
rule file that is edited, or put in an added folder later, takes effect at once.
"""

import json
import os
from pathlib import Path

import msgspec

from glife.system import InputError, atomic_write, same_file, user_path
from glife.system.files import FileName, home_folder, write_error
from glife.system.text import decode_text

VERSION = 1  # The version of the file's format.


class _StoredList(msgspec.Struct):
    """The contents of rules.json."""

    version: int
    paths: list[str] = []  # Absolute, in the order in which they are searched.


def added_paths() -> list[Path]:
    """Return the added folders, zips and files, in the order in which they are searched."""
    file = _list_file()
    try:
        # json is used because msgspec's own decoder refuses a file name that is not valid Unicode.
        stored = msgspec.convert(json.loads(decode_text(file.read_bytes())), _StoredList)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(
            f"cannot read {file}, the list of added rules ({error}); mend it, or delete it and "
            "add the rules again"
        ) from error
    if stored.version > VERSION:
        raise InputError(
            f"{file} is of version {stored.version}, and this release reads up to version "
            f"{VERSION}; upgrade glife"
        )
    return [user_path(path) for path in stored.paths]


def add_path(path: FileName) -> None:
    """Put a path at the top of the list, so that its rules take precedence over the others'."""
    _write_list([_absolute(path), *_added_paths_except(path)])


def remove_path(path: FileName) -> None:
    """Take a path off the list, leaving its files as they are."""
    others = _added_paths_except(path)
    if others == added_paths():
        raise InputError(f"{os.fspath(path)} has not been added; `glife rules` lists what has")
    _write_list(others)


def _added_paths_except(path: FileName) -> list[Path]:
    """Return the list without `path`, or any other path that leads to the same file."""
    return [added for added in added_paths() if not same_file(added, path)]


def _absolute(path: FileName) -> Path:
    return Path(os.path.abspath(user_path(path)))  # noqa: PTH100 - keeps links


def _list_file() -> Path:
    return home_folder() / "rules.json"


def _write_list(paths: list[Path]) -> None:
    file = _list_file()
    stored = _StoredList(VERSION, [str(path) for path in paths])
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise write_error(file, error) from error
    with atomic_write(file) as temporary:
        temporary.write_text(json.dumps(msgspec.to_builtins(stored), indent=2), encoding="ascii")
