"""The editor in a desktop window, which pyglet opens and feeds with input.

`editor_window.EditorWindow` is the back end. `window` opens the window, `input` turns its callbacks
into events, and `macos` makes quitting safe on that system.

This file imports none of them, because pyglet's options must be set before its windows are loaded.
"""
