import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glife
from glife import Pattern, Rect
from glife.editor import shapes
from glife.editor.commands import pasting
from glife.engine.speed import SpeedController
from glife.recording.script_file import read_script
from glife.ui.keys import key_table_for
from tests.editor.driver import EditorDriver
from tests.support import GLIDER, evolved, frames_of, noise


def drawn(*rows):
    return Pattern.from_array([[mark == "O" for mark in row] for row in rows])


def test_the_pencil_leaves_no_gap_and_erases_from_a_live_cell(driver):
    driver.drag("pencil", (0, 0), (6, 0))
    driver.drag("pencil", (2, 0), (3, 0))
    assert driver.cells == drawn("OO..OOO")
    assert driver.actions.label("undo") == "Undo Pencil"


@pytest.mark.parametrize(
    ("tool", "filled", "rows"),
    [
        ("line", False, ["OO....", "..OO..", "....OO"]),
        ("rectangle", False, ["OOOOO", "O...O", "OOOOO"]),
        ("rectangle", True, ["OOO", "OOO", "OOO"]),
        ("ellipse", False, [".OOO.", "O...O", "O...O", "O...O", ".OOO."]),
        ("ellipse", True, [".OOO.", "OOOOO", "OOOOO", "OOOOO", ".OOO."]),
    ],
)
def test_shapes(driver, tool, filled, rows):
    driver.editor.settings.filled = filled
    driver.drag(tool, (0, 0), (20, 20), (len(rows[0]) - 1, len(rows) - 1))
    assert driver.cells == drawn(*rows)


@given(st.integers(1, 60), st.integers(1, 60), st.booleans())
def test_an_ellipse_is_symmetrical_and_touches_its_box(width, height, filled):
    ellipse = Pattern(shapes.ellipse(Rect(3, -2, width, height), filled).blocks())
    assert ellipse.bounds == (3, -2, width, height)
    assert ellipse == ellipse.flipped("x") == ellipse.flipped("y")


def test_the_brush_and_the_eraser_have_a_size(driver):
    driver.drag("brush", (2, 2), (4, 2))
    driver.editor.settings.brush_size = 1
    driver.drag("eraser", (3, 0), (3, 4))
    assert driver.cells == drawn(".OO.OO.", "OOO.OOO", "OOO.OOO", "OOO.OOO", ".OO.OO.")


def test_escape_drops_a_shape_then_a_paste_then_the_run(driver):
    driver.text = GLIDER.to_text()
    driver.do("line", "run")
    driver.point(0, 0)
    driver.editor.tab.press()
    driver.do("cancel", "paste", "cancel")
    assert (driver.cells.population, driver.editor.tab.selection.floating) == (0, None)
    assert driver.editor.tab.session.running
    driver.do("cancel")
    assert not driver.editor.tab.session.running


@pytest.mark.parametrize(
    ("action", "rows"),
    [
        ("clear", ["....O", ".....", "....."]),
        ("clear-outside", [".O.", "..O", "OOO"]),
        ("invert", ["O.O.O", "OO...", "....."]),
        ("flip-x", [".O..O", "O....", "OOO.."]),
        ("flip-y", ["OOO.O", "..O..", ".O..."]),
        ("turn-right", ["O...O", "O.O..", "OO..."]),
        ("turn-left", [".OO.O", "O.O..", "..O.."]),
    ],
)
def test_selection_actions_and_their_undo(driver, action, rows):
    driver.open(before := GLIDER | drawn("....O"))
    driver.drag("select", (0, 0), (2, 2))
    driver.do(action)
    assert driver.cells == drawn(*rows)
    driver.do("undo")
    assert driver.cells == before
    driver.do("redo")
    assert driver.cells == drawn(*rows)


