"""Golly's command-line program opens what we write, and places what we read where we do."""

import random
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import glife
from scripts import sweep
from tests.formats.samples import FIXTURES

GOLLYS_LIFE_PATTERNS = Path("/usr/share/golly/Patterns/Life")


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
    verdicts = {path.name: sweep.check(path, "numpy")[0] for path in sample}
    assert {name: verdict for name, verdict in verdicts.items() if verdict != "agrees"} == {}
