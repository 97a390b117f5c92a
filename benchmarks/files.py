#!/usr/bin/env python3
"""Time reading and writing a soup's RLE of about 16 MB, beside bgolly. Each is the best of five."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from common import require_bgolly

import glife

SOUP = "soup:4600x4600"
RUNS = 5


def best_seconds(job: Callable[[], object]) -> float:
    """Return the shortest time that the job takes in several runs."""
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def run_bgolly(*arguments: str | os.PathLike[str]) -> None:
    """Have bgolly read a file, and perhaps write it, with no stepping."""
    subprocess.run(["bgolly", "-q", "-q", "-m", "0", *arguments], capture_output=True, check=True)


def main() -> None:
    """Time both programs, and print a line each for reading and writing."""
    require_bgolly()
    soup = glife.load(SOUP, seed=1)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "soup.rle")
        copy = Path(folder, "copy.rle")
        our_write = best_seconds(lambda: soup.save(source))
        our_read = best_seconds(lambda: glife.load(source))
        their_read = best_seconds(lambda: run_bgolly(source))
        their_write = best_seconds(lambda: run_bgolly("-o", copy, source)) - their_read
        if glife.load(copy).normalised() != soup.normalised():
            sys.exit("bgolly's copy of the soup differs from the soup")
        print(f"{SOUP}, {source.stat().st_size / 1e6:.1f} MB of RLE")
    for job, ours, theirs in (("read", our_read, their_read), ("write", our_write, their_write)):
        ratio = f"{ours / theirs:.2f} times"
        print(f"{job:5}  glife {ours:.2f} s   bgolly {theirs:.2f} s   {ratio}")


if __name__ == "__main__":
    main()
