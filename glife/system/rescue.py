"""Finding some place for a result that cannot go where it was asked to."""

import contextlib
import itertools
import os
import stat
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from glife.system.errors import GlifeError, ResourceError
from glife.system.files import OWNER_ONLY, write_error

Save = Callable[[Path], object]

_LONGEST_STEM = 230  # Bytes. Most disks allow 255 for the whole name.


def save_or_rescue(save: Save, path: Path, word: str, endings: Sequence[str] = ()) -> None:
    """If `path` fails, the error goes on to say where the result is instead."""
    try:
        save(path)
    except GlifeError as error:
        try:
            spare = save_aside(save, path, word, endings)
        except GlifeError:
            raise error from None
        raise type(error)(f"{error}. The result is in {spare}") from error


def save_aside(
    save: Save,
    path: Path,
    word: str,
    endings: Sequence[str] = (),
    *,
    first_ending: str | None = None,
) -> Path:
    """Save under an unused name with `word` in it, and say which.

    It tries the folder of `path`, the working one and the temporary one, and in each the
    `first_ending`, by default that of `path`, and then the other `endings`. Only its owner can read
    the file if `path` is private, or if it is in another folder, which more people may enter.
    """
    own = "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix
    stem, failures = path.name.removesuffix(own), []
    if len(os.fsencode(stem)) > _LONGEST_STEM:
        stem = stem[: _LONGEST_STEM // 4]
    for folder in _folders(path):
        for ending in dict.fromkeys([first_ending or own, *endings]):
            try:
                spare = _unused(folder, f"{stem}.{word}", ending)
                _save_new(save, spare, private=folder != path.parent or _is_private(path))
                return spare
            except GlifeError as error:
                failures.append(error)
    raise ResourceError(f"the result could not be kept anywhere: {failures[0]}")


def _save_new(save: Save, spare: Path, *, private: bool) -> None:
    """Make the file empty first, since a save keeps the permissions of the file it replaces."""
    try:
        spare.touch(OWNER_ONLY if private else 0o666, exist_ok=False)
    except OSError as error:
        raise write_error(spare, error) from error
    try:
        save(spare)
    except BaseException:
        with contextlib.suppress(OSError):
            spare.unlink()
        raise


def _is_private(path: Path) -> bool:
    try:
        return not path.stat().st_mode & stat.S_IROTH
    except OSError:
        return False


def _folders(path: Path) -> Iterator[Path]:
    yield from dict.fromkeys([path.parent, Path()])
    with contextlib.suppress(FileNotFoundError):
        yield Path(tempfile.gettempdir())


def _unused(folder: Path, stem: str, ending: str) -> Path:
    tags = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    names = (folder / f"{stem}{tag}{ending}" for tag in tags)
    return next(name for name in names if not os.path.lexists(name))
