"""The plan of a *shot*: a video whose camera and generation move through a list of keyframes."""

from dataclasses import dataclass

from glife.recording.labels import CellLabel
from glife.recording.script import Keyframe, Script
from glife.render import Size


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
