"""Who has the keys: the gallery's search, an open menu, or the shortcuts."""

import json
import math

import pytest

from glife.editor.commands import sharing
from glife.sharing.listening import ListenConfig
from glife.ui.backend import FileDrop, KeyPress
from glife.ui.menu_table import MENU_BAR
from tests.support import GLIDER
from tests.ui.driver import click_events, key_event


def typed(text):
    return map(KeyPress.from_text, text)


def shortcuts_state(ui):
    """Return what the letters of "eater" would change as shortcuts."""
    return ui.tab.envelope.is_shown, ui.tab.pace.level, ui.tab.viewport.auto_fit


@pytest.fixture
def ui(open_editor):
    return open_editor("glider", engine="numpy")


@pytest.mark.parametrize("way", ["key", "button", "find-action"])
def test_letters_that_come_with_the_opening_of_the_gallery_search_it(ui, way):
    before = shortcuts_state(ui)
    opening = {
        "key": [key_event("G")],
        "button": click_events(ui.position_of_widget("gallery")),
        "find-action": [key_event("Ctrl+P"), *typed("gallery"), key_event("Enter")],
    }
    ui.send(*opening[way], *typed("eater"), key_event("Enter"))
    assert "eater" in ui.tab.title.lower()
    assert shortcuts_state(ui) == before
    ui.keys("Space")
    assert ui.generation == 1


def test_esc_gives_the_keys_back_at_once_and_g_then_closes_the_gallery(ui):
    ui.send(*typed("gg"))
    assert ui.editor.settings.gallery
    ui.wait_until(lambda: ui.frame() == math.inf)
    ui.keys("Esc", "G", "Space")
    assert (ui.editor.settings.gallery, ui.generation) == (False, 1)


def test_enter_opens_nothing_unless_something_was_typed_or_chosen(ui):
    ui.keys("G", "Enter", "Space")
    assert (ui.population, ui.generation) == (5, 1)
    ui.keys("G")
    ui.keys("G", "Down", "Down", "Up", "Enter")
    assert ui.tab.title == "Blinker"


def test_a_search_with_no_match_keeps_the_keys(ui):
    ui.send(*typed("gzzzz"), key_event("Enter"), *typed("pulsar"), key_event("Enter"))
    assert ui.tab.title == "Pulsar"


def test_keys_that_type_nothing_still_work_in_the_search(ui):
    ui.keys("G", "F4", "Space")
    assert (ui.editor.tools.tool, ui.generation) == ("select", 1)
    ui.click("search")
    ui.keys("Ctrl+A")
    assert ui.tab.selection.rect is None
    ui.keys("Ctrl+G")
    assert ui.dialog_title == "Go to generation"


def test_a_stamp_and_a_dropped_file_get_the_keys(ui):
    ui.send(*typed("gblock"))
    ui.click("Stamp")
    ui.keys("Esc", "Space")
    assert (ui.tab.selection.floating, ui.generation) == (None, 1)
    GLIDER.save("dropped.rle")
    ui.click("search")
    ui.send(FileDrop("dropped.rle"))
    ui.keys("Space")
    assert (ui.tab.title, ui.generation) == ("dropped.rle", 1)


def test_a_gallery_that_is_open_at_the_start_leaves_the_keys_alone(open_editor, scratch):
    (scratch / "home").mkdir(exist_ok=True)
    (scratch / "home/settings.json").write_text(json.dumps({"gallery": True}))
    ui = open_editor("glider", engine="numpy")
    assert "##search" in ui.widgets
    ui.keys("Space", "Shift+F11", "G", "G", "Shift+F11")
    ui.keys("Space")
    assert ui.generation == 2


def test_esc_closes_every_menu_with_the_pointer_on_it(ui):
    paths = [(title,) for title in MENU_BAR]
    for title, items in MENU_BAR.items():
        paths += [(title, item[0]) for item in items if isinstance(item, tuple)]
    assert ("View", "Bookmarks") in paths
    for presses, path in enumerate(paths, 1):
        ui.click(*path)
        assert ui.app.ui.is_popup_open, path
        ui.keys("Esc", "Space")
        assert (ui.app.ui.is_popup_open, ui.generation) == (False, presses), path


@pytest.mark.parametrize("panel_open", [True, False])
def test_a_line_that_arrives_in_one_burst_with_its_key_goes_to_the_chat(open_editor, panel_open):
    ui = open_editor("glider", engine="numpy")
    sharing.share(ui.editor, ListenConfig(), "Ann")
    participants = ui.editor.participants
    participants.panel_open = panel_open
    ui.send()
    ui.keys("/", *"HELLO", "Enter")
    ui.wait_until(lambda: participants.endpoint.chat.lines or ui.tab.session.running)
    assert [line.text for line in participants.endpoint.chat.lines] == ["hello"]
