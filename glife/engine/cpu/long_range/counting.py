"""Counting the neighbours of a window's cells, to find those that advance.

The package explains windows and counts, `stencils` explains running sums and terms, and `plan`
explains phases. A window's cells are given as `planes`, indexed [plane, column, row], where a
*column* is one word of 64 cells from each row.

`values` has a number for each cell of the window, with the rows end to end after a margin of zeros.
A running sum runs on from the end of one row to the start of the next. That does no harm, as every
stencil takes away again all that lies outside the neighbourhood. Spare room follows the rows.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints
from glife.engine.cpu.long_range import lanes
from glife.engine.cpu.long_range.lanes import LANES, Lanes
from glife.engine.cpu.long_range.plan import Plan
from glife.system.compiling import jit_cached, jit_inline, jit_pasted

SQUARE_ROWS = 5  # The rows of values that a Moore neighbourhood takes.
_EVEN_BITS = 0x5555555555555555


class Extent(NamedTuple):
    """The size of a window, and what else differs from one to the next."""

    columns: int
    rows: int
    width: int  # That of the cells to be stepped, which start `reach` from the top and the left.
    parity: int  # 1 if the top-left cell is odd, and otherwise 0.
    phase: int


@jit_inline
def _select_state(planes: Ints, extent: Extent, state: int, out: Ints) -> None:
    """Write to `out` which cells are in one state."""
    for column in range(extent.columns):
        selected = out[column]
        for row in range(extent.rows):
            selected[row] = -1
        for plane in range(len(planes)):
            words = planes[plane, column]
            inversion = (state >> plane & 1) - 1
            for row in range(extent.rows):
                selected[row] &= words[row] ^ inversion


@jit_inline
def _add_weight(values: Any, extent: Extent, cells: Ints, weight: int, is_first: bool) -> None:
    """Add a weight to the values of some cells. The first call for a window sets every value."""
    weights = lanes.fill(values, weight)
    index = 0
    for row in range(extent.rows):
        for column in range(extent.columns):
            total = lanes.where(cells[column, row], weights)
            if not is_first:
                total = lanes.add(total, lanes.load(values, index))
            lanes.store(values, index, total)
            index += LANES


@jit_inline
def _add_state_weights(
    state_weights: Ints, planes: Ints, extent: Extent, values: Any, scratch: Ints
) -> None:
    """Set each cell's value to the weight of its state."""
    for number in range(len(state_weights)):
        _select_state(planes, extent, state_weights[number, 0], scratch)
        _add_weight(values, extent, scratch, state_weights[number, 1], number == 0)


@jit_inline
def _take_running_sum(values: Any, size: int, distance: int) -> None:
    """Add to each value in turn the one `distance` before it, which is 1, 2, or a word or more."""
    sums = lanes.fill(values, 0)
    if distance == 1:
        for index in range(0, size, LANES):
            sums = lanes.running_sum(lanes.load(values, index), sums)
            lanes.store(values, index, sums)
    elif distance == 2:
        for index in range(0, size, LANES):
            sums = lanes.alternate_running_sum(lanes.load(values, index), sums)
            lanes.store(values, index, sums)
    else:
        for index in range(0, size, LANES):
            sums = lanes.add(lanes.load(values, index), lanes.load(values, index - distance))
            lanes.store(values, index, sums)


@jit_inline
def _find_offsets(terms: Any, extent: Extent, offsets: Any) -> None:
    """Write to `offsets` how far each term is from a cell, among the values."""
    for term in range(len(terms)):
        offsets[term] = terms[term, 1] * extent.columns * LANES + terms[term, 0]


@jit_inline
def _apply_stencil(values: Any, index: int, terms: Any, offsets: Any) -> Lanes:
    """Return the counts of the word of cells that starts at `index`."""
    counts = lanes.fill(values, 0)
    for term in range(len(terms)):
        sums = lanes.load(values, index + offsets[term])
        counts = lanes.add(counts, lanes.multiply(sums, lanes.fill(values, terms[term, 2])))
    return counts


