"""Drawing small pictures of patterns of any size, without a GPU.

A *shade* is a pixel's brightness, from 0 for the background to 255.
"""

import io
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glife.core import Cells, Rect, Snapshot, family_of
from glife.core.blocks import BLOCK
from glife.core.grid import Ints
from glife.core.hexagons import ROW_HEIGHT, drawn_size, nearest_cell, shear, unshear
from glife.core.limits import as_whole_number
from glife.core.rule import has_history
from glife.core.trees import Tree
from glife.core.trees.nodes import LEAF

_MAX_CELL_PIXELS = 16  # The greatest width at which a cell is drawn, in pixels.
_MIN_CELL_PIXELS_FOR_GRID = 6  # Cells at least this many pixels wide have grid lines between them.
_MARGIN_CELLS = 2  # The empty cells added to a pattern's width and height: one on each side.
_MAX_PNG_SIDE = 400  # The greatest width or height of `preview_png`'s picture, in pixels.
# How many blocks of 64 x 64 cells `_count_by_square` counts at a time, to bound its memory. This is
# multiplied by the side of the squares, since larger squares give fewer counts.
_BLOCKS_PER_CHUNK = 2**8
_MIN_HEXAGON_PIXELS = 1.5  # Narrower hexagons are drawn by their density.
_SAMPLES_ACROSS_PIXEL = 3  # Hexagons are antialiased with this many samples along each axis.

_MAX_SHADE = 255
_MIN_LIVE_SHADE = 96  # The faintest shade of a pixel with a live cell, so that a lone glider shows.
# The shade of the trails and other dead states of a History or Super rule, fainter than any live
# cell.
_HISTORY_MARK_SHADE = 64
_BACKGROUND_RGB = np.array([14, 17, 23])
_LIVE_RGB = np.array([235, 240, 245])


def draw_preview(
    pattern: Snapshot, width: int, height: int, *, hexagons: bool = True
) -> NDArray[np.uint8]:
    """Return the shades of `width` by `height` pixels, with the pattern fitted and centred.

    A hexagonal rule's cells are hexagons, unless `hexagons` is false.
    """
    width = as_whole_number(width, "a width", 1)
    height = as_whole_number(height, "a height", 1)
    picture = np.zeros((height, width), np.uint8)
    box = pattern.bounds
    if not box:
        return picture
    if hexagons and family_of(pattern.rule).is_hexagonal:
        drawn = _draw_hexagonal(pattern, box, width, height)
    elif box.width <= width and box.height <= height:
        drawn = _enlarge(shade_cells(pattern, box), width, height)
    else:
        cells_per_pixel = max(box.width / width, box.height / height)
        drawn = _shrink(pattern, box, cells_per_pixel, cells_per_pixel)
    top = (height - drawn.shape[0]) // 2
    left = (width - drawn.shape[1]) // 2
    picture[top : top + drawn.shape[0], left : left + drawn.shape[1]] = drawn
    return picture


def shade_cells(pattern: Snapshot, rect: Rect) -> NDArray[np.uint8]:
    """Return a shade for each cell in `rect`.

    It is 0 for state 0, 255 for state 1 or any live state of a History rule, and less for others.
    """
    shades = np.linspace(_MAX_SHADE, _MIN_LIVE_SHADE, pattern.rule.states - 1).round()
    if has_history(pattern.rule):
        shades = np.resize([_MAX_SHADE, _HISTORY_MARK_SHADE], len(shades))
    return np.append(0, shades).astype(np.uint8)[pattern.states(rect)]


