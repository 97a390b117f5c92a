"""What the benchmarks share: running things in a fresh process, and reporting against a target."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

GOLLY_PATTERNS = Path(os.environ.get("GOLLY_PATTERNS", "/usr/share/golly/Patterns"))
GOLLY_RULES = GOLLY_PATTERNS.with_name("Rules")
GIANTS = os.environ.get("GIANTS")  # A folder of the famous macrocells that do not come with Golly.


def glife_command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "glife", *map(str, arguments)]


def glife_json(*arguments: object) -> dict[str, Any]:
    return json.loads(subprocess.check_output(glife_command(*arguments, "--json")))


def rows_and_rounds(description: str | None, names: Collection[str]) -> tuple[list[str], int]:
    """Read the command line: which of the rows `names` to measure, and how many times."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(names):
        parser.error(f"there is no row {', '.join(unknown)}")
    return arguments.rows or list(names), arguments.rounds


def with_peak_memory(command: list[str]) -> tuple[str, int]:
    """What a command prints, and the most bytes that it or any one child of it had resident."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed")
    return output, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def require_bgolly() -> None:
    if not shutil.which("bgolly"):
        sys.exit("bgolly is not installed; it comes with Golly")


def verdict(value: float, *, least: float | None = None, most: float | None = None) -> str:
    if least is not None:
        return f"{'meets' if value >= least else 'MISSES'} at least {least:g}"
    if most is not None:
        return f"{'meets' if value <= most else 'MISSES'} at most {most:g}"
    return "no target"
