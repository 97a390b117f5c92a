#!/usr/bin/env python3
"""Time the rules with more than two states beside bgolly, on the same files, in turns.

Loading and compiling are left out of both. Each figure is the median of the runs, and the final
populations must be equal.
"""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from columns import add_engines_option, installed_columns
from common import (
    GOLLY_PATTERNS,
    GOLLY_RULES,
    MIB,
    Job,
    argument_parser,
    glife_command,
    with_peak_memory,
)
from speed import Work, compare, print_device

import glife

# The source is the rule of a soup, or else one of Golly's files.
ROWS = {
    "star-wars": Work("345/2/4", 256, "Generations"),
    "brians-brain": Work("/2/3", 256, "Generations"),
    "wireworld": Work("WireWorld", 64, "RuleLoader"),
    "langtons-loops": Work("Langtons-Loops", 64, "RuleLoader"),
    "tempesti": Work("Tempesti", 64, "RuleLoader"),
    "primes": Work("WireWorld/primes.mc", 2**20, "RuleLoader"),
}
SIDES = {"Generations": 2048, "RuleLoader": 1024}
# Only HashLife can run one of Golly's files so far, so it takes the place of these engines there.
TILE_ENGINES = ("cpu", "gpu")


def beside_bgolly(name: str, work: Work, folder: Path, columns: list[str], rounds: int) -> None:
    """Print one row of the comparison. A soup's file is written in `folder`."""
    if work.source.endswith(".mc"):
        path = GOLLY_PATTERNS / work.source
        others = [column for column in columns if not column.startswith(TILE_ENGINES)]
        columns = list(dict.fromkeys(["hashlife", *others]))
    else:
        side = SIDES[work.algorithm]
        path = folder / f"{name}.rle"
        glife.soup(side, side, seed=1, rule=work.source).save(path)
    job = Job(path, work.generations, work.algorithm, is_life_on_plane=False)
    compare(name, job, columns, rounds)


def immigration(rounds: int) -> None:
    """Print the time and the memory that Immigration takes on the GPU engine, beside Life's."""
    seconds: dict[str, list[float]] = {"Life": [], "Immigration": []}
    memory: dict[str, list[int]] = {rule: [] for rule in seconds}
    populations = set()
    for _ in range(rounds + 1):  # The first may compile, which takes memory too.
        for rule in seconds:
            options = "-g", 1024, "--seed", 1, "--rule", rule, "--engine", "gpu", "--json"
            said, peak = with_peak_memory(glife_command("run", "soup:4096x4096", *options))
            seconds[rule].append(json.loads(said)["seconds"])
            memory[rule].append(peak)
            populations.add(json.loads(said)["population"])
    if len(populations) > 1:
        sys.exit(f"Life and Immigration have different populations: {populations}")
    for what, figures, unit in (("s", seconds, 1), ("MiB", memory, MIB)):
        plain, coloured = (statistics.median(values[1:]) / unit for values in figures.values())
        print(
            f"{'immigration':17} {coloured:7.2f} {what}, and Life {plain:7.2f} {what}   "
            f"{coloured / plain:6.2f} times as much"
        )


def main() -> None:
    """Measure the rows that the command line names, or all of them."""
    parser = argument_parser(__doc__, [*ROWS, "immigration"])
    add_engines_option(parser, ["cpu", "gpu", "auto", "bgolly"])
    arguments = parser.parse_args()
    os.environ["GLIFE_RULES"] = str(GOLLY_RULES)
    columns = installed_columns(arguments.engines)
    print_device(columns)
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.rows:
            if name in ROWS:
                beside_bgolly(name, ROWS[name], Path(folder), columns, arguments.rounds)
            else:
                immigration(arguments.rounds)


if __name__ == "__main__":
    main()
