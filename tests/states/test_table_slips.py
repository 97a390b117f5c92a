"""A slip that Golly passes over in a @TABLE or a @TREE means here what it means there."""

import random
import subprocess

import numpy as np
import pytest

from glife import InputError, Pattern
from glife.core.rules.rule_file import read_rule_file
from tests.states.samples import rule_of
from tests.states.test_rules import run_in_golly
from tests.support import evolved

TABLE = """@RULE Made
@TABLE
n_states:4
neighborhood:vonNeumann
symmetries:rotate4
var a={1,2}
var b={0,a,3}
var c={b}
0,a,0,b,c,a
1,b,c,3,2,3
2,a,a,b,b,b
"""
DIGITS = """@RULE Made
@TABLE
n_states:4
neighborhood:oneDimensional
symmetries:reflect
0102
1230
"""
TREE = """@RULE Made
@TREE
num_states=2
num_neighbors=4
num_nodes=9
1 0 1
1 1 0
2 0 1
2 1 0
3 2 3
3 3 2
4 4 5
4 5 4
5 6 7
"""
OTHER_TABLE = DIGITS.partition("@TABLE")[2]


@pytest.fixture(autouse=True)
def _nothing_read_yet():
    read_rule_file.cache_clear()


def soup(rule):
    return Pattern.from_states(np.random.default_rng(1).integers(rule.states, size=(30, 30)), rule)


def as_golly_runs(folder, text, start):
    (folder / "Made.rule").write_text(text)
    return run_in_golly(folder, start, 1)


@pytest.mark.parametrize(
    ("text", "right", "slip", "warning"),
    [
        (TABLE, "{1,2}", "{1,2]", ""),
        (TABLE, "{1,2}", "{1,2", ""),
        (TABLE, "{1,2}", "1 2}", ""),
        (TABLE, "a={1,2}", "a=={{1},,{02.}}", ""),
        (TABLE, "var a=", "VAR a,", ""),
        (TABLE, "{1,2}", "{1,2-3}", "line 6: '2-3' is read as 2, as in Golly"),
        (TABLE, "{1,2}", "{1,2\t3}", "line 6: '2\\t3' is read as 2"),
        (TABLE, "var a={1,2}", "var a={1}\nvar a={a,2}", ""),
        (TABLE, "1,b,c,3,2,3", "+1 b\tc,,03,2),3;", ""),
        (TABLE, "0,a,0,", "-0,a,0,", ""),
        (TABLE, "3,2,3", "3,2,3 some remark", ""),
        (TABLE, "3,2,3", "3,2,3,1", "line 10: the items after the first 6 are ignored"),
        (TABLE, "3,2,3\n2,", "3,2c,3\n2x,", "'2c' is read as 2, as in Golly (the first of 2 lines"),
        (TABLE, "n_states:4", "N_States: 04;", ""),
        (TABLE, "n_states:4", "n_states:4 or 5", "line 3: '4 or 5' is read as 4"),
        (TABLE, "var b", "n_states:9\nneighborhood:vonNeumann\nn_states:4\nvar b", ""),
        (TABLE, "2,a,a", "neighborhood:Moore\nneighborhood:vonNeumann\n2,a,a", ""),
        (
            TABLE,
            "1,b,c,3,2,3\n",
            "symmetries:none\n1,b,c,3,2,3\nsymmetries:rotate4\n",
            "line 10: the last symmetries: line holds for the whole table",
        ),
        (
            DIGITS,
            "0102\n",
            "neighborhood:vonNeumann\n010332\nneighborhood:oneDimensional\n",
            "line 8: the transitions above keep only their first 3 cells",
        ),
        (TABLE, "@TABLE", f"@TABLE_OLD{OTHER_TABLE}@TABLE", ""),
        (TABLE, "@TABLE", "@TREE is not given here.\n @table\n@TABLE", ""),
        (DIGITS, "0102", "0102; born", ""),
        (DIGITS, "0102", "01023", "line 6: the items after the first 4 are ignored"),
        (TREE, "num_states=2\nnum_neighbors=4", " num_states = 2;\nnum_neighbors=4 # N", ""),
        (TREE, "num_nodes=9", "num_nodes=5\nnum_nodes=9", ""),
        (TREE, "3 2 3", "302\t3", ""),
        (TREE, "2 1 0", "2 1 ", "line 9: this node's missing last entry is read as 0"),
    ],
)
def test_a_slip_gives_the_same_rule(tmp_path, caplog, text, right, slip, warning):
    assert right in text
    slipped = text.replace(right, slip, 1)
    rule = rule_of(slipped)
    assert rule == rule_of(slipped) == rule_of(text)
    assert [warning in message for message in caplog.messages] == [True] * bool(warning)
    assert as_golly_runs(tmp_path, slipped, soup(rule)) == evolved(soup(rule), 1)


def test_a_digit_that_is_no_state_never_matches(caplog):
    # Golly does not check such a digit, and may crash on it, so it is no oracle here.
    assert rule_of(DIGITS + "3401\n") == rule_of(DIGITS)
    assert "line 8: this transition needs a state that the rule lacks" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("{1,2}", "[1,2]"), r"line 6: '\[1' is no state"),
        (TABLE.replace("{1,2}", "{1,-2}"), "line 6: a state is a number from 0 to 3, not '-2'"),
        (TABLE + "n_states:3", "line 12: n_states falls to 3 here"),
        (TABLE + "neighborhood:Moore", "line 12: the transitions above this line have too few"),
        (TABLE + "neighborhood:oneDimensional", "line 5: symmetries is one of none, permute, ref"),
        (DIGITS + "3304", "line 8: a state is a number from 0 to 3, not '4'"),
        (TREE.replace("2 1 0", "2 1"), "line 9: a node is its depth and 2 more numbers"),
    ],
)
def test_what_has_no_meaning_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        rule_of(text)


@pytest.mark.parametrize("text", [TABLE, DIGITS, TREE], ids=["table", "digits", "tree"])
def test_a_mistyped_rule_runs_as_in_golly_if_golly_takes_it(tmp_path, text):
    generator = random.Random(1)
    start = soup(rule_of(text))
    taken = 0
    for _ in range(60):
        place = generator.randrange(len("@RULE Made\n@TABLE"), len(text) - 1)
        typed = generator.choice(" \t,{}[])=;.+#01ax\n")
        mistyped = text[:place] + typed + text[place + generator.randrange(2) :]
        try:
            expected = as_golly_runs(tmp_path, mistyped, start)
        except subprocess.CalledProcessError:
            continue
        taken += 1
        rule = rule_of(mistyped)
        assert evolved(Pattern.from_states(start.states(start.extent), rule), 1) == expected, (
            mistyped
        )
    assert taken >= 3
