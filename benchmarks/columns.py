"""The columns of a comparison: choosing them, and timing them in turns.

A *column* is a peer, "lifelib" or "bgolly", or one of glife's engines. An engine may have a number
of threads, as in "cpu:1". In a *round*, each column takes one *turn* at the job. A turn is one run,
or several if they are short.
"""

import argparse
import functools
import json
import random
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from common import BUDGET_MIB, MIB, Job, Run, glife_command, with_peak_memory
from peers import run_bgolly, run_lifelib, why_missing

import glife

PEERS = {"lifelib": run_lifelib, "bgolly": run_bgolly}
ENGINES = ("cpu", "gpu", "hashlife", "auto")
# A turn goes on until its runs add up to this long, or until there have been this many.
TURN_SECONDS = 0.05
MAX_RUNS_IN_TURN = 5


def add_engines_option(
    parser: argparse.ArgumentParser, default: list[str], *, with_peers: bool = True
) -> None:
    """Add `--engines`, which chooses the columns. They may name peers only if `with_peers`."""
    peers = list(PEERS) if with_peers else []
    choices = f"{', '.join([*ENGINES, *peers])}, or an engine and its threads, as in cpu:1"

    def columns(text: str) -> list[str]:
        names = list(dict.fromkeys(text.split(",")))
        for name in names:
            if name not in peers and not re.fullmatch(rf"({'|'.join(ENGINES)})(:[1-9]\d*)?", name):
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {choices}")
        return names

    parser.add_argument(
        "--engines",
        type=columns,
        default=default,
        help=f"any of {choices}; {','.join(default)} by default",
    )


def installed_columns(columns: list[str]) -> list[str]:
    """Return `columns` without the peers that are not installed, and say which those are."""
    installed = []
    for column in columns:
        if column in PEERS and (reason := why_missing(column)):
            print(f"{column} is left out: {reason}")
        else:
            installed.append(column)
    return installed


def engine_keywords(column: str) -> dict[str, Any]:
    """Return the keywords of `glife.Universe` that choose a column's engine and threads."""
    engine, _, threads = column.partition(":")
    return {"engine": engine, "threads": int(threads)} if threads else {"engine": engine}


def engine_options(column: str) -> list[str]:
    """Return the options of `glife run` that choose a column's engine and threads."""
    return [f"--{name}={value}" for name, value in engine_keywords(column).items()]


def run_glife_command(column: str, job: Job) -> Run:
    """Run `job` with `glife run`, on the engine that `column` names."""
    options = "-g", job.generations, *engine_options(column), "--memory", f"{BUDGET_MIB}M", "--json"
    said, memory = with_peak_memory(glife_command("run", job.path, *options))
    result = json.loads(said)
    return Run(result["seconds"], result["population"], memory, result["engine"])


def run_in_new_process(column: str, job: Job) -> Run:
    """Run `job` in a process of its own, which lets its peak memory be measured."""
    return PEERS[column](job) if column in PEERS else run_glife_command(column, job)


def run_for_time(column: str, job: Job) -> Run:
    """Run `job` only to time it. A named engine runs in this process, which spares its start-up.

    `auto` gets a new process, because it pays for loading numba when it decides to.
    """
    if column in PEERS or column.startswith("auto"):
        return run_in_new_process(column, job)
    keywords = engine_keywords(column)
    with glife.Universe(load_pattern(job.path), memory=BUDGET_MIB * MIB, **keywords) as universe:
        glife.api.engine_of(universe).precompile(job.generations)
        started = time.perf_counter()
        universe.step(job.generations)
        seconds = time.perf_counter() - started
        return Run(seconds, universe.population, engine=universe.engine)


@functools.lru_cache(maxsize=1)
def load_pattern(path: Path) -> "glife.Pattern":
    """Return the pattern in a file, which is read once for all of a row's runs."""
    return glife.load(path)


def in_turns(
    job: Job, columns: list[str], rounds: int, run: Callable[[str, Job], Run]
) -> dict[str, Run]:
    """Return each column's median run of `job`, and exit if any two populations differ."""
    runs: dict[str, list[Run]] = {column: [] for column in columns}
    # A program runs faster after some programs than after others, as it may reuse their pages.
    shuffler = random.Random(job.path.name)
    for _ in range(rounds):
        for column in shuffler.sample(columns, len(columns)):
            turn: list[Run] = []
            while (
                len(turn) < MAX_RUNS_IN_TURN and sum(done.seconds for done in turn) < TURN_SECONDS
            ):
                turn.append(run(column, job))
            runs[column] += turn
    populations = {column: {done.population for done in runs[column]} for column in columns}
    if len(set().union(*populations.values())) > 1:
        sys.exit(f"the populations of {job.path.name} differ: {populations}")
    return {column: sorted(done)[len(done) // 2] for column, done in runs.items()}
