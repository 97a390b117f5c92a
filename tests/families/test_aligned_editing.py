"""The editor and recordings keep a pattern's behaviour under rules that tell even from odd."""

from dataclasses import replace

import numpy as np
import pytest

import glife
from glife import Pattern, Rect
from glife.api import pattern_of
from glife.editor.commands import pasting
from glife.engine.reference import ReferenceEngine
from glife.render import THEMES, Camera, Renderer, RenderStyle
from glife.system import run_to_end
from tests.editor.driver import EditorDriver
from tests.recording.test_record import loop_and_one_more
from tests.support import evolved, noise, start
from tests.ui.driver import Driver

BALLS = "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15"
CRITTERS = "M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0"
TRIANGLES = "R1,C2,S3-5,B4,NL"
# The last board's corner is at an odd x and an even y.
UNIVERSES = [BALLS, CRITTERS, TRIANGLES, f"{BALLS}:T102,100", f"{CRITTERS}:P102,100"]
SOUP = noise(Rect(1, 0, 9, 6), 3)

pytestmark = pytest.mark.usefixtures("scratch")


@pytest.fixture
def driver(tmp_path):
    with EditorDriver(tmp_path / "home") as made:
        yield made


def open_soup(driver, rule, generation):
    driver.open(replace(SOUP, rule=rule))
    driver.go_to(generation)
    driver.do("select-all")


def future(driver, generations=6):
    """Return the universe's cells some generations on, as an array without margins."""
    later = evolved(pattern_of(driver.editor.tab.engine.save()), generations)
    return later.to_array(later.bounds).tolist()


@pytest.mark.parametrize("generation", [0, 1])
@pytest.mark.parametrize("rule", UNIVERSES)
def test_nudges_and_drags_keep_the_behaviour(driver, rule, generation):
    open_soup(driver, rule, generation)
    before, expected = driver.cells, future(driver)
    driver.do("nudge-right", "nudge-up")
    assert driver.cells == before.moved(2, -2)
    for dx, dy in [(5, 0), (0, -3), (3, 3), (-4, 2)]:
        x, y, _, _ = driver.editor.tab.selection.rect
        driver.drag("select", (x, y), (x + dx, y + dy))
        assert abs(np.subtract(driver.editor.tab.selection.rect[:2], (x + dx, y + dy))).max() <= 1
        assert future(driver) == expected


@pytest.mark.parametrize("generation", [0, 1])
@pytest.mark.parametrize("rule", UNIVERSES)
def test_flips_and_turns_keep_the_behaviour_and_come_back(driver, rule, generation):
    open_soup(driver, rule, generation)
    before, expected = driver.cells, future(driver)
    driver.do("flip-x")
    assert future(driver) == np.fliplr(expected).tolist()
    driver.do("flip-x", "flip-y")
    assert future(driver) == np.flipud(expected).tolist()
    driver.do("flip-y", "turn-right")
    if rule == TRIANGLES:
        assert "a quarter turn would break" in driver.errors[0]
    else:
        assert future(driver) == np.rot90(expected, -1).tolist()
        driver.do(*["turn-right"] * 3)
    assert driver.cells == before


@pytest.mark.parametrize("through_text", [False, True])
@pytest.mark.parametrize("generation", [0, 1])
@pytest.mark.parametrize("rule", UNIVERSES)
def test_a_copy_keeps_its_behaviour_wherever_it_is_pasted(driver, rule, generation, through_text):
    open_soup(driver, rule, generation)
    expected = future(driver)
    driver.do("copy")
    if through_text:
        driver.text += "\n"  # The editor no longer takes it for its own copy.
    for board, pasted_at, cell in [("", 0, (7, 2)), ("", 1, (8, 2)), (":T80,82", 1, (-3, -3))]:
        driver.open(Pattern(rule=rule.partition(":")[0] + board, generation=pasted_at))
        driver.do("paste", "flip-x", "nudge-left", "flip-x")
        driver.click(*cell)
        was_advanced = rule.startswith(CRITTERS) and pasted_at != generation
        assert future(driver, 6 - was_advanced) == expected
        driver.do("undo")


