#!/usr/bin/env python3
"""Measure memory and GL objects over 1000 cycles of open, run and close.

Neither should grow. It needs Linux and a display.
"""

import ctypes
import gc
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import glife
from glife.api import snapshot_of
from glife.formats import ReadResult
from glife.gl import Device
from glife.gl.calls import function_loader
from glife.ui import require_display

CYCLES, WARM_UP = 1000, 100


def resident_mib() -> float:
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20


def gl_objects(device: Device) -> list[int]:
    """How many there are of each kind."""
    load, counts = function_loader(device.context), []
    with device:
        for kind in ("Texture", "Buffer", "Framebuffer", "VertexArray", "Program"):
            exists = load(f"Is{kind}", ctypes.c_uint, returns=ctypes.c_ubyte)
            counts.append(sum(map(exists, range(1, 100_000))))
    return counts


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
    from glife.ui.pyglet_backend.editor_window import EditorWindow

    editor_window = EditorWindow((800, 600), None, None)

    def editor_cycle() -> None:
        editor_window.open(ReadResult(snapshot_of(soup)), run=False)
        editor_window.app.editor.tab.engine.step(9)
        editor_window.frame()

    def held() -> str:
        return f"{resident_mib():.0f} MiB, {sum(gl_objects(editor_window.device))} objects"

    watch("Editor", editor_cycle, held)
    editor_window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["GLIFE_HOME"] = home
        main()
