"""The card that shows the guide."""

from glife.ui.context import UiContext


class GuideCard:
    """The card over the canvas that offers the guide, and then shows its present step."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui

    def draw(self) -> None:
        """Draw the card, if the guide is on offer or under way."""
