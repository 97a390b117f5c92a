"""Every action is performed once, and must have an effect and no error."""

import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import pytest

import glife
from glife import Pattern, Rect
from glife.editor.commands import sharing
from glife.engine import selection_of
from glife.sharing.server import Door
from tests.editor.hands import Hands
from tests.support import GLIDER

BLOCK = Pattern.parse("2o$2o!")
SCENE = GLIDER | BLOCK.moved(40, 0) | BLOCK.moved(50, 0) | glife.load("blinker").moved(60, 0)


def draw_in_the_future(hands):
    hands.do("step")
    hands.click(20, 20)
    hands.do("back")


def drop_an_edit(hands):
    draw_in_the_future(hands)
    hands.click(25, 25)


def tour_the_blocks(hands):
    hands.do("deselect", "census")
    deadline = time.monotonic() + 60
    while not hands.editor.tab.census.result:
        assert time.monotonic() < deadline
        time.sleep(0.005)
        hands.editor.tick(0, 0.01)
    hands.editor.tab.tour.choose("xs4_33")


def outdate_the_census(hands):
    tour_the_blocks(hands)
    hands.do("step")
    hands.editor.tick(0, 0.01)


def paste_another_rule(hands):
    hands.text = "x = 3, y = 1, rule = B36/S23\n3o!"
    hands.do("paste")


def share(hands):
    sharing.share(hands.editor, Door(), "Ann")
    hands.text = ""


def play_a_move(hands):
    hands.do("duel-person")
    hands.editor.duel.contest.play(())


def plan_a_shot(hands):
    hands.do("add-keyframe", "step", "add-keyframe")
    hands.storyboard.change_keyframe(1, time=0.1)
    hands.do("back")


# What must be done first, as a function or as the name of an action.
PREPARATIONS = {
    "undo": "step",
    "redo": lambda hands: hands.do("step", "undo"),
    "cancel": "run",
    "paste-or": "paste-xor",
    "pencil": "brush",
    "theme-midnight": "theme-paper",
    "clear-ghost": "pin-ghost",
    "close-identity": "identify",
    "adopt-rule": paste_another_rule,
    "forget-later-edits": draw_in_the_future,
    "bring-back-edits": drop_an_edit,
    "count-again": outdate_the_census,
    "save-game": play_a_move,
    "engine-auto": "engine-gpu",
    "viewer-script": lambda hands: hands.open(Pattern.parse("#C [[ STOP 9 ]]\nx = 1, y = 1\no!")),
    **dict.fromkeys(["back", "reset", "start-here"], "step"),
    **dict.fromkeys(["next-state", "previous-state"], "envelope"),
    **dict.fromkeys(["copy-invitation", "people", "leave"], share),
    **dict.fromkeys(["preview-shot", "save-script", "film-shot"], plan_a_shot),
    **dict.fromkeys(["next-object", "previous-object", "mark-objects"], tour_the_blocks),
    **dict.fromkeys(["copy-object", "loop-object"], tour_the_blocks),
}


def observe(hands):
    """Return all that an action could change for the user."""
    editor, tab = hands.editor, hands.editor.tab
    return (
        (hands.cells, tab.engine.generation, tab.engine.rule, selection_of(tab.engine)),
        (tab.document.undo_name, tab.selection.rect, bool(tab.selection.floating)),
        (
            tab.viewport.target,
            tab.pace.level,
            tab.session.running,
            len(tab.document.shot.keyframes),
        ),
        (bool(tab.ghost), bool(tab.identify_result), tab.tour.index, tab.census.counting),
        (editor.tools.tool, editor.tools.state_for(tab.engine.rule), editor.appearance.exposure),
        (hands.dialog, hands.text, asdict(editor.settings), editor.closing),
        (bool(editor.duel), bool(editor.participants)),
        [action.checked() for action in hands.actions.table.values() if action.checked],
    )


def action_names():
    with tempfile.TemporaryDirectory() as home, Hands(Path(home)) as hands:
        return list(hands.actions.table)


@pytest.mark.parametrize("name", action_names())
def test_an_action_has_an_effect(name, tmp_path, request):
    device = request.getfixturevalue("device") if name.startswith("engine-") else None
    with Hands(tmp_path, device) as hands:
        hands.open(SCENE)
        hands.text = glife.load("blinker").to_text()
        hands.editor.tab.selection.select(Rect(-1, -1, 6, 5))
        hands.editor.tab.viewport.zoom_to(5)
        preparation = PREPARATIONS.get(name)
        if isinstance(preparation, str):
            hands.do(preparation)
        elif preparation:
            preparation(hands)
        before = observe(hands)
        assert hands.actions.enabled(name)
        hands.do(name)
        if name == "count-again":
            hands.editor.tick(0, 0.01)
        assert observe(hands) != before
        assert hands.errors == []


def test_keep_fitting_follows_the_pattern_until_the_selection_is_fitted(hands):
    hands.open(GLIDER)
    viewport = hands.editor.tab.viewport
    hands.do("keep-fitting")
    hands.go_to(400)
    hands.editor.tick(0, 0.01)
    assert viewport.target.visible(viewport.size).contains(Rect(100, 100, 3, 3))
    hands.editor.tab.selection.select(Rect(-500, 0, 10, 10))
    hands.do("fit-selection")
    hands.editor.tick(0, 0.01)
    assert (round(viewport.target.x), round(viewport.target.y)) == (-495, 5)


def test_the_invitation_is_copied_again(hands):
    share(hands)
    hands.do("copy-invitation")
    assert hands.text == hands.editor.participants.invitation
