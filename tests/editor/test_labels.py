"""Finding what a label names, placing its text, and following spaceships."""

from dataclasses import replace

import numpy as np
import pytest

import glife
from glife import Pattern, Rect
from glife.editor.commands import labels
from glife.editor.text_view import TextView
from glife.recording.script_file import parse_script, script_to_toml
from glife.render import Camera
from tests.editor.driver import EditorDriver
from tests.support import GLIDER


@pytest.fixture
def driver(tmp_path):
    with EditorDriver(tmp_path) as opened:
        yield opened


def shot_labels(driver):
    return driver.editor.tab.document.shot.labels


def add(driver, cell, text="A label", **options):
    labels.add_label(driver.editor.tab, text, cell, **options)
    return shot_labels(driver)[-1]


def named_cells(driver):
    engine = driver.editor.tab.engine
    label = shot_labels(driver)[-1].at_generation(engine.generation, engine.topology)
    return label.extent.moved(*map(round, label.at))


def test_a_label_names_a_guns_body_an_eater_or_a_selection(driver):
    driver.open(glife.load("gosper-glider-gun") | glife.load("eater-1").moved(50, 40))
    assert not add(driver, (12, 4)).moves
    assert named_cells(driver) == Rect(0, 0, 36, 12)
    add(driver, (49, 39))
    assert named_cells(driver) == Rect(50, 40, 4, 4)
    driver.do("select-all")
    add(driver, (25, 25))
    assert named_cells(driver) == Rect(0, 0, 54, 44)


def test_new_labels_avoid_cells_and_each_other(driver):
    block = Pattern.parse("2o$2o!")
    roof = [block.moved(x, y) for x in range(-20, 20, 5) for y in (-6, -11, -16)]
    scene = block
    for part in roof:
        scene |= part
    driver.open(scene)
    tab = driver.editor.tab
    tab.viewport.camera = tab.viewport.target = Camera(0, 0, 6)
    for _ in range(3):
        add(driver, (0, 0))
    view = TextView.of_cells(tab, tab.viewport.size)
    rects = [text.rect for text in view.lay_out(view.place(shot_labels(driver)), None)]
    for index, rect in enumerate(rects):
        assert not any(rect.intersection(other) for other in rects[:index])
        left, top = view.camera.cell_at(rect.x, rect.y, view.size)
        right, bottom = view.camera.cell_at(rect.right - 1, rect.bottom - 1, view.size)
        assert not tab.engine.read(Rect(left, top, right - left + 1, bottom - top + 1)).population


@pytest.mark.parametrize(
    "name", ["lwss", "hexagonal-glider", "critters-glider", "2-engine-cordership", "boscos-bug"]
)
def test_a_label_on_a_ship_keeps_round_it(driver, name):
    driver.open(name)
    driver.go_to(3)
    xs, ys = driver.editor.tab.engine.read().cells()
    assert add(driver, (int(xs[0]), int(ys[0]))).moves
    for generation in (4, 50, 101):
        driver.go_to(generation)
        assert named_cells(driver).contains(driver.editor.tab.engine.bounds)


def test_a_ship_is_found_across_the_edge_of_a_torus(driver):
    driver.open(Pattern.parse("x = 3, y = 3, rule = B3/S23:T20,20\nbo$2bo$3o!"))
    driver.go_to(40)
    assert driver.editor.tab.engine.bounds[2:] == (20, 20)
    assert add(driver, (9, 9)).velocity == (0.25, 0.25)
    driver.go_to(240)
    assert named_cells(driver).contains(driver.editor.tab.engine.bounds)


def test_following_stops_and_starts_where_the_label_is_and_is_undone(driver):
    driver.open(GLIDER)
    tab = driver.editor.tab
    following = add(driver, (1, 1))
    driver.go_to(40)
    labels.set_following(tab, 0, follows=False)
    assert (shot_labels(driver)[0].at, shot_labels(driver)[0].moves) == ((11, 11), False)
    labels.set_following(tab, 0, follows=True)
    assert shot_labels(driver)[0] == replace(following, at=(11, 11), since=40)
    driver.do("undo", "undo")
    assert shot_labels(driver) == (following,)


def test_following_says_that_there_is_no_ship_in_a_soup_or_on_nothing(driver):
    driver.open(Pattern.from_array(np.random.default_rng(1).random((300, 300)) < 0.4))
    for index, cell in enumerate([(150, 150), (-900, 0)]):
        label = add(driver, cell)
        with pytest.raises(glife.InputError, match="no spaceship was found"):
            labels.set_following(driver.editor.tab, index, follows=True)
        assert shot_labels(driver)[index] == label


def test_a_placed_label_survives_its_script(driver):
    driver.open(GLIDER)
    label = add(driver, (1, 1))
    script = driver.editor.tab.document.shot.script()
    assert parse_script(script_to_toml(script).encode()).labels == (label,)


def test_a_new_label_avoids_the_minimap(driver):
    driver.open(GLIDER)
    viewport = driver.editor.tab.viewport
    viewport.camera = viewport.target = Camera(0, 0, 8)
    assert add(driver, (1, 1)).offset[1] < 0
    driver.do("undo")
    viewport.set_covers([Rect(0, 0, 800, 295)])
    assert add(driver, (1, 1)).offset[1] > 0
