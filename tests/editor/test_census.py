"""The census panel's model: it keeps up by itself, and takes the view to what it finds."""

import time
from types import SimpleNamespace

import pytest

import glife
from glife import Pattern, Rect
from glife.editor.census import ACTIVE, iter_run_until_settled
from glife.system import run_to_end
from tests.support import GLIDER, arranged, frames_of

BLOCK = Pattern.parse("2o$2o!")
PULSAR = glife.load("pulsar").normalised()
PULSARS = "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401"
SCENE = BLOCK | BLOCK.moved(10, 0) | PULSAR.moved(3000, -500) | PULSAR.moved(-800, 40)


@pytest.fixture(autouse=True)
def _no_debounce(monkeypatch):
    monkeypatch.setattr("glife.editor.census._DEBOUNCE_SECONDS", 0)


def counted(driver):
    census, deadline = driver.editor.tab.census, time.monotonic() + 60
    driver.editor.tick(0, 0.05)
    while census.stale and not census.needs_manual_recount:
        assert time.monotonic() < deadline
        time.sleep(0.005)
        driver.editor.tick(0, 0.05)
    return census.result and {found.name: found.count for found in census.result.objects}


def looks_at(driver):
    return round(driver.editor.tab.viewport.target.x), round(driver.editor.tab.viewport.target.y)


def test_the_census_follows_edits_undo_time_and_new_patterns(driver):
    driver.open(SCENE)
    driver.do("census")
    assert counted(driver) == {"block": 2, "pulsar": 2}
    driver.drag("pencil", (-9, 9), (-7, 9))
    assert counted(driver) == {"block": 2, "pulsar": 2, "blinker": 1}
    driver.do("undo")
    assert counted(driver) == {"block": 2, "pulsar": 2}
    driver.open("r-pentomino")
    assert counted(driver) == {}
    driver.go_to(1103)
    assert counted(driver)["glider"] == 6
    assert driver.editor.tab.census.next_tick_in == float("inf")
    driver.do("census")
    assert counted(driver) is None


def test_the_tour_goes_to_each_in_turn_and_round_again(driver):
    driver.open(SCENE)
    driver.do("census")
    counted(driver)
    assert not driver.actions.enabled("next-object")
    driver.editor.tab.tour.choose(PULSARS)
    seen = [looks_at(driver)]
    for action in ("next-object", "next-object", "previous-object"):
        driver.do(action)
        seen.append(looks_at(driver))
    assert seen == [(3006, -494), (-794, 46)] * 2
    assert driver.editor.tab.viewport.target.zoom >= 8
    driver.drag("pencil", (-9, 9), (-7, 9))
    counted(driver)
    assert driver.editor.tab.tour.index == 1
    driver.do("mark-objects")
    assert driver.editor.tab.tour.marks_shown
    assert driver.editor.tab.tour.boxes.tolist() == [[3006.5, -493.5, 13], [-793.5, 46.5, 13]]


def test_a_spaceship_is_found_where_it_has_flown_to(driver):
    driver.open(arranged(GLIDER, "B3/S23:T100,100"))
    driver.do("census")
    counted(driver)
    editor = driver.editor
    editor.tab.tour.update(editor.tab.census.result, 320, editor.tab.engine.topology)
    editor.tab.tour.choose("xq4_153")
    assert looks_at(driver) == (-18, -18)


def test_the_selection_counts_whole_objects_by_their_middles(driver):
    driver.open(SCENE | PULSAR.moved(20, 0))
    driver.editor.tab.selection.select(Rect(5, -5, 24, 20))
    driver.do("census")
    assert counted(driver) == {"block": 1, "pulsar": 1}
    assert driver.editor.tab.census.result.unsettled == 0
    driver.editor.tab.census.set_scope(selection_only=False)
    assert counted(driver) == {"block": 2, "pulsar": 3}


def test_active_places_are_toured_and_run_until_they_settle(driver):
    driver.open(glife.load("pi-heptomino").normalised().moved(70, 80) | BLOCK)
    driver.do("census")
    counted(driver)
    driver.editor.tab.tour.choose(ACTIVE)
    assert looks_at(driver) == (72, 82)
    driver.do("run-until-settled")
    assert counted(driver) == {"block": 7, "blinker": 5, "pond": 2}
    assert driver.editor.tab.tour.count == 0
    driver.do("undo")
    assert driver.editor.tab.engine.generation == 0


def message_after_settling(driver, scene):
    driver.open(scene)
    said = []
    run_to_end(
        iter_run_until_settled(driver.editor.tab.document, SimpleNamespace(show=said.append), None)
    )
    return said[-1]


def test_running_until_settled_waits_for_a_hit_and_not_for_a_miss(driver):
    assert "has settled" in message_after_settling(driver, GLIDER | BLOCK.moved(300, 300))
    assert (driver.editor.tab.engine.generation > 1100, driver.editor.tab.engine.population) == (
        True,
        0,
    )
    assert "has settled" in message_after_settling(driver, GLIDER | BLOCK.moved(300, 308))
    assert driver.editor.tab.engine.generation < 200


def test_running_until_settled_says_when_it_gives_up(driver, monkeypatch):
    monkeypatch.setattr("glife.editor.census.MAX_SETTLING_GENERATIONS", 200)
    assert "has not settled" in message_after_settling(driver, "gosper-glider-gun")


def test_the_live_cells_of_a_history_pattern_are_counted(driver):
    driver.open(arranged(GLIDER | BLOCK.moved(40, 0), "LifeHistory").advanced(20))
    driver.do("census")
    assert counted(driver) == {"block": 1, "glider": 1}
    assert driver.editor.tab.census.result.settled


def test_an_object_is_copied_and_looped_alone(driver, tmp_path):
    driver.open(SCENE)
    driver.do("census")
    counted(driver)
    driver.editor.tab.tour.choose(PULSARS)
    driver.do("copy-object")
    assert Pattern.parse(driver.text).normalised() == PULSAR
    driver.do("export-object-loop")
    assert driver.dialog.name == "pulsar-loop.gif"
    driver.choose(tmp_path / "loop.gif")
    assert len(frames_of(tmp_path / "loop.gif")) == 3


def test_a_rule_that_has_no_census_is_explained_until_it_changes(driver):
    driver.open(arranged(BLOCK, "/2/3"))
    driver.do("census")
    assert counted(driver) is None
    assert driver.editor.tab.census.error_message.startswith("A census needs a two-state rule")
    driver.open(BLOCK)
    assert (counted(driver), driver.editor.tab.census.error_message) == ({"block": 1}, "")


def test_a_large_pattern_is_recounted_only_when_asked(driver, monkeypatch):
    monkeypatch.setattr("glife.editor.census._MAX_AUTOMATIC_READ_BYTES", 1)
    driver.open(SCENE)
    driver.do("census")
    assert counted(driver) == {"block": 2, "pulsar": 2}
    driver.drag("pencil", (-9, 9), (-7, 9))
    assert "blinker" not in counted(driver)
    driver.do("count-again")
    assert counted(driver)["blinker"] == 1


def test_the_census_recounts_while_the_universe_runs(driver, monkeypatch):
    monkeypatch.setattr("glife.editor.census._MIN_RECOUNT_DELAY", 0)
    driver.open(PULSAR)
    driver.do("census", "run")
    census, deadline = driver.editor.tab.census, time.monotonic() + 60
    while not (census.result and census.result.generation > 3):
        assert time.monotonic() < deadline
        driver.editor.tick(0.2, 0.01)
        time.sleep(0.005)
    assert driver.editor.tab.session.running
