"""The editor's camera, which eases towards wherever it was last sent."""

import math

from glife.core import Rect, centred
from glife.render import Camera, Size
from glife.render.camera import MAX_ZOOM, MIN_ZOOM

_EASING = 18.0  # A second. Higher is snappier.
_FIT_MARGIN, _FIT_ZOOM = 0.06, 24.0


class Viewport:
    def __init__(self, size: Size) -> None:
        self.size = size
        self.camera = self.target = Camera()
        self.keep_fitting = False

    @property
    def moving(self) -> bool:
        return self.camera != self.target

    def ease(self, seconds: float) -> None:
        camera, goal = self.camera, self.target
        pixels_off = math.hypot(*goal.pixel_at(camera.x, camera.y, (0, 0)))
        if pixels_off < 0.3 and abs(math.log(goal.zoom / camera.zoom)) < 0.001:
            self.camera = goal
        elif seconds > 0:
            eased = camera.towards(goal, -math.expm1(-_EASING * seconds))
            self.camera = goal if eased == camera else eased  # Far out, floats can stall it.

    def ease_to(self, camera: Camera) -> None:
        self.target, self.keep_fitting = camera.snapped(self.size), False

    def jump_to_target(self) -> None:
        self.camera = self.target

    def resize(self, size: Size) -> None:
        if size != self.size:
            self.size = size
            self.camera, self.target = self.camera.snapped(size), self.target.snapped(size)

    def drag(self, dx: float, dy: float) -> None:
        self.camera, self.target = self.camera.dragged(dx, dy), self.target.dragged(dx, dy)
        self.keep_fitting = False

    def drift(self, dx: float, dy: float) -> None:
        """By so many cells."""
        self.camera, self.target = (
            camera.dragged(-dx * camera.zoom, -dy * camera.zoom)
            for camera in (self.camera, self.target)
        )

    def nudge(self, dx: int, dy: int) -> None:
        step = min(self.size) // 8
        self.ease_to(self.target.dragged(-dx * step, -dy * step))

    def zoom_to(self, zoom: float, about: tuple[float, float] | None = None) -> None:
        px, py = about or (self.size[0] / 2, self.size[1] / 2)
        if abs(zoom - round(zoom)) < 1e-6 and zoom > 0.5:
            zoom = round(zoom)
        self.ease_to(self.camera.zoomed(min(max(zoom, MIN_ZOOM), MAX_ZOOM), px, py, self.size))

    def fit(self, rect: Rect | None) -> None:
        camera = Camera.framing(rect or centred(32, 32), self.size, _FIT_MARGIN, _FIT_ZOOM)
        zoom = math.floor(camera.zoom) if camera.zoom >= 3 else max(camera.zoom, MIN_ZOOM)
        self.target = Camera(camera.x, camera.y, zoom).snapped(self.size)

    def fit_once(self, rect: Rect | None) -> None:
        """Fit `rect`, and stop following the pattern so that the view stays there."""
        self.keep_fitting = False
        self.fit(rect)

    def set_keep_fitting(self, keep_fitting: bool) -> None:
        """Start or stop following the pattern as it grows and moves."""
        self.keep_fitting = keep_fitting

    def follow(self, rect: Rect | None) -> None:
        """Fit again only when `rect` nears the edge or has become small, so the view can rest."""
        if rect:
            tight = Camera.framing(rect, self.size, _FIT_MARGIN, _FIT_ZOOM).zoom
            if (
                not self.target.visible(self.size).contains(rect.grown(1))
                or tight > 2 * self.target.zoom
            ):
                self.fit(rect.grown(max(4, max(rect.width, rect.height) // 16)))
