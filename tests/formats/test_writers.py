"""Every writer's file reads back as the pattern that was written."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glife
from glife import InputError, Pattern, Rule, Topology
from glife.formats import WRITE_EXTENSIONS, check_extension
from tests.formats.samples import GLIDER, fixture, read

near = st.integers(-130, 130)
far = near | st.integers(-(2**50), 2**50 - 200) | st.just(-(2**50))


@st.composite
def drawings(draw):
    shape = draw(st.integers(1, 70)), draw(st.integers(1, 140))
    noise = np.random.default_rng(draw(st.integers(0, 999))).random(shape)
    return Pattern.from_array(noise < draw(st.sampled_from([0, 0.02, 0.5, 0.99, 1])))


@st.composite
def scenes(draw):
    scene = Pattern()
    for part in draw(st.lists(drawings(), max_size=3)):
        scene |= part.moved(draw(far), draw(far))
    return scene


@pytest.mark.parametrize("kind", ["rle", "mc", "lif"])
@settings(max_examples=40)
@given(scenes())
def test_cells_keep_their_places(kind, scene):
    assert read(scene.to_text(kind)) == scene


@pytest.mark.parametrize("extension", [".cells", ".txt", ".npy", ".png", ".cells.gz"])
@settings(max_examples=30)
@given(drawing=drawings(), x=near, y=near)
def test_drawings_keep_their_extent(extension, tmp_path, drawing, x, y):
    drawing.moved(x, y).save(path := tmp_path / f"board{extension}")
    again = glife.load(path)
    assert (again, again.extent) == (drawing, drawing.extent)


@pytest.mark.parametrize("extension", WRITE_EXTENSIONS)
def test_a_soup_of_many_chunks(extension, tmp_path):
    soup = glife.load("soup:1100x500", seed=3)
    soup.save(path := tmp_path / f"SOUP{extension.upper()}")
    assert glife.load(path).normalised() == soup.normalised()


def test_a_macrocell_of_many_batches():
    spread = Pattern.from_cells(np.random.default_rng(1).integers(-9000, 9000, (9500, 2)))
    assert read(spread.to_text("mc")) == spread


@pytest.mark.parametrize("kind", ["rle", "mc"])
@pytest.mark.parametrize("board", ["T0,0", "P9,8", "T9+2,8", "T0,8", "K8*+1,9", "C9,8", "S9"])
@pytest.mark.parametrize("corner", [(0, 0), (-1, -1), (-4, 1)])
def test_rle_and_macrocell_keep_everything(kind, board, corner):
    facts = {
        "rule": Rule.parse("B2-a/S12"),
        "topology": Topology.parse(board),
        "generation": 10**30 * corner[1] ** 2,
        "name": "Planeur d'été",
        "author": "Richard K. Guy",
        "comments": ("One", "", "  indented", "XRLE Pos=5,5"),
    }
    again = read(replace(GLIDER.moved(*corner), **facts).to_text(kind))
    assert again == GLIDER.moved(*corner)
    assert {fact: getattr(again, fact) for fact in facts} == facts


awkward = st.sampled_from(
    [*"\n\r\0\x85\u2028!$#`<>\ud800", "3o!", "x = 1, y = 1", "OO", "```", "<br>", "[code]", "Name:"]
)
texts = st.lists(awkward | st.text(max_size=3), max_size=6).map("".join)


@pytest.mark.parametrize("kind", ["rle", "mc", "cells"])
@settings(max_examples=60)
@given(name=texts, author=texts, comment=texts, cells=st.sampled_from([GLIDER, Pattern()]))
def test_words_never_become_cells(kind, name, author, comment, cells):
    again = read(replace(cells, name=name, author=author, comments=(comment,)).to_text(kind))
    assert again == cells
    if comment.isprintable():
        assert again.comments == (comment.rstrip(),)
    if name.isprintable():
        assert again.name == name.strip()


def test_the_written_text():
    assert read(fixture("glider.rle")).to_text() == fixture("glider.rle").decode()
    assert read(fixture("stars.txt")).to_text("txt") == fixture("stars.txt").decode()
    assert Pattern().to_text() == "x = 0, y = 0, rule = B3/S23\n!\n"
    assert read("200o3$130bo!").to_text().endswith("\n200o3$130bo!\n")
    lines = glife.load("soup:300x300", seed=1).to_text().splitlines()
    assert max(map(len, lines)) == 70
    assert all(line[-1] in "bo$!" for line in lines[4:])


def test_a_drawing_of_a_board_shows_all_of_it_and_names_the_rule():
    board = read("x = 3, y = 3, rule = B36/S23:T5,4\nbo$2bo$3o!")
    assert board.to_text("txt") == "Rule = B36/S23:T5,4\n_____\n__*__\n___*_\n_***_\n"
    assert board.to_text("cells").startswith("!Name:\n!Rule: B36/S23:T5,4\n.....\n")


def test_a_refusal_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.png").write_text("old")
    with pytest.raises(InputError, match="limit of 1 GiB"):
        (GLIDER | GLIDER.moved(10**6, 10**6)).save(path, force=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_unknown_formats_get_the_list():
    with pytest.raises(InputError, match=r"\.rle, \.mc, \.cells"):
        check_extension("glider.gz")
    with pytest.raises(InputError, match="choose from rle"):
        GLIDER.to_text("png")
