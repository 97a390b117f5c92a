"""What `evolve` and `populations` take and refuse, and arrays as patterns."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import glife
from glife import CapacityError, InputError, LossError, Pattern, Rect, Topology, Universe
from glife.engine import engine_names
from tests.batches.support import BOSCO, MARGOLUS, random_boards, reference_board, rule_named
from tests.support import GLIDER

LIFE = rule_named("B3/S23")
BOARDS = random_boards(LIFE, (9, 6, 10))
BOTH = pytest.mark.parametrize("function", [glife.evolve, glife.populations])


def rolled(boards, generations):
    """Life on a torus, as a student would write it."""
    for _ in range(generations):
        total = sum(np.roll(boards, (y, x), (-2, -1)) for y in (-1, 0, 1) for x in (-1, 0, 1))
        boards = ((total == 3) | ((total == 4) & (boards == 1))).astype(np.uint8)
    return boards


@pytest.mark.parametrize("engine", [None, *engine_names()])
def test_by_default_it_is_life_on_a_torus(engine):
    later = glife.evolve(BOARDS, 7, engine=engine)
    assert (later.dtype, later.tolist()) == (np.uint8, rolled(BOARDS, 7).tolist())
    curves = glife.populations(BOARDS, 7, every=3, engine=engine)
    expected = [rolled(BOARDS, generation).sum((1, 2)) for generation in (0, 3, 6)]
    assert (curves.dtype, curves.T.tolist()) == (np.int64, np.array(expected).tolist())


@pytest.mark.parametrize(
    ("options", "suffix"),
    [
        ({"edges": "dead"}, "P10,6"),
        ({"edges": "infinite"}, ""),
        ({"rule": "B3/S23:K10*,6"}, "K10*,6"),
        ({"rule": "B3/S23:K10*,6", "edges": "wrap"}, "T10,6"),
        ({"rule": "B3/S23:T0,6"}, "T0,6"),
    ],
)
def test_edges(options, suffix):
    topology = Topology.parse(suffix) if suffix else Topology()
    states, populations = reference_board(BOARDS[0], LIFE, topology, 12)
    assert glife.evolve(BOARDS[0], 12, **options).tolist() == states.tolist()
    assert glife.populations(BOARDS[0], 12, **options).tolist() == populations


def test_a_glider_that_has_left_the_window_still_counts():
    assert not glife.evolve(GLIDER, 10**12, edges="infinite").any()
    assert glife.populations(GLIDER, 10**12, every=10**11, edges="infinite").tolist() == [5] * 11


def test_a_settled_board_runs_for_any_number_of_generations():
    block = np.pad(np.ones((2, 2)), 1)
    assert np.array_equal(glife.evolve(block, 10**400), block)
    assert not glife.evolve([[1]], 10**400, rule="B/S").any()


def test_a_run_can_go_on_from_an_odd_generation():
    first = glife.evolve(BOARDS, 3, rule="B026/S1")
    second = glife.evolve(first, 4, rule="B026/S1", start=3)
    assert np.array_equal(second, glife.evolve(BOARDS, 7, rule="B026/S1"))


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda boards: boards.astype(bool),
        lambda boards: boards.astype(">i8"),
        lambda boards: boards.astype(np.float32),
        lambda boards: np.repeat(boards, 2, axis=2)[:, :, ::2],
        lambda boards: boards[::-1].copy()[::-1],
        lambda boards: np.frombuffer(boards.tobytes(), np.uint8).reshape(boards.shape),
        lambda boards: [Pattern.from_array(board) for board in boards],
    ],
)
@pytest.mark.parametrize("engine", ["numpy", "cpu", "gpu"])
def test_any_kind_of_array_is_taken_and_left_unchanged(convert, engine):
    boards = convert(BOARDS)
    assert np.array_equal(glife.evolve(boards, 4, engine=engine), rolled(BOARDS, 4))
    assert np.array_equal(boards, BOARDS)


def test_patterns_bring_their_rule():
    soups = [glife.soup(8, 8, seed=seed, rule="345/2/4") for seed in range(2)]
    expected = glife.evolve(np.array(soups), 3, rule="345/2/4")
    assert np.array_equal(glife.evolve(soups, 3), expected)
    with pytest.raises(InputError, match="different rules"):
        glife.evolve([*soups, glife.soup(8, 8, seed=1)], 3)


def test_no_generations_give_a_copy():
    same = glife.evolve(BOARDS, 0)
    assert np.array_equal(same, BOARDS)
    assert not np.shares_memory(same, BOARDS)
    assert glife.populations(BOARDS, 4, every=5).tolist() == BOARDS.sum((1, 2))[:, None].tolist()
    assert glife.populations([[1, 2, 3]], 0, rule="LifeHistory").tolist() == [2]


@pytest.mark.parametrize("shape", [(0, 5, 5), (3, 0, 5), (3, 5, 0), (0, 0)])
def test_no_cells(shape):
    assert glife.evolve(np.zeros(shape), 3).shape == shape
    assert np.array_equal(glife.populations(np.zeros(shape), 3), np.zeros((*shape[:-2], 4)))


@BOTH
@pytest.mark.parametrize(
    ("boards", "options", "message"),
    [
        ([0, 1], {}, r"\(height, width\) for one, not \(2,\)"),
        (np.zeros((2, 2, 2, 2)), {}, r"not \(2, 2, 2, 2\)"),
        ([[0, 1], [1]], {}, "rectangles of the same size"),
        ("glider", {}, "array of numbers, not 'glider'"),
        (None, {}, "array of numbers, not None"),
        (np.zeros((2, 2), complex), {}, "not of type complex128"),
        ([[0, 2]], {}, "value 2, but the states of B3/S23 are 0 and 1"),
        ([[0, 256]], {}, "value 256"),
        ([[1, -1]], {}, "value -1"),
        ([[1, 0.5]], {}, "value 0.5"),
        ([[1, np.nan]], {}, "value nan"),
        ([[1, np.inf]], {}, "value inf"),
        ([[4]], {"rule": "345/2/4"}, "whole numbers 0 to 3"),
        (BOARDS, {"edges": "round"}, "infinite, dead or wrap"),
        (BOARDS, {"rule": "B3/S23:T6,10"}, "10 cells wide and 6 high"),
        (BOARDS, {"rule": "B9/S"}, "B9"),
        (BOARDS, {"rule": 110}, "rule"),
        (BOARDS, {"rule": BOSCO}, "at least 10"),
        ([[0, 1, 0]], {"rule": MARGOLUS[0]}, "must be even"),
        (BOARDS, {"generations": -1}, "at least 0"),
        (BOARDS, {"generations": 2.5}, "whole number"),
        (BOARDS, {"start": "odd"}, "whole number"),
        (BOARDS, {"engine": "cuda"}, "the engine is"),
        (BOARDS, {"threads": 0}, "at least 1"),
        (BOARDS, {"memory": "lots"}, "amount of memory"),
    ],
)
def test_bad_input_is_refused(function, boards, options, message):
    with pytest.raises(InputError, match=message):
        function(boards, **{"generations": 1} | options)


def test_too_many_populations_are_refused_at_once():
    with pytest.raises(InputError, match="every must be at least 1"):
        glife.populations(BOARDS, 5, every=0)
    with pytest.raises(CapacityError, match="raise `every`"):
        glife.populations(BOARDS, 10**400)
    with Universe(GLIDER) as universe, pytest.raises(CapacityError, match="raise `every`"):
        universe.populations(10**12)


def test_memory_does_not_grow_with_the_boards():
    boards = np.broadcast_to(random_boards(LIFE, (32, 32)).astype(float), (40_000, 32, 32))
    glife.populations(boards[:2000], 8, every=8, engine="cpu")
    tracemalloc.start()
    try:
        curves = glife.populations(boards, 8, every=8, engine="cpu", threads=2)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < boards.size
    assert (curves == [boards[0].sum(), rolled(boards[0], 8).sum()]).all()


def test_a_batch_of_small_boards_loads_no_numba():
    script = (
        "import sys, numpy, glife\n"
        "glife.evolve([[0, 1, 1]], 5)\n"
        "assert 'llvmlite' not in sys.modules\n"
        "glife.populations(numpy.ones((5000, 32, 32)), 200)\n"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist])
def test_a_universe_takes_an_array(convert):
    with Universe(convert(BOARDS[0]), engine="numpy") as universe:
        assert universe.pattern() == Pattern.from_array(BOARDS[0])
        assert not universe.topology.bounded


@pytest.mark.parametrize(
    "options",
    [
        {"edges": "wrap"},
        {"edges": "dead", "rule": "B36/S23"},
        {"rule": "B3/S23:K10*,6"},
        {"rule": "B3/S23:K10*,6", "edges": "dead"},
        {"edges": "wrap", "rule": MARGOLUS[1]},
        {"rule": f"{MARGOLUS[0]}:P10,6"},
        {"edges": "wrap", "rule": rule_named("345/2/4")},
    ],
)
def test_an_array_covers_a_board_of_its_size(caplog, options):
    with Universe(np.zeros((6, 10)), engine="numpy", **options) as universe:
        rule = universe.rule
    corner = np.zeros((6, 10), np.uint8)
    corner[:2, :3] = rule.states - 1
    with Universe(corner, engine="numpy", **options) as universe:
        assert np.array_equal(universe.read_states(), corner)
        board = random_boards(rule, (6, 10))
        universe.reset(board)
        universe.step(5)
        assert np.array_equal(universe.read_states(), glife.evolve(board, 5, **options))
    assert not caplog.records


def test_resetting_to_an_array_keeps_the_rule_and_the_board():
    with Universe(Pattern.parse("x = 1, y = 1, rule = B36/S23:T10,6\no!"), engine="numpy") as world:
        world.reset(BOARDS[0])
        assert (str(world.rule), world.read().tolist()) == ("B36/S23", BOARDS[0].tolist())
        with pytest.raises(LossError):
            world.reset(np.ones((7, 10)))


@pytest.mark.parametrize(
    ("array", "message"), [([[0, 2]], "0 or 1"), (BOARDS, "2-D"), ([[0], [0, 1]], "same length")]
)
def test_a_universe_refuses_a_bad_array(array, message):
    with pytest.raises(InputError, match=message):
        Universe(array)


def test_numpy_takes_a_pattern():
    assert np.asarray(GLIDER).tolist() == [[0, 1, 0], [0, 0, 1], [1, 1, 1]]
    assert (np.asarray(GLIDER).dtype, np.array(GLIDER, float).dtype) == (np.uint8, float)
    assert np.asarray(Pattern()).shape == (0, 0)
    assert np.asarray(GLIDER.clipped(Rect(0, 0, 5, 4))).shape == (4, 5)
    assert np.asarray(Pattern.from_states([[0, 2, 3]], "WireWorld")).tolist() == [[0, 2, 3]]
    with pytest.raises(ValueError, match="copy"):
        np.asarray(GLIDER, copy=False)
    with pytest.raises(InputError, match="pairs"):
        Pattern.from_cells(Pattern.parse("2o$2o!"))
