"""Hexagonal rules are drawn, recorded, edited and turned as hexagons."""

import io
import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import glife
from glife import InputError, Pattern, Rect, Rule
from glife.api import snapshot_of
from glife.core import family_of
from glife.editor import hexagonal_shapes
from glife.editor.settings import SettingsFile
from glife.engine.reference import ReferenceEngine
from glife.formats import draw_preview
from glife.recording.script_file import parse_script, script_to_toml
from glife.render import THEMES, Camera, Renderer, RenderStyle
from tests.editor.driver import EditorDriver
from tests.recording.test_record import loop_and_one_more
from tests.support import evolved, frames_of, noise, start
from tests.ui.driver import Driver

RULE = "B2o/S2m34H"
SHIP = Pattern.parse(f"x = 5, y = 3, rule = {RULE}\n2o$3b2o$b3o!")  # It moves (2, 2) in 4.
NEIGHBOURS = [(1, 0), (1, 1), (0, 1), (-1, 0), (-1, -1), (0, -1)]  # Clockwise on screen.
MONO = RenderStyle(THEMES["mono"])
FULL = 63  # The palette index of a live cell.
OFF_BOARD = 236

pytestmark = pytest.mark.usefixtures("scratch")


def on_screen(cells):
    """Return where cells' centres are drawn, as complex numbers, by the definition."""
    xs, ys = np.transpose(cells)
    return xs - ys / 2 + 1j * ys * math.sqrt(3) / 2


def render(device, pattern, camera, size, rule=RULE, style=MONO):
    renderer = Renderer(device, start(ReferenceEngine(), pattern, rule))
    picture = renderer.render_frame(size, camera, style)
    renderer.release()
    return picture


def cells_of(runs):
    return set(map(tuple, Pattern(runs.blocks()).cells().tolist()))


def velocity_of(ship):
    later = evolved(replace(ship, rule=RULE), 4)
    dx, dy = np.subtract(later.bounds[:2], ship.bounds[:2]).tolist()
    assert later == ship.moved(dx, dy)
    return dx // 2, dy // 2


@pytest.fixture
def driver(tmp_path):
    with EditorDriver(tmp_path / "home") as made:
        made.open(SHIP)
        yield made


# The camera and the renderer.


@pytest.mark.parametrize("far", [0, 2**50 - 2**10])
@pytest.mark.parametrize("zoom", [2.5, 7, 20.3])
def test_a_pixel_shows_and_picks_the_cell_with_the_nearest_centre(device, far, zoom):
    rect = Rect(-20, -20, 40, 40)
    soup = noise(rect, 1)
    size = 50, 40
    camera = Camera(far, -far, zoom, hexagonal=True).pan_by(0.3, -0.2)
    picture = render(device, soup.moved(far, -far), camera, size)

    cells = np.argwhere(np.ones((40, 40)))[:, ::-1] - 20
    rows, columns = np.indices(size[::-1])
    pixels = (columns + 0.2 - 25 + 1j * (rows + 0.7 - 20)).ravel()
    distances = abs(pixels[:, None] - zoom * on_screen(cells + 0.5))
    nearest = distances.argmin(axis=1)
    picked = [camera.cell_at(x, y, size) for y, x in np.ndindex(size[::-1])]
    assert np.array_equal(np.subtract(picked, (far, -far)), cells[nearest])

    first, second = np.partition(distances, 1, axis=1)[:, :2].T
    is_inside = (second**2 - first**2) / (2 * zoom) > 0.51
    expected = FULL * soup.to_array(rect).ravel()[nearest]
    assert np.array_equal(picture.ravel()[is_inside], expected[is_inside])
    assert len(np.unique(picture[picture < FULL])) > 10  # The edges are antialiased.


@pytest.mark.parametrize("zoom", [1.6, 1, 0.6, 0.2])
def test_from_afar_a_square_of_cells_is_a_rhombus(device, zoom):
    side = int(60 / zoom)
    block = Pattern.from_array(np.ones((side, side)))
    picture = render(device, block, Camera(side / 2, side / 2, zoom, hexagonal=True), (120, 80))
    is_lit = picture > picture.max() / 2
    assert is_lit.any(axis=1).sum() == pytest.approx(52, abs=2.5)
    for row in (20, 40, 60):
        columns = np.flatnonzero(is_lit[row])
        assert len(columns) == pytest.approx(60, abs=3)
        assert columns.mean() + 0.5 == pytest.approx(60 - (row - 39.5) / math.sqrt(3), abs=1)


