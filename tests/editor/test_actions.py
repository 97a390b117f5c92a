import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glife
from glife import Pattern, Rect
from glife.editor import shapes
from glife.editor.commands import pasting
from glife.engine.speed import Pace
from glife.recording.script_file import read_script
from glife.ui.keys import ACTION_FOR
from tests.editor.hands import Hands
from tests.support import GLIDER, evolved, frames_of, noise


def drawn(*rows):
    return Pattern.from_array([[mark == "O" for mark in row] for row in rows])


def test_the_pencil_leaves_no_gap_and_erases_from_a_live_cell(hands):
    hands.drag("pencil", (0, 0), (6, 0))
    hands.drag("pencil", (2, 0), (3, 0))
    assert hands.cells == drawn("OO..OOO")
    assert hands.actions.label("undo") == "Undo Pencil"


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
def test_shapes(hands, tool, filled, rows):
    hands.editor.settings.filled = filled
    hands.drag(tool, (0, 0), (20, 20), (len(rows[0]) - 1, len(rows) - 1))
    assert hands.cells == drawn(*rows)


@given(st.integers(1, 60), st.integers(1, 60), st.booleans())
def test_an_ellipse_is_symmetrical_and_touches_its_box(width, height, filled):
    ellipse = Pattern(shapes.ellipse(Rect(3, -2, width, height), filled).blocks())
    assert ellipse.bounds == (3, -2, width, height)
    assert ellipse == ellipse.flipped("x") == ellipse.flipped("y")


def test_the_brush_and_the_eraser_have_a_size(hands):
    hands.drag("brush", (2, 2), (4, 2))
    hands.editor.settings.brush_size = 1
    hands.drag("eraser", (3, 0), (3, 4))
    assert hands.cells == drawn(".OO.OO.", "OOO.OOO", "OOO.OOO", "OOO.OOO", ".OO.OO.")


def test_escape_drops_a_shape_then_a_paste_then_the_run(hands):
    hands.text = GLIDER.to_text()
    hands.do("line", "run")
    hands.point(0, 0)
    hands.editor.tab.press()
    hands.do("cancel", "paste", "cancel")
    assert (hands.cells.population, hands.editor.tab.selection.floating) == (0, None)
    assert hands.editor.tab.session.running
    hands.do("cancel")
    assert not hands.editor.tab.session.running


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
def test_selection_actions_and_their_undo(hands, action, rows):
    hands.open(before := GLIDER | drawn("....O"))
    hands.drag("select", (0, 0), (2, 2))
    hands.do(action)
    assert hands.cells == drawn(*rows)
    hands.do("undo")
    assert hands.cells == before
    hands.do("redo")
    assert hands.cells == drawn(*rows)


def test_moving_shrinking_and_filling(hands):
    hands.open(GLIDER)
    hands.drag("select", (-5, -5), (9, 9))
    hands.do("shrink")
    hands.drag("select", (1, 1), (2, 3))
    assert (hands.cells, hands.editor.tab.selection.rect) == (GLIDER.moved(1, 2), (1, 2, 3, 3))
    hands.drag("select", (-50, -50), (49, 49))
    hands.editor.settings.density = 0.2
    hands.do("fill")
    assert 1700 < hands.cells.population < 2300


@pytest.mark.parametrize(
    ("mode", "rows"), [("or", "OOOO"), ("copy", "O.OO"), ("xor", ".OOO")], ids=str
)
def test_paste_modes(hands, mode, rows):
    hands.open(drawn("OO.O"))
    hands.text = "x = 3, y = 1\nobo!"
    hands.do(f"paste-{mode}", "paste")
    assert hands.cells == drawn("OO.O")
    hands.click(1, 0)
    assert hands.cells == drawn(rows)


def test_cut_puts_rle_on_the_clipboard_and_a_paste_can_be_turned(hands):
    hands.open(GLIDER)
    hands.do("select-all", "cut")
    assert (Pattern.parse(hands.text), hands.cells) == (GLIDER, Pattern())
    hands.do("paste", "turn-right")
    hands.click(11, 21)
    assert hands.cells == GLIDER.rotated(90).moved(10, 20)
    assert hands.actions.label("undo") == "Undo Paste"


@pytest.mark.parametrize(
    "text", ["", "Dear all, see you on Monday.", "x = 3, y = 3\n99999999999999o!"]
)
def test_a_bad_paste_says_so_and_changes_nothing(hands, text):
    hands.open(GLIDER)
    hands.text = text
    hands.do("paste")
    assert (len(hands.errors), hands.cells, hands.editor.tab.selection.floating) == (
        1,
        GLIDER,
        None,
    )


def test_a_stamp_that_would_fall_off_the_board_is_refused(hands):
    hands.open(glife.load("block", size="10x10"))
    pasting.stamp(hands.editor, glife.gallery("glider")[0].path)
    hands.wait()
    hands.click(4, 4)
    assert "off the board" in hands.errors[0]
    assert hands.cells.population == 4


def test_identify_takes_the_selection(hands):
    hands.open(GLIDER | drawn("OOO").moved(20, 0))
    hands.drag("select", (15, -3), (30, 3))
    hands.do("identify")
    assert hands.editor.tab.identify_result.description.startswith(
        "Blinker: an oscillator with period 2."
    )
    assert hands.editor.tab.identify_result.subject == "The selection at generation 0"
    assert not hands.dialog
    hands.do("close-identity")
    assert not hands.editor.tab.identify_result


