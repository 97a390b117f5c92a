"""Frames under multi-state rules: a colour for each state, and blends when zoomed out."""

import numpy as np
import pytest

import glife
from glife import Pattern, Rule
from glife.api import snapshot_of
from glife.engine.hashlife import HashLifeEngine
from glife.engine.reference import ReferenceEngine
from glife.formats import draw_preview
from glife.render import THEMES, Camera, Renderer, RenderStyle, colouring_for, palette_for
from tests.states.samples import SPARK, board, named, rule_of
from tests.support import GLIDER, evolved, frames_of


@pytest.mark.parametrize(
    "rule",
    [
        "QuadLife",
        pytest.param("2/13/21", marks=pytest.mark.slow),
        pytest.param("LifeSuper", marks=pytest.mark.slow),
    ],
)
def test_every_engine_draws_the_same_at_every_zoom(fragment, compute, rule):
    look, pictures = RenderStyle(THEMES["ember"]), []
    scene = board(rule, 1, 260, 190, -150, -100) | board(rule, 2, 9, 9, 9000, -7000)
    for engine in (fragment, compute, ReferenceEngine(), HashLifeEngine()):
        engine.restore(snapshot_of(scene))
        renderer, taken = Renderer(fragment.device, engine), []
        for count in (0, 8):
            engine.step(count)
            for power in (-1, 2, 3, 4, 6, 8, 11, 40):
                taken.append(renderer.render_frame((96, 64), Camera(0, 0, 2.0**-power), look))
        renderer.release()
        pictures.append(np.array(taken))
    assert pictures[0].any(axis=(1, 2)).all()
    assert all(np.array_equal(pictures[0], other) for other in pictures[1:])


@pytest.mark.parametrize("theme", THEMES)
@pytest.mark.parametrize("rule", ["345/2/4", "QuadLife", "LifeSuper", "WireWorld", "Walked"])
def test_each_state_has_a_colour_of_its_own(theme, rule):
    colours = colouring_for(THEMES[theme], named(rule)[0]).state_colours.astype(int)
    distances = abs(colours[:, None] - colours).max(axis=2)
    assert distances[~np.eye(len(colours), dtype=bool)].min() >= 16


@pytest.mark.parametrize(("rule", "theme"), [("2/13/21", "ember"), ("Walked", "paper")])
def test_a_gif_has_each_cell_in_exactly_its_states_colour(scratch, rule, theme):
    start, area = board(rule), glife.Rect(-35, -25, 70, 50)
    glife.record(
        start, "a.gif", generations=3, step=1, region=area, cell=2, theme=theme, engine="numpy"
    )
    colours = colouring_for(THEMES[theme], start.rule).state_colours
    expected = [colours[evolved(start, n).states(area)] for n in range(3)]
    assert np.array_equal(frames_of("a.gif")[:, ::2, ::2], expected)


def test_when_zoomed_out_a_pixel_blends_the_states(fragment):
    stripes = Pattern.from_states(np.tile([1, 2], (256, 128)), "Immigration", -128, -128)
    fragment.restore(snapshot_of(stripes))
    theme, renderer = THEMES["midnight"], Renderer(fragment.device, fragment)
    index = renderer.render_frame((8, 8), Camera(0, 0, 1 / 8), RenderStyle(theme))[4, 4]
    renderer.release()
    mean = colouring_for(theme, stripes.rule).state_colours[1:].mean(axis=0)
    assert abs(palette_for(theme, stripes.rule)[index, :3] - mean).max() < 16


def test_a_rule_file_gives_its_colours_and_its_background_if_the_themes_would_hide_them():
    assert colouring_for(THEMES["paper"], rule_of(SPARK)).state_colours[:3].tolist() == [
        [248, 245, 238],
        [10, 200, 30],
        [255, 0, 0],
    ]
    white = rule_of(SPARK.replace("255 0 0", "255 255 255\n0 9 9 9"))
    assert colouring_for(THEMES["paper"], white).state_colours[0].tolist() == [9, 9, 9]


def test_one_renderer_follows_a_change_of_rule(fragment):
    fragment.restore(snapshot_of(GLIDER))
    renderer, theme = Renderer(fragment.device, fragment), THEMES["mono"]
    for name, ink in (("Life", [255] * 3), ("Immigration", [79, 179, 255]), ("Life", [255] * 3)):
        fragment.configure(rule := Rule.parse(name), fragment.topology)
        picture = renderer.render_frame((8, 8), Camera(0, 0, 1), RenderStyle(theme))
        assert palette_for(theme, rule)[picture[picture > 0], :3].tolist() == [ink] * 5
    renderer.release()


@pytest.mark.slow
def test_a_loop_is_one_period_of_the_states(scratch):
    assert glife.record("wire-clock", "a.gif", loop=True, engine="numpy").frames == 12
    assert len(np.unique(frames_of("a.gif"), axis=0)) == 12


def test_a_thumbnail_tells_the_states_apart():
    thumbnail = draw_preview(snapshot_of(glife.load("wire-clock")), 64, 64)
    assert np.unique(thumbnail).tolist() == [0, 96, 176, 255]


def test_when_zoomed_out_life_shows_in_its_envelope(fragment):
    states = np.full((256, 256), 2)
    states[::4, ::4] = 1  # One cell in 16.
    fragment.restore(snapshot_of(Pattern.from_states(states, "LifeHistory", -128, -128)))
    theme, renderer = THEMES["midnight"], Renderer(fragment.device, fragment)
    index = renderer.render_frame((8, 8), Camera(0, 0, 1 / 8), RenderStyle(theme, exposure=1))[4, 4]
    renderer.release()
    alive, envelope = colouring_for(theme, fragment.rule).state_colours[1:3].sum(axis=1, dtype=int)
    shown = palette_for(theme, fragment.rule)[index, :3].sum(dtype=int)
    assert shown > envelope + (alive - envelope) / 4


def test_a_thumbnail_shows_live_cells_above_marks():
    marked = Pattern.from_states([[1, 2, 3, 4, 25]], "LifeSuper")
    assert draw_preview(snapshot_of(marked), 5, 1).tolist() == [[255, 64, 255, 64, 255]]
    states = np.full((200, 200), 2)
    assert draw_preview(snapshot_of(Pattern.from_states(states, "LifeHistory")), 20, 20).max() == 64
    states[0, 0] = 5
    shrunk = draw_preview(snapshot_of(Pattern.from_states(states, "LifeHistory")), 20, 20)
    assert (shrunk[0, 0], shrunk[10, 10]) == (255, 64)
