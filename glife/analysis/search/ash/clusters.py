"""Splitting settled ash into clusters and parts, with a cache of those that have been seen.

A *cluster* is a set of cells that no other cell ever comes within two cells of, such as a traffic
light, or it is a ship in flight. So a census splits it in the same way wherever it lies. A *part*
is a component of a cluster, as the census traces them, and is nearly always one object. Where the
census's result might depend on the phase or on the length of its pass, the whole cluster is one
*ambiguous* part. Parts are numbered as they are met, and Python identifies each one once.

A *packed* cell is the one integer y * ROW_STRIDE + x.
"""

from typing import NamedTuple

import numpy as np

from glife.analysis.objects.loops import ROW_STRIDE
from glife.analysis.objects.species import DEFAULT_MAX_PASS_GENERATIONS
from glife.analysis.search.ash.board import ENVELOPE, Board, Records, locate, tile_corner
from glife.analysis.search.ash.cell_lists import (
    CELLS,
    COMPONENTS,
    CURRENT,
    MAX_CELLS,
    Stepper,
    begin_run,
    find_period_and_shift,
    hash_cells,
    sort,
    step_list,
)
from glife.analysis.search.ash.ships import Flight, load_ship
from glife.core.grid import Ints
from glife.engine.tile_kernel import HALO, SIDE
from glife.system.compiling import jit_inline, jit_shared
from glife.system.intrinsics import lowest_bit

# The cache is emptied once it has this many parts, or this many members. One more soup can add a
# part and two members for each of its cells, and the arrays have room for that.
_MAX_PARTS = 2**14
_MAX_MEMBERS = 2**16
_MEMBER_CAPACITY = _MAX_MEMBERS + 2 * MAX_CELLS
_TABLE_SLOTS = 2 * _MEMBER_CAPACITY
_REACH = 2  # Cells that are no further apart than this, in x and in y, share a neighbour.

_ENTRY = np.dtype([("key", np.int64), ("start", np.int32), ("count", np.int32)])
_PART = np.dtype([("start", np.int64), ("end", np.int64), ("is_ambiguous", np.int64)])
_STATE = np.dtype(
    [
        ("part_count", np.int64),
        ("member_count", np.int64),
        ("new_cell_count", np.int64),
        ("found_count", np.int64),
    ]
)


class Clusters(NamedTuple):
    """The cache of clusters and parts, and the parts that have been found in the latest soups."""

    state: Records  # One `_STATE`.
    # A hash table of `_ENTRY`. A cluster has an even key, and a part an odd one. Each entry gives a
    # slice of `members`, which is empty if the entry is not in use.
    table: Records
    members: Ints  # The numbers of the parts of each entry.
    parts: Records  # A `_PART` for each number, with its slice of `new_cells`.
    new_cells: Ints  # The sorted, packed cells of the parts that Python has yet to identify.
    found: Ints  # The number of every part that has been found, in order.
    queue: Ints  # Working space.


def new_clusters() -> Clusters:
    """Return an empty cache."""
    return Clusters(
        state=np.zeros(1, _STATE),
        table=np.zeros(_TABLE_SLOTS, _ENTRY),
        members=np.zeros(_MEMBER_CAPACITY, np.int64),
        parts=np.zeros(_MAX_PARTS + MAX_CELLS, _PART),
        new_cells=np.zeros(2 * MAX_CELLS, np.int64),
        found=np.zeros(3 * MAX_CELLS, np.int64),
        queue=np.zeros(4 * MAX_CELLS, np.int64),
    )


def forget_clusters(clusters: Clusters) -> None:
    """Empty the cache, and forget the parts that have been found."""
    clusters.state[:] = 0
    clusters.table["count"] = 0


@jit_inline
def has_room_for_soup(clusters: Clusters) -> bool:
    """Return whether the arrays could take the parts of one more soup of MAX_CELLS cells."""
    state = clusters.state[0]
    return bool(
        state["part_count"] < _MAX_PARTS
        and state["member_count"] < _MAX_MEMBERS
        and state["new_cell_count"] + MAX_CELLS <= len(clusters.new_cells)
        and state["found_count"] + MAX_CELLS <= len(clusters.found)
    )


