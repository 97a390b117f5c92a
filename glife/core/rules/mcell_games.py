"""The notations of MCell's *games*, which are its families of rules.

Each is translated to the simplest family that steps exactly alike, so that Golly or LifeViewer
reads the result. Where there is none, the rule becomes a generated rule file with a @TREE, which
saved patterns embed. A cell that *decays* goes up one state, and from the last state to 0.
"""

import re
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from glife.core.rules.equivalence import are_equivalent
from glife.core.rules.family import (
    MAX_STATES,
    NE,
    NW,
    SE,
    SW,
    C,
    E,
    Family,
    N,
    Offset,
    RuleTree,
    S,
    W,
    build_rule_tree,
    neighbour_bit,
)
from glife.core.rules.long_range import LargerThanLife
from glife.core.rules.multistate import Generations
from glife.core.rules.rule_file import RuleFileText, parse_wireworld, read_rule_file
from glife.core.rules.rule_table import TREE_ORDERS
from glife.core.rules.two_state import ALL_NEIGHBOURHOODS, TwoState
from glife.system import InputError, quote

_MOORE_ORDER = TREE_ORDERS["8"]
_VON_NEUMANN_ORDER = TREE_ORDERS["4"]
_CLOCKWISE = N, NE, E, SE, S, SW, W, NW
_READING_ORDER = NW, N, NE, W, E, SW, S, SE
# The cell whose weight each of Weighted Life's keys gives.
_CELLS_BY_KEY = {
    **{"NW": NW, "NN": N, "NE": NE},
    **{"WW": W, "ME": C, "EE": E},
    **{"SW": SW, "SS": S, "SE": SE},
}
_COUNTS_PER_STATE = 10  # The length of a row of a Rules table.
_MAX_TREE_ENTRIES = 2**20  # A rule that needs a larger tree is refused, since it is slow to build.
_MAX_HROT_WEIGHT = 127  # The largest magnitude of a cell's weight in HROT's notation.
_MAX_HROT_STATE_WEIGHT = 15

_NUMBER = "-?[0-9]{1,9}"
_RUN_LIST = "(?:[0-9]{0,3}[ab])*"  # General binary's list of answers, such as "3babb".
# The starts of the notations that no other family's name could have.
_WEIGHTED_LIFE_START = re.compile(r"(?i)nw-?[0-9]+,")
_WEIGHTED_GENERATIONS_START = re.compile(r"(?i)weightedgen,")
_GENERAL_BINARY_START = re.compile(r"(?i)c[0-9]+,n[mn],")


class _Game(NamedTuple):
    """A rule whose next state follows from a cell's state and from a sum over its neighbours."""

    title: str  # The name of MCell's game, such as "Rules table".
    notation: str  # The rule as MCell writes it.
    states: int
    order: tuple[Offset, ...]  # The cells that it looks at, in a @TREE's order.
    weight: Callable[[Offset, int], int]  # What a neighbour adds to the sum, by place and state.
    next_state: Callable[[int, int], int]  # The next state, by the sum and the cell's own state.


def parse_mcell_game(name: str) -> Family | None:
    """Return the rule that one of MCell's notations names, or None for any other name.

    Only the notations that identify themselves are read. The rest need a file's #GAME line.
    """
    if _WEIGHTED_LIFE_START.match(name):
        return parse_weighted_life(name)
    if _WEIGHTED_GENERATIONS_START.match(name):
        return parse_weighted_generations(name)
    if _GENERAL_BINARY_START.match(name):
        return parse_general_binary(name)
    return None


def parse_vote(name: str) -> Family:
    """Read a Vote for Life rule, such as 46789: the live cells of a 3 x 3 square that give life."""
    if not re.fullmatch("[0-9]*", name):
        raise _error(name, "a Vote for Life rule is digits, such as 46789")
    counts = set(map(int, name))
    game = _Game(
        "Vote for Life",
        name,
        states=2,
        order=_MOORE_ORDER,
        weight=lambda _, state: state,
        next_state=lambda total, state: int(total + state in counts),
    )
    return _simplest_family(game)


