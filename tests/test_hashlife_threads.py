"""HashLife gives the same cells on any number of threads, and stops cleanly on several."""

import itertools
import multiprocessing
import os
import signal
import threading
import time

import numpy as np
import pytest

import glife
from glife import Rect
from glife.engine.hashlife import HashLifeEngine, jump, store, team
from glife.engine.hashlife.recursion import CLAIMED
from glife.engine.hashlife.table import CACHE_KEY, NODE
from glife.engine.hashlife.thread_count import ThreadCount
from glife.system import usable_cores
from tests.support import GLIDER, noise, slow_except, start

MANY = 7  # More threads than most machines that run the tests have cores.
SMALL_BUDGET = 1_200_000  # In bytes. The table fills often.


@pytest.fixture
def _all_threads(monkeypatch):
    """Every thread runs in every jump, and the lead leaves the others time to get a core."""
    usual = ThreadCount.review

    def review_and_rest(count, nodes, seconds):
        usual(count, nodes, seconds)
        if count.threads > 1:
            time.sleep(1e-5)

    monkeypatch.setattr(ThreadCount, "review", review_and_rest)
    monkeypatch.setattr(team, "_NODES_PER_SLICE", 300)
    monkeypatch.setattr(jump, "_SMALL_JUMP_SECONDS", 0)
    monkeypatch.setattr(team, "_MIN_ROWS_PER_WORKER", 2**11)
    monkeypatch.setattr(ThreadCount, "threads", property(lambda count: count._ladder[-1].threads))


def busy_workers(engine):
    return sum(lookups.words.any() for lookups in engine._store._lookup_batches)


def claimed_nodes(engine):
    table = engine._store.table
    return ((table.kinds == NODE) & (table.ints[:, CACHE_KEY] == CLAIMED)).sum()


def on_one_thread(pattern, rule, generations):
    engine = start(HashLifeEngine(threads=1), pattern, rule)
    engine.step(generations)
    return engine.save()


def stress(rule, side, seed, threads=MANY):
    soup = noise(Rect(0, 0, side, side), seed)
    engine = start(HashLifeEngine(SMALL_BUDGET, threads=threads), soup, rule)
    alone = start(HashLifeEngine(threads=1), soup, rule)
    for count in (300, 1, 37, 512):
        engine.step(count)
        alone.step(count)
        assert engine.save() == alone.save()
    assert engine._store.collections > 3
    assert not claimed_nodes(engine)
    return engine


SIDES = {"B3/S23": 600, "B0123478/S01234678": 900, "LifeHistory": 160, "QuadLife": 200}


@pytest.mark.usefixtures("_all_threads")
@pytest.mark.parametrize("seed", slow_except(range(4), 0))
@pytest.mark.parametrize("rule", slow_except(SIDES, "B3/S23", "LifeHistory"))
def test_many_threads_in_a_small_table_give_the_cells_of_one(rule, seed):
    assert busy_workers(stress(rule, SIDES[rule], seed)) > 1


@pytest.mark.usefixtures("_all_threads")
def test_threads_that_walk_a_rule_tree_do_not_share_a_workspace(monkeypatch):
    monkeypatch.setattr("glife.engine.rule_gates._MAX_GATES", 0)
    assert busy_workers(stress("Immigration", 200, seed=1)) > 1


@pytest.mark.usefixtures("_all_threads")
def test_helpers_that_are_retired_finish_their_nodes(monkeypatch):
    turns = itertools.cycle([7, 7, 7, 1, 1, 1, 4, 4, 4, 4, 2, 2, 2])
    changing = property(lambda count: min(next(turns), count._ladder[-1].threads))
    monkeypatch.setattr(ThreadCount, "threads", changing)
    assert busy_workers(stress("B3/S23", 600, seed=9)) > 1


@pytest.mark.parametrize(
    ("speed_by_threads", "best"),
    [
        ({1: 1, 2: 1.9, 4: 3.5, 7: 5}, 7),
        ({1: 1, 2: 1.7, 4: 1.1, 7: 0.8}, 2),
        ({1: 1, 2: 0.6, 4: 0.5, 7: 0.4}, 1),
    ],
)
def test_most_of_the_time_is_spent_on_the_fastest_number_of_threads(speed_by_threads, best):
    count = ThreadCount(MANY)
    chosen = []
    for _ in range(2000):
        chosen.append(count.threads)
        count.review(nodes=int(4000 * speed_by_threads[count.threads]), seconds=0.002)
    assert chosen.count(best) > 0.9 * len(chosen)


