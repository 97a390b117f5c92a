"""Under History and Super rules, `identify`, the census and `find_repeat` go by the live cells."""

import numpy as np
import pytest

import glife
from glife import Pattern, Repeat
from glife.analysis.live_cells import without_marks, without_walls
from glife.api import pattern_of, snapshot_of
from tests.census.test_objects import as_it_is, counts, slow_cases
from tests.support import GLIDER, arranged, evolved

BLOCK, BLINKER = Pattern.parse("2o$2o!"), Pattern.parse("3o!")
RULES = ["LifeHistory", "LifeSuper"]


def walled(cells, *walls, rule="LifeHistory"):
    """Each wall is the (x, y, width, height) of a rectangle."""
    scene = arranged(cells, rule)
    for x, y, width, height in walls:
        wall = Pattern.from_states(np.full((height, width), 6), rule.partition(":")[0])
        scene |= wall.moved(x, y)
    return scene


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("name", ["glider", "pulsar", "pi-heptomino", "gosper-glider-gun"])
def test_marks_change_no_answer(rule, name):
    plain, marked = (evolved(arranged(glife.load(name), one), 12) for one in ("Life", rule))
    assert marked.states().max() > 1
    assert str(glife.identify(marked, engine="numpy")) == str(glife.identify(plain, engine="numpy"))
    assert as_it_is(marked) == as_it_is(plain)


@pytest.mark.parametrize("engine", ["numpy", "hashlife", "gpu"])
def test_a_universe_keeps_its_marks(engine):
    with glife.Universe(walled(GLIDER, (-9, 0, 1, 1)), engine=engine) as universe:
        universe.step(8)
        before = universe.pattern()
        assert glife.identify(universe).apgcode == "xq4_153"
        assert counts(glife.census(universe, generations=4, find=arranged(GLIDER, "LifeSuper")))
        assert universe.pattern() == before


@pytest.mark.parametrize("rule", RULES)
def test_a_still_life_that_touches_a_wall_dies(rule):
    scene = walled(BLOCK, (0, -1, 2, 1), rule=rule)
    found, census = glife.identify(scene, engine="numpy"), glife.census(scene, engine="numpy")
    assert (found.kind, found.dies_out, found.lifespan, found.name) == ("settles", True, 2, None)
    assert (census.objects, census.unsettled, census.settled) == ((), 0, True)
    assert not as_it_is(scene).objects


def test_walls_alone_are_empty():
    assert glife.identify(walled(Pattern(), (0, 0, 3, 3)), engine="numpy").kind == "empty"


def test_objects_away_from_a_wall_are_as_without_it():
    scene = walled(BLINKER, (9, 0, 2, 5))
    assert str(glife.identify(scene, engine="numpy")) == str(glife.identify(BLINKER))
    assert counts(glife.census(scene, engine="numpy")) == {"blinker": 1}


@pytest.mark.parametrize("board", ["", *slow_cases(":T150,150")])
def test_a_glider_is_a_spaceship_only_if_it_misses_the_wall(board):
    misses = walled(GLIDER, (20, 60, 20, 1), rule=f"LifeHistory{board}")
    found = glife.identify(misses, engine="numpy")
    assert (found.kind, found.name, found.by_population) == ("spaceship", "glider", False)
    assert counts(glife.census(misses, engine="numpy")) == {"glider": 1}

    hits = walled(GLIDER, (50, 60, 20, 1), rule=f"LifeHistory{board}")
    found, census = glife.identify(hits, engine="numpy"), glife.census(hits, engine="numpy")
    assert (found.kind, found.dies_out, found.lifespan > 200) == ("settles", True, True)
    assert (census.generation, census.objects) == (found.lifespan, ())


@pytest.mark.slow
def test_a_gun_that_fires_at_a_wall_does_not_grow():
    gun = glife.load("gosper-glider-gun")
    scene = walled(gun, (0, 40, 90, 1))
    found = glife.identify(scene, engine="numpy")
    assert (found.kind, found.period) == ("settles", 30)


@pytest.mark.parametrize("rule", [*RULES, "B2/S34HHistory", "B13/S012VSuper", "B03/S238History"])
def test_the_reduced_pattern_has_the_same_live_cells_for_ever(rule):
    states = np.random.default_rng(3).integers(0, glife.Rule.parse(rule).states, (24, 24))
    states[(states == 6) & (np.indices(states.shape).sum(0) % 3 > 0)] = 0
    start = Pattern.from_states(states, rule)
    reduced = pattern_of(without_marks(snapshot_of(start)))
    for generations in (1, 2, 9):
        live = without_walls(snapshot_of(evolved(reduced, generations))).cells
        assert live == snapshot_of(evolved(start, generations)).live_cells


@pytest.mark.parametrize("board", ["", ":T40,40", ":K40*,40"])
def test_every_object_among_walls_does_as_it_would_alone(board):
    chance = np.random.default_rng(8)
    for _ in range(3):
        states = chance.choice([0, 1, 6], (40, 40), p=[0.64, 0.35, 0.01])
        scene = arranged(
            Pattern.from_states(states, "LifeHistory").moved(-20, -20), f"LifeHistory{board}"
        )
        scene = evolved(scene, 60)
        later = {tuple(cell) for cell in evolved(scene, 4).cells().tolist()}
        for found in as_it_is(scene).objects:
            assert {tuple(cell) for cell in evolved(found.pattern(), 4).cells().tolist()} <= later


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("engine", ["numpy", None])
def test_a_repeat_is_of_the_live_cells(rule, engine):
    with glife.Universe(arranged(BLINKER, rule), engine=engine) as universe:
        assert glife.find_repeat(universe, 9) == Repeat(0, 2)
        assert universe.pattern() == evolved(arranged(BLINKER, rule), 2)
    with glife.Universe(walled(BLOCK, (0, -1, 2, 1), rule=rule), engine=engine) as universe:
        assert glife.find_repeat(universe, 9) == Repeat(2, 1)


def test_walls_under_a_strobing_rule_are_refused():
    with pytest.raises(glife.InputError, match="a strobing B0 rule"):
        glife.identify(walled(BLOCK, (5, 5, 1, 1), rule="B03/S23History"), engine="numpy")
