"""Taking spaceships off the board while nothing can reach them, and putting them back in time.

A *group* is some cells that lie far from all others. A *ship* here is a group that repeats in
another place when it is alone, so it may be several spaceships of one velocity. A ship that is off
the board is *in flight*, and is modelled as a box that covers all its phases and moves at a
constant velocity. This is exact, because:

- a ship takes flight only if its box will never come near that of another in flight, and
- it is put back before anything on the board could reach it at the speed of light.

The board is *inspected* at regular intervals, and only then do ships leave it or come back. A
*packed* cell is the one integer y * ROW_STRIDE + x.
"""

from typing import NamedTuple

import numpy as np

from glife.analysis.objects.loops import ROW_STRIDE
from glife.analysis.objects.species import DEFAULT_MAX_PASS_GENERATIONS
from glife.analysis.search.ash.board import (
    ENVELOPE,
    MAX_TILES,
    Board,
    Box,
    Records,
    box_of_tile,
    erase_tile,
    list_cells,
    measure_changes,
    set_cell,
)
from glife.analysis.search.ash.cell_lists import (
    CELLS,
    CURRENT,
    MAX_CELLS,
    Stepper,
    begin_run,
    find_period_and_shift,
    hash_cells,
    step_list,
)
from glife.core.grid import Ints
from glife.engine.tile_kernel import DIRECTIONS, SIDE
from glife.system.compiling import jit_inline, jit_shared

INSPECTION_GENERATIONS = 32  # The interval between inspections.

# Cells that are 3 apart share no neighbour. The rest of this distance allows for rounding.
_SAFE_DISTANCE = 2.5
# The distance that parts groups. It is at most a tile's side, so a group's tiles touch.
_GROUP_DISTANCE = SIDE
# The most cells in a ship at generation 0. Each inspection allows one more, so a large ship is
# found in the end, and yet the reaction of a young soup is seldom tried.
_FIRST_MAX_SHIP_CELLS = 20
# Running groups alone may take so many steps of one cell, and so many more for each pass of one
# tile. Otherwise a replicator, which shows the same groups again and again, would take minutes.
_FREE_CELL_STEPS = 2**18
_CELL_STEPS_PER_TILE_STEP = 4
_MAX_PERIOD = DEFAULT_MAX_PASS_GENERATIONS
_MAX_SHIPS = 2**12
_SIGHTING_BUCKETS = 2**8
_BUCKET_SIZE = 4  # With one, two ships that shared a bucket would evict each other for ever.

_SHIP = np.dtype(
    [
        ("box", np.float64, 4),  # Where it would have been at generation 0.
        ("vx", np.float64),  # In cells a generation.
        ("vy", np.float64),
        ("period", np.int64),
        ("shift", np.int64),  # Its packed displacement in one period.
        ("generation", np.int64),  # When it took flight.
        ("start", np.int64),  # Where the cells that it had then are in `Flight.cells`.
        ("population", np.int64),
        ("safe_until", np.int64),  # Nothing can reach it by this generation.
    ]
)
_SIGHTING = np.dtype(
    [
        ("hash", np.int64),
        ("soup", np.int64),
        ("generation", np.int64),  # When the soup first had these cells, anywhere.
        ("tried_period", np.int64),  # They are no ship of this period or less.
    ]
)
_STATE = np.dtype([("soup", np.int64), ("ship_count", np.int64), ("population", np.int64)])


class Flight(NamedTuple):
    """The ships that are in flight."""

    state: Records  # One `_STATE`. Its "soup" is a serial number.
    ships: Records
    cells: Ints  # The ships' sorted, packed cells, end to end.
    sightings: Records  # A hash table of the groups that have been seen.
    group: Ints  # The slots of the tiles of the group in hand.


def new_flight() -> Flight:
    """Return the arrays for the ships in flight."""
    return Flight(
        state=np.zeros(1, _STATE),
        ships=np.zeros(_MAX_SHIPS, _SHIP),
        cells=np.zeros(MAX_CELLS, np.int64),
        sightings=np.zeros((_SIGHTING_BUCKETS, _BUCKET_SIZE), _SIGHTING),
        group=np.zeros(MAX_TILES, np.int64),
    )


