"""Render a universe through a camera, in a theme's colours, to a window or to an array."""

from glife.render.camera import Camera, Size
from glife.render.colours import colouring_for, palette_for
from glife.render.exposure import as_exposure
from glife.render.history_buffer import TRAIL_FRAMES
from glife.render.renderer import Renderer, RenderStyle
from glife.render.themes import DEFAULT_THEME, THEMES, Theme, find_theme

__all__ = [
    "DEFAULT_THEME",
    "THEMES",
    "TRAIL_FRAMES",
    "Camera",
    "RenderStyle",
    "Renderer",
    "Size",
    "Theme",
    "as_exposure",
    "colouring_for",
    "find_theme",
    "palette_for",
]
