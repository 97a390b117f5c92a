"""The preview of a *shot*, a video of keyframes, in a tab's own view."""

import math

from glife.core import Rect
from glife.editor.document import Document
from glife.editor.viewport import Viewport
from glife.recording.shot import Caption
from glife.render import Size


class ShotPreview:
    """The moment of the shot that a tab's `viewport` shows, while it is played or scrubbed."""

    def __init__(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self.seconds: float | None = None  # From the shot's start. None while there is no preview.
        self.caption = Caption()  # The text at that moment. Its size is in pixels of the film.

    @property
    def next_tick_in(self) -> float:
        """The seconds until `tick` has something to do."""
        return math.inf

    def frame_rect(self, film_size: Size) -> Rect:
        """Return the part of the view that a film of this size shows, in the view's pixels."""
        view_width, view_height = self._viewport.size
        scale = min(view_width / film_size[0], view_height / film_size[1])
        width = max(round(film_size[0] * scale), 1)
        height = max(round(film_size[1] * scale), 1)
        return Rect((view_width - width) // 2, (view_height - height) // 2, width, height)

    def show(self, seconds: float, caption: Caption) -> None:
        """Say which moment of the shot the view shows."""
        self.seconds = seconds
        self.caption = caption

    def tick(self, document: Document) -> None:
        """Keep the preview in step with the document and the view."""

    def end(self) -> None:
        """End the preview."""
        self.seconds = None
        self.caption = Caption()
