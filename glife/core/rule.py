"""Two-state rules on a cell and its eight neighbours, and the ways people spell them."""

import base64
import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core.neighbourhoods import (
    ALL,
    CENTRE,
    HEXAGONAL,
    MOORE,
    SHAPES,
    SYMMETRIES,
    VON_NEUMANN,
)
from glife.core.topology import Topology
from glife.system import InputError, quoted

Table = NDArray[np.uint8]

NAMED_RULES = {
    "Life": "B3/S23",
    "HighLife": "B36/S23",
    "Day & Night": "B3678/S34678",
    "Seeds": "B2/S",
    "Life without Death": "B3/S012345678",
    "Morley": "B368/S245",
    "2x2": "B36/S125",
    "34 Life": "B34/S34",
    "Amoeba": "B357/S1358",
    "Anneal": "B4678/S35678",
    "Coral": "B3/S45678",
    "Diamoeba": "B35678/S5678",
    "DryLife": "B37/S23",
    "Gnarl": "B1/S1",
    "Just Friends": "B2-a/S12",
    "Maze": "B3/S12345",
    "Mazectric": "B3/S1234",
    "Pedestrian Life": "B38/S23",
    "Replicator": "B1357/S1357",
    "Serviettes": "B234/S",
    "tlife": "B3/S2-i34q",
}
_NICKNAMES = {
    "Conway": "B3/S23",
    "Conway's Life": "B3/S23",
    "Conway's Game of Life": "B3/S23",
    "Game of Life": "B3/S23",
    "Day and Night": "B3678/S34678",
    "Move": "B368/S245",
}
_NEIGHBOURS = {"": MOORE, "V": VON_NEUMANN, "H": HEXAGONAL}
# The cells that make up a MAP's index, most significant first, by its length in characters.
# The hexagonal order is the one that Golly's two-state engines use.
_MAP_CELLS = {
    86: (256, 128, 64, 32, 16, 8, 4, 2, 1),
    22: (2, 1, 32, 16, 8, 256, 128),
    6: (128, 32, 16, 8, 2),
}
_COUNTS = r"((?:[0-9]-?[acei-knqrtwyz]*)*)"
_BIRTH_FIRST = re.compile(rf"(?:b|(?=[0-9/].*s|/s)){_COUNTS}(?:[/_]?s|[/_]|$){_COUNTS}")
_SURVIVAL_FIRST = re.compile(rf"(?=s|.*[/_])s?{_COUNTS}(?:[/_]?b|[/_]|$){_COUNTS}")
# A Generations rule with two states is an ordinary one, and so is a Larger than Life of range 1.
_TWO_GENERATIONS = re.compile(r"(?i)(map.{86}=*|(?!map)[^/]*/[^/]*)/[cg]?2([vh]?)|g2(b.*s.*)")
_RANGE_1 = re.compile(
    r"r1,c[012],(?:m(?P<itself>[01]),)?s(?P<survivals>[-0-9.,]*),b(?P<births>[-0-9.,]*)"
    r"(?:,n(?P<shape>[mcn2+h]))?"
)
_RANGE_1_NUMBERS = re.compile(r"1,([0-9]),([0-9]),([0-9]),([0-9])")
_RANGE_1_SHAPES = {"m": "", "c": "", "n": "v", "2": "v", "+": "v", "h": "h"}
_SPAN = re.compile(r"([0-9])(?:(?:-|\.\.)([0-9]))?")
_LONGEST = 400
_UNSUPPORTED = {
    r"(.*/.*/[cg]?[0-9]+|g[0-9]+b.*s.*)[vh]?": "a Generations rule, which has more than two states",
    r"r1,c(?![012],)[0-9]+,.*": "a Larger than Life rule with more than two states",
    r"r1,.*|1(,[0-9]+){4}": "a Larger than Life rule with unusual counts or neighbours",
    r"r[0-9]+,.*|[0-9]+(,[0-9]+){4}": "a Larger than Life rule, which looks past eight neighbours",
    r"w[0-9]+": "a one-dimensional Wolfram rule",
    r"[bs0-9/-]*[omp][bs0-9/omp-]*h": "a non-totalistic hexagonal rule",
}


