"""A reader passes over text in silence only if that text is prose."""

import pytest

from glife import InputError, LossError
from tests.formats.samples import GLIDER, read

ROWS = ".*.\n..*\n***\n"
RLE = "x = 3, y = 3\nbo$2bo$3o!\n"
BIG_BOARD = ".*..**.*.*\n" * 200


@pytest.mark.parametrize(
    "text",
    [
        f"A live cell is `*`, and a dead one `.`:\n{ROWS}",
        f"A live cell is <code>*</code>:\n{ROWS}",
        f"Live cells:\n```\n*\n```\nThe board:\n```\n{ROWS}```",
        f"Run\n```sh\nlife --show\n```\non\n```\n{ROWS}```",
        f"Glider\n~~~~~~\n\n{RLE}",
        f"Unlike `3o$o!`, this moves:\n{RLE}",
        f"~~~ News ~~~\n{ROWS}",
        "<table>\n<tr>\n<td></td>\n<td>X</td>\n</tr>\n<tr><td></td><td></td><td>X</td></tr>"
        "<tr>\n <td>X</td>\n <td>X</td>\n <td>X</td>\n</tr></table>",
        "<title>Life</title><ul><li>.*.</li><li>..*</li><li>***</li></ul>",
        "#MCell 4.20\n#L.A$..A$\n#LAAA\n",
    ],
)
def test_the_board_is_found_and_not_a_symbol_near_it(text):
    assert read(text) == GLIDER


def test_a_long_first_line_of_states_is_no_greeting():
    line = "ACDE" * 15
    assert read(f"{line}\nA$A!", rule="LifeHistory").bounds == (0, 0, 61, 2)


@pytest.mark.parametrize(
    "text",
    [
        "Write `*` for a live cell.",
        f"A block is `2o$2o!` in RLE.\n{BIG_BOARD}",
        f"```\n2o$2o!\n```\n{BIG_BOARD}",
        f"{BIG_BOARD}\n{RLE}",
        f"2o$2o!\n{BIG_BOARD}",
        f"2 2\n**\n**\nand then\n{BIG_BOARD}",
        "x = 3, y = 3\nbo$2bo!$3o!",
        "x = 3, y = 3\nbo$!\n2bo$3o!",
        "x = 3, y = 3\nbob\nbbo\nooo!",
        "x = 3, y = 3, rule = B3/S23 # bo$2bo$3o!\n",
        f"#I block 9 9\n#M\n{RLE}",
        '<grid><cell x="1" y="2">1</cell>\n<cell x="3" y="2">1</cell></grid>',
        f"Board:{ROWS}",
        "#..# top\n.##.\n#..#\n",
        "..abc..\n..*.*..\n.*****.\n",
    ],
)
def test_a_small_part_is_not_taken_for_the_whole(text):
    with pytest.raises(InputError):
        read(text)


def test_force_accepts_the_part(caplog):
    with pytest.raises(LossError, match=r"line 1: .* looks like cells"):
        read(BIG_BOARD + RLE)
    assert read(BIG_BOARD + RLE, force=True) == GLIDER
    assert "looks like cells" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        f"{ROWS}In RLE:\n{RLE}",
        f"{RLE}\n#Life 1.06\n0 0\n5 5\n",
        f"{RLE}\nAnd also\n.A$2.A$3A!\n",
        f"```\n{RLE}```\nAnd also\nx = 1, y = 1\no!",
        f"```\n{RLE}```\n[code]2o$2o![/code]",
    ],
)
def test_other_cells_beside_the_pattern_get_a_notice(text, caplog):
    assert read(text) == GLIDER
    assert caplog.text


@pytest.mark.parametrize(
    "prose",
    ["Hello all,\n\n-- \nBob\n", "Notes\n=====\n1. It costs $5.\n2. OK\n", "滑翔机\n你好\n"],
)
def test_prose_gets_no_notice(prose, caplog):
    assert read(f"{prose}{RLE}{prose}") == read(f"{prose}```\n{RLE}```\n{prose}") == GLIDER
    assert not caplog.text
