"""Labels and captions on the canvas: their likeness to the film, and the mouse."""

from dataclasses import replace
from pathlib import Path

import imgui_bundle
import numpy as np
import pytest
from PIL import Image

import glife
from glife import Pattern
from glife.editor.text_view import TextView
from glife.recording.labels import CellLabel
from glife.recording.script import Keyframe
from glife.recording.script_file import script_to_toml
from glife.render import Camera
from glife.ui.backend import RIGHT, Scroll
from glife.ui.panels.label_handles import rect_in_window
from tests.support import GLIDER, frames_of
from tests.ui.driver import click_events

FAR_BLOCK = Pattern.parse("2o$2o!").moved(900, 900)
BOLD = Path(imgui_bundle.__file__).parent / "assets/fonts/Roboto/Roboto-Bold.ttf"


def set_shot(ui, **fields):
    ui.tab.document.set_shot(replace(ui.tab.document.shot, **fields))
    ui.send()


def label_of(ui):
    return ui.tab.document.shot.labels[0]


def text_rect(ui):
    """Return where the first label's text is in the window, and the end of its line."""
    is_framed = ui.app.ui.storyboard.panel_open
    view = TextView.of_film(ui.tab) if is_framed else TextView.of_cells(ui.tab, ui.canvas[2:])
    text = view.lay_out(view.place([label_of(ui)]), None)[0]
    x, y = view.to_view(*text.leader.start)
    return rect_in_window(ui.canvas, view, text.rect), (ui.canvas.x + x, ui.canvas.y + y)


@pytest.fixture
def labelled(open_editor):
    """An editor in which a label has just been put on a glider."""
    ui = open_editor(GLIDER, engine="numpy")
    ui.tab.viewport.camera = ui.tab.viewport.target = Camera(0, 0, 8)
    ui.click_at(ui.position_of_cell(1, 2), RIGHT)
    ui.click("add-label")
    ui.type("A glider")
    ui.keys("Enter")
    return ui


@pytest.mark.parametrize("font", ["", str(BOLD)], ids=["default font", "own font"])
def test_a_preview_shows_the_films_text_scaled(open_editor, scratch, font):
    ui = open_editor(FAR_BLOCK, engine="numpy")
    caption = "A long caption of words. " * 4
    first = Keyframe(0, (0, 0), 8, generation=0, caption=caption)
    labels = CellLabel("At the edge", (78, -43)), CellLabel("Aside", (0, 0), offset=(-20, -12))
    keyframes = first, replace(first, time=0.1)
    set_shot(ui, keyframes=keyframes, labels=labels, counter=True, font=font, fps=10)
    ui.editor.settings.grid = False
    ui.app.ui.storyboard.open_panel()
    ui.app.ui.storyboard.go_to_keyframe(0)
    ui.send()
    assert ui.tab.shot_preview.seconds == 0
    ui.editor.messages.recent.clear()
    frame = ui.tab.shot_preview.frame_rect((1280, 720)).moved(*ui.canvas[:2])
    preview = ui.pixels(frame)[2:-2, 2:-2, 1].astype(float)

    script = ui.tab.document.shot.script(ui.editor.appearance.theme.name)
    (scratch / "a.toml").write_text(script_to_toml(script))
    glife.record(FAR_BLOCK, "f%d.png", script="a.toml")
    film = Image.fromarray(frames_of("f0.png")[0, ..., 1]).resize(frame[2:], Image.LANCZOS)
    shown = blurred(preview).ravel()
    filmed = blurred(np.array(film)[2:-2, 2:-2]).ravel()
    assert np.corrcoef(shown, filmed)[0, 1] > 0.9
    assert shown.std() == pytest.approx(filmed.std(), rel=0.1)  # A bold font has more ink.


def blurred(picture):
    """Average squares of pixels, so that a shift of part of a pixel hardly shows."""
    return np.array(Image.fromarray(picture.astype(np.uint8)).reduce(4))


def test_a_label_keeps_its_size_when_a_preview_starts(labelled):
    ui = labelled
    ui.app.actions.perform("add-keyframe")
    ui.go_to_generation("4")
    ui.app.actions.perform("add-keyframe")
    before = text_rect(ui)[0]
    ui.app.ui.storyboard.go_to_keyframe(1)
    ui.send()
    assert ui.tab.shot_preview.seconds is not None
    assert text_rect(ui)[0] == pytest.approx(before, abs=1)


