#!/usr/bin/env python3
"""Everything that is measured on a real GPU, in one command. It takes a few minutes.

The rows beside Golly need bgolly, and the frames a display. Without them it says so and goes on.
"""

import argparse
import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest import mock

import moderngl
import speed
from common import verdict

import glife
from glife.api import snapshot_of
from glife.core import Snapshot
from glife.engine.gpu import GpuEngine
from glife.engine.gpu.kernels import Kernel
from glife.engine.gpu.trial import chosen_kernel, retried
from glife.engine.selfcheck import require_agreement
from glife.gl import Device, Surface
from glife.gl.storage import Storage

SIDES = 1024, 4096, 16384, 65536
GENERATIONS = 1024
CHECKED_AFTER = 48  # Generations, which numpy can replay.
LONGEST = 3.0  # Seconds for one cell of the table. A slower kernel makes fewer generations.
RELEASED_PYTHON_SECONDS = 0.39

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


def limit(device: Device, _: list[Kernel]) -> None:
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


def soup_of(side: int, edges: str) -> glife.Pattern:
    return glife.load(f"soup:{side}x{side}", seed=1, edges=edges, memory="64G")


def load(engine: GpuEngine, pattern: glife.Pattern) -> None:
    engine.restore(snapshot_of(pattern))
    engine.prepare(GENERATIONS)


def timed(engine: GpuEngine, generations: int) -> float:
    started = time.perf_counter()
    engine.step(generations)
    return time.perf_counter() - started


def require_exact(engine: GpuEngine, soup: glife.Pattern, side: int) -> None:
    """Against numpy, in the middle and, where nothing joins, at two corners."""
    corners = [-48] if soup.topology.bounded else [-48, -side // 2 - 16, side // 2 - 80]
    for corner in corners:
        plane = Snapshot(snapshot_of(soup).cells)  # So far from a join, it makes no difference.
        require_agreement(engine, plane, glife.Rect(corner, corner, 96, 96))


def soups(device: Device, kernels: list[Kernel]) -> None:
    print(f"10^12 cell updates a second over {GENERATIONS} generations of soup (* fewer):")
    print(f"{'':16}" + "".join(f"{number:>9}" for number, _ in enumerate(kernels, 1)))
    for side in SIDES:
        for edges, board in (("infinite", "plane"), ("wrap", "torus")):
            soup, cells, checked, ended = soup_of(side, edges), [], set(), set()
            for kernel in kernels:
                with contextlib.closing(GpuEngine(device, shared=True, kernel=kernel)) as engine:
                    load(engine, soup)
                    seconds = timed(engine, CHECKED_AFTER)
                    require_exact(engine, soup, side)
                    checked.add((engine.population, engine.bounds, engine.digest()))
                    if seconds * GENERATIONS / CHECKED_AFTER > LONGEST:
                        cells.append(f"{side**2 * CHECKED_AFTER / seconds / 1e12:.3g}*")
                        continue
                    trials = []
                    for _ in range(3 if side < SIDES[-1] else 1):
                        load(engine, soup)
                        trials.append(timed(engine, GENERATIONS))
                    ended.add((engine.population, engine.bounds, engine.digest()))
                    cells.append(f"{side**2 * GENERATIONS / statistics.median(trials) / 1e12:.3g}")
            if len(checked) > 1 or len(ended) > 1:
                sys.exit(f"the kernels disagree on the {side} {board}")
            print(f"{side:>6} {board:9}" + "".join(f"{cell:>9}" for cell in cells), flush=True)
    print("All agree with each other on every tile's hash, and with numpy on samples.")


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


def python(device: Device, kernels: list[Kernel]) -> None:
    """With no deadline to cut the batches short."""
    if not (shapes := [kernel for kernel in kernels if kernel.name == "compute"]):
        print("Python's share is measured for the compute kernel, which cannot run here.")
        return
    own, fastest = {}, max(shapes, key=lambda kernel: kernel.rate)
    for side, edges in ((4096, "wrap"), (SIDES[-1], "wrap"), (SIDES[-1], "infinite")):
        soup, trials = soup_of(side, edges), []
        with contextlib.closing(GpuEngine(device, shared=True, kernel=fastest)) as engine:
            for _ in range(1 if device.software else 3):
                load(engine, soup)
                with waits() as noted:
                    started = time.perf_counter()
                    while engine.generation < GENERATIONS:
                        engine.advance(GENERATIONS - engine.generation, 1e6)
                    seconds = time.perf_counter() - started
                waited = sum(time for kind, time in noted if kind == "read" or device.software)
                trials.append((seconds - waited, seconds))
        own[side, edges], seconds = map(statistics.median, zip(*trials, strict=True))
        reads, rate = sum(kind == "read" for kind, _ in noted), side**2 * GENERATIONS / seconds
        print(
            f"{side:>6} {edges:9} {seconds:.4f} s, {rate / 1e12:.3g}e12 a second; Python's own "
            f"{own[side, edges]:.4f} s; {reads} read-backs",
            verdict(reads, most=2) if edges == "wrap" else "",
        )
    share = own[SIDES[-1], "infinite"] / RELEASED_PYTHON_SECONDS
    ratio = own[SIDES[-1], "wrap"] / own[4096, "wrap"]
    print(f"Python's own time against the fragment path's 0.39 s: {share:.3f}", end="   ")
    print(verdict(share, most=0.1))
    print(f"On the large torus against the small: {ratio:.2f}   {verdict(ratio, most=3)}")


def golly(_: Device, __: list[Kernel]) -> None:
    if not shutil.which("bgolly"):
        print("The rows beside Golly need bgolly, which comes with it.")
        return
    with tempfile.TemporaryDirectory() as folder:
        for name, least in (("settling", 100), ("acorn", 1)):
            work = speed.WORK[name]._replace(least=least)
            speed.compare(name, work, speed.source_in(Path(folder), work), rounds=3)


def frames(_: Device, __: list[Kernel]) -> None:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        print("The frames need a display.")
        return
    if subprocess.run([sys.executable, Path(__file__).with_name("frames.py")]).returncode:
        print("The frames could not be measured.")


def main() -> None:
    parts = {part.__name__: part for part in (limit, soups, python, golly, frames)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    names = parser.parse_args().parts or parts
    if unknown := set(names) - set(parts):
        parser.error(f"there is no part {', '.join(unknown)}")
    with contextlib.closing(Device.open()) as device:
        print(f"{device.name}, OpenGL {device.version}")
        verdicts = retried(device, GpuEngine.on_trial)
        right = [verdict for verdict in verdicts if not verdict.fault]
        kernels = [replace(verdict.kernel, rate=verdict.rate) for verdict in right]
        for kernel, fault, *_ in verdicts:
            print(f"  {fault or kernels.index(kernel) + 1}: {kernel}")
        chosen = chosen_kernel(device, GpuEngine.on_trial)
        print(f"The trial chose {chosen}; for few tiles, {chosen.for_few or 'the same'}")
        for name in names:
            print(flush=True)
            try:
                parts[name](device, kernels)
            except glife.CapacityError as error:
                print(f"The rest of this part does not fit: {error}")


if __name__ == "__main__":
    main()
