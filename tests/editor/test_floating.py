"""A selection that has been moved floats over its neighbours, and leaves them as they were."""

import random
from dataclasses import replace

import numpy as np
import pytest

import glife
from glife import Pattern, Rect, Rule, Topology
from glife.api import pattern_of
from glife.editor.commands import opening, rules, sharing
from glife.editor.commands.selection import DIRECTIONS
from glife.sharing.client import Client
from glife.sharing.listening import ListenConfig
from glife.system import run_to_end
from tests.editor.driver import EditorDriver
from tests.sharing.network import wait_until
from tests.support import GLIDER, evolved, noise

GUN = glife.load("gosper-glider-gun").normalised()  # 36 x 9
SHIP = Pattern.parse("bo2bo$o$o3bo$4o!").moved(15, 12)
TURNS = {
    "turn-right": lambda part: part.rotated(90),
    "turn-left": lambda part: part.rotated(270),
    "flip-x": lambda part: part.flipped("x"),
    "flip-y": lambda part: part.flipped("y"),
}


def select_the_gun(driver):
    driver.drag("select", (0, 0), (35, 8))


def drag_by(driver, dx, dy):
    x, y, _, _ = driver.editor.tab.selection.rect
    driver.drag("select", (x, y), (x + dx, y + dy))


@pytest.fixture
def over_the_ship(driver):
    """The gun has been dragged 10 cells down, so that its rectangle holds the ship."""
    driver.open(GUN | SHIP)
    select_the_gun(driver)
    drag_by(driver, 0, 10)
    assert driver.cells == GUN.moved(0, 10) | SHIP
    return driver


def now(driver):
    return pattern_of(driver.editor.tab.engine.save())


def row(driver, width):
    return now(driver).states(Rect(0, 0, width, 1)).tolist()[0]


@pytest.mark.parametrize(
    "actions",
    [
        ["turn-right", "turn-left"],
        ["turn-left"] * 4,
        ["turn-right", "flip-x", "nudge-down", "flip-x", "nudge-up", "turn-left"],
        ["turn-right", "turn-right", "undo", "undo", "redo", "turn-left"],
        ["turn-right", "step", "step-back", "turn-left"],
        ["turn-right", "step", "nudge-up", "undo", "undo", "turn-left"],
        ["turn-right", "advance-outside", "undo", "turn-left"],
    ],
    ids=" ".join,
)
def test_a_gun_is_turned_over_a_ship_and_back(driver, actions):
    driver.open(GUN | SHIP)
    select_the_gun(driver)
    driver.do(*actions)
    assert (driver.cells, driver.errors) == (GUN | SHIP, [])
    assert driver.editor.tab.selection.rect == (0, 0, 36, 9)


def test_a_selection_floats_on_after_a_change_of_rule(over_the_ship):
    driver = over_the_ship
    rules.change_rule_or_board(driver.editor.tab, "Rule", Rule.parse("LifeHistory"), Topology())
    drag_by(driver, 0, 30)
    assert driver.cells == GUN.moved(0, 40) | SHIP


@pytest.mark.parametrize("mode", ["or", "copy", "xor"])
def test_a_gun_is_dragged_over_a_ship_and_on_in_any_paste_mode(driver, mode):
    driver.open(GUN | SHIP)
    driver.do(f"paste-{mode}")
    select_the_gun(driver)
    for distance in range(5, 30, 5):
        drag_by(driver, 0, 5)
        assert driver.cells == GUN.moved(0, distance) | SHIP


@pytest.mark.parametrize("engine", ["numpy", "gpu", "hashlife"])
@pytest.mark.parametrize("rule", ["B3/S23", "QuadLife"])
def test_any_sequence_of_moves_leaves_the_others_as_they_were(tmp_path, device, engine, rule):
    chance = random.Random(f"{engine} {rule}")
    soup = noise(Rect(-14, -14, 28, 28), 5).to_array(Rect(-14, -14, 28, 28))
    if rule == "QuadLife":
        soup = soup * np.random.default_rng(1).integers(1, 5, soup.shape)
    start, first = Pattern.from_states(soup, rule, -14, -14), Rect(-4, -2, 9, 4)
    with EditorDriver(tmp_path, None if engine == "numpy" else device, engine=engine) as driver:
        driver.open(start)
        selection = driver.editor.tab.selection
        selection.select(first)
        own, others = start.clipped(first), start - start.clipped(first)
        for action in chance.choices(
            [*TURNS, *DIRECTIONS, "drag", "inside", "outside", "undo"], k=40
        ):
            if action in TURNS:
                turned = TURNS[action](replace(own, extent=selection.rect))
                driver.do(action)
                x, y, _, _ = selection.rect
                own = turned.moved(x - turned.extent.x, y - turned.extent.y)
            elif action in DIRECTIONS:
                driver.do(f"nudge-{action}")
                own = own.moved(*DIRECTIONS[action])
            elif action == "drag":
                drag_by(driver, *(by := (chance.choice([-3, 2, 4]), chance.randint(-3, 3))))
                own = own.moved(*by)
            elif action == "inside":
                driver.do("advance-inside")
                own = evolved(own, 1)
            elif action == "outside":
                driver.do("advance-outside")
                others = evolved(others, 1)
            else:
                driver.do("advance-outside", "undo", "redo", "undo")
            assert (pattern_of(selection.pattern()), now(driver)) == (own, others | own), action
        assert driver.errors == []


