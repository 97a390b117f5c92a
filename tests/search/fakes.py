"""A quick stand-in for the soup counter, and executors that misbehave."""

from concurrent.futures import Executor, Future

import numpy as np
import pytest

from glife.analysis.search import ash, chunks
from glife.core.catagolue_soups import catagolue_soups

# Each object, and the cells of a soup's top row that must all be alive for the soup to leave it.
FAKE_OBJECTS = {
    ash.AshObject("xs4_33", "still life", 1, frozenset()): slice(0, 1),
    ash.AshObject("xq4_153", "spaceship", 4, frozenset()): slice(1, 3),
    ash.AshObject("xp5_1234", "oscillator", 5, frozenset()): slice(3, 9),
}


def fake_ash(soup):
    """Return how many of each object a soup leaves, or None for the eighth that do not settle."""
    if soup[1, :3].all():
        return None
    count = 1 + int(soup[2].sum())
    return {found: count for found, cells in FAKE_OBJECTS.items() if soup[0, cells].all()}


class FakeCounter:
    """A `SoupCounter` that reads each soup's objects straight off its cells."""

    def __init__(self, rule):
        pass

    def count(self, soups, on_progress):
        objects = list(FAKE_OBJECTS)
        ashes = [fake_ash(soup) for soup in soups]
        rows = [
            (index, objects.index(found), count)
            for index, left in enumerate(ashes)
            for found, count in (left or {}).items()
        ]
        columns = np.array(rows, np.int64).reshape(-1, 3).T
        return ash.SoupCounts(objects, *columns, np.array([left is None for left in ashes]))


@pytest.fixture
def fake_counter(monkeypatch):
    monkeypatch.setattr(ash, "SoupCounter", FakeCounter)
    monkeypatch.setattr(chunks, "_idle_counters", lambda rule: [])


def assert_is_fake_haul_of(haul, seeds):
    """Check a haul of the fake counter against these seeds, taken one at a time in this order."""
    ashes = dict(zip(seeds, map(fake_ash, catagolue_soups(seeds, haul.symmetry)), strict=True))
    assert (haul.soups, haul.searched) == (len(seeds), seeds)
    assert haul.unsettled == [seed for seed in seeds if ashes[seed] is None]
    expected = {}
    for found in FAKE_OBJECTS:
        if counts := {seed: left[found] for seed, left in ashes.items() if left and found in left}:
            expected[found.apgcode] = sum(counts.values()), tuple(counts)[:10]
    assert {found.apgcode: (found.count, found.seeds) for found in haul.objects} == expected


def seeds_of(prefix, count):
    return [f"{prefix}{number}" for number in range(count)]


class InlineExecutor(Executor):
    """An executor that runs each task as it is submitted.

    `before(chunk)` is called first. If it raises, the task fails with that error.
    """

    def __init__(self, before=lambda chunk: None):
        self._before = before
        self.counted = []  # The seeds that it has run.

    def submit(self, function, version, chunk):
        future = Future()
        try:
            self._before(chunk)
            future.set_result(function(version, chunk))
            self.counted += chunk.seeds.seeds()
        except Exception as error:
            future.set_exception(error)
        return future


def interrupt_after(soups):
    """Return an executor that presses Ctrl+C when it is asked for the soup of this number."""

    def before(chunk):
        if chunk.seeds.stop > soups:
            raise KeyboardInterrupt

    return InlineExecutor(before)