def test_a_long_job_can_be_cancelled_on_a_true_generation(hands):
    hands.open(soup := noise(Rect(0, 0, 90, 90), 1))
    hands.editor.tab.session.go_to(10**9)
    assert hands.editor.tab.jobs.current
    assert not hands.actions.enabled("paste")
    hands.do("cancel")
    assert hands.cells == evolved(soup, hands.editor.tab.engine.generation)


@pytest.mark.parametrize("level", [0, 3, 6, 10])
def test_the_pace_is_kept_at_any_frame_rate(level):
    for frames in (20, 144):
        pace, done = Pace(), 0
        pace.level = level
        for _ in range(10 * frames):
            done += (due := pace.due(1 / frames))
            pace.paid(due)
        assert done == pytest.approx(10 * 2**level, abs=1, rel=0.01)


def test_every_key_names_an_action(hands):
    assert set(ACTION_FOR.values()) <= set(hands.actions.table)
    assert [ACTION_FOR[key] for key in "124863"] == [f"zoom-{2**n}" for n in range(6)]


def test_painting_undo_and_stepping_back_on_a_giant_soup(tmp_path, device):
    with Hands(tmp_path, device) as hands:
        hands.open(soup := glife.soup(16384, 16384, seed=1))
        engine, near = hands.editor.tab.engine, Rect(-40, -40, 80, 80)
        hands.do("step", "step")
        hands.editor.settings.filled = True
        hands.drag("rectangle", (0, 0), (9, 9))
        hands.do("step", "back")
        second = evolved(soup.clipped(near.grown(2)), 2).clipped(near)
        assert Pattern(engine.read(near)) == second | Pattern.from_array(np.ones((10, 10)))
        hands.do("undo", "undo", "undo")
        assert (Pattern(engine.read(near)), engine.generation) == (second, 2)
        hands.do("reset")
        assert hands.cells == soup


def test_exporting_a_loop_a_screenshot_and_a_live_take(hands, tmp_path):
    hands.open("pulsar")
    hands.do("select-all", "export-loop")
    hands.choose(tmp_path / "loop.gif")
    assert len(frames_of(tmp_path / "loop.gif")) == 3
    hands.do("screenshot")
    hands.choose(tmp_path / "shot.png")
    assert frames_of(tmp_path / "shot.png").shape == (1, 600, 800, 3)
    hands.do("record")
    hands.choose(tmp_path / "live.gif")
    for _ in range(10):
        hands.capture.tick(0.1)
    hands.do("record")
    assert len(frames_of(tmp_path / "live.gif")) in (25, 26)


def test_keyframes_are_previewed_and_saved_as_a_script(hands, tmp_path):
    hands.open(GLIDER)
    hands.do("add-keyframe", "step", "step", "zoom-4", "add-keyframe")
    hands.storyboard.change_keyframe(1, time=0.1, caption='say "hi"\\ \N{SNOWMAN}')
    hands.do("reset", "zoom-32", "preview-shot")
    assert hands.editor.tab.engine.generation == 2
    assert hands.editor.tab.viewport.camera.zoom == pytest.approx(
        3
    )  # 1280 wide in 800, 720 in 600.
    hands.do("save-script")
    hands.choose(tmp_path / "shot.toml")
    assert list(read_script(tmp_path / "shot.toml").keyframes) == hands.storyboard.keyframes
    hands.do("film-shot")
    hands.choose(tmp_path / "shot.gif")
    assert (len(frames_of(tmp_path / "shot.gif")), hands.editor.tab.engine.generation) == (3, 2)


def test_a_shot_across_an_edit_is_refused_and_keyframes_go_with_their_document(hands):
    hands.open(GLIDER)
    hands.do("add-keyframe", "step")
    hands.click(9, 9)
    hands.do("step", "add-keyframe", "film-shot")
    assert (hands.dialog, "edit at generation 1" in hands.errors[0]) == (None, True)
    hands.open(GLIDER)
    for _ in ("edits", "keyframes"):
        hands.answer("Discard")
    assert hands.storyboard.keyframes == []


def test_the_run_waits_while_a_selection_is_moved(hands):
    hands.open(GLIDER)
    hands.do("select-all", "select", "run")
    hands.point(1, 1)
    hands.editor.tab.press()
    for x in range(2, 22):
        hands.point(x, 1)
        hands.editor.tick(0.2, 0.01)
    hands.editor.tab.controller.release()
    assert (hands.cells, hands.editor.tab.session.running) == (GLIDER.moved(20, 0), True)


def test_steps_back_add_up_while_the_first_is_on_its_way(hands, monkeypatch):
    hands.open(GLIDER)
    hands.do(*["step"] * 9)
    monkeypatch.setattr("glife.editor.jobs._FIRST_SLICE_SECONDS", 0)
    for _ in range(3):
        hands.actions.perform("back")
        assert hands.editor.tab.jobs.current
    hands.wait()
    assert (hands.editor.tab.engine.generation, hands.cells) == (6, evolved(GLIDER, 6))
    hands.do("undo")
    assert hands.editor.tab.engine.generation == 9


def test_the_speed_shown_is_the_one_reached():
    pace = Pace()
    for frame in range(400):
        assert pace.reached == pace.speed or frame > 9
        pace.paid(min(pace.due(0.05), frame % 10 == 0))
    assert pace.reached == pytest.approx(2, rel=0.3)
