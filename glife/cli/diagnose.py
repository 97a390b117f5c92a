"""The commands that check and measure this computer: `glife doctor` and `glife bench`.

A *kernel* is one variant of the shader that steps the cells. A *self-check* runs a small soup on an
engine, and compares the result with that of the simple numpy engine.
"""

import contextlib
import math
import statistics
import time
from dataclasses import asdict
from typing import Any

import click
import numpy as np

from glife.cli.options import json_option
from glife.cli.output import print_json
from glife.core import Blocks, Rect, Rule, Snapshot, Topology, parse_rule
from glife.core.limits import format_bytes
from glife.engine import ENGINES, REFERENCE, EngineName, engine_for
from glife.engine.gpu import GpuEngine
from glife.engine.gpu.kernel_checks import run_self_check
from glife.engine.gpu.table import TILE
from glife.engine.reference import check_against_reference
from glife.gl import Device
from glife.recording.video import ffmpeg_version
from glife.sources import random_soup
from glife.system import GlifeError, ResourceError
from glife.ui import open_window_device

_Report = dict[str, Any]  # A JSON object, or a part of one, as `--json` prints it.
_Row = tuple[str, str]  # A label and its value, which make one line of the doctor's text.

# The keys of the doctor's report on one GL device. Each is null until it is known.
_DEVICE_KEYS = (
    "device",  # The device's name.
    "version",  # Its OpenGL version.
    "software",  # Whether it is a software renderer.
    "max_texture",  # The greatest side of a texture, in texels.
    "memory_budget",  # The bytes that the engine may use for cells.
    "max_cells",  # How many cells fit in that budget.
    "kernel",  # The kind of shader in the chosen kernel: "compute" or "fragment".
    "shape",  # A description of the chosen kernel, with its tuning parameters.
    "kernels",  # Each kernel that was tried, with its cell updates a second or its fault.
    "self_check",  # Whether the self-check passed.
)
# The engines that numba compiles, by name, with their rows' labels and their titles in a sentence.
_COMPILED_ENGINES = {"hashlife": ("HashLife", "HashLife"), "cpu": ("CPU engine", "the CPU engine")}
# The side, in cells, of the soup in their self-check, and the generations that it is run for.
_SELF_CHECK_SOUP_SIDE = 96
_SELF_CHECK_GENERATIONS = 100
# It is run under each of these rules that the engine supports, since they need different code.
_SELF_CHECK_RULES = "B3/S23", "R5,C0,M1,S34..58,B34..45,NM:T96,96"

# The sides of the square soups that are timed, in cells.
_BENCH_SOUP_SIDES = (256, 1024, 4096, 16384, 65536)
_BENCH_AREA_RATIO = 16  # Each soup has this many times the cells of the one before.
# The generations in each timed run. They are few enough that no part of the soup settles, so the
# engine can skip no work.
_BENCH_GENERATIONS = 128
_MAX_BENCH_RUN_SECONDS = 6.0  # A soup that would take longer to run once is left out.
# A soup's run is repeated until the total time or the number of runs reaches one of these limits.
_BENCH_SECONDS_PER_SOUP = 1.0
_MAX_BENCH_RUNS_PER_SOUP = 25
# After a soup is timed, three squares of it are compared with the numpy engine's result: one in the
# middle and two at opposite corners. This is their side, in cells.
_CHECKED_SQUARE_SIDE = 96
_CHECKED_SQUARE_OVERHANG = 16  # How far the two corner squares reach outside the soup, in cells.


@click.command("doctor")
@json_option
def doctor_command(as_json: bool) -> None:
    """Check the OpenGL device, HashLife, the CPU engine, ffmpeg and the window.

    It shows the device's limits, and checks those three against the numpy engine.
    """
    report: _Report = dict.fromkeys([*_DEVICE_KEYS, "window"])
    problems: list[str] = []
    try:
        with contextlib.closing(Device.open()) as device:
            report |= _check_device(device, problems)
    except GlifeError as error:
        problems.append(str(error))
    for name in _COMPILED_ENGINES:
        report[name] = _check_compiled_engine(name, problems)
    try:
        report["ffmpeg"] = ffmpeg_version()
    except GlifeError as error:
        report["ffmpeg"] = None
        problems.append(str(error))
    try:
        # On a laptop with two GPUs, the window may be on the other one.
        with open_window_device() as device:
            report["window"] = _check_device(device, problems, earlier_report=report)
        report["display"] = True
        window_status = "available"
    except GlifeError as error:
        report["display"] = False
        window_status = str(error)

    if as_json:
        print_json(report | {"ok": not problems, "problems": problems})
    else:
        for label, value in _report_rows(report, window_status):
            print(f"{label:11} {value}")
    if problems:
        raise ResourceError("\n".join(dict.fromkeys(problems)))


