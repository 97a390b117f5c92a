"""Chat in the editor: typing a line, alerts while it is hidden, and its limits."""

import contextlib
import math

import pytest
from imgui_bundle import imgui

from glife.editor.commands import sharing
from glife.sharing.client import Client
from glife.sharing.listening import ListenConfig
from tests.ui.driver import TIMEOUT_SECONDS, key_event


@pytest.fixture
def host_and_guest(open_editor):
    """A function that gives an editor which hosts a board or a duel, and a guest's client."""
    with contextlib.ExitStack() as stack:

        def start(*, duel=False, **options):
            ui = open_editor("glider", engine="numpy", **options)
            sharing.share(ui.editor, ListenConfig(), "Ann", duel=duel)
            guest = Client(ui.editor.participants.invitation, "Bo")
            stack.callback(guest.close)
            ui.send()
            return ui, guest

        yield start


def lines_of(endpoint):
    return [(line.name, line.text) for line in endpoint.chat.lines]


def hear(ui, guest, text):
    guest.say(text).result(TIMEOUT_SECONDS)
    ui.send()


def shows_alert():
    window = imgui.internal.find_window_by_name("chat alerts")
    return bool(window and window.active)


@pytest.mark.parametrize("duel", [False, True], ids=["board", "duel"])
@pytest.mark.parametrize("size", [(800, 600), (390, 750)], ids=["desktop", "phone"])
def test_typed_lines_are_sent_and_perform_no_actions(host_and_guest, duel, size):
    ui, guest = host_and_guest(duel=duel, size=size)
    ui.keys("/")
    ui.type("go left")
    ui.keys("Enter")
    ui.type("1/2")
    ui.send()
    ui.click("send")
    ui.wait_until(lambda: lines_of(guest) == [("Ann", "go left"), ("Ann", "1/2")])
    assert not ui.editor.settings.gallery
    assert (ui.generation, ui.tab.session.running) == (0, False)


@pytest.mark.parametrize("key", ["Enter", "Esc"])
def test_an_empty_line_gives_the_keyboard_back(host_and_guest, key):
    ui, guest = host_and_guest()
    ui.keys("/", key, "Space")
    ui.wait_until(lambda: ui.generation == 1)
    assert not guest.chat.lines


@pytest.mark.parametrize("size", [(390, 750), (1024, 700)], ids=["phone", "tablet"])
def test_the_field_holds_the_keyboard_in_every_frame_of_a_talk(host_and_guest, size):
    ui, guest = host_and_guest(size=size)
    ui.keys("/")
    ui.type("one")
    ui.size = size[0], 380  # A keyboard has opened on the screen.
    for events in ([], [], [key_event("Enter")], [], [], [], [key_event("2")], [], []):
        ui.frame(*events)
        assert ui.app.wants_text
    _, y, _, height = ui.widgets["##chat"]
    assert y + height <= 380
    ui.keys("Esc")
    assert ui.editor.participants.chat_draft == "2"
    ui.wait_until(lambda: lines_of(guest) == [("Ann", "one")])


def test_a_line_that_is_too_long_stays_to_be_shortened(host_and_guest):
    ui, guest = host_and_guest()
    ui.keys("/")
    ui.type("x" * 201)
    ui.keys("Enter")
    assert "A line of chat has at most 200 characters, and this has 201" in ui.messages
    ui.keys("Backspace", "Enter")
    ui.wait_until(lambda: lines_of(guest) == [("Ann", "x" * 200)])


def test_a_line_gives_an_alert_only_while_the_panel_is_closed(host_and_guest):
    ui, guest = host_and_guest()
    hear(ui, guest, "seen at once")
    assert not shows_alert()
    ui.click("close people")
    hear(ui, guest, "are you there?")
    assert shows_alert()
    alert = imgui.internal.find_window_by_name("chat alerts")
    ui.click_at((alert.pos.x + 20, alert.pos.y + 10))
    assert ui.editor.participants.panel_open
    assert not shows_alert()
    assert ui.population == 5


def test_what_imgui_would_hide_or_format_is_shown(host_and_guest):
    def picture_of(text):
        ui, guest = host_and_guest(folder=str(len(text)))
        hear(ui, guest, text)
        x, y, width, _ = ui.widgets["##chat"]
        return ui.pixels((x, y - 120, width, 120))

    pictures = [picture_of(text).tobytes() for text in ("a%", "a%%", "a%##b%s%n")]
    assert len(set(pictures)) == 3


@pytest.mark.parametrize("duel", [False, True], ids=["board", "duel"])
def test_a_long_chat_shows_its_end_and_lets_the_editor_idle(host_and_guest, duel):
    ui, guest = host_and_guest(duel=duel)
    for _ in range(8):
        hear(ui, guest, "several words that wrap " * 4)
    (lines,) = (
        window
        for window in imgui.get_current_context().windows
        if window.active and "chat lines" in window.name
    )
    assert lines.scroll.y == lines.scroll_max.y > 0
    ui.editor.messages.recent.clear()
    ui.send()
    assert ui.app.ui.scheduler.redraw_timeout == math.inf
