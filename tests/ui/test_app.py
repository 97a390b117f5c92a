"""The editor's frames, its back end, and the everyday work of drawing, running and saving."""

import math
import random
import threading
from pathlib import Path

import numpy as np
import pytest

import glife
from glife import Pattern
from glife.editor.commands import opening
from glife.engine.speed import SpeedController
from glife.render import Camera
from glife.ui.backend import LEFT, MIDDLE, RIGHT, CloseRequest, FileDrop, PointerMove, Scroll
from glife.ui.panels import gallery
from tests.support import GLIDER, evolved
from tests.ui.driver import click_events, drag_events, key_event


def test_paint_step_zoom_pan_and_save(ui):
    ui.keys("8")
    ui.drag(ui.position_of_cell(-5, 0), ui.position_of_cell(4, 0))
    ui.keys("Space", "Space", "Space", "Backspace")
    place = ui.position_of_cell(7, 6)
    ui.send(PointerMove(place), Scroll(1), Scroll(1), Scroll(1))
    assert ui.camera.zoom == 16
    ui.click_at(place)
    left, top, *_ = ui.canvas
    before = ui.camera
    ui.drag((left + 100, top + 100), (left + 132, top + 116), RIGHT)
    assert ui.camera == Camera(before.x - 2, before.y - 1, 16)
    ui.keys("Ctrl+S")
    ui.click("Replace with This")
    saved, row = glife.load("empty.rle"), Pattern.parse("10o!").moved(-5, 0)
    assert (saved, saved.generation) == (evolved(row, 2) | Pattern.from_cells([(7, 6)]), 2)


def test_the_back_end_is_told_the_title_the_cursor_and_full_screen(open_editor):
    ui = open_editor(GLIDER)
    assert (ui.backend.title, ui.backend.cursor) == ("scene.rle - glife", "arrow")
    ui.click_cell(0, 0)
    assert (ui.backend.title, ui.backend.cursor) == ("scene.rle * - glife", "crosshair")
    ui.keys("F5", "F11")
    assert (ui.backend.cursor, ui.backend.full_screen) == ("move", True)
    ui.keys("F11", "G")
    ui.move(ui.position_of_widget("search"))
    assert (ui.backend.cursor, ui.backend.full_screen) == ("text", False)


def test_a_dropped_file_opens_and_a_request_to_close_asks_first(open_editor):
    ui = open_editor("block")
    GLIDER.save("dropped.rle")
    ui.send(FileDrop("dropped.rle"))
    assert ui.population == 5
    ui.click_cell(0, 0)
    ui.send(CloseRequest())
    assert (ui.dialog_title, ui.editor.closing) == ("Unsaved edits", False)
    ui.send(FileDrop("dropped.rle"))
    assert ui.messages[-1].startswith("Finish the open dialog")
    ui.click("Discard")
    assert ui.editor.closing


def test_another_tab_is_drawn_and_edited_and_the_first_is_untouched(open_editor):
    ui = open_editor("pulsar")
    ui.keys("F7")
    ui.wait_until(lambda: ui.tab.census.result)
    first, first_picture = ui.tab, ui.pixels()
    second = ui.editor.open_tab()
    opening.open_by_name(ui.editor, "block")
    ui.send()
    ui.click("xs4_33")
    assert (second.tour.chosen_kind, first.tour.chosen_kind) == ("xs4_33", None)

    empty_cell = (*ui.position_of_cell(5, 5), 1, 1)
    background = ui.pixels(empty_cell)
    ui.click_cell(5, 5)
    assert (ui.population, np.array_equal(ui.pixels(empty_cell), background)) == (5, False)
    ui.click("undo")
    assert (ui.population, np.array_equal(ui.pixels(empty_cell), background)) == (4, True)

    ui.editor.close_tab(second)
    ui.move(None)
    assert np.array_equal(ui.pixels(), first_picture)


def test_two_editors_take_turns_and_one_outlives_the_other(open_editor):
    one = open_editor("glider", folder="one")
    alone = one.pixels()
    other = open_editor("block", folder="other", scale=2)
    other.keys("C", "Ctrl+G")
    one.backend.set_clipboard_text("3")
    other.backend.set_clipboard_text("7")
    assert np.array_equal(one.pixels(), alone)
    one.keys("Ctrl+G")
    for ui in (one, other):
        ui.keys("Ctrl+V", "Enter")
    assert (one.generation, other.generation, one.messages) == (3, 7, [])
    other.close()
    one.keys("Space")
    assert one.generation == 4


