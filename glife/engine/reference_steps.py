"""One generation of each family of rules, written from its definition, on a dense numpy array.

A `family` is a parsed rule of one kind, such as two-state or Generations. History, Super and
Investigator rules, such as LifeHistory, add states to a two-state *base rule*, such as Life.
"""

import itertools
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints, Mask
from glife.core.rules import investigator
from glife.core.rules.family import Family, MaskTable, MultistateFamily, neighbour_bit
from glife.core.rules.investigator import Investigator
from glife.core.rules.long_range import Cyclic, LargerThanLife
from glife.core.rules.margolus import CELL_VALUES, BlockTable, Margolus
from glife.core.rules.multistate import Coloured, Generations, History, Super
from glife.core.rules.neighbourhoods import Weights
from glife.core.rules.two_state import NextStateTable, TwoStateFamily

CellArray = NDArray[np.uint8]  # A byte for each cell of a rectangle, indexed [y, x].

_Scalar = TypeVar("_Scalar", bound=np.generic)

_NEIGHBOUR_OFFSETS = [(dx, dy) for dy, dx in itertools.product((-1, 0, 1), repeat=2) if dx or dy]

_BOUNDARY_STATE = 6  # Under History and Super, this never changes, and kills its neighbours.
# A History cell's next state, indexed by its present one, if the base rule makes the cell dead.
_HISTORY_IF_DEAD = np.array([0, 2, 2, 4, 4, 4, 6], np.uint8)
# The same, if the base rule makes the cell alive but it is beside a boundary cell.
_HISTORY_IF_BESIDE_BOUNDARY = np.array([1, 2, 1, 4, 3, 4, 6], np.uint8)
_HISTORY_IF_ALIVE = np.array([1, 1, 1, 3, 3, 5, 6], np.uint8)  # The same, for any other live cell.
_SUPER_STATES = 26  # The number of states in a Super rule.
# The state that a live Super cell leaves when it dies, indexed by its present one.
_SUPER_AFTER_DEATH = np.zeros(_SUPER_STATES, np.uint8)
_SUPER_AFTER_DEATH[[1, 3, 5, 7, 9, 11]] = 2, 4, 4, 8, 10, 12


def next_generation(
    cells: CellArray, family: Family, generation: int, corner: tuple[int, int] = (0, 0)
) -> CellArray:
    """Return the next states of the cells inside a border `family.reach` wide, without the border.

    `generation` is the present one, whose parity matters to a rule of period 2. `corner` is the x
    and y of the first cell inside the border, counted from `Topology.parity_origin`. The `_step`
    functions below take and return the same arrays, for one family each.
    """
    phase = generation % family.period
    match family:
        case TwoStateFamily():
            return _apply_table(cells, family.phases[phase])
        case Generations():
            return _step_generations(cells, family, phase)
        case Coloured():
            return _step_coloured(cells, family.colour_count)
        case History():
            return _step_history(cells, family, phase)
        case Super():
            return _step_super(cells, family, phase)
        case Investigator():
            return _step_investigator(cells, family, phase)
        case LargerThanLife():
            return _step_larger_than_life(cells, family, phase, corner)
        case Cyclic():
            return _step_cyclic(cells, family)
        case Margolus():
            return _step_margolus(cells, family.phases[phase], phase, corner)
    assert isinstance(family, MultistateFamily), f"no step is written for {family.canonical_name}"
    if family.mask_table:
        return _match_transitions(cells, family.mask_table)
    tree = family.rule_trees[phase]
    nodes = np.full(_interior(cells).shape, tree.root)
    for offset in tree.order:
        nodes = tree.entries.take(nodes + _interior(cells, *offset))
    return nodes.astype(np.uint8)


def _match_transitions(cells: CellArray, table: MaskTable) -> CellArray:
    """Step a rule table that is too wide for a tree. Empty space stays empty."""
    neighbourhoods = np.stack([_interior(cells, *offset) for offset in table.order])
    occupied = neighbourhoods.any(axis=0)
    next_states = np.zeros(occupied.shape, np.uint8)
    next_states[occupied] = table.next_states(np.ascontiguousarray(neighbourhoods[:, occupied]))
    return next_states


def _interior(
    cells: NDArray[_Scalar], dx: int = 0, dy: int = 0, *, border: int = 1
) -> NDArray[_Scalar]:
    """Return the cells inside the border, or with an offset, the neighbour of each."""
    height, width = cells.shape
    return cells[border + dy : height - border + dy, border + dx : width - border + dx]


