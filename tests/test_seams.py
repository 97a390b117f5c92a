"""Another engine, another form of cells or another family of rules needs no change elsewhere."""

import contextlib
import functools
import math
import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glife
from glife import Pattern, Rect, Rule
from glife.api import pattern_of, snapshot_of
from glife.core import Blocks, Footprint, Snapshot
from glife.core import rule as rules
from glife.core.rules.family import MultistateFamily, build_rule_tree
from glife.editor import Document
from glife.engine import ENGINES, Edit, EngineInfo, engine_for, engine_names
from glife.engine.cpu import CpuEngine
from glife.engine.gpu import GpuEngine
from glife.engine.hashlife import HashLifeEngine
from glife.engine.protocol import Engine
from glife.engine.reference import ReferenceEngine
from glife.engine.registry import EngineEntry
from glife.recording import recorder
from glife.render import THEMES, Camera, Renderer, RenderStyle, colouring_for
from tests.editor.driver import EditorDriver
from tests.support import GLIDER, Twins, arranged, blocks_of, frames_of, hobble, noise, start

SCENE = noise(Rect(-150, -100, 260, 190), 1) | GLIDER.moved(9000, -7000)
RECTS = st.builds(Rect, *[st.integers(-80, 80)] * 2, *[st.integers(1, 90)] * 2)


@pytest.fixture(params=engine_names())
def engine(request, device):
    with contextlib.closing(engine_for(Snapshot(), device, request.param)) as made:
        yield made


