"""Operations on cells in any form. Blocks stay blocks, and a tree is never spelled out."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from glife.core import grid
from glife.core.blocks import BLOCK, Blocks, Words
from glife.core.cells import Cells, spelled_out
from glife.core.grid import Ints
from glife.core.planes import (
    Packed,
    States,
    by_plane,
    end_to_end,
    from_squares,
    layered,
    squares_of,
)
from glife.core.trees import StateTree, Tree, state_tree_of, tree_of
from glife.core.trees.nodes import BLOCK_LEVEL, DOWN, MIX, RIGHT, TOP, Numbers

_ON_STATES: dict[Any, Callable[[States, States], States]] = {
    operator.or_: lambda one, other: np.where(other, other, one),
    operator.and_: lambda one, other: one * (other > 0),
    operator.sub: lambda one, other: one * (other == 0),
    operator.xor: lambda one, other: (one | other) * ((one == 0) | (other == 0)),
}


def combined(operation: Callable[[Any, Any], Any], one: Cells, other: Cells) -> Cells:
    """`operation` is `operator.or_`, `and_`, `xor` or `sub`, on the cells that are not empty.

    Where both have a cell, `or_` keeps the state of `other`, and `and_` that of `one`.
    """
    if isinstance(one, Blocks) and isinstance(other, Blocks):
        return operation(one, other)
    if not (isinstance(one, Packed) and isinstance(other, Packed)):
        if _has_states(one) or _has_states(other):
            return state_tree_of(one).merged(other, _ON_STATES[operation])
        return operation(tree_of(one), other)
    mask = other.blocks()
    kept = layered(p & mask if operation is operator.and_ else p - mask for p in one.planes())
    if operation in (operator.and_, operator.sub):
        return kept
    return toggled(
        [kept, other if operation is operator.or_ else combined(operator.sub, other, one)]
    )


def toggled(parts: Sequence[Cells]) -> Cells:
    """In each place, the exclusive or of the parts' states."""
    spelled = by_plane((part for part in parts if isinstance(part, Packed)), Blocks.toggled)
    others = [part for part in parts if not isinstance(part, Packed)]
    if not others:
        return spelled
    return functools.reduce(_toggled_trees, [*others, spelled] if spelled else others)


def recoloured(cells: Cells, states: Sequence[int]) -> Cells:
    """With each state s made `states[s]`. State 0 stays so."""
    table = np.array(states, np.uint8)
    if np.array_equal(table[: cells.highest + 1], np.arange(cells.highest + 1)):
        return cells
    if isinstance(cells, Tree):
        return state_tree_of(cells).recoloured(table)
    if np.array_equal(table, np.arange(len(table)) & 1):
        return cells.planes()[0]
    parts = spelled_out(cells).chunks(2**10)
    return end_to_end(from_squares(part.keys, table[squares_of(part)]) for part in parts)


def odd_population(cells: Cells) -> int:
    """The number of cells in odd states, which are the live ones under History and Super."""
    if isinstance(cells, StateTree):
        return cells.odd_population
    return cells.population if isinstance(cells, Tree) else cells.planes()[0].population


def _has_states(cells: Cells) -> bool:
    return isinstance(cells, StateTree) or cells.highest > 1


def _toggled_trees(one: Cells, other: Cells) -> Cells:
    if _has_states(one) or _has_states(other):
        return state_tree_of(one).merged(other, np.bitwise_xor)
    return tree_of(one) ^ other


# A hash of cells that is the same in every form, on every engine and in every process.
#
# It is the sum, modulo 2^64, of each block's code times a^column times b^row. So a square's part of
# it depends on its place only by a factor, and a tree needs each distinct square just once.

_A, _B = 0xD1342543DE82EF95, 0xAF251AF3B0F025B5
_BLOCKS_AT_ONCE = 2**10
_SALTS = np.cumprod(np.full(8 * BLOCK, MIX)).reshape(8, BLOCK)  # [plane, row], all odd.


def fingerprint(cells: Cells) -> int:
    if isinstance(cells, Tree):
        level = max(cells.root.level - cells.shift, BLOCK_LEVEL + 1)
        corner = np.array([-(2 ** (level - 1 - BLOCK_LEVEL))])
        return int(_sums(cells, np.array([TOP], np.int32), level) @ _factors(corner, corner))
    parts = (
        int(_codes(part, bit) @ _factors(*grid.split_keys(part.keys)))
        for bit, plane in enumerate(cells.planes())
        for part in plane.chunks(4 * _BLOCKS_AT_ONCE)
    )
    return sum(parts) % 2**64


def _sums(tree: Tree, squares: Numbers, level: int) -> Words:
    """Of each square, with its corner at the origin."""
    squares, places = np.unique(squares.ravel(), return_inverse=True)
    if level > BLOCK_LEVEL:
        half = 2 ** (level - 1 - BLOCK_LEVEL)
        quarters = _sums(tree, tree.root.quarters(squares, level + tree.shift), level - 1)
        return (quarters.reshape(-1, 4) @ _factors(RIGHT * half, DOWN * half))[places]
    sums, keys = np.zeros(len(squares), np.uint64), grid.make_keys(np.arange(len(squares)), 0)
    for start in range(0, len(squares), _BLOCKS_AT_ONCE):
        part = slice(start, start + _BLOCKS_AT_ONCE)
        for bit, plane in enumerate(tree.spelled(keys[part], squares[part]).planes()):
            sums[grid.split_keys(plane.keys)[0]] += _codes(plane, bit)
    return sums[places]


def _codes(plane: Blocks, bit: int) -> Words:
    """An empty block's is 0."""
    words = plane.rows * _SALTS[bit]
    words = (words ^ words >> np.uint64(32)) * MIX
    return (words ^ words >> np.uint64(29)).sum(axis=1, dtype=np.uint64)


def _factors(columns: Ints, rows: Ints) -> Words:
    # An odd number's powers repeat within 2^62, which turns negative ones into positive ones.
    return np.power(np.uint64(_A), (columns % 2**62).astype(np.uint64)) * np.power(
        np.uint64(_B), (rows % 2**62).astype(np.uint64)
    )