@dataclass(frozen=True, repr=False)
class Rule:
    """A two-state rule. Make one with `Rule.parse`; `str()` gives its canonical spelling."""

    _table: bytes  # The next state for each of the 512 neighbourhoods.

    def __post_init__(self) -> None:
        if not isinstance(self._table, bytes) or len(self._table) != 512:
            raise InputError(f"make a rule with Rule.parse('B3/S23'), not from {self._table!r:.60}")

    @staticmethod
    def parse(text: str) -> "Rule":
        """Read a rule such as "B3/S23", "23/3", "HighLife", "B2-a/S12" or "MAP..."."""
        spelled = parse_rule(text)
        if spelled.topology.bounded:
            raise InputError(f"{quoted(text)} names a bounded grid too; that part is a Topology")
        return spelled.rule

    @property
    def table(self) -> Table:
        """The next state for each neighbourhood, numbered as in a MAP rule."""
        return np.frombuffer(self._table, np.uint8)

    @cached_property
    def _spelling(self) -> str:
        return _spell(self.table)

    def __str__(self) -> str:
        return self._spelling

    def __repr__(self) -> str:
        return f"Rule.parse({str(self)!r})"


class Spelled(NamedTuple):
    """All that a rule string says."""

    rule: Rule
    topology: Topology
    history: bool  # LifeHistory and its kin: a file's odd states are alive.


def parse_rule(text: str) -> Spelled:
    """Read a rule with an optional bounded-grid suffix, such as "B3/S23:T100,80"."""
    if not isinstance(text, str):
        raise InputError(f"a rule is text such as 'B3/S23', not {text!r}")
    if len(text) > _LONGEST:
        raise InputError(f"rule {quoted(text)} is too long to be a two-state rule such as B3/S23")
    name, _, suffix = "".join(text.split()).partition(":")
    base = re.sub(r"(?i)(?<=.)(history|super)$", "", name)
    two_states = _TWO_GENERATIONS.fullmatch(base)
    counts = "".join(two_states.groups("")) if two_states else base
    table = _read_map(counts) if base[:3].upper() == "MAP" else _read_counts(counts)
    topology = Topology.parse(suffix) if suffix else Topology()
    return Spelled(Rule(table.tobytes()), topology, history=base != name)


def rule_string(rule: Rule, topology: Topology) -> str:
    """The rule and the board as Golly writes them."""
    return f"{rule}:{topology}" if topology.bounded else str(rule)


def phases(rule: Rule) -> tuple[Table, ...]:
    """The tables that step the stored cells: one, or one each for even and odd generations.

    Under B0 the empty background comes alive, so, as in Golly, a stored cell is one that differs
    from the background. No table returned here has B0.
    """
    table = rule.table
    if not table[0]:
        return (table,)
    return (1 - table[::-1],) if table[-1] else (1 - table, table[::-1])


def is_isotropic(table: Table) -> bool:
    return bool((table[SYMMETRIES] == table).all())


def totalistic_counts(table: Table, neighbours: int) -> tuple[list[int], list[int]] | None:
    """The birth and the survival counts, if the table depends only on how many neighbours live."""
    counts, alive = np.bitwise_count(ALL & neighbours), (ALL & CENTRE) > 0
    born, survives = (np.unique(counts[(table == 1) & (alive == state)]) for state in (0, 1))
    rebuilt = np.where(alive, np.isin(counts, survives), np.isin(counts, born))
    return (born.tolist(), survives.tolist()) if (rebuilt == table).all() else None


def _plain(name: str) -> str:
    return re.sub(r"[\s'\N{RIGHT SINGLE QUOTATION MARK}&_-]", "", name.lower())


_BY_NAME = {_plain(name): spelling for name, spelling in (NAMED_RULES | _NICKNAMES).items()}


