#!/usr/bin/env python3
"""Run every measurement that is made on a real GPU, and print each result as it comes.

The rows beside Golly need bgolly, and the frames a display. Without them it says so and goes on.
"""

import argparse
import contextlib
import functools
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import moderngl
import speed
from columns import installed_columns

import glife
from glife.api import snapshot_of
from glife.core import Snapshot
from glife.engine.gpu import GpuEngine
from glife.engine.gpu.kernel_choice import with_measured_rates
from glife.engine.gpu.kernels import KernelConfig
from glife.engine.reference import check_against_reference
from glife.gl import Device, Surface
from glife.gl.storage import StorageBuffer

SIDES = 1024, 4096, 16384, 65536
GENERATIONS = 1024
CHECKED_GENERATIONS = 48  # Generations, which numpy can replay.
# The time depends on the neighbourhood, and hardly on the counts. Under these rules no cell
# survives and nearly any count gives a birth, so the cells keep changing and no tile sleeps.
# The exceptions are near a soup's mean count, so that wrong counts give wrong cells.
LONG_RANGE_RULES = (
    "R5,C2,S,B1-59,61-120",
    "R50,C2,S,B1-5099,5101-10200",
    "R500,C2,S,B1-500999,501001-1002000",
    "R10,C2,S,B1-173,175-348,NC",
    "R20,C2,S,B1-96999,97101-194481,NG",
)
LONG_RANGE_GENERATIONS = 128

# Eight chains, which do not wait for each other, of gates that no compiler can merge.
GATES_SHADER = """
#version 430
layout(local_size_x = 256) in;
layout(std430, binding = 0) buffer Results { uint results[]; };
uniform int rounds;
#define GATE(a, b, c) a ^= b & c;
#define THREE GATE(a, b, c) GATE(b, c, a) GATE(c, a, b) GATE(d, e, f) GATE(e, f, d) GATE(f, d, e)
void main() {
    uvec4 a = gl_GlobalInvocationID.x * uvec4(2654435761u, 40503u, 97u, 7919u), b = a * a + 1u;
    uvec4 c = b * a + 3u, d = c * b + 5u, e = d * c + 7u, f = e * d + 9u;
    for (int round = 0; round < rounds; round++) { THREE THREE THREE THREE THREE THREE THREE THREE }
    uvec4 all = a ^ b ^ c ^ d ^ e ^ f;
    results[gl_LocalInvocationID.x] = all.x ^ all.y ^ all.z ^ all.w;
}
"""
GATES_PER_ROUND = 8 * 6 * 4
OPERATIONS_PER_WORD = 10  # Life's eight gates and two shifts, for 32 cells.


@dataclass
class Setup:
    """What every part of the benchmark works with."""

    device: Device
    kernels: list[KernelConfig]  # Those that passed autotuning, the fastest first.
    quick: bool

    @property
    def rounds(self) -> int:
        """How many times each measurement is repeated."""
        return 1 if self.quick else 3

    @property
    def shapes(self) -> list[KernelConfig]:
        """The compute kernel's shapes, the fastest first."""
        return [kernel for kernel in self.kernels if kernel.name == "compute"]

    def sides_for(self, kernel: KernelConfig) -> list[int]:
        """Return the sides of the soups that a kernel would run in a few seconds, by its rate."""
        max_updates = (2 if self.quick else 15) * kernel.rate
        return [SIDES[0], *(side for side in SIDES[1:] if side**2 * GENERATIONS <= max_updates)]

    def engine(self, kernel: KernelConfig | None = None) -> contextlib.closing[GpuEngine]:
        """Open an engine on this kernel, or by default one that chooses as it would for a user."""
        return contextlib.closing(GpuEngine(self.device, shared=True, kernel=kernel))


