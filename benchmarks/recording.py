#!/usr/bin/env python3
"""Recording: memory against a video's length, and an MP4's time against its two halves alone."""

import contextlib
import tempfile
import time
from pathlib import Path

from common import glife_command, glife_json, with_peak_memory

import glife
from glife.api import engine_of
from glife.recording.writers import open_writer
from glife.render import DEFAULT_THEME, THEMES, Camera, Renderer, RenderStyle

SIZE, FRAMES, REGION = (1920, 1080), 300, glife.Rect(-480, -270, 960, 540)


def memory(folder: Path) -> None:
    for name in ("long.gif", "long.mp4"):
        options = "--seed", 1, "--edges", "wrap", "--cell", 2, "--step", 1, "-o", folder / name
        short, long = (
            with_peak_memory(glife_command("record", "soup:320x180", "-g", frames, *options))[1]
            for frames in (300, 3000)
        )
        print(
            f"{name}: {short / 2**20:.0f} MiB for 300 frames, {long / 2**20:.0f} MiB for 3000: "
            f"{long / short:.2f} times"
        )


def overhead(folder: Path) -> None:
    soup, theme = glife.load("soup:960x540", seed=1, edges="wrap"), THEMES[DEFAULT_THEME]
    glife.record(soup, folder / "warm.mp4", generations=2, region=REGION, frame=SIZE)
    frames = []
    with glife.Universe(soup, engine="gpu") as universe:
        engine = engine_of(universe)
        renderer, started = Renderer(engine.device, engine), time.perf_counter()
        for _ in range(FRAMES):
            frames.append(
                renderer.render_frame(SIZE, Camera.fit_to(REGION, SIZE), RenderStyle(theme))
            )
            universe.step(1)
        drawing = time.perf_counter() - started

    started = time.perf_counter()
    writer = open_writer(folder / "alone.mp4", SIZE, 30, theme.palette)
    with contextlib.ExitStack() as stack:
        stack.callback(writer.abandon)
        for frame in frames:
            writer.add(frame)
        writer.finish()
    encoding = time.perf_counter() - started

    started = time.perf_counter()
    glife.record(soup, folder / "both.mp4", generations=FRAMES, region=REGION, frame=SIZE)
    both = time.perf_counter() - started
    ratio = both / (drawing + encoding)
    print(
        f"1920 x 1080, {FRAMES} frames: {both:.1f} s, against drawing {drawing:.1f} s and encoding "
        f"{encoding:.1f} s: {ratio:.2f} times"
    )


if __name__ == "__main__":
    print(glife_json("doctor")["device"])
    with tempfile.TemporaryDirectory() as name:
        memory(Path(name))
        overhead(Path(name))
