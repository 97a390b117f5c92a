"""What each text format means, and how it says what is wrong."""

import pytest

from glife import InputError, Pattern, Rect, Rule, Topology
from glife.formats import read_file
from glife.formats.apgcode import encode_wechsler
from tests.formats.samples import GLIDER, cells_of, fixture, read
from tests.support import blocks_of


@pytest.mark.parametrize("name", ["glider.rle", "glider.cells"])
def test_name_author_and_comments(name):
    pattern = read(fixture(name))
    assert (pattern.name, pattern.author) == ("Glider", "Richard K. Guy")
    assert pattern.comments == ("The smallest spaceship.",)


@pytest.mark.parametrize(
    ("name", "corner", "generation", "board"),
    [
        ("placed.rle", (-7, 12), 40, "T40,30"),
        ("blocks.lif", (-1, -1), 0, ""),
        ("cells.lif", (-1, -1), 0, ""),
        ("glider.mc", (0, 1), 8, ""),
        ("states.mc", (-2, -1), 0, ""),
        ("glider.mcl", (-1, -1), 0, "T20,10"),
    ],
)
def test_position_generation_and_board(name, corner, generation, board):
    pattern = read(fixture(name))
    assert Pattern.from_cells(pattern.cells()) == GLIDER.moved(*corner)
    assert (pattern.generation, str(pattern.topology)) == (generation, board)


@pytest.mark.parametrize(
    ("data", "cells"),
    [
        ("2$3bo!", {(3, 2)}),
        ("1\n2bo!", {(12, 0)}),
        ("o 2 b o $ o!", {(0, 0), (3, 0), (0, 1)}),
        ("0o0$o!", {(0, 0), (0, 1)}),
        ("o1000000000000bo!", {(0, 0), (10**12 + 1, 0)}),
        ("60b70o!", {(x, 0) for x in range(60, 130)}),
        ("!", set()),
    ],
)
def test_rle_data(data, cells):
    assert cells_of(read("x = 0, y = 0\n" + data)) == cells


@pytest.mark.parametrize(
    ("header", "rule"),
    [
        ("x = 3, y = 3, rule = B36/S23,\n", "B36/S23"),
        ("x = 3, y = 3, rule = Day & Night\n", "B3678/S34678"),
        ("x = 3, y = 3, rule = B36 / S23, color = 1\n", "B36/S23"),
        ("x = 3, y = 3,\nrule = B36/S23\n", "B36/S23"),
        ("#r 23/36\nx = 3, y = 3\n", "B36/S23"),
        ("#r 23/36\nx = 3, y = 3, rule = B2/S\n", "B2/S"),
        ("x = 3, y = 3, rule = B3/S23", "B3/S23"),
        ("x = 3, y = 3, rule = B36/S23 ", "B36/S23"),
    ],
)
def test_rle_rules(header, rule):
    pattern = read(header + "bo$2bo$3o!")
    assert (pattern, str(pattern.rule)) == (GLIDER, rule)


@pytest.mark.parametrize(
    ("header", "corner"),
    [
        ("x = 3, y = 3, rule = B3/S23:T10,8", (-1, -1)),
        ("x = 6, y = 8, rule = B3/S23:T10,8", (-3, -4)),
        ("x = 0, y = 0, rule = B3/S23:T10,8", (-5, -4)),
        ("x = 11, y = 3, rule = B3/S23:T10,8", (-5, -4)),
        ("x = 3, y = 30, rule = B3/S23:T0,8", (0, -4)),
        ("x = 30, y = 3, rule = B3/S23:T0,8", (-15, -1)),
    ],
)
def test_rle_is_placed_on_a_board_by_its_header(header, corner):
    assert read(header + "\nbo$2bo$3o!") == GLIDER.moved(*corner)


def test_cells_off_the_board_are_dropped_with_a_notice(caplog):
    assert read("x = 9, y = 1, rule = B3/S23:P4,4\n9o!").bounds == Rect(-2, -2, 4, 1)
    assert "dropped 5 of 9 cells" in caplog.text


