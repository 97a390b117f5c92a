#!/usr/bin/env python3
"""Open every pattern file under some folders, and compare each with bgolly.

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
from glife.core.rules.long_range import LargerThanLife
from glife.core.rules.multistate import Generations
from glife.core.rules.two_state import TwoState
from glife.engine import EngineName, engine_names
from glife.formats import READ_EXTENSIONS

GENERATIONS = 100
MAX_SIDE_CELLS = 4096
# Golly 3.3 takes an RLE that starts with one of these for a drawing.
MISREAD_STARTS = (b" ", b"\t", b"\xef\xbb\xbf", b"#P ")
RULE_TABLES = Path("/usr/share/golly/Rules")  # Golly's own rule files.


def pattern_files(folders: list[Path]) -> list[Path]:
    """Return every file under these folders whose extension glife reads, in order."""
    paths = (path for folder in folders for path in (folder, *folder.rglob("*")))
    return sorted(
        path for path in paths if path.is_file() and path.suffix.lower() in READ_EXTENSIONS
    )


def extract_zips(paths: list[Path], folder: Path) -> list[Path]:
    """Unzip any zip files into `folder`. Return their patterns, each beside its rule files."""
    for archive in (path for path in paths if path.suffix == ".zip"):
        with zipfile.ZipFile(archive) as opened:
            for member in opened.infolist():
                if not member.is_dir() and not Path(member.filename).name.startswith("."):
                    member.filename = Path(member.filename).name
                    opened.extract(member, folder / archive.name)
    return pattern_files([folder])


def _algorithms_to_try(pattern: glife.Pattern) -> list[tuple[str, str]]:
    """Return bgolly's algorithms that may run the pattern, each with its output's extension."""
    family = family_of(pattern.rule)
    # A Larger than Life rule of range 1 is of another family to glife.
    long_range = "Larger than Life", ".rle"
    if isinstance(family, LargerThanLife):
        return [long_range]
    if isinstance(family, Generations):
        return [("Generations", ".mc"), long_range]
    if not isinstance(family, TwoState):
        return [("RuleLoader", ".mc"), ("JvN", ".mc")]
    attempts = [("QuickLife", ".rle"), ("RuleLoader", ".mc"), long_range]
    # Only macrocell output has a position, and its engines have neither B0 nor quick edges.
    return (
        attempts if pattern.topology.bounded or family.has_b0 else [("HashLife", ".mc"), *attempts]
    )


def run_bgolly(
    path: Path, pattern: glife.Pattern, rules_folder: Path
) -> tuple[glife.Pattern, bool] | None:
    """Run the file, which glife read as `pattern`, in bgolly.

    Return the result and whether it has its true position, or None if bgolly fails.
    """
    with tempfile.TemporaryDirectory() as folder:
        for algorithm, extension in _algorithms_to_try(pattern):
            result = Path(folder, algorithm + extension)
            options = ["-a", algorithm, "-s", f"{rules_folder}/", "-o", str(result)]
            last_generation = str(pattern.generation + GENERATIONS)
            command = ["bgolly", "-q", "-q", "-m", last_generation, *options, str(path.resolve())]
            subprocess.run(command, capture_output=True, check=False)
            if result.exists():
                is_two_state = isinstance(family_of(pattern.rule), TwoState)
                rule = "LifeHistory" if is_two_state else pattern.rule
                return glife.load(result, rule=rule), extension == ".mc"
    return None


def check(path: Path, engine: EngineName | None = None) -> tuple[str, str]:
    """Return a verdict on the file, and the error or the warnings that go with it."""
    handler = BufferingHandler(capacity=100)
    log = logging.getLogger("glife")
    log.addHandler(handler)
    try:
        pattern = glife.load(path)
        warnings = "; ".join(record.getMessage() for record in handler.buffer)
        return _compare(path, pattern, engine), warnings
    except glife.GlifeError as error:
        return "refused", str(error)
    finally:
        log.removeHandler(handler)


def _compare(path: Path, pattern: glife.Pattern, engine: EngineName | None) -> str:
    """Compare a file that loaded with its .rle twin and with bgolly, and return the verdict."""
    twin = path.with_suffix(".rle")
    has_twin = path.suffix == ".cells" and twin.exists()
    if has_twin and glife.load(twin, rule="Life").normalised() != pattern.normalised():
        return "differs from its .rle twin"
    _, _, width, height = pattern.bounds or (0, 0, 0, 0)
    side = max(width, height, pattern.topology.width, pattern.topology.height)
    if side >= MAX_SIDE_CELLS and pattern.rule.states == 2:
        return "loads, too large to compare"
    if path.suffix == ".rle" and path.read_bytes().startswith(MISREAD_STARTS):
        return "loads, but bgolly misreads it"
    rules_folder = path.parent if (path.parent / f"{pattern.rule}.rule").exists() else RULE_TABLES
    theirs = None if path.suffix == ".zip" else run_bgolly(path, pattern, rules_folder)
    if theirs is None:
        return "loads, but not in bgolly"
    with glife.Universe(pattern, engine=engine) as universe:
        universe.step(GENERATIONS)
        ours = universe.pattern()
    expected, has_position = theirs
    if path.suffix == ".rle" and path.read_bytes().find(b"#CXRLE") > 0:
        has_position = False  # Golly ignores a position that is below other comments.
    is_same = ours == expected if has_position else ours.normalised() == expected.normalised()
    return "agrees" if is_same else "differs from bgolly"


def main() -> int:
    """Check the files, print the verdicts, and return the exit status."""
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
        for path in paths + extract_zips(paths, Path(folder)):
            verdict, detail = check(path, arguments.engine)
            verdicts[verdict] += 1
            if verdict != "agrees" or detail:
                print(verdict, path, detail.replace(str(path), "it"), sep="\t", flush=True)
    for verdict, count in verdicts.most_common():
        print(f"{count:6,} {verdict}")
    return int(any(verdict.startswith("differs") for verdict in verdicts))


if __name__ == "__main__":
    sys.exit(main())
