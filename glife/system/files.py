"""Finding glife's folders, and writing files atomically.

A file is written under a temporary name and then renamed. If it cannot be written at all, a
*fallback copy* can be saved under another name or in another folder, so that the work is not lost.
"""

import contextlib
import errno
import functools
import itertools
import os
import secrets
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import platformdirs

from glife.system.errors import GlifeError, InputError, ResourceError
from glife.system.interrupts import defer_interrupts

FileName = str | os.PathLike[str]
SaveFunction = Callable[[Path], object]  # A function that saves a result to the given path.

TEMPORARY_FILE_GLOB = ".glife-*.tmp*"  # A glob that matches every `PendingFile`.
OWNER_ONLY = 0o600  # The mode of a *private* file, which only its owner can read or write.

_DEFAULT_MODE = 0o666  # The mode of any other new file, before the umask is applied.
# The longest stem that a fallback copy's name keeps whole. Most file systems allow 255 bytes for
# the full name.
_MAX_STEM_BYTES = 230
# What to tell the user when a write fails with each errno.
_ADVICE_BY_ERRNO = {
    errno.ENOENT: "its folder does not exist; make it, or choose another",
    errno.ENOTDIR: "part of that path is a file, not a folder",
    errno.EISDIR: "it is a folder; give a file name",
    errno.ENAMETOOLONG: "the name is too long; choose a shorter one",
    errno.EACCES: "permission denied; choose a place that you can write to",
    errno.EROFS: "the disk is read-only; choose another",
    errno.ENOSPC: "the disk is full; free some space, or choose another disk",
    errno.EDQUOT: "the disk is full, as far as your quota goes; free some space",
    errno.EFBIG: "the file grew past the size allowed there; choose another disk",
}
# The errnos that mean that the user gave a bad path, and not that the disk failed.
_BAD_PATH_ERRNOS = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG)


def is_closed_pipe(error: BaseException) -> bool:
    """Return whether an error means that the reader of a pipe has closed it.

    Windows reports that as EINVAL with no file name. A bad file name is EINVAL with the name.
    """
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


@functools.cache
def data_folder(name: str) -> Path:
    """Return the folder of glife's bundled data called `name`: "shaders" or "patterns".

    The folder is inside an installed package, and beside the package in a source checkout.
    """
    package = Path(__file__).resolve().parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


def home_folder() -> Path:
    """Return glife's per-user data folder, which holds settings, themes and autosave files."""
    return Path(os.environ.get("GLIFE_HOME") or platformdirs.user_data_dir("glife", False))


def kernel_cache_file() -> Path:
    """Return the path of kernels.json, which holds the results of testing a device's kernels."""
    folder = os.environ.get("GLIFE_HOME") or platformdirs.user_cache_dir("glife", False)
    return Path(folder, "kernels.json")


def write_error(path: FileName, error: OSError) -> GlifeError:
    """Turn a failure to write `path` into an error that gives the cause and a remedy."""
    general_advice = f"{error.strerror or error}; choose another place"
    cause = _ADVICE_BY_ERRNO.get(error.errno or 0, general_advice)
    kind = InputError if error.errno in _BAD_PATH_ERRNOS else ResourceError
    return kind(f"cannot write {os.fspath(path)}: {cause}")