@pytest.mark.slow
def test_a_real_pattern_runs_zooms_and_takes_paint_on_the_compute_kernel(
    compute, open_editor, monkeypatch
):
    monkeypatch.setenv("GLIFE_KERNEL", "compute")
    ui = open_editor("gosper-glider-gun", engine="gpu")
    ui.keys(*"++++++", "Enter")
    ui.wait_until(lambda: ui.generation > 700)
    ui.keys("Enter", "4")
    painted_at = ui.generation
    for x in (-30, -31, -32):
        ui.click_cell(x, 40)
    ui.keys("Space")
    assert (ui.tab.engine.active.kernel.name, ui.camera.zoom) == ("compute", 4)
    gun = evolved(glife.load("gosper-glider-gun"), painted_at)
    assert ui.save_as("out.rle") == evolved(gun | Pattern.parse("3o!").moved(-32, 40), 1)


def test_a_typed_power_is_reached_by_hashlife_and_the_menu_moves_the_cells_back(open_editor):
    ui = open_editor("glider")
    ui.go_to_generation("2^50")
    assert (ui.generation, ui.tab.engine.info.name) == (2**50, "hashlife")
    ui.click("Universe", "Engine", "GPU")
    ui.keys("Space")
    assert ui.tab.engine.info.name == "gpu"
    assert ui.save_as("out.rle") == evolved(glife.load("glider"), 1).moved(2**48, 2**48)


def test_on_the_cpu_engine_a_gun_runs_zooms_takes_paint_and_looks_as_on_the_gpu(open_editor):
    pictures = []
    for name in ("gpu", "cpu"):
        ui = open_editor("gosper-glider-gun", engine=name)
        ui.go_to_generation("600")
        ui.keys("2")
        ui.send(PointerMove(ui.position_of_cell(0, 0)), Scroll(1), Scroll(1), Scroll(1))
        ui.drag(ui.position_of_cell(-9, 20), ui.position_of_cell(0, 20))
        ui.move(None)
        ui.keys("Space")
        assert ui.tab.engine.info.name == name
        pictures.append(ui.pixels(ui.canvas)[:280])
    assert np.array_equal(*pictures)
    painted = evolved(glife.load("gosper-glider-gun"), 600) | Pattern.parse("10o!").moved(-9, 20)
    ui.keys("Enter")
    ui.wait_until(lambda: ui.generation > 610)
    ui.keys("Enter")
    assert ui.save_as("out.rle") == evolved(painted, ui.generation - 600)


def test_stamp_two_gliders_collide_them_scrub_back_undo_and_save(ui):
    ui.click("gallery", "search")
    ui.type("glider")
    ui.click("Stamp")
    ui.keys("8")
    ui.click_cell(-5, -5)
    ui.click("Stamp", "turn-right", "turn-right")
    ui.click_cell(5, 4)
    glider = glife.load("glider").normalised()
    scene = glider.moved(-6, -6) | glider.rotated(180).moved(4, 3)
    ui.go_to_generation("60")
    assert ui.population == evolved(scene, 60).population != 10
    ui.drag(ui.position_of_widget("scrub", 0.9), ui.position_of_widget("scrub", 0.25))
    assert ui.generation == 15
    assert ui.save_as("early.rle") == evolved(scene, 15)
    ui.keys("Ctrl+Z")
    assert ui.generation == 60
    ui.keys("Ctrl+Z", "Ctrl+Z", "Ctrl+S")
    ui.click("Save the Start")
    assert glife.load("early.rle") == glider.moved(-6, -6)


def test_the_clipboard_both_ways_and_typing_without_shortcuts(ui):
    ui.backend.set_clipboard_text(GLIDER.to_text())
    ui.keys("Ctrl+V")
    for zooms in (
        ["1", "["],
        ["8"],
    ):  # Its preview is drawn one way zoomed in, and another zoomed out.
        ui.keys(*zooms)
    ui.click_cell(1, 1)
    ui.keys("Space", "Ctrl+A", "Ctrl+C")
    assert Pattern.parse(ui.backend.get_clipboard_text()) == evolved(GLIDER, 1).normalised()

    ui.click("gallery", "search")
    before = ui.camera, ui.generation, ui.population
    ui.type("b 4]ft x")
    ui.keys("Backspace", "Del", "Left", "Esc")
    ui.click("Universe", "rule")
    ui.type("Day & Night")
    ui.keys("Enter")
    assert (ui.camera, ui.generation, ui.population) == before
    assert (str(ui.tab.engine.rule), ui.tab.session.running) == ("B3678/S34678", False)


