"""The editor says so, or asks, before any work is lost."""

import os
import time
from dataclasses import replace

import filelock
import pytest

import glife
from glife import Pattern
from glife.editor import recovery
from glife.editor.commands import opening
from glife.editor.settings import SettingsFile
from glife.recording.script_file import read_script
from tests.editor.driver import EditorDriver
from tests.support import GLIDER, evolved, frames_of

DOT = Pattern.from_cells([(9, 9)])
ROW = Pattern.parse("5o!")


@pytest.fixture
def open_file(driver, tmp_path):
    """An open file, with one edit at its start, that has been run to generation 200."""
    replace(GLIDER, name="Mine").save(path := tmp_path / "mine.rle")
    driver.open(path)
    driver.click(9, 9)
    driver.go_to(200)
    return path


def stored(path):
    return glife.load(path), glife.load(path).generation


def test_saving_at_another_generation_asks_and_can_save_the_start(driver, open_file):
    driver.do("save")
    assert stored(open_file) == (GLIDER, 0)
    assert "holds generation 0, and this is generation 200" in driver.dialog.text
    driver.answer("Save the Start")
    assert (*stored(open_file), glife.load(open_file).name) == (GLIDER | DOT, 0, "Mine")
    assert (driver.editor.tab.engine.generation, driver.editor.tab.document.unsaved) == (200, False)


def test_saving_at_another_generation_can_use_a_new_name(driver, open_file):
    driver.do("save")
    driver.answer("Save This As...")
    assert driver.dialog.name == "mine-200.rle"
    driver.choose(ash := open_file.with_name("ash.rle"))
    assert (stored(open_file), stored(ash)) == ((GLIDER, 0), (evolved(GLIDER | DOT, 200), 200))
    driver.do("save")
    assert driver.dialog is None


def test_save_as_under_the_files_own_name_asks_too(driver, open_file):
    driver.do("save-as")
    driver.choose(open_file)
    driver.answer("Replace with This")
    assert stored(open_file) == (evolved(GLIDER | DOT, 200), 200)


def test_saving_the_start_does_not_close_over_a_later_edit(driver, open_file):
    driver.click(0, 0)
    driver.do("quit")
    driver.answer("Save")
    driver.answer("Save the Start")
    assert (driver.editor.closing, "lacks the edits after" in driver.errors[0]) == (False, True)


def test_going_back_before_the_saved_generation_is_unsaved(driver, tmp_path):
    driver.drag("line", (0, 0), (4, 0))
    driver.go_to(4)
    driver.do("save")
    driver.choose(tmp_path / "a.rle")
    assert not driver.editor.tab.document.unsaved
    driver.do("reset", "quit")
    driver.answer("Save")
    driver.answer("Save the Start")
    assert (driver.editor.closing, stored(tmp_path / "a.rle")) == (True, (ROW, 0))


def test_going_back_is_not_unsaved_while_another_file_holds_the_start(driver, tmp_path):
    GLIDER.save(tmp_path / "a.rle")
    driver.open(tmp_path / "a.rle")
    driver.do("step", "save-as")
    driver.choose(tmp_path / "b.rle")
    driver.do("reset", "quit")
    assert driver.editor.closing


def test_a_selection_saved_over_the_open_file_leaves_the_rest_unsaved(driver, tmp_path):
    (GLIDER | DOT).save(path := tmp_path / "a.rle")
    driver.open(path)
    driver.drag("select", (0, 0), (3, 3))
    driver.do("save-selection")
    driver.choose(path)
    assert (glife.load(path), driver.editor.tab.document.unsaved) == (GLIDER, True)


def test_an_edit_in_the_past_says_what_it_drops_and_undo_brings_it_back(driver):
    driver.go_to(200)
    driver.text = GLIDER.to_text()
    driver.do("paste")
    driver.click(1, 1)
    driver.do("reset")
    driver.click(9, 9)
    assert "from generation 200 on; Edit > Undo" in driver.editor.messages.recent[-1].text
    driver.do("undo")
    driver.go_to(200)
    assert driver.cells == GLIDER


@pytest.mark.parametrize("leave", ["quit", "close-tab"])
def test_leaving_asks_once_about_edits_and_keyframes(driver, tmp_path, leave):
    driver.open(GLIDER)
    driver.click(9, 9)
    driver.do("add-keyframe", "step", "add-keyframe", "reset")
    keyframes = tuple(driver.storyboard.keyframes)
    driver.do(leave)
    assert driver.dialog.text == "Save the edits and keyframes of Untitled first?"
    driver.answer("Save")
    driver.choose(tmp_path / "work.rle")
    assert read_script(tmp_path / "work.rle").keyframes == keyframes
    assert driver.dialog is None
    assert driver.editor.closing or not driver.cells.population


