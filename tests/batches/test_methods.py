"""Each method of running a batch gives what the reference engine gives, board by board."""

import contextlib
import functools
import signal
import threading

import llvmlite.binding as llvm
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glife
from glife import Topology
from glife.core import family_of
from glife.engine import machine_code
from glife.engine.batches import choosing, cpu, cpu_kernel, gpu, running
from glife.engine.batches.job import BatchJob
from glife.engine.batches.one_by_one import OneByOneStepper
from glife.engine.batches.stacked import StackedStepper
from glife.engine.machine_code import Processor, host_processor
from glife.engine.protocol import WrongCellsError
from glife.gl import Device
from tests.batches.support import (
    LONG_RANGE,
    LOOKED_UP,
    MARGOLUS,
    MORE_STATES,
    TWO_STATES,
    random_boards,
    reference_board,
    rule_named,
)
from tests.support import slow_except
from tests.test_engine import BOARDS, FAMILIES, SEEDS, random_rule

METHODS = {
    "stacked": StackedStepper,
    "sliced cpu": cpu.SlicedCpuStepper,
    "sliced gpu": lambda job: gpu.SlicedGpuStepper(job, Device.open()),
    "one by one": functools.partial(OneByOneStepper, engine_name="cpu"),
}
ANY_RULE = ["stacked", "one by one"]
SIDES = st.sampled_from([1, 2, 3, 4, 5, 8, 13, 17, 32])
LIFE = rule_named("B3/S23")


def make_job(boards, rule, topology, generations, every=None, start=0):
    shape = boards.shape[1:]
    return BatchJob(rule, topology, shape, len(boards), start, generations, every, "auto", 2**30, 2)


