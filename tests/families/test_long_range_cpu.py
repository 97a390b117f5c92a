"""Larger than Life, HROT and cyclic rules on the CPU engine, against the reference and bgolly."""

import contextlib
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import glife
from glife import Pattern, Rect
from glife.api import pattern_of, snapshot_of
from glife.core import Snapshot, expand, family_of, parse_rule, xor_states
from glife.core.limits import MAX_COORDINATE
from glife.core.rules.long_range import LongRangeFamily
from glife.engine import engine_for
from glife.engine.cpu import CpuEngine, stepper
from glife.engine.cpu.long_range import passes
from glife.engine.cpu.long_range.loading import load_plan
from glife.engine.cpu.long_range.plan import make_plan
from glife.engine.densities import NumpyDensities
from glife.engine.gpu import GpuEngine
from glife.engine.reference import ReferenceEngine
from glife.engine.reference_steps import long_range_counts
from tests import support
from tests.support import noise, slow_except
from tests.test_cpu import Picture

BOSCO = "R5,C0,M1,S34..58,B34..45,NM"
LIFE = "R1,C2,S2-3,B3,NW111101111"  # Life, spelt so that it is a long-range rule.
# A bug of Bosco's rule, which flies 4 cells east in 5 generations.
BUG = Pattern.parse("4b3o$4b4o$3b7o$2b2o2b5o$bo5b5o$2o6b4o$bo5b5o$2b2o2b5o$3b7o$4b4o$4b3o!")
BLOCK = Pattern.parse("2o$2o!")
BLINKER = Pattern.parse("3o!")
LETTERS = "MNC2BD+X*#HA3LG@W"


@pytest.fixture
def cpu(new_cpu):
    return new_cpu()


def start(engine, pattern, rule, generation=0):
    parsed, topology = parse_rule(rule)
    assert isinstance(family_of(parsed), LongRangeFamily)
    cells = expand(snapshot_of(pattern).cells).clipped(topology.rect)
    engine.restore(Snapshot(cells, parsed, topology, generation))
    return engine


def cells_of(engine):
    return pattern_of(engine.save())


class Twins(support.Twins):
    """An engine beside the reference, with any number of states."""

    def __init__(self, engine, pattern, rule, generation=0):
        self.engine = start(engine, pattern, rule, generation)
        self.reference = start(ReferenceEngine(), pattern, rule, generation)

    def check(self):
        engine, reference = self.engine, self.reference
        assert engine.generation == reference.generation
        assert not xor_states([engine.read(), reference.read()]).population
        assert (engine.population, engine.bounds) == (reference.population, reference.bounds)


def hex_digits(rng, count):
    return "".join(rng.choice(list("0123456789abcdef"), count))


def random_neighbourhood(rng, letter, cell_range, states):
    grid = rng.choice(["", "L"])
    if letter == "@":
        return f"N@{hex_digits(rng, cell_range * (cell_range + 1))}{grid}"
    if letter != "W":
        return f"N{letter}"
    # Most weights are positive, since a negative count matches nothing.
    side = 2 * cell_range + 1
    codes = rng.choice([*range(128), *range(128, 150)], side * side)
    state_weights = rng.choice(["", f",0f{hex_digits(rng, states - 2)}"])
    return f"NW{bytes(codes.tolist()).hex()}{state_weights}{grid}"


def random_states(rng, rect, states):
    """Return a soup in which state 1 is common, and every other state appears."""
    cells = rng.integers(0, states, (rect.height, rect.width))
    cells = np.where(rng.random(cells.shape) < 0.8, rng.random(cells.shape) < 0.5, cells)
    return Pattern.from_states(cells, "/2/256").moved(rect.x, rect.y)


def random_rule(rng, letter, cell_range, states, *, has_b0=False, alternates=False, soup=None):
    """Return a rule whose lists cut finely through a soup's counts, so that any miscount shows."""
    neighbourhood = random_neighbourhood(rng, letter, cell_range, states)
    head = f"R{cell_range},C{states}"
    family = family_of(parse_rule(f"{head},S,B,{neighbourhood}")[0])
    side = 2 * family.reach + 20
    if soup is None:
        cells = random_states(rng, Rect(0, 0, side, side), states).states()
    else:
        cells = np.pad(soup.states(), family.reach, "wrap")
    highest = family.neighbourhood.max_count
    typical = long_range_counts(cells, family, (0, 0)).clip(1, highest).ravel()

    def counts():
        ends = np.sort([*rng.choice(typical, 6), *rng.integers(1, typical.max() + 1, 6)])
        return ",".join(f"{low}-{high}" for low, high in ends.reshape(-1, 2))

    def name():
        full = f",{highest}" if has_b0 and rng.random() < 0.5 else ""
        return f"{head},S{counts()}{full},B{'0,' * has_b0}{counts()},{neighbourhood}"

    return f"{name()}|{name()}" if alternates else name()


