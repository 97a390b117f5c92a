#!/usr/bin/env python3
"""Everything that is measured on a real GPU, in one command. It prints each result as it comes.

The rows beside Golly need bgolly, and the frames a display. Without them it says so and goes on.
"""

import argparse
import contextlib
import functools
import math
import os
import shutil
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

import glife
from glife.api import snapshot_of
from glife.core import Snapshot
from glife.engine.gpu import GpuEngine
from glife.engine.gpu.kernel_choice import with_rates
from glife.engine.gpu.kernels import Kernel
from glife.engine.selfcheck import require_agreement
from glife.gl import Device, Surface
from glife.gl.storage import Storage

SIDES = 1024, 4096, 16384, 65536
GENERATIONS = 1024
CHECKED_AFTER = 48  # Generations, which numpy can replay.

# Eight chains, which do not wait for each other, of gates that no compiler can merge.
GATES = """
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
GATES_A_ROUND = 8 * 6 * 4
OPERATIONS_A_WORD = 10  # Life's eight gates and two shifts, for 32 cells.


@dataclass
class Setup:
    """What every part of the benchmark works with."""

    device: Device
    kernels: list[Kernel]  # Those that passed the trial, the fastest first.
    quick: bool

    @property
    def rounds(self) -> int:
        return 1 if self.quick else 3

    @property
    def shapes(self) -> list[Kernel]:
        return [kernel for kernel in self.kernels if kernel.name == "compute"]

    def sides_for(self, kernel: Kernel) -> list[int]:
        """Those that it would run in a few seconds, by its rate in the trial."""
        most_updates = (2 if self.quick else 15) * kernel.rate
        return [SIDES[0], *(side for side in SIDES[1:] if side**2 * GENERATIONS <= most_updates)]

    def engine(self, kernel: Kernel | None = None) -> contextlib.closing[GpuEngine]:
        """With no kernel, one that chooses as it would for a user."""
        return contextlib.closing(GpuEngine(self.device, shared=True, kernel=kernel))


def limit(setup: Setup) -> None:
    device = setup.device
    if not device.can_compute:
        print("The arithmetic limit needs OpenGL 4.3.")
        return
    with device:
        shader, results = device.context.compute_shader(GATES), device.context.buffer(reserve=1024)
        results.bind_to_storage_buffer(0)
        shader["rounds"], groups, rates = 64, 16, []
        while len(rates) < 5:
            started = time.perf_counter()
            shader.run(min(groups, 2**15), max(groups >> 15, 1))
            device.context.finish()
            if (seconds := time.perf_counter() - started) < 0.05:
                groups *= 2
            else:
                rates.append(groups * 256 * 64 * GATES_A_ROUND / seconds)
    gates = max(rates)
    print(
        f"Bare gates of three inputs: {gates / 1e12:.3g}e12 a second on 32 bits, so at most "
        f"{32 * gates / OPERATIONS_A_WORD / 1e12:.3g}e12 cell updates"
    )


@functools.lru_cache(maxsize=1)
def cells_of_soup(side: int) -> Snapshot:
    return snapshot_of(glife.load(f"soup:{side}x{side}", seed=1, memory="64G"))


def soup_of(side: int, board: str, rule: str = "B3/S23") -> Snapshot:
    """`board` is the letter of a bounded grid, or empty for the infinite plane."""
    topology = glife.Topology.parse(f"{board}{side},{side}") if board else glife.Topology()
    return replace(cells_of_soup(side), topology=topology, rule=glife.Rule.parse(rule))


def load(engine: GpuEngine, soup: Snapshot) -> None:
    engine.restore(soup)
    engine.prepare(GENERATIONS)


def timed(engine: GpuEngine, generations: int) -> float:
    started = time.perf_counter()
    engine.step(generations)
    return time.perf_counter() - started


def require_exact(engine: GpuEngine, soup: Snapshot, side: int) -> None:
    """Against numpy, in the middle and, where nothing joins, at two corners."""
    load(engine, soup)
    engine.step(CHECKED_AFTER)
    corners = [-48] if soup.topology.bounded else [-48, -side // 2 - 16, side // 2 - 80]
    for corner in corners:
        plane = Snapshot(soup.cells, soup.rule)  # So far from an edge, it makes no difference.
        require_agreement(engine, plane, glife.Rect(corner, corner, 96, 96))


def measured(setup: Setup, engine: GpuEngine, soup: Snapshot, side: int) -> tuple[float, float]:
    """The cell updates a second, and the share of the passes that were dense."""
    require_exact(engine, soup, side)
    before, seconds = replace(engine.pass_counts), []
    for _ in range(setup.rounds):
        load(engine, soup)
        seconds.append(timed(engine, GENERATIONS))
    after = engine.pass_counts
    dense_share = (after.dense - before.dense) / max(after.all - before.all, 1)
    return side**2 * GENERATIONS / statistics.median(seconds), dense_share


def ending(engine: GpuEngine) -> tuple[object, ...]:
    return engine.population, engine.bounds, engine.digest()


def soups(setup: Setup) -> None:
    print(f"10^12 cell updates a second over {GENERATIONS} generations of fresh soup:")
    fragments = [kernel for kernel in setup.kernels if kernel.name == "fragment"]
    for side in setup.sides_for(setup.kernels[0]):
        for name, board in (("plane", ""), ("torus", "T")):
            soup, endings = soup_of(side, board), set()
            with setup.engine() as engine:
                rate, dense_share = measured(setup, engine, soup, side)
                endings.add(ending(engine))
                chosen = engine.kernel.name
            row = f"{side:>6} {name}   {chosen} {rate / 1e12:6.3g}, {dense_share:4.0%} dense"
            if chosen != "fragment" and fragments and side in setup.sides_for(fragments[0]):
                with setup.engine(fragments[0]) as engine:
                    row += f"   fragment {measured(setup, engine, soup, side)[0] / 1e12:6.3g}"
                    endings.add(ending(engine))
            if len(endings) > 1:
                sys.exit(f"the kernels disagree on the {side} {name}")
            print(row)


def scheduling(setup: Setup) -> None:
    """Every job of a fresh torus is awake, so the two differ by just the cost of scheduling."""
    if not setup.shapes:
        print("Dense and scheduled passes are the compute kernel's, which cannot run here.")
        return
    side, endings = setup.sides_for(setup.shapes[0])[-1], set()
    print(f"10^12 cell updates a second on a torus of {side}, by dense runs and by scheduling:")
    for shape in setup.shapes[:2] if setup.quick else setup.shapes:
        rates = []
        for share in (0.0, math.inf):
            with setup.engine(replace(shape, dense_share=share)) as engine:
                rates.append(measured(setup, engine, soup_of(side, "T"), side)[0] / 1e12)
                endings.add(ending(engine))
        if len(endings) > 1:
            sys.exit(f"the kernel ({shape}) disagrees with another, or with itself")
        dense, scheduled = rates
        print(f"{dense:6.3g} {scheduled:6.3g}   {scheduled / dense - 1:+4.0%}   {shape}")


def rules(setup: Setup) -> None:
    side = setup.sides_for(setup.kernels[0])[-1]
    print(f"10^12 cell updates a second on a board of {side}:")
    for rule, board in (("B3/S23", "P"), ("B36/S23", "T"), ("B3678/S34678", "T")):
        with setup.engine() as engine:
            rate, _ = measured(setup, engine, soup_of(side, board, rule), side)
            print(f"{rate / 1e12:6.3g}   {engine.rule}:{engine.topology}")


@contextlib.contextmanager
def waits() -> Iterator[list[tuple[str, float]]]:
    """Notes each read-back and, on a software renderer, each call that does the GPU's work."""
    noted: list[tuple[str, float]] = []

    def noting(kind: str, call):
        def wrapped(*arguments, **options):
            started = time.perf_counter()
            result = call(*arguments, **options)
            noted.append((kind, time.perf_counter() - started))
            return result

        return wrapped

    calls = [("read", Storage, "read"), ("read", Surface, "read")]
    calls += [("work", moderngl.ComputeShader, name) for name in ("run", "run_indirect")]
    with contextlib.ExitStack() as stack:
        for kind, owner, name in calls:
            stack.enter_context(mock.patch.object(owner, name, noting(kind, getattr(owner, name))))
        yield noted


