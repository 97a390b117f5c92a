#!/usr/bin/env python3
"""Time `glife view --browser` in a real Chromium on loopback, at 1280 x 720, beside the window.

click   from a press of the mouse to the frame that shows the new cell
frames  the frames a second of a running soup: in the window, in the browser, and as sent to a
        receiver that decodes nothing, which is what a browser on another computer costs this one
idle    the frames and the processor time of a paused editor
link    from a key to the frame that shows it, with a running soup, over a slow link
guest   the time to join a shared board, and the memory of the guest's process

The window needs a display; with none, run this under `xvfb-run -s "-screen 0 1400x900x24"`.
"""

import asyncio
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.parse
from pathlib import Path

import psutil
from chromium import open_page
from common import MIB, argument_parser, glife_command
from websockets.sync.client import connect

from glife.web.messages import FrameShown, Key, Resize, Text, encode

SIZE = 1280, 720
SOUP = "soup:3072x1344", "--seed", "1", "--edges", "wrap"  # It has the shape of the canvas.
SPEED_UPS = 4  # Presses of +. At 128 generations a second, every frame has a new one.
WARM_UP_SECONDS = 3
MEASURED_SECONDS = 5
CLICKS = 40
LINK_BYTES_PER_SECOND = 5e6 / 8
LINK_DELAY_SECONDS = 0.1  # In each direction.
LINK_SECONDS = 60
PENCIL_BUTTON = 12, 85  # A pixel that is lit while the pencil is the tool.

# It starts a promise of the milliseconds from the next input to the display of a change at a pixel.
WATCH_PIXEL = """([x, y, inputType]) => {
    const canvas = document.querySelector("canvas");
    const blue = () => canvas.getContext("2d").getImageData(x, y, 1, 1).data[2];
    const before = blue();
    let started;
    addEventListener(inputType, (event) => started = event.timeStamp, {once: true, capture: true});
    window.latency = new Promise((resolve, reject) => {
        setTimeout(() => reject(new Error("the pixel never changed")), 10000);
        canvas.addEventListener("frame", function check() {
            if (!started || Math.abs(blue() - before) < 25) return;
            canvas.removeEventListener("frame", check);
            requestAnimationFrame(() => resolve(performance.now() - started));
        });
    });
}"""
# It counts the refreshes of the display that show a new frame. With `onlyJpeg`, it leaves out those
# that only refine an earlier frame.
COUNT_FRAMES = """([seconds, onlyJpeg]) => new Promise((resolve) => {
    let count = 0, jpegs = 0, isNew = false;
    Blob = class extends Blob {
        constructor(parts) { super(parts); jpegs += parts[0][0] === 0xff; }
    };
    document.querySelector("canvas").addEventListener("frame", () => {
        if (onlyJpeg && !jpegs) return;
        jpegs -= 1;
        if (!isNew) requestAnimationFrame(() => { count += 1; isNew = false; });
        isNew = true;
    }, {signal: AbortSignal.timeout(1000 * seconds)});
    setTimeout(() => resolve(count), 1000 * seconds);
})"""
# The real command, which prints how many frames its window drew in the measured seconds.
WINDOW = f"""
import os, time
from glife.cli import main
from glife.ui import require_display
require_display()
from glife.ui.pyglet_backend.editor_window import EditorWindow
times = []
def frame(window, frame=EditorWindow.frame):
    if window.app.editor.tab.session.running:
        if not times:
            window.app.editor.tab.pace.change_level({SPEED_UPS})
        times.append(time.perf_counter())
        if times[-1] - times[0] > {WARM_UP_SECONDS + MEASURED_SECONDS}:
            print(sum(each - times[0] > {WARM_UP_SECONDS} for each in times), flush=True)
            os._exit(0)
    return frame(window)
EditorWindow.frame = frame
main()
"""


@contextlib.contextmanager
def serving(*arguments):
    """Run a glife command that prints an address, and yield its process and that address."""
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    with subprocess.Popen(
        glife_command(*arguments),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env=environment,
    ) as process:
        try:
            yield psutil.Process(process.pid), process.stdout.readline().strip()
        finally:
            process.kill()
            shutil.rmtree(Path(os.environ["GLIFE_HOME"], "recovery"), ignore_errors=True)


@contextlib.contextmanager
def viewing(address):
    """Open an address, and yield the page once it shows an exact frame."""
    with open_page(address, SIZE) as page:
        page.wait_for("canvas[data-exact=true]")
        yield page


def start_running(page) -> None:
    for key in ("Enter", *"+" * SPEED_UPS):
        page.press(key)


def describe(milliseconds: list[float]) -> str:
    return f"median {statistics.median(milliseconds):.0f} ms, longest {max(milliseconds):.0f} ms"


