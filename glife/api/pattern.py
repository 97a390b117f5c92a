"""The public `Pattern`, an immutable set of cells.

A `Pattern` checks its arguments and wraps a `Snapshot`, glife's internal record of one generation's
cells, rule and board. The *board* is the grid that the `topology` describes. Cells are stored
either as bitmaps or as a HashLife quadtree.
"""

import contextlib
import operator
import os
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from glife import formats
from glife.core import (
    LIFE,
    Blocks,
    Cells,
    Metadata,
    Rect,
    Rule,
    Snapshot,
    Topology,
    combine,
    from_planes,
    grid,
)
from glife.core.alignment import is_aligned_move, require_aligned_move
from glife.core.hexagonal_turns import flip_hexagons, turn_hexagons
from glife.core.limits import as_whole_number
from glife.core.placement import clip_to_board, require_states, without_marks
from glife.core.planes import as_states, from_states
from glife.core.rect import as_rect
from glife.core.rule import (
    PICKLE_VERSION,
    has_history,
    parse_user_rule,
    require_known_pickle_version,
)
from glife.core.trees import Root, StateTree, Tree
from glife.engine import engine_for
from glife.formats.work_lines import without_work
from glife.old_pickles import upgrade_pattern_fields
from glife.system import InputError
from glife.system.outputs import LIBRARY_WRITER, remember_output, require_replaceable

_HASHED_CORNER_SIDE = 4000  # The side, in cells, of the top-left square that `__hash__` covers.
_GENERATION_LIMIT = 10**1000  # The bound on a generation number. File readers take no more digits.


