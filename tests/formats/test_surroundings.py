"""What people and programs put round the cells changes none of them, or gets a clear refusal."""

import json

import pytest

from glife import InputError, Pattern, Rule, Universe
from glife.formats import read_pattern
from tests.formats.samples import GLIDER, read
from tests.support import evolved

ROWS = "0,1,0\n0,0,1\n1,1,1\n"
RLE = "x = 3, y = 3, rule = {}\nbo$2bo$3o!\n"


def padded(width, height, between=" "):
    cells = GLIDER.to_array((0, 0, width, height))
    return "".join(between.join(map(str, row)) + "\n" for row in cells)


@pytest.mark.parametrize("between", [" ", ",", ""])
@pytest.mark.parametrize("size", ["{} {}", "{} \n{} ", "{},{}", "{1} {0}"])
@pytest.mark.parametrize("sides", [(10, 10), (11, 10), (100, 11), (9, 10)])
def test_a_size_line_counts_whatever_its_digits(sides, size, between):
    pattern = read(f"{size.format(*sides)}\n{padded(*sides, between)}")
    assert (pattern, pattern.extent[2:]) == (GLIDER, sides)


@pytest.mark.parametrize(
    ("text", "population"),
    [("1\n1\n1\n", 3), ("10\n11\n01\n", 4), ("1,1\n1,1\n", 4), ("3 2\n1 0\n1 0\n0 1\n", 3)],
)
def test_rows_that_only_look_like_a_size_or_places_are_rows(text, population):
    assert read(text).population == population


@pytest.mark.parametrize("size", ["3\n5", "5 3"])
@pytest.mark.parametrize("after", ["spare text\n=====\n", "\n2 to go\n-----\n", "===\n"])
def test_what_follows_the_declared_rows_is_a_comment(size, after):
    pattern = read(f"{size}\n-X---\n--X--\nXXX--\n{after}")
    assert (pattern, pattern.extent[2:]) == (GLIDER, (5, 3))
    assert sorted(pattern.comments) == sorted(after.strip().split("\n"))


def test_a_row_too_many_is_not_passed_over():
    with pytest.raises(InputError, match=r"'3 5' is not the size.*4 rows of 5"):
        read("3 5\n-X---\n--X--\nXXX--\n----X\n")


@pytest.mark.parametrize(
    "text",
    [
        "# A glider.\n#\n{}",
        "#\n# A glider.\n#\n# It flies.\n#\n{}",
        "{}#\n# A glider.\n",
        "#######\n# Glider\n{}",
    ],
)
@pytest.mark.parametrize("rows", [".#.\n..#\n###\n", ".O\n..O\nOOO\n", ROWS])
def test_a_lone_hash_among_comments_is_no_cell(text, rows):
    pattern = read(text.format(rows))
    assert (pattern, pattern.extent[2:]) == (GLIDER, (3, 3))


def test_a_lone_hash_is_a_cell_where_rows_are_that_short():
    assert read("# A stair.\n#\n##\n###\n").population == 6


