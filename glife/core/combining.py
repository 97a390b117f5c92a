"""Operations on cells in any form. Blocks stay blocks, and a tree is never spelled out."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from glife.core.blocks import Blocks
from glife.core.cells import Cells, spelled_out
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
