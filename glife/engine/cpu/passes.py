"""Running passes over the awake tiles, on one thread or several.

`layout` explains tiles, passes and flags, `table` explains slots, buffers and waking, and `codegen`
explains kernels. `counting` explains tallies.
A rule's *phase* is the generation's parity if its period is 2, and otherwise 0.

Thread 0 is the *leader*, which opens and closes each pass. The others are *workers*. The slots are
cut into *chunks*, and each thread has a *queue* of neighbouring chunks, the same in every pass, so
that its tiles stay in its own cache. It takes chunks from the front of its queue, and then steals
from the backs of the others. The leader never waits for a worker to arrive, but only for the chunks
that have been taken, so a worker that has no core costs little.
"""

import ctypes
import functools
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints
from glife.engine.cpu.counting import TALLY_WORDS
from glife.engine.cpu.edges import fill_edge_frames, wake_around
from glife.engine.cpu.layout import (
    CACHE_LINE_BYTES,
    CENTRE,
    CHANGED,
    DIRECTIONS,
    FRAME,
    HALO,
    SIDE,
    VACANT,
    WORD_BYTES,
    aligned_zeros,
)
from glife.engine.cpu.table import (
    FRONT,
    IS_FULL,
    REVISION,
    SLOT_LIMIT,
    TILE_COUNT,
    TileTable,
    free_vacant_tiles,
)
from glife.system.atomics import fetch_add, load_acquire, spin_pause, store_release
from glife.system.compiling import jit_cached, jit_inline
from glife.system.intrinsics import address_of, call_address, prefetch

# The indices of a schedule's `state`. Python sets these:
INNER_KERNEL = 0  # The addresses of the kernels.
EDGE_KERNEL = 1
PERIOD = 2  # The number of phases.
MAX_CHUNK_SLOTS = 3
MIN_TILES_PER_THREAD = 4  # A pass uses no more threads than give each so many awake tiles.
THREADS = 5  # How many threads there are now, with the leader.
LENGTH = 6  # The generations in a pass.
PHASE = 7  # The phase in which the next pass starts.
_YIELD_FUNCTION = 8  # The address of the system's call that offers the core to another thread.
# The leader sets these:
LAST_LENGTH = 9  # The same two for the last pass. Tiles can sleep only through one that is alike.
_LAST_PHASE = 10
IS_OPEN = 11  # 1 while a pass is unfinished.
AWAKE_COUNT = 12  # How many tiles the last pass stepped.
_CHUNK_SLOTS = 13
_CHUNK_COUNT = 14
_QUEUE_COUNT = 15
_PASSES_SINCE_FREEING = 16
EDITED_AT = 17  # Under a long-range rule, the revision of the last edit. Python sets it.
# Several threads use these, so each pair has cache lines of its own.
_SHARED_PASSES = 32  # How many passes the workers have been called to.
MUST_STOP = 33  # 1 when the workers must return.
_FINISHED = 48  # The chunks that are done in its low half, and their awake tiles in its high half.
_STATE_SIZE = 64

# A queue is one word, with its first chunk in the low half and its end in the high.
_HALF_WORD = 32
_LOW_HALF = 2**_HALF_WORD - 1
_QUEUE_STRIDE = 16  # The words from one queue to the next. Caches fetch lines in pairs.
_CHUNKS_PER_QUEUE = 16  # Enough for stealing to even out the work.
_CHUNK_SLOTS_LIMIT = 2048  # The most that `MAX_CHUNK_SLOTS` can be.
_PASSES_PER_FREEING = 64
_PLANE_BYTES = SIDE * WORD_BYTES
_CACHED_BYTES = 2**17  # A buffer this small stays in one core's cache, and needs no prefetching.
_PREFETCH_DISTANCE = 2  # How many tiles ahead the cells are fetched. Records are twice as far.
_MAX_SPINS = 2**14  # A thread that has waited so long, under a millisecond, returns to Python.
_SPINS_PER_YIELD = 2**7  # A few microseconds.