def test_a_selection_does_not_replace_the_open_file_unasked(open_editor):
    ui = open_editor(GLIDER)
    ui.keys("F4")
    ui.drag(ui.position_of_cell(0, 0), ui.position_of_cell(1, 1))
    ui.click("File", "save-selection")
    ui.type("scene.rle")
    ui.keys("Enter")
    assert ("Replace" in ui.widgets, glife.load("scene.rle")) == (True, GLIDER)


def test_the_gallery_can_be_searched_while_folders_are_being_read(open_editor, monkeypatch):
    def slow_entries(entries=gallery.iter_user_entries):
        may_read.wait(60)
        yield from entries()

    may_read = threading.Event()
    GLIDER.save("zebra.rle")
    monkeypatch.setenv("GLIFE_PATTERNS", str(Path.cwd()))
    monkeypatch.setattr(gallery, "iter_user_entries", slow_entries)
    ui = open_editor("block")
    ui.click("gallery")
    assert "##entry 0" in ui.widgets
    ui.click("search")
    ui.type("zebra ")
    assert (ui.generation, "##entry 0" in ui.widgets) == (0, False)
    may_read.set()
    ui.click("Open##entry")
    assert ui.population == 5


def test_a_paused_editor_wants_no_frames_and_the_minimap_takes_clicks(ui):
    ui.send(
        *click_events(ui.position_of_widget("minimap", 0.9)), PointerMove(ui.position_of_cell(0, 0))
    )
    assert ui.camera.x > 10
    assert [ui.frame() for _ in range(4)][-1] == math.inf


def test_a_tiny_frame_leaves_a_canvas(ui):
    ui.keys("G")
    ui.size = 330, 120
    ui.send()
    assert ui.canvas.height == 1


def test_a_view_is_reached_by_its_coordinates_and_by_a_bookmark(open_editor):
    ui = open_editor("glider")
    ui.click("View", "go-to-cell")
    ui.type("500")
    ui.keys("Tab")
    ui.type("-70")
    ui.keys("Enter")
    there = ui.camera
    assert (there.x, there.y) == pytest.approx((500.5, -69.5), abs=0.1)
    ui.click("View", "Bookmarks", "add-bookmark")
    ui.type("Far")
    ui.keys("Enter", "F")
    assert ui.camera != there
    ui.click("View", "Bookmarks", "Far")
    assert ui.camera == there


def test_every_dialog_is_drawn_and_escape_closes_it(open_editor):
    ui = open_editor("glider")
    names = "new open save-as about-pattern help rule board go-to-generation edit-theme open-theme"
    for name in (*names.split(), "add-label", "share", "join", "duel-network"):
        ui.app.actions.perform(name)
        ui.send()
        assert {"Cancel", "Close"} & set(ui.widgets), name
        ui.keys("Esc")
        assert ui.dialog_title is None, name


@pytest.mark.slow
def test_random_input_crashes_nothing(open_editor):
    """It types no path and presses no folder button, so it saves only in the working folder."""
    keys = "Enter Space Tab Backspace Esc Esc Del Left Up F2 F4 F5 F6 F12 H G F T C L X Y"
    keys += " 1 8 + - > [ ] Shift+F Shift+Del Ctrl+Shift+Z"
    keys = keys.split() + [f"Ctrl+{letter}" for letter in "AZXCVKR5NOSG"]
    ui, rng = open_editor("gosper-glider-gun"), random.Random(1)
    ui.keys("Enter")
    for _ in range(30):
        events = []
        if not ui.dialog_title:
            here, there = ((rng.randrange(800), rng.randrange(800)) for _ in range(2))
            events += rng.choice(
                [drag_events(here, there, button) for button in (LEFT, LEFT, LEFT, MIDDLE, RIGHT)]
                + [(PointerMove(here), Scroll(notches)) for notches in (1, -1)]
            )
        label = rng.choice(sorted(set(ui.widgets) - {"parent", "home", "Quit##quit"}))
        events += click_events(ui.position_of_widget(label, rng.random()))
        ui.send(*events, *map(key_event, rng.choices(keys, k=6)), finish_jobs=False)
    assert ui.frames > 100


@pytest.mark.parametrize("speed", [8, 256, 4096, 2**20])
def test_a_run_asks_for_no_frame_before_a_step_is_due(speed):
    pace = SpeedController()
    pace.set_speed(speed)
    assert pace.generations_due(0.9 * pace.seconds_until_due) == 0
    assert pace.generations_due(1.1 * pace.seconds_until_due) > 0