def preview_png(pattern: Snapshot) -> bytes:
    """Return a small PNG with the pattern's aspect ratio, for a Jupyter notebook to show."""
    from PIL import Image

    box = pattern.bounds or Rect(0, 0, 1, 1)
    width, height = drawn_size(
        box.width, box.height, hexagonal=family_of(pattern.rule).is_hexagonal
    )
    scale = min(_MAX_CELL_PIXELS, _MAX_PNG_SIDE / (max(width, height) + _MARGIN_CELLS))
    if scale >= 1:
        scale = int(scale)
    sides = (round((side + _MARGIN_CELLS) * scale) for side in (width, height))
    image = Image.fromarray(draw_preview(pattern, *(max(side, _MAX_CELL_PIXELS) for side in sides)))
    palette = np.linspace(_BACKGROUND_RGB, _LIVE_RGB, _MAX_SHADE + 1).round()
    image.putpalette(palette.astype(np.uint8).tobytes())
    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()


def _enlarge(shades: NDArray[np.uint8], width_pixels: int, height_pixels: int) -> NDArray[np.uint8]:
    """Draw each cell as a square of pixels, as large as fits. `shades` has one for each cell."""
    rows, columns = shades.shape
    largest_fit = min(
        width_pixels // (columns + _MARGIN_CELLS), height_pixels // (rows + _MARGIN_CELLS)
    )
    side = max(1, min(largest_fit, _MAX_CELL_PIXELS))
    cell = np.ones((side, side), np.uint8)
    if side >= _MIN_CELL_PIXELS_FOR_GRID:
        cell[-1] = 0
        cell[:, -1] = 0
    return np.kron(shades, cell).astype(np.uint8)


def _draw_hexagonal(
    pattern: Snapshot, box: Rect, width_pixels: int, height_pixels: int
) -> NDArray[np.uint8]:
    """Draw the cells in `box` on the hexagonal lattice, in at most so many pixels."""
    width, height = drawn_size(box.width, box.height, hexagonal=True)
    if min(width_pixels / width, height_pixels / height) >= _MIN_HEXAGON_PIXELS:
        return _draw_hexagons(shade_cells(pattern, box), width_pixels, height_pixels)
    cells_per_pixel = max(width / width_pixels, height / height_pixels, 1.0)
    upright = _shrink(pattern, box, cells_per_pixel, cells_per_pixel / ROW_HEIGHT)
    rows, columns = np.ogrid[: upright.shape[0], : upright.shape[1]]
    shifts = np.round(rows[::-1] / ROW_HEIGHT / 2).astype(np.int64)
    slanted_width = min(upright.shape[1] + int(shifts.max()), width_pixels)
    slanted = np.zeros((len(upright), slanted_width), np.uint8)
    np.maximum.at(slanted, (rows, (columns + shifts).clip(max=slanted_width - 1)), upright)
    return slanted


def _draw_hexagons(
    shades: NDArray[np.uint8], width_pixels: int, height_pixels: int
) -> NDArray[np.uint8]:
    """Draw each cell as a hexagon, as large as fits. `shades` has one for each cell."""
    ys, xs = np.nonzero(shades)
    centres = np.stack(shear(xs, ys))  # [axis, cell]
    middle = (centres.min(axis=1) + centres.max(axis=1)) / 2
    width, height = (np.ptp(along_axis) + 1 + _MARGIN_CELLS for along_axis in centres)
    largest_fit = min(width_pixels / width, height_pixels / height)
    side = max(_MIN_HEXAGON_PIXELS, min(largest_fit, _MAX_CELL_PIXELS))

    samples = _SAMPLES_ACROSS_PIXEL
    across, down = (
        ((np.arange(samples * pixels) + 0.5) / samples - pixels / 2) / side + centre
        for pixels, centre in zip((width_pixels, height_pixels), middle, strict=True)
    )
    x, y = unshear(across, down[:, None])
    columns, rows = nearest_cell(x, y)
    padded = np.pad(shades, 1)
    sampled = padded[
        (rows.astype(np.int64) + 1).clip(0, padded.shape[0] - 1),
        (columns.astype(np.int64) + 1).clip(0, padded.shape[1] - 1),
    ]
    if side >= _MIN_CELL_PIXELS_FOR_GRID:
        # A sample is on a grid line if a hexagon that is a pixel narrower would not hold it.
        enlargement = side / (side - 1)
        dx, dy = nearest_cell((x - columns) * enlargement, (y - rows) * enlargement)
        sampled[np.logical_or(dx, dy)] = 0
    by_pixel = sampled.reshape(height_pixels, samples, width_pixels, samples)
    averages: NDArray[np.uint8] = by_pixel.mean(axis=(1, 3)).round().astype(np.uint8)
    return averages