def test_recovery_has_the_keyframes_and_the_drawing_behind_a_checkpoint(tmp_path):
    with EditorDriver(tmp_path) as first:
        first.drag("line", (0, 0), (4, 0))
        first.do("add-keyframe")
        first.go_to(50)
        first.editor.tab.document.timeline.take_checkpoint()
        keyframes = first.storyboard.keyframes
    with EditorDriver(tmp_path) as second:
        opening.offer_recovery(second.editor, second.editor.tab.recovery.find_orphans())
        second.answer("Recover")
        assert (second.cells, second.storyboard.keyframes) == (evolved(ROW, 50), keyframes)
        assert [c.generation for c in second.editor.tab.document.timeline.checkpoints.later] == [50]
        second.do("reset")
        assert second.cells == ROW


def test_a_failed_autosave_is_no_success_and_is_tried_again(driver, monkeypatch):
    monkeypatch.setattr(recovery, "_MIN_WRITE_INTERVAL", 0)
    editor = driver.editor
    editor.settings_file.folder.mkdir(exist_ok=True)
    (blocker := editor.settings_file.folder / "recovery").write_text("not a folder")
    driver.click(9, 9)
    assert [editor.tab.autosave(now=True) for _ in range(2)] == [False] * 2
    assert not editor.tab.recovery.has_saved_work
    blocker.unlink()
    deadline = time.monotonic() + 30
    while not editor.tab.autosave() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert (editor.tab.recovery.has_saved_work, len(list(blocker.glob("*.npz")))) == (True, 1)
    assert "Autosave is working again" in editor.messages.recent[-1].text


def test_work_is_autosaved_when_no_thread_can_be_started(driver, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    driver.click(9, 9)
    with monkeypatch.context() as patch:
        patch.setattr("threading.Thread.start", refuse)
        assert driver.editor.tab.autosave(now=True)


def test_settings_that_could_not_be_saved_are_tried_again_at_the_end(tmp_path):
    with EditorDriver(home := tmp_path / "home") as driver:
        home.write_text("not a folder")
        driver.do("theme-paper")
        driver.editor.settings_file.save()
        home.unlink()
    assert SettingsFile(home).settings.theme == "paper"


def test_what_dead_editors_left_in_the_recovery_folder_is_cleared(driver):
    (folder := driver.editor.settings_file.folder / "recovery").mkdir(parents=True)
    for name in (".glife-old.tmp", ".glife-new.tmp", "dead.lock"):
        (folder / name).touch()
    os.utime(folder / ".glife-old.tmp", (0, 0))
    with filelock.FileLock(folder / "running.lock"):
        driver.editor.tab.recovery.find_orphans()
        assert sorted(path.name for path in folder.iterdir()) == [".glife-new.tmp", "running.lock"]
    driver.editor.tab.recovery.find_orphans()
    assert list(folder.iterdir()) == []


def test_saving_a_new_drawing_on_the_way_out_offers_its_start(driver, tmp_path):
    driver.drag("line", (0, 0), (4, 0))
    driver.go_to(200)
    driver.do("quit")
    driver.answer("Save")
    driver.choose(tmp_path / "row.rle")
    driver.answer("Save the Start")
    assert (driver.editor.closing, stored(tmp_path / "row.rle")) == (True, (ROW, 0))


def test_a_source_of_another_format_keeps_its_generation_too(driver, tmp_path):
    GLIDER.save(path := tmp_path / "a.mc")
    driver.open(path)
    driver.do("step", "save")
    driver.choose(path)
    assert (driver.dialog.title, stored(path)) == ("Which generation?", (GLIDER, 0))


def test_a_file_that_was_changed_or_deleted_outside_holds_nothing(driver, open_file):
    driver.do("reset")
    replace(ROW, generation=500).save(open_file)
    driver.do("save")
    assert stored(open_file) == (ROW, 500)
    driver.answer("Save the Start")
    open_file.unlink()
    driver.do("quit")
    driver.answer("Save")
    assert (driver.editor.closing, stored(open_file)) == (True, (GLIDER | DOT, 0))


def test_a_live_recording_that_is_stopped_at_once_has_one_frame(driver, tmp_path):
    driver.do("record")
    driver.choose(tmp_path / "a.gif")
    driver.do("record")
    assert (driver.errors, len(frames_of(tmp_path / "a.gif"))) == ([], 1)
