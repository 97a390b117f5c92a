"""The topology of a universe's *board*: the infinite plane, or one of Golly's bounded grids."""

import itertools
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from glife.core.limits import MAX_COORDINATE, as_whole_number
from glife.core.rect import Rect, centred_rect
from glife.system import InputError, quote

# The largest width or height of a board, in cells. It is Golly's limit, so that Golly can open any
# file that glife writes.
MAX_BOARD_SIDE = 2_000_000_000

# How a board's edges join: not at all, or as a torus, Klein bottle, cross-surface or sphere.
TopologyKind = Literal["plane", "torus", "klein", "cross", "sphere"]
_KINDS_BY_LETTER: dict[str, TopologyKind] = {
    "P": "plane",
    "T": "torus",
    "K": "klein",
    "C": "cross",
    "S": "sphere",
}
# One dimension of a suffix, such as "40*+1". The groups are the length, a * if that pair of edges
# is joined with a twist, and the shift.
_SIDE_REGEX = r"([0-9]{1,20})(\*?)([-+][0-9]{1,20})?"
# A bounded-grid suffix in upper case, such as "T100,80", "P30" or "K40*+1,20".
_SUFFIX_REGEX = re.compile(rf"([PTKCS]){_SIDE_REGEX}(?:[,X]{_SIDE_REGEX})?")


class BoardImage(NamedTuple):
    """The coordinate transform for a copy of the board that appears across a joined edge.

    The cell (x, y) shows the board's cell (sign_x * u + dx, sign_y * v + dy), if that cell is on
    the board. Here (u, v) is (y, x) if `swap` is true, and otherwise (x, y).
    """

    swap: bool
    sign_x: int
    sign_y: int
    dx: int
    dy: int


