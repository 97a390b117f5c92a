"""Two-state rules on a cell and its eight neighbours, and their notations.

The notations are B3/S23, Hensel's letters, their hexagonal kind, Wolfram's numbers and MAP. A rule
is a *table* of the next state for each of the 512 neighbourhoods. A neighbourhood's index is the
sum of these bits for its live cells, and a *mask* of neighbours uses the same bits:

    256 128  64
     32  16   8
      4   2   1
"""

import base64
import re
from abc import abstractmethod
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from glife.core.rules.family import ORIENTATIONS, Family, Orientation
from glife.system import InputError, quote

NextStateTable = NDArray[np.uint8]  # The next state for each of the 512 neighbourhoods.

ALL_NEIGHBOURHOODS = np.arange(512)  # The index of every neighbourhood.
CENTRE_BIT = 16  # The bit of the cell itself.

# These masks have the bits of the cells that count as neighbours.
MOORE = 0b111_101_111
HEXAGONAL = 0b110_101_011
_VON_NEUMANN = 0b010_101_010

# The cells of every neighbourhood, as a [neighbourhood, y, x] array of 0 and 1.
_NEIGHBOURHOOD_CELLS = (ALL_NEIGHBOURHOODS[:, None] >> np.arange(8, -1, -1) & 1).reshape(512, 3, 3)
_CELL_BITS = (1 << np.arange(8, -1, -1)).reshape(3, 3)  # The bit of each cell, as [y, x].

# The index of each neighbourhood after each of the 8 rotations and reflections, as [symmetry,
# neighbourhood].
SYMMETRIC_NEIGHBOURHOODS = np.array(
    [
        (np.rot90(squares, turns, axes=(1, 2)) * _CELL_BITS).sum(axis=(1, 2))
        for squares in (_NEIGHBOURHOOD_CELLS, _NEIGHBOURHOOD_CELLS[:, ::-1])
        for turns in range(4)
    ]
)

