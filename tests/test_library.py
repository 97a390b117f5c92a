"""Patterns and universes, as a Python program uses them."""

import base64
import copy
import io
import pickle
import re
import subprocess
import sys
import threading
from dataclasses import replace

import moderngl
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import glife
from glife import Pattern, Rect, Universe
from glife.api import engine_of
from tests.support import GLIDER, evolved

PLACES = st.integers(-70, 70)
CELLS = st.sets(st.tuples(PLACES, PLACES), min_size=1, max_size=30)


def cells_of(pattern):
    return set(map(tuple, pattern.cells().tolist()))


@given(CELLS, CELLS, PLACES, PLACES)
def test_patterns_behave_as_sets_of_cells(a, b, dx, dy):
    b |= set(sorted(a)[::2])
    first, second = Pattern.from_cells(a), Pattern.from_cells(b)
    results = first | second, first & second, first ^ second, first - second
    assert list(map(cells_of, results)) == [a | b, a & b, a ^ b, a - b]
    assert cells_of(first.moved(dx, dy)) == {(x + dx, y + dy) for x, y in a}
    assert cells_of(first.clipped(Rect(dx, dy, 99, 99))) == {
        (x, y) for x, y in a if 0 <= x - dx < 99 and 0 <= y - dy < 99
    }


@given(CELLS)
def test_turns_and_flips_match_numpy_and_keep_the_corner(cells):
    pattern = Pattern.from_cells(cells)
    array, corner = pattern.to_array(), pattern.bounds[:2]
    for turns in range(4):
        assert pattern.rotated(90 * turns) == Pattern.from_array(np.rot90(array, -turns), *corner)
    assert pattern.flipped("x") == Pattern.from_array(array[:, ::-1], *corner)
    assert pattern.flipped("y") == Pattern.from_array(array[::-1], *corner)


@pytest.mark.parametrize(
    ("density", "text"),
    [(0.5, "bobboboo$bobbboob$oboboobb!"), (0.3, "obbbooob$bbobbobb$obooobob!")],
)
def test_a_seed_gives_the_same_soup_in_every_release(density, text):
    assert glife.soup(8, 3, density=density, seed=7) == Pattern.parse(text).moved(-4, -1)
    large = glife.soup(5000, 5000, density=density, seed=7)
    assert large.population == {0.5: 12_497_562, 0.3: 7_498_289}[density]


@pytest.mark.parametrize("engine", ["gpu", "numpy"])
def test_a_universe_reads_writes_and_steps(engine):
    with Universe(GLIDER, rule="B3/S23:T256,256", engine=engine) as universe:
        universe.step(1000)
        assert (universe.generation, universe.bounds) == (1000, Rect(-6, -6, 3, 3))
        cells = universe.read(Rect(-7, -6, 4, 3))
        assert (cells.dtype, cells.tolist()) == (
            "uint8",
            [[0, 0, 1, 0], [0, 0, 0, 1], [0, 1, 1, 1]],
        )
        universe.write(cells, x=10, y=20)
        universe.write(np.zeros((3, 3)), x=-6, y=-6)
        later = universe.pattern()
    assert (later, later.generation, str(later.topology)) == (
        GLIDER.moved(11, 20),
        1000,
        "T256,256",
    )
    with pytest.raises(glife.GlifeError, match="closed"):
        universe.step()


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: Universe(engine="cuda"),
        lambda: Universe(rule="B9/S"),
        lambda: Universe(memory="lots"),
        lambda: Universe(engine="numpy").step(-1),
        lambda: Universe(engine="numpy").step(1.5),
        lambda: Universe(engine="numpy").read((0, 0, 10**9, 10**9)),
        lambda: Universe(engine="numpy").write([[2]]),
        lambda: Pattern.from_array([[1], [1, 0]]),
        lambda: GLIDER.moved(2**51, 0),
        lambda: GLIDER.rotated(45),
        lambda: glife.load(42),
        lambda: glife.soup(10, 10, density=2),
    ],
)
def test_a_mistake_is_a_glife_error(mistake):
    with pytest.raises(glife.GlifeError):
        mistake()


def test_several_universes_at_once_and_on_threads():
    soups = [glife.soup(40, 40, seed=seed) for seed in range(3)]
    universes = [Universe(soup) for soup in soups]
    for universe in universes * 3:
        universe.step(8)
    threads = [threading.Thread(target=universe.step, args=[16]) for universe in universes]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for soup, universe in zip(soups, universes, strict=True):
        assert universe.pattern() == evolved(soup, 40)
        universe.close()


def test_a_closed_universes_context_is_used_again_by_one_universe_and_starts_clean():
    def device_of(universe):
        return engine_of(universe).active.device

    with Universe(glife.soup(300, 300, seed=1)) as first:
        used = device_of(first)
        first.step(9)
    with Universe(GLIDER) as second, Universe() as third:
        second.step(40)
        assert device_of(second) is used is not device_of(third)
        assert second.pattern() == GLIDER.moved(10, 10)


