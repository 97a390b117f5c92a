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
from tests.editor.hands import Hands
from tests.support import GLIDER, evolved, frames_of

DOT = Pattern.from_cells([(9, 9)])
ROW = Pattern.parse("5o!")


@pytest.fixture
def mine(hands, tmp_path):
    """An open file, with one edit at its start, that has been run to generation 200."""
    replace(GLIDER, name="Mine").save(path := tmp_path / "mine.rle")
    hands.open(path)
    hands.click(9, 9)
    hands.go_to(200)
    return path


def stored(path):
    return glife.load(path), glife.load(path).generation


def test_saving_at_another_generation_asks_and_can_save_the_start(hands, mine):
    hands.do("save")
    assert stored(mine) == (GLIDER, 0)
    assert "holds generation 0, and this is generation 200" in hands.dialog.text
    hands.answer("Save the Start")
    assert (*stored(mine), glife.load(mine).name) == (GLIDER | DOT, 0, "Mine")
    assert (hands.editor.tab.engine.generation, hands.editor.tab.document.unsaved) == (200, False)


def test_or_this_generation_under_a_new_name(hands, mine):
    hands.do("save")
    hands.answer("Save This As...")
    assert hands.dialog.name == "mine-200.rle"
    hands.choose(ash := mine.with_name("ash.rle"))
    assert (stored(mine), stored(ash)) == ((GLIDER, 0), (evolved(GLIDER | DOT, 200), 200))
    hands.do("save")
    assert hands.dialog is None


def test_save_as_under_the_files_own_name_asks_too(hands, mine):
    hands.do("save-as")
    hands.choose(mine)
    hands.answer("Replace with This")
    assert stored(mine) == (evolved(GLIDER | DOT, 200), 200)


def test_saving_the_start_does_not_close_over_a_later_edit(hands, mine):
    hands.click(0, 0)
    hands.do("quit")
    hands.answer("Save")
    hands.answer("Save the Start")
    assert (hands.editor.closing, "lacks the edits after" in hands.errors[0]) == (False, True)


def test_going_back_before_the_saved_generation_is_unsaved(hands, tmp_path):
    hands.drag("line", (0, 0), (4, 0))
    hands.go_to(4)
    hands.do("save")
    hands.choose(tmp_path / "a.rle")
    assert not hands.editor.tab.document.unsaved
    hands.do("reset", "quit")
    hands.answer("Save")
    hands.answer("Save the Start")
    assert (hands.editor.closing, stored(tmp_path / "a.rle")) == (True, (ROW, 0))


def test_but_not_while_another_file_holds_the_start(hands, tmp_path):
    GLIDER.save(tmp_path / "a.rle")
    hands.open(tmp_path / "a.rle")
    hands.do("step", "save-as")
    hands.choose(tmp_path / "b.rle")
    hands.do("reset", "quit")
    assert hands.editor.closing


def test_a_selection_saved_over_the_open_file_leaves_the_rest_unsaved(hands, tmp_path):
    (GLIDER | DOT).save(path := tmp_path / "a.rle")
    hands.open(path)
    hands.drag("select", (0, 0), (3, 3))
    hands.do("save-selection")
    hands.choose(path)
    assert (glife.load(path), hands.editor.tab.document.unsaved) == (GLIDER, True)


def test_an_edit_in_the_past_says_what_it_drops_and_undo_brings_it_back(hands):
    hands.go_to(200)
    hands.text = GLIDER.to_text()
    hands.do("paste")
    hands.click(1, 1)
    hands.do("reset")
    hands.click(9, 9)
    assert "from generation 200 on; Undo" in hands.editor.messages.recent[-1].text
    hands.do("undo")
    hands.go_to(200)
    assert hands.cells == GLIDER


@pytest.mark.parametrize("leave", [lambda h: h.do("quit"), lambda h: h.open(DOT)])
def test_leaving_asks_about_keyframes_until_a_script_holds_them(hands, tmp_path, leave):
    hands.open(GLIDER)
    hands.do("add-keyframe", "step", "add-keyframe")
    keyframes = tuple(hands.storyboard.keyframes)
    leave(hands)
    assert (hands.editor.closing, hands.editor.tab.engine.population) == (False, 5)
    hands.answer("Save")
    hands.choose(tmp_path / "shot.toml")
    assert read_script(tmp_path / "shot.toml").keyframes == keyframes
    assert hands.editor.closing or hands.cells == DOT


