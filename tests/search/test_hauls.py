"""`glife.search`, its hauls, and how its work is divided. Most tests use a fake counter."""

import collections
import logging
import pickle
import random
import subprocess
import sys
import threading
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import pytest

import glife
from glife import InputError, ResourceError
from glife.analysis.search import Search, chunks, dispatch
from glife.analysis.search.haul import haul_as_json
from glife.system import Progress
from tests.search.fakes import (
    FakeCounter,
    InlineExecutor,
    assert_is_fake_haul_of,
    fake_counter,  # noqa: F401 - a fixture
    seeds_of,
)
from tests.test_stored import glife_names_in_a_pickle_of

faked = pytest.mark.usefixtures("fake_counter")


def test_a_haul_has_the_counts_names_and_order_of_its_soups_censuses():
    haul = glife.search(4, seed="k_a", symmetry="C2_2")
    counts = collections.Counter()
    seeds = collections.defaultdict(tuple)
    for seed in seeds_of("k_a", 4):
        for found in glife.census(f"soup:C2_2:{seed}", engine="cpu").objects:
            key = found.apgcode, found.name, found.kind, found.period
            counts[key] += found.count
            seeds[key] += (seed,)
    assert set(haul.objects) == {glife.HaulObject(*key, counts[key], seeds[key]) for key in counts}
    assert [found.count for found in haul.objects] == sorted(counts.values(), reverse=True)


def test_the_users_gallery_names_an_object_as_it_does_in_a_census(tmp_path, monkeypatch):
    (tmp_path / "mine.rle").write_text("#N My blinker\nx = 1, y = 3, rule = B38/S23\no$o$o!")
    monkeypatch.setenv("GLIFE_PATTERNS", str(tmp_path))
    names = {found.apgcode: found.name for found in glife.search(3, seed=1, rule="B38/S23").objects}
    assert (names["xp2_7"], names["xs4_33"]) == ("My blinker", None)


@pytest.mark.slow
def test_the_commonest_objects_of_life():
    haul = glife.search(100_000, seed="k_glife")
    assert [found.name for found in haul.objects[:4]] == ["block", "blinker", "beehive", "glider"]


@faked
@pytest.mark.parametrize("prefix", ["k_a", "k_a1", "", "k_a" + "9" * 17])
@pytest.mark.parametrize("threads", [1, 5])
def test_a_haul_adds_up_its_soups_and_keeps_the_first_ten_seeds(prefix, threads):
    assert_is_fake_haul_of(glife.search(700, seed=prefix, threads=threads), seeds_of(prefix, 700))


class ShufflingExecutor(Executor):
    """An executor that finishes one task at random whenever the search waits."""

    def __init__(self):
        self._random = random.Random(1)
        self._tasks = []
        self.most_in_flight = 0

    def submit(self, function, *arguments):
        self._tasks.append((Future(), function, arguments))
        self.most_in_flight = max(self.most_in_flight, len(self._tasks))
        return self._tasks[-1][0]

    def wait(self, *_):
        future, function, arguments = self._tasks.pop(self._random.randrange(len(self._tasks)))
        future.set_result(function(*arguments))


@faked
@pytest.mark.parametrize("chunk_soups", [1, 7, 1000])
def test_the_size_and_order_of_the_chunks_make_no_difference(monkeypatch, chunk_soups):
    executor = ShufflingExecutor()
    monkeypatch.setattr(dispatch, "wait", executor.wait)
    monkeypatch.setattr(dispatch, "_MAX_CHUNK_SOUPS", chunk_soups)
    monkeypatch.setattr(dispatch, "_MAX_IN_FLIGHT", 6)
    monkeypatch.setattr(chunks, "_BATCH_SOUPS", 5)
    assert_is_fake_haul_of(glife.search(600, seed="k_a", executor=executor), seeds_of("k_a", 600))
    assert 4 <= executor.most_in_flight <= 6


@faked
@pytest.mark.parametrize(("flight_seconds", "expected"), [(1.0, 104), (3.0, 4), (9.0, 4)])
def test_more_chunks_are_put_in_flight_only_while_workers_are_idle(flight_seconds, expected):
    dispatcher = dispatch.Dispatcher(glife.Rule.parse("Life"), "C1", [], InlineExecutor(), None)
    for _ in range(100):
        dispatcher._adjust_max_in_flight(1.0, flight_seconds)
    assert dispatcher._max_in_flight == expected