def _check_device(
    device: Device, problems: list[str], earlier_report: _Report | None = None
) -> _Report:
    """Time a device's kernels, run its self-check, and return its report.

    Any error is added to `problems`. If `earlier_report` describes a device with the same name and
    version, that report's timings are reused.
    """
    report: _Report = dict.fromkeys(_DEVICE_KEYS)
    report.update(
        device=device.name,
        version=device.version,
        software=device.is_software,
        max_texture=device.max_texture_side,
        self_check=False,
    )
    try:
        if earlier_report and _is_same_device(earlier_report, report):
            report["kernels"] = earlier_report["kernels"]
        else:
            report["kernels"] = [
                {"name": str(kernel), "rate": result.rate or None, "fault": result.fault}
                for kernel, result in GpuEngine.kernel_chooser(device).iter_fresh_results()
            ]
        with contextlib.closing(GpuEngine(device, shared=True)) as engine:
            report.update(
                kernel=engine.kernel.name,
                shape=str(engine.kernel),
                memory_budget=engine.info.budget,
                max_cells=engine.tile_counts.capacity * TILE**2,
            )
            run_self_check(engine)
        report["self_check"] = True
    except GlifeError as error:
        problems.append(str(error))
    return report


def _is_same_device(one: _Report, other: _Report) -> bool:
    """Return whether two device reports have the same device name and OpenGL version."""
    return one["device"] == other["device"] and one["version"] == other["version"]


def _check_compiled_engine(name: EngineName, problems: list[str]) -> _Report:
    """Compile an engine or load it from numba's cache, check it on a soup, and return its report.

    Any error is added to `problems`.
    """
    _, title = _COMPILED_ENGINES[name]
    report: _Report = {"self_check": False, "cache": None}
    try:
        from glife.system.compiling import cache_status  # It loads numba, which may be broken.

        settings = [parse_rule(text) for text in _SELF_CHECK_RULES]
        supported = [each for each in settings if ENGINES[name].supports(*each)]
        report["self_check"] = all(_agrees_with_numpy(name, *each) for each in supported)
        report["cache"] = asdict(cache_status)
        if not report["self_check"]:
            problems.append(f"{title} gave wrong cells; use --engine gpu, and please report it")
    except GlifeError as error:
        problems.append(str(error))
    except Exception as error:  # numba and LLVM raise many kinds.
        problems.append(
            f"cannot compile {title} ({type(error).__name__}: {error}); install glife again, "
            "or use --engine gpu"
        )
    return report


def _agrees_with_numpy(name: EngineName, rule: Rule, topology: Topology) -> bool:
    """Return whether the named engine and the numpy engine make the same of a small soup."""
    cells = np.random.default_rng(0).integers(0, 2, (_SELF_CHECK_SOUP_SIDE, _SELF_CHECK_SOUP_SIDE))
    corner = -_SELF_CHECK_SOUP_SIDE // 2
    soup = Snapshot(Blocks.from_array(cells, corner, corner), rule, topology)
    results = []
    for each_name in (name, REFERENCE):
        with contextlib.closing(engine_for(soup, name=each_name)) as engine:
            engine.restore(soup)
            engine.step(_SELF_CHECK_GENERATIONS)
            results.append(engine.read())
    return results[0] == results[1]


def _report_rows(report: _Report, window_status: str) -> list[_Row]:
    """Return the doctor's report as text. `window_status` is "available", or why it is not."""
    rows = _device_rows(report) if report["device"] else [("Device", "none")]
    cache = None
    for name, (label, _) in _COMPILED_ENGINES.items():
        rows.append((label, _describe_self_check(report[name])))
        cache = report[name]["cache"] or cache  # They share it, and the last knows of every fault.
    if cache:
        rows.append(("Code cache", _describe_code_cache(cache)))
    rows.append(("Encoder", f"ffmpeg {report['ffmpeg'] or 'is missing'}"))
    window_report = report["window"]
    if not window_report:
        rows.append(("Window", window_status))
    elif _is_same_device(window_report, report):
        outcome = _describe_self_check(window_report)
        rows.append(("Window", f"{window_status}, on the same device; {outcome}"))
    else:
        rows.append(("Window", f"{window_status}, on another device:"))
        rows += _device_rows(window_report)
    return rows


