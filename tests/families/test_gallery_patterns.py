"""What the gallery says of its patterns in the other families, beyond their kinds and periods."""

import numpy as np
import pytest

import glife
from glife import Rect
from glife.recording.shot import scene_rect
from glife.sources.gallery import find_pattern, shipped_entries
from tests.support import evolved

# The words that find each folder's patterns.
SEARCHES = {
    "larger-than-life": ("Larger than Life", "HROT"),
    "von-neumann": ("von Neumann",),
    **{name: (name,) for name in ("margolus", "hexagonal", "wolfram")},
    **{name: (name,) for name in ("alternating", "cyclic", "investigator")},
}
ENTRIES = [entry for entry in shipped_entries() if entry.path.parent.name in SEARCHES]
# How far each spaceship moves in a period.
MOVES = {
    "alternating-ship": (-1, 1),
    "boscos-bug": (5, 0),
    "critters-glider": (-2, 0),
    "cross-ship": (-1, 0),
    "hexagonal-crawler": (1, 0),
    "hexagonal-glider": (2, 0),
    "round-bug": (7, 7),
    "single-rotation-ship": (-2, -2),
}


def history(source, generations, rect=None):
    """Return the states in `rect`, or in the starting box, as [generation, y, x]."""
    with glife.Universe(source, engine="numpy") as universe:
        rect = rect or universe.bounds
        frames = []
        for _ in range(generations):
            frames.append(universe.read_states(rect))
            universe.step()
    return np.array(frames)


def lone_cell(state, rule):
    return glife.Pattern.parse(f"x = 1, y = 1, rule = {rule}\n{chr(ord('A') + state - 1)}!")


def least_period(frames):
    return next(period for period in range(1, len(frames)) if (frames[period] == frames[0]).all())


@pytest.mark.parametrize("folder", SEARCHES)
def test_a_familys_name_finds_all_its_patterns(folder):
    found = {entry for words in SEARCHES[folder] for entry in glife.gallery(words)}
    members = {entry for entry in ENTRIES if entry.path.parent.name == folder}
    assert members
    assert members <= found


@pytest.mark.parametrize("name", [entry.name for entry in ENTRIES if entry.kind == "spaceship"])
def test_a_spaceship_moves_as_far_as_it_says(name):
    ship = glife.load(name)
    later = evolved(ship, find_pattern(name).period)
    assert later.bounds == ship.bounds.moved(*MOVES[name])
    assert (later.states(later.bounds) == ship.states(ship.bounds)).all()


def test_a_pattern_on_a_board_opens_with_the_whole_board_in_view():
    patterns = [glife.load(entry.name) for entry in ENTRIES]
    on_boards = [pattern for pattern in patterns if pattern.topology.bounded]
    assert on_boards
    for pattern in on_boards:
        assert scene_rect(pattern.bounds, pattern.topology) == pattern.topology.rect


@pytest.mark.parametrize("name", ["bosco", "soldier-bug"])
def test_an_oscillator_that_travels_does_not_need_its_board(name):
    period = find_pattern(name).period
    frames = history(glife.load(name, edges="infinite"), period + 1)
    assert least_period(frames) == period


def test_the_bug_gun_fires_a_bug_in_each_period():
    period = find_pattern("bug-gun").period
    board = glife.load("bug-gun").topology.rect
    assert least_period(history("bug-gun", period + 1, board)) == period

    gun = glife.load("bug-gun", edges="infinite")
    with glife.Universe(gun, engine="numpy") as universe:
        universe.step(period)
        fired = universe.pattern(Rect(-200, -100, 200, 200))
    assert evolved(fired, 6).bounds == fired.bounds.moved(-5, 0)


def test_each_hexagonal_oscillator_has_its_period():
    frames = history("hexagonal-oscillators", 11, Rect(-20, -20, 100, 80))
    ys, xs = np.nonzero(frames.any(axis=0))
    across = xs - ys / 2  # Where the hexagons are drawn.
    rows = ys > ys.mean()
    columns = (3 * (across - across.min()) / (np.ptp(across) + 1)).astype(int)
    places = 3 * rows + columns
    periods = [least_period(frames[:, ys[places == n], xs[places == n]]) for n in range(6)]
    assert periods == [3, 4, 5, 6, 8, 10]


def test_the_billiard_balls_keep_each_other_in():
    table = glife.load("billiard-balls")
    frames = history(table, 36)
    balls = frames[0] > frames.min(axis=0)
    assert balls.sum() == 6 * 2
    assert (frames.sum(axis=(1, 2)) == table.population).all()

    x, y, _, _ = table.bounds
    with glife.Universe(table, engine="numpy") as universe:
        universe.write(np.zeros((14, 14), np.uint8), x + 2, y + 2)
        assert universe.population == table.population - 2
        universe.step(200)
        assert universe.pattern(table.bounds).population <= table.population - 2 - 2 * 2


@pytest.mark.parametrize("number", [30, 90, 110])
def test_a_wolfram_pattern_is_the_first_rows_from_one_cell(number):
    cell = lone_cell(1, f"W{number}")
    assert (evolved(cell, 31).states() == glife.load(f"rule {number}").states()).all()


def test_the_snowflake_has_grown_from_one_cell():
    flake = glife.load("hexagonal-snowflake")
    cell = lone_cell(1, flake.rule)
    assert (evolved(cell, 13).states() == flake.states()).all()


def test_the_creator_cell_makes_its_oscillator_from_nothing():
    oscillator = glife.load("creator-cell")
    box = oscillator.bounds
    cell = lone_cell(9, oscillator.rule).moved(box.width // 2, box.height // 2)
    assert (history(cell, 200, box) == oscillator.states()).all(axis=(1, 2)).any()


def test_the_sign_writer_finishes_after_about_1100_generations():
    early = evolved(glife.load("sign-writer"), 1050)
    done = evolved(early, 100)
    assert early != done == evolved(done, 1)


def test_the_crossing_signals_do_not_mix():
    frames = history("crossing-signals", 120)
    for row in (4, 9, 14):
        before_crossings = frames[:-40, row, 11]
        after_crossings = frames[:, row, 27]
        delayed = np.lib.stride_tricks.sliding_window_view(after_crossings, len(before_crossings))
        assert len(set(before_crossings)) == 2
        assert (delayed == before_crossings).all(axis=1).any()
