"""Where a label's text and leader line go, and how text wraps."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import glife
from glife import Pattern, Rect
from glife.api import snapshot_of
from glife.core import Topology
from glife.recording.labels import CellLabel, iter_placed_labels
from glife.recording.overlay import draw_texts
from glife.recording.shot import Caption
from glife.recording.text_layout import lay_out_frame
from glife.recording.viewer_script import read_viewer_script
from glife.render import Camera
from tests.support import GLIDER, frames_of

SIZE = 640, 480
FRAME = Rect(0, 0, *SIZE)


def lay_out(label, camera):
    return lay_out_frame(SIZE, iter_placed_labels([label], camera, SIZE, 0, Topology()), None)


def covered(texts):
    frame = np.zeros(SIZE[::-1], np.uint8)
    draw_texts(frame, texts)
    return frame > 0


def covered_cells(texts, camera):
    rows, columns = np.nonzero(covered(texts))
    return {camera.cell_at(x, y, SIZE) for x, y in zip(columns[::3], rows[::3], strict=True)}


@pytest.mark.parametrize("hexagonal", [False, True])
@pytest.mark.parametrize("zoom", [0.25, 2, 16])
def test_neither_text_nor_line_covers_the_object_at_any_zoom_or_offset(zoom, hexagonal):
    camera = Camera(0, 0, zoom, hexagonal)
    body = set(itertools.product(range(-9, 6), range(-2, 5)))
    for offset in (0, -4), (7, -1), (-1, 1), (-30, 9):
        label = CellLabel("A gun", (0, 0), offset=offset, extent=Rect(-9, -2, 15, 7))
        texts = lay_out(label, camera)
        assert texts[0].leader
        assert FRAME.contains(texts[0].rect)
        assert not covered_cells(texts, camera) & body


@pytest.mark.parametrize("side", ["above", "below", "left", "right"])
def test_a_label_with_only_a_side_keeps_off_its_cell_at_the_highest_zoom(side):
    camera = Camera(0.5, 0.5, 64)
    assert (0, 0) not in covered_cells(lay_out(CellLabel("Here", (0, 0), side), camera), camera)


def test_a_label_on_its_cell_lets_the_cell_show():
    (text,) = lay_out(CellLabel("O o", (0, 0), "on"), Camera(0.5, 0.5, 64))
    assert 0 < covered([text]).sum() < text.rect.width * text.rect.height / 2


def test_an_offset_is_obeyed_in_a_still(scratch):
    Path("a.toml").write_text('[[label]]\ntext = "H"\nat = [0, 0]\noffset = [20, 0]')
    far_block = Pattern.parse("2o$2o!").moved(900, 900)
    options = {"region": "-40,-40,80,80", "cell": 4, "theme": "mono", "script": "a.toml"}
    picture = frames_of(glife.record(far_block, "a.png", **options))[0, ..., 0]
    assert picture[162, 170:242].all()  # The line.
    assert picture[:160, 242:].any()  # The letter.
    assert not picture[:160, :242].any()


@pytest.mark.parametrize("at", [(-39, -29), (39, 29), (0, -30), (39, 0)])
@pytest.mark.parametrize("side", ["above", "right", "on"])
def test_a_long_label_near_the_edge_stays_in_the_frame(at, side):
    (text,) = lay_out(CellLabel("many words " * 12, at, side), Camera(0, 0, 8))
    assert FRAME.contains(text.rect)
    assert " ".join(text.block.lines).split() == ["many", "words"] * 12


@pytest.mark.parametrize("words", ["W" * 100, "word " * 19 + "final"])
def test_a_long_caption_wraps_and_loses_no_letter(words):
    (text,) = lay_out_frame(SIZE, [], None, Caption(words))
    assert FRAME.contains(text.rect)
    assert len(text.block.lines) > 1
    assert "".join(text.block.lines).replace(" ", "") == words.replace(" ", "")


@pytest.mark.parametrize(
    "board", ["T20,14", "T20+3,14", "T20,14+5", "T0,14", "K20*,14", "K20,14*+1", "C40,40", "S30"]
)
def test_a_moving_label_crosses_joined_edges_as_its_ship_does(board):
    with glife.Universe(GLIDER.moved(5, -2), rule=f"B3/S23:{board}", engine="numpy") as universe:
        label = CellLabel("", (6, -1), velocity=(0.25, 0.25))
        checked = 0
        for _ in range(60):
            universe.step(8)
            bounds = universe.bounds
            if universe.population == 5 and bounds[2:] == (3, 3):
                x, y = label.at_generation(universe.generation, universe.topology).at
                assert (x, y) == (bounds.x + 1, bounds.y + 1)
                checked += 1
    assert checked > 5


def test_a_moving_label_is_exact_after_very_many_generations():
    label = CellLabel("", (1, 1), velocity=(1 / 3, 0))
    assert label.at_generation(3 * 20 * 2**54 + 6, Topology.parse("T20,20")).at == (3, 1)


def test_a_lifeviewer_script_is_limited_in_the_text_of_its_labels():
    comments = (f'[[ LABEL 0 0 4 "{"a" * 30_000}" ]]',) * 4
    script = read_viewer_script(snapshot_of(replace(GLIDER, comments=comments)))
    assert (len(script.labels), list(script.skipped_commands)) == (3, ["LABEL"])
