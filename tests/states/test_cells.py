"""Patterns and files keep their states, whether the cells are expanded or a tree."""

import operator
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glife
from glife import InputError, Pattern, Rect, Rule
from glife.api import snapshot_of
from glife.core import map_states, xor_states
from glife.core.trees import as_state_tree, as_tree
from tests.states.samples import SPARK, TRACK, board, rule_of
from tests.support import GLIDER, blinker_field, evolved

AREA = Rect(-200, -200, 400, 400)
RULES = st.sampled_from(["//256", "2/2/25", "Immigration", "LifeHistory", "WireWorld:T300,280"])
SIDES, PLACES = st.integers(1, 80), st.integers(-70, 40)
BOARDS = st.builds(board, RULES, st.integers(0, 99), SIDES, SIDES, PLACES, PLACES)
SAMPLE_STATES = [[1, 0, 25], [255, 255, 2]]


def live_in(states, pattern):
    """Return which of an array of states are alive under the pattern's rule."""
    return states % 2 == 1 if "History" in str(pattern.rule) else states > 0


def stored_as_tree(pattern):
    """Return the same pattern, with its cells stored as a tree of glyphs."""
    return replace(pattern, _cells=as_state_tree(snapshot_of(pattern).cells))


@settings(max_examples=25)
@given(pattern=BOARDS, tree=st.booleans(), dx=PLACES)
def test_states_are_measured_turned_moved_and_clipped_as_an_array_is(pattern, tree, dx):
    states = pattern.states()
    stored = stored_as_tree(pattern) if tree else pattern
    assert stored == pattern == pickle.loads(pickle.dumps(stored))
    live = live_in(states, pattern)
    assert (stored.population, hash(stored)) == (np.count_nonzero(live), hash(pattern))
    assert stored.bounds == Pattern.from_array(states > 0, *pattern.extent[:2]).bounds
    assert snapshot_of(stored).cells.max_state == states.max()
    assert np.array_equal(stored.to_array(), live)
    assert np.array_equal(stored.rotated(90).states(), np.rot90(states, -1))
    assert np.array_equal(stored.flipped("y").moved(dx, 3).states(), states[::-1])
    wide = Rect(dx, -(10**6), 10**6, 2 * 10**6)
    assert np.array_equal(
        stored.clipped(wide).states(AREA), pattern.states(AREA) * (np.arange(-200, 200) >= dx)
    )


