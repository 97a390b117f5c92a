#!/usr/bin/env python3
"""Time the rules with more than two states beside bgolly, on the same files, in turns.

Loading and compiling are left out of both. Each figure is the median of the rounds, and the final
populations must be equal.
"""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from common import (
    GOLLY_PATTERNS,
    GOLLY_RULES,
    glife_command,
    glife_json,
    require_bgolly,
    rows_and_rounds,
    verdict,
    with_peak_memory,
)
from speed import Work, compare

import glife

# The source is the rule of a soup, or else one of Golly's files.
ROWS = {
    "star-wars": Work("345/2/4", 256, 100, "Generations"),
    "brians-brain": Work("/2/3", 256, 100, "Generations"),
    "wireworld": Work("WireWorld", 64, 3, "RuleLoader"),
    "langtons-loops": Work("Langtons-Loops", 64, 3, "RuleLoader"),
    "tempesti": Work("Tempesti", 64, 3, "RuleLoader"),  # Too large for gates, so it is walked.
    "primes": Work("WireWorld/primes.mc", 2**20, 1, "RuleLoader"),
}
SIDES = {"Generations": 2048, "RuleLoader": 1024}


def beside_bgolly(name: str, work: Work, folder: Path, rounds: int) -> None:
    if work.source.endswith(".mc"):
        compare(name, work, GOLLY_PATTERNS / work.source, rounds, "hashlife")
        return
    side, path = SIDES[work.algorithm], folder / f"{name}.rle"
    glife.soup(side, side, seed=1, rule=work.source).save(path)
    compare(name, work, path, rounds)


def immigration(rounds: int) -> None:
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
    for what, figures, unit, most in (("s", seconds, 1, 3), ("MiB", memory, 2**20, 2)):
        plain, coloured = (statistics.median(values[1:]) / unit for values in figures.values())
        print(
            f"{'immigration':17} {coloured:7.2f} {what}, and Life {plain:7.2f} {what}   "
            f"{coloured / plain:6.2f} times as much   {verdict(coloured / plain, most=most)}"
        )


def main() -> None:
    rows, rounds = rows_and_rounds(__doc__, [*ROWS, "immigration"])
    require_bgolly()
    os.environ["GLIFE_RULES"] = str(GOLLY_RULES)
    print(glife_json("run", "glider", "--engine", "gpu")["device"])
    with tempfile.TemporaryDirectory() as folder:
        for name in rows:
            if name in ROWS:
                beside_bgolly(name, ROWS[name], Path(folder), rounds)
            else:
                immigration(rounds)


if __name__ == "__main__":
    main()