@pytest.mark.parametrize("shared", [False, True])
def test_beside_other_gl_code(shared):
    context = moderngl.create_context(standalone=True, backend="egl", require=330)
    target = context.simple_framebuffer((4, 4))
    target.use()
    target.scissor = 0, 0, 1, 1
    context.enable(moderngl.BLEND | moderngl.CULL_FACE)
    program = context.program(
        "#version 330\nvoid main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 4.0; }",
        "#version 330\nout vec4 colour;\nvoid main() { colour = vec4(1); }",
    )
    context.enable(moderngl.PROGRAM_POINT_SIZE)
    target.clear()
    with Universe(GLIDER, context=context if shared else None) as universe:
        universe.step(40)
        context.vertex_array(program, []).render(moderngl.POINTS, 1)
        assert universe.pattern() == GLIDER.moved(10, 10)
    assert (target.read(components=1)[:2], context.error) == (b"\xff\x00", "GL_NO_ERROR")
    context.__exit__(None, None, None)
    context.release()


def test_jupyter_gets_pictures_and_a_playing_animation(scratch):
    with Universe(GLIDER) as universe:
        assert universe._repr_png_() == GLIDER._repr_png_() != GLIDER.rotated(90)._repr_png_()
        recording = glife.record(universe, "<a>.gif", generations=4)
        assert universe.generation == 0
    assert Image.open(io.BytesIO(GLIDER._repr_png_())).format == "PNG"
    tag = re.fullmatch(
        r'<img alt="&lt;a&gt;.gif" src="data:image/gif;base64,(.*)">', recording._repr_html_()
    )
    assert base64.b64decode(tag[1]) == recording.path.read_bytes()


def test_importing_glife_loads_no_window_toolkit_or_gl_driver():
    code = "import glife, sys; print(*sys.modules, open('/proc/self/maps').read())"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert not re.search("pyglet|imgui|libEGL|libGL", loaded)


def test_replace_takes_what_is_natural():
    changes = {"comments": "hi\nthere", "generation": 1e3, "rule": "B36/S23", "topology": "T9,8"}
    changed = replace(GLIDER, **changes, extent=(0, 0, 4, 3))
    for pattern in (changed, Pattern.parse(changed.to_text())):
        assert (pattern.comments, pattern.generation) == (("hi", "there"), 1000)
        assert (pattern.rule, str(pattern.topology)) == (glife.Rule.parse("HighLife"), "T9,8")
    assert changed.extent.right == 4
    assert str(replace(GLIDER, rule="Life:P7,7").topology) == "P7,7"


@pytest.mark.parametrize(
    "change",
    [
        *({"generation": wrong} for wrong in (1.5, "7", None, float("inf"), 10**1000)),
        *({"rule": "B45_S34L"}, {"rule": 23}, {"topology": (8, 8)}, {"name": 7}),
        *({"comments": [1]}, {"comments": b"hi"}, {"extent": 3}, {"extent": Rect(0, 0, -1, 1)}),
    ],
    ids=lambda change: next(iter(change)),
)
def test_replace_refuses_the_rest(change):
    with pytest.raises(glife.InputError):
        replace(GLIDER, **change)


def test_any_source_goes_where_a_pattern_or_a_universe_does():
    assert (
        glife.find_repeat(Pattern.parse("3o!"))
        == glife.find_repeat("blinker")
        == glife.Repeat(0, 2)
    )
    with Universe(GLIDER, engine="numpy") as universe, Universe(universe) as other:
        universe.reset("acorn")
        assert (universe.population, other.population) == (7, 5)
        other.reset(universe)
        assert other.pattern() == glife.load("acorn")


@pytest.mark.parametrize("engine", ["gpu", "numpy"])
@pytest.mark.parametrize(
    "again", [copy.copy, copy.deepcopy, lambda u: pickle.loads(pickle.dumps(u))]
)
def test_a_copied_universe_evolves_independently(engine, again):
    with Universe(GLIDER, engine=engine) as universe:
        universe.step(4)
        twin, device = again(universe), universe.device
        twin.step(4)
        assert universe.pattern() == GLIDER.moved(1, 1)
    with twin:
        assert (twin.pattern(), twin.generation, twin.device) == (GLIDER.moved(2, 2), 8, device)


def test_standard_input_may_be_text_or_closed(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(GLIDER.to_text()))
    assert glife.load("-") == GLIDER
    sys.stdin.close()
    with pytest.raises(glife.InputError, match="standard input is closed"):
        glife.load("-")


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: GLIDER.save(io.StringIO()),
        lambda: GLIDER.save(b"a.rle"),
        lambda: glife.record(GLIDER, "a.gif", progress=True),
        lambda: glife.record(GLIDER, "a.gif", script={"fps": 3}),
        lambda: glife.identify(GLIDER, on_progress=True),
        lambda: glife.find_repeat(GLIDER, 9, True),
        lambda: glife.Rule("B3/S23"),
        lambda: glife.Topology("torus", "8", 8),
        lambda: Pattern("3o!"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_an_input_error(scratch, mistake):
    with pytest.raises(glife.InputError):
        mistake()


def test_whatever_takes_a_source_takes_the_options_of_soups_and_pictures(scratch):
    soup = glife.soup(40, 30, density=0.2, seed=5)
    with Universe("soup:40x30", density=0.2, seed=5) as universe:
        assert universe.pattern() == soup
    with glife.host("soup:40x30", density=0.2, seed=5) as host:
        assert host.pattern() == soup
    by_name = glife.record("soup:40x30", "a.png", generations=0, density=0.2, seed=5)
    assert by_name.path.read_bytes() == glife.record(soup, "b.png", generations=0).path.read_bytes()
    soup.save("soup.png")
    with Universe("soup.png") as plain, Universe("soup.png", invert=True) as inverted:
        assert (plain.population, inverted.population) == (soup.population, 1200 - soup.population)
