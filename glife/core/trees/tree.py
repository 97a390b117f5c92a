"""`Tree` and `StateTree`, which store a pattern's cells in a HashLife-style quadtree of bits.

A *square* is a subtree, identified by its *id*, and one of *level* n is 2^n bits wide. A *leaf*
is a square of 16 x 16 bits. `Tree` has one bit for each cell. `StateTree` has a *glyph* for each: a
square of 4 x 4 bits that encodes its state, with eight bits set unless the state is 0.

To *expand* cells is to convert them to bitmaps, one *plane* for each bit of the state. Those are
stored in *blocks* of 64 x 64 cells, and a block's *key* is its position, row + column * 1j.

A `Root` is a tree's top square with the tables that hold the rest. A `store` is the tables that a
new tree's squares are added to, and `memory` is a budget in bytes, or None for the default budget.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from glife.core.blocks import BLOCK_BYTES, Blocks, blocks_covering, keys_covering
from glife.core.cells import Cells, expand
from glife.core.grid import Ints, Keys
from glife.core.limits import DEFAULT_MEMORY, Footprint, format_bytes, require_coordinates
from glife.core.planes import ExpandedCells, States, concatenate, from_block_states, to_block_states
from glife.core.rect import Rect, rect_from_corners
from glife.core.trees import glyphs, operations
from glife.core.trees.glyphs import OddStateCounter
from glife.core.trees.nodes import (
    BLOCK_LEVEL,
    LEAF_LEVEL,
    TILE_LEVEL,
    Leaves,
    Root,
    SquareIds,
    SquareStore,
    TreeBuilder,
    iter_build_from_blocks,
    iter_build_from_leaves,
    root_level_for,
)
from glife.system import CapacityError, Work, run_to_end

# Cells in at most this many blocks are cheap to expand, and are not kept as a tree.
_MAX_CHEAP_BLOCKS = 2**12
_STATE_BLOCKS_PER_CHUNK = 2**8  # How many blocks of multistate cells are added to a tree at a time.


class Tree:
    """Immutable two-state cells in a quadtree, at one bit each. It implements `Cells`.

    `memory` is the budget in bytes for expanding the tree or deriving another, or None for the
    default budget.
    """

    cell_level: ClassVar[int] = 0  # The level of the square of bits that holds one cell.
    set_bits_per_cell: ClassVar[int] = 1  # How many 1 bits the tree has for each non-empty cell.

    def __init__(self, root: Root, memory: int | None = None) -> None:
        self.root = root
        self.memory = memory

    @staticmethod
    def iter_build(store: SquareStore, cells: ExpandedCells) -> Work[operations.NodeAndLevel]:
        """Build a tree of these cells in `store`, yielding progress, and return its root."""
        assert isinstance(cells, Blocks)
        return iter_build_from_blocks(store, cells)

    @cached_property
    def population(self) -> int:
        """The number of cells whose state is not 0."""
        return operations.population(self.root) // self.set_bits_per_cell

    @cached_property
    def bounds(self) -> Rect | None:
        """The smallest rectangle round the cells, or None if there are none."""
        box = operations.bounds(self.root)
        if not box:
            return None
        return rect_from_corners(
            *(at >> self.cell_level for at in (box.x, box.y, box.right - 1, box.bottom - 1))
        )

    @cached_property
    def max_state(self) -> int:
        """The highest state of any cell: 1, or 0 if there are no cells."""
        return 1 if self else 0

    @property
    def nbytes(self) -> int:
        """The bytes of memory that the cells take."""
        return self.root.nbytes

    @cached_property
    def footprint(self) -> Footprint:
        """The population and the occupied area, for checking that an engine can hold the cells."""
        return Footprint(
            operations.count_occupied(self.root, TILE_LEVEL + self.cell_level), self.population
        )

    def blocks(self) -> Blocks:
        """Expand the whole tree into a bitmap of the cells whose state is not 0."""
        return self._expand_all().blocks()

    def planes(self) -> tuple[Blocks, ...]:
        """Expand the whole tree into a bitmap for each bit of the state, the lowest first."""
        return self._expand_all().planes()

    def expand_blocks_at(self, keys: Keys) -> ExpandedCells:
        """Expand only the blocks that have these sorted keys."""
        return self.expand_squares(
            *operations.occupied_squares_at_keys(self.root, BLOCK_LEVEL + self.cell_level, keys)
        )

    def expand_squares(self, keys: Keys, squares: SquareIds) -> ExpandedCells:
        """Expand these squares, each of which covers one block, placing each at its key."""
        return operations.expand_to_blocks(self.root, keys, squares)

    def count_by_square(self, side: int) -> tuple[Ints, Ints, Any]:
        """Return the left x, top y and population of each occupied square `side` cells wide.

        `side` is a power of two from 16 up.
        """
        level = max(side.bit_length() - 1, LEAF_LEVEL)
        found = operations.occupied_squares_with_coordinates(self.root, level + self.cell_level)
        assert found is not None
        squares, columns, rows = found
        populations = (
            self.root.populations(squares, level + self.cell_level) / self.set_bits_per_cell
        )
        return columns << level, rows << level, populations

    def digest(self) -> int:
        """Return a hash of the cells and their places, to compare with a tree of the same class."""
        return operations.digest(self.root, root_level_for(self.bounds) + self.cell_level)

    def detached(self) -> Cells:
        """Return the same cells, sharing no memory with an engine, expanded if that is cheap."""
        own = self
        if self.root.retained_bytes is not None:
            own = type(self)(self.standalone_root(), self.memory)
        is_wasteful = own._expanded_bytes > max(_MAX_CHEAP_BLOCKS * BLOCK_BYTES, 2 * own.nbytes)
        return own._expand_all() if own._can_expand and not is_wasteful else own

    def standalone_root(self) -> Root:
        """Return the root, copying its squares out of the HashLife engine's tables if need be."""
        if self.root.retained_bytes is None:
            return self.root
        return self._build(operations.build_copy, self.root).root

    def clipped(self, rect: Rect) -> Cells:
        """Return the cells inside `rect`."""
        area = blocks_covering(rect)
        if area.width * area.height <= _MAX_CHEAP_BLOCKS:
            return self.expand_blocks_at(keys_covering(rect)).clipped(rect)
        if self.bounds is None or rect.contains(self.bounds):
            return self
        bits = self._to_bit_coordinates(rect)
        return self._build(operations.build_clipped, self.root, bits, self.memory).detached()

    def moved(self, dx: int, dy: int) -> Self:
        """Return the cells with each moved from (x, y) to (x + dx, y + dy)."""
        if self.bounds is None or not (dx or dy):
            return self
        target = self.bounds.moved(dx, dy)
        require_coordinates(target.x, target.y, target.right - 1, target.bottom - 1)
        return self._build(self.build_moved, dx, dy)

    def build_moved(self, store: SquareStore, dx: int, dy: int) -> operations.NodeAndLevel:
        """Build this tree, moved by (dx, dy), in `store`. The tree must not be empty."""
        assert self.bounds is not None
        target = self._to_bit_coordinates(self.bounds.moved(dx, dy))
        dx = dx << self.cell_level
        dy = dy << self.cell_level
        return operations.build_moved(store, self.root, dx, dy, target, self.memory)

    def mirrored_x(self) -> Self:
        """Return the cells with each moved from (x, y) to (-1 - x, y)."""
        return self._build(operations.build_copy, self.root, (1, 0, 3, 2), self._mirror_leaves_x)

    def mirrored_y(self) -> Self:
        """Return the cells with each moved from (x, y) to (x, -1 - y)."""
        return self._build(operations.build_copy, self.root, (2, 3, 0, 1), self._mirror_leaves_y)

    def transposed(self) -> Self:
        """Return the cells with each moved from (x, y) to (y, x)."""
        return self._build(operations.build_copy, self.root, (0, 2, 1, 3), self._transpose_leaves)

    def __or__(self, other: Cells) -> Cells:
        return self._combine(as_tree(other, self.memory), np.bitwise_or)

    def __and__(self, other: Cells) -> Cells:
        return self._combine(as_tree(other, self.memory), np.bitwise_and)

    def __xor__(self, other: Cells) -> Cells:
        return self._combine(as_tree(other, self.memory), np.bitwise_xor)

    def __sub__(self, other: Cells) -> Cells:
        return self._combine(as_tree(other, self.memory), _subtract_leaves)

    def __bool__(self) -> bool:
        return bool(self.root.node)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tree | ExpandedCells):
            return NotImplemented
        if self.population != other.population:
            return False
        if type(other) is type(self) and other.root.children is self.root.children:
            return (other.root.node, other.root.level) == (self.root.node, self.root.level)
        if (self.bounds, self.max_state) != (other.bounds, other.max_state):
            return False
        convert = as_state_tree if self.max_state > 1 else as_tree
        return not convert(self)._combine(convert(other, self.memory), np.bitwise_xor)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.standalone_root(), self.memory)

    def _mirror_leaves_x(self, leaves: Leaves) -> Leaves:
        """Return each leaf with its cells mirrored left to right."""
        return operations.mirror_leaves(leaves)

    def _mirror_leaves_y(self, leaves: Leaves) -> Leaves:
        """Return each leaf with its cells mirrored top to bottom."""
        return np.fliplr(leaves)

    def _transpose_leaves(self, leaves: Leaves) -> Leaves:
        """Return each leaf with its cells flipped about the diagonal."""
        return operations.transpose_leaves(leaves)

    @cached_property
    def _expanded_bytes(self) -> int:
        """The memory that the cells would take as bit planes, at most."""
        blocks = operations.count_occupied(self.root, BLOCK_LEVEL + self.cell_level)
        return blocks * BLOCK_BYTES * self.max_state.bit_length()

    @property
    def _can_expand(self) -> bool:
        """Whether two expanded copies, which running the cells takes, fit the memory budget."""
        return 2 * self._expanded_bytes <= (self.memory or DEFAULT_MEMORY)

    def _expand_all(self) -> ExpandedCells:
        """Expand all the cells, or raise a CapacityError if they would not fit the budget."""
        if not self._can_expand:
            raise CapacityError(
                f"expanding these cells needs {format_bytes(2 * self._expanded_bytes)} for "
                f"{self.population:,} of them, over the memory budget of "
                f"{format_bytes(self.memory or DEFAULT_MEMORY)}; keep them as a macrocell (.mc), "
                "take a smaller part, or raise --memory"
            )
        return self.expand_squares(
            *operations.occupied_squares_sorted_by_key(self.root, BLOCK_LEVEL + self.cell_level)
        )

    def _to_bit_coordinates(self, rect: Rect) -> Rect:
        """Return the rectangle of the tree's bits that holds this rectangle of cells."""
        return Rect(*(value << self.cell_level for value in rect))

    def _combine(self, other: Tree, operation: operations.LeafOperation) -> Cells:
        """Return the cells made by applying `operation` to both trees' corresponding leaves."""
        result = self._build(
            operations.build_combined, self.root, other.root, operation, self.memory
        )
        return result.detached()

    def _build(self, make: Callable[..., operations.NodeAndLevel], *arguments: Any) -> Self:
        """Call `make(builder, *arguments)` with a new `TreeBuilder`, and return the tree built."""
        builder = TreeBuilder(self.memory)
        return type(self)(builder.to_root(*make(builder, *arguments)), self.memory)


