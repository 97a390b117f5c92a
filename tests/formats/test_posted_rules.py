"""A rule file in a post defines the pattern's rule, and one on its own is said to be a rule."""

import html
import pickle
import random

import pytest

from glife.formats import RuleFileError, read_pattern
from tests.formats.samples import read
from tests.support import evolved

TABLE = "n_states:3\nneighborhood:vonNeumann\nsymmetries:none\nvar a={0}\n1,a,a,a,a,2\n"
RULE = f"@RULE Fade\nA <b>lone</b> cell fades.\n\n@TABLE\n{TABLE}"
COLOURS = "\n@COLORS\n1 255 0 0\n2 0 0 255 blue\n"
OTHER_RULE = RULE.replace("Fade", "Vanish").replace("a,2", "a,0")
CELLS = "#N Dots\nx = 3, y = 1, rule = Fade\nA.A!\n"
PROSE = ["", "Here is one, Bob:\n", "It has 3 states, and is, I think, new!\n\n", "@Ann thanks\n"]
PROSE += ["Top\n2019 was a good year\n", "Also\nships, guns, rakes, and so on\n"]
BLOCKS = [
    "{}".format,
    "```\n{}```\n".format,
    "[code]{}[/code]\n".format,
    "Code: Select all\n\n{}\n".format,
    lambda text: f"<pre><code>{html.escape(text)}</code></pre>\n",
    lambda text: "".join(f"> {line}\n" for line in text.splitlines()),
]


@pytest.mark.parametrize("seed", range(60))
def test_a_post_may_have_its_rules_anywhere(seed):
    rng = random.Random(seed)
    parts = [RULE + rng.choice(["", COLOURS]), CELLS, *rng.choice([[], [OTHER_RULE]])]
    rng.shuffle(parts)
    block = BLOCKS[seed % len(BLOCKS)]
    if rng.random() < 0.3:
        parts = ["\n".join(parts)]
    pattern = read("".join(rng.choice(PROSE) + block(part) for part in parts) + rng.choice(PROSE))
    assert (str(pattern.rule), pattern.name) == ("Fade", "Dots")
    assert evolved(pattern, 1).states((0, 0, 3, 1)).tolist() == [[2, 0, 2]]
    assert read(pattern.to_text()).rule == pattern.rule


@pytest.mark.parametrize(
    "cells", ["x = 3, y = 1\nA.A!", "A.A$!", "!Name: Dots\nO.O\n", "#Life 1.06\n0 0\n2 0\n"]
)
def test_a_pattern_that_names_no_rule_has_the_posted_one(cells):
    pattern = read(f"{RULE}\n{cells}")
    assert (str(pattern.rule), pattern.population) == ("Fade", 2)


@pytest.mark.parametrize("after", ["Posted 12 May\n", "2 dots, as you see:\n", "----\n"])
@pytest.mark.parametrize(
    "last",
    [
        "2,a,a,a,a,0",
        "#Life ends\nvar x = 0\nvar none={0}\n2 none none x x 0 so it goes",
        "2, 0, 0, 0, 0, 0  # It goes",
    ],
)
def test_a_table_ends_at_its_last_transition(last, after):
    assert evolved(read(f"{RULE}{last}\n{after}[code]x = 1, y = 1\nA![/code]"), 2).population == 0


def test_a_second_rule_of_one_name_gets_a_notice(caplog):
    read(RULE + OTHER_RULE.replace("Vanish", "Fade") + CELLS)
    assert "line 10: there is another rule Fade" in caplog.text


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (RULE, "Fade"),
        (f"# By me.\n{RULE}{COLOURS}", "Fade"),
        (RULE.replace("\n\n", f"\n{CELLS}"), "Fade"),
        (RULE + "# x = 3, y = 1, rule = Fade\n# A.A$!\n", "Fade"),
        (f"{RULE}@EXAMPLE\n{CELLS}", "Fade"),
        (f"Try this!\n[code]{RULE}[/code]\nIt is fun.", "Fade"),
        ("# Fades.\n" + TABLE, "Mine"),
        ("num_states=2\nnum_neighbors=4\nnum_nodes=5\n1 0 0\n2 0 0\n3 1 1\n4 2 2\n5 3 3\n", "Mine"),
    ],
)
def test_a_rule_file_is_no_pattern(text, name):
    with pytest.raises(
        RuleFileError, match=rf"saved as {name}\.rule.*--rule {name}\.rule"
    ) as caught:
        read_pattern(text, "Mine.txt")
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.rule_name == name
    assert read(f"x = 1, y = 1, rule = {name}\no!", resolvers=(lambda _: error.rule_file,))