def random_board(rng, kind, cell_range):
    """Return a board's suffix, with sides from the shortest to several groups of tiles."""
    if not kind:
        return ""
    width, height = rng.permutation([rng.choice([0, 1, 37]), rng.integers(230, 300)])
    return f":{kind}{2 * cell_range + width},{2 * cell_range + height}"


def soup_for(rng, rule):
    """Return a soup that fills the rule's board, or else lies across several tiles."""
    parsed, topology = parse_rule(rule)
    rect = topology.rect if topology.bounded else Rect(*rng.integers(-300, 50, 2).tolist(), 260, 70)
    return random_states(rng, rect, parsed.states)


@pytest.mark.parametrize("seed", slow_except([0, 1, 2, 3], 0))
@pytest.mark.parametrize("letter", LETTERS)
def test_random_rules_of_each_neighbourhood_on_each_board(cpu, letter, seed):
    rng = np.random.default_rng([seed, ord(letter)])
    variants = [(2, {}), (2, {"has_b0": True}), (3, {"alternates": True}), (21, {})]
    populations = []
    for kind, number in zip(["", "P", "T", "T"], rng.permutation(4), strict=True):
        states, options = variants[number]
        cell_range = int(rng.integers(2, 16))
        rule = random_rule(rng, letter, cell_range, states, **options)
        rule += random_board(rng, kind, cell_range)
        twins = Twins(cpu, soup_for(rng, rule), rule, generation=int(rng.integers(2)))
        twins.step(1)
        populations.append(cpu.population)
        twins.step(3)
    assert np.count_nonzero(populations) >= 3


@pytest.mark.parametrize(
    ("letter", "cell_range", "board"),
    slow_except(
        [
            ("M", 64, ""),
            ("M", 130, ":T260,333"),
            ("M", 500, ":T1000,1001"),
            ("M", 500, ""),
            ("N", 190, ":P400,390"),
            ("C", 70, ":T140,700"),
            ("C", 500, ":P1000,1000"),
            ("B", 190, ""),
            ("H", 150, ":T301,300"),
            ("*", 100, ""),
            ("L", 49, ":T99,301"),
            ("L", 250, ":T501,500"),
            ("G", 50, ":T130,100"),
            ("@", 52, ""),
            ("W", 50, ":T100,120"),
        ],
        ("M", 64, ""),
        ("M", 130, ":T260,333"),
        ("C", 70, ":T140,700"),
        ("L", 49, ":T99,301"),
        ("G", 50, ":T130,100"),
    ),
)
def test_a_range_greater_than_a_tile(cpu, letter, cell_range, board):
    rng = np.random.default_rng(cell_range)
    side = 2 * cell_range
    rect = parse_rule(f"Life{board}")[1].rect if board else Rect(-9, 5, side, side)
    soup = random_states(rng, rect, 3)
    rule = random_rule(rng, letter, cell_range, 3, soup=soup) + board
    twins = Twins(cpu, soup, rule)
    twins.step(1)
    assert (cells_of(cpu).states() == 1).any()
    twins.step(2)


@pytest.mark.parametrize(
    "rule",
    [
        "R1,C2,S2-9,B3-5,NW111101111,21",  # Empty space has a count, and live cells lower it.
        "R1,C3,S1-30,B13-16,NW121202121,103",
        "R1,C3,S0,B,NW111111111,000",  # No state has any weight.
        "R1,C3,S0,B,NW000000000",
        "R2,C256,S3-9,B4-7",
        "R3,C0,M1,S0..49,B1..49,NM",  # It grows at the speed of light.
        "R2,C2,S,B",
    ],
)
def test_unusual_weights_and_conditions(cpu, rule):
    rng = np.random.default_rng(1)
    Twins(cpu, soup_for(rng, rule), rule).step(1, 2, 9)


def every_second_count(first, last):
    return ",".join(map(str, range(first, last + 1, 2)))


def replicator(cell_range):
    odd = every_second_count(1, (2 * cell_range + 1) ** 2 - 1)
    return f"R{cell_range},C2,S{odd},B{odd}"