@pytest.mark.parametrize("rule", UNIVERSES)
def test_a_stamp_keeps_its_behaviour_if_the_generation_changes_under_it(driver, scratch, rule):
    open_soup(driver, rule, 0)
    expected = future(driver)
    pattern_of(run_to_end(driver.editor.tab.selection.iter_snapshot())).save("part.rle")
    driver.open(Pattern(rule=rule))
    pasting.stamp(driver.editor, scratch / "part.rle")
    driver.wait()
    driver.do("step")
    driver.click(4, 7)
    assert future(driver, 6 - rule.startswith(CRITTERS)) == expected


@pytest.mark.parametrize("generation", [0, 1])
@pytest.mark.parametrize("rule", [BALLS, f"{CRITTERS}:T102,100", "B3/S23|B36/S125", "B026/S1"])
def test_a_part_advances_by_two_generations_if_even_and_odd_ones_differ(driver, rule, generation):
    open_soup(driver, rule, generation)
    expected = evolved(replace(SOUP, rule=rule), generation + 2)
    driver.do("advance-inside")
    assert driver.cells == expected
    driver.do("undo")
    driver.editor.tab.selection.select(Rect(40, 40, 2, 2))
    driver.do("advance-outside")
    assert driver.cells == expected

    driver.do("undo", "select-all")
    later = future(driver)
    driver.do("cut", "paste", "advance-inside")
    driver.click(5, 5)
    assert future(driver, 4) == later


def test_alignment_can_be_turned_off(driver):
    open_soup(driver, BALLS, 0)
    driver.do("keep-aligned", "nudge-right")
    assert driver.cells == SOUP.moved(1, 0)


@pytest.mark.parametrize(
    ("board", "generation", "first"), [("", 0, 0), ("", 1, 1), (":T42,42", 0, 1)]
)
def test_major_grid_lines_show_the_next_steps_blocks(device, board, generation, first):
    renderer = Renderer(device, start(ReferenceEngine(), Pattern(), BALLS + board, generation))
    style = RenderStyle(THEMES["midnight"], grid=True, major_grid_lines=True)
    picture = renderer.render_frame((40, 40), Camera(2, 2, 10), style)
    renderer.release()
    for line in (picture[5], picture[:, 5]):
        assert np.flatnonzero(line == line.max()).tolist() == [10 * first, 10 * first + 20]


@pytest.mark.parametrize("start_at", [0, 1])
@pytest.mark.parametrize(
    ("rule", "cells"),
    [
        (BALLS, "o!"),
        (f"{BALLS}:T6,4", "o!"),
        (CRITTERS, "$2bo$bo$bo$2bo!"),
        (f"{CRITTERS}:T4,4", "2o$bo!"),
    ],
)
def test_a_loop_closes(monkeypatch, rule, cells, start_at):
    pattern = Pattern.parse(f"x = 0, y = 0, rule = {rule}\n{cells}")
    loop, longer = loop_and_one_more(monkeypatch, pattern, start=start_at, cell=4, engine="numpy")
    assert np.array_equal(longer[-1], loop[0])


def test_a_loop_goes_on_past_a_return_of_the_shape_that_is_not_aligned():
    # A lone cell circles in four generations, and after two it is the same shape elsewhere.
    cell = Pattern.parse("x = 1, y = 1, rule = M0,2,8,3,1,5,6,7,4,9,10,11,12,13,14,15\no!")
    assert glife.record(cell, "a.gif", loop=True, cell=4, engine="numpy").frames == 4


@pytest.mark.parametrize("rule", ["R9,C2,S1-300,B1-300", BALLS])
def test_the_step_preview_reaches_as_far_as_the_rule(device, scratch, rule):
    ui = Driver(device, scratch, engine="numpy")
    block = Pattern.from_states(np.ones((1, 1)), rule)
    ui.app.open(glife.formats.ReadResult(glife.api.snapshot_of(block)), run=False)
    ui.keys("D")
    x, y = ui.position_of_cell(*((1, 1) if rule == BALLS else (-9, 0)))
    red, green, _ = ui.pixels()[y, x - 7].tolist()
    ui.close()
    assert green > 150 > red
