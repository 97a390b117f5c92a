"""Batches: growth, the budget, deadlines and Ctrl+C, and what the compute kernel plans itself."""

import contextlib
import time
from dataclasses import replace

import numpy as np
import pytest

import glife
from glife import Pattern, Rect
from glife.api import snapshot_of
from glife.core.limits import MAX_COORDINATE
from glife.engine import engine_for
from glife.engine.gpu.compute_stepper import ComputeStepper
from glife.engine.gpu.compute_store import ComputeStore
from glife.engine.gpu.kernel_choice import KernelChooser
from glife.engine.gpu.kernels import COMPUTE_SHAPES
from glife.engine.gpu.store import TILE_BYTES
from glife.gl import Surface
from glife.gl.storage import StorageBuffer
from glife.system import run_to_end
from tests.support import (
    GLIDER,
    Twins,
    blocks_of,
    evolved,
    noise,
    slow_except,
    start,
    step_until_ctrl_c,
)
from tests.test_engine import FAMILIES, board_noise, random_rule

NO_DEADLINE = 1e6  # Seconds.
# Under Seeds this is a spaceship that flies upwards at the speed of light.
MOON = Pattern.parse("b2o$o2bo!")
VERTICAL_SHIPS = MOON.moved(0, -20) | MOON.rotated(180).normalised().moved(10, 20)
HORIZONTAL_SHIPS = MOON.rotated(90).normalised().moved(40, 60) | MOON.rotated(
    270
).normalised().moved(-40, 80)


@pytest.fixture
def read_backs(monkeypatch):
    """A list that gets the size of each read-back from the GPU."""
    sizes = []
    for owner in (StorageBuffer, Surface):

        def read(self, *size, read=owner.read):
            sizes.append(size)
            return read(self, *size)

        monkeypatch.setattr(owner, "read", read)
    return sizes


@pytest.mark.parametrize("shape", [COMPUTE_SHAPES[4], COMPUTE_SHAPES[-1]], ids=str)
def test_groups_of_several_jobs_and_lanes_that_swap_sums(new_engine, shape):
    Twins(new_engine(shape), board_noise("B3/S23", 1)).step(16, 35)


@pytest.mark.slow
@pytest.mark.parametrize("shape", COMPUTE_SHAPES, ids=str)
def test_every_shape_of_group(new_engine, shape):
    engine = new_engine(shape)
    for rule in ("B3/S23", "B3/S23:P300,270", "B3/S23:K270*,290", "B026/S1:C140,150"):
        Twins(engine, board_noise(rule, 1), rule).step(16, 35)
    Twins(engine, noise(Rect(-9, -9, 40, 40), 1), random_rule(FAMILIES[-1], 2)).step(18)


@pytest.mark.parametrize("rule", slow_except(["B3/S23", "B3/S23:T2500,2400"], "B3/S23"))
def test_slices_and_a_change_of_shape_in_mid_run(new_engine, rule):
    grouped = next(shape for shape in COMPUTE_SHAPES if shape.jobs_per_group > 1)
    engine = new_engine(replace(grouped, rate=2e12, shape_for_few_jobs=COMPUTE_SHAPES[0]))
    places = 256 * np.mgrid[-5:5, -4:5].reshape(2, -1).T[:, None] + 100
    diehards = Pattern.from_cells((places + glife.load("diehard").cells()).reshape(-1, 2))
    start(engine, diehards | GLIDER, rule)
    for goal in (64, 320):
        while engine.generation < goal:
            engine.advance(16, 0)
        assert Pattern(engine.read()) == evolved(diehards | GLIDER, goal)