@jit_inline
def forget_ships(flight: Flight, stepper: Stepper) -> None:
    """Make ready for another soup."""
    state = flight.state[0]
    state["soup"] += 1
    state["ship_count"] = state["population"] = stepper.cell_steps[0] = 0


@jit_inline
def _box_of(record: np.void) -> Box:
    """Return the box of a tile or a ship."""
    box = record["box"]
    return box[0], box[1], box[2], box[3]


@jit_inline
def _box_at(ship: np.void, generation: int) -> Box:
    """Return a ship's box in some generation."""
    left, top, right, bottom = _box_of(ship)
    dx = ship["vx"] * generation
    dy = ship["vy"] * generation
    return left + dx, top + dy, right + dx, bottom + dy


@jit_inline
def _distance(one: Box, other: Box) -> float:
    """Return the distance between two boxes, in a king's moves. It is negative if they overlap."""
    return max(one[0] - other[2], other[0] - one[2], one[1] - other[3], other[1] - one[3])


@jit_shared
def _will_meet(moving: Box, vx: float, vy: float, fixed: Box) -> bool:
    """Return whether a box with this velocity is, or ever will be, near one that stands still."""
    earliest = 0.0
    latest = np.inf
    for axis in range(2):
        speed = vy if axis else vx
        # They are near along this axis while the distance moved is between these.
        least = fixed[axis] - moving[axis + 2] - _SAFE_DISTANCE
        most = fixed[axis + 2] - moving[axis] + _SAFE_DISTANCE
        if speed:
            earliest = max(earliest, min(least / speed, most / speed))
            latest = min(latest, max(least / speed, most / speed))
        elif not least <= 0 <= most:
            return False
    return earliest <= latest


@jit_shared
def take_ships(board: Board, flight: Flight, stepper: Stepper, generation: int) -> bool:
    """Take the ships that have a clear path off a measured board. Return whether there were any."""
    state = flight.state[0]
    first_count: int = state["ship_count"]
    max_cells = _FIRST_MAX_SHIP_CELLS + generation // INSPECTION_GENERATIONS
    for index in range(board.state[0]["changed_count"]):
        slot = board.changed[index]
        tile = board.tiles[slot]
        if tile["grouped_at"] == generation or not 0 < tile["population"] <= max_cells:
            continue
        tile_count, population = _find_group(board, slot, generation, flight.group)
        room = min(max_cells, MAX_CELLS - state["population"])
        if 0 < population <= room and state["ship_count"] < _MAX_SHIPS:
            _take_if_ship(board, flight, stepper, generation, flight.group[:tile_count])
    return bool(state["ship_count"] > first_count)


@jit_inline
def _find_group(board: Board, first: int, generation: int, group: Ints) -> tuple[int, int]:
    """List the tiles of a tile's group in `group`, and return their number and their population.

    The population is given as 0 if some tile has not changed, since the group is then no ship.
    """
    group[0] = first
    board.tiles[first]["grouped_at"] = generation
    tile_count = 1
    done = population = 0
    is_all_changed = True
    while done < tile_count:
        slot = group[done]
        done += 1
        population += board.tiles[slot]["population"]
        box = _box_of(board.tiles[slot])
        for direction in range(DIRECTIONS):
            neighbour = board.neighbours[slot, direction]
            tile = board.tiles[neighbour]
            if not tile["population"] or tile["grouped_at"] == generation:
                continue
            if _distance(box, _box_of(tile)) > _GROUP_DISTANCE:
                continue
            if tile["is_changed"]:
                tile["grouped_at"] = generation
                group[tile_count] = neighbour
                tile_count += 1
            else:
                is_all_changed = False
    return tile_count, population if is_all_changed else 0


@jit_inline
def _take_if_ship(
    board: Board, flight: Flight, stepper: Stepper, generation: int, group: Ints
) -> None:
    """Take a group's tiles off the board, if they hold a ship that has a clear path."""
    state = flight.state[0]
    cells = stepper.lists[CELLS]
    population = 0
    for slot in group:
        population = list_cells(board, slot, cells, population)
    period, shift = _try_as_ship(board, flight, stepper, generation, population)
    if not shift:
        return
    ship = flight.ships[state["ship_count"]]
    ship["period"] = period
    ship["shift"] = shift
    ship["generation"] = ship["safe_until"] = generation
    ship["start"] = state["population"]
    ship["population"] = population
    _measure_path(ship, stepper)
    if _has_clear_path(ship, board, flight, group):
        for index in range(population):
            flight.cells[ship["start"] + index] = cells[index]
        state["ship_count"] += 1
        state["population"] += population
        for slot in group:
            erase_tile(board, slot)


