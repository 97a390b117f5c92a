"""Keeping a guest's process away from the host's files, programs and network.

A *guest* has joined the host's shared board from a web browser, and their editor is a process on
the host's computer. That editor offers no way to name a file. This module is the second line of
defence, in case one has been overlooked.

It rests on Python's audit events, so it is no sandbox: it does not see what a C library opens by
itself, or a test of whether a file exists.
"""

import contextlib
import errno
import os
import site
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import numpy as np

import glife
from glife.sharing.invitations import is_loopback
from glife.system import GlifeError, data_folder

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND

# The audit events whose first argument is a path that they read, or one that they change.
_READING_EVENTS = "os.listdir", "os.scandir", "os.listdrives", "os.getxattr", "os.listxattr"
_CHANGING_EVENTS = (
    *("os.mkdir", "os.rmdir", "os.remove", "os.truncate", "os.chdir", "sqlite3.connect"),
    *("os.chmod", "os.chown", "os.chflags", "os.utime", "os.setxattr", "os.removexattr"),
)
# The audit events for which an editor has no use at all.
_FORBIDDEN_EVENTS = (
    *("os.link", "os.symlink", "os.system", "os.exec", "os.spawn", "os.startfile", "os.fork"),
    *("os.forkpty", "webbrowser.open", "socket.bind", "socket.sendto", "socket.gethostbyaddr"),
)


class ConfinementError(GlifeError, PermissionError):
    """A guest's process tried to reach something of the host's.

    It is a PermissionError too, so that a library which can do without the file carries on.
    """

    def __init__(self) -> None:
        super().__init__(errno.EACCES, "a guest cannot use the host's files, programs or network")

    def __str__(self) -> str:
        return str(self.strerror)


def confine(folder: Path, port: int | None = None) -> None:
    """Confine this process, for the rest of its life, to `folder` and to the host's `port`.

    It may still read Python's and glife's installed files, keep numba's cache, and run ffmpeg. It
    may connect only to that port on loopback, or with None to nothing. Anything else raises a
    ConfinementError. `folder` becomes the working folder.
    """
    os.chdir(folder)
    sys.addaudithook(_Policy(folder, port).check_event)


class _Policy:
    """What a confined process may do, with a check for each audit event that matters."""

    def __init__(self, folder: Path, port: int | None) -> None:
        self._port = port
        self._package = Path(glife.__file__).resolve().parent
        numba_cache = os.environ.get("NUMBA_CACHE_DIR")
        writable = [folder, Path(os.devnull), *([Path(numba_cache)] if numba_cache else [])]
        self._writable = [path.resolve() for path in writable]
        installed = [self._package, *_installed_folders()]
        self._installed = {*installed, *(path.resolve() for path in installed)}
        self._ffmpeg: str | None = None
        with contextlib.suppress(RuntimeError):  # There is none, and recording will say so.
            self._ffmpeg = imageio_ffmpeg.get_ffmpeg_exe()
        # For each event, a function of its arguments that returns whether it is allowed.
        self._checks: dict[str, Callable[..., bool]] = {
            **dict.fromkeys(_READING_EVENTS, lambda path=None, *_: self._may_read(path)),
            **dict.fromkeys(_CHANGING_EVENTS, lambda path, *_: self._may_change(path)),
            **dict.fromkeys(_FORBIDDEN_EVENTS, lambda *_: False),
            "open": self._may_open,
            "os.rename": lambda old, new, *_: self._may_change(old) and self._may_change(new),
            "subprocess.Popen": self._may_start,
            "os.posix_spawn": self._may_start,
            "socket.connect": lambda _, address: self._may_connect(address),
            "socket.getaddrinfo": lambda host, port, *_: self._may_connect((host, port)),
            "socket.gethostbyname": is_loopback,
        }

    def check_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Raise a ConfinementError if an audit event is not allowed."""
        check = self._checks.get(event)
        if check and not check(*arguments):
            raise ConfinementError

    def _may_open(self, path: Any, _mode: str | None, flags: int) -> bool:
        return self._may_change(path) if flags & _WRITE_FLAGS else self._may_read(path)

    def _may_read(self, path: Any) -> bool:
        """Return whether a path may be read. None is the working folder."""
        if path is None or self._may_change(path):
            return True
        # Links are not followed, since some installers link each file to a store elsewhere.
        absolute = Path(os.path.abspath(os.fsdecode(path)))  # noqa: PTH100 - removes ".."
        return _is_inside(absolute, self._installed)

    def _may_change(self, path: Any) -> bool:
        """Return whether a path, or a file descriptor that is open already, may be changed."""
        if isinstance(path, int):
            return True
        real = Path(os.path.realpath(os.fsdecode(path)))
        # Unless it is given a folder, numba keeps its cache beside the source files.
        is_cache = real.is_relative_to(self._package) and "__pycache__" in real.parts[-2:]
        return is_cache or _is_inside(real, self._writable)

    def _may_start(self, program: Any, command: Any, *_: Any) -> bool:
        """Return whether a new program is ffmpeg. Windows gives only its `command`, as text."""
        if not self._ffmpeg:
            return False
        if program is None:
            return str(command).startswith(f"{subprocess.list2cmdline([self._ffmpeg])} ")
        return os.fsdecode(program) == self._ffmpeg

    def _may_connect(self, address: Any) -> bool:
        """Return whether a socket's address is the host's port on loopback."""
        match address:
            case (str(host), port, *_):
                return self._port is not None and port == self._port and is_loopback(host)
        return False


def _installed_folders() -> list[Path]:
    """Return the folders of Python's library, of the installed packages and of glife's data.

    `sys.path` will not do, since it may hold the host's working folder or a whole checkout.
    """
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib")]
    extension_modules = Path(sys.base_exec_prefix, "DLLs")  # On Windows.
    packages = [*site.getsitepackages(), site.getusersitepackages()]
    dependencies = Path(np.__file__).parents[1]  # They may have been installed with --target.
    data = [data_folder("shaders"), data_folder("patterns")]
    return [*map(Path, libraries + packages), extension_modules, dependencies, *data]


def _is_inside(path: Path, folders: Iterable[Path]) -> bool:
    """Return whether an absolute path is one of these folders, or is below one."""
    return any(path.is_relative_to(folder) for folder in folders)
