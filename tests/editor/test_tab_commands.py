"""Adding, opening, closing and switching tabs, quitting with several, and recovering them all."""

import math
import os
import threading

import pytest

import glife
from glife import Pattern, formats
from glife.api import snapshot_of
from glife.core import Rule
from glife.editor.commands import closing, opening, sharing
from glife.editor.dialogs import Help, Question, do_nothing
from glife.editor.jobs import Job
from glife.editor.tab_names import name_tabs
from glife.formats import ReadResult
from glife.sharing.listening import ListenConfig
from tests.editor.driver import EditorDriver
from tests.sharing.network import wait_until
from tests.support import GLIDER, evolved

BLINKER = Pattern.parse("3o!")


def populations(driver):
    return [tab.engine.population for tab in driver.editor.tabs]


def current_index(driver):
    return driver.editor.tabs.index(driver.editor.tab)


def draw_tabs(driver, count):
    """Make tabs with 1, 2, 3... unsaved cells."""
    for number in range(count):
        if number:
            driver.do("new-tab")
        driver.drag("line", (0, 0), (number, 0))


def endless_job(steps):
    def work():
        while True:
            steps.append(None)
            yield None

    return Job("Working", work())


def tick_until(driver, condition):
    wait_until(condition, driver)


@pytest.fixture
def held_save(monkeypatch):
    """An event, until which no pattern is written."""
    release = threading.Event()

    def save(*arguments, save=formats.save_pattern, **options):
        release.wait(60)
        return save(*arguments, **options)

    monkeypatch.setattr(formats, "save_pattern", save)
    yield release
    release.set()


def test_new_tabs_take_the_rule_and_the_speed_and_switching_wraps(driver):
    assert not driver.actions.enabled("next-tab")
    driver.open(glife.load("glider", rule="B36/S23"))
    driver.do("faster", "new-tab", "new-tab")
    first, _, third = driver.editor.tabs
    assert (third.engine.rule, third.pace.level) == (Rule.parse("B36/S23"), first.pace.level)
    assert (populations(driver), third.is_blank, third.title) == ([5, 0, 0], True, "Untitled")
    visited = []
    for name in ("next-tab", "next-tab", "previous-tab", "previous-tab"):
        driver.do(name)
        visited.append(current_index(driver))
    assert visited == [0, 1, 0, 2]


def test_a_duplicate_is_the_present_generation_with_no_file(driver, tmp_path):
    GLIDER.save(tmp_path / "ship.rle")
    driver.open(tmp_path / "ship.rle")
    driver.do("new-tab", "previous-tab", "step", "zoom-in", "duplicate-tab")
    original, copy, _ = driver.editor.tabs
    assert (driver.editor.tab, copy.title, copy.document.path) == (copy, "ship (copy)", None)
    assert (driver.cells, copy.engine.generation) == (evolved(GLIDER, 1), 1)
    assert copy.viewport.target == original.viewport.target
    driver.click(9, 9)
    driver.do("duplicate-tab")
    assert (populations(driver), driver.editor.tab.has_unsaved_work) == ([5, 6, 6, 0], True)


def test_closing_asks_only_about_unsaved_work_and_the_last_tab_becomes_empty(driver, tmp_path):
    draw_tabs(driver, 2)
    driver.open(GLIDER)
    driver.do("close-tab", "close-tab")
    driver.answer("Cancel")
    assert populations(driver) == [1, 2]
    driver.do("close-tab")
    driver.answer("Save")
    driver.choose(tmp_path / "two.rle")
    assert (populations(driver), glife.load(tmp_path / "two.rle").population) == ([1], 2)
    recovery = driver.editor.tab.recovery
    assert driver.editor.tab.autosave(now=True)
    driver.do("close-tab")
    driver.answer("Discard")
    assert (populations(driver), recovery.file.exists(), driver.errors) == ([0], False, [])


def test_closing_the_others_shows_each_question_and_stops_at_cancel(driver):
    draw_tabs(driver, 4)
    closing.request_close_others(driver.editor, driver.editor.tabs[1])
    assert driver.cells.population == 1
    driver.answer("Discard")
    assert driver.cells.population == 3
    driver.answer("Cancel")
    assert (populations(driver), driver.dialog) == ([2, 3, 4], None)


def test_a_tab_closes_once_its_file_is_written_even_if_hidden(driver, tmp_path, held_save):
    draw_tabs(driver, 2)
    driver.do("save")
    driver.editor.dialogs.choose_file(tmp_path / "two.rle")
    for name in ("close-tab", "previous-tab"):
        driver.actions.perform(name)
    assert populations(driver) == [1, 2]
    held_save.set()
    tick_until(driver, lambda: len(driver.editor.tabs) == 1)
    assert (populations(driver), glife.load(tmp_path / "two.rle").population) == ([1], 2)