@jit_inline
def _try_as_ship(
    board: Board, flight: Flight, stepper: Stepper, generation: int, population: int
) -> tuple[int, int]:
    """Return the period and the shift of the stepper's CELLS. The shift is 0 if none is found.

    Running every group alone would cost more than the soup does. So a group is run only if the soup
    has had the same cells before, and for no longer than the time since then.
    """
    sighting = _record_sighting(flight, hash_cells(stepper.lists[CELLS, :population]), generation)
    allowed_steps = _FREE_CELL_STEPS + _CELL_STEPS_PER_TILE_STEP * board.state[0]["tile_steps"]
    affordable = (allowed_steps - stepper.cell_steps[0]) // population
    max_period = min(generation - sighting["generation"], affordable)
    # Many short tries would use up the steps that one long enough needs.
    is_too_short = max_period < max(2 * sighting["tried_period"], INSPECTION_GENERATIONS)
    if is_too_short or sighting["tried_period"] == _MAX_PERIOD:
        return 0, 0
    max_period = min(max_period, _MAX_PERIOD)
    period, shift = find_period_and_shift(stepper, population, max_period)
    if not shift:
        sighting["tried_period"] = _MAX_PERIOD if period else max_period
    return period, shift


@jit_inline
def _record_sighting(flight: Flight, group_hash: int, generation: int) -> np.void:
    """Return the soup's record of a group. A new one replaces the oldest in its bucket."""
    soup = flight.state[0]["soup"]
    bucket = flight.sightings[group_hash & _SIGHTING_BUCKETS - 1]
    oldest: np.void = bucket[0]
    for index in range(len(bucket)):
        sighting: np.void = bucket[index]
        if sighting["hash"] == group_hash and sighting["soup"] == soup:
            return sighting
        if (sighting["soup"], sighting["generation"]) < (oldest["soup"], oldest["generation"]):
            oldest = sighting
    oldest["hash"] = group_hash
    oldest["soup"] = soup
    oldest["generation"] = generation
    oldest["tried_period"] = 0
    return oldest