def parse_weighted_life(name: str) -> Family:
    """Read a Weighted Life rule, such as NW3,NN2,NE3,WW2,ME0,EE2,SW3,SS2,SE3,HI0,RS3,RS5,RB4."""
    fields = _read_fields(name, name, (*_CELLS_BY_KEY, "HI"), ("RS", "RB"))
    weights = {cell: sum(fields[key]) for key, cell in _CELLS_BY_KEY.items()}
    states = _state_count(name, sum(fields["HI"]))
    next_state = _weighted_step(fields, states)
    game = _Game(
        "Weighted Life",
        name,
        states,
        _MOORE_ORDER,
        weight=lambda cell, state: weights[cell] * (state == 1),
        next_state=lambda total, state: next_state(total + weights[C] * (state == 1), state),
    )
    return _simplest_family(game)


def parse_weighted_generations(name: str) -> Family:
    """Read a rule such as WeightedGen,C4,SW0;2;0;1,PW1;1;1;1;1;1;1;1,RS6;7,RB4."""
    text = _WEIGHTED_GENERATIONS_START.sub("", name)
    fields = _read_fields(name, text, ("C",), ("SW", "PW", "RS", "RB"))
    states = _state_count(name, sum(fields["C"]))
    if len(fields["PW"]) != len(_READING_ORDER):
        raise _error(name, f"PW gives the weights of 8 neighbours, not of {len(fields['PW'])}")
    cell_weights = dict(zip(_READING_ORDER, fields["PW"], strict=True))
    state_weights = (fields["SW"] + [0] * states)[:states]
    if any(state_weights[2:]) and (hrot := _as_hrot(fields, state_weights)):
        return hrot
    game = _Game(
        "Weighted Generations",
        name,
        states,
        _MOORE_ORDER,
        weight=lambda cell, state: cell_weights[cell] * state_weights[state],
        next_state=_weighted_step(fields, states),
    )
    return _simplest_family(game)


def parse_general_binary(name: str) -> Family:
    """Read a General binary rule, such as C0,NN,S3babbabbabba3b,B7ab3aba3b."""
    found = re.fullmatch(rf"c([0-9]{{1,9}}),n([mn]),s({_RUN_LIST}),b({_RUN_LIST})", name.lower())
    if not found:
        raise _error(name, "a General binary rule is like C0,NN,S3babbabbabba3b,B7ab3aba3b")
    states = _state_count(name, int(found[1]))
    is_moore = found[2] == "m"
    ring = _CLOCKWISE if is_moore else _CLOCKWISE[::2]

    def read_list(letter: str, text: str) -> set[int]:
        runs = re.findall("([0-9]*)([ab])", text)
        answers = "".join(answer * int(count or 1) for count, answer in runs)
        if len(answers) > 2 ** len(ring):
            raise _error(name, f"{letter} lists {len(answers):,} cases of {2 ** len(ring)}")
        return {index for index, answer in enumerate(answers) if answer == "b"}

    survivals = read_list("S", found[3])
    births = read_list("B", found[4])
    game = _Game(
        "General binary",
        name,
        states,
        _MOORE_ORDER if is_moore else _VON_NEUMANN_ORDER,
        weight=lambda cell, state: (state == 1) << ring.index(cell),
        next_state=_live_or_decay(births, survivals, states),
    )
    return _simplest_family(game)


def parse_neumann_binary(name: str) -> Family:
    """Read a Neumann binary rule: the number of states, and then a digit for each neighbourhood."""
    if not re.fullmatch("2[01]{32}|3[0-2]{243}|4[0-3]{1024}", name):
        raise _error(name, "a Neumann binary rule is 2 and 32 states, 3 and 243, or 4 and 1,024")
    states, *table = map(int, name)
    place_values = {cell: states**power for power, cell in enumerate((W, S, E, N, C))}
    game = _Game(
        "Neumann binary",
        name,
        states,
        _VON_NEUMANN_ORDER,
        weight=lambda cell, state: place_values[cell] * state,
        next_state=lambda index, state: table[index + place_values[C] * state],
    )
    return _simplest_family(game)


def parse_rules_table(name: str, max_state: int = 1) -> Family:
    """Read a Rules table: three settings, and then ten next states for each state, by count.

    `max_state` is the highest state of the pattern, which may be past the end of the table.
    """
    if not re.fullmatch("[12],[01],[01](?:,[0-9]{1,3})*,?", name):
        raise _error(
            name, "a Rules table is 1 or 2, then 0 or 1 twice, then states, all between commas"
        )
    neighbourhood, counts_itself, counts_odd_states, *entries = map(
        int, name.rstrip(",").split(",")
    )
    table = {
        divmod(index, _COUNTS_PER_STATE): entry
        for index, entry in enumerate(entries)
        if index and entry
    }
    highest = max([max_state, *(state for state, _ in table), *table.values()])

    def weight(_: Offset, state: int) -> int:
        return state % 2 if counts_odd_states else int(state == 1)

    def next_state(count: int, state: int) -> int:
        return table.get((state, count + counts_itself * weight(C, state)), 0)

    order = _MOORE_ORDER if neighbourhood == 1 else _VON_NEUMANN_ORDER
    states = _state_count(name, highest + 1)
    return _simplest_family(_Game("Rules table", name, states, order, weight, next_state))