@pytest.mark.parametrize("zoom", [10, 5, 1.5, 0.4])
def test_a_boards_border_hides_no_cell(device, zoom):
    side = 2 * int(30 / zoom)
    full = Pattern.from_array(np.ones((side, side)), -side // 2, -side // 2)
    view = Camera(0, 0, zoom, hexagonal=True), (120, 80)
    style = RenderStyle(THEMES["midnight"], exposure=1)
    free = render(device, full, *view, style=style)
    bounded = render(device, full, *view, f"{RULE}:T{side},{side}", style)
    assert np.array_equal(bounded[free > 56], free[free > 56])
    assert bounded[20, 28] == bounded[60, 92] == OFF_BOARD
    assert bounded[20, 92] == bounded[60, 28] == free.max()


def test_grid_lines_run_along_the_hexagons_edges(device):
    camera = Camera(0.5, 0.5, 20, hexagonal=True)
    picture = render(device, Pattern(), camera, (60, 60), style=replace(MONO, grid=True))
    assert np.flatnonzero(picture[30]).tolist() == [0, 20, 40]
    assert np.flatnonzero(picture[47]).tolist() == [10, 30, 50]


def test_drawing_only_the_occupied_patches_changes_no_pixel(fragment, monkeypatch):
    def iter_frames():
        start(fragment, SHIP | SHIP.moved(-70, 40) | SHIP.moved(9, -60), RULE)
        renderer = Renderer(fragment.device, fragment)
        for number, zoom in enumerate(np.geomspace(64, 0.3, 24)):
            fragment.step(2)
            camera = Camera(number, number, zoom, hexagonal=True)
            yield renderer.render_frame((330, 250), camera, RenderStyle(THEMES["ember"], grid=True))
        renderer.release()

    patched = np.array(list(iter_frames()))
    monkeypatch.setattr(type(fragment.densities()), "live_boxes", lambda _: None)
    assert np.array_equal(patched, list(iter_frames()))


@pytest.mark.parametrize("far", [0, 2**49])
def test_panning_and_zooming_keep_the_point_under_the_pointer(far):
    size = 800, 600
    camera = Camera(far, -far, 3.3, hexagonal=True)
    point = camera.point_at(123, 456, size)
    moved = camera.zoom_about(17.1, 123, 456, size).pan_by(40, -70)
    assert moved.pixel_at(*point, size) == pytest.approx((163, 386))


def test_a_thumbnail_has_hexagons_near_and_a_slant_from_afar():
    line = Pattern.from_states(np.eye(4), RULE)  # It runs down to the right, at 60 degrees.
    for pattern in (line, Pattern.from_states(np.eye(900), RULE)):
        rows, columns = np.nonzero(draw_preview(snapshot_of(pattern), 90, 90))
        assert np.polyfit(rows, columns, 1)[0] == pytest.approx(1 / math.sqrt(3), abs=0.06)
    assert Image.open(io.BytesIO(line._repr_png_())).size == (120, 92)


# Recordings.


@pytest.mark.parametrize("options", [{"cell": 9, "grid": True}, {"theme": "ember", "cell": 4}])
def test_a_ships_loop_closes(monkeypatch, options):
    ship = SHIP.rotated(60, hexagonal=True)
    loop, longer = loop_and_one_more(monkeypatch, ship, engine="numpy", **options)
    assert len(loop) == 4
    assert np.array_equal(longer[-1], loop[0])


@pytest.mark.parametrize("options", [{}, {"follow": True}])
def test_a_film_keeps_a_slanting_pattern_in_view(options):
    pair = SHIP | SHIP.moved(40, -40)
    options |= {"generations": 24, "step": 8, "frame": "200x200", "theme": "mono"}
    is_lit = frames_of(glife.record(pair, "a.gif", engine="numpy", **options))[..., 0] > 0
    assert not is_lit[:, :, [0, -1]].any()
    assert is_lit[:, :, :70].any(axis=(1, 2)).all()
    assert is_lit[:, :, 130:].any(axis=(1, 2)).all()


def test_an_option_or_a_script_draws_squares(scratch, command):
    SHIP.save("ship.rle")
    script = parse_script(b'hexagons = false\n[[label]]\ntext = "a"\nat = [900, 0]')
    (scratch / "squares.toml").write_text(script_to_toml(script))
    squares = np.kron(SHIP.to_array(), np.full((8, 8), 255))

    def still(options):
        view = "--region 0,0,5,3 --cell 8 --theme mono --engine numpy"
        command(f"record ship.rle -o a.png {view} {options}")
        return frames_of("a.png")[0, ..., 0]

    assert np.array_equal(still("--no-hexagons"), squares)
    assert np.array_equal(still("--script squares.toml"), squares)
    assert np.array_equal(still("--hexagons --rule B3/S23"), squares)
    assert still("--script squares.toml --hexagons").shape == still("").shape == (23, 48)


# Turns and flips.


@pytest.mark.parametrize("sixths", range(-1, 7))
def test_a_turn_is_a_rotation_on_screen_of_every_state(sixths):
    states = np.random.default_rng(2).integers(0, 5, (70, 131))
    pattern = Pattern.from_states(states, "34/2/5H", 2**50 - 400, -(2**50) + 400)
    turned = pattern.rotated(60 * sixths, hexagonal=True)

    def centred(cells, angle=0):
        points = on_screen(cells - cells[0])
        return np.sort(((points - points.mean()) * np.exp(1j * angle)).round(5))

    for state in range(1, 5):
        before, after = (np.argwhere(p.states() == state)[:, ::-1] for p in (pattern, turned))
        assert np.allclose(centred(after), centred(before, sixths * math.pi / 3), atol=1e-4)
    assert turned.rotated(-60 * sixths, hexagonal=True) == pattern


def test_a_flipped_ship_flies_in_the_mirrored_direction():
    assert velocity_of(SHIP) == (1, 1)
    assert velocity_of(SHIP.flipped("x", hexagonal=True)) == (0, 1)
    assert velocity_of(SHIP.flipped("y", hexagonal=True)) == (0, -1)


def test_quarter_turns_are_unchanged_and_a_wrong_angle_is_explained():
    assert np.array_equal(SHIP.rotated(90).to_array(), np.rot90(SHIP.to_array(), -1))
    with pytest.raises(InputError, match="hexagonal=True of 60"):
        SHIP.rotated(60)
    with pytest.raises(InputError, match="not by 90"):
        SHIP.rotated(90, hexagonal=True)


# The editor.


def test_six_turns_of_a_selection_visit_every_heading_and_can_be_undone(driver):
    driver.editor.tab.selection.select(Rect(-2, -3, 11, 8))
    for heading in [*NEIGHBOURS[2:], *NEIGHBOURS[:2]]:
        driver.do("turn-right")
        assert velocity_of(driver.cells) == heading
    assert driver.cells == SHIP
    driver.do("flip-x", "turn-left", *["undo"] * 8)
    assert (driver.cells, driver.editor.tab.selection.rect) == (SHIP, Rect(-2, -3, 11, 8))


def test_a_paste_turns_by_60_degrees_on_the_square_grid_too(driver):
    driver.do("hexagons", "select-all", "cut", "paste", "turn-left", "turn-left", "flip-y")
    driver.click(30, 20)
    assert velocity_of(driver.cells) == (1, 1)
    assert driver.cells.bounds.contains(Rect(30, 20, 1, 1))


def test_the_switch_is_remembered_and_the_view_follows_the_rule(driver, tmp_path):
    viewport = driver.editor.tab.viewport
    assert viewport.hexagonal
    viewport.ease_to(Camera(5, 5, 3))
    assert viewport.target.hexagonal
    driver.do("hexagons")
    driver.editor.tick(0, 0)
    assert not viewport.hexagonal
    driver.editor.settings_file.save()
    assert not SettingsFile(tmp_path / "home").settings.hexagons
    driver.do("hexagons")
    driver.open(glife.load("glider"))
    assert not viewport.hexagonal
    assert not driver.actions.enabled("hexagons")


def test_a_line_is_straight_and_has_no_gap_or_spare_cell():
    for dx, dy in np.argwhere(np.ones((15, 15))) - 7:
        cells = cells_of(hexagonal_shapes.stroke((3, -4), (3 + dx, -4 + dy)))
        assert {(3, -4), (3 + dx, -4 + dy)} <= cells
        assert len(cells) == max(abs(dx), abs(dy), abs(dx - dy)) + 1
        links = sum((x + a, y + b) in cells for x, y in cells for a, b in NEIGHBOURS)
        assert links == 2 * (len(cells) - 1)


def test_a_brush_is_round():
    tips = [Pattern(hexagonal_shapes.stroke((0, 0), (0, 0), n).blocks()) for n in range(1, 6)]
    assert [tip.population for tip in tips] == [1, 3, 7, 12, 19]
    assert all(tip.rotated(120, hexagonal=True) == tip for tip in tips)


@pytest.mark.parametrize("draw", [hexagonal_shapes.rectangle, hexagonal_shapes.ellipse])
@pytest.mark.parametrize("end", [(0, 0), (9, 0), (4, 8), (20, 12), (-9, 7), (-3, -11), (1, 1)])
def test_a_shape_fills_the_upright_box_of_its_drag_and_its_outline_is_its_rim(draw, end):
    filled = cells_of(draw((0, 0), end, True))
    rim = {(x, y) for x, y in filled if any((x + a, y + b) not in filled for a, b in NEIGHBOURS)}
    assert cells_of(draw((0, 0), end, False)) == rim
    points, corner = on_screen(list(filled)), on_screen(end)
    assert np.ptp(points.imag) == pytest.approx(abs(corner.imag))
    assert np.ptp(points.real) == pytest.approx(abs(corner.real), abs=0.5)


def test_the_pencil_and_the_selection_are_where_the_hexagons_are(device, scratch):
    ui = Driver(device, scratch, engine="numpy")
    ui.app.open(glife.formats.ReadResult(snapshot_of(SHIP)), run=False)
    ui.send()
    x, y = ui.position_of_cell(2, -3)
    corner = x, y - int(0.5 * ui.camera.zoom)  # In that hexagon, but in the row above's square.
    ui.click_at(corner)
    assert Pattern(ui.tab.engine.read()) == SHIP | Pattern.from_cells([(2, -3)])

    ui.keys("F4")
    before = ui.pixels()
    ui.drag(ui.position_of_cell(-6, -2), ui.position_of_cell(-2, 2))
    changed = (ui.pixels() != before).any(axis=2)
    for cell in np.argwhere(np.ones((7, 7))) - (7, 3):
        x, y = ui.position_of_cell(*cell)
        is_selected = Rect(-6, -2, 5, 5).contains(Rect(*cell, 1, 1))
        assert changed[y, x] == changed[y - int(0.47 * ui.camera.zoom), x] == is_selected
    ui.close()


# Rule files.


@pytest.mark.parametrize(
    ("neighbourhood", "transition", "expected"),
    [
        ("hexagonal", "0,1,a,b,c,d,e,1", True),
        ("Moore", "0,1,a,0,0,0,b,0,0,1", True),
        ("Moore", "0,1,0,0,a,0,0,0,b,1", False),  # It ignores the other diagonal.
        ("Moore", "0,1,0,0,0,0,0,0,0,1", False),
        ("vonNeumann", "0,1,0,0,0,1", False),
    ],
)
def test_a_rule_file_on_the_six_neighbours_is_hexagonal(
    scratch, neighbourhood, transition, expected
):
    variables = "".join(f"var {name}={{0,1,2}}\n" for name in "abcde")
    settings = f"n_states:3\nneighborhood:{neighbourhood}\nsymmetries:none"
    (scratch / "Six.rule").write_text(f"@RULE Six\n@TABLE\n{settings}\n{variables}{transition}\n")
    rule = Rule.parse("Six")
    assert family_of(rule).is_hexagonal is expected
    assert family_of(pickle.loads(pickle.dumps(rule))).is_hexagonal is expected