def test_opening_reuses_only_a_blank_tab_and_leaves_the_old_run_and_job(driver):
    driver.open(GLIDER)
    first = driver.editor.tab
    driver.do("run")
    steps = []
    first.start_job(endless_job(steps), resume_after=True)
    driver.open(BLINKER)
    assert populations(driver) == [5, 3]
    assert (first.session.running, first.jobs.current.name) == (True, "Working")
    driver.do("new-tab")
    driver.click(0, 0)
    driver.do("undo")
    driver.open(BLINKER)
    assert populations(driver) == [5, 3, 0, 3]


def test_opening_does_not_reuse_an_empty_tab_that_is_marked_unsaved(driver):
    driver.open(GLIDER)
    driver.do("select-all", "clear", "duplicate-tab")
    driver.open(BLINKER)
    assert populations(driver) == [0, 0, 3]


def test_a_failed_or_cancelled_open_goes_back_to_the_tab_that_it_came_from(driver):
    draw_tabs(driver, 2)
    driver.do("previous-tab")
    driver.open("no-such-pattern")
    assert (populations(driver), current_index(driver), len(driver.errors)) == ([1, 2], 0, 1)
    release = threading.Event()
    opening.open_from_reader(
        driver.editor, lambda: release.wait(60) and ReadResult(snapshot_of(GLIDER))
    )
    assert current_index(driver) == 2
    driver.do("cancel")
    release.set()
    assert (populations(driver), current_index(driver)) == ([1, 2], 0)


def test_an_open_file_is_switched_to_unless_it_has_changed(driver, tmp_path):
    file = tmp_path / "ship.rle"
    GLIDER.save(file)
    (tmp_path / "link.rle").symlink_to(file)
    driver.open(file)
    driver.click(9, 9)
    driver.do("new-tab")
    opening.open_by_name(driver.editor, tmp_path / "link.rle")
    assert (populations(driver), current_index(driver)) == ([6, 0], 0)
    BLINKER.save(file)
    opening.open_by_name(driver.editor, file)
    driver.wait()
    assert populations(driver) == [6, 0, 3]
    driver.do("next-tab", "save")
    assert "may have been changed" in driver.dialog.text
    assert glife.load(file) == BLINKER


def test_a_tab_is_autosaved_once_another_has_saved_over_its_file(driver, tmp_path):
    GLIDER.save(tmp_path / "ship.rle")
    driver.open(tmp_path / "ship.rle")
    first = driver.editor.tab
    driver.open(BLINKER)
    driver.do("save-as")
    driver.choose(tmp_path / "ship.rle")
    assert [tab.has_unsaved_work for tab in driver.editor.tabs] == [True, False]
    tick_until(driver, driver.editor.autosave)
    assert first.recovery.file.exists()


@pytest.mark.parametrize("action", ["close-tab", "quit"])
def test_closing_asks_about_a_shape_that_is_being_dragged_out(driver, action):
    driver.do("line")
    driver.point(0, 0)
    driver.editor.tab.press()
    driver.point(5, 0)
    driver.do(action)
    assert (populations(driver), driver.dialog.title) == ([6], "Unsaved edits")


def test_a_rule_file_is_pasted_into_the_tab_that_asked(driver, tmp_path, monkeypatch):
    monkeypatch.setattr("glife.editor.jobs._FIRST_SLICE_SECONDS", 0)
    file = tmp_path / "Fade.rule"
    file.write_text("@RULE Fade\n@TABLE\nn_states:2\nneighborhood:Moore\nsymmetries:none\n")
    draw_tabs(driver, 2)
    other, asker = driver.editor.tabs
    driver.compare()
    driver.do("paste-file")
    driver.editor.dialogs.choose_file(file)
    driver.editor.switch_tab(other)
    tick_until(driver, lambda: not asker.jobs.current)
    assert [str(tab.engine.rule) for tab in (other, asker)] == ["B3/S23", "Fade"]


def test_several_files_get_a_tab_each_though_one_is_bad_and_one_asks(driver, tmp_path):
    GLIDER.save(tmp_path / "a.rle")
    (tmp_path / "b.rle").write_text("x = 1, y = 1, rule = NoSuchRule\no!")
    BLINKER.save(tmp_path / "d.rle")
    opening.open_several(driver.editor, [tmp_path / f"{name}.rle" for name in "abcd"])
    driver.wait()
    assert driver.dialog.title == "Missing rule"
    driver.answer("Cancel")
    assert (populations(driver), len(driver.errors)) == ([5, 3], 1)


