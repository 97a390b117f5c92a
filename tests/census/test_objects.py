"""What counts as an object, and that no cell is lost or counted twice."""

import functools
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glife
from glife import Pattern, Rect
from glife.analysis.objects import patches
from glife.analysis.objects.results import shape_at
from glife.core.rules.two_state import TwoState
from tests.support import GLIDER, arranged, evolved, noise

SIDE = 128
RUN_LENGTH = 120  # Every planted period divides this.
PLANTED = {
    *("xs4_33", "xs6_696", "xs5_253", "xs7_2596", "xs6_39c", "xs6_bd", "xs7_178c", "xs9_4aar"),
    *("xs12_g8o653z11", "xs10_32qr", "xs12_raar", "xp2_7", "xp2_7e", "xp2_318c", "xp2_2a54"),
    *("xp3_co9nas0san9oczgoldlo0oldlogz1047210127401", "xp4_37bkic", "xp8_gk2gb3z11"),
    *("xp15_4r4z4r4", "xp30_w33z8kqrqk8zzzw33", "xq4_153", "xq4_6frc", "xq4_27deee6"),
}


def as_it_is(pattern):
    return glife.census(pattern, generations=0)


def counts(census):
    return {found.name or found.apgcode: found.count for found in census.objects}


def slow_cases(*values):
    """Return the values as test parameters that only the slow tier runs."""
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


def reassembled(census):
    """With exclusive or, so that a cell which is in two objects goes missing."""
    parts = [census.rest, *(found.pattern() for found in census.objects)]
    sizes = (len(shape_at(one, n).xs) for one in census.objects for n in range(one.count))
    whole = functools.reduce(operator.xor, parts)
    assert sum(sizes) + census.unsettled == whole.population
    return whole


def neighbours(frames):
    rows = frames + np.roll(frames, 1, -1) + np.roll(frames, -1, -1)
    return rows + np.roll(rows, 1, -2) + np.roll(rows, -1, -2) - frames


def life(frames):
    """On a torus, and with no help from glife."""
    around = neighbours(frames)
    return ((around == 3) | (around + frames == 3)).astype(np.uint8)


@functools.cache
def generations_of(apgcode):
    cells, frames = glife.load(apgcode).to_array(), [np.zeros((SIDE, SIDE), np.uint8)]
    frames[0][48:, 48:][: len(cells), : cells.shape[1]] = cells
    for _ in range(RUN_LENGTH + 30):
        frames.append(life(frames[-1]))
    return np.array(frames)


@pytest.fixture
def small_patches(monkeypatch):
    """So that seams cross everything."""
    monkeypatch.setattr(patches, "MAX_PATCH_CELLS", 20)


PLANTS = st.tuples(
    st.sampled_from(sorted(PLANTED)),
    st.integers(0, 29),  # Its phase.
    st.tuples(st.booleans(), st.sampled_from([1, -1]), st.sampled_from([1, -1])),
    st.tuples(st.integers(0, SIDE - 1), st.integers(0, SIDE - 1)),
    st.booleans(),  # Whether it goes as close to the last as it can.
)