ODD = every_second_count(1, 139)
EVEN = every_second_count(2, 140)
MANY_COUNTS = {
    "square": replicator(6),
    "wide counts": replicator(130) + ":T260,261",
    "B0": f"R6,C2,S{ODD},B0,{EVEN}:T99,70",
    "alternating": f"R7,C3,S{ODD},B{ODD},NC|R7,C3,S{EVEN},B5-9,NC",
    "negative weights": f"R1,C3,S{EVEN},B{ODD},NW1785130700a1219011,213:P99,70",
    "state 0 heavier": f"R6,C2,S{ODD},B{ODD},NW{'1' * 84}0{'1' * 84},10:T99,70",
}


@pytest.mark.parametrize("name", MANY_COUNTS)
def test_a_long_list_of_counts_is_looked_up_in_a_table(cpu, name):
    rule = MANY_COUNTS[name]
    assert not len(make_plan(family_of(parse_rule(rule)[0])).intervals)
    Twins(cpu, soup_for(np.random.default_rng(1), rule), rule).step(1, 2)
    assert cpu.population


def test_counts_of_billions_are_exact_and_get_no_table(cpu):
    weights = "7f" * 1001**2
    full = 127 * 15 * 1001**2
    rule = f"R500,C2,S{ODD},{full},B{full - 127 * 15},NW{weights},0f:T1000,1000"
    assert not make_plan(family_of(parse_rule(rule)[0])).advance_tables.size
    hole = Pattern.parse("o!")
    start(cpu, noise(Rect(-500, -500, 1000, 1000), 1, 1) ^ hole, rule).step(1)
    assert Pattern(cpu.read()) == hole


@pytest.mark.parametrize("kind", ["", "P", "T"])
@pytest.mark.parametrize(
    "rule", ["R1/T1/C14/NN", "R3/T5/C8/NM", "R1/T3/C2/NM", "R10/T2/C256/NM", "R2/T4/C5/NM/GH"]
)
def test_cyclic_rules(cpu, rule, kind):
    rng = np.random.default_rng(len(rule))
    family = family_of(parse_rule(rule)[0])
    rule += random_board(rng, kind, family.reach)
    soup = soup_for(rng, rule)
    states = rng.integers(0, family.states, soup.states().shape)
    soup = Pattern.from_states(states, "/2/256").moved(soup.bounds.x, soup.bounds.y)
    Twins(cpu, soup, rule).step(1, 4)
    assert not np.array_equal(cells_of(cpu).states(), soup.states())


@pytest.mark.parametrize("letter", "NB+X*#HA3LG")
def test_a_regular_shape_has_as_many_terms_at_any_range(letter):
    def term_count(cell_range):
        rule, _ = parse_rule(f"R{cell_range},C2,S1,B1,N{letter}")
        return len(make_plan(family_of(rule)).terms)

    assert term_count(30) == term_count(50) <= 64


@pytest.mark.parametrize(
    "rule",
    [
        f"{BOSCO}:T300,200",
        "R10,C0,M1,S98..168,B98..130,NC:T300,200",
        "R7,C5,M0,S20..60,B30..44,NN:P300,200",
        "R50,C0,M1,S0..4080,B4080..9000,NM:T300,200",
    ],
)
def test_bgolly_agrees(cpu, rule, tmp_path):
    start(cpu, noise(Rect(-150, -100, 300, 200), 1), rule)
    source = tmp_path / "in.rle"
    result = tmp_path / "out.rle"
    pattern_of(cpu.save()).save(source)
    command = ["bgolly", "-a", "Larger than Life", "-q", "-q", "-m", "30", "-o", result, source]
    subprocess.run(command, check=True, capture_output=True)
    cpu.step(30)
    assert cpu.population
    assert np.array_equal(cells_of(cpu).states(), glife.load(result).states())


@pytest.mark.parametrize("rule", [BOSCO, "R4,C4,S20-40,B22-30,NL:T701,500", "R3/T5/C3/NM:P700,500"])
def test_any_number_of_threads_gives_the_same_cells(new_cpu, rule):
    soup = random_states(np.random.default_rng(2), Rect(-350, -250, 700, 500), 2)
    results = []
    for threads in (1, 2, 7):
        engine = start(new_cpu(threads=threads), soup, rule)
        engine.step(150)
        results.append((engine.read(), engine.digest()))
    assert results[0] == results[1] == results[2]