@pytest.mark.parametrize("board", slow_except(["", ":P20000,3000", ":T20000,1500", ":T1400,0"], ""))
def test_light_outruns_the_margin_in_mid_batch(gpu, board):
    start(gpu, VERTICAL_SHIPS | HORIZONTAL_SHIPS, f"B2/S{board}")
    assert gpu.advance(1600, NO_DEADLINE) == 1600
    # The reference is quick only where a board is endless, so give each pair just its own edges.
    expected, width = Pattern(), gpu.topology.width % 20000
    for ships, sides in (
        (VERTICAL_SHIPS, {"width": 0}),
        (HORIZONTAL_SHIPS, {"width": width, "height": 0}),
    ):
        expected |= evolved(
            replace(ships, rule=gpu.rule, topology=replace(gpu.topology, **sides)), 1600
        )
    assert Pattern(gpu.read()) == expected
    assert gpu.population >= 8


@pytest.mark.slow
def test_an_explosion_outruns_the_margin_in_every_direction(gpu, monkeypatch):
    monkeypatch.setattr("glife.engine.gpu.compute_margin.MARGIN_TILES", 1)
    twins = Twins(gpu, noise(Rect(120, 120, 6, 6), 1), "B2/S")
    assert gpu.advance(400, NO_DEADLINE) == 400
    twins.reference.step(400)
    twins.check()


@pytest.mark.parametrize("rule", slow_except(["B2/S", "B2/S:T900,20000"], "B2/S"))
def test_growth_stops_whole_at_the_budget(new_engine, kernel, rule):
    engine = new_engine(kernel, memory=40 * TILE_BYTES)
    seed = noise(Rect(400, 60, 6, 6), 1)
    start(engine, seed, rule)
    with pytest.raises(glife.CapacityError, match=r"stopped at generation \d+.*memory budget"):
        engine.step(2000)
    assert engine.generation >= 32
    assert engine.tile_counts.in_use < engine.tile_counts.capacity == 40
    topology = replace(engine.topology, height=0)
    expected = evolved(replace(seed, rule=engine.rule, topology=topology), engine.generation)
    assert Pattern(engine.read()) == expected


def test_a_margin_gives_way_to_a_tight_budget(new_engine, kernel):
    engine = new_engine(kernel, memory=28 * TILE_BYTES)
    gliders = GLIDER | GLIDER.rotated(180).moved(-1000, 77)
    start(engine, gliders).step(3000)
    assert Pattern(engine.read()) == evolved(gliders, 3000)


@pytest.mark.parametrize("turns", [0, 2])
def test_the_end_of_the_coordinates_stops_it_whole(gpu, turns):
    far = (MAX_COORDINATE - 200) * (1 - turns)
    glider = GLIDER.rotated(90 * turns).normalised().moved(far, far)
    start(gpu, glider)
    with pytest.raises(glife.CapacityError, match=r"limit of 2\^50"):
        gpu.step(1000)
    expected = evolved(glider, gpu.generation)
    assert (Pattern(gpu.read()), gpu.bounds) == (expected, expected.bounds)
    assert gpu.generation > 200


@pytest.mark.parametrize("edge", [2**23, 2**38, 2**39, -(2**39)])
def test_gliders_cross_where_a_coordinate_carries(gpu, edge):
    pair = GLIDER.moved(edge - 20, edge - 30) | GLIDER.rotated(180).moved(edge + 30, edge + 300)
    Twins(gpu, pair).step(16, 200)


@pytest.mark.parametrize("call", [2, 9, 30])
def test_ctrl_c_in_mid_batch_leaves_a_whole_generation(gpu, call):
    twins = Twins(gpu, noise(Rect(90, 90, 60, 60), 3))
    step_until_ctrl_c(gpu, call)
    twins.reference.step(gpu.generation)
    twins.check()
    twins.step(20)


@pytest.mark.parametrize("rule", ["B3/S23", "B3/S23:T900,700"])
@pytest.mark.parametrize("jobs", [1, 7])
def test_more_groups_than_a_row_of_a_dispatch_holds(new_engine, monkeypatch, rule, jobs):
    compute = new_engine(next(shape for shape in COMPUTE_SHAPES if shape.jobs_per_group == jobs))
    monkeypatch.setattr("glife.gl.compute.GROUPS_PER_ROW", 1 if ":" in rule else 3)
    Twins(compute, noise(Rect(-450, -350, 900, 700), 1), rule).step(32, 3)