class PendingFile:
    """A temporary file beside `path`, to fill and then either commit or discard.

    The attribute `temporary` is its path, which ends in `suffix`. It is private if `private` is
    true. It is also private until the commit if `path` exists, since that file may be private.
    """

    def __init__(self, path: FileName, suffix: str = "", *, private: bool = False) -> None:
        self._path = path
        self._private = private
        with _explain_write_errors(path):
            target = _resolve_target(path)
            self.temporary = target.with_name(f".glife-{secrets.token_hex(4)}.tmp{suffix}")
            mode = OWNER_ONLY if private or target.exists() else _DEFAULT_MODE
            self.temporary.touch(mode, exist_ok=False)

    def commit(self, path: FileName | None = None) -> None:
        """Put the finished file in place, at `path` or else at the path that it was made for."""
        path = path or self._path
        with _explain_write_errors(path):
            target = _resolve_target(path)
            if target.parent != self.temporary.parent:  # It may be on another disk.
                with atomic_write(path, private=self._private) as copy:
                    shutil.copyfile(self.temporary, copy)
                return
            with self.temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if self._private and target.exists():
                target.chmod(OWNER_ONLY)
            if target.exists() and not _try_copy_permissions(self.temporary, target):
                _overwrite_in_place(target, self.temporary)
                return
            try:
                self.temporary.replace(target)
            except PermissionError as error:
                if sys.platform != "win32":
                    raise
                raise ResourceError(
                    f"cannot write {os.fspath(path)}: it is open in another program; close it there"
                ) from error

    def discard(self) -> None:
        """Delete the temporary file, if it is still there."""
        with contextlib.suppress(OSError):
            self.temporary.unlink()


def require_writable(path: FileName) -> None:
    """Fail now, not after an hour's run, if `path` cannot be written."""
    PendingFile(path).discard()


def same_file(one: FileName, other: FileName | int) -> bool:
    """Return whether two paths lead to the same file, which need not exist yet.

    `other` may instead be a file descriptor.
    """
    try:
        if isinstance(other, int):
            return os.path.samestat(user_path(one).stat(), os.fstat(other))
        return real_path(one) == real_path(other) or user_path(one).samefile(user_path(other))
    except (OSError, ValueError):
        return False


@contextlib.contextmanager
def atomic_write(path: FileName, *, private: bool = False) -> Iterator[Path]:
    """Yield a temporary file to fill, which replaces `path` only if the `with` block succeeds."""
    pending = PendingFile(path, private=private)
    try:
        with _explain_write_errors(path):
            yield pending.temporary
        pending.commit()
    finally:
        pending.discard()


def size_and_mtime(file: Path) -> tuple[int, int] | None:
    """Return a file's size and its mtime in nanoseconds, or None if the file is gone."""
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def real_path(path: FileName) -> Path:
    """Return the absolute path, with ~ expanded and links followed."""
    return Path(os.path.realpath(user_path(path)))


