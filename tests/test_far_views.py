"""Pictures over time and zoomed out: true trails, automatic exposure, and visible activity."""

import contextlib

import numpy as np
import pytest

import glife
from glife import Pattern, Rect
from glife.engine.hashlife import HashLifeEngine
from glife.render import THEMES, TRAIL_FRAMES, Camera, Renderer, RenderStyle
from tests.support import GLIDER, GOLLYS_FOLDER, slow_except, start

SIZE = 160, 120
EMBER, MIDNIGHT = RenderStyle(THEMES["ember"]), RenderStyle(THEMES["midnight"])
TRAIL, AGE, WARM = 64, 96, 64  # As in palette.glsl.
COLOURED = [name for name in THEMES if name != "mono"]


@contextlib.contextmanager
def renderer_of(engine, pattern, **options):
    start(engine, pattern)
    renderer = Renderer(engine.device, engine, **options)
    try:
        yield renderer
    finally:
        renderer.release()


def lightness(picture, look):
    """Return how far each pixel stands out from the background, from 0 to 255."""
    grey = look.theme.palette[:, :3] @ [0.299, 0.587, 0.114]
    return 255 - grey[picture] if look.theme.is_light else grey[picture]


def pixels_near(cells, camera, reach):
    """Return a mask of the pixels within `reach` pixels of any of these cells."""
    near = np.zeros(SIZE[::-1], bool)
    middles = (cells + 0.5 - (camera.x, camera.y)) * camera.zoom + np.divide(SIZE, 2)
    span = int(np.ceil(reach + camera.zoom / 2))
    xs, ys = np.unique(np.floor(middles).astype(int), axis=0).T
    for dy in range(-span, span + 1):
        for dx in range(-span, span + 1):
            on = (xs + dx >= 0) & (xs + dx < SIZE[0]) & (ys + dy >= 0) & (ys + dy < SIZE[1])
            near[ys[on] + dy, xs[on] + dx] = True
    return near


@pytest.mark.parametrize("interactive", slow_except([False, True], True))
@pytest.mark.parametrize("seed", slow_except(range(4), 0))
def test_trails_lie_only_where_cells_lived_across_zooms_and_pans(gpu, seed, interactive):
    rng, lived, trails = np.random.default_rng(seed), [], 0
    soup = glife.soup(96, 96, seed=seed)
    camera = Camera(48, 0, 0.06)  # At its edge.
    with renderer_of(gpu, soup, interactive=interactive) as renderer:
        for _ in range(40):
            if steps := int(rng.choice([0, 1, 1, 2, 5])) or not lived:
                gpu.step(steps)
                lived.append(np.array(Pattern(gpu.read()).cells()))
            picture = renderer.render_frame(SIZE, camera, EMBER)
            shown = (picture >= TRAIL) & (picture < AGE)
            trails += shown.sum()
            ever = np.concatenate(lived[-TRAIL_FRAMES - 1 :])
            assert not (shown & ~pixels_near(ever, camera, 4)).any()
            zoom = rng.choice([camera.zoom * 1.1, camera.zoom, 0.06, 0.4, 2, 8])
            camera = Camera(*rng.normal((48, 0), 6), min(zoom, 8))
    assert trails > 2000