@pytest.mark.slow
def test_more_jobs_than_opengl_promises_groups(compute, new_engine):
    centres = 256 * np.mgrid[:257, :256].reshape(2, -1).T[:, None] + 60
    flat, tall = (
        Pattern.from_cells((centres + np.outer([-1, 0, 1], way)).reshape(-1, 2))
        for way in np.eye(2, dtype=int)
    )
    engine = new_engine(replace(compute.kernel, rate=1e15))  # So that the pass is not sliced.
    assert start(engine, flat).advance(1, NO_DEADLINE) == 1
    assert Pattern(engine.read()) == tall


@pytest.mark.parametrize(
    ("source", "rule"),
    [
        (noise(Rect(-150, -135, 300, 270), 1), "B3/S23:T300,270"),
        (noise(Rect(-150, -135, 300, 270), 1), "B3/S23:P300,270"),
        pytest.param(noise(Rect(-20, -20, 40, 40), 1), "B026/S1:S200", marks=pytest.mark.slow),
        (VERTICAL_SHIPS | HORIZONTAL_SHIPS, "B2/S:T4000,4000"),
        pytest.param(
            glife.soup(1500, 1500, seed=1), "B3/S23:P100000,100000", marks=pytest.mark.slow
        ),
        (GLIDER, "B3/S23:T6,6"),
        (GLIDER, "B3/S23:T100000,100000"),
    ],
)
def test_a_bounded_board_needs_two_read_backs_at_most(compute, read_backs, source, rule):
    start(compute, source, rule)
    read_backs.clear()
    assert compute.advance(1024, NO_DEADLINE) == 1024
    assert compute.population
    assert compute.bounds
    assert len(read_backs) <= 2


def test_the_gpu_ends_a_batch_that_grows_past_its_deadline(compute):
    twins = Twins(compute, noise(Rect(0, 0, 6, 6), 1), "B2/S:P1024,1024")
    while not compute.generation:
        compute.advance(1024, 0)
    assert 16 < compute.generation < 400
    twins.reference.step(compute.generation)
    twins.check()


@pytest.mark.parametrize("rule", slow_except(["B3/S23", "B3/S23:T2304,2304"], "B3/S23"))
def test_a_dropped_slice_leaves_nothing_behind_in_an_empty_tile(compute, device, rule):
    """The gliders were entering empty tiles, which must not be freed with cells at the back."""
    corners = 256 * np.mgrid[-4:5, -4:5].reshape(2, -1).T[:, None] - 4
    gliders = Pattern.from_cells((corners + GLIDER.cells()).reshape(-1, 2))
    slices = 0
    start(compute, gliders, rule)
    while not compute.advance(16, 0):
        slices += 1
    with device, contextlib.ExitStack() as stack:
        store = ComputeStore(device, None)
        stack.callback(store.release)
        stepper = ComputeStepper(device, store)
        stack.callback(stepper.release)
        store.reset_for(blocks_of(gliders))
        stepper.configure(compute.rule, compute.topology, compute.kernel)
        store.fill(blocks_of(gliders))
        stepper.after_load()
        assert [stepper.advance(0, 16, 0) for _ in range(slices)] == [0] * slices
        stepper.drop_unfinished_pass()
        store.collect_garbage()
        free = np.flatnonzero(~store.table.is_used)
        stats = store.pool.reduce_tile_stats(free, store.pool.back, store.pool.front)
        assert not stats["counts"].any()
        while not stepper.advance(0, 16, NO_DEADLINE):
            pass
        assert Pattern(run_to_end(store.iter_read(None))) == gliders.moved(4, 4)


