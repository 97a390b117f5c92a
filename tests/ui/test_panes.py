"""The panes of a comparison, and a fit among the minimap and the cards, by mouse and pixels."""

import math

import pytest
from imgui_bundle import imgui

from glife.core import Rect
from glife.editor.commands import opening
from glife.ui import canvas
from glife.ui.backend import MIDDLE, PointerMove, Scroll

BLOCK = "x = 2, y = 2\n2o$2o!"
# A block at each corner of 60 x 36 cells.
CORNERS = "x = 60, y = 36, rule = {rule}\n2A56.2A$2A56.2A33$2A56.2A$2A56.2A!"


def open_text(ui, name, text):
    (ui.folder / name).write_text(text)
    opening.open_by_name(ui.editor, name)
    ui.send()
    return ui.tab


@pytest.fixture
def compared(new_driver):
    """An editor that compares a block of Life with a current one, in a rule of three states."""
    ui = new_driver(engine="numpy")
    left = open_text(ui, "left.rle", BLOCK)
    ui.editor.open_tab()
    right = open_text(ui, "right.rle", "x = 2, y = 2, rule = WireWorld\n2C$2C!")
    ui.editor.comparison.start(left, right)
    ui.send()
    return ui


def position_in(pane, x, y):
    """Return the position of the middle of a cell in a pane."""
    dx, dy = pane.tab.viewport.camera.pixel_at(x + 0.5, y + 0.5, pane.rect[2:])
    return int(pane.rect.x + dx), int(pane.rect.y + dy)


def corner_cells(rect):
    return [(x, y) for x in (rect.x, rect.right - 1) for y in (rect.y, rect.bottom - 1)]


def is_uncovered(ui, rect):
    return all(ui.app.ui.is_on_canvas(*ui.position_of_cell(*cell)) for cell in corner_cells(rect))


@pytest.mark.parametrize("presenting", [False, True])
def test_each_pane_shows_its_own_cells_in_its_own_colours(compared, presenting):
    if presenting:
        compared.keys("Shift+F11")
    picture = compared.pixels()
    left, right = compared.app.ui.panes
    assert left.rect[2:] == right.rect[2:]
    assert left.rect.right < right.rect.x
    colours = []
    for pane in left, right:
        x, y = pane.tab.engine.bounds[:2]
        live, dead = (position_in(pane, x - offset, y)[::-1] for offset in (0, 2))
        assert (picture[live] != picture[dead]).any()
        colours.append(tuple(picture[live]))
    assert colours[0] != colours[1]


def test_a_click_on_the_other_pane_makes_it_current_without_drawing(compared):
    left, right = compared.app.ui.panes
    compared.click_at(position_in(left, 3, -3))
    assert compared.tab is left.tab
    assert (left.tab.engine.population, right.tab.engine.population) == (4, 4)
    compared.click_at(position_in(left, 3, -3))
    assert (left.tab.engine.population, right.tab.engine.population) == (5, 4)
    compared.click("right pane")
    assert compared.tab is right.tab
    compared.click("stop")
    assert len(compared.app.ui.panes) == 1


@pytest.mark.parametrize("side", [0, 1])
def test_the_wheel_and_a_drag_move_both_views_from_either_pane(compared, side):
    panes = compared.app.ui.panes
    position = position_in(panes[side], 3, -3)
    zoom = compared.camera.zoom
    compared.send(PointerMove(position), Scroll(-3))
    assert compared.camera.zoom == zoom / 2
    assert math.dist(position_in(panes[side], 3, -3), position) < 3
    end = position[0] - 40, position[1] + 30
    compared.drag(position, end, MIDDLE)
    assert math.dist(position_in(panes[side], 3, -3), end) < 3
    assert panes[0].tab.viewport.camera == panes[1].tab.viewport.camera


def test_renderers_last_while_their_tab_shows_and_no_longer(compared, monkeypatch):
    left, right = compared.app.ui.panes
    released = []
    release = canvas.Renderer.release
    monkeypatch.setattr(canvas.Renderer, "release", lambda self: released.append(release(self)))
    for tab in left.tab, right.tab:
        compared.editor.switch_tab(tab)
        compared.keys("Space")
    assert not released
    compared.editor.comparison.stop()
    compared.send()
    assert len(released) == 2  # The left tab's main view and its minimap.


def test_the_minimap_moves_above_a_legend_that_would_hide_it(compared):
    compared.editor.switch_tab(compared.app.ui.panes[0].tab)
    compared.keys("D")
    assert compared.app.ui.minimap.bottom < compared.app.ui.bottom_cards_top


def test_a_paused_comparison_is_idle(compared):
    compared.keys("Space")
    compared.editor.messages.recent.clear()
    compared.wait_until(lambda: compared.frame() == math.inf)


@pytest.mark.parametrize("rule", ["B3/S23", "B2/S/C40"])
def test_opening_and_fitting_leave_no_cell_under_the_minimap_or_a_card(new_driver, scale, rule):
    ui = new_driver(engine="numpy", scale=scale)
    open_text(ui, "corners.rle", CORNERS.format(rule=rule))
    bounds = ui.tab.engine.bounds
    ui.send()
    assert is_uncovered(ui, bounds)
    for keys in ("F",), ("T",), ("F4", "Ctrl+A", "Shift+F"):
        ui.keys("3", *keys)
        assert is_uncovered(ui, bounds)


def test_nothing_covers_the_preview_of_a_shot(new_driver):
    ui = new_driver(engine="numpy")
    open_text(ui, "corners.rle", CORNERS.format(rule="B2/S/C4"))
    ui.editor.tools.choose_tool("brush")
    ui.send()
    assert len(ui.app.ui.covers_of_panes()) == 3
    for action in "add-keyframe", "step", "add-keyframe":
        ui.app.actions.perform(action)
        ui.send()
    ui.app.ui.storyboard.scrub(0)
    ui.send()
    assert ui.app.ui.covers_of_panes() == []


def test_the_status_bar_fits_long_rules_and_huge_numbers(new_driver, scale, monkeypatch):
    ui = new_driver(engine="numpy", scale=scale)
    rule = "B2ce3aiknr4-jqr5y/S1c2-a3-ce4aikqt5-jk"
    open_text(ui, "far.rle", f"#CXRLE Gen={10**18 - 1}\nx = 2, y = 2, rule = {rule}\n2o$2o!")
    ui.tab.selection.select(Rect(-(2**48), -(2**48), 2**49, 2**49))
    ui.keys("Shift+F")
    ui.move((ui.canvas.x + 5, ui.canvas.y + 5))
    right_edges = {}
    draw_text = imgui.text

    def record_text(text):
        draw_text(text)
        right_edges[text] = imgui.get_item_rect_max().x

    monkeypatch.setattr(imgui, "text", record_text)
    ui.frame()
    assert f"{10**18 - 1:,}" in right_edges
    assert max(right_edges.values()) <= ui.size[0]


def test_with_the_keyframes_panel_open_a_fit_is_inside_the_films_frame(new_driver):
    ui = new_driver(engine="numpy")
    open_text(ui, "tall.rle", "x = 2, y = 40\n2o$2o37$2o$2o!")
    ui.app.ui.storyboard.open_panel()
    ui.send()
    ui.keys("F")
    frame = ui.tab.shot_preview.frame_rect(ui.tab.document.shot.size).moved(*ui.canvas[:2])
    for cell in corner_cells(ui.tab.engine.bounds):
        assert frame.contains(Rect(*ui.position_of_cell(*cell), 1, 1))