def python(setup: Setup) -> None:
    """With no deadline to cut the batches short."""
    if not setup.shapes:
        print("Python's share is measured for the compute kernel, which cannot run here.")
        return
    side = setup.sides_for(setup.shapes[0])[-1]
    for name, board in (("plane", ""), ("torus", "T")):
        with setup.engine(setup.shapes[0]) as engine:
            started = time.perf_counter()
            load(engine, soup_of(side, board))
            loading = time.perf_counter() - started
            with waits() as noted:
                started = time.perf_counter()
                while engine.generation < GENERATIONS:
                    engine.advance(GENERATIONS - engine.generation, 1e6)
                seconds = time.perf_counter() - started
        waited = sum(time for kind, time in noted if kind == "read" or setup.device.software)
        reads = sum(kind == "read" for kind, _ in noted)
        print(
            f"{side:>6} {name}: loaded in {loading:.2f} s; stepped in {seconds:.4f} s, of which "
            f"Python's own {seconds - waited:.4f} s; {reads} read-backs"
        )


def golly(setup: Setup) -> None:
    if not shutil.which("bgolly"):
        print("The rows beside Golly need bgolly, which comes with it.")
        return
    with tempfile.TemporaryDirectory() as folder:
        for name, least in (("settling", 100), ("acorn", None))[: 1 if setup.quick else 2]:
            work = speed.WORK[name]._replace(least=least)
            speed.compare(name, work, speed.source_in(Path(folder), work), setup.rounds)


def frames(setup: Setup) -> None:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        print("The frames need a display.")
        return
    side = setup.sides_for(setup.kernels[0])[-1]
    command = [sys.executable, Path(__file__).with_name("frames.py"), "--side", str(side)]
    if subprocess.run(command).returncode:
        print("The frames could not be measured.")


def tried_kernels(device: Device) -> list[Kernel]:
    """Make the device's trial afresh. It gives those that passed, the fastest first."""
    print(
        "The trial, in 10^12 cell updates a second: its small soup, its best, and that scheduled:"
    )
    kernels, started = [], time.perf_counter()
    for kernel, result in GpuEngine.chooser(device).retried():
        rates = result.small_rate, result.rate, result.scheduled_rate
        print(result.fault or " ".join(f"{rate / 1e12:8.3g}" for rate in rates), f"  {kernel}")
        if not result.fault:
            kernels.append(with_rates(kernel, result))
    chosen = GpuEngine.chooser(device).choose()
    print(f"In {time.perf_counter() - started:.1f} s it chose {chosen};", end=" ")
    print(f"for few tiles, {chosen.for_few or 'the same'}")
    return sorted(kernels, key=lambda kernel: -kernel.rate)


def main() -> None:
    parts = {
        part.__name__: part for part in (limit, soups, scheduling, rules, python, golly, frames)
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
        setup = Setup(device, tried_kernels(device), arguments.quick)
        for name in arguments.parts or parts:
            print()
            try:
                parts[name](setup)
            except glife.CapacityError as error:
                print(f"The rest of this part does not fit: {error}")


if __name__ == "__main__":
    main()
