import contextlib
import math
from dataclasses import asdict
from typing import Any

import click
import numpy as np

from glife.cli.options import json_option
from glife.cli.output import print_json
from glife.core import Blocks, Snapshot
from glife.core.limits import format_bytes
from glife.engine import engine_for
from glife.engine.gpu import GpuEngine
from glife.engine.gpu.kernel_trials import self_check
from glife.engine.gpu.table import TILE
from glife.gl import Device
from glife.recording.video import ffmpeg_version
from glife.system import GlifeError, ResourceError
from glife.ui import window_device

_ABOUT_A_DEVICE = (
    *("device", "version", "software", "max_texture", "memory_budget", "max_cells"),
    *("kernel", "shape", "kernels", "self_check"),
)
_SOUP_SIDE, _SOUP_GENERATIONS = 96, 100


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """Show the GL device and its limits; check it and HashLife against numpy."""
    report: dict[str, Any] = dict.fromkeys([*_ABOUT_A_DEVICE, "window"])
    problems: list[str] = []
    try:
        with contextlib.closing(Device.open()) as device:
            report |= _examined(device, problems)
    except GlifeError as error:
        problems.append(str(error))
    report["hashlife"] = _hashlife_examined(problems)
    try:
        report["ffmpeg"] = ffmpeg_version()
    except GlifeError as error:
        report["ffmpeg"] = None
        problems.append(str(error))
    try:
        # On a laptop with two GPUs, the window may be on the other one.
        with window_device() as device:
            report["window"] = _examined(device, problems, tried=report)
        report["display"], window = True, "available"
    except GlifeError as error:
        report["display"], window = False, str(error)

    if as_json:
        print_json(report | {"ok": not problems, "problems": problems})
    else:
        for label, value in _lines(report, window):
            print(f"{label:11} {value}")
    if problems:
        raise ResourceError("\n".join(dict.fromkeys(problems)))


def _examined(
    device: Device, problems: list[str], tried: dict[str, Any] | None = None
) -> dict[str, Any]:
    """A device that has just been `tried` under the same name needs only the self-check."""
    report: dict[str, Any] = dict.fromkeys(_ABOUT_A_DEVICE)
    report.update(device=device.name, version=device.version, software=device.software)
    report.update(max_texture=device.max_side, self_check=False)
    try:
        if tried and (tried["device"], tried["version"]) == (device.name, device.version):
            report["kernels"] = tried["kernels"]
        else:
            report["kernels"] = [
                {"name": str(kernel), "rate": result.rate or None, "fault": result.fault}
                for kernel, result in GpuEngine.chooser(device).retried()
            ]
        with contextlib.closing(GpuEngine(device, shared=True)) as engine:
            report.update(kernel=engine.kernel.name, shape=str(engine.kernel))
            report.update(
                memory_budget=engine.info.budget, max_cells=engine.tiles.allowed * TILE**2
            )
            self_check(engine)
        report["self_check"] = True
    except GlifeError as error:
        problems.append(str(error))
    return report


def _hashlife_examined(problems: list[str]) -> dict[str, Any]:
    """Compile HashLife or load it from numba's cache, and run a soup on it."""
    report: dict[str, Any] = {"self_check": False, "cache": None}
    try:
        from glife.system.compiling import cache_status  # It loads numba, which may be broken.

        report["self_check"] = _hashlife_agrees()
        report["cache"] = asdict(cache_status)
        if not report["self_check"]:
            problems.append("HashLife gave wrong cells; use --engine gpu, and please report it")
    except GlifeError as error:
        problems.append(str(error))
    except Exception as error:  # numba and LLVM raise many kinds.
        problems.append(
            f"cannot compile HashLife ({type(error).__name__}: {error}); install glife again, "
            "or use --engine gpu"
        )
    return report


def _hashlife_agrees() -> bool:
    noise = np.random.default_rng(0).integers(0, 2, (_SOUP_SIDE, _SOUP_SIDE))
    soup = Snapshot(Blocks.from_array(noise))
    results = []
    for name in ("hashlife", "numpy"):
        with contextlib.closing(engine_for(soup, name=name)) as engine:
            engine.restore(soup)
            engine.step(_SOUP_GENERATIONS)
            results.append(engine.read())
    return results[0] == results[1]


def _lines(report: dict[str, Any], window: str) -> list[tuple[str, str]]:
    lines = _device_lines(report) if report["device"] else [("Device", "none")]
    lines.append(("HashLife", _outcome(report["hashlife"])))
    if cache := report["hashlife"]["cache"]:
        lines.append(("Its cache", _cache_in_words(cache)))
    lines.append(("Encoder", f"ffmpeg {report['ffmpeg'] or 'is missing'}"))
    if not (its := report["window"]):
        return [*lines, ("Window", window)]
    if (its["device"], its["version"]) == (report["device"], report["version"]):
        return [*lines, ("Window", f"{window}, on the same device; {_outcome(its)}")]
    return [*lines, ("Window", f"{window}, on another device:"), *_device_lines(its)]


def _device_lines(report: dict[str, Any]) -> list[tuple[str, str]]:
    lines = [
        ("Device", report["device"]),
        ("OpenGL", f"{report['version']}, textures up to {report['max_texture']:,} a side"),
    ]
    if cells := report["max_cells"]:
        side = math.isqrt(cells) // 1000 * 1000
        lines += [
            ("Budget", f"{format_bytes(report['memory_budget'])}; --memory changes it"),
            ("Room for", f"{cells:,} cells, a soup of about {side:,} x {side:,}"),
            ("Kernel", report["shape"]),
        ]
    for trial in report["kernels"] or ():
        result = trial["fault"] or f"{trial['rate'] / 1e9:,.1f} billion cell updates a second"
        lines.append(("Tried", f"{trial['name']}: {result}"))
    lines.append(("Self-check", _outcome(report)))
    if report["software"]:
        lines.append(("Note", "this is a software renderer; a GPU needs its own driver installed"))
    return lines


def _cache_in_words(cache: dict[str, Any]) -> str:
    if cache["write_error"]:
        where = f" in {cache['folder']}" if cache["folder"] else ""
        return (
            f"not kept{where} ({cache['write_error']}), so HashLife is compiled at every start; "
            "set NUMBA_CACHE_DIR to a folder that can be written"
        )
    repaired = "; it was damaged, and has been written again" if cache["damaged"] else ""
    return f"{cache['folder']}{repaired}"


def _outcome(report: dict[str, Any]) -> str:
    return "agrees with numpy" if report["self_check"] else "FAILED"