def measure_click(rounds: int) -> None:
    with serving("view", "--browser", "block") as (_, address), viewing(address) as page:
        page.press("8")  # Pixels a cell.
        time.sleep(WARM_UP_SECONDS)
        latencies = []
        for number in range(CLICKS * rounds):
            x, y = 98 + 16 * (number % CLICKS), 148 + 16 * (number // CLICKS)
            page.mouse("mouseMoved", x, y)
            time.sleep(0.15)
            page.evaluate(WATCH_PIXEL, [x, y, "pointerdown"])
            page.mouse("mousePressed", x, y)
            latencies.append(page.evaluate("() => latency"))
            page.mouse("mouseReleased", x, y)
    print(f"click to frame: {describe(latencies)}")


def count_sent_frames(address: str) -> int:
    """Run the soup through a WebSocket that only acknowledges frames, and count the new ones."""
    origin = address.rpartition("/")[0]
    url = address.replace("http", "ws", 1)
    with connect(url, origin=origin, proxy=None, max_size=None) as websocket:
        websocket.recv()
        for message in (Resize(*SIZE, 1), Key("Enter"), Text("+" * SPEED_UPS)):
            websocket.send(encode(message))
        start = time.perf_counter() + WARM_UP_SECONDS
        count = 0
        while time.perf_counter() < start + MEASURED_SECONDS:
            header, _, payload = websocket.recv().partition(b"\n")
            if json.loads(header)["type"] == "Frame":
                websocket.send(encode(FrameShown()))
                count += time.perf_counter() > start and payload.startswith(b"\xff")  # A JPEG.
    return count


def measure_frames(rounds: int) -> None:
    for _ in range(rounds):
        window = [sys.executable, "-c", WINDOW, *SOUP, "--run", "--window", "{}x{}".format(*SIZE)]
        in_window = int(subprocess.check_output(window)) / MEASURED_SECONDS
        with (
            serving("view", "--browser", *SOUP) as (_, address),
            viewing(address) as page,
        ):
            start_running(page)
            time.sleep(WARM_UP_SECONDS)
            in_browser = page.evaluate(COUNT_FRAMES, [MEASURED_SECONDS, True]) / MEASURED_SECONDS
        with serving("view", "--browser", *SOUP) as (_, address):
            sent = count_sent_frames(address) / MEASURED_SECONDS
        print(
            f"frames a second: window {in_window:.1f}, browser {in_browser:.1f} "
            f"({in_browser / in_window:.0%}), receiver {sent:.1f} ({sent / in_window:.0%})"
        )


def measure_idle(rounds: int) -> None:
    seconds = MEASURED_SECONDS * rounds
    with (
        serving("view", "--browser", *SOUP) as (process, address),
        viewing(address) as page,
    ):
        time.sleep(WARM_UP_SECONDS)
        process.cpu_percent()
        frames = page.evaluate(COUNT_FRAMES, [seconds, False])
        print(f"paused for {seconds} s: {frames} frames, {process.cpu_percent():.1f}% of a core")


async def forward_slowly(reader, writer) -> None:
    """Copy a stream at the link's rate and delay. Its queue has no limit, as on a bad router."""
    loop = asyncio.get_running_loop()
    free_at = 0.0

    def deliver(data: bytes) -> None:
        if not writer.is_closing():
            writer.write(data)

    with contextlib.suppress(ConnectionError):
        while data := await reader.read(4096):
            free_at = max(free_at, loop.time()) + len(data) / LINK_BYTES_PER_SECOND
            loop.call_at(free_at + LINK_DELAY_SECONDS, deliver, data)
    loop.call_at(max(free_at, loop.time()) + 2 * LINK_DELAY_SECONDS, writer.close)


def slow_link_to(address: str) -> str:
    """Start a proxy that is a slow link, and return the address by way of it."""
    port = urllib.parse.urlsplit(address).port

    async def relay(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(forward_slowly(reader, far_writer), forward_slowly(far_reader, writer))

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    server = asyncio.run_coroutine_threadsafe(
        asyncio.start_server(relay, "127.0.0.1"), loop
    ).result()
    return address.replace(f":{port}/", f":{server.sockets[0].getsockname()[1]}/")


def measure_link(rounds: int) -> None:
    with (
        serving("view", "--browser", *SOUP) as (_, address),
        viewing(slow_link_to(address)) as page,
    ):
        start_running(page)
        for _ in range(rounds):
            latencies = []
            deadline = time.monotonic() + LINK_SECONDS / 3
            while time.monotonic() < deadline:
                for key in ("F4", "F2"):  # The selecting tool, and the pencil.
                    page.evaluate(WATCH_PIXEL, [*PENCIL_BUTTON, "keydown"])
                    page.press(key)
                    latencies.append(page.evaluate("() => latency"))
                    time.sleep(len(latencies) * 0.037 % 0.2)  # Out of step with the frames.
            frames = page.evaluate(COUNT_FRAMES, [2, True]) / 2
            print(f"slow link, key to frame: {describe(latencies)}; {frames:.0f} frames a second")


def measure_guest(rounds: int) -> None:
    with serving("host", "--headless", *SOUP) as (process, invitation):
        for _ in range(rounds):
            with open_page(invitation.replace("ws", "http", 1), SIZE) as page:
                page.wait_for("form:not([hidden])")
                started = time.perf_counter()
                page.evaluate("() => document.querySelector('form').requestSubmit()")
                page.wait_for("canvas[data-exact]")
                seconds = time.perf_counter() - started
                time.sleep(1)
            newest = max(process.children(), key=psutil.Process.create_time)
            memory = newest.memory_full_info().uss / MIB
            print(
                f"a guest joins in {seconds:.1f} s, and its process has {memory:.0f} MiB of its own"
            )


def main() -> None:
    rows = {
        "click": measure_click,
        "frames": measure_frames,
        "idle": measure_idle,
        "link": measure_link,
        "guest": measure_guest,
    }
    arguments = argument_parser(__doc__, rows).parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ["GLIFE_HOME"] = home
        Path(home, "settings.json").write_text(json.dumps({"guide_offered": True}))
        for row in arguments.rows:
            rows[row](arguments.rounds)


if __name__ == "__main__":
    main()
