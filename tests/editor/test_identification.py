"""Identify in the editor, which works on a thread while the user goes on."""

import threading
import time

import pytest

from glife import Pattern
from glife.core import Rect
from glife.editor import identification
from glife.engine import EngineInfo
from glife.system import CapacityError
from tests.editor.driver import EditorDriver

TIMEOUT_SECONDS = 60


class HeldIdentify:
    """A stand-in for `identify`, which reports progress until it is `released` or cancelled."""

    def __init__(self):
        self.released = threading.Event()
        self.started = threading.Semaphore(0)
        self.running = []
        self.most_running = 0
        self.error = None

    def __call__(self, pattern, *, engine, memory, on_progress):
        self.running.append(pattern)
        self.most_running = max(self.most_running, len(self.running))
        try:
            on_progress(123)
            self.started.release()
            while not self.released.wait(0.005):
                on_progress(123)
        finally:
            self.running.remove(pattern)
        if self.error:
            raise self.error
        return f"{pattern.population} cells"

    def start(self, driver):
        """Press F6, and return the future of the thread once that is at work."""
        driver.actions.perform("identify")
        while driver.editor.tab.jobs.current:
            driver.editor.tick(0, 0.01)
        assert self.started.acquire(timeout=TIMEOUT_SECONDS)
        return driver.editor.tab.identification.pending.task.future


@pytest.fixture
def held(monkeypatch, driver):
    stand_in = HeldIdentify()
    monkeypatch.setattr(identification, "identify", stand_in)
    driver.open("r-pentomino")
    yield stand_in
    stand_in.released.set()


def result_of(tab):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while tab.identification.pending:
        assert time.monotonic() < deadline
        tab.identification.wait(0.1)
    return tab.identification.result


def test_the_user_runs_and_draws_meanwhile(driver, held):
    tab = driver.editor.tab
    driver.do("run")
    held.start(driver)
    assert tab.session.running
    assert not tab.jobs.current
    assert tab.identification.pending.generations_examined == 123
    driver.point(20, 20)
    tab.press()
    tab.controller.release()
    held.released.set()
    result = result_of(tab)
    assert (result.subject, result.description) == ("The pattern at generation 0", "5 cells")
    assert result.change is not tab.document.timeline.last_applied


def test_the_result_lands_in_the_tab_that_asked(driver, held):
    first = driver.editor.tab
    future = held.start(driver)
    second = driver.editor.open_tab()
    held.released.set()
    future.result(TIMEOUT_SECONDS)
    driver.editor.tick(0, 0.01)
    assert second.identification.result is None
    driver.editor.switch_tab(first)
    driver.editor.tick(0, 0.01)
    assert first.identification.result.description == "5 cells"


def test_a_second_identify_replaces_the_first(driver, held):
    first = held.start(driver)
    driver.actions.perform("step")
    while driver.editor.tab.jobs.current:
        driver.editor.tick(0, 0.01)
    held.start(driver)
    assert first.done()
    held.released.set()
    assert result_of(driver.editor.tab).description == "6 cells"
    assert held.most_running == 1
    assert driver.errors == []


@pytest.mark.parametrize("how", ["close the panel", "close the tab", "quit"])
def test_cancelling_ends_the_thread(driver, held, how):
    tab = driver.editor.tab
    future = held.start(driver)
    if how == "close the panel":
        driver.do("close-identify-panel")
    elif how == "close the tab":
        driver.editor.close_tab(tab)
    else:
        driver.editor.shut_down()
    assert future.exception(TIMEOUT_SECONDS)
    assert result_of(tab) is None
    assert driver.errors == []


def test_an_error_is_shown_as_a_message(driver, held):
    held.error = CapacityError("it does not fit")
    held.start(driver)
    held.released.set()
    assert result_of(driver.editor.tab) is None
    assert driver.errors == ["It does not fit"]


@pytest.mark.parametrize("action", ["cancel", "close-identify-panel"])
def test_a_long_read_is_a_job_that_can_be_cancelled(driver, held, action):
    def read_for_ever(region=None):
        while True:
            yield None

    tab = driver.editor.tab
    tab.engine.iter_save = read_for_ever
    driver.actions.perform("identify")
    assert tab.jobs.current
    assert tab.identification.pending
    driver.do(action)
    del tab.engine.iter_save
    assert not tab.identification.pending
    assert tab.document.lock_count == 0


def test_a_selection_is_cut_out_of_a_quadtree(tmp_path, held):
    held.released.set()
    with EditorDriver(tmp_path / "other", engine="hashlife") as driver:
        driver.open(Pattern.parse("3o20b2o$23b2o!").normalised())
        driver.editor.tab.selection.select(Rect(10, -5, 50, 10))
        driver.do("identify")
        assert result_of(driver.editor.tab).description == "4 cells"


@pytest.mark.parametrize(
    ("name", "device_name", "population", "chosen"),
    [
        ("gpu", "llvmpipe (LLVM 15.0.6, 256 bits)", 10**8, "cpu"),
        ("cpu", "the CPU", 10**8, "cpu"),
        ("cpu", "the CPU", 10**3, "auto"),
        ("gpu", "NVIDIA H100", 10**8, "auto"),
        ("hashlife", "HashLife", 10**8, "auto"),
    ],
)
def test_a_giant_is_kept_off_a_software_renderer(name, device_name, population, chosen):
    info = EngineInfo(name, device_name, 2**30, lambda footprint: None)
    assert identification._engine_to_identify_on(population, info) == chosen
