"""Pictures of a universe: its densities, a camera and a theme, drawn into any framebuffer."""

from glife.render.camera import Camera, Size
from glife.render.colours import colouring_for, palette_for
from glife.render.history import TRAIL_MEMORY, as_exposure
from glife.render.renderer import Look, Renderer
from glife.render.themes import DEFAULT_THEME, THEMES, Theme, find_theme

__all__ = [
    "DEFAULT_THEME",
    "THEMES",
    "TRAIL_MEMORY",
    "Camera",
    "Look",
    "Renderer",
    "Size",
    "Theme",
    "as_exposure",
    "colouring_for",
    "find_theme",
    "palette_for",
]