def _shrink(
    pattern: Snapshot, box: Rect, columns_per_pixel: float, rows_per_pixel: float
) -> NDArray[np.uint8]:
    """Draw the density of the cells in `box`, with a History rule's marks fainter than the rest."""
    drawn = _draw_density(pattern.cells, box, columns_per_pixel, rows_per_pixel)
    if not has_history(pattern.rule):
        return drawn
    live = _draw_density(pattern.live_cells, box, columns_per_pixel, rows_per_pixel)
    return np.maximum(drawn.clip(max=_HISTORY_MARK_SHADE), live)


def _draw_density(
    cells: Cells, box: Rect, columns_per_pixel: float, rows_per_pixel: float
) -> NDArray[np.uint8]:
    """Shrink the cells in `box`, shading each pixel by how many of them it covers."""
    side, chunks = _count_by_square(cells, columns_per_pixel)

    def pixel_indices(corners: Ints, start: int, cells_per_pixel: float, pixel_count: int) -> Ints:
        centres = corners + side // 2 - start
        return (centres / cells_per_pixel).astype(np.int64).clip(0, pixel_count - 1)

    columns = max(1, round(box.width / columns_per_pixel))
    rows = max(1, round(box.height / rows_per_pixel))
    populations = np.zeros(rows * columns)
    for xs, ys, counts in chunks:
        pixel_rows = pixel_indices(ys, box.y, rows_per_pixel, rows)
        pixels = pixel_rows * columns + pixel_indices(xs, box.x, columns_per_pixel, columns)
        np.add.at(populations, pixels, counts.astype(np.float64))
    # Pixels cover unequal numbers of squares, which would show as a plaid if left in.
    squares_down = _squares_per_pixel(box.y, box.height, side, rows_per_pixel, rows)
    squares_across = _squares_per_pixel(box.x, box.width, side, columns_per_pixel, columns)
    density = populations.reshape(rows, columns) / np.outer(squares_down, squares_across)
    brightness = np.sqrt(density / (density.max() or 1))
    shades = _MIN_LIVE_SHADE + (_MAX_SHADE - _MIN_LIVE_SHADE) * brightness
    return np.where(density > 0, shades.round(), 0).astype(np.uint8)


def _count_by_square(
    cells: Cells, max_side: float
) -> tuple[int, Iterable[tuple[Ints, Ints, NDArray[Any]]]]:
    """Divide the plane into squares at most `max_side` cells wide, and count the cells in each.

    Return the squares' side in cells, and the counts in chunks. A chunk is three arrays: the x and
    the y of each square's top-left cell, and the square's population.
    """
    if isinstance(cells, Tree) and max_side >= LEAF:
        side = 2 ** int(math.log2(max_side))
        return side, [cells.count_by_square(side)]
    side = next((side for side in (BLOCK, 8) if max_side >= side), 1)
    return side, (
        chunk.count_by_square(side)
        for chunk in cells.blocks().iter_chunks(_BLOCKS_PER_CHUNK * side)
    )


def _squares_per_pixel(
    start: int, length: int, side: int, cells_per_pixel: float, pixel_count: int
) -> NDArray[np.float64]:
    """Return how many squares have their centres in each pixel along one axis, but at least 1.

    The squares are `side` cells wide. The pixels show `length` cells from the coordinate `start`.
    """
    last_edge = max(length, pixel_count * cells_per_pixel)
    edges = start + np.append(np.arange(pixel_count) * cells_per_pixel, last_edge)
    return np.diff(np.ceil((edges - side // 2) / side)).clip(min=1).astype(np.float64)
