"""Find an Action: its search, and its dialog."""

import pytest

from glife.ui.action_search import ActionSearch
from glife.ui.backend import KeyPress
from glife.ui.keys import key_table_for
from tests.editor.driver import EditorDriver
from tests.ui.driver import key_event


@pytest.fixture(scope="module")
def actions(tmp_path_factory):
    with EditorDriver(tmp_path_factory.mktemp("home")) as driver:
        yield driver.actions


@pytest.fixture(scope="module")
def search(actions):
    return ActionSearch(actions, key_table_for(None)).search


def test_every_action_is_found_by_its_label_and_first_with_its_place(actions, search):
    listed = search("")
    assert sorted(found.name for found in listed) == sorted(
        filter(actions.is_offered, actions.table)
    )
    for found in listed:
        same_label = [other for other in listed if other.label == found.label]
        assert found in search(found.label)[: len(same_label)]
        assert len({other.place for other in same_label}) == len(same_label)
        assert found.place or found.shortcut, f"say where {found.name} is, in _OTHER_PLACES"


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("gif", "record-gif"),
        ("how do I make a GIF", "record-gif"),
        ("clockwise rot", "turn-right"),
        ("paper theme", "theme-paper"),
        ("screnshot", "screenshot"),
        ("play", "run"),
        ("delete", "eraser"),
        ("save", "save"),
        ("ctrl+shift+s", "save-as"),
        ("duel hard", "duel-hard"),
        ("hyperspeed", "keep-accelerating"),
    ],
)
def test_the_best_match(search, query, name):
    assert search(query)[0].name == name


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("video", {"record", "record-shot", "export-loop"}),
        ("color", {"next-theme", "edit-theme", "theme-ember"}),
        ("export", {"export-loop", "save-as", "screenshot"}),
    ],
)
def test_other_words_find_actions(search, query, names):
    assert names <= {found.name for found in search(query)}


@pytest.mark.parametrize("query", ["qqqq", "###", "\N{SNOWMAN}", "x" * 1000])
def test_nonsense_finds_nothing(search, query):
    assert search(query) == []


def test_a_match_has_its_menu_and_its_key(search):
    assert search("next theme")[0] == ("next-theme", "Next Theme", "View > Theme", "C")


def test_an_action_is_performed_by_the_keys_or_by_a_click(open_editor):
    ui = open_editor("glider", engine="numpy")
    ui.send(key_event("Ctrl+P"), *map(KeyPress.from_text, "paper"), key_event("Enter"))
    assert (ui.editor.settings.theme, ui.dialog_title) == ("paper", None)
    ui.keys("Ctrl+P")
    ui.type("pixels a cell")
    ui.keys("Down", "Down", "Up", "Enter")
    assert ui.camera.zoom == 4
    ui.keys("Ctrl+P")
    ui.type("go to")
    ui.click("find go-to-generation")
    ui.type("8")
    ui.keys("Enter")
    assert ui.generation == 8


def test_a_disabled_action_is_listed_but_not_performed(open_editor):
    ui = open_editor("glider", engine="numpy")
    ui.keys("Ctrl+P")
    ui.type("clear inside")
    ui.click("find clear")
    ui.keys("Enter")
    assert (ui.dialog_title, ui.population) == ("Find an action", 5)
    ui.type("select all")  # The field has the keys again, with its text selected.
    ui.keys("Enter")
    assert ui.tab.selection.rect


def test_it_works_in_a_duel(open_editor):
    ui = open_editor("glider", engine="numpy")
    ui.app.actions.perform("duel-local")
    ui.keys("Ctrl+P")
    ui.type("leave")
    ui.keys("Enter")
    assert ui.editor.duel is None
