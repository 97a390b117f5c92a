"""The guide to a first five minutes, followed by mouse and keys."""

import math

import pytest
from PIL import Image

from glife import Pattern
from glife.api import snapshot_of
from glife.editor import dialogs
from glife.editor.commands import guide as guide_commands
from glife.editor.commands import recording
from glife.editor.guide import Step
from glife.formats import ReadResult
from glife.ui.backend import PointerMove, Scroll
from tests.support import GLIDER

R_PENTOMINO = (1, 0), (2, 0), (0, 1), (1, 1), (1, 2)


@pytest.fixture
def start_editor(new_driver, monkeypatch):
    """A function that starts an editor on a glider, as the `glife` command does."""
    monkeypatch.setattr(guide_commands, "SOUP_SIDE", 256)
    monkeypatch.setattr(recording, "_GIF_SECONDS", 1)

    def start(on_open=None):
        ui = new_driver(engine="numpy")
        ui.app.open(ReadResult(snapshot_of(GLIDER)), run=False, on_open=on_open)
        ui.send()
        return ui

    return start


def is_shown(ui):
    return "leave guide" in ui.widgets


def test_from_the_first_start_to_a_gif_of_a_drawn_pattern(start_editor, scratch):
    ui = start_editor()
    guide, first_tab = ui.editor.guide, ui.tab
    ui.keys("F4")
    ui.click("Start the Guide")
    for cell in R_PENTOMINO:
        assert guide.step is Step.DRAW
        ui.click_cell(*cell)
    assert (guide.step, guide.is_step_done) == (Step.RUN, False)
    ui.keys("Enter")
    ui.click("Next")
    assert (guide.step, guide.is_step_done, ui.tab.title) == (Step.ZOOM, False, "Giant soup")
    assert ui.tab.session.running
    ui.send(PointerMove(ui.position_of_cell(0, 0)), Scroll(6))
    ui.click("Next")
    assert (ui.generation, Pattern(ui.tab.engine.read())) == (0, Pattern.from_cells(R_PENTOMINO))

    ui.click("Record a GIF...", "Cancel")
    assert guide.step is Step.RECORD
    ui.click("Record a GIF...")
    ui.type("mine")
    ui.keys("Enter")
    ui.wait_until(lambda: guide.step is Step.END)
    assert guide.recording == scratch / "mine.gif"
    with Image.open(guide.recording) as gif:
        first_frame = gif.convert("RGB").tobytes()
        gif.seek(24)
        assert (gif.n_frames, gif.convert("RGB").tobytes() != first_frame) == (25, True)
    ui.send()
    ui.click("Done")
    assert not is_shown(ui)
    assert (Pattern(first_tab.engine.read()), first_tab.document.unsaved) == (GLIDER, False)


def test_the_offer_takes_no_keys_and_no_frames_and_is_declined_for_good(start_editor):
    ui = start_editor()
    ui.keys("Space", "Tab")
    assert (ui.generation, is_shown(ui)) == (2, True)
    ui.wait_until(lambda: ui.frame() == math.inf)
    ui.click("No Thanks")
    ui.close()
    ui = start_editor()
    assert not is_shown(ui)
    ui.click("Help", "Five-Minute Guide")
    assert (ui.editor.guide.step, len(ui.editor.tabs)) == (Step.DRAW, 2)


def test_it_is_not_offered_over_a_question_or_with_a_duel(start_editor):
    ui = start_editor()
    ui.editor.dialogs.ask(dialogs.Question("Recover", "?", {"Later": dialogs.do_nothing}))
    ui.send()
    assert not is_shown(ui)
    ui.click("Later")
    assert is_shown(ui)
    ui.app.actions.perform("duel-local")
    ui.send()
    assert not is_shown(ui)
    assert not is_shown(start_editor(on_open=lambda _: None))


def test_every_step_can_be_skipped(start_editor):
    ui = start_editor()
    ui.click("Start the Guide", "Skip")
    assert (ui.editor.guide.step, ui.population) == (Step.RUN, 5)
    ui.click("Skip", "Skip", "Skip", "Done")
    assert not is_shown(ui)


def test_it_waits_for_a_user_who_undoes_leaves_or_closes_its_tabs(start_editor):
    ui = start_editor()
    editor, guide = ui.editor, ui.editor.guide
    ui.click("Start the Guide", "Skip")
    editor.switch_tab(editor.tabs[0])
    ui.keys("Space")
    assert not guide.is_step_done
    ui.click("Go There")
    ui.keys("Ctrl+Z")
    assert guide.step is Step.DRAW
    editor.close_tab(ui.tab)
    ui.send()
    ui.click("Open a New One", "Skip", "Skip")
    editor.close_tab(ui.tab)
    ui.send()
    ui.click("Open a New One")
    assert (guide.step, ui.tab.title) == (Step.ZOOM, "Giant soup")
    editor.close_tab(guide.pattern_tab)
    ui.send()
    ui.click("Skip")
    assert (guide.step, ui.tab.title) == (Step.RECORD, "Giant soup")


def test_the_file_dialog_offers_a_gif_in_a_folder_that_can_be_written(open_editor, scratch):
    ui = open_editor("glider", engine="numpy")
    ui.editor.dialogs.folder = scratch / "missing"
    ui.click("record", "Animated GIF", "Save")
    assert ui.messages[-1].startswith("The pattern is paused")
    ui.click("Stop")
    assert (scratch / "glider.gif").exists()


@pytest.mark.parametrize("scale", [1, 2])
def test_the_card_is_in_place_in_the_first_frame_of_each_page(new_driver, scale):
    ui = new_driver(engine="numpy", scale=scale)
    guide_commands.start(ui.editor)
    ui.send()
    for running in True, False:  # The two pages differ in height.
        ui.tab.session.set_running(running)
        ui.frame()
        first = ui.widgets["Skip##guide"], ui.widgets["leave guide"]
        ui.send()
        assert first == (ui.widgets["Skip##guide"], ui.widgets["leave guide"])
