"""A long-range rule as arrays of numbers, so that one compilation of the code serves every rule.

The package explains groups, windows and counts, and `stencils` explains running sums and terms. A
rule's *phase* is the generation's parity if its period is 2, and otherwise 0.

Counts are made modulo 2^16 or 2^32, which is exact as long as no two possible counts are equal in
that arithmetic. So the running sums may overflow freely.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints
from glife.core.rules.family import SW
from glife.core.rules.long_range import Conditions, Cyclic, LargerThanLife, LongRangeFamily
from glife.core.rules.neighbourhoods import MOORE_LETTER
from glife.engine.cpu.layout import SIDE
from glife.engine.cpu.long_range.stencils import TERMS_PER_SUM, Stencils, find_stencils

# A group's side in tiles. Five tiles and a short range's surroundings just fill four words.
_MIN_GROUP_SIDE = 5
_MAX_GROUP_SIDE = 24  # Its columns and its rows must each fit in half a word, as bits.
_GROUP_SIDE_PER_REACH = 7  # With this many cells, the surroundings are under half of the window.
_MAX_GROUP_NANOSECONDS = 10_000_000  # A deadline or Ctrl+C has to wait for a group.
# Rough times for a tile, with counts of 16 bits.
_TILE_NANOSECONDS = 300
_TERM_NANOSECONDS = 20
# With more intervals than this in a phase, it is quicker to look each cell's count up in a table.
_MAX_COMPARED_INTERVALS = 64
_MAX_TABLE_LENGTH = 2**24  # Only heavy weights over a long range give more counts than this.
_IS_BORN = 1  # The bits of a table's entry.
_DIES = 2
# A Moore square is counted without terms, and with its centre.
_WHOLE_SQUARE = Stencils((), np.zeros((0, 3), np.int32), [0], extra_centre_weight=1)


class Plan(NamedTuple):
    """All that the compiled code needs to know of a rule."""

    states: int
    reach: int
    is_cyclic: bool
    is_square: bool  # Whether it counts a Moore neighbourhood with no stencil.
    has_wide_counts: bool  # Whether counts take 32 bits, and not 16.
    group_side: int  # In tiles.
    min_columns: int  # The fewest words in a row of a window.
    nanoseconds: int  # Roughly how long a pass of one tile takes.
    threshold: int  # A cyclic rule's.
    state_weights: Ints  # A row (state, weight) for each state that adds to a count.
    directions: Ints  # A row (dx, dy) for each running sum.
    terms: NDArray[np.int32]  # A row (dx, dy, coefficient) for each.
    # The terms are for even cells up to this one, and any more are for odd cells.
    even_term_count: int
    # A row (lowest count, highest minus lowest) for each interval of the births and then of the
    # survivals, for each phase in turn.
    intervals: Ints
    interval_starts: Ints  # Where each of those lists starts, and then where the last one ends.
    # For each phase, a byte for each count from `lowest_count`. Its bit 0 says that state 0 then
    # advances, and its bit 1 that state 1 does. Either these tables are empty or the intervals are.
    advance_tables: NDArray[np.uint8]
    lowest_count: int


def make_plan(family: LongRangeFamily) -> Plan:
    """Work out how to step a rule. For the longest ranges this takes some tenths of a second."""
    is_moore = isinstance(family, LargerThanLife) and family.neighbourhood.letter == MOORE_LETTER
    has_tables = _needs_tables(family)
    is_square = is_moore and not has_tables  # A test for tables would slow the quickest path.
    stencils = _WHOLE_SQUARE if is_square else _stencils_for(family)
    state_weights = []
    phases = []
    lowest = highest = 0
    if isinstance(family, LargerThanLife):
        weighted_states = [pair for pair in enumerate(family.state_weights) if pair[1]]
        state_weights = weighted_states or [(1, 0)]  # The first sets the values, so one is needed.
        extra_count = stencils.extra_centre_weight * family.state_weights[1]
        phases = _phases_for(family, extra_count)
        lowest = family.count_limits[0] + min(extra_count, 0)
        highest = family.count_limits[1] + max(extra_count, 0)
    has_wide_counts = highest - lowest >= 2**16
    no_tables = np.zeros((family.period, 0), np.uint8)
    interval_lists = [() if has_tables else each.intervals for phase in phases for each in phase]
    intervals = [(low, high - low) for each in interval_lists for low, high in each]
    comparisons = _MAX_COMPARED_INTERVALS if has_tables else len(intervals)
    passes_over_window = len(stencils.directions) + len(state_weights)
    cost = len(stencils.terms) + comparisons + TERMS_PER_SUM * passes_over_window
    nanoseconds = _TILE_NANOSECONDS + _TERM_NANOSECONDS * cost * (2 if has_wide_counts else 1)
    return Plan(
        states=family.states,
        reach=family.reach,
        is_cyclic=isinstance(family, Cyclic),
        is_square=is_square,
        has_wide_counts=has_wide_counts,
        group_side=_group_side(family.reach, nanoseconds),
        # With one, a running sum to the south-west would add lanes of the same vector.
        min_columns=2 if SW in stencils.directions else 1,
        nanoseconds=nanoseconds,
        threshold=family.threshold if isinstance(family, Cyclic) else 0,
        state_weights=np.array(state_weights, np.int64).reshape(-1, 2),
        directions=np.array(stencils.directions, np.int64).reshape(-1, 2),
        terms=stencils.terms,
        even_term_count=stencils.ends[0],
        intervals=np.array(intervals, np.int64).reshape(-1, 2),
        interval_starts=np.cumsum([0, *map(len, interval_lists)], dtype=np.int64),
        advance_tables=_advance_tables(phases, lowest, highest) if has_tables else no_tables,
        lowest_count=lowest,
    )


def _stencils_for(family: LongRangeFamily) -> Stencils:
    """Return the quickest stencils for a rule's neighbourhood."""
    weights = family.neighbourhood.weights
    shapes = [weights, weights[::-1]] if family.neighbourhood.is_triangular else [weights]
    # Each cell of a cyclic rule counts a state of its own, so no sum can be shared.
    return find_stencils(shapes, may_sum=isinstance(family, LargerThanLife))


