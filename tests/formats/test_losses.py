"""A file opens as all that it says, and a save opens again whole, or else either is refused."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glife
from glife import InputError, LossError, Pattern, Rect, Rule, Topology
from glife.formats import WRITE_EXTENSIONS, reading, rle, writing
from scripts.sweep import RULE_TABLES
from tests.formats.samples import GLIDER, read
from tests.states.samples import SPARK, rule_of
from tests.support import ROOT, evolved

pytestmark = pytest.mark.usefixtures("scratch")

MAP = "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAQ"
# Each rule, and the algorithm of bgolly 3.3 that runs it, if any does.
ALGORITHMS = {
    **dict.fromkeys(["Life", "HighLife", "B2-a/S12", "B2/S34H", "B1/S1V", MAP], "HashLife"),
    "B0123478/S01234678": "HashLife",
    "B03/S23": "QuickLife",
    **dict.fromkeys(["345/2/4", "2/13/256"], "Generations"),
    **dict.fromkeys(["LifeHistory", "WireWorld", "Immigration", "QuadLife", "Spark"], "RuleLoader"),
    **dict.fromkeys(["B36/S23History", "LifeSuper"], None),
}
BOARDS = ["T0,0", "T21,16", "P16,21", "T20+3,16", "T0,16", "P17,0", "K20*,16", "C16,18", "S17"]
KEEP_PLACES = (".rle", ".mc", ".lif", ".life", ".rle.gz", ".mc.gz")


def named(name):
    return rule_of(SPARK, name) if name == "Spark" else Rule.parse(name)


@st.composite
def patterns(draw, rule):
    """Of any states of the rule, with margins, and at times partly off the board."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape, states = random.integers(1, 13, 2), random.choice([2, named(rule).states])
    cells = random.integers(1, states, shape) * (
        random.random(shape) < random.choice([0, 0.1, 0.6], p=[0.1, 0.3, 0.6])
    )
    pattern = Pattern.from_states(cells, named(rule), *random.integers(-9, -2, 2).tolist())
    board = random.choice([*BOARDS, "T0,0", "T0,0", "T90000,90000"])
    return replace(pattern, topology=str(board), generation=int(random.integers(4)))


def in_place(pattern, *, across, down):
    """Moved to the origin along the axes on which its place makes no difference."""
    x, y, _, _ = pattern.bounds or (0, 0, 0, 0)
    return pattern.moved(-x * across, -y * down)


@pytest.mark.parametrize("rule", ALGORITHMS)
@settings(max_examples=12)
@given(data=st.data())
def test_every_format_opens_again_equal_or_is_refused(rule, data):
    pattern = data.draw(patterns(rule))
    topology, bounds = pattern.topology, pattern.bounds
    for extension in WRITE_EXTENSIONS:
        (path := Path(f"a{extension}")).unlink(missing_ok=True)
        try:
            pattern.save(path)
        except LossError:
            is_off_its_board = bounds and not topology.rect.contains(bounds)
            assert is_off_its_board or not extension.startswith((".rle", ".mc"))
            assert not path.exists()
            continue
        again = glife.load(path)
        assert (again.rule, again.topology) == (pattern.rule, topology)
        moves = extension not in KEEP_PLACES
        free = {"across": moves and not topology.width, "down": moves and not topology.height}
        assert in_place(again, **free) == in_place(pattern, **free)
        if not topology.bounded:
            assert again.to_array().shape == pattern.to_array().shape
            assert evolved(again, 1).normalised() == evolved(pattern, 1).normalised()


def carried_rule_file(path):
    text = re.sub(r"(?m)^#@ ?", "", path.read_text())
    found = re.search(r"(?s)@RULE.*?\n(?=1 \d+ \d+ \d+ \d+\n|\Z)", text)
    return found and found[0]


