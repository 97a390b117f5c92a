"""Opening and closing a widget, and what it sends to its views."""

import gc
import os
import sys
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest

import glife
from glife.system import log_warning
from glife.ui.notebook import channel, kernel
from glife.ui.notebook.editor_widget import MAX_UNSEEN_WIDGETS
from glife.web import messages
from tests.browser.jupyter import wait_until
from tests.notebook.driver import Page, User

GLIDER = glife.load("glider")
BLOCK = glife.Pattern.from_array(np.ones((2, 2)), 30, -30)


def is_closed(widget):
    return "closed" in repr(widget)


def recovery_files():
    return list(Path(os.environ["GLIFE_HOME"], "recovery").glob("*.npz"))


def test_without_anywidget_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "anywidget", None)
    with pytest.raises(glife.ResourceError, match=r'pip install "\.\[notebook\]"'):
        glife.widget("glider")


@pytest.mark.parametrize(
    "options",
    [{"source": "no-such-pattern"}, {"height": 10}, {"height": "tall"}, {"theme": "none such"}],
    ids=str,
)
def test_a_bad_argument_is_an_input_error(new_widget, options):
    with pytest.raises(glife.InputError):
        new_widget(**options)


def test_it_takes_the_options_of_view(new_widget):
    widget = new_widget("soup:16x16", seed=3, edges="wrap", window="700x400", theme="paper")
    assert widget.universe.pattern() == glife.load("soup:16x16", seed=3, edges="wrap")
    assert (widget._max_width, widget.height) == (700, 400)
    assert User(widget).editor.appearance.theme.name == "paper"
    with pytest.raises(glife.InputError, match="at most"):
        widget.height = 10**6


def test_a_universe_that_is_passed_in_stays_linked_and_outlives_the_widget(new_widget):
    with glife.Universe("glider", engine="numpy", rule="B36/S23") as universe:
        universe.step(4)
        widget = new_widget(universe)
        assert widget.universe is universe
        assert new_widget(universe, height=300) is widget
        User(widget).paint(BLOCK)
        universe.step(4)
        widget.close()
        universe.step(4)
        assert (universe.engine, universe.generation) == ("numpy", 12)
        assert universe.pattern() == GLIDER.advanced(12) | BLOCK
        universe.reset("acorn")
        assert str(universe.rule) == "B36/S23"


def test_other_options_move_a_universe_to_a_new_widget(new_widget):
    old = new_widget()
    new = new_widget(old.universe, rule="B36/S23")
    assert is_closed(old)
    assert (new.universe, str(new.universe.rule)) == (old.universe, "B36/S23")


def test_closing_the_universe_closes_the_widget(new_widget):
    widget = new_widget()
    widget.universe.close()
    wait_until(lambda: is_closed(widget))
    with pytest.raises(glife.InputError, match="closed"):
        widget.universe.step()


def test_quitting_in_the_editor_closes_the_widget(new_widget):
    widget = new_widget()
    User(widget).perform("quit")
    wait_until(lambda: is_closed(widget))
    assert widget.universe.pattern() == GLIDER


def test_a_closed_widget_holds_no_editor_and_no_thread(new_widget):
    threads = set(threading.enumerate())
    widget = new_widget()
    Page(widget).attach("a")
    editor = weakref.ref(User(widget).editor)
    widget.close()
    widget.close()
    wait_until(lambda: set(threading.enumerate()) <= threads)
    gc.collect()
    assert editor() is None


def test_running_a_cell_again_closes_its_widgets_and_offers_their_painting(new_widget, monkeypatch):
    cell_runs = [kernel.CellRun("other", "1")]
    monkeypatch.setattr(kernel, "current_cell_run", lambda: cell_runs[-1])
    other = new_widget()
    cell_runs.append(kernel.CellRun("cell", "2"))
    painted = new_widget()
    written = new_widget()
    User(painted).paint(BLOCK)
    written.universe.write(BLOCK)
    cell_runs.append(kernel.CellRun("cell", "3"))
    with pytest.raises(glife.InputError):
        new_widget("no-such-pattern")
    assert not is_closed(painted)

    new = new_widget("blinker")
    assert [is_closed(each) for each in (other, painted, written)] == [False, True, True]
    assert len(recovery_files()) == 1
    user = User(new)
    user.do(lambda tab: tab.dialogs.answer(tab.dialogs.current.answers["Recover"]))
    wait_until(lambda: new.universe.pattern() == GLIDER | BLOCK)


def test_widgets_that_have_left_the_page_pause_and_do_not_pile_up(new_widget):
    widgets = []
    for _ in range(MAX_UNSEEN_WIDGETS + 2):
        widgets.append(new_widget(run=True))
        page = Page(widgets[-1])
        page.post("attach", "a")
        page.post("detach", "a")
        wait_until(lambda: not User(widgets[-1]).is_running)
    assert [is_closed(widget) for widget in widgets] == [True] + [False] * (len(widgets) - 1)


def test_the_editors_notices_and_pythons_keep_apart(new_widget, caplog):
    widget = new_widget()
    user = User(widget)
    widget._editor_thread.browser_editor.call(lambda: log_warning("from the editor")).result()
    log_warning("from a cell")
    assert caplog.messages == ["from a cell"]
    assert user.notices == ["From the editor"]


def test_the_last_view_to_attach_has_the_editor(new_widget):
    widget = new_widget()
    page = Page(widget)
    page.attach("a")
    page.attach("b", size=(640, 480))
    assert page.frames("b")[0]["width"] == 640
    page.post("data", "a", messages.Key("Enter"))
    page.post("data", "b", messages.Text(" "))
    wait_until(lambda: widget.universe.generation)
    assert not User(widget).is_running
    numbers = [content["number"] for content in page.contents("b")]
    assert numbers == list(range(len(numbers)))


def test_frames_keep_coming_while_a_cell_runs_and_nothing_is_acknowledged(new_widget, monkeypatch):
    monkeypatch.setattr(channel, "_BROADCAST_AFTER_SECONDS", 0.01)
    monkeypatch.setattr(channel, "_MIN_BROADCAST_INTERVAL_SECONDS", 0.001)
    widget = new_widget()
    page = Page(widget)
    page.attach("a")
    widget._channel.on_cell_start()
    wait_until(lambda: widget.universe.step() or len(page.frames(None)) > 10)
    assert page.frames(None)[0]["width"] == 400
    widget._channel.on_cell_end()
    page.attach("b")


def test_a_broadcast_of_a_day_sends_a_bounded_amount():
    seconds = 0.0
    sent = 0
    while seconds < 24 * 3600:
        sent += 100_000
        seconds += channel.broadcast_interval(100_000, seconds)
    assert 30e6 < sent < 300e6
