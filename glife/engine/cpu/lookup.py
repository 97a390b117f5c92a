"""Stepping a frame by looking each cell up, for a rule that is too large for gates.

`layout` explains frames, words and planes, and `cell_lookup` explains tables, headers and phases.
After a pass's first generation, only the cells beside one that has just changed are looked up.
Importing this module compiles `step_frame`.
"""

from typing import Any

import numba
from numba import types

from glife.engine.cell_lookup import HEADER_SIZE, NO_ROOT, match_cell
from glife.engine.cpu.intrinsics import lowest_bit
from glife.engine.cpu.layout import FRAME, HALO
from glife.system.compiling import jit_callback, jit_inline

# The scratch area has two words for each row, and then one for each cell. These are where they
# start: the cells to look up, those that have changed, and the list of changes.
_WANTED = 0
_CHANGED = FRAME
_CHANGES = 2 * FRAME
SCRATCH_WORDS = _CHANGES + FRAME**2
_STATE_BITS = 8  # A change is the index of a cell, above this many bits for its new state.

_WORDS = types.CPointer(numba.int64)
_SIGNATURE = types.void(
    _WORDS, types.CPointer(numba.uint8), _WORDS, types.CPointer(numba.int32), *[numba.int64] * 3
)
ARGUMENT_COUNT = len(_SIGNATURE.args)


@jit_inline
def _next_state(tables: Any, header: int, states: Any, cell: int) -> Any:
    """Return the next state of the cell at index `cell` of `states`."""
    start = tables[header]
    entry = tables[header + 1]
    if entry == NO_ROOT:
        return match_cell(tables, header, states, cell)
    for level in range(tables[header + 2]):
        entry = tables[start + entry + states[cell + tables[header + 3 + level]]]
    return entry


@jit_inline
def _list_changes(states: Any, scratch: Any, tables: Any, header: int, margin: int) -> int:
    """Look up the wanted cells, leaving out a `margin` of rows. Return how many will change."""
    count = 0
    for y in range(margin, FRAME - margin):
        wanted = scratch[_WANTED + y]
        while wanted:
            cell = FRAME * y + lowest_bit(wanted)
            wanted &= wanted - 1
            state = _next_state(tables, header, states, cell)
            scratch[_CHANGES + count] = cell << _STATE_BITS | state
            count += state != states[cell]
    return count


@jit_inline
def _apply_changes(words: Any, states: Any, scratch: Any, plane_count: int, count: int) -> None:
    """Make the listed changes to both forms of the frame, and mark the cells as changed."""
    for index in range(count):
        cell = scratch[_CHANGES + index] >> _STATE_BITS
        state = scratch[_CHANGES + index] & (1 << _STATE_BITS) - 1
        flipped = state ^ states[cell]
        states[cell] = state
        y, x = divmod(cell, FRAME)
        scratch[_CHANGED + y] |= 1 << x
        for plane in range(plane_count):
            words[FRAME * (1 + plane) + y] ^= (flipped >> plane & 1) << x


@jit_callback(_SIGNATURE)
def step_frame(
    words: Any,
    states: Any,
    scratch: Any,
    tables: Any,
    plane_count: int,
    generations: int,
    first_phase: int,
) -> None:
    """Advance a frame's tile by some generations, in place.

    `words` has a mask of the cells that may live, and then the planes. `states` has the same cells
    at a byte each.
    """
    strobes = tables[0] != tables[HEADER_SIZE]
    for done in range(generations):
        # Where nothing is known of the last changes, any cell that is not empty counts as one.
        if not done or strobes:
            for y in range(FRAME):
                scratch[_CHANGED + y] = 0
            for plane in range(plane_count):
                for y in range(FRAME):
                    scratch[_CHANGED + y] |= words[FRAME * (1 + plane) + y]
        margin = HALO + 1 - generations + done  # The cells that can no longer reach the tile.
        columns = (1 << FRAME - 2 * margin) - 1 << margin
        for y in range(margin, FRAME - margin):
            near = scratch[_CHANGED + y - 1] | scratch[_CHANGED + y] | scratch[_CHANGED + y + 1]
            scratch[_WANTED + y] = (near << 1 | near | near >> 1) & columns & words[y]
        for y in range(FRAME):
            scratch[_CHANGED + y] = 0
        header = HEADER_SIZE * (first_phase + done & 1)
        count = _list_changes(states, scratch, tables, header, margin)
        _apply_changes(words, states, scratch, plane_count, count)
