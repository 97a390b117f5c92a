#!/usr/bin/env python3
"""Time glife's engines beside lifelib and bgolly on the same files, in turns.

Loading and compiling are left out of all. Each figure is the median of the runs, and the final
populations must be equal. For example:

    benchmarks/speed.py soup acorn --engines cpu,cpu:1,lifelib
"""

import tempfile
from pathlib import Path
from typing import NamedTuple

from columns import PEERS, add_engines_option, in_turns, installed_columns, run_for_time
from common import GOLLY_PATTERNS, Job, Run, argument_parser, glife_json

import glife


class Work(NamedTuple):
    """What one row runs."""

    source: str  # One of GOLLYS_OWN, or anything that `glife.load` takes.
    generations: int  # It is even, because lifelib's tile engine runs two at a time.
    algorithm: str = "QuickLife"  # bgolly's.
    edges: str = "infinite"


WORK = {
    "soup": Work("soup:4096x4096", 1024),
    "settling": Work("soup:4096x4096", 16384),
    "soup-1024": Work("soup:1024x1024", 16384),
    "soup-256": Work("soup:256x256", 4096),
    "acorn": Work("acorn", 5206),  # That is when it settles.
    "acorn-long": Work("acorn", 100_000),
    "torus": Work("soup:4096x4096", 1024, edges="wrap"),
    "metapixel": Work("metapixel", 120),
    "breeder": Work("breeder", 10_000),
    "breeder-hashlife": Work("breeder", 10_000, "HashLife"),
}
GOLLYS_OWN = {
    "metapixel": GOLLY_PATTERNS / "HashLife/metapixel-galaxy.mc.gz",
    "breeder": GOLLY_PATTERNS / "Life/Breeders/breeder.lif",
}


def job_in(folder: Path, work: Work) -> Job:
    """Return the job for `work`, and write its RLE file in `folder` unless that is there."""
    is_plane = work.edges == "infinite"
    name = work.source.replace(":", "-")
    path = folder / (f"{name}.rle" if is_plane else f"{name}-{work.edges}.rle")
    if not path.exists():
        seed = 1 if work.source.startswith("soup:") else None
        source = GOLLYS_OWN.get(work.source, work.source)
        glife.load(source, seed=seed, edges=work.edges).save(path)
    return Job(path, work.generations, work.algorithm, is_plane)


def compare(name: str, job: Job, columns: list[str], rounds: int) -> dict[str, Run]:
    """Print each column's seconds for `job`, and how many times as fast as each peer glife is.

    Return each column's median run.
    """
    columns = [column for column in columns if column != "lifelib" or job.is_life_on_plane]
    print(f"{name}, {job.generations:,} generations", flush=True)
    runs = in_turns(job, columns, rounds, run_for_time)
    titles = {
        "lifelib": "lifelib's HashLife" if job.algorithm == "HashLife" else "lifelib's tiles",
        "bgolly": f"Golly's {job.algorithm}",
    }
    peers = [column for column in columns if column in PEERS]
    for column, run in runs.items():
        line = f"    {titles.get(column, column):24} {run.seconds:9.4f} s"
        for peer in () if column in PEERS else peers:
            line += f"  {runs[peer].seconds / run.seconds:7.2f} times as fast as {titles[peer]}"
        if run.engine and column.startswith("auto"):
            line += f"  (ending on {run.engine})"
        print(line, flush=True)
    return runs


def print_device(columns: list[str]) -> None:
    """Print the name of the OpenGL device, if any of `columns` may use it."""
    if any(column.startswith(("gpu", "auto")) for column in columns):
        print(glife_json("run", "glider", "--engine", "gpu")["device"])


def main() -> None:
    """Measure the rows that the command line names, or all of them."""
    parser = argument_parser(__doc__, WORK)
    add_engines_option(parser, ["cpu", "cpu:1", "gpu", "auto", "lifelib", "bgolly"])
    arguments = parser.parse_args()
    columns = installed_columns(arguments.engines)
    print_device(columns)
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.rows:
            job = job_in(Path(folder), WORK[name])
            compare(name, job, columns, arguments.rounds)


if __name__ == "__main__":
    main()
