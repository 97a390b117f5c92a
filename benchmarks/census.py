"""The census of a settled torus, beside the time that its soup took to settle, at two sizes.

    python benchmarks/census.py [--side 4096] [--rounds 5]

Each size runs in a process of its own. Memory is read from /proc, so it needs Linux.
"""

import argparse
import ctypes
import gc
import json
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import glife

_STRIDE = 1200  # Generations between looks at the population. Nearly every period divides it.
_ROW = (
    "{side} x {side}: settled by generation {generation:,} in {settling:.2f} s. The census found "
    "{objects:,} objects in {census:.2f} s, after {loading:.2f} s of loading.\n"
    "    The universe takes {universe:.0f} MiB, and the census at most {more:.0f} more."
)


def resident(line: str = "VmRSS") -> float:
    """In MiB."""
    match = re.search(rf"{line}:\s*([0-9]+)", Path("/proc/self/status").read_text())
    assert match is not None
    return int(match[1]) / 1024


def at_rest() -> float:
    """What is resident once all that is free has been given back. The peak begins again there."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return resident()


def torus(side: int) -> glife.Universe:
    return glife.Universe(glife.soup(side, side, seed=1), edges="wrap")


def measure(side: int, rounds: int) -> dict[str, Any]:
    started = time.perf_counter()
    glife.census("block", generations=0)
    loading = time.perf_counter() - started
    with torus(256) as small:
        small.step(_STRIDE)
        idle = at_rest()
        with torus(side) as universe:
            settling, population = 0.0, None
            while universe.population != population or glife.census(universe).unsettled:
                population, started = universe.population, time.perf_counter()
                universe.step(_STRIDE)
                settling += (last := time.perf_counter() - started)
            before, times = at_rest(), []
            for _ in range(rounds):
                started = time.perf_counter()
                objects = sum(found.count for found in glife.census(universe).objects)
                times.append(time.perf_counter() - started)
                if len(times) == 1:
                    peak = resident("VmHWM")
            return {
                "generation": universe.generation - _STRIDE,
                "objects": objects,
                "loading": loading,
                "settling": settling - last,  # The last stride only showed that it had settled.
                "census": statistics.median(times),
                "universe": before - idle,
                "more": peak - before,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the census of two settled tori.")
    parser.add_argument("--side", type=int, default=4096, help="of the smaller")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--alone", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.alone:
        print(json.dumps(measure(arguments.side, arguments.rounds)))
        return
    rows = []
    for side in (arguments.side, 4 * arguments.side):
        command = [sys.executable, __file__, "--alone", f"--side={side}"]
        rows.append(
            row := json.loads(subprocess.check_output([*command, f"--rounds={arguments.rounds}"]))
        )
        print(_ROW.format(side=side, **row))
    small, large = rows
    ratios = {
        "census / settling": small["census"] / small["settling"],
        "the same, with loading": (small["census"] + small["loading"]) / small["settling"],
        "time at 16 times the area": large["census"] / small["census"],
        "memory there, with the universe / without": 1 + large["more"] / large["universe"],
    }
    for name, ratio in ratios.items():
        print(f"{name}: {ratio:.3g}")


if __name__ == "__main__":
    main()
