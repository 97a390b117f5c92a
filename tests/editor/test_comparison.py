"""Two tabs side by side: their generations, cameras and undo histories."""

import math
import time
from dataclasses import replace

import pytest

from glife import Pattern, Rule, Topology
from glife.editor.commands import saving
from glife.editor.commands.rules import change_rule_or_board
from glife.editor.dialogs import ChangeRule
from glife.system import CapacityError
from tests.editor.driver import EditorDriver
from tests.sharing.network import wait_until
from tests.support import evolved

GLIDER = "x = 3, y = 3\nbo$2bo$3o!"
R_PENTOMINO = "x = 3, y = 3\nb2o$2o$bo!"


class Pair:
    """An editor that compares two patterns, with the right one current."""

    def __init__(self, driver, folder, left, right):
        self.driver = driver
        self.editor = driver.editor
        self.left = self.add_tab(folder / "left.rle", left)
        self.right = self.add_tab(folder / "right.rle", right)
        for tab in self.editor.tabs[:-2]:
            self.editor.close_tab(tab)

    def add_tab(self, path, text):
        path.write_text(text)
        self.editor.open_tab()
        self.driver.open(str(path))
        return self.editor.tab

    @property
    def generations(self):
        return self.left.engine.generation, self.right.engine.generation

    @property
    def messages(self):
        return [message.text for message in self.editor.messages.recent]

    def tick_until(self, condition):
        deadline = time.monotonic() + 60
        while True:
            self.editor.tick(0.1, 0.01)
            if condition():
                return
            assert time.monotonic() < deadline, self.messages

    def settle(self):
        self.tick_until(lambda: self.editor.next_tick_in == math.inf)

    def do(self, *names):
        for name in names:
            if name == "compare" and len(self.editor.shown_tabs) == 1:
                self.driver.compare()
            else:
                self.driver.actions.perform(name)
            self.settle()

    def go_to(self, generation):
        self.editor.tab.session.go_to(generation)
        self.settle()

    def switch_to(self, tab):
        self.editor.switch_tab(tab)
        self.settle()


@pytest.fixture
def open_pair(tmp_path):
    with EditorDriver(tmp_path / "home") as driver:
        yield lambda left=GLIDER, right=R_PENTOMINO: Pair(driver, tmp_path, left, right)


@pytest.fixture
def pair(open_pair):
    pair = open_pair()
    pair.do("compare")
    return pair


def stall_at(monkeypatch, tab, generation, error=None):
    """Make a tab's engine stop at a generation, either for ever or with an error."""
    advance = tab.engine.advance

    def limited_advance(generations, seconds):
        room = generation - tab.engine.generation
        if room > 0:
            return advance(min(generations, room), seconds)
        if error:
            raise error
        return 0

    monkeypatch.setattr(tab.engine, "advance", limited_advance)


def test_compare_is_a_toggle_that_asks_and_suggests_the_previous_tab(pair):
    editor = pair.editor
    assert editor.shown_tabs == (pair.left, pair.right)
    pair.do("compare")
    assert editor.comparison.pair is None
    third = editor.open_tab()
    pair.driver.do("compare")
    choice = pair.driver.dialog
    assert choice.items == ("A copy under another rule...", "left.rle", "right.rle")
    assert choice.selected_index == 2
    editor.dialogs.answer(lambda: choice.on_chosen("left.rle"))
    assert editor.comparison.pair == (pair.left, third)


@pytest.mark.parametrize("edited_at", [None, 0, 6])
def test_a_copy_is_compared_from_the_last_edit_and_asks_for_its_rule(driver, edited_at):
    driver.open("r-pentomino")
    original = driver.editor.tab
    if edited_at is not None:
        driver.go_to(edited_at)
        driver.click(2, 2)
    edited = driver.cells
    driver.go_to(20)
    driver.compare(0)
    copy = driver.editor.tab
    assert (driver.dialog, driver.editor.shown_tabs) == (ChangeRule(), (original, copy))
    assert (driver.cells, copy.engine.generation) == (edited, edited_at or 0)
    driver.editor.dialogs.answer()
    change_rule_or_board(copy, "Change Rule", Rule.parse("B36/S23"), Topology())
    driver.go_to(30)
    wait_until(lambda: driver.editor.comparison.is_in_step, driver)
    for tab, rule in (original, "B3/S23"), (copy, "B36/S23"):
        expected = evolved(replace(edited, rule=rule), 30 - (edited_at or 0))
        assert Pattern(tab.engine.read(), rule=rule) == expected
    assert driver.errors == []


