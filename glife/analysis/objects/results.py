"""The results of a census, and their forms as text, as JSON and in a notebook.

Users pickle these classes, so their names and fields are a stored format, private ones included.
A *shape* is one phase and orientation of an object. A cell is *active* if it is changing and has
not been seen to repeat. A *species* is all the objects with one apgcode, such as the gliders. Text
for the user calls that a "kind", but the field `kind` is still life, oscillator or spaceship.
"""

import html
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from glife.analysis.objects.species import Instances, ObjectKind, Shape
from glife.api import Pattern, pattern_of, snapshot_of
from glife.core import Blocks, Metadata, Rect, Snapshot
from glife.core.limits import as_whole_number
from glife.system import InputError

_Item = TypeVar("_Item")

# The reason given when nothing is active, and yet the pattern has not settled.
COLLISION_COURSE_TEXT = "a spaceship is on course to hit or graze something"

_MAX_JSON_PLACES = 100  # The default for the most positions listed for each species.
_MAX_TALLIES_IN_SENTENCE = 16  # The most species that `format_tallies` lists.
_COLUMN_HEADINGS = "Count", "Name", "Kind", "Period", "First at", "apgcode"
_COLUMN_ALIGNMENTS = "><<><<"  # Each column's alignment: ">" is right, and "<" is left.


@dataclass(frozen=True)
class Tally:
    """The number of objects of one species, such as the glider.

    `name` is None if glife knows no name for it. `kind` is still life, oscillator or spaceship.
    """

    apgcode: str
    name: str | None
    kind: ObjectKind
    period: int
    count: int

    def __str__(self) -> str:
        quantity = f"{self.count:,} x" if self.count > 1 else "one"
        return f"{quantity} {self.name or self.apgcode}"


Tally.__module__ = "glife"  # Pickles name the class by its public address.


@dataclass(frozen=True, eq=False)
class CensusObject(Tally):
    """One species of object, and every place where it lies, in any phase and orientation.

    `places` has the top-left corner of each instance as a row (x, y), in reading order.
    """

    places: NDArray[np.int64] = field(repr=False)
    _shape_numbers: NDArray[np.int32] = field(repr=False)  # Each place's index into `_shapes`.
    _shapes: Sequence[Shape] = field(repr=False)
    _universe: Snapshot = field(repr=False)  # The rule, board and generation, with no cells.

    def bounds(self, index: int) -> Rect:
        """Return the bounds of the instance at `places[index]`, which may cross a torus's edge."""
        shape = shape_at(self, index)
        x, y = self.places[int(index)].tolist()
        return Rect(x, y, int(shape.xs.max()) + 1, int(shape.ys.max()) + 1)

    def pattern(self, index: int | None = None) -> Pattern:
        """Return every instance on its board, or only that at `places[index]` on the plane."""
        empty = self._universe
        if index is None:
            instances = Instances(self.places, self._shape_numbers)
            xs, ys, _ = instances.cells(self._shapes, empty.topology)
            return pattern_of(replace(empty, cells=Blocks.from_cells(xs, ys)))
        shape = shape_at(self, index)
        bounds = self.bounds(index)
        cells = Blocks.from_cells(shape.xs + bounds.x, shape.ys + bounds.y)
        label = Metadata(self.name or self.apgcode)
        return pattern_of(Snapshot(cells, empty.rule, generation=empty.generation, metadata=label))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CensusObject):
            return NotImplemented
        return as_tally(self) == as_tally(other) and np.array_equal(self.places, other.places)

    def __hash__(self) -> int:
        return hash(as_tally(self))

    def __getstate__(self) -> dict[str, Any]:
        """Return the payload of a pickle, which names no private class."""
        used, numbers = np.unique(self._shape_numbers, return_inverse=True)
        shapes = [self._shapes[number] for number in used]
        return vars(self) | {
            "_shape_numbers": numbers.astype(np.int32),
            # The public methods read only a shape's cells.
            "_shapes": [SimpleNamespace(xs=shape.xs, ys=shape.ys) for shape in shapes],
            "_universe": pattern_of(self._universe),
        }

    def __setstate__(self, payload: dict[str, Any]) -> None:
        universe = payload["_universe"]
        if isinstance(universe, Pattern):  # Release 2 stored the snapshot itself.
            universe = snapshot_of(universe)
        vars(self).update(payload, _universe=universe)


CensusObject.__module__ = "glife"  # Pickles name the class by its public address.


class NotebookTuple(tuple[_Item, ...]):
    """The base of a tuple that only adds a way of showing itself, and is pickled as a plain one."""

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)  # A pickle must not name a private class.