def test_each_drag_of_the_text_is_one_undo_step_and_draws_nothing(labelled):
    ui = labelled
    states = [label_of(ui)]
    for dx, dy in (90, 20), (-30, 70):
        x, y = map(int, text_rect(ui)[0].centre)
        move, press, release = click_events((x, y))
        ui.send(move, press)
        ui.move((x + 10, y + 10))
        ui.move((x + dx, y + dy))
        ui.send(release)
        assert text_rect(ui)[0].centre == pytest.approx((x + dx, y + dy), abs=1.5)
        states.append(label_of(ui))
    assert ui.population == 5
    for earlier in reversed(states[:-1]):
        ui.keys("Ctrl+Z")
        assert label_of(ui) == earlier


def test_the_end_of_a_moving_labels_line_is_dragged_at_a_later_generation(labelled):
    ui = labelled
    ui.go_to_generation("40")
    rect, end = text_rect(ui)
    ui.drag(end, ui.position_of_cell(-5, 14))
    label = label_of(ui)
    assert (label.at, label.since, label.velocity) == ((-5, 14), 40, (0.25, 0.25))
    assert text_rect(ui)[0] == pytest.approx(rect, abs=1.5)


def test_the_pencil_draws_under_a_label_unless_the_panel_is_open(labelled):
    ui = labelled
    middle = text_rect(ui)[0].centre
    plain = ui.pixels(text_rect(ui)[0].grown(2))
    ui.move(middle)
    assert not np.array_equal(ui.pixels(text_rect(ui)[0].grown(2))[:4], plain[:4])  # An outline.
    ui.send(Scroll(3))
    assert ui.camera.zoom == 16
    ui.app.actions.perform("keyframes")
    ui.send()
    label = label_of(ui)
    ui.click_at(text_rect(ui)[0].centre)
    assert (ui.population, label_of(ui)) == (6, label)


@pytest.mark.parametrize(("key", "text"), [("Enter", "Fast\nship"), ("Esc", "A glider")])
def test_a_double_click_retypes_a_label(labelled, key, text):
    ui = labelled
    clicks = click_events(text_rect(ui)[0].centre)
    ui.send(*clicks, *clicks)
    ui.type("Fast\\nship")
    ui.keys(key)
    assert (label_of(ui).text, ui.tab.session.running) == (text, False)
    if key == "Enter":
        ui.keys("Ctrl+Z")
        assert label_of(ui).text == "A glider"


def test_the_list_goes_to_a_label_stops_it_and_removes_it(labelled):
    ui = labelled
    ui.go_to_generation("400")
    ui.click("Go to this label")
    assert (ui.camera.x, ui.camera.y) == pytest.approx((101.5, 102.5), abs=0.2)
    ui.click("A glider##row", "Follow the ship")
    assert (label_of(ui).at, label_of(ui).moves) == ((101, 102), False)
    ui.click("Remove")
    assert not ui.tab.document.shot.labels


def test_many_labels_all_appear_and_then_the_editor_is_idle(open_editor):
    words = [f'[[ LABEL {n % 10 * 8} {n // 10 * 5} 6 "L{n}" ]]' for n in range(100)]
    script = "[[ X 36 Y 22 ZOOM 6 ]]", '[[ "\x01 ' + "long " * 30 + '" ]]'
    ui = open_editor(replace(GLIDER, comments=(*script, *words)), engine="numpy")
    set_shot(ui, font="no such font.ttf")
    ui.editor.messages.recent.clear()
    ui.wait_until(lambda: ui.frame() == np.inf)
    picture = ui.pixels()[..., 1]
    for n in range(0, 70, 3):
        x, y = ui.position_of_cell(n % 10 * 8, n // 10 * 5)
        assert picture[y - 6 : y + 6, x - 12 : x + 12].max() > 150


def test_a_following_label_is_drawn_where_its_ship_has_gone(labelled):
    ui = labelled
    ui.editor.settings.grid = False
    first = text_rect(ui)[0]
    picture = ui.pixels(first)
    ui.go_to_generation("32")
    assert picture.max() > 200
    assert ui.pixels(first).max() < 100
    assert np.array_equal(ui.pixels(text_rect(ui)[0]), picture)


def test_a_label_from_the_menu_goes_where_the_user_clicks_unless_they_cancel(open_editor):
    ui = open_editor(GLIDER.moved(10, -20), engine="numpy")
    ui.tab.viewport.camera = ui.tab.viewport.target = Camera(0, 0, 8)
    for text in "Cancelled", "A glider":
        ui.click("Record", "add-label")
        ui.type(text)
        ui.keys("Enter")
        assert ui.tab.document.shot.labels == ()
        if text == "Cancelled":
            ui.keys("Esc")
            assert ui.app.ui.storyboard.unplaced_label is None
    ui.click_cell(11, -18)
    (label,) = ui.tab.document.shot.labels
    assert (label.text, label.at, label.moves, ui.population) == ("A glider", (11, -18), True, 5)
    ui.click_cell(-9, -9)
    assert ui.population == 6
