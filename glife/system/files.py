"""Finding glife's own data, and writing files so that a failure harms nothing."""

import contextlib
import errno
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
from glife.system.interrupts import interrupts_held

FileName = str | os.PathLike[str]

TEMPORARY_FILES = ".glife-*.tmp*"
OWNER_ONLY = 0o600
_CURES = {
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
_USERS_MISTAKES = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG)


def is_closed_pipe(error: BaseException) -> bool:
    """Windows calls that an invalid argument, as it does a bad file name, but names no file."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def data_folder(name: str) -> Path:
    """shaders/ or patterns/: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


def write_error(path: FileName, error: OSError) -> GlifeError:
    cause = _CURES.get(error.errno or 0) or f"{error.strerror or error}; choose another place"
    kind = InputError if error.errno in _USERS_MISTAKES else ResourceError
    return kind(f"cannot write {os.fspath(path)}: {cause}")


class PendingFile:
    """A temporary file beside `path`, to fill and then either commit or discard.

    Only its owner can read it if it is `private`, or while it is to replace a file, which may be.
    """

    def __init__(self, path: FileName, ending: str = "", *, private: bool = False) -> None:
        self._path, self._private = path, private
        with _explained(path):
            target = _target(path)
            self.temporary = target.with_name(f".glife-{secrets.token_hex(4)}.tmp{ending}")
            self.temporary.touch(OWNER_ONLY if private or target.exists() else 0o666, False)

    def commit(self, path: FileName | None = None) -> None:
        with _explained(path := path or self._path):
            target = _target(path)
            if target.parent != self.temporary.parent:  # It may be on another disk.
                with replacing(path, private=self._private) as copy:
                    shutil.copyfile(self.temporary, copy)
                return
            with self.temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if self._private and target.exists():
                target.chmod(OWNER_ONLY)
            if target.exists() and not _took_on_the_rights(self.temporary, target):
                _overwrite(target, self.temporary)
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
        with contextlib.suppress(OSError):
            self.temporary.unlink()


def require_writable(path: FileName) -> None:
    """Fail now, not after an hour's run, if `path` cannot be written."""
    PendingFile(path).discard()


def same_file(one: FileName, other: FileName | int) -> bool:
    """By any path or link, and even if it does not exist yet. A number is an open file's."""
    try:
        if isinstance(other, int):
            return os.path.samestat(user_path(one).stat(), os.fstat(other))
        return real_path(one) == real_path(other) or user_path(one).samefile(user_path(other))
    except (OSError, ValueError):
        return False


@contextlib.contextmanager
def replacing(path: FileName, *, private: bool = False) -> Iterator[Path]:
    """Give a temporary file to fill, which becomes `path` only if the block succeeds."""
    pending = PendingFile(path, private=private)
    try:
        with _explained(path):
            yield pending.temporary
        pending.commit()
    finally:
        pending.discard()


def size_and_time(file: Path) -> tuple[int, int] | None:
    """A file's size and modification time, which show a change to it. None if it is not there."""
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def real_path(path: FileName) -> Path:
    """The absolute path, with ~ expanded and links followed."""
    return Path(os.path.realpath(user_path(path)))


def user_path(path: FileName) -> Path:
    """With ~ expanded. Unlike Path.expanduser, it leaves a name such as ~draft.rle alone."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a file's name is text or a Path, not {path!r:.60}")
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextlib.contextmanager
def _explained(path: FileName) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_closed_pipe(error):  # Standard output's trouble, not this file's.
            raise
        raise write_error(path, error) from error


def _took_on_the_rights(new: Path, old: Path) -> bool:
    """False if the system will not give `new` the owner and the group of `old`."""
    theirs, ours = old.stat(), new.stat()
    if (theirs.st_uid, theirs.st_gid) != (ours.st_uid, ours.st_gid):
        try:
            os.chown(new, theirs.st_uid, theirs.st_gid)
        except OSError:
            return False
    shutil.copystat(old, new)  # The mode and any access list, but the time too.
    os.utime(new, ns=(ours.st_atime_ns, ours.st_mtime_ns))
    return True


def _overwrite(target: Path, finished: Path) -> None:
    """In place. The file grows first, so that a full disk shows while the old bytes are whole."""
    old_size, size = target.stat().st_size, finished.stat().st_size
    with interrupts_held():
        try:
            _copy_into(target, finished, start=old_size)
        except OSError:
            os.truncate(target, old_size)
            raise
        _copy_into(target, finished, start=0)
        os.truncate(target, size)


def _copy_into(target: Path, source: Path, start: int) -> None:
    with source.open("rb") as new, target.open("rb+") as old:
        old.seek(new.seek(start))
        shutil.copyfileobj(new, old)
        old.flush()
        os.fsync(old.fileno())


def _target(path: FileName) -> Path:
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


# Finding some place for a result that cannot go where it was asked to.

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


# The user's own folder.


def home_folder() -> Path:
    """Where settings, themes and recovery files live."""
    return Path(os.environ.get("GLIFE_HOME") or platformdirs.user_data_dir("glife", False))
