"""Keeping unsaved work where the next start can find it after a crash.

The file is written on a thread. A running editor or headless host holds a lock beside it, which
keeps others off. Only their owner can read the folder and what is in it.
"""

import contextlib
import contextvars
import secrets
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import filelock

from glife.editor.document import Document
from glife.editor.recovery_file import Contents, HostOutput, Recovered, read_recovery, read_summary
from glife.system import GlifeError, InputError, notice
from glife.system.files import OWNER_ONLY, TEMPORARY_FILES

_PAUSE = 1.0  # Seconds between writes, at least.
_PAUSE_WHILE_ONLY_RUNNING = 30.0
_STALE_AFTER = 600.0  # Seconds. A temporary file left this long is no running editor's.
_PRIVATE_FOLDER = 0o700


class Orphan:
    """The recovery file of an editor or host that is gone, locked so that no other takes it."""

    def __init__(self, file: Path, lock: filelock.BaseFileLock) -> None:
        self.file, self._lock, self.modified = file, lock, file.stat().st_mtime
        self.title = file.name
        self.host_output: HostOutput | None = None  # Only a headless host's file has one.
        with contextlib.suppress(InputError):  # Recovering a damaged file says what is wrong.
            self.title, self.host_output = read_summary(file)

    def read(self) -> Recovered:
        return read_recovery(self.file)

    def release(self, *, discard: bool) -> None:
        if discard:
            self.file.unlink(missing_ok=True)
        _unlock(self._lock)


class Revision(NamedTuple):
    """How far some work has come. Two equal revisions would give the same recovery file."""

    edits: object  # Any value that changes with each edit, and not with running.
    generation: int


class Recovery:
    """This process's recovery file, and finding those that others have left."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "recovery"
        self.file = self._folder / f"{secrets.token_hex(6)}.npz"
        self._lock = _lock_for(self.file)
        self._kept: Revision | None = None  # What the file holds.
        self._writer: threading.Thread | None = None
        self._next_write, self._failing = 0.0, False
        _make_private(self._folder)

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
        """Bring the file up to date with a document, if it is time. False while it is behind."""
        if not self._writer_is_done(wait=now):
            return False
        if not (document.unsaved or document.shot.unsaved):
            self._discard()
            return True
        last_edit, generation = document.timeline.position
        work = Revision((last_edit, document.shot.script(), document.metadata), generation)
        return self.keep_revision(work, lambda: Contents.of_document(document), now=now)

    def keep_revision(
        self, work: Revision, gather: Callable[[], Contents], *, now: bool = False
    ) -> bool:
        """Bring the file up to date with any work, if it is time. False while it is behind.

        `gather` is called only when the file is to be written. With `now`, that is waited for.
        """
        if not self._writer_is_done(wait=now):
            return False
        if work == self._kept:
            return True
        only_ran = self._kept and self._kept.edits == work.edits
        due = self._next_write + (_PAUSE_WHILE_ONLY_RUNNING if only_ran else 0)
        started = time.monotonic()
        if not now and started < due:
            return False
        try:
            contents = gather()
        except (GlifeError, MemoryError) as error:
            self._note_failure(error, last_try=now)
            self._schedule_next_write(started)
            return False
        context = contextvars.copy_context()  # It says which editor gets the writer's notices.
        self._writer = threading.Thread(
            target=context.run, args=(self._write, work, contents, started, now)
        )
        self._writer.start()
        if now:
            self._writer.join()
        return now and self._kept == work

    def read(self) -> Recovered | None:
        """What this process last wrote, if anything."""
        self._writer_is_done(wait=True)
        return read_recovery(self.file) if self._kept else None

    @property
    def safe(self) -> bool:
        return self._kept is not None and not self._failing

    def close(self, *, discard: bool) -> None:
        if self._writer:
            self._writer.join()
        if discard:
            self._discard()
        _unlock(self._lock)

    def _writer_is_done(self, *, wait: bool) -> bool:
        if self._writer:
            self._writer.join(None if wait else 0)
        return not (self._writer and self._writer.is_alive())

    def _discard(self) -> None:
        if self._kept:
            self._kept = None
            with contextlib.suppress(OSError):
                self.file.unlink()

    def _write(self, work: Revision, contents: Contents, started: float, last_try: bool) -> None:
        try:
            self._folder.mkdir(_PRIVATE_FOLDER, parents=True, exist_ok=True)
            if not self._lock.is_locked:
                _make_private(self._folder)  # An older glife may have made it in the meantime.
                self._lock.acquire(timeout=0)
            contents.write(self.file)
        except (GlifeError, OSError, MemoryError) as error:
            self._note_failure(error, last_try=last_try)
        else:
            if self._failing:
                notice("unsaved work is being kept again")
            self._kept, self._failing = work, False
        self._schedule_next_write(started)

    def _note_failure(self, error: Exception, *, last_try: bool) -> None:
        if last_try or not self._failing:
            why = str(error) or "there is too little free memory"
            notice(f"unsaved work will not survive a crash: {why}")
        self._failing = True

    def _schedule_next_write(self, started: float) -> None:
        """Wait long enough that writing takes no more than a tenth of the time."""
        self._next_write = time.monotonic() + max(_PAUSE, 10 * (time.monotonic() - started))


def _make_private(folder: Path) -> None:
    """Take other users' access away from the folder and its files, as older releases gave it."""
    with contextlib.suppress(OSError):  # There may be no folder, or a disk that has no modes.
        if folder.is_dir():
            folder.chmod(_PRIVATE_FOLDER)
        for file in folder.iterdir():
            with contextlib.suppress(OSError):
                if file.is_file() and not file.is_symlink():
                    file.chmod(OWNER_ONLY)


def _lock_for(file: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(file.with_suffix(".lock"), mode=OWNER_ONLY, thread_local=False)


def _unlock(lock: filelock.BaseFileLock) -> None:
    if lock.is_locked:
        lock.release()
        with contextlib.suppress(OSError):
            Path(lock.lock_file).unlink()
