"""Catagolue's soups, in batches and as sources."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

import glife
from glife import InputError, Pattern
from glife.core.catagolue_soups import SYMMETRIES, catagolue_soups

KNOWN_SOUPS = [
    line.split()
    for line in Path(__file__).with_name("six_soups.txt").read_text().splitlines()
    if not line.startswith("#")
]


def cells_by_definition(seed, symmetry):
    """Return a soup's live cells, worked out one at a time."""
    number = int.from_bytes(hashlib.sha256(seed.encode()).digest())
    square = {(i % 16, i // 16) for i in range(256) if number >> (255 - i) & 1}
    k = int(symmetry.endswith("4"))
    maps = {
        "C1": lambda x, y: [],
        "C2_": lambda x, y: [(-x - k, -y - k)],
        "C2_2": lambda x, y: [(-x - 1, -y) if seed.startswith("l_") else (-x, -y - 1)],
        "C4_": lambda x, y: [(y, -x - k)],
        "D2_+1": lambda x, y: [(x, -y)],
        "D2_+2": lambda x, y: [(x, -y - 1)],
        "D4_+": lambda x, y: [(x, -y - k), (-x - k, y)],
        "D4_+2": lambda x, y: [(x, -y), (-x - 1, y)],
        "D2_x": lambda x, y: [(y, x)],
        "D4_x": lambda x, y: [(y, x), (-x - k, -y - k)],
        "D8_": lambda x, y: [(y, x), (y, -x - k)],
    }
    images = maps.get(symmetry) or maps[symmetry[:-1]]
    cells = square
    if "x" in symmetry or "8" in symmetry:
        cells = {(x, y) for x, y in square if x >= y}
    if symmetry.startswith("D4_x"):
        cells |= {(y, -x - k) for x, y in square if x <= y}
    while more := {image for cell in cells for image in images(*cell)} - cells:
        cells = cells | more
    return cells


def live_cells(pattern):
    ys, xs = np.nonzero(pattern.to_array())
    return set(zip(xs + pattern.bounds.x, ys + pattern.bounds.y, strict=True))


@pytest.mark.parametrize(("seed", "symmetry", "population", "rle"), KNOWN_SOUPS, ids=range(6))
def test_a_known_soup_comes_out_cell_for_cell(seed, symmetry, population, rle):
    soup = glife.load(f"soup:{symmetry}:{seed}")
    assert soup.population == int(population)
    assert np.array_equal(soup.to_array(), Pattern.parse(rle).to_array())


def test_the_known_seed_gives_its_period_46_oscillator():
    with glife.Universe("soup:C1:n_GcpqZ62YqD3310086454", engine="numpy") as universe:
        universe.step(1000)
        ash = glife.identify(universe.pattern(), engine="numpy")
    assert ash.apgcode == "xp46_033y133zzzckgsxsgkczydciczy4ccy0222"
    # A beehive and a blinker lie beside the oscillator, and a search counts them separately.
    haul = glife.search(5, seed="n_GcpqZ62YqD331008645")
    found = next(found for found in haul.objects if found.period == 46)
    assert (found.kind, found.seeds) == ("oscillator", ("n_GcpqZ62YqD3310086454",))


@pytest.mark.parametrize("symmetry", SYMMETRIES)
def test_every_symmetry_follows_its_definition_alone_and_in_a_batch(symmetry):
    seeds = ["k_a0", "l_a1", "\N{GREEK SMALL LETTER PI}:2 b", "l_a3"]
    batch = catagolue_soups(seeds, symmetry)
    assert batch.dtype == np.uint8
    assert max(batch.shape[1:]) <= 32
    for seed, cells in zip(seeds, batch, strict=True):
        soup = glife.load(f"soup:{symmetry}:{seed}")
        assert live_cells(soup) == cells_by_definition(seed, symmetry)
        assert np.array_equal(soup.to_array(), cropped(cells))
    assert len(catagolue_soups([], symmetry)) == 0


def cropped(cells):
    ys, xs = np.nonzero(cells)
    return cells[ys.min() : ys.max() + 1, xs.min() : xs.max() + 1]


def test_a_soup_takes_a_rule_and_a_board_and_names_itself():
    plain = glife.load("soup:D8_1:k_a1")
    assert glife.load("SOUP:d8_1:k_a1") == plain != glife.load("soup:D8_1:K_A1")
    assert plain.comments == ("soup:D8_1:k_a1",)
    for rule in "B36/S23", "WireWorld", "345/2/4":
        soup = glife.load("soup:D8_1:k_a1", rule=rule)
        assert soup.rule == glife.Rule.parse(rule)
        assert np.array_equal(soup.states(), plain.states())
    assert str(glife.load("soup:C1:k_a1", edges="wrap").topology) == "T16,16"


def test_the_commands_take_a_soup(scratch, command):
    Path("out.rle").touch()
    command("convert soup:C1:k_glife1 out.rle --rule B36/S23")
    assert glife.load("out.rle").population == 127
    assert '"population": 127' in command("run soup:C1:k_glife1 -g 0 --json --engine numpy").out


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("soup:C3:k_a1", {}, "there is no symmetry 'C3'; choose one of C1, C2_1"),
        ("soup:16x16:k_a1", {}, "there is no symmetry '16x16'"),
        ("soup:C1", {}, "needs a seed after its symmetry, as in soup:C1:k_abc17"),
        ("soup:D8_1:", {}, "needs a seed"),
        ("soup:C1:k_a1\n", {}, "cannot be printed"),
        ("soup:C1:k_\udcff", {}, "cannot be printed"),
        pytest.param("soup:C1:" + "k" * 300, {}, "limit of 256 characters", id="long"),
        ("soup:C1:k_a1", {"seed": 4}, "--seed and --density are for soup:WxH"),
        ("soup:C1:k_a1", {"density": 0.3}, "--seed and --density are for soup:WxH"),
    ],
)
def test_a_wrong_soup_is_explained(source, options, message):
    with pytest.raises(InputError, match=message):
        glife.load(source, **options)
