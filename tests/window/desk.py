"""A virtual screen, and a person at it who works the real window with xdotool."""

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
from tests.ui.widget_places import find_widget

PATIENCE = 60
PROBE = sys.executable, Path(__file__).with_name("probe.py")


@contextlib.contextmanager
def virtual_screen(scale=1):
    """Gives the display's name."""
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


class Desk:
    def __init__(self, display, folder, *arguments):
        self.folder, self._marks = Path(folder), 0
        (home := self.folder / "home").mkdir(exist_ok=True)
        for verdicts in Path(os.environ["GLIFE_HOME"]).glob("kernels.json"):
            shutil.copy(verdicts, home)  # To spare each window a trial.
        self.environment = os.environ | {"DISPLAY": display, "GLIFE_HOME": str(home)}
        self.environment |= {"HOME": str(folder)}
        command = [*PROBE, *arguments]
        self.process = subprocess.Popen(command, cwd=folder, env=self.environment)
        self._report = home / f"{self.process.pid}.json"
        self.until(lambda state: state["frames"] > 3)
        self.focus()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def __getitem__(self, name):
        return self.until(lambda _: True)[name]

    def until(self, condition):
        deadline, state = time.monotonic() + PATIENCE, None
        while time.monotonic() < deadline:
            assert self.process.poll() is None, "the editor has gone"
            if self._report.exists() and condition(state := json.loads(self._report.read_text())):
                return state
            time.sleep(0.01)
        raise AssertionError(f"the window never got there: {state}")

    def send(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self.environment, check=True)

    def do(self, *words):
        """Send input, and wait until the editor has dealt with it."""
        self.send(*words)
        self.mark()

    def mark(self):
        self.send("key", "F9")
        self._marks += 1
        self.until(lambda state: state["marks"] >= self._marks and state["calm"])

    def focus(self):
        self.do("windowraise", self["window"], "windowfocus", "--sync", self["window"])

    def keys(self, *keys):
        self.do("key", *keys)

    def type(self, text):
        self.do("type", "--delay", 1, "--", text)

    def pixels(self, rect):
        """What the X server shows of this part of the window, as [y, x, rgb]."""
        self.mark()
        command = ["xdotool", "getwindowgeometry", str(self["window"])]
        geometry = subprocess.check_output(command, env=self.environment, text=True)
        left, top = map(int, re.search(r"Position: (-?\d+),(-?\d+)", geometry).groups())
        x, y, width, height = map(round, rect)
        box = left + x, top + y, left + x + width, top + y + height
        return np.array(ImageGrab.grab(box, xdisplay=self.environment["DISPLAY"]).convert("RGB"))

    def at(self, x, y):
        return "mousemove", "--window", self["window"], int(x), int(y)

    def on_cell(self, x, y):
        left, top, *size = self["canvas"]
        px, py = Camera(*self["camera"]).pixel_at(x + 0.5, y + 0.5, size)
        assert 0 <= px < size[0]
        assert 0 <= py < size[1]
        return self.at(left + px, top + py)

    def on_widget(self, label):
        state = self.until(lambda state: find_widget(state["widgets"], label))
        x, y, width, height = find_widget(state["widgets"], label)
        return self.at(x + width / 2, y + height / 2)

    def click(self, *labels):
        for label in labels:
            self.do(*self.on_widget(label), "click", 1)

    def click_cell(self, x, y):
        self.do(*self.on_cell(x, y), "click", 1)

    def drag(self, start, end, button=1):
        self.do(*start, "mousedown", button, *end, "mouseup", button)

    def save_as(self, name):
        self.keys("ctrl+shift+s")
        self.type(name)
        self.keys("Return")
        return self.folder / name