def test_a_turn_and_back_at_the_edge_of_a_board_comes_back(driver):
    start = replace(GLIDER.moved(-1, -10), topology="P20,20")
    driver.open(start)
    driver.drag("select", (-6, -10), (6, -8))
    driver.do("turn-right", "turn-left")
    assert (driver.cells, driver.errors) == (start, [])


@pytest.mark.parametrize("move", ["turn-right", "nudge-up", "drag"])
def test_no_move_pushes_cells_off_a_board(driver, move):
    driver.open(start := replace(GUN.moved(-18, -10), topology="P40,20"))
    driver.do("select-all")
    drag_by(driver, 0, -3) if move == "drag" else driver.do(move)
    assert (driver.cells, "off the board" in driver.errors[0]) == (start, True)
    assert (driver.editor.tab.selection.rect, driver.editor.tab.selection.floating) == (
        start.bounds,
        None,
    )


@pytest.mark.parametrize("action", ["cut", "clear", "invert", "random-fill", "shrink-selection"])
def test_what_changes_the_selection_leaves_the_cells_beneath(over_the_ship, action):
    driver = over_the_ship
    driver.do(action)
    drag_by(driver, 0, 30)
    assert driver.cells.clipped(Rect(0, 0, 40, 30)) == SHIP


@pytest.mark.parametrize("action", ["cut", "invert", "random-fill"])
def test_a_selection_floats_on_after_such_a_change_is_undone(over_the_ship, action):
    driver = over_the_ship
    driver.do(action, "undo")
    drag_by(driver, 0, 30)
    assert driver.cells == GUN.moved(0, 40) | SHIP


def test_only_its_own_cells_are_copied_counted_and_identified(driver):
    driver.open(GLIDER | Pattern.parse("2o$2o!").moved(6, 0))
    driver.drag("select", (0, 0), (4, 2))
    driver.do(*["nudge-right"] * 3, "copy", "identify")
    assert (Pattern.parse(driver.text), driver.editor.tab.selection.population) == (GLIDER, 5)
    assert driver.editor.tab.identification.result.description.startswith("Glider")


def test_a_cell_drawn_in_it_joins_it_and_the_rest_stay_apart(over_the_ship):
    driver = over_the_ship
    driver.drag("pencil", (0, 10))
    drag_by(driver, 0, 30)
    assert driver.cells == (GUN | Pattern.from_cells([(0, 0)])).moved(0, 40) | SHIP


def test_a_new_selection_ends_the_floating_unless_it_is_cancelled(over_the_ship):
    driver, both = over_the_ship, over_the_ship.cells
    driver.point(50, 50)
    driver.editor.tab.press()
    driver.do("cancel")
    assert driver.editor.tab.selection.population == GUN.population
    driver.do("select-all", "nudge-down")
    assert driver.cells == both.moved(0, 1)


def test_a_move_onto_other_cells_pauses_the_run_and_running_on_merges_them(driver):
    driver.open(GUN | SHIP)
    select_the_gun(driver)
    driver.do("run", "turn-right")
    both = driver.cells
    driver.editor.tick(1, 1)
    driver.do("turn-left")
    assert (driver.cells, driver.editor.tab.session.running) == (GUN | SHIP, False)
    driver.do("turn-right", "step")
    assert (driver.cells, driver.editor.tab.selection.overlap) == (evolved(both, 1), None)


