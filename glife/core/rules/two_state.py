"""The family of Life: two states, and any rule on a cell and its eight neighbours."""

import base64
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from glife.core.rules.family import ORIENTATIONS, Family, Orientation
from glife.system import InputError, quoted

# The 512 neighbourhoods of a cell, and Hensel's letters for their shapes.
#
# A neighbourhood is a number, the sum of its live cells:
#
#     256 128  64
#      32  16   8
#       4   2   1

Table = NDArray[np.uint8]  # The next state for each neighbourhood.

ALL = np.arange(512)
CENTRE = 16
MOORE = 0b111_101_111
HEXAGONAL = 0b110_101_011
VON_NEUMANN = 0b010_101_010

_SQUARES = (ALL[:, None] >> np.arange(8, -1, -1) & 1).reshape(512, 3, 3)
_WEIGHTS = (1 << np.arange(8, -1, -1)).reshape(3, 3)

# [symmetry, neighbourhood]: what each rotation and reflection makes of it.
SYMMETRIES = np.array(
    [
        (np.rot90(squares, turns, axes=(1, 2)) * _WEIGHTS).sum(axis=(1, 2))
        for squares in (_SQUARES, _SQUARES[:, ::-1])
        for turns in range(4)
    ]
)

# One member of each shape, by the count of live neighbours.
SHAPES: dict[int, dict[str, int]] = {
    0: {"": 0},
    1: dict(zip("ce", (256, 128), strict=True)),
    2: dict(zip("cekain", (320, 160, 264, 384, 130, 257), strict=True)),
    3: dict(zip("cekainyqjr", (324, 168, 266, 416, 448, 388, 322, 385, 392, 386), strict=True)),
    4: dict(
        zip(
            "cekainyqjrtwz",
            (325, 170, 396, 480, 390, 452, 389, 417, 394, 424, 450, 393, 387),
            strict=True,
        )
    ),
}
# Past four, a shape has the letter of its dead neighbours.
SHAPES |= {
    8 - count: {letter: MOORE ^ member for letter, member in SHAPES[count].items()}
    for count in (3, 2, 1, 0)
}


def is_isotropic(table: Table) -> bool:
    return bool((table[SYMMETRIES] == table).all())


def totalistic_counts(table: Table, neighbours: int) -> tuple[list[int], list[int]] | None:
    """The birth and the survival counts, if the table depends only on how many neighbours live."""
    counts, alive = np.bitwise_count(ALL & neighbours), (ALL & CENTRE) > 0
    born, survives = (np.unique(counts[(table == 1) & (alive == state)]) for state in (0, 1))
    rebuilt = np.where(alive, np.isin(counts, survives), np.isin(counts, born))
    return (born.tolist(), survives.tolist()) if (rebuilt == table).all() else None


# The ways that people spell two-state rules: B3/S23, Hensel's letters, MAP and names.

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


def read_table(name: str) -> Table | None:
    """None if `name`, which has no blanks, is in none of these notations."""
    counts = _without_state_count(name)
    return _read_map(counts) if name[:3].upper() == "MAP" else _read_counts(counts)


def neighbours_spelled(name: str) -> int:
    """The neighbourhood that a name is written on. It must be one that `read_table` reads."""
    text = _without_state_count(name)
    if text[:3].upper() == "MAP":
        return sum(_MAP_CELLS[len(text[3:].rstrip("="))]) - CENTRE
    return _NEIGHBOURS[_split_letter(text)[1]]


def table_spelling(table: Table, only_on: int | None = None) -> str:
    """The canonical spelling of a table, or else its spelling on the neighbourhood `only_on`."""
    for letter, neighbours in _NEIGHBOURS.items():
        if only_on in (None, neighbours) and (counts := totalistic_counts(table, neighbours)):
            births, survivals = ("".join(map(str, part)) for part in counts)
            return f"B{births}/S{survivals}{letter}"
    neighbours = only_on or MOORE
    if neighbours == MOORE and is_isotropic(table):
        return f"B{_spell_shapes(table)}/S{_spell_shapes(table[CENTRE:])}"
    cells = next(cells for cells in _MAP_CELLS.values() if sum(cells) == neighbours + CENTRE)
    states = np.zeros(2 ** len(cells), np.uint8)
    states[_map_index(cells)] = table
    return "MAP" + base64.b64encode(np.packbits(states).tobytes()).decode().rstrip("=")


