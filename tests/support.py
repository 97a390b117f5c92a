"""What several test files share."""

import io
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import moderngl
import numpy as np
import pytest
from PIL import Image, ImageSequence

from glife import Pattern, Universe
from glife.api import pattern_of, snapshot_of
from glife.core import Snapshot, parse_rule, placement
from glife.engine.reference import ReferenceEngine

ROOT = Path(__file__).resolve().parent.parent
GOLLYS_FOLDER = Path("/usr/share/golly/Patterns/HashLife")
GLIDER = Pattern.parse("bo$2bo$3o!")


def slow_except(cases, *quick):
    """Return the cases as parameters of a test, with all but the `quick` ones marked as slow."""
    assert all(case in cases for case in quick)
    return [
        pytest.param(
            *(case if isinstance(case, tuple) else [case]),
            marks=[] if case in quick else [pytest.mark.slow],
        )
        for case in cases
    ]


def blocks_of(pattern):
    return snapshot_of(pattern).cells.blocks()


def blinker_field(level):
    """A macrocell 2^level cells wide, with a blinker in every square of 8."""
    nodes = (f"{n} {n - 3} {n - 3} {n - 3} {n - 3}\n" for n in range(4, level + 1))
    return Pattern.parse("[M2]\n$$$..***$\n" + "".join(nodes))


def arranged(pattern, *overrides, **named):
    return pattern_of(placement.apply_overrides(snapshot_of(pattern), *overrides, **named))


def noise(rect, seed, density=0.4):
    cells = np.random.default_rng(seed).random((rect.height, rect.width)) < density
    return Pattern.from_array(cells, rect.x, rect.y)


def start(engine, pattern, rule="B3/S23", generation=0):
    parsed, topology = parse_rule(rule)
    engine.restore(
        Snapshot(blocks_of(pattern).clipped(topology.rect), parsed, topology, generation)
    )
    return engine


class Twins:
    """An engine beside the reference. Every call goes to both, and they must then agree."""

    def __init__(self, engine, pattern, rule="B3/S23", generation=0):
        self.engine = start(engine, pattern, rule, generation)
        self.reference = start(ReferenceEngine(), pattern, rule, generation)
        self.check()

    def step(self, *counts):
        for count in counts:
            self.engine.step(count)
            self.reference.step(count)
            self.check()

    def flip(self, pattern):
        for engine in (self.engine, self.reference):
            engine.flip(blocks_of(pattern).clipped(engine.topology.rect))
        self.check()

    def check(self):
        engine, reference = self.engine, self.reference
        assert engine.generation == reference.generation
        assert Pattern(engine.read() ^ reference.read()).cells()[:8].tolist() == []
        assert (engine.population, engine.bounds) == (reference.population, reference.bounds)


def hobble(monkeypatch, slow):
    """One engine makes a generation a call, and dawdles over it."""
    usual = slow.advance

    def advance(self, generations, seconds):
        time.sleep(0.05)
        return usual(self, min(generations, 1), seconds)

    monkeypatch.setattr(slow, "advance", advance)


def step_until_ctrl_c(engine, call):
    """Step a GPU engine, and press Ctrl+C when it has bound its pool that many times."""
    calls = []

    def use(texture, unit=0, use=moderngl.TextureArray.use):
        calls.append(unit)
        if len(calls) == call:
            signal.raise_signal(signal.SIGINT)
        use(texture, unit)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(moderngl.TextureArray, "use", use)
            patch.setattr("glife.engine.protocol.STEP_SLICE_SECONDS", 0.02)
            with pytest.raises(KeyboardInterrupt):
                engine.step(10**6)
    finally:
        signal.signal(signal.SIGINT, handler)


def bgolly(pattern, generations, folder):
    """What Golly makes of a pattern. Its RLE has no position, so only the shape."""
    assert shutil.which("bgolly"), "install golly, or run scripts/test"
    source, result = folder / "in.rle", folder / "out.rle"
    pattern.save(source)
    command = ["bgolly", "-q", "-q", "-m", str(generations), "-o", result, source]
    subprocess.run(command, check=True, capture_output=True)
    lines = result.read_text().splitlines()
    return Pattern.parse("".join(line for line in lines if line[0] not in "#x")).normalised()


def evolved(pattern, generations):
    """By the reference engine."""
    with Universe(pattern, engine="numpy") as universe:
        universe.step(generations)
        return universe.pattern()


def frames_of(path):
    """A GIF's frames as [frame, y, x, rgb], decoded by Pillow."""
    with Image.open(path) as film:
        return np.array([np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(film)])


def glife_command(*arguments):
    return [sys.executable, "-m", "glife", *map(str, arguments)]


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    """Return the bytes of a zip that has these contents, by name."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return file.getvalue()


def write_files(folder, contents):
    """Write these texts or bytes, by their paths below `folder`."""
    for name, content in contents.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