def planted(plants):
    """A torus with all of those that keep clear of each other, and each one's corner."""
    scene, corners, last = np.zeros((RUN_LENGTH + 1, SIDE, SIDE), np.uint8), [], None
    for apgcode, phase, (swap, down, across), (x, y), close in plants:
        frames = generations_of(apgcode)[phase:][: RUN_LENGTH + 1]
        frames = (frames.transpose(0, 2, 1) if swap else frames)[:, ::down, ::across]
        top, left = np.argwhere(frames[0]).min(axis=0)
        for gap in range(3, 20) if close and last else [None]:
            at = (x, y) if gap is None else (last[0] + gap, last[1] + y % 5 - 2)
            moved = np.roll(frames, (at[1] - top, at[0] - left), (1, 2))
            if ((neighbours(scene[:2]) + scene[:2]) * moved[:2]).any():
                continue
            both, touching = scene | moved, (neighbours(scene) + scene) * moved
            if not touching.any() and np.array_equal(life(both[:-1]), both[1:]):
                scene, last = both, at
                corners.append((apgcode, at[0] % SIDE - SIDE // 2, at[1] % SIDE - SIDE // 2))
                break
    board = Pattern.from_array(scene[0], -SIDE // 2, -SIDE // 2)
    return arranged(board, f"B3/S23:T{SIDE},{SIDE}"), corners


@pytest.mark.slow
@settings(max_examples=30)
@given(plants=st.lists(PLANTS, min_size=4, max_size=14))
def test_planted_objects_come_back_exactly(small_patches, plants):
    universe, corners = planted(plants)
    census = as_it_is(universe)
    found = [(one.apgcode, *place) for one in census.objects for place in one.places.tolist()]
    assert sorted(found) == sorted(corners)
    assert (census.unsettled, census.active) == (0, ())
    assert reassembled(census) == universe


@pytest.mark.parametrize(
    "board", [":K140*,100", *slow_cases("", ":T140,100", ":T140+7,100", ":C140,100", ":S140")]
)
def test_ash_is_put_back_together_cell_for_cell(board, monkeypatch):
    with glife.Universe(noise(Rect(-70, -50, 140, 100), 3), rule=f"B3/S23{board}") as universe:
        universe.step(400)
        unsettled = universe.pattern()
    ash = glife.census(unsettled)
    assert ash.unsettled == 0
    assert len(ash.objects) > 4
    later = unsettled.advanced(ash.generation - 400)
    for pattern, census in ((later, ash), (unsettled, as_it_is(unsettled))):
        assert reassembled(census) == pattern
    # Each goes its own way, as it would with nothing else there.
    apart = (evolved(found.pattern(), 7) for found in ash.objects)
    assert functools.reduce(operator.xor, apart) == evolved(later, 7)
    monkeypatch.setattr(patches, "MAX_PATCH_CELLS", 500)
    assert counts(as_it_is(later)) == counts(ash)
    assert reassembled(as_it_is(unsettled)) == unsettled


@pytest.mark.parametrize(
    ("source", "generation", "cells", "gliders", "blocks", "blinkers"),
    [("acorn", 5206, 633, 13, 34, 41), ("r-pentomino", 1103, 116, 6, 8, 4)],
)
def test_methuselahs_leave_what_the_lexicon_says(
    source, generation, cells, gliders, blocks, blinkers
):
    census = glife.census(source)
    assert (census.generation, census.unsettled) == (generation, 0)
    assert reassembled(census).population == cells
    assert [counts(census)[name] for name in ("glider", "block", "blinker")] == [
        *(gliders, blocks, blinkers)
    ]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("2ob2o$2ob2o!", {"block": 2}),
        ("2b3o2$o5bo$o5bo$o5bo2$2b3o!", {"blinker": 4}),
        ("2o$2o$2b2o$2b2o!", {"beacon": 1}),
        ("2o$o$3bo$2b2o!", {"beacon": 1}),
        ("2o$o2bo$2b2o!", {"aircraft carrier": 1}),
        ("2o$obo$b2o$3b2o$3bobo$4b2o!", {"ship-tie": 1}),
        ("bo2bo$o$o3bo$4o!", {"LWSS": 1}),
        ("2b2o$2b2o2$4o$o2bo!", {"block on table": 1}),
    ],
)
def test_only_parts_that_need_each_other_are_one(cells, expected):
    assert counts(as_it_is(Pattern.parse(cells))) == expected


@pytest.mark.parametrize(("cells", "birth"), [("3o2$obo!", 0b111_000_000), ("obo2$3o!", 0b111)])
def test_of_two_neighbours_that_would_each_prevent_a_birth_only_one_is_taken(cells, birth):
    table = ((np.arange(512) & 16 > 0) | (np.arange(512) == birth)).astype(np.uint8)
    census = as_it_is(arranged(Pattern.parse(cells), glife.Rule(TwoState(table.tobytes()))))
    assert sorted(found.pattern().population for found in census.objects) == [1, 4]


# The gallery's other folders have rules that a census refuses, or that do not allow a quarter turn.
FOLDERS = "still-lifes", "oscillators", "spaceships", "other-rules"
CYCLIC = [
    entry
    for entry in glife.gallery()
    if entry.kind in ("still life", "oscillator", "spaceship") and entry.path.parent.name in FOLDERS
]


@pytest.mark.parametrize("entry", CYCLIC, ids=lambda entry: entry.name)
def test_each_of_the_gallerys_objects_is_one_in_any_phase(entry):
    pattern = glife.load(entry.name)
    if pattern.rule.states > 2 or pattern.rule.table[0]:
        with pytest.raises(glife.InputError, match="a census needs"):
            as_it_is(pattern)
        return
    codes = set()
    for phase in {0, entry.period // 3, entry.period - 1}:
        census = as_it_is(evolved(pattern, phase).rotated(90 * phase))
        (found,) = census.objects
        assert (found.kind, found.period, census.unsettled) == (entry.kind, entry.period, 0)
        assert found.count == (4 if entry.name == "honey-farm" else 1)
        assert found.name
        codes.add(found.apgcode)
    assert len(codes) == 1


@pytest.mark.parametrize(("name", "period"), [("relay", 60), ("toad-sucker", 60), ("hectic", 30)])
def test_parts_that_meet_only_later_are_one(name, period):
    for phase in range(0, period, 7):
        census = as_it_is(evolved(glife.load(name), phase))
        assert [(found.period, found.count) for found in census.objects] == [(period, 1)]


def test_a_long_period_is_found_across_an_edge_and_a_seam(small_patches):
    shuttle = glife.load("twin-bees-shuttle").normalised().to_array()
    board = np.zeros((200, 200), np.uint8)
    board[: len(shuttle), : shuttle.shape[1]] = shuttle
    for shift in (-3, -14, -25, 90):
        cells = Pattern.from_array(np.roll(board, (-5, shift), (0, 1)), -100, -100)
        census = as_it_is(arranged(cells, "B3/S23:T200,200"))
        assert counts(census) == {"twin bees shuttle": 1}
        assert census.objects[0].places.tolist() == [[shift % 200 - 100, 95]]


def test_a_field_of_oscillators_is_not_taken_for_chaos_too_large_for_a_long_pass():
    one = glife.load("twin-bees-shuttle").normalised().to_array(Rect(0, 0, 40, 26))
    census = as_it_is(Pattern.from_array(np.tile(one, (60, 40))))
    assert (counts(census), census.unsettled) == ({"twin bees shuttle": 2400}, 0)


def test_what_is_active_is_unsettled_and_its_neighbours_are_not():
    chaos = glife.load("r-pentomino").normalised()
    census = as_it_is(
        chaos | glife.load("block").moved(12, 0) | chaos.moved(500, 300) | GLIDER.moved(0, 50)
    )
    assert (counts(census), census.unsettled) == ({"block": 1, "glider": 1}, 10)
    assert census.active == (Rect(0, 0, 3, 3), Rect(500, 300, 3, 3))
    assert census.rest == chaos | chaos.moved(500, 300)


@pytest.mark.parametrize("cells", ["2o$o!", "o!", "2o$2o$2bo!", "4o!", "2o2bo$2o2bo$4bo!"])
def test_what_only_becomes_an_object_is_none_yet(cells):
    census = as_it_is(pattern := Pattern.parse(cells))
    assert (census.objects, census.rest) == ((), pattern)


def test_a_still_life_is_none_while_it_eats_something():
    census = as_it_is(meal := Pattern.parse("2bo$2obo$2o$2bo!"))
    assert evolved(meal, 4) == evolved(meal, 5) == evolved(meal, 4) & meal != Pattern()
    assert (census.objects, census.rest) == ((), meal)


def test_a_dying_spark_is_no_part_of_the_object_beside_it():
    census = as_it_is(Pattern.parse("2o3bo$2o!"))
    assert (counts(census), census.unsettled) == ({"block": 1}, 1)


def test_a_fresh_soup_is_all_unsettled():
    census = as_it_is(soup := glife.soup(700, 500, seed=1))
    assert (census.objects, census.unsettled) == ((), soup.population)
    assert census.active == (soup.bounds,)


def test_what_leans_on_a_wall_is_no_object_and_is_not_active():
    table = Pattern.parse("4o$o2bo!").moved(0, -10)
    census = glife.census(arranged(table | glife.load("block"), "B3/S23:P20,20"))
    assert (census.generation, counts(census)) == (0, {"block": 1})
    assert (census.unsettled, census.active) == (6, ())


def test_what_goes_round_a_torus_is_no_object_but_has_settled(caplog):
    stripes = np.zeros((12, 12), np.uint8)
    stripes[::2] = 1
    census = glife.census(arranged(Pattern.from_array(stripes, -6, -6), "B3/S23:T12,12"))
    assert (census.generation, census.objects, census.unsettled) == (0, (), 72)
    assert "the whole board repeats" in caplog.text


@pytest.mark.parametrize("side", [5, 8, 9])
def test_a_glider_on_a_tiny_torus_is_one_wherever_it_is(side):
    torus = arranged(GLIDER.moved(-1, -1), f"B3/S23:T{side},{side}")
    for generation in range(0, 4 * side, 3):
        census = as_it_is(now := evolved(torus, generation))
        assert counts(census) == {"glider": 1}
        assert reassembled(census) == now


def test_objects_far_out_and_far_apart_have_exact_places():
    far = 2**50 - 10
    census = as_it_is(GLIDER.moved(-far, 7) | GLIDER.moved(far, -far) | GLIDER.moved(2**33, 7))
    assert census.objects[0].places.tolist() == [[far, -far], [-far, 7], [2**33, 7]]


@pytest.mark.parametrize(
    "rule", ["B36/S23", "B3678/S34678", "B2-a/S12", "B2/S34H", "B2/S013V", "B35/S23"]
)
def test_under_other_rules_every_object_is_what_identify_says_it_is(rule):
    ash = evolved(arranged(noise(Rect(-40, -40, 80, 80), 5, 0.2), f"{rule}:T200,200"), 150)
    census = as_it_is(ash)
    assert reassembled(census) == ash
    assert len(census.objects) > 2
    for found in census.objects[:3] + census.objects[-3:]:
        alone = glife.identify(found.pattern(0), engine="numpy", generations=found.period + 1)
        assert (alone.kind, alone.period) == (found.kind, found.period)
        assert alone.apgcode in (found.apgcode, None)


def test_cells_that_a_rule_ignores_do_not_join_objects():
    dots = Pattern.parse("x = 2, y = 2, rule = B3/S0V\no$bo!")
    assert counts(as_it_is(dots)) == {"xs1_1": 2}


def test_a_rule_with_no_symmetry_keeps_turned_shapes_apart():
    table = np.zeros(512, np.uint8)
    table[np.arange(512) & 32 > 0] = 1  # Each cell takes the state of the one to its left.
    rule = glife.Rule(TwoState(table.tobytes()))
    census = as_it_is(arranged(Pattern.parse("2o5bo$7bo!"), rule))
    assert counts(census) == {"xq1_11": 1, "xq1_1": 2}


def test_a_rule_that_explodes_is_given_up_on(caplog):
    census = glife.census(arranged(noise(Rect(0, 0, 30, 30), 1), "B2/S"))
    assert census.unsettled > 2**17
    assert f"had not settled by generation {census.generation:,}" in caplog.text


@pytest.mark.parametrize("phase", range(4))
def test_still_lifes_that_prevent_an_oscillators_sparks_are_part_of_it_in_every_phase(phase):
    oscillator = Pattern.parse(
        "x = 27, y = 27, rule = B2c3-eiqy4ez6an7/S2-e3-cy4cei5jk6e\n"
        "13bo$12bobo$11bo3bo$12bobo$13bo4$10bobobobo2$8bobobobobobo$2bo21bo$bobo4bobo5bobo4bobo$"
        "o3bo17bo3bo$bobo4bobo5bobo4bobo$2bo21bo$8bobobobobobo2$10bobobobo4$13bo$12bobo$11bo3bo$"
        "12bobo$13bo!"
    )
    census = glife.census(oscillator.advanced(phase), generations=0)
    assert [(found.period, found.count) for found in census.objects] == [(4, 1)]
