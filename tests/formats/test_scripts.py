"""A LifeViewer script's pastes are in the cells, exactly once, or else the file is refused."""

import random

import pytest

from glife import InputError, LossError, Pattern
from tests.formats.samples import GLIDER, cells_of, read
from tests.support import evolved

EMPTY = "x = 0, y = 0, rule = {}\n!\n#C [[ {} ]]\n"
BLOCK = {(0, 0), (1, 0), (0, 1), (1, 1)}
TRANSFORMS = {
    "IDENTITY": lambda x, y: (x, y),
    "FLIP": lambda x, y: (-x, -y),
    "FLIPX": lambda x, y: (-x, y),
    "FLIPY": lambda x, y: (x, -y),
    "SWAPXY": lambda x, y: (y, x),
    "SWAPXYFLIP": lambda x, y: (-y, -x),
    "RCW": lambda x, y: (-y, x),
    "RCCW": lambda x, y: (y, -x),
}


def moved(cells, dx, dy):
    return {(x + dx, y + dy) for x, y in cells}


@pytest.mark.parametrize(
    "text",
    [
        "x = 3, y = 3\nbo$2bo$3o!\n#C [[ RLE b4 2o$2o! PASTE b4 9 -5 ]]",
        "x = 3, y = 3\nbo$2bo$3o! [[ PASTE 2o$2o! 9 -5 ]]",
        "x = 3, y = 3\nbo$2bo$3o!\n[[\nRLE b4 2o$\n2o!\nPASTE b4\n9 -5\n]]\n",
        "[[ RLE b4 2o$2o! 4 0\nPASTET 0 PASTEDELTA 3 3 PASTE b4 5 -5 ]]\nx = 3, y = 3\nbo$2bo$3o!",
        "#C [[ RLE b4 2o$2o ]]\nx = 3, y = 3\nbo$2bo$3o!\n#C [[ PASTE b4 9 -5 ]]",
        "#N [[ PASTE 2o$2o! 9 -5 ]]\nbo$2bo$3o!",
        "x = 3, y = 3\nbo$2bo$3o!\n[[ PASTE 2o$2o! 9 -5 ]]\n\nx = 1, y = 1\no!\n[[ PASTE o! 7 7 ]]",
        "Look:\n[code]x = 3, y = 3\nbo$2bo$3o!\n[[ PASTE 2o$2o! 9 -5 ]][/code]",
        "!Name: Two\n![[ PASTE 2o$2o! 9 -5 ]]\n.O\n..O\nOOO\n",
        "#Life 1.05\n#D [[ PASTE 2o$2o! 9 -5 ]]\n.*\n..*\n***\n",
        "#Life 1.06\n#D [[ PASTE 2o$2o! 9 -5 ]]\n1 0\n2 1\n0 2\n1 2\n2 2\n",
        "[M2]\n#C [[ PASTE 2o$2o! 9 -5 ]]\n$$$$$$$.*$\n..*$***$\n4 0 1 0 2\n",
        "#MCell 4.20\n#D [[ PASTE 2o$2o! 9 -5 ]]\n#L .A$..A$3A\n",
    ],
)
def test_a_paste_counts_from_the_top_left_cell_wherever_the_script_is(text):
    pattern = read(text)
    assert cells_of(pattern) == cells_of(GLIDER) | moved(BLOCK, 9, -5)
    assert (pattern.name in ("", "Two"), pattern.comments) == (True, ())


@pytest.mark.parametrize("seed", range(20))
def test_random_scripts_agree_with_arithmetic_on_sets(seed):
    rng = random.Random(seed)
    cells = set(BLOCK)
    words = []
    for number in range(5):
        piece = {(0, 0), *((rng.randrange(5), rng.randrange(4)) for _ in range(6))}
        rect = {(x, y) for x in range(5) for y in range(4)}
        rows = ("".join("bo"[(x, y) in piece] for x in range(5)) for y in range(4))
        mode = rng.choice(["OR", "OR", "COPY", "XOR", "AND"])
        words += ["PASTEMODE", mode, "RLE", f"p{number}", *"$ ".join(rows).split(), "!"]
        for following in (["PASTE", f"p{number}"], ["ZOOM", "4"]):
            name = rng.choice(list(TRANSFORMS))
            dx, dy = rng.randint(-3, 3), rng.randint(-3, 3)
            piece, rect = (
                moved({TRANSFORMS[name](*cell) for cell in each}, dx, dy) for each in (piece, rect)
            )
            words += [str(dx), str(dy), name, *following]
        cells = {
            "OR": cells | piece,
            "COPY": cells - rect | piece,
            "XOR": cells ^ piece,
            "AND": cells - (rect - piece),
        }[mode]
    script = "".join(word + rng.choice([" ", " ", "\n#C "]) for word in words)
    pattern = read(f"x = 2, y = 2\n2o$2o!\n#C [[ {script}]]\n")
    assert cells_of(pattern) == cells
    assert " ".join(pattern.comments) == "[[ " + "ZOOM 4 " * 5 + "]]"


