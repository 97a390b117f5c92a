#!/usr/bin/env python3
"""A shared board on the loopback address: how soon an edit shows elsewhere, and what running costs.

It needs a display; with none, run it under `xvfb-run`.
"""

import contextlib
import math
import multiprocessing
import os
import random
import statistics
import subprocess
import tempfile
import threading
import time
from unittest import mock

import numpy as np
from common import glife_command
from websockets.asyncio.client import ClientConnection

import glife
from glife.core import Snapshot
from glife.editor.commands import sharing
from glife.formats import ReadResult
from glife.sharing.client import Client
from glife.sharing.protocol import BoardSnapshot, GenerationReached, Presence, SetRunning, SetSpeed
from glife.system import run_to_end
from glife.ui import require_display

CROWDS, EDITS, SECONDS = (2, 32), 200, 10
FRAME = 1000 / 60  # Milliseconds.
PROCESSES = multiprocessing.get_context("spawn")


@contextlib.contextmanager
def hosted(*arguments):
    """A host in a process of its own. Gives the invitation."""
    command = glife_command("host", "--headless", *arguments)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, **pipes) as host:
        try:
            yield host.stdout.readline().strip()
        finally:
            host.terminate()


def stand_by(invitation, count, ready, done):
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(glife.join(invitation, engine="numpy"))
        ready.set()
        done.wait()


def delays(invitation) -> tuple[list[float], list[int]]:
    """From one guest's `write` to the end of another's frame that has it: in ms, and in frames."""
    from glife.ui.pyglet_backend.editor_window import EditorWindow

    editor_window, times, counts = EditorWindow((1280, 720), None, None), [], []
    editor, frames, drawn = editor_window.app.editor, [], threading.Condition()
    client = Client(invitation)
    editor_window.open(
        ReadResult(Snapshot()),
        run=False,
        on_open=lambda _: run_to_end(sharing.iter_enter_session(editor, client)),
    )

    def frame(frame=editor_window.frame):
        rest = frame()
        with drawn:
            frames.append((time.perf_counter(), editor.tab.engine.population))
            drawn.notify()
        return rest

    def draw():
        with glife.join(invitation, engine="numpy") as guest:
            for number in range(EDITS + 10):
                time.sleep(random.uniform(0.02, 0.2))
                started, first, population = time.perf_counter(), len(frames), 4 + (number + 1) % 2
                guest.write([[(number + 1) % 2]], 5, 5)
                with drawn:
                    drawn.wait_for(lambda n=population: frames and frames[-1][1] == n)
                later = frames[first:]
                count = [shown for _, shown in later].index(population)
                times.append(1000 * (later[count][0] - started))
                counts.append(count + 1)
        editor.request_close()
        editor.tab.wake()

    editor_window.frame = frame
    threading.Thread(target=draw, daemon=True).start()
    editor_window.run()
    return times[10:], counts[10:]  # The first compile shaders.


def report_delays(guests: int) -> None:
    ready, done = PROCESSES.Event(), PROCESSES.Event()
    with hosted("block") as invitation:
        crowd = PROCESSES.Process(target=stand_by, args=(invitation, guests - 2, ready, done))
        crowd.start()
        ready.wait()
        times, counts = delays(invitation)
        done.set()
        crowd.join()
    median, high = statistics.median(times), float(np.percentile(times, 95))
    print(
        f"{guests} guests: an edit shows in a median of {median:.1f} ms, and 95% within "
        f"{high:.1f} ms, which is {high / FRAME:.1f} frames at 60 Hz; "
        f"of the window's own it takes at most {max(counts)}"
    )


def traffic(source: str, guests: int, level: int, *, pointing: bool = False) -> tuple[float, float]:
    """The bytes a second that the host sends in all, and the generations a second.

    The guests only listen, since two cores cannot run so many giants.
    """
    received = [0]

    def counting(connection, data, receive=ClientConnection.data_received):
        received[0] += len(data)
        receive(connection, data)

    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.object(ClientConnection, "data_received", counting))
        invitation = stack.enter_context(hosted(source, "--seed", 1))
        clients = [
            stack.enter_context(contextlib.closing(Client(invitation))) for _ in range(guests)
        ]
        for client in clients:
            while not (client.updates and isinstance(client.updates.popleft()[0], BoardSnapshot)):
                time.sleep(0.01)
        clients[0].send_request(SetSpeed(level))
        clients[0].send_request(SetRunning(True))
        time.sleep(2)
        started, before, first = time.perf_counter(), received[0], generation_at(clients[0])
        while (seconds := time.perf_counter() - started) < SECONDS:
            for client in clients * pointing:
                client.send_presence(Presence((math.sin(seconds), seconds), (0, 0, 8)))
            time.sleep(1 / 60)
        return (received[0] - before) / seconds, (generation_at(clients[0]) - first) / seconds


def generation_at(client: Client) -> int:
    reports = [order for order, _ in client.updates.copy() if isinstance(order, GenerationReached)]
    return int(reports[-1].generation)


def report_traffic(guests: int) -> None:
    cases = {
        "a glider": ("glider", 2, False),
        "a 16384 x 16384 soup": ("soup:16384x16384", 2, False),
        "a glider at 1024 a second": ("glider", 10, False),
        "a glider, with every pointer moving": ("glider", 2, True),
    }
    rates = []
    for name, (source, level, pointing) in cases.items():
        rate, speed = traffic(source, guests, level, pointing=pointing)
        rates.append(rate)
        print(
            f"{guests} guests, {name}: {rate:,.0f} bytes a second, or {rate / guests:,.0f} each, "
            f"at {speed:,.1f} generations a second"
        )
    print(f"soup / glider: {rates[1] / rates[0]:.2f}")


def main() -> None:
    require_display()
    for guests in CROWDS:
        report_delays(guests)
    for guests in CROWDS:
        report_traffic(guests)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["GLIFE_HOME"] = home
        main()