def _neighbourhood_bits(alive: NDArray[np.generic]) -> NDArray[np.uint16]:
    """Return each interior cell's 3 x 3 neighbourhood, as nine bits in reading order."""
    cells = alive.astype(np.uint16)
    rows = 4 * cells[:, :-2] + 2 * cells[:, 1:-1] + cells[:, 2:]
    return np.asarray(64 * rows[:-2] + 8 * rows[1:-1] + rows[2:])


def _apply_table(alive: NDArray[np.generic], table: NextStateTable) -> CellArray:
    """Return a two-state table's entry for each interior cell's 3 x 3 neighbourhood."""
    return np.asarray(table.take(_neighbourhood_bits(alive)))


def _step_generations(cells: CellArray, family: Generations, phase: int) -> CellArray:
    """Step a Generations rule, under which a cell that does not survive ages until it is gone."""
    alive_next = _apply_table(cells == 1, family.base.phases[phase]) == 1
    return _live_or_age(_interior(cells), alive_next, family.states)


def _live_or_age(state: CellArray, alive_next: Mask, states: int) -> CellArray:
    """Return 1 where a cell in state 0 or 1 is alive next, and age every other cell but a 0."""
    aged = np.where((state == 0) | (state == states - 1), 0, state + 1)
    return np.where((state <= 1) & alive_next, 1, aged).astype(np.uint8)


def _step_coloured(cells: CellArray, colour_count: int) -> CellArray:
    """Step Life in several colours, as in Immigration and QuadLife.

    A newborn cell takes the colour of most of its parents, or if all three differ, the fourth.
    """
    state = _interior(cells)
    neighbours = np.stack([_interior(cells, *offset) for offset in _NEIGHBOUR_OFFSETS])
    votes = np.stack(
        [(neighbours == colour).sum(0, np.uint8) for colour in range(1, colour_count + 1)]
    )
    count = votes.sum(0, np.uint8)
    newborn = 1 + np.where(votes.max(0) >= 2, votes.argmax(0), votes.argmin(0))
    survivor = np.where((count == 2) | (count == 3), state, 0)
    return np.where((state == 0) & (count == 3), newborn, survivor).astype(np.uint8)


def _step_history(cells: CellArray, family: History, phase: int) -> CellArray:
    """Step a History rule, such as LifeHistory."""
    state = _interior(cells)
    alive_next = _apply_table(cells % 2, family.base.phases[phase])
    beside_boundary = _neighbourhood_bits(cells == _BOUNDARY_STATE) & family.neighbours
    if_alive = np.where(
        beside_boundary, _HISTORY_IF_BESIDE_BOUNDARY[state], _HISTORY_IF_ALIVE[state]
    )
    return np.where(alive_next, if_alive, _HISTORY_IF_DEAD[state])


def _step_super(cells: CellArray, family: Super, phase: int) -> CellArray:
    """Step a Super rule, such as LifeSuper."""
    state = _interior(cells)
    alive = state % 2 == 1
    alive_next = _apply_table(cells % 2, family.base.phases[phase]) == 1
    state_bits = np.uint32(1) << cells
    neighbour_states = np.zeros(state.shape, np.uint32)  # A set, with a bit for each state.
    for offset in _NEIGHBOUR_OFFSETS:
        if family.neighbours & neighbour_bit(offset):
            neighbour_states |= _interior(state_bits, *offset)
    parents = neighbour_states & _state_set(*family.live_states)

    def has_neighbour(*states: int) -> Mask:
        return np.asarray(neighbour_states & _state_set(*states) != 0)

    has_plain_parent = parents & ~_state_set(7, *range(13, _SUPER_STATES))
    newborn = np.where(has_plain_parent, np.uint8(1), np.uint8(13))
    for colour in range(9, _SUPER_STATES, 2):
        partner = 3 if colour >= 13 else 7  # A parent in this state does not stop the inheritance.
        newborn[(parents == _state_set(colour)) | (parents == _state_set(colour, partner))] = colour

    # Each is a condition and a next state. The first that applies wins.
    transitions: list[tuple[Mask, CellArray | int]] = [
        (has_neighbour(_BOUNDARY_STATE) & ((state == 7) | (state == 8) | (state >= 13)), 0),
        (has_neighbour(_BOUNDARY_STATE) & alive, _SUPER_AFTER_DEATH[state]),
        (alive & alive_next, state),
        (alive, _SUPER_AFTER_DEATH[state]),
        (alive_next & (state == 4), 3),
        (alive_next & (state == 8), 7),
        (state == _BOUNDARY_STATE, _BOUNDARY_STATE),
        (alive_next, newborn),
        (state == 14, 0),
        ((state == 16) & has_neighbour(*family.live_states, 14), 14),
        ((state == 24) & has_neighbour(*family.live_states, 14, 18), 18),
        ((state == 18) & has_neighbour(22), 22),
        ((state == 22) & has_neighbour(20), 20),
        ((state == 20) & has_neighbour(18), 18),
    ]
    conditions = [condition for condition, _ in transitions]
    next_states = [np.asarray(next_state, np.uint8) for _, next_state in transitions]
    return np.select(conditions, next_states, state)


