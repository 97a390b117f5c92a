"""The compiled loop that runs soups until they settle, and records their parts.

A soup has *settled* when its board repeats, and no ship that has been taken off the board will come
near it. `board`, `ships` and `clusters` explain the terms.
"""

from glife.analysis.objects.separate import MIN_BUDGET_CELL_STEPS
from glife.analysis.objects.settling import MAX_SETTLING_GENERATIONS, SMALL_PATTERN_CELLS
from glife.analysis.objects.species import MAX_PASS_GENERATIONS
from glife.analysis.search.ash.board import (
    Board,
    find_period,
    forget_changes,
    load_soup,
    measure_changes,
    step,
    wake_all,
)
from glife.analysis.search.ash.cell_lists import Stepper
from glife.analysis.search.ash.clusters import Clusters, has_room_for_soup, record_ash
from glife.analysis.search.ash.ships import (
    INSPECTION_GENERATIONS,
    Flight,
    forget_ships,
    put_back_ships,
    take_ships,
    will_any_ship_hit,
)
from glife.core.grid import Ints
from glife.engine.tile_kernel import HALO
from glife.system.compiling import jit_cached, jit_pasted

# The outcomes of a soup.
SETTLED = 0  # Its parts have been recorded.
GROWING = 1  # It reached a limit while its population was rising.
STEADY = 2  # It reached a limit with no such rise. It may be chaotic, or have a very large ship.
NEEDS_CENSUS = 3  # It repeats, but only a census can count it.

# The most passes of one tile that a soup may take, which stops guns and replicators early. Of
# 390,000 soups of Life and Pedestrian Life, none that settled took over 34,000. The limits on
# generations and population are those of the census.
MAX_TILE_STEPS = 2**19
# A population is rising if it has set a record in the second half of the run. Each record must
# beat the last by this factor.
_RECORD_FACTOR = 1.125
# A call returns after so many passes of one tile, so that Python can handle Ctrl+C.
_TILE_STEPS_PER_CALL = 2**20
# The board's hash is kept for a while, to see whether it comes back. It is kept for this many
# generations, which catches period 3, and for a quarter of those that have been run.
_MIN_CHECKPOINT_GENERATIONS = 3 * INSPECTION_GENERATIONS


@jit_cached
def run_soups(
    soups: Ints,
    board: Board,
    flight: Flight,
    stepper: Stepper,
    clusters: Clusters,
    outcomes: Ints,
    part_counts: Ints,
) -> int:
    """Run the first few soups, and return how many. Each is a word for each of its rows.

    Write each one's outcome, and the number of parts that it added to `clusters.found`. This stops
    after a STEADY soup, which is left on the board, and when `clusters` is nearly full.
    """
    state = clusters.state[0]
    done = tile_steps = 0
    while done < len(soups) and tile_steps < _TILE_STEPS_PER_CALL and has_room_for_soup(clusters):
        load_soup(board, soups[done])
        forget_ships(flight, stepper)
        outcome = _run_until_settled(board, flight, stepper)
        first_found = state["found_count"]
        if outcome == SETTLED and not record_ash(board, flight, stepper, clusters):
            outcome = NEEDS_CENSUS
            state["found_count"] = first_found
        outcomes[done] = outcome
        part_counts[done] = state["found_count"] - first_found
        tile_steps += board.state[0]["tile_steps"]
        done += 1
        if outcome == STEADY:
            break
    return done


@jit_pasted
def _run_until_settled(board: Board, flight: Flight, stepper: Stepper) -> int:
    """Run the soup on the board, and return its outcome. If it settles, the ENVELOPE is drawn."""
    state = board.state[0]
    generation = record_generation = record_population = 0
    checkpoint_hash = checkpoint_generation = next_checkpoint = 0
    while generation < MAX_SETTLING_GENERATIONS and state["tile_steps"] < MAX_TILE_STEPS:
        step(board, INSPECTION_GENERATIONS // HALO, HALO)
        generation += INSPECTION_GENERATIONS
        measure_changes(board)
        population = state["population"] + flight.state[0]["population"]
        if population > _RECORD_FACTOR * record_population:
            record_population = population
            record_generation = generation
        if population > SMALL_PATTERN_CELLS:
            return GROWING
        is_edited = take_ships(board, flight, stepper, generation)
        is_edited |= put_back_ships(board, flight, stepper, generation)
        forget_changes(board)
        if state["is_full"]:
            break
        is_asleep = not (state["awake_count"] and state["population"])
        has_recurred = state["hash"] == checkpoint_hash and not is_edited
        if is_asleep or (has_recurred and checkpoint_generation):
            # This leaves the board as it was, so no generations are counted for it.
            if not find_period(board, HALO if is_asleep else generation - checkpoint_generation):
                return NEEDS_CENSUS
            if not will_any_ship_hit(board, flight, generation):
                return SETTLED
            wake_all(board)
            next_checkpoint = generation
        if is_edited or generation >= next_checkpoint:
            checkpoint_hash = state["hash"]
            checkpoint_generation = generation
            next_checkpoint = generation + _MIN_CHECKPOINT_GENERATIONS + generation // 4
    if 2 * record_generation > generation:
        return GROWING
    if state["is_full"]:
        return STEADY
    # Before it gives up, the census tries as long a period as it can afford.
    max_period = min(MIN_BUDGET_CELL_STEPS // max(state["population"], 1), MAX_PASS_GENERATIONS)
    return NEEDS_CENSUS if find_period(board, max_period) else STEADY
