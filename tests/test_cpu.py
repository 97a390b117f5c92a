"""The CPU engine: the GPU's own tests against the reference, and then its threads and limits."""

import functools
import gc
import pickle
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import llvmlite.binding as llvm
import numpy as np
import pytest

import glife
from glife import Pattern, Rect, Universe
from glife.api import engine_of, snapshot_of
from glife.core import family_of
from glife.engine import machine_code
from glife.engine.background_compiler import BackgroundCompiler
from glife.engine.cpu import CpuEngine, codegen, loading, passes, stepper
from glife.engine.cpu.circuit import circuit_for
from glife.engine.densities import NumpyDensities
from glife.engine.machine_code import Processor, host_processor
from glife.engine.reference import ReferenceEngine
from tests import test_engine, test_sleep
from tests.states import test_engines as test_states
from tests.states.samples import FAMILIES, board, named
from tests.states.test_engines import holds_to_the_reference
from tests.support import GLIDER, Twins, evolved, noise, slow_except, start

SOUP = noise(Rect(-400, -300, 800, 600), 1)


@pytest.fixture(params=slow_except([1, 2, 7], 2))
def cpu(request, new_cpu):
    return new_cpu(threads=request.param)


@pytest.fixture
def gpu(cpu):
    """The engine of the tests that are borrowed from the GPU."""
    return cpu


class TestLikeTheGpu:
    """The tests of the GPU engine that use nothing but the protocol."""


for module, names in {
    test_engine: """every_board random_life_like_rules_on_the_plane
        rules_that_ignore_some_or_all_of_their_cells every_family_of_rules_on_every_board
        a_strobing_rule_and_an_asymmetric_rule_on_a_mirroring_board published_populations
        gliders_cross_every_seam_edge_and_corner a_lone_glider_wakes_the_far_side_of_a_join
        digests_tell_cells_and_places_apart""",
    test_sleep: """oscillators_over_seams sleepers_cost_nothing_and_keep_their_phase
        a_glider_wakes_old_ash an_edit_wakes_a_sleeping_tile_and_its_neighbours
        an_edit_that_undoes_the_last_pass a_change_of_rule_or_board_wakes_everything
        the_fastest_growth_finds_its_tiles_awake""",
    test_states: """both_kernels_agree_with_the_reference every_topology_has_every_plane
        a_family_with_two_phases_steps_by_the_tree_of_each
        a_change_in_a_higher_plane_alone_keeps_a_tile_awake
        a_rule_with_other_planes_keeps_the_cells_and_a_refusal_changes_nothing""",
}.items():
    for name in names.split():
        setattr(TestLikeTheGpu, f"test_{name}", staticmethod(getattr(module, f"test_{name}")))


@pytest.mark.parametrize("side", slow_except([47, 48, 49, 95, 96, 97, 104, 112, 113], 97))
def test_edges_that_fall_on_or_near_the_seams_of_tiles(new_cpu, side):
    for suffix in test_engine.BOARDS.values():
        rule = "B3/S23:" + suffix.format(w=side, h=side + 96, s=41)
        Twins(new_cpu(), test_engine.board_noise(rule, side), rule).step(24, 3)


@pytest.mark.parametrize("rule", ["B3/S23", "B3/S23:K800*,600", "B2/S", "B026/S1"])
def test_any_number_of_threads_gives_the_same_cells(new_cpu, rule):
    results = []
    for threads in (1, 2, 7):
        engine = start(new_cpu(threads=threads), SOUP, rule)
        engine.step(1203)
        results.append((engine.read(), engine.digest()))
    assert results[0] == results[1] == results[2]


def test_workers_step_their_share_and_end_with_the_engine(new_cpu, monkeypatch):
    usual = passes.lead_passes
    monkeypatch.setattr(passes, "lead_passes", lambda *arguments: usual(*arguments[:-1], 1))
    before = set(threading.enumerate())
    twins = Twins(new_cpu(threads=3), SOUP)
    twins.step(24)
    workers = set(threading.enumerate()) - before
    assert 1 <= len(workers) <= 2
    twins.engine.close()
    for worker in workers:
        worker.join()


