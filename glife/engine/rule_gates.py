"""One generation of any rule as Boolean gates, for HashLife and the CPU engine.

Cells come as bit *planes*: one `CellBits` for each bit of the state, the lowest first. Each engine
lays its cells out in its own way, and its `CellBits` know where a cell's neighbours are. A `family`
is a parsed rule, and its *phase* is the generation's parity if its period is 2, and otherwise 0. A
`table` has a two-state rule's next state for each 3 x 3 neighbourhood. To *emit* is to generate
the gates for a value. A Margolus rule has different gates for even and odd rows, so each engine
calls `emit_margolus_row` for itself.
"""

import functools
from collections.abc import Sequence
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from glife.core import LIFE
from glife.core.rules.family import CENTRE_LAST, Family, MultistateFamily, Offset, neighbour_bit
from glife.core.rules.investigator import Investigator
from glife.core.rules.margolus import BlockTable, Margolus
from glife.core.rules.multistate import Coloured, Generations, HistoryOrSuper, SuffixedRule, Super
from glife.core.rules.two_state import MOORE, NextStateTable, TwoStateFamily, totalistic_counts
from glife.engine.gates import (
    BitVector,
    and_terms,
    emit_rule_tree,
    gate_count,
    history_neighbour_flags,
    investigator_base_inputs,
    investigator_neighbour_flags,
    match_states,
    next_history_states,
    next_investigator_states,
    next_super_states,
    or_terms,
    super_neighbour_flags,
    union,
)
from glife.engine.margolus import cell_truth_table

# The most gates to which a Golly rule tree is compiled. If it needs more, walking the tree for each
# cell is as quick.
_MAX_GATES = 3000
_DONT_CARE = 2  # In a truth table, the value for a case that cannot occur.


class CellBits(BitVector, Protocol):
    """One bit for each cell of a square, in generated code. Its operators emit gates."""

    def __xor__(self, other: Self) -> Self: ...

    def across(self, dx: int) -> Self:
        """Emit the bit of each cell's neighbour `dx` to the right, for a `dx` of -1, 0 or 1."""

    def down(self, dy: int) -> Self:
        """Emit the bit of each cell's neighbour `dy` below, for a `dy` of -1, 0 or 1."""


_Bits = TypeVar("_Bits", bound=CellBits)


class RowSums(NamedTuple, Generic[_Bits]):
    """Cells with their west and east neighbours, and the bits of their horizontal sums.

    The sums that a rule does not use are dropped when its gates are compiled.
    """

    west: _Bits
    centre: _Bits
    east: _Bits
    sides_ones: _Bits  # The ones and the twos of west + east.
    sides_twos: _Bits
    all_ones: _Bits  # The ones and the twos of west + centre + east.
    all_twos: _Bits


def emit_row_sums(west: _Bits, centre: _Bits, east: _Bits) -> RowSums[_Bits]:
    """Emit the horizontal sums of some cells and their west and east neighbours."""
    sides_ones = west ^ east
    sides_twos = west & east
    all_twos = sides_twos | (sides_ones & centre)
    return RowSums(west, centre, east, sides_ones, sides_twos, sides_ones ^ centre, all_twos)


def has_gates(family: Family) -> bool:
    """Return whether this module has gates for a rule. Any other is looked up cell by cell."""
    if isinstance(family, TwoStateFamily | Margolus | Generations | Coloured | SuffixedRule):
        return True
    assert isinstance(family, MultistateFamily)
    return not family.mask_table and max(map(gate_count, family.rule_trees)) <= _MAX_GATES


def live_plane_count(family: Family) -> int:
    """Return how many of the lowest planes say whether a cell is alive: it is if any is set."""
    return 1 if isinstance(family, HistoryOrSuper) else family.plane_count


def emit_generation(
    family: Family, phase: int, planes: Sequence[_Bits], *, lut3: bool = False
) -> list[_Bits]:
    """Emit one generation of any rule but a Margolus rule, and return the next states' planes.

    `lut3` says that the processor does any gate of three inputs in one instruction.
    """
    if isinstance(family, TwoStateFamily):
        return [_emit_two_state(family.phases[phase], planes[0], lut3=lut3)]
    if isinstance(family, Generations):
        return _emit_generations(family, phase, planes, lut3=lut3)
    if isinstance(family, Coloured):
        return _emit_coloured(family, planes, lut3=lut3)
    if isinstance(family, HistoryOrSuper):
        base_next_alive = _emit_two_state(family.base.phases[phase], planes[0], lut3=lut3)
        return _emit_history_or_super(family, planes, base_next_alive)
    if isinstance(family, Investigator):
        return _emit_investigator(family, phase, planes, lut3=lut3)
    assert isinstance(family, MultistateFamily)

    @functools.cache
    def plane_at(offset: Offset, plane: int) -> _Bits:
        dx, dy = offset
        return plane_at((dx, 0), plane).down(dy) if dy else planes[plane].across(dx)

    return emit_rule_tree(family.rule_trees[phase], plane_at)


