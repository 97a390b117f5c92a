import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glife
from glife.analysis import identify
from glife.analysis.identification import format_speed
from glife.analysis.trends import Trend, find_trend, predict_population
from glife.core import LIFE, family_of
from scripts import check_lexicon
from tests.support import GLIDER, blinker_field


def identified(source, generations=3000, **options):
    pattern = glife.load(source, **options) if isinstance(source, str) else source
    return identify(pattern, generations=generations, engine="numpy")


def later(pattern, generations):
    with glife.Universe(pattern, engine="numpy") as universe:
        universe.step(generations)
        return universe.pattern()


def under(rule, pattern):
    with glife.Universe(pattern, rule=rule, engine="numpy") as universe:
        return universe.pattern()


@pytest.mark.parametrize(
    ("name", "apgcode"),
    [
        ("block", "xs4_33"),
        ("beehive", "xs6_696"),
        ("blinker", "xp2_7"),
        ("glider", "xq4_153"),
        ("hwss", "xq4_27deee6"),
        ("pentadecathlon", "xp15_4r4z4r4"),
        ("pulsar", "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401"),
    ],
)
@settings(max_examples=6)
@given(phase=st.integers(0, 14), turns=st.integers(0, 3), flip=st.booleans())
def test_code_and_name_hold_in_any_phase_and_orientation(name, apgcode, phase, turns, flip):
    pattern = later(glife.load(name), phase).rotated(90 * turns).moved(-(2**35), 61)
    found = identified(pattern.flipped() if flip else pattern)
    assert (found.apgcode, found.name, found.by_population) == (apgcode, name, False)


@pytest.mark.parametrize(
    ("source", "sentence"),
    [
        ("block", "Block: a still life. Its apgcode is xs4_33."),
        (
            "blinker",
            "Blinker: an oscillator with period 2. Its apgcode is xp2_7. "
            "Its heat is 4 and its volatility 0.80.",
        ),
        (
            "glider",
            "Glider: a spaceship with period 4, moving (1, 1) at c/4 diagonal. "
            "Its apgcode is xq4_153. Its heat is 4.",
        ),
        ("diehard", "Diehard: dies out after 130 generations."),
        (
            "r-pentomino",
            "R-pentomino: settles after 1,103 generations, into objects with period 4. "
            "This is judged from the population alone. It leaves 8 x block, 6 x glider, "
            "4 x blinker, 4 x beehive, one boat, one ship and one loaf.",
        ),
        (
            "gosper-glider-gun",
            "Gosper glider gun: grows steadily, with period 30. "
            "This is judged from the population alone.",
        ),
        (glife.Pattern(), "Empty: no cell is alive."),
        (
            glife.Pattern.parse("2o$o!"),
            "Settles after 1 generation, into still lifes. It leaves one block.",
        ),
    ],
)
@pytest.mark.parametrize("engine", ["numpy", None])
def test_the_answer_in_words(source, sentence, engine):
    assert str(identify(source, generations=3000, engine=engine)) == sentence


@pytest.mark.parametrize(
    ("displacement", "period", "speed"),
    [
        ((0, -2), 4, "c/2 orthogonal"),
        ((-2, 0), 5, "2c/5 orthogonal"),
        ((8, -8), 96, "c/12 diagonal"),
        ((-1, 2), 6, "(2,1)c/6 oblique"),
        ((1, 0), 1, "c orthogonal"),
    ],
)
def test_speeds(displacement, period, speed):
    assert format_speed(displacement, period, family_of(LIFE)) == speed


def test_at_the_cap_it_is_unknown_but_still_named():
    found = identified("r-pentomino", generations=500)
    assert (found.kind, found.name, found.generations) == ("unknown", "r-pentomino", 500)
    assert identified("pentadecathlon", generations=14).kind == "unknown"
    assert identified("pentadecathlon", generations=15).kind == "oscillator"


def test_only_the_default_cap_has_a_time_limit(monkeypatch):
    monkeypatch.setattr("glife.analysis.identifier._DEFAULT_WATCH_SECONDS", -1)
    assert identify("diehard", engine="numpy").kind == "unknown"
    assert identify("diehard", generations=200, engine="numpy").lifespan == 130


