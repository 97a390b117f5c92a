"""Cells at rest, whatever form they are kept in."""

from typing import Protocol

from glife.core.blocks import Blocks
from glife.core.limits import Footprint
from glife.core.planes import Packed, layered
from glife.core.rect import Rect


class Cells(Protocol):
    """An immutable set of cells, equal to any other with the same cells in the same places.

    Only `blocks` and `planes` may take memory for every one of them, or refuse to. So clip first.
    """

    @property
    def population(self) -> int:
        """The number of cells whose state is not 0, whatever a rule makes of their states."""

    @property
    def bounds(self) -> Rect | None: ...

    @property
    def highest(self) -> int:
        """The highest state that any of them has."""

    @property
    def nbytes(self) -> int:
        """The memory that keeping them costs."""

    @property
    def footprint(self) -> Footprint:
        """The least that they would take, spelled out."""

    def detached(self) -> "Cells":
        """The same cells in the handiest form, keeping none of an engine's memory alive."""

    def blocks(self) -> Blocks:
        """The cells whose state is not 0, spelled out."""

    def planes(self) -> tuple[Blocks, ...]:
        """Their states, spelled out: a plane for each bit, the lowest first."""

    def clipped(self, rect: Rect) -> "Cells":
        """The cells inside `rect`."""

    def moved(self, dx: int, dy: int) -> "Cells": ...

    def mirrored_x(self) -> "Cells":
        """Cell (x, y) goes to (-1 - x, y)."""

    def mirrored_y(self) -> "Cells":
        """Cell (x, y) goes to (x, -1 - y)."""

    def transposed(self) -> "Cells":
        """Cell (x, y) goes to (y, x)."""


def spelled_out(cells: Cells) -> Packed:
    return cells if isinstance(cells, Packed) else layered(cells.planes())
