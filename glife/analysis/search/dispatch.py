"""Dividing a search into chunks, and keeping an executor supplied with them.

The executor decides which worker counts which chunk. A chunk is *in flight* from when it is
submitted until its result is taken. No result depends on how the seeds are divided.
"""

import collections
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from typing import NamedTuple, TypeVar

from glife import __version__
from glife.analysis.search.chunks import Chunk, ChunkResult, count_chunk
from glife.analysis.search.seeds import SeedRange
from glife.core import Rule
from glife.system import GlifeError, Progress, ResourceError, log_warning, quote, usable_cores

_Result = TypeVar("_Result")

_CHUNK_SECONDS = 0.25  # How long a chunk should take.
# With more than this many in flight the chunks take longer, so that results come no more often.
_MAX_SHORT_CHUNKS_IN_FLIGHT = 32
_MAX_CHUNK_SOUPS = 2**20
_RATE_DECAY = 0.9  # The weight that earlier chunks keep in the estimate of a soup's cost.
_CHUNKS_PER_WORKER = 2  # How many should be in flight: one that is running, and one to follow it.
_MIN_IN_FLIGHT = 4  # For an executor whose number of workers is not known.
_MAX_IN_FLIGHT = 4096
_MAX_FAILURES = 3  # How many times an executor may lose one chunk before the search gives up.
_SILENCE_SECONDS = 10.0  # How long to wait for a result, before checking that the executor is open.


class _Submission(NamedTuple):
    """A chunk that is in flight."""

    chunk: Chunk
    time: float  # When it was submitted, by `time.monotonic`.


