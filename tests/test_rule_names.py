"""Rules by their common names, and the refusal of other families by theirs."""

import html
import re
from pathlib import Path

import pytest

import glife
from glife import InputError, Rule
from glife.core.rules.aliases import NAMED_RULES

GOLLYS_HELP = Path("/usr/share/golly/Help/Algorithms")
# Every live cell dies, unlike a block under any of the rules that these tests name.
DYING_TABLE = "@TABLE\nn_states:2\nneighborhood:Moore\nsymmetries:permute\n1,1,1,1,0,0,0,0,0,0\n"


def named_in_gollys_help(page):
    text = html.unescape(re.sub(r"<[^>]*>", " ", (GOLLYS_HELP / page).read_text("latin-1")))
    found = re.findall(r"(\S+[/,]\S*)\s+\[([A-Z][^]]+)\]", text)
    assert len(found) >= 7
    return [(name, notation) for notation, names in found for name in names.split(" or ")]


def test_each_name_gives_its_own_rule_in_canonical_form():
    assert {name: str(Rule.parse(name)) for name in NAMED_RULES} == NAMED_RULES
    assert len(set(NAMED_RULES.values())) == len(NAMED_RULES)


@pytest.mark.parametrize("page", ["QuickLife.html", "Generations.html"])
def test_the_names_in_gollys_help_mean_the_same(page):
    for name, notation in named_in_gollys_help(page):
        assert str(Rule.parse(name)) == notation


def test_the_larger_than_life_names_in_gollys_help_mean_the_same():
    for name, notation in named_in_gollys_help("Larger_than_Life.html"):
        if not notation.startswith("R1,"):
            assert str(Rule.parse(name)) == notation


@pytest.mark.parametrize(
    ("name", "canonical"),
    [
        *((name, "B2n3/S23-q") for name in ("LeapLife", "leap life", "LEAP_LIFE")),
        *((name, "B3678/S34678") for name in ("Day&Night", "Day/Night", "day_and_night")),
        *((name, "/2/3") for name in ("BriansBrain", "Brian\u2019s brain", "brian's-brain")),
        *((name, "LifeHistory") for name in ("History", "history", "Life History", "Life-History")),
        *((name, "B38/S238History") for name in ("HoneyLifeHistory", "honey life+history")),
        ("3-4 Life", "B34/S34"),
        ("Vote 4/5", "B4678/S35678"),
        ("Super", "LifeSuper"),
        ("tlifeSuper", "B3/S2-i34qSuper"),
        ("2x2History", "B36/S125History"),
    ],
)
def test_any_spelling_of_a_name(name, canonical):
    assert str(Rule.parse(name)) == canonical


@pytest.mark.parametrize(
    "name", ["Life+", "_Life", "HoneyLife2", "CoddHistory", "Bosh", "Ball", "Mold"]
)
def test_a_name_that_only_resembles_a_known_one_needs_a_rule_file(name):
    with pytest.raises(InputError, match=r"\.rule"):
        Rule.parse(name)


def block_after_a_step(name, place, scratch, monkeypatch):
    rule_file = f"@RULE {name}\n{DYING_TABLE}"
    (rules := scratch / "mine").mkdir()
    (patterns := scratch / "patterns").mkdir()
    monkeypatch.setenv("GLIFE_RULES", str(rules))
    text = f"x = 2, y = 2, rule = {name}\n2o$2o!\n"
    if place == "embedded":
        text += rule_file
    else:
        ((patterns if place == "beside" else rules) / f"{name}.rule").write_text(rule_file)
    (patterns / "block.rle").write_text(text)
    return glife.load(patterns / "block.rle").advanced(1)


@pytest.mark.parametrize("place", ["beside", "embedded", "user's"])
@pytest.mark.parametrize(
    "name", ["HoneyLife", "34Life", "History", "HighLifeHistory", "Brain6", "Critters", "B4_S3L"]
)
def test_a_rule_file_takes_precedence_over_a_name(name, place, scratch, monkeypatch):
    after = block_after_a_step(name, place, scratch, monkeypatch)
    assert (str(after.rule), after.population) == (name, 0)


@pytest.mark.parametrize("name", ["Life", "life", "LifeHistory", "LifeSuper", "B3_S23", "23_3_4"])
def test_no_rule_file_takes_the_place_of_a_notation_or_of_life(name, scratch, monkeypatch):
    assert block_after_a_step(name, "beside", scratch, monkeypatch).population == 4


UNSUPPORTED = {
    "triangular": [
        *(f"B4/S12{letters}" for letters in ("L", "LE", "LV", "LI", "LO", "LB", "LR", "HT")),
        *("b49xs2yzl", "34/456/5L", "B4/S34/C3L", "g3b4s34l", "B456/S34LHistory"),
    ],
    "in hexadecimal": ["r2b1c0s3cz", "g3r2b60s1f0"],
    "one-dimensional": ["C20K2R2"],
    "BSFKL": ["b3s23f0k4l12", "B2/S1/F/K3/L"],
    "extended Generations": ["b2s34d0-1-2", "b3s23d2", "34/2/1-1-2", "B2-a/S12/0-1-1"],
    "deficient": ["b2s23d", "b2-as1dp", "B2/S/D"],
    "range 2": ["b2as12fc", "g3b2s1fe", "b3xs2xv2"],
    "PCA": ["2PCA4,0,2,4,3,8,10,6,7,1,9,5,11,12,13,14,15", "PCA_4"],
    "three-dimensional": ["3D5..7/6", "3D4,7/5,8F"],
    "on a Generations rule": ["345/2/4History", "Star Wars Super"],
    "on a long-range or Margolus rule": ["BoscoHistory", "CrittersInvestigator"],
}


@pytest.mark.parametrize(
    ("name", "family"), [(name, family) for family, names in UNSUPPORTED.items() for name in names]
)
def test_another_family_is_refused_by_its_name(name, family):
    with pytest.raises(InputError, match=f"{family}.*glife does not run those$"):
        Rule.parse(name)