@pytest.mark.parametrize("field", ["about 0", "NaN", "#DIV/0!", "#N/A", "maybe"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(("row", "column"), [(0, 0), (0, 3), (1, 1), (3, 0), (3, 2)])
def test_a_spoilt_field_is_refused_by_name(field, separator, row, column):
    table = [line.split() for line in padded(4, 4).splitlines()]
    table[row][column] = field
    with pytest.raises(InputError, match=f"line {row + 1}: field {column + 1}, '{field}'"):
        read("".join(separator.join(line) + "\n" for line in table))


@pytest.mark.parametrize("first", ["NaN,NaN,NaN", "nan 1 0"])
def test_a_spoilt_row_is_no_title(first):
    with pytest.raises(InputError, match="line 1"):
        read(f"{first}\n{ROWS if ',' in first else padded(3, 3)}")


@pytest.mark.parametrize(
    "title", ["Generation,1,", "Generation 1 of 1", "Board 0, version 1", "* Notes *", "Key,0,1,,"]
)
def test_a_title_may_have_numbers(title):
    assert read(f"{title}\n{ROWS}").comments == (title,)


@pytest.mark.parametrize(
    "line", ["Rule = B36/S23", "rule: 23/36", "# Rule HighLife", "Rule,B36/S23,", '"Rule=b36s23"']
)
def test_a_rule_line_is_the_rule(line, caplog):
    pattern = read(f"{line}\n{ROWS}")
    assert (pattern, str(pattern.rule), caplog.text) == (GLIDER, "B36/S23", "")


def test_a_rule_line_is_never_passed_over():
    with pytest.raises(InputError, match=r"line 1.*Generations"):
        read(f"Rule = 345/2/400\n{ROWS}")
    with pytest.raises(InputError, match=r"line 1.*usual"):
        read(f"Rule: the usual one\n{ROWS}")


@pytest.mark.parametrize("gap", ["", " ", ",,", '""'])
def test_of_a_search_programs_phases_the_first_is_read(gap, caplog):
    pattern = read(f"Rule = B3/S23\n{ROWS}{gap}\n0,0,0\n1,0,1\n0,1,1\n{gap}\n{ROWS}{gap}\n")
    assert (pattern, pattern.extent[2:]) == (GLIDER, (3, 3))
    assert "line 6: there is another board" in caplog.text
    assert read(f"{ROWS}\n{ROWS}").population == 10


@pytest.mark.parametrize("cells", [GLIDER.to_array().tolist(), [".O.", "..O", "OOO"]])
@pytest.mark.parametrize("indent", [None, 2])
def test_the_one_array_of_rows_in_json_is_the_board(cells, indent):
    value = {"name": "Mine", "rule": "B36/S23", "size": [3, 3], "tags": ["small"], "cells": cells}
    pattern = read(json.dumps(value, indent=indent))
    assert (pattern, pattern.name, str(pattern.rule)) == (GLIDER, "Mine", "B36/S23")
    assert read(json.dumps([{"game": {"board": cells}}], indent=indent)) == GLIDER
    with pytest.raises(InputError, match="2 arrays of rows"):
        read(json.dumps({"before": cells, "after": cells}, indent=indent))


@pytest.mark.parametrize(
    "text",
    [
        *("8, 8\n1,2\n2,3\n", "0,0\n0,1\n1,1\n", "0 1\n1 0\n", "10 11\n11 10\n", "-1 1\n0 1\n"),
        *("x,y\n1,2\n", "(0, 1)\n(1, 1)\n", "[[0, 1], [1, 1]]", '{"cells": [[4, 5], [5, 5]]}'),
    ],
)
def test_coordinates_are_never_a_board(text):
    with pytest.raises(InputError, match=r"list of coordinates, which needs #Life 1.06 above it"):
        read(text)


def test_dblife_has_run_counts():
    assert read('! "ship"\n2k3h@!\n.O\n2.O\n3O\n') == GLIDER
    assert read("! Wide.\n12.O\n\n10O\n") == Pattern.parse("12bo2$10o!")
    with pytest.raises(InputError, match="line 3: '2' is not a cell"):
        read("! Wrong.\n.O\nO2\n")


@pytest.mark.parametrize(
    "body",
    [
        "[M2] (golly 3.3)\n#R B3/S23\n.*$..*$***$\n4 0 0 0 1\n",
        "#Life 1.06\n1 0\n2 1\n0 2\n1 2\n2 2\n",
        "#MCell 4.20\n#L .A$..A$3A\n",
    ],
)
def test_comments_may_come_before_the_tag(body):
    pattern = read(f"#N Ship\n#D See [1].\n{body}")
    assert (pattern, pattern.name, pattern.comments) == (read(body), "Ship", ("See [1].",))


def test_a_tag_that_is_only_mentioned_is_no_pattern():
    with pytest.raises(InputError):
        read("Start the file with `#Life 1.06` and list the cells.\n")


@pytest.mark.parametrize("mark", ["#C ", ""])
@pytest.mark.parametrize("script", ["RLE block 2o$2o! ZOOM 9", "RLE x = 1, y = 1 o!"])
def test_a_script_that_quotes_rle_is_a_comment(mark, script, caplog):
    pattern = read(f"{RLE.format('Life')}{mark}[[ {script} ]]\n")
    assert (pattern, pattern.comments, caplog.text) == (GLIDER, (f"[[ {script} ]]",), "")


@pytest.mark.parametrize("format", ["rle", "mc"])
def test_a_generation_may_be_negative(format):
    pattern = read(f"#CXRLE Pos=0,0 Gen=-5\n{RLE.format('B03/S23')}")
    assert read(pattern.to_text(format)).generation == -5
    odd = read(f"#CXRLE Pos=0,0 Gen=1\n{RLE.format('B03/S23')}")
    with Universe(pattern, engine="gpu") as universe:
        universe.step(21)
        assert (universe.generation, universe.pattern()) == (16, evolved(odd, 21))


@pytest.mark.parametrize(
    ("spelling", "usual"),
    [
        ("R1,C2,S2-3,B3,NM", "B3/S23"),
        ("R1,C0,S2,3,B3,6", "B36/S23"),
        ("R1,C0,M1,S3..4,B3..3,NM", "B3/S23"),
        ("R1,C0,M0,S1..2,B2..2,NN", "B2/S12V"),
        ("R1,C2,S,B2", "B2/S"),
        ("1,3,3,3,4", "B3/S23"),
        ("g2b3s23", "B3/S23"),
        ("34/2/2H", "B2/S34H"),
    ],
)
def test_an_ordinary_rule_in_a_wider_familys_notation(spelling, usual):
    pattern = read(RLE.format(spelling))
    assert (pattern, pattern.rule) == (GLIDER, Rule.parse(usual))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("name", ["5 \xd7 5", "€", "\xa92001", "“Müller”"])
def test_short_text_is_never_taken_for_another_encoding(name, encoding):
    for end in ("", "\n"):
        assert read(f"#N {name}\nbo$2bo$3o!{end}".encode(encoding)).name == name


DESCRIBED = [
    "#N {0}\n#O {0}\n#C {0}\nbo$2bo$3o!",
    "!Name: {0}\n!Author: {0}\n!{0}\n.O\n..O\nOOO",
]


@pytest.mark.parametrize("text", DESCRIBED)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_words_in_windows_latin_or_unicode_survive_reading_and_writing(text, encoding):
    words = "Müller “5²” \u2013 ½ € …"
    pattern = read(text.format(words).encode(encoding))
    for again in (pattern, *(read(pattern.to_text(kind)) for kind in ("rle", "mc", "cells"))):
        assert (again, again.name, again.author, again.comments) == (GLIDER, words, words, (words,))


@pytest.mark.parametrize("text", DESCRIBED)
@pytest.mark.parametrize(
    ("words", "encoding", "taken_for"),
    [
        ("Müller", "cp437", "latin-1"),
        ("グライダー、", "shift_jis", "latin-1"),
        ("Планер", "cp1251", "cp1252"),
    ],
)
def test_words_in_another_code_page_lose_no_byte_and_the_guess_is_noted(
    text, words, encoding, taken_for
):
    """The note is what stops Save from overwriting the file without asking."""
    for end in ("", "\n"):
        data = (text.format(words) + end).encode(encoding)
        pattern = read(data)
        assert pattern == GLIDER
        kept = (pattern.name, pattern.author, *pattern.comments)
        assert [each.encode(taken_for).decode(encoding) for each in kept] == [words] * 3
        assert read_pattern(data).notes == ("the encoding of the comments",)
    assert read_pattern(text.format(words).encode()).notes == ()