def test_a_given_rule_acts_as_the_files_own():
    pattern = read("x = 3, y = 3, rule = Mystery:T5,5\nbo$2bo$3o!", rule="HighLife:P20,20")
    assert pattern == GLIDER.moved(-1, -1)
    assert (pattern.rule, pattern.topology) == (Rule.parse("B36/S23"), Topology.parse("P20,20"))
    assert not read(fixture("placed.rle"), rule="Life").topology.bounded
    assert read(fixture("history.rle"), rule="HighLife") == GLIDER
    assert read(fixture("stars.txt"), rule="Life:T5,4").extent == Rect(-2, -2, 5, 4)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("x = 3, y = 1\noco!", "'c' were read as live"),
        ("_*_\n__*\n\n***\n", "line 3: this empty line was read as a row"),
        ("0 1 0 0 0 1 1 1 1", "a board of one row"),
        (".*.\n\n..*\n\n***\n", "every other line is empty"),
    ],
)
def test_notices(text, said, caplog):
    read(text)
    assert said in caplog.text


@pytest.mark.parametrize(
    ("text", "extent", "corner"),
    [
        ("x = 7, y = 5\n$2bo$3bo$b3o!", (7, 5), (1, 1)),
        ("!\n\n.O\n! A comment takes no row.\n..*\nOOO...\n.\n", (6, 5), (0, 1)),
        (fixture("stars.txt"), (5, 4), (1, 1)),
        (fixture("exercise.txt"), (5, 4), (1, 1)),
        ("     \n  #  \n   # \n ### \n     \n", (5, 5), (1, 1)),
        (".#\n..#\n###.\n", (4, 3), (0, 0)),
        ("0100\n0010\n1110\n", (4, 3), (0, 0)),
        ("0;1;0;;\n0;0;1;;\n1;1;1;;\n", (3, 3), (0, 0)),
        ('"0","1","0"\n"0","0","1"\n"1","1","1"\n', (3, 3), (0, 0)),
        ("0\t1\t0\n0\t0\t1\n1\t1\t1\n", (3, 3), (0, 0)),
        ("\tx\t\n\t\tx\nx\tx\tx\n", (3, 3), (0, 0)),
        (",,,\n,1,,\n,,1,\n1,1,1,\n", (4, 4), (0, 1)),
        ("0.0 1.0 0.0\n0.000e+00 0.0 1.000e+00\n1.0 1.0 1.0\n", (3, 3), (0, 0)),
        ("0E+00,1E+00,0E+00\n0,0,1\n1,1,1\n", (3, 3), (0, 0)),
        ("[[0 1 0]\n [0 0 1]\n [1 1 1]]", (3, 3), (0, 0)),
        ("array([[0, 1, 0], [0, 0, 1], [1, 1, 1]], dtype=uint8)", (3, 3), (0, 0)),
        ("[[False, True, False], [False, False, True], [True, True, True]]", (3, 3), (0, 0)),
        ('[".#.", "..#", "###"]', (3, 3), (0, 0)),
        ("⬜⬛⬜\n⬜⬜⬛\n⬛⬛⬛\n", (3, 3), (0, 0)),
        (".O…\n..O..\nOOO..\n", (5, 3), (0, 0)),
        (" # \n  # \n### \n  \n", (3, 3), (0, 0)),
        ("|   | # |   |\n|   |   | # |\n| # | # | # |\n", (3, 3), (0, 0)),
        ("0,1,0\n\n0,0,1\n1,1,1\n,,\n", (3, 3), (0, 0)),
        ("###\n", (3, 1), None),
    ],
)
def test_a_drawing_keeps_its_dead_margins(text, extent, corner):
    pattern = read(text)
    assert pattern.extent == Rect(0, 0, *extent)
    assert pattern == (GLIDER.moved(*corner) if corner else read("3o!"))


def test_life_105_blocks_without_positions_stack():
    pattern = read("#Life 1.05\n#R 23/36\n#P\n.*\n#P\n..*\n***\n")
    assert (pattern, str(pattern.rule)) == (GLIDER, "B36/S23")
    assert read("#D No first line.\n#P 4 5\n.*\n..*\n***\n") == GLIDER.moved(4, 5)