def test_recovery_has_the_keyframes_and_the_drawing_behind_a_checkpoint(tmp_path):
    with Hands(tmp_path) as first:
        first.drag("line", (0, 0), (4, 0))
        first.do("add-keyframe")
        first.go_to(50)
        first.editor.tab.document.timeline.take_checkpoint()
        keyframes = first.storyboard.keyframes
    with Hands(tmp_path) as second:
        opening.offer_recovery(second.editor, second.editor.tab.recovery.orphans())
        second.answer("Recover")
        assert (second.cells, second.storyboard.keyframes) == (evolved(ROW, 50), keyframes)
        assert [c.generation for c in second.editor.tab.document.timeline.checkpoints.later] == [50]
        second.do("reset")
        assert second.cells == ROW


def test_a_failed_autosave_is_no_success_and_is_tried_again(hands, monkeypatch):
    monkeypatch.setattr(recovery, "_MIN_WRITE_INTERVAL", 0)
    editor = hands.editor
    editor.settings_file.folder.mkdir(exist_ok=True)
    (blocker := editor.settings_file.folder / "recovery").write_text("not a folder")
    hands.click(9, 9)
    assert [editor.tab.autosave(now=True) for _ in range(2)] == [False] * 2
    assert not editor.tab.recovery.safe
    blocker.unlink()
    deadline = time.monotonic() + 30
    while not editor.tab.autosave() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert (editor.tab.recovery.safe, len(list(blocker.glob("*.npz")))) == (True, 1)
    assert "Autosave is working again" in editor.messages.recent[-1].text


def test_settings_that_could_not_be_saved_are_tried_again_at_the_end(tmp_path):
    with Hands(home := tmp_path / "home") as hands:
        home.write_text("not a folder")
        hands.do("theme-paper")
        hands.editor.settings_file.save()
        home.unlink()
    assert SettingsFile(home).settings.theme == "paper"


def test_what_dead_editors_left_in_the_recovery_folder_is_cleared(hands):
    (folder := hands.editor.settings_file.folder / "recovery").mkdir(parents=True)
    for name in (".glife-old.tmp", ".glife-new.tmp", "dead.lock"):
        (folder / name).touch()
    os.utime(folder / ".glife-old.tmp", (0, 0))
    with filelock.FileLock(folder / "running.lock"):
        hands.editor.tab.recovery.orphans()
        assert sorted(path.name for path in folder.iterdir()) == [".glife-new.tmp", "running.lock"]
    hands.editor.tab.recovery.orphans()
    assert list(folder.iterdir()) == []


def test_saving_a_new_drawing_on_the_way_out_offers_its_start(hands, tmp_path):
    hands.drag("line", (0, 0), (4, 0))
    hands.go_to(200)
    hands.do("quit")
    hands.answer("Save")
    hands.choose(tmp_path / "row.rle")
    hands.answer("Save the Start")
    assert (hands.editor.closing, stored(tmp_path / "row.rle")) == (True, (ROW, 0))


def test_a_source_of_another_format_keeps_its_generation_too(hands, tmp_path):
    GLIDER.save(path := tmp_path / "a.mc")
    hands.open(path)
    hands.do("step", "save")
    hands.choose(path)
    assert (hands.dialog.title, stored(path)) == ("Which generation?", (GLIDER, 0))


def test_a_file_that_was_changed_or_deleted_outside_holds_nothing(hands, mine):
    hands.do("reset")
    replace(ROW, generation=500).save(mine)
    hands.do("save")
    assert stored(mine) == (ROW, 500)
    hands.answer("Save the Start")
    mine.unlink()
    hands.do("quit")
    hands.answer("Save")
    assert (hands.editor.closing, stored(mine)) == (True, (GLIDER | DOT, 0))


def test_a_take_that_is_stopped_at_once_has_one_frame(hands, tmp_path):
    hands.do("record")
    hands.choose(tmp_path / "a.gif")
    hands.do("record")
    assert (hands.errors, len(frames_of(tmp_path / "a.gif"))) == ([], 1)