def _state_set(*states: int) -> np.uint32:
    """Return a set of states as a bit mask, with the bit of each state set."""
    return np.uint32(sum(1 << state for state in states))


def _step_investigator(cells: CellArray, family: Investigator, phase: int) -> CellArray:
    """Step an Investigator rule, such as LifeInvestigator."""
    state = _interior(cells)
    table = family.base.phases[phase]

    def has_neighbour(*states: int) -> Mask:
        return np.asarray(_neighbourhood_bits(np.isin(cells, states)) & family.neighbours != 0)

    survives = _apply_table(np.isin(cells, investigator.ALIVE_FOR_SURVIVAL), table) == 1
    survives &= ~has_neighbour(*investigator.KILLING_STATES)
    is_born = _apply_table(np.isin(cells, investigator.ALIVE_FOR_BIRTH), table) == 1
    is_born &= has_neighbour(1) | ~has_neighbour(*investigator.INHIBITING_STATES)
    is_born |= has_neighbour(*investigator.CREATING_STATES)
    swapped = [investigator.SWAPPED_STATES.get(each, each) for each in range(family.states)]
    fixed = np.array(swapped, np.uint8)[state]
    return np.where(state > 1, fixed, np.where(state, survives, is_born))


def _step_larger_than_life(
    cells: CellArray, family: LargerThanLife, phase: int, corner: tuple[int, int]
) -> CellArray:
    """Step a Larger than Life or HROT rule."""
    state = _interior(cells, border=family.reach)
    counts = long_range_counts(cells, family, corner)
    births, survivals = family.phases[phase]
    alive_next = np.where(state, survivals.matches(counts), births.matches(counts))
    return _live_or_age(state, alive_next, family.states)


def long_range_counts(cells: CellArray, family: LargerThanLife, corner: tuple[int, int]) -> Ints:
    """Return the count of each cell inside the border. The arguments are `next_generation`'s."""
    values = np.array(family.state_weights)[cells]
    weights = family.neighbourhood.weights
    counts = _weighted_sums(values, weights)
    if not family.neighbourhood.is_triangular:
        return counts
    is_odd = (np.indices(counts.shape).sum(axis=0) + sum(corner)) % 2
    return np.where(is_odd, _weighted_sums(values, weights[::-1]), counts)


def _weighted_sums(values: Ints, weights: Weights) -> Ints:
    """Return the sum of each interior cell's neighbourhood, with each value times its weight.

    Adding a million shifted arrays would take too long, so this convolves by Fourier transform. The
    sums are under 2^31, so its rounding errors are far too small to change a whole number.
    """
    if not values.any():
        return _interior(values, border=len(weights) // 2)
    spectrum = np.fft.rfft2(values) * np.fft.rfft2(weights[::-1, ::-1], values.shape)
    wrapped = len(weights) - 1  # So many rows and columns have sums that wrap round the array.
    sums = np.fft.irfft2(spectrum, values.shape)[wrapped:, wrapped:]
    return np.asarray(sums.round(), np.int64)


def _step_cyclic(cells: CellArray, family: Cyclic) -> CellArray:
    """Step a cyclic automaton."""
    reach = family.reach
    state = _interior(cells, border=reach)
    successor = np.where(state == family.states - 1, 0, state + 1)
    counts = np.zeros(state.shape, np.uint16)
    for dy, dx in np.argwhere(family.neighbourhood.weights) - reach:
        counts += _interior(cells, dx, dy, border=reach) == successor
    return np.where(counts >= family.threshold, successor, state)


def _step_margolus(
    cells: CellArray, table: BlockTable, phase: int, corner: tuple[int, int]
) -> CellArray:
    """Step a Margolus rule, by replacing each whole block of the array."""
    left, top = ((phase + coordinate + 1) % 2 for coordinate in corner)  # Those of the first block.
    rows = (cells.shape[0] - top) // 2
    columns = (cells.shape[1] - left) // 2
    whole_blocks = np.s_[top : top + 2 * rows, left : left + 2 * columns]
    blocks = cells[whole_blocks].reshape(rows, 2, columns, 2)
    cell_values = CELL_VALUES.reshape(1, 2, 1, 2)
    values = (blocks * cell_values).sum(axis=(1, 3), keepdims=True)
    next_blocks = np.array(table, np.uint8)[values] & cell_values > 0
    result = np.zeros_like(cells)
    result[whole_blocks] = next_blocks.reshape(2 * rows, 2 * columns)
    return _interior(result)
