"""Rules of more than two states are read from rule strings and from rule files."""

import os
import pickle
import subprocess
import zipfile
from pathlib import Path

import pytest

import glife
from glife import InputError, Pattern, Rule
from glife.core import family_of
from glife.core.rules.rule_table import NEIGHBOURHOODS
from tests.states.samples import RULE_FILES, SPARK, TRACK, board, random_table, rule_of
from tests.support import evolved

GOLLY_RULES = Path("/usr/share/golly/Rules")
TABLE_HEAD = "@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n"
TREE = "@TREE" + (RULE_FILES / "Still.rule").read_text().partition("@TREE")[2]


@pytest.fixture(autouse=True)
def _no_folders_of_the_users(monkeypatch):
    monkeypatch.delenv("GLIFE_RULES", raising=False)


@pytest.mark.parametrize(
    ("canonical", "notations"),
    [
        ("345/2/4", "B2/S345/4 S345/B2/4 B2/345/4 345_2_4 B2/S345/C4 b2/s345/g4 g4b2s345"),
        ("345/2/4", "G4/B2/S345 b2s345g4 starwars Star-Wars R1,C4,S3-5,B2,NM"),
        ("/2/3", "Brian's_Brain B2/S/3"),
        ("12/2/5H", "12/2H/5 B2/S12/5h"),
        ("12/2-a/4", "12_2-a_4"),
        ("//256", "B/S/C256"),
        ("B3/S23", "23/3/2 b3s23g2"),
        ("LifeHistory", "B3/S23History lifehistory"),
        ("LifeSuper", "23/3Super LIFESUPER"),
        ("B36/S23Super", "HighLifeSuper b36s23super"),
        ("B2/S34HSuper", "MAPFgFoF2gXgH5oF4B+gH4A6ASuper"),
        ("B0123478/S01234678Super", "b0123478s01234678super"),
        (
            "23/3/4",
            "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAA/4",
        ),
        ("WireWorld", "wireworld"),
        ("QuadLife", "quad_life"),
    ],
)
def test_every_notation_gives_the_canonical_name(canonical, notations):
    rule = Rule.parse(canonical)
    assert {Rule.parse(text) for text in notations.split()} == {rule}
    assert (str(rule), pickle.loads(pickle.dumps(rule))) == (canonical, rule)


def test_a_rule_says_its_states():
    counts = [Rule.parse(name).states for name in ("Life", "Faders", "Immigration", "LifeHistory")]
    assert counts == [2, 25, 3, 7]
    rule = Rule.parse("b36s23super")
    assert (rule.states, repr(rule)) == (26, "Rule.parse('B36/S23Super')")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("23/03/3", "has B0"),
        ("23/3/257", "2 to 256"),
        ("23/3/1", "2 to 256"),
        ("9/3/4", "no count can be 9"),
        ("B03/S23Super", "has B0, so a cell whose neighbours are all alive must survive"),
        ("Codd", "glife rules add"),
    ],
)
def test_what_is_refused_by_name(text, message):
    with pytest.raises(InputError, match=message):
        Rule.parse(text)


def run_in_golly(folder, pattern, generations, algorithm="RuleLoader", rule=None):
    """Return the pattern as bgolly leaves it, with `rule` in place of its own if that is given."""
    text = pattern.to_text().partition("@RULE")[0]
    (folder / "in.rle").write_text(text.replace(str(pattern.rule), rule or str(pattern.rule)))
    options = ["-a", algorithm, "-s", f"{folder}/", "-m", str(generations), "-o", "out.mc"]
    subprocess.run(["bgolly", *options, "in.rle"], cwd=folder, check=True, capture_output=True)
    return glife.load(folder / "out.mc", rule=pattern.rule)


