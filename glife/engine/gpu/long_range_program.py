"""Turn a long-range rule into the lists of numbers that the long-range shaders take.

A cell's count differs from that of the cell above only by the top and bottom edges of the
neighbourhood. So the shaders add up just those *differences*, and a running sum down the rows
restores the counts. A *stride* is the distance between the two rows of such a difference.

- A *term* is a run of cells in one row that have equal weights, once any differences are taken. A
  long run is summed by a running sum along the row, and a short one cell by cell. So a square has
  two terms at any range, and a disc about two for each of its columns.
- A *class* is a set of states that weigh the same, whose cells are gathered into one bitmap.
- A *word* is 32 cells of a row. *Work* is measured in single-cell terms, added for one word.

shaders/long_range/lists.glsl describes the rows and the fields that hold the counts.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import grid
from glife.core.grid import Ints
from glife.core.rules.counts import CountSet
from glife.core.rules.long_range import Conditions, Cyclic, LargerThanLife, LongRangeFamily
from glife.core.rules.neighbourhoods import Weights
from glife.engine.gpu.table import TILE

WORD = 32  # The cells in a word.
TILE_WORDS = TILE // WORD  # The words across a tile.
SEGMENT_ROWS = 16  # The rows that one fragment of conditions.frag takes, as in lists.glsl.
MAX_TERMS = 192  # The most in one draw, as in terms.frag. OpenGL 3.3 promises 256 uniform vectors.
MAX_UNIFORM_LIMITS = 16  # With more pairs of limits than this, conditions.frag searches a list.

_FIELD_BITS = 8, 16, 32  # The widths that a count's field can have.
_MIN_LONG_RUN = 4  # The length from which a running sum is faster than adding each cell.
_LONG_RUN_WORK = 3  # That of a long run, besides counting its whole words.
_WORDS_COUNTED_PER_WORK = 3
_FIXED_WORK = 12  # That of gathering a word, testing its counts and writing it.
# The sequences of strides that are tried, each with the work of its running sums. They suit
# irregular weights, solid shapes, checkerboards and Gaussian weights in turn.
_WORK_BY_STRIDES: dict[tuple[int, ...], int] = {(): 0, (1,): 4, (2,): 24, (1, 1): 28}


class TermGroup(NamedTuple):
    """The terms that one draw adds up."""

    terms: NDArray[np.int32]  # As terms.frag takes them, with the long runs first.
    run_count: int  # How many of them are long runs.
    parities: tuple[int, int]  # Whether they apply to even cells and to odd cells, as 1 or 0.
    work: int


class _Runs(NamedTuple):
    """The runs of equal weights, other than 0, in the rows of an array."""

    columns: Ints  # Where each begins.
    rows: Ints
    lengths: Ints
    weights: Ints


@dataclass(frozen=True, eq=False)
class LongRangeProgram:
    """A long-range rule in the form that the shaders take."""

    family: LongRangeFamily
    class_of_state: tuple[int, ...]  # Up to the last state that counts. -1 is no class.
    class_count: int
    strides: tuple[int, ...]  # Those of the differences, and so of the running sums.
    term_groups: tuple[TermGroup, ...]
    field_bits: int
    lowest_count: int
    # For each phase, the pairs of limits that conditions.frag takes. Their number is a power of 2.
    limits: tuple[NDArray[np.uint32], ...]

    @property
    def is_cyclic(self) -> bool:
        """Whether a cell counts the neighbours that are in its own next state."""
        return isinstance(self.family, Cyclic)

    @property
    def margin(self) -> int:
        """The cells that are gathered on each side of a tile."""
        return _margin(self.family)

    @property
    def bitmap_words(self) -> int:
        """The words in one class's bitmap of a gathered row."""
        return _bitmap_words(self.family)

    @property
    def lead_in_rows(self) -> int:
        """The rows that must be gathered before the first count is complete, in whole segments."""
        return -(-2 * self.family.reach // SEGMENT_ROWS) * SEGMENT_ROWS

    @functools.cached_property
    def work_per_row(self) -> int:
        """The work of all the draws, for each row of the list."""
        term_work = sum(group.work for group in self.term_groups)
        return TILE_WORDS * (term_work + _WORK_BY_STRIDES[self.strides] + _FIXED_WORK)


@functools.lru_cache(maxsize=4)
def compile_long_range(family: LongRangeFamily) -> LongRangeProgram:
    """Return the program that counts a rule's neighbourhood with the least work."""
    if isinstance(family, Cyclic):
        return _compile_cyclic(family)
    assert isinstance(family, LargerThanLife)
    weights = _with_centre_filled(family.neighbourhood.weights)
    centre = family.reach, family.reach
    added_weight = int(weights[centre] - family.neighbourhood.weights[centre])
    survival_shift = added_weight * family.state_weights[1]
    phases = [
        Conditions(births, survivals.shifted(survival_shift)) for births, survivals in family.phases
    ]

    class_weights = sorted(set(family.state_weights) - {0}) or [0]
    class_of_state = [
        class_weights.index(weight) if weight else -1
        for weight in np.trim_zeros(family.state_weights, "b")
    ]
    strides, runs_by_parity = _cheapest_differences(weights, family, len(class_weights))
    parities = [(1, 0), (0, 1)] if family.neighbourhood.is_triangular else [(1, 1)]
    groups = [
        group
        for runs, parity in zip(runs_by_parity, parities, strict=True)
        for group in _group_terms(_terms_of(runs, family, class_weights), parity)
    ]

    lowest, highest = family.count_limits
    added_counts = [added_weight * weight for weight in family.state_weights]
    lowest += min(added_counts)
    highest += max(added_counts)
    return LongRangeProgram(
        family,
        tuple(class_of_state),
        len(class_weights),
        strides,
        tuple(groups),
        _field_bits(highest - lowest),
        lowest,
        _limits_of(phases, lowest, highest),
    )


def _compile_cyclic(family: Cyclic) -> LongRangeProgram:
    """Return a cyclic rule's program. Each cell counts another state, so no sums can be shared."""
    weights = family.neighbourhood.weights
    rows, columns = np.nonzero(weights)
    ones = np.ones_like(rows)
    groups = _group_terms(_terms_of(_Runs(columns, rows, ones, ones), family, [1]), (1, 1))
    highest = len(rows)
    advancing = CountSet.from_intervals([(family.threshold, highest)])
    limits = _limits_of([Conditions(advancing, CountSet())], 0, highest)
    return LongRangeProgram(
        family, (), family.plane_count, (), tuple(groups), _field_bits(highest), 0, limits
    )


def _margin(family: LongRangeFamily) -> int:
    """Return the cells gathered on each side of a tile: whole words, and more than the reach."""
    return WORD * (family.reach // WORD + 1)


def _bitmap_words(family: LongRangeFamily) -> int:
    """Return the words in one class's bitmap of a gathered row."""
    return (TILE + 2 * _margin(family)) // WORD


def _with_centre_filled(weights: Weights) -> Weights:
    """Return the weights with a centre of 0 made like the cell above, since a hole adds terms."""
    middle = len(weights) // 2
    filled = weights.copy()
    filled[middle, middle] = weights[middle, middle] or weights[middle - 1, middle]
    return filled


def _cheapest_differences(
    weights: Weights, family: LongRangeFamily, class_count: int
) -> tuple[tuple[int, ...], list[_Runs]]:
    """Return the strides that need the least work, and the runs that their differences leave.

    A triangular neighbourhood has runs for even cells and for odd ones. A run's row counts upwards
    from the neighbourhood's bottom row.
    """
    upwards = [weights[::-1], weights] if family.neighbourhood.is_triangular else [weights[::-1]]

    def runs_after(strides: tuple[int, ...]) -> list[_Runs]:
        differences = np.pad(upwards, ((0, 0), (0, sum(strides)), (0, 0)))
        for stride in strides:
            # The cell an odd number of rows above has the other parity.
            above = differences[::-1] if stride % 2 else differences
            differences = differences - np.roll(above, stride, axis=1)
        return [_find_runs(each) for each in differences]

    def work_of(strides: tuple[int, ...]) -> int:
        term_work = sum(_work_of_runs(runs.lengths) for runs in runs_after(strides))
        return class_count * term_work + _WORK_BY_STRIDES[strides]

    cheapest = min(_WORK_BY_STRIDES, key=work_of)
    return cheapest, runs_after(cheapest)


def _find_runs(weights: Weights) -> _Runs:
    """Return the runs in the rows of an array of weights."""
    rows, columns = np.nonzero(np.diff(weights, axis=1, prepend=0, append=0))
    values = np.pad(weights, ((0, 0), (0, 1)))[rows, columns].astype(np.int64)
    starts = np.flatnonzero(values)  # Each row's last change is to 0, so every run has an end.
    return _Runs(columns[starts], rows[starts], np.diff(columns)[starts], values[starts])


def _work_of_runs(lengths: NDArray[np.integer]) -> int:
    """Return the work of adding runs of these lengths."""
    long_run_work = _LONG_RUN_WORK + lengths // (WORD * _WORDS_COUNTED_PER_WORK)
    return int(np.where(lengths >= _MIN_LONG_RUN, long_run_work, lengths).sum())


def _terms_of(runs: _Runs, family: LongRangeFamily, class_weights: list[int]) -> NDArray[np.int32]:
    """Return the terms for these runs in each class's bitmap, with short runs split into cells."""
    terms = np.stack(runs, axis=1).astype(np.int32)
    terms[:, 0] += _margin(family) - family.reach
    is_long = runs.lengths >= _MIN_LONG_RUN
    run_indices, offsets = grid.enumerate_groups(runs.lengths[~is_long])
    cells = terms[~is_long][run_indices]
    cells[:, 0] += offsets
    cells[:, 2] = 1
    terms = np.repeat(np.concatenate([terms[is_long], cells])[:, None], len(class_weights), axis=1)
    terms[:, :, 0] += WORD * _bitmap_words(family) * np.arange(len(class_weights))
    terms[:, :, 3] *= class_weights
    return terms.reshape(-1, 4)


def _group_terms(terms: NDArray[np.int32], parities: tuple[int, int]) -> list[TermGroup]:
    """Divide terms among draws. There is always at least one."""
    groups = []
    for start in range(0, max(len(terms), 1), MAX_TERMS):
        part = terms[start : start + MAX_TERMS]
        lengths = part[:, 2]
        run_count = int(np.count_nonzero(lengths > 1))
        groups.append(TermGroup(part, run_count, parities, _work_of_runs(lengths)))
    return groups


def _field_bits(highest: int) -> int:
    """Return the width of the narrowest field that holds 0 to `highest` below its top bit."""
    return next(bits for bits in _FIELD_BITS if highest.bit_length() < bits)


def _limits_of(
    phases: list[Conditions], lowest: int, highest: int
) -> tuple[NDArray[np.uint32], ...]:
    """Return each phase's limits, counted from `lowest` and padded with one past `highest`."""
    sets = [counts.clipped(lowest, highest) for conditions in phases for counts in conditions]
    most = max(2 * len(counts.intervals) for counts in sets)
    length = 1 << max(most - 1, 1).bit_length()
    if length > MAX_UNIFORM_LIMITS:  # A binary search never looks at the last one.
        length = 1 << most.bit_length()
    limits = np.full((len(sets), length), highest + 1 - lowest, np.uint32)
    for row, counts in zip(limits, sets, strict=True):
        intervals = np.reshape(counts.intervals, (-1, 2)) + np.array([0, 1]) - lowest
        row[: intervals.size] = intervals.ravel()
    return tuple(np.ascontiguousarray(pair.T) for pair in limits.reshape(-1, 2, length))
