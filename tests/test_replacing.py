"""A command replaces only its own earlier output, and a universe keeps what it was given."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import glife
from glife import LossError, Pattern
from tests.support import GLIDER

pytestmark = pytest.mark.usefixtures("scratch")

RUN = "run glider -g 4 --engine numpy"
WRITING = {
    f"{RUN} -o a.txt": b"Buy milk.\n",
    f"{RUN} -o a.rle": b"x = 1, y = 1\no!\n",
    f"{RUN} -o a.png": (Path(__file__).parent / "formats/fixtures/glider.png").read_bytes(),
    f"{RUN} --stats a.csv": b"day,rain\n1,2\n",
    "convert glider a.cells": b"!Mine\nOO\n",
}


@pytest.mark.parametrize("line", WRITING)
def test_a_command_replaces_its_own_output_and_no_other_file(command, line):
    path, theirs = Path(line.split()[-1]), WRITING[line]
    path.touch()
    command(line)
    command(line)
    ours = path.read_bytes()
    for other in (ours + b"\n", theirs):
        path.write_bytes(other)
        assert f"{path} would be lost" in command(line, 2).err
        assert path.read_bytes() == other
    command(f"{line} --force")
    command(line)
    assert path.read_bytes() == ours


def test_one_writer_does_not_replace_anothers_output(command):
    command("convert acorn a.rle")
    command(f"{RUN} -o a.rle", 2)
    with pytest.raises(LossError, match="not an earlier output of Python"):
        GLIDER.save("a.rle")
    GLIDER.save("a.rle", force=True)
    GLIDER.moved(1, 1).save("a.rle")
    command("convert acorn a.rle", 2)
    assert glife.load("a.rle") == GLIDER.moved(1, 1)


@pytest.mark.parametrize("line", ["run {0} -g 4 --engine numpy -o {1}", "convert {0} {1}"])
@pytest.mark.parametrize("name", ["a.rle", "a.png"])
def test_a_source_is_not_replaced_even_if_the_same_command_wrote_it(command, line, name):
    command(line.format("glider", name))
    before = Path(name).read_bytes()
    assert "being read" in command(line.format(name, f"./{name}"), 2).err
    assert Path(name).read_bytes() == before
    command(line.format(name, name) + " --force")


def test_a_damaged_or_unwritable_record_costs_no_result(command, scratch, monkeypatch):
    monkeypatch.setenv("GLIFE_HOME", str(home := scratch / "home"))
    command("convert glider a.rle")
    (record,) = home.iterdir()
    record.write_bytes(b"damaged " * 200)
    command("convert glider a.rle", 2)
    command("convert glider b.rle")
    command("convert glider b.rle")
    monkeypatch.setenv("GLIFE_HOME", str(scratch / "a.rle" / "home"))
    command("convert glider c.rle")
    assert glife.load("c.rle") == GLIDER


def test_a_run_whose_result_will_not_fit_its_format_is_refused_before_it_starts(command):
    said = command("run soup:8x8 --rule /2/3 -g 1e9 --engine numpy -o a.cells", 2).err
    assert "the 3 states of /2/3" in said
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "given",
    [
        {"rule": "B36/S23:T32,32"},
        {"rule": "HighLife", "size": "32x32"},
        {"rule": glife.Rule.parse("HighLife"), "edges": "wrap"},
    ],
)
def test_reset_keeps_the_rule_and_the_board_that_were_given(given):
    soup = glife.soup(32, 32, seed=2)
    with glife.Universe(glife.soup(32, 32, seed=1), engine="numpy", **given) as made:
        for universe in (made, copy.copy(made), pickle.loads(pickle.dumps(made))):
            for source in ("glider", soup):
                universe.reset(source)
                assert (str(universe.rule), str(universe.topology)) == ("B36/S23", "T32,32")
            universe.write(np.zeros((9, 32), int), -16, -16)
            universe.reset(before := universe.pattern())
            assert universe.pattern() == before == soup.clipped(glife.Rect(-16, -7, 32, 23))
            with pytest.raises(LossError, match="off the board"):
                universe.reset("soup:40x40")
            assert universe.pattern() == before


def test_reset_takes_from_the_pattern_whatever_was_not_given():
    first, second = (Pattern.parse(f"x = 1, y = 1, rule = {r}\no!") for r in ("B2/S:P9", "B1/S:T5"))
    for given, rule in (({}, "B1/S"), ({"rule": "Life"}, "B3/S23")):
        with glife.Universe(first, engine="numpy", **given) as universe:
            universe.reset(second)
            assert (str(universe.rule), str(universe.topology)) == (rule, "T5,5")


@pytest.mark.parametrize("edges", ["wrap", "dead"])
def test_writing_back_what_was_read_of_a_board_changes_nothing(edges):
    with glife.Universe(glife.soup(21, 14, seed=1), edges=edges, engine="numpy") as universe:
        before = universe.pattern()
        universe.write(universe.read())
        with pytest.raises(LossError, match="off the board"):
            universe.write(universe.read(), 0, 0)
        assert universe.pattern() == before
        universe.write([[0, 1]])
        assert universe.read(glife.Rect(0, 0, 2, 1)).tolist() == [[0, 1]]