def _phases_for(family: LargerThanLife, extra_count: int) -> list[Conditions]:
    """Return each phase's conditions, for counts to which a live centre adds `extra_count`."""
    limits = family.count_limits
    return [
        Conditions(births.clipped(*limits), survivals.clipped(*limits).shifted(extra_count))
        for births, survivals in family.phases
    ]


def _needs_tables(family: LongRangeFamily) -> bool:
    """Return whether a rule's counts are to be looked up in tables, not compared with intervals."""
    if not isinstance(family, LargerThanLife):
        return False
    lowest, highest = family.count_limits
    most = max(len(each.births.intervals + each.survivals.intervals) for each in family.phases)
    return most > _MAX_COMPARED_INTERVALS and highest - lowest < _MAX_TABLE_LENGTH


def _advance_tables(phases: list[Conditions], lowest: int, highest: int) -> NDArray[np.uint8]:
    """Return a plan's tables, for the counts from `lowest` to `highest`."""
    tables = np.full((len(phases), highest - lowest + 1), _DIES, np.uint8)
    for table, (births, survivals) in zip(tables, phases, strict=True):
        for counts, bit in (births, _IS_BORN), (survivals, _DIES):
            for low, high in counts.intervals:
                table[low - lowest : high + 1 - lowest] ^= bit
    return tables


def _group_side(reach: int, nanoseconds: int) -> int:
    """Return the side of a group in tiles, for a rule whose tiles each take so long."""
    wanted = max(math.ceil(_GROUP_SIDE_PER_REACH * reach / SIDE), _MIN_GROUP_SIDE)
    affordable = max(math.isqrt(_MAX_GROUP_NANOSECONDS // nanoseconds), 1)
    return min(wanted, affordable, _MAX_GROUP_SIDE)