def parse_binary_1d(name: str) -> Family:
    """Read a 1-D binary rule of range 1, such as R1,W6E, whose Wolfram number is in hexadecimal."""
    found = re.fullmatch("(?i)r1,w([0-9a-f]{1,2})", name)
    if not found:
        raise _error(name, "glife runs a 1-D binary rule only if it has range 1, like R1,W6E")
    return _wolfram_rule(name, int(found[1], 16))


def parse_totalistic_1d(name: str) -> Family:
    """Read a 1-D totalistic rule of range 1 and two states, such as R1,C0,M1,S1,S2,B1."""
    fields = _read_fields(name, name, ("R", "C", "M"), ("S", "B"))
    if fields["R"] != [1] or sum(fields["C"]) > 2:
        raise _error(name, "glife runs a 1-D totalistic rule only if it has range 1 and two states")
    number = 0
    for cells in range(8):  # The three cells above, as bits.
        is_alive = cells >> 1 & 1
        count = (cells if any(fields["M"]) else cells & 0b101).bit_count()
        number |= (count in fields["S" if is_alive else "B"]) << cells
    return _wolfram_rule(name, number)


def _wolfram_rule(name: str, number: int) -> Family:
    """Return the Wolfram rule with this number. Errors quote the rule's `name`."""
    if number % 2:
        raise _error(name, "it makes empty space come alive, which no Wolfram rule of glife's can")
    family = TwoState.parse_wolfram(f"W{number}")
    assert family is not None
    return family


def _error(name: str, fault: str) -> InputError:
    return InputError(f"in rule {quote(name)}: {fault}")


def _read_fields(
    name: str, text: str, single_keys: tuple[str, ...], list_keys: tuple[str, ...]
) -> dict[str, list[int]]:
    """Return the numbers after each key in a text such as "C4,RS6;7,RB4,RB5".

    A key may be missing. Only one of `list_keys` may have several numbers, between semicolons or by
    being repeated. Errors quote the rule's `name`.
    """
    fields: dict[str, list[int]] = {key: [] for key in single_keys + list_keys}
    for item in filter(None, text.upper().split(",")):
        found = re.fullmatch(rf"([A-Z]+)((?:{_NUMBER}(?:;|\Z))*+)", item)
        if not found or found[1] not in fields:
            raise _error(name, f"{quote(item)} is not one of {', '.join(fields)} and a number")
        key = found[1]
        fields[key] += map(int, re.findall(_NUMBER, found[2]))
        if key in single_keys and len(fields[key]) > 1:
            raise _error(name, f"{key} takes only one number")
    return fields


def _state_count(name: str, number: int) -> int:
    """Return the number of states that a rule's `number` means, where anything under 3 is 2."""
    if number > MAX_STATES:
        raise _error(name, f"it has {number:,} states, and a rule has at most {MAX_STATES}")
    return max(number, 2)


def _live_or_decay(births: set[int], survivals: set[int], states: int) -> Callable[[int, int], int]:
    """Return the `next_state` of a game in which state 1 is alive, and the higher states decay."""

    def next_state(total: int, state: int) -> int:
        if state == 0:
            return int(total in births)
        return 1 if state == 1 and total in survivals else (state + 1) % states

    return next_state


def _weighted_step(fields: dict[str, list[int]], states: int) -> Callable[[int, int], int]:
    """Return the `next_state` of a weighted game, where a negative sum is 0 and RB0 is ignored."""
    next_state = _live_or_decay(set(fields["RB"]) - {0}, set(fields["RS"]), states)
    return lambda total, state: next_state(max(total, 0), state)


