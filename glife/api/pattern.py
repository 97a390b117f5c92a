"""The Pattern: the public face of a snapshot."""

import contextlib
import operator
import os
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glife import formats
from glife.core import (
    LIFE,
    Blocks,
    Cells,
    Label,
    Rect,
    Rule,
    Snapshot,
    Topology,
    combined,
    grid,
    layered,
    parse_rule,
)
from glife.core.limits import whole_number
from glife.core.placement import clipped_to_board, live_cells_only, require_states
from glife.core.planes import as_states, from_states
from glife.core.rect import as_rect
from glife.core.rule import PICKLE_VERSION, has_history, require_known_pickle_version
from glife.core.trees import Root, StateTree, Tree
from glife.engine import engine_for
from glife.old_pickles import upgrade_pattern_fields
from glife.system import InputError
from glife.system.outputs import LIBRARY, remember_output, require_replaceable

_HASHED_SIDE = 4000
_PAST_THE_LAST_GENERATION = 10**1000  # The readers take no more digits.


@dataclass(frozen=True, eq=False, repr=False)
class Pattern:
    """An immutable set of cells, stored sparsely.

    A cell is *live* if its state is not 0, or under a History or Super rule if its state is odd.

    Two patterns are equal when they have the same states in the same places. `|`, `&`, `^` and `-`
    combine the live cells and keep the left pattern's rule and board. Where both have a cell,
    `|` takes the right one's state, and `&` the left one's.

    `extent` is the rectangle that the source drew, dead margins included, if it drew one.
    `dataclasses.replace` checks each field, and takes text for the rule, board and comments.
    """

    _cells: Cells = field(default_factory=Blocks.empty)
    _: KW_ONLY
    rule: Rule = LIFE
    topology: Topology = field(default_factory=Topology)
    generation: int = 0
    name: str = ""
    author: str = ""
    comments: tuple[str, ...] = ()
    extent: Rect | None = None

    def __post_init__(self) -> None:
        if not hasattr(self._cells, "blocks"):
            raise InputError("make a pattern with Pattern.parse, .from_array or .from_cells")
        rule, topology = _rule_and_board(self.rule, self.topology)
        require_states(self._cells, rule)
        checked = {
            "rule": rule,
            "topology": topology,
            "generation": _generation(self.generation),
            "name": _text(self.name, "a name"),
            "author": _text(self.author, "an author"),
            "comments": _comments(self.comments),
            "extent": _extent(self.extent),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @staticmethod
    def parse(text: str | bytes, *, force: bool = False) -> "Pattern":
        """Read a pattern from text in any supported format. `force` is as for `load`."""
        options = formats.ReadOptions(force=force)
        return pattern_of(formats.read_pattern(text, options=options).pattern)

    @staticmethod
    def from_array(array: ArrayLike, x: int = 0, y: int = 0) -> "Pattern":
        """From a 2-D array of 0 and 1, indexed [y, x], with its top-left cell at (x, y)."""
        cells = _cell_array(array)
        x, y = whole_number(x, "x"), whole_number(y, "y")
        extent = Rect(x, y, cells.shape[1], cells.shape[0]) if cells.size else None
        return Pattern(Blocks.from_array(cells, x, y), extent=extent)

    @staticmethod
    def from_states(array: ArrayLike, rule: Rule | str, x: int = 0, y: int = 0) -> "Pattern":
        """From a 2-D array of the states of `rule`, placed as `from_array` places one."""
        cells = _as_array(array)
        if cells.ndim != 2 or cells.dtype.kind not in "biuf":
            raise InputError(
                f"states must be a 2-D array of numbers, not {cells.ndim}-D of type {cells.dtype}"
            )
        x, y = whole_number(x, "x"), whole_number(y, "y")
        extent = Rect(x, y, cells.shape[1], cells.shape[0]) if cells.size else None
        chosen, board = _rule_and_board(rule, Topology())
        states = from_states(as_states(cells, "the array"), x, y)
        return Pattern(states, rule=chosen, topology=board, extent=extent)

    @staticmethod
    def from_cells(cells: ArrayLike) -> "Pattern":
        """From the (x, y) of each live cell."""
        pairs = _as_array(sorted(cells) if isinstance(cells, set | frozenset) else cells)
        if not pairs.size:
            return Pattern()
        if pairs.ndim != 2 or pairs.shape[1] != 2 or not np.can_cast(pairs.dtype, np.int64):
            raise InputError(
                "cells must be (x, y) pairs of whole numbers within 2^50 of the origin"
            )
        xs, ys = pairs.astype(np.int64).T
        return Pattern(Blocks.from_cells(xs, ys))

    @property
    def population(self) -> int:
        """How many cells live."""
        return snapshot_of(self).population

    @property
    def bounds(self) -> Rect | None:
        """The smallest rectangle round the cells of any state but 0, or None if there are none."""
        return self._cells.bounds

    def to_array(self, region: Rect | None = None) -> NDArray[np.uint8]:
        """The cells as 0 and 1, indexed [y, x]: those of `region`, or else of the whole extent."""
        return self._as_array(Snapshot.to_array, region)

    def states(self, region: Rect | None = None) -> NDArray[np.uint8]:
        """As `to_array`, with each cell's state."""
        return self._as_array(Snapshot.states, region)

    def cells(self) -> NDArray[np.int64]:
        """The (x, y) of each live cell, in reading order, as an array of shape (population, 2)."""
        xs, ys = snapshot_of(self).live.blocks().cells()
        return np.column_stack([xs, ys])[np.lexsort((xs, ys))]

    def moved(self, dx: int, dy: int) -> "Pattern":
        """The same cells, `dx` to the right and `dy` down."""
        dx, dy = whole_number(dx, "dx"), whole_number(dy, "dy")
        return pattern_of(snapshot_of(self).moved(dx, dy))

    def rotated(self, degrees: int) -> "Pattern":
        """Turned clockwise by a multiple of 90 degrees, keeping its top-left corner."""
        turns, rest = divmod(whole_number(degrees, "the angle"), 90)
        if rest:
            raise InputError(f"a pattern turns by multiples of 90 degrees, not by {degrees}")
        return pattern_of(snapshot_of(self).turned(turns))

    def flipped(self, axis: str = "x") -> "Pattern":
        """Mirrored in place: left to right for "x", top to bottom for "y"."""
        if axis not in ("x", "y"):
            raise InputError(f'a pattern flips along "x" or "y", not {axis!r}')
        return pattern_of(snapshot_of(self).flipped(axis))

    def clipped(self, region: Rect) -> "Pattern":
        """Only the cells inside `region`, which becomes the extent."""
        return pattern_of(snapshot_of(self).clipped(as_rect(region)))

    def normalised(self) -> "Pattern":
        """Without dead margins, and with the top-left corner at (0, 0): for comparing shapes."""
        return pattern_of(snapshot_of(self).normalised())

    def advanced(self, generations: int = 1, *, force: bool = False) -> "Pattern":
        """The pattern so many generations later, by whichever engine is faster.

        Cells that lie off its board are refused, unless `force` lets them be dropped.
        """
        generations = whole_number(generations, "the number of generations", least=0)
        start = clipped_to_board(snapshot_of(self), self.topology, force=force)
        with contextlib.closing(engine_for(start)) as engine:
            engine.restore(start)
            engine.step(generations)
            later = engine.save()
            return pattern_of(replace(later, cells=later.cells.detached(), label=start.label))

    def to_text(self, format: str = "rle", *, force: bool = False) -> str:
        """The pattern in a text format, named by its extension.

        A format that would lose cells, states, the rule or the board is refused without `force`.
        """
        return formats.pattern_text(snapshot_of(self), format, force=force)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write a file in the format that its extension names. A failure harms no existing file.

        Without `force`, it refuses a format as `to_text` does, and it replaces only a file that
        was saved from Python and has not changed since.
        """
        formats.check_extension(path)
        if not force:
            require_replaceable(path, LIBRARY)
        formats.save_pattern(snapshot_of(self), path, force=force)
        remember_output(path, LIBRARY)

    def __or__(self, other: "Pattern") -> "Pattern":
        return self._combined(operator.or_, other)

    def __and__(self, other: "Pattern") -> "Pattern":
        return self._combined(operator.and_, other)

    def __xor__(self, other: "Pattern") -> "Pattern":
        return self._combined(operator.xor, other)

    def __sub__(self, other: "Pattern") -> "Pattern":
        return self._combined(operator.sub, other)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pattern) and self._cells == other._cells

    def __hash__(self) -> int:
        """Of the cells in one corner, which any form can spell out."""
        corner = Rect(*(self.bounds or (0, 0))[:2], _HASHED_SIDE, _HASHED_SIDE)
        return hash((self._cells.population, self._cells.clipped(corner).blocks()))

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        return f"<Pattern{name}: {self.population:,} cells in {self.bounds}>"

    def _repr_png_(self) -> bytes:
        return formats.preview_png(snapshot_of(self))

    def __getstate__(self) -> dict[str, Any]:
        """Return the payload of a pickle: plain values, arrays and the `Rule`."""
        return vars(self) | {
            "pickle_version": PICKLE_VERSION,
            "topology": str(self.topology),
            "extent": self.extent and tuple(self.extent),
            "_cells": _cells_to_payload(self._cells),
        }

    def __setstate__(self, payload: dict[str, Any]) -> None:
        require_known_pickle_version(payload, "pattern")
        if "pickle_version" in payload:
            fields = dict(payload)
            del fields["pickle_version"]
            cells = _cells_from_payload(fields.pop("_cells"))
            fields["topology"] = _as_topology(fields["topology"])
            fields["extent"] = fields["extent"] and Rect(*fields["extent"])
        else:
            cells, fields = upgrade_pattern_fields(payload)
        vars(self).update(fields, _cells=cells)

    def _as_array(
        self, read: Callable[[Snapshot, Rect], NDArray[np.uint8]], region: Rect | None
    ) -> NDArray[np.uint8]:
        snapshot = snapshot_of(self)
        rect = snapshot.frame if region is None else as_rect(region)
        return np.zeros((0, 0), np.uint8) if rect is None else read(snapshot, rect)

    def _combined(self, operation: Callable[[Any, Any], Any], other: object) -> Any:
        if not isinstance(other, Pattern):
            return NotImplemented
        cells = _combined_cells(operation, snapshot_of(self), snapshot_of(other))
        return Pattern(cells, rule=self.rule, topology=self.topology, generation=self.generation)


Pattern.__module__ = "glife"  # Pickles name the class by its public address.


def snapshot_of(pattern: Pattern) -> Snapshot:
    """What is behind a pattern, for the rest of glife. It is no part of the public API."""
    label = Label(pattern.name, pattern.author, pattern.comments)
    return Snapshot(
        pattern._cells, pattern.rule, pattern.topology, pattern.generation, pattern.extent, label
    )


def pattern_of(snapshot: Snapshot) -> Pattern:
    """The public face of a snapshot."""
    return Pattern(
        _cells=snapshot.cells,
        rule=snapshot.rule,
        topology=snapshot.topology,
        generation=snapshot.generation,
        extent=snapshot.extent,
        **snapshot.label._asdict(),
    )


def _cells_to_payload(cells: Cells) -> dict[str, Any]:
    """Return cells as plain values and arrays, for a pickle. A tree is not expanded."""
    if not isinstance(cells, Tree):
        planes = [(*grid.split_keys(plane.keys), plane.rows) for plane in cells.planes()]
        return {"form": "planes", "planes": planes}
    root = cells.packed()
    return {
        "form": "state tree" if isinstance(cells, StateTree) else "tree",
        "children": root.children,
        "leaves": root.leaves,
        "populations": root.counts,
        "root_node": root.node,
        "root_level": root.level,
        "memory": cells.memory,
    }


def _cells_from_payload(payload: dict[str, Any]) -> Cells:
    """Return the cells that `_cells_to_payload` stored."""
    if payload["form"] == "planes":
        return layered(
            Blocks(grid.make_keys(columns, rows), words)
            for columns, rows, words in payload["planes"]
        )
    root = Root(
        children=payload["children"],
        leaves=payload["leaves"],
        counts=payload["populations"],
        node=payload["root_node"],
        level=payload["root_level"],
    )
    tree_class = StateTree if payload["form"] == "state tree" else Tree
    return tree_class(root, payload["memory"])


def _combined_cells(operation: Callable[[Any, Any], Any], left: Snapshot, right: Snapshot) -> Cells:
    """The cells of `left` and `right` combined, so that a mark never counts as a live cell."""
    if not (has_history(left.rule) or has_history(right.rule)):
        return combined(operation, left.cells, right.cells)
    if operation in (operator.and_, operator.sub):
        return combined(operation, left.cells, right.live)
    added = (right if has_history(left.rule) else live_cells_only(right)).cells
    own, shared = left.cells, combined(operator.and_, left.live, right.live)
    # A live cell shows through a mark on the other side.
    left_alone = combined(operator.sub, left.live, shared)
    both = combined(operator.or_, own, combined(operator.sub, added, left_alone))
    return both if operation is operator.or_ else combined(operator.sub, both, shared)


def _cell_array(array: ArrayLike) -> NDArray[Any]:
    """`array`, checked to be two-dimensional and to hold only 0 and 1."""
    cells = _as_array(array)
    if cells.ndim != 2 or cells.dtype.kind not in "biuf":
        raise InputError(
            f"cells must be a 2-D array of 0 and 1, not {cells.ndim}-D of type {cells.dtype}"
        )
    if cells.dtype.kind != "b" and np.count_nonzero(cells) != np.count_nonzero(cells == 1):
        raise InputError("cells must be 0 or 1; for other values, pass a test such as `array > 0`")
    return cells


def _as_topology(value: object) -> Topology:
    """Return `value` as a Topology. It may be a suffix such as "T80,60", or "" for the plane."""
    if isinstance(value, str):
        return Topology.parse(value) if value else Topology()
    if not isinstance(value, Topology):
        raise InputError(f"a topology is a Topology or text such as 'T80,60', not {value!r:.60}")
    return value


def _rule_and_board(rule: Rule | str, board: object) -> tuple[Rule, Topology]:
    topology = _as_topology(board)
    if isinstance(rule, Rule):
        return rule, topology
    spelled = parse_rule(rule)
    return spelled.rule, spelled.topology if spelled.topology.bounded else topology


def _generation(value: object) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    number = whole_number(value, "a generation")
    if abs(number) >= _PAST_THE_LAST_GENERATION:
        raise InputError("a generation has at most 1,000 digits")
    return number


def _text(value: object, what: str) -> str:
    if value is not None and not isinstance(value, str):
        raise InputError(f"{what} is text, not {value!r:.60}")
    return value or ""


def _comments(value: object) -> tuple[str, ...]:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return tuple(_text(comment, "a comment") for comment in value)
    return tuple(_text(value, "a comment").splitlines())


def _extent(value: Any) -> Rect | None:
    if not isinstance(value, Rect):
        return None if value is None else as_rect(value, "an extent")
    x, y = (whole_number(place, "an extent's corner") for place in value[:2])
    return Rect(x, y, *(whole_number(side, "an extent's side", least=0) for side in value[2:]))


def _as_array(values: Any) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError("the rows of an array must all have the same length") from None
