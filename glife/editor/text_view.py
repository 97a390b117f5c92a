"""The text over a tab's cells, laid out by the recorder's own code as if for a frame of a film."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from glife.core import Rect
from glife.editor.tab import Tab
from glife.recording.labels import CellLabel, PlacedLabel, Point, iter_placed_labels
from glife.recording.shot import Caption
from glife.recording.text_layout import LaidOutText, lay_out_frame
from glife.render import Camera, Size


@dataclass(frozen=True)
class TextView:
    """A *frame*, in which a tab's text is laid out, and the part of the view that shows it."""

    tab: Tab
    rect: Rect  # In the view's pixels.
    scale: float  # The view's pixels for each of the frame's.
    size: Size  # The frame's.
    camera: Camera  # The frame's.
    film_size: Size  # The part of the frame that font sizes and wrapping are to suit.
    seconds: float | None = None  # The time in the shot, if this is a preview of the film.

    @staticmethod
    def of_cells(tab: Tab, size: Size) -> "TextView":
        """Return a frame of `size` pixels that has the view's own centre and zoom."""
        return TextView(tab, Rect(0, 0, *size), 1.0, size, tab.viewport.camera, size)

    @staticmethod
    def of_film(tab: Tab) -> "TextView":
        """Return a frame whose pixels are the film's, so that text has the size that it has there.

        In a preview it is the film's frame itself. Otherwise it goes on to the edges of the view.
        """
        viewport = tab.viewport
        film_size = tab.document.shot.size
        seconds = tab.shot_preview.seconds
        rect = tab.shot_preview.frame_rect(film_size)
        scale = min(viewport.size[0] / film_size[0], viewport.size[1] / film_size[1])
        size = film_size
        if seconds is None:
            rect = Rect(0, 0, *viewport.size)
            size = max(round(rect.width / scale), 1), max(round(rect.height / scale), 1)
        camera = replace(viewport.camera, zoom=viewport.camera.zoom / scale)
        return TextView(tab, rect, scale, size, camera, film_size, seconds)

    def to_view(self, x: float, y: float) -> Point:
        """Convert a point from the frame's pixels to the view's."""
        return self.rect.x + x * self.scale, self.rect.y + y * self.scale

    def to_frame(self, x: float, y: float) -> Point:
        """Convert a point from the view's pixels to the frame's."""
        return (x - self.rect.x) / self.scale, (y - self.rect.y) / self.scale

    def place(self, labels: Sequence[CellLabel]) -> list[PlacedLabel]:
        """Return those of some labels that show. Their font sizes are given for the shot's film."""
        return self._place(labels, self.tab.document.shot.script().scale_for(self.film_size))

    def place_script_labels(self) -> list[PlacedLabel]:
        """Return the labels of the pattern's LifeViewer script that show."""
        return self._place(self.tab.script_player.script.labels, 1.0)

    def lay_out(self, labels: Sequence[PlacedLabel], font: str | None) -> list[LaidOutText]:
        """Lay out these labels, and then any counter and caption.

        A preview has the film's counter and caption. Any other view has the LifeViewer script's.
        """
        return lay_out_frame(self.size, labels, font, self._caption, self._counter)

    def layout_key(self) -> object:
        """Return a value that stays equal for as long as all the tab's text keeps its layout."""
        engine = self.tab.engine
        shot = self.tab.document.shot
        script_labels = self.tab.script_player.script.labels
        is_timed = any(label.moves or label.generations for label in (*script_labels, *shot.labels))
        time = (engine.generation, engine.topology) if is_timed else None
        frame = self.rect, self.scale, self.size, self.camera, self.seconds
        return frame, time, shot, script_labels, self._caption, self._counter

    @property
    def _caption(self) -> Caption:
        if self.seconds is None:
            return Caption(self.tab.script_player.script.caption)
        return self.tab.shot_preview.caption

    @property
    def _counter(self) -> tuple[int, int] | None:
        """The generation and the population, if they are to be shown."""
        if self.seconds is None or not self.tab.document.shot.counter:
            return None
        return self.tab.engine.generation, self.tab.engine.population

    def _place(self, labels: Sequence[CellLabel], font_scale: float) -> list[PlacedLabel]:
        engine = self.tab.engine
        placed = iter_placed_labels(
            labels,
            self.camera,
            self.size,
            engine.generation,
            engine.topology,
            seconds=self.seconds,
            scale=font_scale,
            film_size=self.film_size,
        )
        return list(placed)