@pytest.mark.parametrize(
    ("actions", "tab_count"),
    [
        ([], 1),
        (["step", "zoom-in", "run"], 1),
        (["select-all", "clear"], 2),
        (["select-all", "clear", "undo"], 2),
        (["add-keyframe"], 2),
        (["new-tab", "close-tab"], 2),
    ],
)
def test_a_gallery_pattern_replaces_the_last_unless_that_was_used(driver, actions, tab_count):
    def browse(name):
        opening.open_by_name(driver.editor, name, is_preview=True)
        driver.wait()

    browse("glider")
    driver.do(*actions)
    browse("block")
    browse("beehive")
    assert (len(driver.editor.tabs), driver.cells.population) == (tab_count, 6)
    assert not driver.editor.tab.session.running


def test_tabs_of_one_title_are_told_apart(driver, tmp_path):
    for folder in ("old", "new"):
        (tmp_path / folder).mkdir()
        GLIDER.save(tmp_path / folder / "ship.rle")
        driver.open(tmp_path / folder / "ship.rle")
    driver.do("new-tab", "new-tab")
    names = name_tabs(driver.editor.tabs[::-1])
    expected = ["ship.rle (old)", "ship.rle (new)", "Untitled", "Untitled (2)"]
    assert [str(names[tab]) for tab in driver.editor.tabs] == expected


def test_a_hidden_tab_does_nothing_and_resumes_as_it_was(driver):
    editor = driver.editor
    driver.open(GLIDER)
    driver.do("run")
    first = editor.tab
    steps = []
    first.start_job(endless_job(steps), resume_after=True)
    driver.do("new-tab")
    steps.clear()
    editor.tick(100, 0.01)
    assert (steps, first.engine.generation, editor.next_tick_in) == ([], 0, math.inf)
    driver.actions.perform("next-tab")
    editor.tick(0, 0.01)
    assert steps
    driver.do("cancel")
    tick_until(driver, lambda: editor.tick(0.1, 1) or first.engine.generation)


def test_a_hidden_jobs_question_waits_its_turn_and_shows_its_tab(driver):
    editor = driver.editor
    first = editor.tab
    is_due = []

    def work():
        while not is_due:
            yield None
        editor.dialogs.ask(Question("Asked late", "", {"OK": do_nothing}))

    first.start_job(Job("Saving", work(), writes_file=True))
    driver.do("new-tab")
    editor.dialogs.ask(Help())
    is_due.append(True)
    editor.tick(0, 0.01)
    assert (driver.dialog, current_index(driver)) == (Help(), 1)
    editor.dialogs.answer()
    driver.wait()
    assert (driver.dialog.title, editor.tab) == ("Asked late", first)


def test_a_shared_board_goes_on_while_hidden_and_a_host_shows_other_patterns(driver, tmp_path):
    host = driver
    host.open(GLIDER)
    sharing.share(host.editor, ListenConfig(), "Ann")
    with EditorDriver(tmp_path / "guest") as guest:
        guest.click(0, 0)
        sharing.join(guest.editor, host.text, "Bo")
        wait_until(lambda: populations(guest) == [1, 5], host, guest)
        host.open(BLINKER)
        wait_until(lambda: populations(guest) == [1, 3], host, guest)
        host.do("new-tab")
        host.open(GLIDER)
        guest.click(9, 9)
        guest.do("previous-tab")
        wait_until(lambda: populations(guest) + populations(host) == [1, 4, 4, 5], host, guest)
        host.do("quit")
        assert (host.dialog.title, current_index(host)) == ("Stop sharing?", 0)


def test_quitting_shows_each_unsaved_tab_and_cancel_keeps_them_all(driver, tmp_path):
    editor = driver.editor
    draw_tabs(driver, 3)
    driver.open(GLIDER)
    assert all(tab.autosave(now=True) for tab in editor.tabs)
    driver.do("quit")
    for population, answer in ((1, "Discard"), (2, "Discard"), (3, "Cancel")):
        assert driver.cells.population == population
        driver.answer(answer)
    assert (editor.closing, populations(driver)) == (False, [1, 2, 3, 5])
    assert all(tab.recovery.file.exists() for tab in editor.tabs[:3])
    driver.do("quit")
    driver.answer("Save")
    driver.choose(tmp_path / "three.rle")
    driver.answer("Discard")
    assert not editor.closing
    driver.answer("Discard")
    assert (editor.closing, glife.load(tmp_path / "three.rle").population) == (True, 3)