def _read_counts(name: str) -> Table:
    text = _from_range_1(_BY_NAME.get(_plain(name), name).lower())
    for form, kind in _UNSUPPORTED.items():
        if re.fullmatch(form, text):
            raise InputError(f"rule {quoted(name)} is {kind}; glife does not run those")
    letter = text[-1].upper() if text.endswith(("v", "h")) else ""
    text = text.removesuffix(letter.lower())
    if match := _BIRTH_FIRST.fullmatch(text):
        births, survivals = match.groups()
    elif match := _SURVIVAL_FIRST.fullmatch(text):
        survivals, births = match.groups()
    else:
        raise InputError(
            f"rule {quoted(name)} is not one that glife runs: it runs two-state rules such as "
            "B3/S23, HighLife or B2-a/S12, and no rule tables or rules with more states"
        )
    born, survives = (_read_list(part, letter, name) for part in (births, survivals))
    return np.where(ALL & CENTRE, survives[ALL & MOORE], born[ALL & MOORE]).astype(np.uint8)


def _from_range_1(text: str) -> str:
    """Such as r1,c2,s2-3,b3,nm in the usual spelling. Any other text is left as it is."""
    if numbers := _RANGE_1_NUMBERS.fullmatch(text):
        text = numbers.expand(r"r1,c0,m1,s\3..\4,b\1..\2")
    if not (fields := _RANGE_1.fullmatch(text)):
        return text
    lists = []
    for name, less in (("births", 0), ("survivals", int(fields["itself"] or 0))):
        spans = [_SPAN.fullmatch(item) for item in fields[name].split(",") if item]
        if None in spans:
            return text
        counts = (n for s in filter(None, spans) for n in range(int(s[1]), int(s[2] or s[1]) + 1))
        lists.append("".join(str(count - less) for count in counts if 0 <= count - less <= 8))
    return "b{}/s{}".format(*lists) + _RANGE_1_SHAPES[fields["shape"] or "m"]


def _read_list(text: str, neighbourhood: str, name: str) -> NDArray[np.bool_]:
    """Which neighbourhoods a list such as "2-a34q" picks out."""
    neighbours = _NEIGHBOURS[neighbourhood]
    picked = np.zeros(512, bool)
    for digit, minus, letters in set(re.findall(r"([0-9])(-?)([a-z]*)", text)):
        count = int(digit)
        if count > neighbours.bit_count():
            raise InputError(
                f"in rule {quoted(name)}: a cell has {neighbours.bit_count()} neighbours, "
                f"so no count can be {count}"
            )
        shapes = np.zeros(512, bool)
        for letter in letters:
            if neighbourhood or letter not in SHAPES[count]:
                raise InputError(f"in rule {quoted(name)}: {count}{letter} is not a Hensel shape")
            shapes[SYMMETRIES[:, SHAPES[count][letter]]] = True
        every = np.bitwise_count(ALL & neighbours) == count
        picked |= shapes if letters and not minus else every & ~shapes
    return picked


def _read_map(name: str) -> Table:
    data = name[3:].rstrip("=")
    if len(data) not in _MAP_CELLS or not re.fullmatch(r"[A-Za-z0-9+/]+", data):
        raise InputError(
            f"rule {quoted(name)} is not a two-state MAP rule: MAP is followed by 86, 22 or 6 "
            "characters of base64, and no count of states"
        )
    states = np.unpackbits(np.frombuffer(base64.b64decode(data + "=="), np.uint8))
    index = np.zeros(512, np.int64)
    for cell in _MAP_CELLS[len(data)]:
        index = 2 * index + ((ALL & cell) > 0)
    table: Table = states[index]
    return table


def _spell(table: Table) -> str:
    for letter, neighbours in _NEIGHBOURS.items():
        if counts := totalistic_counts(table, neighbours):
            births, survivals = ("".join(map(str, part)) for part in counts)
            return f"B{births}/S{survivals}{letter}"
    if is_isotropic(table):
        return f"B{_spell_shapes(table)}/S{_spell_shapes(table[CENTRE:])}"
    return "MAP" + base64.b64encode(np.packbits(table).tobytes()).decode().rstrip("=")


def _spell_shapes(table: Table) -> str:
    text = ""
    for count, shapes in SHAPES.items():
        present = sorted(letter for letter, member in shapes.items() if table[member])
        absent = sorted(shapes.keys() - present)
        if present:
            text += str(count)
        if present and absent:
            text += min("".join(present), "-" + "".join(absent), key=len)
    return text


LIFE = Rule.parse("B3/S23")
