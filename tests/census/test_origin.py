"""Where and when a pattern makes an object, against a plain run of the whole pattern."""

import pytest

import glife
from glife import Pattern, Rect
from glife.analysis.origin import find_origin
from glife.api import snapshot_of
from glife.system import InputError, ignore_progress

BEEHIVE = {(1, 0), (2, 0), (0, 1), (3, 1), (1, 2), (2, 2)}
EATER = {(0, 0), (1, 0), (0, 1), (2, 1), (2, 2), (2, 3), (3, 3)}
GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}


def origin_of(pattern, apgcode, on_progress=ignore_progress):
    return find_origin(snapshot_of(pattern), apgcode, None, None, on_progress)


def pattern_with(cells):
    return Pattern.from_cells(sorted(cells))


def moved(cells, dx, dy):
    return {(x + dx, y + dy) for x, y in cells}


def cells_at(pattern, generation, rect=None):
    with glife.Universe(pattern, engine="numpy") as universe:
        universe.step(generation)
        return set(map(tuple, universe.pattern(rect).cells().tolist()))


def test_an_object_that_is_there_from_the_start():
    origin = origin_of(pattern_with({(7, -9), (8, -9), (9, -9)}), "xp2_7")
    assert (origin.generation, origin.period, origin.velocity) == (0, 2, (0, 0))
    assert origin.extent == Rect(7, -10, 3, 3)


def test_an_object_has_not_arisen_while_another_cell_touches_it():
    touched = pattern_with(BEEHIVE | {(-1, -1), (-1, 3), (1, 1)})
    assert cells_at(touched, 1) == BEEHIVE
    assert origin_of(touched, "xs6_696").generation == 1


def test_an_object_that_is_damaged_for_one_generation_arises_after_that():
    meal = pattern_with(EATER | moved(GLIDER, -12, -12))
    assert [cells_at(meal, time) >= EATER for time in (0, 35, 36, 37)] == [True, True, False, True]
    origin = origin_of(meal, "xs7_178c")
    assert (origin.generation, origin.extent) == (37, Rect(0, 0, 4, 4))


def test_of_several_objects_the_nearest_is_taken():
    hives = pattern_with(moved(BEEHIVE, -40, -40) | moved(BEEHIVE, 5, 5) | moved(BEEHIVE, 0, 30))
    assert origin_of(hives, "xs6_696").extent == Rect(5, 5, 4, 3)


def test_a_spaceship_is_found_where_it_is_born():
    herschel = Pattern.parse("o$3o$obo$2bo!")
    origin = origin_of(herschel, "xq4_153")
    generation = origin.generation
    born = cells_at(herschel, generation, origin.extent)
    dx, dy = (round(4 * speed) for speed in origin.velocity)
    assert len(born) == 5
    assert cells_at(herschel, generation + 400) >= moved(born, 100 * dx, 100 * dy)
    assert not cells_at(herschel, generation - 4) >= moved(born, -dx, -dy)
    x, y = origin.extent.centre
    assert origin.centre_at(0) == (x, y)
    assert origin.centre_at(generation + 40) == (x + 10 * dx, y + 10 * dy)


def test_an_object_that_is_not_left_is_an_error():
    with pytest.raises(InputError, match=r"does not leave .xq4_153"):
        origin_of(pattern_with(BEEHIVE), "xq4_153")


def test_the_progress_callback_can_cancel():
    def cancel_once_measured(progress):
        if progress.fraction:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        origin_of(Pattern.parse("o$3o$obo$2bo!"), "xs4_33", cancel_once_measured)
