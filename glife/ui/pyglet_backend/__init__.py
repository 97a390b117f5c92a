"""The editor in a desktop window, which pyglet opens and feeds with input.

`editor_window.EditorWindow` is the back end. `window` opens the window, `input` turns its callbacks
into events, `trial_screen` covers a device's first start, and `macos` mends quitting there.

This file imports none of them, because pyglet's options must be set before its windows are loaded.
"""
