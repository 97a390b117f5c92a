"""The guide to a first five minutes: which step the user is at, and whether they have done it.

The user draws a pattern, runs it, zooms into a giant soup, and records a GIF. The pattern and the
soup each have a *tab*, which holds one open document, so the guide touches none of the user's work.
`commands.guide` opens those tabs, and `ui.panels.guide` has the words.
"""

import enum
from collections.abc import Sequence
from pathlib import Path

from glife.editor.settings import Settings
from glife.editor.tab import Tab

MIN_DRAWN_CELLS = 5  # Fewer cells than this do nothing of interest.
_CLOSE_ZOOM = 4  # The pixels per cell from which single cells are plain to see.


class Step(enum.IntEnum):
    """A stage of the guide. The values of the four tasks are the numbers that the user sees."""

    OFFER = 0
    DRAW = 1
    RUN = 2
    ZOOM = 3
    RECORD = 4
    END = 5


class Guide:
    """The user's progress through the guide."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.step: Step | None = None  # None while the guide is closed.
        self.is_step_done = False  # The user has done the task, and may linger before the next.
        self.pattern_tab: Tab | None = None  # The tab in which the user draws, while it is open.
        self.soup_tab: Tab | None = None
        self.recording: Path | None = None  # The file that the last step made.
        self._drawn_generation = 0  # The generation at which the drawing was finished.

    @property
    def step_tab(self) -> Tab | None:
        """The tab that the present step is about, if that is open."""
        return self.soup_tab if self.step is Step.ZOOM else self.pattern_tab

    def offer_if_first_start(self) -> None:
        """Offer the guide, unless the user has started or declined it before."""
        if not self._settings.guide_offered:
            self.go_to(Step.OFFER)

    def start(self, tab: Tab) -> None:
        """Begin at the first task, with an empty tab to draw in."""
        self._settings.guide_offered = True
        self.pattern_tab = tab
        self.recording = None
        self.go_to(Step.DRAW)

    def close(self) -> None:
        """Decline or leave the guide. Its tabs stay open."""
        self._settings.guide_offered = True
        self.step = None
        self.pattern_tab = None
        self.soup_tab = None

    def go_to(self, step: Step) -> None:
        """Make `step` the present one, not yet done."""
        self.step = step
        self.is_step_done = False
        if step is Step.RUN and self.pattern_tab:
            self._drawn_generation = self.pattern_tab.document.timeline.last_applied.generation

    def observe(self, current_tab: Tab, open_tabs: Sequence[Tab]) -> None:
        """Notice whether the user has done the present task, or has closed one of its tabs."""
        if self.pattern_tab not in open_tabs:
            self.pattern_tab = None
        if self.soup_tab not in open_tabs:
            self.soup_tab = None
        if current_tab is not self.step_tab or current_tab.jobs.current:
            return
        engine = current_tab.engine
        if self.step is Step.DRAW:
            if engine.population >= MIN_DRAWN_CELLS and not current_tab.controller.gesture:
                self.go_to(Step.RUN)
        elif self.step is Step.RUN:
            if engine.generation > self._drawn_generation:
                self.is_step_done = True
            elif not engine.population:  # The drawing has been undone or erased.
                self.go_to(Step.DRAW)
        elif self.step is Step.ZOOM and engine.population:
            self.is_step_done |= current_tab.viewport.camera.zoom >= _CLOSE_ZOOM

    def note_recording(self, path: Path) -> None:
        """Notice that an animation has been saved, which completes the last task."""
        if self.step in (Step.RECORD, Step.END):
            self.recording = path
            self.go_to(Step.END)
