"""The ways that people spell two-state rules: B3/S23, Hensel's letters, MAP and names."""

import base64
import re

import numpy as np
from numpy.typing import NDArray

from glife.core.families.neighbourhoods import (
    ALL,
    CENTRE,
    HEXAGONAL,
    MOORE,
    SHAPES,
    SYMMETRIES,
    VON_NEUMANN,
    Table,
    is_isotropic,
    totalistic_counts,
)
from glife.system import InputError, quoted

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