def plain_name(name: str) -> str:
    return re.sub(r"[\s'\N{RIGHT SINGLE QUOTATION MARK}&_-]", "", name.lower())


_BY_NAME = {plain_name(name): spelling for name, spelling in (NAMED_RULES | _NICKNAMES).items()}


def _without_state_count(name: str) -> str:
    two_states = _TWO_GENERATIONS.fullmatch(name)
    return "".join(two_states.groups("")) if two_states else name


def _split_letter(name: str) -> tuple[str, str]:
    """The counts in lower case, and the neighbourhood's letter, which is empty for Moore's."""
    text = _from_range_1(_BY_NAME.get(plain_name(name), name).lower())
    letter = text[-1].upper() if text.endswith(("v", "h")) else ""
    return text.removesuffix(letter.lower()), letter


def _read_counts(name: str) -> Table | None:
    text, letter = _split_letter(name)
    if match := _BIRTH_FIRST.fullmatch(text):
        births, survivals = match.groups()
    elif match := _SURVIVAL_FIRST.fullmatch(text):
        survivals, births = match.groups()
    else:
        return None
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
    for digit, minus, letters in dict.fromkeys(re.findall(r"([0-9])(-?)([a-z]*)", text)):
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
            f"rule {quoted(name)} is not a MAP rule: MAP is followed by 86, 22 or 6 "
            "characters of base64"
        )
    states = np.unpackbits(np.frombuffer(base64.b64decode(data + "=="), np.uint8))
    table: Table = states[_map_index(_MAP_CELLS[len(data)])]
    return table


def _map_index(cells: tuple[int, ...]) -> NDArray[np.int64]:
    """For each of the 512 neighbourhoods, its place in a MAP of these cells."""
    index = np.zeros(512, np.int64)
    for cell in cells:
        index = 2 * index + ((ALL & cell) > 0)
    return index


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


@dataclass(frozen=True)
class TwoState(Family):
    next_states: bytes  # One for each of the 512 neighbourhoods.

    @staticmethod
    def read(name: str) -> "TwoState | None":
        table = read_table(name)
        return None if table is None else TwoState(table.tobytes())

    @staticmethod
    def born_beside(neighbours: int) -> "TwoState":
        """The rule under which a cell lives if any of these neighbours does."""
        return TwoState((ALL & neighbours > 0).astype(np.uint8).tobytes())

    @property
    def table(self) -> Table:
        return np.frombuffer(self.next_states, np.uint8)

    @cached_property
    def phases(self) -> tuple[Table, ...]:
        """The tables that step the stored cells: one, or one each for even and odd generations.

        Under B0 the empty background comes alive, so, as in Golly, a stored cell is one that
        differs from the background. No table returned here has B0.
        """
        table = self.table
        if not table[0]:
            return (table,)
        return (1 - table[::-1],) if table[-1] else (1 - table, table[::-1])

    @property
    def states(self) -> int:
        return 2

    @property
    def period(self) -> int:
        return len(self.phases)

    @cached_property
    def spelling(self) -> str:
        return table_spelling(self.table)

    @cached_property
    def symmetries(self) -> list[Orientation]:
        # With an axis for each of the nine cells, turning a neighbourhood reorders the axes.
        table, cells = self.table.reshape((2,) * 9), np.arange(9).reshape(3, 3)

        def turned(swap: bool, down: int, across: int) -> Table:
            return table.transpose((cells.T if swap else cells)[::down, ::across].ravel())

        return [way for way in ORIENTATIONS if (turned(*way) == table).all()]

    def state_name(self, state: int) -> str:
        return ("dead", "alive")[state]