@pytest.mark.parametrize("rule", [rule for rule, algorithm in ALGORITHMS.items() if algorithm])
@settings(max_examples=6)
@given(data=st.data())
def test_bgolly_opens_rle_and_macrocell_and_runs_them_alike(rule, data):
    assert shutil.which("bgolly"), "install golly, or run scripts/test"
    pattern = data.draw(patterns(rule).filter(lambda pattern: pattern.topology.width < 100))
    pattern = pattern.clipped(
        pattern.topology.rect.intersection(pattern.extent) or Rect(0, 0, 1, 1)
    )
    # QuickLife reads no macrocell, and bgolly 3.3 turns over an asymmetric MAP rule in one.
    has_macrocell = ALGORITHMS[rule] != "QuickLife"
    for path in (Path("a.rle"), Path("a.mc"))[: 1 + has_macrocell]:
        generations = 0 if rule == MAP and path.suffix == ".mc" else 2
        algorithm = "QuickLife" if rule == MAP and generations else ALGORITHMS[rule]
        pattern.save(path)
        folder = RULE_TABLES
        if rule_file := carried_rule_file(path):
            (folder := Path("for-bgolly")).mkdir(exist_ok=True)
            (folder / f"{rule}.rule").write_text(rule_file)
        line = ["bgolly", "-q", "-q", "-a", algorithm, "-s", f"{folder}/", "-o", "out.rle"]
        last = str(pattern.generation + generations)
        subprocess.run([*line, "-m", last, path], check=True, capture_output=True)
        data_lines = [line for line in Path("out.rle").read_text().splitlines() if line[0] != "#"]
        theirs = read("\n".join(["x = 0, y = 0", *data_lines[1:]]), rule=pattern.rule)
        assert theirs.normalised() == evolved(pattern, generations).normalised()


@pytest.mark.parametrize(
    ("pattern", "name", "lost"),
    [
        (Pattern.from_states([[1, 2]], "/2/3"), "a.cells", "the 3 states of /2/3"),
        (Pattern.from_states([[1, 2]], "LifeHistory"), "a.png", "the 7 states"),
        (replace(GLIDER, rule="HighLife:T9,9"), "a.npy", "the rule B36/S23 and the board :T9,9"),
        (replace(GLIDER, rule=named("Spark")), "a.txt", "the rule file of Spark"),
        (replace(GLIDER, rule="B03/S23", generation=1), "a.lif", "the odd generation"),
        (replace(GLIDER, topology="P90000,90000"), "a.cells", "where the cells lie"),
        (replace(GLIDER, topology="T4,4"), "a.rle", "4 of 5 cells lie off the board"),
        (replace(GLIDER, comments=("",) * 100_001), "a.mc", "100,000 lines of comments"),
    ],
)
def test_a_refusal_says_what_would_be_lost_and_force_accepts_it(pattern, name, lost):
    with pytest.raises(LossError, match=f"{lost}.*--force"):
        pattern.save(name)
    pattern.save(name, force=True)
    assert Path(name).exists()


@pytest.mark.parametrize("extension", [".cells", ".lif", ".txt", ".png"])
def test_a_rule_and_a_board_go_into_every_format_that_can_hold_them(extension):
    pattern = glife.load("soup:8x6", seed=1, rule="B36/S23:K12,9*")
    pattern.save(f"a{extension}")
    again = glife.load(f"a{extension}")
    assert (again, again.rule, again.topology) == (pattern, pattern.rule, pattern.topology)


@pytest.mark.parametrize("extension", WRITE_EXTENSIONS)
def test_margins_are_kept_for_a_board_that_is_made_of_them(command, extension):
    Path("in.rle").write_text("x = 9, y = 8\n2$3bo$4bo$2b3o!")
    command(f"convert in.rle out{extension}")
    board = glife.load(f"out{extension}", edges="wrap")
    assert (board, str(board.topology)) == (glife.load("in.rle", edges="wrap"), "T9,8")


def test_a_comment_that_names_another_rule_never_becomes_the_rule():
    pattern = replace(GLIDER, comments=("Rule: B36/S23",))
    for kind in ("rle", "mc", "cells"):
        again = read(pattern.to_text(kind))
        assert (str(again.rule), again.comments) == ("B3/S23", pattern.comments)


@pytest.mark.parametrize("name", ["a.rle", "a.mc"])
def test_a_rule_file_that_hides_a_built_in_rule_changes_no_saved_pattern(name):
    Path("own").mkdir()
    Path("own/WireWorld.rule").write_text(SPARK)
    Path("own/in.rle").write_text("x = 2, y = 1, rule = WireWorld\nBA!")
    own, built_in = glife.load("own/in.rle"), Pattern.from_states([[2, 1]], "WireWorld")
    own.save(name)
    built_in.save(f"own/{name}")
    assert glife.load(name).rule == own.rule != built_in.rule == glife.load(f"own/{name}").rule


