"""The films that glife makes of growing patterns when it is given no options."""

import pytest

import glife
from glife.recording.lookahead import MAX_IDENTIFIED_CELLS
from tests.support import frames_of

pytestmark = pytest.mark.usefixtures("scratch")


@pytest.mark.parametrize("name", ["rule-30", "waffle"])
def test_a_growing_gallery_pattern_stops_while_its_cells_can_be_seen(name):
    film = glife.record(name, "film.gif", theme="mono", engine="numpy")
    last = glife.Universe(name, engine="numpy")
    last.step(film.frames - 1)
    lit_pixels = (frames_of(film)[-1, ..., 0] > 0).sum()
    assert lit_pixels == last.population * 2**2


@pytest.mark.parametrize(("board", "generations"), [("", 96), (":T120,120", 480)])
def test_a_long_range_film_is_shorter_only_where_the_pattern_can_spread(board, generations):
    soup = glife.soup(110, 110, seed=1, rule=f"R5,C2,S,B120{board}")
    assert soup.population > MAX_IDENTIFIED_CELLS
    film = glife.record(soup, "film.gif", step=8, frame=(16, 16), engine="numpy")
    assert film.frames == generations // 8
