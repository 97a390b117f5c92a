"""Small files that would take a great deal of memory are refused before they take it."""

import gzip
import io
import struct
import tracemalloc
import zlib

import numpy as np
import pytest

from glife import CapacityError, GlifeError, InputError, Rect, Universe
from glife.formats import read_file
from tests.formats.samples import fixture, read
from tests.support import noise


def macrocell(top, quarters="{0} {0} {0} {0}"):
    nodes = (f"{level} {quarters.format(level - 3)}\n" for level in range(4, top + 1))
    return "[M2]\n*$\n" + "".join(nodes)


def png(width, height):
    data = fixture("glider.png")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def npy(shape):
    about = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), about)
    return file.getvalue()


BOMBS = {
    "a long run": ("x = 1, y = 1\n999999999999o!", "memory budget"),
    "many long runs": ("x = 1, y = 1\n" + "9999999o$" * 9999 + "!", "memory budget"),
    "a far row": ("x = 1, y = 1\n9999999999999999$o!", r"2\^50"),
    "an endless count": ("x = 1, y = 1\n" + "9" * 9999 + "o!", r"2\^50"),
    "counts that add up": ("x = 1, y = 1\n" + "999999999999b" * 9999 + "o!", r"2\^50"),
    "a far position": (f"#CXRLE Pos={2**50},0\nx = 1, y = 1\nbo!", r"2\^50"),
    "a far block": (f"#Life 1.05\n#P {10**19} 0\n*\n", r"2\^50"),
    "a far cell": (f"#Life 1.06\n0 {10**17}\n", r"2\^50"),
    "an mcell run": ("#MCell\n#L 999999999999A\n", "memory budget"),
    "a board": ("x = 1, y = 1, rule = B3/S23:T99999999999\no!", "2,000,000,000"),
    "a deep macrocell": (macrocell(900), r"2\^50"),
    "a far macrocell": (macrocell(200, "{0} 0 0 0"), r"2\^50"),
    "comments": ("#C\n" * 2**21 + "x = 1, y = 1\no!", "# lines"),
    "png": (png(100_000, 100_000), "1 GiB"),
    "a thin png": (png(1, 10**9), "1 GiB"),
    "gif": (fixture("glider.gif")[:6] + b"\xff" * 4 + fixture("glider.gif")[10:], "1 GiB"),
    "bmp": (fixture("glider.bmp")[:18] + b"\0\0\1\0" * 2 + fixture("glider.bmp")[26:], "1 GiB"),
    "npy": (npy((10**6, 10**6)), "1 GiB"),
    "gzip": (gzip.compress(bytes(2**24)) * 65, "1 GiB"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused_before_it_takes_memory(name):
    data, limit = BOMBS[name]
    tracemalloc.start()
    try:
        with pytest.raises(GlifeError, match=f"the file.*{limit}"):
            read(data)
        assert tracemalloc.get_traced_memory()[1] < 2**27
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "text",
    ["o64$" * 2000 + "!", noise(Rect(0, 0, 3000, 3000), 1, 0.01).to_text("mc"), "*\n" * 130_000],
    ids=["rle", "mc", "board"],
)
def test_the_budget_is_the_callers(text):
    assert read(text, memory=2**23).population
    with pytest.raises(CapacityError, match=r"budget of 1\.0 MiB"):
        read(text, memory=2**20)


def test_an_absurd_header_is_only_a_hint():
    pattern = read(f"x = {10**40}, y = {2**51}\no!")
    assert (pattern.population, pattern.extent) == (1, None)


def test_a_file_over_the_limit_is_not_read(tmp_path):
    with (path := tmp_path / "huge.rle").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(InputError, match="1 GiB"):
        read_file(path)


GIANTS = {"a.mc": macrocell(16), "a.rle": "x = 0, y = 0\n" + "65536o64$" * 1024 + "!"}


@pytest.mark.parametrize("source", [*GIANTS, "soup:65536x65536"])
@pytest.mark.parametrize("through", ["the command", "python"])
def test_the_devices_limit_is_checked_before_the_cells_are_made(
    scratch, command, monkeypatch, source, through
):
    """Each has 512 MiB of cells, which the budget allows."""
    for name, text in GIANTS.items():
        (scratch / name).write_text(text)
    monkeypatch.setattr("glife.engine.gpu.store.max_pool_slots", lambda *_: 100_000)
    Universe().close()  # Any trial of kernels is over before the measuring.
    tracemalloc.start()
    try:
        if through == "python":
            with pytest.raises(CapacityError, match="largest textures"):
                Universe(source, engine="gpu", memory="2G")
        else:
            assert "largest textures" in command(f"run {source} --engine gpu --memory 2G", 1).err
        assert tracemalloc.get_traced_memory()[1] < 2**27
    finally:
        tracemalloc.stop()


def test_a_huge_macrocell_is_read_as_it_is_and_refused_only_where_it_must_be_expanded():
    tracemalloc.start()
    try:
        giant = read(macrocell(30))
        assert giant.population == 4**27
        for spell in (giant.cells, giant.to_text):
            with pytest.raises(CapacityError, match=r"memory budget.*\.mc"):
                spell()
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()
