"""Multi-state rules as Boolean gates, which step many cells at once, for every engine.

Cells come as bit *planes*: one vector for each bit of the state, the lowest first, with a bit for
each cell. The functions here work on any such vector whose operators emit code. A function that
returns "the cells" with some property returns a vector that is set for those cells. Where a result
is the same for every cell, it is a plain bool, and costs no gate.

Most rules are compiled from their Golly rule trees. History and Super rules, such as LifeHistory,
are written out by hand on top of their two-state *base rule*, such as Life. Beside its own state
and whether the base rule makes it alive, such a cell needs only a few *flags*, each of which says
whether any neighbour is in some set of states. HashLife and the CPU engine use the gates for both
History and Super, and the shaders use those for Super. Every engine runs Investigator rules in the
same way, with the base rule applied twice: once for births, and once for survivals.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Protocol, Self, TypeVar

import numpy as np

from glife.core.rules import investigator
from glife.core.rules.family import Offset, RuleTree

# `gate_count` gives up on a rule tree with more entries than this. A node has one for each state.
_MAX_RULE_TREE_ENTRIES = 2**15
_SUPER_STATES = 26  # The number of states in a Super rule.
_INVESTIGATOR_STATES = len(investigator.Investigator.state_names)


class BitVector(Protocol):
    """One bit for each of some cells, in generated code. Its operators emit gates."""

    def __and__(self, other: Self) -> Self: ...

    def __or__(self, other: Self) -> Self: ...

    def __invert__(self) -> Self: ...


_Bits = TypeVar("_Bits", bound=BitVector)


class GlslBits:
    """A `BitVector` that emits GLSL. `name` is the expression that gives its value.

    `variables` collects the gates in order, as a map from each gate's expression to the name of its
    variable. So equal gates share a variable.
    """

    def __init__(self, name: str, variables: dict[str, str]) -> None:
        self.name = name
        self._variables = variables

    def __and__(self, other: "GlslBits") -> "GlslBits":
        return self._emit_gate(f"{self.name} & {other.name}")

    def __or__(self, other: "GlslBits") -> "GlslBits":
        return self._emit_gate(f"{self.name} | {other.name}")

    def __invert__(self) -> "GlslBits":
        return GlslBits(f"~{self.name}", self._variables)

    def _emit_gate(self, expression: str) -> "GlslBits":
        """Return the variable that holds this expression, adding one if it is new."""
        name = self._variables.setdefault(expression, f"g{len(self._variables)}")
        return GlslBits(name, self._variables)


def gate_count(tree: RuleTree) -> float:
    """Return the number of gates that a rule tree compiles to, or infinity for a very large one."""
    if len(tree.entries) > _MAX_RULE_TREE_ENTRIES:
        return float("inf")
    variables: dict[str, str] = {}
    emit_rule_tree(tree, lambda offset, plane: GlslBits(f"{offset}{plane}", variables))
    return len(variables)


def emit_rule_tree(tree: RuleTree, plane_at: Callable[[Offset, int], _Bits]) -> list[_Bits]:
    """Emit a rule tree as gates, and return the planes of the next states.

    `plane_at(offset, n)` gives plane n of each cell's neighbour at that offset. Each node's gates
    pick out the cells whose path through the tree passes that node.
    """
    plane_count = (tree.states - 1).bit_length()

    @functools.cache
    def match_at(offset: Offset, is_wanted: bytes) -> _Bits | bool:
        return _match_top_plane(
            is_wanted, functools.partial(plane_at, offset), functools.partial(match_at, offset)
        )

    cells_by_node: dict[int, _Bits | bool] = {tree.root: True}
    for offset in tree.order:
        paths_by_child: dict[int, list[_Bits | bool]] = {}
        for node, cells in cells_by_node.items():
            entries = tree.entries[node : node + tree.states]
            for child in np.unique(entries).tolist():
                path = and_terms(cells, match_at(offset, (entries == child).tobytes()))
                paths_by_child.setdefault(child, []).append(path)
        cells_by_node = {child: or_terms(paths) for child, paths in paths_by_child.items()}
    cells_by_next_state = cells_by_node  # The last level's entries are states.
    any_plane = plane_at(tree.order[0], 0)
    next_planes = []
    for plane in range(plane_count):
        bits = or_terms(
            [cells for state, cells in cells_by_next_state.items() if state >> plane & 1]
        )
        # Empty space stays empty, so a plane that is constant is all zeros.
        next_planes.append(any_plane & ~any_plane if isinstance(bits, bool) else bits)
    return next_planes


def match_states(planes: Sequence[_Bits], state_count: int, *wanted: int) -> _Bits:
    """Return the cells in any of the `wanted` states, which are some of the first `state_count`."""
    cells = _match_states(planes, bytes(state in wanted for state in range(state_count)))
    assert not isinstance(cells, bool)
    return cells


def _match_states(planes: Sequence[_Bits], is_wanted: bytes) -> _Bits | bool:
    """Return the cells that are in a wanted state. `is_wanted` has a 0 or a 1 for each state."""
    return _match_top_plane(is_wanted, planes.__getitem__, functools.partial(_match_states, planes))


def _match_top_plane(
    is_wanted: bytes, get_plane: Callable[[int], _Bits], match_half: Callable[[bytes], _Bits | bool]
) -> _Bits | bool:
    """Return the cells in a wanted state, by splitting the states in two on their highest bit.

    `is_wanted` has a 0 or a 1 for each state, and `get_plane(n)` gives plane n. `match_half` is the
    recursive call, which matches one half of `is_wanted` against the lower planes.
    """
    if 0 not in is_wanted or 1 not in is_wanted:
        return 1 in is_wanted
    top_plane = (len(is_wanted) - 1).bit_length() - 1
    lower_half = is_wanted[: 2**top_plane]
    upper_half = is_wanted[2**top_plane :]
    if lower_half.startswith(upper_half):  # The highest bit makes no difference.
        return match_half(lower_half)
    top_bit = get_plane(top_plane)
    in_lower_half = match_half(lower_half)
    in_upper_half = match_half(upper_half)
    return or_terms([and_terms(~top_bit, in_lower_half), and_terms(top_bit, in_upper_half)])


def and_terms(one: _Bits | bool, other: _Bits | bool) -> _Bits | bool:
    """Return the AND of two terms, with no gate if either is a constant."""
    if isinstance(one, bool):
        return other if one else False
    if isinstance(other, bool):
        return one if other else False
    return one & other


def or_terms(terms: list[_Bits | bool]) -> _Bits | bool:
    """Return the OR of any number of terms, with no gate for those that are constants."""
    if any(term is True for term in terms):
        return True
    vectors = [term for term in terms if not isinstance(term, bool)]
    return union(vectors) if vectors else False


def union(vectors: list[_Bits]) -> _Bits:
    """Return the OR of one or more vectors."""
    return functools.reduce(operator.or_, vectors)


def history_neighbour_flags(planes: Sequence[_Bits]) -> list[_Bits]:
    """Return a History rule's one flag: the cells in the wall state, 6."""
    return [planes[1] & planes[2]]