def test_a_long_quiet_flight_before_a_crash_is_not_settling():
    scene = glife.load("glider") | glife.load("block").moved(300, 300)
    found = identified(scene)
    assert found.kind == "settles"
    assert found.lifespan > 4 * 295


def test_a_crash_beyond_reach_is_unknown():
    scene = glife.load("glider") | glife.load("block").moved(10**6, 10**6)
    assert identified(scene, generations=300).kind == "unknown"


def test_a_gun_whose_stream_gets_eaten_does_not_grow():
    gun = glife.load("gosper-glider-gun")
    glider = later(gun, 400).cells()[-1]
    eaters = (glife.load("eater1").moved(*(glider + np.array([dx, 4]))) for dx in range(-1, 8))
    scenes = [gun | eater for eater in eaters]
    scene = next(scene for scene in scenes if later(scene, 480) == later(scene, 510))
    found = identified(scene)
    assert (found.kind, found.period, found.by_population) == ("settles", 30, False)


def test_the_cells_period_is_given_where_the_populations_is_shorter():
    assert identified("lwss").period == 4
    assert identified("b-52-bomber").period == 104
    scene = glife.load("glider") | glife.load("pulsar").moved(40, -40)
    found = identified(scene)
    assert (found.kind, found.lifespan, found.period) == ("settles", 0, 12)


def test_a_slow_oscillator_with_long_quiet_stretches_is_not_taken_for_ash():
    relay = glife.load("relay")
    far_end = relay.clipped(glife.Rect(24, 0, 20, 10))
    found = identified((relay - far_end) | far_end.moved(60, -60))
    assert (found.kind, found.period) == ("oscillator", 60 + 8 * 60)


def test_a_spacefiller_grows_quadratically():
    found = identify("spacefiller", generations=1000)
    assert (found.kind, found.growth, found.period) == ("grows", "quadratic", 4)


@pytest.mark.parametrize(
    "place", [(-900, 40), (700, 800), pytest.param((5, -(10**6)), marks=pytest.mark.slow)]
)
def test_a_spacefiller_that_a_distant_object_will_wreck_is_not_said_to_grow(place):
    scene = glife.load("spacefiller") | glife.load("beehive").moved(*place)
    assert identify(scene, generations=300, engine="hashlife").kind == "unknown"


def test_a_spacefiller_in_a_strip_does_not_grow_quadratically():
    found = identified("spacefiller", generations=200, rule="B3/S23:P0,1500")
    assert found.kind == "unknown"


@pytest.mark.parametrize(
    ("board", "aside", "kind"), [("", 0, "unknown"), ("", -200, "grows"), (":T160,0", 0, "unknown")]
)
def test_a_gun_whose_gliders_will_overtake_a_slow_ship_is_not_said_to_grow(board, aside, kind):
    gun, ship = glife.load("gosper-glider-gun"), glife.load("58p5h1v1")
    turns = (ship.rotated(degrees) for degrees in (0, 90, 180, 270))
    ahead = next(turned for turned in turns if identified(turned).displacement == (1, 1))
    x, y = later(gun, 400).cells()[-1].tolist()
    scene = under(f"B3/S23{board}", gun | ahead.moved(x + aside, y))
    assert identify(scene, generations=600).kind == kind


def test_a_sawtooth_is_not_said_to_grow_steadily():
    assert identify("sawtooth", generations=3000, engine="hashlife").kind == "unknown"


def test_a_distant_reflection_counts_though_it_keeps_the_population(short_watch):
    relay = glife.load("relay")
    far_end = relay.clipped(glife.Rect(24, 0, 20, 10))
    (glider,) = glife.census(relay - far_end, generations=0, find="glider").objects
    found = identify(
        glider.pattern() | far_end.moved(36_000, -36_000), generations=2**20, engine="hashlife"
    )
    assert (found.kind, found.lifespan) == ("settles", 144_016)


