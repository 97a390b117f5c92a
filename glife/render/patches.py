"""The parts of a picture that have life in them. Most patterns leave most of it empty."""

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints
from glife.render.camera import Place, Size

_PATCH = 32  # Pixels a side.
_MARGIN = 4  # Pixels. A cell shows in all that touch its square.
_MOST_COVERED = 0.6


def patches(
    boxes: Ints | None, corner: tuple[Place, Place], zoom: float, size: Size
) -> NDArray[np.int32] | None:
    """Triangles over the boxes, in a picture whose top-left is at the point `corner`.

    None means that it is better to draw the whole picture.
    """
    if boxes is None:
        return None
    counts = -(-np.array(size)[:, None] // _PATCH)
    origin = np.array(corner, float)[:, None]
    margin = _MARGIN + zoom * np.spacing(abs(origin))  # Far out, a float misses the corner.
    lows = np.floor(((boxes[:2] - origin) * zoom - margin) / _PATCH)
    highs = np.ceil(((boxes[2:] + 1 - origin) * zoom + margin) / _PATCH)
    (left, top), (right, bottom) = (ends.clip(0, counts).astype(np.int64) for ends in (lows, highs))

    # Summing a box's four signed corners, down and then across, fills it in.
    marks = np.zeros(counts[::-1, 0] + 1, np.int32)
    for rows, down in ((top, 1), (bottom, -1)):
        for columns, across in ((left, 1), (right, -1)):
            np.add.at(marks, (rows, columns), down * across)
    covered = marks.cumsum(0).cumsum(1) > 0
    if covered[:-1, :-1].mean() > _MOST_COVERED:
        return None
    rows, ends = np.nonzero(np.diff(covered, prepend=False))
    x0, x1, y0, y1 = ends[::2], ends[1::2], rows[::2], rows[::2] + 1
    corners = np.column_stack([x0, y0, x1, y0, x0, y1, x1, y0, x1, y1, x0, y1])
    return (corners.reshape(-1, 2) * _PATCH).astype(np.int32)