def test_saving_and_recovery_keep_what_is_shown_and_it_floats_on(tmp_path):
    with EditorDriver(tmp_path) as driver:
        driver.open(GUN | SHIP)
        select_the_gun(driver)
        drag_by(driver, 0, 10)
        driver.do("save")
        driver.choose(tmp_path / "a.rle")
        assert glife.load(tmp_path / "a.rle") == GUN.moved(0, 10) | SHIP
        driver.do("nudge-down")
    with EditorDriver(tmp_path) as driver:
        opening.offer_recovery(driver.editor, driver.editor.tab.recovery.find_orphans())
        driver.answer("Recover")
        assert driver.cells == GUN.moved(0, 11) | SHIP


@pytest.mark.parametrize("mover", [0, 1], ids=["host", "guest"])
def test_a_selection_floats_at_a_shared_board_and_follows_undo_there(tmp_path, mover):
    with EditorDriver(tmp_path / "host") as host, EditorDriver(tmp_path / "guest") as guest:
        host.open(GUN | SHIP)
        sharing.share(host.editor, ListenConfig(), "Host")
        run_to_end(sharing.iter_enter_session(guest.editor, Client(host.text, "Guest")))
        driver, other = (host, guest) if mover == 0 else (guest, host)

        def agree_on(cells):
            def agreed():
                return (
                    guest.editor.tab.session.peer.requests_done
                    and host.cells == guest.cells == cells
                )

            wait_until(agreed, host, guest)
            driver.editor.tick(0, 0.01)

        agree_on(GUN | SHIP)
        select_the_gun(driver)
        drag_by(driver, 0, 10)
        other.drag("pencil", (-9, -9))
        rest = SHIP | Pattern.from_cells([(-9, -9)])
        agree_on(GUN.moved(0, 10) | rest)
        drag_by(driver, 0, 1)
        agree_on(GUN.moved(0, 11) | rest)
        for action, distance in (("undo", 10), ("undo", 0), ("redo", 10)):
            driver.do(action)
            agree_on(GUN.moved(0, distance) | rest)
            assert driver.editor.tab.selection.rect == (0, distance, 36, 9)
        drag_by(driver, 0, 20)
        agree_on(GUN.moved(0, 30) | rest)


def test_marks_and_walls_alone_are_cut_pasted_and_moved(driver):
    driver.open(Pattern.from_states([[2, 6, 4]], "LifeHistory"))
    driver.do("select-all", "nudge-right")
    assert row(driver, 4) == [0, 2, 6, 4]
    driver.do("cut", "paste", "advance-inside")
    assert row(driver, 4) == [0, 0, 0, 0]
    driver.click(1, 0)
    assert (row(driver, 4), driver.errors) == ([2, 6, 4, 0], [])


def test_a_mark_covers_no_other_cell_in_a_move_or_a_paste(driver):
    driver.open(Pattern.from_states([[2, 2, 0, 1, 6, 0, 0]], "LifeHistory"))
    driver.drag("select", (0, 0), (1, 0))
    driver.do("copy", *["nudge-right"] * 3)
    assert row(driver, 7) == [0, 0, 0, 1, 6, 0, 0]
    driver.do("nudge-right", "nudge-right", "paste")
    driver.click(3, 0)
    assert row(driver, 7) == [0, 0, 2, 1, 6, 2, 2]


def test_a_paste_with_only_marks_gives_its_live_cells_unasked(driver):
    driver.text = "x = 5, y = 1, rule = LifeHistory\nABCDE!"
    driver.do("paste")
    driver.click(2, 0)
    assert (driver.dialog, row(driver, 5)) == (None, [1, 0, 1, 0, 1])


@pytest.mark.parametrize(
    ("text", "left"), [("LifeHistory\nAFC!", [1, 0, 1]), ("345/2/4\nABA!", [1, 0, 1])]
)
def test_a_paste_that_would_lose_states_asks_once(driver, text, left):
    driver.text = f"x = 3, y = 1, rule = {text}"
    driver.do("paste")
    driver.click(1, 0)
    assert "has states that B3/S23 lacks" in driver.dialog.text
    driver.answer("Cancel")
    assert (driver.cells, driver.actions.enabled("adopt-rule")) == (Pattern(), True)
    driver.editor.tab.press(keep=True)
    driver.answer("Paste Anyway")
    driver.click(4, 0)
    assert (driver.dialog, row(driver, 6)) == (None, left * 2)


def test_a_clipboard_that_is_cut_short_is_pasted_only_after_asking(driver):
    driver.text = "x = 3, y = 9\n3o$3o$o"
    driver.do("paste")
    assert ("cut short" in driver.dialog.text, driver.editor.tab.selection.floating) == (True, None)
    driver.answer("Paste Anyway")
    assert driver.editor.tab.selection.floating.pattern.population == 7
