"""Cache the results of testing a device's kernels in kernels.json, so that each test runs once.

A *kernel* is one variant of the shader that steps cells. A *check* runs a kernel on soups, and
compares the result with the reference engine's. There are two kinds of check: *autotuning* uses
Life and also measures speed, and a *self-check* covers one rule and kind of board.

A check is recorded as unfinished before it begins, and its process holds a file lock while it runs.
So an unfinished record that nobody holds the lock for means that the driver crashed or hung.
"""

import contextlib
import functools
import hashlib
import json
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from glife.gl import Device
from glife.system import GlifeError, atomic_write, data_folder
from glife.system.files import kernel_cache_file
from glife.system.interrupts import call_on_exit

# The `fault` of a check that has begun and not ended. kernels.json stores this exact text, in
# which "trial" means the check.
UNFINISHED = "did not finish its trial"

_FORMAT_VERSION = 2
# The timeout for the lock. A process that holds it this long and records nothing has hung.
_LOCK_WAIT_SECONDS = 30.0
# If the user quits when a check has run for this long, the check is taken to have hung, and stays
# recorded as unfinished. Quitting sooner removes the record.
_HUNG_AFTER_SECONDS = 10.0
# The most devices in the file. A new driver or a change to the shaders counts as a new device.
_MAX_STORED_DEVICES = 8
_MAX_STORED_SELF_CHECKS = 256  # The most self-checks in the file for each device.


class KernelResult(NamedTuple):
    """How one kernel did in one check. kernels.json stores the fields as a list, in this order.

    Only autotuning measures the rates, which are in cell updates a second.
    """

    # What went wrong, as words that can follow "the kernel", such as "did not compile". None if the
    # kernel passed.
    fault: str | None = None
    small_soup_rate: int = 0  # The rate on the smallest soup.
    # The best rate on any soup. For this, a compute kernel steps every cell, changing or not.
    rate: int = 0
    # The rate on that same soup with *scheduling*: before each dispatch, the GPU lists the regions
    # that can change, and then steps only those. For the fragment kernel it equals `rate`.
    scheduled_rate: int = 0
    attempts: int = 1  # How many times in a row the check has been started without finishing.

    @property
    def is_unfinished(self) -> bool:
        """Whether the check began and has not ended."""
        return self.fault == UNFINISHED


class KernelCache:
    """One device's results, indexed by `check_key` and then by `kernel_key`.

    A `check_key` names either autotuning or one self-check. A `kernel_key` names a kernel, and
    `device_key` names the device, its driver and the version of the shaders.
    """

    def __init__(self, device_key: str) -> None:
        self._device_key = device_key
        self._lock_wait_seconds = _LOCK_WAIT_SECONDS
        self._checks: dict[str, dict[str, KernelResult]] = {}
        self._merge_stored_results()

    def results(self, check_key: str) -> dict[str, KernelResult]:
        """Return every kernel's result in one check, by `kernel_key`."""
        return self._checks.get(check_key, {})

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the file lock, after waiting for any other process and merging in its results.

        If locking fails or times out, go on without the lock, and do not wait on later calls.
        """
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(_acquire_lock(self._lock_wait_seconds))
            except (OSError, NotImplementedError):  # A timeout is an OSError too.
                self._lock_wait_seconds = 0
            self._merge_stored_results()
            yield

    def run_check(
        self, check_key: str, kernel_key: str, check: Callable[[], KernelResult]
    ) -> KernelResult:
        """Run a check, and record and return its result. Call this while `locked`."""
        previous = self.results(check_key).get(kernel_key)
        attempts = previous.attempts + 1 if previous and previous.is_unfinished else 1
        self._store(check_key, kernel_key, KernelResult(UNFINISHED, attempts=attempts))
        started = time.monotonic()

        def withdraw_unless_hung() -> None:
            if time.monotonic() - started < _HUNG_AFTER_SECONDS:
                self._store(check_key, kernel_key, previous)

        try:
            with call_on_exit(withdraw_unless_hung):
                result = check()
        except BaseException:  # Ctrl+C or a lack of memory is no fault of the kernel's.
            self._store(check_key, kernel_key, previous)
            raise
        self._store(check_key, kernel_key, result)
        return result

    def keep_only(self, check_key: str) -> None:
        """Drop the results of every other check, so that those are run again."""
        self._checks = {check_key: self.results(check_key)}
        self._write_file()

    def _merge_stored_results(self) -> None:
        """Merge the file's results into memory.

        Finished results that are only in memory are kept, because the file may be read-only.
        """
        checks = {
            check_key: {key: result for key, result in results.items() if not result.is_unfinished}
            for check_key, results in self._checks.items()
        }
        with contextlib.suppress(AttributeError):  # The file is damaged.
            for check_key, rows in _read_devices().get(self._device_key, {}).items():
                stored = {
                    key: KernelResult(*row) for key, row in rows.items() if _is_valid_result(row)
                }
                checks[check_key] = checks.get(check_key, {}) | stored
        self._checks = checks

    def _store(self, check_key: str, kernel_key: str, result: KernelResult | None) -> None:
        """Record a result, or remove the present one if `result` is None, and write the file."""
        results = self._checks.setdefault(check_key, {})
        if result:
            results[kernel_key] = result
        else:
            results.pop(kernel_key, None)
        self._write_file()

    def _write_file(self) -> None:
        """Save this device's results in kernels.json beside other devices', ignoring failure."""
        autotuning, *self_checks = self._checks.items()  # Autotuning always comes first.
        devices = _read_devices()
        devices.pop(self._device_key, None)  # This moves the device to the end, as the newest.
        devices[self._device_key] = dict([autotuning, *self_checks[-_MAX_STORED_SELF_CHECKS:]])
        newest = dict([*devices.items()][-_MAX_STORED_DEVICES:])
        with (
            contextlib.suppress(GlifeError, OSError),
            atomic_write(kernel_cache_file()) as temporary,
        ):
            text = json.dumps({"version": _FORMAT_VERSION, "devices": newest})
            temporary.write_text(text, "ascii")


_cache_for_key = functools.cache(KernelCache)  # Returns the one KernelCache for a `device_key`.


def cache_for(device: Device) -> KernelCache:
    """Return this process's cache for the device, its driver and the present shaders."""
    return _cache_for_key(f"{device.name}; {device.version}; {_shaders_digest()}")


@functools.cache
def _shaders_digest() -> str:
    """Return a short hash of all the files in shaders/."""
    files = sorted(path for path in data_folder("shaders").rglob("*") if path.is_file())
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def _acquire_lock(wait_seconds: float) -> contextlib.AbstractContextManager[object]:
    """Take the file lock. The timeout restarts whenever the lock's holder records a result."""
    import filelock  # Most starts run no check, and are spared the import.

    kernel_cache_file().parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(kernel_cache_file().with_suffix(".lock"), timeout=wait_seconds)
    while True:
        before = _read_devices()
        try:
            return lock.acquire()
        except filelock.Timeout:
            if _read_devices() == before:
                raise


def _read_devices() -> dict[str, Any]:
    """Return the file's results by `device_key`, or {} if it is missing, damaged or outdated."""
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        stored = json.loads(kernel_cache_file().read_bytes())
        if stored["version"] == _FORMAT_VERSION:
            return dict(stored["devices"])
    return {}


def _is_valid_result(row: object) -> bool:
    """Return whether a value from the file has the form of a KernelResult."""
    match row:
        case [None | str(), *numbers] if len(numbers) == len(KernelResult._fields) - 1:
            return all(isinstance(number, int) and 0 <= number < 2**63 for number in numbers)
    return False
