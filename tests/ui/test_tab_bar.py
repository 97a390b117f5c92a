"""The tab bar, by mouse and keys."""

import math

import pytest

from glife import Pattern
from glife.ui.backend import MIDDLE, RIGHT, FileDrop, PointerMove, Scroll
from tests.support import GLIDER


def numbers(ui):
    return [tab.number for tab in ui.editor.tabs]


def drawn_numbers(ui):
    return [number for number in numbers(ui) if f"tab {number}" in ui.widgets]


@pytest.fixture
def three_tabs(open_editor):
    ui = open_editor("gosper-glider-gun", engine="gpu")
    ui.click("add tab", "add tab")
    return ui


def test_clicks_and_keys_add_switch_and_close_tabs(three_tabs):
    ui = three_tabs
    ui.click("tab 1")
    assert (ui.tab.number, ui.population) == (1, 36)
    ui.keys("Ctrl+Shift+Tab")
    assert ui.tab.number == 3
    ui.keys("Ctrl+Tab", "Ctrl+T", "Ctrl+T", "Ctrl+W")
    assert numbers(ui) == [1, 2, 3, 4]
    ui.click("close tab 2")
    ui.click_at(ui.position_of_widget("tab 3", 0.2), MIDDLE)
    assert (numbers(ui), ui.tab.number) == ([1, 4], 4)


def test_a_drag_reorders_tabs(three_tabs):
    ui = three_tabs
    ui.drag(ui.position_of_widget("tab 1", 0.2), ui.position_of_widget("tab 3"))
    assert numbers(ui) == [2, 3, 1]
    ui.drag(ui.position_of_widget("tab 3", 0.2), (0, 300))
    assert (numbers(ui), ui.population) == ([3, 2, 1], 0)


def test_the_context_menu_compares_and_closes_the_others(three_tabs):
    ui = three_tabs
    first, _, third = ui.editor.tabs
    ui.click_at(ui.position_of_widget("tab 1"), RIGHT)
    ui.click("Compare with the Current Tab")
    assert ui.editor.comparison.pair == (third, first)
    ui.click_at(ui.position_of_widget("tab 1"), RIGHT)
    ui.click("Close the Other Tabs")
    assert (numbers(ui), ui.editor.comparison.pair, ui.population) == ([1], None, 36)


def test_twenty_tabs_stay_within_the_bar_and_all_can_be_reached(new_driver):
    ui = new_driver(engine="numpy")
    ui.keys(*["Ctrl+T"] * 19)
    assert 4 <= len(drawn_numbers(ui)) < 20
    assert drawn_numbers(ui)[-1] == 20
    x, _, width, _ = ui.widgets["list tabs"]
    assert x + width <= ui.canvas.right
    ui.send(PointerMove(ui.position_of_widget("tab 20")), Scroll(1))
    assert drawn_numbers(ui)[-1] == 19
    ui.click("list tabs", "listed 2")
    assert (ui.tab.number, drawn_numbers(ui)[0]) == (2, 2)


def test_each_dropped_file_gets_a_tab(new_driver):
    GLIDER.save("a.rle")
    Pattern.parse("3o!").save("b.rle")
    ui = new_driver(engine="numpy")
    ui.send(FileDrop("a.rle"), FileDrop("b.rle"))
    assert [tab.title for tab in ui.editor.tabs] == ["a.rle", "b.rle"]


def test_a_hidden_run_asks_for_no_frames_and_does_not_jump_on_its_return(open_editor):
    ui = open_editor("glider", engine="numpy")
    first = ui.tab
    ui.keys("Enter", "Ctrl+T")
    generation = first.engine.generation
    ui.wait_until(lambda: ui.frame() == math.inf)
    assert (first.engine.generation, first.session.running) == (generation, True)
    ui.editor.switch_tab(first)
    ui.frame()
    assert first.engine.generation <= generation + 1 + first.pace.speed / 60
