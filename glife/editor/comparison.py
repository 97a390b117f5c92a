"""Two tabs side by side, with their cameras and generations tied.

Each of the two has a *pane* of the canvas. The current one is the *leader*: it has the run, the
speed and the camera. The other is the *follower*, which is paused and is moved to match.
"""

import copy

from glife.core import xor_states
from glife.editor.following import Following
from glife.editor.tab import Tab
from glife.editor.viewport import OtherPane
from glife.system import CapacityError, InputError

# The limits on each of two patterns whose differing cells are counted.
_MAX_COUNTED_POPULATION = 2**20
_MAX_COUNTED_BYTES = 2**24
_SHARED_BOARD_REFUSAL = "a shared board cannot be compared, since other people run it too"


class Comparison:
    """The pair of tabs that are compared, if any. It shows while either of them is current."""

    def __init__(self) -> None:
        self.pair: tuple[Tab, Tab] | None = None  # The left one and the right one.
        self._following: Following | None = None  # None until one of the pair has been current.

    @property
    def is_in_step(self) -> bool:
        """Whether the two tabs show matching generations, and neither is on its way to another."""
        return self._following is not None and self._following.is_in_step

    def start(self, left: Tab, right: Tab) -> None:
        """Show two tabs side by side, in place of any other pair, and fit both patterns.

        Whichever is current keeps its generation, and the other goes to match it.
        """
        if left is right:
            raise InputError("a tab cannot be compared with itself")
        require_comparable(left)
        require_comparable(right)
        self.stop()
        self.pair = left, right
        left.viewport.other_pane = _as_other_pane(right)
        right.viewport.other_pane = _as_other_pane(left)

    def stop(self) -> None:
        """End any comparison. Each tab stays at its generation.

        A tab whose whole pattern is in view is fitted again, since that view was for both patterns.
        """
        if self._following:
            self._following.end()
        for tab in self.pair or ():
            viewport = tab.viewport
            viewport.other_pane = None
            bounds = tab.engine.bounds
            if bounds and viewport.target.shows_all_of(bounds, viewport.size):
                viewport.fit(tab.scene_bounds)
        self.pair = None
        self._following = None

    def forget(self, tab: Tab) -> None:
        """End the comparison if it includes a tab that is closing."""
        if self.pair and tab in self.pair:
            self.stop()

    def shown_tabs(self, current: Tab) -> tuple[Tab, ...]:
        """Return the tabs that are on screen, from left to right."""
        return self.pair if self.pair and current in self.pair else (current,)

    def note_current(self, current: Tab) -> None:
        """Make `current` the leader if it is one of the pair, handing it the run and the speed."""
        previous = self._following
        if not self.pair or current not in self.pair or (previous and previous.leader is current):
            return
        left, right = self.pair
        other = right if current is left else left
        if previous:
            previous.end()
            if other.jobs.target_generation is not None or other.shot_preview.is_playing:
                other.jobs.cancel()  # It would only have to come back.
            current.viewport.copy_view(other.viewport)
            current.pace = copy.deepcopy(other.pace)
            current.session.set_running(other.session.running)
        else:
            current.viewport.fit(current.scene_bounds)
        other.session.set_running(False)
        other.shot_preview.end()
        self._following = Following(current, other)

    def next_tick_in(self, current: Tab) -> float:
        """Return the seconds until `tick` has something to do."""
        if len(self.shown_tabs(current)) == 1:
            return current.next_tick_in
        following = self._following
        return following.next_tick_in if following and following.leader is current else 0.0

    def tick(self, current: Tab, seconds: float, budget: float) -> None:
        """Advance the tabs that are on screen by one frame, as `Tab.tick` does."""
        if any(tab.session.is_shared for tab in self.pair or ()):
            self.stop()
            current.messages.show(_SHARED_BOARD_REFUSAL)
        self.note_current(current)
        following = self._following
        if not following or following.leader is not current:
            current.tick(seconds, budget)
            return
        following.follower.viewport.set_auto_fit(False)  # The leader's camera fits both.
        following.tick(seconds, budget)
        self.tie_cameras(current)
        if following.has_given_up:
            self.stop()
            current.messages.show("stopped comparing, since the tabs cannot reach one generation")

    def tie_cameras(self, current: Tab) -> None:
        """Give the view of `current` to any tab that is shown beside it."""
        for tab in self.shown_tabs(current):
            if tab is not current:
                tab.viewport.copy_view(current.viewport)

    def count_differences(self) -> int | None:
        """Return how many cells have different states in the two tabs, unless that is too slow."""
        assert self.pair is not None
        engines = [tab.engine for tab in self.pair]
        if any(engine.population > _MAX_COUNTED_POPULATION for engine in engines):
            return None
        if not all(engine.snapshot_fits(_MAX_COUNTED_BYTES) for engine in engines):
            return None
        try:
            return xor_states([engine.save().cells for engine in engines]).population
        except CapacityError:
            return None


def require_comparable(tab: Tab) -> None:
    """Raise an InputError if a tab cannot be compared with another."""
    if tab.session.is_shared:
        raise InputError(_SHARED_BOARD_REFUSAL)


def _as_other_pane(tab: Tab) -> OtherPane:
    """Return what the viewport of the tab beside `tab` needs, to fit both patterns."""
    return OtherPane(tab.viewport, lambda: tab.scene_bounds, lambda: tab.engine.bounds)
