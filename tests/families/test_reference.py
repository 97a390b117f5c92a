"""The reference engine against each family's definition, worked a cell at a time, and bgolly."""

import itertools
import subprocess
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from glife import CapacityError, Pattern, Rect, Rule
from glife.core import family_of
from glife.engine.reference import ReferenceEngine
from glife.engine.reference_steps import next_generation
from tests.support import evolved, noise, start

# The cells that each neighbourhood of range 2 counts for an even cell, as rows between slashes.
DRAWINGS = {
    "M": "11111/11111/11011/11111/11111",
    "N": "00100/01110/11011/01110/00100",
    "C": "01110/11111/11011/11111/01110",
    "2": "00100/01110/11011/01110/00100",
    "B": "01010/10101/01010/10101/01010",
    "D": "10101/01010/10001/01010/10101",
    "+": "00100/00100/11011/00100/00100",
    "X": "10001/01010/00000/01010/10001",
    "*": "10101/01110/11011/01110/10101",
    "#": "01010/11111/01010/11111/01010",
    "H": "11100/11110/11011/01111/00111",
    "A": "10100/01100/11011/00110/00101",
    "3": "00100/00100/11000/00010/00001",
    "G": "12321/24642/36963/24642/12321",
    "L": "011111110/111111111/111101111/011111110/001111100",
    "@c91a53": "11001/00100/01010/10010/10011",
    "@c91a53L": "11001/00100/01010/10010/10011",
    "W0123456712345671234567123": "01234/56712/34567/12345/67123",
}


