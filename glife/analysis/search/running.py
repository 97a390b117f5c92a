"""One search from start to end: choosing its seeds, adding up its chunks, reporting and saving."""

import collections
import contextlib
import functools
import numbers
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor
from typing import NamedTuple

from glife.analysis.live_cells import base_rule
from glife.analysis.objects import require_countable
from glife.analysis.objects.names import find_names
from glife.analysis.search.chunks import ChunkResult
from glife.analysis.search.dispatch import Dispatcher
from glife.analysis.search.haul import Haul, HaulBuilder, HaulObject
from glife.analysis.search.haul_file import (
    MAX_PREFIX_LENGTH,
    MAX_SOUPS,
    HaulFile,
    UnfinishedSearch,
    lock_haul_file,
    read_file_to_add_to,
    write_haul_file,
)
from glife.analysis.search.seeds import SeedRange, iter_prefix_ranges, random_prefix
from glife.core import LIFE, Rule
from glife.core.catagolue_soups import as_symmetry, require_seed
from glife.core.limits import as_thread_count, as_whole_number
from glife.core.rule import parse_user_rule
from glife.system import (
    GlifeError,
    InputError,
    WarningSink,
    defer_interrupts,
    ignore_progress,
    log_warning,
    quote,
    user_path,
)
from glife.system.files import FileName, save_with_fallback

DEFAULT_SOUPS = 10_000

_POLL_SECONDS = 0.1  # The longest wait for a result, before looking whether to stop.
_REPORT_SECONDS = 0.25  # The time between two reports of the status.
_FIRST_SAVE_SECONDS = 1.0  # The time from the start to the first save.
_SAVE_SECONDS = 10.0  # The time between two saves.
_MAX_INTERVAL_SECONDS = 30.0  # The most that either is put off, when the haul is very large.
_MAX_OVERHEAD = 0.02  # The fraction of the time that reporting may take, and that saving may.
_RATE_REPORTS = 40  # The rate is the mean since this many reports ago.


class SearchStatus(NamedTuple):
    """How far a search has come."""

    haul: Haul  # Everything so far, with what the file held before.
    prefix: str  # The prefix of this search's seeds.
    done: int  # How many of those seeds have been counted, in this run or an earlier one.
    total: int
    soups_per_second: float  # Over the last ten seconds or so.


