"""The plan of a *shot*: a video whose camera and generation move through a list of keyframes."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from glife.recording.labels import FONT_SIZE_RANGE, CellLabel
from glife.recording.options import ZOOM_RANGE
from glife.recording.script import Keyframe, Script
from glife.render import Size, Theme

_TIME_DECIMALS = 6  # Times are rounded to this many places, so that sums of them stay readable.
_MIN_LABEL_SECONDS = 0.001  # A script's label must end after it starts.


class CellStyle(NamedTuple):
    """How the cells are drawn, in the editor and in its films."""

    theme: Theme
    exposure: float | None = None  # The brightness of zoomed-out views. None is automatic.
    hexagons: bool = True  # Whether a hexagonal rule's cells are hexagons, and not squares.


@dataclass(frozen=True)
class ShotPlan:
    """A shot's keyframes, its labels and the format of its film, as the editor holds them."""

    keyframes: tuple[Keyframe, ...] = ()
    labels: tuple[CellLabel, ...] = ()
    font: str = ""  # The .ttf file for captions and labels, or empty for the default font.
    size: Size = 1280, 720  # The film's, in pixels. Zooms and font sizes are given for it.
    fps: float | None = None  # The frames a second, or None for the file format's usual rate.
    counter: bool = False  # Whether the film shows the generation and the population.
    grid: bool = False  # Whether the film has grid lines.

    @property
    def is_empty(self) -> bool:
        """Whether there are neither keyframes nor labels."""
        return not (self.keyframes or self.labels)

    def script(self, theme: str | None = None, exposure: float | None = None) -> Script:
        """Return the plan as a recorder's `Script`, with a theme's name and an exposure.

        `exposure` is the brightness of zoomed-out views, or None to make that automatic.
        """
        return Script(
            self.keyframes,
            fps=self.fps,
            frame=self.size,
            theme=theme,
            exposure=exposure,
            font=self.font.strip() or None,
            labels=self.labels,
            counter=self.counter,
            grid=self.grid,
        )

    def resized(self, size: Size) -> "ShotPlan":
        """Return the plan for a film of another size, with its zooms and font sizes scaled.

        Each keyframe still shows all the cells that it did, as with the recorder's `--frame`.
        """
        factor = self.script().scale_for(size)

        def scaled(value: float | None, limits: tuple[float, float]) -> float | None:
            return value and min(max(rounded(value * factor), limits[0]), limits[1])

        keyframes = tuple(
            replace(
                keyframe,
                zoom=scaled(keyframe.zoom, ZOOM_RANGE),
                caption_size=scaled(keyframe.caption_size, FONT_SIZE_RANGE),
            )
            for keyframe in self.keyframes
        )
        labels = tuple(
            replace(
                label, size=scaled(label.size, FONT_SIZE_RANGE), zoom=scaled(label.zoom, ZOOM_RANGE)
            )
            for label in self.labels
        )
        return replace(self, keyframes=keyframes, labels=labels, size=size)

    def delayed(self, index: int, seconds: float) -> "ShotPlan":
        """Return the plan with the keyframes from `index` on later by `seconds`, or else earlier.

        A label's start or end moves with them, if it is no earlier than the first of them.
        """
        if index >= len(self.keyframes):
            return self
        first_moved = self.keyframes[index].time

        def moved(time: float) -> float:
            if time >= first_moved:
                return round(time + seconds, _TIME_DECIMALS)
            return min(time, round(first_moved + seconds, _TIME_DECIMALS))

        def moved_label(label: CellLabel) -> CellLabel:
            start = label.start and moved(label.start)
            end = label.end and max(moved(label.end), (start or 0) + _MIN_LABEL_SECONDS)
            return replace(label, start=start, end=end)

        later = (replace(each, time=moved(each.time)) for each in self.keyframes[index:])
        keyframes = (*self.keyframes[:index], *later)
        return replace(self, keyframes=keyframes, labels=tuple(map(moved_label, self.labels)))


def rounded(value: float) -> float:
    """Round a zoom, a speed or a font size to six figures, which keeps a saved script readable."""
    return float(f"{value:.6g}")