@jit_inline
def _measure_path(ship: np.void, stepper: Stepper) -> None:
    """Work out the velocity and the box of a ship whose cells are the stepper's CELLS."""
    dy = (ship["shift"] + ROW_STRIDE // 2) // ROW_STRIDE
    ship["vx"] = (ship["shift"] - dy * ROW_STRIDE) / ship["period"]
    ship["vy"] = dy / ship["period"]
    left = top = np.inf
    right = bottom = -np.inf
    begin_run(stepper, ship["population"])
    for generation in range(ship["generation"] + 1, ship["generation"] + ship["period"] + 1):
        population = step_list(stepper, False, False)
        for cell in stepper.lists[CURRENT, :population]:
            x = (cell & ROW_STRIDE - 1) - ship["vx"] * generation
            y = (cell >> 32) - ship["vy"] * generation
            left, right = min(left, x), max(right, x)
            top, bottom = min(top, y), max(bottom, y)
    box = ship["box"]
    box[0], box[1], box[2], box[3] = left, top, right, bottom


@jit_inline
def _has_clear_path(ship: np.void, board: Board, flight: Flight, group: Ints) -> bool:
    """Return whether a ship will miss those in flight, and the cells outside its group of tiles.

    The second only saves time, since a ship would be put back before it reached them.
    """
    for index in range(flight.state[0]["ship_count"]):
        if _may_collide(ship, group, board, flight.ships[index]):
            return False
    box = _box_at(ship, ship["generation"])
    for slot in range(1, board.state[0]["tile_count"]):
        tile = board.tiles[slot]
        if not tile["population"]:
            continue
        # Cells that change may be gone by the time that the ship comes.
        vx, vy = (0.0, 0.0) if tile["is_changed"] else (ship["vx"], ship["vy"])
        if _will_meet(box, vx, vy, _box_of(tile)):
            is_own = False
            for own in group:
                is_own |= own == slot
            if not is_own:
                return False
    return True


@jit_inline
def _may_collide(ship: np.void, group: Ints, board: Board, other: np.void) -> bool:
    """Return whether a ship, which is in this group of tiles, may come near one in flight."""
    other_box = _box_at(other, ship["generation"])
    vx = ship["vx"] - other["vx"]
    vy = ship["vy"] - other["vy"]
    if not _will_meet(_box_at(ship, ship["generation"]), vx, vy, other_box):
        return False
    if vx or vy:
        return True
    # The box of a few scattered gliders may hold another for ever, so look at each tile. In a frame
    # that moves with the ship, its cells spread by at most 2 in each generation of its period.
    for slot in group:
        if _distance(_box_of(board.tiles[slot]), other_box) <= 2 * ship["period"] + _SAFE_DISTANCE:
            return True
    return False


@jit_shared
def put_back_ships(board: Board, flight: Flight, stepper: Stepper, generation: int) -> bool:
    """Put back the ships that might be reached by the next inspection. Return whether any were.

    The board must be measured, and is left so.
    """
    state = flight.state[0]
    first_count: int = state["ship_count"]
    next_inspection = generation + INSPECTION_GENERATIONS
    index = 0
    while index < state["ship_count"]:
        ship = flight.ships[index]
        if ship["safe_until"] < next_inspection:
            ship["safe_until"] = generation + _safe_generations(ship, board, generation)
        if ship["safe_until"] >= next_inspection:
            index += 1
            continue
        _put_back(ship, board, flight, stepper, generation)
        _remove_ship(flight, index)
        # What this ship collides with may reach the others sooner than had been reckoned.
        for other in range(state["ship_count"]):
            flight.ships[other]["safe_until"] = generation
        index = 0
    return bool(state["ship_count"] < first_count)


@jit_inline
def _safe_generations(ship: np.void, board: Board, generation: int) -> int:
    """Return for how long nothing on the board can reach a ship, even at the speed of light."""
    box = _box_at(ship, generation)
    distance = float(ROW_STRIDE)
    for slot in range(1, board.state[0]["tile_count"]):
        tile = board.tiles[slot]
        if tile["population"]:
            distance = min(distance, _distance(box, _box_of(tile)))
    closing_speed = 1 + max(abs(ship["vx"]), abs(ship["vy"]))
    return int((distance - _SAFE_DISTANCE) / closing_speed)


@jit_inline
def load_ship(ship: np.void, flight: Flight, stepper: Stepper) -> None:
    """Make the cells with which a ship took flight the stepper's CELLS."""
    for index in range(ship["population"]):
        stepper.lists[CELLS, index] = flight.cells[ship["start"] + index]


@jit_inline
def _put_back(
    ship: np.void, board: Board, flight: Flight, stepper: Stepper, generation: int
) -> None:
    """Draw a ship on the board, as it is in this generation."""
    periods, phase = divmod(generation - ship["generation"], ship["period"])
    population = ship["population"]
    load_ship(ship, flight, stepper)
    begin_run(stepper, population)
    for _ in range(phase):
        population = step_list(stepper, False, False)
    for cell in stepper.lists[CURRENT, :population]:
        set_cell(board, cell + periods * ship["shift"])
    measure_changes(board)


@jit_inline
def _remove_ship(flight: Flight, index: int) -> None:
    """Remove a ship from those in flight, and close the gaps that it leaves in the arrays."""
    state = flight.state[0]
    population = flight.ships[index]["population"]
    state["ship_count"] -= 1
    state["population"] -= population
    for cell in range(flight.ships[index]["start"], state["population"]):
        flight.cells[cell] = flight.cells[cell + population]
    for later in range(index, state["ship_count"]):
        flight.ships[later] = flight.ships[later + 1]
        flight.ships[later]["start"] -= population


@jit_inline
def will_any_ship_hit(board: Board, flight: Flight, generation: int) -> bool:
    """Return whether the path of any ship in flight comes near the board's ENVELOPE."""
    ship_count = flight.state[0]["ship_count"]
    for slot in range(1, board.state[0]["tile_count"] if ship_count else 0):
        box = box_of_tile(board, ENVELOPE, slot)
        for index in range(ship_count if box[0] <= box[2] else 0):
            ship = flight.ships[index]
            if _will_meet(_box_at(ship, generation), ship["vx"], ship["vy"], box):
                return True
    return False