class Search:
    """A search that is ready to run, with the arguments of `glife.search`.

    Making one checks the arguments, but neither loads numba nor touches the file. `status` is the
    latest report, or None before the first. When `run` ends, however it does, that has every soup
    that was counted, and `is_saved` says whether the file has them too.
    """

    def __init__(
        self,
        soups: int = DEFAULT_SOUPS,
        *,
        seed: str | int | None = None,
        symmetry: str = "C1",
        rule: Rule | str | None = None,
        output: FileName | None = None,
        force: bool = False,
        threads: int | None = None,
    ) -> None:
        self._soups = as_whole_number(soups, "the number of soups", minimum=0)
        if self._soups > MAX_SOUPS:
            raise InputError(f"a search takes at most {MAX_SOUPS:,} soups")
        self._given_prefix = None if seed is None else _as_prefix(seed)
        self._symmetry = as_symmetry(symmetry)
        self._rule = _as_searchable_rule(rule)
        self._output = None if output is None else user_path(output)
        self._force = force
        self._threads = as_thread_count(threads)
        self._is_stopping = threading.Event()
        self.status: SearchStatus | None = None
        self.is_saved = False

    def read_output(self) -> HaulFile:
        """Return what the search will add to, or raise the error that `run` would for its file."""
        if self._output is None:
            return HaulFile(Haul(self._rule, self._symmetry))
        return read_file_to_add_to(self._output, self._rule, self._symmetry, force=self._force)

    def run(
        self,
        on_status: Callable[[SearchStatus], None] = lambda _: None,
        executor: Executor | None = None,
        warn: WarningSink = log_warning,
    ) -> Haul:
        """Count the soups, and return the haul with what the file held before.

        It may be called on any thread. `on_status` is called there at the start, a few times a
        second and at the end, and may raise to cancel. The file is saved however the search ends.
        `warn` is told of a prefix that the user did not choose, and of soups counted earlier.
        """
        with contextlib.ExitStack() as stack:
            if self._output:
                stack.enter_context(lock_haul_file(self._output))
            start = self.read_output()
            prefix = self._choose_prefix(start, warn)
            run = _Run(start, prefix, self._soups, is_prefix_given=self._given_prefix is not None)
            if run.done:
                warn(self._describe_earlier_soups(run.done))
            self.status = run.status()
            on_status(self.status)
            try:
                if run.ranges:
                    self._count(run, executor, on_status, warn)
            finally:
                with defer_interrupts():
                    self.status = run.status()
                    if self._output and run.needs_saving:
                        save_with_fallback(run.save, self._output, "new")
                    self.is_saved = self._output is not None
            on_status(self.status)
        return self.status.haul

    def stop(self) -> None:
        """Make `run` save and return the haul so far. Any thread may call this."""
        self._is_stopping.set()

    def _choose_prefix(self, start: HaulFile, warn: WarningSink) -> str:
        """Return the prefix that was given, or else the unfinished search's, or else a new one."""
        if self._given_prefix is not None:
            return self._given_prefix
        prefix = random_prefix()
        if unfinished := start.unfinished:
            wanted = iter_prefix_ranges(unfinished.prefix, self._soups)
            if start.haul.searched.missing_from(wanted):
                prefix = unfinished.prefix
        if self._soups:
            warn(f"this search's seeds are {prefix}0 to {prefix}{self._soups - 1}")
        return prefix

    def _describe_earlier_soups(self, count: int) -> str:
        """Return the notice that the file has this many of the search's soups already."""
        if count < self._soups:
            return f"{self._output} has {count:,} of these soups already; going on from there"
        return f"{self._output} has all these soups already; for more, raise --soups"

    def _count(
        self,
        run: "_Run",
        executor: Executor | None,
        on_status: Callable[[SearchStatus], None],
        warn: WarningSink,
    ) -> None:
        """Add the chunks to `run` as they come, until they are all counted or `stop` is called."""
        warn_once = functools.cache(warn)

        def report() -> None:
            self.status = run.status()
            on_status(self.status)

        def save() -> None:
            assert self._output
            try:
                run.save(self._output)
            except GlifeError as error:  # The disk may have room again by the next save.
                warn_once(f"{error}. The search goes on, and will try again")

        reports = _Periodic(report, _REPORT_SECONDS, _REPORT_SECONDS)
        saves = _Periodic(save, _FIRST_SAVE_SECONDS, _SAVE_SECONDS)
        dispatcher = Dispatcher(self._rule, self._symmetry, run.ranges, executor, self._threads)
        with contextlib.closing(dispatcher):
            while not (dispatcher.is_finished or self._is_stopping.is_set()):
                if result := dispatcher.next_result(_POLL_SECONDS):
                    run.add(result)
                if self._output and run.needs_saving:
                    saves.call_if_due()
                reports.call_if_due()


