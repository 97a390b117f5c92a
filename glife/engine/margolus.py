"""A Margolus rule as a step of single cells, which is the form that the engines' gates compute.

A cell's next state depends on its place in its block, and on the block's four cells. The other
three are its *partners*: one in its row, one in its column and one diagonally across. They are all
among its eight neighbours, so an engine needs no more round a cell than for any other rule.
"""

import functools
import itertools

import numpy as np
from numpy.typing import NDArray

from glife.core import Topology
from glife.core.rules.family import Family
from glife.core.rules.margolus import CELL_VALUES, BlockTable

Parity = tuple[int, int]  # An x and a y, each modulo 2.


def origin_parity(family: Family, topology: Topology) -> Parity:
    """Return the parity of the cell from which the rule counts even and odd coordinates.

    It is (0, 0) for any rule that does not tell them apart, so that all boards share its code.
    """
    x, y = topology.parity_origin
    return x % family.alignment, y % family.alignment


def right_columns(first_x: int) -> int:
    """Return a mask of the right columns of the blocks, in 64 cells from an even x at bit 0.

    `first_x` is the x at which any one block starts.
    """
    return 0x5555_5555_5555_5555 << (first_x + 1) % 2


@functools.lru_cache(maxsize=2)
def cell_truth_table(table: BlockTable) -> NDArray[np.uint8]:
    """Return a cell's next state, as an array with an axis of length 2 for each of six inputs.

    They are whether the cell is in its block's lower row, whether it is in the right column, its
    own state, and the states of its partners in the row, the column and the diagonal.
    """
    truth = np.zeros((2,) * 6, np.uint8)
    for inputs in itertools.product((0, 1), repeat=truth.ndim):
        y, x, *states = inputs
        values = CELL_VALUES[[y, y, 1 - y, 1 - y], [x, 1 - x, x, 1 - x]]
        truth[inputs] = bool(table[values @ states] & CELL_VALUES[y, x])
    return truth
