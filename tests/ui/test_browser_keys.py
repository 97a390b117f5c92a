"""In a web browser, the chords that the browser keeps have others, and the editor shows those."""

import re

import pytest

from glife.ui.action_search import ActionSearch
from glife.ui.keys import BROWSER_KEYS, KeyTable
from tests.editor.fake_browser import FakeBrowser

KEPT_BY_BROWSERS = re.compile(
    r"Ctrl\+(Shift\+)?([LNQRTW\d]|Tab)|(Shift\+)?F(5|11|12)|Alt\+([DEF\d]|Left|Right)"
)


@pytest.fixture
def in_browser(open_editor, scratch):
    return open_editor("glider", browser=FakeBrowser(scratch / "transit"), engine="numpy")


def test_exactly_the_chords_that_browsers_keep_are_replaced():
    def actions_with_kept_chords(table):
        return {
            action
            for action, chords in table.chords_by_action.items()
            if any(map(KEPT_BY_BROWSERS.fullmatch, chords))
        }

    assert actions_with_kept_chords(KeyTable(in_browser=False, is_apple=False)) == set(BROWSER_KEYS)
    table = KeyTable(in_browser=True, is_apple=False)
    assert not actions_with_kept_chords(table)
    for action, chords in table.chords_by_action.items():
        assert {table.action_for(chord) for chord in chords} == {action}


def test_a_window_and_a_browser_in_one_process_keep_their_own_keys(in_browser, open_editor):
    window = open_editor("glider", folder="window", engine="numpy")
    for ui, chord, other_chord in (in_browser, "Alt+T", "Ctrl+T"), (window, "Ctrl+T", "Alt+T"):
        ui.keys(other_chord)
        assert len(ui.editor.tabs) == 1
        ui.keys(chord)
        assert len(ui.editor.tabs) == 2


def test_a_chord_with_alt_works_from_a_text_field(in_browser):
    in_browser.keys("G", "Alt+P")
    assert in_browser.editor.tools.tool == "pan"


def test_the_names_of_keys_follow_the_page_that_is_connected(in_browser):
    ui = in_browser.app.ui
    assert [ui.keys.format_shortcut(name) for name in ("new", "undo")] == ["Alt+N", "Ctrl+Z"]
    in_browser.editor.browser.is_apple = True
    assert [ui.keys.format_shortcut(name) for name in ("new", "undo")] == ["Option+N", "Cmd+Z"]
    assert ActionSearch(ui.actions, ui.keys).search("option+w")[0].name == "close-tab"
    in_browser.keys("Alt+Shift+M")
    assert any(message.startswith("Option+Shift+M") for message in in_browser.messages)
