"""On a phone or in a notebook's cell, nothing lies outside the frame, and a finger is enough."""

import contextlib

import pytest
from imgui_bundle import imgui

import glife
from glife import Pattern
from glife.duel.boards import HEIGHT, WIDTH
from glife.editor import dialogs
from glife.editor.commands import sharing
from glife.sharing.client import Client
from glife.sharing.listening import ListenConfig
from glife.ui.backend import LEFT, RIGHT, MouseButton, PointerMove
from glife.ui.menu_table import MENU_BAR
from tests.editor.fake_browser import FakeBrowser
from tests.ui.driver import TIMEOUT_SECONDS
from tests.ui.test_dialogs_fit import ACTIONS as DIALOG_ACTIONS

# The size in logical pixels and the scale of each frame.
PHONES = {"upright": ((390, 750), 3), "sideways": ((750, 340), 2), "smallest": ((320, 480), 2)}
FRAMES = {**PHONES, "cell": ((700, 500), 1)}
MIN_TARGET_SIDE = 32  # Logical pixels.


@pytest.fixture
def open_small(open_editor, scratch):
    def start(frame, source="glider"):
        size, scale = FRAMES[frame]
        browser = FakeBrowser(scratch / "transit")
        return open_editor(source, size=size, scale=scale, engine="numpy", browser=browser)

    return start


def shown_windows():
    windows = imgui.get_current_context().windows
    ignored = "guide's measure", "##MainMenuBar"
    return [window for window in windows if window.active and not window.name.startswith(ignored)]


def assert_all_fits(ui, what):
    """Check that each window is in the frame, and that all it holds is in view or can scroll."""
    ui.send()
    for window in shown_windows():
        where = what, window.name
        assert window.scroll_max.x <= window.window_padding.x + ui.scale, where
        if not window.flags & imgui.WindowFlags_.child_window:
            assert min(window.pos) >= 0, where
            assert window.pos.x + window.size.x <= ui.size[0], where
            assert window.pos.y + window.size.y <= ui.size[1], where
            assert window.scrollbar_y or window.scroll_max.y <= window.window_padding.y, where


def assert_can_be_tapped(ui, label, min_side=MIN_TARGET_SIDE):
    x, y, width, height = next(
        rect for name, rect in ui.widgets.items() if label in name.split("#")
    )
    assert min(width, height) >= min_side * ui.scale, label
    assert 0 <= x <= ui.size[0] - width, label
    assert 0 <= y <= ui.size[1] - height, label


def perform(ui, *actions):
    for action in actions:
        assert ui.app.actions.enabled(action), action
        ui.app.actions.perform(action)
        assert_all_fits(ui, action)


def swipe_up(ui, start):
    x, y = start
    press = MouseButton(LEFT, down=True, is_swipe=True)
    moves = [PointerMove((x, y - step * ui.size[1] / 4)) for step in range(1, 20)]
    ui.send(PointerMove(start))
    ui.send(press, *moves, MouseButton(LEFT, down=False))


def choose_tool(ui, tool):
    ui.click(next(label for label in ui.widgets if label.endswith("###tool")), tool)


@pytest.mark.parametrize("frame", FRAMES)
def test_dialogs_fit_and_keep_their_buttons_in_view(open_small, frame):
    ui = open_small(frame)

    def check(what):
        assert_all_fits(ui, what)
        assert imgui.internal.find_window_by_name("dialog").scroll_max.y == 0, what
        last_button = "Close" if what == "help" else "Cancel"
        assert_can_be_tapped(ui, last_button, MIN_TARGET_SIDE if frame in PHONES else 0)
        ui.keys("Esc")
        assert not ui.dialog_title

    for action in dict.fromkeys([*DIALOG_ACTIONS, "download", "new-search"]):
        ui.app.actions.perform(action)
        ui.send()
        check(action)
    answers = dict.fromkeys(["Keep the Old Rule", "Change the Rule", "Cancel"], dialogs.do_nothing)
    ui.editor.dialogs.ask(dialogs.Question("Which rule?", "Some words. " * 90, answers))
    ui.send()
    check("question")


@pytest.mark.parametrize("frame", FRAMES)
def test_panels_and_cards_fit(open_small, frame):
    ui = open_small(frame, Pattern.parse("x = 3, y = 3, rule = 23/3/200\n.A$2.A$3A!"))
    perform(ui, "gallery", "finds", "identify", "keyframes", "add-keyframe", "keyframes", "brush")
    perform(ui, "step-preview", "pin-ghost", "step-preview", "clear-ghost")
    perform(ui, "select", "select-all", "copy", "paste", "cancel", "pencil")
    perform(ui, "duplicate-tab", "compare")
    ui.click("Compare")
    assert len(ui.app.ui.panes) == 2
    perform(ui, "step", "compare", *["new-tab"] * 6, "census")
    perform(ui, "presentation-mode", "presentation-mode", "guide", "duel-easy")


