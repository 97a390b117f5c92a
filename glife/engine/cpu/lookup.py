"""Stepping a frame by looking each cell up, for a rule that is too large for gates.

`layout` explains frames and words, and `cell_lookup` explains tables, headers and phases.
After a pass's first generation, only the cells beside one that has just changed are looked up.
Importing this module compiles `step_frame`.
"""

from typing import Any

import numba
from numba import types

from glife.engine.cell_lookup import HEADER_SIZE, NO_ROOT, match_cell
from glife.engine.cpu.layout import FRAME, HALO
from glife.system.compiling import jit_callback, jit_inline
from glife.system.intrinsics import lowest_bit

# The scratch area has two words for each row, and then two for each cell. These are where they
# start: masks of the cells to look up and of those that have changed, a list of cells, and the
# entry of the tree that each has reached, which in the end is its next state.
_WANTED = 0
_CHANGED = FRAME
_CELLS = 2 * FRAME
_ENTRIES = _CELLS + FRAME**2
SCRATCH_WORDS = _ENTRIES + FRAME**2

_WORDS = types.CPointer(numba.int64)
_SIGNATURE = types.void(
    _WORDS, types.CPointer(numba.uint8), _WORDS, types.CPointer(numba.int32), *[numba.int64] * 2
)
ARGUMENT_COUNT = len(_SIGNATURE.args)


@jit_inline
def _list_wanted(scratch: Any, margin: int) -> int:
    """List the wanted cells, leaving out a `margin` of rows, and return how many there are."""
    count = 0
    for y in range(margin, FRAME - margin):
        wanted = scratch[_WANTED + y]
        while wanted:
            scratch[_CELLS + count] = FRAME * y + lowest_bit(wanted)
            wanted &= wanted - 1
            count += 1
    return count


@jit_inline
def _look_up(states: Any, scratch: Any, tables: Any, header: int, count: int) -> None:
    """Find the next state of each listed cell.

    They go down a rule tree together, so that their memory reads overlap.
    """
    start = tables[header]
    root = tables[header + 1]
    depth = tables[header + 2]
    if root == NO_ROOT:
        for index in range(count):
            scratch[_ENTRIES + index] = match_cell(tables, header, states, scratch[_CELLS + index])
        return
    # The levels go in pairs, after the first one if their number is odd.
    offset = tables[header + 3]
    for index in range(count):
        state = states[scratch[_CELLS + index] + offset]
        scratch[_ENTRIES + index] = tables[start + root + state] if depth % 2 else root
    for level in range(depth % 2, depth, 2):
        first_offset = tables[header + 3 + level]
        second_offset = tables[header + 4 + level]
        for index in range(count):
            cell = scratch[_CELLS + index]
            entry = tables[start + scratch[_ENTRIES + index] + states[cell + first_offset]]
            scratch[_ENTRIES + index] = tables[start + entry + states[cell + second_offset]]


@jit_inline
def _keep_changes(states: Any, scratch: Any, count: int) -> int:
    """Drop the listed cells whose state stays the same, and return how many are left."""
    kept = 0
    for index in range(count):
        cell = scratch[_CELLS + index]
        state = scratch[_ENTRIES + index]
        scratch[_CELLS + kept] = cell
        scratch[_ENTRIES + kept] = state
        kept += state != states[cell]
    return kept


@jit_inline
def _apply_changes(states: Any, scratch: Any, count: int) -> None:
    """Make the listed changes, and mark the cells as changed."""
    for index in range(count):
        cell = scratch[_CELLS + index]
        states[cell] = scratch[_ENTRIES + index]
        scratch[_CHANGED + cell // FRAME] |= 1 << cell % FRAME


@jit_callback(_SIGNATURE)
def step_frame(
    words: Any,
    states: Any,
    scratch: Any,
    tables: Any,
    generations: int,
    first_phase: int,
) -> None:
    """Advance a frame's tile by some generations, in place.

    `states` has a byte for each cell. `words` has a mask of the cells that may live, and then a
    mask of those that are not empty.
    """
    # Nothing is known of the last changes, so any cell that is not empty counts as one.
    for y in range(FRAME):
        scratch[_CHANGED + y] = words[FRAME + y]
    alternates = tables[0] != tables[HEADER_SIZE]
    for done in range(generations):
        margin = HALO + 1 - generations + done  # The cells that can no longer reach the tile.
        columns = (1 << FRAME - 2 * margin) - 1 << margin
        for y in range(margin, FRAME - margin):
            near = scratch[_CHANGED + y - 1] | scratch[_CHANGED + y] | scratch[_CHANGED + y + 1]
            scratch[_WANTED + y] = (near << 1 | near | near >> 1) & columns & words[y]
        # Under two alternating trees a cell can change when its neighbours have not.
        for y in range(0 if alternates else FRAME):
            scratch[_CHANGED + y] = 0
        header = HEADER_SIZE * (first_phase + done & 1)
        count = _list_wanted(scratch, margin)
        _look_up(states, scratch, tables, header, count)
        _apply_changes(states, scratch, _keep_changes(states, scratch, count))
