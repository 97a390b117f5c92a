#!/usr/bin/env python3
"""Memory and GL objects over 1000 cycles of open, run and close. It needs Linux and a display."""

import ctypes
import gc
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import glife
from glife.editor.commands import files
from glife.gl.calls import loader
from glife.gl.device import Device
from glife.ui import require_display

CYCLES, WARM_UP = 1000, 100


def resident_mib() -> float:
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20


def gl_objects(device: Device) -> int:
    load, count = loader(device.context), 0
    for kind in ("Texture", "Buffer", "Framebuffer", "VertexArray", "Program"):
        exists = load(f"Is{kind}", ctypes.c_uint, returns=ctypes.c_ubyte)
        count += sum(map(exists, range(1, 100_000)))
    return count


def watch(name: str, cycle: Callable[[], None], measure: Callable[[], str]) -> None:
    marks = []
    for count in (WARM_UP, CYCLES // 2, CYCLES // 2):
        for _ in range(count):
            cycle()
        marks.append(measure())
    print(f"{name}, after 0, {CYCLES // 2} and {CYCLES} cycles: {'; '.join(marks)}")


def main() -> None:
    soup = glife.soup(200, 200, seed=1)

    def universe_cycle() -> None:
        with glife.Universe(soup, engine="gpu") as universe:
            universe.step(9)

    watch("Universe", universe_cycle, lambda: f"{resident_mib():.0f} MiB")

    require_display()
    from glife.ui.application import Application

    application = Application((800, 600), None, None)

    def editor_cycle() -> None:
        application.open(files.loaded(lambda: soup), run=False)
        application.editor.engine.step(9)
        application.frame()

    device = application.editor.engine.gl
    watch("Editor", editor_cycle, lambda: f"{resident_mib():.0f} MiB, {gl_objects(device)} objects")
    application.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["GLIFE_HOME"] = home
        main()