class Schedule(NamedTuple):
    """The state of the passes over one table, which the threads share."""

    state: Ints
    queues: Ints
    listed_slots: NDArray[np.uint32]  # Each thread's list of the awake slots in a chunk.
    listed_flags: Ints  # The flags from stepping each of those.
    edge_frames: Ints  # Each thread's room for `fill_edge_frames`.
    tallies: Ints  # Each thread's, for kernels that count.
    # A row for each pass of one call of `lead_passes`, which ends with the populations after its
    # generations. There are no rows unless they are counted.
    populations: Ints

    @staticmethod
    def allocate(threads: int, planes: int, counted_passes: int = 0) -> "Schedule":
        """Return a schedule for up to so many threads, and tiles of so many planes.

        It has room for the populations of `counted_passes`.
        """
        state = aligned_zeros((_STATE_SIZE,), np.int64)
        state[_YIELD_FUNCTION] = _yield_function_address()
        return Schedule(
            state,
            aligned_zeros((threads * _QUEUE_STRIDE,), np.int64),
            aligned_zeros((threads, _CHUNK_SLOTS_LIMIT), np.uint32),
            aligned_zeros((threads, _CHUNK_SLOTS_LIMIT), np.int64),
            aligned_zeros((threads, 1 + planes, FRAME), np.int64),
            aligned_zeros((threads, TALLY_WORDS), np.int64),
            np.zeros((counted_passes, HALO), np.int64),
        )

    def wake_all(self) -> None:
        """Drop any unfinished pass, and make the next step every tile. No worker may be busy."""
        self.queues[:] = 0
        self.state[IS_OPEN] = 0
        self.state[LAST_LENGTH] = 0


@functools.cache
def _yield_function_address() -> int | None:
    """Return the address of the system's call that offers the core to another thread."""
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value


@jit_inline
def _spin(state: Ints, spins: int) -> None:
    """Wait a moment, after so many earlier `spins` of the same wait."""
    if spins % _SPINS_PER_YIELD < _SPINS_PER_YIELD - 1:
        spin_pause()
    else:  # The thread that this one waits for may be waiting for its core.
        call_address(state[_YIELD_FUNCTION], (0,))


