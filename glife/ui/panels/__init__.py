"""The menus, bars and panels round the canvas, and what is drawn over it."""

from glife.ui.panels.layout import Panels

__all__ = ["Panels"]