def test_moving_shrinking_and_filling(driver):
    driver.open(GLIDER)
    driver.drag("select", (-5, -5), (9, 9))
    driver.do("shrink-selection")
    driver.drag("select", (1, 1), (2, 3))
    assert (driver.cells, driver.editor.tab.selection.rect) == (GLIDER.moved(1, 2), (1, 2, 3, 3))
    driver.drag("select", (-50, -50), (49, 49))
    driver.editor.settings.density = 0.2
    driver.do("random-fill")
    assert 1700 < driver.cells.population < 2300


@pytest.mark.parametrize(
    ("mode", "rows"), [("or", "OOOO"), ("copy", "O.OO"), ("xor", ".OOO")], ids=str
)
def test_paste_modes(driver, mode, rows):
    driver.open(drawn("OO.O"))
    driver.text = "x = 3, y = 1\nobo!"
    driver.do(f"paste-{mode}", "paste")
    assert driver.cells == drawn("OO.O")
    driver.click(1, 0)
    assert driver.cells == drawn(rows)


def test_cut_puts_rle_on_the_clipboard_and_a_paste_can_be_turned(driver):
    driver.open(GLIDER)
    driver.do("select-all", "cut")
    assert (Pattern.parse(driver.text), driver.cells) == (GLIDER, Pattern())
    driver.do("paste", "turn-right")
    driver.click(11, 21)
    assert driver.cells == GLIDER.rotated(90).moved(10, 20)
    assert driver.actions.label("undo") == "Undo Paste"


@pytest.mark.parametrize(
    "text", ["", "Dear all, see you on Monday.", "x = 3, y = 3\n99999999999999o!"]
)
def test_a_bad_paste_says_so_and_changes_nothing(driver, text):
    driver.open(GLIDER)
    driver.text = text
    driver.do("paste")
    assert (len(driver.errors), driver.cells, driver.editor.tab.selection.floating) == (
        1,
        GLIDER,
        None,
    )


def test_a_stamp_that_would_fall_off_the_board_is_refused(driver):
    driver.open(glife.load("block", size="10x10", edges="dead"))
    pasting.stamp(driver.editor, glife.gallery("glider")[0].path)
    driver.wait()
    driver.click(4, 4)
    assert "off the board" in driver.errors[0]
    assert driver.cells.population == 4


def test_identify_takes_the_selection(driver):
    driver.open(GLIDER | drawn("OOO").moved(20, 0))
    driver.drag("select", (15, -3), (30, 3))
    driver.do("identify")
    assert driver.editor.tab.identification.result.description.startswith(
        "Blinker: an oscillator with period 2."
    )
    assert driver.editor.tab.identification.result.subject == "The selection at generation 0"
    assert not driver.dialog
    driver.do("close-identify-panel")
    assert not driver.editor.tab.identification.result


def test_a_long_job_can_be_cancelled_on_a_true_generation(driver):
    driver.open(soup := noise(Rect(0, 0, 90, 90), 1))
    driver.editor.tab.session.go_to(10**9)
    assert driver.editor.tab.jobs.current
    assert not driver.actions.enabled("paste")
    driver.do("cancel")
    assert driver.cells == evolved(soup, driver.editor.tab.engine.generation)


@pytest.mark.parametrize("level", [0, 3, 6, 10])
def test_the_pace_is_kept_at_any_frame_rate(level):
    for frames in (20, 144):
        pace, done = SpeedController(), 0
        pace.level = level
        for _ in range(10 * frames):
            done += (due := pace.generations_due(1 / frames))
            pace.record_advance(due)
        assert done == pytest.approx(10 * 2**level, abs=1, rel=0.01)


def test_every_key_names_an_action(driver):
    keys = key_table_for(None)
    assert set(keys.chords_by_action) <= set(driver.actions.table)
    assert [keys.action_for(key) for key in "124863"] == [f"zoom-{2**n}" for n in range(6)]


