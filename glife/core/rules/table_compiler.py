"""Compiling a rule table's transitions to a rule tree or, if it is too wide, to a mask table.

`family.py` describes both. A tree is faster to run, but its size can grow exponentially with the
table's. Whether a table becomes a tree depends only on the table, and never on the clock.
"""

import functools
import operator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core.rules.family import MASK_BITS, MaskTable, RuleTree, RuleTreeBuilder
from glife.core.rules.transitions import TableTooLargeError, Transitions

MAX_TREE_ENTRIES = 2**24  # The most entries in a rule tree, which is its nodes times its states.
_MAX_MASK_TABLE_ENTRIES = 2**26
_GROUPS_AT_ONCE = 1024  # How many groups' masks are made together, so that they stay in the cache.

# These limits keep the attempt at a tree to about a second, and to little memory.
# The most transitions, times states, times cells of the neighbourhood.
_MAX_BITMASK_BITS = 2**29
_MAX_TOTAL_AND_BYTES = 5 * 2**28  # The total bytes of all the bitmasks that may be ANDed together.
_AND_OVERHEAD_BYTES = 2**9  # What each AND adds to that total for its fixed cost.
_MIN_ANDS_PER_NODE = 4  # A node counts for at least this many, since its bitmask must be kept.

_BIT_VALUES = np.array([1 << bit for bit in range(8)], np.uint8)

_Integers = NDArray[np.integer]


class _Branches(NamedTuple):
    """The branches of a tree at one cell. States that match the same transitions share a branch."""

    bitmasks: list[int]  # The transitions that each branch matches, a bit for each.
    branch_of_state: _Integers
    any_state: int  # The bitmask of the transitions that every state matches.


def compile_transitions(transitions: Transitions) -> RuleTree | MaskTable:
    """Return a rule tree if that is quick to build, and otherwise a mask table.

    Raise TableTooLargeError if even that would be too large.
    """
    return _build_tree(transitions) or build_mask_table(transitions)


def _build_tree(transitions: Transitions) -> RuleTree | None:
    """Return the transitions as a rule tree, or None if that would cost too much.

    Each node is identified by a *bitmask*, a big integer with a bit for each transition that can
    still win after the cells on the path to that node. The tree is explored a level at a time, so
    that one which grows too fast is given up before its widest level is paid for.
    """
    _, membership, cell_sets, outputs = transitions
    states = membership.shape[1]
    if cell_sets.size * states > _MAX_BITMASK_BITS:
        return None
    cells = [_branches_of_cell(membership, sets) for sets in cell_sets]
    nodes = [2 ** len(outputs) - 1]
    budget = _MAX_TOTAL_AND_BYTES
    children_by_level = []
    for depth, cell in enumerate(cells[:-1]):
        level = _find_children(nodes, cell, cells[depth + 1 :], budget)
        if not level:
            return None
        nodes, children, budget = level
        children_by_level.append(children)
    children_by_level.append(outputs[_find_winners(nodes, cells[-1])])
    return _assemble_tree(transitions, cells, children_by_level)


def _branches_of_cell(membership: NDArray[np.bool_], sets: _Integers) -> _Branches:
    """Work out which transitions each state of one cell matches.

    `sets` has that cell's set id in each transition, and `membership` is [set, state].
    """
    groups, group_indices = _distinct_groups(sets)
    masks, branch_of_state = _distinct_rows(_group_masks(groups, membership).T.astype("<u4"))
    every_transition = 2 ** len(sets) - 1  # This lacks the copies that fill the last group.
    bitmasks = [
        int.from_bytes(row.take(group_indices).tobytes(), "little") & every_transition
        for row in masks
    ]
    return _Branches(bitmasks, branch_of_state, functools.reduce(operator.and_, bitmasks))


