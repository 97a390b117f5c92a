"""MCell's games, each against a direct implementation of its definition on a small torus."""

import itertools
import random
import subprocess

import numpy as np
import pytest

import glife
from glife import Pattern

SIDE = 12
READING_ORDER = [(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]
NEIGHBOURS = [offset for offset in READING_ORDER if any(offset)]
CLOCKWISE = [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)]
WIREWORLD_TABLE = "1,0,0," + "0," * 10 + "2," * 9 + "0," + "3," * 9 + "0,3,1,1,3,3,3,3,3,3"


def mcell_text(game, rule, data="A", wrap=1):
    lines = [f"#RULE {rule[start : start + 64]}" for start in range(0, len(rule), 64)]
    settings = [f"#GAME {game}", *lines, f"#BOARD {SIDE}x{SIDE}", f"#WRAP {wrap}"]
    return "\r\n".join(["#MCell 4.20", *settings, f"#L {data}"])


def rule_of(game, rule):
    return str(Pattern.parse(mcell_text(game, rule)).rule)


def check(game, rule, states, next_state):
    """Step random cells twice, from the file and from its RLE, and return the rule's new name.

    `next_state` is given a function from an offset to the state of the cell there.
    """
    cells = np.random.default_rng(1).choice([0, 0, 1, *range(states)], (SIDE, SIDE))
    cells[0, 0] = cells[-1, -1] = states - 1
    data = "$".join("".join(".ABCDEFGH"[state] for state in row) for row in cells)
    pattern = Pattern.parse(mcell_text(game, rule, data))
    for _ in range(2):
        old = cells
        cells = np.zeros_like(old)
        for y, x in np.ndindex(old.shape):
            around = np.roll(old, (-y, -x), (0, 1)).T
            cells[y, x] = next_state(around.__getitem__)
    for start in (pattern, Pattern.parse(pattern.to_text()), Pattern.parse(pattern.to_text("mc"))):
        with glife.Universe(start, engine="numpy") as universe:
            universe.step(2)
            assert universe.read_states().tolist() == cells.tolist(), rule
    return str(pattern.rule)


def live_or_decay(state, states, is_born, survives):
    if state == 0:
        return is_born
    return 1 if state == 1 and survives else (state + 1) % states


@pytest.mark.parametrize("rule", ["4589", "46789", "13579", "025"])
def test_vote_for_life(rule):
    check("Vote for Life", rule, 2, lambda at: str(sum(map(at, READING_ORDER))) in rule)


@pytest.mark.parametrize("states", [0, 2, 3, 6])
def test_weighted_life(states):
    choices = random.Random(states)
    weights = [choices.randint(-3, 5) for _ in READING_ORDER]
    births = [0, *choices.sample(range(1, 9), 4)]
    survivals = [0, *choices.sample(range(1, 9), 4)]
    keys = ["NW", "NN", "NE", "WW", "ME", "EE", "SW", "SS", "SE"]
    items = [*map("{}{}".format, keys, weights), f"HI{states}"]
    items += [*map("RS{}".format, survivals), *map("RB{}".format, births)]

    def next_state(at):
        total = max(0, np.dot(weights, [at(offset) == 1 for offset in READING_ORDER]))
        return live_or_decay(at((0, 0)), max(states, 2), total in births[1:], total in survivals)

    assert check("Weighted Life", ",".join(items), max(states, 2), next_state).startswith("MAP")


@pytest.mark.parametrize(
    ("state_weights", "cell_weights", "survivals", "spelling"),
    [
        ([0, 2, 0, 1], [1] * 8, [6, 7], "R1,C4,S6-7,B2,4,NW010101010001010101,0201"),
        ([0, 1, 3], [1, 2, -3, 0, 5, 1, -1, 20], [1, 2, 3, 999], "R1,C3,"),
        ([0, 1, 3], [1, 2, -3, 0, 5, 1, -1, 2], [0, 2, 3], "MCellWeightedGenerations_"),
        ([0, 1, -1, 20], [1] * 8, [1, 2], "MCellWeightedGenerations_"),
        ([1, 0, 2], [1] * 8, [5, 6], "MCellWeightedGenerations_"),
        ([0, 2, 0], [1] * 8, [4, 6], "23/12/3"),
        ([0, 1], [1] * 8, [2, 3], "B24/S23"),
    ],
)
def test_weighted_generations(state_weights, cell_weights, survivals, spelling):
    states = len(state_weights)
    lists = (";".join(map(str, each)) for each in (state_weights, cell_weights, survivals))
    rule = "WeightedGen,C{},SW{},PW{},RS{},RB0;2;4".format(states, *lists)

    def next_state(at):
        total = max(0, np.dot(cell_weights, [state_weights[at(each)] for each in NEIGHBOURS]))
        return live_or_decay(at((0, 0)), states, total in (2, 4), total in survivals)

    assert check("Weighted Generations", rule, states, next_state).startswith(spelling)