@faked
@pytest.mark.parametrize("error", [CancelledError, RuntimeError])
def test_a_chunk_that_the_executor_loses_is_submitted_again(error):
    def lose_twice(chunk):
        if chunk.seeds.start <= 50 < chunk.seeds.stop and chunk.failures < 2:
            raise error

    haul = glife.search(200, seed="k_a", executor=InlineExecutor(lose_twice))
    assert_is_fake_haul_of(haul, seeds_of("k_a", 200))


@faked
def test_a_chunk_that_always_fails_ends_the_search_with_the_rest_saved(scratch):
    def fail(chunk):
        if chunk.seeds.stop > 50:
            raise RuntimeError("the worker died")

    with pytest.raises(ResourceError, match=r"failed 3 times on the soups from 'k_a.*worker died"):
        glife.search(200, seed="k_a", executor=InlineExecutor(fail), output="a.json")
    saved = glife.read_haul("a.json")
    assert 0 < saved.soups <= 50
    assert_is_fake_haul_of(saved, seeds_of("k_a", saved.soups))


@faked
def test_threads_take_over_from_a_broken_executor(caplog):
    def die(chunk):
        if chunk.seeds.stop > 50:
            raise BrokenProcessPool

    haul = glife.search(200, seed="k_a", executor=InlineExecutor(die))
    assert_is_fake_haul_of(haul, seeds_of("k_a", 200))
    assert "the executor broke (BrokenProcessPool)" in caplog.text


@faked
def test_the_callers_executor_is_left_running_and_a_closed_one_is_explained():
    with ThreadPoolExecutor(2) as executor:
        assert glife.search(9, seed=1, executor=executor) == glife.search(
            9, seed="1", executor=executor
        )
    with pytest.raises(ResourceError, match="the executor takes no more work"):
        glife.search(9, executor=executor)


def test_an_executor_that_closes_and_leaves_its_futures_pending_is_noticed(monkeypatch):
    class LostScheduler(Executor):
        submitted = 0

        def submit(self, *_):
            self.submitted += 1
            if self.submitted > dispatch._MIN_IN_FLIGHT:
                raise RuntimeError("the client is closed")
            return Future()

    monkeypatch.setattr(dispatch, "_SILENCE_SECONDS", 0)
    with pytest.raises(ResourceError, match=r"has lost its scheduler \(the client is closed\)"):
        glife.search(100, executor=LostScheduler())


@faked
def test_a_worker_with_another_version_is_refused(monkeypatch):
    monkeypatch.setattr(chunks, "__version__", "9.9")
    with pytest.raises(InputError, match=r"a worker has glife 9\.9, and the search was started"):
        glife.search(9, executor=InlineExecutor())


@faked
def test_hauls_add_in_any_order():
    a, b, c = (glife.search(40, seed=prefix) for prefix in ("k_a", "k_b", "k_c"))
    total = c + a + b
    assert_is_fake_haul_of(total, seeds_of("k_a", 40) + seeds_of("k_b", 40) + seeds_of("k_c", 40))
    assert total == sum([a, b, c]) != a + b
    assert total.seconds == pytest.approx(a.seconds + b.seconds + c.seconds)
    assert a == a + glife.search(0)
    assert_is_fake_haul_of(a, seeds_of("k_a", 40))


@faked
def test_hauls_that_share_a_soup_or_differ_in_kind_do_not_add():
    haul = glife.search(11, seed="k_a")
    assert (haul + glife.search(5, seed="k_a2")).soups == 16
    for other, message in [
        (haul, "the soup 'k_a0' would be counted twice"),
        (glife.search(5, seed="k_a1"), "the soup 'k_a10' would be counted twice"),
        (glife.search(5, rule="HighLife"), "C1 soups in B3/S23 cannot be added to one of C1 soups"),
        (glife.search(5, symmetry="D8_1"), "they need the same rule and symmetry"),
    ]:
        with pytest.raises(InputError, match=message):
            haul + other
    with pytest.raises(TypeError):
        haul + 1


