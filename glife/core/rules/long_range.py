"""The rules that count cells over a long range: Larger than Life, HROT and cyclic automata.

HROT (higher-range outer-totalistic) is Larger than Life with lists of counts in place of single
intervals, so one family serves both. A cell's *count* is the sum, over its neighbourhood, of each
cell's weight times the weight of that cell's state. Usually that is its neighbours in state 1.
"""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from glife.core.rules.counts import CountSet, Interval
from glife.core.rules.family import MAX_STATES, Family, Orientation
from glife.core.rules.multistate import Generations
from glife.core.rules.neighbourhoods import (
    GAUSSIAN_LETTER,
    MOORE_LETTER,
    WEIGHTED_LETTER,
    Neighbourhood,
)
from glife.core.rules.two_state import TwoState
from glife.core.topology import Topology
from glife.system import InputError, quote

# The start of a name in Larger than Life's notation or HROT's, such as "R5,".
LONG_RANGE_NAME = re.compile(r"(?i)r[0-9]+,")
# Kellie Evans's five numbers, such as "5,34,45,34,58", and Catagolue's "r5b34t45s34t58". The groups
# are the range, then the lowest and highest count for birth, and the same for survival.
_FIVE_NUMBERS = re.compile(r"([0-9]+),([0-9]+),([0-9]+),([0-9]+),([0-9]+)")
_CATAGOLUE_NAME = re.compile(
    r"(?i)(?:g(?P<states>[0-9]+))?r([0-9]+)b([0-9]+)t([0-9]+)s([0-9]+)t([0-9]+)"
)
# Names that come close to those two notations, and what an error says of each.
_NEAR_MISSES = {
    r"[0-9]+(,[0-9]*){3,5}": (
        "Larger than Life takes five numbers: the range, the lowest and highest count for birth, "
        "and the same for survival"
    ),
    r"(?i)(g[0-9]+)?r[0-9]+b[0-9]+t[0-9st]*": (
        "b and s each take two counts with a t between them, as in r5b34t45s34t58"
    ),
}
# A name's parts in order, each with what it may hold and what an error says that it is for.
_PARTS = {
    "R": ("[0-9]{1,12}", "the range, such as R5"),
    "C": ("[0-9]{1,12}", "the number of states, such as C0"),
    "M": ("[01]", "M1 if a cell counts itself, or else M0"),
    "S": ("[-0-9.,]*", "the counts for survival, such as S34..58 or S4,6-9"),
    "B": ("[-0-9.,]*", "the counts for birth, such as B34..45 or B7-8,11"),
    "N": (".+", "the neighbourhood, such as NM"),
}
_OPTIONAL_PARTS = {"M": "0", "N": MOORE_LETTER}  # What each of these is if it is left out.
_INTERVAL = re.compile(r"([0-9]{1,12})(?:(?:-|\.\.)([0-9]{1,12}))?")  # Such as "3" or "2..4".
# The neighbourhoods for which Larger than Life's notation is the safer one. Golly 3 reads the first
# three in no other, and programs disagree on a Gaussian one's centre in HROT's.
_LETTERS_FOR_LARGER_THAN_LIFE = "M", "N", "C", GAUSSIAN_LETTER

# MCell's name of a cyclic automaton, such as "R3/T5/C8/NM" or "R2/T4/C5/NM/GH".
_CYCLIC_NAME = re.compile(r"(?i)r([0-9]{1,9})/t([0-9]{1,9})/c([0-9]{1,9})(?:/n([mn]))?(/gh)?")
_CYCLIC_START = re.compile(r"(?i)r[0-9]+/t[0-9]")  # No other notation starts so.
_MAX_CYCLIC_RANGE = 10  # This is MCell's limit too. A step takes time for every neighbour.


class Conditions(NamedTuple):
    """The counts for which state 0 becomes 1, and those for which state 1 stays."""

    births: CountSet
    survivals: CountSet


