"""The preview of a *shot*, a video of keyframes, in a tab's own view.

A preview takes the document to the generation of one of the film's frames, and moves the view so
that the outlined frame shows the same cells. It lasts until the user changes either. A `Work` is a
generator that does a long task in short pieces.
"""

import time
import weakref

from glife.core import Rect
from glife.editor.document import Document
from glife.editor.film import Film
from glife.editor.framing import Framing
from glife.editor.viewport import Viewport
from glife.recording.shot import Caption, FramePlan
from glife.render import Size
from glife.system import Work

# The most seconds of film that are skipped to keep up with the clock. A slower pattern is played
# slowly, since otherwise each frame would take longer to reach than the one before.
_MAX_SKIPPED_SECONDS = 0.25
_POLL_SECONDS = 0.002  # How long playing sleeps when the next frame is not yet due.


class ShotPreview:
    """The moment of the shot that a tab's `viewport` shows, while it is played or scrubbed."""

    def __init__(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self.framing = Framing(viewport)
        self.seconds: float | None = None  # From the shot's start. None while there is no preview.
        self.caption = Caption()  # The text at that moment. Its size is in pixels of the film.
        # The time that was last previewed, from which playing goes on. It outlasts the preview.
        self.playhead: float | None = None
        self.is_playing = False
        self._film: Film | None = None
        self._document: weakref.ref[Document] | None = None  # The one that the film is of.
        self._shown: tuple[Film, FramePlan] | None = None
        self._is_seeking = False  # Whether the document is on its way to the frame's generation.

    def film(self, document: Document) -> Film:
        """Return the film of the document's shot as it is now."""
        hexagonal = self._viewport.hexagonal
        if self._document and self._document() is not document:
            self.playhead = None
        self._document = weakref.ref(document)
        if not (self._film and self._film.is_of(document, hexagonal=hexagonal)):
            self._film = Film(document, hexagonal=hexagonal)
        return self._film

    def frame_rect(self, film_size: Size) -> Rect:
        """Return the part of the view that a film of this size shows, in the view's pixels."""
        return self.framing.frame_rect(film_size)

    def iter_seek(self, document: Document, seconds: float, *, ease: bool = False) -> Work[None]:
        """Show the film at a time. The view moves first: at once, or with `ease` smoothly."""
        plan = self._show(self.film(document), seconds, ease=ease)
        if plan.generation == document.engine.generation:
            return
        self._is_seeking = True
        try:
            yield from document.iter_go_to_generation(plan.generation)
        finally:
            self._is_seeking = False

    def iter_play(self, document: Document) -> Work[None]:
        """Play the film's frames in real time, from the playhead, or from its end the start."""
        film = self.film(document)
        position = self.playhead or 0.0
        if position >= film.seconds:
            position = 0.0
        shown = None
        clock = None
        self.is_playing = True
        try:
            while film.is_playable:
                seconds = film.nearest_frame_time(position)
                if seconds == shown:
                    time.sleep(_POLL_SECONDS)
                else:
                    for _ in self.iter_seek(document, seconds):
                        yield seconds / (film.seconds or 1)
                    shown = seconds
                if seconds >= film.seconds:
                    return
                clock = clock or time.monotonic()  # Reaching the first frame does not count.
                yield seconds / film.seconds
                elapsed = time.monotonic() - clock
                clock += elapsed
                position += min(elapsed, _MAX_SKIPPED_SECONDS)
                film = self.film(document)
        finally:
            self.is_playing = False

    def tick(self, document: Document) -> None:
        """Keep the preview in step with the shot, or end it if the user has gone elsewhere."""
        self.framing.follow_view()
        if self._shown is None or self.seconds is None:
            return
        shown_film, shown_plan = self._shown
        film = self.film(document)
        has_view_moved = not self.framing.is_locked_on(shown_plan.camera)
        if not film.is_playable or (has_view_moved and not self.is_playing):
            self.end()
            return
        seconds = min(self.seconds, film.seconds)
        if not self._is_seeking and film.plan_at(seconds).generation != document.engine.generation:
            self.end()
        elif has_view_moved or film is not shown_film:
            self._show(film, seconds)

    def end(self) -> None:
        """End the preview, leaving the view, the generation and the playhead where they are."""
        self.seconds = None
        self.caption = Caption()
        self._shown = None

    def _show(self, film: Film, seconds: float, *, ease: bool = False) -> FramePlan:
        """Show the film's view and caption at a time, and return the plan of that frame."""
        plan = film.plan_at(seconds)
        self.framing.lock_on(plan.camera, film.shot.size, ease=ease)
        self.seconds = seconds
        self.playhead = seconds
        self.caption = plan.caption
        self._shown = film, plan
        return plan