def test_ending_a_comparison_fits_each_pattern_unless_the_user_has_zoomed_in(open_pair):
    pair = open_pair(left=f"#CXRLE Pos=-900,0\n{GLIDER}")
    alone = [tab.viewport.target for tab in (pair.left, pair.right)]
    pair.do("compare", "compare")
    assert [tab.viewport.target for tab in (pair.left, pair.right)] == alone
    pair.do("compare", "zoom-32")
    close_up = pair.right.viewport.target
    pair.do("compare")
    assert pair.right.viewport.target == close_up


@pytest.mark.parametrize("left_start", [0, 100])
def test_the_export_has_a_column_for_each_tab_over_one_range(open_pair, tmp_path, left_start):
    pair = open_pair(left=f"#CXRLE Gen={left_start}\nx = 3, y = 1, rule = B3/S23:T9,9\n3o!")
    pair.go_to(3)
    pair.go_to(0)
    pair.do("compare", "export-population")
    pair.driver.choose(tmp_path / "both.csv")
    header, *rows = (tmp_path / "both.csv").read_text().splitlines()
    assert header == (
        f"{'generations after the start' if left_start else 'generation'},"
        '"population of left.rle under B3/S23:T9,9",population of right.rle under B3/S23'
    )
    assert rows == ["0,3,5", "1,3,6", "2,3,7", "3,3,9"]


def test_the_other_tab_may_close_during_the_export(open_pair, tmp_path, monkeypatch):
    monkeypatch.setattr("glife.editor.jobs._FIRST_SLICE_SECONDS", 0)
    pair = open_pair()
    pair.go_to(3)
    pair.do("reset", "compare", "export-population")
    pair.editor.dialogs.choose_file(tmp_path / "both.csv")
    pair.editor.close_tab(pair.left)
    pair.settle()
    assert (tmp_path / "both.csv").read_text().endswith("3,5,9\n")


def test_the_other_tab_follows_every_move_in_time(pair):
    glider = Pattern(pair.left.engine.read())
    pair.go_to(40)
    assert pair.generations == (40, 40)
    assert Pattern(pair.left.engine.read()) == glider.moved(10, 10)
    for action, generation in [
        *[("step", 41), ("step-back", 40), ("reset", 0)],
        *[("undo", 40), ("undo", 41), ("redo", 40)],
    ]:
        pair.do(action)
        assert pair.generations == (generation, generation)


def test_patterns_with_different_first_generations_advance_together(open_pair):
    pair = open_pair(left=f"#CXRLE Gen={2**60}\n{GLIDER}")
    pair.go_to(7)
    pair.do("compare")
    assert pair.generations == (2**60 + 7, 7)
    pair.switch_to(pair.left)
    pair.do("reset")
    assert pair.generations == (2**60, 0)


def test_following_keeps_the_other_tabs_undo_redo_and_edits(open_pair):
    pair = open_pair()
    pair.switch_to(pair.left)
    pair.go_to(8)
    pair.driver.click(20, 20)
    edited = pair.driver.cells
    pair.do("step", "undo")
    document = pair.left.document
    names = document.undo_name, document.redo_name
    pair.switch_to(pair.right)
    pair.do("compare")
    for generation in 30, 2, 8:
        pair.go_to(generation)
        assert (document.undo_name, document.redo_name) == names
    assert Pattern(pair.left.engine.read()) == edited


def test_following_to_before_the_saved_generation_makes_nothing_unsaved(open_pair):
    pair = open_pair()
    pair.switch_to(pair.left)
    pair.driver.click(20, 20)
    pair.go_to(8)
    saving.ask_to_save(pair.editor)
    pair.driver.choose(pair.left.document.path.with_name("later.rle"))
    assert not pair.left.document.unsaved
    pair.switch_to(pair.right)
    pair.do("compare", "step")
    assert pair.generations == (1, 1)
    assert not pair.left.document.unsaved


def test_a_run_waits_for_the_slower_tab(pair, monkeypatch):
    stall_at(monkeypatch, pair.left, 5)
    pair.right.pace.set_speed(2**30)
    pair.driver.actions.perform("run")
    pair.tick_until(lambda: pair.right.jobs.current and pair.generations[0] == 5)
    assert pair.generations[1] <= 11  # Steps start at 1 generation, and at most double.
    monkeypatch.undo()
    pair.tick_until(lambda: min(pair.generations) > 20)
    pair.do("run")
    assert pair.generations[0] == pair.generations[1]