# Hensel's letters name the shapes that live neighbours can make, up to rotation and reflection.
# `HENSEL_SHAPES[count][letter]` is the index of one neighbourhood that has that shape.
HENSEL_SHAPES: dict[int, dict[str, int]] = {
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
# A shape of more than four live neighbours has the same letter as its complement.
HENSEL_SHAPES |= {
    8 - count: {letter: MOORE ^ member for letter, member in HENSEL_SHAPES[count].items()}
    for count in (3, 2, 1, 0)
}

_HEXAGONAL_RING = 128, 8, 1, 2, 32, 256  # The bits of N, E, SE, S, W and NW.


def _hexagonal_shape(ring: str) -> list[int]:
    """Return the masks of all rotations and reflections of six neighbours, such as "110100"."""
    images = [way[turn:] + way[:turn] for way in (ring, ring[::-1]) for turn in range(len(ring))]
    return [sum(compress(_HEXAGONAL_RING, map(int, image))) for image in images]


# The letters o, m and p (ortho, meta and para) name the shapes that live hexagons can make.
# `_HEXAGONAL_SHAPES[count][letter]` has every mask of that shape.
_HEXAGONAL_SHAPES = {
    count: dict(zip("omp", map(_hexagonal_shape, rings), strict=True))
    for count, rings in {
        2: ("110000", "101000", "100100"),
        3: ("111000", "110100", "101010"),
        4: ("111100", "111010", "110110"),
    }.items()
}

# The mask of neighbours for each letter that can end a rule's name, as in "B2/S34H".
_NEIGHBOURS_BY_LETTER = {"": MOORE, "V": _VON_NEUMANN, "H": HEXAGONAL}
# The bits of the cells that make up a position in a MAP rule's data, most significant first. The
# key is the length of the base64: 86 for Moore, 22 for hexagonal and 6 for von Neumann. The
# hexagonal order is the one that Golly's two-state algorithms use.
_MAP_CELLS = {
    86: (256, 128, 64, 32, 16, 8, 4, 2, 1),
    22: (2, 1, 32, 16, 8, 256, 128),
    6: (128, 32, 16, 8, 2),
}
# A list of neighbour counts with optional Hensel letters, such as "23" or "2-a34q".
_COUNT_LIST = r"((?:[0-9]-?[acei-km-rtwyz]*)*)"
# A name such as "b3/s23" or "b3s23". The groups are the births and the survivals.
_BIRTH_FIRST = re.compile(rf"(?:b|(?=[0-9/].*s|/s)){_COUNT_LIST}(?:[/_]?s|[/_]|$){_COUNT_LIST}")
# A name such as "23/3" or "s23/b3". The groups are the survivals and the births.
_SURVIVAL_FIRST = re.compile(rf"(?=s|.*[/_])s?{_COUNT_LIST}(?:[/_]?b|[/_]|$){_COUNT_LIST}")
# A hexagonal name without its H, whose counts may have any letters, so that an error can name one.
_HEXAGONAL_ANY_LETTERS = re.compile(r"b((?:[0-9]-?[a-z]{0,3})*)/s((?:[0-9]-?[a-z]{0,3})*)")
# A Generations name with only two states, such as "23/3/2" or "g2b3s23". The groups join to make
# the ordinary name.
_TWO_STATE_GENERATIONS = re.compile(r"(?i)(map.{86}=*|(?!map)[^/]*/[^/]*)/[cg]?2([vh]?)|g2(b.*s.*)")
# A two-state Larger than Life (LtL) name of range 1, such as "r1,c0,m1,s3..4,b3..3,nm". The group
# `itself` is 1 if a cell counts itself, and `shape` is the letter of the neighbourhood.
_LTL_RANGE_1 = re.compile(
    r"r1,c[012],(?:m(?P<itself>[01]),)?s(?P<survivals>[-0-9.,]*),b(?P<births>[-0-9.,]*)"
    r"(?:,n(?P<shape>[mcn2+h]))?"
)
# The same in LtL's five-number notation, such as "1,3,3,3,4": the range, the lowest and highest
# count for birth, and the lowest and highest for survival.
_LTL_RANGE_1_NUMBERS = re.compile(r"1,([0-9]),([0-9]),([0-9]),([0-9])")
# The letter that ends a B/S rule, for each of Larger than Life's neighbourhoods.
_LETTERS_BY_LTL_NEIGHBOURHOOD = {"m": "", "c": "", "n": "v", "2": "v", "+": "v", "h": "h"}
# A count or a range of counts, such as "3", "2-4" or "2..4".
_COUNT_RANGE = re.compile(r"([0-9])(?:(?:-|\.\.)([0-9]))?")
_WOLFRAM_NAME = re.compile(r"(?i)w([0-9]{1,9})")  # Such as "W110".


class TwoStateFamily(Family):
    """The base class of the two-state rules that have a table for each generation."""

    @property
    @abstractmethod
    def phases(self) -> tuple[NextStateTable, ...]:
        """The tables that engines run: one, or one each for even and odd generations.

        Under a B0 rule the infinite background comes alive. So, as in Golly, engines store which
        cells differ from the background, and these tables, which never have B0, update those.
        """

    @abstractmethod
    def half_names(self, notation_mask: int | None = None) -> list[str]:
        """Return the rule's name, or if it alternates the names on each side of the |.

        If `notation_mask` is given, they are written for that mask of neighbours.
        """

    @property
    def states(self) -> int:
        """The number of states, which is 2."""
        return 2

    @property
    def period(self) -> int:
        """2 if even and odd generations use different tables, and otherwise 1."""
        return len(self.phases)

    @cached_property
    def canonical_name(self) -> str:
        return "|".join(self.half_names())

    @cached_property
    def named_neighbours(self) -> int:
        """The mask of neighbours (Moore, von Neumann or hexagonal) that the name is written for."""
        return max(map(neighbours_in_notation, self.half_names()))

    @cached_property
    def used_neighbours(self) -> int:
        """The mask of the neighbours that can affect a cell."""
        tables = np.array(self.phases)
        bits = _CELL_BITS.ravel()
        used = [bit for bit in bits if (tables != tables[:, ALL_NEIGHBOURHOODS ^ bit]).any()]
        return MOORE & int(sum(used))

    @property
    def is_hexagonal(self) -> bool:
        return self.used_neighbours == HEXAGONAL

    @cached_property
    def symmetries(self) -> list[Orientation]:
        """The rotations and reflections under which a pattern still behaves the same."""
        # With an axis for each of the nine cells, turning a neighbourhood reorders the axes.
        tables = [table.reshape((2,) * 9) for table in self.phases]
        cells = np.arange(9).reshape(3, 3)

        def is_symmetry(swap: bool, down: int, across: int) -> bool:
            axes = (cells.T if swap else cells)[::down, ::across].ravel()
            return all((table.transpose(axes) == table).all() for table in tables)

        return [each for each in ORIENTATIONS if is_symmetry(*each)]

    def state_name(self, state: int) -> str:
        return ("dead", "alive")[state]


@dataclass(frozen=True)
class TwoState(TwoStateFamily):
    """A rule of two states, given by the next state for each neighbourhood."""

    next_states: bytes  # The next state, 0 or 1, for each of the 512 neighbourhoods.
    # The name in Wolfram's notation or with hexagonal letters, if the rule was given so. The same
    # table given as a MAP keeps that name, since Golly cannot read hexagonal letters.
    short_name: str = field(default="", compare=False)

    @staticmethod
    @lru_cache  # The files of a collection name the same few rules.
    def parse(name: str) -> "TwoState | None":
        """Return the two-state rule that `name` names, or None if it is of another family."""
        table = _parse_table(name)
        if table is None:
            return None
        has_hexagonal_letters = (
            not _is_map(name)
            and neighbours_in_notation(name) == HEXAGONAL
            and not totalistic_counts(table, HEXAGONAL)
        )
        return TwoState(table.tobytes(), _format_hexagonal(table) if has_hexagonal_letters else "")

    @staticmethod
    def parse_wolfram(name: str) -> "TwoState | None":
        """Return the rule that a name such as W110 names, or None if it is of another family.

        It draws a one-dimensional rule's generations downwards: live cells never die, and a dead
        cell is born as the three cells above it decide.
        """
        found = _WOLFRAM_NAME.fullmatch(name)
        if not found:
            return None
        number = int(found[1])
        if number % 2 or number > 254:
            raise InputError(
                f"in rule {quote(name)}: a Wolfram rule's number is even and at most 254, "
                f"not {number}"
            )
        row_above = ALL_NEIGHBOURHOODS >> 6
        table = np.where(ALL_NEIGHBOURHOODS & CENTRE_BIT, 1, number >> row_above & 1)
        return TwoState(table.astype(np.uint8).tobytes(), f"W{number}")

    @staticmethod
    def from_neighbour_mask(neighbours: int) -> "TwoState":
        """Return the rule that makes a cell alive if any neighbour in this mask is alive."""
        return TwoState(((ALL_NEIGHBOURHOODS & neighbours) > 0).astype(np.uint8).tobytes())

    @property
    def table(self) -> NextStateTable:
        """The next state for each neighbourhood, as an array."""
        return np.frombuffer(self.next_states, np.uint8)

    @property
    def has_b0(self) -> bool:
        """Whether empty space comes alive."""
        return bool(self.next_states[0])

    @property
    def is_map(self) -> bool:
        """Whether the rule's name is a MAP."""
        return _is_map(self.canonical_name)

    @cached_property
    def phases(self) -> tuple[NextStateTable, ...]:
        table = self.table
        if not self.has_b0:
            return (table,)
        return (1 - table[::-1],) if table[-1] else (1 - table, table[::-1])

    def half_names(self, notation_mask: int | None = None) -> list[str]:
        if self.short_name and notation_mask in (None, neighbours_in_notation(self.short_name)):
            return [self.short_name]
        return [format_table(self.table, notation_mask)]


@dataclass(frozen=True)
class AlternatingTwoState(TwoStateFamily):
    """Two rules of two states that take turns. Neither has B0."""

    even: TwoState  # The rule for the step from an even generation.
    odd: TwoState

    @property
    def phases(self) -> tuple[NextStateTable, ...]:
        return self.even.table, self.odd.table

    def half_names(self, notation_mask: int | None = None) -> list[str]:
        def name_of(half: TwoState, other: TwoState) -> str:
            # A half that ignores its neighbours must still be written for the other's.
            own_mask = None if half.used_neighbours else other.named_neighbours
            return half.half_names(notation_mask or own_mask)[0]

        return [name_of(self.even, self.odd), name_of(self.odd, self.even)]


def _is_map(name: str) -> bool:
    """Return whether a name is in the MAP notation."""
    return name[:3].upper() == "MAP"


def _is_isotropic(table: NextStateTable) -> bool:
    """Return whether a table is the same under every rotation and reflection."""
    return bool((table[SYMMETRIC_NEIGHBOURHOODS] == table).all())


def totalistic_counts(table: NextStateTable, neighbours: int) -> tuple[list[int], list[int]] | None:
    """Return a table's birth and survival counts, or None if it is not outer-totalistic.

    `neighbours` is the mask of the cells that are counted.
    """
    counts = np.bitwise_count(ALL_NEIGHBOURHOODS & neighbours)
    alive = (ALL_NEIGHBOURHOODS & CENTRE_BIT) > 0
    born = np.unique(counts[(table == 1) & ~alive])
    survives = np.unique(counts[(table == 1) & alive])
    rebuilt = np.where(alive, np.isin(counts, survives), np.isin(counts, born))
    return (born.tolist(), survives.tolist()) if (rebuilt == table).all() else None


def _parse_table(name: str) -> NextStateTable | None:
    """Return the table for a rule's name, which has no blanks, or None for an unknown notation."""
    counts = _strip_state_count(name)
    return _parse_map(counts) if _is_map(name) else _parse_birth_survival(counts)


def neighbours_in_notation(name: str) -> int:
    """Return the mask of neighbours (Moore, von Neumann or hexagonal) of a valid rule name."""
    text = _strip_state_count(name)
    if _is_map(text):
        return sum(_MAP_CELLS[len(text[3:].rstrip("="))]) - CENTRE_BIT
    return _NEIGHBOURS_BY_LETTER[_split_neighbourhood_letter(text)[1]]


def format_table(table: NextStateTable, notation_mask: int | None = None) -> str:
    """Return a table's canonical name.

    If `notation_mask` is given, the name is written for that mask of neighbours: Moore, von Neumann
    or hexagonal.
    """
    for letter, neighbours in _NEIGHBOURS_BY_LETTER.items():
        counts = (
            totalistic_counts(table, neighbours) if notation_mask in (None, neighbours) else None
        )
        if counts:
            births, survivals = ("".join(map(str, part)) for part in counts)
            return f"B{births}/S{survivals}{letter}"
    neighbours = notation_mask or MOORE
    if neighbours == MOORE and _is_isotropic(table):
        return _format_isotropic(table, HENSEL_SHAPES)
    cells = next(cells for cells in _MAP_CELLS.values() if sum(cells) == neighbours + CENTRE_BIT)
    states = np.zeros(2 ** len(cells), np.uint8)
    states[map_indices(cells)] = table
    return "MAP" + base64.b64encode(np.packbits(states).tobytes()).decode().rstrip("=")


def _strip_state_count(name: str) -> str:
    """Turn a Generations name with two states, such as "23/3/2", into "23/3"."""
    two_states = _TWO_STATE_GENERATIONS.fullmatch(name)
    return "".join(two_states.groups("")) if two_states else name


def _split_neighbourhood_letter(name: str) -> tuple[str, str]:
    """Split a name such as "B2/S34H" into "b2/s34" and its letter: "V", "H", or "" for Moore."""
    text = _convert_ltl_range_1(name.lower())
    letter = text[-1].upper() if text.endswith(("v", "h")) else ""
    return text.removesuffix(letter.lower()), letter


def _parse_birth_survival(name: str) -> NextStateTable | None:
    """Return the table for a name such as B3/S23 or 23/3, or None for another."""
    text, letter = _split_neighbourhood_letter(name)
    if match := _BIRTH_FIRST.fullmatch(text):
        births, survivals = match.groups()
    elif match := _SURVIVAL_FIRST.fullmatch(text):
        survivals, births = match.groups()
    elif letter == "H" and (match := _HEXAGONAL_ANY_LETTERS.fullmatch(text)):
        births, survivals = match.groups()
    else:
        return None
    born, survives = (_parse_count_list(part, letter, name) for part in (births, survivals))
    return np.where(
        ALL_NEIGHBOURHOODS & CENTRE_BIT,
        survives[ALL_NEIGHBOURHOODS & MOORE],
        born[ALL_NEIGHBOURHOODS & MOORE],
    ).astype(np.uint8)


def _convert_ltl_range_1(text: str) -> str:
    """Turn a Larger than Life name such as "r1,c2,s2-3,b3,nm" into "b3/s23".

    Any other text is left as it is.
    """
    if numbers := _LTL_RANGE_1_NUMBERS.fullmatch(text):
        text = numbers.expand(r"r1,c0,m1,s\3..\4,b\1..\2")
    fields = _LTL_RANGE_1.fullmatch(text)
    if not fields:
        return text
    letter = _LETTERS_BY_LTL_NEIGHBOURHOOD[fields["shape"] or "m"]
    neighbours = _NEIGHBOURS_BY_LETTER[letter.upper()].bit_count()
    itself = int(fields["itself"] or 0)
    births = _expand_count_ranges(fields["births"], neighbours + itself)
    survivals = _expand_count_ranges(fields["survivals"], neighbours + itself)
    if births is None or survivals is None:
        return text  # The parser of long-range rules names the fault.
    # With M1 a live cell counts itself, so each survival count is one too high, and the highest
    # count is one that no dead cell has.
    birth_digits = "".join(str(count) for count in births if count <= neighbours)
    survival_digits = "".join(str(count - itself) for count in survivals if count >= itself)
    return f"b{birth_digits}/s{survival_digits}{letter}"


def _expand_count_ranges(text: str, highest: int) -> list[int] | None:
    """Turn "2-4,6" into [2, 3, 4, 6]. Return None if it is malformed, or goes over `highest`."""
    counts: list[int] = []
    for item in filter(None, text.split(",")):
        match = _COUNT_RANGE.fullmatch(item)
        if not match:
            return None
        first = int(match[1])
        last = int(match[2] or first)
        if not first <= last <= highest:
            return None
        counts += range(first, last + 1)
    return counts


def _parse_count_list(text: str, neighbourhood_letter: str, name: str) -> NDArray[np.bool_]:
    """Return which neighbourhoods a list such as "2-a34q" picks.

    `neighbourhood_letter` is "V", "H", or "" for Moore. Errors quote the rule's `name`.
    """
    neighbours = _NEIGHBOURS_BY_LETTER[neighbourhood_letter]
    picked = np.zeros(512, bool)
    for digit, minus, letters in dict.fromkeys(re.findall(r"([0-9])(-?)([a-z]*)", text)):
        count = int(digit)
        if count > neighbours.bit_count():
            raise InputError(
                f"in rule {quote(name)}: a cell has {neighbours.bit_count()} neighbours, "
                f"so no count can be {count}"
            )
        shapes = np.zeros(512, bool)
        for letter in letters:
            if neighbours == HEXAGONAL and letter in _HEXAGONAL_SHAPES.get(count, ()):
                shapes |= np.isin(ALL_NEIGHBOURHOODS & HEXAGONAL, _HEXAGONAL_SHAPES[count][letter])
            elif neighbours == HEXAGONAL:
                raise InputError(
                    f"in rule {quote(name)}: {count}{letter} is not a hexagonal shape; only 2, 3 "
                    "and 4 take letters, which are o, m and p"
                )
            elif neighbours == MOORE and letter in HENSEL_SHAPES[count]:
                shapes[SYMMETRIC_NEIGHBOURHOODS[:, HENSEL_SHAPES[count][letter]]] = True
            else:
                raise InputError(f"in rule {quote(name)}: {count}{letter} is not a Hensel shape")
        with_count = np.bitwise_count(ALL_NEIGHBOURHOODS & neighbours) == count
        picked |= shapes if letters and not minus else with_count & ~shapes
    return picked


def _parse_map(name: str) -> NextStateTable:
    """Return the table for a name that is MAP and then base64."""
    data = name[3:].rstrip("=")
    if len(data) not in _MAP_CELLS or not re.fullmatch(r"[A-Za-z0-9+/]+", data):
        raise InputError(
            f"rule {quote(name)} is not a MAP rule: MAP is followed by 86, 22 or 6 "
            "characters of base64"
        )
    states = np.unpackbits(np.frombuffer(base64.b64decode(data + "=="), np.uint8))
    table: NextStateTable = states[map_indices(_MAP_CELLS[len(data)])]
    return table


def map_indices(cells: tuple[int, ...]) -> NDArray[np.int64]:
    """Return the position in a MAP rule's data for each of the 512 neighbourhoods.

    `cells` has the bits of the cells that make up the position, most significant first.
    """
    index = np.zeros(512, np.int64)
    for cell in cells:
        index = 2 * index + ((ALL_NEIGHBOURHOODS & cell) > 0)
    return index


def _format_hexagonal(table: NextStateTable) -> str:
    """Return the name, such as "B2o/S2m34H", of an isotropic table on the hexagonal grid."""
    shapes = {count: {"": sum(_HEXAGONAL_RING[:count])} for count in range(7)}
    for count, masks_by_letter in _HEXAGONAL_SHAPES.items():
        shapes[count] = {letter: masks[0] for letter, masks in masks_by_letter.items()}
    return _format_isotropic(table, shapes) + "H"


def _format_isotropic(table: NextStateTable, shapes: dict[int, dict[str, int]]) -> str:
    """Return a name such as "B2-a/S12". `shapes` is laid out as `HENSEL_SHAPES` is."""
    births = _format_count_list(table, shapes)
    survivals = _format_count_list(table[CENTRE_BIT:], shapes)
    return f"B{births}/S{survivals}"


def _format_count_list(table: NextStateTable, shapes_by_count: dict[int, dict[str, int]]) -> str:
    """Return the count list, such as "2-a34q", for which `table` turns a dead cell alive."""
    text = ""
    for count, shapes in shapes_by_count.items():
        present = sorted(letter for letter, member in shapes.items() if table[member])
        absent = sorted(shapes.keys() - present)
        if present:
            text += str(count)
        if present and absent:
            text += min("".join(present), "-" + "".join(absent), key=len)
    return text
