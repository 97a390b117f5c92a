"""Every action is performed once, and must have an effect and no error."""

import tempfile
import time
from dataclasses import asdict, replace
from pathlib import Path

import pytest

import glife
from glife import Pattern, Rect
from glife.editor.commands import opening, searching, sharing
from glife.editor.dialogs import SearchFields
from glife.engine import selection_of
from glife.sharing.listening import ListenConfig
from tests.editor.driver import HAUL_FILE, EditorDriver
from tests.editor.fake_browser import FakeBrowser
from tests.support import GLIDER

BLOCK = Pattern.parse("2o$2o!")
BILLIARD_BALLS = "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15"
SCENE = GLIDER | BLOCK.moved(40, 0) | BLOCK.moved(50, 0) | glife.load("blinker").moved(60, 0)


def draw_in_the_future(driver):
    driver.do("step")
    driver.click(20, 20)
    driver.do("step-back")


def drop_an_edit(driver):
    draw_in_the_future(driver)
    driver.click(25, 25)


def tour_the_blocks(driver):
    driver.do("deselect", "census")
    deadline = time.monotonic() + 60
    while not driver.editor.tab.census.result:
        assert time.monotonic() < deadline
        time.sleep(0.005)
        driver.editor.tick(0, 0.01)
    driver.editor.tab.tour.choose("xs4_33")


def outdate_the_census(driver):
    tour_the_blocks(driver)
    driver.do("step")
    driver.editor.tick(0, 0.01)


def paste_another_rule(driver):
    driver.text = "x = 3, y = 1, rule = B36/S23\n3o!"
    driver.do("paste")


def open_a_wire(driver):
    driver.open(Pattern.from_states([[3, 2, 1]], "WireWorld"))


def share(driver):
    sharing.share(driver.editor, ListenConfig(), "Ann")
    driver.text = ""


def play_a_move(driver):
    driver.do("duel-local")
    driver.editor.duel.contest.play(())


def plan_a_shot(driver):
    driver.do("add-keyframe", "step", "add-keyframe")
    driver.storyboard.change_keyframe(1, time=0.1)
    driver.do("step-back", "zoom-32")


def open_finds(driver):
    opening.open_by_name(driver.editor, HAUL_FILE)
    driver.tick_until(lambda: driver.editor.finds.listing)


def choose_a_find(driver):
    open_finds(driver)
    listing = driver.editor.finds.listing
    listing.choice = listing.rows[1]


def search_for_ever(driver):
    fields = SearchFields(
        "Life", "C1", "k_a", "1e12", str(driver.editor.settings_file.folder / "a")
    )
    searching.start_search(driver.editor, searching.SearchPlanner(driver.editor).plan(fields))


# What must be done first, as a function or as the name of an action.
PREPARATIONS = {
    "undo": "step",
    "place-paste": "paste",
    "undo-advance": "advance-inside",
    "redo": lambda driver: driver.do("step", "undo"),
    "cancel": "run",
    "paste-or": "paste-xor",
    "pencil": "brush",
    "theme-midnight": "theme-paper",
    "clear-ghost": "pin-ghost",
    "close-identify-panel": "identify",
    "adopt-rule": paste_another_rule,
    "forget-later-edits": draw_in_the_future,
    "bring-back-edits": drop_an_edit,
    "count-again": outdate_the_census,
    "save-game": play_a_move,
    "engine-auto": "engine-gpu",
    "hexagons": lambda driver: driver.open(Pattern.parse("x = 1, y = 1, rule = B2/S34H\no!")),
    "keep-aligned": lambda driver: driver.open(replace(BLOCK, rule=BILLIARD_BALLS)),
    "viewer-script": lambda driver: driver.open(Pattern.parse("#C [[ STOP 9 ]]\nx = 1, y = 1\no!")),
    **dict.fromkeys(["step-back", "reset", "make-this-the-start"], "step"),
    **dict.fromkeys(["next-state", "previous-state"], open_a_wire),
    **dict.fromkeys(["next-tab", "previous-tab", "compare"], "duplicate-tab"),
    **dict.fromkeys(["copy-invitation", "copy-link", "people", "chat", "leave"], share),
    **dict.fromkeys(["preview-shot", "save-script", "record-shot"], plan_a_shot),
    "replace-keyframe-view": plan_a_shot,
    **dict.fromkeys(["next-object", "previous-object", "mark-objects"], tour_the_blocks),
    **dict.fromkeys(["copy-object", "export-object-loop"], tour_the_blocks),
    "continue-search": open_finds,
    "stop-search": search_for_ever,
    **dict.fromkeys(["next-find", "previous-find", "show-soup", "show-find"], choose_a_find),
    **dict.fromkeys(["film-find", "copy-find"], choose_a_find),
}