def test_a_trail_is_exactly_the_cells_that_lived_while_the_camera_pans(gpu):
    lived = Pattern()
    with renderer_of(gpu, glife.load("r-pentomino")) as renderer:
        for generation in range(20):
            view = Rect(generation - 40, -30 - generation // 2, 80, 60)
            picture = renderer.render_frame(SIZE, Camera(*view.centre, 2), EMBER)[::2, ::2]
            now = Pattern(gpu.read())
            assert np.array_equal(picture >= AGE, now.to_array(view))
            assert np.array_equal(
                (picture >= TRAIL) & (picture < AGE), (lived - now).to_array(view)
            )
            lived |= now
            gpu.step(1)


def lit_squares():
    """Like metapixels: a third are lit, by streams of ships with a density of 1 in 85."""
    stream = np.zeros((32, 24), np.uint8)
    stream[:4, :5] = glife.load("lwss").to_array()
    squares = np.indices((11, 11)).sum(axis=0) % 3 == 0
    return Pattern.from_array(np.kron(squares, np.tile(stream, (12, 16))))


@pytest.mark.parametrize("theme", slow_except(COLOURED, "midnight"))
def test_sparse_machinery_is_bright_when_zoomed_out(gpu, theme):
    look = RenderStyle(THEMES[theme])
    with renderer_of(gpu, lit_squares()) as renderer:
        for zoom in (1 / 40, 1 / 50):
            picture = renderer.render_frame(SIZE, camera := Camera(2112, 2112, zoom), look)
            x, y = map(int, camera.pixel_at(192, 192, SIZE))
            assert lightness(picture, look)[y - 2 : y + 2, x - 2 : x + 2].mean() >= 150


@pytest.mark.slow
def test_the_paused_galaxy_is_bright_up_to_two_thousand_pixels_high(device):
    """Its dense frames must not pass for the whole scene."""
    engine = start(HashLifeEngine(), glife.load(GOLLYS_FOLDER / "metapixel-galaxy.mc.gz"))
    engine.step(479264)
    box = engine.bounds
    for height in (360, 720, 1000, 1400, 2000):
        camera = Camera(box.x + box.width / 2, box.y + box.height / 2, height / box.height)
        renderer = Renderer(device, engine)
        picture = renderer.render_frame((height, height), camera, MIDNIGHT)
        renderer.release()
        x, y = map(int, camera.pixel_at(camera.x, camera.y - 2048, (height, height)))
        reach = int(600 * camera.zoom)
        lit = picture[y - reach : y + reach, x - reach : x + reach]
        assert min(lightness(lit, RenderStyle(THEMES[theme])).mean() for theme in COLOURED) >= 150


@pytest.mark.parametrize("theme", slow_except(COLOURED, "midnight"))
@pytest.mark.parametrize("zoom", [0.7, 0.1, 0.01, 1e-6])
def test_a_lone_glider_shows_beside_a_soup(gpu, theme, zoom):
    look, far = RenderStyle(THEMES[theme]), int(60 / zoom)
    with renderer_of(gpu, glife.soup(64, 64, seed=1) | GLIDER.moved(far, 0)) as renderer:
        light = lightness(renderer.render_frame(SIZE, Camera(0, 0, zoom), look), look)
    assert light[:, 135:].max() > light[0, 0] + 25


def test_a_pull_back_is_smooth_and_never_darkest_midway(gpu):
    with renderer_of(gpu, glife.soup(1024, 1024, seed=1)) as renderer:
        gpu.step(600)
        exposures, lights = [], []
        for zoom in np.geomspace(1, 1 / 8, 60):
            picture = renderer.render_frame((120, 120), Camera(0, 0, zoom), MIDNIGHT)
            exposures.append(renderer.auto_exposure)
            lights.append(lightness(picture, MIDNIGHT).mean())
            gpu.step(2)
    assert abs(np.diff(np.log(exposures[1:]))).max() < 0.05
    assert min(lights[5:]) > lights[0]


@pytest.mark.parametrize("octave", slow_except([1, 1 / 2, 1 / 4, 1 / 8], 1 / 4))
def test_a_zoom_does_not_jolt_where_the_squares_double(gpu, octave):
    look = RenderStyle(MIDNIGHT.theme, exposure=1)
    with renderer_of(gpu, glife.soup(1400, 1400, seed=1)) as renderer:
        gpu.step(300)
        near, far = (
            lightness(renderer.render_frame(SIZE, Camera(0.3, 0.3, octave * by), look), look)
            for by in (1.002, 0.998)
        )
    assert (far.mean(), far.std()) == pytest.approx((near.mean(), near.std()), rel=0.08)


@pytest.mark.parametrize("zooms", [(0.4, 0.05), (0.05, 0.4)])
def test_what_is_changing_stays_warm_through_a_zoom(fragment, zooms):
    fleet = Pattern.from_array(np.tile(np.pad(GLIDER.to_array(), (0, 297)), (8, 8)), -1800, -1800)
    with renderer_of(fragment, fleet) as renderer:
        for number, zoom in enumerate(np.geomspace(*zooms, 50)):
            picture = renderer.render_frame((400, 300), Camera(0, 0, zoom), MIDNIGHT)
            assert number < 8 or (picture >= WARM).sum() > 0.6 * (picture > 0).sum()
            fragment.step(80)


def test_an_exposure_overrides_it(gpu):
    with renderer_of(gpu, lit_squares()) as renderer:
        looks = [RenderStyle(MIDNIGHT.theme, exposure=exposure) for exposure in (0.2, 1, 5)]
        lights = [renderer.render_frame(SIZE, Camera(960, 960, 0.04), look).max() for look in looks]
    assert lights[0] + 5 < lights[1] < lights[2] - 5


@pytest.mark.parametrize("step", slow_except([1, 2, 7], 2))
def test_zoomed_out_an_active_soup_is_warm_and_blocks_and_blinkers_are_not(gpu, step):
    calm = np.zeros((16, 16), np.uint8)
    calm[:2, :2] = calm[8, 7:10] = 1
    ash = Pattern.from_array(np.tile(calm, (30, 20)), x=-600, y=-240)
    with renderer_of(gpu, ash | glife.soup(100, 100, seed=1).moved(300, 0)) as renderer:
        for _ in range(12):
            picture = renderer.render_frame(SIZE, Camera(0, 0, 0.1), MIDNIGHT)
            gpu.step(step)
    still, fire = picture[:, :80], picture[:, 80:]
    assert 0 < still.max() < WARM
    assert (fire >= WARM).sum() > 0.6 * (fire > 0).sum()


@pytest.mark.parametrize("zoom", slow_except([1 / 15, 1 / 7.4, 1 / 3.7], 1 / 7.4))
def test_no_plaid_crosses_a_soup(gpu, zoom):
    """A plaid is rows and columns in which the grain is smoother than in others."""
    with renderer_of(gpu, glife.soup(4096, 4096, density=0.03, seed=1)) as renderer:
        picture = renderer.render_frame((256, 256), Camera(0, 0, zoom), MIDNIGHT).astype(float)
    grain = picture.std(axis=0)
    assert np.convolve(grain / grain.mean(), np.ones(3) / 3, "valid").std() < 0.07


@pytest.mark.parametrize("exposure", ["0", "-1", "nan", "bright", 1000, True])
def test_a_wrong_exposure_is_refused(scratch, exposure):
    with pytest.raises(glife.InputError, match="must be auto, or a number from"):
        glife.record(GLIDER, "a.png", exposure=exposure)
