"""An editor that is served on loopback and can be inspected, and two kinds of page to drive it."""

import base64
import contextlib
import io
import json
import os
import subprocess
import sys
import time
from concurrent.futures import Future

import numpy as np
from PIL import Image
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from glife.api import pattern_of
from glife.core import Snapshot
from glife.editor.settings import SettingsFile
from glife.formats import ReadResult
from glife.gl import Device
from glife.sharing.listening import ListenConfig, Listener
from glife.system.tasks import run_in_thread
from glife.ui.browser_backend.editor import BrowserEditor
from glife.ui.browser_backend.server import PageServer
from glife.web import messages
from tests.ui import widget_rects

TIMEOUT_SECONDS = 90


def wait_until(condition, page=None):
    """Wait until `condition()` is true, and return it. Meanwhile, handle any page's events."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never became true"
        if page:
            page.wait_for_timeout(20)
        else:
            time.sleep(0.02)
    return result


@contextlib.contextmanager
def running(*arguments, **environment):
    """Run a glife command with no display, and yield its process and its first line of output."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in ("DISPLAY", "WAYLAND_DISPLAY", "SSH_CONNECTION")
    }
    with subprocess.Popen(
        [sys.executable, "-m", "glife", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=inherited | environment,
    ) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


class ServedDriver:
    """A `BrowserEditor` on a thread, and its server. Positions are in the frame's pixels."""

    def __init__(self, folder):
        self._listener = Listener(ListenConfig())
        self.link = self._listener.invitation.link
        self.frames = 0
        self._widgets = {}
        made = Future()
        self._ended = run_in_thread(lambda: self._run(folder, made), "served editor", daemon=True)
        wait_until(lambda: made.done() or (self._ended.done() and self._ended.result()))
        self.browser = made.result()
        self._server = PageServer(self._listener, self.browser)

    def close(self):
        self.browser.stop()
        self._ended.result(TIMEOUT_SECONDS)
        self._server.close()

    def read(self, function):
        """Return `function(editor)`, called between two frames."""
        return self.browser.call(lambda: function(self.browser.app.editor)).result(TIMEOUT_SECONDS)

    def wait_until(self, function, page=None):
        """Wait until `function(editor)` is true, and return it."""
        return wait_until(lambda: self.read(function), page)

    @property
    def pattern(self):
        def save(editor):
            return pattern_of(editor.tab.engine.save()).cells().tolist()

        return sorted(map(tuple, self.read(save)))

    @property
    def camera(self):
        """Where the view comes to rest."""
        return self.wait_until(
            lambda editor: not (view := editor.tab.viewport).moving and view.camera
        )

    def position_of_cell(self, x, y):
        camera = self.camera
        left, top, *size = self.read(lambda _: self.browser.app.ui.canvas)
        px, py = camera.pixel_at(x + 0.5, y + 0.5, size)
        return left + px, top + py

    def position_of_widget(self, label):
        """Wait for a widget to show and keep still, and return its middle."""
        rects = [None]

        def has_settled(_):
            rects.append(widget_rects.find_widget(self._widgets, label))
            return rects[-1] and rects[-3:] == 3 * rects[-1:]

        self.wait_until(has_settled)
        x, y, width, height = rects[-1]
        return x + width / 2, y + height / 2

    def click(self, page, *labels):
        for label in labels:
            page.mouse.click(*self.position_of_widget(label))

    def _run(self, folder, made):
        settings_file = SettingsFile(folder / "home")
        settings_file.settings.guide_offered = True
        with (
            contextlib.closing(Device.open()) as device,
            contextlib.closing(BrowserEditor(device, settings_file, engine_name="gpu")) as browser,
        ):
            draw = browser.frame

            def frame():
                widget_rects.rects.clear()
                delay = draw()
                self._widgets = dict(widget_rects.rects)
                self.frames += 1
                return delay

            browser.frame = frame
            browser.open(ReadResult(Snapshot()), run=False)
            made.set_result(browser)
            browser.run()
        return True


# A real browser's page.


def wait_for_frame(page):
    """Wait until a page is connected, and shows an exact frame."""
    page.wait_for_selector("canvas[data-exact=true]")
    page.wait_for_selector("[role=status]", state="hidden")
    return page


def pixels_of(page):
    """Return what the page's canvas holds, as [y, x, rgb]."""
    url = page.evaluate("document.querySelector('canvas').toDataURL()")
    return np.array(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGB"))


def join_as(page, name):
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Join").click()
    return wait_for_frame(page)


# A plain WebSocket that sends whatever a test likes.


class RawPage:
    """A page's WebSocket, which none of the real page's own checks hold back."""

    def __init__(self, link, **options):
        origin = "/".join(link.split("/")[:3])
        url = link.replace("http", "ws", 1).partition("#")[0]
        self.websocket = connect(
            url, origin=origin, proxy=None, max_size=None, **options
        ).__enter__()

    def close(self):
        self.websocket.close()

    def send(self, *sent):
        for each in sent:
            self.websocket.send(each if isinstance(each, bytes) else messages.encode(each))

    def receive(self, wanted_type):
        """Return the next message of this type and its payload, skipping any others."""
        while True:
            header, _, payload = self.websocket.recv(TIMEOUT_SECONDS).partition(b"\n")
            message = json.loads(header)
            if message["type"] == wanted_type:
                return message, payload

    def start(self, size=(640, 480)):
        """Answer the editor's greeting, and wait for the first frame."""
        self.receive("Greeting")
        self.send(messages.Resize(*size, 1.0))
        self.receive("Frame")
        return self

    def close_reason_after(self, *sent):
        """Send these messages, and return the reason with which the connection is then closed."""
        try:
            self.send(*sent)
            self.receive("nothing")
        except ConnectionClosed as closure:
            return closure.rcvd.reason if closure.rcvd else ""
