#!/usr/bin/env python3
"""Time HashLife and `auto` beside bgolly's HashLife, on the same files, in turns.

Loading and start-up are left out of both, except where a row says "whole command". Each time is
the median of the rounds, and the final populations must be equal. Both have 4 GiB.
"""

import argparse
import json
import logging
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import speed
from common import (
    GIANTS,
    GOLLY_PATTERNS,
    glife_command,
    glife_json,
    require_bgolly,
    verdict,
    with_peak_memory,
)

import glife

# The start of a file's name, and the power of two generations that takes bgolly a second or more.
POWERS = {
    **{"broken-lines": 20, "catacryst": 24, "demonoid": 17, "gotts-dots": 22, "hexadecimal": 14},
    **{"hashlife-oddity1": 13, "hashlife-oddity2": 13, "jagged.": 20, "jagged2": 18},
    **{"linear-propagator": 22, "loafer-gun": 17, "logarithmic-width": 25, "metacatacryst": 26},
    **{"metapixel-galaxy": 19, "metapixel-p216-gun": 16, "metapixel-parity64": 20},
    **{"mosquito5": 14, "nick-gotts-1": 19, "nick-gotts-2": 22, "puzzle": 13, "ruler": 37},
    **{"totalperiodic": 19, "triple-Snark": 12, "unlimited-novelty": 15, "wedge-grow": 26},
    **{"Turing-Machine-3-state": 17, "Tetris": 15, "caterpillar": 4, "gemini": 13},
    **{"mersenne": 26, "pi.": 25, "waterbear": 8},
}
WORTH_AUTO = 2.0  # Seconds.


class Run(NamedTuple):
    seconds: float
    population: int
    memory: int  # The process's peak.
    engine: str = ""


def bgolly(path: Path, generations: int, first: int = 0) -> Run:
    goal = ["-m", str(first + generations), "-i", str(generations)]
    said, memory = with_peak_memory(
        ["bgolly", "-a", "HashLife", "-M", "4096", "-b", *goal, str(path)]
    )
    stamps = re.findall(r"^([0-9.e+-]+) (?:pop )?([0-9,]+)", said, re.MULTILINE)
    seconds = float(stamps[-2][0]) - float(stamps[1][0])
    return Run(seconds, int(stamps[-1][1].replace(",", "")), memory)


def ours(path: Path | str, generations: int, engine: str) -> Run:
    line = "run", path, "-g", generations, "--engine", engine, "--memory", "4G", "--json"
    said, memory = with_peak_memory(glife_command(*line))
    result = json.loads(said)
    return Run(result["seconds"], result["population"], memory, result["engine"])