@pytest.mark.parametrize("phase", range(0, 32, 3))
def test_a_glider_on_a_torus_is_one_even_across_the_edge(phase):
    found = identified(later(glife.load("glider", rule="B3/S23:T8,9"), phase))
    assert (found.kind, found.period, found.displacement) == ("spaceship", 4, (1, 1))
    assert (found.apgcode, found.name) == ("xq4_153", "glider")


@pytest.mark.parametrize("board", ["P120,120", "P0,120"])
def test_a_glider_between_walls_ends_as_a_block(board):
    found = identified("glider", rule=f"B3/S23:{board}")
    assert (found.kind, found.period, found.by_population) == ("settles", 1, False)
    assert found.lifespan > 200


def test_a_glider_on_a_klein_bottle_counts_only_when_it_is_back():
    pattern = glife.load("glider", rule="B3/S23:K8*,8")
    found = identified(pattern)
    assert found.kind == "oscillator"
    assert later(pattern, found.period) == pattern
    assert (found.apgcode, found.name) == (None, None)


def test_what_needs_its_board_has_no_apgcode():
    stripe = under("B3/S23:T6,2", glife.Pattern.from_array([[1] * 6], -3, 0))
    found = identified(stripe)
    assert (found.kind, found.apgcode) == ("still life", None)


def test_two_blinkers_that_swap_phases_on_a_torus_are_not_a_spaceship():
    pair = glife.Pattern.parse("9bo$3o6bo$9bo!").moved(-6, -1)
    found = identified(under("B3/S23:T16,8", pair))
    assert (found.kind, found.period) == ("oscillator", 2)


def test_the_gallerys_names_are_for_its_own_rules():
    found = identified("glider", rule="HighLife")
    assert (found.apgcode, found.name) == ("xq4_153", None)


@pytest.mark.parametrize("rule", ["B2/S34H", "B2-a/S12", "B013568/S01", "B03/S23:T6,6"])
def test_an_apgcode_loads_as_the_same_object_in_other_rules(rule):
    soups = (glife.load("soup:3x3", seed=seed, rule=rule) for seed in range(25))
    found = [identified(later(soup, 21), generations=24) for soup in soups]
    cyclic = [answer for answer in found if answer.kind in ("oscillator", "spaceship")]
    assert cyclic
    assert "B0" not in rule or all(answer.period % 2 == 0 for answer in cyclic)
    for answer in cyclic:
        if answer.apgcode:
            again = identified(answer.apgcode, rule=rule.partition(":")[0])
            assert (again.period, again.apgcode) == (answer.period, answer.apgcode)


def test_a_large_pattern_gets_no_apgcode():
    blocks = np.tile([[1, 1, 0], [1, 1, 0], [0, 0, 0]], (200, 200))
    found = identified(glife.Pattern.from_array(blocks))
    assert (found.kind, found.apgcode) == ("still life", None)


@pytest.mark.parametrize("engine", [None, "numpy"])
def test_a_universe_is_left_as_it_was(engine):
    start = replace(glife.load("pi-heptomino"), generation=50)
    with glife.Universe(start, engine="numpy") as universe:
        assert identify(universe, engine=engine).lifespan == 173
        assert (universe.pattern(), universe.generation) == (start, 50)


def test_progress_comes_in_small_steps():
    progress = []
    found = identify("b-heptomino", generations=1000, engine="numpy", on_progress=progress.append)
    assert found.lifespan == 148
    assert progress == sorted(progress)
    assert progress[-1] == found.generations <= 1000
    assert np.diff(progress).max() < 32


@pytest.mark.parametrize("generations", [-1, 1.5, "many"])
def test_a_bad_cap_is_refused(generations):
    with pytest.raises(glife.InputError, match="number of generations"):
        identify("block", generations=generations, engine="numpy")