class Dispatcher:
    """The counting of some ranges of seeds by an executor. Call `close` when it is over.

    With no `executor` it makes its own, of `threads` threads or else one for each core. A chunk
    that the executor loses is submitted again. If the executor breaks, threads take over from it.
    """

    def __init__(
        self,
        rule: Rule,
        symmetry: str,
        ranges: Iterable[SeedRange],
        executor: Executor | None,
        threads: int | None,
    ) -> None:
        self._waiting = collections.deque(Chunk(rule, symmetry, seeds) for seeds in ranges)
        self._waiting_soups = sum(chunk.seeds.size for chunk in self._waiting)
        self._in_flight: dict[Future[ChunkResult], _Submission] = {}
        self._threads = threads
        self._own_executor: Executor | None = None
        self._is_closed = threading.Event()
        self._min_in_flight = _MIN_IN_FLIGHT
        self._max_in_flight = _MIN_IN_FLIGHT
        self._executor = self._start_threads() if executor is None else executor
        self._last_submit_time = time.monotonic()
        self._chunk_soups = 1
        self._recent_soups = 0.0
        self._recent_seconds = 0.0

    @property
    def is_finished(self) -> bool:
        """Whether every result has been taken."""
        return not (self._waiting or self._in_flight)

    def next_result(self, timeout: float) -> ChunkResult | None:
        """Return the result of any one chunk, or None if none comes within `timeout` seconds."""
        try:
            self._submit_chunks()
            wait(self._in_flight, timeout, FIRST_COMPLETED)
            # The oldest goes first, so that an interrupted search leaves few gaps.
            if future := next((future for future in self._in_flight if future.done()), None):
                return self._take_result(future)
            if time.monotonic() > self._last_submit_time + _SILENCE_SECONDS:
                # A Dask client that has lost its scheduler leaves its futures pending for ever,
                # and says so only when it is given another task.
                self._submit(int)
            return None
        except BrokenExecutor as error:
            if self._own_executor:
                raise
            log_warning(
                f"the executor broke ({type(error).__name__}), as it does when one of its "
                "processes dies; the search goes on in this process"
            )
            for future in list(self._in_flight):
                self._put_back(self._in_flight.pop(future).chunk)
            self._executor = self._start_threads()
            return None

    def close(self) -> None:
        """Make the dispatcher's own threads abandon their chunks, without waiting for them.

        Another executor is left to finish its few chunks. To cancel each would take a call to its
        scheduler, which may be gone.
        """
        self._is_closed.set()
        if self._own_executor:
            self._own_executor.shutdown(wait=False, cancel_futures=True)

    def _cancel_if_closed(self, _: Progress) -> None:
        """End the calling thread's chunk if nobody wants it, since Python's exit would wait."""
        if self._is_closed.is_set():
            raise CancelledError

    def _start_threads(self) -> Executor:
        """Return a new executor of threads, which run in parallel in the compiled counting."""
        threads = self._threads or usable_cores()
        self._own_executor = ThreadPoolExecutor(threads, "glife search")
        self._min_in_flight = _CHUNKS_PER_WORKER * threads
        self._max_in_flight = self._min_in_flight
        return self._own_executor

    def _submit_chunks(self) -> None:
        """Submit chunks until enough are in flight, or none is waiting."""
        # Another executor may pickle its arguments, and a callback would not reach this process.
        callback = [self._cancel_if_closed] if self._own_executor else []
        while self._waiting and len(self._in_flight) < self._max_in_flight:
            chunk = self._take_chunk()
            try:
                future = self._submit(count_chunk, __version__, chunk, *callback)
            except BrokenExecutor:
                self._put_back(chunk)
                raise
            self._in_flight[future] = _Submission(chunk, self._last_submit_time)

    def _submit(self, function: Callable[..., _Result], *arguments: object) -> Future[_Result]:
        """Give the executor a task, or raise ResourceError if it has been closed."""
        self._last_submit_time = time.monotonic()
        try:
            return self._executor.submit(function, *arguments)
        except BrokenExecutor:
            raise
        except Exception as error:
            raise ResourceError(
                "the executor takes no more work, because it was shut down or has lost its "
                f"scheduler ({error})"
            ) from error

    def _take_chunk(self) -> Chunk:
        """Remove the next chunk from the waiting seeds, and return it."""
        # The last chunks are smaller, so that the workers finish together.
        fair_share = max(self._waiting_soups // self._max_in_flight, self._chunk_soups // 8, 1)
        chunk = self._waiting.popleft()
        stem, start, stop = chunk.seeds
        split = min(start + min(self._chunk_soups, fair_share), stop)
        if split < stop:
            self._waiting.appendleft(chunk._replace(seeds=SeedRange(stem, split, stop)))
        self._waiting_soups -= split - start
        return chunk._replace(seeds=SeedRange(stem, start, split))

    def _put_back(self, chunk: Chunk) -> None:
        """Make a chunk that was not counted the next to be submitted."""
        self._waiting.appendleft(chunk)
        self._waiting_soups += chunk.seeds.size

    def _take_result(self, future: Future[ChunkResult]) -> ChunkResult | None:
        """Return a finished future's result, or None if its chunk must be submitted again."""
        chunk, submit_time = self._in_flight[future]
        try:
            result = future.result()
        except (GlifeError, BrokenExecutor):
            raise
        except (Exception, CancelledError) as error:  # Such as Dask's KilledWorker.
            if self._own_executor:
                raise
            if chunk.failures + 1 == _MAX_FAILURES:
                raise ResourceError(
                    f"the workers failed {_MAX_FAILURES} times on the soups from "
                    f"{quote(chunk.seeds.seed(0))}, last with {error!r:.300}"
                ) from error
            del self._in_flight[future]
            self._put_back(chunk._replace(failures=chunk.failures + 1))
            return None
        del self._in_flight[future]
        self._adjust_chunk_size(result)
        if not self._own_executor:
            self._adjust_max_in_flight(result.seconds, time.monotonic() - submit_time)
        return result

    def _adjust_chunk_size(self, result: ChunkResult) -> None:
        """Size the next chunks by what recent soups have cost, which depends much on the rule."""
        self._recent_soups = self._recent_soups * _RATE_DECAY + result.seeds.size
        self._recent_seconds = self._recent_seconds * _RATE_DECAY + result.seconds
        seconds = _CHUNK_SECONDS * max(self._max_in_flight / _MAX_SHORT_CHUNKS_IN_FLIGHT, 1)
        soups = seconds * self._recent_soups / max(self._recent_seconds, 1e-9)
        self._chunk_soups = max(min(int(soups), 2 * self._chunk_soups, _MAX_CHUNK_SOUPS), 1)

    def _adjust_max_in_flight(self, running_seconds: float, flight_seconds: float) -> None:
        """Keep about two chunks in flight for each worker, though their number is not known.

        A chunk that hardly waited for its turn shows that there are workers to spare.
        """
        if flight_seconds < _CHUNKS_PER_WORKER * running_seconds:
            self._max_in_flight = min(self._max_in_flight + 1, _MAX_IN_FLIGHT)
        elif flight_seconds > 2 * _CHUNKS_PER_WORKER * running_seconds:
            self._max_in_flight = max(self._max_in_flight - 1, self._min_in_flight)
