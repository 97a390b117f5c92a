#!/usr/bin/env python3
"""Giant grids: memory, the largest pool, distance, linearity, the budget and Ctrl+C.

Every row but `giant`, which draws, is measured on each of the chosen engines.
"""

import json
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from columns import add_engines_option, engine_keywords, engine_options
from common import MIB, argument_parser, glife_command, glife_json, with_peak_memory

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
    print(f"65536 x 65536, stepped, drawn and painted: {peak / GIB:.2f} GiB resident")


def largest(column: str) -> None:
    seconds, peak = cost("soup:90000x90000", 8, column)
    print(f"90000 x 90000: 8 generations in {seconds:.1f} s, {peak / GIB:.2f} GiB")


def distance(column: str, rounds: int) -> None:
    glider, costs = glife.load("glider"), []
    with tempfile.TemporaryDirectory() as folder:
        for gap in (1000, 10**12):
            (glider.moved(-gap // 2, 0) | glider.moved(gap // 2, 0)).save(Path(folder, "two.mc"))
            costs.append(median_cost(Path(folder, "two.mc"), 10_000, column, rounds))
    (near_seconds, near_peak), (far_seconds, far_peak) = costs
    print(
        f"two gliders 10^12 apart, against 1000 apart: {far_seconds / near_seconds:.2f} times the "
        f"time, {far_peak / near_peak:.2f} times the memory"
    )


def linear(column: str, rounds: int) -> None:
    """Print the time and the memory for a soup, and for one of ten times the area."""
    cost("soup:128x128", 128, column)  # This may compile, which takes memory too.
    _, tiny_peak = cost("soup:128x128", 128, column)
    small, small_peak = median_cost("soup:8192x8192", 128, column, rounds)
    large, large_peak = median_cost("soup:81920x8192", 128, column, rounds)
    print(
        f"10 times the soup: {large / small:.1f} times the time ({small:.3f} s, {large:.3f} s), "
        f"{(large_peak - tiny_peak) / (small_peak - tiny_peak):.1f} times the memory above a tiny "
        f"run's (peaks of {tiny_peak // MIB}, {small_peak // MIB} and {large_peak // MIB} MiB)"
    )


def asleep(column: str) -> None:
    """Print how much a soup is slowed by still lifes that cover ten times its area."""
    field = glife.load("block")
    for shift in [*((128 << n, 0) for n in range(10)), *((0, 128 << n) for n in range(6))]:
        field |= field.moved(*shift)
    seconds = []
    for ash in (glife.Pattern(), field.clipped(glife.Rect(0, 0, 81920, 8192)).moved(8192, 0)):
        with glife.Universe(
            glife.soup(8192, 8192, seed=1) | ash, **engine_keywords(column)
        ) as universe:
            universe.step(64)
            started = time.perf_counter()
            universe.step(256)
            seconds.append(time.perf_counter() - started)
    print(f"the same soup beside 10 times its area asleep: {seconds[1] / seconds[0]:.2f} times")


def budget(column: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        options = "--rule", "B1/S", "-g", 10**6, "--memory", "8M", "-o", Path(folder, "out.mc")
        command = glife_command("run", "block", *options, *engine_options(column))
        stopped = subprocess.run(command, stderr=subprocess.PIPE)
        saved = glife.load(Path(folder, "out.partial.mc"))
    print(f"growth past 8M: exit {stopped.returncode}, and generation {saved.generation} saved")
    started = time.perf_counter()
    command = glife_command("run", "soup:1000000x1000000", *engine_options(column))
    refused = subprocess.run(command, capture_output=True)
    print(f"refused in {time.perf_counter() - started:.1f} s: {refused.stderr.decode().strip()}")


def interrupt(column: str) -> None:
    waits = []
    for delay in (1.0, 1.5, 2.0, 3.0, 5.0, 8.0, 12.0):  # While it loads, and then as it runs.
        options = "--seed", 1, "-g", 10**6, *engine_options(column)
        command = glife_command("run", "soup:65536x65536", *options)
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            time.sleep(delay)
            process.send_signal(signal.SIGINT)
            sent = time.perf_counter()
            if process.wait() != 130:
                sys.exit(f"Ctrl+C gave exit status {process.returncode}")
            waits.append(time.perf_counter() - sent)
    print(f"Ctrl+C to exit, 65536 x 65536: at most {max(waits):.2f} s")


def cost(source: object, generations: int, column: str) -> tuple[float, int]:
    """Return the seconds that `glife run` spends stepping, and its peak memory in bytes."""
    options = "--seed", 1, "-g", generations, *engine_options(column), "--json"
    output, peak = with_peak_memory(glife_command("run", source, *options))
    return json.loads(output)["seconds"], peak


def median_cost(source: object, generations: int, column: str, rounds: int) -> tuple[float, int]:
    """Return the median seconds and the median peak memory of several runs."""
    seconds, peaks = zip(*(cost(source, generations, column) for _ in range(rounds)), strict=True)
    return statistics.median(seconds), statistics.median_low(peaks)


def main() -> None:
    """Measure the rows that the command line names, or all of them."""
    rows = {
        "largest": largest,
        "distance": lambda column: distance(column, arguments.rounds),
        "linear": lambda column: linear(column, arguments.rounds),
        "budget": budget,
        "interrupt": interrupt,
        # It comes last, because a child's peak memory is never less than this process's.
        "asleep": asleep,
    }
    parser = argument_parser(__doc__, ["giant", *rows])
    add_engines_option(parser, ["gpu", "cpu"], with_peers=False)
    arguments = parser.parse_args()
    print(glife_json("run", "glider", "--engine", "gpu")["device"])
    if "giant" in arguments.rows:
        giant()
    for name, measure in rows.items():
        for column in arguments.engines if name in arguments.rows else ():
            print(f"{column}: ", end="", flush=True)
            measure(column)


if __name__ == "__main__":
    main()
