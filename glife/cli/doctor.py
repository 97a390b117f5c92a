import contextlib
import math
from typing import Any

import click

from glife.cli.options import json_option
from glife.cli.output import print_json
from glife.core.errors import GlifeError, ResourceError
from glife.core.limits import format_bytes
from glife.engine.gpu.store import Room
from glife.engine.gpu.table import TILE
from glife.engine.selfcheck import self_check
from glife.gl.device import Device
from glife.recording.films import ffmpeg_version
from glife.ui import require_display


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """Show the GL device and its limits, and check it against numpy."""
    report: dict[str, Any] = dict.fromkeys(
        ["device", "version", "software", "max_texture", "memory_budget", "max_cells", "self_check"]
    )
    problems = []
    try:
        with contextlib.closing(Device.open()) as device:
            room = Room(device, None)
            report.update(device=device.name, version=device.version, software=device.software)
            report.update(max_texture=device.max_side, memory_budget=room.budget)
            report.update(max_cells=room.tiles * TILE**2, self_check=False)
            self_check(device)
            report["self_check"] = True
    except GlifeError as error:
        problems.append(str(error))
    try:
        report["ffmpeg"] = ffmpeg_version()
    except GlifeError as error:
        report["ffmpeg"] = None
        problems.append(str(error))
    try:
        require_display()
        report["display"], window = True, "available"
    except GlifeError as error:
        report["display"], window = False, str(error)

    if as_json:
        print_json(report | {"ok": not problems, "problems": problems})
    else:
        for label, value in _lines(report, window):
            print(f"{label:11} {value}")
    if problems:
        raise ResourceError("\n".join(problems))


def _lines(report: dict[str, Any], window: str) -> list[tuple[str, str]]:
    lines = [("Device", report["device"] or "none")]
    if cells := report["max_cells"]:
        side = math.isqrt(cells) // 1000 * 1000
        lines += [
            ("OpenGL", f"{report['version']}, textures up to {report['max_texture']:,} a side"),
            ("Budget", f"{format_bytes(report['memory_budget'])}; --memory changes it"),
            ("Room for", f"{cells:,} cells, a soup of about {side:,} x {side:,}"),
            ("Self-check", "agrees with numpy" if report["self_check"] else "FAILED"),
        ]
    if report["software"]:
        lines.append(("Note", "this is a software renderer; a GPU needs its own driver installed"))
    return [*lines, ("Encoder", f"ffmpeg {report['ffmpeg'] or 'is missing'}"), ("Window", window)]
