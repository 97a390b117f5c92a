"""The keyframes panel and the film's frame, by mouse and keys."""

import numpy as np
import pytest
from PIL import Image

import glife
from glife import Rect
from glife.editor.shot_plan import ShotPlan
from glife.recording.script import Keyframe
from tests.support import noise


def test_opening_panels_and_resizing_the_window_leave_the_keyframes_view_alone(open_editor):
    ui = open_editor("gosper-glider-gun", engine="numpy")
    ui.click("Record", "add-keyframe")
    ui.go_to_generation("30")
    ui.click("Add a Keyframe")
    ui.size = 1000, 640
    ui.click("close keyframes")
    ui.click("Record", "add-keyframe")
    keyframes = ui.tab.document.shot.keyframes
    assert len(keyframes) == 3
    assert len({(keyframe.centre, keyframe.zoom) for keyframe in keyframes}) == 1


def test_the_panel_scrubs_replaces_a_view_and_sets_the_format(open_editor):
    ui = open_editor("glider", engine="numpy")
    document = ui.tab.document
    ui.click("Record", "add-keyframe")
    ui.go_to_generation("60")
    ui.click("Add a Keyframe")
    ui.drag(*(ui.position_of_widget("scrub the shot", fraction) for fraction in (0.2, 0.5)))
    assert ui.tab.shot_preview.seconds == pytest.approx(1.5, abs=0.05)
    assert ui.generation == pytest.approx(30, abs=1)
    ui.keys("Ctrl+Z")
    assert (ui.generation, document.undo_name) == (60, "Add a Keyframe")

    ui.keys("2")
    ui.click("0.0 s", "Replace View")
    assert document.shot.keyframes[0].zoom == pytest.approx(2 * 1280 / ui.canvas.width, rel=1e-5)

    ui.click("0.0 s", "Format", "aspect", "9:16", "fps", "24 fps", "Counter", "Grid")
    shot = document.shot
    assert (shot.size, shot.fps, shot.counter, shot.grid) == ((720, 1280), 24, True, True)
    ui.click("sizes", "360 x 640")
    assert document.shot.size == (360, 640)
    for typed in "500 x 200", "wide":
        ui.click("size")
        ui.type(typed)
        ui.keys("Enter")
        assert document.shot.size == (500, 200)
    assert "size" in ui.messages[-1]


@pytest.mark.parametrize(("rule", "grid"), [("B3/S23", True), ("B3/S23", False), ("B2/S34H", True)])
def test_a_previews_frame_equals_the_recorded_frame(open_editor, tmp_path, rule, grid):
    soup = glife.Pattern.from_states(noise(Rect(0, 0, 24, 16), 1).to_array(), rule, -12, -8)
    ui = open_editor(soup, engine="numpy")
    ui.editor.settings.grid = not grid
    storyboard = ui.app.ui.storyboard
    storyboard.open_panel()
    ui.move((1, 1))
    size = ui.canvas.width, ui.canvas.height - 200
    keyframes = Keyframe(0, (0, 0), 12.5), Keyframe(1, (5, 3), 7.5, generation=110)
    ui.tab.document.set_shot(ShotPlan(keyframes, size=size, fps=5, grid=grid))
    storyboard.scrub(0.43)
    frame = ui.tab.shot_preview.frame_rect(size).moved(ui.canvas.x, ui.canvas.y)
    preview = ui.pixels(frame)
    assert ui.generation == 40  # At 22 generations a frame, 44 is rounded down to a whole stride.

    script = ui.tab.document.shot.script()
    glife.record("scene.rle", tmp_path / "frame-%d.png", script=script, engine="numpy")
    with Image.open(tmp_path / "frame-2.png") as image:
        recorded = np.array(image.convert("RGB"))
    inside_outline = np.s_[:, 1:-1]
    assert (recorded != recorded[0, 0]).any()
    difference = abs(preview.astype(int) - recorded)[inside_outline]
    assert difference.max() <= 8  # An antialiased edge may round to the next shade.


def test_the_frame_is_outlined_and_the_rest_dimmed_only_while_the_panel_is_open(open_editor):
    ui = open_editor(noise(Rect(-60, -60, 120, 120), 1), engine="numpy")
    ui.keys("8")

    def brightest_above_and_in_frame():
        ui.move((1, 1))  # Over the canvas, the pencil would outline a cell.
        frame = ui.tab.shot_preview.frame_rect((1280, 720))
        picture = ui.pixels(ui.canvas)
        return picture[: frame.y - 2].max(), picture[frame.y : frame.bottom].max()

    above, inside = brightest_above_and_in_frame()
    assert above == inside
    ui.click("Record", "keyframes")
    dimmed, still_inside = brightest_above_and_in_frame()
    assert (dimmed < 0.6 * above, still_inside) == (True, inside)
