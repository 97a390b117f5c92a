"""The GPU's long-range kernel against the reference engine, and how it spends time and memory."""

import numpy as np
import pytest

from glife import CapacityError, InputError, Pattern, Rect, Rule, Topology
from glife.core import Snapshot, family_of, parse_rule
from glife.core.planes import from_states
from glife.engine.gpu import long_range_dispatch
from glife.engine.gpu.kernels import FRAGMENT, LONG_RANGE
from glife.engine.gpu.long_range_program import compile_long_range
from glife.engine.gpu.store import TILE_BYTES
from glife.engine.protocol import OutOfRangeError
from glife.engine.reference_steps import long_range_counts
from glife.gl import Surface
from tests.support import Twins, noise, slow_except, start, step_until_ctrl_c

BOSCO = "R5,C0,M1,S34..58,B34..45,NM"
MAJORITY = "R4,C0,M1,S41..81,B41..81,NM"
LETTERS = "MNC2BD+X*#HA3LG"
# A spaceship of Bosco's rule, which moves five cells in six generations.
BUG = Pattern.parse("3b3o$2b6o$b9o$2o3b5o$o4b5o$o4b5o$2o3b5o$b9o$2b6o$3b3o!")


def random_states(random, rect, states):
    """States of which about half are 0, in patches of different densities."""
    density = random.uniform(0.2, 0.8, (rect.height // 16 + 1, rect.width // 16 + 1))
    density = density.repeat(16, 0).repeat(16, 1)[: rect.height, : rect.width]
    cells = np.where(
        random.random(density.shape) < 0.7, 1, random.integers(states, size=density.shape)
    )
    return (cells * (random.random(density.shape) < density)).astype(np.uint8)


def random_digits(random, count):
    return "".join(f"{digit:x}" for digit in random.integers(16, size=count))


def random_neighbourhood(random, letter, cell_range, states):
    """The text after a rule's N. W has one digit for each cell, and w two and state weights."""
    cells = (2 * cell_range + 1) ** 2
    if letter[0] == "@":
        return "@" + random_digits(random, cells // 4) + letter[1:]
    if letter[0] == "W":
        return "W" + random_digits(random, cells) + letter[1:]
    if letter[0] == "w":
        return f"W{random_digits(random, 2 * cells)},0{random_digits(random, states - 1)}"
    return letter


def lively_rule(random, cell_range, states, neighbourhood, cells, intervals=2):
    """A rule whose limits are among the counts of these cells, so that a wrong count shows."""
    form = f"R{cell_range},C{states},S{{}},B{{}},N{neighbourhood}"
    family = family_of(Rule.parse(form.format("", "")))
    counts = long_range_counts(np.pad(cells, family.reach, "wrap"), family, (0, 0))
    counts = np.r_[counts[counts > 0], 1]

    def counts_list():
        limits = np.sort(random.choice(counts, 2 * intervals)).reshape(-1, 2)
        return ",".join(f"{low}-{high}" for low, high in limits)

    return form.format(counts_list(), counts_list())


class StateTwins(Twins):
    """Twins that compare every state."""

    def check(self):
        assert self.engine.generation == self.reference.generation
        assert self.engine.read() == self.reference.read()
        assert self.engine.population == self.reference.population
        assert self.engine.bounds == self.reference.bounds


def twins_of_array(engine, cells, rect, rule):
    """Twins that start from an array of states."""
    twins = StateTwins(engine, BUG)
    for each in (twins.engine, twins.reference):
        each.restore(Snapshot(from_states(cells, rect.x, rect.y), *parse_rule(rule)))
    return twins


def soup_twins(engine, seed, letter, cell_range, board="", states=2, rect=None, **options):
    """Twins that hold a soup, which fills any board, under a random rule."""
    random = np.random.default_rng(seed)
    rect = Topology.parse(board).rect if board else rect or Rect(-70, -41, 150, 180)
    cells = random_states(random, rect, states)
    neighbourhood = random_neighbourhood(random, letter, cell_range, states)
    rule = lively_rule(random, cell_range, states, neighbourhood, cells, **options)
    return twins_of_array(engine, cells, rect, f"{rule}:{board}" if board else rule)


@pytest.mark.parametrize("letter", [*LETTERS, "@", "@L", "W", "WL", "w"])
def test_random_rules_of_each_neighbourhood_match_the_reference(fragment, letter):
    random = np.random.default_rng([*letter.encode()])
    for board in ("", "T{},{}", "P{},{}"):
        cell_range = int(random.choice([2, 3, 7, 12]))
        sides = random.integers(2 * cell_range, 200, size=2)
        states = int(random.choice([2, 4]))
        twins = soup_twins(fragment, random, letter, cell_range, board.format(*sides), states)
        twins.step(1, 3)
        assert fragment.kernel == LONG_RANGE


LONG = [
    *((letter, 140, "T301,290") for letter in "MCBL"),
    *(("M", cell_range, "") for cell_range in (31, 32, 33, 64, 130)),
    ("N", 135, "P270,400"),
    ("G", 50, "T100,131"),
    ("W", 20, "T77,40"),
    ("M", 500, "T1000,1001"),
    ("+", 500, "P1001,1000"),
]


@pytest.mark.parametrize(("letter", "cell_range", "board"), slow_except(LONG, LONG[1], LONG[8]))
def test_long_ranges_match_the_reference(fragment, letter, cell_range, board):
    soup_twins(fragment, 1, letter, cell_range, board).step(1, 2)


@pytest.mark.parametrize("letter", "WL")
def test_a_torus_can_be_as_short_as_twice_the_range(fragment, letter):
    for cell_range, board in (1, "T2,2"), (1, "T3,130"), (3, "T6,7"), (9, "T257,18"):
        soup_twins(fragment, 2, letter, cell_range, board).step(1, 1, 4)


@pytest.mark.parametrize(("letter", "cell_range"), [("M", 5), ("M", 20), ("G", 20)])
@pytest.mark.parametrize("intervals", slow_except([8, 100], 100))
def test_a_rule_can_list_many_counts(fragment, letter, cell_range, intervals):
    soup_twins(fragment, 3, letter, cell_range, "T150,140", intervals=intervals).step(1, 1)


@pytest.mark.parametrize("cell_range", [5, 6, 90, 91])
def test_the_highest_count_fits_its_field(fragment, cell_range):
    most = (2 * cell_range + 1) ** 2 - 1
    rule = f"R{cell_range},C2,S{most},B{most}:T200,200"
    twins = Twins(fragment, noise(Rect(-100, -100, 200, 200), 1, density=1), rule)
    twins.step(1)
    twins.flip(Pattern.parse("o!"))
    twins.step(1)
    assert fragment.population


CYCLIC = ["R1/T3/C3/NM", "R3/T5/C8/NM:T150,131", "R2/T2/C6/NN:P99,140", "R10/T90/C2/NM:T20,77"]


@pytest.mark.parametrize("rule", slow_except([*CYCLIC, "R2/T1/C256/NM"], *CYCLIC[:2]))
def test_cyclic_rules_match_the_reference(fragment, rule):
    parsed, topology = parse_rule(rule)
    rect = topology.rect if topology.bounded else Rect(-20, -30, 90, 70)
    cells = np.random.default_rng(4).integers(parsed.states, size=(rect.height, rect.width))
    twins_of_array(fragment, cells.astype(np.uint8), rect, rule).step(1, 5)


@pytest.mark.parametrize("states", slow_except([3, 17, 256], 3))
def test_cells_age_through_every_state(fragment, states):
    soup_twins(fragment, 5, "M", 2, "T70,50", states).step(1, states + 1)


@pytest.mark.parametrize("board", ["", ":T140,133", ":P140,133"])
@pytest.mark.parametrize(
    "rule",
    [
        "R2,C2,S7-11,B0-3,9-10",  # Its background flashes.
        "R2,C2,S9-13,20-24,B0-14",  # Its background stays alive.
        "R2,C2,S5-9,B7-8|R2,C2,S8-13,B6-7",
        "R1,C2,S1-3,B2-3,NW111101111,10",  # State 0 has weight, and state 1 none.
    ],
)
def test_b0_and_alternating_rules_match_the_reference_from_either_phase(fragment, rule, board):
    for generation in (0, 1):
        twins = Twins(fragment, noise(Rect(-70, -66, 90, 90), 6), rule + board, generation)
        twins.step(1, 2, 5)


@pytest.mark.parametrize("corner", [2**49 + 77, -(2**49) - 50])
def test_a_soup_far_from_the_origin_matches_the_reference(fragment, corner):
    soup_twins(fragment, 7, "L", 3, rect=Rect(corner, -corner + 1, 140, 60)).step(1, 3)


def test_the_corners_of_the_largest_torus_join(fragment):
    board = Topology.parse("T2000000000,1999999999")
    small = Topology.parse("T400,399")
    soup = noise(Rect(0, 0, 60, 60), 8, density=0.5)
    populations = []
    for topology in (small, board):
        rect = topology.rect
        start(fragment, soup.moved(rect.right - 60, rect.bottom - 60), f"{BOSCO}:{topology}")
        fragment.step(9)
        populations.append(fragment.population)
        assert fragment.bounds == rect
    assert populations[0] == populations[1]


@pytest.fixture
def stepped_tiles(monkeypatch):
    """Lists the number of tiles in each portion that is stepped."""
    counts = []
    usual = long_range_dispatch.LongRangeDispatcher.iter_step

    def iter_step(self, pool, portion, phase):
        counts.append(len(portion.vertices))
        return usual(self, pool, portion, phase)

    monkeypatch.setattr(long_range_dispatch.LongRangeDispatcher, "iter_step", iter_step)
    return counts


@pytest.fixture
def as_a_gpu(device, monkeypatch):
    """Batches and draws are as long as on a graphics card."""
    monkeypatch.setattr(device, "is_software", False)


@pytest.mark.parametrize("board", ["", ":T700,500", ":P700,500"])
def test_settled_cells_sleep_and_an_edit_wakes_its_surroundings(fragment, stepped_tiles, board):
    twins = Twins(fragment, noise(Rect(-350, -250, 700, 40), 9), f"R4,C2,S1-80,B79-80{board}")
    square = noise(Rect(0, 0, 60, 60), 1, density=1)
    twins.step(3)
    stepped_tiles.clear()
    fragment.step(10**12)
    assert not stepped_tiles
    twins.reference.generation = fragment.generation
    twins.flip(square.moved(-350, -215) ^ Pattern.parse("o!").moved(-330, -200))
    twins.step(1, 2)
    assert 0 < max(stepped_tiles) <= 9


@pytest.mark.parametrize("seed", slow_except(range(8), 0, 1, 2))
def test_edits_among_sleeping_tiles_match_the_reference(fragment, seed):
    random = np.random.default_rng(seed)
    rules = [
        MAJORITY,
        "R3,C4,M1,S22..49,B26..40,NM",
        "R3,C2,S20-48,B27-48|R3,C2,S24-48,B25-48",
    ]
    board = ["", ":T390,270", ":P390,270"][seed // 2 % 3]
    twins = StateTwins(
        fragment, noise(Rect(-195, -135, 80, 80), seed, 0.55), rules[seed % 3] + board
    )
    for _ in range(6):
        twins.step(*map(int, random.choice([1, 1, 2, 3, 14], 3)))
        x, y = map(int, random.choice([-200, -140, -10, 120, 180], 2))
        twins.flip(noise(Rect(x, y, 24, 24), seed, 0.6))


@pytest.mark.parametrize("steps", [(1, 1, 1, 1), (2, 2), (3, 1), (4,)])
@pytest.mark.parametrize("generation", [0, 1])
def test_cells_that_one_phase_leaves_alone_stay_awake_for_the_other(fragment, steps, generation):
    # One phase changes nothing, and the other grows the pattern.
    rule = "R2,C2,S0-24,B|R2,C2,S0-24,B1-24"
    Twins(fragment, Pattern.parse("o!").moved(125, 125), rule, generation).step(*steps)


def test_an_alternating_rule_sleeps_once_both_phases_change_nothing(fragment, stepped_tiles):
    start(fragment, BUG, "R2,C2,S0-24,B|R2,C2,S0-24,B24")
    for _ in range(3):
        fragment.step(1)
    stepped_tiles.clear()
    fragment.step(10**12)
    assert not stepped_tiles


def test_a_bug_costs_the_tiles_near_it_and_two_cost_twice_that(fragment, stepped_tiles):
    costs = []
    for pattern in (BUG, BUG ^ BUG.moved(128 * 10**6, -128 * 10**9)):
        start(fragment, pattern, BOSCO)
        stepped_tiles.clear()
        for _ in range(40):
            assert fragment.advance(6, 1e6) == 6
        assert abs(fragment.bounds.x - pattern.bounds.x) == 200
        costs.append((sum(stepped_tiles), fragment.tile_counts.in_use))
    assert costs[0] <= (4 * 240, 8)
    assert costs[1] == (2 * costs[0][0], 2 * costs[0][1])


def test_the_tiles_behind_bugs_are_freed(fragment, monkeypatch):
    monkeypatch.setattr("glife.engine.gpu.store._MIN_IDLE_TILES_TO_FREE", 0)
    start(fragment, BUG, BOSCO)
    fragment.step(900)
    assert fragment.population == BUG.population
    assert fragment.tile_counts.in_use <= 6


@pytest.mark.usefixtures("as_a_gpu")
@pytest.mark.parametrize(("cell_range", "board"), [(5, ""), (5, "T300,300"), (70, "")])
def test_a_graphics_card_runs_several_generations_for_each_read_back(
    fragment, monkeypatch, cell_range, board
):
    twins = soup_twins(fragment, 10, "M", cell_range, board)
    reads = []
    usual = Surface.read
    with monkeypatch.context() as patch:
        patch.setattr(Surface, "read", lambda *arguments: reads.append(1) or usual(*arguments))
        assert fragment.advance(4, 1e6) == 4
    assert len(reads) == 1
    twins.reference.step(4)
    twins.check()


@pytest.mark.parametrize("board", ["", "T300,700"])
def test_a_small_budget_steps_in_portions_within_its_scratch(new_engine, stepped_tiles, board):
    engine = new_engine(FRAGMENT, 2**20)
    twins = soup_twins(engine, 11, "B", 7, board, rect=Rect(-9, -300, 140, 700))
    twins.step(1, 2)
    assert len(stepped_tiles) > 9
    assert 0 < engine._stepper.scratch_bytes <= 2**18
    assert engine.tile_counts.capacity * TILE_BYTES <= 2**20 - 2**18


def test_a_generation_runs_in_slices_that_an_edit_can_abandon(fragment):
    twins = soup_twins(fragment, 12, "W", 12, "T140,150")
    for _ in range(2):
        assert fragment.advance(1, 0) == 0
        twins.check()
    twins.flip(noise(Rect(0, 0, 30, 30), 12))
    calls = 1
    while not fragment.advance(1, 0):
        fragment.precompile(1)
        calls += 1
    assert calls > 3
    twins.reference.step(1)
    twins.step(1)


def test_an_abandoned_generation_leaves_nothing_behind(fragment):
    cell = Pattern.parse("o!").moved(127, 127)
    twins = Twins(fragment, cell, "R2,C2,S,B1")
    assert fragment.advance(1, 0) == 0
    twins.flip(cell ^ cell.moved(900, 0))
    twins.step(1, 1, 2)


def test_ctrl_c_stops_on_a_whole_generation(fragment):
    twins = Twins(fragment, BUG, BOSCO)
    step_until_ctrl_c(fragment, 40)
    twins.reference.step(fragment.generation)
    twins.step(1)


def test_a_pattern_that_outgrows_the_budget_stops_with_its_cells_intact(new_engine):
    engine = new_engine(FRAGMENT, 3 * 2**19)
    # Each of 15 x 15 tiles has a cell, whose square grows past its tile in the third generation.
    cells = np.zeros((15 * 128, 15 * 128), bool)
    cells[64::128, 64::128] = True
    start(engine, Pattern.from_array(cells, 0, 0), "R30,C2,S0-3720,B1-3720")
    with pytest.raises(CapacityError, match=r"stopped at generation 2: .* memory budget"):
        engine.step(1000)
    assert engine.population == (15 * 121) ** 2


def test_a_pattern_stops_at_the_largest_coordinate(fragment):
    start(fragment, Pattern.parse("o!").moved(2**50 - 100, 0), "R30,C2,S0-3720,B1-3720")
    with pytest.raises(OutOfRangeError):
        fragment.step(10)
    assert fragment.generation == 3


def test_the_rule_can_change_between_short_and_long_range(gpu, kernel):
    twins = StateTwins(gpu, noise(Rect(-60, -60, 130, 130), 13, 0.5))
    rules = [BOSCO, f"{MAJORITY}:T400,400", "B3/S23", "R2,C4,S5-9,B7-8", "345/2/4", "R2/T2/C4/NN"]
    for name in rules:
        for engine in (twins.engine, twins.reference):
            engine.configure(*parse_rule(name))
        assert gpu.kernel == (LONG_RANGE if name[0] == "R" else kernel)
        twins.step(2)


def test_a_refused_rule_or_board_changes_nothing(new_engine):
    engine = new_engine(FRAGMENT, 2**20)
    twins = Twins(engine, BUG, BOSCO)
    for board in ("K100*,100", "T100+1,100", "T9,100", "T0,100"):
        with pytest.raises(InputError, match="cannot run on the board"):
            engine.configure(engine.rule, Topology.parse(board))
    with pytest.raises(CapacityError, match=r"range 500 needs .* memory budget"):
        engine.configure(Rule.parse("R500,C2,S1,B1"), Topology())
    assert (engine.rule, engine.topology) == parse_rule(BOSCO)
    twins.step(6)


def term_count(name):
    program = compile_long_range(family_of(Rule.parse(name)))
    return sum(len(group.terms) for group in program.term_groups)


def test_a_square_has_two_terms_and_other_shapes_a_few_for_each_row():
    assert [term_count(f"R{cell_range},C2,S1,B1") for cell_range in (5, 50, 500)] == [2, 2, 2]
    for letter in LETTERS:
        assert term_count(f"R50,C2,S1,B1,N{letter}") <= 6 * 101, letter