@pytest.mark.parametrize(
    ("neighbourhood", "symmetry"),
    [(name, s) for name, (_, own) in NEIGHBOURHOODS.items() for s in ("none", "permute", *own)],
)
def test_a_random_table_runs_as_in_golly(tmp_path, neighbourhood, symmetry):
    text = "@RULE Made\n" + random_table(3, 4, neighbourhood, symmetry, lines=6)
    (tmp_path / "Made.rule").write_text(text)
    start = Pattern.from_states(board("WireWorld").states(), rule_of(text))
    assert run_in_golly(tmp_path, start, 3) == evolved(start, 3) != start


def test_a_hexagonal_map_has_the_order_of_gollys_generations(tmp_path):
    rule = "MAPFgFoF2gXgH5oF4B+gH4A6Q/4"
    start = Pattern.from_states(board("WireWorld").states(), rule)
    assert run_in_golly(tmp_path, start, 3, "Generations", rule) == evolved(start, 3)


def test_a_table_and_the_tree_after_it_agree():
    files = (path.read_text("latin-1") for path in sorted(GOLLY_RULES.glob("*.rule")))
    both = [text for text in files if 0 < text.find("\n@TABLE") < text.find("\n@TREE")]
    assert len(both) == 6
    for text in both:
        rules = rule_of(text), rule_of(text[text.index("\n@TREE") :])
        states = board("//256").states() % rules[0].states
        table, tree = (evolved(Pattern.from_states(states, rule), 2) for rule in rules)
        assert table == tree


@pytest.mark.parametrize(
    ("text", "row", "later"),
    [
        (TABLE_HEAD + "100002", [1, 0, 1, 1], [2, 0, 1, 1]),
        (TABLE_HEAD + "1,0,0,0,0,2,extra\n1,0,0,0,0,0", [1], [2]),
        (TABLE_HEAD + "var a={1,2}\n0,0,a,0,a,a", [2, 0, 2, 0, 1], [2, 2, 2, 0, 1]),
        (TABLE_HEAD + "var a={1}\nvar a={2}\n1,0,0,0,0,a", [1], [2]),
        (TABLE_HEAD + "var 1={2}\n1,0,0,0,0,0", [1, 0, 2], [1, 0, 0]),
        (TREE + TABLE_HEAD + "100000", [1], [1]),
        (TREE.removeprefix("@TREE\n"), [1], [1]),
    ],
)
def test_the_meaning_of_a_table(text, row, later):
    start = Pattern.from_states([row], rule_of(text))
    assert evolved(start, 1).states(start.extent).tolist() == [later]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE_HEAD + "\n1,0,0,0,2", "line 6: a transition has 6 items"),
        (TABLE_HEAD + "1,0,0,0,q,2", "line 5: 'q' is no state"),
        (TABLE_HEAD + "1,0,0,0,3,2", "line 5: a state is a number from 0 to 2"),
        (TABLE_HEAD + "var a={1,2}\n1,0,0,0,0,a", "line 6: the new state 'a'"),
        (TABLE_HEAD + "var a={}", "line 5: write a variable like"),
        (TABLE_HEAD + "000001", "line 1: this rule turns empty space into state 1"),
        (
            TABLE_HEAD.replace("none", "rotate8"),
            "line 4: symmetries is one of none, permute, rotate4",
        ),
        (TABLE_HEAD.replace(":3", ":300"), "line 2: n_states is a number from 2 to 256"),
        ("@TABLE\nn_states:3\n100002", "line 3: the table must first have a neighborhood"),
        ("", "no @TABLE or @TREE"),
        ("@RULE Made\n@COLORS\n", "no @TABLE or @TREE"),
        (TREE.replace("=5", "=6"), "line 4: num_nodes is 6, but the tree has 5"),
        (TREE.replace("3 1 1", "3 0 1"), "line 7: a node of depth 3 names earlier ones"),
        (TREE.replace("1 0 1", "1 0 2"), "line 5: this node gives state 2"),
        (TREE.replace("5 3 3", "4 2 2"), "line 9: the last node is the root"),
        (
            TABLE_HEAD.replace(":3", ":256")
            + f"var a={{{','.join(map(str, range(1, 256)))}}}\n"
            + "var b={a}\nvar c={a}\na,a,b,b,c,c",
            "line 8: the table is too large: its repeated names",
        ),
    ],
)
def test_a_broken_rule_names_its_line(text, message):
    with pytest.raises(InputError, match=rf"Made\.rule.*{message}"):
        rule_of(text)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode("utf-16"),
        lambda text: text.replace("ash", "br\xfbl\xe9").encode("cp1252"),
        lambda text: text.replace(",", ",\xa0").replace(":", ": ").replace("\n", " \n\t").encode(),
        lambda text: text.replace("neighborhood:vonN", "Neighbourhood:vonn").rstrip().encode(),
    ],
)
def test_a_rule_file_reads_however_it_was_saved(save):
    rule = rule_of(save(SPARK), "Spark")
    assert rule == rule_of(SPARK, "Spark")
    assert family_of(rule).colours == ((1, (10, 200, 30)), (2, (255, 0, 0)))
    assert family_of(rule).state_name(2) == "spark"


