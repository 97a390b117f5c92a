"""What the editor's frames show, compared with recorded frames of the same view."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import glife
from glife import Pattern, Rect
from glife.api import snapshot_of
from glife.formats import ReadResult
from glife.render import THEMES, Camera
from glife.render.themes import hex_to_rgb
from tests.states.samples import rule_of
from tests.support import GLIDER, evolved, noise

SOUP = noise(Rect(-190, -70, 330, 170), 1) | GLIDER.moved(-400, 200) | GLIDER.moved(380, -160)
LIVE_CELL, BACKGROUND, ACCENT = (hex_to_rgb(colour) for colour in ("#f2fbf4", "#0d1220", "#52c7e8"))


def record_frame(folder, pattern, camera, size, **options):
    x, y, zoom = float(camera.x), float(camera.y), camera.zoom
    (script := folder / "view.toml").write_text(f"[[keyframe]]\ncentre = [{x}, {y}]\nzoom = {zoom}")
    glife.record(pattern, folder / "frame-%d.png", script=script, frame=size, **options)
    with Image.open(folder / "frame-0.png") as frame:
        return np.array(frame.convert("RGB"))


def canvas_and_frame(ui, pattern, theme):
    ui.move((1, 1))  # Over the canvas, the pencil would outline a cell.
    canvas = ui.canvas
    frame = record_frame(ui.folder, pattern, ui.camera, canvas[2:], theme=theme, exposure=1.5)
    assert (frame != frame[0, 0]).any()
    return ui.pixels(canvas), frame


@pytest.mark.parametrize(
    ("theme", "as_on_a_gpu", "zooms"),
    [
        ("midnight", False, [["8"], ["["], ["1"]]),
        ("paper", True, [["2"], *[["["] * 3] * 6]),
    ],
)
def test_the_canvas_equals_a_recorded_frame(
    open_editor, scale, device, monkeypatch, theme, as_on_a_gpu, zooms
):
    """On a software renderer, the zoomed-out live view is coarser on purpose."""
    if as_on_a_gpu:
        monkeypatch.setattr(device, "is_software", False)
        monkeypatch.setenv("GLIFE_KERNEL", "fragment")
    ui = open_editor(SOUP, scale=scale)
    ui.editor.appearance.choose_theme(theme)
    ui.editor.appearance.set_exposure(1.5)
    ui.click("View", "Minimap")
    ui.move((1, 1))
    steps = 0 if as_on_a_gpu else 3  # Zoomed out, the changes would be coloured.
    ui.keys("L", *["Space"] * steps)
    for keys in zooms:
        ui.keys(*keys)
        shown, frame = canvas_and_frame(ui, evolved(SOUP, steps), theme)
        assert np.argwhere(shown != frame)[:5].tolist() == []


def test_a_boards_border_is_where_a_frame_has_it_and_widens_with_the_scale(open_editor, scale):
    board = replace(noise(Rect(-20, -15, 40, 30), 1), topology="T40,30")
    ui = open_editor(board, scale=scale)
    ui.click("View", "Minimap")
    ui.keys("L", "8")
    shown, frame = canvas_and_frame(ui, board, "midnight")
    border = THEMES["midnight"].palette[237, :3]
    ours, theirs = ((picture == border).all(axis=2) for picture in (shown, frame))
    assert bounding_box(ours) == bounding_box(theirs).grown(shown.shape[1] // 800)
    assert np.array_equal(shown[~ours], frame[~ours])


def bounding_box(mask):
    (left, right), (top, bottom) = (np.flatnonzero(mask.any(axis))[[0, -1]] for axis in (0, 1))
    return Rect(int(left), int(top), int(right - left + 1), int(bottom - top + 1))


def test_the_minimap_shows_the_whole_pattern_and_outlines_the_view(open_editor, scale):
    pattern = GLIDER | glife.load("lwss").normalised().moved(45, 24)
    ui = open_editor(pattern, scale=scale)
    ui.keys("3", *["]"] * 2)
    place = Rect(*map(round, ui.widgets["minimap"]))
    shown, size = ui.pixels(place), place[2:]
    camera = Camera(*pattern.bounds.centre, 2 * place.width // 168)
    expected = record_frame(ui.folder, pattern, camera, size)
    view, canvas = ui.camera, ui.canvas[2:]
    drawn_over = (shown != expected).any(axis=2)
    rim = 3 * place.width // 168
    outline = bounding_box(drawn_over[rim:-rim, rim:-rim]).moved(rim, rim)
    corners = [camera.pixel_at(*view.point_at(*at, canvas), size) for at in ((0, 0), canvas)]
    assert (outline.x, outline.y, outline.right, outline.bottom) == pytest.approx(
        np.ravel(corners), abs=1.5
    )
    alive = (expected == LIVE_CELL).all(axis=2)
    assert alive.sum() == pattern.population * camera.zoom**2
    assert not drawn_over[alive].any()


def test_the_minimap_centres_each_small_pattern_that_is_opened(open_editor, scale):
    ui = open_editor(Pattern(), scale=scale)
    place = Rect(*map(round, ui.widgets["minimap"]))
    for x, y in ((20, 10), (5, -3)):  # Each would fit on the map as it was before.
        ui.app.open(ReadResult(snapshot_of(GLIDER.moved(x, y))), run=False)
        ui.send()
        cells = bounding_box((ui.pixels(place) == LIVE_CELL).all(axis=2))
        assert cells.centre == (place.width / 2, place.height / 2)


def test_a_pastes_preview_shows_the_cells_that_a_click_then_adds(open_editor, scale):
    ui = open_editor(GLIDER, scale=scale)
    ui.click("View", "Minimap")
    ui.keys("L", "8", "Ctrl+A", "Ctrl+C", "Ctrl+K", "Ctrl+V", ">")
    ui.move(ui.position_of_cell(12, 9))
    left, top, *size = ui.canvas
    around = Rect(8, 5, 9, 9)
    x, y = ui.camera.pixel_at(around.x, around.y, size)
    middles = np.s_[4::8, 4::8]
    before = ui.pixels((left + x, top + y, 72, 72))[middles]
    assert ui.population == 5
    ui.click_cell(12, 9)
    ui.keys("Ctrl+K")
    after = ui.pixels((left + x, top + y, 72, 72))[middles]
    cells = GLIDER.rotated(90).moved(11, 8).to_array(around) == 1
    assert np.array_equal(abs(before - ACCENT).max(axis=2) < 40, cells)
    assert np.array_equal(after, np.where(cells[..., None], LIVE_CELL, BACKGROUND))


def test_states_are_drawn_from_the_palette_and_shown_as_they_are_recorded(open_editor, scale):
    wire = glife.load("wire-clock")
    ui = open_editor(wire, scale=scale)
    ui.click("state 2")
    ui.click_cell(10, 2)
    ui.keys("F3")
    ui.click_cell(10, 1)
    ui.click_cell(12, 2)
    drawn = wire | glife.Pattern.from_states([[2, 0, 3]], wire.rule, 10, 2)
    ui.click("View", "Minimap")
    ui.keys("L")
    shown, frame = canvas_and_frame(ui, drawn, "midnight")
    above_the_palette = len(frame) * 3 // 4
    assert np.array_equal(shown[:above_the_palette], frame[:above_the_palette])


def test_a_selection_shows_on_a_rule_files_background_of_the_accent_colour(open_editor):
    accent = [82, 199, 232]
    table = "@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n"
    rule = rule_of(f"{table}@COLORS\n0 82 199 232\n1 0 0 0\n")
    ui = open_editor(Pattern.from_states([[1, 0, 0, 0, 2]], rule))
    x, y = map(int, ui.position_of_cell(2, 0))
    assert ui.pixels()[y, x].tolist() == accent
    ui.keys("Ctrl+A")
    assert abs(ui.pixels()[y, x].astype(int) - accent).max() > 8
