#!/usr/bin/env python3
"""Time `glife run` beside bgolly on the same files, in turns. Loading is left out of both.

Each figure is the median of the rounds, and the final populations must be equal.
"""

import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from common import GOLLY_PATTERNS, GOLLY_RULES, glife_json, require_bgolly, rows_and_rounds, verdict

import glife


class Work(NamedTuple):
    source: str
    generations: int
    least: float | None  # How many times as fast as bgolly glife is meant to be.
    algorithm: str = "QuickLife"


WORK = {
    "soup": Work("soup", 1024, 4),
    "torus": Work("torus", 1024, 30),
    "settling": Work("soup", 16384, 1.5),
    "metapixel": Work("metapixel", 120, 4),
    "breeder": Work("breeder", 10_000, 1),
    "acorn": Work("acorn", 100_000, None),
    "breeder-hashlife": Work("breeder", 10_000, None, "HashLife"),
}
GOLLYS_OWN = {
    "metapixel": "HashLife/metapixel-galaxy.mc.gz",
    "breeder": "Life/Breeders/breeder.lif",
}


def write_source(name: str, path: Path) -> None:
    if name in GOLLYS_OWN:
        source = GOLLY_PATTERNS / GOLLYS_OWN[name]
        command = ["bgolly", "-a", "HashLife", "-m", "0", "-o", str(path), str(source)]
        subprocess.run(command, capture_output=True, check=True)
    elif name == "acorn":
        glife.load("acorn").save(path)
    else:
        edges = "wrap" if name == "torus" else "infinite"
        glife.load("soup:4096x4096", seed=1, edges=edges).save(path)


def source_in(folder: Path, work: Work) -> Path:
    if not (path := folder / f"{work.source}.rle").exists():
        write_source(work.source, path)
    return path


def bgolly(path: Path, work: Work) -> tuple[float, int]:
    """Seconds and the population, from the timestamps round one big step."""
    count = str(work.generations)
    algorithm = ["-a", work.algorithm, "-s", f"{GOLLY_RULES}/"]
    command = ["bgolly", *algorithm, "-M", "4096", "-b", "-m", count, "-i", count, str(path)]
    said = subprocess.check_output(command, text=True)
    # It stamps a generation, and then that generation's population once it has counted it.
    stamps = re.findall(r"^([0-9.e+-]+) (?:pop )?([0-9,]+)", said, re.MULTILINE)
    return float(stamps[-2][0]) - float(stamps[1][0]), int(stamps[-1][1].replace(",", ""))


def compare(name: str, work: Work, path: Path, rounds: int, engine: str = "gpu") -> None:
    ours, theirs = [], []
    for _ in range(rounds):
        seconds, population = bgolly(path, work)
        result = glife_json("run", path, "-g", work.generations, "--engine", engine)
        if result["population"] != population:
            sys.exit(f"{name}: glife has {result['population']} cells, bgolly {population}")
        ours.append(result["seconds"])
        theirs.append(seconds)
    mine, peers = statistics.median(ours), statistics.median(theirs)
    print(
        f"{name:17} glife {mine:7.3f} s   {work.algorithm:9} {peers:7.3f} s   "
        f"{peers / mine:6.2f} times as fast   {verdict(peers / mine, least=work.least)}",
        flush=True,
    )


def main() -> None:
    rows, rounds = rows_and_rounds(__doc__, WORK)
    require_bgolly()
    print(glife_json("run", "glider", "--engine", "gpu")["device"])
    with tempfile.TemporaryDirectory() as folder:
        for name in rows:
            compare(name, WORK[name], source_in(Path(folder), WORK[name]), rounds)


if __name__ == "__main__":
    main()
