"""The user's list of *added rules*: the folders, zips and files in which glife looks for rules.

The list is the versioned JSON file rules.json in glife's data folder. It holds only paths, so a
rule file that is edited, or put in an added folder later, takes effect at once.
"""

import json
import os
from pathlib import Path

from glife.system import InputError, atomic_write, same_file, user_path
from glife.system.files import FileName, home_folder, write_error
from glife.system.text import decode_text

VERSION = 1  # The version of the file's format.


def added_paths() -> list[Path]:
    """Return the added folders, zips and files, in the order in which they are searched."""
    file = _list_file()
    try:
        stored = json.loads(decode_text(file.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, ValueError, RecursionError) as error:
        raise _unreadable_list_error(str(error)) from error
    match stored:
        case {"version": int(version)} if version > VERSION:
            raise InputError(
                f"{file} is of version {version}, and this release reads up to version {VERSION}; "
                "upgrade glife"
            )
        case {"version": int(), "paths": [*paths]} if all(isinstance(each, str) for each in paths):
            return [user_path(path) for path in paths]
    raise _unreadable_list_error("it must have a version and a list of paths")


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


def _unreadable_list_error(cause: str) -> InputError:
    return InputError(
        f"cannot read {_list_file()}, the list of added rules ({cause}); mend it, or delete it and "
        "add the rules again"
    )


def _write_list(paths: list[Path]) -> None:
    file = _list_file()
    stored = {"version": VERSION, "paths": [str(path) for path in paths]}
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise write_error(file, error) from error
    with atomic_write(file) as temporary:
        temporary.write_text(json.dumps(stored, indent=2), encoding="ascii")
