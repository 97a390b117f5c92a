"""Every family saves and reopens in every format that carries a rule, and then evolves the same."""

import itertools
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import glife
from glife import Pattern
from tests.families.test_alignment import BILLIARDS, PARITIES, TRIANGLES, future, sample, shape

CRITTERS = "M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0"
LOPSIDED_MAP = "MAP" + "AbC0bo" * 14 + "AA"
TWO_STATE_RULES = [
    "R5,C0,M1,S34..58,B34..45,NM",
    "R2,C2,S4,6-9,B1,7-8,11",
    "R2,C2,S,B",
    *(f"R2,C2,S2-4,B3,N{letter}" for letter in "#*+2"),
    "R1,C2,S1-2,B2,N@5a",
    "R1,C2,S3-12,B5-9,NW123421a23H",
    "R2,C2,S2,B3,N#|R2,C2,S3,B4,N#",
    "R2,C2,S2-4,B0-3",
    "R30,C2,S4,B3,NW" + "01" * 61**2,
    TRIANGLES,
    BILLIARDS,
    CRITTERS,
    "M0,1,1,1,0,0,1,1,0,9,10,11,12,13,14,15|" + BILLIARDS,
    "W110",
    "B2o/S2m34H",
    "B3/S23|B36/S125",
    f"{LOPSIDED_MAP}|{LOPSIDED_MAP.replace('C', 'D')}",
]
MULTISTATE_RULES = [
    "R2,C5,S4-9,B5-8,NB",
    "R1,C4,S3-12,B5-9,NW123421a23,0121",
    "R2/T4/C5/NN",
    "LifeInvestigator",
    "345/2/4|34/2/4",
    "JvN29",
]


def short(value):
    return str(value)[:40]


def reopened(pattern, path):
    pattern.save(path, force=False)
    return glife.load(path)


@pytest.mark.parametrize("rule", TWO_STATE_RULES, ids=short)
def test_a_two_state_rule_reopens_in_every_format(rule, tmp_path):
    for board, extension in itertools.product(
        ("", ":T62,64"), ["rle", "mc", "cells", "txt", "lif", "png"]
    ):
        pattern = sample(rule + board, -3, 4)
        again = reopened(pattern, tmp_path / f"a.{extension}")
        assert (again.rule, again.topology) == (pattern.rule, pattern.topology)
        assert shape(again) == shape(pattern)
    assert "o" in pattern.to_text().splitlines()[-1]
    assert "*" in pattern.to_text("mc").rpartition("#")[2].partition("\n")[2]


@pytest.mark.parametrize("rule", MULTISTATE_RULES)
def test_a_multistate_rule_reopens_or_is_refused(rule, tmp_path):
    pattern = replace(Pattern.from_states([[1, 3], [2, 0]], rule, -3, 4), generation=7)
    for extension in ("rle", "mc"):
        again = reopened(pattern, tmp_path / f"a.{extension}")
        assert (again, again.rule, again.generation) == (pattern, pattern.rule, 7)
    with pytest.raises(glife.LossError, match="states"):
        pattern.to_text("cells")


@pytest.mark.parametrize("rule", [CRITTERS, TRIANGLES])
@pytest.mark.parametrize("board", ["", "P22,20", "T22,20"])
def test_odd_places_and_generations_keep_their_behaviour(rule, board, tmp_path):
    for x, y in PARITIES:
        pattern = sample(rule, x, y, topology=board)
        for extension in ("cells", "txt", "png"):
            assert future(reopened(pattern, tmp_path / f"a.{extension}")) == future(pattern)
        assert reopened(pattern, tmp_path / "a.lif") == pattern
        for generation, extension in itertools.product((0, 5), ("rle", "mc")):
            later = replace(pattern, generation=generation)
            again = reopened(later, tmp_path / f"a.{extension}")
            assert (again, again.generation) == (later, generation)


def test_a_tube_keeps_its_blocks(tmp_path):
    for x, width in itertools.product((0, 1), (5, 6, 7, 8)):
        pattern = sample(CRITTERS, x, 0, (width, 4), topology="T0,22")
        assert future(reopened(pattern, tmp_path / "a.cells")) == future(pattern)


@pytest.mark.parametrize("extension", ["cells", "txt", "lif"])
def test_an_odd_generation_is_refused_where_it_would_be_lost(extension):
    for rule in (CRITTERS, "B3/S23|B36/S125"):
        with pytest.raises(glife.LossError, match="odd generation"):
            sample(rule, generation=1).to_text(extension)


@pytest.mark.parametrize("kind", "PT")
@pytest.mark.parametrize("size", [(6, 8), (6, 3), (3, 8), (5, 7)])
def test_a_full_board_reopens_in_an_odd_generation(kind, size):
    pattern = sample(BILLIARDS, -3, -4, size, topology=f"{kind}6,8", generation=1)
    text = pattern.to_text()
    assert Pattern.parse(text) == pattern
    if kind == "T":  # The header is no larger than the torus.
        width, height = (int(field[4:]) for field in text.splitlines()[1].split(", ")[:2])
        assert width <= 6
        assert height <= 8


