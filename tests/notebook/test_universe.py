"""A widget's universe is a Universe, whose cells are those of the editor's current tab."""

import copy
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import glife
from glife.editor.dialogs import Question
from glife.editor.jobs import Job
from glife.ui.notebook import kernel
from tests.browser.jupyter import wait_until
from tests.notebook.driver import User

GLIDER = glife.load("glider")
BLOCK = glife.Pattern.from_array(np.ones((2, 2)), 30, -30)
FOR_EVER = 10**12  # Generations that the reference engine will never finish.


def test_painting_shows_in_the_universe(new_widget):
    widget = new_widget()
    assert isinstance(widget.universe, glife.Universe)
    assert widget.universe.pattern().name == GLIDER.name
    User(widget).paint(BLOCK)
    assert widget.universe.pattern() == GLIDER | BLOCK
    assert widget.universe.population == 9


@pytest.mark.parametrize("engine", ["gpu", "cpu", "hashlife", "numpy"])
@pytest.mark.parametrize("source", ["r-pentomino", "wire-clock"])
def test_it_agrees_with_an_ordinary_universe(new_widget, engine, source):
    linked = new_widget(source, engine=engine).universe
    with glife.Universe(source, engine="numpy") as plain:
        states = np.random.default_rng(1).integers(plain.rule.states, size=(9, 9))
        for universe in (linked, plain):
            universe.step(20)
            universe.write(states, -3, -3)
            universe.step(7)
        assert linked.engine == engine
        assert linked.pattern() == plain.pattern()
        assert repr(linked) == repr(plain)
        assert np.array_equal(linked.read(), plain.read())
        assert np.array_equal(linked.read_states(), plain.read_states())


def test_pythons_changes_are_in_the_timeline_with_an_undo_step_for_each_cell(
    new_widget, monkeypatch
):
    cell_runs = [kernel.CellRun("a", "1")]
    monkeypatch.setattr(kernel, "current_cell_run", lambda: cell_runs[-1])
    widget = new_widget()
    user = User(widget)
    universe = widget.universe
    for _ in range(8):
        universe.step()
    assert not user.do(lambda tab: tab.has_unsaved_work)
    cell_runs.append(kernel.CellRun("b", "2"))
    universe.write(BLOCK)
    universe.step(4)
    assert user.do(lambda tab: tab.has_unsaved_work)
    samples = dict(user.do(lambda tab: tab.document.timeline.populations.samples))
    assert (samples[7], samples[8], samples[12]) == (5, 9, 9)
    user.perform("undo")
    assert (universe.generation, universe.pattern()) == (8, GLIDER.advanced(8))
    user.perform("undo")
    assert (universe.generation, universe.pattern()) == (0, GLIDER)
    user.perform("redo")
    user.perform("redo")
    assert universe.pattern() == GLIDER.advanced(12) | BLOCK


def test_a_step_drops_later_edits_and_undo_brings_them_back(new_widget):
    widget = new_widget()
    user = User(widget)
    universe = widget.universe
    universe.step(10)
    user.paint(BLOCK)
    user.do(lambda tab: tab.session.go_to(2))
    universe.step(20)
    assert universe.pattern() == GLIDER.advanced(22)
    user.perform("undo")
    user.do(lambda tab: tab.session.go_to(22))
    assert universe.pattern() == GLIDER.advanced(22) | BLOCK


def test_reading_and_writing_leave_the_run_going_and_a_step_pauses_it(new_widget):
    widget = new_widget()
    user = User(widget)
    universe = widget.universe
    user.run()
    assert all(universe.read().sum() == 5 for _ in range(50))
    universe.write(BLOCK)
    assert user.is_running
    universe.step(1)
    assert not user.is_running
    assert universe.pattern() == GLIDER.advanced(universe.generation) | BLOCK


def test_a_call_waits_for_the_tabs_job(new_widget):
    widget = new_widget()
    may_end = threading.Event()

    def iter_job(tab):
        while not may_end.wait(0.001):
            yield None
        yield from tab.document.iter_go_to_generation(40)

    User(widget).do(lambda tab: tab.start_job(Job("Waiting", iter_job(tab))))
    threading.Timer(0.1, may_end.set).start()
    assert widget.universe.pattern() == GLIDER.advanced(40)


def test_ctrl_c_stops_a_step_on_a_whole_generation(new_widget):
    widget = new_widget()
    universe = widget.universe

    def interrupt():
        wait_until(lambda: universe.generation)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        universe.step(FOR_EVER)
    assert User(widget).do(lambda tab: tab.jobs.current) is None
    assert universe.pattern() == GLIDER.advanced(universe.generation)


