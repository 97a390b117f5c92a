"""Finding glife's own data, and writing files so that a failure harms nothing."""

import contextlib
import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from glife.core.errors import GlifeError, InputError, ResourceError

_CURES = {
    errno.ENOENT: "its folder does not exist; make it, or choose another",
    errno.ENOTDIR: "part of that path is a file, not a folder",
    errno.EISDIR: "it is a folder; give a file name",
    errno.ENAMETOOLONG: "the name is too long; choose a shorter one",
    errno.EACCES: "permission denied; choose a place that you can write to",
    errno.EROFS: "the disk is read-only; choose another",
    errno.ENOSPC: "the disk is full; free some space, or choose another disk",
}
_USERS_MISTAKES = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG)


def data_folder(name: str) -> Path:
    """shaders/ or patterns/: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


def write_error(path: str | os.PathLike[str], error: OSError) -> GlifeError:
    cause = _CURES.get(error.errno or 0) or f"{error.strerror or error}; choose another place"
    kind = InputError if error.errno in _USERS_MISTAKES else ResourceError
    return kind(f"cannot write {os.fspath(path)}: {cause}")


def require_writable(path: str | os.PathLike[str]) -> None:
    """Fail now, not after an hour's run, if `path` cannot be written."""
    try:
        _new_temporary(_target(path)).unlink()
    except OSError as error:
        raise write_error(path, error) from error


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary file to fill, which becomes `path` only if the block succeeds."""
    temporary = None
    try:
        target = _target(path)
        temporary = _new_temporary(target)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except BrokenPipeError:  # Standard output's trouble, not this file's.
        raise
    except OSError as error:
        raise write_error(path, error) from error
    finally:
        if temporary:
            temporary.unlink(missing_ok=True)


def _target(path: str | os.PathLike[str]) -> Path:
    if "\0" in os.fspath(path):
        raise InputError("a file name cannot hold a NUL character")
    target = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 - never raises
    if target.is_dir():
        raise OSError(errno.EISDIR, "is a folder")
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {os.fspath(path)}: it is a device or a pipe, not a file")
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "is read-only")
    return target


def _new_temporary(target: Path) -> Path:
    temporary = target.with_name(f".glife-{secrets.token_hex(4)}.tmp")
    temporary.touch(exist_ok=False)
    return temporary
