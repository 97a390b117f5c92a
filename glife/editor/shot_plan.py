"""The camera script that is being built for a document."""

from dataclasses import dataclass, field

from glife.recording.script import CellLabel, Keyframe, Script

SHOT_FRAME = 1280, 720


@dataclass
class ShotPlan:
    keyframes: list[Keyframe] = field(default_factory=list)
    labels: list[CellLabel] = field(default_factory=list)
    font: str = ""
    saved: Script | None = None

    @property
    def unsaved(self) -> bool:
        return bool(self.keyframes or self.labels) and self.script() != self.saved

    def note_saved(self) -> None:
        """Record that a file now holds the plan as it is."""
        self.saved = self.script()

    def set_font(self, font: str) -> None:
        """Name the .ttf file for captions and labels. An empty name means the usual font."""
        self.font = font

    def script(self, theme: str | None = None, exposure: float | None = None) -> Script:
        font, labels = self.font.strip() or None, tuple(self.labels)
        return Script(tuple(self.keyframes), None, SHOT_FRAME, theme, exposure, font, labels)