def _find_children(
    nodes: list[int], cell: _Branches, later_cells: list[_Branches], budget: int
) -> tuple[list[int], _Integers, int] | None:
    """Return the next level's nodes, which one each branch of each node leads to, and the budget.

    Each new node is charged to `budget` for the ANDs that it will need. Return None if it runs out.
    """
    certain = functools.reduce(operator.and_, (later.any_state for later in later_cells))
    ands_per_child = max(len(later_cells[0].bitmasks), _MIN_ANDS_PER_NODE)
    # The key has a bitmask's length too, because Python's hashes of sparse integers collide.
    indices: dict[tuple[int, int], int] = {}
    children = []
    for matching in nodes:
        ignores_cell = matching & cell.any_state == matching
        row = []
        for branch in cell.bitmasks[:1] if ignores_cell else cell.bitmasks:
            remaining = matching & branch
            if winners := remaining & certain:
                remaining &= winners ^ (winners - 1)  # None after the first of those can win.
            length = remaining.bit_length()
            count = len(indices)
            row.append(indices.setdefault((length, remaining), count))
            if row[-1] == count:
                budget -= ands_per_child * (length // 8 + _AND_OVERHEAD_BYTES)
        if budget < 0:
            return None
        children += row * len(cell.bitmasks) if ignores_cell else row
    bitmasks = [bitmask for _, bitmask in indices]
    return bitmasks, np.array(children, np.int32).reshape(len(nodes), -1), budget


def _find_winners(nodes: list[int], cell: _Branches) -> _Integers:
    """Return the first transition that matches, for each branch of each node of the last level."""
    matches = (matching & branch for matching in nodes for branch in cell.bitmasks)
    winners = [(bitmask ^ (bitmask - 1)).bit_length() - 1 for bitmask in matches]
    return np.array(winners, np.int32).reshape(len(nodes), -1)


def _assemble_tree(
    transitions: Transitions, cells: list[_Branches], children_by_level: list[_Integers]
) -> RuleTree | None:
    """Merge equal nodes, and return them as a rule tree, or None if it has too many entries.

    Each level, from the root down, has the children of its nodes as [node, branch]. The last
    level's children are new states.
    """
    states = transitions.membership.shape[1]
    merged_levels: list[_Integers] = []
    merged_indices: _Integers = np.arange(states, dtype=np.int32)
    for children in reversed(children_by_level):
        merged, merged_indices = _distinct_rows(merged_indices[children])
        merged_levels.insert(0, merged)
    if states * sum(map(len, merged_levels)) > MAX_TREE_ENTRIES:
        return None
    builder = RuleTreeBuilder(states, transitions.order)
    # For each depth, where the builder has put each node, or -1. Below the last are the states.
    placed = [[-1] * len(merged) for merged in merged_levels] + [[*range(states)]]

    def add_node(depth: int, node: int) -> int:
        below = placed[depth + 1]
        entries = [
            below[child] if below[child] >= 0 else add_node(depth + 1, child)
            for child in merged_levels[depth][node].tolist()
        ]
        branch_of_state = cells[depth].branch_of_state
        placed[depth][node] = builder.add(depth, np.array(entries, np.int32)[branch_of_state])
        return placed[depth][node]

    add_node(0, 0)
    return builder.build()


def build_mask_table(transitions: Transitions) -> MaskTable:
    """Return the transitions as a mask table, in which equal lists of masks are stored once."""
    order, membership, cell_sets, outputs = transitions
    states = membership.shape[1]
    level_sizes = [-(-len(outputs) // MASK_BITS)]  # In nodes, from the leaves up.
    while level_sizes[-1] > 1:
        level_sizes.append(-(-level_sizes[-1] // MASK_BITS))
    level_starts = [(MASK_BITS**depth - 1) // (MASK_BITS - 1) for depth in range(len(level_sizes))]
    first_leaf = level_starts[-1]
    nodes = np.zeros((first_leaf + level_sizes[0], len(order) + 1), np.int32)
    lists: list[_Integers] = []

    def next_start(groups: _Integers, length: int) -> int:
        """Return where a list for each group will start, after checking that they fit."""
        start = nodes.size + sum(each.size for each in lists)
        if start + len(groups) * length > _MAX_MASK_TABLE_ENTRIES:
            raise TableTooLargeError(
                f"matching its transitions takes over {_MAX_MASK_TABLE_ENTRIES:,} masks"
            )
        return start

    sets: _Integers = cell_sets
    for level_start in reversed(level_starts):
        groups, group_indices = _distinct_groups(sets)
        level = nodes[level_start:][: group_indices.shape[1]]
        level[:, :-1] = next_start(groups, states) + states * group_indices.T
        lists.append(_group_masks(groups, membership).view(np.int32))
        # To its parent, a node is a transition whose sets are the unions of its children's.
        sets = group_indices
        membership = lists[-1] != 0
    groups, group_indices = _distinct_groups(outputs)
    nodes[first_leaf:, -1] = next_start(groups, MASK_BITS) + MASK_BITS * group_indices
    lists.append(groups.astype(np.int32))
    data = b"".join(each.data for each in (nodes, *lists))
    return MaskTable(states, order, len(nodes), data)


def _distinct_groups(values: _Integers) -> tuple[_Integers, _Integers]:
    """Cut the last axis into groups of `MASK_BITS`. Return the distinct ones, and each one's index.

    The last group is filled with copies of its last value, which can never be the first to match.
    """
    filler = values[..., -1:].repeat(-values.shape[-1] % MASK_BITS, axis=-1)
    groups, indices = _distinct_rows(np.append(values, filler, axis=-1).reshape(-1, MASK_BITS))
    return groups, indices.reshape(*values.shape[:-1], -1)


def _group_masks(groups: _Integers, membership: NDArray[np.bool_]) -> NDArray[np.uint32]:
    """Return masks [group, state], whose bit n says if the group's nth set holds the state."""
    is_member = membership.view(np.uint8)
    octets = np.empty((len(groups), membership.shape[1], MASK_BITS // 8), np.uint8)
    for start in range(0, len(groups), _GROUPS_AT_ONCE):
        some = slice(start, start + _GROUPS_AT_ONCE)
        bits = is_member.take(groups[some].T, axis=0).reshape(
            MASK_BITS // 8, 8, -1, octets.shape[1]
        )
        bits *= _BIT_VALUES[:, None, None]
        for index, octet in enumerate(np.bitwise_or.reduce(bits, axis=1)):
            octets[some, :, index] = octet
    return octets.view("<u4")[..., 0].astype(np.uint32, copy=False)


def _distinct_rows(rows: _Integers) -> tuple[_Integers, _Integers]:
    """Return an array's distinct rows as they first occur, and each row's index among them.

    Hashing is several times faster than `np.unique`, which sorts.
    """
    width = rows.shape[1]
    as_bytes = np.ascontiguousarray(rows).view(f"V{width * rows.itemsize}").ravel().tolist()
    indices: dict[bytes, int] = {}
    index_of_row = [indices.setdefault(row, len(indices)) for row in as_bytes]
    distinct = np.frombuffer(b"".join(indices), rows.dtype).reshape(-1, width)
    return distinct, np.array(index_of_row, np.int32)
