"""From transitions, of which the first that matches wins, to a decision tree.

Going down the tree, a big integer has a bit for each transition that still matches.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core.families.decisions import Decisions, Nodes, Offset

MOST_ENTRIES = 2**24
MOST_TRANSITIONS = 2**17  # Once bound names and symmetries are spelled out.
_MOST_WORK = 5 * 2**28  # Bytes of masks that are combined: a few seconds.
_WORK_A_BRANCH = 2**9
_MOST_KEPT = 2**28  # Bytes of masks that are remembered.


class TooCostlyError(Exception):
    pass


class Transitions(NamedTuple):
    """Between them they match every neighbourhood."""

    members: NDArray[np.bool_]  # [set, state]
    sets: NDArray[np.int32]  # [transition, cell]: the set that the cell must be in.
    outputs: list[int]


def compiled(transitions: Transitions, order: tuple[Offset, ...]) -> Decisions:
    return _Compiler(transitions, order).tree()


class _Compiler:
    def __init__(self, transitions: Transitions, order: tuple[Offset, ...]) -> None:
        members, sets, self._outputs = transitions
        self._nodes, self._work, self._kept = Nodes(members.shape[1], order), 0, 0
        self._known: list[dict[int, int]] = [{} for _ in order]
        self._branches = [_branches(members, column) for column in sets.T]
        # For each depth, those that no later cell can fail.
        takes_any = np.asarray(members.all(axis=1))[sets]
        self._certain = [_mask(takes_any[:, n + 1 :].all(axis=1)) for n in range(len(order))]

    def tree(self) -> Decisions:
        self._node(0, 2 ** len(self._outputs) - 1)
        return self._nodes.tree()

    def _node(self, depth: int, matching: int) -> int:
        if depth == len(self._branches):
            return self._outputs[matching.bit_length() - 1]
        if (known := self._known[depth].get(matching)) is not None:
            return known
        (masks, branch_of), size = self._branches[depth], matching.bit_length() // 8
        self._work, self._kept = (
            self._work + len(masks) * (size + _WORK_A_BRANCH),
            self._kept + size,
        )
        if self._work > _MOST_WORK or self._kept > _MOST_KEPT or self._nodes.entries > MOST_ENTRIES:
            raise TooCostlyError
        children = []
        for mask in masks:
            left = matching & mask
            if certain := left & self._certain[depth]:
                left &= certain ^ (certain - 1)  # None after the first of those can win.
            children.append(self._node(depth + 1, left))
        place = self._nodes.add(depth, np.array(children, np.int32)[branch_of])
        self._known[depth][matching] = place
        return place


def _branches(
    members: NDArray[np.bool_], sets: NDArray[np.int32]
) -> tuple[list[int], NDArray[np.intp]]:
    """The transitions that a state of this cell leaves, and which of those masks each state has."""
    masks: dict[int, int] = {}
    places = sets.astype(np.intp)
    branch_of = [masks.setdefault(_mask(own.take(places)), len(masks)) for own in members.T.copy()]
    return list(masks), np.array(branch_of, np.intp)


def _mask(chosen: NDArray[np.bool_] | np.bool_) -> int:
    return int.from_bytes(np.packbits(chosen, bitorder="little").tobytes(), "little")
