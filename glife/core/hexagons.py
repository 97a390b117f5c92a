"""The geometry of cells that are drawn as hexagons.

The hexagons are point up and one unit wide, and each row lies half a cell to the left of the row
above. So a cell touches all its neighbours but NE and SW, and a rectangle of cells is drawn as a
parallelogram. These functions take numbers or numpy arrays alike.
"""

import math
from typing import Any

ROW_HEIGHT = math.sqrt(3) / 2  # The distance between the centres of two rows.
HEXAGON_HEIGHT = 2 / math.sqrt(3)  # From a hexagon's top corner to its bottom one.


def shear(dx: Any, dy: Any) -> tuple[Any, Any]:
    """Convert an offset in cell coordinates to the distances across and down that it is drawn."""
    return dx - dy / 2, dy * ROW_HEIGHT


def unshear(across: Any, down: Any) -> tuple[Any, Any]:
    """Convert the distances across and down a drawing to an offset in cell coordinates."""
    dy = down / ROW_HEIGHT
    return across + dy / 2, dy


def drawn_size(width: Any, height: Any, *, hexagonal: bool) -> tuple[Any, Any]:
    """Return how wide and tall a rectangle of cells is drawn, as hexagons or else as squares."""
    if not hexagonal:
        return width, height
    return width + (height - 1) / 2, (height - 1) * ROW_HEIGHT + HEXAGON_HEIGHT


def nearest_cell(dx: Any, dy: Any, denominator: int = 1) -> tuple[Any, Any]:
    """Return the cell whose hexagon holds the point (dx, dy) / `denominator`.

    The point is measured from the centre of cell (0, 0). The result has the arguments' type.
    """
    # Every hexagon's edges lie where one of these three is about to change.
    along_x = (2 * dx - dy) // denominator
    along_y = (2 * dy - dx) // denominator
    along_diagonal = (dx + dy) // denominator
    return (along_x + along_diagonal + 2) // 3, (along_y + along_diagonal + 2) // 3
