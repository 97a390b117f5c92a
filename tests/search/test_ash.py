"""A `SoupCounter` gives each soup the counts of its own census."""

import base64
import collections

import numba
import numpy as np
import pytest

import glife
from glife import Pattern
from glife.analysis.objects.loops import ROW_STRIDE
from glife.analysis.search.ash import SoupCounter, board, parts, settling
from glife.core import parse_rule
from glife.core.catagolue_soups import catagolue_soups
from glife.engine import tile_kernel
from glife.engine.machine_code import host_processor
from glife.system.compiling import jit_inline
from tests.support import GLIDER, arranged, slow_except

LIFE = "B3/S23"
LWSS = Pattern.parse("o2bo$4bo$o3bo$b4o!")  # It flies east.
# Simkin's gun is 33 cells wide. This has a predecessor in place of its leftmost block.
GUN = Pattern.parse(
    "o$o$bobo$o$obo3b2o$o5b2o2$3b2o$3b2o5$21b2ob2o$20bo5bo$20bo6bo2b2o$20b3o3bo3b2o$25bo!"
)
REPLICATOR = Pattern.parse("2b3o$bo2bo$o3bo$o2bo$3o!")  # Of HighLife.
# Every cell moves one place in each generation.
DRIFT = "MAP" + base64.b64encode(np.packbits(np.arange(512) >> 5 & 1)).decode().rstrip("=")


def new_counter(rule=LIFE):
    return SoupCounter(parse_rule(rule).rule)


def soups_of(symmetry, numbers):
    return catagolue_soups([f"k_a{number}" for number in numbers], symmetry)


def as_soups(*patterns):
    soups = np.zeros((len(patterns), 32, 32), np.uint8)
    for soup, pattern in zip(soups, patterns, strict=True):
        cells = pattern.to_array()
        soup[: cells.shape[0], : cells.shape[1]] = cells
    return soups


def ashes(counter, soups):
    """Return each soup's counts by apgcode, or None if it did not settle."""
    result = counter.count(soups)
    assert (np.diff(result.soup_indices) >= 0).all()
    assert set(result.object_indices) == set(range(len(result.objects)))
    counts = [None if unsettled else {} for unsettled in result.unsettled]
    for soup, index, count in zip(*result[1:4], strict=True):
        counts[soup][result.objects[index].apgcode] = count
    return counts


def census_of(soup, rule=LIFE):
    census = glife.census(arranged(Pattern.from_array(soup), rule), engine="cpu", threads=1)
    return {found.apgcode: found.count for found in census.objects} if census.settled else None


def check(soups, rule=LIFE):
    """Check the soups against their censuses, which the counter must not have needed itself."""
    counter = new_counter(rule)
    counted = ashes(counter, soups)
    assert counted == [census_of(soup, rule) for soup in soups]
    assert counter.census_count == 0
    return counted


@pytest.mark.slow
@pytest.mark.parametrize("rule", [LIFE, "B36/S23", "B3/S2-i34q", "B2/S34H"])
def test_two_hundred_soups_equal_their_censuses(rule):
    check(soups_of("C1", range(200)), rule)


@pytest.mark.parametrize("rule", [LIFE, "LifeHistory", "B3678/S34678", "B3/S2-i34q", "B2/S34H"])
def test_a_few_soups_equal_their_censuses(rule):
    check(soups_of("C1", range(6)), rule)


@pytest.mark.parametrize(
    "symmetry", slow_except(["C2_4", "C4_1", "D2_x", "D4_+2", "D4_x4", "D8_1", "D8_4"], "D8_4")
)
def test_symmetric_soups_equal_their_censuses(symmetry):
    check(soups_of(symmetry, range(12)))


@pytest.mark.parametrize(
    ("symmetry", "number", "prefix"),
    [
        ("D8_4", 46, "xp5_"),
        ("D8_1", 4129, "xp8_"),
        ("D4_+2", 183, "xp14_"),
        ("D4_+2", 269, "xp15_4r4y1"),  # Two pentadecathlons that touch.
        ("D2_+1", 37303, "xp30_"),
        ("C1", 4423, "xq4_27deee6"),
        ("D4_+1", 37421, "xq4_27dee6z"),  # Two spaceships that touch.
    ],
)
def test_rare_objects_are_found(symmetry, number, prefix):
    (counted,) = check(soups_of(symmetry, [number]))
    assert any(apgcode.startswith(prefix) for apgcode in counted)