def test_two_engines_take_turns_on_one_device(new_engine):
    pairs = [
        Twins(new_engine(COMPUTE_SHAPES[0]), noise(Rect(-60, -60, 120, 120), seed), rule)
        for seed, rule in enumerate(["B3/S23", "B3/S23:T130,140"])
    ]
    for twins in pairs * 3:
        twins.step(16)


def test_a_shared_context_gets_its_compute_bindings_back(compute, device, monkeypatch):
    monkeypatch.setattr(KernelChooser, "choose", lambda *_: compute.kernel)
    with device:
        context = device.context
        theirs, image = context.buffer(reserve=512), context.texture((1, 1), 1, dtype="u4")
        theirs.bind_to_storage_buffer(2, offset=256, size=4)
        image.bind_to_image(0)
        with glife.Universe("glider", context=context) as universe:
            universe.step(40)
        shader = context.compute_shader(
            """#version 430
            layout(local_size_x = 1) in;
            layout(std430, binding = 2) buffer Theirs { uint word; };
            layout(binding = 0, r32ui) uniform uimage2D image;
            void main() { word = 7u; imageStore(image, ivec2(0), uvec4(9u)); }"""
        )
        shader.run()
        context.memory_barrier()
        assert (theirs.read()[256], image.read()[0]) == (7, 9)
        for resource in (theirs, image, shader):
            resource.release()


@pytest.mark.parametrize("seconds", [0, 1], ids=["in slices", "whole"])
def test_compiling_is_not_taken_for_slow_tiles(fragment, device, monkeypatch, seconds):
    """On this clock only fetching a shader takes time, so the next pass is not sliced."""
    fetched, shader = [], device.shader

    def fetch(*files, **defines):
        fetched.extend(file for file in files if file == "step.frag")
        return shader(*files, **defines)

    monkeypatch.setattr(device, "shader", fetch)
    monkeypatch.setattr(time, "perf_counter", lambda: 100.0 * len(fetched))
    gliders = Pattern.from_cells(
        [(128 * tile + 60 + x, 60 + y) for tile in range(300) for x, y in GLIDER.cells()]
    )
    start(fragment, gliders)
    while not fragment.advance(8, seconds):
        pass
    assert fragment.advance(8, 1) == 8


def change_board(twins, topology):
    """Change both engines' board as the editor does, first erasing the cells that fall off it."""
    cells = twins.reference.read()
    for engine in (twins.engine, twins.reference):
        engine.flip(cells ^ cells.clipped(topology.rect))
        engine.configure(engine.rule, topology)


def cut_off_and_widen_again(engine, kind):
    """Shrink the board and restore it. An odd number of passes shows the pool's other texture."""
    twins = Twins(engine, noise(Rect(-560, -140, 1120, 280), 1))
    for passes in (1, 2):
        twins.step(16)
        change_board(twins, glife.Topology(kind, 200, 200))
        twins.step(*[1] * passes, 32)
        change_board(twins, glife.Topology())
        twins.step(1, 16)
        twins.flip(noise(Rect(-560, -140, 1120, 280), passes))


@pytest.mark.parametrize("kind", ["plane", "torus"])
def test_cells_that_a_smaller_board_cut_off_never_come_back(fragment, kind):
    cut_off_and_widen_again(fragment, kind)


@pytest.mark.parametrize("name", ["gpu", "auto"])
def test_a_deadline_that_allows_one_batch_a_call_still_makes_progress(compute, name, monkeypatch):
    """On the plane, the first batch only asks for tiles."""
    monkeypatch.setenv("GLIFE_KERNEL", "compute")
    monkeypatch.setattr("glife.engine.autotune.Autotuner.run_turn", lambda *_: None)
    soup = snapshot_of(noise(Rect(0, 0, 128, 128), 1))
    with contextlib.closing(engine_for(soup, compute.device, name)) as engine:
        engine.restore(soup)
        for _ in range(4):
            engine.precompile(16)
            engine.advance(16, 1e-4)
        assert (engine.info.name, engine.generation >= 16) == ("gpu", True)