def emit_next_row(
    table: NextStateTable, above: RowSums[_Bits], row: RowSums[_Bits], below: RowSums[_Bits]
) -> _Bits:
    """Emit the next generation of `row` under a two-state rule."""
    counts = _birth_and_survival_counts(table.tobytes())
    if counts is None:
        return _emit_truth_table(table, [*above[:3], *row[:3], *below[:3]])
    # Add up the eight neighbours, into the bits `ones` to `eights`.
    outer_ones = above.all_ones ^ below.all_ones
    ones = outer_ones ^ row.sides_ones
    carry = (above.all_ones & below.all_ones) | (outer_ones & row.sides_ones)
    outer_twos = above.all_twos ^ below.all_twos
    inner_twos = carry ^ row.sides_twos
    twos = outer_twos ^ inner_twos
    if np.array_equal(table, LIFE.table):  # Life needs fewer gates than the general case.
        two_or_three = twos & ((above.all_twos | below.all_twos) ^ (carry | row.sides_twos))
        return two_or_three & (ones | row.centre)
    outer_fours = above.all_twos & below.all_twos
    inner_fours = carry & row.sides_twos
    fours = (outer_fours ^ inner_fours) | (outer_twos & inner_twos)
    eights = outer_fours & inner_fours
    births, survivals = counts
    truth = np.zeros((16, 2), np.uint8)  # [neighbour count, centre]
    truth[births, 0] = 1
    truth[survivals, 1] = 1
    truth[9:] = _DONT_CARE
    return _emit_truth_table(truth.ravel(), [eights, fours, twos, ones, row.centre])


def emit_row_partners(west: _Bits, east: _Bits, is_right: _Bits) -> _Bits:
    """Emit the other cell in each cell's row of its Margolus block, given both its neighbours.

    `is_right` has the cells that are in the right column of their blocks.
    """
    return (west & is_right) | (east & ~is_right)


def emit_margolus_row(
    table: BlockTable, is_right: _Bits, block: Sequence[_Bits], *, is_lower: bool
) -> _Bits:
    """Emit the next generation of cells that are all in the upper or the lower row of their blocks.

    `block` is the cells themselves, and their partners in the row, the column and the diagonal.
    """
    truth = cell_truth_table(table)[int(is_lower)]
    return _emit_truth_table(truth.ravel(), [is_right, *block])


def _emit_three_rows(cells: _Bits) -> tuple[RowSums[_Bits], RowSums[_Bits], RowSums[_Bits]]:
    """Emit the horizontal sums of the row above each cell, its own row, and the row below."""
    row = emit_row_sums(cells.across(-1), cells, cells.across(1))
    above = RowSums(*(bits.down(-1) for bits in row))
    below = RowSums(*(bits.down(1) for bits in row))
    return above, row, below


def _emit_two_state(table: NextStateTable, alive: _Bits, *, lut3: bool) -> _Bits:
    """Emit the next generation of the cells `alive` under a two-state rule."""
    above, row, below = _emit_three_rows(alive)
    if lut3 and np.array_equal(table, LIFE.table):
        return _emit_life_for_lut3(above, row, below)
    return emit_next_row(table, above, row, below)


def _emit_life_for_lut3(above: RowSums[_Bits], row: RowSums[_Bits], below: RowSums[_Bits]) -> _Bits:
    """Emit Life as six functions of three inputs each, as shaders/circuit.glsl does.

    The neighbours number 2 * (above.all_twos + below.all_twos + carry) + odd + row.east.
    """
    outer_ones = above.all_ones ^ below.all_ones
    odd = outer_ones ^ row.west
    carry = (above.all_ones & below.all_ones) | (outer_ones & ~odd)
    possible = (row.east ^ odd) | (row.centre & ~row.east)
    third = ~(carry ^ possible) & (carry | row.centre)
    one_of_three = ((third & above.all_twos) | below.all_twos) ^ (third | above.all_twos)
    return one_of_three & (possible | third)


@functools.lru_cache(maxsize=2)
def _birth_and_survival_counts(table: bytes) -> tuple[list[int], list[int]] | None:
    """Return a rule's neighbour counts for birth and survival, or None if it is not totalistic."""
    return totalistic_counts(np.frombuffer(table, np.uint8), MOORE)