def test_a_lone_bug_takes_only_the_tiles_near_it(cpu):
    start(cpu, BUG, BOSCO).step(60_000)
    assert Pattern(cpu.read()) == BUG.moved(48_000, 0)
    assert cpu.awake_count <= 4
    assert cpu.tile_count < 20


def test_still_lifes_and_blinkers_sleep_and_are_still_counted_and_drawn(cpu):
    ash = BLOCK.moved(200, 47) | BLINKER.moved(46, 47) | BLINKER.moved(-300, 10)
    twins = Twins(cpu, ash, LIFE)
    twins.step(4)
    assert cpu.awake_count == 0
    sources = cpu.densities(), NumpyDensities(twins.reference)
    weights = np.array([[0] * 4, [1, 2, 3, 4]], np.float32)
    for _ in range(3):
        twins.step(1)
        pictures = Picture(), Picture()
        for source, picture in zip(sources, pictures, strict=True):
            source.sum_weights(picture, 4, Rect(-20, -2, 40, 8), None, weights)
        assert np.array_equal(pictures[0].pixels, pictures[1].pixels)
    cpu.step(10**15 + 1)
    assert Pattern(cpu.read()) == ash


def test_a_tile_that_only_the_other_phase_changes_does_not_sleep_through_it(cpu):
    twins = Twins(cpu, BLOCK.moved(47, 47), "R2,C2,S0-24,B1-24|R2,C2,S0-24,B")
    twins.step(1, 1, 1, 30)
    assert cpu.population == 66**2


def test_cells_age_to_the_end_and_their_tiles_are_freed(cpu):
    twins = Twins(cpu, noise(Rect(-300, -60, 600, 120), 1), "R5,C70,S,B")
    twins.step(68)
    assert cpu.population
    twins.step(1, 5)
    assert (cpu.population, cpu.awake_count, cpu.tile_count) == (0, 0, 0)


@pytest.mark.parametrize("board", ["", ":T290,100", ":P290,100"])
@pytest.mark.parametrize(
    "rule", [LIFE, "R4,C0,M1,S41..81,B41..81,NM", "R2,C2,S6-24,B12-24|R2,C2,S10-24,B9-12"]
)
def test_edits_while_tiles_sleep(cpu, rule, board):
    rng = np.random.default_rng(3)
    twins = Twins(cpu, BLINKER.moved(-145, 0) | noise(Rect(80, 30, 20, 20), 1, 0.7), rule + board)
    for seed in range(12):
        twins.step(int(rng.integers(1, 14)))
        if seed % 4 == 3:  # This puts back the generation before, which the back buffer holds.
            before = Pattern(cpu.read())
            twins.step(1)
            twins.flip(before ^ Pattern(cpu.read()))
        else:
            x, y = (48 * rng.integers([-3, -1], [4, 2]) - rng.integers(0, 12, 2)).tolist()
            twins.flip(noise(Rect(x, y, 12, 12), seed, 0.6))


