"""HashLife's base case for a large rule tree or a mask table, in which it looks each cell up.

The *kernel* is the compiled function that steps one node of 64 x 64 bits, or 4 x 4 leaves. Each
cell's state is encoded as a *glyph* of 4 x 4 bits, so the node has 16 x 16 cells, and a generation
is four of the *steps* that HashLife counts. `rows` is always HashLife's table of nodes and leaves.
A rule's *phase* is the generation's parity if the rule's period is 2, and otherwise 0. Importing
this module compiles the kernel.

The kernel works in one array of int32, its *workspace*. That is the tables of `cell_lookup`, with
two *boards* after their headers: arrays of 16 x 16 states, for one generation and the next.
"""

from typing import Any

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from glife.core.rules.family import MultistateFamily
from glife.core.trees import glyphs
from glife.engine.cell_lookup import HEADER_SIZE, NO_ROOT, make_tables, match_cell
from glife.system.compiling import jit_callback, jit_inline

_BOARD_SIDE = 16  # The side of a board, in cells.
_RESULT_MARGIN = 4  # The result is the board without this many cells on each side.
_INTS_PER_ROW = 8  # The int32s in one node or leaf of HashLife's table.
_BOARDS_START = 2 * HEADER_SIZE  # The index in the workspace of the first board.
# The index in the workspace of the first rule tree.
_TREES_START = _BOARDS_START + 2 * _BOARD_SIDE**2
_INT32_POINTER = types.CPointer(numba.int32)


def make_workspace(family: MultistateFamily, phase: int) -> NDArray[np.int32]:
    """Return a workspace for the rule `family`, for steps that start in this phase.

    Only one thread at a time may use it.
    """
    return make_tables(family, phase, _BOARD_SIDE, _TREES_START)


@jit_inline
def _unpack_node(rows: Any, node: int, workspace: Any) -> None:
    """Decode the 16 leaves of a node of the table `rows` into the first board."""
    for leaf in range(16):
        child = rows[_INTS_PER_ROW * node + (leaf >> 2)]
        leaf_start = _INTS_PER_ROW * rows[_INTS_PER_ROW * child + (leaf & 3)]
        # The bits of `leaf` are y and x of the child, and then y and x within that.
        top = (leaf & 8) + (leaf & 2) * 2
        left = (leaf & 4) * 2 + (leaf & 1) * 4
        for y in range(4):
            nibbles = rows[leaf_start + 2 * y]  # Four states' low nibbles, and then their high.
            start = _BOARDS_START + _BOARD_SIDE * (top + y) + left
            for x in range(4):
                low = (nibbles >> (4 * x)) & 0x0F
                high = (nibbles >> (4 * x + 12)) & 0xF0
                workspace[start + x] = low | high


@jit_inline
def _step_board(workspace: Any, header: int, source: int, target: int, margin: int) -> None:
    """Step the board at index `source` into the one at `target`, leaving out a `margin` of cells.

    `header` is the index of this generation's header. A row's cells go down the rule tree together,
    so that their memory reads overlap.
    """
    tree_start = workspace[header]
    root = workspace[header + 1]
    depth = workspace[header + 2]
    for y in range(margin, _BOARD_SIDE - margin):
        first = _BOARD_SIDE * y + margin
        stop = _BOARD_SIDE * (y + 1) - margin
        nearby = 0  # This stays 0 if the row and its neighbours are empty, so it needs no walk.
        for cell in range(source + first - 1, source + stop + 1):
            nearby |= (
                workspace[cell - _BOARD_SIDE] | workspace[cell] | workspace[cell + _BOARD_SIDE]
            )
        if nearby and root == NO_ROOT:
            for cell in range(first, stop):
                workspace[target + cell] = match_cell(workspace, header, workspace, source + cell)
            continue
        for cell in range(first, stop):
            workspace[target + cell] = root if nearby else 0
        for level in range(depth if nearby else 0):
            neighbours = source + workspace[header + 3 + level]
            for cell in range(first, stop):
                entry = workspace[target + cell] + workspace[neighbours + cell]
                workspace[target + cell] = workspace[tree_start + entry]


@jit_inline
def _pack_result(workspace: Any, board: int, out: Any) -> None:
    """Encode the middle 8 x 8 cells of the board at `board` as four leaves of glyphs, in `out`."""
    for leaf in range(4):
        top = _RESULT_MARGIN + 2 * (leaf & 2)
        left = _RESULT_MARGIN + 4 * (leaf & 1)
        for y in range(4):
            start = board + _BOARD_SIDE * (top + y) + left
            nibbles = 0
            complement_nibbles = 0
            for x in range(4):
                state = workspace[start + x]
                complement = 0xFF - state if state else 0
                nibbles |= ((state & 0x0F) | (state & 0xF0) << 12) << (4 * x)
                complement_nibbles |= ((complement & 0x0F) | (complement & 0xF0) << 12) << (4 * x)
            out[_INTS_PER_ROW * leaf + 2 * y] = nibbles
            out[_INTS_PER_ROW * leaf + 2 * y + 1] = complement_nibbles


@jit_callback(types.void(_INT32_POINTER, numba.int64, _INT32_POINTER, numba.int64, _INT32_POINTER))
def tree_walk_kernel(rows: Any, node: int, out: Any, steps: int, workspace: Any) -> None:
    """Advance a node of `rows` by `steps`, and write its middle 2 x 2 leaves to `out`."""
    _unpack_node(rows, node, workspace)
    source = _BOARDS_START
    target = _BOARDS_START + _BOARD_SIDE**2
    generations = steps >> glyphs.GLYPH_LEVEL
    for done in range(generations):
        # Only the cells that can still affect the result are stepped.
        margin = _RESULT_MARGIN + 1 - generations + done
        _step_board(workspace, HEADER_SIZE * (done & 1), source, target, margin)
        source, target = target, source
    _pack_result(workspace, source, out)
