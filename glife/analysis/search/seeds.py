"""Sets of soups' seeds, which are stored as ranges.

A search's seeds are a prefix followed by a number, and one seed can be made in several ways:
"k_a" and 10, or "k_a1" and 0. So that no soup is counted twice, each seed is split in just one way,
into a *stem* and the longest number at its end that has no leading zero and at most 18 digits.
*Seed order* is by stem and then by number. It puts the seeds of any one prefix in counting order.
"""

import array
import bisect
import itertools
import re
import secrets
import string
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, overload

from glife.system import InputError, quote

_NUMBER_AT_END = re.compile(r"(?:0|[1-9][0-9]{0,17})\Z")  # Such a number fits in 64 bits.
_RANDOM_PREFIX_LETTERS = 10  # Two of a million such prefixes are the same once in 40,000 times.
_MAX_SEEDS_SHOWN = 10  # The most that the `repr` of a set lists.


class SeedRange(NamedTuple):
    """The seeds that have one stem, and the numbers from `start` up to but not including `stop`."""

    stem: str
    start: int
    stop: int

    @property
    def size(self) -> int:
        """The number of seeds."""
        return self.stop - self.start

    def seed(self, index: int) -> str:
        """Return the seed at this index, counting from 0."""
        return f"{self.stem}{self.start + index}"

    def seeds(self) -> Iterator[str]:
        """Yield every seed, in order."""
        return (f"{self.stem}{number}" for number in range(self.start, self.stop))


def random_prefix() -> str:
    """Return a prefix that nobody has searched. It ends in no digit, and is easy to type."""
    letters = (secrets.choice(string.ascii_letters) for _ in range(_RANDOM_PREFIX_LETTERS))
    return f"g_{''.join(letters)}"


def split_seed(seed: str) -> tuple[str, int]:
    """Return a seed's stem and number, which also serve as its key in seed order."""
    number = _NUMBER_AT_END.search(seed)
    if not number:
        raise InputError(f"the seed {quote(seed)} does not end in a number")
    return seed[: number.start()], int(number[0])


def range_between(first: str, last: str) -> SeedRange:
    """Return the range from one seed to another, with both of them."""
    stem, start = split_seed(first)
    last_stem, last_number = split_seed(last)
    if last_stem != stem or last_number < start:
        raise InputError(f"{quote(first)} to {quote(last)} is not a range of seeds")
    return SeedRange(stem, start, last_number + 1)


def iter_prefix_ranges(prefix: str, count: int) -> Iterator[SeedRange]:
    """Yield the ranges of the seeds that are `prefix` followed by 0 to `count` - 1."""
    start = 0
    while start < count:
        # While the number keeps its length, the seed keeps its stem.
        stop = min(10 * max(start, 1), count)
        yield range_between(f"{prefix}{start}", f"{prefix}{stop - 1}")
        start = stop


class SeedSet(Sequence[str]):
    """A set of seeds, which reads as a sequence in seed order. It takes 16 bytes for each range."""

    def __init__(self, ranges: Iterable[SeedRange] = ()) -> None:
        # For each stem, the start and stop of each range in turn. No two ranges touch.
        self._bounds: dict[str, array.array[int]] = {}
        self.size = 0  # The number of seeds. Unlike `len`, it may be of any size.
        for seeds in ranges:
            self.add(seeds)

    def add(self, seeds: SeedRange) -> None:
        """Add a range of seeds, or raise InputError if any is in the set already."""
        if (repeated := self.first_within(seeds)) is not None:
            raise InputError(f"the soup {quote(repeated)} would be counted twice")
        bounds = self._bounds.setdefault(seeds.stem, array.array("q"))
        for bound in seeds.start, seeds.stop:
            index = bisect.bisect_left(bounds, bound)
            if index < len(bounds) and bounds[index] == bound:
                del bounds[index]  # The new range touches an old one here, so they become one.
            else:
                bounds.insert(index, bound)
        self.size += seeds.size

    def copy(self) -> "SeedSet":
        """Return an equal set, which later changes to this one leave alone."""
        copied = SeedSet()
        copied._bounds = {stem: bounds[:] for stem, bounds in self._bounds.items()}
        copied.size = self.size
        return copied

    def ranges(self) -> Iterator[SeedRange]:
        """Yield the fewest ranges that make up the set, in seed order."""
        for stem, bounds in sorted(self._bounds.items()):
            for start, stop in zip(bounds[::2], bounds[1::2], strict=True):
                yield SeedRange(stem, start, stop)

    def first_within(self, seeds: SeedRange) -> str | None:
        """Return the first seed of a range that is in the set, or None if none is."""
        bounds = self._bounds.get(seeds.stem, ())
        index = bisect.bisect_right(bounds, seeds.start)
        if index % 2:
            return seeds.seed(0)
        if index < len(bounds) and bounds[index] < seeds.stop:
            return f"{seeds.stem}{bounds[index]}"
        return None

    def missing_from(self, ranges: Iterable[SeedRange]) -> list[SeedRange]:
        """Return the parts of these ranges that are not in the set."""
        missing = []
        for stem, start, stop in ranges:
            bounds = self._bounds.get(stem, ())
            first = bisect.bisect_right(bounds, start)
            edges = [start, *bounds[first : bisect.bisect_left(bounds, stop)], stop]
            # The stretches between these edges are in the set and out of it by turns.
            gaps = itertools.islice(itertools.pairwise(edges), first % 2, None, 2)
            missing += [SeedRange(stem, *gap) for gap in gaps]
        return missing

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[str]:
        return itertools.chain.from_iterable(seeds.seeds() for seeds in self.ranges())

    def __contains__(self, seed: object) -> bool:
        if not isinstance(seed, str) or not _NUMBER_AT_END.search(seed):
            return False
        stem, number = split_seed(seed)
        return bisect.bisect_right(self._bounds.get(stem, ()), number) % 2 == 1

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> list[str]: ...

    def __getitem__(self, index: int | slice) -> str | list[str]:
        chosen = range(self.size)[index]
        if isinstance(chosen, int):
            return self._seeds_at([chosen])[0]
        return self._seeds_at(chosen) if chosen.step > 0 else self._seeds_at(chosen[::-1])[::-1]

    def _seeds_at(self, indices: Iterable[int]) -> list[str]:
        """Return the seeds at these indices, which must be in ascending order."""
        found = []
        ranges = self.ranges()
        current = SeedRange("", 0, 0)
        passed = 0  # The number of seeds before `current`.
        for index in indices:
            while index >= passed + current.size:
                passed += current.size
                current = next(ranges)
            found.append(current.seed(index - passed))
        return found

    def __reversed__(self) -> Iterator[str]:
        return iter(self[::-1])  # The inherited method would pass over the ranges for each seed.

    def __eq__(self, other: object) -> bool:
        if isinstance(other, SeedSet):
            return self._bounds == other._bounds
        if isinstance(other, list | tuple):
            return len(other) == self.size and list(other) == list(self)
        return NotImplemented

    def __repr__(self) -> str:
        shown = [repr(seed) for seed in itertools.islice(self, _MAX_SEEDS_SHOWN)]
        if self.size > len(shown):
            shown.append(f"and {self.size - len(shown):,} more")
        return f"[{', '.join(shown)}]"