@jit_inline
def _match(values: Any, counts: Lanes, intervals: Ints) -> int:
    """Return a word of the counts that are in any of the intervals."""
    matches = 0
    for number in range(len(intervals)):
        above_lowest = lanes.subtract(counts, lanes.fill(values, intervals[number, 0]))
        matches |= lanes.at_most(above_lowest, lanes.fill(values, intervals[number, 1]))
    return matches


@jit_inline
def _stepped_columns(reach: int, extent: Extent) -> tuple[int, int]:
    """Return the first column that has cells to be stepped, and the one after the last."""
    return reach // LANES, (reach + extent.width - 1) // LANES + 1


@jit_inline
def _find_advances(values: Any, counts: Lanes, conditions: tuple[Ints, Ints], alive: int) -> int:
    """Return a word of the cells that are born or do not survive, if only those in `alive` live."""
    births, survivals = conditions
    return _match(values, counts, births) & ~alive | ~_match(values, counts, survivals) & alive


@jit_cached
def _look_up_advances(values: Any, table: NDArray[np.uint8], alive: int) -> int:
    """Return `_find_advances` of a word whose places in the table are the last `LANES` values."""
    places = values[len(values) - LANES :]
    last_place = np.uint64(len(table) - 1)  # A count outside the stepped cells can be anything.
    advances: Any = 0
    for lane in range(LANES):
        entry = np.int64(table[min(np.uint64(places[lane]), last_place)])
        advances |= (entry >> (alive >> lane & 1) & 1) << lane
    return int(advances)


@jit_pasted
def _count_by_stencils(
    plan: Plan,
    planes: Ints,
    extent: Extent,
    conditions: tuple[Ints, Ints],
    values: Any,
    offsets: Any,
    out: Ints,
) -> None:
    """Write to `out` the cells in states 0 and 1 that advance, for any neighbourhood."""
    stride = extent.columns * LANES
    _add_state_weights(plan.state_weights, planes, extent, values, out)
    for number in range(len(plan.directions)):
        distance = plan.directions[number, 1] * stride + plan.directions[number, 0]
        _take_running_sum(values, extent.rows * stride, distance)
    _find_offsets(plan.terms, extent, offsets)

    even_terms = plan.terms[: plan.even_term_count]
    odd_terms = plan.terms[plan.even_term_count :]
    odd_offsets = offsets[plan.even_term_count :]
    table = plan.advance_tables[extent.phase]
    reach = max(plan.reach, 0)  # LLVM then knows that no index is negative.
    first_column, end_column = _stepped_columns(reach, extent)
    for row in range(reach, extent.rows - reach):
        for column in range(first_column, end_column):
            index = row * stride + column * LANES
            counts = _apply_stencil(values, index, even_terms, offsets)
            if len(odd_terms):
                is_even = _EVEN_BITS << (extent.parity + row & 1)
                odd_counts = _apply_stencil(values, index, odd_terms, odd_offsets)
                counts = lanes.add(lanes.where(is_even, counts), lanes.where(~is_even, odd_counts))
            alive = planes[0, column, row]
            if len(table):
                places = lanes.subtract(counts, lanes.fill(values, plan.lowest_count))
                lanes.store(values, len(values) - LANES, places)
                out[column, row] = _look_up_advances(values, table, alive)
            else:
                out[column, row] = _find_advances(values, counts, conditions, alive)


@jit_inline
def _start_column_sums(alive: Ints, extent: Extent, rows: int, values: Any) -> None:
    """Set the first row of `values` to the number of live cells in so many of the top rows."""
    ones = lanes.fill(values, 1)
    for column in range(extent.columns):
        sums = lanes.fill(values, 0)
        for row in range(rows):
            sums = lanes.add(sums, lanes.where(alive[column, row], ones))
        lanes.store(values, column * LANES, sums)