def run(method, job, boards):
    shape = (len(boards), job.generations // job.every + 1) if job.every else boards.shape
    out = np.zeros(shape, np.int64 if job.every else np.uint8)
    with contextlib.closing(METHODS[method](job)) as stepper:
        running.run_chunks(stepper, boards, out)
    return out


def check(methods, rule, suffix, shape, generations, *, count=11, seed=1, every=1, start=0):
    """Run `count` boards, of three different ones in a random order, by each method."""
    topology = Topology.parse(suffix) if suffix else Topology()
    different = random_boards(rule, (3, *shape), seed)
    order = np.random.default_rng(seed).integers(0, 3, count)
    expected = [reference_board(each, rule, topology, generations, start) for each in different]
    states, populations = (np.array(part)[order] for part in zip(*expected, strict=True))
    boards = different[order]
    boards.flags.writeable = False
    job = make_job(boards, rule, topology, generations, start=start % family_of(rule).period)
    for method in methods:
        assert np.array_equal(run(method, job, boards), states), method
        counted = run(method, job._replace(every=every), boards)
        assert np.array_equal(counted, populations[:, ::every]), method


@pytest.mark.parametrize("board", [*BOARDS, "infinite"])
@settings(max_examples=4)
@given(width=SIDES, height=SIDES, generations=st.integers(1, 12), seed=SEEDS)
def test_any_shape_and_edges(board, width, height, generations, seed):
    suffix = BOARDS.get(board, "").format(w=width, h=height, s=seed % 5)
    # This rule is unlike its mirror images, and alternates.
    rule = rule_named(random_rule("MAP", 3))
    shape = width if board == "sphere" else height, width
    check(METHODS, rule, suffix, shape, generations, count=5, seed=seed, start=seed % 2)


@pytest.mark.slow
@settings(max_examples=40)
@given(st.sampled_from(FAMILIES), st.sampled_from([*BOARDS]), SIDES, SIDES, SEEDS)
def test_random_rules_on_random_boards(family, board, width, height, seed):
    suffix = BOARDS[board].format(w=width, h=height, s=seed % 5)
    shape = width if board == "sphere" else height, width
    rule = rule_named(random_rule(family, seed))
    check(METHODS, rule, suffix, shape, 1 + seed % 20, seed=seed, every=1 + seed % 3)


@pytest.mark.parametrize(
    "rule",
    slow_except(
        [*TWO_STATES, *MARGOLUS, *MORE_STATES], "B3/S23", MARGOLUS[1], "345/2/4", "LifeHistory"
    ),
)
def test_every_rule_that_has_gates(rule):
    check(METHODS, rule_named(rule), "T10,12", (12, 10), 9)
    check(METHODS, rule_named(rule), "P10,12", (12, 10), 6, start=1, every=2)
    check(METHODS, rule_named(rule), "", (7, 5), 7)


@pytest.mark.parametrize("rule", slow_except([*LOOKED_UP, *LONG_RANGE], LONG_RANGE[2]))
def test_every_rule_that_has_none(rule):
    # The quick case leaves out the CPU engine, whose long-range code is slow to compile.
    methods = ["stacked"] if rule == LONG_RANGE[2] else ANY_RULE
    check(methods, rule_named(rule), "T9,11", (11, 9), 7)
    check(methods, rule_named(rule), "P9,11", (11, 9), 6, start=1, every=2)
    check(methods, rule_named(rule), "", (3, 5), 5)


@pytest.mark.parametrize("generations", range(1, 8))
def test_the_margins_hold_back_the_speed_of_light(generations):
    check(["stacked"], rule_named("B1/S013"), "", (3, 4), generations)
    check(["stacked"], rule_named("B1/S013"), "T0,3", (3, 4), generations)


@pytest.mark.parametrize("method", ["stacked", "sliced cpu", "sliced gpu"])
@pytest.mark.parametrize("every", [1, 3, 7])
def test_many_chunks_and_short_calls(monkeypatch, method, every):
    monkeypatch.setattr(cpu, "_CHUNK_CELLS", 1024 * 6 * 7)
    monkeypatch.setattr(cpu, "_CALL_GATES", 8000)
    monkeypatch.setattr(gpu, "_MAX_CHUNK_GROUPS", 7)
    monkeypatch.setattr(gpu, "_MAX_GENERATIONS_PER_WAIT", 5)
    monkeypatch.setattr(gpu, "_COUNT_ROWS", 2)
    check([method], rule_named("B026/S1"), "T7,6", (6, 7), 21, count=2500, every=every)


def test_groups_fill_several_rows_of_a_texture(device, monkeypatch):
    def open_small(job):
        small = Device.open()
        monkeypatch.setattr(small, "max_texture_side", 12)
        return gpu.SlicedGpuStepper(job, small)

    monkeypatch.setitem(METHODS, "sliced gpu", open_small)
    check(["sliced gpu"], rule_named("345/2/4"), "T5,4", (4, 5), 4, count=1000)
    monkeypatch.undo()
    check(["sliced gpu"], LIFE, "T3,3", (3, 3), 3, count=5000)  # The counts take two rows.


@pytest.mark.parametrize("method", METHODS)
def test_a_full_board_is_counted_whole(method):
    boards = np.ones((3, 256, 256), np.uint8)
    job = make_job(boards, rule_named("B/S8"), Topology("torus", 256, 256), 1, every=1)
    assert run(method, job, boards).tolist() == [[65536, 65536]] * 3


@pytest.mark.parametrize("lacking", ["avx512", "avx"])
def test_narrower_vectors(monkeypatch, lacking):
    host = host_processor()
    features = [f"-{each[1:]}" if lacking in each else each for each in host.features.split(",")]
    narrow = host._replace(features=",".join(features))
    monkeypatch.setattr(machine_code, "host_processor", lambda: narrow)
    monkeypatch.setattr(cpu, "_compile_kernel", cpu._compile_kernel.__wrapped__)
    check(["sliced cpu"], rule_named("345/2/4"), "T7,6", (6, 7), 5, count=700)


def test_the_kernel_compiles_for_arm():
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    arm = Processor("aarch64-unknown-linux-gnu", "generic", "+neon")
    function = cpu_kernel.emit_kernel(family_of(LIFE), 4, arm)
    assembly = arm.target_machine().emit_assembly(llvm.parse_assembly(str(function.module)))
    assert assembly.count(".16b") > 50


@pytest.mark.parametrize("method", ["stacked", "sliced cpu", "sliced gpu"])
def test_ctrl_c_stops_every_thread(monkeypatch, method):
    def iter_interrupted(*arguments, usual=running._iter_run_chunk):
        for _ in usual(*arguments):
            if threading.current_thread() is threading.main_thread():
                signal.raise_signal(signal.SIGINT)
            yield

    monkeypatch.setattr(running, "_iter_run_chunk", iter_interrupted)
    boards = random_boards(LIFE, (3000, 32, 32))
    with pytest.raises(KeyboardInterrupt):
        run(method, make_job(boards, LIFE, Topology("torus", 32, 32), 10**12), boards)
    assert not [each for each in threading.enumerate() if "batches" in each.name]


@pytest.fixture
def real_gpu(monkeypatch):
    """The software renderer passes for a card, and any sliced job is long enough for a trial."""
    device = Device.open()
    monkeypatch.setattr(device, "is_software", False)
    device.close()  # The next `open` on this thread gives it again.
    monkeypatch.setattr(choosing, "_MIN_SECONDS_FOR_TRIAL", 0)
    for stepper in (StackedStepper, OneByOneStepper):
        monkeypatch.setattr(stepper, "estimate_seconds", lambda job: np.inf)


@pytest.mark.parametrize("winner", [cpu.SlicedCpuStepper, gpu.SlicedGpuStepper])
def test_the_winner_of_a_trial_runs_the_job(real_gpu, monkeypatch, winner):
    def forecast(stepper, boards, usual=choosing.forecast_seconds):
        assert usual(stepper, boards) > 0
        return 1 if isinstance(stepper, winner) else 2

    monkeypatch.setattr(choosing, "forecast_seconds", forecast)
    boards = random_boards(LIFE, (40, 8, 8))
    job = make_job(boards, LIFE, Topology("torus", 8, 8), 50, every=5)
    counts = np.zeros((40, 11), np.int64)
    with contextlib.closing(choosing.choose_stepper(job, boards)) as stepper:
        assert type(stepper) is winner
        running.run_chunks(stepper, boards, counts)
    assert np.array_equal(counts, run("stacked", job, boards))


def test_a_gpu_that_gives_wrong_cells_is_not_used(real_gpu, monkeypatch):
    highlife = gpu.step_defines(family_of(rule_named("B36/S23")), 0)
    monkeypatch.setattr(gpu, "step_defines", lambda family, phase: highlife)
    monkeypatch.setattr(choosing, "forecast_seconds", lambda stepper, boards: 0)
    boards = random_boards(LIFE, (40, 8, 8))
    with pytest.raises(WrongCellsError):
        glife.evolve(boards, 5, engine="gpu")
    job = make_job(boards, LIFE, Topology("torus", 8, 8), 5)
    assert np.array_equal(glife.evolve(boards, 5), run("stacked", job, boards))
