"""All the tabs share one memory budget, and a hidden tab keeps only a snapshot."""

import contextlib
import gc
import math
import weakref

import pytest

from glife import Pattern
from glife.core import Snapshot
from glife.editor.commands import opening, sharing
from glife.editor.memory import bytes_used
from glife.engine import engine_for
from glife.engine.gpu import GpuEngine
from glife.sharing.listening import ListenConfig
from glife.sources import random_soup
from glife.system import ResourceError
from tests.editor.driver import EditorDriver
from tests.sharing.network import wait_until
from tests.support import GLIDER, evolved

MIB = 2**20
R_PENTOMINO = Pattern.parse("b2o$2o$bo!")


@pytest.fixture
def new_driver(device, tmp_path):
    drivers = []

    def make(engine, memory=None):
        drivers.append(EditorDriver(tmp_path, device, engine=engine, memory=memory))
        return drivers[-1]

    yield make
    for driver in drivers:
        driver.editor.shut_down()


def total_used(driver):
    return sum(map(bytes_used, driver.editor.tabs))


@pytest.mark.parametrize("engine", ["gpu", "cpu", "hashlife", "numpy"])
def test_a_hidden_tab_is_suspended_and_comes_back_with_its_history(new_driver, engine):
    driver = new_driver(engine)
    driver.open(R_PENTOMINO)
    driver.go_to(10)
    driver.click(30, 30)
    driver.go_to(25)
    first, cells = driver.editor.tab, driver.cells
    driver.do("new-tab")
    assert first.autosave(now=True)
    assert (first.engine.population, first.engine.generation) == (cells.population, 25)
    assert first.engine.is_suspended
    driver.do("next-tab")
    assert (first.engine.is_suspended, first.engine.info.name) == (False, engine)
    assert driver.cells == cells
    driver.go_to(30)
    assert driver.cells == evolved(cells, 5)
    driver.do("undo", "undo", "undo")
    assert (driver.cells, driver.errors) == (evolved(R_PENTOMINO, 10), [])


def test_a_hidden_tab_frees_the_hashlife_table_and_keeps_some_checkpoints(new_driver):
    driver = new_driver("hashlife")
    driver.open(GLIDER)
    driver.go_to(4)
    driver.do("make-this-the-start")
    for generation in range(8, 100, 4):
        driver.go_to(generation)
    driver.go_to(2**40)
    first = driver.editor.tab
    table = weakref.ref(first.engine.save().cells.root.children.base)
    driver.do("new-tab")
    gc.collect()
    assert table() is None
    assert len(first.document.timeline.checkpoints.later) == 8
    driver.do("next-tab")
    driver.go_to(40)
    assert driver.cells == evolved(GLIDER, 40)


def open_soup(driver, side, seed=1):
    opening.open_from_reader(driver.editor, lambda: random_soup(side, side, seed=seed))
    driver.wait()


def compare_both(driver):
    driver.compare()
    driver.editor.tick(0, 0.01)


def test_an_open_that_cannot_fit_names_the_tabs_and_fits_once_they_close(new_driver):
    driver = new_driver("gpu", MIB)
    while not driver.errors:
        assert total_used(driver) <= MIB
        assert len(driver.editor.tabs) < 10
        open_soup(driver, 1024)
    count = len(driver.editor.tabs)
    assert count > 2
    assert all(tab.engine.population for tab in driver.editor.tabs)
    assert "of the 1.0 MiB that all tabs share; to make room, close Soup" in driver.errors[0]
    for _ in range(count):  # Each can still be shown.
        driver.do("next-tab")
        assert total_used(driver) <= MIB
    driver.do("close-tab")
    open_soup(driver, 1024)
    assert (len(driver.editor.tabs), len(driver.errors)) == (count, 1)


def test_an_error_names_no_tab_that_is_too_small_to_matter(new_driver):
    driver = new_driver("gpu", MIB)
    driver.open("glider")
    open_soup(driver, 4096)
    assert "to make room" not in driver.errors[-1]
    open_soup(driver, 1024)
    open_soup(driver, 4096)
    assert "to make room, close Soup" in driver.errors[-1]
    assert "glider" not in driver.errors[-1].lower()


