"""The editor's user interface: its drawing and its input. Importing this loads no window toolkit.

`app.EditorApp` turns events into frames, with imgui `panels` and `dialogs` round the `canvas`.
They are built from `widgets`, and share a `context.UiContext`. A `backend` shows the frames:
`pyglet_backend` does so in a desktop window, which `launch` opens.
"""

from glife.ui.launch import open_editor, open_window_device, require_display, view, view_source

__all__ = ["open_editor", "open_window_device", "require_display", "view", "view_source"]