@faked
def test_a_haul_shows_itself_as_text_html_and_json():
    haul = glife.search(3, seed="<k>", symmetry="d8_1", rule="LifeHistory")
    assert (haul.rule, haul.symmetry) == (glife.Rule.parse("Life"), "D8_1")
    assert repr(haul).startswith("<Haul of 3 D8_1 soups in B3/S23, with ")
    assert str(glife.search(0)) == "No C1 soups in B3/S23 have been searched."
    haul = glife.search(100, seed="<k>")
    block = haul.objects[0]
    summary, _, headings, first_row, *_ = str(haul).splitlines()
    assert summary.startswith("100 C1 soups in B3/S23 left ")
    assert f" {len(haul.unsettled)} soups did not settle: {haul.unsettled[0]}, " in summary
    assert headings.split() == ["Count", "Name", "Kind", "Period", "First", "seed", "apgcode"]
    assert first_row.split()[1:] == ["block", "still", "life", "1", block.seeds[0], "xs4_33"]
    assert haul.objects._repr_html_() in haul._repr_html_()
    assert "<td>&lt;k&gt;" in haul._repr_html_()
    assert "<k>" not in haul._repr_html_()
    stored = haul_as_json(haul)
    assert list(stored) == ["rule", "symmetry", "soups", "seconds", "unsettled", "objects"]
    assert list(stored["objects"][0]) == ["apgcode", "name", "kind", "period", "count", "seeds"]


@faked
def test_a_pickle_of_a_haul_names_only_public_classes():
    haul = glife.search(50, seed="k_a")
    assert pickle.loads(pickle.dumps(haul)) == haul
    assert glife_names_in_a_pickle_of(haul) == {"glife.Haul", "glife.HaulObject", "glife.Rule"}


@faked
def test_a_prefix_is_chosen_and_shown(caplog):
    with caplog.at_level(logging.WARNING, "glife"):
        haul = glife.search(20)
    assert f"this search's seeds are {haul.searched[0]} to {haul.searched[19]}" in caplog.text
    assert (haul + glife.search(20)).soups == 40


@faked
def test_progress_runs_from_none_to_all():
    calls = []
    glife.search(30, progress=lambda *call: calls.append(call))
    assert (calls[0], calls[-1]) == (("Searching", 0, 30), ("Searching", 30, 30))


@faked
def test_another_thread_watches_a_search_and_stops_it():
    search = Search(10**15, seed="k_a", threads=1)
    has_objects = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(search.run, lambda status: status.haul.objects and has_objects.set())
        assert has_objects.wait(60)
        search.stop()
        haul = future.result(60)
    assert 0 < haul.soups == search.status.done
    assert search.status.haul == haul


@faked
def test_an_interrupt_ends_the_threads_chunks_too(monkeypatch):
    workers = []
    is_test_over = threading.Event()

    def count_for_ever(counter, soups, on_progress):
        workers.append(threading.current_thread())
        while not is_test_over.wait(0.01):
            on_progress(Progress())

    def interrupt(*_):
        if workers:
            raise KeyboardInterrupt

    monkeypatch.setattr(FakeCounter, "count", count_for_ever)
    try:
        with pytest.raises(KeyboardInterrupt):
            glife.search(10, seed="k_a", threads=1, progress=interrupt)
        workers[0].join(60)
        assert not workers[0].is_alive()
    finally:
        is_test_over.set()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"soups": -1}, "the number of soups must be at least 0"),
        ({"soups": 1e6}, "must be a whole number"),
        ({"soups": 10**16}, "at most 1,000,000,000,000,000 soups"),
        ({"seed": b"k"}, "a search's seed is text"),
        ({"seed": "k\x1b"}, "cannot be printed"),
        ({"seed": "k" * 241}, "limit of 240 characters"),
        ({"symmetry": "8x32"}, "there is no symmetry '8x32'"),
        ({"rule": "WireWorld"}, "needs a two-state rule"),
        ({"rule": "B0/S8"}, "without B0"),
        ({"rule": "Life:T64,64"}, "run on the infinite plane"),
        ({"threads": 0}, "threads must be at least 1"),
        ({"executor": "tcp://127.0.0.1:1"}, "executor is a concurrent.futures.Executor"),
        ({"executor": ThreadPoolExecutor}, "executor is a concurrent.futures.Executor"),
        ({"output": "missing/a.json"}, "its folder does not exist"),
        ({"output": "."}, "it is a folder"),
        ({"progress": 3}, "progress is a function"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_argument_is_explained(scratch, arguments, message):
    with pytest.raises(InputError, match=message):
        glife.search(**arguments)


def test_reading_a_haul_loads_neither_numba_nor_dask():
    program = (
        "import sys, glife, glife.cli.search; glife.search(0); glife.read_haul; "
        "assert not {'numba', 'dask', 'distributed'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
