"""The editor's camera, which eases towards wherever it was last sent.

A *zoom* is in pixels per cell. To *fit* a rectangle is to zoom and pan so that it fills the part of
the view that is not hidden by *covers*, such as the minimap. With `auto_fit` on, the pattern is
fitted again as it grows and moves.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from glife.core import Rect, centred_rect
from glife.editor.fitting import CoveredView
from glife.render import Camera, Size
from glife.render.camera import MAX_ZOOM, MIN_ZOOM

_EASING_RATE = 18.0  # The distance to the target shrinks by a factor of e this often per second.
# The easing ends when the camera is this close to its target, in pixels and in log(zoom).
_ARRIVAL_PIXELS = 0.3
_ARRIVAL_LOG_ZOOM = 0.001
# The frames after a fit in which it adapts to the layout. A pattern that is opened can bring a card
# with it, such as the palette of states, whose size is known only a few frames later.
_LAYOUT_FRAMES = 4
_EMPTY_FIT_SIDE = 32  # The side in cells of the square that is fitted when there is no pattern.
_PAN_STEPS_PER_VIEW = 8  # How many presses of a pan key cross the view's shorter side.


class OtherPane(NamedTuple):
    """The view that shares a viewport's camera while two tabs are compared."""

    viewport: "Viewport"
    scene_bounds: Callable[[], Rect | None]  # Returns what Fit the Pattern shows of its cells.
    live_bounds: Callable[[], Rect | None]  # Returns the bounding box of its cells.


class _RecentFit(NamedTuple):
    """A fit that will be done again if the layout changes within `frames_left` frames."""

    rect: Rect | None  # None if there were no cells.
    margin: int
    view: CoveredView  # The layout that it was done for.
    frames_left: int


class Viewport:
    """A view of the universe, `size` pixels large, whose `camera` eases towards a `target`."""

    def __init__(self, size: Size) -> None:
        self.size = size  # The canvas's, in pixels.
        self.camera = Camera()
        self._target = self.camera
        self.auto_fit = False  # Whether the pattern is fitted again as it grows and moves.
        self.other_pane: OtherPane | None = None  # A fit of the pattern includes that pane's too.
        self.covers: Sequence[Rect] = ()  # In pixels from the top-left corner.
        self._recent_fit: _RecentFit | None = None

    @property
    def target(self) -> Camera:
        """Where the camera is going. Setting it stops the last fit from adapting to the layout."""
        return self._target

    @target.setter
    def target(self, camera: Camera) -> None:
        self._target = camera
        self._recent_fit = None

    @property
    def awaits_layout(self) -> bool:
        """Whether the last fit would still adapt to a call of `set_covers`."""
        return self._recent_fit is not None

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
            self._target = replace(self.target, hexagonal=hexagonal).snap_to_pixels(self.size)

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

    def copy_view(self, other: "Viewport") -> None:
        """Take the camera, the target and the auto-fit of `other`, but keep the cells' shape."""
        hexagonal = self.hexagonal
        self.camera = other.camera
        self.target = other.target
        self.set_hexagonal(hexagonal)
        self.auto_fit = other.auto_fit

    def jump_to_target(self) -> None:
        """Put the camera at its target at once, with no easing."""
        self.camera = self.target

    def resize(self, size: Size) -> None:
        """Change the canvas's size in pixels, keeping the cells aligned with the pixels."""
        if size != self.size:
            self.size = size
            self.camera = self.camera.snap_to_pixels(size)
            self._target = self.target.snap_to_pixels(size)

    def set_covers(self, covers: Sequence[Rect]) -> None:
        """Record what hides parts of the view in this frame. A fit just made adapts to that."""
        self.covers = covers
        recent = self._recent_fit
        if not recent:
            return
        view = self._covered_view
        if view != recent.view:
            was_moving = self.moving
            self.target = _camera_fitting(view, recent.rect, recent.margin)
            if not was_moving:
                self.jump_to_target()
        frames_left = recent.frames_left - 1
        self._recent_fit = (
            recent._replace(view=view, frames_left=frames_left) if frames_left else None
        )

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
        """Ease to a view that shows all of a pattern's `rect`, and of the other pane's pattern.

        If there is neither, show the cells round the origin. Auto-fit stays as it was.
        """
        if self.other_pane:
            rect = _union(rect, self.other_pane.scene_bounds())
        self._fit_only(rect)

    def fit_and_stop_auto_fit(self, rect: Rect | None, margin: int = 0) -> None:
        """Fit `rect` alone, and turn auto-fit off so that the view stays there.

        `margin` more cells are shown on every side, which may lie under a cover.
        """
        self.auto_fit = False
        self._fit_only(rect, margin)

    def set_auto_fit(self, auto_fit: bool) -> None:
        """Turn auto-fit on or off."""
        self.auto_fit = auto_fit

    def refit_if_needed(self, rect: Rect | None) -> None:
        """Fit a pattern's `rect` again if it has reached an edge or a cover, or become small.

        As in `fit`, the other pane's pattern counts too.
        """
        targets = [self.target]
        if self.other_pane:
            rect = _union(rect, self.other_pane.live_bounds())
            targets.append(replace(self.target, hexagonal=self.other_pane.viewport.hexagonal))
        if not rect:
            return
        view = self._covered_view
        # The slack lets the view rest for a while as the pattern grows.
        slack = max(4, max(rect.width, rect.height) // 16)
        camera, avoids_covers = view.fit(rect.grown(slack))
        reaches_edge = not all(target.shows_all_of(rect.grown(1), self.size) for target in targets)
        reaches_cover = avoids_covers and view.hides_part_of(rect, self.target)
        if reaches_edge or reaches_cover or camera.zoom > 2 * self.target.zoom:
            self.target = camera

    @property
    def _covered_view(self) -> CoveredView:
        """All that a fit depends on, besides the cells."""
        other = self.other_pane
        has_both_shapes = other is not None and other.viewport.hexagonal != self.hexagonal
        return CoveredView(self.size, self.covers, self.hexagonal, has_both_shapes)

    def _fit_only(self, rect: Rect | None, margin: int = 0) -> None:
        """Ease to a view that shows all of `rect`, or with None, the cells round the origin."""
        view = self._covered_view
        self.target = _camera_fitting(view, rect, margin)
        self._recent_fit = _RecentFit(rect, margin, view, _LAYOUT_FRAMES)


def _camera_fitting(view: CoveredView, rect: Rect | None, margin: int) -> Camera:
    """Return the camera that fits `rect`, or with None, the empty cells round the origin."""
    if rect is None:  # The covers hide nothing, and avoiding them would make the cells small.
        view = replace(view, covers=())
        rect = centred_rect(_EMPTY_FIT_SIDE, _EMPTY_FIT_SIDE)
    return view.fit(rect, margin).camera


def _union(first: Rect | None, second: Rect | None) -> Rect | None:
    """Return the smallest rectangle that holds both, either of which may be missing."""
    return first.union(second) if first else second