def test_a_cancelled_jump_leaves_both_at_the_earlier_generation(pair, monkeypatch):
    stall_at(monkeypatch, pair.left, 5)
    pair.right.session.go_to(20)
    pair.tick_until(lambda: pair.generations == (5, 20))
    pair.do("cancel")
    assert pair.generations == (5, 5)
    pair.do("undo")
    assert pair.generations == (0, 0)


@pytest.mark.parametrize("side", ["left", "right"])
def test_an_error_in_either_tab_pauses_both(pair, monkeypatch, side):
    stall_at(monkeypatch, getattr(pair, side), 5, CapacityError("too large"))
    pair.right.pace.set_speed(256)
    pair.do("run")
    assert pair.generations == (5, 5)
    [error] = pair.driver.errors
    assert error.startswith("Too large")


def test_tabs_that_cannot_meet_are_no_longer_compared(pair, monkeypatch):
    pair.go_to(9)
    pair.do("compare", "reset")

    def refuse(_):
        raise CapacityError("too large")

    monkeypatch.setattr(pair.left.engine, "iter_restore", refuse)
    stall_at(monkeypatch, pair.right, 0, CapacityError("too large"))
    pair.do("compare")
    assert pair.editor.comparison.pair is None


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_stop_in_either_script_pauses_both(open_pair, side):
    pair = open_pair(**{side: f"#C [[ STOP 13 ]]\n{GLIDER}"})
    pair.right.pace.set_speed(256)
    pair.do("compare", "run")
    assert pair.generations == (13, 13)


def test_a_loop_in_the_other_script_restarts_both(open_pair):
    pair = open_pair(left=f"#C [[ LOOP 6 ]]\n{GLIDER}")
    pair.do("compare")
    pair.driver.actions.perform("run")
    pair.tick_until(lambda: pair.generations == (4, 4))
    pair.tick_until(lambda: pair.generations == (1, 1))


def test_the_run_and_its_speed_pass_to_the_tab_that_becomes_current(pair):
    pair.do("faster")
    pair.driver.actions.perform("run")
    pair.editor.switch_tab(pair.left)
    pair.tick_until(lambda: min(pair.generations) > 3)
    assert pair.left.pace.speed == 16
    pair.do("run")
    assert pair.generations[0] == pair.generations[1]


@pytest.mark.parametrize("rule", ["B3/S23", "B2/S34H"])
def test_the_cameras_are_tied_and_fit_shows_both_patterns(open_pair, rule):
    pair = open_pair(left=f"#CXRLE Pos=-150,90\nx = 3, y = 1, rule = {rule}\n3o!")
    for actions in ["compare"], ["zoom-32", "fit"], ["zoom-32", "auto-fit"]:
        pair.do(*actions)
        pair.settle()
        left, right = pair.left.viewport, pair.right.viewport
        assert (left.hexagonal, right.hexagonal) == (rule.endswith("H"), False)
        assert left.camera.zoom == right.camera.zoom
        assert left.camera.x == pytest.approx(right.camera.x, abs=0.5)
        for tab in pair.left, pair.right:
            assert tab.viewport.camera.shows_all_of(tab.engine.bounds, tab.viewport.size)


def test_a_third_tab_hides_the_pair_until_either_is_current_again(pair):
    third = pair.editor.open_tab()
    pair.do("step")
    assert pair.editor.comparison.shown_tabs(third) == (third,)
    assert pair.generations == (0, 0)
    pair.switch_to(pair.left)
    pair.do("step")
    assert pair.generations == (1, 1)


@pytest.mark.parametrize("side", ["left", "right"])
def test_closing_either_tab_ends_the_comparison(pair, side):
    pair.editor.close_tab(getattr(pair, side))
    pair.do("step", "fit")
    assert pair.editor.comparison.pair is None
    assert pair.editor.tab.viewport.other_pane is None


def test_a_shared_board_is_refused(pair):
    pair.left.session.is_shared = True
    pair.editor.tick(0, 0)
    assert pair.editor.comparison.pair is None
    pair.editor.switch_tab(pair.left)
    pair.driver.actions.perform("compare")
    assert pair.driver.dialog is None
    assert "shared board cannot be compared" in pair.driver.errors[-1]
    pair.left.session.is_shared = False


def test_cells_differ_if_their_states_do(open_pair):
    pair = open_pair("x = 4, y = 1, rule = B2/S/C4\nABCA!", "x = 5, y = 1\n3obo!")
    pair.do("compare")
    assert pair.editor.comparison.count_differences() == 4