class _Run:
    """The haul of a search that is running, whose seeds are `prefix` followed by 0 to `soups` - 1.

    `ranges` has those seeds that `start` lacks, and `done` is how many have been counted so far.
    """

    def __init__(self, start: HaulFile, prefix: str, soups: int, *, is_prefix_given: bool) -> None:
        self._start = start
        self._prefix = prefix
        self._soups = soups
        self._is_prefix_given = is_prefix_given
        self._builder = HaulBuilder(start.haul)
        self.ranges = start.haul.searched.missing_from(iter_prefix_ranges(prefix, soups))
        self.done = soups - sum(seeds.size for seeds in self.ranges)
        self.needs_saving = not (soups or start.haul.soups)  # A search of no soups has a file too.
        self._start_time = time.monotonic()
        self._seconds = 0.0  # From the start to the latest result.
        # The time and the value of `done` at each recent report, since the first result came.
        self._history = collections.deque[tuple[float, int]](maxlen=_RATE_REPORTS)

    def add(self, result: ChunkResult) -> None:
        """Add a chunk's soups to the haul, and name the objects that are new to it."""
        known = self._builder.objects
        new = [tally.species for tally in result.tallies if tally.species.apgcode not in known]
        names = find_names(new, self._start.haul.rule, ignore_progress)
        chunk = result.seeds
        with defer_interrupts():  # A haul with half of a chunk must never be saved.
            self._builder.searched.add(chunk)
            for index in result.unsettled:
                number = chunk.start + index
                self._builder.unsettled.add(SeedRange(chunk.stem, number, number + 1))
            for species, total, first_soups in result.tallies:
                seeds = tuple(map(chunk.seed, first_soups))
                name = names.get(species)
                self._builder.add_object(
                    HaulObject(species.apgcode, name, species.kind, species.period, total, seeds)
                )
            self.done += chunk.size
            self.needs_saving = True
            self._seconds = time.monotonic() - self._start_time

    def status(self) -> SearchStatus:
        """Return how far the search has come, and note that for the next estimate of its rate."""
        now = time.monotonic()
        rate = 0.0
        if self._history and now > self._history[0][0]:
            then, done_then = self._history[0]
            rate = (self.done - done_then) / (now - then)
        if self._seconds:  # Until then the workers are starting, or compiling.
            self._history.append((now, self.done))
        haul = self._builder.build(self._seconds)
        return SearchStatus(haul, self._prefix, self.done, self._soups, rate)

    def save(self, path: FileName) -> None:
        """Write the haul so far to a file."""
        write_haul_file(HaulFile(self._builder.build(self._seconds), self._unfinished()), path)
        self.needs_saving = False

    def _unfinished(self) -> UnfinishedSearch | None:
        """Return the search that a later one with no seed should go on with, if there is one."""
        own = UnfinishedSearch(self._prefix, self._soups) if self.done < self._soups else None
        earlier = self._start.unfinished
        if earlier is None:
            return own
        wanted = iter_prefix_ranges(earlier.prefix, earlier.soups)
        if not self._builder.searched.missing_from(wanted):
            return own
        # A prefix that was given is in its command, but a random one is kept only here.
        return earlier if self._is_prefix_given else own or earlier


class _Periodic:
    """A function to call every so many `seconds`, and less often if it is slow."""

    def __init__(self, function: Callable[[], None], first_seconds: float, seconds: float) -> None:
        self._function = function
        self._seconds = seconds
        self._due_time = time.monotonic() + first_seconds

    def call_if_due(self) -> None:
        """Call the function, if its time has come."""
        start_time = time.monotonic()
        if start_time < self._due_time:
            return
        start_cpu_time = time.thread_time()
        self._function()
        affordable_seconds = (time.thread_time() - start_cpu_time) / _MAX_OVERHEAD
        interval = min(max(self._seconds, affordable_seconds), _MAX_INTERVAL_SECONDS)
        self._due_time = time.monotonic() + interval


def _as_prefix(seed: object) -> str:
    """Check the `seed` of a search, and return it as text."""
    if not isinstance(seed, str | numbers.Integral):
        raise InputError(f"a search's seed is text, such as 'k_abc', not {seed!r:.60}")
    require_seed(str(seed), MAX_PREFIX_LENGTH)
    return str(seed)


def _as_searchable_rule(rule: Rule | str | None) -> Rule:
    """Return the two-state rule that soups run under, or raise InputError if it has no census."""
    if rule is None:
        return LIFE
    if not isinstance(rule, Rule):
        text = str(rule)
        rule, topology = parse_user_rule(text)
        if topology.bounded:
            raise InputError(
                f"a search's soups run on the infinite plane, and {quote(text)} names a bounded "
                "grid; leave out what follows the colon"
            )
    require_countable(rule)
    return base_rule(rule)