@dataclass(frozen=True)
class LongRangeFamily(Family):
    """The base class of the rules that count cells in a `Neighbourhood`."""

    neighbourhood: Neighbourhood
    state_count: int

    @property
    def states(self) -> int:
        """The number of states that a cell can have, counting state 0."""
        return self.state_count

    @property
    def reach(self) -> int:
        return self.neighbourhood.reach

    @property
    def alignment(self) -> int:
        return 2 if self.neighbourhood.is_triangular else 1

    def is_invariant_under(self, dx: int, dy: int, generations: int = 0) -> bool:
        return (dx + dy) % self.alignment == 0 and generations % self.period == 0

    @property
    def is_hexagonal(self) -> bool:
        return self.neighbourhood.is_hexagonal

    @property
    def symmetries(self) -> list[Orientation]:
        """The rotations and reflections under which a pattern still behaves the same."""
        return self.neighbourhood.symmetries

    def named_board(self, topology: Topology) -> Topology:
        """Lengthen any side that is under twice the range, even an infinite one, as Golly does."""
        if not topology.bounded or not topology.is_plane_or_plain_torus:
            return topology
        shortest = 2 * self.neighbourhood.range
        width = max(topology.width, shortest)
        height = max(topology.height, shortest)
        return replace(topology, width=width, height=height)

    def require_board(self, topology: Topology) -> None:
        if not topology.is_plane_or_plain_torus:
            raise InputError(
                f"rule {quote(self.canonical_name)} cannot run on the board :{topology}; a "
                "long-range rule takes dead edges (:P), a torus with no shift (:T), or no edges"
            )
        if self.named_board(topology) != topology:
            raise InputError(
                f"rule {quote(self.canonical_name)} cannot run on the board :{topology}; each side "
                f"must be finite and at least {2 * self.neighbourhood.range}, twice the range"
            )


@dataclass(frozen=True)
class LargerThanLife(LongRangeFamily):
    """A Larger than Life or HROT rule, or two that alternate.

    A cell in state 0 is born, and one in state 1 survives, if its count is right. Every other cell
    that is not in state 0 goes up one state, and from the last state to 0.
    """

    # The conditions as HROT's notation gives them: one pair, or one each for even and odd
    # generations.
    conditions: tuple[Conditions, ...]
    # Whether the name is written with M1, which makes each survival count one higher.
    counts_itself: bool = field(default=False, compare=False)

    @staticmethod
    @lru_cache(maxsize=16)
    def parse(name: str) -> Family | None:
        """Return the rule that a name such as R5,C0,M1,S34..58,B34..45,NM names, or None.

        At range 1 the result may be a two-state or a Generations rule.
        """
        text = _in_lettered_notation(name)
        try:
            if LONG_RANGE_NAME.match(text):
                return _in_simplest_family(_read_larger_than_life(_split_parts(text)))
            for regex, complaint in _NEAR_MISSES.items():
                if re.fullmatch(regex, name):
                    raise InputError(complaint)
        except InputError as error:
            raise InputError(f"in rule {quote(name)}: {error}") from None
        return None

    @cached_property
    def state_weights(self) -> tuple[int, ...]:
        """The weight of each state, for use with `phases`. That of state 0 is always 0."""
        given = self._given_state_weights
        return tuple(weight - given[0] for weight in given)

    @cached_property
    def phases(self) -> tuple[Conditions, ...]:
        """The conditions that engines run: one pair, or one each for even and odd generations.

        They are for counts made with `state_weights`, which may be negative, and empty space has a
        count of 0, which never gives a birth. So under a B0 rule, as in Golly, engines store which
        cells differ from the background, and these conditions update those.
        """
        if not self.has_b0:
            return self._conditions_from_empty
        births, survivals = self._conditions_from_empty[0]
        full_count = self._total_weight * self.state_weights[1]
        # On a live background a stored 0 is a live cell, and the counts run the other way.
        on_live = Conditions(
            survivals.subtracted_from(full_count), births.subtracted_from(full_count)
        )
        if full_count in survivals:
            return (self._inverted(on_live),)
        return self._inverted(Conditions(births, survivals)), on_live

    @cached_property
    def count_limits(self) -> Interval:
        """Bounds on the counts that can be made with `state_weights`."""
        weights = self.neighbourhood.weights
        positive = int(weights.clip(min=0).sum())
        negative = int(weights.clip(max=0).sum())
        lightest = min(self.state_weights)
        heaviest = max(self.state_weights)
        return positive * lightest + negative * heaviest, positive * heaviest + negative * lightest

    @property
    def empty_count(self) -> int:
        """The count of empty space as the rule's name has it: 0, unless state 0 has a weight."""
        return self._total_weight * self._given_state_weights[0]

    @property
    def has_b0(self) -> bool:
        """Whether empty space comes alive."""
        return any(0 in each.births for each in self._conditions_from_empty)

    @property
    def period(self) -> int:
        return len(self.phases)

    @property
    def live_states(self) -> range:
        """The states that count as alive, which is only state 1."""
        return range(1, 2)

    @property
    def max_soup_state(self) -> int:
        """The highest state in a random soup, which has only states 0 and 1."""
        return 1

    def state_name(self, state: int) -> str:
        return ("dead", "alive", "dying")[min(state, 2)]

    @cached_property
    def canonical_name(self) -> str:
        # As in LifeViewer, the second of two names is for even generations.
        return "|".join(map(self._format, reversed(self.conditions)))

    @property
    def _given_state_weights(self) -> list[int]:
        """The weight of each state, as the rule's name gives or implies it."""
        digits = self.neighbourhood.state_digits or "01".ljust(self.state_count, "0")
        return [int(digit, 16) for digit in digits]

    @cached_property
    def _total_weight(self) -> int:
        """The sum of the neighbourhood's weights."""
        return int(self.neighbourhood.weights.sum())

    @cached_property
    def _conditions_from_empty(self) -> tuple[Conditions, ...]:
        """The conditions, for counts from which that of empty space has been subtracted."""
        empty_count = self.empty_count
        return tuple(
            Conditions(births.shifted(-empty_count), survivals.shifted(-empty_count))
            for births, survivals in self.conditions
        )

    def _inverted(self, conditions: Conditions) -> Conditions:
        """Return the conditions that give state 1 just where these give state 0."""
        return Conditions(*(counts.complement(*self.count_limits) for counts in conditions))

    def _format(self, conditions: Conditions) -> str:
        """Return the name of the rule that has only these conditions."""
        births, survivals = conditions
        neighbourhood = self.neighbourhood
        start = f"R{neighbourhood.range}"
        has_intervals = len(births.intervals) == len(survivals.intervals) == 1
        is_safer = neighbourhood.letter in _LETTERS_FOR_LARGER_THAN_LIFE
        # In Larger than Life's notation, some releases of Golly run a B0 rule differently.
        if has_intervals and (self.counts_itself or is_safer) and not self.has_b0:
            states = self.state_count if self.state_count > 2 else 0
            itself = int(self.counts_itself)
            survive = "{}..{}".format(*survivals.shifted(itself).intervals[0])
            fewest, most = births.intervals[0]
            if most == neighbourhood.max_count:
                most += itself  # No dead cell has that count, but it is the custom, as in Majority.
            return f"{start},C{states},M{itself},S{survive},B{fewest}..{most},{neighbourhood}"
        end = "" if neighbourhood.letter == MOORE_LETTER else f",{neighbourhood}"
        return f"{start},C{self.state_count},S{survivals},B{births}{end}"


