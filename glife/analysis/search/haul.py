"""The result of a search, which Catagolue calls a *haul*, and its forms as text and as JSON.

Users pickle these classes, so their names and payloads are a stored format.
"""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from glife.analysis.objects.results import (
    NotebookTuple,
    Tally,
    commonest_first,
    format_count,
    format_html_table,
    format_table,
)
from glife.analysis.search.seeds import SeedRange, SeedSet, split_seed
from glife.core import Rule
from glife.system import InputError

MAX_SAMPLE_SEEDS = 10  # The most seeds that are kept for one kind of object.

_COLUMN_HEADINGS = "Count", "Name", "Kind", "Period", "First seed", "apgcode"
_COLUMN_ALIGNMENTS = "><<><<"  # Each column's alignment: ">" is right, and "<" is left.
_MAX_UNSETTLED_SHOWN = 5  # The most seeds that the summary lists.


@dataclass(frozen=True)
class HaulObject(Tally):
    """The number of objects of one species in a search, and the first ten soups that leave it.

    `seeds` are in order of their prefix, and then of the number that follows it.
    """

    seeds: tuple[str, ...]


HaulObject.__module__ = "glife"  # Pickles name the class by its public address.


class _Objects(NotebookTuple[HaulObject]):
    """A tuple of a haul's objects, which a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return format_html_table(_COLUMN_HEADINGS, map(_table_row, self))


@dataclass(frozen=True, repr=False)
class Haul:
    """The objects that a search's soups left, commonest first. `str()` gives a table.

    `searched` has the seed of every soup, and `unsettled` those of the soups that exploded or did
    not settle, whose objects are not counted. Both read as sequences. `seconds` is how long the
    search ran, and is ignored by `==`. Hauls of one rule and symmetry add with `+` or `sum`, if no
    soup is in both.
    """

    rule: Rule
    symmetry: str
    objects: tuple[HaulObject, ...] = ()
    searched: SeedSet = field(default_factory=SeedSet, hash=False)
    unsettled: SeedSet = field(default_factory=SeedSet, hash=False)
    seconds: float = field(default=0.0, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "objects", _Objects(sorted(self.objects, key=commonest_first)))

    @property
    def soups(self) -> int:
        """The number of soups that were searched, with the unsettled ones."""
        return self.searched.size

    def __add__(self, other: "Haul") -> "Haul":
        if not isinstance(other, Haul):
            return NotImplemented
        if (self.rule, self.symmetry) != (other.rule, other.symmetry):
            raise InputError(
                f"a haul of {describe_soups(self)} cannot be added to one of "
                f"{describe_soups(other)}; they need the same rule and symmetry"
            )
        total = HaulBuilder(self)
        for seeds in other.searched.ranges():
            total.searched.add(seeds)
        for seeds in other.unsettled.ranges():
            total.unsettled.add(seeds)
        for found in other.objects:
            total.add_object(found)
        return total.build(other.seconds)

    def __radd__(self, other: int) -> "Haul":
        return self if other == 0 else NotImplemented  # `sum` starts from 0.

    def __str__(self) -> str:
        return format_haul(self)

    def __repr__(self) -> str:
        kinds = format_count(len(self.objects), "kind")
        return f"<Haul of {describe_soups(self, self.soups)}, with {kinds} of object>"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(format_summary(self))}</p>{_Objects(self.objects)._repr_html_()}"

    def __getstate__(self) -> dict[str, Any]:
        """Return the payload of a pickle, which names no private class."""
        return vars(self) | {
            "searched": list(map(tuple, self.searched.ranges())),
            "unsettled": list(map(tuple, self.unsettled.ranges())),
        }

    def __setstate__(self, payload: dict[str, Any]) -> None:
        vars(self).update(
            payload,
            searched=SeedSet(map(SeedRange._make, payload["searched"])),
            unsettled=SeedSet(map(SeedRange._make, payload["unsettled"])),
        )
        self.__post_init__()


Haul.__module__ = "glife"  # Pickles name the class by its public address.


class HaulBuilder:
    """A haul that soups are being added to. The order in which they come makes no difference."""

    def __init__(self, start: Haul) -> None:
        self._start = start
        self.searched = start.searched.copy()
        self.unsettled = start.unsettled.copy()
        self.objects = {found.apgcode: found for found in start.objects}

    def add_object(self, found: HaulObject) -> None:
        """Add the objects of one species from soups that were not counted before."""
        if known := self.objects.get(found.apgcode):
            seeds = known.seeds + found.seeds
            if split_seed(found.seeds[0]) < split_seed(known.seeds[-1]):
                seeds = tuple(sorted(seeds, key=split_seed))
            found = replace(
                known,
                name=known.name or found.name,
                count=known.count + found.count,
                seeds=seeds[:MAX_SAMPLE_SEEDS],
            )
        self.objects[found.apgcode] = found

    def build(self, added_seconds: float) -> Haul:
        """Return the haul so far, whose added soups took this long."""
        return replace(
            self._start,
            objects=tuple(self.objects.values()),
            searched=self.searched.copy(),
            unsettled=self.unsettled.copy(),
            seconds=self._start.seconds + added_seconds,
        )


def haul_as_json(haul: Haul) -> dict[str, Any]:
    """Return what `glife search --json` prints."""
    return haul_totals(haul) | {
        "unsettled": list(haul.unsettled),
        "objects": [vars(found) for found in haul.objects],
    }


def haul_totals(haul: Haul) -> dict[str, Any]:
    """Return those items of a haul's JSON that are not lists."""
    return {
        "rule": str(haul.rule),
        "symmetry": haul.symmetry,
        "soups": haul.soups,
        "seconds": round(haul.seconds, 3),
    }


def describe_soups(haul: Haul, count: int | None = None) -> str:
    """Return a phrase such as "C1 soups in B3/S23", or with a `count`, "20 C1 soups in B3/S23"."""
    noun = f"{haul.symmetry} soup"
    soups = f"{noun}s" if count is None else format_count(count, noun)
    return f"{soups} in {haul.rule}"


def format_summary(haul: Haul) -> str:
    """Return a sentence or two, such as "20 C1 soups in B3/S23 left 410 objects of 9 kinds."."""
    if not haul.soups:
        return f"No {describe_soups(haul)} have been searched."
    total = sum(found.count for found in haul.objects)
    text = f"{describe_soups(haul, haul.soups)} left {format_count(total, 'object')}"
    if len(haul.objects) > 1:
        text += f" of {len(haul.objects):,} kinds"
    if haul.unsettled:
        seeds = ", ".join(haul.unsettled[:_MAX_UNSETTLED_SHOWN])
        if (others := len(haul.unsettled) - _MAX_UNSETTLED_SHOWN) > 0:
            seeds += f" and {others:,} more"
        text += f". {format_count(len(haul.unsettled), 'soup')} did not settle: {seeds}"
    return f"{text}."


def format_haul(haul: Haul) -> str:
    """Return the summary, and a table with a row for each species."""
    if not haul.objects:
        return format_summary(haul)
    rows = [_COLUMN_HEADINGS, *map(_table_row, haul.objects)]
    return f"{format_summary(haul)}\n\n{format_table(rows, _COLUMN_ALIGNMENTS)}"


def _table_row(found: HaulObject) -> Sequence[str]:
    """Return the object's text for each of `_COLUMN_HEADINGS`."""
    return (
        f"{found.count:,}",
        found.name or "",
        found.kind,
        f"{found.period:,}",
        found.seeds[0],
        found.apgcode,
    )
