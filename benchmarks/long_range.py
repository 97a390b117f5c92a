#!/usr/bin/env python3
"""Time Larger than Life rules beside bgolly, on the same files, in turns.

Each figure is the median of the runs, and the final populations must be equal. Loading and
compiling are left out, except from the line for the whole command. The soups fill a torus and stay
active, so that sleeping tiles save little: each row says how much the CPU engine still steps.
"""

import math
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from columns import add_engines_option, in_turns, installed_columns, run_in_new_process
from common import MIB, Job, Run, argument_parser
from speed import compare, print_device

import glife
from glife.api import snapshot_of
from glife.engine.cpu import CpuEngine, layout

ALGORITHM = "Larger than Life"  # bgolly's.
SIDE = 1024  # That of the torus.
GENERATIONS = 100  # Later, much of a soup has died out.
BOSCO = "R5,C0,M1,S34..58,B34..45,NM"
BUG = "4b3o$4b4o$3b7o$2b2o2b5o$bo5b5o$2o6b4o$bo5b5o$2b2o2b5o$3b7o$4b4o$4b3o!"  # It flies at 4c/5.
BUG_GENERATIONS = 2000  # For the comparison.
FLIGHT_GENERATIONS = 10**4, 10**6  # For the memory.


class Soup(NamedTuple):
    """What one row runs."""

    rule: str
    density: float


SOUPS = {
    "bosco": Soup(BOSCO, 0.5),
    "range-50": Soup("R50,C0,M1,S2500..4300,B2500..3300,NM", 0.33),
    "circular": Soup("R10,C0,M1,S98..168,B98..130,NC", 0.4),
    "range-500": Soup("R500,C0,M1,S501000..900000,B1..501000,NM", 0.5),
}


def soup_job(name: str, soup: Soup, folder: Path) -> Job:
    """Write a soup's file in `folder`, and return its job."""
    cells = np.random.default_rng(1).random((SIDE, SIDE)) < soup.density
    rule = f"{soup.rule}:T{SIDE},{SIDE}"
    path = folder / f"{name}.rle"
    glife.Pattern.from_states(cells, rule, -SIDE // 2, -SIDE // 2).save(path)
    return Job(path, GENERATIONS, ALGORITHM, is_life_on_plane=False)


def run_whole_command(column: str, job: Job) -> Run:
    """Run `job` in a new process, and time that from its start to its end."""
    started = time.perf_counter()
    run = run_in_new_process(column, job)
    return run._replace(seconds=time.perf_counter() - started)


def print_whole_commands(job: Job, columns: list[str], rounds: int) -> None:
    """Print the time of the whole `glife run` command with `auto`, beside that of bgolly's."""
    if "auto" not in columns:
        return
    chosen = [column for column in columns if column in ("auto", "bgolly")]
    runs = in_turns(job, chosen, rounds, run_whole_command)
    line = f"    {'the whole command':24} {runs['auto'].seconds:9.4f} s"
    if "bgolly" in runs:
        ratio = runs["bgolly"].seconds / runs["auto"].seconds
        line += f"  {ratio:7.2f} times as fast as bgolly's {runs['bgolly'].seconds:.2f} s"
    print(f"{line}  (ending on {runs['auto'].engine})", flush=True)


def awake_share_after(job: Job) -> float:
    """Return the share of the torus that the CPU engine steps in a job's last generation."""
    engine = CpuEngine(threads=1)
    engine.restore(snapshot_of(glife.load(job.path)))
    engine.step(job.generations)
    tiles_across = 2 * math.ceil(SIDE / 2 / layout.SIDE)
    return engine.awake_count / tiles_across**2


def lone_bug(folder: Path, columns: list[str], rounds: int) -> None:
    """Print the time and memory of a bug on the plane, which should not depend on its distance."""
    path = folder / "bug.rle"
    glife.Pattern.parse(f"x = 12, y = 11, rule = {BOSCO}\n{BUG}").save(path)
    job = Job(path, BUG_GENERATIONS, ALGORITHM, is_life_on_plane=False)
    run_in_new_process("cpu", job)  # This may compile, which takes memory too.
    flights = {
        generations: run_in_new_process("cpu", job._replace(generations=generations))
        for generations in FLIGHT_GENERATIONS
    }
    compare("bug", job, columns, rounds)
    for generations, run in flights.items():
        print(
            f"    {generations:,} generations on cpu: {1e6 * run.seconds / generations:.1f} "
            f"microseconds each, and a peak of {run.memory / MIB:.0f} MiB"
        )


def main() -> None:
    """Measure the rows that the command line names, or all of them."""
    parser = argument_parser(__doc__, ["bug", *SOUPS])
    add_engines_option(parser, ["cpu", "cpu:1", "gpu", "auto", "bgolly"])
    arguments = parser.parse_args()
    columns = installed_columns(arguments.engines)
    if any(column.startswith("hashlife") for column in columns):
        sys.exit("HashLife cannot run these rules")
    print_device(columns)
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        # The bug is first, since a command's peak memory is never less than this process's.
        for name in sorted(arguments.rows, key=lambda row: row in SOUPS):
            if name not in SOUPS:
                lone_bug(Path(folder), columns, arguments.rounds)
                continue
            job = soup_job(name, SOUPS[name], Path(folder))
            awake_share = awake_share_after(job)  # This also fills numba's cache, for `auto`.
            results[name] = compare(name, job, columns, arguments.rounds)
            print_whole_commands(job, columns, arguments.rounds)
            print(f"    the CPU engine steps {awake_share:.0%} of the torus at the end")
    if {"bosco", "range-50"} <= results.keys():
        print("range 50 against range 5")
        for column, run in results["range-50"].items():
            ratio = run.seconds / results["bosco"][column].seconds
            print(f"    {column:24} {ratio:9.2f} times as long")


if __name__ == "__main__":
    main()
