"""What the X server really shows, beside recorded frames of the same view."""

from dataclasses import astuple, replace

import numpy as np
import pytest
from PIL import Image

import glife
from glife import Rect
from glife.render import THEMES, Camera
from glife.render.themes import rgb
from tests.support import GLIDER, evolved, noise
from tests.window.desk import Desk

SOUP = noise(Rect(-190, -70, 330, 170), 1) | GLIDER.moved(-400, 200) | GLIDER.moved(380, -160)
INK, GROUND, ACCENT = (rgb(colour) for colour in ("#f2fbf4", "#0d1220", "#52c7e8"))


def recorded(folder, pattern, camera, size, **options):
    x, y, zoom = camera
    (script := folder / "view.toml").write_text(f"[[keyframe]]\ncentre = [{x}, {y}]\nzoom = {zoom}")
    glife.record(pattern, folder / "frame-%d.png", script=script, frame=size, **options)
    with Image.open(folder / "frame-0.png") as frame:
        return np.array(frame.convert("RGB"))


def opened(display, folder, pattern, *options):
    pattern.save(folder / "scene.rle")
    return Desk(display, folder, "scene.rle", "--window", "800x600", *options)


def canvas_and_frame(desk, pattern, theme):
    desk.do(*desk.at(1, 1))  # Over the canvas, the pencil would outline a cell.
    canvas = desk["canvas"]
    frame = recorded(desk.folder, pattern, desk["camera"], canvas[2:], theme=theme, exposure=1.5)
    assert (frame != frame[0, 0]).any()
    return desk.pixels(canvas), frame


@pytest.mark.parametrize(
    ("theme", "as_on_a_gpu", "zooms"),
    [
        ("midnight", False, [["8"], ["bracketleft"], ["1"]]),
        ("paper", True, [["2"], *[["bracketleft"] * 3] * 6]),
    ],
)
def test_the_canvas_equals_a_recorded_frame(
    display, tmp_path, monkeypatch, theme, as_on_a_gpu, zooms
):
    """On a software renderer, the live view from afar is coarser on purpose."""
    if as_on_a_gpu:
        monkeypatch.setenv("PROBE_PASSES_FOR_A_GPU", "1")
        monkeypatch.setenv("GLIFE_KERNEL", "fragment")
    with opened(display, tmp_path, SOUP, "--theme", theme, "--exposure", "1.5") as desk:
        desk.click("View", "Minimap")
        desk.do(*desk.at(1, 1))
        steps = 0 if as_on_a_gpu else 3  # From afar, the past would show.
        desk.keys("l", *["space"] * steps)
        for keys in zooms:
            desk.keys(*keys)
            shown, frame = canvas_and_frame(desk, evolved(SOUP, steps), theme)
            assert np.argwhere(shown != frame)[:5].tolist() == []


def test_a_boards_border_is_where_a_frame_has_it_and_widens_with_the_scale(display, tmp_path):
    board = replace(noise(Rect(-20, -15, 40, 30), 1), topology="T40,30")
    with opened(display, tmp_path, board) as desk:
        desk.click("View", "Minimap")
        desk.keys("l", "8")
        shown, frame = canvas_and_frame(desk, board, "midnight")
    border = THEMES["midnight"].palette[237, :3]
    ours, theirs = ((picture == border).all(axis=2) for picture in (shown, frame))
    assert box_round(ours) == box_round(theirs).grown(shown.shape[1] // 800)
    assert np.array_equal(shown[~ours], frame[~ours])


def box_round(mask):
    (left, right), (top, bottom) = (np.flatnonzero(mask.any(axis))[[0, -1]] for axis in (0, 1))
    return Rect(int(left), int(top), int(right - left + 1), int(bottom - top + 1))


def test_the_minimap_shows_the_whole_pattern_and_outlines_the_view(display, tmp_path):
    pattern = GLIDER | glife.load("lwss").normalised().moved(45, 24)
    with opened(display, tmp_path, pattern) as desk:
        desk.keys("3", *["bracketright"] * 2)
        place = Rect(*map(round, desk["widgets"]["minimap"]))
        shown, size = desk.pixels(place), place[2:]
        camera = Camera(*pattern.bounds.centre, 2 * place.width // 168)
        expected = recorded(tmp_path, pattern, astuple(camera), size)
        view, canvas = Camera(*desk["camera"]), desk["canvas"][2:]
    drawn_over = (shown != expected).any(axis=2)
    rim = 3 * place.width // 168
    outline = box_round(drawn_over[rim:-rim, rim:-rim]).moved(rim, rim)
    corners = [camera.pixel_at(*view.point_at(*at, canvas), size) for at in ((0, 0), canvas)]
    assert (outline.x, outline.y, outline.right, outline.bottom) == pytest.approx(
        np.ravel(corners), abs=1.5
    )
    alive = (expected == INK).all(axis=2)
    assert alive.sum() == pattern.population * camera.zoom**2
    assert not drawn_over[alive].any()


def test_a_pastes_preview_shows_the_cells_that_a_click_then_adds(display, tmp_path):
    with opened(display, tmp_path, GLIDER) as desk:
        desk.click("View", "Minimap")
        desk.keys("l", "8", "ctrl+a", "ctrl+c", "ctrl+k", "ctrl+v", "greater")
        desk.do(*desk.on_cell(12, 9))
        left, top, *size = desk["canvas"]
        around = Rect(8, 5, 9, 9)
        x, y = Camera(*desk["camera"]).pixel_at(around.x, around.y, size)
        middles = np.s_[4::8, 4::8]
        before = desk.pixels((left + x, top + y, 72, 72))[middles]
        assert desk["population"] == 5
        desk.do("click", 1)
        after = desk.pixels((left + x, top + y, 72, 72))[middles]
    cells = GLIDER.rotated(90).moved(11, 8).to_array(around) == 1
    assert np.array_equal(abs(before - ACCENT).max(axis=2) < 40, cells)
    assert np.array_equal(after, np.where(cells[..., None], INK, GROUND))


def test_states_are_drawn_from_the_palette_and_shown_as_they_are_filmed(display, tmp_path):
    wire = glife.load("wire-clock")
    with opened(display, tmp_path, wire) as desk:
        desk.click("state 2")
        desk.click_cell(10, 2)
        desk.keys("F3")
        desk.click_cell(10, 1)
        desk.click_cell(12, 2)
        drawn = wire | glife.Pattern.from_states([[2, 0, 3]], wire.rule, 10, 2)
        desk.click("View", "Minimap")
        desk.keys("l")
        shown, frame = canvas_and_frame(desk, drawn, "midnight")
        above_the_palette = len(frame) * 3 // 4
        assert np.array_equal(shown[:above_the_palette], frame[:above_the_palette])
