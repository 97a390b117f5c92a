"""Autosave: writing unsaved work to a recovery file that the next start offers after a crash.

The file is written on a thread. A running editor or headless host holds a lock file beside it, so
that no other process takes it for abandoned. Only their owner can read the folder and its files.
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
from glife.editor.recovery_file import (
    HostOutput,
    RecoveredWork,
    RecoveryContents,
    read_recovery,
    read_summary,
)
from glife.system import GlifeError, InputError, log_warning
from glife.system.files import OWNER_ONLY, TEMPORARY_FILE_GLOB

_MIN_WRITE_INTERVAL = 1.0  # Seconds.
_WRITE_INTERVAL_FACTOR = 10  # The interval is also at least this multiple of a write's duration.
_EXTRA_INTERVAL_WITHOUT_EDITS = 30.0  # Seconds, added when only the generation has changed.
_STALE_TEMPORARY_SECONDS = 600.0  # A temporary file this old belongs to no running editor.
_PRIVATE_FOLDER_MODE = 0o700


class Orphan:
    """The recovery file of an editor or host that has exited, locked so that no other takes it."""

    def __init__(self, file: Path, lock: filelock.BaseFileLock) -> None:
        self.file = file
        self._lock = lock
        self.modified = file.stat().st_mtime  # In seconds since the epoch.
        self.title = file.name
        self.host_output: HostOutput | None = None  # Only a headless host's file has one.
        with contextlib.suppress(InputError):  # Recovering a damaged file says what is wrong.
            self.title, self.host_output = read_summary(file)

    def read(self) -> RecoveredWork:
        """Read the work in the file, or raise an InputError if it is damaged."""
        return read_recovery(self.file)

    def release(self, *, discard: bool) -> None:
        """Unlock the file, and with `discard`, delete it."""
        if discard:
            self.file.unlink(missing_ok=True)
        _unlock(self._lock)


class Revision(NamedTuple):
    """A version of the work to autosave. Equal revisions would give the same recovery file."""

    edits: object  # Any value that changes with each edit, and not with running.
    generation: int


class Recovery:
    """The writer of one recovery file, which also finds those that other processes have left."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "recovery"
        self.file = self._folder / f"{secrets.token_hex(6)}.npz"
        self._lock = _lock_for(self.file)
        self._written_revision: Revision | None = None  # What the file holds.
        self._writer: threading.Thread | None = None
        self._next_write_time = 0.0
        self._last_write_failed = False
        _make_private(self._folder)

    def find_orphans(self) -> list[Orphan]:
        """Lock and return the abandoned recovery files, newest first.

        Also delete the lock files and temporary files that crashed processes have left.
        """
        # These are listed before the locks, since an editor takes its lock before it writes.
        temporaries = list(self._folder.glob(TEMPORARY_FILE_GLOB))
        orphans = []
        others_running = False
        with_lock_file = (lock.with_suffix(".npz") for lock in self._folder.glob("*.lock"))
        for file in {*self._folder.glob("*.npz"), *with_lock_file}:
            try:
                lock = _lock_for(file)
                lock.acquire(timeout=0)
                if file.exists():
                    orphans.append(Orphan(file, lock))
                else:
                    _unlock(lock)
            except OSError:  # That includes a timeout, which means that its editor is running.
                others_running = True
        for temporary in temporaries:
            with contextlib.suppress(OSError):
                age = time.time() - temporary.stat().st_mtime
                if not others_running or age > _STALE_TEMPORARY_SECONDS:
                    temporary.unlink()
        return sorted(orphans, key=lambda orphan: -orphan.modified)

    def autosave(self, document: Document, *, now: bool = False) -> bool:
        """Autosave a document if that is due, or `now`. Return whether the file is up to date.

        If the document has no unsaved work, the file is deleted.
        """
        if not self._writer_is_done(wait=now):
            return False
        if not (document.unsaved or document.shot.unsaved):
            self._delete_file()
            return True
        last_edit, generation = document.timeline.position
        revision = Revision((last_edit, document.shot.script(), document.metadata), generation)
        return self.autosave_revision(
            revision, lambda: RecoveryContents.of_document(document), now=now
        )

    def autosave_revision(
        self, revision: Revision, gather: Callable[[], RecoveryContents], *, now: bool = False
    ) -> bool:
        """Autosave any work if that is due. Return whether the file is up to date.

        `gather` is called only when the file is to be written. With `now`, the file is written at
        once, and this waits for it.
        """
        if not self._writer_is_done(wait=now):
            return False
        if revision == self._written_revision:
            return True
        due = self._next_write_time
        if self._written_revision and self._written_revision.edits == revision.edits:
            due += _EXTRA_INTERVAL_WITHOUT_EDITS
        started = time.monotonic()
        if not now and started < due:
            return False
        try:
            contents = gather()
        except (GlifeError, MemoryError) as error:
            self._note_failure(error, always_warn=now)
            self._schedule_next_write(started)
            return False
        context = contextvars.copy_context()  # It says which editor gets the writer's notices.
        self._writer = threading.Thread(
            target=context.run, args=(self._write, revision, contents, started, now)
        )
        self._writer.start()
        if now:
            self._writer.join()
        return now and self._written_revision == revision

    def read(self) -> RecoveredWork | None:
        """Read back what this process last wrote, if anything, once any write has finished."""
        self._writer_is_done(wait=True)
        return read_recovery(self.file) if self._written_revision else None

    @property
    def has_saved_work(self) -> bool:
        """Whether the file holds some work, and the last write succeeded."""
        return self._written_revision is not None and not self._last_write_failed

    def close(self, *, discard: bool) -> None:
        """Wait for any write, and release the lock. With `discard`, delete the file."""
        if self._writer:
            self._writer.join()
        if discard:
            self._delete_file()
        _unlock(self._lock)

    def _writer_is_done(self, *, wait: bool) -> bool:
        """Return whether no write is in progress. With `wait`, wait until that is so."""
        if self._writer:
            self._writer.join(None if wait else 0)
        return not (self._writer and self._writer.is_alive())

    def _delete_file(self) -> None:
        if self._written_revision:
            self._written_revision = None
            with contextlib.suppress(OSError):
                self.file.unlink()

    def _write(
        self, revision: Revision, contents: RecoveryContents, started: float, always_warn: bool
    ) -> None:
        """Write the file, on the writer's thread. `started` is when gathering `contents` began."""
        try:
            self._folder.mkdir(_PRIVATE_FOLDER_MODE, parents=True, exist_ok=True)
            if not self._lock.is_locked:
                _make_private(self._folder)  # An older glife may have made it in the meantime.
                self._lock.acquire(timeout=0)
            contents.write(self.file)
        except (GlifeError, OSError, MemoryError) as error:
            self._note_failure(error, always_warn=always_warn)
        else:
            if self._last_write_failed:
                log_warning("autosave is working again")
            self._written_revision = revision
            self._last_write_failed = False
        self._schedule_next_write(started)

    def _note_failure(self, error: Exception, *, always_warn: bool) -> None:
        """Record a failed write. Warn of it unless the last also failed, or with `always_warn`."""
        if always_warn or not self._last_write_failed:
            reason = str(error) or "there is too little free memory"
            log_warning(f"unsaved work will not survive a crash: {reason}")
        self._last_write_failed = True

    def _schedule_next_write(self, started: float) -> None:
        """Set the time of the next write, so that writing takes at most a tenth of the time."""
        now = time.monotonic()
        interval = max(_MIN_WRITE_INTERVAL, _WRITE_INTERVAL_FACTOR * (now - started))
        self._next_write_time = now + interval


def _make_private(folder: Path) -> None:
    """Take other users' access away from the folder and its files, as older releases gave it."""
    with contextlib.suppress(OSError):  # There may be no folder, or a disk that has no modes.
        if folder.is_dir():
            folder.chmod(_PRIVATE_FOLDER_MODE)
        for file in folder.iterdir():
            with contextlib.suppress(OSError):
                if file.is_file() and not file.is_symlink():
                    file.chmod(OWNER_ONLY)


def _lock_for(file: Path) -> filelock.BaseFileLock:
    """Return the lock that guards a recovery file, without acquiring it."""
    return filelock.FileLock(file.with_suffix(".lock"), mode=OWNER_ONLY, thread_local=False)


def _unlock(lock: filelock.BaseFileLock) -> None:
    """Release a lock, if it is held, and delete its lock file."""
    if lock.is_locked:
        lock.release()
        with contextlib.suppress(OSError):
            Path(lock.lock_file).unlink()
