"""The editor's camera, which eases towards wherever it was last sent.

A *zoom* is in pixels per cell. To *fit* a rectangle is to centre it and zoom so that it fills the
view. With `auto_fit` on, the pattern is fitted again as it grows and moves.
"""

import math
from dataclasses import replace

from glife.core import Rect, centred_rect
from glife.render import Camera, Size
from glife.render.camera import MAX_ZOOM, MIN_EVEN_ZOOM, MIN_ZOOM

_EASING_RATE = 18.0  # The distance to the target shrinks by a factor of e this often per second.
# The easing ends when the camera is this close to its target, in pixels and in log(zoom).
_ARRIVAL_PIXELS = 0.3
_ARRIVAL_LOG_ZOOM = 0.001
_FIT_MARGIN = 0.06  # The margin round a fitted pattern, as a fraction of the view.
_MAX_FIT_ZOOM = 24.0  # The greatest zoom that a fit chooses.
_MIN_ZOOM_ROUNDED_DOWN = 3  # From this zoom up, a fit rounds down to whole pixels per cell.
_EMPTY_FIT_SIDE = 32  # The side in cells of the square that is fitted when there is no pattern.
_PAN_STEPS_PER_VIEW = 8  # How many presses of a pan key cross the view's shorter side.


class Viewport:
    """A view of the universe, `size` pixels large, whose `camera` eases towards a `target`."""

    def __init__(self, size: Size) -> None:
        self.size = size  # The canvas's, in pixels.
        self.camera = Camera()
        self.target = self.camera
        self.auto_fit = False  # Whether the pattern is fitted again as it grows and moves.

    @property
    def moving(self) -> bool:
        """Whether the camera has yet to reach its target."""
        return self.camera != self.target

    @property
    def hexagonal(self) -> bool:
        """Whether the cells are shown as hexagons."""
        return self.camera.hexagonal

    def set_hexagonal(self, hexagonal: bool) -> None:
        """Show the cells as hexagons or as squares, keeping the view's centre and its zoom."""
        if hexagonal != self.hexagonal:
            self.camera = replace(self.camera, hexagonal=hexagonal).snap_to_pixels(self.size)
            self.target = replace(self.target, hexagonal=hexagonal).snap_to_pixels(self.size)

    def tick(self, seconds: float) -> None:
        """Move the camera towards its target by as much as `seconds` allow."""
        camera = self.camera
        target = self.target
        pixels_off = math.hypot(*target.pixel_at(camera.x, camera.y, (0, 0)))
        log_zoom_off = abs(math.log(target.zoom / camera.zoom))
        if pixels_off < _ARRIVAL_PIXELS and log_zoom_off < _ARRIVAL_LOG_ZOOM:
            self.camera = target
        elif seconds > 0:
            eased = camera.interpolate(target, -math.expm1(-_EASING_RATE * seconds))
            # At very large coordinates, rounding can stall the easing.
            self.camera = target if eased == camera else eased

    def ease_to(self, camera: Camera) -> None:
        """Make the centre and the zoom of `camera` the target, and turn auto-fit off."""
        self.target = replace(camera, hexagonal=self.hexagonal).snap_to_pixels(self.size)
        self.auto_fit = False

    def jump_to_target(self) -> None:
        """Put the camera at its target at once, with no easing."""
        self.camera = self.target

    def resize(self, size: Size) -> None:
        """Change the canvas's size in pixels, keeping the cells aligned with the pixels."""
        if size != self.size:
            self.size = size
            self.camera = self.camera.snap_to_pixels(size)
            self.target = self.target.snap_to_pixels(size)

    def drag(self, dx: float, dy: float) -> None:
        """Drag the cells by (dx, dy) pixels at once, and turn auto-fit off."""
        self.camera = self.camera.pan_by(dx, dy)
        self.target = self.target.pan_by(dx, dy)
        self.auto_fit = False

    def move_by_cells(self, dx: float, dy: float) -> None:
        """Move the camera by (dx, dy) cells at once, as when it tracks a spaceship."""
        self.camera = self.camera.moved(dx, dy)
        self.target = self.target.moved(dx, dy)

    def pan(self, dx: int, dy: int) -> None:
        """Ease the camera by (dx, dy) presses of a pan key, each a fixed fraction of the view."""
        step = min(self.size) // _PAN_STEPS_PER_VIEW
        self.ease_to(self.target.pan_by(-dx * step, -dy * step))

    def zoom_to(self, zoom: float, about: tuple[float, float] | None = None) -> None:
        """Ease to `zoom`, keeping still the pixel `about`, or by default the view's centre."""
        x, y = about or (self.size[0] / 2, self.size[1] / 2)
        # Repeated zoom steps leave rounding errors, which would miss a whole number of pixels.
        if abs(zoom - round(zoom)) < 1e-6 and zoom > 0.5:
            zoom = round(zoom)
        self.ease_to(self.camera.zoom_about(min(max(zoom, MIN_ZOOM), MAX_ZOOM), x, y, self.size))

    def fit(self, rect: Rect | None) -> None:
        """Ease to a view that shows all of `rect`, or with None, the cells round the origin.

        Auto-fit stays on or off, as it was.
        """
        rect = rect or centred_rect(_EMPTY_FIT_SIDE, _EMPTY_FIT_SIDE)
        camera = self._fitted_camera(rect)
        zoom = max(camera.zoom, MIN_ZOOM)
        if zoom >= _MIN_ZOOM_ROUNDED_DOWN:
            # Rows of hexagons are half a cell apart, so an even width keeps them all sharp.
            unit = 2 if self.hexagonal and zoom >= MIN_EVEN_ZOOM else 1
            zoom = unit * math.floor(zoom / unit)
        self.target = replace(camera, zoom=zoom).snap_to_pixels(self.size)

    def fit_and_stop_auto_fit(self, rect: Rect | None) -> None:
        """Fit `rect`, and turn auto-fit off so that the view stays there."""
        self.auto_fit = False
        self.fit(rect)

    def set_auto_fit(self, auto_fit: bool) -> None:
        """Turn auto-fit on or off."""
        self.auto_fit = auto_fit

    def refit_if_needed(self, rect: Rect | None) -> None:
        """Fit `rect` again, but only if it has reached the view's edge or become small in it."""
        if not rect:
            return
        reaches_edge = not self.target.shows_all_of(rect.grown(1), self.size)
        fitted_zoom = self._fitted_camera(rect).zoom
        if reaches_edge or fitted_zoom > 2 * self.target.zoom:
            # The slack lets the view rest for a while as the pattern grows.
            slack = max(4, max(rect.width, rect.height) // 16)
            self.fit(rect.grown(slack))

    def _fitted_camera(self, rect: Rect) -> Camera:
        """Return the camera that shows all of `rect` with a margin, before its zoom is rounded."""
        return Camera.fit_to(rect, self.size, _FIT_MARGIN, _MAX_FIT_ZOOM, hexagonal=self.hexagonal)
