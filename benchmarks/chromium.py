"""A headless Chromium with one page, driven through its DevTools protocol.

Playwright would not do for a benchmark. It copies every WebSocket message out of the browser, which
takes much of the time that is being measured.
"""

import contextlib
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from websockets.sync.client import ClientConnection, connect

_FLAGS = (
    *("--headless", "--disable-gpu", "--no-first-run", "--remote-debugging-port=0"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


class Page:
    """The page at the other end of a DevTools connection."""

    def __init__(self, devtools: ClientConnection) -> None:
        self._devtools = devtools
        self._ids = itertools.count()

    def call(self, method: str, **parameters: object) -> dict[str, Any]:
        """Call a DevTools method, and return its result."""
        call_id = next(self._ids)
        self._devtools.send(json.dumps({"id": call_id, "method": method, "params": parameters}))
        while (reply := json.loads(self._devtools.recv())).get("id") != call_id:
            pass
        if "error" in reply or "exceptionDetails" in reply["result"]:
            raise RuntimeError(reply)
        return reply["result"]

    def evaluate(self, function: str, argument: object = None) -> Any:
        """Call a JavaScript function, and return its result, awaiting any promise."""
        expression = f"({function})({json.dumps(argument)})"
        reply = self.call("Runtime.evaluate", expression=expression, awaitPromise=True)
        return reply["result"].get("value")

    def wait_for(self, selector: str) -> None:
        while not self.evaluate("(selector) => !!document.querySelector(selector)", selector):
            time.sleep(0.02)

    def press(self, key: str) -> None:
        for event_type in ("rawKeyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=event_type, key=key)

    def mouse(self, event_type: str, x: float, y: float) -> None:
        """Send "mouseMoved", or "mousePressed" or "mouseReleased" for the left button."""
        button = "none" if event_type == "mouseMoved" else "left"
        self.call("Input.dispatchMouseEvent", type=event_type, x=x, y=y, button=button)


@contextlib.contextmanager
def open_page(address: str, size: tuple[int, int]) -> Iterator[Page]:
    """Start Chromium with an empty profile, and yield its page, which is loading `address`."""
    program = shutil.which("chromium") or sys.exit("chromium is not installed")
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []  # It will not start otherwise.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [program, *_FLAGS, *as_root, f"--user-data-dir={profile}", "about:blank"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, process_group=0) as process:
            try:
                with connect(_find_page(Path(profile)), proxy=None, max_size=None) as devtools:
                    page = Page(devtools)
                    metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1}
                    page.call("Emulation.setDeviceMetricsOverride", **metrics, mobile=False)
                    page.call("Page.navigate", url=address)
                    yield page
            finally:
                os.killpg(process.pid, signal.SIGKILL)


def _find_page(profile: Path) -> str:
    """Wait for Chromium to start, and return the DevTools address of its page."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while True:
        time.sleep(0.1)
        with contextlib.suppress(FileNotFoundError, IndexError):
            port = (profile / "DevToolsActivePort").read_text().split()[0]
            targets = json.load(opener.open(f"http://127.0.0.1:{port}/json"))
            for target in targets:
                if target["type"] == "page":
                    return target["webSocketDebuggerUrl"]