def test_a_macrocell_carries_long_and_odd_lines_of_a_rule_file_whole():
    wide = "var many={" + " , ".join(["1", "2"] * 3000) + "}\n"
    rule = rule_of(
        SPARK.replace("@TABLE\n", "#R #G words\n\n  indented\n@TABLE\n") + "@NOTES\n" + wide
    )
    text = Pattern.from_states([[2, 1]], rule).to_text("mc")
    assert max(map(len, text.splitlines())) < 2100
    assert wide in read(text).to_text()


def test_the_stored_macrocell_with_a_rule_file_and_an_extent_opens_whole():
    pattern = glife.load(ROOT / "tests/stored/carried-rule-1.mc")
    assert (pattern.rule, pattern.extent) == (named("Spark"), Rect(-1, 2, 5, 2))
    assert pattern.states().tolist() == [[0, 2, 1, 1, 0], [0, 0, 0, 0, 0]]


STATED = [
    "!Name: a\n!Rule: {}\n.O\n..O\nOOO\n",
    "! rule = {} (as it was found)\n.O\n..O\nOOO\n",
    ".O\n..O\nOOO\n!Rule: {}\n",
    "!Name: the one\n!Rule {}\n.O\n..O\nOOO\n",
    "!Rule - {}\n.O\n..O\nOOO\n",
    "!Rules: {}\n.O\n..O\nOOO\n",
    "!Rule: {} - see https://example.org/\n.O\n..O\nOOO\n",
    "!Rule: {} by its finder, in the year 1994\n.O\n..O\nOOO\n",
    "Rule = {}\n010\n001\n111\n",
    "#C Rule: {}\nx = 3, y = 3\nbo$2bo$3o!",
    "#R {}\nx = 3, y = 3\nbo$2bo$3o!",
    "x = 3, y = 3, rulestring = {}\nbo$2bo$3o!",
    "Look at this.\n**Rule:** `{}`\n```\nbo$2bo$3o!\n```\n",
    "#Life 1.06\n#D Rule: {}\n1 0\n2 1\n0 2\n1 2\n2 2\n",
    "[M2]\n#C Rule: {}\n.*$..*$***$\n4 0 0 0 1\n",
    '{{"Rulestring": "{}", "cells": ["010", "001", "111"]}}',
]


@pytest.mark.parametrize("text", STATED)
def test_a_rule_that_a_file_states_is_used_or_refused(text):
    pattern = read(text.format("HighLife"))
    assert (pattern.normalised(), str(pattern.rule)) == (GLIDER, "B36/S23")
    with pytest.raises(InputError, match="'Zebra'"):
        read(text.format("Zebra"))
    assert str(read(text.format("Zebra"), rule="Seeds").rule) == "B2/S"


@pytest.mark.parametrize("above", ["", "#r Spark\n"])
def test_a_carried_rule_file_counts_though_the_header_names_no_rule(above):
    assert read(f"{above}x = 2, y = 1\n2o!\n{SPARK}").rule == named("Spark")


def test_a_rule_in_json_that_is_not_text_is_refused():
    with pytest.raises(InputError, match="birth"):
        read('{"rule": {"birth": "36"}, "cells": ["010", "001", "111"]}')


@pytest.mark.parametrize(
    "comment",
    [
        "Rule 110 is emulated here",
        "It also works in the\n!rule B36/S23",
        "Rules: 2/3 neighbours keep a cell alive",
        "Rule: standard",
        "rule found in 2017",
        "Rules: see the wiki",
        "Rule: a cell with three neighbours is born",
        "Rule: https://example.org/B3/S23",
        "Ruler: 12/3",
    ],
)
def test_words_about_rules_are_only_comments(comment):
    pattern = read(f"!{comment}\n.O\n..O\nOOO\n")
    assert (str(pattern.rule), pattern.comments) == ("B3/S23", (*comment.split("\n!"),))


