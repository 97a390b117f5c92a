#!/usr/bin/env python3
"""Time Larger than Life rules beside bgolly, on the same files, in turns.

Each figure is the median of the runs, and the final populations must be equal. Loading and
compiling are left out, except from the line for the whole command. The soups fill a torus and stay
active, so that sleeping tiles save little: each row says how many the CPU engine still steps.
"""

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
from glife.engine.cpu import CpuEngine

ALGORITHM = "Larger than Life"  # bgolly's.
BOSCO = "R5,C0,M1,S34..58,B34..45,NM"
BUG = "4b3o$4b4o$3b7o$2b2o2b5o$bo5b5o$2o6b4o$bo5b5o$2b2o2b5o$3b7o$4b4o$4b3o!"  # It flies at 4c/5.
BUG_GENERATIONS = 10**4, 10**6


class Soup(NamedTuple):
    """What one row runs."""

    rule: str
    density: float
    generations: int = 200
    side: int = 1024


SOUPS = {
    "bosco": Soup(BOSCO, 0.5),
    "range-50": Soup("R50,C0,M1,S2500..4300,B2500..3300,NM", 0.33),
    "circular": Soup("R10,C0,M1,S98..168,B98..130,NC", 0.4),
    "range-500": Soup("R500,C0,M1,S245000..422000,B245000..330600,NM", 0.33, 40, 2048),
}


def soup_job(name: str, soup: Soup, folder: Path) -> Job:
    """Write a soup's file in `folder`, and return its job."""
    cells = np.random.default_rng(1).random((soup.side, soup.side)) < soup.density
    rule = f"{soup.rule}:T{soup.side},{soup.side}"
    path = folder / f"{name}.rle"
    glife.Pattern.from_states(cells, rule, -soup.side // 2, -soup.side // 2).save(path)
    return Job(path, soup.generations, ALGORITHM, is_life_on_plane=False)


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
    line = f"    {'the whole command':19} {runs['auto'].seconds:9.4f} s"
    if "bgolly" in runs:
        ratio = runs["bgolly"].seconds / runs["auto"].seconds
        line += f"  {ratio:7.2f} times as fast as bgolly's {runs['bgolly'].seconds:.2f} s"
    print(f"{line}  (ending on {runs['auto'].engine})", flush=True)


def cpu_engine_after(job: Job) -> CpuEngine:
    """Return a CPU engine that has run `job`."""
    engine = CpuEngine(threads=1)
    engine.restore(snapshot_of(glife.load(job.path)))
    engine.step(job.generations)
    return engine


def lone_bug(folder: Path, columns: list[str], rounds: int) -> None:
    """Print the time and memory of a bug on the plane, which should not depend on its distance."""
    path = folder / "bug.rle"
    glife.Pattern.parse(f"x = 12, y = 11, rule = {BOSCO}\n{BUG}").save(path)
    jobs = [Job(path, count, ALGORITHM, is_life_on_plane=False) for count in BUG_GENERATIONS]
    compare("bug", jobs[0], columns, rounds)
    for job in jobs:
        engine = cpu_engine_after(job)
        started = time.perf_counter()
        engine.step(jobs[0].generations)
        microseconds = 1e6 * (time.perf_counter() - started) / jobs[0].generations
        memory = run_in_new_process("cpu", job).memory
        print(
            f"    after {job.generations:9,} generations on cpu: {microseconds:.1f} microseconds "
            f"for each, {engine.tile_count} tiles, and a peak of {memory / MIB:.0f} MiB"
        )


def main() -> None:
    """Measure the rows that the command line names, or all of them."""
    parser = argument_parser(__doc__, [*SOUPS, "bug"])
    add_engines_option(parser, ["cpu", "cpu:1", "gpu", "auto", "bgolly"])
    arguments = parser.parse_args()
    columns = installed_columns(arguments.engines)
    if any(column.startswith("hashlife") for column in columns):
        sys.exit("HashLife cannot run these rules")
    print_device(columns)
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.rows:
            if name not in SOUPS:
                lone_bug(Path(folder), columns, arguments.rounds)
                continue
            job = soup_job(name, SOUPS[name], Path(folder))
            engine = cpu_engine_after(job)  # This also fills numba's cache, for `auto`.
            results[name] = compare(name, job, columns, arguments.rounds)
            print_whole_commands(job, columns, arguments.rounds)
            print(f"    {engine.awake_count:,} of {engine.tile_count:,} tiles are awake at the end")
    if {"bosco", "range-50"} <= results.keys():
        print("range 50 against range 5")
        for column, run in results["range-50"].items():
            print(
                f"    {column:19} {run.seconds / results['bosco'][column].seconds:9.2f} times as long"
            )


if __name__ == "__main__":
    main()