@settings(max_examples=20)
@given(one=BOARDS, other=BOARDS, form=st.sampled_from(["planes", "tree", "two-state tree"]))
def test_combining(one, other, form):
    one, other = replace(one, rule="//256"), replace(other, rule="//256")
    if form == "two-state tree":
        other = Pattern(as_tree(snapshot_of(other).cells))
    a, b = one.states(AREA), other.states(AREA)
    stored = stored_as_tree(one) if form == "tree" else one
    for operation, expected in {
        operator.or_: np.where(b, b, a),
        operator.and_: np.where(b, a, 0),
        operator.sub: np.where(b, 0, a),
        operator.xor: np.where(a, np.where(b, 0, a), b),
    }.items():
        assert np.array_equal(operation(stored, other).states(AREA), expected)
    cells = [snapshot_of(p).cells for p in (stored, other)]
    assert np.array_equal(Pattern(xor_states(cells), rule=one.rule).states(AREA), a ^ b)
    for table in (np.arange(256) % 2, np.arange(256) // 2):
        assert np.array_equal(
            Pattern(map_states(cells[0], table), rule=one.rule).states(AREA), table[a]
        )


@settings(max_examples=40)
@given(pattern=BOARDS, tree=st.booleans(), format=st.sampled_from(["rle", "mc"]))
def test_the_writers_round_trip(pattern, tree, format):
    text = (stored_as_tree(pattern) if tree else pattern).to_text(format)
    again = Pattern.parse(text)
    assert (again, again.rule, again.topology) == (pattern, pattern.rule, pattern.topology)
    assert format == "mc" or max(map(len, text.splitlines())) <= 70


@pytest.mark.parametrize(
    "text",
    [
        "x = 3, y = 2, rule = //256\nA.pA$2yOB!",
        "x = 3, y = 2, rule = //256\nobp\nA$2yOB!",
        "#MCell 4.20\n#GAME Generations\n#RULE //256\n#L A.aA$2jOB",
        "[M2]\n#R //256\n"
        "1 0 0 1 0\n1 0 0 25 0\n2 0 0 1 2\n1 255 255 0 0\n1 2 0 0 0\n2 4 5 0 0\n3 0 3 0 6",
    ],
)
def test_one_pattern_in_each_format(text):
    assert Pattern.parse(text) == Pattern.from_states(SAMPLE_STATES, "//256")


def test_rle_has_gollys_letters():
    assert Pattern.from_states(SAMPLE_STATES, "//256").to_text().endswith("\nA.pA$2yOB!\n")


@pytest.mark.parametrize(
    ("nodes", "corner"), [("1 0 2 0 0", [0, 0]), ("1 0 2 0 0\n2 1 0 0 0", [-1, -1])]
)
def test_a_tiny_root(nodes, corner):
    pattern = Pattern.parse(f"[M2]\n#R /2/3\n{nodes}")
    assert (pattern.cells().tolist(), pattern.states().tolist()) == ([corner], [[2]])


def test_a_very_large_pattern_keeps_its_states_without_being_expanded():
    huge = replace(blinker_field(40), rule="QuadLife") | Pattern.from_states(
        [[4, 3]], "QuadLife", 9, 9
    )
    again = Pattern.parse(huge.to_text("mc"))
    assert (again, again.population) == (huge, 3 * 4**37 + 2)
    assert again.states(Rect(9, 9, 2, 1)).tolist() == [[4, 3]]


def test_a_state_that_the_rule_lacks_is_refused():
    for make, place in (
        (lambda: Pattern.parse("x = 2, y = 2, rule = /2/3\nB$\nC!"), "line 3: a cell has"),
        (
            lambda: Pattern.parse("[M2]\n#R /2/3\n1 2 0 0 0\n1 3 0 0 0\n2 1 2 0 0"),
            "line 4: a cell has",
        ),
        (lambda: Pattern.parse("#MCell\n#RULE /2/3\n#L BC"), "a cell of"),
        (lambda: Pattern.from_states([[3]], "/2/3"), ""),
        (lambda: replace(board("WireWorld"), rule="/2/3"), ""),
        (lambda: glife.Universe(board("WireWorld"), rule="/2/3"), ""),
    ):
        with pytest.raises(InputError, match=f"{place} state 3, but /2/3 has only 0 to 2"):
            make()
    assert Pattern.parse("#MCell\n#RULE /2/3\n#L BC", force=True).states().tolist() == [[2, 1]]


@pytest.mark.parametrize("array", [[[256]], [[-1]], [[1.5]], [[np.nan]], [1], [["A"]]])
def test_what_is_no_array_of_states(array):
    with pytest.raises(InputError, match="states"):
        Pattern.from_states(array, "//256")


def test_when_forced_npy_keeps_states_and_the_other_formats_keep_the_live_cells(scratch):
    pattern = board("WireWorld", x=0, y=0)
    pattern.save("a.npy", force=True)
    assert glife.load("a.npy", rule="WireWorld") == pattern
    for name in ("a.cells", "a.lif", "a.txt", "a.png"):
        pattern.save(name, force=True)
        assert np.array_equal(glife.load(name).cells(), pattern.cells())
    marked = Pattern.from_states([[1, 2, 3, 6]], "LifeHistory")
    assert marked.to_text("txt", force=True) == "Rule = LifeHistory\n*_*_\n"


@pytest.mark.parametrize("rule", ["LifeHistory", "LifeSuper"])
def test_marks_are_kept_unless_the_base_rule_is_asked_for(scratch, command, rule):
    text = f"x = 6, y = 1, rule = {rule}\nABCDEF!\n"
    (scratch / "a.rle").write_text(text)
    assert command("convert a.rle b.rle").err == ""
    assert (scratch / "b.rle").read_text() == text
    assert (
        command("run a.rle -g 0 --print --engine numpy").out.replace(" ", "").split()[1] == "123456"
    )
    command("convert a.rle b.rle --rule Life")
    assert (scratch / "b.rle").read_text().endswith("B3/S23\nobobo!\n")
    kept = glife.load("a.rle")
    assert (kept.population, kept.bounds) == (3, Rect(0, 0, 6, 1))
    assert kept.cells().tolist() == [[0, 0], [2, 0], [4, 0]]
    with glife.Universe(kept, engine="numpy") as universe:
        assert universe.read().tolist() == kept.to_array().tolist() == [[1, 0, 1, 0, 1, 0]]
        assert universe.read_states().tolist() == [[1, 2, 3, 4, 5, 6]]
    with glife.Universe(kept, rule="Life", engine="numpy") as universe:
        assert universe.pattern() == glife.load("a.rle", rule="Life")


@pytest.mark.parametrize("operation", [operator.or_, operator.and_, operator.xor, operator.sub])
@pytest.mark.parametrize(
    "rules", [("LifeHistory",) * 2, ("Life", "LifeHistory"), ("LifeHistory", "Life")]
)
def test_patterns_with_marks_combine_by_their_live_cells(operation, rules):
    grids = np.indices((6, 6))
    left, right = (
        Pattern.from_states(states % Rule.parse(rule).states, rule)
        for states, rule in zip(grids, rules, strict=True)
    )
    expected = operation(*(Pattern.from_array(states % 2) for states in grids))
    assert np.array_equal(operation(left, right).cells(), expected.cells())


def test_walls_are_not_dropped_to_put_a_pattern_among_plain_cells():
    marked, walled = (Pattern.from_states([[1, state]], "LifeHistory") for state in (2, 6))
    with pytest.raises(glife.LossError, match="walls"):
        GLIDER | walled
    with glife.Universe(engine="numpy") as universe:
        universe.write(marked)
        with pytest.raises(glife.LossError, match="walls"):
            universe.write(walled, 5, 5)
        universe.write(walled, 7, 7, force=True)
        assert universe.pattern().cells().tolist() == [[0, 0], [7, 7]]


def test_rle_carries_a_rule_file_that_would_not_be_found(scratch):
    pattern = Pattern.parse(TRACK + SPARK)
    assert Pattern.parse(pattern.to_text()).rule == pattern.rule
    for beside, carried in ((SPARK.replace("d,3", "d,1"), True), (SPARK, False)):
        (scratch / "Spark.rule").write_text(beside)
        pattern.save("a.rle")
        assert ("@TABLE" in (scratch / "a.rle").read_text()) == carried
        assert glife.load("a.rle").rule == pattern.rule


def test_a_universe_reads_and_writes_states():
    with glife.Universe(board("WireWorld")) as universe:
        universe.write([[3, 0, 2, 1]], 5, 6)
        assert universe.read_states(Rect(5, 6, 4, 1)).tolist() == [[3, 0, 2, 1]]
        assert universe.read(Rect(5, 6, 4, 1)).tolist() == [[1, 0, 1, 1]]
        before = universe.pattern()
        with pytest.raises(InputError, match="state 4"):
            universe.write(board("QuadLife"))
        assert universe.pattern() == before


@pytest.mark.parametrize(
    ("rule", "highest"),
    [("Immigration", 2), ("WireWorld", 3), ("QuadLife", 4), ("Faders", 1)],
)
def test_a_soup_has_lifes_places_and_equal_fractions_of_its_rules_states(rule, highest):
    soup = glife.load("soup:300x300", seed=5, rule=rule)
    assert np.array_equal(soup.to_array(), glife.soup(300, 300, seed=5).to_array())
    fractions = np.bincount(soup.states().ravel())[1:] / soup.population
    assert fractions.tolist() == pytest.approx([1 / highest] * highest, abs=0.01)
    assert soup == glife.soup(300, 300, seed=5, rule=Rule.parse(rule))


def test_a_seed_gives_the_same_states_in_every_release():
    assert glife.soup(12, 1, density=1, seed=1, rule="WireWorld").states().tolist() == [
        [3, 3, 1, 3, 1, 3, 3, 1, 3, 1, 2, 3]
    ]


@pytest.mark.parametrize("engine", ["gpu", "hashlife", "numpy"])
def test_a_repeat_is_of_states_and_not_only_of_places(engine):
    with glife.Universe(Pattern.from_states([[2, 1, 1, 1]], rule_of(SPARK)), engine=engine) as u:
        assert glife.find_repeat(u) == glife.Repeat(4, 1)
    clock = glife.identify("wire-clock", engine=engine)
    assert (clock.kind, clock.period, clock.name, clock.apgcode) == (
        "oscillator",
        12,
        "wire-clock",
        None,
    )


@pytest.mark.parametrize("edges", ["", ":T20,20"])
def test_a_ship_with_states_is_identified(edges):
    found = glife.identify(Pattern.from_states([[2, 1], [2, 1]], f"/2/3{edges}"), engine="numpy")
    assert (found.kind, found.speed) == ("spaceship", "c orthogonal")
    mixed = Pattern.from_states(GLIDER.to_array() * [1, 1, 2], f"Immigration{edges}")
    assert glife.identify(mixed, engine="numpy").kind == "settles"
    assert glife.identify(evolved(mixed, 20), engine="numpy").kind == "spaceship"


@pytest.mark.parametrize("engine", ["numpy", "hashlife"])
def test_a_lifespan_ends_when_the_states_settle_though_the_population_never_changes(engine):
    found = glife.identify(Pattern.parse("x = 50, y = 1, rule = WireWorld\nBA48C!"), engine=engine)
    assert (found.kind, found.lifespan, found.period) == ("settles", 50, 1)


def test_another_rule_with_enough_states_takes_the_marks_as_its_own(scratch):
    (scratch / "a.rle").write_text("x = 3, y = 1, rule = LifeHistory\nABC!")
    assert glife.load("a.rle", rule="WireWorld").states().tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    "start", ["@RULES", "@RULE_x", "Words\0 first\n@RULE", "@RULE <pre>a</pre> <br>\n```\n[code]"]
)
def test_any_rule_file_that_loads_can_be_carried(start):
    pattern = Pattern.from_states([[1, 2]], rule_of(SPARK.replace("@RULE", start)))
    assert Pattern.parse(pattern.to_text()).rule == pattern.rule


def test_a_post_may_hold_the_rule_file_too():
    assert Pattern.parse(f"Look:\n[code]\n{TRACK}{SPARK}[/code]\nBye").rule == rule_of(
        SPARK, "Spark"
    )


def test_a_soups_rule_is_checked():
    for make in (lambda: glife.soup(8, 8, rule=5), lambda: glife.load("soup:8x8", rule=5)):
        with pytest.raises(InputError, match="rule"):
            make()