@jit_shared
def record_ash(board: Board, flight: Flight, stepper: Stepper, clusters: Clusters) -> bool:
    """Add the parts of a settled soup to those found, and return whether that could be done.

    The board's ENVELOPE must be drawn, and is erased.
    """
    if board.state[0]["population"] + flight.state[0]["population"] > MAX_CELLS:
        return False
    for index in range(flight.state[0]["ship_count"]):
        load_ship(flight.ships[index], flight, stepper)
        if not _record_cluster(clusters, stepper, flight.ships[index]["population"]):
            return False
    for slot in range(1, board.state[0]["tile_count"]):
        for row in range(SIDE):
            while board.words[ENVELOPE, slot, row]:
                word = board.words[ENVELOPE, slot, row]
                board.words[ENVELOPE, slot, row] = word & word - 1
                first = tile_corner(board, slot) + row * ROW_STRIDE + lowest_bit(word) - HALO
                population = _take_cluster(board, first, clusters.queue, stepper.lists[CELLS])
                if not (population and _record_cluster(clusters, stepper, population)):
                    return False
    return True


@jit_inline
def _take_cluster(board: Board, first: int, queue: Ints, cells: Ints) -> int:
    """Erase from the ENVELOPE the rest of the cluster that has the packed cell `first`.

    List its live cells in `cells` and return their number, or return 0 if it is too large.
    """
    width = 2 * _REACH + 1
    queue[0] = first
    queued = 1
    done = population = 0
    while done < queued:
        if queued + width**2 > len(queue):
            return 0
        cell = queue[done]
        done += 1
        place, row, bit = locate(cell)
        slot = board.slots[place]
        cells[population] = cell
        population += board.words[board.state[0]["front"], slot, row] >> bit & 1
        near = 0  # A bit for each of the cells within reach, in reading order.
        for dy in range(-_REACH, _REACH + 1):
            near |= _take_near_in_row(board, slot, row + dy, bit) << width * (dy + _REACH)
        while near:
            dy, dx = divmod(lowest_bit(near), width)
            near &= near - 1
            queue[queued] = cell + (dy - _REACH) * ROW_STRIDE + dx - _REACH
            queued += 1
    return population


@jit_inline
def _take_near_in_row(board: Board, slot: int, row: int, bit: int) -> int:
    """Erase the ENVELOPE's cells within reach of a bit of one row of a tile, and return their bits.

    The row and the cells may lie in a neighbouring tile.
    """
    tiles_down = int(row >= SIDE) - int(row < 0)
    row -= SIDE * tiles_down
    middle = 4 + 3 * tiles_down  # The direction of the tile that has the row.
    mask = 2 ** (2 * _REACH + 1) - 1 << bit - _REACH
    own = board.neighbours[slot, middle]
    near: int = board.words[ENVELOPE, own, row] & mask
    board.words[ENVELOPE, own, row] ^= near
    if bit < HALO + _REACH:
        west = board.neighbours[slot, middle - 1]
        near |= board.words[ENVELOPE, west, row] >> SIDE & mask
        board.words[ENVELOPE, west, row] &= ~(mask << SIDE)
    elif bit >= HALO + SIDE - _REACH:
        east = board.neighbours[slot, middle + 1]
        near |= board.words[ENVELOPE, east, row] << SIDE & mask
        board.words[ENVELOPE, east, row] &= ~(mask >> SIDE)
    return near >> bit - _REACH


@jit_inline
def _find_entry(table: Records, key: int) -> np.void:
    """Return the entry that has this key, or else the unused one where it belongs."""
    index = key >> 1 & _TABLE_SLOTS - 1
    while table[index]["count"] and table[index]["key"] != key:
        index = index + 1 & _TABLE_SLOTS - 1
    entry: np.void = table[index]
    return entry