def test_catagolues_soup_gives_its_period_46_oscillator():
    (counted,) = check(catagolue_soups(["n_GcpqZ62YqD3310086454"], "C1"))
    assert counted == {"xp46_033y133zzzckgsxsgkczz0cc": 1, "xp2_7": 1, "xs6_696": 1}


def test_escaping_gliders_that_collide_far_away_are_not_counted():
    # These are miscounted if a ship leaves the board with no regard for those that already have.
    check(soups_of("D2_+1", [57, 194, 698]))


def test_a_glider_that_has_left_is_put_back_before_something_reaches_it():
    check(soups_of("D2_+1", [547, 1548]))


@pytest.mark.slow
def test_a_board_that_repeats_has_not_settled_while_a_ship_is_on_its_way_to_it(monkeypatch):
    # A pulsar's tiles keep changing, so the glider takes flight, and the board repeats long before
    # it must be put back. No soup is known to do that, so the loop is compiled to start from this.
    pattern = glife.load("pulsar") | GLIDER.moved(-300, -300)
    xs, ys = (pattern.cells() + board.GRID_SIDE * tile_kernel.SIDE // 2).T
    cells = ys * ROW_STRIDE + xs
    load_soup, set_cell = board.load_soup, board.set_cell

    @jit_inline
    def load_pattern(tiles, rows):
        load_soup(tiles, rows)
        for cell in cells:
            set_cell(tiles, cell)

    monkeypatch.setattr(settling, "load_soup", load_pattern)
    uncached = numba.njit(_nrt=False, error_model="numpy")(settling.run_soups.py_func)
    monkeypatch.setattr(settling, "run_soups", uncached)
    counter = new_counter()
    (counted,) = ashes(counter, np.zeros((1, 1, 1), np.uint8))
    assert counted == census_of(pattern.to_array())
    assert not any(apgcode.startswith("xp3_") for apgcode in counted)
    assert counter.census_count == 0


def test_a_glider_is_caught_by_a_faster_ship():
    soups = as_soups(*(GLIDER.moved(x, 0) | LWSS.moved(0, 16) for x in (10, 12, 14, 16, 28)))
    *caught, missed = check(soups)
    assert missed == {"xq4_153": 1, "xq4_6frc": 1}
    assert missed not in caught


def test_clusters_that_might_be_split_in_several_ways_equal_their_censuses(monkeypatch):
    split = parts.PartTable._split_ambiguous
    calls = []
    monkeypatch.setattr(
        parts.PartTable, "_split_ambiguous", lambda *args: calls.append(args) or split(*args)
    )
    check(soups_of("D4_+4", [33, 189, 243, 449]), "B38/S016")
    assert len(calls) >= 4


def test_a_ship_of_many_cells_is_counted():
    (counted,) = check(soups_of("C1", [0]), DRIFT)
    assert all(apgcode.startswith("xq1_") for apgcode in counted)


def test_large_ships_of_a_long_period_are_counted():
    (counted,) = check(catagolue_soups(["z35"], "D8_1"), "B3678/S34678")
    assert [count for apgcode, count in counted.items() if apgcode.startswith("xq40_")] == [4]


def test_a_ship_that_outruns_the_board_gets_a_census():
    soups = np.ones((1, 32, 32), np.uint8)
    counter = new_counter(DRIFT)
    (counted,) = ashes(counter, soups)
    assert counted == census_of(soups[0], DRIFT)
    assert (list(counted.values()), counter.census_count) == ([32], 1)  # Rows do not interact.


@pytest.mark.skipif(not host_processor().has("avx2"), reason="it runs other x86 processors' code")
@pytest.mark.parametrize(("name", "features"), [("haswell", "+avx2"), ("x86-64", "+sse2")])
def test_narrower_vectors_give_the_same_counts(name, features, monkeypatch):
    soups = soups_of("C1", range(100))
    expected = ashes(new_counter(), soups)
    processor = host_processor()._replace(name=name, features=features)
    monkeypatch.setattr(tile_kernel, "host_processor", lambda: processor)
    assert ashes(new_counter(), soups) == expected


def test_a_soup_with_a_part_in_doubt_gets_a_census(monkeypatch):
    soups = soups_of("C1", range(4))
    expected = ashes(new_counter(), soups)
    identify = parts.PartTable._identify

    def doubt_gliders(*arguments):
        return [found for found in identify(*arguments) if found.kind != "spaceship"]

    monkeypatch.setattr(parts.PartTable, "_identify", doubt_gliders)
    counter = new_counter()
    assert ashes(counter, soups) == expected
    assert counter.census_count == sum("xq4_153" in counted for counted in expected) > 0


@pytest.mark.parametrize(
    ("rule", "soups"),
    [
        pytest.param(LIFE, soups_of("C1", [6280]), id="switch engine"),
        pytest.param(LIFE, as_soups(GUN), id="gun"),
        pytest.param("B36/S23", as_soups(REPLICATOR), id="replicator"),
        pytest.param("B368/S245", soups_of("C1", [192]), id="puffer"),
        pytest.param("B45678/S2345", soups_of("C1", range(2)), id="bounded chaos"),
        pytest.param("B2/S", soups_of("C1", range(3)), id="Seeds"),
        pytest.param("B34/S34", soups_of("C1", range(3)), id="34 Life"),
        pytest.param("W110", soups_of("C1", range(3)), id="Wolfram"),
    ],
)
def test_a_soup_that_does_not_settle_is_listed_and_spoils_no_other(rule, soups):
    counter = new_counter(rule)
    with_empty = np.concatenate([soups, np.zeros_like(soups[:1])])
    assert ashes(counter, with_empty) == [None] * len(soups) + [{}]
    assert counter.census_count == 0


def test_no_soups_and_empty_soups():
    counter = new_counter()
    assert ashes(counter, np.zeros((0, 16, 16), np.uint8)) == []
    assert ashes(counter, np.zeros((2, 1, 32), np.uint8)) == [{}, {}]
    assert ashes(counter, np.zeros((1, 0, 0), np.uint8)) == [{}]


def test_counts_depend_on_neither_the_batch_nor_the_cache():
    soups = soups_of("D2_+1", range(300))
    counter = new_counter()
    expected = ashes(counter, soups)
    assert ashes(counter, soups[::-1]) == expected[::-1]
    assert ashes(counter, np.pad(soups, ((0, 0), (1, 0), (13, 3)))) == expected
    other = new_counter()
    for index in range(299, 200, -1):
        if index % 40 == 0:
            other._clusters.state["member_count"] = len(other._clusters.members)  # It is full.
        assert ashes(other, soups[index : index + 1]) == [expected[index]]


def test_a_batch_with_more_objects_than_the_buffer_holds():
    soups = soups_of("C1", range(50))
    counter = new_counter()
    expected = ashes(counter, soups)
    total = sum(map(collections.Counter, expected), collections.Counter()).total()
    copies = len(counter._clusters.found) // total + 1
    assert ashes(counter, np.tile(soups, (copies, 1, 1))) == expected * copies


def test_a_counter_is_still_right_after_ctrl_c(monkeypatch):
    soups = soups_of("C1", range(20))
    counter = new_counter()

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(parts.PartTable, "add", interrupt)
        with pytest.raises(KeyboardInterrupt):
            counter.count(soups)
    assert ashes(counter, soups) == ashes(new_counter(), soups)


def test_a_count_can_be_cancelled_within_a_slow_soups_census():
    counter = new_counter("B345/S5")

    def cancel_census(progress):
        if counter.census_count:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):  # It leaves an oscillator of period 6,756.
        counter.count(catagolue_soups(["r48"], "D4_+4"), cancel_census)


@pytest.mark.parametrize("shape", [(16, 16), (1, 33, 4), (1, 4, 33)])
def test_an_array_of_the_wrong_shape_is_refused(shape):
    with pytest.raises(glife.GlifeError, match="32 x 32"):
        new_counter().count(np.zeros(shape, np.uint8))