def _device_rows(report: _Report) -> list[_Row]:
    """Return the report on one GL device as text."""
    rows = [
        ("Device", report["device"]),
        ("OpenGL", f"{report['version']}, textures up to {report['max_texture']:,} a side"),
    ]
    max_cells = report["max_cells"]
    if max_cells:
        side = math.isqrt(max_cells) // 1000 * 1000
        rows += [
            ("Budget", f"{format_bytes(report['memory_budget'])}; --memory changes it"),
            ("Capacity", f"{max_cells:,} cells, a soup of about {side:,} x {side:,}"),
            ("Kernel", report["shape"]),
        ]
    for trial in report["kernels"] or ():
        result = trial["fault"] or f"{trial['rate'] / 1e9:,.1f} billion cell updates a second"
        rows.append(("Tried", f"{trial['name']}: {result}"))
    rows.append(("Self-check", _describe_self_check(report)))
    if report["software"]:
        rows.append(("Note", "this is a software renderer; a GPU needs its own driver installed"))
    return rows


def _describe_code_cache(cache: _Report) -> str:
    """Return text that says where numba caches the engines' compiled code, or why it cannot."""
    if cache["write_error"]:
        where = f" in {cache['folder']}" if cache["folder"] else ""
        return (
            f"not kept{where} ({cache['write_error']}), so the code is compiled at every start; "
            "set NUMBA_CACHE_DIR to a folder that can be written"
        )
    repaired = "; it was damaged, and has been written again" if cache["damaged"] else ""
    return f"{cache['folder']}{repaired}"


def _describe_self_check(report: _Report) -> str:
    """Return the text that says whether the self-check in this report passed."""
    return "agrees with numpy" if report["self_check"] else "FAILED"


@click.command("bench")
@json_option
def bench_command(as_json: bool) -> None:
    """Measure the GPU's cell updates a second, on random soups."""
    results: list[_Report] = []
    with contextlib.closing(GpuEngine(Device.open())) as engine:
        device_name = engine.info.device_name
        if not as_json:
            print(f"{device_name}: {_BENCH_GENERATIONS} generations of soup, checked against numpy")
        seconds = 0.0
        for side in _BENCH_SOUP_SIDES:
            tiles = (side // TILE + 2) ** 2  # The soup spreads into a ring of tiles round it.
            if (
                tiles > engine.tile_counts.capacity
                or _BENCH_AREA_RATIO * seconds > _MAX_BENCH_RUN_SECONDS
            ):
                break
            seconds = _time_soup(engine, side)
            rate = side**2 * _BENCH_GENERATIONS / seconds
            results.append(
                {
                    "size": [side, side],
                    "generations": _BENCH_GENERATIONS,
                    "seconds": round(seconds, 6),
                    "cell_updates_per_second": round(rate),
                }
            )
            if not as_json:
                print(f"{side:>7} x {side:<7}{rate / 1e9:>10,.1f} billion cell updates a second")
        if as_json:
            print_json({"device": device_name, "results": results})


def _time_soup(engine: GpuEngine, side: int) -> float:
    """Return the median seconds to run a soup of `side` x `side` cells, and verify the result."""
    soup = random_soup(side, side, seed=1).pattern
    timings: list[float] = []
    while sum(timings) < _BENCH_SECONDS_PER_SOUP and len(timings) < _MAX_BENCH_RUNS_PER_SOUP:
        engine.restore(soup)
        engine.precompile(_BENCH_GENERATIONS)
        started = time.perf_counter()
        engine.step(_BENCH_GENERATIONS)
        timings.append(time.perf_counter() - started)
    top_left = -side // 2 - _CHECKED_SQUARE_OVERHANG
    middle = -_CHECKED_SQUARE_SIDE // 2
    bottom_right = side // 2 + _CHECKED_SQUARE_OVERHANG - _CHECKED_SQUARE_SIDE
    for start in (top_left, middle, bottom_right):
        square = Rect(start, start, _CHECKED_SQUARE_SIDE, _CHECKED_SQUARE_SIDE)
        check_against_reference(engine, soup, square)
    return statistics.median(timings)