def user_path(path: FileName) -> Path:
    """Return a Path with ~ expanded. Unlike Path.expanduser, leave a name like ~draft.rle alone."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a file's name is text or a Path, not {path!r:.60}")
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextlib.contextmanager
def _explain_write_errors(path: FileName) -> Iterator[None]:
    """Turn an OSError in the block into a GlifeError about writing `path`."""
    try:
        yield
    except OSError as error:
        if is_closed_pipe(error):  # That is standard output's trouble, and not this file's.
            raise
        raise write_error(path, error) from error


def _try_copy_permissions(new: Path, old: Path) -> bool:
    """Give `new` the owner, group and mode of `old`. Return whether the system allowed that."""
    old_status = old.stat()
    new_status = new.stat()
    if (old_status.st_uid, old_status.st_gid) != (new_status.st_uid, new_status.st_gid):
        try:
            os.chown(new, old_status.st_uid, old_status.st_gid)
        except OSError:
            return False
    shutil.copystat(old, new)  # This copies the mode and any access list, but the times too.
    os.utime(new, ns=(new_status.st_atime_ns, new_status.st_mtime_ns))
    return True


def _overwrite_in_place(target: Path, finished: Path) -> None:
    """Copy the contents of `finished` into the existing file `target`, which keeps its owner.

    The part past the old end is written first, so a full disk fails before any old byte is lost.
    """
    old_size = target.stat().st_size
    size = finished.stat().st_size
    with defer_interrupts():
        try:
            _copy_into(target, finished, start=old_size)
        except OSError:
            os.truncate(target, old_size)
            raise
        _copy_into(target, finished, start=0)
        os.truncate(target, size)


def _copy_into(target: Path, source: Path, start: int) -> None:
    """Copy the bytes of `source` from offset `start` on to that offset in `target`, and fsync."""
    with source.open("rb") as new, target.open("rb+") as old:
        old.seek(new.seek(start))
        shutil.copyfileobj(new, old)
        old.flush()
        os.fsync(old.fileno())


def _resolve_target(path: FileName) -> Path:
    """Return the real path of a file to write, or raise an error if it cannot be written."""
    if "\0" in os.fspath(path):
        raise InputError("a file name cannot hold a NUL character")
    target = real_path(path)
    if target.is_dir():
        raise OSError(errno.EISDIR, "is a folder")
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {os.fspath(path)}: it is a device or a pipe, not a file")
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "is read-only")
    return target


def save_with_fallback(
    save: SaveFunction, path: Path, tag: str, other_suffixes: Sequence[str] = ()
) -> None:
    """Save to `path`. If that fails, save a fallback copy and raise an error that says where.

    `tag` goes in the copy's name, as "new" does in a.new.rle. `other_suffixes` are the extensions
    to try for the copy if that of `path` fails.
    """
    try:
        save(path)
    except GlifeError as error:
        try:
            fallback = save_fallback_copy(save, path, tag, other_suffixes)
        except GlifeError:
            raise error from None
        raise type(error)(f"{error}. The result is in {fallback}") from error


def save_fallback_copy(
    save: SaveFunction,
    path: Path,
    tag: str,
    other_suffixes: Sequence[str] = (),
    *,
    first_suffix: str | None = None,
) -> Path:
    """Save under an unused name made from `path` and `tag`, such as a.new.rle, and return it.

    The folders tried are that of `path`, the working directory and the temporary directory. The
    extensions tried in each are `first_suffix`, by default that of `path`, and `other_suffixes`.
    The copy is private if `path` is, or if it is in another folder, which more users may read.
    """
    own_suffix = "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix
    stem = path.name.removesuffix(own_suffix)
    if len(os.fsencode(stem)) > _MAX_STEM_BYTES:
        stem = stem[: _MAX_STEM_BYTES // 4]  # A character takes up to four bytes.
    failures = []
    for folder in _iter_fallback_folders(path):
        for suffix in dict.fromkeys([first_suffix or own_suffix, *other_suffixes]):
            try:
                fallback = _unused_path(folder, f"{stem}.{tag}", suffix)
                _save_to_new_file(
                    save, fallback, private=folder != path.parent or _is_private(path)
                )
                return fallback
            except GlifeError as error:
                failures.append(error)
    raise ResourceError(f"the result could not be kept anywhere: {failures[0]}")


def _save_to_new_file(save: SaveFunction, fallback: Path, *, private: bool) -> None:
    """Save to a file that must not exist yet, and delete the file again if the save fails.

    An empty file is created first to set the permissions, which the save then keeps.
    """
    try:
        fallback.touch(OWNER_ONLY if private else _DEFAULT_MODE, exist_ok=False)
    except OSError as error:
        raise write_error(fallback, error) from error
    try:
        save(fallback)
    except BaseException:
        with contextlib.suppress(OSError):
            fallback.unlink()
        raise


def _is_private(path: Path) -> bool:
    """Return whether the file exists and other users cannot read it."""
    try:
        return not path.stat().st_mode & stat.S_IROTH
    except OSError:
        return False


def _iter_fallback_folders(path: Path) -> Iterator[Path]:
    """Yield the folder of `path`, the working directory and the temporary directory."""
    yield from dict.fromkeys([path.parent, Path()])
    with contextlib.suppress(FileNotFoundError):
        yield Path(tempfile.gettempdir())


def _unused_path(folder: Path, stem: str, suffix: str) -> Path:
    """Return the first of stem, stem-2, stem-3 and so on that is not taken in `folder`."""
    tags = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    names = (folder / f"{stem}{tag}{suffix}" for tag in tags)
    return next(name for name in names if not os.path.lexists(name))