@jit_inline
def list_awake_slots(awake: NDArray[np.uint8], start: int, stop: int, out: Any) -> int:
    """Move the flags of a range of slots to the list `out`, and return its length."""
    words = awake.view(np.int64)
    count = 0
    for place in range(start // WORD_BYTES, min(stop // WORD_BYTES, len(words))):
        word = words[place]
        if word:
            words[place] = 0
            for byte in range(WORD_BYTES):
                out[count] = place * WORD_BYTES + byte
                count += word >> 8 * byte & 1
    return count


@jit_inline
def _prefetch_frame(tile: Any, front: int, back: int, tile_bytes: int) -> None:
    """Start loading what stepping a tile will read and write, from the buffers at two addresses."""
    neighbours = tile.neighbours
    for plane in range(0, tile_bytes, _PLANE_BYTES):
        last_line = plane + _PLANE_BYTES - CACHE_LINE_BYTES
        for column in range(3):
            prefetch(front + neighbours[column] * tile_bytes + last_line)
            prefetch(front + neighbours[6 + column] * tile_bytes + plane)
            beside = front + neighbours[3 + column] * tile_bytes + plane
            for line in range(0, _PLANE_BYTES, CACHE_LINE_BYTES):
                prefetch(beside + line)
        for line in range(0, _PLANE_BYTES, CACHE_LINE_BYTES):
            prefetch(back + neighbours[CENTRE] * tile_bytes + plane + line)


@jit_inline
def _step_tiles(
    table: TileTable, state: Ints, slots: Any, out: Any, edge_frames: Ints, tally: Ints
) -> None:
    """Step the tiles in these slots, and write their flags to `out`."""
    tiles = table.tiles
    front = address_of(table.cells[table.counters[FRONT]])
    back = address_of(table.cells[1 - table.counters[FRONT]])
    tile_bytes = table.cells.shape[2] * _PLANE_BYTES
    pass_arguments = state[LENGTH], state[PHASE], address_of(edge_frames), address_of(tally)
    count = len(slots)
    is_cached = state[_QUEUE_COUNT] == 1 and table.counters[SLOT_LIMIT] * tile_bytes < _CACHED_BYTES
    prefetched = 0 if is_cached else count
    for place in range(0 if is_cached else -2 * _PREFETCH_DISTANCE, count):
        if place + 2 * _PREFETCH_DISTANCE < prefetched:
            prefetch(address_of(tiles[slots[place + 2 * _PREFETCH_DISTANCE]].neighbours))
        if 0 <= place + _PREFETCH_DISTANCE < prefetched:
            _prefetch_frame(tiles[slots[place + _PREFETCH_DISTANCE]], front, back, tile_bytes)
        if place < 0:
            continue
        tile = tiles[slots[place]]
        kernel = state[INNER_KERNEL]
        if tile.is_edge:
            kernel = state[EDGE_KERNEL]
            fill_edge_frames(table, np.int64(slots[place]), edge_frames)  # type: ignore[arg-type]
        neighbours = address_of(tile.neighbours)
        out[place] = call_address(kernel, (front, back, neighbours, *pass_arguments))


@jit_inline
def _wake_tiles(table: TileTable, slots: Any, all_flags: Any) -> None:
    """Record what stepping the tiles in these slots did, and wake those that the changes reach."""
    back = 1 - table.counters[FRONT]
    revision = table.counters[REVISION] + 1
    awake = table.awake[back]
    for place in range(len(slots)):
        slot = slots[place]
        flags = all_flags[place]
        tile = table.tiles[slot]
        tile.is_vacant = flags & VACANT != 0
        if not flags & CHANGED:
            continue
        tile.changed_at = revision
        # The flags are too irregular to branch on, so one that is clear wakes this tile again.
        lowest = slot
        for direction in range(DIRECTIONS):
            neighbour = np.uint32(tile.neighbours[direction])
            woken = neighbour if flags >> direction & 1 else slot
            awake[woken] = 1
            lowest = min(lowest, woken)
        if not lowest or tile.is_edge:
            wake_around(table, back, np.int64(slot), flags)  # type: ignore[arg-type]


@jit_inline
def _step_chunk(table: TileTable, schedule: Schedule, thread: int, chunk: int) -> int:
    """Step a chunk's awake tiles and wake those that they reach. Return how many were stepped."""
    state = schedule.state
    slots = schedule.listed_slots[thread]
    flags = schedule.listed_flags[thread]
    awake = table.awake[table.counters[FRONT]]
    start = chunk * state[_CHUNK_SLOTS]
    count = list_awake_slots(awake, start, start + state[_CHUNK_SLOTS], slots)
    # Nothing waits for a kernel's flags, so the processor can begin a tile before the last ends.
    edge_frames = schedule.edge_frames[thread]
    _step_tiles(table, state, slots[:count], flags, edge_frames, schedule.tallies[thread])
    _wake_tiles(table, slots[:count], flags)
    return count


@jit_inline
def _take_from_queue(queues: Ints, queue: int, is_own: bool) -> int:
    """Take the first chunk of one's own queue or the last of another's, or else return -1."""
    word = load_acquire(queues, queue * _QUEUE_STRIDE)
    if word & _LOW_HALF < word >> _HALF_WORD:
        word = fetch_add(queues, queue * _QUEUE_STRIDE, 1 if is_own else -1 << _HALF_WORD)
    first = word & _LOW_HALF
    end = word >> _HALF_WORD
    if first >= end:
        return -1
    return first if is_own else end - 1


@jit_inline
def take_chunk(schedule: Schedule, thread: int, turn: int) -> tuple[int, int]:
    """Return a thread's next chunk, or -1 if it is to stop, and the `turn` for its next call.

    `turn` is how many queues it has found empty in this pass.
    """
    queue_count = schedule.state[_QUEUE_COUNT]
    while max(thread, turn) < queue_count and not load_acquire(schedule.state, MUST_STOP):
        chunk = _take_from_queue(schedule.queues, (thread + turn) % queue_count, turn == 0)
        if chunk >= 0:
            return chunk, turn
        turn += 1
    return -1, turn


@jit_inline
def report_chunks(state: Ints, chunks: int, tiles: int) -> None:
    """Tell the leader that so many more chunks are done, which had so many awake tiles."""
    if chunks:
        fetch_add(state, _FINISHED, chunks + (tiles << _HALF_WORD))


@jit_cached
def _step_chunks(table: TileTable, schedule: Schedule, thread: int, max_tiles: int) -> int:
    """Step chunks until none are left or `max_tiles` tiles are done. Return how many tiles were."""
    chunks = 0
    tiles = 0
    turn = 0
    while tiles < max_tiles:
        chunk, turn = take_chunk(schedule, thread, turn)
        if chunk < 0:
            break
        tiles += _step_chunk(table, schedule, thread, chunk)
        chunks += 1
    report_chunks(schedule.state, chunks, tiles)
    return tiles


@jit_inline
def useful_thread_count(state: Ints) -> int:
    """Return how many threads a pass can keep busy, if it is like the last."""
    return min(max(state[AWAKE_COUNT] // state[MIN_TILES_PER_THREAD], 1), state[THREADS])


@jit_inline
def share_out_chunks(schedule: Schedule, chunk_count: int, queue_count: int) -> None:
    """Start a pass of so many chunks, and call the workers if it has more than one queue."""
    state = schedule.state
    state[_CHUNK_COUNT] = chunk_count
    state[_QUEUE_COUNT] = queue_count
    state[_FINISHED] = 0
    state[IS_OPEN] = 1
    for queue in range(queue_count):
        first = chunk_count * queue // queue_count
        end = chunk_count * (queue + 1) // queue_count
        store_release(schedule.queues, queue * _QUEUE_STRIDE, first + (end << _HALF_WORD))
    if queue_count > 1:
        store_release(state, _SHARED_PASSES, state[_SHARED_PASSES] + 1)


@jit_inline
def _open_pass(table: TileTable, schedule: Schedule) -> None:
    """Cut the slots into the chunks of a new pass, and share them out."""
    state = schedule.state
    slot_limit = table.counters[SLOT_LIMIT]
    awake = table.awake[table.counters[FRONT]]
    awake[0] = 0  # The missing tiles are never stepped.
    if state[LENGTH] != state[LAST_LENGTH] or state[PHASE] != state[_LAST_PHASE]:
        for slot in range(slot_limit):
            awake[slot] = table.is_used[slot]
        state[AWAKE_COUNT] = table.counters[TILE_COUNT]
        state[LAST_LENGTH] = state[LENGTH]
        state[_LAST_PHASE] = state[PHASE]
    queue_count = useful_thread_count(state)
    wanted_slots = (
        slot_limit // (queue_count * _CHUNKS_PER_QUEUE) if queue_count > 1 else slot_limit
    )
    chunk_slots = min(wanted_slots, state[MAX_CHUNK_SLOTS], _CHUNK_SLOTS_LIMIT - 1)
    chunk_slots = (chunk_slots // WORD_BYTES + 1) * WORD_BYTES
    state[_CHUNK_SLOTS] = chunk_slots
    share_out_chunks(schedule, -(-slot_limit // chunk_slots), queue_count)


@jit_inline
def _wait_for_chunks(state: Ints, max_spins: int) -> bool:
    """Wait a little for the workers to finish the pass, and return whether it is finished."""
    for spins in range(max_spins):
        if load_acquire(state, _FINISHED) & _LOW_HALF == state[_CHUNK_COUNT]:
            return True
        _spin(state, spins)
    return False


@jit_inline
def _close_pass(table: TileTable, state: Ints) -> None:
    """Make a finished pass's cells the present ones, and from time to time free tiles."""
    counters = table.counters
    state[IS_OPEN] = 0
    state[AWAKE_COUNT] = state[_FINISHED] >> _HALF_WORD
    state[PHASE] = (state[PHASE] + state[LENGTH]) % state[PERIOD]
    state[_PASSES_SINCE_FREEING] += 1
    counters[FRONT] = 1 - counters[FRONT]
    counters[REVISION] += 1
    is_nearly_full = len(table.tiles) - counters[TILE_COUNT] < state[AWAKE_COUNT]
    is_due = state[_PASSES_SINCE_FREEING] >= _PASSES_PER_FREEING
    if is_due or is_nearly_full or not state[AWAKE_COUNT]:
        state[_PASSES_SINCE_FREEING] = 0
        free_vacant_tiles(table)


@jit_inline
def end_pass(table: TileTable, state: Ints, may_wait: bool) -> bool:
    """Close the pass if it is finished and had room for every tile, and return whether it was."""
    if not _wait_for_chunks(state, _MAX_SPINS if may_wait else 1) or table.counters[IS_FULL]:
        return False
    _close_pass(table, state)
    return True


@jit_inline
def _sum_tallies(tallies: Ints, out: Ints) -> None:
    """Write the populations of the pass that has just ended to `out`."""
    for generation in range(HALO):
        population = 0
        for thread in range(len(tallies)):
            population += tallies[thread, generation]
        out[generation] = population


@jit_cached
def lead_passes(table: TileTable, schedule: Schedule, passes: int, max_tiles: int) -> int:
    """Run up to so many passes as the leader, and return how many were completed.

    It returns early when it has stepped about `max_tiles` tiles, when a worker keeps it waiting,
    when the table is full, or after a pass with no tile awake. The next call continues any
    unfinished pass.
    """
    state = schedule.state
    tiles_left = max_tiles
    leader: Any = np.int64(0)  # For a literal 0, numba would compile `_step_chunks` again.
    for done in range(passes):
        if not state[IS_OPEN]:
            _open_pass(table, schedule)
        tiles_left -= _step_chunks(table, schedule, leader, tiles_left)
        if not end_pass(table, state, tiles_left > 0):
            return done
        if len(schedule.populations):
            _sum_tallies(schedule.tallies, schedule.populations[done])
        tiles_left -= 1 + table.counters[SLOT_LIMIT] // _CHUNK_SLOTS_LIMIT  # Reading the flags.
        if tiles_left <= 0 or not state[AWAKE_COUNT]:
            return done + 1
    return passes


@jit_inline
def wait_for_pass(state: Ints, last_pass: int, spins: int) -> tuple[int, int]:
    """Return the number of a pass after `last_pass`, or -1 if the worker is to stop or to rest.

    `spins` is how long it has waited since it last had work. The new figure is returned too.
    """
    while spins < _MAX_SPINS and not load_acquire(state, MUST_STOP):
        latest_pass = load_acquire(state, _SHARED_PASSES)
        spins += 1
        if latest_pass != last_pass:
            return latest_pass, spins
        _spin(state, spins)
    return -1, spins


@jit_cached
def work_on_passes(table: TileTable, schedule: Schedule, thread: int) -> None:
    """Take part in passes as a worker, until told to stop or none has come for a while."""
    latest_pass = -1
    spins = 0
    while True:
        latest_pass, spins = wait_for_pass(schedule.state, latest_pass, spins)
        if latest_pass < 0:
            return
        if _step_chunks(table, schedule, thread, len(table.tiles)):
            spins = 0