def measure_gate_limit(setup: Setup) -> None:
    """Print the rate of bare three-input gates, and the limit that it sets on cell updates."""
    device = setup.device
    if not device.can_compute:
        print("The arithmetic limit needs OpenGL 4.3.")
        return
    with device:
        shader = device.context.compute_shader(GATES_SHADER)
        results = device.context.buffer(reserve=1024)
        results.bind_to_storage_buffer(0)
        shader["rounds"] = 64
        groups = 16
        rates = []
        while len(rates) < 5:
            started = time.perf_counter()
            shader.run(min(groups, 2**15), max(groups >> 15, 1))
            device.context.finish()
            seconds = time.perf_counter() - started
            if seconds < 0.05:
                groups *= 2
            else:
                rates.append(groups * 256 * 64 * GATES_PER_ROUND / seconds)
    gates = max(rates)
    print(
        f"Bare gates of three inputs: {gates / 1e12:.3g}e12 a second on 32 bits, so at most "
        f"{32 * gates / OPERATIONS_PER_WORD / 1e12:.3g}e12 cell updates"
    )


@functools.lru_cache(maxsize=1)
def cells_of_soup(side: int) -> Snapshot:
    """Return a square soup, which is kept for the next call."""
    return snapshot_of(glife.load(f"soup:{side}x{side}", seed=1, memory="64G"))


def soup_of(side: int, board: str, rule: str = "B3/S23") -> Snapshot:
    """Return a soup on the bounded grid with the letter `board`, or for none on the plane."""
    topology = glife.Topology.parse(f"{board}{side},{side}") if board else glife.Topology()
    return replace(cells_of_soup(side), topology=topology, rule=glife.Rule.parse(rule))


def load(engine: GpuEngine, soup: Snapshot) -> None:
    """Load a soup, and compile the shaders that will step it."""
    engine.restore(soup)
    engine.precompile(GENERATIONS)


def time_steps(engine: GpuEngine, generations: int) -> float:
    """Step the engine, and return the seconds that it took."""
    started = time.perf_counter()
    engine.step(generations)
    return time.perf_counter() - started


