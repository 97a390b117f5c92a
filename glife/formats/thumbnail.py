"""Small pictures of patterns of any size, made without a GPU."""

import io
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glife.core import Cells, Rect, Snapshot
from glife.core.blocks import BLOCK
from glife.core.grid import Ints
from glife.core.limits import whole_number
from glife.core.rule import has_history
from glife.core.trees import Tree
from glife.core.trees.nodes import LEAF

_LARGEST_CELL = 16
_FAINTEST = 96  # Of a pixel with any life in it, so that a lone glider shows.
_MARK = 64  # Of a dead cell of a History or Super rule, which is fainter than any life.
_PNG_SIDE = 400
_GROUND, _INK = np.array([14, 17, 23]), np.array([235, 240, 245])


def preview(pattern: Snapshot, width: int, height: int) -> NDArray[np.uint8]:
    """How much life each pixel covers, from 0 to 255, with the pattern fitted and centred."""
    width, height = whole_number(width, "a width", 1), whole_number(height, "a height", 1)
    picture = np.zeros((height, width), np.uint8)
    if box := pattern.bounds:
        if box.width <= width and box.height <= height:
            drawn = _enlarged(shaded(pattern, box), width, height)
        else:
            drawn = _shrunk(pattern.cells, box, width, height)
            if has_history(pattern.rule):
                drawn = np.maximum(drawn.clip(max=_MARK), _shrunk(pattern.live, box, width, height))
        top, left = (height - drawn.shape[0]) // 2, (width - drawn.shape[1]) // 2
        picture[top : top + drawn.shape[0], left : left + drawn.shape[1]] = drawn
    return picture


def shaded(pattern: Snapshot, rect: Rect) -> NDArray[np.uint8]:
    """A shade for each cell: 255 for state 1, or any live state of History, and less for others."""
    shades = np.linspace(255, _FAINTEST, pattern.rule.states - 1).round()
    if has_history(pattern.rule):
        shades = np.resize([255, _MARK], len(shades))
    return np.append(0, shades).astype(np.uint8)[pattern.states(rect)]


def preview_png(pattern: Snapshot) -> bytes:
    """A picture for a notebook, in the shape of the pattern."""
    from PIL import Image

    _, _, width, height = pattern.bounds or (0, 0, 1, 1)
    scale = min(_LARGEST_CELL, _PNG_SIDE / (max(width, height) + 2))
    scale = int(scale) or scale
    sides = (max(round((side + 2) * scale), _LARGEST_CELL) for side in (width, height))
    image = Image.fromarray(preview(pattern, *sides))
    image.putpalette(np.linspace(_GROUND, _INK, 256).round().astype(np.uint8).tobytes())
    image.save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def _enlarged(cells: NDArray[np.uint8], width: int, height: int) -> NDArray[np.uint8]:
    size = max(1, min(width // (cells.shape[1] + 2), height // (len(cells) + 2), _LARGEST_CELL))
    cell = np.ones((size, size), np.uint8)
    if size >= 6:  # Room for a line between cells, so that they can be counted.
        cell[-1] = cell[:, -1] = 0
    return np.kron(cells, cell).astype(np.uint8)


def _shrunk(cells: Cells, box: Rect, width: int, height: int) -> NDArray[np.uint8]:
    cells_a_pixel = max(box.width / width, box.height / height)
    side, pieces = _counted(cells, cells_a_pixel)

    def pixels(corners: Ints, start: int, count: int) -> Ints:
        return ((corners + side // 2 - start) / cells_a_pixel).astype(np.int64).clip(0, count - 1)

    across = max(1, min(width, round(box.width / cells_a_pixel)))
    down = max(1, min(height, round(box.height / cells_a_pixel)))
    live = np.zeros(down * across)
    for xs, ys, counts in pieces:
        places = pixels(ys, box.y, down) * across + pixels(xs, box.x, across)
        np.add.at(live, places, counts.astype(np.float64))
    # Pixels cover unequal numbers of squares, which would show as a plaid if left in.
    shares = [
        _squares_a_pixel(start, length, side, cells_a_pixel, count)
        for start, length, count in ((box.y, box.height, down), (box.x, box.width, across))
    ]
    density = live.reshape(down, across) / np.outer(*shares)
    shade = _FAINTEST + (255 - _FAINTEST) * np.sqrt(density / (density.max() or 1))
    return np.where(density > 0, shade.round(), 0).astype(np.uint8)


def _counted(cells: Cells, widest: float) -> tuple[int, Iterable[tuple[Ints, Ints, NDArray[Any]]]]:
    """The side of some squares, and in pieces the corner and the population of each."""
    if isinstance(cells, Tree) and widest >= LEAF:
        side = 2 ** int(math.log2(widest))
        return side, [cells.counts(side)]
    side = next((side for side in (BLOCK, 8) if widest >= side), 1)
    return side, (part.counts(side) for part in cells.blocks().chunks(2**8 * side))


def _squares_a_pixel(
    start: int, length: int, side: int, cells_a_pixel: float, count: int
) -> NDArray[np.float64]:
    edges = start + np.append(np.arange(count) * cells_a_pixel, max(length, count * cells_a_pixel))
    return np.diff(np.ceil((edges - side // 2) / side)).clip(min=1).astype(np.float64)
