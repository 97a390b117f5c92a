"""The neighbourhoods of Larger than Life and HROT rules, and the part of a name that gives one.

A neighbourhood gives a *weight* to each cell near the centre, which is usually 1 or 0. A cell is
*even* or *odd* as the sum of its coordinates is. Under a *triangular* neighbourhood the two stand
for triangles that point opposite ways, so an odd cell's neighbourhood is upside down.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints
from glife.core.rules.family import ORIENTATIONS, Orientation
from glife.system import InputError, quote

MAX_RANGE = 500  # The longest range, which is also Golly's.

Weights = NDArray[np.int32]  # A weight for each cell of a square round the centre, as [y, x].

MOORE_LETTER = "M"
GAUSSIAN_LETTER = "G"
WEIGHTED_LETTER = "W"
_CUSTOM_LETTER = "@"
_TRIANGULAR_LETTER = "L"
_HEXAGONAL_LETTER = "H"

# The weight of the cell at an offset (x, y) under each named shape, where r is the range.
_SHAPES: dict[str, Callable[[Ints, Ints, int], NDArray[np.generic]]] = {
    "M": lambda x, y, r: np.maximum(abs(x), abs(y)) <= r,  # Moore
    "N": lambda x, y, r: abs(x) + abs(y) <= r,  # von Neumann
    "C": lambda x, y, r: x * x + y * y <= r * r + r,  # circular
    "2": lambda x, y, r: x * x + y * y <= r * r,  # Euclidean
    "B": lambda x, y, _: (x + y) % 2 == 1,  # checkerboard
    "D": lambda x, y, _: (x + y) % 2 == 0,  # aligned checkerboard
    "+": lambda x, y, _: x * y == 0,  # cross
    "X": lambda x, y, _: abs(x) == abs(y),  # saltire
    "*": lambda x, y, _: (x * y == 0) | (abs(x) == abs(y)),  # star
    "#": lambda x, y, _: (abs(x) == 1) | (abs(y) == 1),  # hash
    "H": lambda x, y, r: abs(x - y) <= r,  # hexagonal
    "A": lambda x, y, _: (x * y == 0) | (x == y),  # asterisk
    "3": lambda x, y, _: (x == 0) & (y < 0) | (y == 0) & (x < 0) | (x == y) & (x > 0),  # tripod
    "L": lambda x, y, r: (abs(y) <= r) & (abs(x) <= 2 * r - abs(y) + (y < 0)),  # triangular
    "G": lambda x, y, r: (r + 1 - abs(x)) * (r + 1 - abs(y)),  # Gaussian
}
_HEXAGONAL_SHAPES = "H", "A", "3"
_MAX_RANGES_BY_LETTER = {_TRIANGULAR_LETTER: 250, GAUSSIAN_LETTER: 50}

# What follows the @ or the W, in lower case: hex digits, any for the states, and any grid's letter.
_DIGITS_AND_GRID = re.compile(r"(?P<cells>[0-9a-f]*+)(?:,(?P<states>[0-9a-f]++))?(?P<grid>[hl]?)")


@dataclass(frozen=True)
class Neighbourhood:
    """The cells that a long-range rule counts. `str()` gives it as in a rule's name, such as NM."""

    range: int
    letter: str = MOORE_LETTER  # The letter of a named shape, or @ for custom, or W for weighted.
    cell_digits: str = ""  # The hex digits that give a custom or a weighted neighbourhood.
    state_digits: str = ""  # A hex digit for each state's weight, or "" if only state 1 counts.
    grid_letter: str = ""  # H or L if a custom or a weighted one is hexagonal or triangular.

    @staticmethod
    def parse(text: str, cell_range: int, states: int) -> "Neighbourhood":
        """Read what follows the N in the name of a rule with this range and so many states."""
        letter = text[:1].upper()
        max_range = _MAX_RANGES_BY_LETTER.get(letter, MAX_RANGE)
        if not 1 <= cell_range <= max_range:
            condition = f"with N{letter} " if max_range < MAX_RANGE else ""
            raise InputError(f"R{cell_range} is out of range: {condition}R is 1 to {max_range}")
        if text.upper() in _SHAPES:
            return Neighbourhood(cell_range, letter)
        if letter not in (_CUSTOM_LETTER, WEIGHTED_LETTER):
            raise InputError(
                f"{quote('N' + text)} is not a neighbourhood: N is followed by one of "
                f"{' '.join(_SHAPES)}, or by @ or W and hex digits"
            )
        parts = _DIGITS_AND_GRID.fullmatch(text[1:].lower())
        if not parts or (parts["states"] and letter == _CUSTOM_LETTER):
            raise InputError(f"N{letter} is followed by hex digits, not by {quote(text[1:])}")
        neighbourhood = Neighbourhood(
            cell_range, letter, parts["cells"], parts["states"] or "", parts["grid"].upper()
        )
        neighbourhood._check_digit_counts(states)
        return neighbourhood

    def __str__(self) -> str:
        states = f",{self.state_digits}" if self.state_digits else ""
        return f"N{self.letter}{self.cell_digits}{states}{self.grid_letter}"

    @property
    def reach(self) -> int:
        """The farthest that a neighbour can be along either axis."""
        return 2 * self.range if self.letter == _TRIANGULAR_LETTER else self.range

    @property
    def is_triangular(self) -> bool:
        """Whether an odd cell's weights are upside down."""
        return _TRIANGULAR_LETTER in (self.letter, self.grid_letter)

    @property
    def is_hexagonal(self) -> bool:
        """Whether the cells stand for hexagons."""
        return self.letter in _HEXAGONAL_SHAPES or self.grid_letter == _HEXAGONAL_LETTER

    @cached_property
    def weights(self) -> Weights:
        """An even cell's weights, for the square that goes `reach` cells each way from it.

        The centre's weight is 0, except in a Gaussian or a weighted neighbourhood.
        """
        side = 2 * self.reach + 1
        if self.letter == WEIGHTED_LETTER:
            weights = _decode_weights(self.cell_digits, side * side)
        elif self.letter == _CUSTOM_LETTER:
            members = np.unpackbits(np.frombuffer(bytes.fromhex(self.cell_digits), np.uint8))
            weights = np.insert(members, len(members) // 2, 0).astype(np.int32)
        else:
            y, x = np.indices((side, side), sparse=True)
            shape = _SHAPES[self.letter](x - self.reach, y - self.reach, self.range)
            weights = shape.astype(np.int32)
            if self.letter != GAUSSIAN_LETTER:
                weights[self.reach, self.reach] = 0
        weights = weights.reshape(side, side)
        weights.flags.writeable = False
        return weights

    @cached_property
    def max_count(self) -> int:
        """The highest count that a rule's name may list, if the centre adds nothing to it."""
        highest_state_weight = int(max(self.state_digits or "1"), 16)
        return int(self.weights.clip(min=0).sum()) * highest_state_weight

    @cached_property
    def symmetries(self) -> list[Orientation]:
        """The rotations and reflections about a cell that leave every cell's weights the same."""
        shapes = [self.weights, self.weights[::-1]] if self.is_triangular else [self.weights]
        return [
            (swap, down, across)
            for swap, down, across in ORIENTATIONS
            if all(((each.T if swap else each)[::down, ::across] == each).all() for each in shapes)
        ]

    def _check_digit_counts(self, states: int) -> None:
        """Raise an InputError unless there are the right numbers of hex digits."""
        cells = (2 * self.range + 1) ** 2
        allowed = [cells, 2 * cells] if self.letter == WEIGHTED_LETTER else [cells // 4]
        if len(self.cell_digits) not in allowed:
            raise InputError(
                f"N{self.letter} at range {self.range} takes "
                f"{' or '.join(f'{each:,}' for each in allowed)} hex digits, "
                f"not {len(self.cell_digits):,}"
            )
        if self.state_digits and len(self.state_digits) != states:
            raise InputError(
                f"the states' weights {quote(self.state_digits)} need one hex digit for each of "
                f"the {states} states"
            )


def _decode_weights(digits: str, cell_count: int) -> Weights:
    """Return the weights that have one or two hex digits each, as a sign bit and a magnitude."""
    has_one_digit = len(digits) == cell_count
    pairs = "0" + "0".join(digits) if has_one_digit else digits
    codes = np.frombuffer(bytes.fromhex(pairs), np.uint8).astype(np.int32)
    sign_bit = 0x8 if has_one_digit else 0x80
    return np.where(codes & sign_bit, sign_bit - codes, codes)