def test_painting_undo_and_stepping_back_on_a_giant_soup(tmp_path, device):
    with EditorDriver(tmp_path, device) as driver:
        driver.open(soup := glife.soup(16384, 16384, seed=1))
        engine, near = driver.editor.tab.engine, Rect(-40, -40, 80, 80)
        driver.do("step", "step")
        driver.editor.settings.filled = True
        driver.drag("rectangle", (0, 0), (9, 9))
        driver.do("step", "step-back")
        second = evolved(soup.clipped(near.grown(2)), 2).clipped(near)
        assert Pattern(engine.read(near)) == second | Pattern.from_array(np.ones((10, 10)))
        driver.do("undo", "undo", "undo")
        assert (Pattern(engine.read(near)), engine.generation) == (second, 2)
        driver.do("reset")
        assert driver.cells == soup


def test_exporting_a_loop_a_screenshot_and_a_live_recording(driver, tmp_path):
    driver.open("pulsar")
    driver.do("select-all", "export-loop")
    driver.choose(tmp_path / "loop.gif")
    assert len(frames_of(tmp_path / "loop.gif")) == 3
    driver.do("screenshot")
    driver.choose(tmp_path / "shot.png")
    assert frames_of(tmp_path / "shot.png").shape == (1, 600, 800, 3)
    driver.do("record")
    driver.choose(tmp_path / "live.gif")
    for _ in range(10):
        driver.capture.tick(0.1)
    driver.do("record")
    assert len(frames_of(tmp_path / "live.gif")) in (25, 26)


def test_keyframes_are_previewed_and_saved_as_a_script(driver, tmp_path):
    driver.open(GLIDER)
    driver.do("add-keyframe", "step", "step", "zoom-4", "add-keyframe")
    driver.storyboard.change_keyframe(1, time=0.1, hold=0.01, caption='say "hi"\\ \N{SNOWMAN}')
    driver.do("reset", "zoom-32", "preview-shot")
    assert driver.editor.tab.engine.generation == 2
    assert driver.editor.tab.viewport.camera.zoom == 4
    driver.do("save-script")
    driver.choose(tmp_path / "shot.toml")
    assert read_script(tmp_path / "shot.toml").keyframes == driver.storyboard.keyframes
    driver.do("record-shot")
    driver.choose(tmp_path / "shot.gif")
    assert (len(frames_of(tmp_path / "shot.gif")), driver.editor.tab.engine.generation) == (3, 2)


def test_a_shot_across_an_edit_is_refused_and_keyframes_go_with_their_document(driver):
    driver.open(GLIDER)
    driver.do("add-keyframe", "step")
    driver.click(9, 9)
    driver.do("step", "add-keyframe", "record-shot")
    assert (driver.dialog, "edit at generation 1" in driver.errors[0]) == (None, True)
    driver.open(GLIDER)
    assert driver.storyboard.keyframes == ()


def test_the_run_waits_while_a_selection_is_moved(driver):
    driver.open(GLIDER)
    driver.do("select-all", "select", "run")
    driver.point(1, 1)
    driver.editor.tab.press()
    for x in range(2, 22):
        driver.point(x, 1)
        driver.editor.tick(0.2, 0.01)
    driver.editor.tab.controller.release()
    assert (driver.cells, driver.editor.tab.session.running) == (GLIDER.moved(20, 0), True)


def test_steps_back_add_up_while_the_first_is_on_its_way(driver, monkeypatch):
    driver.open(GLIDER)
    driver.do(*["step"] * 9)
    monkeypatch.setattr("glife.editor.jobs._FIRST_SLICE_SECONDS", 0)
    for _ in range(3):
        driver.actions.perform("step-back")
        assert driver.editor.tab.jobs.current
    driver.wait()
    assert (driver.editor.tab.engine.generation, driver.cells) == (6, evolved(GLIDER, 6))
    driver.do("undo")
    assert driver.editor.tab.engine.generation == 9


def test_the_speed_shown_is_the_one_reached():
    pace = SpeedController()
    for frame in range(400):
        assert pace.actual_speed == pace.speed or frame > 9
        pace.record_advance(min(pace.generations_due(0.05), frame % 10 == 0))
    assert pace.actual_speed == pytest.approx(2, rel=0.3)