def test_a_step_that_is_cancelled_in_the_editor_says_so(new_widget):
    widget = new_widget()
    with ThreadPoolExecutor() as pool:
        step = pool.submit(widget.universe.step, FOR_EVER)
        wait_until(lambda: widget.universe.generation)
        User(widget).do(lambda tab: tab.jobs.cancel())
        with pytest.raises(glife.GlifeError, match="stopped in the editor, at generation"):
            step.result()


def test_errors_come_back_to_the_caller(new_widget):
    widget = new_widget("glider", size=(16, 16), edges="wrap")
    with pytest.raises(glife.LossError):
        widget.universe.write(BLOCK)
    with pytest.raises(glife.InputError):
        widget.universe.step(-1)
    far = GLIDER.moved(2**50 - 200, 2**50 - 200)
    with pytest.raises(glife.CapacityError, match="limit"):
        new_widget(far, engine="hashlife").universe.step(10**6)
    assert widget.universe.population == 5


def test_analyses_leave_no_trace_in_the_editor(new_widget, scratch):
    widget = new_widget()
    user = User(widget)
    universe = widget.universe
    document = user.do(lambda tab: tab.document)
    assert glife.identify(universe).speed == "c/4 diagonal"
    assert glife.census(universe).objects[0].name == "glider"
    assert glife.census(universe, generations=8).generation == 8
    assert glife.record(universe, "glider.png", generations=0).frames == 1
    assert user.do(lambda tab: tab.document) is document
    assert user.do(lambda tab: tab.document.timeline.furthest_generation) == 0


def test_find_repeat_steps_it(new_widget):
    widget = new_widget("pentadecathlon")
    assert glife.find_repeat(widget.universe) == glife.Repeat(0, 15)
    assert User(widget).do(lambda tab: tab.document.timeline.span) == 15


def test_populations_are_exact_though_the_editor_was_running(new_widget):
    widget = new_widget("pentadecathlon")
    User(widget).run()
    counts = widget.universe.populations(30, every=2)
    start = glife.load("pentadecathlon").advanced((widget.universe.generation - 30) % 15)
    with glife.Universe(start, engine="numpy") as plain:
        assert np.array_equal(counts, plain.populations(30, every=2))


def test_a_copy_is_not_linked(new_widget):
    universe = new_widget().universe
    for duplicate in (copy.copy(universe), pickle.loads(pickle.dumps(universe))):
        with duplicate:
            duplicate.step(4)
            assert (duplicate.engine, duplicate.generation) == ("numpy", 4)
    assert universe.generation == 0


def test_it_follows_the_current_tab(new_widget):
    widget = new_widget()
    user = User(widget)
    first = user.do(lambda tab: tab)
    user.do(lambda _: user.editor.open_tab())
    assert widget.universe.population == 0
    user.do(lambda _: user.editor.switch_tab(first))
    assert widget.universe.pattern() == GLIDER


def test_reset_replaces_pythons_work_but_not_the_users(new_widget):
    widget = new_widget(rule="B36/S23")
    user = User(widget)
    universe = widget.universe
    universe.write(BLOCK)
    universe.reset("acorn")
    assert (len(user.editor.tabs), str(universe.rule), universe.population) == (1, "B36/S23", 7)
    user.paint(BLOCK)
    universe.write(BLOCK.moved(10, 0))
    universe.reset("blinker")
    assert universe.population == 3
    assert user.do(lambda _: [tab.engine.population for tab in user.editor.tabs]) == [15, 3]


def test_only_a_reset_dismisses_a_dialog(new_widget):
    widget = new_widget()
    user = User(widget)
    answers = []
    question = Question("Save?", "", {"Save": answers.clear, "Cancel": lambda: answers.append(1)})
    user.do(lambda tab: tab.dialogs.ask(question))
    widget.universe.step(4)
    widget.universe.write(BLOCK)
    assert user.editor.dialogs.current == question
    widget.universe.reset("acorn")
    assert (user.editor.dialogs.current, answers) == (None, [1])


def test_changes_reach_the_guests_of_a_shared_board(new_widget):
    widget = new_widget()
    with glife.join(User(widget).share(), engine="numpy") as guest:
        widget.universe.write(BLOCK)
        widget.universe.step(8)
        guest.sync()
        assert guest.pattern() == widget.universe.pattern() == GLIDER.advanced(8) | BLOCK


def test_several_widgets_work_at_once(new_widget):
    first = new_widget("glider")
    second = new_widget("acorn")
    User(first).run()
    second.universe.step(30)
    first.universe.reset(second.universe)
    assert first.universe.pattern() == glife.load("acorn").advanced(30)
