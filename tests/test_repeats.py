import itertools
import tracemalloc
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glife
from glife.analysis import Repeat, find_repeat
from glife.api import engine_of


def universe_of(source, **options):
    return glife.Universe(source, engine="numpy", **options)


def repeat_by_keeping_every_board(pattern, parities, limit):
    seen = {}
    with universe_of(pattern) as universe:
        for generation in range(limit + 1):
            state = (universe.read().tobytes(), generation % parities)
            if state in seen:
                return Repeat(seen[state], generation - seen[state])
            seen[state] = generation
            universe.step()
    return None


@pytest.mark.parametrize("engine", ["numpy", None])
@pytest.mark.parametrize(
    ("source", "rule", "repeat"),
    [
        ("block", None, Repeat(0, 1)),
        ("blinker", None, Repeat(0, 2)),
        ("diehard", None, Repeat(130, 1)),
        ("glider", "B3/S23:T8,6", Repeat(0, 96)),
    ],
)
def test_it_stops_on_the_first_repeat(source, rule, repeat, engine):
    with glife.Universe(source, rule=rule, engine=engine) as universe:
        assert find_repeat(universe) == repeat
        assert universe.generation == repeat.first + repeat.period


def test_a_soup_in_a_text_file_between_dead_edges(tmp_path):
    soup = glife.load("soup:25x25", seed=1, edges="dead")
    rows = (
        "".join("_*"[cell] for cell in row) for row in soup.to_array(soup.topology.rect).tolist()
    )
    path = tmp_path / "soup.txt"
    path.write_text("\n".join(rows))
    expected = repeat_by_keeping_every_board(soup, 1, 1000)
    with universe_of(path, edges="dead") as universe:
        assert find_repeat(universe) == expected == Repeat(75, 2)
        assert (universe.generation, universe.population) == (77, 28)


@settings(max_examples=30)
@given(
    seed=st.integers(0, 10**6),
    rule=st.sampled_from(["B3/S23", "B36/S125", "B03/S23"]),
    board=st.sampled_from(["P7,6", "T6,5", "K5*,6", "S5"]),
)
def test_it_agrees_with_keeping_every_board(seed, rule, board):
    pattern = glife.load("soup:5x5", seed=seed, rule=f"{rule}:{board}")
    expected = repeat_by_keeping_every_board(pattern, 2 if rule == "B03/S23" else 1, 150)
    with universe_of(pattern) as universe:
        assert find_repeat(universe, 150) == expected


@pytest.mark.parametrize("limit", [0, 1, 40])
def test_a_moved_pattern_is_no_repeat(limit):
    with universe_of("glider") as universe:
        assert find_repeat(universe, limit) is None
        assert universe.generation == limit


def test_a_repeat_on_the_limit_counts_and_generations_are_the_universes_own():
    with universe_of(replace(glife.load("pulsar"), generation=1000)) as universe:
        assert find_repeat(universe, 3) == Repeat(1000, 3)


def test_parity_is_part_of_the_state_under_b0():
    with universe_of(None, rule="B03/S23") as universe:
        assert find_repeat(universe) == Repeat(0, 2)


def test_equal_hashes_are_not_believed_and_replays_are_not_reported():
    reached = []
    with universe_of("pentadecathlon") as universe:
        engine_of(universe).digest = lambda: 7
        repeat = find_repeat(universe, on_generation=lambda: reached.append(universe.generation))
    assert repeat == Repeat(0, 15)
    assert reached == list(range(1, 16))


def test_ctrl_c_in_a_replay_leaves_the_generation_that_was_reached():
    with universe_of("diehard") as universe:
        engine, calls = engine_of(universe), itertools.count(1)
        step = engine.step

        def interrupted(generations):
            if next(calls) > 131:
                raise KeyboardInterrupt
            step(generations)

        engine.step = interrupted
        with pytest.raises(KeyboardInterrupt):
            find_repeat(universe)
        assert (universe.generation, universe.population) == (131, 0)


def test_no_board_is_kept_for_each_generation():
    def peak(generations):
        with universe_of(glife.load("soup:128x128", seed=1, edges="wrap")) as universe:
            tracemalloc.start()
            assert find_repeat(universe, generations) is None
            _, most = tracemalloc.get_traced_memory()
            tracemalloc.stop()
        return most

    packed_board = 128 * 128 // 8
    assert peak(600) - peak(100) < 500 * packed_board / 8


@pytest.mark.parametrize("limit", [-1, 2.5, "9"])
def test_a_bad_limit_is_refused(limit):
    with universe_of("block") as universe, pytest.raises(glife.InputError, match="generations"):
        find_repeat(universe, limit)