@dataclass(frozen=True, eq=False, repr=False)
class Pattern:
    """An immutable set of cells, stored sparsely.

    A cell is *live* if its state is not 0, or under a History or Super rule if its state is odd.

    Two patterns are equal when they have the same states in the same places. `|`, `&`, `^` and `-`
    combine the live cells and keep the left pattern's rule and board. Where both have a cell,
    `|` takes the right one's state, and `&` the left one's.

    `extent` is the rectangle of the file or array that the pattern came from, with any empty
    rows and columns round the cells (its *dead margins*), or None if there was none.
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
        rule, topology = _as_rule_and_board(self.rule, self.topology)
        require_states(self._cells, rule)
        checked = {
            "rule": rule,
            "topology": topology,
            "generation": _as_generation(self.generation),
            "name": _as_text(self.name, "a name"),
            "author": _as_text(self.author, "an author"),
            "comments": _as_comments(self.comments),
            "extent": _as_extent(self.extent),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @staticmethod
    def parse(text: str | bytes, *, force: bool = False) -> "Pattern":
        """Read a pattern from text in any supported format. `force` accepts truncated text."""
        options = formats.ReadOptions(force=force)
        return pattern_of(formats.read_pattern(text, options=options).pattern)

    @staticmethod
    def from_array(array: ArrayLike, x: int = 0, y: int = 0) -> "Pattern":
        """Make a pattern from a [y, x] array of 0 and 1, with its top-left cell at (x, y)."""
        cells = _as_binary_array(array)
        x = as_whole_number(x, "x")
        y = as_whole_number(y, "y")
        extent = Rect(x, y, cells.shape[1], cells.shape[0]) if cells.size else None
        return Pattern(Blocks.from_array(cells, x, y), extent=extent)

    @staticmethod
    def from_states(array: ArrayLike, rule: Rule | str, x: int = 0, y: int = 0) -> "Pattern":
        """Make a pattern from a [y, x] array of `rule`'s states, with its top-left at (x, y)."""
        cells = as_array(array)
        if cells.ndim != 2 or cells.dtype.kind not in "biuf":
            raise InputError(
                f"states must be a 2-D array of numbers, not {cells.ndim}-D of type {cells.dtype}"
            )
        x = as_whole_number(x, "x")
        y = as_whole_number(y, "y")
        extent = Rect(x, y, cells.shape[1], cells.shape[0]) if cells.size else None
        parsed_rule, board = _as_rule_and_board(rule, Topology())
        states = from_states(as_states(cells, "the array"), x, y)
        return Pattern(states, rule=parsed_rule, topology=board, extent=extent)

    @staticmethod
    def from_cells(cells: ArrayLike) -> "Pattern":
        """Make a pattern from the (x, y) of each live cell."""
        if isinstance(cells, Pattern):  # numpy would take its rows for pairs.
            raise InputError("cells must be (x, y) pairs, such as a pattern's `cells()`")
        pairs = as_array(sorted(cells) if isinstance(cells, set | frozenset) else cells)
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
        """The number of live cells."""
        return snapshot_of(self).population

    @property
    def bounds(self) -> Rect | None:
        """The smallest rectangle round the cells of any state but 0, or None if there are none."""
        return self._cells.bounds

    def to_array(self, region: Rect | None = None) -> NDArray[np.uint8]:
        """Return the live cells of `region`, or else of the extent, as 0 and 1 indexed [y, x]."""
        return self._read_region(Snapshot.to_array, region)

    def states(self, region: Rect | None = None) -> NDArray[np.uint8]:
        """Return the states in `region`, or else in the extent, as an array indexed [y, x]."""
        return self._read_region(Snapshot.states, region)

    def cells(self) -> NDArray[np.int64]:
        """Return the (x, y) of each live cell in reading order, with shape (population, 2)."""
        xs, ys = snapshot_of(self).live_cells.blocks().cells()
        return np.column_stack([xs, ys])[np.lexsort((xs, ys))]

    def moved(self, dx: int, dy: int, *, force: bool = False) -> "Pattern":
        """Return the same cells, `dx` to the right and `dy` down.

        Under a Margolus or triangular rule, a move that would change how they evolve is refused
        without `force`.
        """
        dx = as_whole_number(dx, "dx")
        dy = as_whole_number(dy, "dy")
        if not force:
            require_aligned_move(dx, dy, self)
        return pattern_of(snapshot_of(self).moved(dx, dy))

    def rotated(self, degrees: int, *, hexagonal: bool = False) -> "Pattern":
        """Return the pattern turned clockwise by a multiple of 90 degrees.

        Its top-left corner stays where it is. With `hexagonal`, the cells are taken as hexagons,
        and turn by a multiple of 60 degrees about their middle.
        """
        turns, remainder = divmod(as_whole_number(degrees, "the angle"), 60 if hexagonal else 90)
        if remainder:
            raise InputError(
                "a pattern turns by multiples of 90 degrees, or with hexagonal=True of 60, "
                f"not by {degrees}"
            )
        if hexagonal:
            return pattern_of(turn_hexagons(_without_work(self), turns))
        return pattern_of(_without_work(self).turned(turns))

    def flipped(self, axis: str = "x", *, hexagonal: bool = False) -> "Pattern":
        """Return the pattern mirrored in place: left to right for "x", top to bottom for "y".

        With `hexagonal`, it is the mirror image of the cells as hexagons, about their middle.
        """
        if axis not in ("x", "y"):
            raise InputError(f'a pattern flips along "x" or "y", not {axis!r}')
        if hexagonal:
            return pattern_of(flip_hexagons(_without_work(self), axis))
        return pattern_of(_without_work(self).flipped(axis))

    def clipped(self, region: Rect) -> "Pattern":
        """Return only the cells inside `region`, which becomes the extent."""
        return pattern_of(snapshot_of(self).clipped(as_rect(region)))

    def normalised(self) -> "Pattern":
        """Return the pattern at (0, 0) and without dead margins, for comparing shapes."""
        return pattern_of(snapshot_of(self).normalised())

    def advanced(self, generations: int = 1, *, force: bool = False) -> "Pattern":
        """Return the pattern so many generations later, by whichever engine is faster.

        Cells that lie off its board are refused, unless `force` lets them be dropped.
        """
        generations = as_whole_number(generations, "the number of generations", minimum=0)
        start = clip_to_board(snapshot_of(self), self.topology, force=force)
        with contextlib.closing(engine_for(start)) as engine:
            engine.restore(start)
            engine.step(generations)
            later = engine.save()
            return pattern_of(replace(later, cells=later.cells.detached(), metadata=start.metadata))

    def to_text(self, format: str = "rle", *, force: bool = False) -> str:
        """Return the pattern in a text format, named by its extension.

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
            require_replaceable(path, LIBRARY_WRITER)
        formats.save_pattern(snapshot_of(self), path, force=force)
        remember_output(path, LIBRARY_WRITER)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """Return `states()`, for `numpy.asarray`."""
        if copy is False:
            raise InputError("a pattern stores no array, so numpy must be allowed to make a copy")
        return np.asarray(self.states(), dtype)

    def __or__(self, other: "Pattern") -> "Pattern":
        if isinstance(other, Pattern) and other.bounds and not is_aligned_move(0, 0, other, self):
            raise InputError(
                "the right pattern would evolve differently in the left one's generation and on "
                "its board; add it with Universe.write, which aligns it, or give it that "
                "generation and board with dataclasses.replace"
            )
        return self._combine(operator.or_, other)

    def __and__(self, other: "Pattern") -> "Pattern":
        return self._combine(operator.and_, other)

    def __xor__(self, other: "Pattern") -> "Pattern":
        return self._combine(operator.xor, other)

    def __sub__(self, other: "Pattern") -> "Pattern":
        return self._combine(operator.sub, other)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pattern) and self._cells == other._cells

    def __hash__(self) -> int:
        """Hash the population and only the top-left corner, since a quadtree may be vast."""
        x, y = (self.bounds.x, self.bounds.y) if self.bounds else (0, 0)
        corner = Rect(x, y, _HASHED_CORNER_SIDE, _HASHED_CORNER_SIDE)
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

    def _read_region(
        self, read: Callable[[Snapshot, Rect], NDArray[np.uint8]], region: Rect | None
    ) -> NDArray[np.uint8]:
        """Call `read` for `region`, or else for the whole pattern with its margins."""
        snapshot = snapshot_of(self)
        rect = snapshot.frame if region is None else as_rect(region)
        return np.zeros((0, 0), np.uint8) if rect is None else read(snapshot, rect)

    def _combine(self, operation: Callable[[Any, Any], Any], other: object) -> Any:
        """Apply a set operator, or return NotImplemented if `other` is not a Pattern."""
        if not isinstance(other, Pattern):
            return NotImplemented
        cells = _combine_live_cells(operation, snapshot_of(self), snapshot_of(other))
        return Pattern(cells, rule=self.rule, topology=self.topology, generation=self.generation)


Pattern.__module__ = "glife"  # Pickles name the class by its public address.


def snapshot_of(pattern: Pattern) -> Snapshot:
    """Return the snapshot behind a pattern. This is no part of the public API."""
    metadata = Metadata(pattern.name, pattern.author, pattern.comments)
    return Snapshot(
        pattern._cells, pattern.rule, pattern.topology, pattern.generation, pattern.extent, metadata
    )


def pattern_of(snapshot: Snapshot) -> Pattern:
    """Wrap a snapshot as a public Pattern."""
    return Pattern(
        _cells=snapshot.cells,
        rule=snapshot.rule,
        topology=snapshot.topology,
        generation=snapshot.generation,
        extent=snapshot.extent,
        **snapshot.metadata._asdict(),
    )


def _cells_to_payload(cells: Cells) -> dict[str, Any]:
    """Return cells as plain values and arrays, for a pickle. A quadtree stays a quadtree."""
    if not isinstance(cells, Tree):
        planes = [(*grid.split_keys(plane.keys), plane.rows) for plane in cells.planes()]
        return {"form": "planes", "planes": planes}
    root = cells.standalone_root()
    return {
        "form": "state tree" if isinstance(cells, StateTree) else "tree",
        "children": root.children,
        "leaves": root.leaves,
        "populations": root.node_populations,
        "root_node": root.node,
        "root_level": root.level,
        "memory": cells.memory,
    }


def _cells_from_payload(payload: dict[str, Any]) -> Cells:
    """Return the cells that `_cells_to_payload` stored."""
    if payload["form"] == "planes":
        return from_planes(
            Blocks(grid.make_keys(columns, rows), words)
            for columns, rows, words in payload["planes"]
        )
    root = Root(
        children=payload["children"],
        leaves=payload["leaves"],
        node_populations=payload["populations"],
        node=payload["root_node"],
        level=payload["root_level"],
    )
    tree_class = StateTree if payload["form"] == "state tree" else Tree
    return tree_class(root, payload["memory"])


def _combine_live_cells(
    operation: Callable[[Any, Any], Any], left: Snapshot, right: Snapshot
) -> Cells:
    """Apply a set operator to two snapshots, treating History's and Super's even states as dead."""
    if not (has_history(left.rule) or has_history(right.rule)):
        return combine(operation, left.cells, right.cells)
    if operation in (operator.and_, operator.sub):
        return combine(operation, left.cells, right.live_cells)
    added = (right if has_history(left.rule) else without_marks(right)).cells
    shared = combine(operator.and_, left.live_cells, right.live_cells)
    # A live cell shows through a mark on the other side.
    left_alone = combine(operator.sub, left.live_cells, shared)
    both = combine(operator.or_, left.cells, combine(operator.sub, added, left_alone))
    return both if operation is operator.or_ else combine(operator.sub, both, shared)


def _as_binary_array(array: ArrayLike) -> NDArray[Any]:
    """Return `array`, checked to be two-dimensional and to hold only 0 and 1."""
    cells = as_array(array)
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


def _as_rule_and_board(rule: Rule | str, board: object) -> tuple[Rule, Topology]:
    """Check a rule and a board, or read them from text. A rule's suffix overrides `board`."""
    topology = _as_topology(board)
    if isinstance(rule, Rule):
        return rule, topology
    parsed = parse_user_rule(rule)
    return parsed.rule, parsed.topology if parsed.topology.bounded else topology


