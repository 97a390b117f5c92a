"""Old tags, Xlife's files and loose RLE headers."""

import random

import pytest

from glife import InputError
from tests.formats.samples import GLIDER, cells_of, fixture, read

PAIRS = "1 0\n2 1\n0 2\n1 2\n2 2\n"


def test_the_first_macrocell_tag():
    text = fixture("glider.mc").decode()
    assert read(text.replace("[M2]", "[M1]")) == read(text)


@pytest.mark.parametrize(
    "top",
    [
        "#Life 1.05\n#N",
        "#Life 1.03",
        "#life 1.0\n#D Old.",
        "#Life",
        "#A",
        "#N Ship\n#R\n#C Hi",
        "#P",
    ],
)
def test_pairs_under_any_tag(top):
    assert read(f"{top}\n{PAIRS}") == GLIDER


@pytest.mark.parametrize("tag", ["#Life 1.06", "#Life 1.02"])
def test_rows_under_any_tag(tag):
    assert read(f"{tag}\n#P 4 5\n.*\n..*\n***\n") == GLIDER.moved(4, 5)


@pytest.mark.parametrize("seed", range(20))
def test_random_xlife_sections_add_up(seed):
    rng = random.Random(seed)
    lines = ["#N Mixed", "#O Me", "#U HighLife"]
    expected = set()
    for kind in rng.choices("APR", k=4):
        cells = {(rng.randrange(6), rng.randrange(4)) for _ in range(7)}
        dx, dy = (0, 0) if kind == "A" else (rng.randint(-99, 99), rng.randint(-99, 99))
        lines += ["#A" if kind == "A" else f"#{kind} {dx} {dy}", "#C A part."]
        if kind == "P":
            lines += ["".join(".*"[(x, y) in cells] for x in range(6)) for y in range(4)]
        else:
            lines += [f"{x} {y}" for x, y in cells]
        expected |= {(x + dx, y + dy) for x, y in cells}
    pattern = read("\n".join(lines))
    assert (cells_of(pattern), pattern.name, str(pattern.rule)) == (expected, "Mixed", "B36/S23")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#P\n**\n**\n#I glider 10 -4 0 1 0\n", "line 4: .* includes"),
        ("#C Two guns.\n#I gun 0 0\n#I gun 50 0\n", "line 2: .* includes"),
        ("#B block\n#P\n**\n**\n#E\n", "line 1: .* blocks"),
        (f"#Life 1.05\n#P 3 3\n{PAIRS}", "line 2: .* no #P"),
        ("#A\n1 2 3\n", "line 2: '1 2 3' is not a cell's x and y"),
        ("#P\n *\n  *\n***\n", "write dead cells as dots"),
        ("#P\n#.#\n###\n", "line 2: # starts a comment"),
        ("#Life 1.06\n#D A ship 1 0 2 1 0 2\n", "inside a comment"),
    ],
)
def test_what_would_lose_cells_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("seed", range(60))
def test_a_header_may_have_any_fields_in_any_order(seed):
    rng = random.Random(seed)
    rule = rng.choice(["B36/S23", "B36/S23:T40,30", "R1,C0,S2,3,B3,6"])
    sides = [f"{key} = {rng.choice(['3', '3', ''])}" for key in rng.sample("xy", rng.randint(0, 2))]
    others = ["color = (0, 9, 0)", "h = -1", 'name = "a, x = 1"', "skip = ", "fill = #00ff00"]
    fields = [f"rule = {rule}", *sides, *rng.sample(others, rng.randint(0, 2))]
    rng.shuffle(fields)
    header = (
        rng.choice([", ", ",", " ", "; "]).join(fields).replace(" = ", rng.choice([" = ", "="]))
    )
    pattern = read(f"#N Ship\n{header}\nbo$2bo$3o!\n")
    assert (pattern.normalised(), str(pattern.rule), pattern.name) == (GLIDER, "B36/S23", "Ship")
    assert pattern.topology.bounded == (":" in rule)


@pytest.mark.parametrize(
    "header", ["x = 3", "y = 3, x = 3", "x = , y = , rule = ", "width = 3, height = 3", "x=3\ny=3"]
)
def test_a_header_may_lack_a_rule(header):
    assert read(f"{header}\nbo$2bo$3o!") == GLIDER


@pytest.mark.parametrize(
    "text",
    [
        "x: 3, y: 1, rule: B36/S23\n3o$!",
        "x = 3, y = 1, r = B36/S23\n3o!",
        "x = 3, y = 1, rule = B36/S23 (HighLife)\n3o!",
        "#T 23/36\n#P\n***\n",
    ],
)
def test_a_rule_that_is_given_oddly_is_not_taken_for_life(text):
    assert read(text) == read("x = 3, y = 1, rule = B36/S23\n3o!")


@pytest.mark.parametrize(
    "text", ["#P\n***\n#I lib:ship 9 9 # north\n", "x = 3, y = 1, rule = B3/S23 (HighLife)\n3o!"]
)
def test_an_include_with_a_comment_and_a_gloss_that_disagrees_are_refused(text):
    with pytest.raises(InputError):
        read(text)