def require_exact(engine: GpuEngine, soup: Snapshot, side: int) -> None:
    """Check the engine against numpy, in the middle and, where nothing joins, at two corners."""
    load(engine, soup)
    engine.step(CHECKED_GENERATIONS)
    corners = [-48] if soup.topology.bounded else [-48, -side // 2 - 16, side // 2 - 80]
    for corner in corners:
        plane = Snapshot(soup.cells, soup.rule)  # So far from an edge, it makes no difference.
        check_against_reference(engine, plane, glife.Rect(corner, corner, 96, 96))


def measure_rate(setup: Setup, engine: GpuEngine, soup: Snapshot, side: int) -> tuple[float, float]:
    """Return the cell updates a second, and the fraction of the passes that were dense."""
    require_exact(engine, soup, side)
    before = replace(engine.pass_counts)
    seconds = []
    for _ in range(setup.rounds):
        load(engine, soup)
        seconds.append(time_steps(engine, GENERATIONS))
    after = engine.pass_counts
    dense_fraction = (after.dense - before.dense) / max(after.all - before.all, 1)
    return side**2 * GENERATIONS / statistics.median(seconds), dense_fraction


def fingerprint(engine: GpuEngine) -> tuple[object, ...]:
    """Return a value that is equal for engines that hold the same cells."""
    return engine.population, engine.bounds, engine.digest()


def measure_soups(setup: Setup) -> None:
    """Print the rates of the chosen kernel and the fragment kernel, on soups of each size."""
    print(f"10^12 cell updates a second over {GENERATIONS} generations of fresh soup:")
    fragments = [kernel for kernel in setup.kernels if kernel.name == "fragment"]
    for side in setup.sides_for(setup.kernels[0]):
        for name, board in (("plane", ""), ("torus", "T")):
            soup = soup_of(side, board)
            fingerprints = set()
            with setup.engine() as engine:
                rate, dense_fraction = measure_rate(setup, engine, soup, side)
                fingerprints.add(fingerprint(engine))
                chosen = engine.kernel.name
            row = f"{side:>6} {name}   {chosen} {rate / 1e12:6.3g}, {dense_fraction:4.0%} dense"
            if chosen != "fragment" and fragments and side in setup.sides_for(fragments[0]):
                with setup.engine(fragments[0]) as engine:
                    row += f"   fragment {measure_rate(setup, engine, soup, side)[0] / 1e12:6.3g}"
                    fingerprints.add(fingerprint(engine))
            if len(fingerprints) > 1:
                sys.exit(f"the kernels disagree on the {side} {name}")
            print(row)


def measure_scheduling(setup: Setup) -> None:
    """Print each shape's rate with dense runs and without.

    Every job of a fresh torus is awake, so the two differ by just the cost of scheduling.
    """
    if not setup.shapes:
        print("Dense and scheduled passes are the compute kernel's, which cannot run here.")
        return
    side = setup.sides_for(setup.shapes[0])[-1]
    fingerprints = set()
    print(f"10^12 cell updates a second on a torus of {side}, by dense runs and by scheduling:")
    for shape in setup.shapes[:2] if setup.quick else setup.shapes:
        rates = []
        for fraction in (0.0, math.inf):
            with setup.engine(replace(shape, dense_fraction=fraction)) as engine:
                rates.append(measure_rate(setup, engine, soup_of(side, "T"), side)[0] / 1e12)
                fingerprints.add(fingerprint(engine))
        if len(fingerprints) > 1:
            sys.exit(f"the kernel ({shape}) disagrees with another, or with itself")
        dense, scheduled = rates
        print(f"{dense:6.3g} {scheduled:6.3g}   {scheduled / dense - 1:+4.0%}   {shape}")


def measure_rules(setup: Setup) -> None:
    """Print the rates with dead edges, and under two other Life-like rules."""
    side = setup.sides_for(setup.kernels[0])[-1]
    print(f"10^12 cell updates a second on a board of {side}:")
    for rule, board in (("B3/S23", "P"), ("B36/S23", "T"), ("B3678/S34678", "T")):
        with setup.engine() as engine:
            rate, _ = measure_rate(setup, engine, soup_of(side, board, rule), side)
            print(f"{rate / 1e12:6.3g}   {engine.rule}:{engine.topology}")


def measure_long_range(setup: Setup) -> None:
    """Print the long-range kernel's rates on a torus of soup, with every tile awake."""
    sides = SIDES[:1] if setup.device.is_software else SIDES[: 2 if setup.quick else 3]
    print(f"10^9 cell updates a second at long range, on a torus of {', '.join(map(str, sides))}:")
    for rule in LONG_RANGE_RULES:
        with setup.engine() as engine:
            rates = [measure_long_range_rate(setup, engine, rule, side) for side in sides]
        print(" ".join(f"{rate / 1e9:8.3g}" for rate in rates), f"  {rule}")


def measure_long_range_rate(setup: Setup, engine: GpuEngine, rule: str, side: int) -> float:
    """Return the cell updates a second under one long-range rule, once it is checked."""
    soup = soup_of(side, "T", rule)
    load(engine, soup)
    engine.step(1)
    # So far from an edge, the board makes no difference.
    check_against_reference(engine, Snapshot(soup.cells, soup.rule), glife.Rect(-8, -8, 16, 16))
    generations = LONG_RANGE_GENERATIONS // (8 if setup.device.is_software else 1)
    seconds = [time_steps(engine, generations) for _ in range(setup.rounds)]
    return side**2 * generations / statistics.median(seconds)


@contextlib.contextmanager
def recorded_waits() -> Iterator[list[tuple[str, float]]]:
    """Record the seconds of each read-back, and of each dispatch, where llvmpipe works."""
    noted: list[tuple[str, float]] = []

    def record_calls(kind: str, call):
        def wrapped(*arguments, **options):
            started = time.perf_counter()
            result = call(*arguments, **options)
            noted.append((kind, time.perf_counter() - started))
            return result

        return wrapped

    calls = [("read", StorageBuffer, "read"), ("read", Surface, "read")]
    calls += [("work", moderngl.ComputeShader, name) for name in ("run", "run_indirect")]
    with contextlib.ExitStack() as stack:
        for kind, owner, name in calls:
            stack.enter_context(
                mock.patch.object(owner, name, record_calls(kind, getattr(owner, name)))
            )
        yield noted


def measure_python_overhead(setup: Setup) -> None:
    """Print how much of a run is Python's own time, with no deadline to cut the batches short."""
    if not setup.shapes:
        print("Python's own time is measured for the compute kernel, which cannot run here.")
        return
    side = setup.sides_for(setup.shapes[0])[-1]
    for name, board in (("plane", ""), ("torus", "T")):
        with setup.engine(setup.shapes[0]) as engine:
            started = time.perf_counter()
            load(engine, soup_of(side, board))
            loading = time.perf_counter() - started
            with recorded_waits() as noted:
                started = time.perf_counter()
                while engine.generation < GENERATIONS:
                    engine.advance(GENERATIONS - engine.generation, 1e6)
                seconds = time.perf_counter() - started
        waited = sum(time for kind, time in noted if kind == "read" or setup.device.is_software)
        reads = sum(kind == "read" for kind, _ in noted)
        print(
            f"{side:>6} {name}: loaded in {loading:.2f} s; stepped in {seconds:.4f} s, of which "
            f"Python's own {seconds - waited:.4f} s; {reads} read-backs"
        )


def compare_with_golly(setup: Setup) -> None:
    """Print the comparisons with bgolly, if it is installed."""
    columns = installed_columns(["gpu", "bgolly"])
    with tempfile.TemporaryDirectory() as folder:
        for name in ("settling", "acorn-long")[: 1 if setup.quick else 2]:
            job = speed.job_in(Path(folder), speed.WORK[name])
            speed.compare(name, job, columns, setup.rounds)


def measure_frames(setup: Setup) -> None:
    """Run frames.py on the largest soup, if there is a display."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        print("The frames need a display.")
        return
    side = setup.sides_for(setup.kernels[0])[-1]
    command = [sys.executable, Path(__file__).with_name("frames.py"), "--side", str(side)]
    if subprocess.run(command).returncode:
        print("The frames could not be measured.")


def autotune_kernels(device: Device) -> list[KernelConfig]:
    """Autotune the device afresh, and return the kernels that passed, the fastest first."""
    print(
        "Autotuning, in 10^12 cell updates a second: its small soup, its best, and that scheduled:"
    )
    kernels = []
    started = time.perf_counter()
    for kernel, result in GpuEngine.kernel_chooser(device).iter_fresh_results():
        rates = result.small_soup_rate, result.rate, result.scheduled_rate
        print(result.fault or " ".join(f"{rate / 1e12:8.3g}" for rate in rates), f"  {kernel}")
        if not result.fault:
            kernels.append(with_measured_rates(kernel, result))
    chosen = GpuEngine.kernel_chooser(device).choose()
    print(f"In {time.perf_counter() - started:.1f} s it chose {chosen};", end=" ")
    print(f"for few tiles, {chosen.shape_for_few_jobs or 'the same'}")
    return sorted(kernels, key=lambda kernel: -kernel.rate)


def main() -> None:
    """Run the parts that the command line names, or all of them."""
    parts = {
        "limit": measure_gate_limit,
        "soups": measure_soups,
        "scheduling": measure_scheduling,
        "rules": measure_rules,
        "range": measure_long_range,
        "python": measure_python_overhead,
        "golly": compare_with_golly,
        "frames": measure_frames,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--quick", action="store_true", help="end within five minutes")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {', '.join(unknown)}")
    sys.stdout.reconfigure(line_buffering=True)
    with contextlib.closing(Device.open()) as device:
        print(f"{device.name}, OpenGL {device.version}")
        setup = Setup(device, autotune_kernels(device), arguments.quick)
        for name in arguments.parts or parts:
            print()
            try:
                parts[name](setup)
            except glife.CapacityError as error:
                print(f"The rest of this part does not fit: {error}")


if __name__ == "__main__":
    main()