@pytest.mark.parametrize("board", ["", ":T22,20", ":P20,22"])
def test_the_first_blocks_start_at_the_corner_whatever_the_position(board):
    """A lone ball crosses its block, so the one in a block's top-right cell goes down and left."""
    for (x, y), generation in itertools.product(PARITIES, (0, 1)):
        header = f"#CXRLE Pos={x},{y} Gen={generation}\nx = 2, y = 1, rule = {BILLIARDS}{board}"
        ball = Pattern.parse(f"{header}\nbo!")
        assert ball.generation == generation
        with glife.Universe(ball, engine="numpy") as universe:
            universe.step()
            assert (universe.pattern().cells() - ball.cells()).tolist() == [[-1, 1]]


def test_a_saved_file_has_the_margin_that_aligns_its_corner():
    ball = replace(Pattern.from_cells([(5, 3)]), rule=BILLIARDS)
    assert ball.to_text() == f"#CXRLE Pos=4,2\nx = 2, y = 2, rule = {BILLIARDS}\n$bo!\n"
    assert replace(ball, generation=1).to_text().endswith("\no!\n")


def test_a_full_torus_wraps_to_align_its_corner():
    text = f"#CXRLE Gen=1\nx = 4, y = 2, rule = {BILLIARDS}:T4,2\n2obo$o!"
    cells = Pattern.parse(text).states(glife.Rect(-2, -1, 4, 2))
    rolled = [np.roll([[1, 1, 0, 1], [1, 0, 0, 0]], (1, dx), (0, 1)).tolist() for dx in (1, -1)]
    assert cells.tolist() in rolled
    with pytest.raises(glife.LossError, match="must move by one cell"):
        Pattern.parse(text.replace(":T", ":P"))


@pytest.mark.parametrize("rule", [CRITTERS, TRIANGLES])
@pytest.mark.parametrize("extension", ["rle", "mc", "cells"])
def test_another_board_in_the_rule_option_keeps_the_behaviour(rule, extension, tmp_path):
    for (x, y), board in itertools.product(PARITIES, ("", ":T42,40")):
        pattern = sample(rule + board, x, y)
        pattern.save(path := tmp_path / f"a.{extension}")
        for other in ("", ":P44,46", ":T46,46"):
            assert future(glife.load(path, rule=rule + other)) == future(pattern)


@pytest.mark.parametrize(
    "rule",
    [
        "R2,C2,S2-4,B3,N#",
        "R2,C2,S2-4,B3,N*",
        "MS,D0;8;4;3;2;5;9;7;1;6;10;11;12;13;14;15",
        "s2m34b2oh",
        "R20,C2,S4,B3,N@" + "b0" * 210,
        "R20,C2,S4,B3,NW" + "01" * 41**2,
    ],
    ids=short,
)
@pytest.mark.parametrize(
    "template",
    [
        "x = 3, y = 2, rule = {} # a comment\n3o$obo!",
        "x = 3, y = 2, rule = {}, h = 0\n3o$obo!",
        "x = 3, y = 2, rule = {} 3o$obo!",
        "rule = {}, x = 3, y = 2\n3o$obo!",
        "#C Rule: {}\nx = 3, y = 2\n3o$obo!",
        "Try this:\n[code]x = 3, y = 2, rule = {}\n3o$obo![/code]",
        "> x = 3, y = 2, rule = {}\r\n> 3o$obo!",
        "A small board\n**Rule: {}**\n1,1,1\n1,0,1\n",
    ],
)
def test_a_rule_is_read_whole_from_posted_text(rule, template):
    pattern = Pattern.parse(template.format(rule))
    assert pattern.rule == glife.Rule.parse(rule)
    assert shape(pattern) == [[1, 1, 1], [1, 0, 1]]


def test_the_longest_rule_reopens_from_a_zip(tmp_path):
    pattern = sample("R500,C2,S4,B3,NW" + "01" * 1001**2)
    for extension in ("rle", "mc", "cells", "txt", "lif", "png"):
        pattern.save(path := tmp_path / f"a.{extension}")
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.write(path, path.name)
        again = glife.load(tmp_path / "a.zip")
        assert (again, again.rule) == (pattern, pattern.rule)


def test_a_wrapped_rule_is_refused_for_its_missing_digits():
    with pytest.raises(glife.InputError, match="takes 25 or 50 hex digits, not 20"):
        Pattern.parse(f"x = 3, y = 1, rule = R2,C2,S4,B3,NW{'1' * 20}\n11111\n3o!")


def test_a_short_side_is_lengthened_as_in_golly():
    text = "#CXRLE Pos=-5,0\nx = 12, y = 1, rule = R5,C0,M1,S34..58,B34..45,NM:T4,0\n12o!"
    pattern = Pattern.parse(text)
    assert (str(pattern.topology), pattern.population) == ("T10,10", 10)


def test_a_board_that_would_reopen_as_another_is_not_saved():
    pattern = sample(glife.Rule.parse("Bosco"), -3, -3, topology="T8,8")
    with pytest.raises(glife.InputError, match="at least 10"):
        pattern.to_text()
