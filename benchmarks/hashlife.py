#!/usr/bin/env python3
"""Time HashLife and `auto` beside lifelib's and bgolly's HashLife, on the same files, in turns.

Loading and start-up are left out of all, except where a row says "whole command". Each time is
the median of the runs, and the final populations must be equal. Every run has a process of its own.
"""

import argparse
import logging
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import speed
from columns import (
    PEERS,
    add_engines_option,
    in_turns,
    installed_columns,
    run_glife_command,
    run_in_new_process,
)
from common import (
    BUDGET_MIB,
    GIANTS,
    GOLLY_PATTERNS,
    MIB,
    Job,
    Run,
    add_rounds_option,
    glife_command,
    glife_json,
)
from peers import run_bgolly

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
MAX_DOUBLINGS = 6  # How often those generations may be doubled, where bgolly needs less.
WORTH_AUTO = 2.0  # Seconds.
WARM_UP_GENERATIONS = 99
AUTO_ENGINES = ("gpu", "cpu", "hashlife")  # The engines that `auto` chooses among.


def famous(names: list[str]) -> dict[Path, int]:
    """Return the files whose names hold any of `names`, or all, and the generations for each."""
    folders = [GOLLY_PATTERNS / "HashLife", GOLLY_PATTERNS / "Life/Signal-Circuitry"]
    folders += [Path(GIANTS)] if GIANTS else []
    found = {}
    for start, power in POWERS.items():
        if names and not any(name in start for name in names):
            continue
        paths = [path for folder in folders for path in folder.glob(f"{start}*")]
        if paths:
            found[paths[0]] = 2**power
        else:
            print(f"{start} is left out: name its folder in GIANTS")
    return found


def hashlife_job(path: Path, generations: int, columns: list[str]) -> Job:
    """Return a job for HashLife. Beside bgolly, it goes twice as far until that needs a second."""
    job = Job(path, generations, "HashLife")
    if "bgolly" in columns:
        first = glife_json("run", path, "-g", 0, "--engine", "hashlife")["generation"]
        job = job._replace(first_generation=first)
        # A periodic pattern takes no longer however far it goes, so the doubling needs a limit.
        for _ in range(MAX_DOUBLINGS):
            if run_bgolly(job).seconds >= 1:
                break
            job = job._replace(generations=2 * job.generations)
    return job


def glider_job(folder: Path) -> Job:
    """Return a job that takes next to no time or memory. Its file is written in `folder`."""
    path = folder / "glider.rle"
    path.write_text("x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n")
    return Job(path, WARM_UP_GENERATIONS, "HashLife")


def hashlife_table(names: list[str], columns: list[str], rounds: int, folder: Path) -> None:
    """Print each column's time and memory on the famous patterns, and then how they compare."""
    for column in columns:  # Once unmeasured, to compile.
        run_in_new_process(column, glider_job(folder))
    idle = {column: run_in_new_process(column, glider_job(folder)).memory for column in columns}
    print("MiB when idle:", ", ".join(f"{column} {idle[column] // MIB}" for column in columns))
    print(f"{'seconds, and MiB above idle':29}", *(f"{column:>15}" for column in columns))
    rows = []
    for path, generations in famous(names).items():
        job = hashlife_job(path, generations, columns)
        runs = in_turns(job, columns, rounds, run_in_new_process)
        # A difference of less than a mebibyte is noise.
        row = {
            column: run._replace(memory=max(run.memory - idle[column], MIB))
            for column, run in runs.items()
        }
        figures = (f"{run.seconds:9.3f} {run.memory // MIB:5}" for run in row.values())
        print(f"{path.name[:24]:24} 2^{job.generations.bit_length() - 1:<2}", *figures, flush=True)
        rows.append(row)
    for other in columns[1:] if rows else ():
        print_means(rows, columns[0], other)


def print_means(rows: list[dict[str, Run]], column: str, other: str) -> None:
    """Print how one column's speed and memory compare with another's, over all of `rows`."""
    speeds = [row[other].seconds / row[column].seconds for row in rows]
    memories = [row[column].memory / row[other].memory for row in rows]
    print(
        f"{column} against {other}, by the geometric mean: "
        f"{statistics.geometric_mean(speeds):.2f} times as fast (lowest {min(speeds):.2f}), in "
        f"{statistics.geometric_mean(memories):.2f} of the memory (highest {max(memories):.2f})"
    )


