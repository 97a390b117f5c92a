"""A census is settled only if no spaceship is going to hit anything."""

import random

import pytest

import glife
from glife import Pattern, Rect
from glife.analysis.objects import separate, settling
from tests.census.test_objects import as_it_is, counts, slow_cases
from tests.support import GLIDER, arranged

BLOCK = Pattern.parse("2o$2o!")
RELAY = glife.load("relay")
FAR_END = RELAY.clipped(Rect(24, 0, 20, 10))


def relay(stretch):
    """A glider between two pentadecathlons, with period 60 + 8 * stretch."""
    return (RELAY - FAR_END) | FAR_END.moved(stretch, -stretch)


def periods(census):
    return sorted((found.period, found.count) for found in census.objects)


@pytest.mark.parametrize("board", ["", *slow_cases(":T700,700")])
def test_a_relay_with_a_long_period_is_one_oscillator(board):
    census = glife.census(arranged(relay(180) | BLOCK.moved(100, 30), f"B3/S23{board}"))
    assert (census.generation, census.settled) == (0, True)
    assert periods(census) == [(1, 1), (1500, 1)]


@pytest.mark.slow
def test_identify_does_not_list_the_parts_of_a_relay():
    found = glife.identify(relay(150), engine="hashlife")
    assert [(one.period, one.count) for one in found.objects] == [(found.period, 1)]


def test_a_relay_too_long_to_be_seen_whole_has_not_settled(monkeypatch):
    monkeypatch.setattr(separate, "MAX_PASS_GENERATIONS", 0)
    monkeypatch.setattr(settling, "MAX_SETTLING_GENERATIONS", 3000)
    assert not glife.census(relay(180), engine="hashlife").settled


def test_a_reflection_is_waited_for():
    (glider,) = glife.census(RELAY - FAR_END, generations=0, find="glider").objects
    census = glife.census(glider.pattern() | FAR_END.moved(600, -600), engine="hashlife")
    assert (census.settled, counts(census)) == (True, {"glider": 1, "pentadecathlon": 1})
    assert census.generation > 2400


@pytest.mark.slow
def test_a_gun_and_its_distant_eater_are_one_oscillator():
    gun = glife.load("gosper-glider-gun")
    x, y = gun.advanced(400).cells()[-1].tolist()
    scenes = (gun | glife.load("eater1").moved(x + dx, y + 4) for dx in range(-1, 8))
    near = next(scene for scene in scenes if scene.advanced(480) == scene.advanced(510))
    census = glife.census(gun | (near - gun).moved(300, 300), engine="hashlife")
    assert (census.settled, periods(census)) == (True, [(30, 1)])


def test_a_long_crash_far_in_the_future_is_followed_to_its_end():
    scenes = (GLIDER | BLOCK.moved(20, 20 + dy) for dy in range(-4, 5))
    near = max(scenes, key=lambda scene: glife.census(scene, engine="hashlife").generation)
    census = glife.census(GLIDER | (near - GLIDER).moved(10**6, 10**6), engine="hashlife")
    assert census.settled
    assert census.generation == glife.census(near).generation + 4 * 10**6


@pytest.mark.slow
def test_a_slow_chase_round_a_torus_is_waited_for():
    slow = glife.load("58p5h1v1")
    turns = (slow.rotated(degrees) for degrees in (0, 90, 180, 270))
    ship = next(one for one in turns if one.advanced(5) == one.moved(1, 1)).normalised()
    census = glife.census(arranged(GLIDER.moved(40, 40) | ship, "B3/S23:T200,200"))
    assert census.settled
    assert census.generation > 2000


def test_a_glider_with_a_clear_lane_round_a_huge_torus_has_settled():
    board = "B3/S23:T1000000,500000"
    census = glife.census(arranged(GLIDER | BLOCK.moved(30, 0), board))
    assert (census.generation, census.settled) == (0, True)
    assert not as_it_is(arranged(GLIDER | BLOCK.moved(-30, -30), board)).settled


def test_a_chosen_generation_says_whether_it_has_settled():
    assert as_it_is(GLIDER | BLOCK.moved(-30, -30)).settled
    assert not as_it_is(glife.load("r-pentomino")).settled
    on_course = as_it_is(GLIDER | BLOCK.moved(10**9, 10**9))
    assert not on_course.settled
    assert "but a spaceship is on course to hit" in str(on_course)


@pytest.mark.parametrize(
    "board",
    ["T90,60", "K60*,60", *slow_cases("T64,64", "T60+30,60", "T60,60+20", "T60,0", "P0,60", "S60")],
)
def test_what_is_called_settled_never_collides(board):
    chance, names = random.Random(board), ["glider", "lwss", "block", "blinker", "pentadecathlon"]
    for _ in range(4):
        scene = Pattern()
        for name, x in zip(["glider", chance.choice(names)], (-25, 5), strict=True):
            part = glife.load(name).rotated(90 * chance.randrange(4)).normalised()
            scene |= part.moved(x + chance.randrange(10), chance.randrange(-25, 15))
        scene = arranged(scene, f"B3/S23:{board}")
        if (census := as_it_is(scene)).settled:
            assert counts(glife.census(scene, generations=1800)) == counts(census)
