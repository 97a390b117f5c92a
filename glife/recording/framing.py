"""Choose the frame size and the camera that show some cells, standing still or following them."""

import functools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from glife.core import Rect, Topology, centred_rect
from glife.recording.options import CheckedOptions, as_frame_size
from glife.recording.shot import scene_rect
from glife.render import Camera, Size

# The default frame size for each output format, where the frame does not take the pattern's shape.
_WIDESCREEN_SIZES = {
    "gif": (640, 360),
    "mp4": (1280, 720),
    "frames": (1280, 720),
    "still": (1280, 720),
}
_LONGEST_SIDES = {"gif": 640, "frames": 1280, "still": 1280}  # In pixels, where it does take it.
_MAX_AUTOMATIC_ZOOM = 32
_MIN_EVEN_MP4_ZOOM = 6  # From this zoom up, an MP4's cells are an even number of pixels wide.
_EMPTY_SCENE = centred_rect(8, 8)  # What is shown of a pattern that has no cells.

_SMOOTHING_RADIUS_FRAMES = 30  # A following camera's path is averaged over so many on each side.
# A following camera shows the pattern's box enlarged by this factor, and then by so many cells.
_FOLLOW_MARGIN_FACTOR = 1.12
_FOLLOW_MARGIN_CELLS = 3


def view_bounds(boxes: Iterable[Rect | None], topology: Topology) -> Rect:
    """Return the cells to show so that all the boxes are in view: the board, or with a margin."""
    nonempty = [box for box in boxes if box]
    union = functools.reduce(Rect.union, nonempty) if nonempty else None
    scene = scene_rect(union, topology)
    if scene == topology.rect:
        return topology.rect
    scene = scene or _EMPTY_SCENE
    return scene.grown(max(2, max(scene.width, scene.height) // 30))


def frame_size_or_widescreen(options: CheckedOptions) -> Size:
    """Return the frame size that the user gave, or else the output format's 16:9 default."""
    return options.frame_size or _WIDESCREEN_SIZES[options.output_format]


def fixed_view(area: Rect, options: CheckedOptions) -> tuple[Size, Camera]:
    """Return a frame size and a camera that show `area`.

    Where the options leave the choice open, a cell is a whole number of pixels wide.
    """
    zoom = options.zoom
    size = options.frame_size
    if zoom is None and (size or options.output_format == "mp4"):
        size = frame_size_or_widescreen(options)
        zoom = Camera.fit_to(area, size).zoom
        if options.region is None:
            zoom = _round_zoom_down(zoom, options)
    elif zoom is None:
        fitting_zoom = _LONGEST_SIDES[options.output_format] / max(area.width, area.height)
        zoom = _round_zoom_down(fitting_zoom, options)
    if size is None:
        size = as_frame_size([max(1, round(side * zoom)) for side in (area.width, area.height)])
    return size, Camera(*area.centre, zoom).snap_to_pixels(size)


def follow_path(
    boxes: Sequence[Rect | None], size: Size, fixed_zoom: float | None
) -> NDArray[np.float64]:
    """Return a smooth camera path, as [frame, x y zoom], that keeps each frame's box in view."""
    # Where the pattern is empty, the camera keeps to its latest box.
    latest = next((box for box in boxes if box), _EMPTY_SCENE)
    filled = []
    for box in boxes:
        latest = box or latest
        filled.append(latest)
    rects = np.array(filled, np.float64)
    half_sizes = rects[:, 2:] / 2
    box_centres = rects[:, :2] + half_sizes
    travel = _smooth(box_centres - box_centres[0], mode="reflect", reflect_type="odd")
    camera_centres = box_centres[0] + travel
    if fixed_zoom:
        return np.column_stack([camera_centres, np.full(len(rects), fixed_zoom)])

    radii = abs(box_centres - camera_centres) + half_sizes
    cells_per_pixel = (radii * _FOLLOW_MARGIN_FACTOR + _FOLLOW_MARGIN_CELLS) / np.divide(size, 2)
    log_scales = np.pad(np.log(cells_per_pixel.max(axis=1)), _SMOOTHING_RADIUS_FRAMES, mode="edge")
    # An average of running maxima is never below the value itself, so nothing leaves the frame.
    maxima = sliding_window_view(log_scales, 2 * _SMOOTHING_RADIUS_FRAMES + 1).max(axis=1)
    zooms = np.minimum(np.exp(-_smooth(maxima[:, None], mode="edge")), _MAX_AUTOMATIC_ZOOM)
    return np.column_stack([camera_centres, zooms])


def _smooth(values: NDArray[np.float64], **pad_options: Any) -> NDArray[np.float64]:
    """Average each column over nearby rows, under a Hann window. `np.pad` extends the ends."""
    radius = _SMOOTHING_RADIUS_FRAMES
    window = np.hanning(2 * radius + 1)
    window /= window.sum()
    padded = np.pad(values, [(radius, radius), (0, 0)], **pad_options)
    return np.column_stack([np.convolve(column, window, "valid") for column in padded.T])


def _round_zoom_down(zoom: float, options: CheckedOptions) -> float:
    """Round a zoom down to a whole number of pixels to a cell, unless it is below 1."""
    if zoom < 1:
        return zoom
    # An MP4 stores colour for pairs of pixels, so cells of an even width stay sharper.
    unit = 2 if options.output_format == "mp4" and zoom >= _MIN_EVEN_MP4_ZOOM else 1
    return min(unit * math.floor(zoom / unit), _MAX_AUTOMATIC_ZOOM)