def observe(driver):
    """Return all that an action could change for the user."""
    editor, tab = driver.editor, driver.editor.tab
    return (
        (driver.cells, tab.engine.generation, tab.engine.rule, selection_of(tab.engine)),
        (tab.document.undo_name, tab.selection.rect, bool(tab.selection.floating)),
        (
            tab.viewport.target,
            tab.pace.level,
            tab.session.running,
            tab.document.shot,
        ),
        (bool(tab.ghost), bool(tab.identification.result), tab.tour.index, tab.census.counting),
        (editor.tools.tool, editor.tools.state_for(tab.engine.rule), editor.appearance.exposure),
        (driver.dialog, driver.text, asdict(editor.settings), editor.closing),
        (tab, list(editor.tabs), editor.finds.is_searching),
        (bool(editor.duel), bool(editor.participants)),
        editor.participants and editor.participants.wants_chat_focus,
        editor.browser and len(editor.browser.upload_requests),
        [action.checked() for action in driver.actions.table.values() if action.checked],
    )


def action_names():
    with tempfile.TemporaryDirectory() as home, EditorDriver(Path(home)) as driver:
        return list(driver.actions.table)


@pytest.mark.parametrize("name", action_names())
def test_an_action_has_an_effect(name, tmp_path, request):
    device = request.getfixturevalue("device") if name.startswith("engine-") else None
    browser = FakeBrowser(tmp_path / "browser") if name in ("upload", "download") else None
    with EditorDriver(tmp_path, device, browser=browser) as driver:
        driver.open(SCENE)
        driver.text = glife.load("blinker").to_text()
        driver.editor.tab.selection.select(Rect(-1, -1, 6, 5))
        driver.editor.tab.viewport.zoom_to(5)
        preparation = PREPARATIONS.get(name)
        if isinstance(preparation, str):
            driver.do(preparation)
        elif preparation:
            preparation(driver)
        before = observe(driver)
        assert driver.actions.enabled(name)
        driver.do(name)
        if name == "count-again":
            driver.editor.tick(0, 0.01)
        elif name == "stop-search":
            driver.tick_until(lambda: not driver.editor.finds.is_searching)
        assert observe(driver) != before
        assert driver.errors == []


def test_keep_fitting_follows_the_pattern_until_the_selection_is_fitted(driver):
    driver.open(GLIDER)
    viewport = driver.editor.tab.viewport
    driver.do("auto-fit")
    driver.go_to(400)
    driver.editor.tick(0, 0.01)
    assert viewport.target.visible_cells(viewport.size).contains(Rect(100, 100, 3, 3))
    driver.editor.tab.selection.select(Rect(-500, 0, 10, 10))
    driver.do("fit-selection")
    driver.editor.tick(0, 0.01)
    assert (round(viewport.target.x), round(viewport.target.y)) == (-495, 5)


def test_the_invitation_is_copied_again(driver):
    share(driver)
    driver.do("copy-invitation")
    assert driver.text == driver.editor.participants.invitation