@pytest.mark.parametrize("place", ["beside", "zip", "after", "variable", "bare"])
def test_where_a_rule_is_found(scratch, monkeypatch, place):
    folder = scratch / "patterns"
    folder.mkdir()
    file = folder / "track.rle"
    file.write_text(TRACK + SPARK if place == "after" else TRACK)
    if place == "beside":
        (folder / "Spark.rule").write_text(SPARK)
    elif place == "bare":
        (folder / "Spark.table").write_text(SPARK.split("@")[2].removeprefix("TABLE"))
    elif place == "variable":
        (scratch / "Spark.rule").write_text(SPARK)
        monkeypatch.setenv("GLIFE_RULES", os.pathsep.join(["nowhere", str(scratch)]))
    elif place == "zip":
        file = folder / "track.zip"
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("inner/track.rle", TRACK)
            archive.writestr("inner/Spark.rule", SPARK)
    pattern = glife.load(file)
    assert (evolved(pattern, 2).states().tolist(), pattern.comments) == ([[3, 3, 2, 1]], ())
    assert glife.load(file, rule="Spark:T9,9").rule == pattern.rule
    with glife.Universe(file, rule="Spark:T9,9", engine="numpy") as universe:
        assert pickle.loads(pickle.dumps(universe.rule)) == pattern.rule


@pytest.mark.parametrize("name", ["../Spark", "..\\Spark", "{folder}/Spark", "Spark\0"])
def test_a_name_reaches_no_other_folder(scratch, monkeypatch, name):
    inner = scratch / "inner"
    inner.mkdir()
    (scratch / "Spark.rule").write_text(SPARK)
    (inner / "track.rle").write_text(TRACK)
    monkeypatch.setenv("GLIFE_RULES", str(inner))
    with pytest.raises(InputError, match="not one that glife runs"):
        glife.load(inner / "track.rle", rule=name.format(folder=scratch))


@pytest.mark.parametrize(
    ("name", "states", "called"),
    [
        ("WireWorld", 4, "spark"),
        ("Robot", 4, "spark"),
        ("MapHistory", 4, "spark"),
        ("Life", 2, "dead"),
    ],
)
def test_a_file_comes_before_a_built_in_name_but_not_a_two_state_one(scratch, name, states, called):
    (scratch / f"{name}.rule").write_text(SPARK)
    (scratch / "a.rle").write_text(f"x = 1, y = 1, rule = {name}\nA!")
    rule = glife.load("a.rle").rule
    assert (rule.states, family_of(rule).state_name(rule.states - 2)) == (states, called)


def test_colours_may_be_a_ramp_or_borrowed(scratch):
    (scratch / "Spark-a.rule").write_text(SPARK.partition("@COLORS")[0])
    (scratch / "Spark-shared.rule").write_text("@RULE x\n@COLORS\n0 0 0 200 100 50\n")
    (scratch / "a.rle").write_text(TRACK.replace("Spark", "Spark-a"))
    colours = family_of(glife.load("a.rle").rule).colours
    assert colours == ((1, (0, 0, 0)), (2, (100, 50, 25)), (3, (200, 100, 50)))
