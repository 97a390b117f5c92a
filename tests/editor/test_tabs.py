"""Two tabs in one editor, and two editors in one process, keep out of each other's way."""

import contextlib
import time

import pytest

import glife
from glife import Pattern, formats
from glife.editor.jobs import Job, iter_in_background
from glife.system import log_warning
from tests.editor.driver import EditorDriver
from tests.support import GLIDER, evolved

BLINKER = Pattern.parse("3o!")


@pytest.fixture
def tabs(driver):
    """A tab with an edited, selected glider, and a second with a blinker, which is current."""
    editor = driver.editor
    driver.open(GLIDER)
    driver.click(9, 9)
    driver.do("select-all")
    first, second = editor.tab, editor.open_tab()
    driver.open(BLINKER)
    return first, second


def state_of(tab):
    return (
        Pattern(tab.engine.read()),
        tab.engine.generation,
        tab.document.undo_name,
        tab.document.redo_name,
        [*tab.document.shot.keyframes],
        tab.selection.rect,
        tab.selection.floating,
        tab.viewport.target,
        tab.viewport.auto_fit,
        tab.pace.level,
        tab.session.running,
        tab.census.panel_open,
        tab.script_player.enabled,
        tab.identification.result,
        tab.ghost,
    )


def test_actions_and_undo_act_on_the_current_tab_alone(driver, tabs):
    first, second = tabs
    before = state_of(first)
    assert not driver.actions.enabled("undo")
    driver.do("step")
    driver.click(20, 20)
    assert driver.cells == evolved(BLINKER, 1) | Pattern.from_cells([(20, 20)])
    driver.do("undo", "undo")
    assert (driver.cells, driver.actions.label("redo")) == (BLINKER, "Redo Step")
    for name in ("select-all", "pan-left", "zoom-in", "auto-fit", "keep-accelerating", "census"):
        untouched = state_of(second)
        driver.do(name)
        assert state_of(second) != untouched, name
    driver.do("identify", "pin-ghost", "add-keyframe", "copy", "paste", "run")
    assert second.identification.result.description.startswith("Blinker")
    assert (second.session.running, driver.errors) == (True, [])
    assert state_of(first) == before


def test_a_copy_from_one_tab_is_pasted_in_another_which_keeps_its_own_undo(driver, tabs):
    first, second = tabs
    driver.do("select-all", "copy", "run")
    driver.editor.switch_tab(first)
    driver.do("paste")
    driver.click(31, 30)
    assert driver.cells == GLIDER | Pattern.from_cells([(9, 9)]) | BLINKER.moved(30, 30)
    driver.do("undo", "undo")
    driver.editor.tick(1, 1)
    assert (driver.cells, second.engine.generation) == (GLIDER, 0)


def test_each_tab_has_a_recovery_file_of_its_own(driver, tabs):
    driver.click(5, 5)
    assert all(tab.autosave(now=True) for tab in tabs)
    assert [Pattern(tab.recovery.read().pattern.cells) for tab in tabs] == [GLIDER, BLINKER]


def test_two_editors_have_messages_of_their_own(tmp_path):
    def said(driver):
        return [message.text for message in driver.editor.messages.recent]

    with contextlib.ExitStack() as stack:
        one, other = (stack.enter_context(EditorDriver(tmp_path / name)) for name in "ab")
        one.editor.tab.start_job(
            Job("Reading", iter_in_background(lambda _: log_warning("on a thread")))
        )
        one.wait()
        with other.editor.messages.report_errors():
            log_warning("in an action")
        log_warning("for all")
        assert said(one) == ["On a thread", "For all"]
        assert said(other) == ["In an action", "For all"]


def test_quitting_from_a_duel_finishes_a_slow_save_of_the_hidden_tab(driver, tmp_path, monkeypatch):
    def slow_save(*arguments, save=formats.save_pattern, **options):
        time.sleep(0.3)  # Longer than the slice of time that a job gets as it starts.
        return save(*arguments, **options)

    monkeypatch.setattr(formats, "save_pattern", slow_save)
    editor = driver.editor
    driver.click(3, 3)
    driver.do("duel-local", "quit")
    editor.dialogs.answer(editor.dialogs.current.answers["Save"])
    editor.dialogs.choose_file(tmp_path / "a.rle")
    deadline = time.monotonic() + 10
    while not editor.closing:
        assert time.monotonic() < deadline, "the save never finished"
        editor.tick(0.01, 0.01)
    assert glife.load(tmp_path / "a.rle").population == 1