def test_a_later_state_covers_an_earlier_one():
    pattern = read(EMPTY.format("LifeHistory", "PASTE 3B! PASTE .C X 4 PASTE D 5 0"))
    assert pattern == read("x = 0, y = 0, rule = LifeHistory\nBCB2.D!")
    assert pattern.comments == ("[[ X 4 ]]",)
    assert cells_of(read(EMPTY.format("LifeHistory", "PASTE ABC!"), rule="Life")) == {
        (0, 0),
        (2, 0),
    }
    with pytest.raises(InputError, match="PASTE command: a cell has state 3"):
        read(EMPTY.format("Life", "PASTE C!"))


def test_a_paste_moves_with_the_data_on_a_board():
    pattern = read("x = 4, y = 4, rule = B3/S23:T20,20\no!\n[[ PASTE o! 3 3 ]]")
    assert cells_of(pattern) == {(-2, -2), (1, 1)}


@pytest.mark.parametrize(
    ("script", "message", "population"),
    [
        ("PASTET 30 PASTE 3o!", "PASTET 30", 0),
        ("PASTE o! 9 9 PASTET 0 20 PASTE 3o!", "PASTET 0 20", 4),
        ("RECIPE r 90 91 PASTET 0 r PASTE 3o!", "PASTET 0 r", 3),
        ("PASTET EVERY 30 PASTEDELTA 1 1 PASTE 3o!", "PASTET EVERY 30", 3),
        ("PASTET EVERY 30 5 PASTE 3o! PASTET 0 PASTE o!", "PASTET EVERY 30 5", 1),
        ("RLE g bo$2bo$3o! PASTE g[2] 0 0", "steps the cells", 0),
        ("PASTE glider 0 0", "PASTE glider 0 0", 0),
        ("PASTE 3o! 1.5 2", "is not PASTE", 0),
        ("PASTEMODE NAND PASTE 3o!", "NAND", 0),
        ("RANDOMIZE RANDSEED 5", "RANDOMIZE", 0),
    ],
)
def test_what_is_not_carried_out_is_refused_unless_forced(script, message, population):
    with pytest.raises(LossError, match=message):
        read(EMPTY.format("Life", script))
    forced = read(EMPTY.format("Life", script), force=True)
    assert read(forced.to_text()).population == population


@pytest.mark.parametrize(
    "comment", ['[[ "PASTE it" ]]', "PASTE 3o! 9 9", "[[PASTE]]", "[[Eater]] PASTE it"]
)
def test_words_that_are_no_command_stay_comments(comment):
    pattern = read(f"#C {comment}\nbo$2bo$3o!")
    assert (pattern, pattern.comments) == (GLIDER, (comment,))


@pytest.mark.parametrize(
    "text",
    [
        "bo$2bo$3o!\n#C [[ PASTE 3o! 9 9",
        "bo$2bo$3o!\n#C [[PASTE 3o! 9 9]]",
        "[[ PASTE 3o! 9 9 ]]\nbo$2bo$3o!",
        "```\nbo$2bo$3o!\n```\n[[ PASTE 3o! 9 9 ]]",
    ],
)
def test_a_paste_outside_the_script_is_refused(text):
    with pytest.raises(LossError, match="spaces round each"):
        read(text)
    assert read(text, force=True) == GLIDER


@pytest.mark.parametrize("format", ["rle", "mc", "cells"])
def test_a_saved_pattern_is_not_pasted_into_again(format):
    pattern = read(EMPTY.format("Life", "GPS 5 RLE g bo$2bo$3o! PASTE g PASTE g 20 0"))
    text = evolved(pattern, 40).to_text(format)
    assert ("PASTE" in text, "[[ GPS 5 ]]" in text) == (False, True)
    assert read(text).normalised() == Pattern.parse("bo19bo$2bo19bo$3o17b3o!")


@pytest.mark.parametrize(
    "words",
    [
        "COLOR PASTE Red",
        "colour paste 255 0 0",
        'LABEL 1 1 4 "copy and\n#C PASTE it"',
        f'"{"word " * 200} paste it"',
        r'"a\\"',
        '"never closed\n#C',
    ],
)
def test_labels_and_colours_neither_paste_nor_hide_a_paste(words):
    assert read(EMPTY.format("Life", f'{words} PASTE 2o$2o! 5 5 "end"')).bounds == (5, 5, 2, 2)


@pytest.mark.parametrize("cut", range(1, 12))
def test_data_may_be_split_anywhere(cut):
    data = "AB12C$2.DCA!"
    script = f"RLE a {data[:cut]}\n#C {data[cut : cut + 2]}\n#C {data[cut + 2 :]} PASTE a"
    assert read(EMPTY.format("LifeHistory", script)) == read(f"rule = LifeHistory\n{data}")


def test_data_with_no_end_mark_stops_at_a_command():
    assert cells_of(read(EMPTY.format("Life", "rle a 2o$ 2o x 5 paste a 0 0"))) == BLOCK


@pytest.mark.parametrize(
    "script",
    [
        "PASTE 3o! 10, 20",
        "PASTE 3o! (10 20)",
        "PASTE 3o! 1 2 RCW FLIPX",
        "RLE a 3o! RCW 10 0 PASTE a",
        "// PASTE 3o! 1 2",
        "# PASTE 3o! 1 2",
        "paste 3o! 1 2 [[ ZOOM 4",
    ],
)
def test_a_paste_whose_meaning_is_unclear_is_refused(script):
    with pytest.raises(LossError):
        read(EMPTY.format("Life", script))