def _as_hrot(fields: dict[str, list[int]], state_weights: list[int]) -> Family | None:
    """Return a Weighted Generations rule as a weighted HROT rule, or None if that cannot say it."""
    cell_weights = fields["PW"]
    # In HROT a negative count matches nothing, where MCell takes it for 0.
    may_survive_on_negative = 0 in fields["RS"] and min(cell_weights) < 0
    if (
        may_survive_on_negative
        or state_weights[0]
        or not 0 <= min(state_weights) <= max(state_weights) <= _MAX_HROT_STATE_WEIGHT
        or max(map(abs, cell_weights)) > _MAX_HROT_WEIGHT
    ):
        return None
    highest = sum(weight for weight in cell_weights if weight > 0) * max(state_weights)
    survivals = ",".join(str(total) for total in fields["RS"] if 0 <= total <= highest)
    births = ",".join(str(total) for total in fields["RB"] if 0 < total <= highest)
    square = [*cell_weights[:4], 0, *cell_weights[4:]]
    cell_digits = "".join(f"{abs(weight) + 0x80 * (weight < 0):02x}" for weight in square)
    state_digits = "".join(f"{weight:x}" for weight in state_weights)
    states = len(state_weights)
    return LargerThanLife.parse(
        f"R1,C{states},S{survivals},B{births},NW{cell_digits},{state_digits}"
    )


def _simplest_family(game: _Game) -> Family:
    """Return a game as a two-state rule, a Generations rule, WireWorld or else a rule file."""
    base = _two_state_part(game)
    if game.states == 2:
        return base
    tree = _build_tree(game)
    if born := tree.next_state_of_empty_space:
        raise _error(
            game.notation, f"it turns empty space into state {born}, which glife cannot run"
        )
    if _build_tree(_as_generations(game, base)) == tree:
        return Generations(base, game.states)
    checksum = zlib.crc32(tree.data)
    name = f"MCell{game.title.title().replace(' ', '')}_{checksum:08x}"
    text = f"@RULE {name}\n\nMCell's {game.title} rule {game.notation}\n\n{_format_tree(tree)}"
    family = read_rule_file(name, RuleFileText(text, f"{name}.rule"))
    wireworld = parse_wireworld("WireWorld")
    return wireworld if wireworld and are_equivalent(family, wireworld) else family


def _two_state_part(game: _Game) -> TwoState:
    """Return the rule that says where a game gives state 1, among cells in states 0 and 1."""

    def gives_life(neighbourhood: int) -> bool:
        states = {cell: int(neighbourhood & neighbour_bit(cell) > 0) for cell in game.order}
        total = sum(game.weight(cell, states[cell]) for cell in game.order if cell != C)
        return game.next_state(total, states[C]) == 1

    return TwoState(bytes(map(gives_life, ALL_NEIGHBOURHOODS.tolist())))


def _as_generations(game: _Game, base: TwoState) -> _Game:
    """Return the Generations rule on `base` as a game with the same states and neighbours."""
    living = np.flatnonzero(base.table).tolist()
    centre = neighbour_bit(C)
    survivals = {neighbourhood - centre for neighbourhood in living if neighbourhood & centre}
    return game._replace(
        weight=lambda cell, state: neighbour_bit(cell) * (state == 1),
        next_state=_live_or_decay(set(living), survivals, game.states),
    )


def _build_tree(game: _Game) -> RuleTree:
    """Return a game's rule tree. Two games that step alike have equal trees."""
    totals = {0}
    node_count = 1
    for cell in game.order[:-1]:
        weights = {game.weight(cell, state) for state in range(game.states)}
        totals = {total + weight for total in totals for weight in weights}
        node_count += len(totals)
        if node_count * game.states > _MAX_TREE_ENTRIES:
            raise _error(game.notation, "its weights make too many different sums for a rule tree")

    def add_neighbour(total: int, cell: Offset, state: int) -> int:
        return total + game.weight(cell, state)

    return build_rule_tree(game.states, 0, add_neighbour, game.next_state, game.order)


def _format_tree(tree: RuleTree) -> str:
    """Return a rule tree as the @TREE section of a rule file."""
    nodes = tree.entries.reshape(-1, tree.states).copy()
    heights = np.zeros(len(nodes), int)  # 1 for the nodes whose entries are states.
    members = np.array([len(nodes) - 1])
    for height in range(len(tree.order), 0, -1):
        heights[members] = height
        if height > 1:
            nodes[members] //= tree.states
            members = np.unique(nodes[members])
    rows = np.column_stack([heights, nodes]).tolist()
    settings = (
        f"num_states={tree.states}\nnum_neighbors={len(tree.order) - 1}\nnum_nodes={len(rows)}"
    )
    return "\n".join(["@TREE", settings, *(" ".join(map(str, row)) for row in rows), ""])
