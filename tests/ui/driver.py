"""A driver that operates the whole editor with no window, by mouse and keys, frame by frame."""

import time

import numpy as np

import glife
from glife.editor.settings import SettingsFile
from glife.ui.app import EditorApp
from glife.ui.backend import (
    LEFT,
    HeadlessBackend,
    KeyPress,
    MouseButton,
    OffscreenTarget,
    PointerMove,
)
from tests.ui import widget_rects

TIMEOUT_SECONDS = 60
_FRAME_SECONDS = 0.1  # On the editor's clock. It keeps two clicks from being a double click.
_LAYOUT_FRAMES = 2  # After the last event, for the panels to show what it did.


class Driver:
    """An `EditorApp` on a clock that only frames advance. Positions are in framebuffer pixels.

    Frames go to a framebuffer of one pixel, which costs little, unless a test asks for `pixels`.
    `neighbours` are the other drivers that get frames while this one waits. `browser` stands in for
    the page that shows the editor, as `FakeBrowser` does.
    """

    def __init__(
        self, device, folder, size=(800, 600), scale=1, neighbours=(), engine=None, browser=None
    ):
        self.folder = folder
        self.size = size[0] * scale, size[1] * scale
        self.scale = scale
        self.backend = HeadlessBackend()
        self.widgets = {}
        self.frames = 0
        self._device = device
        self._neighbours = neighbours
        self._time = 0.0
        self._tiny_target = OffscreenTarget(device, (1, 1))
        settings = SettingsFile(folder / "home")
        self.app = EditorApp(
            device,
            self.backend,
            settings,
            self.size,
            engine_name=engine,
            browser=browser,
            clock=lambda: self._time,
        )
        self.editor = self.app.editor
        self.frame()

    def close(self):
        """Close the editor and free its framebuffer. Closing twice is harmless."""
        self.app.close()
        if self._tiny_target:
            self._tiny_target.release()
            self._tiny_target = None

    # The editor's state.

    @property
    def tab(self):
        return self.editor.tab

    @property
    def generation(self):
        return self.tab.engine.generation

    @property
    def population(self):
        return self.tab.engine.population

    @property
    def camera(self):
        return self.tab.viewport.camera

    @property
    def canvas(self):
        return self.app.ui.canvas

    @property
    def dialog_title(self):
        dialog = self.editor.dialogs.current
        return dialog and dialog.title

    @property
    def messages(self):
        return [message.text for message in self.editor.messages.recent]

    def pixels(self, rect=None):
        """Draw a whole frame, and return it or this part of it as [y, x, rgb]."""
        self.send()
        target = OffscreenTarget(self._device, self.size)
        self.frame(target=target)
        picture = target.read()
        target.release()
        x, y, width, height = map(round, rect or (0, 0, *self.size))
        return np.array(picture[y : y + height, x : x + width])

    # Positions.

    def position_of_point(self, x, y):
        """Return the position of a point that is given in cells."""
        left, top, *size = self.canvas
        px, py = self.camera.pixel_at(x, y, size)
        assert 0 <= px < size[0]
        assert 0 <= py < size[1]
        return left + px, top + py

    def position_of_cell(self, x, y):
        """Return the position of the pixel in the middle of a cell."""
        return tuple(map(int, self.position_of_point(x + 0.5, y + 0.5)))

    def position_of_widget(self, label, fraction=0.5):
        """Wait for a widget, and return a position that is this fraction of the way across it."""
        x, y, width, height = self.wait_until(lambda: widget_rects.find_widget(self.widgets, label))
        return int(x + fraction * (width - 1)), int(y + height / 2)

    # Frames.

    def frame(self, *events, target=None):
        """Make one frame, and return the seconds until the editor wants another."""
        self._time += 1.0 if self.tab.viewport.moving else _FRAME_SECONDS  # To cut easing short.
        self.frames += 1
        widget_rects.rects.clear()
        delay = self.app.frame(events, (target or self._tiny_target).gl_name, self.size, self.scale)
        self.widgets = dict(widget_rects.rects)
        return delay

    def send(self, *events, finish_jobs=True):
        """Give the editor events, all at once, and make frames until it has dealt with them."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        self.frame(*events)
        quiet_frames = 0
        while quiet_frames < _LAYOUT_FRAMES:
            assert time.monotonic() < deadline, "the editor never finished with the events"
            working = finish_jobs and (
                self.editor.active_screen.jobs.current
                or self.editor.has_waiting_work
                or (self.tab.identification.pending and not self.editor.duel)
                or self.tab.viewport.moving
            )
            quiet_frames = 0 if working or self.app.has_queued_events else quiet_frames + 1
            self.frame()

    def wait_until(self, condition):
        """Make frames until another thread or editor has made `condition` true, and return that."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while True:
            result = condition()
            if result:
                return result
            assert time.monotonic() < deadline, f"the condition never became true: {self.messages}"
            for driver in {self, *self._neighbours}:
                driver.frame()
            if self.tab.session.is_shared or not self.tab.session.running:
                self.backend.frame_requested.wait(0.02)
                self.backend.frame_requested.clear()

    # The mouse and the keys.

    def move(self, position):
        """Move the pointer to a position, or with None out of the window."""
        self.send(PointerMove(position))

    def click_at(self, position, button=LEFT):
        """Click at a position."""
        self.send(*click_events(position, button))

    def click(self, *labels):
        """Click the widgets that have these labels, one after another."""
        for label in labels:
            self.click_at(self.position_of_widget(label))

    def click_cell(self, x, y):
        """Click a cell of the canvas."""
        self.click_at(self.position_of_cell(x, y))

    def drag(self, start, end, button=LEFT):
        """Drag from one position to another."""
        self.send(*drag_events(start, end, button))

    def keys(self, *chords):
        """Press keys that are written as in the key table, such as "]" or "Ctrl+Shift+S"."""
        self.send(*map(key_event, chords))

    def type(self, text):
        """Type text, a character at a time."""
        self.send(*(KeyPress.from_text(letter, shift=letter.isupper()) for letter in text))

    def go_to_generation(self, text):
        """Type a generation into the Go to Generation dialog, and wait to get there."""
        self.keys("Ctrl+G")
        self.type(text)
        self.keys("Enter")

    def save_as(self, name):
        """Save in the working folder, and return the pattern that the file holds."""
        self.keys("Ctrl+Shift+S")
        self.type(name)
        self.keys("Enter")
        return glife.load(name)


def click_events(position, button=LEFT):
    """Return the events of a click at a position."""
    return PointerMove(position), MouseButton(button, down=True), MouseButton(button, down=False)


def drag_events(start, end, button=LEFT):
    """Return the events of a drag between two positions."""
    move, press, release = click_events(start, button)
    return move, press, PointerMove(end), release


def key_event(chord):
    """Return the event for a chord that is written as in the key table."""
    ctrl = "Ctrl+" in chord
    shift = "Shift+" in chord
    alt = "Alt+" in chord
    name = chord.removeprefix("Ctrl+").removeprefix("Alt+").removeprefix("Shift+")
    character = " " if name == "Space" else name
    if ctrl or alt or len(character) > 1:
        return KeyPress(name, ctrl, shift, alt=alt)
    return KeyPress.from_text(character if shift else character.lower(), shift=shift)