def auto_row(job: Job, likely: str, rounds: int) -> None:
    """Print the time of `auto` beside that of the fastest engine, which is probably `likely`."""
    fastest = fastest_engine(job, likely)
    alone, auto = in_turns(job, [fastest, "auto"], rounds, run_in_new_process).values()
    print(
        f"{job.path.name[:24]:24} {job.generations:>15,} {fastest:8} {alone.seconds:5.2f} s  auto "
        f"{auto.seconds:5.2f} s, ending on {auto.engine}",
        flush=True,
    )


def lasts(job: Job, engine: str, seconds: float) -> bool:
    """Return whether `engine` needs longer than `seconds`, without waiting for a hopeless one."""
    try:
        with glife.Universe(job.path, engine=engine, memory=BUDGET_MIB * MIB) as universe:
            if universe.engine != engine:
                return True
            running = glife.api.engine_of(universe)
            running.precompile(job.generations)
            return running.advance(job.generations, seconds) < job.generations
    except glife.CapacityError:
        return True


def fastest_engine(job: Job, likely: str) -> str:
    """Return the engine that does `job` soonest. The `likely` one must be able to finish it."""
    fastest = likely
    seconds = run_glife_command(likely, job).seconds
    for engine in AUTO_ENGINES:
        if engine != likely and not lasts(job, engine, seconds):
            other_seconds = run_glife_command(engine, job).seconds
            seconds, fastest = min((seconds, fastest), (other_seconds, engine))
    return fastest


def auto_table(names: list[str], columns: list[str], rounds: int, folder: Path) -> None:
    """Print how well `auto` chooses. The famous patterns go on until HashLife needs two seconds."""
    for engine in AUTO_ENGINES:  # Once unmeasured, to compile.
        run_glife_command(engine, glider_job(folder))
    for name, work in speed.WORK.items():
        if work.algorithm == "QuickLife" and (not names or name in names):
            auto_row(speed.job_in(folder, work), "gpu", rounds)
    for path, generations in famous(names).items():
        job = Job(path, generations)
        while job.generations < 2**48 and not lasts(job, "hashlife", WORTH_AUTO):
            job = job._replace(generations=2 * job.generations)
        auto_row(job, "hashlife", rounds)


def soup(names: list[str], columns: list[str], rounds: int, folder: Path) -> None:
    """Print the time of `auto` beside the peers' HashLife, on a soup, long after it settles."""
    job = speed.job_in(folder, speed.Work("soup:1024x1024", 2**26, "HashLife"))
    peers = [column for column in columns if column in PEERS]
    speed.compare("a 1024 x 1024 soup", job, ["auto", *peers], rounds)


def acorn(names: list[str], columns: list[str], rounds: int, folder: Path) -> None:
    """Print the time of a whole command that runs the acorn very far, and for one generation."""

    def whole(generations: int) -> float:
        started = time.perf_counter()
        subprocess.check_output(glife_command("run", "acorn", "-g", generations))
        return time.perf_counter() - started

    whole(10**9)  # Once unmeasured, to compile.
    short, long = map(
        statistics.median, zip(*((whole(1), whole(10**9)) for _ in range(rounds)), strict=True)
    )
    print(
        f"the acorn, whole command: {long:.2f} s to 10^9, {short:.2f} s to 1, "
        f"{long / short:.2f} times"
    )


def main() -> None:
    """Print the tables that the command line names, or all of them."""
    tables = {"hashlife": hashlife_table, "auto": auto_table, "soup": soup, "acorn": acorn}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="parts of patterns' names; all by default")
    parser.add_argument("--table", choices=tables, action="append", help="all by default")
    add_rounds_option(parser)
    add_engines_option(parser, ["hashlife", "hashlife:1", "lifelib", "bgolly"])
    arguments = parser.parse_args()
    for name in arguments.rows:
        if name not in speed.WORK and not any(name in start for start in POWERS):
            parser.error(f"no pattern's name holds {name}; there are {', '.join(POWERS)}")
    columns = installed_columns(arguments.engines)
    logging.getLogger("glife").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables.items():
            if not arguments.table or name in arguments.table:
                table(arguments.rows, columns, arguments.rounds, Path(folder))


if __name__ == "__main__":
    main()
