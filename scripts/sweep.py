#!/usr/bin/env python3
"""Open every pattern file under some folders, and hold each to bgolly.

    scripts/sweep.py /usr/share/golly/Patterns --sample 50

A file must load or be refused with a message. A .cells file must equal the .rle of the same name.
After 100 generations a pattern must be what bgolly makes of it, state for state, unless it has two
states and is over 4096 cells a side. Golly's rule files are used unless GLIFE_RULES names others.
Every file that is not plainly in agreement gets a line. The exit status is 1 if any differs.
"""

import argparse
import logging
import os
import random
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from logging.handlers import BufferingHandler
from pathlib import Path

import glife
from glife.core import family_of
from glife.core.rules.multistate import Generations
from glife.core.rules.two_state import TwoState
from glife.engine import EngineName, engine_names
from glife.formats import READ_EXTENSIONS

GENERATIONS = 100
LARGEST_SIDE = 4096
# Golly 3.3 takes an RLE that starts with one of these for a drawing.
MISREAD_STARTS = (b" ", b"\t", b"\xef\xbb\xbf", b"#P ")
RULE_TABLES = Path("/usr/share/golly/Rules")


def pattern_files(folders: list[Path]) -> list[Path]:
    found = (path for folder in folders for path in (folder, *folder.rglob("*")))
    return sorted(p for p in found if p.is_file() and p.suffix.lower() in READ_EXTENSIONS)


def bgolly_result(
    path: Path, pattern: glife.Pattern, rules: Path
) -> tuple[glife.Pattern, bool] | None:
    """The file's future by bgolly, and whether that keeps its position; None if bgolly fails."""
    # Only macrocell output has a position, and its engines have neither B0 nor quick edges.
    two_state = isinstance(family := family_of(pattern.rule), TwoState)
    placed = not (pattern.topology.bounded or (two_state and pattern.rule.table[0]))
    algorithm = "Generations" if isinstance(family, Generations) else "RuleLoader"
    attempts = [("HashLife", ".mc")] * placed + [("QuickLife", ".rle")] if two_state else []
    with tempfile.TemporaryDirectory() as folder:
        for engine, extension in [*attempts, (algorithm, ".mc")]:
            result = Path(folder, engine + extension)
            options = ["-a", engine, "-s", f"{rules}/", "-o", str(result)]
            last = str(pattern.generation + GENERATIONS)
            command = ["bgolly", "-q", "-q", "-m", last, *options, str(path.resolve())]
            subprocess.run(command, capture_output=True, check=False)
            if result.exists():
                rule = "LifeHistory" if two_state else pattern.rule
                return glife.load(result, rule=rule), extension == ".mc"
    return None


def unzipped(paths: list[Path], folder: Path) -> list[Path]:
    """With the patterns inside each zip too, each beside the zip's rule files."""
    for archive in (path for path in paths if path.suffix == ".zip"):
        with zipfile.ZipFile(archive) as opened:
            for member in opened.infolist():
                if not member.is_dir() and not Path(member.filename).name.startswith("."):
                    member.filename = Path(member.filename).name
                    opened.extract(member, folder / archive.name)
    return paths + pattern_files([folder])


def check(path: Path, engine: EngineName | None = None) -> tuple[str, str]:
    """A verdict on the file, and the reason or the notices that go with it."""
    notices, log = BufferingHandler(capacity=100), logging.getLogger("glife")
    log.addHandler(notices)
    try:
        pattern = glife.load(path)
        said = "; ".join(record.getMessage() for record in notices.buffer)
        return _verdict(path, pattern, engine), said
    except glife.GlifeError as error:
        return "refused", str(error)
    finally:
        log.removeHandler(notices)


def _verdict(path: Path, pattern: glife.Pattern, engine: EngineName | None) -> str:
    twin = path.with_suffix(".rle")
    has_twin = path.suffix == ".cells" and twin.exists()
    if has_twin and glife.load(twin, rule="Life").normalised() != pattern.normalised():
        return "differs from its .rle twin"
    _, _, width, height = pattern.bounds or (0, 0, 0, 0)
    side = max(width, height, pattern.topology.width, pattern.topology.height)
    if side >= LARGEST_SIDE and pattern.rule.states == 2:
        return "loads, too large to compare"
    if path.suffix == ".rle" and path.read_bytes().startswith(MISREAD_STARTS):
        return "loads, but bgolly misreads it"
    rules = path.parent if (path.parent / f"{pattern.rule}.rule").exists() else RULE_TABLES
    if path.suffix == ".zip" or (theirs := bgolly_result(path, pattern, rules)) is None:
        return "loads, but not in bgolly"
    with glife.Universe(pattern, engine=engine) as universe:
        universe.step(GENERATIONS)
        ours = universe.pattern()
    expected, placed = theirs
    same = ours == expected if placed else ours.normalised() == expected.normalised()
    return "agrees" if same else "differs from bgolly"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--sample", type=int, help="check only this many files, chosen at random")
    parser.add_argument("--seed", type=int, default=1, help="for the sample")
    parser.add_argument("--engine", choices=engine_names())
    arguments = parser.parse_args()
    if not shutil.which("bgolly"):
        parser.error("bgolly is not installed; it comes with Golly")
    paths = pattern_files(arguments.folders)
    if arguments.sample:
        paths = random.Random(arguments.seed).sample(paths, min(arguments.sample, len(paths)))
    verdicts: Counter[str] = Counter()
    os.environ.setdefault("GLIFE_RULES", str(RULE_TABLES))
    with tempfile.TemporaryDirectory() as folder:
        for path in unzipped(paths, Path(folder)):
            verdict, detail = check(path, arguments.engine)
            verdicts[verdict] += 1
            if verdict != "agrees" or detail:
                print(verdict, path, detail.replace(str(path), "it"), sep="\t", flush=True)
    for verdict, count in verdicts.most_common():
        print(f"{count:6,} {verdict}")
    return int(any(verdict.startswith("differs") for verdict in verdicts))


if __name__ == "__main__":
    sys.exit(main())
