"""Choosing a device's kernel by trial: the fastest of those that agree with the reference.

The verdicts are remembered for each device, driver and set of shaders.
"""

import contextlib
import functools
import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, get_args

import platformdirs

from glife.core import Rect
from glife.engine.gpu.kernels import COMPUTE_SHAPES, FRAGMENT, Kernel, KernelName
from glife.engine.protocol import Engine, WrongCellsError
from glife.engine.selfcheck import quick_check
from glife.gl import Device, Surface
from glife.gl.shader import CompileError
from glife.sources import random_soup
from glife.system import (
    CapacityError,
    GlifeError,
    InputError,
    ResourceError,
    data_folder,
    notice,
    quoted,
    replacing,
)

VERSION = 1

_SIDES = (1024, 4096, 16384)  # A large card needs a large soup to show what it can do.
_GENERATIONS = 128
_LONG_ENOUGH = 0.015  # Seconds.


EngineMaker = Callable[[Device, Kernel], Engine]


class Verdict(NamedTuple):
    kernel: Kernel
    fault: str | None = None
    small_rate: int = 0  # Cell updates a second, on the smallest soup and on the best.
    rate: int = 0


_verdicts: dict[str, dict[str, Verdict]] = {}  # Of this process, by device and by kernel.


def chosen_kernel(device: Device, make: EngineMaker) -> Kernel:
    """It tries only the kernels that it has no verdict on."""
    known = _verdicts.get(name := _name_of(device)) or _verdicts.setdefault(name, _stored(name))
    found = []
    for kernel in _candidates(device):
        if str(kernel) not in known:
            known[str(kernel)] = verdict = _try(device, kernel, make)
            if verdict.fault:
                notice(f"on {device.name}, the kernel ({kernel}) {verdict.fault}, so is set aside")
            _store(name, known)
        found.append(known[str(kernel)])
        if device.software and not found[-1].fault:
            break  # The first is several times the fastest there, and compiling is slow.
    if right := [verdict for verdict in found if not verdict.fault]:
        return fastest_of(right)
    cure = "unset GLIFE_KERNEL" if _wanted() else "use --engine numpy"
    raise ResourceError(
        f"on {device.name}, the {found[-1].kernel.name} kernel {found[-1].fault}; {cure} or update "
        "the graphics driver, and please report what `glife doctor` prints"
    )


def fastest_of(right: list[Verdict]) -> Kernel:
    best = max(right, key=lambda verdict: verdict.rate)
    shapes = [verdict for verdict in right if verdict.kernel.name == best.kernel.name]
    nimblest = max(shapes, key=lambda verdict: verdict.small_rate)
    for_few = nimblest.kernel if nimblest.small_rate > 1.05 * best.small_rate else None
    return replace(best.kernel, rate=best.rate, for_few=for_few)


def retried(device: Device, make: EngineMaker) -> list[Verdict]:
    """Fresh verdicts on all the kernels that the device can run, which replace the old ones."""
    verdicts = [_try(device, kernel, make) for kernel in kernels_for(device)]
    name = _name_of(device)
    _verdicts[name] = {str(verdict.kernel): verdict for verdict in verdicts}
    _store(name, _verdicts[name])
    return verdicts


def kernels_for(device: Device) -> list[Kernel]:
    return [FRAGMENT, *(COMPUTE_SHAPES if device.can_compute else ())]


def _wanted() -> str:
    wanted = os.environ.get("GLIFE_KERNEL", "").strip().lower()
    if wanted and wanted not in get_args(KernelName):
        raise InputError(f"GLIFE_KERNEL is fragment or compute, not {quoted(wanted)}")
    return wanted


def _candidates(device: Device) -> list[Kernel]:
    if kernels := [kernel for kernel in kernels_for(device) if _wanted() in ("", kernel.name)]:
        return kernels
    raise ResourceError(
        f"the compute kernel needs OpenGL 4.3, and {device.name} has {device.version}; "
        "unset GLIFE_KERNEL"
    )


def _try(device: Device, kernel: Kernel, make: EngineMaker) -> Verdict:
    with contextlib.closing(make(device, kernel)) as engine:
        try:
            quick_check(engine, joins=kernel.name == "compute")
            if kernel.name == "compute":
                _check_counts(device, engine)
            rates = [*map(round, _rates(engine))]
            return Verdict(kernel, None, rates[0], max(rates))
        except WrongCellsError:
            return Verdict(kernel, "gave wrong cells")
        except CompileError:
            return Verdict(kernel, "did not compile")


def _check_counts(device: Device, engine: Engine) -> None:
    """Drawing from afar has compute shaders of its own, for parts of tiles and for whole ones."""
    with device, contextlib.ExitStack() as stack:
        densities, counts = engine.densities(), Surface(device, 1, "f4")
        stack.callback(densities.release)
        stack.callback(counts.release)
        for level in (6, 7):
            densities.count(counts, level, Rect(-4, -4, 8, 8), None, None)
            if counts.read(8, 8).sum() != engine.population:
                raise WrongCellsError(device.name)


def _rates(engine: Engine) -> Iterator[float]:
    for side in _SIDES:
        soup = random_soup(side, side, seed=1).pattern
        try:
            engine.restore(soup)
            generations = _GENERATIONS
            engine.step(generations)  # The first also adds tiles.
            seconds = _timed(engine, generations)
            if seconds < _LONG_ENOUGH / 4:  # Then the wait for the result would be much of it.
                generations *= 4
                seconds = min(_timed(engine, generations) for _ in range(3))
        except CapacityError:
            if side == _SIDES[0]:
                raise
            return
        yield side**2 * generations / seconds
        if seconds >= _LONG_ENOUGH:
            return


def _timed(engine: Engine, generations: int) -> float:
    started = time.perf_counter()
    engine.step(generations)
    return time.perf_counter() - started


def _name_of(device: Device) -> str:
    return f"{device.name}; {device.version}; {_shaders_digest()}"


@functools.cache
def _shaders_digest() -> str:
    files = sorted(path for path in data_folder("shaders").rglob("*") if path.is_file())
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def _file() -> Path:
    folder = os.environ.get("GLIFE_HOME") or platformdirs.user_cache_dir("glife", False)
    return Path(folder, "kernels.json")


def _devices() -> dict[str, object]:
    """A file that cannot be used only costs another trial."""
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        if (stored := json.loads(_file().read_bytes()))["version"] == VERSION:
            return dict(stored["devices"])
    return {}


def _stored(name: str) -> dict[str, Verdict]:
    """Each kernel has its two rates, or else the words for its fault."""
    results, verdicts = _devices().get(name), {}
    for kernel in (FRAGMENT, *COMPUTE_SHAPES):
        match results.get(str(kernel)) if isinstance(results, dict) else None:
            case str(fault) if fault:
                verdicts[str(kernel)] = Verdict(kernel, fault)
            case [int(small_rate), int(rate)] if 0 < small_rate <= rate < 2**63:
                verdicts[str(kernel)] = Verdict(kernel, None, small_rate, rate)
    return verdicts


def _store(name: str, verdicts: dict[str, Verdict]) -> None:
    results = {label: fault or rates for label, (_, fault, *rates) in verdicts.items()}
    text = json.dumps({"version": VERSION, "devices": _devices() | {name: results}}, indent=2)
    with contextlib.suppress(GlifeError, OSError):
        _file().parent.mkdir(parents=True, exist_ok=True)
        with replacing(_file()) as temporary:
            temporary.write_text(text, encoding="ascii")