@dataclass(frozen=True)
class Topology:
    """A board's size and how its edges join. `Topology()` is the infinite plane.

    A `width` or `height` of 0 is infinite. `shift` is how many cells one pair of edges is offset by
    where they join. `axis` is "x" if the shifted or twisted pair is the top and bottom edges, and
    "y" if it is the left and right. `str()` gives Golly's suffix without the colon, as in
    "T100,80".
    """

    kind: TopologyKind = "plane"
    width: int = 0
    height: int = 0
    axis: Literal["x", "y"] = "x"
    shift: int = 0

    def __post_init__(self) -> None:
        if self.kind not in _KINDS_BY_LETTER.values():
            raise InputError(
                f"a topology is one of {', '.join(_KINDS_BY_LETTER.values())}, not {self.kind!r}"
            )
        for name in ("width", "height", "shift"):
            object.__setattr__(
                self, name, as_whole_number(getattr(self, name), f"a board's {name}")
            )
        if self.axis not in ("x", "y"):
            raise InputError(f'a board\'s axis is "x" or "y", not {self.axis!r}')
        if not (0 <= self.width <= MAX_BOARD_SIDE and 0 <= self.height <= MAX_BOARD_SIDE):
            raise InputError(f"a board's side can be at most {MAX_BOARD_SIDE:,} cells")
        if not (self.width and self.height) and (self.kind not in ("plane", "torus") or self.shift):
            raise InputError("only a plane or an unshifted torus can have an infinite side (0)")
        if self.kind == "sphere" and self.width != self.height:
            raise InputError("a sphere is square and takes one number, like :S100")
        if self.shift and self.kind not in ("torus", "klein"):
            raise InputError("only a torus or a Klein bottle can be shifted")
        # Keep one form of each shape, so that equal shapes compare equal.
        side = self.width if self.axis == "x" else self.height
        if self.shift:
            shift = self.shift % side if self.kind == "torus" else 1 - side % 2
            object.__setattr__(self, "shift", shift)
        if self.kind != "klein" and not self.shift:
            object.__setattr__(self, "axis", "x")
        if not self.bounded:
            object.__setattr__(self, "kind", "plane")

    @staticmethod
    def parse(suffix: str) -> "Topology":
        """Read a suffix such as "T100,80", "P30" or "K40*+1,20"."""
        suffix = str(suffix)
        match = _SUFFIX_REGEX.fullmatch("".join(suffix.split()).upper().removeprefix(":"))
        if not match:
            raise InputError(
                f"{quote(suffix)} is not a bounded grid; write P, T, K, C or S and the size, "
                "like :T100,80"
            )
        letter, width, star_x, shift_x, height, star_y, shift_y = match.groups()
        kind = _KINDS_BY_LETTER[letter]
        if (star_x or star_y) and (kind != "klein" or (star_x and star_y)):
            raise InputError(f"in {quote(suffix)}: only one side, of a Klein bottle, takes a *")
        if shift_x and shift_y:
            raise InputError(f"in {quote(suffix)}: only one pair of edges can be shifted")
        on_x = bool(star_x if kind == "klein" else shift_x)
        if kind == "klein" and (shift_y if on_x else shift_x):
            raise InputError(f"in {quote(suffix)}: the shift goes on the side that has the *")
        shift = int(shift_x or shift_y or 0)
        return Topology(kind, int(width), int(height or width), "x" if on_x else "y", shift)

    def __str__(self) -> str:
        if not self.bounded:
            return ""
        if self.kind == "sphere":
            return f"S{self.width}"
        mark = "*" if self.kind == "klein" else ""
        if self.shift:
            mark += f"+{self.shift}"
        on_x = mark if self.axis == "x" else ""
        on_y = mark if self.axis == "y" else ""
        return f"{self.kind[0].upper()}{self.width}{on_x},{self.height}{on_y}"

    @property
    def bounded(self) -> bool:
        """Whether the board has any edge."""
        return bool(self.width or self.height)

    @property
    def rect(self) -> Rect:
        """The rectangle of the whole board. An infinite side spans every coordinate."""
        everything = 2 * MAX_COORDINATE + 1
        return centred_rect(self.width or everything, self.height or everything)

    @property
    def is_plane_or_plain_torus(self) -> bool:
        """Whether any joined edges meet with no twist and no shift."""
        return self.kind in ("plane", "torus") and not self.shift

    @property
    def parity_origin(self) -> tuple[int, int]:
        """The cell from which even and odd coordinates count, for rules that tell them apart.

        As in Golly, that is a board's top-left cell, with 0 for an infinite direction.
        """
        return -(self.width // 2), -(self.height // 2)


Topology.__module__ = "glife"  # Pickles name the class by its public import path.


def board_images(topology: Topology) -> list[BoardImage]:
    """Return the identity transform, and then that of each copy that adjoins the board."""
    found = [BoardImage(False, 1, 1, 0, 0)]
    if topology.kind == "plane":
        return found
    board = topology.rect
    # A shift slides one row (or column) of copies, so a fourth may touch the board.
    columns = range(-2, 3) if topology.width else [0]
    rows = range(-2, 3) if topology.height else [0]
    for column, row in itertools.product(columns, rows):
        across, along = (row, column) if topology.axis == "x" else (column, row)
        is_shifted = topology.shift and across
        if (column or row) and abs(across) < 2 and (abs(along) < 2 or is_shifted):
            swap, sign_x, sign_y, dx, dy = _corner_relative_image(topology, column, row)
            u, v = (board.y, board.x) if swap else (board.x, board.y)
            dx = dx + board.x - sign_x * u
            dy = dy + board.y - sign_y * v
            found.append(BoardImage(swap, sign_x, sign_y, dx, dy))
    return found


def _corner_relative_image(topology: Topology, column: int, row: int) -> BoardImage:
    """Return the transform of the copy that is `column` boards to the right and `row` boards down.

    Its coordinates are measured from the board's top-left cell, and not from the origin.
    """
    width = topology.width
    height = topology.height
    shift = topology.shift
    on_x = topology.axis == "x"
    dx = -column * width
    dy = -row * height
    if topology.kind == "torus":
        if on_x:
            return BoardImage(False, 1, 1, dx + row * shift, dy)
        return BoardImage(False, 1, 1, dx, dy + column * shift)
    if topology.kind == "sphere" and not (column and row):  # A quarter turn about a corner.
        if row:
            return BoardImage(True, -1, 1, width - 1 - dy, 0)
        return BoardImage(True, 1, -1, 0, height - 1 - dx)
    flip_x = bool(row) and (topology.kind != "klein" or on_x)
    flip_y = bool(column) and (topology.kind != "klein" or not on_x)
    return BoardImage(
        False,
        -1 if flip_x else 1,
        -1 if flip_y else 1,
        width - 1 - shift - dx if flip_x else dx,
        height - 1 - shift - dy if flip_y else dy,
    )
