#!/usr/bin/env python3
"""Time `glife run` under LifeHistory and LifeSuper against plain Life, on the same cells, in turns.

Each figure is the processor time of the whole command under `auto`, and is the least of the rounds.
A first round, which may compile, is left out. The final populations must be equal.
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from common import GOLLY_PATTERNS, argument_parser, glife_command

import glife


class Work(NamedTuple):
    source: str
    generations: int
    extra_state: int = 0  # Of one dead cell that is added far from the life.


ROWS = {
    "start-up": Work("glider", 1, 4),
    "gun-1e6": Work("gosper-glider-gun", 10**6, 4),
    "gun-1e9": Work("gosper-glider-gun", 10**9, 4),
    "turing-machine": Work("Life/Signal-Circuitry/Turing-Machine-3-state.rle", 10**6, 4),
    "metapixel": Work("HashLife/metapixel-galaxy.mc.gz", 10**6, 4),
    "small-torus": Work("Life/Bounded-Grids/torus.rle", 10**4),
    "soup": Work("soup", 1024),
    "soup-marked": Work("soup", 1024, 4),
    "soup-walled": Work("soup", 1024, 6),
    "soup-super": Work("soup", 1024, 10),
}
SOUP_SIDE = 2048


def saved_pair(work: Work, folder: Path) -> list[Path]:
    """The files of the live cells under Life, and of all the cells under History or Super."""
    if work.source == "soup":
        plain = glife.soup(SOUP_SIDE, SOUP_SIDE, seed=1)
    else:
        plain = glife.load(GOLLY_PATTERNS / work.source if "/" in work.source else work.source)
    board = f":{plain.topology}" if plain.topology.bounded else ""
    rule = "LifeSuper" if work.extra_state > 6 else "LifeHistory"
    extension = ".mc" if ".mc" in work.source else ".rle"
    paths = [folder / f"{name}{extension}" for name in ("source", "plain", "marked")]
    plain.save(paths[0])
    glife.load(paths[0], rule=f"Life{board}").save(paths[1])
    marked = glife.load(paths[0], rule=rule + board)
    if work.extra_state:
        marked |= glife.Pattern.from_states([[work.extra_state]], rule, plain.bounds.x - 2000, 0)
    marked.save(paths[2])
    return paths[1:]


def timed(path: Path, generations: int) -> tuple[float, int]:
    """The processor's seconds for the whole command, and the final population."""

    def seconds_so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = seconds_so_far()
    said = subprocess.check_output(glife_command("run", path, "-g", generations, "--json"))
    return seconds_so_far() - before, json.loads(said)["population"]


def compare(name: str, work: Work, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = saved_pair(work, Path(folder))
        runs = [[timed(path, work.generations) for path in paths] for _ in range(rounds + 1)]
    populations = {population for pair in runs for _, population in pair}
    if len(populations) > 1:
        sys.exit(f"{name}: the populations differ: {populations}")
    plain, marked = (min(pair[side][0] for pair in runs[1:]) for side in (0, 1))
    print(f"{name:15} {marked:6.2f} s, and Life {plain:5.2f} s   {marked / plain:5.2f} times")


def main() -> None:
    arguments = argument_parser(__doc__, ROWS).parse_args()
    for name in arguments.rows:
        compare(name, ROWS[name], arguments.rounds)


if __name__ == "__main__":
    main()
