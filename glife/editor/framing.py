"""The film's frame within a tab's view, and the conversion between their cameras.

The *frame* is the largest rectangle with the film's shape that fits in the middle of the view. A
*film camera* has its zoom in the film's own pixels, as a keyframe does.
"""

from dataclasses import dataclass, replace

from glife.core import Rect
from glife.editor.shot_plan import rounded
from glife.editor.viewport import Viewport
from glife.recording.options import ZOOM_RANGE
from glife.render import Camera, Size
from glife.render.camera import MIN_ZOOM

# A shift of less than this many pixels only aligns the cells with the pixels, and is not a pan.
_MIN_PAN_PIXELS = 0.75
_CENTRE_DECIMALS = 2  # The decimal places of a cell to which a new keyframe's centre is rounded.
# A zoom that is within this fraction of a whole number was one, before it was rounded.
_WHOLE_ZOOM_TOLERANCE = 1e-5


@dataclass
class _Lock:
    """A film camera that the frame is kept on, and the view as it was last seen."""

    camera: Camera
    film_size: Size
    view_size: Size
    view_target: Camera


class Framing:
    """The film's frame in a `viewport`.

    Once it is *locked* on a film camera, the frame keeps that camera's zoom when the view changes
    size, as when a panel opens, and the view's own zoom changes instead. Zooming ends the lock.
    """

    def __init__(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self._lock: _Lock | None = None

    def frame_rect(self, film_size: Size) -> Rect:
        """Return the part of the view that a film of this size shows, in the view's pixels."""
        view_width, view_height = self._viewport.size
        scale = self._scale(film_size)
        width = max(round(film_size[0] * scale), 1)
        height = max(round(film_size[1] * scale), 1)
        return Rect((view_width - width) // 2, (view_height - height) // 2, width, height)

    def is_locked_on(self, camera: Camera) -> bool:
        """Return whether the frame was given this film camera, and has not been moved since."""
        self.follow_view()
        return self._lock is not None and self._lock.camera == camera

    def lock(self, film_size: Size) -> Camera:
        """Lock the frame on what it shows now, and return that film camera."""
        self.follow_view()
        if not self._lock or self._lock.film_size != film_size:
            viewport = self._viewport
            zoom = rounded(viewport.target.zoom / self._scale(film_size))
            zoom = min(max(zoom, ZOOM_RANGE[0]), ZOOM_RANGE[1])
            camera = _with_rounded_centre(viewport.target, zoom)
            self._lock = _Lock(camera, film_size, viewport.size, viewport.target)
        return self._lock.camera

    def lock_on(self, camera: Camera, film_size: Size, *, ease: bool = False) -> None:
        """Move the view so that the frame shows a film camera: at once, or with `ease` smoothly."""
        viewport = self._viewport
        viewport.ease_to(self._view_camera(camera, film_size))
        if not ease:
            viewport.jump_to_target()
        self._lock = _Lock(camera, film_size, viewport.size, viewport.target)

    def follow_view(self) -> None:
        """Take account of any zoom, pan or change of size that the view has had."""
        lock = self._lock
        viewport = self._viewport
        if not lock:
            return
        if viewport.target.zoom != lock.view_target.zoom:
            self._lock = None
            return
        shift = viewport.target.pixel_at(lock.view_target.x, lock.view_target.y, (0, 0))
        if max(map(abs, shift)) >= _MIN_PAN_PIXELS:
            lock.camera = _with_rounded_centre(viewport.target, lock.camera.zoom)
            lock.view_target = viewport.target
        if viewport.size != lock.view_size:
            auto_fit = viewport.auto_fit
            self.lock_on(lock.camera, lock.film_size, ease=viewport.moving)
            viewport.set_auto_fit(auto_fit)

    def _scale(self, film_size: Size) -> float:
        """Return the view's pixels to each pixel of a film of this size."""
        view_width, view_height = self._viewport.size
        return min(view_width / film_size[0], view_height / film_size[1])

    def _view_camera(self, camera: Camera, film_size: Size) -> Camera:
        """Return the view's camera at which the frame shows a film camera."""
        zoom = max(camera.zoom * self._scale(film_size), MIN_ZOOM)
        if abs(zoom - round(zoom)) < _WHOLE_ZOOM_TOLERANCE * zoom:
            zoom = round(zoom)
        return replace(camera, zoom=zoom)


def _with_rounded_centre(camera: Camera, zoom: float) -> Camera:
    """Return a camera with this zoom, and the centre of `camera` as a keyframe stores it."""
    x = round(float(camera.x), _CENTRE_DECIMALS)
    y = round(float(camera.y), _CENTRE_DECIMALS)
    return replace(camera, x=x, y=y, zoom=zoom)
