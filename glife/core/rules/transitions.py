"""Expanding a rule table's transitions for its symmetry.

A *transition* gives a set of states for the cell and for each neighbour, and then the new state.
Each distinct set has an *id*, and transitions are stored as set ids. A *symmetry*, such as rotate4,
makes a transition hold for other *orderings* of its neighbours too. An ordering lists, for each
place round the cell, the neighbour that moves there. A transition's *shape* is a number that says
which of its orderings change nothing, so that transitions of one shape need the same orderings.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core.rules.family import Offset

MAX_TRANSITIONS = 2**23  # The most transitions, after expanding symmetries and bound variables.

SetIds = NDArray[np.uint16]
_Orderings = NDArray[np.uint8]  # Indexed [ordering, place].


class TableTooLargeError(Exception):
    """A table is past a limit. The message says which, as the end of a sentence about the table."""


class Transitions(NamedTuple):
    """A table's transitions in order. Every possible neighbourhood matches at least one of them."""

    order: tuple[Offset, ...]  # The cell and its neighbours, as a transition lists them.
    membership: NDArray[np.bool_]  # [set, state]: whether the state is in the set.
    cell_sets: SetIds  # [cell, transition]: the id of the set that the cell must be in.
    outputs: NDArray[np.uint16]  # The new state that each transition gives.


def require_transitions_fit(count: int) -> None:
    """Raise TableTooLargeError if a table may not have this many transitions."""
    if count > MAX_TRANSITIONS:
        raise TableTooLargeError(
            f"its repeated names and symmetries make over {MAX_TRANSITIONS:,} transitions"
        )


def expand_symmetry(transitions: Transitions, symmetry: str) -> Transitions:
    """Replace each transition with one for each of its distinct orderings under a symmetry."""
    if symmetry == "none":
        return transitions
    neighbours = transitions.cell_sets[1:]
    if symmetry == "permute":
        neighbours = np.sort(neighbours, axis=0)
        shapes, orderings = _permutations_by_shape(neighbours)
    else:
        shapes, orderings = _rotations_by_shape(neighbours, symmetry)
    count_of_shape = np.array([len(each) for each in orderings])
    counts = count_of_shape[shapes]
    total = int(counts.sum())
    require_transitions_fit(total)

    # Find where each new transition's ordering is, among those of all the shapes end to end.
    shifts = count_of_shape.cumsum()[shapes] - counts.cumsum()
    ordering_indices = np.arange(total) + shifts.repeat(counts)
    starts = np.arange(0, neighbours.size, len(neighbours)).repeat(counts)
    listed = neighbours.T.ravel()
    cell_sets = np.empty((len(transitions.order), total), np.uint16)
    cell_sets[0] = transitions.cell_sets[0].repeat(counts)
    for cell, sources in enumerate(np.concatenate(orderings).T, 1):
        cell_sets[cell] = listed.take(starts + sources.take(ordering_indices))
    return transitions._replace(cell_sets=cell_sets, outputs=transitions.outputs.repeat(counts))


def _rotations_by_shape(
    neighbours: SetIds, symmetry: str
) -> tuple[NDArray[np.intp], list[_Orderings]]:
    """Return the index of each transition's shape, and each shape's rotations and reflections.

    `neighbours` is indexed [neighbour, transition].
    """
    ring = np.arange(len(neighbours), dtype=np.uint8)
    turns = int(symmetry[len("rotate")]) if symmetry.startswith("rotate") else 1
    orderings = [np.roll(ring, shift) for shift in range(0, len(ring), len(ring) // turns)]
    if symmetry == "reflect":  # This is for one dimension, where it swaps the two neighbours.
        orderings.append(ring[::-1])
    elif "reflect" in symmetry:
        orderings += [np.roll(turned[::-1], 1) for turned in orderings]
    shapes = np.zeros(neighbours.shape[1], np.int32)
    for ordering in orderings:
        shapes = 2 * shapes + (neighbours[ordering] == neighbours).all(axis=0)
    _, examples, shape_indices = np.unique(shapes, return_index=True, return_inverse=True)
    distinct = (
        {neighbours[ordering, example].tobytes(): ordering for ordering in orderings}
        for example in examples
    )
    return shape_indices, [np.array([*each.values()]) for each in distinct]


def _permutations_by_shape(neighbours: SetIds) -> tuple[NDArray[np.intp], list[_Orderings]]:
    """Return the index of each transition's shape, and each shape's distinct permutations.

    `neighbours` is indexed [neighbour, transition], and sorted so that equal sets are adjacent.
    Swapping two equal sets changes nothing, so only the permutations that keep their order count.
    """
    equal_pairs = np.packbits(neighbours[:-1] == neighbours[1:], axis=0)[0]
    shapes, shape_indices = np.unique(equal_pairs, return_inverse=True)
    places, swapped_pairs = _all_permutations(len(neighbours))
    distinct = (places[swapped_pairs & shape == 0] for shape in shapes)
    return shape_indices, [each.argsort(axis=1).astype(np.uint8) for each in distinct]


@functools.cache
def _all_permutations(count: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Return where each permutation puts each neighbour, and a bit for each adjacent pair swapped.

    The places of the first neighbours change slowest.
    """
    listed = bytes(itertools.chain.from_iterable(itertools.permutations(range(count))))
    places = np.frombuffer(listed, np.uint8).reshape(-1, count)
    return places, np.packbits(places[:, :-1] > places[:, 1:], axis=1)[:, 0]
