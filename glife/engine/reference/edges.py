"""What lies across the edges of a board."""

import numpy as np
from numpy.typing import NDArray

from glife.core import Topology
from glife.core.grid import Ints

Board = NDArray[np.uint8]


def bordered(board: Board, topology: Topology) -> Board:
    """The board inside a border, one cell wide, of what lies across each edge."""
    height, width = board.shape
    cells = np.zeros((height + 2, width + 2), np.uint8)
    cells[1:-1, 1:-1] = board
    if topology.kind != "plane" and board.size:
        border = np.ones(cells.shape, bool)
        border[1:-1, 1:-1] = False
        y, x = np.argwhere(border).T
        shown_x, shown_y = across_the_edge(x - 1, y - 1, width, height, topology)
        cells[y, x] = board[shown_y % height, shown_x % width]
    return cells


def across_the_edge(x: Ints, y: Ints, w: int, h: int, topology: Topology) -> tuple[Ints, Ints]:
    """The cell that the border cell (x, y) shows, modulo the board's size."""
    ox, oy = x // w, y // h  # -1 before the board, 1 past it
    shift = topology.shift
    match topology.kind, topology.axis:
        case "torus", "x":
            return x + oy * shift, y
        case "torus", "y":
            return x, y + ox * shift
        case "klein", "x":
            return np.where(oy, -1 - shift - x, x), y
        case "klein", "y":
            return x, np.where(ox, -1 - shift - y, y)
        case "cross", _:
            return np.where(oy, -1 - x, x), np.where(ox, -1 - y, y)
        case _:  # A sphere: an edge shows its mirror image in the diagonal, a corner itself.
            x, y, corner = x.clip(0, w - 1), y.clip(0, h - 1), (ox != 0) & (oy != 0)
            return np.where(corner, x, y), np.where(corner, y, x)