@pytest.mark.parametrize(
    "code",
    [
        *("xs4_33", "xp2_7", "xq4_27deee6", "xp15_4r4z4r4", "xp30_w33z8kqrqk8zzzw33"),
        *("xs8_33yy33", "xs8_33yz33", "xs8_33yzyz033", "xs8_33x33"),
        "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401",
    ],
)
def test_apgcodes_encode_as_they_decode(code):
    assert encode_wechsler(blocks_of(read(code))) == code.partition("_")[2]


def test_apgcode_cells():
    assert cells_of(read("xq4_153")) == {(0, 0), (1, 0), (1, 2), (2, 0), (2, 1)}
    assert cells_of(read("xs3_1yy1zw2")) == {(0, 0), (39, 0), (2, 6)}
    assert str(read("https://example.org/object/xp2_7/b36s23").rule) == "B36/S23"
    assert encode_wechsler(blocks_of(Pattern())) == "0"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#C\nx = 3, y = 3, rule = JvN99\n.A$B!", "line 2: rule 'JvN99'"),
        ("x = 3, y = 3, rule = 345/2/400\n.A$B!", "Generations"),
        ("x = 3, y = 3, rule = R5,C0,M1,S34..58,B34..45,NM:K40,40\no!", "line 1: .* board :K40"),
        ("x = 3, y = 3\n.A$\n2.C!", "line 3: a cell has state 3"),
        ("x = 3, y = 3\nbo$\n2b?o!", r"line 3: '\?' has no meaning"),
        ("x = 3, y = 3\nbo$2bo$3o\nthanks!", "line 3: 'thanks' is not RLE data"),
        ("x = 3, y = three\nbo!", "line 1: .* is not an RLE header"),
        ("x = 3, y = 32bo!", "the height runs into the data"),
        ("#CXRLE Pos=1\nx = 1, y = 1\no!", "line 1: Pos must be"),
        ("#CXRLE Gen=soon\nx = 1, y = 1\no!", "line 1: 'soon' is not a generation"),
        ("!Name: A\n.O\n!\n.Q\n", "line 4: 'Q' is not a cell"),
        ("!Name: Glider .O. ..O OOO", "only comments"),
        ("#Life 1.05\n#P 1\n*\n", "line 2: #P takes two"),
        ("#Life 1.05\n#P 1 1\n*2\n", "line 3: '2' is not a cell"),
        ("#Life 1.06\n0 0\n1 2 3\n", "line 3: '1 2 3' is not a cell's x and y"),
        ("[M2]\n*$\n4 0 0 0 2\n", "line 3: a node may only name earlier nodes"),
        ("[M2]\n*$\n5 0 0 0 1\n", "line 3: a node's quarters must be one level below"),
        ("[M2]\n*$\n.........*$\n", "line 3: a leaf is up to 8 rows"),
        ("[M2]\n1 0 0 0 2\n", "line 2: a cell has state 2"),
        ("#MCell\n#GAME User DLL\n#RULE Hodge\n#L A\n", "line 2: 'User DLL'"),
        ("#MCell\n#L A$\n#L A?\n", r"line 3: '\?' has no meaning"),
        (".*. a glider\n..*\n***\n", "line 1: '.\\*. a glider' is not part"),
        ("0o0\n00o\nooo\n", "line 1: '0o0' is not part"),
        ("x = 3, y = 3\nbo$\0bo!", "line 2: there is a NUL"),
        ("XO\nOX\n", "line 1: both 'X' and 'O' may mean a live cell"),
        ("0 1 0\n1 2 1\n", "line 2: '1 2 1' is not part of a pattern"),
        ("5 5\n.*.\n.*.\n", "line 1: '5 5'"),
        (".O ..O OOO", "one row or several"),
        ("xs5_33", "promises 5 cells but holds 4"),
        ("xp2_7y", "ends in the middle"),
        ("yl144_1_16_afb5f3db909e60548f086e22ee3353ac", "holds no cells"),
        ("xq4_153_7", "several layers"),
        (fixture("glider.rle.gz")[:-9], "damaged gzip"),
        (fixture("glider.zip")[:-9], "cannot unpack"),
    ],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*gone\.rle: no such file"):
        read_file(tmp_path / "gone.rle")
