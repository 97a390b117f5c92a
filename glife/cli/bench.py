import contextlib
import statistics
import time
from typing import Any

import click

from glife.cli.options import json_option
from glife.cli.output import print_json
from glife.core import Rect
from glife.engine.gpu import GpuEngine
from glife.engine.gpu.table import TILE
from glife.engine.selfcheck import require_agreement
from glife.gl import Device
from glife.sources import random_soup

_SIDES = (256, 1024, 4096, 16384, 65536)
_GENERATIONS = 128  # A soup this young has no tile asleep.
_LONGEST_TRIAL = 6.0  # Seconds. A size that would take longer is left out.


@click.command("bench")
@json_option
def command(as_json: bool) -> None:
    """Measure this device's cell updates a second, on live soup."""
    results: list[dict[str, Any]] = []
    with contextlib.closing(GpuEngine(Device.open())) as engine:
        if not as_json:
            device_name = engine.info.device_name
            print(f"{device_name}: {_GENERATIONS} generations of soup, checked against numpy")
        for side in _SIDES:
            too_large = (side // TILE + 2) ** 2 > engine.tiles.allowed
            if too_large or (results and 16 * results[-1]["seconds"] > _LONGEST_TRIAL):
                break
            seconds = _measure(engine, side)
            rate = side**2 * _GENERATIONS / seconds
            results.append(
                {
                    "size": [side, side],
                    "generations": _GENERATIONS,
                    "seconds": round(seconds, 6),
                    "cell_updates_per_second": round(rate),
                }
            )
            if not as_json:
                print(f"{side:>7} x {side:<7}{rate / 1e9:>10,.1f} billion cell updates a second")
        if as_json:
            print_json({"device": engine.info.device_name, "results": results})


def _measure(engine: GpuEngine, side: int) -> float:
    """The median of as many trials as fit in a second."""
    pattern, trials = random_soup(side, side, seed=1).pattern, list[float]()
    while sum(trials) < 1 and len(trials) < 25:
        engine.restore(pattern)
        engine.prepare(_GENERATIONS)
        started = time.perf_counter()
        engine.step(_GENERATIONS)
        trials.append(time.perf_counter() - started)
    for corner in (-side // 2 - 16, -48, side // 2 - 80):
        require_agreement(engine, pattern, Rect(corner, corner, 96, 96))
    return statistics.median(trials)