def test_a_thread_that_the_system_refuses_is_done_without(new_cpu, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    twins = Twins(new_cpu(threads=7), SOUP)
    twins.engine.precompile(1)
    monkeypatch.setattr(threading.Thread, "start", refuse)
    twins.step(16, 3)


def test_a_small_pattern_starts_no_thread():
    before = set(threading.enumerate())
    with Universe("r-pentomino", engine="cpu", threads=7) as universe:
        universe.step(2000)
        assert not [t for t in set(threading.enumerate()) - before if "tiles" in t.name]


def test_ash_of_period_two_sleeps_while_a_glider_flies_on_in_a_few_tiles(cpu):
    blinkers = Pattern.from_cells([(-99 * x + dx, -50) for x in range(200) for dx in range(3)])
    start(cpu, blinkers | GLIDER).step(400_000)
    assert Pattern(cpu.read()) == blinkers | GLIDER.moved(100_000, 100_000)
    assert cpu.awake_count <= 4
    start(cpu, GLIDER).step(400_000)
    assert cpu.tile_count < 20


def test_the_table_grows_and_its_tiles_are_freed(cpu):
    diehard = Pattern.parse("6bo$2o$bo3b3o!").cells()
    places = 96 * np.mgrid[:40, :40].reshape(2, -1, 1).transpose(1, 2, 0) - 2
    start(cpu, GLIDER.moved(-900, 0)).step(8)
    cpu.flip(snapshot_of(Pattern.from_cells((places + diehard).reshape(-1, 2))).cells)
    assert cpu.tile_count > 6000
    cpu.step(1024)
    assert Pattern(cpu.read()) == GLIDER.moved(-900 + 258, 258)
    assert cpu.tile_count < 20


def test_a_pass_in_slices_can_be_read_edited_and_dropped(new_cpu, monkeypatch):
    monkeypatch.setattr(stepper, "_SLICE_NANOSECONDS", 1)
    monkeypatch.setattr(stepper, "_MAX_CHUNK_NANOSECONDS", 1)
    cpu = new_cpu(threads=1)
    twins = Twins(cpu, SOUP)
    cpu.precompile(8)
    for _ in range(3):
        assert cpu.advance(8, 0) == 0
        twins.check()
    twins.flip(GLIDER.moved(-380, -290))
    while not cpu.advance(8, 0):
        twins.check()
    twins.reference.step(8)
    twins.check()
    assert cpu.advance(8, 0) == 0
    twins.step(1, 16)


def test_ctrl_c_stops_on_a_whole_generation_and_the_run_can_go_on(cpu, monkeypatch):
    usual = passes.lead_passes

    def lead_passes(table, schedule, count, tiles):
        signal.raise_signal(signal.SIGINT)
        return usual(table, schedule, count, tiles)

    start(cpu, SOUP, "B36/S125:T800,600").precompile(1)
    with monkeypatch.context() as patch:
        patch.setattr(passes, "lead_passes", lead_passes)
        with pytest.raises(KeyboardInterrupt):
            cpu.step(10**12)
    cpu.step(11)
    unbroken = start(CpuEngine(threads=1), SOUP, "B36/S125:T800,600")
    unbroken.step(cpu.generation)
    assert cpu.read() == unbroken.read()


@pytest.mark.parametrize("threads", [1, 7])
def test_a_full_budget_is_a_clear_error_that_keeps_the_cells(new_cpu, threads):
    twins = Twins(new_cpu(100_000, threads=threads), noise(Rect(0, 0, 20, 20), 1), "B2/S")
    with pytest.raises(glife.CapacityError, match=r"stopped at generation \d+: .* raise --memory"):
        twins.engine.step(10**6)
    assert twins.engine.generation > 100
    twins.reference.step(twins.engine.generation)
    twins.check()
    for refused in (twins.engine.flip, lambda cells: start(twins.engine, Pattern(cells))):
        with pytest.raises(glife.CapacityError, match="memory budget"):
            refused(snapshot_of(SOUP).cells)
        twins.check()
    twins.flip(Pattern(twins.engine.read()) ^ GLIDER)
    twins.step(2, 16)


@pytest.mark.parametrize("turns", range(4))
def test_a_run_stops_at_the_largest_coordinate(new_cpu, turns):
    far = 2**50 - 300
    x, y = [(far, 0), (0, far), (-far, 0), (0, -far)][turns]
    twins = Twins(new_cpu(), GLIDER.rotated(90 * turns).moved(x, y))
    for engine in (twins.engine, twins.reference):
        with pytest.raises(glife.CapacityError, match=r"2\^50"):
            engine.step(10**18)
    twins.check()


@pytest.mark.parametrize("distance", [0, 5, 300])
def test_a_still_life_beside_the_largest_coordinate_sleeps_through_a_long_step(new_cpu, distance):
    block = Pattern.parse("2o$2o!").moved(2**50 - 1 - distance, 0)
    engine = start(new_cpu(), block)
    engine.step(2**40 + 3)
    assert (engine.generation, Pattern(engine.read())) == (2**40 + 3, block)


def test_flipping_a_state_that_the_rule_lacks_is_refused(new_cpu):
    twins = Twins(new_cpu(), SOUP)
    twins.step(1)
    with pytest.raises(glife.InputError, match="has state"):
        twins.engine.flip(snapshot_of(Pattern.from_states([[4]], "LifeSuper")).cells)
    twins.step(8)


def test_workers_start_again_in_a_forked_process(new_cpu, monkeypatch):
    twins = Twins(new_cpu(), SOUP)
    twins.step(8)
    before = set(threading.enumerate())
    monkeypatch.setattr("os.getpid", lambda: 0)
    twins.step(8)
    assert set(threading.enumerate()) - before


def test_an_edit_widens_a_narrowed_rule(cpu):
    life = Pattern.from_states([[1, 1, 1]], "LifeSuper")
    twins = [cpu, ReferenceEngine()]
    for engine in twins:
        engine.restore(snapshot_of(life))
        for state in (4, 6, 25):
            engine.step(3)
            engine.flip(snapshot_of(Pattern.from_states([[state]], "LifeSuper", 1, 1)).cells)
        engine.step(3)
    assert twins[0].read() == twins[1].read()


class Picture:
    """Stands in for a texture."""

    def write(self, pixels):
        self.pixels = pixels


@pytest.mark.parametrize("rule", ["B3/S23", "12/2-a/9"])
def test_densities_equal_numpys_at_every_level(new_cpu, rule):
    cpu, reference = new_cpu(), ReferenceEngine()
    weights = np.random.default_rng(1).integers(0, 9, (9, 4)).astype(np.float32)
    weights[0] = 0
    sources = cpu.densities(), NumpyDensities(reference)
    for engine in (cpu, reference):
        engine.restore(snapshot_of(board(rule, 1, 300, 200, -170, -90)))
    for _ in range(2):
        assert np.array_equal(*(source.live_boxes() for source in sources))
        for level in (0, 1, 2, 3, 4, 5, 7, 30):
            pictures = [Picture() for _ in range(4)]
            for source, counts, colours in zip(sources, pictures[:2], pictures[2:], strict=True):
                source.count(counts, level, Rect(-13, -7, 21, 15), None, None)
                source.sum_weights(colours, level, Rect(-13, -7, 21, 15), None, weights)
            assert np.array_equal(pictures[0].pixels, pictures[1].pixels)
            assert np.array_equal(pictures[2].pixels, pictures[3].pixels)
        cpu.step(5), reference.step(5)


def test_until_it_is_compiled_it_can_be_drawn_and_edited_and_never_waits(new_cpu, monkeypatch):
    finish = threading.Event()
    compiler = BackgroundCompiler("a test", lambda: iter([finish.wait()]))
    monkeypatch.setattr(loading, "STORE_COMPILER", compiler)
    monkeypatch.setattr("glife.engine.cpu.engine.STORE_COMPILER", compiler)
    try:
        twins = Twins(new_cpu(), SOUP)
        densities = twins.engine.densities()
        boxes, revision = densities.live_boxes(), densities.revision
        assert twins.engine.advance(8, 0.01) == twins.engine.tile_count == 0
        twins.flip(GLIDER)
        assert densities.revision != revision
    finally:
        finish.set()
    twins.engine.precompile(1)
    assert np.array_equal(densities.live_boxes(), boxes)
    twins.step(9)


@pytest.mark.slow
def test_a_job_that_takes_no_step_does_not_import_numba():
    program = (
        "import sys, glife\n"
        "glife.Universe('acorn', engine='cpu', threads=2).pattern()\n"
        "glife.Universe('acorn').step(8)\n"
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.fixture(params=[("haswell", "+avx2"), ("x86-64", "+sse2")], ids=["AVX2", "SSE2"])
def narrow_cpu(request, new_cpu, monkeypatch):
    """An engine whose kernels are compiled for an older processor."""
    if not host_processor().has("avx2"):
        pytest.skip("this processor cannot run that code")
    processor = Processor(host_processor().triple, *request.param)
    monkeypatch.setattr(machine_code, "host_processor", lambda: processor)
    monkeypatch.setattr(loading, "_kernel_compiler", functools.cache(loading._KernelCompiler))
    return new_cpu()


@pytest.mark.parametrize("rule", slow_except(["B3/S23", "B2-a/S12", *FAMILIES], "B3/S23", "Walked"))
def test_narrower_vectors_give_the_same_cells(narrow_cpu, rule):
    for suffix in ("P150,100", "T150,100"):
        soup = board(f"{rule}:{suffix}", 1, 150, 100, -75, -50)
        holds_to_the_reference(narrow_cpu, soup, [3, 16])


@pytest.mark.parametrize(
    "rule", slow_except(["B1/S", "B3/S23", "B026/S1", "B1/S:T3000,100", "/2/3"], "B1/S")
)
def test_thin_patterns_at_every_height_step_rightly_in_half_a_frame(narrow_cpu, rule):
    """Under B1/S they spread at the speed of light."""
    scene = Pattern()
    for y in range(48):
        scene |= noise(Rect(96 * y - 1500, y, 6, (1, 3, 9, 16, 17)[y % 5]), y, 0.7)
    parsed, suffix = named(rule)
    holds_to_the_reference(narrow_cpu, replace(scene, rule=parsed, topology=suffix), [8, 8, 3])


@pytest.mark.parametrize("rule", slow_except(["B3/S23", "LifeSuper", "Walked"], "B3/S23"))
def test_the_kernel_compiles_to_arms_vector_instructions(rule):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    arm = Processor("aarch64-unknown-linux-gnu", "generic", "+neon")
    function, _ = codegen.emit_kernel(family_of(named(rule)[0]), "joined", arm)
    assembly = arm.target_machine().emit_assembly(llvm.parse_assembly(str(function.module)))
    assert assembly.count(".16b") > 100


def test_a_kernel_in_a_cycle_of_garbage_is_freed_safely():
    life = family_of(glife.Rule.parse("B3/S23"))
    function, _ = codegen.emit_kernel(life, "none", host_processor())
    cycle = [machine_code.compile_kernel(function, host_processor())]
    cycle.append(cycle)
    kernel = weakref.ref(cycle[0])
    del cycle
    gc.collect()
    assert kernel() is None


def test_life_takes_ten_instructions_where_a_gate_has_three_inputs():
    life = family_of(glife.Rule.parse("B3/S23"))
    counts = [circuit_for(life, 0, lut3=lut3).instruction_count for lut3 in (True, False)]
    assert counts == [10, 21]


@pytest.mark.parametrize("threads", [0, -1, 1.5, "2", 1025])
def test_a_bad_number_of_threads_is_refused(threads):
    for make in (Universe, glife.identify, glife.census):
        with pytest.raises(glife.InputError, match="the number of threads"):
            make("glider", threads=threads)


def test_the_number_of_threads_reaches_both_engines_and_any_copy(command):
    for name in ("cpu", "hashlife"):
        with Universe(GLIDER, engine=name, threads=3) as universe:
            for each in (universe, universe.__copy__(), pickle.loads(pickle.dumps(universe))):
                engine = engine_of(each)
                assert engine.info.threads == engine.active._threads == 3
                each.step(9)
                assert each.pattern() == evolved(GLIDER, 9)
    assert "cpu" in command("run acorn -g 99 --engine cpu --threads 2 --json").out
    assert "--threads" in command("run acorn --threads 0", status=2).err


def test_threads_that_share_a_universe_take_turns():
    def step_and_read():
        for _ in range(40):
            universe.step(9)
            assert universe.pattern().population

    start = glife.soup(300, 300, seed=5)
    with glife.Universe(start, engine="cpu") as universe, ThreadPoolExecutor(4) as pool:
        for future in [pool.submit(step_and_read) for _ in range(4)]:
            future.result()
        shared = universe.pattern()
    with glife.Universe(start, engine="cpu") as universe:
        universe.step(4 * 40 * 9)
        assert shared == universe.pattern()
