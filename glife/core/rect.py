"""Rectangles of cells, and parsing them from user input. x grows rightwards and y downwards."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from glife.core.limits import as_whole_number, require_coordinates
from glife.system import InputError, quote


class Rect(NamedTuple):
    """The cells from (x, y) up to, but not including, (x + width, y + height)."""

    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        """The first column past the rectangle."""
        return self.x + self.width

    @property
    def bottom(self) -> int:
        """The first row past the rectangle."""
        return self.y + self.height

    @property
    def centre(self) -> tuple[float, float]:
        """The middle, where cell (0, 0) covers the square from (0, 0) to (1, 1)."""
        return self.x + self.width / 2, self.y + self.height / 2

    def moved(self, dx: int, dy: int) -> "Rect":
        """Return a rectangle of the same size, `dx` to the right and `dy` down."""
        return Rect(self.x + dx, self.y + dy, self.width, self.height)

    def grown(self, margin: int) -> "Rect":
        """Return the rectangle with `margin` more cells on every side."""
        x = self.x - margin
        y = self.y - margin
        return Rect(x, y, self.width + 2 * margin, self.height + 2 * margin)

    def union(self, other: "Rect | None") -> "Rect":
        """Return the smallest rectangle that holds both, or this one if `other` is None."""
        if other is None:
            return self
        x = min(self.x, other.x)
        y = min(self.y, other.y)
        return Rect(x, y, max(self.right, other.right) - x, max(self.bottom, other.bottom) - y)

    def intersection(self, other: "Rect") -> "Rect | None":
        """Return the rectangle of the cells in both, or None if there are none."""
        x = max(self.x, other.x)
        y = max(self.y, other.y)
        width = min(self.right, other.right) - x
        height = min(self.bottom, other.bottom) - y
        return Rect(x, y, width, height) if width > 0 and height > 0 else None

    def contains(self, other: "Rect") -> bool:
        """Return whether every cell of `other` is in this rectangle."""
        return self.union(other) == self


Rect.__module__ = "glife"  # Pickles name the class by its public import path.


def rect_from_corners(x0: int, y0: int, x1: int, y1: int) -> Rect:
    """Return the rectangle that has these two cells as opposite corners."""
    return Rect(min(x0, x1), min(y0, y1), abs(x1 - x0) + 1, abs(y1 - y0) + 1)


def centred_rect(width: int, height: int) -> Rect:
    """Return a rectangle about the origin, placed as Golly places a bounded grid."""
    return Rect(-(width // 2), -(height // 2), width, height)


def as_rect(value: Sequence[int] | str, what: str = "a region") -> Rect:
    """Validate four numbers or the text "X,Y,W,H" as a Rect. Errors call the value `what`."""
    if isinstance(value, str):
        parts = re.split(r"\s*,\s*|\s+", value.strip(" ()[]").replace("\N{MINUS SIGN}", "-"))
        if len(parts) != 4 or not all(re.fullmatch(r"[-+]?[0-9]{1,20}", part) for part in parts):
            raise InputError(f"{quote(value)} is not {what}; write X,Y,W,H, like -50,-50,100,100")
        value = [int(part) for part in parts]
    if not hasattr(value, "__len__") or len(value) != 4:
        raise InputError(f"{what} is four numbers (x, y, width, height), not {value!r}")
    rect = Rect(*(as_whole_number(number, f"each number of {what}") for number in value))
    if rect.width < 1 or rect.height < 1:
        raise InputError(f"{what} must be at least 1 x 1, not {rect.width} x {rect.height}")
    require_coordinates(rect.x, rect.y, rect.right - 1, rect.bottom - 1)
    return rect


def as_size(value: Sequence[int] | str, what: str = "a size") -> tuple[int, int]:
    """Validate two numbers or the text "WxH" as a (width, height).

    Text with one number gives a square. Errors call the value `what`.
    """
    if isinstance(value, str):
        times = "[x,*\N{MULTIPLICATION SIGN}]"
        match = re.fullmatch(
            rf"\s*([0-9]{{1,20}})\s*(?:{times}\s*([0-9]{{1,20}})\s*)?", value.lower()
        )
        if not match:
            raise InputError(f"{quote(value)} is not {what}; write WxH, like 640x480")
        value = int(match[1]), int(match[2] or match[1])
    if not hasattr(value, "__len__") or len(value) != 2:
        raise InputError(f"{what} is two numbers (width, height), not {value!r}")
    width, height = (as_whole_number(side, f"each side of {what}", minimum=1) for side in value)
    return width, height
