"""Margolus and triangular patterns keep their behaviour wherever glife chooses their place."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import glife
from glife.api.pattern import pattern_of, snapshot_of
from glife.core import Rect, Topology
from glife.core.alignment import aligned_move, is_aligned_move

BILLIARDS = "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15"
TRIANGLES = "R1,C2,S3-5,B4,NL"
RULES = [BILLIARDS, TRIANGLES]
PARITIES = [*itertools.product((0, 1), repeat=2)]


def sample(rule, x=0, y=0, size=(7, 6), **fields):
    """Return seeded cells that reach every side of their rectangle."""
    cells = np.random.default_rng(1).random(size[::-1]) < 0.45
    cells[0, 0] = cells[-1, -1] = True
    return replace(glife.Pattern.from_array(cells, x, y), rule=rule, **fields)


def shape(pattern):
    return pattern.states(pattern.bounds).tolist()


def future(source, **options):
    """Return the shape three generations later."""
    with glife.Universe(source, engine="numpy", **options) as universe:
        universe.step(3)
        return shape(universe.pattern())


@pytest.mark.parametrize("rule", RULES)
def test_a_move_is_aligned_just_if_the_pattern_evolves_the_same(rule):
    start = snapshot_of(sample(rule, generation=1))
    expected = future(pattern_of(start))
    for board, generation, move in itertools.product(("T40,42", "P42,42"), (0, 1), PARITIES):
        target = replace(start, topology=Topology.parse(board), generation=generation)
        is_same = future(pattern_of(target.moved(*move))) == expected
        assert is_aligned_move(*move, start, target) == is_same
        assert future(pattern_of(target.moved(*aligned_move(*move, start, target)))) == expected


@pytest.mark.parametrize("rule", RULES)
def test_a_nudge_goes_two_cells(rule):
    for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        assert aligned_move(dx, dy, sample(rule)) == (2 * dx, 2 * dy)
        assert aligned_move(dx, dy, sample("Life")) == (dx, dy)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("size", [(7, 6), (6, 7)])
def test_flips_and_turns_keep_the_behaviour_and_undo_themselves(rule, size):
    for x, y in PARITIES:
        start = sample(rule, x, y, size, topology="T40,42")
        later = np.array(future(start))
        assert future(start.flipped("x")) == later[:, ::-1].tolist()
        assert future(start.flipped("y")) == later[::-1].tolist()
        assert future(start.rotated(180)) == later[::-1, ::-1].tolist()
        if rule == BILLIARDS:
            assert future(start.rotated(90)) == np.rot90(later, -1).tolist()
        assert start.flipped("x").flipped("x") == start.flipped("y").flipped("y") == start
        assert start.rotated(90).rotated(270) == start
        assert start.rotated(90).extent == start.rotated(90).bounds


@pytest.mark.parametrize("rule", RULES)
def test_normalising_and_changing_the_board_keep_the_behaviour(rule):
    for x, y in PARITIES:
        start = sample(rule, x + 4, y - 8, topology="T42,40", generation=x)
        expected = future(start)
        assert future(start.normalised()) == expected
        assert max(start.normalised().bounds[:2]) <= 1
        assert future(start, edges="infinite") == expected
        assert future(start, size="44x46") == expected
        assert future(start, rule=f"{rule}:P40,42") == expected


def test_a_pattern_with_no_room_to_align_wraps_or_is_refused():
    start = sample(BILLIARDS, 1, 0, (6, 6))
    with glife.Universe(start, edges="wrap", engine="numpy") as universe:
        rolled = [np.roll(start.states(), shift, axis=1).tolist() for shift in (1, -1)]
        assert universe.read().tolist() in rolled
    with pytest.raises(glife.LossError, match="must move by one cell"):
        glife.Universe(start, edges="dead", engine="numpy")


def test_a_soup_fills_its_board():
    cells = glife.soup(30, 30, seed=1)
    assert glife.soup(30, 30, seed=1, rule=f"{BILLIARDS}:P30,30") == cells
    assert glife.load("soup:30x30", seed=1, rule=BILLIARDS, edges="dead") == cells
    with glife.Universe(cells, rule=BILLIARDS, edges="dead", engine="numpy") as universe:
        assert universe.pattern() == cells
        universe.reset("soup:30x30")
        universe.reset(cells)
        assert universe.pattern() == cells


def test_writing_a_pattern_aligns_it_or_refuses():
    start = sample(BILLIARDS, generation=1)
    with glife.Universe(rule=f"{BILLIARDS}:T40,42", engine="numpy") as universe:
        with pytest.raises(glife.LossError, match=r"move it by \(5, 4\)"):
            universe.write(start, 4, 4)
        universe.write(start)
        assert future(universe) == future(start)
        universe.write(start, 10, 10, force=True)
        assert shape(universe.pattern(Rect(10, 10, 7, 6))) == shape(start)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": BILLIARDS, "size": "31x30"}, "sides must be even"),
        ({"rule": BILLIARDS, "edges": "dead"}, "sides must be even"),
        ({"rule": "R5,C2,S33-57,B34-45", "edges": "wrap"}, "at least 10"),
    ],
)
def test_a_board_that_the_rule_cannot_take_is_refused(options, message):
    with pytest.raises(glife.InputError, match=message):
        glife.load("glider", **options)


def test_a_files_board_is_refused_under_a_rule_that_cannot_take_it(tmp_path):
    file = tmp_path / "klein.rle"
    file.write_text("x = 3, y = 1, rule = B3/S23:K20*,20\n3o!")
    with pytest.raises(glife.InputError, match="cannot run on the board :K20"):
        glife.load(file, rule=glife.Rule.parse(BILLIARDS))
    assert glife.load(file, rule=glife.Rule.parse(BILLIARDS), size="20").population == 3


def test_a_move_that_would_change_a_patterns_behaviour_is_refused_unless_forced():
    ball = glife.Pattern.from_states([[1]], "BBM")
    assert ball.moved(4, -2).cells().tolist() == [[4, -2]]
    with pytest.raises(glife.LossError, match=r"move it by \(4, 0\)"):
        ball.moved(3, 0)
    assert ball.moved(3, 0, force=True).cells().tolist() == [[3, 0]]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("board", ["T31,31", "K30*,30", "T0,31"])
def test_a_reset_ignores_a_board_that_the_universe_overrides(rule, board, tmp_path):
    start = sample(f"Life:{board}")
    start.save(tmp_path / "life.rle")
    with glife.Universe(rule=rule, size=(40, 40), engine="numpy") as universe:
        for source in (start, tmp_path / "life.rle"):
            universe.reset(source)
            assert str(universe.topology) == "T40,40"
            assert shape(universe.pattern()) == shape(start)


def test_a_reset_refuses_a_board_that_the_universes_rule_cannot_take():
    with (
        glife.Universe(rule=BILLIARDS, engine="numpy") as universe,
        pytest.raises(glife.InputError, match="cannot run on the board :T31,31"),
    ):
        universe.reset(sample("Life:T31,31"))


def test_a_union_that_would_misalign_the_right_pattern_is_refused():
    left = sample(BILLIARDS)
    assert (left | sample(BILLIARDS, x=20, generation=2)).population == 2 * left.population
    for right in (sample(BILLIARDS, generation=1), sample(f"{BILLIARDS}:T30,32")):
        with pytest.raises(glife.InputError, match="would evolve differently"):
            left | right
        assert (left ^ right).population == 0
