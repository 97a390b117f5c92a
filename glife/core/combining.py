"""Set operations, state mapping, counting and hashing for cells, however they are stored.

Cells are either bitmaps, cut into *blocks* of 64 x 64 cells, or a HashLife quadtree. Multistate
bitmaps have one *plane* for each bit of the state. A *square* is a subtree, given by its id, and
one of *level* n is 2^n bits wide. Nothing here converts a whole quadtree to bitmaps, which might
not fit in memory.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from glife.core import grid
from glife.core.blocks import BLOCK, Blocks, Words
from glife.core.cells import Cells, expand
from glife.core.grid import Ints
from glife.core.planes import (
    ExpandedCells,
    States,
    concatenate,
    from_block_states,
    from_planes,
    join_by_plane,
    to_block_states,
)
from glife.core.trees import StateTree, Tree, as_state_tree, as_tree
from glife.core.trees.nodes import (
    BLOCK_LEVEL,
    HASH_MULTIPLIER,
    QUARTER_COLUMNS,
    QUARTER_ROWS,
    WHOLE_TREE,
    SquareIds,
)

_BLOCKS_PER_CHUNK = 2**10  # How many blocks a loop handles at a time, to bound its memory.

# What each operator of `combine` does to two arrays of states.
_STATE_OPERATIONS: dict[Any, Callable[[States, States], States]] = {
    operator.or_: lambda one, other: np.where(other, other, one),
    operator.and_: lambda one, other: one * (other > 0),
    operator.sub: lambda one, other: one * (other == 0),
    operator.xor: lambda one, other: (one | other) * ((one == 0) | (other == 0)),
}

# The constants of `fingerprint`, all odd. None may change, because the computers in a shared
# session compare their fingerprints.
_COLUMN_BASE = np.uint64(0xD1342543DE82EF95)  # This is raised to the power of a block's column.
_ROW_BASE = np.uint64(0xAF251AF3B0F025B5)  # This is raised to the power of a block's row.
# What each row of a block is multiplied by before it is hashed, as [plane, row].
_ROW_MULTIPLIERS = np.cumprod(np.full(8 * BLOCK, HASH_MULTIPLIER)).reshape(8, BLOCK)


def combine(operation: Callable[[Any, Any], Any], one: Cells, other: Cells) -> Cells:
    """Return the union, intersection, symmetric difference or difference of two sets of cells.

    `operation` is `operator.or_`, `and_`, `xor` or `sub`. A cell is in a set if its state is not 0.
    Where both sets have a cell, `or_` keeps the state from `other`, and `and_` that from `one`.
    """
    if isinstance(one, Blocks) and isinstance(other, Blocks):
        return operation(one, other)
    if not (isinstance(one, ExpandedCells) and isinstance(other, ExpandedCells)):
        if _is_multistate(one) or _is_multistate(other):
            return as_state_tree(one).combine_states(other, _STATE_OPERATIONS[operation])
        return operation(as_tree(one), other)
    mask = other.blocks()
    if operation is operator.and_:
        return from_planes(plane & mask for plane in one.planes())
    only_in_one = from_planes(plane - mask for plane in one.planes())
    if operation is operator.sub:
        return only_in_one
    added = other if operation is operator.or_ else combine(operator.sub, other, one)
    return xor_states([only_in_one, added])


def xor_states(parts: Sequence[Cells]) -> Cells:
    """Return the cells whose state, in each place, is the exclusive or of the parts' states."""
    expanded_parts = (part for part in parts if isinstance(part, ExpandedCells))
    expanded = join_by_plane(expanded_parts, Blocks.symmetric_difference)
    trees = [part for part in parts if not isinstance(part, ExpandedCells)]
    if not trees:
        return expanded
    return functools.reduce(_xor_as_trees, [*trees, expanded] if expanded else trees)


def map_states(cells: Cells, states: Sequence[int]) -> Cells:
    """Return the cells with each state s changed to `states[s]`. State 0 must stay 0."""
    table = np.array(states, np.uint8)
    if np.array_equal(table[: cells.max_state + 1], np.arange(cells.max_state + 1)):
        return cells
    if isinstance(cells, Tree):
        return as_state_tree(cells).map_states(table)
    if np.array_equal(table, np.arange(len(table)) & 1):
        return cells.planes()[0]
    parts = expand(cells).iter_chunks(_BLOCKS_PER_CHUNK)
    return concatenate(from_block_states(part.keys, table[to_block_states(part)]) for part in parts)