@jit_inline
def _sum_band(alive: Ints, extent: Extent, top: int, bottom: int, values: Any, start: int) -> None:
    """Write from `start` the running sum across the live cells in the rows `top` to `bottom`.

    The first row of `values` has their sums down each column, but for the bottom row. It is left
    ready for the band one row lower.
    """
    ones = lanes.fill(values, 1)
    totals = lanes.fill(values, 0)
    lanes.store(values, start - LANES, totals)
    for column in range(extent.columns):
        index = column * LANES
        sums = lanes.add(lanes.load(values, index), lanes.where(alive[column, bottom], ones))
        totals = lanes.running_sum(sums, totals)
        lanes.store(values, start + index, totals)
        lanes.store(values, index, lanes.subtract(sums, lanes.where(alive[column, top], ones)))


@jit_inline
def _count_squares(
    reach: int, alive: Ints, extent: Extent, conditions: tuple[Ints, Ints], values: Any, out: Ints
) -> None:
    """Write to `out` the cells in states 0 and 1 that advance, for a Moore neighbourhood.

    This is nearly twice as fast as a stencil, since it needs only `SQUARE_ROWS` rows of values,
    which stay in the nearest cache.
    """
    reach = max(reach, 0)  # LLVM then knows that no index is negative.
    stride = extent.columns * LANES
    first_column, end_column = _stepped_columns(reach, extent)
    # Each band is summed a row before it is needed, as a load that spans two new stores is slow.
    start = 2 * stride
    next_start = 4 * stride
    _start_column_sums(alive, extent, 2 * reach, values)
    _sum_band(alive, extent, 0, 2 * reach, values, start)
    for top in range(extent.rows - 2 * reach):
        if top + 1 + 2 * reach < extent.rows:
            _sum_band(alive, extent, top + 1, top + 1 + 2 * reach, values, next_start)
        row = top + reach
        for column in range(first_column, end_column):
            index = start + column * LANES
            to_right_side = lanes.load(values, index + reach)
            counts = lanes.subtract(to_right_side, lanes.load(values, index - reach - 1))
            out[column, row] = _find_advances(values, counts, conditions, alive[column, row])
        start, next_start = next_start, start


@jit_cached
def find_larger_than_life_advances(
    plan: Plan, planes: Ints, extent: Extent, values: Any, offsets: Any, spare: Ints, out: Ints
) -> None:
    """Write to `out`, as [column, row], the cells that advance under a Larger than Life rule.

    `spare` is room for one more plane.
    """
    starts = plan.interval_starts[2 * extent.phase :]
    conditions = plan.intervals[starts[0] : starts[1]], plan.intervals[starts[1] : starts[2]]
    if plan.is_square:
        _select_state(planes, extent, 1, spare)
        _count_squares(plan.reach, spare, extent, conditions, values, out)
    else:
        _count_by_stencils(plan, planes, extent, conditions, values, offsets, out)
    first_column, end_column = _stepped_columns(plan.reach, extent)
    for plane in range(1, len(planes)):  # Every state above 1 advances.
        for column in range(first_column, end_column):
            advances = out[column]
            words = planes[plane, column]
            for row in range(extent.rows):
                advances[row] |= words[row]


@jit_cached
def find_cyclic_advances(
    plan: Plan, planes: Ints, extent: Extent, values: Any, offsets: Any, out: Ints
) -> None:
    """Write to `out`, as [column, row], the cells that advance under a cyclic rule."""
    for plane in range(len(planes)):
        _add_weight(values, extent, planes[plane], 1 << plane, plane == 0)
    _find_offsets(plan.terms, extent, offsets)
    ones = lanes.fill(values, 1)
    last_states = lanes.fill(values, plan.states - 1)
    thresholds = lanes.fill(values, plan.threshold)
    first_column, end_column = _stepped_columns(plan.reach, extent)
    for row in range(plan.reach, extent.rows - plan.reach):
        for column in range(first_column, end_column):
            index = (row * extent.columns + column) * LANES
            states = lanes.load(values, index)
            is_last = lanes.at_most(last_states, states)
            successors = lanes.where(~is_last, lanes.add(states, ones))
            counts = lanes.fill(values, 0)
            for term in range(len(plan.terms)):
                neighbours = lanes.load(values, index + offsets[term])
                counts = lanes.count_equal(counts, neighbours, successors)
            out[column, row] = lanes.at_most(thresholds, counts)