@jit_shared
def _record_cluster(clusters: Clusters, stepper: Stepper, population: int) -> bool:
    """Add the parts of the stepper's CELLS to those found, and return whether that was done."""
    state = clusters.state[0]
    key = hash_cells(stepper.lists[CELLS, :population]) & ~1
    entry = _find_entry(clusters.table, key)
    if entry["count"]:
        for member in range(entry["start"], entry["start"] + entry["count"]):
            clusters.found[state["found_count"]] = clusters.members[member]
            state["found_count"] += 1
        return True
    period, _ = find_period_and_shift(stepper, population, DEFAULT_MAX_PASS_GENERATIONS)
    if not period:
        return False
    first_found = state["found_count"]
    if _trace_components(stepper, population, period):
        _record_components(clusters, stepper, population)
    else:
        _record_part(clusters, stepper.lists[CELLS, :population], True)
    _add_entry(clusters, key, clusters.found[first_found : state["found_count"]])
    return True


@jit_inline
def _add_entry(clusters: Clusters, key: int, part_numbers: Ints) -> None:
    """Add a cluster or a part to the cache."""
    state = clusters.state[0]
    entry = _find_entry(clusters.table, key)
    entry["key"] = key
    entry["start"] = state["member_count"]
    entry["count"] = len(part_numbers)
    for number in part_numbers:
        clusters.members[state["member_count"]] = number
        state["member_count"] += 1


@jit_inline
def _trace_components(stepper: Stepper, population: int, period: int) -> bool:
    """Run the CELLS, and leave the root of each one's component in COMPONENTS.

    Return whether that is what every pass of the census would find. It is, if the merges that leave
    no doubt are over as soon as those of the shortest such pass are, and there are no others.
    """
    # The census's first pass makes those merges for two generations. A longer period gets a pass of
    # many periods.
    certain_generations = 2 if period <= 2 else 3 * period
    begin_run(stepper, population)
    certain_count = 0
    for generation in range(certain_generations + period):
        if generation == certain_generations:
            certain_count = _count_components(stepper.parents[:population])
        step_list(stepper, True, generation >= certain_generations)
    is_certain = _count_components(stepper.parents[:population]) == certain_count
    for index in range(population):
        stepper.lists[COMPONENTS, index] = stepper.parents[stepper.lists[COMPONENTS, index]]
    return is_certain


@jit_inline
def _count_components(parents: Ints) -> int:
    """Point each member of a union-find forest at its root, and return the number of roots."""
    roots = 0
    for member in range(len(parents)):
        parents[member] = parents[parents[member]]  # A parent is never after its child.
        roots += parents[member] == member
    return roots


@jit_inline
def _record_components(clusters: Clusters, stepper: Stepper, population: int) -> None:
    """Record each traced component as a part."""
    lists = stepper.lists
    order = clusters.queue[:population]
    for index in range(population):
        order[index] = lists[COMPONENTS, index] * MAX_CELLS + index
    sort(order)
    size = 0
    for index in range(population):
        lists[CELLS, size] = lists[CURRENT, order[index] % MAX_CELLS]
        size += 1
        if index + 1 == population or order[index + 1] // MAX_CELLS != order[index] // MAX_CELLS:
            _record_part(clusters, lists[CELLS, :size], False)
            size = 0


@jit_shared
def _record_part(clusters: Clusters, cells: Ints, is_ambiguous: bool) -> None:
    """Add a part to those found. If it is new, number it and keep its sorted cells for Python."""
    state = clusters.state[0]
    found = clusters.found[state["found_count"] :][:1]
    state["found_count"] += 1
    key = hash_cells(cells) + 2 * is_ambiguous | 1
    entry = _find_entry(clusters.table, key)
    if entry["count"]:
        found[0] = clusters.members[entry["start"]]
        return
    found[0] = state["part_count"]
    state["part_count"] += 1
    _add_entry(clusters, key, found)
    part = clusters.parts[found[0]]
    part["is_ambiguous"] = is_ambiguous
    part["start"] = state["new_cell_count"]
    for cell in cells:
        clusters.new_cells[state["new_cell_count"]] = cell
        state["new_cell_count"] += 1
    part["end"] = state["new_cell_count"]
