#!/usr/bin/env python3
"""Time the real window's frames, at 1280 x 720 with its panels open, during a pan and zoom.

It needs a display; with none, run it under `xvfb-run`.
"""

import argparse
import math
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyglet
from common import GIANTS, verdict

from glife.engine.hashlife import loading
from glife.formats import read_file
from glife.render import Camera
from glife.sources import random_soup
from glife.ui import require_display

FRAMES = 300
FRESH_GENERATIONS = 4096
IN_TETRIS = -7_444_480, -5_242_880  # A corner of four metapixels.


def frame_times(application, side: int) -> list[float]:
    """From the whole soup in to 32 pixels a cell and out again, circling all the while.

    A running soup ends it early, once it is no longer fresh.
    """
    view, times = application.editor.tab.viewport, []
    whole = 0.9 * min(view.size) / side
    for number in range(FRAMES):
        turn = 2 * math.pi * number / FRAMES
        zoom = whole * (32 / whole) ** ((1 - math.cos(turn)) / 2)
        radius = min(400 / zoom, side / 8)
        camera = Camera(radius * math.cos(3 * turn), radius * math.sin(3 * turn), zoom)
        times.append(frame_time(application, camera))
        if application.editor.tab.engine.generation >= FRESH_GENERATIONS:
            break
    return times


def frame_time(application, camera: Camera) -> float:
    application.editor.tab.viewport.go(camera)
    application.editor.tab.viewport.arrive()
    started = time.perf_counter()
    application.window.dispatch_events()
    application.frame()
    return 1000 * (time.perf_counter() - started)


def slowest_zoom(application, path: Path) -> list[float]:
    """Frames of a pan across Tetris, at the power of two that has the highest median."""
    application.open(read_file(path), run=False)
    loading.load(None)
    pans = (
        [
            frame_time(application, Camera(*IN_TETRIS, 2.0**power).dragged(7 * n, 0))
            for n in range(21)
        ]
        for power in range(-15, 6)
    )
    return max(pans, key=statistics.median)


def open_soup(side: int):
    from glife.ui.application import Application

    application = Application((1280, 720), None, None)
    application.editor.settings.gallery = True
    application.open(random_soup(side, side, seed=1), run=False)
    frame_times(application, side)  # Once unmeasured, to compile the shaders.
    return application


def report(name: str, times: list[float]) -> tuple[float, float]:
    median, high = statistics.median(times), float(np.percentile(times, 95))
    print(f"{name:22} median {median:5.1f} ms   95th percentile {high:5.1f} ms")
    return median, high


def idle_share(application) -> float:
    """Of one core, over three untouched seconds."""
    marks = []
    for delay in (2, 5):
        pyglet.clock.schedule_once(lambda _: marks.append(time.process_time()), delay)
    pyglet.clock.schedule_once(lambda _: pyglet.app.exit(), 5.1)
    application.run()
    return (marks[1] - marks[0]) / 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=65536, help="of the giant soup")
    side = parser.parse_args().side
    sys.stdout.reconfigure(line_buffering=True)
    require_display()
    application = open_soup(1024)
    engine = application.editor.tab.engine
    print(f"{engine.info.device_name}: {engine.active.kernel}")
    small, _ = report("1024 x 1024, paused", frame_times(application, 1024))
    for path in Path(GIANTS).glob("Tetris*") if GIANTS else ():
        tetris, _ = report("Tetris, slowest zoom", slowest_zoom(application, path))
        print(f"paused, Tetris / small: {tetris / small:.2f}   {verdict(tetris / small, most=3)}")
    application.close()

    application = open_soup(side)
    editor = application.editor
    paused, _ = report(f"{side} x {side}, paused", frame_times(application, side))
    editor.tab.pace.change(100)
    editor.tab.session.set_running(True)
    times = []
    while editor.tab.engine.generation < 16:
        times += frame_times(application, side)
    _, running = report(f"{side} x {side}, running", times)
    editor.tab.session.set_running(False)
    speed = 1000 * editor.tab.engine.generation / sum(times)
    print(f"{speed:,.1f} generations a second; the first frame took {times[0]:.1f} ms,", end=" ")
    print(f"and the longest {max(times):.1f} ms")
    print(f"paused, giant / small: {paused / small:.2f}   {verdict(paused / small, most=2)}")
    print(f"running 95th / paused: {running / paused:.2f}   {verdict(running / paused, most=3)}")
    print(f"untouched: {idle_share(application):.1%} of a core")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["GLIFE_HOME"] = home
        main()
