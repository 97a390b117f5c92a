"""The GPU engine against the reference, cell for cell and in place."""

import base64
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glife
from glife import Pattern, Rect, Universe
from glife.core import parse_rule
from glife.core.rules.two_state import HENSEL_SHAPES
from glife.engine.gpu.pool import COLUMNS
from tests.support import GLIDER, Twins, arranged, bgolly, noise, slow_except, start

SIDES = st.sampled_from(
    [1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 270]
)
STEPS = st.lists(st.sampled_from([1, 2, 3, 7, 8, 9, 16, 23, 64, 75]), min_size=1, max_size=4)
SEEDS = st.integers(0, 2**32)
BOARDS = {
    "dead": "P{w},{h}",
    "strip": "P0,{h}",
    "torus": "T{w},{h}",
    "tube": "T{w},0",
    "shifted across": "T{w}+{s},{h}",
    "shifted down": "T{w},{h}-{s}",
    "klein": "K{w}*,{h}",
    "shifted klein across": "K{w}*+1,{h}",
    "shifted klein down": "K{w},{h}*+1",
    "cross": "C{w},{h}",
    "sphere": "S{w}",
}


def random_rule(family, seed):
    rng = np.random.default_rng(seed)

    def counts(least, most):
        return "".join(str(n) for n in range(least, most + 1) if rng.random() < 0.45)

    def shapes(least):
        picked = {
            n: "".join(x for x in HENSEL_SHAPES[n] if rng.random() < 0.4) for n in range(least, 8)
        }
        return "".join(f"{n}{letters}" for n, letters in picked.items() if letters)

    table = rng.integers(0, 2, 512)
    table[0] = seed % 2
    return {
        "life-like": f"B{counts(1, 8)}/S{counts(0, 8)}",
        "B0": f"B0{counts(1, 8)}/S{counts(0, 7)}",
        "B0 and S8": f"B0{counts(1, 8)}/S{counts(0, 7)}8",
        "von Neumann": f"B{counts(0, 4)}/S{counts(0, 4)}V",
        "hexagonal": f"B2{counts(3, 6)}/S{counts(0, 6)}H",
        "isotropic": f"B{shapes(2)}/S{shapes(1)}",
        "MAP": "MAP" + base64.b64encode(np.packbits(table)).decode().rstrip("="),
    }[family]


FAMILIES = ["life-like", "B0", "B0 and S8", "von Neumann", "hexagonal", "isotropic", "MAP"]


def board_noise(rule, seed):
    return noise(parse_rule(rule).topology.rect.intersection(Rect(-140, -140, 280, 280)), seed)


