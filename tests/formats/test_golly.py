"""Golly's command-line program opens what we write, and places what we read where we do."""

import math
import random
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import glife
from scripts import sweep
from tests.formats.samples import FIXTURES

GOLLYS_PATTERNS = Path("/usr/share/golly/Patterns")
GOLLYS_LIFE_PATTERNS = GOLLYS_PATTERNS / "Life"
# One holds only a script, and the other several patterns, which are checked one by one.
ZIPS_THAT_ARE_NO_PATTERN = "unit-fraction-orthogonal-spaceships.zip", "Flow6.zip"


def through_golly(path, folder):
    assert shutil.which("bgolly"), "install golly, or run scripts/test"
    copy = folder / "golly.mc"
    command = ["bgolly", "-a", "HashLife", "-m", "0", "-o", copy, path]
    subprocess.run(command, check=True, capture_output=True)
    return glife.load(copy)


@pytest.mark.parametrize("extension", [".rle", ".mc", ".rle.gz", ".mc.gz"])
@pytest.mark.parametrize("rule", ["B36/S23", "B2-a/S12:T300+5,200", "B3/S23:K300*,200"])
def test_golly_opens_our_files(extension, rule, tmp_path):
    soup = glife.load("soup:90x70", seed=1, rule=rule).moved(-60, 17)
    replace(soup, generation=7, comments=("3o$" * 9000,)).save(path := tmp_path / f"a{extension}")
    again = through_golly(path, tmp_path)
    assert again == soup
    assert (again.rule, again.topology, again.generation) == (soup.rule, soup.topology, 7)


@pytest.mark.parametrize("extension", [".cells", ".lif"])
def test_golly_opens_our_plain_files(extension, tmp_path):
    soup = glife.load("soup:90x70", seed=1).normalised()
    soup.save(path := tmp_path / f"a{extension}")
    assert through_golly(path, tmp_path) == soup


@pytest.mark.parametrize("name", ["placed.rle", "marked.rle", "blocks.lif", "glider.mcl"])
def test_fixtures_lie_where_golly_puts_them(name, tmp_path):
    assert through_golly(FIXTURES / name, tmp_path) == glife.load(FIXTURES / name)


def test_a_sample_of_gollys_own_files():
    files = sweep.pattern_files([GOLLYS_LIFE_PATTERNS])
    assert files, "install golly, or run scripts/test"
    small = [path for path in files if path.suffix != ".zip" and path.stat().st_size < 2000]
    sample = random.Random(1).sample(small, 30)
    assert disagreements(sample, "numpy") == {}


def disagreements(files, engine):
    """Return the verdict on each file that does not agree with bgolly after 100 generations."""
    assert files, "install golly, or run scripts/test"
    verdicts = {path.name: sweep.check(path, engine)[0] for path in files}
    return {name: verdict for name, verdict in verdicts.items() if verdict != "agrees"}


def test_gollys_small_long_range_wolfram_and_von_neumann_files():
    folders = "Larger-than-Life", "Self-Rep/JvN", "HashLife/wolfram22.mc"
    files = sweep.pattern_files([GOLLYS_PATTERNS / folder for folder in folders])
    small = [path for path in files if path.suffix != ".zip" and path.stat().st_size < 5000]
    assert disagreements(small, "cpu") == {}


@pytest.mark.slow
def test_every_one_of_gollys_patterns(tmp_path, monkeypatch):
    monkeypatch.setenv("GLIFE_RULES", str(sweep.RULE_TABLES))
    monkeypatch.setattr(sweep, "MAX_SIDE_CELLS", math.inf)
    files = sweep.pattern_files([GOLLYS_PATTERNS])
    zips = [path for path in files if path.suffix == ".zip"]
    for path in zips:
        if path.name not in ZIPS_THAT_ARE_NO_PATTERN:
            assert glife.load(path).bounds
    unzipped = [path for path in files if path not in zips] + sweep.extract_zips(zips, tmp_path)
    assert disagreements(unzipped, None) == {}


@pytest.mark.parametrize("board", ["P30,31", "T31,30", "T30,6", "P0,33"])
@pytest.mark.parametrize(
    "start", ["x = 7, y = 4", "x = 8, y = 5", "#CXRLE Pos=-3,-5\nx = 7, y = 4"]
)
def test_a_long_range_file_lies_where_golly_puts_it(board, start, tmp_path):
    """The cells never die, and grow to the edges, so a wrong place would give other cells."""
    path = tmp_path / "a.rle"
    path.write_text(f"{start}, rule = R5,C0,M0,S0..96,B3..5,NC:{board}\nbo$3o2b2o2$2o3bo!\n")
    assert disagreements([path], "cpu") == {}


def test_gollys_wireworld_tables_are_wireworld():
    text = (GOLLYS_PATTERNS / "WireWorld/gate-AND.mcl").read_text()
    assert str(glife.Pattern.parse(text.replace("#GOLLY", "#D")).rule) == "WireWorld"