class StateTree(Tree):
    """Immutable multistate cells in a quadtree, with each state encoded as a *glyph* of 4 x 4 bits.

    Combine two with `combine_states`, since the operators `|`, `&`, `^` and `-` work on raw bits.
    """

    cell_level = glyphs.GLYPH_LEVEL
    set_bits_per_cell = glyphs.SET_BITS_PER_CELL

    @staticmethod
    def iter_build(store: SquareStore, cells: ExpandedCells) -> Work[operations.NodeAndLevel]:
        def iter_leaves() -> Iterator[Leaves]:
            for part in cells.iter_chunks(_STATE_BLOCKS_PER_CHUNK):
                # A depth-first walk takes a bit of y and a bit of x for each level above a leaf.
                states = to_block_states(part).reshape(-1, *(2, 2, 2, 2, 4) * 2)
                in_order = states.transpose(0, 1, 6, 2, 7, 3, 8, 4, 9, 5, 10)
                yield glyphs.encode_leaves(in_order.reshape(-1, 4, 4))

        return iter_build_from_leaves(
            store, cells.keys, BLOCK_LEVEL + glyphs.GLYPH_LEVEL, iter_leaves()
        )

    @cached_property
    def max_state(self) -> int:
        """The highest state that any cell has."""
        leaves = self.root.leaves[operations.distinct_leaves(self.root)]
        return int(glyphs.decode_leaves(leaves).max())

    @cached_property
    def odd_state_population(self) -> int:
        """The number of cells in odd states, which are the live ones in History and Super rules."""
        return OddStateCounter().count(self.root)

    def combine_states(self, other: Cells, operation: Callable[[States, States], States]) -> Cells:
        """Return the cells whose states are `operation` of this tree's and those of `other`."""
        return self._combine(as_state_tree(other, self.memory), glyphs.wrap_for_leaves(operation))

    def map_states(self, table: States) -> Cells:
        """Return the cells with each state s changed to `table[s]`."""
        change_leaves = glyphs.wrap_for_leaves(lambda states: table[states])
        result = self._build(operations.build_copy, self.root, (0, 1, 2, 3), change_leaves)
        return (result if result.max_state > 1 else as_tree(result)).detached()

    def expand_squares(self, keys: Keys, squares: SquareIds) -> ExpandedCells:
        level = BLOCK_LEVEL + self.cell_level
        size = 4 * _STATE_BLOCKS_PER_CHUNK
        parts = (slice(start, start + size) for start in range(0, len(keys), size))
        return concatenate(
            from_block_states(keys[part], glyphs.to_state_arrays(self.root, squares[part], level))
            for part in parts
        )

    def _mirror_leaves_x(self, leaves: Leaves) -> Leaves:
        return glyphs.encode_leaves(glyphs.decode_leaves(leaves)[:, :, ::-1])

    def _mirror_leaves_y(self, leaves: Leaves) -> Leaves:
        return glyphs.encode_leaves(glyphs.decode_leaves(leaves)[:, ::-1])

    def _transpose_leaves(self, leaves: Leaves) -> Leaves:
        return glyphs.encode_leaves(glyphs.decode_leaves(leaves).transpose(0, 2, 1))


def as_tree(cells: Cells, memory: int | None = None) -> Tree:
    """Return a two-state tree of the cells that are not empty, whatever their states."""
    if type(cells) is Tree:
        return cells
    builder = TreeBuilder(memory)
    if isinstance(cells, StateTree):
        memory = cells.memory
        node, level = glyphs.glyphs_to_bits(builder, cells.root, memory)
    else:
        node, level = run_to_end(iter_build_from_blocks(builder, cells.blocks()))
    return Tree(builder.to_root(node, level), memory)


def as_state_tree(cells: Cells, memory: int | None = None) -> StateTree:
    """Return the cells, with their states, as a tree of glyphs."""
    if isinstance(cells, StateTree):
        return cells
    builder = TreeBuilder(memory)
    if isinstance(cells, Tree):
        memory = cells.memory
        node, level = glyphs.bits_to_glyphs(builder, cells.root, memory)
    else:
        node, level = run_to_end(StateTree.iter_build(builder, expand(cells)))
    return StateTree(builder.to_root(node, level), memory)


def _subtract_leaves(leaves: Leaves, others: Leaves) -> Leaves:
    """Return `leaves` with the bits that are set in `others` cleared."""
    return leaves & ~others
