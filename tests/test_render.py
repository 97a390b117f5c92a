"""Pictures: exact up close, informative when zoomed out, and the same however they were drawn."""

import contextlib

import numpy as np
import pytest

import glife
from glife import Pattern, Rect
from glife.render import THEMES, Camera, Renderer, RenderStyle
from glife.render.camera import MIN_ZOOM
from tests.support import GLIDER, noise, start

MONO = RenderStyle(THEMES["mono"])
FULL = 63  # The palette index of a live cell.


@pytest.fixture
def renderer(gpu):
    made = Renderer(gpu.device, gpu)
    yield made
    made.release()


@pytest.mark.parametrize("zoom", [1, 3, 64])
@pytest.mark.parametrize("x", [0, -129, 10**12])
def test_up_close_a_cell_is_a_sharp_square_anywhere(gpu, renderer, x, zoom):
    rect = Rect(x - 5, -x - 3, 14, 10)
    start(gpu, cells := noise(rect, 1))
    size = rect.width * zoom, rect.height * zoom
    expected = np.kron(cells.to_array(rect), np.full((zoom, zoom), FULL))
    assert np.array_equal(renderer.render_frame(size, Camera.fit_to(rect, size), MONO), expected)


@pytest.mark.parametrize("zoom", [0.9, 0.3, 0.11, 0.05, 0.02, 0.01, 1e-3, 1e-7, MIN_ZOOM])
def test_a_lone_glider_shows_from_any_distance_and_in_its_place(gpu, renderer, zoom):
    start(gpu, GLIDER.moved(int(20 / zoom), int(-10 / zoom)))
    picture = renderer.render_frame((100, 60), Camera(0, 0, zoom), MONO)
    rows, columns = np.nonzero(picture)
    assert picture.max() >= 5
    assert abs(columns - 70).max() <= 3
    assert abs(rows - 20).max() <= 3


@pytest.mark.parametrize("zoom", [0.2, 0.06, 0.03, 0.012, 0.006, 0.002])
def test_when_zoomed_out_denser_is_brighter(gpu, renderer, zoom):
    thin, thick = (glife.soup(2048, 2048, density=d, seed=1) for d in (0.03, 0.2))
    start(gpu, thin.moved(-1024, 0) | thick.moved(1024, 0))
    side = int(4096 * zoom)
    picture = renderer.render_frame((side, 2), Camera(0, 0, zoom), MONO)
    left, right = picture[:, : side // 2].mean(), picture[:, side // 2 :].mean()
    assert 3 < left < right - 10
    assert right < FULL


def test_mono_is_as_bright_when_zoomed_out_as_any_theme(fragment):
    start(fragment, glife.soup(512, 512, density=0.1, seed=1))
    pictures = []
    for theme in ("mono", "midnight"):
        made = Renderer(fragment.device, fragment)
        pictures.append(made.render_frame((64, 64), Camera(0, 0, 0.1), RenderStyle(THEMES[theme])))
        made.release()
    assert np.array_equal(*pictures)


def test_a_fractional_zoom_keeps_the_light_constant_as_it_pans(gpu, renderer):
    start(gpu, Pattern.from_array(np.indices((40, 40)).sum(axis=0) % 2))
    cameras = (Camera(20 + shift, 20 - shift, 1.37) for shift in np.linspace(0, 1, 7))
    light = [renderer.render_frame((80, 80), camera, MONO).sum() for camera in cameras]
    assert light == pytest.approx([np.mean(light)] * 7, rel=0.005)
    assert 1 <= np.mean(light) / (800 * 1.37**2 * FULL) < 1.5  # Straddling cells are brightened.


def test_a_board_shows_its_border(gpu, renderer):
    start(gpu, Pattern(), "B3/S23:T10,10")
    row = renderer.render_frame((60, 60), Camera(0, 0, 4), RenderStyle(THEMES["midnight"]))[30]
    assert row.tolist() == [236] * 8 + [237] * 2 + [0] * 40 + [237] * 2 + [236] * 8


@pytest.mark.parametrize("theme", ["midnight", "ember"])
@pytest.mark.parametrize("board", ["", pytest.param(":T400,300", marks=pytest.mark.slow)])
def test_drawing_only_the_occupied_patches_changes_no_pixel(gpu, monkeypatch, theme, board):
    def iter_frames():
        start(gpu, glife.load("acorn") | glife.load("lwss").moved(-70, 40), "B3/S23" + board)
        with contextlib.ExitStack() as stack:
            stack.callback((renderer := Renderer(gpu.device, gpu)).release)
            for number, zoom in enumerate([*np.geomspace(9, 0.04, 30), *[1.5] * 30]):
                gpu.step(7)
                look = RenderStyle(THEMES[theme], grid=True)
                yield renderer.render_frame((330, 250), Camera(number / 3, 5, zoom), look)

    patched = np.array(list(iter_frames()))
    monkeypatch.setattr(type(gpu.densities()), "live_boxes", lambda _: None)
    whole = np.array(list(iter_frames()))
    assert np.array_equal(patched, whole)


def test_a_zoom_keeps_the_point_under_the_pointer():
    camera, size = Camera(1e9, -40.5, 3.3), (800, 600)
    closer = camera.zoom_about(17.1, 123, 456, size)
    assert closer.point_at(123, 456, size) == pytest.approx(
        camera.point_at(123, 456, size), abs=1e-6
    )


def test_a_camera_move_is_even_in_log_scale_and_keeps_its_target_in_view():
    size, target = (160, 90), Rect(9000, -4000, 16, 9)
    far, near = (
        Camera.fit_to(Rect(-16000, -9000, 32000, 18000), size),
        Camera.fit_to(target, size),
    )
    path = [far.interpolate(near, share) for share in np.linspace(0, 1, 40)]
    assert np.diff(np.log([camera.zoom for camera in path])) == pytest.approx(np.log(2000) / 39)
    assert all(camera.visible_cells(size).contains(target) for camera in path)


@pytest.mark.parametrize("zoom", [64, 7.3, 0.4])
def test_a_picture_at_the_end_of_the_coordinates_is_the_same_as_at_the_origin(fragment, zoom):
    pictures = []
    for far in (0, 2**50 - 2**10):
        renderer = Renderer(
            fragment.device, start(fragment, noise(Rect(-9, -9, 20, 20), 1).moved(far, -far))
        )
        camera = Camera(far, -far, zoom).pan_by(3, -5)
        pictures.append(renderer.render_frame((200, 150), camera, RenderStyle(THEMES["midnight"])))
        renderer.release()
    assert pictures[0].any()
    assert np.array_equal(*pictures)