def test_an_empty_tab_takes_nothing_from_another_unless_the_two_are_compared(new_driver):
    driver = new_driver("gpu", MIB)
    open_soup(driver, 1024)
    driver.do("new-tab", "next-tab")
    tab = driver.editor.tab
    assert tab.engine.info.budget == MIB
    compare_both(driver)
    assert tab.engine.info.budget < MIB
    assert "compared" in tab.memory_share.advice


def test_the_last_tab_gets_the_whole_budget_back(new_driver):
    driver = new_driver("gpu", MIB)
    open_soup(driver, 1024)
    driver.open(GLIDER)
    tab = driver.editor.tab
    assert tab.engine.info.budget < MIB - 2**17
    with contextlib.closing(tab.new_engine_for(Snapshot())) as second_engine:
        assert second_engine.info.budget <= tab.engine.info.budget - tab.engine.nbytes
    driver.editor.close_tab(driver.editor.tabs[0])
    assert (tab.engine.info.budget, driver.cells) == (MIB, GLIDER)


def test_checkpoints_give_way_to_the_cells_of_other_tabs(new_driver, monkeypatch):
    # A slow machine would take further checkpoints while it steps.
    monkeypatch.setattr("glife.editor.timeline._MIN_CHECKPOINT_INTERVAL", math.inf)
    driver = new_driver("gpu", 2 * MIB)
    for seed in (1, 2):
        open_soup(driver, 512, seed)
        timeline = driver.editor.tab.document.timeline
        for generation in range(1, 70):
            driver.go_to(generation)
            timeline.take_checkpoint()
            driver.editor.tick(0, 0.01)
    hidden = driver.editor.tabs[0].document.timeline.checkpoints.later
    assert 0 < sum(checkpoint.snapshot.cells.nbytes for checkpoint in hidden) <= 2 * MIB / 16
    assert 1.5 * MIB < total_used(driver) <= 2 * MIB


def test_cells_that_no_longer_fit_their_limit_still_resume(device):
    soup = random_soup(1024, 1024, seed=1).pattern
    with contextlib.closing(engine_for(soup, device, "gpu", switchable=True)) as engine:
        engine.restore(soup)
        engine.limit_memory(2**17)
        assert (engine.read() == soup.cells, engine.memory_limit) == (True, 2**19)


def test_cells_resume_on_the_cpu_if_the_gpu_fails(new_driver, monkeypatch):
    def fail(*_):
        raise ResourceError("the GPU is out of memory")

    driver = new_driver("gpu")
    driver.open(GLIDER)
    driver.do("new-tab")
    monkeypatch.setattr(GpuEngine, "iter_restore", fail)
    driver.do("next-tab")
    assert (driver.cells, driver.editor.tab.engine.info.name) == (GLIDER, "cpu")


def test_the_cache_of_a_compared_hashlife_tab_takes_nothing_from_the_other(new_driver):
    driver = new_driver("hashlife", 16 * MIB)
    driver.open(GLIDER)
    open_soup(driver, 128)
    tab = driver.editor.tab
    while tab.engine.nbytes < 4 * MIB:
        driver.go_to(tab.engine.generation + 16)
    driver.do("reset")
    assert tab.engine.nbytes > 3 * MIB
    compare_both(driver)
    assert min(tab.engine.info.budget for tab in driver.editor.tabs) > 7 * MIB


def test_a_guests_edit_survives_a_new_share_before_the_host_has_answered(new_driver):
    host, guest = new_driver("numpy"), new_driver("cpu")
    host.open(GLIDER)
    sharing.share(host.editor, ListenConfig(), "Ann")
    sharing.join(guest.editor, host.text, "Bo")
    wait_until(lambda: guest.cells == GLIDER, host, guest)
    board = guest.editor.tab
    guest.click(9, 9)
    guest.do("new-tab", "next-tab")
    assert board.engine.population == 6
    wait_until(lambda: not board.session.has_pending_edits, host, guest)
    assert guest.cells == host.cells
