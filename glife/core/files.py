"""Finding glife's own data, and writing files so that a failure harms nothing."""

import contextlib
import errno
import itertools
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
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


class FileInUseError(ResourceError):
    """Windows will not replace a file that another program has open."""


def is_closed_pipe(error: BaseException) -> bool:
    """Windows calls that an invalid argument, as it does a bad file name, but names no file."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def data_folder(name: str) -> Path:
    """shaders/ or patterns/: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


def write_error(path: str | os.PathLike[str], error: OSError) -> GlifeError:
    cause = _CURES.get(error.errno or 0) or f"{error.strerror or error}; choose another place"
    kind = InputError if error.errno in _USERS_MISTAKES else ResourceError
    return kind(f"cannot write {os.fspath(path)}: {cause}")


class PendingFile:
    """A temporary file beside `path`, to fill and then either commit or discard."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = path
        with _explained(path):
            self.temporary = _target(path).with_name(f".glife-{secrets.token_hex(4)}.tmp")
            self.temporary.touch(exist_ok=False)

    def commit(self, path: str | os.PathLike[str] | None = None) -> None:
        with _explained(path := path or self._path):
            with self.temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if (target := _target(path)).exists():
                shutil.copymode(target, self.temporary)
            try:
                self.temporary.replace(target)
            except PermissionError as error:
                if sys.platform != "win32":
                    raise
                raise FileInUseError(
                    f"cannot write {os.fspath(path)}: it is open in another program; close it there"
                ) from error

    def discard(self) -> None:
        self.temporary.unlink(missing_ok=True)


def require_writable(path: str | os.PathLike[str]) -> None:
    """Fail now, not after an hour's run, if `path` cannot be written."""
    PendingFile(path).discard()


@contextlib.contextmanager
def replacing(
    path: str | os.PathLike[str], commit: Callable[[PendingFile], None] = PendingFile.commit
) -> Iterator[Path]:
    """Give a temporary file to fill, which becomes `path` only if the block succeeds."""
    pending = PendingFile(path)
    try:
        with _explained(path):
            yield pending.temporary
        commit(pending)
    finally:
        pending.discard()


def partial_name(path: Path) -> Path:
    """An unused name beside `path`, for work that was cut short."""
    return unused_name(path, "partial")


def unused_name(path: Path, word: str) -> Path:
    ending = "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix
    tags = itertools.chain([word], (f"{word}-{number}" for number in itertools.count(2)))
    names = (path.with_name(f"{path.name.removesuffix(ending)}.{tag}{ending}") for tag in tags)
    return next(name for name in names if not name.exists())


def user_path(path: str | os.PathLike[str]) -> Path:
    """With ~ expanded. Unlike Path.expanduser, it leaves a name such as ~draft.rle alone."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextlib.contextmanager
def _explained(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_closed_pipe(error):  # Standard output's trouble, not this file's.
            raise
        raise write_error(path, error) from error


def _target(path: str | os.PathLike[str]) -> Path:
    if "\0" in os.fspath(path):
        raise InputError("a file name cannot hold a NUL character")
    target = Path(os.path.realpath(user_path(path)))
    if target.is_dir():
        raise OSError(errno.EISDIR, "is a folder")
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {os.fspath(path)}: it is a device or a pipe, not a file")
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "is read-only")
    return target
