"""The tab bar above the canvas."""

from glife.core import Rect
from glife.ui.context import UiContext


class TabBar:
    """The row of tabs, each of which holds one document."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui

    @property
    def height(self) -> int:
        """The bar's height in framebuffer pixels."""
        return 0

    def draw(self, rect: Rect) -> None:
        """Draw the bar in this rectangle."""