def _as_generation(value: object) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    number = as_whole_number(value, "a generation")
    if abs(number) >= _GENERATION_LIMIT:
        raise InputError("a generation has at most 1,000 digits")
    return number


def _as_text(value: object, what: str) -> str:
    """Return `value`, checked to be text, or "" for None. `what` names it in an error."""
    if value is not None and not isinstance(value, str):
        raise InputError(f"{what} is text, not {value!r:.60}")
    return value or ""


def _without_work(pattern: Pattern) -> Snapshot:
    """Return a pattern without the editor's views and labels, which would not turn with it."""
    snapshot = snapshot_of(pattern)
    metadata = snapshot.metadata._replace(comments=without_work(pattern.comments))
    return replace(snapshot, metadata=metadata)


def _as_comments(value: object) -> tuple[str, ...]:
    """Return comments as a tuple of lines, given either some lines or one text."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return tuple(_as_text(comment, "a comment") for comment in value)
    return tuple(_as_text(value, "a comment").splitlines())


def _as_extent(value: Any) -> Rect | None:
    if not isinstance(value, Rect):
        return None if value is None else as_rect(value, "an extent")
    x, y = (as_whole_number(place, "an extent's corner") for place in value[:2])
    width, height = (as_whole_number(side, "an extent's side", minimum=0) for side in value[2:])
    return Rect(x, y, width, height)


def as_array(values: Any) -> NDArray[Any]:
    """Return `values` as an array, or raise an InputError if its rows are ragged."""
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError("the rows of an array must all have the same length") from None