def next_history_states(
    planes: Sequence[_Bits], neighbour_flags: Sequence[_Bits], base_next_alive: _Bits
) -> list[_Bits]:
    """Return the planes of the next states under a History rule.

    `neighbour_flags` is the OR of the neighbours' `history_neighbour_flags`. `base_next_alive` has
    the cells that the base rule makes alive.
    """
    ones, twos, fours = planes
    (by_wall,) = neighbour_flags
    wall = twos & fours  # State 6.
    start = ones & fours  # State 5.
    marked = (ones & twos) | (fours & ~twos)  # States 3, 4 and 5.
    lives = base_next_alive & ~((ones & by_wall) | wall)
    envelope = ~marked & ~lives & (ones | twos)  # Unmarked cells that have lived become state 2.
    next_twos = wall | (marked & lives & ~start) | envelope
    next_fours = wall | (marked & ~lives) | start
    return [lives, next_twos, next_fours]


def super_neighbour_flags(planes: Sequence[_Bits]) -> list[_Bits]:
    """Return the 16 facts about each cell that its neighbours need under a Super rule.

    Each is a bit vector, and `next_super_states` reads them in this order. Each of the first eight
    says whether the cell is in some set of states. The last eight are for the coloured live states,
    from 9 up: bits 1 to 4 of the state, and then their complements. Once the flags are ORed, a bit
    that is set in both forms shows that a cell has neighbours of two colours.
    """
    alive, *upper_planes = planes
    coloured = alive & (planes[3] | planes[4])
    return [
        *(_in_super_states(planes, state) for state in (6, 14, 18, 20, 22)),
        _in_super_states(planes, 1, 3, 5),
        _in_super_states(planes, 1, 5, 7),
        _in_super_states(planes, 9, 11),
        *(coloured & plane for plane in upper_planes),
        *(coloured & ~plane for plane in upper_planes),
    ]


