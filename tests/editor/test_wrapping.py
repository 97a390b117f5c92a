"""A selection or a paste crosses a joined edge as the cells themselves do."""

from dataclasses import replace

import numpy as np
import pytest

from glife import Pattern, Rect, Topology
from glife.analysis.edges import wrap_to_board
from glife.api import pattern_of
from glife.system import run_to_end
from tests.sharing.network import wait_until
from tests.support import GLIDER, evolved

BOARDS = ["T12,10", "T12+5,10", "T12,10+3", "T0,10", "K12*,10", "K12,10*+1", "C12,10", "S12"]
START = GLIDER.moved(-5, 0)  # It flies down and right, and meets the bottom edge far from a corner.
BLOCK = Pattern.parse("2o$2o!")


def on(board, pattern):
    return replace(pattern, topology=board)


def wrapped(board, pattern):
    """Return a pattern that lies on the board or next to it, wrapped cell by cell."""
    ys, xs = np.nonzero(pattern.to_array(pattern.bounds))
    xs, ys = wrap_to_board(Topology.parse(board), xs + pattern.bounds.x, ys + pattern.bounds.y)
    return Pattern.from_cells([*zip(xs.tolist(), ys.tolist(), strict=True)])


@pytest.mark.parametrize("board", BOARDS)
def test_a_paste_or_a_drag_lands_where_a_glider_would_fly_to(driver, board):
    driver.open(on(board, START))
    driver.do("select-all", "copy")
    for distance in (3, 4, 5, 6):
        flown = evolved(on(board, START), 4 * distance)
        driver.drag("select", (-5, 0), (-5 + distance, distance))
        assert driver.cells == flown
        driver.do("undo", "clear", "paste")
        driver.click(-4 + distance, 1 + distance)
        assert driver.cells == flown
        driver.do("undo", "undo")
    assert driver.errors == []


@pytest.mark.parametrize("board", BOARDS)
def test_a_paste_far_off_the_board_lands_where_a_glider_would_fly_to(driver, board):
    driver.open(on(board, Pattern()))
    driver.text = GLIDER.to_text()
    start = GLIDER.moved(-6, -1)
    if board in ("C12,10", "T0,10"):  # The glider would hit a corner, or no edge at all.
        target, expected = (-5 + 48, 40), start.moved(48 * (board == "T0,10"), 0)
    else:
        target, expected = (-5 + 31, 31), evolved(on(board, start), 4 * 31)
    driver.do("paste")
    driver.click(*target)
    assert (driver.cells, driver.errors) == (expected, [])


@pytest.mark.parametrize(
    ("board", "nudges"),
    [
        ("T12,10", ["left"] * 12),
        ("T12,10", ["down", "right"] * 10 + ["right"] * 2),
        ("T0,10", ["up"] * 10),
        ("T12+6,10", ["down"] * 20),
        ("K12*,10", ["up"] * 20),
        ("K12,10*+1", ["right"] * 24),
        ("C12,10", ["down"] * 20),
        ("S12", ["up"] * 9 + ["right"] * 12 + ["up"] * 3),
    ],
)
def test_a_selection_is_nudged_all_the_way_round_over_other_cells(driver, board, nudges):
    others = Pattern.from_cells([(-1, 4), (0, -5), (5, 1), (-6, 0)])
    ship = GLIDER.moved(-2, 0)
    driver.open(on(board, ship | others))
    selection = driver.editor.tab.selection
    selection.select(ship.bounds)
    for direction in nudges:
        driver.do(f"nudge-{direction}")
        assert (selection.population, others - driver.cells) == (5, Pattern())
    assert (driver.cells, selection.rect, driver.errors) == (ship | others, ship.bounds, [])


@pytest.mark.parametrize("board", BOARDS)
def test_a_selection_advances_across_an_edge_and_is_taken_back(driver, board):
    driver.open(on(board, START | BLOCK.moved(-2, 3)))
    driver.editor.tab.selection.select(START.bounds)
    driver.do(*["advance-inside"] * 26)
    assert driver.cells == evolved(on(board, START), 26) | BLOCK.moved(-2, 3)
    driver.do(*["undo-advance"] * 26)
    assert (driver.cells, driver.errors) == (START | BLOCK.moved(-2, 3), [])


@pytest.mark.parametrize("margin", [0, 1])
@pytest.mark.parametrize("board", ["T7,7", "C8,8", "S8"])
def test_a_selection_advances_round_the_board_and_through_a_corner(driver, board, margin):
    driver.open(on(board, GLIDER))
    driver.editor.tab.selection.select(Rect(-margin, -margin, 3 + margin, 3 + margin))
    driver.do(*["advance-inside"] * 32)
    assert (driver.cells, driver.errors) == (evolved(on(board, GLIDER), 32), [])
    assert driver.editor.tab.selection.population == driver.cells.population


@pytest.fixture(params=["T12,10", "K12*,10", "S12"])
def board(request):
    return request.param


@pytest.fixture
def straddling(driver, board):
    """A glider has been carried one row across the top edge, and a block is not selected."""
    top = Topology.parse(board).rect.y
    driver.open(on(board, GLIDER.moved(1, top) | BLOCK))
    driver.editor.tab.selection.select(Rect(1, top, 3, 3))
    driver.do("nudge-up")
    assert len(driver.editor.tab.selection.pieces) == 2
    return GLIDER.moved(1, top - 1)


