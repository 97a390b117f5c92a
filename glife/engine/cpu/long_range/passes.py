"""Running a long-range rule's passes over the awake groups, on one thread or several.

The package explains groups, and `waking` explains anchors and masks. The threads share the work as
`glife.engine.cpu.passes` explains, with one group for each chunk.
"""

from typing import Any

import numpy as np

from glife.engine.cpu.layout import HALO, SIDE, WORD_BYTES
from glife.engine.cpu.long_range.plan import Plan
from glife.engine.cpu.long_range.waking import is_tile_empty
from glife.engine.cpu.long_range.windows import step_group
from glife.engine.cpu.long_range.workspace import Groups, Scratch
from glife.engine.cpu.passes import (
    AWAKE_COUNT,
    EDITED_AT,
    IS_OPEN,
    PHASE,
    Schedule,
    end_pass,
    list_awake_slots,
    report_chunks,
    share_out_chunks,
    take_chunk,
    useful_thread_count,
    wait_for_pass,
)
from glife.engine.cpu.statistics import occupied_cells
from glife.engine.cpu.table import FRONT, REVISION, SLOT_LIMIT, TileTable
from glife.system.compiling import jit_cached, jit_inline, jit_pasted
from glife.system.intrinsics import count_bits

_SLOTS_PER_TILE_TIME = 2**13  # Reading the flags of this many slots takes as long as a tile.


@jit_pasted
def _step_groups(
    table: TileTable,
    schedule: Schedule,
    groups: Groups,
    plan: Plan,
    scratch: Scratch,
    thread: int,
    max_tiles: int,
) -> int:
    """Step groups until none are left or `max_tiles` tiles are done. Return how many tiles were."""
    state = schedule.state
    chunks = 0
    tiles = 0
    turn = 0
    while tiles < max_tiles:
        chunk, turn = take_chunk(schedule, thread, turn)
        if chunk < 0:
            break
        anchor = np.int64(groups.anchors[chunk])
        is_edited = state[EDITED_AT] == table.counters[REVISION]
        tiles += step_group(table, groups, plan, scratch, anchor, state[PHASE], is_edited)
        chunks += 1
    report_chunks(state, chunks, tiles)
    return tiles


@jit_inline
def _open_pass(table: TileTable, schedule: Schedule, groups: Groups) -> None:
    """List the awake groups, and share them out."""
    front = table.counters[FRONT]
    anchors = groups.anchors
    stop = table.counters[SLOT_LIMIT] + WORD_BYTES - 1
    count = 0
    for place in range(list_awake_slots(table.awake[front], 0, stop, anchors)):
        slot: Any = np.int64(anchors[place])
        if groups.masks[front, slot]:
            anchors[count] = slot
            count += 1
        else:  # Any tile has the flag when it is added, and it may never get a cell.
            table.tiles[slot].is_vacant = is_tile_empty(table, slot)
    share_out_chunks(schedule, count, min(useful_thread_count(schedule.state), max(count, 1)))


@jit_inline
def _count_cells(table: TileTable, buffer: int) -> int:
    """Return the population of one buffer."""
    population = 0
    for slot in range(table.counters[SLOT_LIMIT]):
        planes = table.cells[buffer, slot]
        for row in range(SIDE if table.is_used[slot] else 0):
            population += count_bits(occupied_cells(planes, row))
    return population


@jit_cached
def run_passes(
    table: TileTable,
    schedule: Schedule,
    groups: Groups,
    plan: Plan,
    scratch: Scratch,
    thread: int,
    passes: int,
    max_tiles: int,
) -> int:
    """Take part in passes as the thread of this number, and return how many the leader completed.

    The leader does as `lead_passes` does, with its `passes` and `max_tiles`. A worker does as
    `work_on_passes` does, and `max_tiles` limits it only in each pass. One function serves both,
    since each would take seconds to compile.
    """
    state = schedule.state
    done = 0
    latest_pass = -1
    spins = 0
    while done < passes:
        if thread:
            latest_pass, spins = wait_for_pass(state, latest_pass, spins)
            if latest_pass < 0:
                break
        elif not state[IS_OPEN]:
            _open_pass(table, schedule, groups)
        tiles = _step_groups(table, schedule, groups, plan, scratch, thread, max_tiles)
        if thread:
            spins = 0 if tiles else spins
            continue
        max_tiles -= tiles
        if not end_pass(table, state, max_tiles > 0):
            break
        if len(schedule.populations):
            front = table.counters[FRONT]
            schedule.populations[done, HALO - 1] = _count_cells(table, front)
            if not state[AWAKE_COUNT]:  # From now on the two buffers take turns.
                schedule.populations[done, HALO - 2] = _count_cells(table, 1 - front)
        done += 1
        max_tiles -= 1 + table.counters[SLOT_LIMIT] // _SLOTS_PER_TILE_TIME
        if max_tiles <= 0 or not state[AWAKE_COUNT]:
            break
    return done
