"""What the benchmarks share: their command lines, and running things in a fresh process."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

GOLLY_PATTERNS = Path(os.environ.get("GOLLY_PATTERNS", "/usr/share/golly/Patterns"))
GOLLY_RULES = GOLLY_PATTERNS.with_name("Rules")
GIANTS = os.environ.get("GIANTS")  # A folder of the famous macrocells that do not come with Golly.
MIB = 2**20
BUDGET_MIB = 2048  # The memory that each program gets in a comparison.


class Job(NamedTuple):
    """A pattern file, and how far to run it."""

    path: Path
    generations: int
    algorithm: str = "QuickLife"  # bgolly's. lifelib uses its own HashLife or else its tile engine.
    is_life_on_plane: bool = True  # lifelib runs the job only if so.
    first_generation: int = 0  # The generation that the file starts from.


class Run(NamedTuple):
    """The outcome of a job on one engine."""

    seconds: float  # For the stepping alone.
    population: int
    memory: int = 0  # The process's peak in bytes, or 0 if it was not measured.
    engine: str = ""  # The engine that glife ended on.


def glife_command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "glife", *map(str, arguments)]


def glife_json(*arguments: object) -> dict[str, Any]:
    return json.loads(subprocess.check_output(glife_command(*arguments, "--json")))


def argument_parser(description: str | None, rows: Collection[str]) -> argparse.ArgumentParser:
    """Return a parser of which of `rows` to measure, and in how many rounds."""

    def row(name: str) -> str:
        if name not in rows:
            raise argparse.ArgumentTypeError(f"there is no row {name}; there are {', '.join(rows)}")
        return name

    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "rows",
        nargs="*",
        type=row,
        default=list(rows),
        help=f"any of {', '.join(rows)}; all by default",
    )
    add_rounds_option(parser)
    return parser


def add_rounds_option(parser: argparse.ArgumentParser) -> None:
    """Add `--rounds`, which is how many times each row is measured."""

    def rounds(text: str) -> int:
        if int(text) < 1:
            raise argparse.ArgumentTypeError("at least one round is needed")
        return int(text)

    parser.add_argument("--rounds", type=rounds, default=3, help="3 by default")


def with_peak_memory(command: list[str], stderr: int | None = None) -> tuple[str, int]:
    """Return what a command prints, and the most bytes that it or any one child had resident.

    `stderr` is as for `subprocess.Popen`. On Linux the peak is never less than this process's own.
    """
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return output, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def require_bgolly() -> None:
    if not shutil.which("bgolly"):
        sys.exit("bgolly is not installed; it comes with Golly")
