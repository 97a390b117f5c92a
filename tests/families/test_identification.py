"""Repeats, identification and the census under every family of rules."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import glife
from glife import InputError, Rect, Rule, Universe
from glife.analysis import Repeat, description, find_repeat, identify
from glife.analysis.identification import format_speed
from glife.analysis.motion import FreeFlight
from glife.analysis.symmetries import lattice_symmetries
from glife.analysis.trends import Trend, look_ahead_generations
from glife.api import pattern_of, snapshot_of
from glife.core import Snapshot, family_of, parse_rule
from glife.core.planes import from_coordinates
from glife.engine.reference import ReferenceEngine
from glife.sources.gallery import shipped_entries
from glife.system.tasks import ignore_progress
from tests.support import GLIDER, evolved

GOLLYS_BUGS = Path("/usr/share/golly/Patterns/Larger-than-Life")
BOSCO = "R5,C0,M1,S34..58,B34..45,NM"
BILLIARDS = "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15"
CRITTERS = "M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0"
JITTERBUGS = "R4,C0,M1,S24..38,B22..31,NM"
HEXAGONAL = "B2o/S2m34H"
ALTERNATING = "B3/S23|B38/S238"
# Each cell copies the one that is two to its right.
SLIDE_LEFT = "R2,C2,S1,B1,NW" + "0" * 14 + "1" + "0" * 10
# Each triangle copies the one across its horizontal side, and so goes there and back.
SWAP_TRIANGLES = "R1,C2,S1,B1,NW010000000L"
# Each triangle copies the one to its right, which points the other way.
SLIDE_TRIANGLES = "R1,C2,S1,B1,NW000001000L"


def cells_under(rule_text, positions, generation=0, states=1):
    """Return a pattern with cells at exactly these positions."""
    xs, ys = np.array(positions, np.int64).T
    cells = from_coordinates(xs, ys, np.full(len(xs), states, np.uint8))
    return pattern_of(Snapshot(cells, *parse_rule(rule_text), generation))


def identified(pattern, generations=600):
    return identify(pattern, generations=generations, engine="numpy")


def motion_of(found):
    return found.kind, found.period, found.displacement, found.speed


def positions_of(pattern):
    return set(map(tuple, pattern.cells().tolist()))


def square(x, y, side):
    return [*itertools.product(range(x, x + side), range(y, y + side))]


@pytest.mark.parametrize("generation", [0, 1])
@pytest.mark.parametrize("board", ["", ":T10,6", ":T8,8", ":T0,6"])
@pytest.mark.parametrize("position", square(-3, -3, 2))
def test_a_lone_billiard_ball_is_a_spaceship_at_the_speed_of_light(position, board, generation):
    ball = cells_under(BILLIARDS + board, [position], generation)
    origin = np.array(ball.topology.parity_origin)
    heading = tuple((1 - 2 * ((position - origin + generation) % 2)).tolist())
    found = identified(ball)
    assert motion_of(found) == ("spaceship", 1, heading, "c diagonal")
    assert (found.apgcode, found.heat) == ("xq1_1", 2)


def test_a_shape_that_comes_back_unaligned_has_not_repeated():
    # Under this rule a lone cell goes round its block, so each step would seem to be a ship's.
    turning = "M0,2,8,3,1,5,6,7,4,9,10,11,12,13,14,15"
    assert motion_of(identified(cells_under(turning, [(0, 0)]))) == ("oscillator", 4, None, None)
    found = identified(cells_under(SWAP_TRIANGLES, [(0, 0)]))
    assert motion_of(found) == ("oscillator", 2, None, None)
    found = identified(cells_under(SLIDE_TRIANGLES, [(0, 0)]))
    assert motion_of(found) == ("spaceship", 2, (-2, 0), "c/2 orthogonal")


def test_triangles_do_not_fly_round_a_torus_with_an_odd_side():
    found = identified(cells_under(SLIDE_TRIANGLES + ":T7,6", [(0, 0)]))
    assert (found.kind, found.period, found.apgcode) == ("oscillator", 7, None)


@pytest.mark.parametrize("gap", [10, 101])
def test_billiard_balls_settle_only_once_they_have_collided(gap):
    balls = cells_under(BILLIARDS, [(0, 0), (2 * gap + 1, 2 * gap + 1)])
    found = identified(balls, 3000)
    # They share a block in generation `gap`, and leave it by its other diagonal.
    assert (found.kind, found.period, found.lifespan) == ("settles", 1, gap + 1)
    assert "still" not in str(found)


def test_a_ball_settles_once_it_has_bounced():
    wall = [(x, y) for x in range(20, 40) for y in (31, 32)]
    scene = cells_under(BILLIARDS, [*wall, (0, 0)])
    assert identified(cells_under(BILLIARDS, wall)).kind == "still life"
    found = identified(scene, 3000)
    assert found.kind == "settles"
    assert 30 <= found.lifespan <= 32


@pytest.mark.parametrize(
    "rule",
    [
        *(BILLIARDS, CRITTERS, "M0,2,8,3,1,5,6,7,4,9,10,11,12,13,14,15", "B3/S23|B36/S125"),
        *("R1,C2,S2-3,B4,NL", HEXAGONAL, "R2,C2,S6-11,B7-8", "R2,C2,S5-8,B6-7,NH"),
    ],
)
def test_an_answer_holds_in_every_orientation_and_its_apgcode_loads_back(rule):
    random = np.random.default_rng(1)
    symmetries = lattice_symmetries(family_of(Rule.parse(rule)))
    assert len(symmetries) in (4, 8, 12)
    codes = set()
    for _ in range(25):
        seed = cells_under(rule, random.integers(0, 4, (random.integers(1, 14), 2)))
        pattern = evolved(seed, int(random.integers(4, 8)))
        found = identified(pattern, 24)
        if found.kind not in ("still life", "oscillator", "spaceship") or found.apgcode in codes:
            continue
        moved = {
            (x + 3 * dx, y + 3 * dy)
            for x, y in positions_of(pattern)
            for dx, dy in [found.displacement or (0, 0)]
        }
        assert positions_of(evolved(pattern, 3 * found.period)) == moved
        symmetry = symmetries[random.integers(1, len(symmetries))]
        image = np.transpose(symmetry(*pattern.cells().T))
        turned = identified(cells_under(rule, image, pattern.generation), 24)
        assert (turned.period, turned.speed) == (found.period, found.speed)
        assert (turned.apgcode, turned.heat) == (found.apgcode, found.heat)
        if found.apgcode:
            codes.add(found.apgcode)
            again = identified(glife.load(found.apgcode, rule=rule), 24)
            assert (again.apgcode, again.speed) == (found.apgcode, found.speed)
    assert codes


@pytest.mark.parametrize(
    ("rule", "count"),
    [
        *((HEXAGONAL, 12), ("B2/S34H", 12), ("R3,C2,S2,B3,N3", 6), ("R2,C2,S8,B9,NL", 12)),
        *((SWAP_TRIANGLES, 4), (SLIDE_LEFT, 2), (BILLIARDS, 8), ("W30", 1), ("W90", 2)),
        *(("2m34/2o/3H", 12), ("R2,C2,S6,B7,NA", 12)),
    ],
)
def test_a_symmetry_commutes_with_a_step(rule, count):
    positions = np.argwhere(np.random.default_rng(2).random((9, 9)) < 0.4) - 3
    symmetries = lattice_symmetries(family_of(Rule.parse(rule)))
    assert len(symmetries) == count
    later = evolved(cells_under(rule, positions), 3).cells()
    for symmetry in symmetries:
        image = cells_under(rule, np.transpose(symmetry(*positions.T)))
        assert positions_of(evolved(image, 3)) == set(zip(*symmetry(*later.T), strict=True))


@pytest.mark.parametrize(
    ("rule", "displacements", "speed"),
    [
        (HEXAGONAL, [(1, 0), (1, 1), (0, -1)], "c/4 orthogonal"),
        (HEXAGONAL, [(2, 1), (1, -1), (-1, -2)], "c/2 diagonal"),
        (HEXAGONAL, [(3, 1), (3, 2), (-1, 2)], "(3,1)c/4 oblique"),
        (SWAP_TRIANGLES, [(2, 0), (1, 1), (-1, 1)], "c/4 orthogonal"),
        (SWAP_TRIANGLES, [(0, 2), (3, 1), (3, -1)], "c/2 diagonal"),
        (BOSCO, [(0, 10)], "5c/2 orthogonal"),
        (BOSCO, [(8, -8)], "2c diagonal"),
    ],
)
def test_directions_are_named_on_the_rules_own_lattice(rule, displacements, speed):
    family = family_of(Rule.parse(rule))
    assert {format_speed(each, 4, family) for each in displacements} == {speed}


@pytest.mark.parametrize("board", ["", ":T9,8"])
def test_a_long_range_ship_can_be_faster_than_light(board):
    found = identified(cells_under(SLIDE_LEFT + board, [(-4, 0), (4, 1)]))
    assert motion_of(found) == ("spaceship", 1, (-2, 0), "2c orthogonal")


def test_bosco_is_an_oscillator_and_the_jitterbug_a_spaceship():
    bosco = identified(evolved(glife.load(GOLLYS_BUGS / "Bosco.mcl"), 10))
    assert (bosco.kind, bosco.period, bosco.objects) == ("oscillator", 166, None)
    jitterbug = identified(glife.load(GOLLYS_BUGS / "Jitterbug.rle"))
    assert motion_of(jitterbug) == ("spaceship", 40, (4, 0), "c/10 orthogonal")


@pytest.mark.parametrize(("aside", "meets"), [(34, True), (200, False)])
def test_a_long_range_objects_lane_is_as_wide_as_its_rule_needs(aside, meets):
    engine = ReferenceEngine()
    bug = positions_of(glife.load(GOLLYS_BUGS / "Jitterbug.rle").normalised())
    engine.restore(snapshot_of(cells_under(JITTERBUGS, [*bug, *square(1000, aside, 5)])))
    flight = FreeFlight.measure(engine, 40, ignore_progress)
    assert sorted(map(len, flight.cells_by_move.values())) == [25, len(bug)]
    assert (flight.collision_horizon(engine) > 9000) == meets


def test_a_ship_that_leaves_a_still_life_behind_has_settled():
    bug = positions_of(glife.load(GOLLYS_BUGS / "Jitterbug.rle").normalised())
    found = identified(cells_under(JITTERBUGS, [*bug, *square(-30, 0, 5)]))
    assert (found.kind, found.period, found.lifespan) == ("settles", 40, 0)


def test_growth_that_hashlife_cannot_check_is_run_for_longer():
    # Nothing dies, and a cell is born two cells to the left of another.
    lines = "R2,C2,S0-1,B1,NW" + "0" * 14 + "1" + "0" * 10
    found = identified(cells_under(lines, [(0, 0)]))
    assert (found.kind, found.growth, found.period) == ("grows", "linear", 1)
    engine = ReferenceEngine()
    engine.restore(snapshot_of(cells_under(lines, [(0, 0)])))
    for degree in (1, 2):
        length = look_ahead_generations(engine, Trend(0, 1, degree), 200, Rect(0, 0, 500, 1))
        assert length == 64 * 500


def test_cells_that_never_change_are_still_under_a_rule_of_period_2():
    for generation in (0, 1):
        found = identified(cells_under(ALTERNATING, square(0, 0, 2), generation))
        assert (found.kind, found.period, found.apgcode) == ("still life", 1, "xs4_33")
        assert found.name is None
    found = identified(cells_under(ALTERNATING, square(0, 0, 2)[:3]))
    assert (found.kind, found.period, found.lifespan) == ("settles", 1, 1)


def test_a_shape_that_comes_back_under_the_other_half_of_a_rule_has_not_repeated():
    found = identified(cells_under("B3/S23|B3/S2", square(0, 0, 2)))
    assert (found.dies_out, found.lifespan) == (True, 2)
    with Universe(cells_under("B3/S23|B3/S2", square(0, 0, 2)), engine="numpy") as universe:
        assert find_repeat(universe, 9) == Repeat(2, 2)


def test_walls_are_analysed_under_an_alternating_history_rule():
    rule = "B3/S23History|B3/S2History"
    scene = cells_under(rule, square(0, 0, 2)) | cells_under(rule, [(9, 9)], states=6)
    found = identified(scene)
    assert (found.dies_out, found.lifespan) == (True, 2)


def test_a_glider_under_investigator_gets_no_life_name():
    found = identified(replace(GLIDER, rule="LifeInvestigator"))
    assert motion_of(found) == ("spaceship", 4, (1, 1), "c/4 diagonal")
    assert (found.name, found.apgcode, found.objects) == (None, None, None)


@pytest.mark.parametrize(("rule", "growth"), [("W2", "linear"), ("W254", "quadratic")])
def test_a_wolfram_rule_grows(rule, growth):
    found = identify(cells_under(rule, [(0, 0)]), generations=300)
    assert (found.kind, found.growth) == ("grows", growth)


def test_a_gallery_name_needs_the_same_alignment(monkeypatch, tmp_path):
    pair = [(0, 0), (1, 0)]
    path = tmp_path / "pair.rle"
    cells_under(BILLIARDS, pair).save(path)
    entry = replace(shipped_entries()[0], name="pair", path=path, period=None)
    monkeypatch.setattr(description, "shipped_entries", lambda: [entry])

    def name_at(x, y, generation):
        pattern = snapshot_of(cells_under(BILLIARDS, np.add(pair, (x, y)), generation))
        found = description.find_gallery_entry(pattern, None, False, lambda _: None)
        return found and found.name

    assert [name_at(4, 2, 0), name_at(0, 1, 0), name_at(1, 1, 1)] == ["pair"] * 3
    assert [name_at(1, 0, 0), name_at(0, 0, 1)] == [None, None]


def test_the_census_counts_a_hexagonal_object_alike_in_every_orientation():
    shape = glife.load("xq4_3oe").cells()
    images = [
        np.transpose(each(*shape.T))
        for each in lattice_symmetries(family_of(Rule.parse(HEXAGONAL)))
    ]
    positions = np.concatenate([image + 20 * index for index, image in enumerate(images)])
    (found,) = glife.census(cells_under(HEXAGONAL, positions), generations=0).objects
    assert (found.apgcode, found.count) == (identified(cells_under(HEXAGONAL, shape)).apgcode, 12)


def test_the_census_works_under_a_wolfram_rule():
    census = glife.census(cells_under("W128", [(0, 0), (1, 0), (2, 0), (9, 9)]), engine="numpy")
    assert (census.generation, census.settled, census.unsettled) == (1, True, 0)
    assert sorted(each.apgcode for each in census.objects) == ["xs1_1", "xs4_131"]


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        (BOSCO, "is a Larger than Life rule"),
        (BILLIARDS, "is a Margolus rule"),
        (ALTERNATING, "is an alternating rule"),
        ("B3/S23History|B3/S2History", "is an alternating rule"),
        ("R2/T3/C2/NM", "is a cyclic automaton"),
        ("LifeInvestigator", "has 21 states"),
        ("JvN29", "has 29 states"),
        ("R40,C2,S1,B1,NW" + "1" * 81**2, "is a Larger than Life rule"),
    ],
    ids=lambda text: text[:20],
)
def test_the_census_says_why_it_cannot_count(rule, reason):
    with pytest.raises(InputError, match=f"^a census needs .{{10,160}} {reason}$"):
        glife.census(cells_under(rule, [(0, 0)]))


def test_an_error_does_not_spell_out_a_long_rule(command, scratch):
    rule = "R40,C3,S1,B1,NW" + "1" * 81**2
    (scratch / "long.rle").write_text(f"x = 1, y = 1, rule = {rule}\nE!")
    error = command("identify long.rle", 2).err
    assert "state 5, but R40,C3" in error
    assert len(error) < 400
