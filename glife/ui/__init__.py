"""The window: pyglet for input, imgui for panels. Importing this package loads neither."""

from glife.ui.launch import FIRST_SCENE, open_editor, require_display, view, window_device

__all__ = ["FIRST_SCENE", "open_editor", "require_display", "view", "window_device"]