def next_super_states(
    planes: Sequence[_Bits], neighbour_flags: Sequence[_Bits], base_next_alive: _Bits
) -> list[_Bits]:
    """Return the planes of the next states under a Super rule.

    `neighbour_flags` is the OR of the neighbours' `super_neighbour_flags`. `base_next_alive` has
    the cells that the base rule makes alive.
    """
    # A name such as by_14 holds the cells that have a neighbour in that state.
    by_wall, by_14, by_18, by_20, by_22, by_1_3_5, by_1_5_7, by_9_11 = neighbour_flags[:8]
    set_bits = neighbour_flags[8:12]
    clear_bits = neighbour_flags[12:]
    in_states = functools.partial(_in_super_states, planes)
    alive = planes[0]

    erased = by_wall & in_states(7, 8, *range(13, _SUPER_STATES))
    lives = base_next_alive & ~(in_states(6) | erased | (alive & by_wall))
    dies = alive & ~lives & ~erased
    born = lives & ~alive
    stays_dead = ~(alive | lives | erased)

    by_colour = set_bits[2] | set_bits[3]
    by_two_colours = union([one & other for one, other in zip(set_bits, clear_bits, strict=True)])
    by_conflicting_state = (by_9_11 & by_1_3_5) | (~by_9_11 & by_1_5_7)
    by_one_colour = by_colour & ~(by_two_colours | by_conflicting_state)
    unmarked_birth = born & ~in_states(4, 8)
    inherits_colour = unmarked_birth & by_one_colour

    by_life = by_1_3_5 | by_1_5_7 | by_colour
    to_14 = in_states(16) & (by_life | by_14)
    to_18 = (in_states(24) & (by_life | by_14 | by_18)) | (in_states(20) & by_18)
    to_20 = in_states(22) & by_20
    to_22 = in_states(18) & by_22
    survives = alive & lives
    unchanged = survives | (stays_dead & ~union([in_states(14), to_14, to_18, to_20, to_22]))

    cells_by_next_state = {
        2: dies & in_states(1),
        3: born & in_states(4),
        4: dies & in_states(3, 5),
        7: born & in_states(8),
        8: dies & in_states(7),
        10: dies & in_states(9),
        12: dies & in_states(11),
        13: unmarked_birth & ~(by_one_colour | by_1_3_5 | by_9_11),
        14: stays_dead & to_14,
        18: stays_dead & to_18,
        20: stays_dead & to_20,
        22: stays_dead & to_22,
    }
    next_planes = [lives]
    for bit in range(1, len(planes)):
        changed = [cells for state, cells in cells_by_next_state.items() if state >> bit & 1]
        kept = unchanged & planes[bit]
        inherited = inherits_colour & set_bits[bit - 1]
        next_planes.append(union([kept, inherited, *changed]))
    return next_planes


def _in_super_states(planes: Sequence[_Bits], *states: int) -> _Bits:
    """Return the cells of a Super rule that are in any of these states."""
    return match_states(planes, _SUPER_STATES, *states)


def investigator_base_inputs(planes: Sequence[_Bits]) -> list[_Bits]:
    """Return the cells that an Investigator rule counts as alive: for births, and for survivals."""
    return [
        _in_investigator_states(planes, *investigator.ALIVE_FOR_BIRTH),
        _in_investigator_states(planes, *investigator.ALIVE_FOR_SURVIVAL),
    ]


def investigator_neighbour_flags(planes: Sequence[_Bits]) -> list[_Bits]:
    """Return an Investigator rule's flags: the cells that kill, create, inhibit or have state 1."""
    return [
        _in_investigator_states(planes, *investigator.KILLING_STATES),
        _in_investigator_states(planes, *investigator.CREATING_STATES),
        _in_investigator_states(planes, *investigator.INHIBITING_STATES),
        _in_investigator_states(planes, 1),
    ]


def next_investigator_states(
    planes: Sequence[_Bits],
    neighbour_flags: Sequence[_Bits],
    base_births: _Bits,
    base_survivals: _Bits,
) -> list[_Bits]:
    """Return the planes of the next states under an Investigator rule.

    `neighbour_flags` is the OR of the neighbours' `investigator_neighbour_flags`. `base_births` and
    `base_survivals` are what the base rule makes of each of the `investigator_base_inputs`.
    """
    by_killer, by_creator, by_inhibitor, by_1 = neighbour_flags
    in_states = functools.partial(_in_investigator_states, planes)
    born = in_states(0) & (by_creator | (base_births & (~by_inhibitor | by_1)))
    survives = in_states(1) & base_survivals & ~by_killer
    next_fixed_states = {
        state: investigator.SWAPPED_STATES.get(state, state)
        for state in range(2, _INVESTIGATOR_STATES)
    }
    next_planes = [
        in_states(*(state for state, new in next_fixed_states.items() if new >> bit & 1))
        for bit in range(len(planes))
    ]
    next_planes[0] |= born | survives
    return next_planes


def _in_investigator_states(planes: Sequence[_Bits], *states: int) -> _Bits:
    """Return the cells of an Investigator rule that are in any of these states."""
    return match_states(planes, _INVESTIGATOR_STATES, *states)