def _emit_truth_table(truth: NextStateTable, inputs: list[_Bits]) -> _Bits:
    """Emit the function that looks up `inputs` in `truth`, as a binary decision diagram.

    The first input is the top bit of the index into `truth`, whose first entry must be 0.
    """

    @functools.cache
    def emit(outputs: bytes) -> _Bits | bool:
        if 0 not in outputs or 1 not in outputs:
            return 1 in outputs
        half = len(outputs) // 2
        if_clear = outputs[:half]
        if_set = outputs[half:]
        # If no case is 0 in one half and 1 in the other, this input makes no difference.
        if all(one + other != 1 for one, other in zip(if_clear, if_set, strict=True)):
            return emit(bytes(map(min, if_clear, if_set)))
        bit = inputs[-half.bit_length()]
        return or_terms([and_terms(bit, emit(if_set)), and_terms(~bit, emit(if_clear))])

    result = emit(truth.tobytes())
    return inputs[-1] & ~inputs[-1] if isinstance(result, bool) else result


def _emit_generations(
    family: Generations, phase: int, planes: Sequence[_Bits], *, lut3: bool
) -> list[_Bits]:
    """Emit one generation of a Generations rule: the base rule on state 1, and a counter."""

    def in_state(wanted: int) -> _Bits:
        return match_states(planes, family.states, wanted)

    alive = in_state(1)
    lives = _emit_two_state(family.base.phases[phase], alive, lut3=lut3)
    occupied = union(list(planes))
    # One is added to the state of a newborn cell, and of any other but a survivor.
    carry = (occupied & ~(alive & lives)) | (~occupied & lives)
    remains = ~in_state(family.states - 1)
    next_planes = []
    for plane in planes:
        next_planes.append((plane ^ carry) & remains)
        carry &= plane
    return next_planes


def _emit_coloured(family: Coloured, planes: Sequence[_Bits], *, lut3: bool) -> list[_Bits]:
    """Emit one generation of Life in colours, with a vote among a newborn cell's three parents."""
    alive = union(list(planes))
    lives = _emit_two_state(LIFE.table, alive, lut3=lut3)
    colours = family.live_states
    # For each colour, the dead cells with two or more parents of it, and with an odd number.
    has_most: dict[int, _Bits] = {}
    has_odd: dict[int, _Bits] = {}
    for colour in colours:
        above, row, below = _emit_three_rows(match_states(planes, family.states, colour))
        outer_ones = above.all_ones ^ below.all_ones
        carry = (above.all_ones & below.all_ones) | (outer_ones & row.all_ones)
        has_most[colour] = above.all_twos | row.all_twos | below.all_twos | carry
        has_odd[colour] = outer_ones ^ row.all_ones
    wins = has_most
    if len(colours) > 2:  # Three parents of different colours give the fourth.
        is_tied = ~union([*has_most.values()])
        wins = {colour: has_most[colour] | (is_tied & ~has_odd[colour]) for colour in colours}
    next_planes = []
    for bit, plane in enumerate(planes):
        newborn = ~alive & union([wins[colour] for colour in colours if colour >> bit & 1])
        next_planes.append(lives & (plane | newborn))
    return next_planes


def _emit_history_or_super(
    family: HistoryOrSuper, planes: Sequence[_Bits], base_next_alive: _Bits
) -> list[_Bits]:
    """Emit one generation of a rule such as LifeHistory, given the cells its base makes alive."""
    if len(planes) == 2:  # The rule is narrowed to the states dead, alive and envelope.
        return [base_next_alive, ~base_next_alive & union(list(planes))]
    if isinstance(family, Super):
        flags = [_emit_any_neighbour(family, flag) for flag in super_neighbour_flags(planes)]
        return next_super_states(planes, flags, base_next_alive)
    flags = [_emit_any_neighbour(family, flag) for flag in history_neighbour_flags(planes)]
    return next_history_states(planes, flags, base_next_alive)


def _emit_investigator(
    family: Investigator, phase: int, planes: Sequence[_Bits], *, lut3: bool
) -> list[_Bits]:
    """Emit one generation of a rule such as LifeInvestigator."""
    births, survivals = (
        _emit_two_state(family.base.phases[phase], alive, lut3=lut3)
        for alive in investigator_base_inputs(planes)
    )
    flags = [_emit_any_neighbour(family, flag) for flag in investigator_neighbour_flags(planes)]
    return next_investigator_states(planes, flags, births, survivals)


def _emit_any_neighbour(family: SuffixedRule, flag: _Bits) -> _Bits:
    """Emit the cells that have a neighbour with this flag."""
    offsets = [offset for offset in CENTRE_LAST if family.neighbours & neighbour_bit(offset)]
    by_column = {dx: flag.across(dx) for dx in (-1, 0, 1)}
    by_row = {dy: union([by_column[x] for x, y in offsets if y == dy]) for dy in (-1, 0, 1)}
    return union([cells.down(dy) for dy, cells in by_row.items()])