@pytest.mark.parametrize("board", slow_except(BOARDS, "dead", "shifted klein down"))
@settings(max_examples=20)
@given(w=SIDES, h=SIDES, shift=st.integers(1, 300), steps=STEPS, seed=SEEDS)
def test_every_board(gpu, board, w, h, shift, steps, seed):
    rule = "B3/S23:" + BOARDS[board].format(w=w, h=h, s=shift)
    twins = Twins(gpu, board_noise(rule, seed), rule)
    for count in steps:
        twins.step(count)
        twins.flip(noise(Rect(w // 2 - 6, -(h // 2), 9, 9), seed + count))
    twins.step(8)


@pytest.mark.parametrize("seed", slow_except(range(8), 0))
def test_random_life_like_rules_on_the_plane(gpu, seed):
    Twins(gpu, noise(Rect(-30, 100, 60, 50), seed), random_rule("life-like", seed)).step(1, 19, 8)


@pytest.mark.parametrize("board", slow_except(["", ":P300,270", ":T300,270"], ":P300,270"))
@pytest.mark.parametrize(
    "rule", slow_except(["B/S", "B012345678/S012345678", "B/S012345678", "MAP8PDw8A"], "B/S")
)
def test_rules_that_ignore_some_or_all_of_their_cells(gpu, rule, board):
    """A driver drops the inputs that they leave unused."""
    Twins(gpu, noise(Rect(-150, -135, 300, 270), 1), rule + board).step(2, 16)


@pytest.mark.parametrize("rule", ["B026/S1", "B2/S34H:K34*,130"])
def test_a_strobing_rule_and_an_asymmetric_rule_on_a_mirroring_board(gpu, rule):
    Twins(gpu, board_noise(rule, 1), rule, generation=1).step(1, 13, 8)


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_of_rules_on_every_board(gpu, family):
    rng = np.random.default_rng(len(family))
    rule = random_rule(family, len(family))
    for suffix in ["P0,0", *BOARDS.values()]:
        w, h = rng.choice([3, 10, 34, 130], 2)
        text = f"{rule}:{suffix.format(w=w, h=h, s=5)}"
        Twins(gpu, board_noise(text, 1), text, generation=int(w + h) // 2).step(1, 13, 8)


@pytest.mark.parametrize(
    "board",
    slow_except(
        ["P0,0", "P300,260", "T300,260", "T300+90,260", "K300*+1,260", "C300,260", "S270"],
        "P0,0",
        "C300,260",
    ),
)
def test_gliders_cross_every_seam_edge_and_corner(gpu, board):
    gliders = Pattern()
    for turns, (dx, dy) in enumerate([(1, 1), (-1, 1), (-1, -1), (1, -1)]):
        for x, y in [(120, 120), (140, 120), (130, 40), (40, 115)]:
            gliders |= GLIDER.rotated(90 * turns).moved(dx * (x + turns), dy * y)
    Twins(gpu, gliders, f"B3/S23:{board}").step(5, 64, 200, 3)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize(
    "board",
    slow_except(
        ["T600,520", "T600+250,520", "K600,520*", "C600,520", "S520"], "T600+250,520", "S520"
    ),
)
def test_a_lone_glider_wakes_the_far_side_of_a_join(gpu, board, turns):
    x, y = [(245, 245), (-100, 245), (-255, -250), (255, -30)][turns]
    Twins(gpu, GLIDER.rotated(90 * turns).moved(x, y), f"B3/S23:{board}").step(240)


@pytest.mark.parametrize(
    ("name", "generation", "population"), [("r-pentomino", 1103, 116), ("acorn", 5206, 633)]
)
def test_published_populations(gpu, name, generation, population):
    start(gpu, glife.load(name)).step(generation)
    assert gpu.population == population


def test_a_glider_flies_on_in_a_few_tiles(gpu):
    start(gpu, GLIDER).step(40_000)
    assert Pattern(gpu.read()) == GLIDER.moved(10_000, 10_000)
    assert gpu.tile_counts.allocated == COLUMNS  # As small as a pool can be.


def test_gliders_far_apart(gpu):
    far = 10**12
    Twins(gpu, GLIDER.moved(-far // 2, far) | GLIDER.moved(far // 2, -far)).step(1, 100)
    assert gpu.tile_counts.in_use <= 2 * (9 if gpu.kernel.name == "fragment" else 81)


@pytest.mark.parametrize("name", slow_except(["fragment", "compute"], "fragment"))
def test_the_pool_grows_and_shrinks(request, name):
    gpu = request.getfixturevalue(name)
    # Each diehard spreads into the tiles round it, and is gone after 130 generations.
    diehard = Pattern.parse("6bo$2o$bo3b3o!").cells()
    places = 512 * np.mgrid[:30, :30].reshape(2, -1, 1).transpose(1, 2, 0) - 2
    twins = Twins(
        gpu,
        Pattern.from_cells((places + diehard).reshape(-1, 2)[: 7 * 250]) | GLIDER.moved(-900, 0),
    )
    small = gpu.tile_counts.allocated
    twins.flip(Pattern.from_cells((places + diehard).reshape(-1, 2)[7 * 250 :]))
    twins.step(64)
    large = gpu.tile_counts.allocated
    twins.step(80, *[8] * 16)
    assert gpu.population == 5
    assert small < large > gpu.tile_counts.allocated


def test_a_pass_in_slices_can_be_read_edited_and_dropped(gpu):
    dots = Pattern.from_cells(
        [(128 * x + dx, 128 * y) for x in range(30) for y in range(20) for dx in (-1, 0, 1)]
    )
    twins = Twins(gpu, dots | GLIDER.moved(100, 100))
    for _ in range(3):
        assert gpu.advance(8, 0) == 0
        twins.check()
    twins.flip(GLIDER.moved(300, 60))
    calls = 1
    while not gpu.advance(8, 0):
        calls += 1
    assert calls > 3
    twins.reference.step(8)
    twins.check()
    twins.step(1)
    assert gpu.advance(8, 0) == 0
    twins.step(1, 16)


def test_digests_tell_cells_and_places_apart(gpu):
    digests = {
        start(gpu, GLIDER.moved(x, y)).digest() for x in (0, 1, 32, 128) for y in (0, 1, 4, 128)
    }
    assert len(digests) == 16
    blinker = start(gpu, glife.load("blinker").moved(127, 127))
    before = blinker.digest()
    blinker.step(2)
    assert blinker.digest() == before


@pytest.mark.parametrize(
    "name",
    slow_except(["gosper-glider-gun", "breeder", "acorn", "switch-engine"], "gosper-glider-gun"),
)
def test_real_patterns_agree_with_golly(gpu, tmp_path, name):
    pattern = glife.load(name)
    start(gpu, pattern).step(1501)
    assert Pattern(gpu.read()).normalised() == bgolly(pattern, 1501, tmp_path)


@pytest.mark.parametrize(
    "rule",
    [f"B3/S23:{board.format(w=36, h=22, s=5)}" for board in BOARDS.values()]
    + [random_rule(family, len(family)) for family in FAMILIES]
    + ["B03/S23:T36,22", "B03/S23:P36,22", "B2/S34H:K36*,22", "B2/S34H:S36"],
)
def test_each_board_and_family_agrees_with_golly(tmp_path, rule):
    pattern = arranged(replace(noise(Rect(-18, -11, 36, 22), 3), extent=None), rule)
    with Universe(pattern, engine="numpy") as universe:
        universe.step(31)
        assert universe.population
        assert universe.pattern().normalised() == bgolly(pattern, 31, tmp_path)