def test_an_edit_wakes_only_the_tiles_near_it(cpu):
    blocks = Pattern.from_cells([(48 * x + i % 2, i // 2) for x in range(500) for i in range(4)])
    twins = Twins(cpu, blocks, LIFE)
    twins.step(3)
    twins.flip(BLINKER.moved(20, 20))
    twins.step(1)
    assert 0 < cpu.awake_count <= 16


@pytest.mark.parametrize("rule", [BOSCO, "R3,C3,S9-20,B12-17,NL"])
def test_far_from_the_origin(cpu, rule):
    Twins(cpu, noise(Rect(2**49 + 1, -(2**49), 100, 60), 1), rule).step(1, 7)


def test_the_limit_of_the_coordinates_stops_a_run_on_the_last_generation_within_it(cpu):
    start(cpu, BLOCK.moved(MAX_COORDINATE - 100, 0), "R7,C2,S0-224,B1-224")
    with pytest.raises(glife.CapacityError, match=r"generation 14: .* limit of 2\^50"):
        cpu.step(1000)
    assert cpu.population == (2 + 2 * 7 * 14) ** 2


def test_a_pass_in_slices_can_be_read_edited_and_dropped(new_cpu, monkeypatch):
    monkeypatch.setattr(stepper, "_SLICE_NANOSECONDS", 1)
    cpu = new_cpu(threads=1)
    twins = Twins(cpu, noise(Rect(-400, -30, 800, 60), 1), BOSCO)
    cpu.precompile(1)
    for _ in range(2):
        assert cpu.advance(1, 0) == 0
        twins.check()
    twins.flip(BUG.moved(-380, -90))
    while not cpu.advance(1, 0):
        twins.check()
    twins.reference.step(1)
    twins.step(0, 3)


def test_ctrl_c_stops_on_a_whole_generation_and_the_run_can_go_on(cpu, monkeypatch):
    usual = passes.run_passes

    def run_passes(*arguments):
        if threading.current_thread() is threading.main_thread():
            signal.raise_signal(signal.SIGINT)
        return usual(*arguments)

    soup = noise(Rect(-400, -300, 800, 600), 1)
    start(cpu, soup, f"{BOSCO}:T800,600").precompile(1)
    with monkeypatch.context() as patch:
        patch.setattr(passes, "run_passes", run_passes)
        with pytest.raises(KeyboardInterrupt):
            cpu.step(10**12)
    cpu.step(11)
    unbroken = start(CpuEngine(threads=1), soup, f"{BOSCO}:T800,600")
    unbroken.step(cpu.generation)
    assert cpu.read() == unbroken.read()


def test_the_table_grows_with_the_pattern(cpu):
    start(cpu, BLOCK, "R20,C2,S0-1680,B1-1680").step(60)
    assert cpu.population == (2 + 2 * 20 * 60) ** 2


def test_a_full_budget_is_a_clear_error_that_keeps_the_cells(new_cpu):
    twins = Twins(new_cpu(100_000), BLOCK, "R9,C2,S0-360,B1-360")
    with pytest.raises(glife.CapacityError, match=r"stopped at generation \d+: .* raise --memory"):
        twins.engine.step(10**6)
    assert twins.engine.generation > 15
    twins.reference.step(twins.engine.generation)
    twins.check()
    twins.flip(Pattern(twins.engine.read()) ^ BLOCK)
    twins.step(2, 3)


def test_a_life_job_loads_none_of_the_compiled_code():
    script = """
import sys, glife
glife.Universe("glider", engine="cpu").step(4)
assert "glife.engine.cpu.passes" in sys.modules
assert "glife.engine.cpu.long_range.lanes" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("rule", "limitation"),
    [
        (BOSCO, "cannot run Larger than Life, HROT or cyclic rules"),
        ("R1/T1/C3/NN:T40,40", "cannot run Larger than Life, HROT or cyclic rules"),
        ("B3/S23:T40,40", "runs only the infinite plane"),
    ],
)
def test_a_pinned_hashlife_gives_way_and_says_why(device, caplog, rule, limitation):
    with contextlib.closing(engine_for(Snapshot(), device, "hashlife")) as engine:
        engine.restore(snapshot_of(BUG))
        engine.configure(*parse_rule(rule))
        assert (engine.info.name, engine.info.memoises) == ("gpu", False)
        assert f"HashLife {limitation}, so the gpu engine runs this" in caplog.text
        engine.configure(*parse_rule("B3/S23"))
        assert engine.info.name == "hashlife"


def test_auto_starts_even_a_quadtree_away_from_hashlife(device):
    tree = Snapshot(snapshot_of(support.blinker_field(6)).cells, *parse_rule(BOSCO))
    with contextlib.closing(engine_for(tree, device)) as engine:
        engine.restore(tree)
        assert (engine.info.name, engine.info.memoises) == ("gpu", False)


def test_auto_refuses_a_board_that_the_rule_cannot_take_and_changes_nothing(device):
    with contextlib.closing(engine_for(Snapshot(), device)) as engine:
        before = start(engine, BUG, BOSCO).save()
        with pytest.raises(glife.InputError, match="cannot run on the board :K"):
            engine.configure(engine.rule, parse_rule("B3/S23:K40*,40")[1])
        assert engine.save() == before


def test_auto_leaves_a_software_renderer_before_a_slow_generation_ends(device, eager, monkeypatch):
    def never_finish(engine, generations, seconds):
        time.sleep(0.03)
        return 0

    load_plan(family_of(parse_rule(BOSCO)[0]), None)
    monkeypatch.setattr(device, "is_software", True)
    monkeypatch.setattr(GpuEngine, "advance", never_finish)
    with contextlib.closing(engine_for(Snapshot(), device)) as engine:
        start(engine, BUG, BOSCO)
        for _ in range(20):
            engine.advance(50 - engine.generation, 0.4)
        assert (engine.info.name, Pattern(engine.read())) == ("cpu", BUG.moved(40, 0))
