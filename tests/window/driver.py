"""An Xvfb screen, and a driver that operates the editor's real window on it with xdotool."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import ImageGrab

from glife.render import Camera
from tests.ui.widget_rects import find_widget

TIMEOUT_SECONDS = 60
PROBE = sys.executable, Path(__file__).with_name("probe.py")


@contextlib.contextmanager
def virtual_screen(scale=1):
    """Run an Xvfb server for the block, and yield the name of its display."""
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp"]
    command += ["-screen", "0", f"{1400 * scale}x{900 * scale}x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            display = f":{server.stdout.readline().decode().strip()}"
            if scale != 1:
                dpi = f"Xft.dpi: {96 * scale}.0".encode()  # pyglet alone fails on the ".0".
                subprocess.run(["xrdb", "-display", display, "-nocpp"], input=dpi, check=True)
            yield display
        finally:
            server.terminate()


class WindowDriver:
    """A `glife` process with a real window, which is given input by xdotool.

    Indexing it reads a value from the state that probe.py writes after each frame.
    """

    def __init__(self, display, folder, *arguments):
        self.folder = Path(folder)
        self._marks = 0  # How many times F9 has been pressed to mark the end of some input.
        home = self.folder / "home"
        home.mkdir(exist_ok=True)
        if not (home / "settings.json").exists():  # The guide's offer would cover some cells.
            (home / "settings.json").write_text(json.dumps({"guide_offered": True}))
        for trial_results in Path(os.environ["GLIFE_HOME"]).glob("kernels.json"):
            shutil.copy(trial_results, home)  # To spare each window a trial.
        self.environment = os.environ | {"DISPLAY": display, "GLIFE_HOME": str(home)}
        self.environment |= {"HOME": str(folder)}
        command = [*PROBE, *arguments]
        self.process = subprocess.Popen(command, cwd=folder, env=self.environment)
        self._state_file = home / f"{self.process.pid}.json"
        self.wait_until(lambda state: state["frames"] > 3)
        self.focus()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def __getitem__(self, name):
        return self.wait_until(lambda _: True)[name]

    def wait_until(self, condition):
        """Wait until `condition(state)` is true, and return that state."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        state = None
        while time.monotonic() < deadline:
            assert self.process.poll() is None, "the editor has exited"
            if self._state_file.exists():
                state = json.loads(self._state_file.read_text())
                if condition(state):
                    return state
            time.sleep(0.01)
        raise AssertionError(f"the condition never became true: {state}")

    def send(self, *words):
        """Run xdotool with these arguments."""
        subprocess.run(["xdotool", *map(str, words)], env=self.environment, check=True)

    def send_and_wait(self, *words):
        """Send input, and wait until the editor has dealt with it."""
        self.send(*words)
        self.synchronise()

    def synchronise(self):
        """Wait until the editor has dealt with all input so far."""
        self.send("key", "F9")
        self._marks += 1
        self.wait_until(lambda state: state["marks"] >= self._marks and state["quiet"])

    def focus(self):
        """Raise the window, and give it the keyboard focus."""
        self.send_and_wait("windowraise", self["window"], "windowfocus", "--sync", self["window"])

    def keys(self, *keys):
        """Press keys that are named as xdotool names them."""
        self.send_and_wait("key", *keys)

    def type(self, text):
        """Type text."""
        self.send_and_wait("type", "--delay", 1, "--", text)

    def pixels(self, rect):
        """Return what the X server shows of this part of the window, as [y, x, rgb]."""
        self.synchronise()
        command = ["xdotool", "getwindowgeometry", str(self["window"])]
        geometry = subprocess.check_output(command, env=self.environment, text=True)
        left, top = map(int, re.search(r"Position: (-?\d+),(-?\d+)", geometry).groups())
        x, y, width, height = map(round, rect)
        box = left + x, top + y, left + x + width, top + y + height
        return np.array(ImageGrab.grab(box, xdisplay=self.environment["DISPLAY"]).convert("RGB"))

    def move_to(self, x, y):
        """Return the xdotool arguments that move the pointer to a pixel of the window."""
        return "mousemove", "--window", self["window"], int(x), int(y)

    def move_to_cell(self, x, y):
        """Return the xdotool arguments that move the pointer to a cell."""
        left, top, *size = self["canvas"]
        px, py = Camera(*self["camera"]).pixel_at(x + 0.5, y + 0.5, size)
        assert 0 <= px < size[0]
        assert 0 <= py < size[1]
        return self.move_to(left + px, top + py)

    def move_to_widget(self, label):
        """Wait for a widget, and return the xdotool arguments that move the pointer to it."""
        state = self.wait_until(lambda state: find_widget(state["widgets"], label))
        x, y, width, height = find_widget(state["widgets"], label)
        return self.move_to(x + width / 2, y + height / 2)

    def click(self, *labels):
        """Click the widgets that have these labels, one after another."""
        for label in labels:
            self.send_and_wait(*self.move_to_widget(label), "click", 1)

    def click_cell(self, x, y):
        """Click a cell of the canvas."""
        self.send_and_wait(*self.move_to_cell(x, y), "click", 1)

    def drag(self, start, end, button=1):
        """Drag between two positions, each given as the result of a `move_to` method."""
        self.send_and_wait(*start, "mousedown", button, *end, "mouseup", button)

    def save_as(self, name):
        """Save the pattern through the Save As dialog, and return the file's path."""
        self.keys("ctrl+shift+s")
        self.type(name)
        self.keys("Return")
        return self.folder / name
