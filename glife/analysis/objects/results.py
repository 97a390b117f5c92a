"""What a census answers, and how it reads as text, as JSON and in a notebook."""

import html
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glife.analysis.objects.species import Finds, ObjectKind, Shape
from glife.api import Pattern, pattern_of
from glife.core import Blocks, Label, Rect, Snapshot
from glife.core.limits import whole_number
from glife.system import InputError

LISTED_PLACES = 100
ON_COURSE = "a spaceship is on course to hit or graze something"
_HEADINGS = "Count", "Name", "Kind", "Period", "First at", "apgcode"
_ALIGNMENTS = "><<><<"
_MOST_IN_WORDS = 16


@dataclass(frozen=True)
class Tally:
    """How many there are of one object. `name` is None if glife knows none."""

    apgcode: str
    name: str | None
    kind: ObjectKind
    period: int
    count: int

    def __str__(self) -> str:
        return f"{f'{self.count:,} x' if self.count > 1 else 'one'} {self.name or self.apgcode}"


@dataclass(frozen=True, eq=False)
class CensusObject(Tally):
    """One object, and every place where it lies in any phase and turn.

    `places` has the top-left corner of each as a row (x, y), in reading order.
    """

    places: NDArray[np.int64] = field(repr=False)
    _shape_numbers: NDArray[np.int32] = field(repr=False)
    _shapes: Sequence[Shape] = field(repr=False)
    _universe: Snapshot = field(repr=False)  # Without its cells.

    def bounds(self, index: int) -> Rect:
        """The rectangle round the one at `places[index]`. It may reach across a joined edge."""
        shape = shape_of(self, index)
        x, y = self.places[int(index)].tolist()
        return Rect(x, y, int(shape.xs.max()) + 1, int(shape.ys.max()) + 1)

    def pattern(self, index: int | None = None) -> Pattern:
        """All of them, on their board; or the one at `places[index]`, whole, on the plane."""
        finds, start = Finds(self.places, self._shape_numbers), self._universe
        if index is not None:
            shape, (x, y, _, _) = shape_of(self, index), self.bounds(index)
            cells = Blocks.from_cells(shape.xs + x, shape.ys + y)
            label = Label(self.name or self.apgcode)
            return pattern_of(Snapshot(cells, start.rule, generation=start.generation, label=label))
        xs, ys, _ = finds.cells(self._shapes, start.topology)
        return pattern_of(replace(start, cells=Blocks.from_cells(xs, ys)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CensusObject):
            return NotImplemented
        return tally_of(self) == tally_of(other) and np.array_equal(self.places, other.places)

    def __hash__(self) -> int:
        return hash(tally_of(self))


class _Objects(tuple[CensusObject, ...]):
    def _repr_html_(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            return "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells)

        rows = row("th", _HEADINGS), *(row("td", _row(found)) for found in self)
        return f"<table>{''.join(f'<tr>{cells}</tr>' for cells in rows)}</table>"


@dataclass(frozen=True)
class Census:
    """The objects of one generation, commonest first. `str()` gives a table.

    `unsettled` counts the live cells that belong to no object, and `rest` is those cells. `active`
    has a rectangle round each place where they are changing, the most populous first.
    `settled` says that the cells were shown to have settled: none is active, and no spaceship is
    going to hit anything.
    """

    generation: int
    unsettled: int
    objects: tuple[CensusObject, ...]
    active: tuple[Rect, ...] = field(repr=False)
    rest: Pattern = field(repr=False)
    settled: bool = field(default=False, compare=False)
    _sought: str = field(default="", repr=False)  # The one object that was asked for.

    def __post_init__(self) -> None:
        object.__setattr__(self, "objects", _Objects(self.objects))

    def __str__(self) -> str:
        rows = [_HEADINGS, *map(_row, self.objects)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = (
            "  ".join(map("{:{}{}}".format, row, _ALIGNMENTS, widths)).rstrip() for row in rows
        )
        return "\n".join([summary_of(self), *(("", *lines) if self.objects else ())])

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(summary_of(self))}</p>{_Objects(self.objects)._repr_html_()}"


def shape_of(found: CensusObject, index: int) -> Shape:
    if not -found.count <= (index := int(whole_number(index, "an object's index"))) < found.count:
        raise InputError(f"there is no index {index:,}, since the census found {found}")
    return found._shapes[found._shape_numbers[index]]


def boxes_of(found: CensusObject, elapsed: int) -> NDArray[np.float64]:
    """About where each is so many generations on, as rows of centre x, centre y and longer side."""
    used, numbers = np.unique(found._shape_numbers, return_inverse=True)
    shapes = [found._shapes[number] for number in used]
    sides = np.array([(shape.xs.max() + 1, shape.ys.max() + 1) for shape in shapes])
    flown = np.array([shape.displacement for shape in shapes]) * (elapsed / found.period)
    centres = found.places + (sides / 2 + flown)[numbers]
    return np.column_stack([centres, sides.max(axis=1)[numbers]])


def tally_of(found: Tally) -> Tally:
    return Tally(found.apgcode, found.name, found.kind, found.period, found.count)


def json_of(census: Census, most_places: int | None = LISTED_PLACES) -> dict[str, Any]:
    objects = [
        asdict(tally_of(found)) | {"places": found.places[:most_places].tolist()}
        for found in census.objects
    ]
    return {
        "generation": census.generation,
        "settled": census.settled,
        "unsettled": census.unsettled,
        "objects": objects,
    }


def summary_of(census: Census) -> str:
    if census._sought:
        what = census.objects[0] if census.objects else f"no {census._sought}"
        return f"Generation {census.generation:,} has {what}."
    total = sum(found.count for found in census.objects)
    text = f"Generation {census.generation:,} has {counted(total, 'object')}"
    if len(census.objects) > 1:
        text += f" of {len(census.objects):,} kinds"
    if census.unsettled:
        text += f", and {counted(census.unsettled, 'unsettled cell')}"
    if census.active:
        text += f", active in {counted(len(census.active), 'place')}"
    elif not census.settled:
        text += f", but {ON_COURSE}"
    return f"{text}."


def in_words(objects: Sequence[Tally], unsettled: int = 0) -> str:
    """Such as "8 x block, 6 x glider and one loaf"."""
    parts = [str(found) for found in objects]
    if len(parts) > _MOST_IN_WORDS:
        parts[_MOST_IN_WORDS - 1 :] = [f"{len(parts) - _MOST_IN_WORDS + 1:,} rarer kinds"]
    if unsettled:
        parts.append(f"{counted(unsettled, 'cell')} of no object")
    *first, last = parts or ["nothing"]
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str) -> str:
    return f"{f'{count:,}' if count else 'no'} {noun}{'s' * (count != 1)}"


def _row(found: CensusObject) -> tuple[str, ...]:
    x, y = found.places[0].tolist()
    facts = found.name or "", found.kind, f"{found.period:,}", f"{x},{y}", found.apgcode
    return f"{found.count:,}", *facts