def is_larger_than_life_name(name: str) -> bool:
    """Return whether a name is in any of the notations of Larger than Life and HROT."""
    return bool(LONG_RANGE_NAME.match(_in_lettered_notation(name)))


def _in_lettered_notation(name: str) -> str:
    """Turn Evans's or Catagolue's notation into one such as R5,C0,M1,S34..58,B34..45.

    Any other name is left as it is.
    """
    if numbers := _FIVE_NUMBERS.fullmatch(name):
        return numbers.expand(r"R\1,C0,M1,S\4..\5,B\2..\3")
    if numbers := _CATAGOLUE_NAME.fullmatch(name):
        return numbers.expand(rf"R\2,C{numbers['states'] or 0},M1,S\5..\6,B\3..\4")
    return name


def _in_simplest_family(rule: LargerThanLife) -> Family:
    """Return the two-state or Generations rule that the rule's own name is read as, or else itself.

    Otherwise a rule of range 1 would become another when it is saved, pickled or shared.
    """
    if rule.neighbourhood.range > 1:
        return rule
    return Generations.parse(rule.canonical_name) or TwoState.parse(rule.canonical_name) or rule


def _split_parts(text: str) -> dict[str, str]:
    """Split a name such as "R2,C2,S4,6-9,B7" into what follows each letter of `_PARTS`."""
    before, _, neighbourhood = re.sub("(?i),n", ",N", text, count=1).partition(",N")
    pieces = re.split("(?i),(?=[a-z])", before)
    if before != text:
        pieces.append(f"N{neighbourhood}")
    parts = {}
    for letter, (regex, purpose) in _PARTS.items():
        if pieces and pieces[0][0].upper() == letter:
            piece = pieces.pop(0)
            if not re.fullmatch(regex, piece[1:]):
                raise InputError(f"{quote(piece)} should be {purpose}")
            parts[letter] = piece[1:]
        elif letter in _OPTIONAL_PARTS:
            parts[letter] = _OPTIONAL_PARTS[letter]
        else:
            place = f"before {quote(pieces[0])}" if pieces else "at the end"
            raise InputError(f"{letter} is missing {place}: give {purpose}")
    if pieces:
        raise InputError(f"{quote(pieces[0])} is out of place: the parts are R, C, M, S, B and N")
    return parts


