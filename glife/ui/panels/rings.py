"""The rings that mark objects among the cells.

`Boxes` has a row for each object: the x and y of its centre, and its size, in cells. The *canvas*
is the area that shows the cells.
"""

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife.editor.census import Boxes
from glife.ui.context import UiContext
from glife.ui.style import with_opacity

_RING_RADIUS_PER_BOX_SIDE = 0.71  # Half a unit square's diagonal, so that a ring encloses its box.
_MAX_RING_RADIUS = 1e4  # Framebuffer pixels. A larger ring is not drawn.

# Sizes are in logical pixels.
_MIN_RING_RADIUS = 6
_WIDE_RING_EXTRA_RADIUS = 4


def find_visible_rings(ui: UiContext, boxes: Boxes) -> NDArray[np.float64]:
    """Return a row of x, y and radius, in the canvas's pixels, for each box that is in view."""
    camera = ui.editor.tab.viewport.camera
    width, height = ui.canvas[2:]
    # Offsets from a cell near the camera stay precise, however far it is from the origin.
    anchor_x = round(camera.x)
    anchor_y = round(camera.y)
    anchor_left, anchor_top = camera.pixel_at(anchor_x, anchor_y, (width, height))
    across, down = camera.offset_in_pixels(boxes[:, 0] - anchor_x, boxes[:, 1] - anchor_y)
    xs = across + anchor_left
    ys = down + anchor_top
    radii_in_cells = _RING_RADIUS_PER_BOX_SIDE * boxes[:, 2] + 1
    radii = np.maximum(radii_in_cells * camera.zoom, ui.px(_MIN_RING_RADIUS))
    visible = radii < _MAX_RING_RADIUS
    visible &= abs(xs - width / 2) < width / 2 + radii
    visible &= abs(ys - height / 2) < height / 2 + radii
    return np.column_stack([xs[visible], ys[visible], radii[visible]])


def draw_ring(ui: UiContext, x: float, y: float, radius: float, colour: int) -> None:
    """Draw a ring, edged in the background's colour so that it stands out among live cells.

    Its centre (x, y) and its radius are in the canvas's pixels.
    """
    draw_list = imgui.get_background_draw_list()
    centre = ui.canvas.x + x, ui.canvas.y + y
    outline_colour = with_opacity(ui.canvas_colours.canvas, 0.8)
    draw_list.add_circle(centre, radius, outline_colour, thickness=4 * ui.scale)
    draw_list.add_circle(centre, radius, colour, thickness=2 * ui.scale)


def draw_wide_rings(ui: UiContext, boxes: Boxes, colour: int) -> None:
    """Draw a ring round each box, which is outside any that `find_visible_rings` gives for it."""
    for x, y, radius in find_visible_rings(ui, boxes).tolist():
        draw_ring(ui, x, y, radius + ui.px(_WIDE_RING_EXTRA_RADIUS), colour)
