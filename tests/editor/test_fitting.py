"""Fitting a pattern into a view that cards and the minimap partly cover."""

import random

import pytest

from glife.core import Rect
from glife.core.hexagons import drawn_size
from glife.editor.viewport import Viewport

SIZE = 756, 450
MINIMAP = Rect(578, 328, 168, 112)


def settled_viewport(covers, *, hexagonal=False):
    viewport = Viewport(SIZE)
    viewport.set_hexagonal(hexagonal)
    viewport.set_covers(covers)
    return viewport


def drawn_box(camera, rect):
    """Return the whole pixels that lie inside the bounding box of some cells."""
    x, y = camera.pixel_at(*rect.centre, SIZE)
    width, height = (
        side * camera.zoom for side in drawn_size(*rect[2:], hexagonal=camera.hexagonal)
    )
    return Rect(
        round(x - width / 2), round(y - height / 2), max(int(width), 1), max(int(height), 1)
    )


def fitted(rect, covers, *, hexagonal=False):
    viewport = settled_viewport(covers, hexagonal=hexagonal)
    viewport.fit(rect)
    return viewport.target


@pytest.mark.parametrize("hexagonal", [False, True])
def test_a_fit_is_in_view_and_clear_of_every_cover(hexagonal):
    rng = random.Random(1)
    cards = [MINIMAP, Rect(10, 10, 460, 40), Rect(10, 380, 150, 60), Rect(560, 10, 186, 120)]
    for _ in range(200):
        covers = rng.sample(cards, rng.randint(1, 4))
        width, height = (round(2 ** rng.uniform(0, 20)) for _ in range(2))
        rect = Rect(rng.randint(-(2**40), 2**40), rng.randint(-99, 99), width, height)
        box = drawn_box(fitted(rect, covers, hexagonal=hexagonal), rect)
        assert Rect(0, 0, *SIZE).contains(box)
        assert not any(box.intersection(cover) for cover in covers)


def test_a_pattern_that_misses_the_covers_stays_centred():
    rect = Rect(0, 0, 36, 9)
    assert fitted(rect, [Rect(578, 380, 168, 60)]) == fitted(rect, [])
    assert fitted(rect, []).x == 18


def test_a_fit_moves_aside_rather_than_zoom_out():
    rect = Rect(0, 0, 90, 78)
    camera = fitted(rect, [MINIMAP])
    assert camera.zoom == fitted(rect, []).zoom == 5
    assert camera.x > 45
    assert camera.y == 39


def test_a_cover_over_only_the_margin_does_not_move_the_view():
    viewport = settled_viewport([MINIMAP])
    viewport.fit_and_stop_auto_fit(Rect(30, 30, 30, 18), margin=30)
    assert viewport.target == fitted(Rect(0, 0, 90, 78), [])


def test_covers_that_leave_no_room_are_ignored():
    rect = Rect(0, 0, 90, 78)
    for cover in Rect(0, 0, *SIZE), Rect(0, 60, *SIZE):
        assert fitted(rect, [cover]) == fitted(rect, [])


@pytest.mark.parametrize("covers", [[MINIMAP], [Rect(0, 0, *SIZE)]])
def test_keep_fitting_rests_between_moves(covers):
    viewport = settled_viewport(covers)
    targets = []
    for side in range(100, 400):
        rect = Rect(0, 0, 3 * side // 2, side)
        viewport.refit_if_needed(rect)
        targets.append(viewport.target)
        if covers == [MINIMAP]:
            assert not drawn_box(viewport.target, rect).intersection(MINIMAP)
    assert len(set(targets)) < 30


def test_a_fit_adapts_to_a_card_that_comes_with_it_but_not_to_a_later_one():
    rect = Rect(0, 0, 150, 90)
    viewport = settled_viewport([])
    viewport.fit(rect)
    viewport.jump_to_target()
    while viewport.awaits_layout:
        viewport.set_covers([MINIMAP])
    assert viewport.camera == fitted(rect, [MINIMAP]) != fitted(rect, [])
    viewport.set_covers([])
    assert viewport.target == fitted(rect, [MINIMAP])


def test_a_view_that_is_chosen_after_a_fit_stays():
    viewport = settled_viewport([])
    viewport.fit(Rect(0, 0, 150, 90))
    viewport.zoom_to(2)
    chosen = viewport.target
    viewport.set_covers([MINIMAP])
    assert viewport.target == chosen


def test_a_fit_of_no_cells_ignores_the_covers():
    viewport = Viewport((800, 600))
    viewport.fit(None)
    uncovered = viewport.target
    viewport.set_covers([Rect(300, 300, 500, 300)])
    assert viewport.target == uncovered
    viewport.fit(None)
    assert viewport.target == uncovered