def count_around(cells, x, y, weights, values, is_triangular=False):
    """The weighted count of one cell on a torus."""
    if is_triangular and (x + y) % 2:
        weights = weights[::-1]
    rows, columns = (np.arange(side) - side // 2 for side in weights.shape)
    near = cells.take(y + rows, axis=0, mode="wrap").take(x + columns, axis=1, mode="wrap")
    return int((weights * np.array(values)[near]).sum())


def step_by_counts(cells, count_at, births, survivals, states):
    after = np.zeros_like(cells)
    for (y, x), state in np.ndenumerate(cells):
        lives = state < 2 and count_at(cells, x, y) in (survivals if state else births)
        after[y, x] = 1 if lives else state and (state + 1) % states
    return after


def run_on_torus(cells, rule, generations):
    """The reference engine's states after each of so many generations."""
    height, width = cells.shape
    pattern = Pattern.from_states(cells, rule, -(width // 2), -(height // 2))
    pattern = replace(pattern, topology=f"T{width},{height}")
    for _ in range(generations):
        pattern = evolved(pattern, 1)
        yield pattern.states(pattern.topology.rect)


def listed(counts):
    return ",".join(map(str, sorted(counts)))


def random_counts(random, highest):
    return {count for count in range(1, highest + 1) if random.random() < 0.5}


@pytest.mark.parametrize("letters", DRAWINGS)
def test_each_neighbourhood_counts_the_cells_in_its_drawing(letters):
    random = np.random.default_rng(len(letters) + ord(letters[0]))
    weights = np.array([[*map(int, row)] for row in DRAWINGS[letters].split("/")])
    births, survivals = (random_counts(random, weights.sum()) for _ in range(2))
    rule = f"R2,C3,S{listed(survivals)},B{listed(births)},N{letters}"

    def count_at(cells, x, y):
        return count_around(cells, x, y, weights, [0, 1, 0], letters.endswith("L"))

    cells = random.integers(0, 2, (7, 10), np.uint8)
    for ours in run_on_torus(cells, rule, 2):
        cells = step_by_counts(cells, count_at, births, survivals, 3)
        assert cells.any()
        assert (ours == cells).all()


@pytest.mark.parametrize("digits", ["1a3b2c4d5", "018203840285048601"])
@pytest.mark.parametrize("values", [[0, 1, 2, 1], [1, 3, 0, 2]])
def test_weights_have_signs_and_states_have_weights(digits, values):
    one_digit = [[1, -2, 3], [-3, 2, -4], [4, -5, 5]]
    two_digits = [[1, -2, 3], [-4, 2, -5], [4, -6, 1]]
    weights = np.array(one_digit if len(digits) == 9 else two_digits)
    rule = f"R1,C4,S0-6,B2-5,NW{digits},{''.join(map(str, values))}"

    def count_at(cells, x, y):
        return count_around(cells, x, y, weights, values)

    cells = np.random.default_rng(2).integers(0, 4, (9, 8), np.uint8)
    for ours in run_on_torus(cells, rule, 3):
        cells = step_by_counts(cells, count_at, range(2, 6), range(7), 4)
        assert (ours == cells).all()


@pytest.mark.parametrize("survives_when_full", [False, True])
@pytest.mark.parametrize("counts_itself", [0, 1])
def test_under_b0_the_stored_cells_differ_from_the_background(survives_when_full, counts_itself):
    weights = np.ones((5, 5), int)
    weights[2, 2] = counts_itself
    highest = weights.sum() if survives_when_full else 14
    rule = f"R2,C0,M{counts_itself},S11..{highest},B0..11,NM"

    def count_at(cells, x, y):
        return count_around(cells, x, y, weights, [0, 1])

    stored = np.random.default_rng(3).integers(0, 2, (12, 11), np.uint8)
    cells = stored ^ survives_when_full
    for generation, ours in enumerate(run_on_torus(stored, rule, 4), 1):
        cells = step_by_counts(cells, count_at, range(12), range(11, highest + 1), 2)
        assert (ours == cells ^ (survives_when_full or generation % 2)).all()


def test_a_cyclic_cell_takes_the_state_of_enough_successors():
    weights = np.array([[*map(int, row)] for row in DRAWINGS["N"].split("/")])
    cells = np.random.default_rng(4).integers(0, 4, (9, 8), np.uint8)
    (ours,) = run_on_torus(cells, "R2/T3/C4/NN", 1)
    for (y, x), state in np.ndenumerate(cells):
        successor = (state + 1) % 4
        count = count_around(cells, x, y, weights, np.arange(4) == successor)
        assert ours[y, x] == (successor if count >= 3 else state)


@pytest.mark.parametrize("first", [0, 15])
def test_margolus_blocks_start_at_the_boards_corner_and_then_shift(first):
    random = np.random.default_rng(first)
    table = [first, *random.integers(0, 16, 14), 15 - first]
    cells = random.integers(0, 2, (6, 10), np.uint8)  # This board's corner is at odd coordinates.
    rule = "M" + ",".join(map(str, table))
    for generation, ours in enumerate(run_on_torus(cells, rule, 4)):
        shift = generation % 2
        cells = np.roll(cells, (-shift, -shift), (0, 1))
        for y, x in itertools.product(range(0, 6, 2), range(0, 10, 2)):
            value = table[cells[y : y + 2, x : x + 2].ravel() @ [1, 2, 4, 8]]
            cells[y : y + 2, x : x + 2] = value >> np.array([[0, 1], [2, 3]]) & 1
        cells = np.roll(cells, (shift, shift), (0, 1))
        assert (ours == cells ^ (first and not shift)).all()


@pytest.mark.parametrize(("x", "y"), [(0, 0), (1, 0), (-6, 3), (1001, -7)])
def test_a_billiard_ball_leaves_by_the_far_corner_of_its_block(x, y):
    ball = Pattern.from_states([[1]], "BBM", x, y)
    dx, dy = 1 - 2 * (x % 2), 1 - 2 * (y % 2)
    assert evolved(ball, 5).cells().tolist() == [[x + 5 * dx, y + 5 * dy]]


@pytest.mark.parametrize("rule", ["R3,C2,S8-17,B7-14,NL", "Critters", "R4,C3,S9-30,B12-20,NC"])
def test_parts_with_a_gap_between_them_evolve_as_on_one_array(rule):
    parts = noise(Rect(-41, -30, 12, 12), 1) | noise(Rect(-8, 3, 12, 12), 2)
    parts = replace(parts, rule=rule)
    on_board = replace(parts, topology="P200,200")
    assert evolved(parts, 5).cells().tolist() == evolved(on_board, 5).cells().tolist() != []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("B3/S23", "B36/S125"),
        ("345/2/4", "12/34/4"),
        ("B2/S34HSuper", "B24/S3HSuper"),
        ("LifeInvestigator", "B2/S1Investigator"),
        ("R2,C2,S6-11,B7-8", "R2,C2,S3-9,B6"),
    ],
)
def test_alternating_rules_take_turns(first, second):
    states = np.random.default_rng(5).choice([0, 0, 1, 1, Rule.parse(first).states - 1], (16, 16))
    start = Pattern.from_states(states, f"{first}|{second}")
    # LifeViewer starts a long-range rule with its second half.
    halves = [second, first] if first.startswith("R") else [first, second]
    expected = start
    for half in halves * 2:
        expected = evolved(replace(expected, rule=half), 1)
    assert expected.population
    assert evolved(start, 4) == replace(expected, rule=start.rule)


@pytest.mark.parametrize(
    ("state", "neighbours", "expected"),
    [
        (1, [4, 18], 1),
        (1, [4, 17], 0),
        (0, [4, 10, 17], 1),
        (0, [4, 10, 18], 0),
        *((1, [1, 1, killer], 0) for killer in (2, 3, 6, 7, 14, 16)),
        *((0, [creator], 1) for creator in (8, 9, 12, 13, 14)),
        (0, [15, 4, 4], 0),
        (0, [15, 4, 1], 1),
        (0, [16, 9], 1),
        *((state, [1, 1, 1], state) for state in (2, 5, 9, 14, 18)),
        *((state, [], swapped) for state, swapped in ((6, 7), (11, 10), (12, 13), (20, 19))),
    ],
)
def test_investigators_states(state, neighbours, expected):
    cells = np.insert(np.pad(np.array(neighbours, np.uint8), (0, 8 - len(neighbours))), 4, state)
    family = family_of(Rule.parse("LifeInvestigator"))
    assert next_generation(cells.reshape(3, 3), family, 0).item() == expected


def test_hexagonal_letters_name_shapes_in_every_turn_and_mirror_image():
    ring = [(0, 1), (1, 2), (2, 2), (2, 1), (1, 0), (0, 0)]  # N, E, SE, S, W and NW, as (y, x).
    for letters, example, size in [
        *(("2o", "110000", 6), ("2m", "101000", 6), ("2p", "100100", 3)),
        *(("3o", "111000", 6), ("3m", "110100", 12), ("3p", "101010", 2)),
        *(("4o", "111100", 6), ("4m", "111010", 6), ("4p", "110110", 3)),
    ]:
        rule = Rule.parse(f"B{letters}/SH")
        cells = np.zeros((3, 3), np.uint8)
        cells[tuple(np.transpose(ring))] = [*map(int, example)]
        assert next_generation(cells, family_of(rule), 0).item() == 1
        assert rule.table.sum() == 4 * size  # NE and SW can be anything.


@pytest.mark.parametrize(
    ("rule", "algorithm"),
    [
        ("R5,C0,M1,S34..58,B34..45,NM", "Larger than Life"),
        ("R7,C4,M0,S20..70,B30..45,NC:T50,44", "Larger than Life"),
        ("R4,C0,M0,S9..19,B11..16,NN:P41,45", "Larger than Life"),
        ("R20,C0,M1,S150..290,B140..200,NM:T140,131", "Larger than Life"),
        *((f"W{number}", "QuickLife") for number in (30, 110, 154)),
    ],
)
def test_bgolly_agrees(rule, algorithm, scratch):
    name, _, board = rule.partition(":")
    start = replace(noise(Rect(-20, -20, 40, 40), 6), rule=name, topology=board)
    start.save("in.rle")
    command = ["bgolly", "-a", algorithm, "-q", "-q", "-m", "12", "-o", "out.rle", "in.rle"]
    subprocess.run(command, check=True, capture_output=True)
    theirs = Pattern.parse((scratch / "out.rle").read_text())
    ours = evolved(start, 12)
    assert ours.population
    assert ours.states(ours.bounds).tolist() == theirs.states(theirs.bounds).tolist()


def test_a_long_range_over_a_wide_pattern_is_refused_before_it_takes_the_memory():
    line = Pattern.from_array(np.ones((1, 20_000), bool))
    engine = ReferenceEngine(2**24)
    tracemalloc.start()
    try:
        with pytest.raises(CapacityError, match="memory budget"):
            start(engine, line, "R500,C2,S1,B1")
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 2**24