@given(
    start=st.integers(1, 200),
    period=st.integers(2, 60),
    degree=st.integers(0, 2),
    seed=st.integers(0, 99),
)
def test_a_trend_is_found_and_carried_on(start, period, degree, seed):
    wobble = np.random.default_rng(seed).permutation(period) ** 3
    time = np.arange(1500)
    curve = 1000 + wobble[time % period] + 7 * (time // period) ** degree
    curve[:start] = 0
    trend = find_trend(curve[:1000])
    assert trend == Trend(start, period, degree)
    assert [predict_population(curve[:1000], trend, t) for t in time[1000::37]] == list(
        curve[1000::37]
    )


def test_a_falling_or_brief_trend_is_none():
    assert find_trend(10_000 - np.arange(1000)) is None
    noise = np.random.default_rng(1).integers(1, 99, 1000)
    assert find_trend(np.append(noise, [5] * 100)) is None


@pytest.mark.slow
@pytest.mark.skipif(not check_lexicon.LEXICON.is_dir(), reason="the Life Lexicon is not installed")
def test_a_sample_of_the_lexicon():
    claims = [
        claim
        for claim in check_lexicon.claims()
        if claim.period > 1 and claim.name not in check_lexicon.EXPLAINED
    ]
    assert len(claims) >= 200
    for claim in random.Random(5).sample(claims, 40):
        assert check_lexicon.agrees(claim, identified(claim.pattern)), claim.name


@pytest.mark.slow
@pytest.mark.skipif(not check_lexicon.LEXICON.is_dir(), reason="the Life Lexicon is not installed")
def test_the_names_from_the_lexicon_are_its_own():
    assert list(check_lexicon.wrong_names()) == []


@pytest.mark.skipif(not check_lexicon.LEXICON.is_dir(), reason="the Life Lexicon is not installed")
def test_the_gallerys_patterns_from_the_lexicon_have_its_cells_and_names():
    assert list(check_lexicon.iter_wrong_titles()) == []


def test_two_parts_that_swap_phases_on_a_torus_are_no_spaceship():
    shuttle = glife.load("queen-bee-shuttle")
    pair = shuttle | later(shuttle, 15).moved(0, 12)
    found = identified(under("B3/S23:T40,24", pair))
    assert (found.kind, found.period) == ("oscillator", 30)


def test_two_ships_that_swap_phases_keep_their_own_speed():
    ship = glife.load("lwss")
    found = identified(under("B3/S23:T40,24", ship | later(ship, 2).moved(0, 12)))
    assert (found.kind, found.period, found.speed) == ("spaceship", 4, "c/2 orthogonal")


@pytest.mark.parametrize(("aside", "meets"), [(0, True), (300, False)])
def test_a_glider_that_will_overtake_a_slow_ship_has_not_settled(aside, meets):
    ship = glife.load("58p5h1v1")
    turns = (ship.rotated(degrees) for degrees in (0, 90, 180, 270))
    ahead = next(turned for turned in turns if identified(turned).displacement == (1, 1))
    scene = glife.Pattern.parse("bo$2bo$3o18$2o$2o!") | ahead.moved(100 + aside, 100)
    found = identified(scene, 20_000)
    assert (found.kind, found.lifespan > 1500) == ("settles", meets)
    assert (later(scene, 4000).population != scene.population) == meets


@pytest.fixture
def short_watch(monkeypatch):
    monkeypatch.setattr("glife.analysis.identifier.DEFAULT_GENERATIONS", 40)


@pytest.mark.parametrize(
    "name",
    [pytest.param("acorn", marks=pytest.mark.slow), "diehard", "pi-heptomino", "gosper-glider-gun"],
)
def test_jumps_find_what_watching_would(name, request):
    watched = glife.identify(name, engine="hashlife")
    request.getfixturevalue("short_watch")
    jumped = glife.identify(name, engine="hashlife")
    assert str(jumped) == str(watched)
    assert jumped.generations > 40


def test_jumps_see_a_crash_that_is_a_billion_generations_off(short_watch):
    def crash(distance):
        return GLIDER.moved(-distance, -distance) | glife.load("block").moved(9, 9)

    near, far = identified(crash(0)), identify(crash(2**28), generations=2**33, engine="hashlife")
    assert (far.kind, far.lifespan) == ("settles", near.lifespan + 2**30)


def test_a_field_of_more_than_2_to_the_64_cells_is_an_oscillator():
    assert glife.identify(blinker_field(44)).period == 2
