"""Pictures and arrays as patterns, and patterns as small pictures."""

import io

import numpy as np
import pytest
from PIL import Image

import glife
from glife import InputError, Pattern, Rect
from glife.api import snapshot_of
from glife.formats import draw_preview
from tests.formats.samples import GLIDER, fixture, read

DRAWN = GLIDER.to_array(Rect(-2, -1, 8, 6))


def picture(pixels, kind="PNG", **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def painted(background, ink):
    return np.array([background, ink], np.uint8)[DRAWN]


def array_file(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        picture(painted(255, 0), "BMP"),
        picture(painted(0, 255), "GIF"),
        picture(painted((255, 255, 255), (255, 230, 0))),
        picture(painted((20, 20, 40), (0, 0, 255))),
        picture(painted((0, 0, 0, 0), (0, 0, 0, 255))),
        picture(painted((255, 255, 255, 0), (255, 255, 255, 255))),
        picture(painted((255, 255, 255, 255), (0, 0, 0, 255))),
        picture(painted(0, 200), "GIF", transparency=0),
        picture(np.array([60000, 9000], np.uint16)[DRAWN]),
        array_file(DRAWN.astype(bool)),
        array_file(np.asfortranarray(DRAWN.astype(">f4"))),
        array_file(DRAWN * 255),
    ],
    ids=range(12),
)
def test_ink_is_alive_on_any_ground(data):
    pattern = read(data)
    assert (pattern, pattern.extent) == (GLIDER.moved(2, 1), Rect(0, 0, 8, 6))


def test_a_glider_with_no_margin_is_not_a_dark_ground():
    assert read(picture(GLIDER.to_array() == 0)) == GLIDER


def test_threshold_and_invert():
    greys = picture(np.array([[255, 255, 255, 255, 255, 200, 100, 0]], np.uint8))
    assert [read(greys, threshold=level).population for level in (0, 0.2, 0.5, 0.9)] == [0, 1, 2, 3]
    assert read(greys, invert=True).population == 6
    with pytest.raises(InputError, match="from 0 to 1"):
        read(greys, threshold=128)


def test_a_picture_too_big_for_the_board_is_scaled_only_if_asked():
    data = picture(np.kron(painted(255, 0), np.ones((5, 5), np.uint8)))
    with pytest.raises(InputError, match=r"40 x 30 pixels, too big .* --scale"):
        read(data, size=(8, 20))
    assert read(data, size=(8, 20), scale=True) == GLIDER.moved(2, 1)
    assert read(data, size=(80, 80), scale=True).population == 125


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (fixture("glider.png")[:45], "damaged picture"),
        (fixture("glider.npy")[:20], "damaged .npy"),
        (fixture("glider.npy")[:-1], "stops before the end"),
        (array_file(np.zeros((2, 2, 2))), "3-D"),
        (array_file(np.array([[None]])), "object"),
        (array_file(np.array([[0, 1, 2]])), "other than 0 and 1"),
        (array_file(np.array([[np.nan, 1]])), "other than 0 and 1"),
    ],
    ids=range(7),
)
def test_faults(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


def test_a_small_preview_has_crisp_centred_cells():
    expected = np.kron(GLIDER.to_array(Rect(-2, -1, 7, 5)), np.full((4, 4), 255))
    assert np.array_equal(draw_preview(snapshot_of(GLIDER.moved(-70, 900)), 28, 20), expected)
    assert not draw_preview(snapshot_of(Pattern()), 4, 3).any()


@pytest.mark.parametrize("distance", [300, 3000, 10**12])
def test_a_lone_glider_shows_beside_a_soup(distance):
    scene = glife.load("soup:100x100", seed=1) | GLIDER.moved(distance, distance)
    shades = draw_preview(snapshot_of(scene), 64, 64)
    assert shades[-2:, -2:].max() > 90
    assert shades[:16, :16].max() == 255
    assert not shades[24:60].any()


def test_the_notebook_picture_has_the_patterns_shape():
    assert Image.open(io.BytesIO(read("8o!")._repr_png_())).size == (160, 48)