class _Objects(NotebookTuple[CensusObject]):
    """A tuple of a census's objects, which a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return format_html_table(_COLUMN_HEADINGS, map(_table_row, self))


@dataclass(frozen=True)
class Census:
    """The objects of one generation, commonest first. `str()` gives a table.

    `rest` is the live cells that belong to no object, and `unsettled` is the number of them.
    `active` has a rectangle round each cluster of those that are changing, the most populous first.
    `settled` says that the cells were shown to have settled: none is active, and no spaceship is
    going to hit anything. Cells may repeat and yet be in no object, so a settled census may have
    `unsettled` above 0.
    """

    generation: int
    unsettled: int  # The population of `rest`.
    objects: tuple[CensusObject, ...]
    active: tuple[Rect, ...] = field(repr=False)
    rest: Pattern = field(repr=False)  # The live cells that remain once the objects are taken out.
    settled: bool = field(default=False, compare=False)  # Whether the whole pattern has settled.
    # The name or apgcode of the one species that `glife.census(find=...)` was limited to, or "" if
    # every species was counted.
    _sought: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "objects", _Objects(self.objects))

    def __str__(self) -> str:
        if not self.objects:
            return format_summary(self)
        rows = [_COLUMN_HEADINGS, *map(_table_row, self.objects)]
        return f"{format_summary(self)}\n\n{format_table(rows, _COLUMN_ALIGNMENTS)}"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(format_summary(self))}</p>{_Objects(self.objects)._repr_html_()}"

    def __setstate__(self, payload: dict[str, Any]) -> None:
        # Release 2 had no such field, and took cells to have settled once none was active.
        vars(self).update({"settled": not payload["active"]} | payload)
        self.__post_init__()


Census.__module__ = "glife"  # Pickles name the class by its public address.


def shape_at(found: CensusObject, index: int) -> Shape:
    """Return the shape of the object at `found.places[index]`, or raise InputError."""
    index = int(as_whole_number(index, "an object's index"))
    if not -found.count <= index < found.count:
        raise InputError(f"there is no index {index:,}, since the census found {found}")
    return found._shapes[found._shape_numbers[index]]


def predict_boxes(found: CensusObject, elapsed: int) -> NDArray[np.float64]:
    """Return a square round each of `found`'s objects, `elapsed` generations after the census.

    Row i is (centre x, centre y, side) in cells, for the object at `found.places[i]`. The side is
    the longer side of its bounding box at the census. A spaceship is moved at its mean velocity.
    """
    used_ids, index_of_object = np.unique(found._shape_numbers, return_inverse=True)
    shapes = [found._shapes[shape_id] for shape_id in used_ids]
    sizes = np.array([(shape.xs.max() + 1, shape.ys.max() + 1) for shape in shapes])
    travelled = np.array([shape.displacement for shape in shapes]) * (elapsed / found.period)
    centres = found.places + (sizes / 2 + travelled)[index_of_object]
    return np.column_stack([centres, sizes.max(axis=1)[index_of_object]])


def as_tally(found: Tally) -> Tally:
    """Return a plain `Tally`, without the places of a `CensusObject`."""
    return Tally(found.apgcode, found.name, found.kind, found.period, found.count)


def commonest_first(found: Tally) -> tuple[int, bool, int, str]:
    """Return a sort key. Among equal counts, unnamed and large objects are taken to be rarer."""
    return -found.count, not found.name, len(found.apgcode), found.apgcode


def census_as_json(census: Census, max_places: int | None = _MAX_JSON_PLACES) -> dict[str, Any]:
    """Return what `glife census --json` prints. If `max_places` is None, every place is listed."""
    objects = [
        asdict(as_tally(found)) | {"places": found.places[:max_places].tolist()}
        for found in census.objects
    ]
    return {
        "generation": census.generation,
        "settled": census.settled,
        "unsettled": census.unsettled,
        "objects": objects,
    }


def format_summary(census: Census) -> str:
    """Return one sentence such as "Generation 1,103 has 25 objects of 7 kinds."."""
    if census._sought:
        what = census.objects[0] if census.objects else f"no {census._sought}"
        return f"Generation {census.generation:,} has {what}."
    total = sum(found.count for found in census.objects)
    text = f"Generation {census.generation:,} has {format_count(total, 'object')}"
    if len(census.objects) > 1:
        text += f" of {len(census.objects):,} kinds"
    if census.unsettled:
        text += f", and {format_count(census.unsettled, 'unsettled cell')}"
    if census.active:
        text += f", active in {format_count(len(census.active), 'place')}"
    elif not census.settled:
        text += f", but {COLLISION_COURSE_TEXT}"
    return f"{text}."


def format_tallies(objects: Sequence[Tally], unsettled: int = 0) -> str:
    """Return a list in words, such as "8 x block, 6 x glider and one loaf".

    `unsettled` is the number of live cells in no object, which ends the list unless it is 0.
    """
    parts = [str(found) for found in objects]
    if len(parts) > _MAX_TALLIES_IN_SENTENCE:
        listed = _MAX_TALLIES_IN_SENTENCE - 1
        parts[listed:] = [f"{len(parts) - listed:,} rarer kinds"]
    if unsettled:
        parts.append(f"{format_count(unsettled, 'cell')} of no object")
    *others, last = parts or ["nothing"]
    return f"{', '.join(others)} and {last}" if others else last


def format_count(count: int, noun: str) -> str:
    """Return a number with its noun: "no cells", "1 cell" or "1,200 cells"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s" if count else f"no {noun}s"


def format_table(rows: Sequence[Sequence[str]], alignments: str) -> str:
    """Return rows of texts in aligned columns. `alignments` has "<" or ">" for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        columns = zip(row, alignments, widths, strict=True)
        line = "  ".join(f"{text:{alignment}{width}}" for text, alignment, width in columns)
        lines.append(line.rstrip())
    return "\n".join(lines)


def format_html_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return rows of texts as a table for a notebook."""

    def html_row(tag: str, texts: Sequence[str]) -> str:
        cells = "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)
        return f"<tr>{cells}</tr>"

    body = "".join(html_row("td", row) for row in rows)
    return f"<table>{html_row('th', headings)}{body}</table>"


def _table_row(found: CensusObject) -> tuple[str, ...]:
    """Return the object's text for each of `_COLUMN_HEADINGS`."""
    x, y = found.places[0].tolist()
    return (
        f"{found.count:,}",
        found.name or "",
        found.kind,
        f"{found.period:,}",
        f"{x},{y}",
        found.apgcode,
    )
