#!/usr/bin/env python3
"""Giant grids: memory, the largest pool, distance, linearity, the budget and Ctrl+C."""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import glife_command, glife_json, verdict, with_peak_memory

import glife

GIB = 2**30
GIANT = """
import glife
from glife.api import engine_of
from glife.render.camera import Camera
from glife.render.renderer import Look, Renderer
from glife.render.themes import THEMES

soup = glife.soup(65536, 65536, seed=1)  # It stays, as the editor's first checkpoint does.
with glife.Universe(soup) as universe:
    universe.step(16)
    engine = engine_of(universe).active
    renderer = Renderer(engine.device, engine)
    for zoom in (0.01, 0.05, 1, 16):
        assert renderer.picture((1280, 720), Camera(0, 0, zoom), Look(THEMES["mono"])).any()
    universe.write([[1] * 100] * 100)
    assert universe.read(glife.Rect(0, 0, 100, 100)).all()
    universe.step(1)
"""


def giant() -> None:
    _, peak = with_peak_memory([sys.executable, "-c", GIANT])
    print(f"65536 x 65536, stepped, drawn and painted: {peak / GIB:.2f} GiB resident", end="   ")
    print(verdict(peak / GIB, most=2.5))


def largest() -> None:
    result, peak = run("soup:90000x90000", 8)
    print(f"90000 x 90000: 8 generations in {result['seconds']:.1f} s, {peak / GIB:.2f} GiB")


def distance() -> None:
    glider, costs = glife.load("glider"), []
    with tempfile.TemporaryDirectory() as folder:
        for gap in (1000, 10**12):
            (glider.moved(-gap // 2, 0) | glider.moved(gap // 2, 0)).save(Path(folder, "two.mc"))
            trials = [run(Path(folder, "two.mc"), 10_000) for _ in range(3)]
            costs.append((min(result["seconds"] for result, _ in trials), trials[0][1]))
    (near_seconds, near_peak), (far_seconds, far_peak) = costs
    print(
        f"two gliders 10^12 apart, against 1000 apart: {far_seconds / near_seconds:.2f} times the "
        f"time, {far_peak / near_peak:.2f} times the memory"
    )


def linear() -> None:
    empty = run("soup:128x128", 128)[1]
    (small, small_peak), (large, large_peak) = (
        run(f"soup:{width}x8192", 128) for width in (8192, 81920)
    )
    print(
        f"10 times the soup: {large['seconds'] / small['seconds']:.1f} times the time, "
        f"{(large_peak - empty) / (small_peak - empty):.1f} times the memory above a tiny run's"
    )
    # Blocks fill the same area as the larger soup, and sleep.
    field = glife.load("block")
    for shift in [*((128 << n, 0) for n in range(10)), *((0, 128 << n) for n in range(6))]:
        field |= field.moved(*shift)
    seconds = []
    for ash in (glife.Pattern(), field.clipped(glife.Rect(0, 0, 81920, 8192)).moved(8192, 0)):
        with glife.Universe(glife.soup(8192, 8192, seed=1) | ash) as universe:
            universe.step(64)
            started = time.perf_counter()
            universe.step(256)
            seconds.append(time.perf_counter() - started)
    print(f"the same soup beside 10 times its area asleep: {seconds[1] / seconds[0]:.2f} times")


def budget() -> None:
    with tempfile.TemporaryDirectory() as folder:
        options = "--rule", "B1/S", "-g", 10**6, "--memory", "8M", "-o", Path(folder, "out.mc")
        stopped = subprocess.run(glife_command("run", "block", *options), stderr=subprocess.PIPE)
        saved = glife.load(Path(folder, "out.partial.mc"))
    print(f"growth past 8M: exit {stopped.returncode}, and generation {saved.generation} saved")
    started = time.perf_counter()
    refused = subprocess.run(glife_command("run", "soup:1000000x1000000"), capture_output=True)
    print(f"refused in {time.perf_counter() - started:.1f} s: {refused.stderr.decode().strip()}")


def interrupt() -> None:
    waits = []
    for delay in (1.0, 1.5, 2.0, 3.0, 5.0, 8.0, 12.0):  # While it loads, and then as it runs.
        command = glife_command("run", "soup:65536x65536", "--seed", 1, "-g", 10**6)
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            time.sleep(delay)
            process.send_signal(signal.SIGINT)
            sent = time.perf_counter()
            if process.wait() != 130:
                sys.exit(f"Ctrl+C gave exit status {process.returncode}")
            waits.append(time.perf_counter() - sent)
    print(f"Ctrl+C to exit, 65536 x 65536: at most {max(waits):.2f} s", end="   ")
    print(verdict(max(waits), most=1))


def run(source: object, generations: int) -> tuple[dict[str, float], int]:
    command = glife_command("run", source, "--seed", 1, "-g", generations, "--json")
    output, peak = with_peak_memory(command)
    return json.loads(output), peak


def main() -> None:
    parts = {part.__name__: part for part in (giant, largest, distance, linear, budget, interrupt)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    names = parser.parse_args().parts or parts
    if unknown := set(names) - set(parts):
        parser.error(f"there is no part {', '.join(unknown)}")
    print(glife_json("run", "glider", "--engine", "gpu")["device"])
    for name in names:
        parts[name]()


if __name__ == "__main__":
    main()
