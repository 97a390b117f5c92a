"""The census panel's model: it keeps up by itself, and takes the view to what it finds."""

import time
from types import SimpleNamespace

import pytest

import glife
from glife import Pattern, Rect
from glife.editor.census import ACTIVE, iter_run_until_settled
from glife.system import finish
from tests.support import GLIDER, arranged, frames_of

BLOCK = Pattern.parse("2o$2o!")
PULSAR = glife.load("pulsar").normalised()
PULSARS = "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401"
SCENE = BLOCK | BLOCK.moved(10, 0) | PULSAR.moved(3000, -500) | PULSAR.moved(-800, 40)


@pytest.fixture(autouse=True)
def _no_pause(monkeypatch):
    monkeypatch.setattr("glife.editor.census._DEBOUNCE_SECONDS", 0)


def counted(hands):
    census, deadline = hands.editor.tab.census, time.monotonic() + 60
    hands.editor.tick(0, 0.05)
    while census.stale and not census.needs_manual_recount:
        assert time.monotonic() < deadline
        time.sleep(0.005)
        hands.editor.tick(0, 0.05)
    return census.result and {found.name: found.count for found in census.result.objects}


def looks_at(hands):
    return round(hands.editor.tab.viewport.target.x), round(hands.editor.tab.viewport.target.y)


def test_it_follows_edits_undo_time_and_new_patterns(hands):
    hands.open(SCENE)
    hands.do("census")
    assert counted(hands) == {"block": 2, "pulsar": 2}
    hands.drag("pencil", (-9, 9), (-7, 9))
    assert counted(hands) == {"block": 2, "pulsar": 2, "blinker": 1}
    hands.do("undo")
    assert counted(hands) == {"block": 2, "pulsar": 2}
    hands.open("r-pentomino")
    assert counted(hands) == {}
    hands.go_to(1103)
    assert counted(hands)["glider"] == 6
    assert hands.editor.tab.census.next_tick_in == float("inf")
    hands.do("census")
    assert counted(hands) is None


def test_the_tour_goes_to_each_in_turn_and_round_again(hands):
    hands.open(SCENE)
    hands.do("census")
    counted(hands)
    assert not hands.actions.enabled("next-object")
    hands.editor.tab.tour.choose(PULSARS)
    seen = [looks_at(hands)]
    for action in ("next-object", "next-object", "previous-object"):
        hands.do(action)
        seen.append(looks_at(hands))
    assert seen == [(3006, -494), (-794, 46)] * 2
    assert hands.editor.tab.viewport.target.zoom >= 8
    hands.drag("pencil", (-9, 9), (-7, 9))
    counted(hands)
    assert hands.editor.tab.tour.index == 1
    hands.do("mark-objects")
    assert hands.editor.tab.tour.marks_shown
    assert hands.editor.tab.tour.boxes.tolist() == [[3006.5, -493.5, 13], [-793.5, 46.5, 13]]


def test_a_spaceship_is_found_where_it_has_flown_to(hands):
    hands.open(arranged(GLIDER, "B3/S23:T100,100"))
    hands.do("census")
    counted(hands)
    editor = hands.editor
    editor.tab.tour.follow(editor.tab.census.result, 320, editor.tab.engine.topology)
    editor.tab.tour.choose("xq4_153")
    assert looks_at(hands) == (-18, -18)


def test_the_selection_counts_whole_objects_by_their_middles(hands):
    hands.open(SCENE | PULSAR.moved(20, 0))
    hands.editor.tab.selection.select(Rect(5, -5, 24, 20))
    hands.do("census")
    assert counted(hands) == {"block": 1, "pulsar": 1}
    assert hands.editor.tab.census.result.unsettled == 0
    hands.editor.tab.census.set_scope(selection_only=False)
    assert counted(hands) == {"block": 2, "pulsar": 3}


def test_active_places_are_toured_and_run_until_they_settle(hands):
    hands.open(glife.load("pi-heptomino").normalised().moved(70, 80) | BLOCK)
    hands.do("census")
    counted(hands)
    hands.editor.tab.tour.choose(ACTIVE)
    assert looks_at(hands) == (72, 82)
    hands.do("settle")
    assert counted(hands) == {"block": 7, "blinker": 5, "pond": 2}
    assert hands.editor.tab.tour.count == 0
    hands.do("undo")
    assert hands.editor.tab.engine.generation == 0


def said_after_settling(hands, scene):
    hands.open(scene)
    said = []
    finish(
        iter_run_until_settled(hands.editor.tab.document, SimpleNamespace(show=said.append), None)
    )
    return said[-1]


def test_running_until_settled_waits_for_a_hit_and_not_for_a_miss(hands):
    assert "has settled" in said_after_settling(hands, GLIDER | BLOCK.moved(300, 300))
    assert (hands.editor.tab.engine.generation > 1100, hands.editor.tab.engine.population) == (
        True,
        0,
    )
    assert "has settled" in said_after_settling(hands, GLIDER | BLOCK.moved(300, 308))
    assert hands.editor.tab.engine.generation < 200


def test_running_until_settled_says_when_it_gives_up(hands, monkeypatch):
    monkeypatch.setattr("glife.editor.census.LONGEST_WAIT", 200)
    assert "has not settled" in said_after_settling(hands, "gosper-glider-gun")


def test_the_live_cells_of_a_history_pattern_are_counted(hands):
    hands.open(arranged(GLIDER | BLOCK.moved(40, 0), "LifeHistory").advanced(20))
    hands.do("census")
    assert counted(hands) == {"block": 1, "glider": 1}
    assert hands.editor.tab.census.result.settled


def test_an_object_is_copied_and_looped_alone(hands, tmp_path):
    hands.open(SCENE)
    hands.do("census")
    counted(hands)
    hands.editor.tab.tour.choose(PULSARS)
    hands.do("copy-object")
    assert Pattern.parse(hands.text).normalised() == PULSAR
    hands.do("loop-object")
    assert hands.dialog.name == "pulsar-loop.gif"
    hands.choose(tmp_path / "loop.gif")
    assert len(frames_of(tmp_path / "loop.gif")) == 3


def test_a_rule_that_has_no_census_is_explained_until_it_changes(hands):
    hands.open(arranged(BLOCK, "/2/3"))
    hands.do("census")
    assert counted(hands) is None
    assert hands.editor.tab.census.error_message.startswith("A census needs a two-state rule")
    hands.open(BLOCK)
    assert (counted(hands), hands.editor.tab.census.error_message) == ({"block": 1}, "")


def test_a_giant_is_read_again_only_when_asked(hands, monkeypatch):
    monkeypatch.setattr("glife.editor.census._MAX_AUTOMATIC_READ_BYTES", 1)
    hands.open(SCENE)
    hands.do("census")
    assert counted(hands) == {"block": 2, "pulsar": 2}
    hands.drag("pencil", (-9, 9), (-7, 9))
    assert "blinker" not in counted(hands)
    hands.do("count-again")
    assert counted(hands)["blinker"] == 1


def test_it_counts_again_while_the_universe_runs(hands, monkeypatch):
    monkeypatch.setattr("glife.editor.census._MIN_RECOUNT_DELAY", 0)
    hands.open(PULSAR)
    hands.do("census", "run")
    census, deadline = hands.editor.tab.census, time.monotonic() + 60
    while not (census.result and census.result.generation > 3):
        assert time.monotonic() < deadline
        hands.editor.tick(0.2, 0.01)
        time.sleep(0.005)
    assert hands.editor.tab.session.running