@pytest.mark.parametrize("settings", [*itertools.product((1, 2), (0, 1), (0, 1))])
def test_rules_table(settings):
    shape, counts_itself, counts_odd = settings
    choices = random.Random(str(settings))
    entries = [1, *(choices.randrange(4) for _ in range(34))]
    counted = (NEIGHBOURS if shape == 1 else CLOCKWISE[::2]) + [(0, 0)] * counts_itself

    def next_state(at):
        count = sum(at(each) % 2 if counts_odd else at(each) == 1 for each in counted)
        index = 10 * at((0, 0)) + count
        return entries[index] if 0 < index < len(entries) else 0

    check("Rules table", ",".join(map(str, [*settings, *entries])), 6, next_state)


@pytest.mark.parametrize(("letter", "states"), [("N", 0), ("M", 0), ("N", 4), ("M", 3)])
def test_general_binary(letter, states):
    ring = CLOCKWISE if letter == "M" else CLOCKWISE[::2]
    choices = random.Random(states)
    survivals, births = (choices.choices("ab", k=2 ** len(ring)) for _ in range(2))
    births[0] = "a"

    def encode(answers):
        runs = ((len(list(run)), answer) for answer, run in itertools.groupby(answers))
        return "".join(
            f"{count}{answer}" if count > 2 else answer * count for count, answer in runs
        )

    def next_state(at):
        index = sum((at(offset) == 1) << bit for bit, offset in enumerate(ring))
        is_born = births[index] == "b"
        return live_or_decay(at((0, 0)), max(states, 2), is_born, survivals[index] == "b")

    rule = f"C{states},N{letter},S{encode(survivals)},B{encode(births)}"
    assert check("General binary", rule, max(states, 2), next_state).startswith("MAP")


@pytest.mark.parametrize("states", [2, 3, 4])
def test_neumann_binary(states):
    digits = "0" + "".join(random.Random(1).choices("0123"[:states], k=states**5 - 1))

    def next_state(at):
        index = "".join(str(at(offset)) for offset in [(0, 0), *CLOCKWISE[::2]])
        return digits[int(index, states)]

    check("Neumann binary", f"{states}{digits}", states, next_state)


@pytest.mark.parametrize("ending", ["NM", "NN", "NM/GH"])
def test_cyclic(ending):
    square = itertools.product(range(-2, 3), repeat=2)
    offsets = [(x, y) for x, y in square if ending != "NN" or abs(x) + abs(y) <= 2]

    def next_state(at):
        state = at((0, 0))
        following = (state + 1) % 4
        is_forced = "GH" in ending and state
        has_enough = sum(at(offset) == following for offset in offsets) >= 4
        return following if is_forced or has_enough else state

    check("Cyclic CA", f"R2/T4/C4/{ending}", 4, next_state)


def test_larger_than_life():
    def next_state(at):
        count = sum(at(offset) == 1 for offset in itertools.product(range(-2, 3), repeat=2))
        return live_or_decay(at((0, 0)), 3, 7 <= count <= 9, 6 <= count <= 10)

    check("Larger than Life", "R2,C3,M1,S6..10,B7..9,NM", 3, next_state)


@pytest.mark.parametrize("data", [".A", ".A$$$.A", ".A.A"])
def test_margolus_blocks_start_at_the_corner_of_the_data(data):
    balls = Pattern.parse(mcell_text("Margolus", "MS,D0;8;4;3;2;5;9;7;1;6;10;11;12;13;14;15", data))
    with glife.Universe(balls, engine="numpy") as universe:
        universe.step()
        assert universe.pattern().bounds.x == balls.bounds.x - 1