def test_quitting_shows_the_hidden_tab_whose_file_it_waits_for(driver, tmp_path, held_save):
    draw_tabs(driver, 1)
    driver.do("save")
    driver.editor.dialogs.choose_file(tmp_path / "one.rle")
    driver.actions.perform("new-tab")
    driver.actions.perform("quit")
    assert (driver.editor.closing, current_index(driver)) == (False, 0)
    held_save.set()
    tick_until(driver, lambda: driver.editor.closing)


def test_quitting_asks_again_about_a_tab_edited_during_a_save(driver, tmp_path, held_save):
    draw_tabs(driver, 2)
    driver.do("quit")
    driver.answer("Discard")
    driver.answer("Save")
    driver.editor.dialogs.choose_file(tmp_path / "one.rle")
    driver.do("next-tab")
    driver.click(9, 9)
    held_save.set()
    tick_until(driver, lambda: driver.dialog or driver.editor.closing)
    assert (driver.editor.closing, driver.cells.population) == (False, 3)


def test_a_saved_tab_that_is_edited_while_it_waits_to_close_is_asked_about(driver, tmp_path):
    editor = driver.editor
    release = threading.Event()
    driver.click(0, 0)
    first = editor.tab
    opening.open_from_reader(editor, lambda: release.wait(60) and ReadResult(snapshot_of(GLIDER)))
    closing.request_close_tab(editor, first)
    editor.dialogs.answer(driver.dialog.answers["Save"])
    editor.dialogs.choose_file(tmp_path / "one.rle")
    tick_until(driver, lambda: not first.jobs.current)
    first.document.paint(snapshot_of(BLINKER.moved(5, 5)).cells, "or")
    release.set()
    driver.wait()
    assert (populations(driver), driver.dialog.title) == ([4, 5], "Unsaved edits")


@pytest.fixture
def orphans_home(tmp_path):
    """The data folder of an editor that ended with three edited tabs, and a damaged file."""
    with EditorDriver(tmp_path) as first:
        draw_tabs(first, 3)
        tick_until(first, first.editor.autosave)
        files = [tab.recovery.file for tab in first.editor.tabs]
        assert all(file.exists() for file in files)
    for file, modified in zip(files, (2000, 3000, 1000), strict=True):
        os.utime(file, (modified, modified))
    damaged = files[0].with_name("damaged.npz")
    damaged.write_bytes(b"PK")
    os.utime(damaged, (0, 0))  # So it is offered last.
    return tmp_path


def offer(driver):
    opening.offer_recovery(driver.editor, driver.editor.tab.recovery.find_orphans())


def test_every_edited_tab_is_recovered_past_a_damaged_file(orphans_home):
    with EditorDriver(orphans_home) as driver:
        offer(driver)
        driver.answer("Later")
        offer(driver)
        assert next(iter(driver.dialog.answers)) == "Recover All"
        driver.answer("Recover All")
        assert (populations(driver), current_index(driver), len(driver.errors)) == ([1, 2, 3], 1, 1)
        assert all(tab.has_unsaved_work for tab in driver.editor.tabs)


@pytest.mark.parametrize(("is_edited", "expected"), [(False, [6]), (True, [7, 6])])
def test_recovered_work_replaces_an_unedited_tab_on_its_file(tmp_path, is_edited, expected):
    GLIDER.save(tmp_path / "ship.rle")
    with EditorDriver(tmp_path) as crashed:
        crashed.open(tmp_path / "ship.rle")
        crashed.click(9, 9)
    with EditorDriver(tmp_path) as driver:
        driver.open(tmp_path / "ship.rle")
        if is_edited:
            driver.drag("line", (20, 20), (21, 20))
        offer(driver)
        driver.answer("Recover")
        assert populations(driver) == expected


def test_orphans_can_be_chosen_one_by_one(orphans_home):
    with EditorDriver(orphans_home) as driver:
        offer(driver)
        for answer in ("Choose or Discard...", "Recover", "Later", "Recover", "Discard"):
            driver.answer(answer)
        assert (len(driver.editor.tabs), driver.errors) == (2, [])
        (left,) = driver.editor.tab.recovery.find_orphans()
        left.release(discard=False)


def test_closing_asks_about_bookmarks_that_no_file_holds(driver):
    driver.editor.tab.bookmarks.add("Here", driver.editor.tab.viewport.target)
    driver.open(GLIDER)
    driver.do("quit")
    assert (driver.editor.closing, current_index(driver), populations(driver)) == (False, 0, [0, 5])
