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
from common import GIANTS

from glife.engine.hashlife import loading
from glife.formats import read_file
from glife.render import Camera
from glife.sources import random_soup
from glife.ui import require_display

FRAMES = 300
FRESH_GENERATIONS = 4096
IN_TETRIS = -7_444_480, -5_242_880  # A corner of four metapixels.


def frame_times(editor_window, side: int) -> list[float]:
    """From the whole soup in to 32 pixels a cell and out again, circling all the while.

    A running soup ends it early, once it is no longer fresh.
    """
    view, times = editor_window.app.editor.tab.viewport, []
    whole = 0.9 * min(view.size) / side
    for number in range(FRAMES):
        turn = 2 * math.pi * number / FRAMES
        zoom = whole * (32 / whole) ** ((1 - math.cos(turn)) / 2)
        radius = min(400 / zoom, side / 8)
        camera = Camera(radius * math.cos(3 * turn), radius * math.sin(3 * turn), zoom)
        times.append(frame_time(editor_window, camera))
        if editor_window.app.editor.tab.engine.generation >= FRESH_GENERATIONS:
            break
    return times


def frame_time(editor_window, camera: Camera) -> float:
    editor_window.app.editor.tab.viewport.ease_to(camera)
    editor_window.app.editor.tab.viewport.jump_to_target()
    started = time.perf_counter()
    editor_window.window.dispatch_events()
    editor_window.frame()
    return 1000 * (time.perf_counter() - started)


def slowest_zoom(editor_window, path: Path) -> list[float]:
    """Frames of a pan across Tetris, at the power of two that has the highest median."""
    editor_window.open(read_file(path), run=False)
    loading.load(None)
    pans = (
        [
            frame_time(editor_window, Camera(*IN_TETRIS, 2.0**power).pan_by(7 * n, 0))
            for n in range(21)
        ]
        for power in range(-15, 6)
    )
    return max(pans, key=statistics.median)


def open_soup(side: int):
    from glife.ui.pyglet_backend.editor_window import EditorWindow

    editor_window = EditorWindow((1280, 720), None, None)
    editor_window.app.editor.settings.gallery = True
    editor_window.app.editor.settings.guide_offered = True
    editor_window.open(random_soup(side, side, seed=1), run=False)
    frame_times(editor_window, side)  # Once unmeasured, to compile the shaders.
    return editor_window


def report(name: str, times: list[float]) -> tuple[float, float]:
    median, high = statistics.median(times), float(np.percentile(times, 95))
    print(f"{name:22} median {median:5.1f} ms   95th percentile {high:5.1f} ms")
    return median, high


def idle_share(editor_window) -> float:
    """Of one core, over three untouched seconds."""
    marks = []
    for delay in (2, 5):
        pyglet.clock.schedule_once(lambda _: marks.append(time.process_time()), delay)
    pyglet.clock.schedule_once(lambda _: pyglet.app.exit(), 5.1)
    editor_window.run()
    return (marks[1] - marks[0]) / 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=65536, help="of the giant soup")
    side = parser.parse_args().side
    sys.stdout.reconfigure(line_buffering=True)
    require_display()
    editor_window = open_soup(1024)
    engine = editor_window.app.editor.tab.engine
    print(f"{engine.info.device_name}: {engine.active.kernel}")
    small, _ = report("1024 x 1024, paused", frame_times(editor_window, 1024))
    for path in Path(GIANTS).glob("Tetris*") if GIANTS else ():
        tetris, _ = report("Tetris, slowest zoom", slowest_zoom(editor_window, path))
        print(f"paused, Tetris / small: {tetris / small:.2f}")
    editor_window.close()

    editor_window = open_soup(side)
    editor = editor_window.app.editor
    paused, _ = report(f"{side} x {side}, paused", frame_times(editor_window, side))
    editor.tab.pace.change_level(100)
    editor.tab.session.set_running(True)
    times = []
    while editor.tab.engine.generation < 16:
        times += frame_times(editor_window, side)
    _, running = report(f"{side} x {side}, running", times)
    editor.tab.session.set_running(False)
    speed = 1000 * editor.tab.engine.generation / sum(times)
    print(f"{speed:,.1f} generations a second; the first frame took {times[0]:.1f} ms,", end=" ")
    print(f"and the longest {max(times):.1f} ms")
    print(f"paused, giant / small: {paused / small:.2f}")
    print(f"running 95th / paused: {running / paused:.2f}")
    print(f"untouched: {idle_share(editor_window):.1%} of a core")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["GLIFE_HOME"] = home
        main()