def test_an_rle_that_is_cut_anywhere_before_its_last_row_is_refused():
    whole = glife.load("gosper-glider-gun")
    text = replace(whole, comments=()).to_text().rstrip()
    start, last_row = text.index("\n", text.index("x = ")) + 1, text.rindex("$") + 1
    for stop in [*range(start + 1, last_row + 3), len(text) - 2]:
        with pytest.raises(LossError, match="cut short"):
            read(text[:stop])
    assert read(text[:-1]) == whole
    assert 0 < read(text[:last_row], force=True).population < whole.population


def test_a_last_row_is_cut_short_if_the_header_shows_it():
    assert read("x = 3, y = 2\n3o$o2b").population == 4
    for text in ("x = 5, y = 1\n3o", "x = 3, y = 2\n3o$ob"):
        with pytest.raises(LossError, match="cut short"):
            read(text)


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_macrocell_that_is_cut_at_any_line_is_refused(is_ours):
    lines = glife.load("gosper-glider-gun").to_text("mc").splitlines()
    first_leaf = next(number for number, line in enumerate(lines) if line[0] in ".*$")
    if not is_ours:
        lines[0] = "[M2] (another program)"
    for stop in range(1 if is_ours else first_leaf + 2, len(lines)):
        with pytest.raises(LossError, match="cut short"):
            read("\n".join([*lines[:stop], ""]))


def test_mcell_data_that_ends_in_a_count_is_cut_short():
    with pytest.raises(LossError, match="cut short"):
        read("#MCell\n#L .A$..A$3")


def test_mcell_has_ages_only_under_a_rule_of_two_states():
    assert read("#MCell\n#RULE 23/3\n#L AGB").population == 3
    with pytest.raises(LossError, match="state 2"):
        read("#MCell\n#GAME Generations\n#RULE 345/2/4\n#L AB", rule="Life")


@pytest.fixture
def small_limit(monkeypatch):
    """Files of 2,000 bytes stand for those of 1 GiB."""
    for module in (reading, writing):
        monkeypatch.setattr(module, "MAX_FILE_BYTES", 2000)
    monkeypatch.setattr(rle, "_LARGE_FILE_CHUNK_BYTES", 101)


@pytest.mark.usefixtures("small_limit")
@pytest.mark.parametrize("rule", ["HighLife", "2/13/256", "Spark", "QuadLife"])
def test_plain_rle_opens_again_over_the_size_limit(rule):
    states = np.random.default_rng(1).integers(0, named(rule).states, (90, 130))
    states[:40] %= 2  # So that the higher planes start late.
    pattern = Pattern.from_states(states, named(rule), -70, -11)
    pattern = replace(pattern, topology="T200,200", generation=5, name="Large")
    pattern.save("a.rle")
    assert Path("a.rle").stat().st_size > 2000
    assert glife.load("a.rle").to_text() == pattern.to_text()
    Path("cut.rle").write_bytes(Path("a.rle").read_bytes()[:3000])
    with pytest.raises(InputError, match="cut short"):
        glife.load("cut.rle")


@pytest.mark.usefixtures("small_limit")
@pytest.mark.parametrize("name", ["a.rle.gz", "a.mc", "a.lif", "a.cells"])
def test_any_other_file_over_the_size_limit_is_refused_with_a_format_that_fits(name):
    with pytest.raises(LossError, match=r"over the limit.*write plain \.rle"):
        glife.soup(99, 99, seed=1).save(name)
    assert not list(Path().iterdir())


def test_a_board_that_the_caller_asks_for_drops_no_cell_unless_forced():
    Path("own.rle").write_text("x = 9, y = 1, rule = Life:P4,4\n9o!")
    Path("a.rle").write_text("#CXRLE Pos=-4,0\nx = 9, y = 1\n9o!")
    assert glife.load("own.rle").population == 4
    for options in ({"size": "4x4"}, {"rule": "Life:P4,4"}, {"rule": "WireWorld:P4,4"}):
        for make in (glife.load, lambda *a, **k: glife.Universe(*a, engine="numpy", **k)):
            with pytest.raises(LossError, match="5 of 9 cells"):
                make("a.rle", **options)
            assert make("a.rle", **options, force=True).population == 4
    with pytest.raises(LossError, match="off the board"):
        replace(GLIDER, topology=Topology.parse("T4,4")).advanced()