def in_turns(rounds: int, *runners: Callable[[], Run]) -> list[Run]:
    turns = [[run() for run in runners] for _ in range(rounds)]
    if len({run.population for turn in turns for run in turn}) > 1:
        sys.exit(f"the populations differ: {turns}")
    return [sorted(runs)[rounds // 2] for runs in zip(*turns, strict=True)]


def famous(names: list[str]) -> dict[Path, int]:
    folders = [GOLLY_PATTERNS / "HashLife", GOLLY_PATTERNS / "Life/Signal-Circuitry"]
    folders += [Path(GIANTS)] if GIANTS else []
    found = {}
    for start, power in POWERS.items():
        paths = [path for folder in folders for path in folder.glob(f"{start}*")]
        if not paths:
            print(f"{start} is left out: name its folder in GIANTS")
        elif not names or any(name in start for name in names):
            found[paths[0]] = 2**power
    return found


def hashlife_row(path: Path, generations: int, rounds: int, idle: list[Run]) -> tuple[float, float]:
    """It goes twice as far until bgolly needs a second. Gives the ratios of speed and memory."""
    first = glife_json("run", path, "-g", 0, "--engine", "hashlife")["generation"]
    while bgolly(path, generations, first).seconds < 1:
        generations *= 2
    runs = in_turns(
        rounds,
        lambda: bgolly(path, generations, first),
        lambda: ours(path, generations, "hashlife"),
    )
    peer, mine = runs
    theirs, own = (
        max(run.memory - base.memory, 1) / 2**20 for run, base in zip(runs, idle, strict=True)
    )
    print(
        f"{path.name[:24]:24} 2^{generations.bit_length() - 1:<3} glife {mine.seconds:5.2f} s  "
        f"bgolly {peer.seconds:5.2f} s {peer.seconds / mine.seconds:6.2f} times as fast   "
        f"MiB above idle {own:4.0f} and {theirs:4.0f}",
        flush=True,
    )
    return peer.seconds / mine.seconds, own / theirs


def hashlife_table(names: list[str], rounds: int, folder: Path) -> None:
    (glider := folder / "glider.rle").write_text("x = 3, y = 3\nbo$2bo$3o!\n")
    idle = [bgolly(glider, 1), ours(glider, 1, "hashlife")]
    print(f"idle: glife {idle[1].memory / 2**20:.0f} MiB, bgolly {idle[0].memory / 2**20:.0f} MiB")
    rows = [hashlife_row(path, far, rounds, idle) for path, far in famous(names).items()]
    speeds, memories = zip(*rows, strict=True)
    mean = statistics.geometric_mean(speeds)
    print(f"geometric mean {mean:.2f}   {verdict(mean, least=2.5)}")
    print(f"lowest {min(speeds):.2f}   {verdict(min(speeds), least=1)}")
    print(f"memory above idle, geometric mean {statistics.geometric_mean(memories):.2f}", end=", ")
    print(f"highest {max(memories):.2f}   {verdict(max(memories), most=1)}")


def auto_row(path: Path, generations: int, rounds: int, better: str) -> None:
    alone, auto = in_turns(
        rounds, *(lambda name=name: ours(path, generations, name) for name in (better, "auto"))
    )
    share = auto.seconds / (1.3 * alone.seconds + 1)
    print(
        f"{path.name[:24]:24} {generations:>15,} {better:8} {alone.seconds:5.2f} s  auto "
        f"{auto.seconds:5.2f} s, ending on {auto.engine:8} {share:4.2f} of the allowance   "
        f"{verdict(share, most=1)}",
        flush=True,
    )


def lasts(path: Path, generations: int, engine: str, seconds: float) -> bool:
    """Whether that engine needs longer, which spares waiting for a hopeless one."""
    with glife.Universe(path, engine=engine) as universe:
        if universe.engine != engine:
            return True
        running = glife.api.engine_of(universe)
        running.precompile(generations)
        return running.advance(generations, seconds) < generations


def better_of(path: Path, generations: int, likely: str) -> str:
    other = "gpu" if likely == "hashlife" else "hashlife"
    try:
        return (
            likely
            if lasts(path, generations, other, ours(path, generations, likely).seconds)
            else other
        )
    except glife.CapacityError:
        return likely


def auto_table(names: list[str], rounds: int, folder: Path) -> None:
    """The famous patterns go far enough for HashLife to need two seconds."""
    for name, work in speed.WORK.items():
        if work.algorithm == "QuickLife" and (not names or name in names):
            speed.write_source(work.source, path := folder / f"{name}.rle")
            auto_row(path, work.generations, rounds, better_of(path, work.generations, "gpu"))
    for path, generations in famous(names).items():
        while generations < 2**48 and not lasts(path, generations, "hashlife", WORTH_AUTO):
            generations *= 2
        auto_row(path, generations, rounds, better_of(path, generations, "hashlife"))


def soup(names: list[str], rounds: int, folder: Path) -> None:
    glife.load("soup:1024x1024", seed=1).save(path := folder / "soup.rle")
    peer, auto = in_turns(rounds, lambda: bgolly(path, 2**26), lambda: ours(path, 2**26, "auto"))
    ratio = peer.seconds / auto.seconds
    print(
        f"a 1024 x 1024 soup to 2^26: auto {auto.seconds:.2f} s, bgolly {peer.seconds:.2f} s, "
        f"{ratio:.2f} times as fast   {verdict(ratio, least=2)}"
    )


def acorn(names: list[str], rounds: int, folder: Path) -> None:
    def whole(generations: int) -> float:
        started = time.perf_counter()
        ours("acorn", generations, "auto")
        return time.perf_counter() - started

    short, long = map(
        statistics.median, zip(*((whole(1), whole(10**9)) for _ in range(rounds)), strict=True)
    )
    print(
        f"the acorn, whole command: {long:.2f} s to 10^9, {short:.2f} s to 1, "
        f"{long / short:.2f} times   {verdict(long / short, most=4)}"
    )


def main() -> None:
    tables = {"hashlife": hashlife_table, "auto": auto_table, "soup": soup, "acorn": acorn}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="parts of patterns' names; all by default")
    parser.add_argument("--table", choices=tables, action="append", help="all by default")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    require_bgolly()
    logging.getLogger("glife").setLevel(logging.ERROR)
    for engine in ("gpu", "hashlife"):  # Once unmeasured, to compile.
        ours("glider", 99, engine)
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.table or tables:
            tables[name](arguments.rows, arguments.rounds, Path(folder))


if __name__ == "__main__":
    main()