@pytest.mark.usefixtures("_all_threads")
def test_ctrl_c_keeps_a_whole_generation_and_a_dropped_jump_leaves_nothing_claimed(monkeypatch):
    engine = start(HashLifeEngine(threads=MANY), soup := noise(Rect(0, 0, 900, 900), 1))
    usual = team.Team._run_helper
    pressed = threading.Event()

    def press_ctrl_c_as_the_last_helper_starts(self, worker, max_rows):
        if worker.number == MANY - 1 and engine.generation and not pressed.is_set():
            pressed.set()
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        usual(self, worker, max_rows)

    monkeypatch.setattr(team.Team, "_run_helper", press_ctrl_c_as_the_last_helper_starts)
    with pytest.raises(KeyboardInterrupt):
        engine.step(10**9)
    assert engine.save() == on_one_thread(soup, "B3/S23", engine.generation)
    engine.step(3)
    engine.step(64)
    assert not claimed_nodes(engine)
    assert engine.save() == on_one_thread(soup, "B3/S23", engine.generation)


@pytest.mark.usefixtures("_all_threads")
def test_a_full_budget_gives_an_error_and_keeps_a_whole_generation():
    seed = noise(Rect(0, 0, 700, 700), 1)
    engine = start(HashLifeEngine(SMALL_BUDGET // 2, threads=MANY), seed, "B2/S")
    with pytest.raises(glife.CapacityError, match=r"stopped at generation .*raise --memory"):
        engine.step(10**6)
    assert (engine.generation > 0, busy_workers(engine) > 1) == (True, True)
    assert engine.save() == on_one_thread(seed, "B2/S", engine.generation)


@pytest.mark.usefixtures("_all_threads")
def test_an_error_in_a_helper_reaches_the_caller(monkeypatch):
    engine = start(HashLifeEngine(threads=2), soup := noise(Rect(0, 0, 400, 400), 1))
    usual = team.Team._take_turns

    def fail_in_a_helper(self, workers, max_rows):
        return 1 / 0 if workers[0].number else usual(self, workers, max_rows)

    monkeypatch.setattr(team.Team, "_take_turns", fail_in_a_helper)
    with pytest.raises(ZeroDivisionError):
        engine.step(200)
    monkeypatch.setattr(team.Team, "_take_turns", usual)
    engine.step(200 - engine.generation)
    assert engine.save() == on_one_thread(soup, "B3/S23", 200)


def test_small_jumps_start_no_thread(monkeypatch):
    engine = start(HashLifeEngine(threads=MANY), GLIDER)
    engine.precompile(1)
    monkeypatch.setattr(jump, "_SMALL_JUMP_SECONDS", 60)  # A busy machine may make any jump slow.
    monkeypatch.delattr(threading.Thread, "start")
    engine.step(10**6)
    assert engine.population == 5


@pytest.mark.usefixtures("_all_threads")
def test_the_threads_end_when_the_engine_is_closed():
    earlier = set(threading.enumerate())
    engine = start(HashLifeEngine(threads=3), noise(Rect(0, 0, 400, 400), 1))
    engine.step(200)
    started = set(threading.enumerate()) - earlier
    assert len(started) > 1
    engine.close()
    for thread in started:
        thread.join()


@pytest.mark.usefixtures("_all_threads")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_an_engine_that_has_used_threads_still_steps_after_a_fork():
    engine = start(HashLifeEngine(threads=2), soup := noise(Rect(0, 0, 400, 400), 1))
    engine.step(128)
    expected = on_one_thread(soup, "B3/S23", 256)

    def step_on():
        engine.step(128)
        assert engine.save() == expected

    child = multiprocessing.get_context("fork").Process(target=step_on, daemon=True)
    child.start()
    child.join()
    assert child.exitcode == 0


@pytest.mark.usefixtures("_all_threads")
def test_threads_that_share_a_rehash_index_every_square_once(monkeypatch):
    monkeypatch.setattr(store, "_MIN_ROWS_PER_REHASH_THREAD", 1000)
    engine = start(HashLifeEngine(threads=MANY), noise(Rect(0, 0, 600, 600), 1))
    engine.step(300)
    table = engine._store.table
    indexed = np.sort(table.slots[table.slots > 0] % len(table.slots))
    assert len(table.slots) > store._INITIAL_SLOTS
    assert np.array_equal(indexed, np.flatnonzero(table.kinds))
    nodes = table.words[table.kinds == NODE, :2]
    assert len(np.unique(nodes, axis=0)) == len(nodes)


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="this system has no affinity")
def test_the_default_is_a_thread_for_each_usable_core():
    engine = start(HashLifeEngine(), GLIDER)
    engine.step(1)
    assert engine._team._size == usable_cores() == len(os.sched_getaffinity(0))
