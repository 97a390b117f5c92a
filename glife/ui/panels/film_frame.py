"""The outline of the film's frame on the canvas."""

from glife.ui.context import UiContext


def draw_film_frame(ui: UiContext) -> None:
    """Outline the part of the view that the film shows."""