@pytest.mark.parametrize("frame", PHONES)
def test_every_menu_fits(open_small, frame):
    ui = open_small(frame)
    ui.click("menu")
    for title in MENU_BAR:
        ui.click(title)
        assert_all_fits(ui, title)
        ui.click(title)  # The row that leads back.
    ui.keys("Esc")
    ui.click_at((ui.canvas.right - 2, ui.canvas.bottom - 2), RIGHT)
    assert "select-all" in "".join(ui.widgets)
    assert_all_fits(ui, "context menu")


@pytest.mark.parametrize("frame", PHONES)
def test_a_finger_draws_steps_undoes_and_reaches_the_end_of_a_menu(open_small, frame):
    ui = open_small(frame)
    for label in ("menu", "tool", "run", "step", "speed", "undo", "redo", "fit"):
        assert_can_be_tapped(ui, label)
    choose_tool(ui, "pan")
    assert ui.editor.tools.tool == "pan"
    choose_tool(ui, "pencil")
    ui.click_at(ui.canvas.centre)
    assert ui.population != 5
    ui.click("undo", "step")
    assert (ui.generation, ui.population) == (1, 5)

    ui.click("menu", "View")
    swipe_up(ui, ui.position_of_widget("zoom-in"))
    ui.click("presentation-mode")
    assert ui.editor.appearance.presenting
    ui.click("Show the Panels")
    assert not ui.editor.appearance.presenting


@pytest.mark.parametrize("frame", PHONES)
def test_people_and_chat_leave_the_board_clear(open_small, frame):
    ui = open_small(frame)
    sharing.share(ui.editor, ListenConfig(), "Ann")
    with contextlib.closing(Client(ui.editor.participants.invitation, "W" * 40)) as guest:
        guest.say("m" * 200).result(TIMEOUT_SECONDS)
        assert_all_fits(ui, "people")
        panel = imgui.internal.find_window_by_name("people panel")
        assert panel.pos.x >= ui.canvas.right or panel.pos.y >= ui.canvas.bottom
        assert ui.canvas.width * ui.canvas.height > ui.size[0] * ui.size[1] / 4
        assert_can_be_tapped(ui, "chat")
        swipe_up(ui, (panel.pos.x + 40 * ui.scale, panel.pos.y + 60 * ui.scale))
        ui.click("more 1", "Let them only watch")
        ui.wait_until(lambda: guest.is_watcher)
        ui.click("people")
        guest.say("m" * 200).result(TIMEOUT_SECONDS)
        assert_all_fits(ui, "alert")


def test_a_guest_whose_page_turns_out_to_be_small_first_sees_the_whole_board(new_driver):
    ui = new_driver(engine="numpy")
    with glife.host("block", engine="numpy") as host:
        sharing.join(ui.editor, host.invitation, "Bo")
        ui.wait_until(lambda: ui.population == 4)
        assert ui.editor.participants.panel_open
        ui.size = 390, 750
        ui.send()
        assert not ui.editor.participants.panel_open
        ui.click("people")
        assert ui.editor.participants.panel_open


def test_a_field_stays_in_view_when_a_keyboard_shrinks_the_frame(open_small):
    ui = open_small("upright")
    perform(ui, "new")
    ui.click("##Rule")
    ui.size = ui.size[0], 380 * ui.scale
    assert_all_fits(ui, "new")
    _, y, _, height = ui.widgets["##Rule"]
    assert 0 < y < y + height <= ui.widgets["Cancel"][1]


def test_a_duels_move_is_made_where_the_finger_lifts(open_small):
    ui = open_small("upright")
    sharing.start_duel(ui.editor, None, seed=1)
    ui.send()
    x, y, width, height = ui.widgets["board"]
    first, *_, last = ui.editor.duel.contest.match.game.states.ravel().nonzero()[0]

    def position_of(square):
        row, column = divmod(int(square), WIDTH)
        return x + (column + 0.5) * width / WIDTH, y + (row + 0.5) * height / HEIGHT

    ui.drag(position_of(first), position_of(last))
    assert ui.editor.duel.contest.match.game.move == (last,)


def test_the_usual_layout_starts_at_640_by_480(new_driver):
    ui = new_driver(engine="numpy")
    for size, has_menu_bar in ((640, 480), True), ((639, 480), False), ((640, 479), False):
        ui.size = size
        assert_all_fits(ui, size)
        assert ("File" in ui.widgets) == has_menu_bar