def test_a_one_dimensional_rule_wraps_sideways_and_never_ends():
    pattern = Pattern.parse(mcell_text("1-D binary", "R1,W6E", "A.AA"))
    with glife.Universe(pattern, engine="numpy") as universe:
        universe.step(20)
        rows = universe.read(glife.Rect(-SIDE // 2, 0, SIDE, 21))
    index = 4 * np.roll(rows, 1, axis=1) + 2 * rows + np.roll(rows, -1, axis=1)
    assert rows[-1].any()
    assert (rows[1:] == 110 >> index[:-1] & 1).all()


@pytest.mark.parametrize(
    ("game", "rule", "name"),
    [
        ("Vote for Life", "4589", "B458/S3478"),
        ("Rules table", "1,0,0,0,0,0,1,0,0,0,0,0,0,0,0,1,1", "B3/S23"),
        ("Rules table", "1,0,0,0,0,1,0,0,0,0,0,0,0," + "2," * 9, "/2/3"),
        ("Rules table", WIREWORLD_TABLE, "WireWorld"),
        ("Weighted Life", "NW1,NN1,NE0,WW1,ME0,EE1,SW0,SS1,SE1,HI0,RS3,RS4,RB2", "B2/S34H"),
        ("General binary", "C0,NN,S,Babbab3ab", "B1/SV"),
        ("1-D totalistic", "R1,C0,M1,S1,S3,B1", "W150"),
        ("1-D totalistic", "R1,C0,M0,S1,B1", "W90"),
    ],
)
def test_a_rule_gets_its_usual_name(game, rule, name):
    assert rule_of(game, rule) == name


def test_the_notations_that_identify_themselves_need_no_file():
    for game, rule in (
        ("Weighted Life", "NW3,NN2,NE3,WW2,ME0,EE2,SW3,SS2,SE3,HI0,RS3,RS5,RB4"),
        ("Weighted Generations", "WeightedGen,C3,SW0;1;-1,PW1;1;1;1;1;1;1;1,RS6;7,RB4"),
        ("General binary", "C0,NN,S3babbabbabba3b,B7ab3aba3b"),
    ):
        assert str(Pattern.parse(f"x = 1, y = 1, rule = {rule}\no!").rule) == rule_of(game, rule)


def test_ages_are_alive_under_two_states():
    assert Pattern.parse(mcell_text("Vote for Life", "4589", "AGB")).population == 3


def test_bgolly_runs_a_generated_rule_file(tmp_path):
    rule = "1,1,1," + ",".join(random.Random(1).choices("0123", k=40))
    pattern = Pattern.parse(mcell_text("Rules table", rule, "ABC$CA.A$.BA"))
    cells, at_sign, rule_file = pattern.to_text().partition("@")
    (tmp_path / "a.rle").write_text(cells)
    (tmp_path / f"{pattern.rule}.rule").write_text(at_sign + rule_file)
    command = ["bgolly", "-a", "RuleLoader", "-s", "./", "-m", "9", "-o", "b.mc", "a.rle"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    with glife.Universe(pattern, engine="numpy") as universe:
        universe.step(9)
        assert universe.population > 9
        assert universe.pattern() == glife.load(tmp_path / "b.mc")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (mcell_text("User DLL", "DLA"), r"line 2: 'User DLL' \('DLA'\) is a family"),
        (mcell_text("Special rules", "Turmite"), "'Special rules'"),
        (mcell_text("Vote for Life", ""), "needs a #RULE"),
        (mcell_text("Vote for Life", "23/3"), "line 3: .* is digits"),
        (mcell_text("Vote for Life", "059"), "empty space come alive"),
        (mcell_text("Vote for Life", "05", wrap=0), "empty space come alive"),
        (mcell_text("Weighted Life", "NW1,QQ2"), "'QQ2' is not one of"),
        (mcell_text("Weighted Life", "NW1,NW2"), "NW takes only one number"),
        (mcell_text("Weighted Life", "NW1,HI300"), "300 states"),
        (mcell_text("Weighted Generations", "C3,SW0;1,PW1;1"), "8 neighbours, not of 2"),
        (
            mcell_text(
                "Weighted Generations",
                "C9,SW0;1;2;3;4;5;6;7;-1,PW1;9;81;729;6561;59049;531441;4782969,RB1",
            ),
            "too many different sums",
        ),
        (mcell_text("General binary", "C0,NN,S17a,Ba"), "S lists 17 cases of 16"),
        (mcell_text("Neumann binary", "3" + "1" * 243), "empty space into state 1"),
        (mcell_text("General binary", f"C0,NN,S{'999a' * 20_000},Ba"), "limit of 65,536"),
        (mcell_text("Neumann binary", "3012"), "3 and 243"),
        (mcell_text("Rules table", "3,0,0,1"), "is 1 or 2"),
        (mcell_text("Cyclic CA", "23/3"), "not a rule of the game 'Cyclic CA'"),
        (mcell_text("1-D binary", "R2,WBC82271C"), "only if it has range 1"),
        (mcell_text("1-D binary", "R1,W2D"), "empty space come alive"),
        (mcell_text("1-D binary", "R1,W6E", "A$A"), "starts from one row"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_what_cannot_be_run_is_refused_by_its_cause(text, message, tmp_path):
    with pytest.raises(glife.InputError, match=message):
        Pattern.parse(text)
    (tmp_path / "a.mcl").write_text(text)
    assert glife.load(tmp_path / "a.mcl", rule="Life").population