def record_on(monkeypatch, new_engine, source, name="a.gif", **options):
    made = []

    def choose(pattern, device, name, memory, threads):
        made.append(new_engine(pattern, device))
        return made[-1]

    monkeypatch.setattr(recorder, "engine_for", choose)
    return glife.record(source, name, **options), made[0]


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("acorn", {"generations": 240, "step": 12, "counter": True}),
        ("lwss", {"loop": True, "theme": "ember", "grid": True}),
        ("r-pentomino", {"generations": 400, "step": 16, "follow": True, "theme": "clear"}),
        ("pulsar", {"rule": "B026/S1:K40*,30", "generations": 9}),
        pytest.param(
            SCENE,
            {"generations": 40, "region": "-40000,-30000,80000,60000", "zoom_to": "0,0,9,9"},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_every_engine_makes_the_same_recording(scratch, monkeypatch, source, options):
    recordings = {}
    for name in ("gpu", "numpy", "hashlife", "cpu"):
        new_engine = functools.partial(engine_for, name=name)
        recording, used = record_on(monkeypatch, new_engine, source, frame="160x120", **options)
        recordings[used.info.name] = frames_of(recording)
    assert len(np.unique(recordings["numpy"], axis=0)) > 3
    assert len(recordings) == (3 if used.topology.bounded else 4)
    assert all(np.array_equal(recordings["numpy"], recording) for recording in recordings.values())


@pytest.mark.parametrize("far", [0, -(2**50) + 10**4])
def test_every_engine_draws_the_same_at_every_zoom_and_after_an_edit(fragment, compute, far):
    look, pictures = RenderStyle(THEMES["ember"]), []
    for engine in (fragment, compute, ReferenceEngine(), HashLifeEngine(), CpuEngine()):
        renderer, taken = Renderer(fragment.device, start(engine, SCENE.moved(far, -far))), []
        for count in (0, 16, 40):
            engine.step(count)
            for power in (-1, 1, 2, 3, 4, 5, 6, 7, 8, 11, 20, 33, 44, 0):
                taken.append(renderer.render_frame((96, 64), Camera(far, -far, 2.0**-power), look))
            engine.flip(blocks_of(noise(Rect(far, -far, 90, 90), count)))
            taken.append(renderer.render_frame((96, 64), Camera(far, -far, 1), look))
            assert not np.array_equal(*taken[-2:])
        renderer.release()
        pictures.append(np.array(taken))
    assert pictures[0].any(axis=(1, 2)).all()
    assert all(np.array_equal(pictures[0], other) for other in pictures[1:])


class MinimalEngine(Engine):
    """Only the abstract members of the protocol, handed on to a reference engine."""

    def __init__(self):
        self._inner = ReferenceEngine()

    def __getattr__(self, name):
        assert name in ("rule", "topology", "generation")
        return getattr(self._inner, name)

    info = EngineInfo("minimal", "a test", 2**30, lambda footprint: None)
    bounds = property(lambda self: self._inner.bounds)
    population = property(lambda self: self._inner.population)
    nonempty_cell_count = property(lambda self: self._inner.nonempty_cell_count)

    def densities(self):
        return self._inner.densities()

    def advance(self, generations, seconds):
        return self._inner.advance(generations, seconds)

    def read(self, where=None):
        return self._inner.read(where)

    def flip(self, cells):
        self._inner.flip(cells)

    def iter_save(self, region=None):
        return self._inner.iter_save(region)

    def iter_restore(self, snapshot):
        return self._inner.iter_restore(snapshot)

    def close(self):
        self._inner.close()


class MinimalEntry(EngineEntry):
    name, title, has_limitations = "minimal", "Minimal", True

    def make(self, context, memory, threads):
        return MinimalEngine()

    def limitation(self, rule, topology):
        return "" if rule.states == 2 else "runs only two states"


def test_a_registered_engine_runs_when_named_and_is_replaced_where_it_cannot(monkeypatch, caplog):
    monkeypatch.setitem(ENGINES, "minimal", MinimalEntry())
    with glife.Universe("pentadecathlon", engine="minimal") as universe:
        assert (glife.find_repeat(universe, 20), universe.engine) == (
            glife.Repeat(0, 15),
            "minimal",
        )
        universe.reset(Pattern.from_states([[1, 2]], "/2/3"))
        assert universe.engine == "gpu"
        assert "Minimal runs only two states, so the gpu engine runs this" in caplog.text
        universe.reset(GLIDER)
        assert universe.engine == "minimal"


@pytest.mark.parametrize("board", ["", ":T40,40"])
def test_auto_tries_a_registered_engine_and_moves_to_it(monkeypatch, eager, device, board):
    monkeypatch.setitem(ENGINES, "minimal", MinimalEntry())
    hobble(monkeypatch, GpuEngine)
    hobble(monkeypatch, HashLifeEngine)
    hobble(monkeypatch, CpuEngine)
    with contextlib.closing(engine_for(Snapshot(), device)) as engine:
        twins = Twins(engine, noise(Rect(-9, -9, 20, 20), 3), "B3/S23" + board)
        for _ in range(400):
            twins.reference.step(engine.advance(7, 0.4))
            twins.check()
            if engine.info.name == "minimal":
                break
        assert engine.info.name == "minimal"


@pytest.mark.parametrize("rule", ["B3/S23", "B026/S1", "B2-a/S12", "B3/S23:T40,30"])
@pytest.mark.parametrize("name", ENGINES)
def test_every_registered_engine_agrees_with_the_reference(device, name, rule):
    if limitation := ENGINES[name].limitation(*rules.parse_rule(rule)):
        pytest.skip(f"{name} {limitation}")
    with contextlib.closing(ENGINES[name].make(device, None, 2)) as engine:
        assert (engine.info.name, engine.population, engine.generation) == (name, 0, 0)
        twins = Twins(engine, noise(Rect(-20, -15, 40, 30), 1), rule, generation=3)
        twins.step(1, 2, 17)
        twins.flip(noise(Rect(5, -70, 30, 80), 2))
        twins.step(9)


def test_any_engine_restores_what_another_saved(engine, gpu):
    twins = Twins(gpu, noise(Rect(-40, -30, 80, 60), 2), "B026/S1:K80*,60", generation=4)
    twins.step(3)
    engine.restore(saved := gpu.save())
    twins.step(9)
    engine.step(9)
    assert engine.save() == gpu.save() != saved
    gpu.restore(saved)
    assert (gpu.generation, gpu.read()) == (7, saved.cells)


def test_a_state_is_saved_in_pieces_or_in_part_and_its_size_is_known_beforehand(gpu):
    soup = glife.soup(8300, 8300, seed=1)
    pieces, saved = [], []

    def saving():
        saved.append((yield from start(gpu, soup).iter_save()))

    pieces += saving()
    assert (len(pieces) > 1, pattern_of(saved[0])) == (True, soup)
    assert pattern_of(gpu.save(part := Rect(-70, 3, 99, 65))) == soup.clipped(part)
    size = saved[0].cells.nbytes
    assert (gpu.snapshot_fits(size // 2), gpu.snapshot_fits(size)) == (False, True)


def test_recordings_and_the_editor_step_in_whole_strides(scratch, monkeypatch):
    class Watched(ReferenceEngine):
        def advance(self, generations, seconds):
            steps.append(generations)
            self.generation += generations
            return generations

    (scratch / "shot.toml").write_text("[[keyframe]]\nspeed = 3000\n[[keyframe]]\ntime = 1")
    for options, unit in (({"generations": 30_000}, 8), ({"script": "shot.toml"}, 8)):
        steps = []
        record_on(monkeypatch, lambda *_: Watched(), "block", frame="16x16", **options)
        assert math.gcd(*steps[:-1]) % unit == 0  # A script ends wherever its last keyframe does.
    with EditorDriver(scratch, new_engine=lambda *_: Watched()) as hands:
        steps = []
        hands.do(*["faster"] * 10, "run")
        for _ in range(9):
            hands.editor.tick(0.021, 1)
        assert math.gcd(*steps) == 8


def test_the_editor_shows_each_pattern_to_the_choice_of_engine(scratch):
    seen = []
    with EditorDriver(
        scratch, new_engine=lambda p, _: seen.append(p.population) or ReferenceEngine()
    ) as hands:
        hands.open("acorn")
    assert seen == [0, 7]


@given(drawn=RECTS, erased=RECTS, cleared=st.none() | RECTS)
def test_an_edit_sets_cells_whatever_was_there_and_its_flips_undo_it(drawn, erased, cleared):
    drawn_cells = noise(drawn, 1)
    erased_cells = noise(erased, 2)
    edit = Edit(0, blocks_of(drawn_cells), blocks_of(erased_cells), cleared)
    before = noise(Rect(-60, -60, 120, 120), 3)
    engine = start(ReferenceEngine(), before)
    engine.flip(flips := edit.cells_to_flip(engine))
    kept = before - before.clipped(cleared) if cleared else before
    assert Pattern(engine.read()) == kept - erased_cells | drawn_cells
    assert not edit.cells_to_flip(engine)
    engine.flip(flips)
    assert Pattern(engine.read()) == before


def test_an_edit_is_a_value_with_an_id_of_its_own():
    edit = Edit(3, blocks_of(GLIDER), author="B")
    assert pickle.loads(pickle.dumps(edit)) == edit != Edit(3, blocks_of(GLIDER), author="B")


@dataclass(frozen=True)
class Solid:
    """Cells that are a whole rectangle, however large."""

    bounds: Rect | None
    nbytes = 32

    @property
    def population(self):
        return self.bounds.width * self.bounds.height if self.bounds else 0

    @property
    def max_state(self):
        return int(bool(self.bounds))

    @property
    def footprint(self):
        return Footprint(1, self.population)

    def detached(self):
        return self

    def blocks(self):
        return Blocks.filled(self.bounds) if self.bounds else Blocks.empty()

    def planes(self):
        return (self.blocks(),)

    def clipped(self, rect):
        return Solid(self.bounds and self.bounds.intersection(rect))

    def moved(self, dx, dy):
        return Solid(self.bounds.moved(dx, dy))

    def mirrored_x(self):
        return Solid(self.bounds._replace(x=-self.bounds.right))

    def mirrored_y(self):
        return self.transposed().mirrored_x().transposed()

    def transposed(self):
        x, y, width, height = self.bounds
        return Solid(Rect(y, x, height, width))


def test_cells_too_many_to_expand_can_be_turned_moved_clipped_and_put_on_a_board(engine):
    giant = Pattern(Solid(Rect(0, 0, 10**9, 10**8))).rotated(90).flipped("y").moved(-2, -1)
    assert (giant.population, giant.bounds) == (10**17, Rect(-2, -1, 10**8, 10**9))
    assert giant.to_array(Rect(-3, -2, 3, 2)).tolist() == [[0, 0, 0], [0, 1, 1]]
    assert Pattern.parse(giant.clipped(Rect(-9, -9, 9, 9)).to_text()).cells().tolist() == [
        [-2, -1],
        [-1, -1],
    ]
    engine.restore(snapshot_of(arranged(giant, size="6x4", force=True)))
    assert Pattern(engine.read()) == Pattern.from_array(np.ones((4, 6)), -3, -2)
    with pytest.raises(glife.CapacityError):
        giant.cells()


def test_work_that_cannot_be_expanded_for_recovery_is_a_message(scratch):
    document = Document(
        ReferenceEngine(), Snapshot(Solid(Rect(0, 0, 10**9, 10**9))), lambda *_: None
    )
    with EditorDriver(scratch) as hands:
        tab = hands.editor.tab
        assert not tab.recovery.autosave(document, tab.viewport.target, tab.bookmarks, now=True)
        assert "will not survive a crash" in hands.editor.messages.recent[-1].text


@dataclass(frozen=True)
class Drift(MultistateFamily):
    """Every cell moves east."""

    states, canonical_name, symmetries = 3, "Drift", ()

    def state_name(self, state):
        return ""

    @property
    def rule_trees(self):
        return (
            build_rule_tree(3, 0, lambda west, at, s: s if at == (-1, 0) else west, lambda w, _: w),
        )


@pytest.mark.parametrize("name", ["gpu", "hashlife"])
def test_a_new_family_is_parsed_written_and_run_by_its_tree_alone(monkeypatch, device, name):
    def parse(name):
        return Drift() if name.lower() == "drift" else None

    monkeypatch.setattr(rules, "_FAMILY_PARSERS", (*rules._FAMILY_PARSERS, parse))
    pattern = Pattern.parse("x = 2, y = 1, rule = drift\nAB!")
    assert pattern.rule == Rule.parse("DRIFT") != Rule.parse("Life")
    assert "rule = Drift" in pattern.to_text()
    with contextlib.closing(engine_for(Snapshot(), device, name)) as engine:
        engine.restore(snapshot_of(pattern))
        engine.step(300)
        assert pattern_of(engine.save()) == pattern.moved(300, 0)


@pytest.mark.parametrize("theme", THEMES)
def test_a_new_family_has_a_distinct_colour_for_each_state(monkeypatch, theme):
    monkeypatch.setattr(Drift, "states", 9)
    colours = colouring_for(THEMES[theme], Rule(Drift())).state_colours
    assert len(np.unique(colours, axis=0)) == 9


def test_a_misspelt_uniform_is_an_error_and_one_that_a_variant_drops_is_not(device):
    with device:
        shader = device.shader("patch.vert", "densities.frag", LEVEL=0)
        shader.bind(first=(0, 0), counts=None)
        with pytest.raises(KeyError, match=r"no uniform frist in densities\.frag"):
            shader.bind(frist=(0, 0))