def test_a_straddling_selection_is_copied_saved_and_cut_whole(driver, straddling):
    saved = pattern_of(run_to_end(driver.editor.tab.selection.iter_snapshot()))
    driver.do("shrink-selection", "cut")
    assert (saved, Pattern.parse(driver.text), driver.cells) == (straddling, GLIDER, BLOCK)


def test_a_straddling_selection_is_edited_in_all_its_pieces(driver, board, straddling):
    box = Pattern.from_array(np.ones((3, 3)), *straddling.bounds[:2])
    driver.editor.settings.density = 1
    for action, expected in [
        ("invert", wrapped(board, box - straddling) | BLOCK),
        ("random-fill", wrapped(board, box) | BLOCK),
        ("clear-outside", wrapped(board, straddling)),
        ("flip-y", wrapped(board, GLIDER.flipped("y").moved(*box.bounds[:2])) | BLOCK),
    ]:
        driver.do(action)
        assert driver.cells == expected, action
        driver.do("undo")
    assert (driver.cells, driver.errors) == (wrapped(board, straddling) | BLOCK, [])


def test_the_piece_that_is_dragged_follows_the_pointer(driver, board, straddling):
    far_cell = wrapped(board, straddling.clipped(straddling.bounds._replace(height=1))).bounds[:2]
    driver.drag("select", far_cell, (-2, -2))
    moved = driver.cells - BLOCK
    assert (moved.bounds[2:], moved.clipped(Rect(-2, -2, 1, 1)).population) == ((3, 3), 1)


def test_a_copy_mode_paste_replaces_all_its_pieces(driver):
    full = Pattern.from_array(np.ones((10, 12)), -6, -5)
    driver.open(on("T12,10", full))
    driver.text = GLIDER.to_text()
    driver.do("paste-copy", "paste")
    driver.click(5, 4)
    hole = (Pattern.from_array(np.ones((3, 3))) - GLIDER).moved(4, 3)
    assert driver.cells == full - wrapped("T12,10", hole)
    driver.do("undo")
    assert driver.cells == full


def test_states_and_blocks_are_kept_across_an_edge(driver):
    driver.open(on("T6,4", Pattern.from_states([[1, 2, 3]], "WireWorld", -3, 0)))
    driver.do("select-all", "nudge-left")
    assert driver.editor.tab.engine.save().states(Rect(-3, 0, 6, 1)).tolist() == [
        [2, 3, 0, 0, 0, 1]
    ]
    balls = on("T8,8", replace(GLIDER, rule="M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15"))
    driver.open(balls)
    driver.do("select-all", "nudge-right", "advance-inside")
    assert driver.cells == wrapped("T8,8", evolved(balls, 2).moved(2, 0))


@pytest.mark.parametrize(
    ("board", "text", "cell", "reason"),
    [
        ("T12,10", "x = 13, y = 1\n13o!", (0, 0), "is 13 x 1 cells"),
        ("C12,10", "3o$3o$3o!", (5, 4), "at a corner"),
        ("S12", "3o$3o$3o!", (-6, -6), "at a corner"),
    ],
)
def test_a_paste_that_would_lie_on_itself_is_refused(driver, board, text, cell, reason):
    driver.open(on(board, Pattern()))
    driver.text = text
    driver.do("paste")
    driver.click(*cell)
    assert (driver.cells, reason in driver.errors[0]) == (Pattern(), True)
    assert driver.editor.tab.selection.floating


def test_a_straddling_selection_is_cut_to_a_board_that_undo_brings_back(driver):
    driver.open(GLIDER.moved(3, 0))
    document = driver.editor.tab.document
    with document.undo_step("Board"):
        document.reconfigure(document.engine.rule, Topology.parse("T12,10"))
    driver.do("select-all", "nudge-right", "step", "undo", "undo", "undo", "nudge-right")
    assert (driver.cells, driver.errors) == (GLIDER.moved(4, 0), [])


def select_blocks_across_the_edge(driver, board):
    """Select two of three blocks, and move them so that one is at each side of a joined edge."""
    driver.open(on(board, BLOCK.moved(4, -2) | BLOCK.moved(10, -2) | BLOCK.moved(0, 6)))
    driver.editor.tab.selection.select(Rect(3, -3, 10, 4))
    driver.editor.tab.selection.nudge(7, 0)
    assert len(driver.editor.tab.selection.pieces) == 2


@pytest.mark.parametrize("board", ["T30,30", "T30,30+3", "K30,30*", "C30,30", "S30"])
def test_a_census_counts_the_selection_at_both_sides_of_an_edge(driver, board):
    select_blocks_across_the_edge(driver, board)
    driver.do("census")
    census = driver.editor.tab.census
    wait_until(lambda: census.counted_input, driver)
    assert [(each.apgcode, each.count) for each in census.result.objects] == [("xs4_33", 2)]


def test_a_loop_of_a_selection_across_an_edge_is_refused(driver):
    select_blocks_across_the_edge(driver, "T30,30")
    driver.do("export-loop")
    assert driver.dialog is None
    assert "across a joined edge" in driver.errors[-1]
