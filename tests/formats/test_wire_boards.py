"""WireWorld drawn in characters is read as WireWorld, and only when that is certain."""

import numpy as np
import pytest

from glife import InputError
from tests.formats.samples import GLIDER, read

LOOP = " ~@##\n#    ###\n ####\n"
LOOP_RLE = "x = 8, y = 3, rule = WireWorld\n.BA2C$C4.3C$.4C!"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("alphabet", [" @~#", ".@~#", " Ht.", "_Ht.", ".Ht#", " HT#"])
@pytest.mark.parametrize(
    "frame", ["{0}", "{1} {2}\n{0}", "{2} {1}\n{0}", "A clock.\n\n{0}\nBy me\n", "So:\n```\n{0}```"]
)
def test_random_circuits_keep_every_state(seed, alphabet, frame):
    rng = np.random.default_rng(seed)
    states = rng.choice(4, rng.integers(4, 30, 2), p=[0.3, 0.1, 0.4, 0.2]).astype(np.uint8)
    states[0, :4] = 2, 2, 2, 1
    states[-1, -1] = 3
    rows = ["".join(alphabet[state] for state in row) for row in states]
    drawing = "".join((row.rstrip() if seed % 2 else row) + "\n" for row in rows)
    height, width = states.shape
    pattern = read(frame.format(drawing, width, height))
    assert (str(pattern.rule), pattern.extent) == ("WireWorld", (0, 0, width, height))
    assert np.array_equal(pattern.states(pattern.extent), states)


@pytest.mark.parametrize("frame", ["~~~\n{}~~~\n", "Rule = WireWorld\n{}", "<pre>{}</pre>"])
def test_a_drawing_may_have_markup_round_it(frame):
    assert read(frame.format(LOOP)) == read(LOOP_RLE)


@pytest.mark.parametrize("text", ["#@#\n~~~\n###\n", "#@#\n~~~\n###\n~~~\n", "#@#\n~~~\n@\n~~~\n"])
def test_a_row_of_tails_is_no_fence(text):
    assert read(text).population == len(text.replace("\n", ""))


def test_a_drawing_may_be_large():
    assert read("8 30000\n" + LOOP * 10_000).population == 120_000


def test_a_drawing_that_lacks_a_state_needs_the_rules_name():
    expected = read("x = 4, y = 1, rule = WireWorld\nA3C!")
    assert read("@###\n", rule="WireWorld") == read("A WireWorld wire\n@###\n") == expected
    for text in ("@###\n", "~###\n"):
        with pytest.raises(InputError, match="give --rule WireWorld"):
            read(text)
    assert read("....\n", rule="WireWorld") == read("####\n", rule="WireWorld")


def test_a_caption_that_names_life_too_leaves_a_board_as_life():
    assert read("From my Life and WireWorld program\n.#.\n..#\n###\n") == GLIDER


def test_a_drawing_may_be_in_a_box():
    assert read("+-----+\n|tH.. |\n|.   .|\n+-----+\n") == read("tH.. \n.   .\n")


@pytest.mark.parametrize("row", ["##x##", "#@~ out", "~@# in", "##### out", "in ##", " #  clock"])
@pytest.mark.parametrize(("frame", "line"), [(LOOP + "{}\n", 4), ("{}\n" + LOOP, 1)])
def test_a_row_with_a_slip_or_a_label_is_no_caption(row, frame, line):
    with pytest.raises(InputError, match=f"line {line}: '.' is not a cell of this WireWorld"):
        read(frame.format(row))


def test_a_size_that_the_rows_lack_gets_a_notice(caplog):
    assert (read(f"8 4\n{LOOP}\n").extent.height, caplog.text) == (4, "")
    assert read("8 9\n" + LOOP) == read(LOOP_RLE)
    assert "8 by 9, but there are 3 rows of 8" in caplog.text
