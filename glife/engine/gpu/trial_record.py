"""The results of a device's trials, kept in kernels.json so that each trial is made only once.

A trial is recorded as unfinished before it begins, so that a driver that crashes or hangs in it
leaves a trace. Trials hold a lock, which tells that trace from a trial in another process.
"""

import contextlib
import functools
import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from glife.gl import Device
from glife.system import GlifeError, data_folder, replacing
from glife.system.interrupts import if_process_exits

VERSION = 2
UNFINISHED = "did not finish its trial"

_LOCK_WAIT = 30.0  # Seconds. A process that holds the lock so long and records nothing has hung.
_HUNG_AFTER = 10.0  # Seconds into one trial. From then on, a user who quits is escaping a hang.
_KEPT_DEVICES = 8  # A new driver or release counts as a new device.
_KEPT_SUBJECTS = 256


class Result(NamedTuple):
    """How one kernel did in one trial. Only the main trial has rates, in cell updates a second."""

    fault: str | None = None
    small_rate: int = 0  # On the smallest soup.
    rate: int = 0  # On the soup that it ran fastest.
    scheduled_rate: int = 0  # The same, with no dense runs.
    attempts: int = 1  # In a row, if they were unfinished.

    @property
    def unfinished(self) -> bool:
        return self.fault == UNFINISHED


Results = dict[str, Result]  # By kernel.


class TrialRecord:
    """One device's results, by subject: the main trial, or the shaders for a rule and a board."""

    def __init__(self, name: str) -> None:
        self._name, self._lock_wait = name, _LOCK_WAIT
        self._subjects: dict[str, Results] = {}
        self._merge_stored()

    def results(self, subject: str) -> Results:
        return self._subjects.get(subject, {})

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for any trial in another process, and take in its results."""
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(_acquired_lock(self._lock_wait))
            except (OSError, NotImplementedError):  # A timeout is an OSError too.
                self._lock_wait = 0
            self._merge_stored()
            yield

    def attempt(self, subject: str, kernel: str, trial: Callable[[], Result]) -> Result:
        """Make a trial and record its result. Call this while `locked`."""
        before = self.results(subject).get(kernel)
        attempts = before.attempts + 1 if before and before.unfinished else 1
        self._store(subject, kernel, Result(UNFINISHED, attempts=attempts))
        started = time.monotonic()

        def withdraw_unless_hung() -> None:
            if time.monotonic() - started < _HUNG_AFTER:
                self._store(subject, kernel, before)

        try:
            with if_process_exits(withdraw_unless_hung):
                result = trial()
        except BaseException:  # Ctrl+C or a lack of memory is no fault of the kernel's.
            self._store(subject, kernel, before)
            raise
        self._store(subject, kernel, result)
        return result

    def keep_only(self, subject: str) -> None:
        """Forget every other subject, so that its trials are made again."""
        self._subjects = {subject: self.results(subject)}
        self._write()

    def _merge_stored(self) -> None:
        """The finished results that this process has stay, in case the file cannot be written."""
        subjects = {
            subject: {name: result for name, result in results.items() if not result.unfinished}
            for subject, results in self._subjects.items()
        }
        with contextlib.suppress(AttributeError):  # The file is damaged.
            for subject, rows in _stored_devices().get(self._name, {}).items():
                stored = {name: Result(*row) for name, row in rows.items() if _is_valid(row)}
                subjects[subject] = subjects.get(subject, {}) | stored
        self._subjects = subjects

    def _store(self, subject: str, kernel: str, result: Result | None) -> None:
        results = self._subjects.setdefault(subject, {})
        if result:
            results[kernel] = result
        else:
            results.pop(kernel, None)
        self._write()

    def _write(self) -> None:
        main, *others = self._subjects.items()  # The main trial always comes first.
        devices = _stored_devices()
        devices.pop(self._name, None)
        devices[self._name] = dict([main, *others[-_KEPT_SUBJECTS:]])
        kept = dict([*devices.items()][-_KEPT_DEVICES:])
        with contextlib.suppress(GlifeError, OSError), replacing(_file()) as temporary:
            temporary.write_text(json.dumps({"version": VERSION, "devices": kept}), "ascii")


def record_of(device: Device) -> TrialRecord:
    return _record_named(f"{device.name}; {device.version}; {_shaders_digest()}")


_record_named = functools.cache(TrialRecord)


@functools.cache
def _shaders_digest() -> str:
    files = sorted(path for path in data_folder("shaders").rglob("*") if path.is_file())
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def _file() -> Path:
    folder = os.environ.get("GLIFE_HOME") or platformdirs.user_cache_dir("glife", False)
    return Path(folder, "kernels.json")


def _acquired_lock(wait: float) -> contextlib.AbstractContextManager[object]:
    """The file's lock. Its holder gets `wait` seconds again whenever it has recorded something."""
    import filelock  # Most starts make no trial, and are spared the import.

    _file().parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(_file().with_suffix(".lock"), timeout=wait)
    while True:
        before = _stored_devices()
        try:
            return lock.acquire()
        except filelock.Timeout:
            if _stored_devices() == before:
                raise


def _stored_devices() -> dict[str, Any]:
    """A file that cannot be used only costs another trial."""
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        if (stored := json.loads(_file().read_bytes()))["version"] == VERSION:
            return dict(stored["devices"])
    return {}


def _is_valid(row: object) -> bool:
    match row:
        case [None | str(), *numbers] if len(numbers) == len(Result._fields) - 1:
            return all(isinstance(number, int) and 0 <= number < 2**63 for number in numbers)
    return False
