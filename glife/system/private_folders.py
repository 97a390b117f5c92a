"""Private temporary folders, which a later process removes if their own was killed.

A folder is locked for as long as its process uses it. The lock is on the folder itself, which also
keeps systemd's cleaner of old temporary files away from it. Windows has no such lock, so an
abandoned folder stays there.
"""

import contextlib
import os
import shutil
import socket
import sys
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

_MIN_ABANDONED_SECONDS = 60.0  # A folder that has changed since then may be about to be locked.


@contextlib.contextmanager
def private_folder() -> Iterator[Path]:
    """Yield a new folder that only this user can read, and remove it after the block."""
    # Several computers may share the temporary folder, and not see each other's locks.
    prefix = f"glife-{zlib.crc32(socket.gethostname().encode()):08x}-"
    for earlier in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        _remove_if_abandoned(earlier)
    with contextlib.ExitStack() as stack:
        name = stack.enter_context(
            tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)
        )
        with contextlib.suppress(OSError):  # Then no other process can lock it either.
            stack.enter_context(_locked(Path(name)))
        yield Path(name)


def _remove_if_abandoned(folder: Path) -> None:
    """Remove a folder of this user's that no process has locked."""
    with contextlib.suppress(OSError):
        if time.time() - folder.lstat().st_mtime > _MIN_ABANDONED_SECONDS:
            with _locked(folder):
                shutil.rmtree(folder)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Lock a folder of this user's during the block, or raise OSError at once."""
    if sys.platform == "win32":
        raise OSError("a folder cannot be locked")
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        if os.fstat(descriptor).st_uid != os.getuid():
            raise PermissionError(folder)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
