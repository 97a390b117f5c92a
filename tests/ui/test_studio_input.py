"""The keyframes panel and the labels under awkward text, changing tabs and random input."""

import random
from dataclasses import replace
from pathlib import Path

import pytest

from glife.api import snapshot_of
from glife.core import Metadata
from glife.editor.commands import opening
from glife.editor.commands.work import script_of, shot_of
from glife.editor.dialogs import AddLabel, FindAction, Question
from glife.editor.recovery import read_recovery
from glife.editor.shot_plan import ShotPlan
from glife.recording.labels import CellLabel
from glife.recording.saved_work import SavedWork, read_work, work_to_comments
from glife.recording.script import Keyframe
from glife.ui.backend import KeyPress, MouseButton, PointerMove, Scroll
from glife.ui.panels import film_format
from tests.support import GLIDER
from tests.ui.driver import click_events, drag_events, key_event

TEXTS = [
    "a##b###c",
    "100%s%n",
    "[[ STOP 1 ]]",
    "a\nb\r\n",
    "a\0b",
    "a\ud800",
    "\u05d0\u202e",
    "o " * 9000,
]
ACTIONS = [
    *("add-keyframe", "add-keyframe", "add-label", "replace-keyframe-view", "preview-shot"),
    *("undo", "undo", "redo", "step", "reset", "zoom-in", "zoom-out", "make-this-the-start"),
    *("new-tab", "next-tab", "next-tab", "duplicate-tab", "close-tab", "find-action", "guide"),
]
KEYS = "Enter", "Enter", "Esc", "Tab", "Down", "Ctrl+Tab", "Ctrl+Z", "Ctrl+W", "Ctrl+A", "Del"


def shot_with(text):
    keyframes = Keyframe(0, (1, 1), 16, generation=0, caption=text), Keyframe(1, generation=8)
    return ShotPlan(keyframes, (CellLabel(text, (1, 1)),))


def open_with_shot(ui, shot):
    opening.open_by_name(ui.editor, "glider")
    ui.send()
    ui.tab.keep()
    ui.tab.document.set_shot(shot)
    ui.app.ui.storyboard.open_panel()
    ui.app.ui.storyboard.select(0)
    ui.send()


def click_label_row(ui):
    ui.click([name for name in ui.widgets if name.endswith("##row")][-1])


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_any_text_is_drawn_kept_and_recovered(new_driver, text):
    ui = new_driver(engine="numpy", size=(900, 1000))
    shot = replace(shot_with(text), font=text)
    open_with_shot(ui, shot)
    ui.tab.document.set_metadata(Metadata(text, text, (text,)))
    ui.tab.bookmarks.add(text, ui.camera)
    ui.app.ui.storyboard.scrub(0.5)
    ui.click("caption", "Format")
    click_label_row(ui)
    ui.click("text", "View", "Bookmarks")
    assert ui.tab.document.shot == shot
    ui.tab.autosave(now=True)
    recovered = read_recovery(ui.tab.recovery.file)
    assert (recovered.shot, recovered.state.bookmarks) == (shot, ui.tab.bookmarks.all)


def test_a_caption_that_is_being_typed_does_not_follow_to_another_tab(new_driver):
    ui = new_driver(engine="numpy")
    for text in "First", "Second":
        open_with_shot(ui, shot_with(text))
    ui.click("caption")
    ui.type("a\\nb")
    assert "a\nb" in ui.tab.document.shot.keyframes[0].caption
    ui.keys("Ctrl+Tab", "Enter")
    assert (ui.tab, ui.tab.document.shot) == (ui.editor.tabs[0], shot_with("First"))


def test_the_format_says_that_a_gif_has_another_usual_rate(new_driver, monkeypatch):
    summaries = []
    monkeypatch.setattr(film_format, "draw_row", lambda _, __, text, **___: summaries.append(text))
    open_with_shot(new_driver(engine="numpy"), shot_with(""))
    assert summaries[-1] == "1280 x 720, 30 fps, GIF 20"


def act_at_random(ui, rng):
    """Give the editor one random piece of input, and do not wait for any job that it starts."""
    ui.app.ui.storyboard.open_panel()
    menus_bottom = ui.canvas.y
    widgets = [rect for rect in ui.widgets.values() if rect[1] > menus_bottom and rect[0] > 60]
    x, y, width, height = rng.choice([*widgets, ui.canvas])
    spot = x + rng.random() * width, y + height / 2
    near = spot[0] + rng.uniform(-200, 200), spot[1] + rng.uniform(-30, 30)
    middle = tuple(at + rng.uniform(-60, 60) for at in ui.canvas.centre)
    kind = rng.randrange(10)
    if kind < 2:
        action = rng.choice(ACTIONS)
        if not ui.editor.dialogs.current:
            ui.app.ui.actions.perform(action)
        events = ()
    elif kind < 6:
        events = click_events(spot) * rng.choice([1, 1, 2])
    elif kind < 8:
        events = rng.choice(
            [
                drag_events(spot, near),
                drag_events(middle, near),
                (PointerMove(middle), MouseButton(0, down=True), PointerMove(near)),
                (PointerMove(near), Scroll(rng.choice([-1, 1]))),
            ]
        )
    elif kind == 8:
        events = [KeyPress.from_text(rng.choice("0125")), key_event(rng.choice(KEYS))]
    else:
        events = [key_event(rng.choice(KEYS))]
    ui.send(*events, finish_jobs=False)


def assert_shot_can_be_saved(tab):
    pattern = snapshot_of(GLIDER)
    lines = work_to_comments(SavedWork(script=script_of(tab)), pattern, Path())
    work = read_work(replace(pattern, metadata=Metadata("", "", lines)), None, lambda _: None)
    assert work.unread_lines == ()
    assert replace(shot_of(work.script), font="") == replace(tab.document.shot, font="")


def test_random_input_crashes_nothing_and_leaves_a_shot_that_can_be_saved(new_driver, monkeypatch):
    rng = random.Random(0)
    ui = new_driver(engine="numpy", size=(900, 1000))
    ask = ui.editor.dialogs.ask

    def ask_if_harmless(dialog):  # The others could reach any folder, or the network.
        if isinstance(dialog, AddLabel | FindAction | Question):
            ask(dialog)

    monkeypatch.setattr(ui.editor.dialogs, "ask", ask_if_harmless)
    for _ in range(80):
        if not ui.editor.dialogs.current and ui.tab.is_blank and rng.random() < 0.5:
            open_with_shot(ui, shot_with("Text"))
        act_at_random(ui, rng)
        assert_shot_can_be_saved(ui.tab)