def odd_state_population(cells: Cells) -> int:
    """Return the number of cells in odd states: the live cells of a History or Super rule."""
    if isinstance(cells, StateTree):
        return cells.odd_state_population
    return cells.population if isinstance(cells, Tree) else cells.planes()[0].population


def fingerprint(cells: Cells) -> int:
    """Return a hash of the cells that does not depend on their storage, engine or process.

    It is the sum over all blocks, modulo 2^64, of the block's hash * _COLUMN_BASE^column *
    _ROW_BASE^row. Moving a square only multiplies its share of that sum by a factor, so each
    distinct square of a quadtree is hashed just once.
    """
    if isinstance(cells, Tree):
        level = max(cells.root.level - cells.cell_level, BLOCK_LEVEL + 1)
        corner = np.array([-(2 ** (level - 1 - BLOCK_LEVEL))])
        at_origin = _fingerprint_squares(cells, np.array([WHOLE_TREE], np.int32), level)
        return int(at_origin @ _position_factors(corner, corner))
    total = 0
    for bit, plane in enumerate(cells.planes()):
        for part in plane.iter_chunks(4 * _BLOCKS_PER_CHUNK):
            total += int(_hash_blocks(part, bit) @ _position_factors(*grid.split_keys(part.keys)))
    return total % 2**64


def _is_multistate(cells: Cells) -> bool:
    """Return whether the cells have a state above 1, or are in a tree that can hold one."""
    return isinstance(cells, StateTree) or cells.max_state > 1


def _xor_as_trees(one: Cells, other: Cells) -> Cells:
    """Convert both sets of cells to quadtrees, and return the exclusive or of their states."""
    if _is_multistate(one) or _is_multistate(other):
        return as_state_tree(one).combine_states(other, np.bitwise_xor)
    return as_tree(one) ^ other


def _fingerprint_squares(tree: Tree, squares: SquareIds, level: int) -> Words:
    """Return the fingerprint of each square of this level, as if its corner were at the origin."""
    squares, inverse = np.unique(squares.ravel(), return_inverse=True)
    if level > BLOCK_LEVEL:
        half = 2 ** (level - 1 - BLOCK_LEVEL)
        quarters = tree.root.quarters(squares, level + tree.cell_level)
        quarter_sums = _fingerprint_squares(tree, quarters, level - 1).reshape(-1, 4)
        quarter_factors = _position_factors(QUARTER_COLUMNS * half, QUARTER_ROWS * half)
        return (quarter_sums @ quarter_factors)[inverse]
    sums = np.zeros(len(squares), np.uint64)
    keys = grid.make_keys(np.arange(len(squares)), 0)  # A square's column is its index.
    for start in range(0, len(squares), _BLOCKS_PER_CHUNK):
        part = slice(start, start + _BLOCKS_PER_CHUNK)
        for bit, plane in enumerate(tree.expand_squares(keys[part], squares[part]).planes()):
            columns, _ = grid.split_keys(plane.keys)
            sums[columns] += _hash_blocks(plane, bit)
    return sums[inverse]


def _hash_blocks(plane: Blocks, bit: int) -> Words:
    """Return a hash of each block in `plane`, which holds bit number `bit` of the states.

    An empty block hashes to 0.
    """
    words = plane.rows * _ROW_MULTIPLIERS[bit]
    words = (words ^ words >> np.uint64(32)) * HASH_MULTIPLIER
    return (words ^ words >> np.uint64(29)).sum(axis=1, dtype=np.uint64)


def _position_factors(columns: Ints, rows: Ints) -> Words:
    """Return _COLUMN_BASE^column * _ROW_BASE^row, modulo 2^64, for each block's position."""
    # An odd number's powers repeat within 2^62, which turns negative ones into positive ones.
    across = np.power(_COLUMN_BASE, (columns % 2**62).astype(np.uint64))
    down = np.power(_ROW_BASE, (rows % 2**62).astype(np.uint64))
    return across * down