def _read_larger_than_life(parts: dict[str, str]) -> LargerThanLife:
    """Return the rule whose name has these parts, or raise an InputError about one of them."""
    states = max(int(parts["C"]), 2)
    if states > MAX_STATES:
        raise InputError(f"C{parts['C']} is out of range: a rule has at most {MAX_STATES} states")
    neighbourhood = Neighbourhood.parse(parts["N"], int(parts["R"]), states)
    highest = neighbourhood.max_count
    births = _parse_counts("B", parts["B"], highest + int(parts["M"]))
    survivals = _parse_counts("S", parts["S"], highest + int(parts["M"]))
    # A weighted neighbourhood gives the centre's weight itself.
    counts_itself = parts["M"] == "1" and neighbourhood.letter != WEIGHTED_LETTER
    survivals = survivals.shifted(-counts_itself)
    conditions = Conditions(births.clipped(0, highest), survivals.clipped(0, highest))
    rule = LargerThanLife(neighbourhood, states, (conditions,), counts_itself)
    if rule.has_b0 and states > 2:
        raise InputError(f"B makes empty space come alive, which needs 2 states and not {states}")
    return rule


def _parse_counts(letter: str, text: str, highest: int) -> CountSet:
    """Read the list of counts, such as "4,6-9", after the S or the B that `letter` is."""
    intervals = []
    for item in filter(None, text.split(",")):
        match = _INTERVAL.fullmatch(item)
        if not match:
            raise InputError(f"{quote(item)} after {letter} is not a count, or two such as 6-9")
        low = int(match[1])
        high = int(match[2] or low)
        if low > high:
            raise InputError(f"{letter}{item} is backwards: the lower count comes first")
        if high > highest:
            raise InputError(f"{letter}{item} is out of range: no count here is over {highest}")
        intervals.append((low, high))
    return CountSet.from_intervals(intervals)


@dataclass(frozen=True)
class Cyclic(LongRangeFamily):
    """David Griffeath's cyclic automaton, in which each state is consumed by the next.

    A cell goes up one state, and from the last state to 0, if at least `threshold` of its
    neighbours are in that next state. Every weight is 0 or 1.
    """

    threshold: int

    @staticmethod
    def parse(name: str) -> Family | None:
        """Return the rule that a name such as R3/T5/C8/NM names, or None.

        With /GH it is a Greenberg-Hastings rule, which is Larger than Life with no survival.
        """
        found = _CYCLIC_NAME.fullmatch(name)
        if not found and _CYCLIC_START.match(name):
            raise InputError(
                f"in rule {quote(name)}: after R and T, a cyclic rule has /C and the number of "
                "states, then /NM or /NN, and perhaps /GH"
            )
        if not found:
            return None
        cell_range, threshold, states = map(int, found.group(1, 2, 3))

        def require_within(letter: str, value: int, lowest: int, highest: int) -> None:
            if not lowest <= value <= highest:
                raise InputError(
                    f"in rule {quote(name)}: {letter}{value} is out of range: "
                    f"{letter} is {lowest} to {highest}"
                )

        require_within("R", cell_range, 1, _MAX_CYCLIC_RANGE)
        require_within("C", states, 2, MAX_STATES)
        neighbourhood = Neighbourhood(cell_range, (found[4] or MOORE_LETTER).upper())
        require_within("T", threshold, 1, neighbourhood.max_count)
        if not found[5]:
            return Cyclic(neighbourhood, states, threshold)
        births = CountSet.from_intervals([(threshold, neighbourhood.max_count)])
        conditions = Conditions(births, CountSet())
        return _in_simplest_family(LargerThanLife(neighbourhood, states, (conditions,)))

    def state_name(self, state: int) -> str:
        return ""

    @property
    def canonical_name(self) -> str:
        neighbourhood = self.neighbourhood
        return f"R{neighbourhood.range}/T{self.threshold}/C{self.state_count}/{neighbourhood}"
