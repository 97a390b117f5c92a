"""Telling whether two rules of different families give the same next state in every case."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from glife.core.rules.family import (
    CENTRE_LAST,
    Family,
    MultistateFamily,
    Offset,
    RuleTree,
    neighbour_bit,
)
from glife.core.rules.two_state import TwoState

_MAX_STATES = 5  # With more, there are too many neighbourhoods to try them all.
_READING_ORDER = sorted(CENTRE_LAST, key=neighbour_bit, reverse=True)


@functools.lru_cache(maxsize=8)
def are_equivalent(one: Family, other: Family) -> bool:
    """Return whether two rules are known to step every pattern alike.

    The answer is no for rules with too many states to check, and for History and Super rules.
    """
    if one.states != other.states or one.states > _MAX_STATES:
        return False
    ours = _next_states(one)
    theirs = _next_states(other)
    return ours is not None and theirs is not None and bool((ours == theirs).all())


def _next_states(family: Family) -> NDArray[np.integer] | None:
    """Return the next state by the nine cells' states in reading order, or None if it is unknown.

    The axis of a cell that the rule ignores has length 1.
    """
    if isinstance(family, TwoState):
        return np.reshape(family.table, (2,) * len(_READING_ORDER))
    if isinstance(family, MultistateFamily) and len(family.rule_trees) == 1:
        return expand_tree(family.rule_trees[0], _READING_ORDER)
    return None


def expand_tree(tree: RuleTree, cells: Sequence[Offset]) -> NDArray[np.int32]:
    """Return a tree's next state for every neighbourhood, indexed by the states of `cells`.

    The axis of a cell that the tree ignores has length 1.
    """
    states_by_axis = np.indices((tree.states,) * len(cells), np.int32, sparse=True)
    nodes = np.asarray(tree.root, np.int32)
    for offset in tree.order:
        nodes = tree.entries[nodes + states_by_axis[cells.index(offset)]]
    return nodes
