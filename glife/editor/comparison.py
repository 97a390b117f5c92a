"""Two tabs side by side, with their cameras and generations tied."""

from glife.editor.tab import Tab


class Comparison:
    """The pair of tabs that are compared, if any. It shows while either of them is current."""

    def __init__(self) -> None:
        self.pair: tuple[Tab, Tab] | None = None  # The left one and the right one.

    def start(self, left: Tab, right: Tab) -> None:
        """Show two tabs side by side, in place of any other pair."""
        self.pair = left, right

    def stop(self) -> None:
        """End the comparison."""
        self.pair = None

    def shown_tabs(self, current: Tab) -> tuple[Tab, ...]:
        """Return the tabs that are on screen, from left to right."""
        return self.pair if self.pair and current in self.pair else (current,)

    def note_current(self, current: Tab) -> None:
        """React to a tab's having become the current one."""

    def next_tick_in(self, current: Tab) -> float:
        """Return the seconds until `tick` has something to do."""
        return current.next_tick_in

    def tick(self, current: Tab, seconds: float, budget: float) -> None:
        """Advance the tabs that are on screen by one frame, as `Tab.tick` does."""
        current.tick(seconds, budget)

    def forget(self, tab: Tab) -> None:
        """End the comparison if it includes a tab that is closing."""
        if self.pair and tab in self.pair:
            self.pair = None
