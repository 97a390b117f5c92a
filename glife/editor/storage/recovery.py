"""Keeping unsaved work where the next start can find it after a crash.

The file is written on a thread. A running editor holds a lock beside it, which keeps others off.
"""

import contextlib
import secrets
import threading
import time
from pathlib import Path
from typing import NamedTuple

import filelock

from glife.core import Label
from glife.editor.document import Document
from glife.editor.history import Position
from glife.editor.storage.recovery_file import Contents, Recovered, read_recovery, read_title
from glife.recording.script import Script
from glife.system import GlifeError, InputError, notice
from glife.system.files import TEMPORARY_FILES

_PAUSE = 1.0  # Seconds between writes, at least.
_PAUSE_WHILE_ONLY_RUNNING = 30.0
_STALE_AFTER = 600.0  # Seconds. A temporary file left this long is no running editor's.


class Orphan:
    """The recovery file of an editor that is gone, locked so that only this one offers it."""

    def __init__(self, file: Path, lock: filelock.BaseFileLock) -> None:
        self.file, self._lock, self.modified = file, lock, file.stat().st_mtime
        try:
            self.title = read_title(file)
        except InputError:
            self.title = file.name

    def read(self) -> Recovered:
        return read_recovery(self.file)

    def release(self, *, discard: bool) -> None:
        if discard:
            self.file.unlink(missing_ok=True)
        _unlock(self._lock)


class _Progress(NamedTuple):
    position: Position
    words: tuple[Script, Label]


class Recovery:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "recovery"
        self._file = self._folder / f"{secrets.token_hex(6)}.npz"
        self._lock = _lock_for(self._file)
        self._kept: _Progress | None = None  # What the file holds.
        self._writer: threading.Thread | None = None
        self._next_write, self._failing = 0.0, False

    def orphans(self) -> list[Orphan]:
        """Newest first. It also clears away the rest of what dead editors left."""
        # Listed first: an editor takes its lock before it writes.
        temporaries, found, alone = list(self._folder.glob(TEMPORARY_FILES)), [], True
        locked = (lock.with_suffix(".npz") for lock in self._folder.glob("*.lock"))
        for file in {*self._folder.glob("*.npz"), *locked}:
            try:
                (lock := _lock_for(file)).acquire(timeout=0)
                if file.exists():
                    found.append(Orphan(file, lock))
                else:
                    _unlock(lock)
            except OSError:  # A timeout is one: its editor is still running.
                alone = False
        for temporary in temporaries:
            with contextlib.suppress(OSError):
                if alone or time.time() - temporary.stat().st_mtime > _STALE_AFTER:
                    temporary.unlink()
        return sorted(found, key=lambda orphan: -orphan.modified)

    def keep(self, document: Document, *, now: bool = False) -> bool:
        """Bring the file up to date, if it is time. False while it is behind."""
        if self._writer:
            self._writer.join(None if now else 0)
            if self._writer.is_alive():
                return False
        if not (document.unsaved or document.shot.unsaved):
            self._discard()
            return True
        words = document.shot.script(), document.label
        kept, work = self._kept, _Progress(document.timeline.position, words)
        if work == kept:
            return True
        only_ran = kept and kept.position.tip is work.position.tip and kept.words == work.words
        due = self._next_write + (_PAUSE_WHILE_ONLY_RUNNING if only_ran else 0)
        if not now and time.monotonic() < due:
            return False
        self._writer = threading.Thread(target=self._write, args=(work, Contents(document), now))
        self._writer.start()
        if now:
            self._writer.join()
        return now and self._kept == work

    @property
    def safe(self) -> bool:
        return self._kept is not None and not self._failing

    def close(self, *, discard: bool) -> None:
        if self._writer:
            self._writer.join()
        if discard:
            self._discard()
        _unlock(self._lock)

    def _discard(self) -> None:
        if self._kept:
            self._kept = None
            with contextlib.suppress(OSError):
                self._file.unlink()

    def _write(self, work: _Progress, contents: Contents, last_try: bool) -> None:
        started = time.monotonic()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if not self._lock.is_locked:
                self._lock.acquire(timeout=0)
            contents.write(self._file)
        except (GlifeError, OSError, MemoryError) as error:
            if last_try or not self._failing:
                notice(f"unsaved work will not survive a crash: {error}")
            self._failing = True
        else:
            if self._failing:
                notice("unsaved work is being kept again")
            self._kept, self._failing = work, False
        self._next_write = time.monotonic() + max(_PAUSE, 10 * (time.monotonic() - started))


def _lock_for(file: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(file.with_suffix(".lock"), thread_local=False)


def _unlock(lock: filelock.BaseFileLock) -> None:
    if lock.is_locked:
        lock.release()
        with contextlib.suppress(OSError):
            Path(lock.lock_file).unlink()
