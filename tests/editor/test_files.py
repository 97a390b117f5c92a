"""Opening, saving, settings and recovery: nothing here may lose work."""

import json
import shutil
import threading
from dataclasses import asdict, replace
from pathlib import Path

import pytest

import glife
from glife import Pattern, formats
from glife.editor.commands import opening, rules
from glife.editor.dialogs import SaveFile
from glife.editor.settings import Settings, SettingsFile
from glife.formats.work_lines import without_work
from glife.sources import LoadOptions
from glife.system import log_warning
from tests.editor.driver import EditorDriver
from tests.support import GLIDER, evolved

STORED = Path(__file__).with_name("stored")
DOT = Pattern.from_cells([(9, 9)])


def test_an_rle_is_saved_in_place_with_its_comments(driver, tmp_path):
    (path := tmp_path / "mine.rle").write_text("#N Mine\n#C Keep me\nx = 3, y = 3\nbo$2bo$3o!")
    driver.open(path)
    driver.click(9, 9)
    driver.do("save")
    saved = glife.load(path)
    assert (saved, saved.name, without_work(saved.comments)) == (GLIDER | DOT, "Mine", ("Keep me",))
    assert not driver.editor.tab.document.unsaved
    assert driver.editor.settings.recent == [str(path)]


BARE = b"x = 3, y = 3\nbo$2bo$3o!\n"
MORE_THAN_A_PATTERN = {
    "board.cells": b"!\n.O\n..O\nOOO\n",
    "post.rle": b"My notes.\n```\n" + BARE + b"```\nIt arrives at 40.\n",
    "mail.rle": b"Here it is, as promised.\n\n" + BARE,
    "quoted.rle": b"> x = 3, y = 3\n> bo$2bo$3o!\n",
    "greek.rle": "#N \u0391\u03bd\u03b5\u03bc\u03cc\u03c0\u03c4\u03b5\u03c1\u03bf\n".encode(
        "cp1253"
    )
    + BARE,
    "two.rle": BARE + BARE,
    "placed.rle": b"#P 5 5\n" + BARE,
    "fields.rle": BARE.replace(b"3\n", b"3, owner = me\n"),
}


@pytest.mark.parametrize("source", ["glider", *MORE_THAN_A_PATTERN])
def test_save_asks_for_a_name_where_writing_in_place_would_lose_something(driver, scratch, source):
    for name, data in MORE_THAN_A_PATTERN.items():
        Path(name).write_bytes(data)
    driver.open(source)
    assert driver.cells.normalised() == GLIDER
    driver.do("save")
    assert isinstance(driver.dialog, SaveFile)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_marks_and_unicode_are_saved_in_place(driver, scratch, encoding):
    Path("a.rle").write_text("#N \u00c9t\u00e9\nx = 3, y = 1, rule = LifeHistory\nABF!", encoding)
    driver.open("a.rle")
    driver.do("save")
    assert driver.dialog is None
    assert (
        Path("a.rle").read_text("utf-8")
        == "#N \u00c9t\u00e9\nx = 3, y = 1, rule = LifeHistory\nABF!\n"
    )


def test_a_save_keeps_the_margins_that_the_file_drew(driver, scratch):
    Path("a.rle").write_text("x = 9, y = 8\n2$3bo$4bo$2b3o!")
    driver.open("a.rle")
    driver.click(1, 1)
    driver.do("save")
    assert (glife.load("a.rle").population, glife.load("a.rle").extent) == (6, (0, 0, 9, 8))


def test_a_clipboard_that_is_cut_short_opens_only_after_a_question(driver):
    driver.text = "x = 3, y = 3\nbo$2b"
    opening.open_clipboard(driver.editor)
    driver.answer("Open Anyway")
    assert driver.cells.population == 1


def test_a_save_that_would_lose_states_asks_and_does_not_count_as_whole(driver, scratch):
    driver.open(Pattern.from_states([[2, 1, 3]], "WireWorld"))
    driver.click(9, 9)
    for answer, written in (("Cancel", False), ("Save Anyway", True)):
        driver.do("save")
        driver.choose(scratch / "a.cells")
        assert "the 4 states of WireWorld" in driver.dialog.text
        driver.answer(answer)
        assert (Path("a.cells").exists(), driver.editor.tab.document.unsaved) == (written, True)


def test_a_file_that_is_cut_short_opens_only_after_a_question(driver, scratch):
    Path("cut.rle").write_text("x = 3, y = 3\nbo$2b")
    driver.open("cut.rle")
    assert ("cut short" in driver.dialog.text, driver.cells.population) == (True, 0)
    driver.answer("Open Anyway")
    assert (driver.cells.population, driver.editor.tab.document.path) == (1, None)


def test_a_board_that_would_drop_cells_asks(driver):
    driver.open(Pattern.parse("9o!").moved(-4, 0))
    rules.change_rule_or_board(
        driver.editor.tab, "Board", driver.editor.tab.engine.rule, glife.Topology.parse("T4,4")
    )
    assert ("5 of 9 cells" in driver.dialog.text, driver.cells.population) == (True, 9)
    driver.answer("Change")
    assert driver.cells.population == 4


def test_only_the_readers_own_notes_stop_a_save_in_place(driver, tmp_path):
    GLIDER.save(path := tmp_path / "mine.rle")

    def read():
        log_warning("autosave is working again")
        return driver.editor.tab.read_source(path, LoadOptions())

    opening.open_from_reader(driver.editor, read, str(path))
    driver.wait()
    assert driver.editor.tab.document.path == path


def test_closing_with_edits_asks_and_a_failed_save_does_not_close(driver, tmp_path):
    driver.click(9, 9)
    driver.do("quit")
    driver.answer("Save")
    driver.choose(tmp_path / "nowhere" / "dot.rle")
    assert not driver.editor.closing
    assert "folder does not exist" in driver.errors[0]
    driver.do("quit")
    driver.answer("Save")
    driver.choose(tmp_path / "dot.rle")
    assert driver.editor.closing
    assert glife.load(tmp_path / "dot.rle") == DOT


def test_a_bad_file_leaves_the_work(driver, tmp_path):
    (tmp_path / "bad.rle").write_text("x = 3, y = 3, rule = B45_S34L\n3A!")
    driver.click(9, 9)
    driver.open(tmp_path / "bad.rle")
    assert "B45_S34L" in driver.errors[0]
    assert (driver.cells, driver.editor.tab.document.unsaved) == (DOT, True)


def recovered(driver):
    opening.offer_recovery(driver.editor, driver.editor.tab.recovery.find_orphans())
    driver.answer("Recover")
    return driver.cells, driver.editor.tab.engine.generation


def test_work_is_offered_once_its_editor_has_gone_and_until_it_is_saved(tmp_path):
    with EditorDriver(tmp_path) as first:
        first.open(GLIDER)
        first.do("step")
        first.drag("line", (20, 0), (22, 0))
        first.do("step", "step")
        first.editor.tab.autosave(now=True)
        work = first.cells, 3
        with EditorDriver(tmp_path) as second:
            assert second.editor.tab.recovery.find_orphans() == []
    with EditorDriver(tmp_path) as third:
        assert recovered(third) == work
    with EditorDriver(tmp_path) as fourth:
        assert recovered(fourth) == work
        fourth.do("save")
        fourth.choose(tmp_path / "safe.rle")
    assert list((tmp_path / "recovery").iterdir()) == []


def test_a_damaged_recovery_file_is_a_message_and_is_kept(driver):
    (folder := driver.editor.settings_file.folder / "recovery").mkdir(parents=True)
    (folder / "torn.npz").write_bytes((STORED / "recovery-1.npz").read_bytes()[:300])
    recovered(driver)
    assert "Cannot recover" in driver.errors[0]
    assert (folder / "torn.npz").exists()


def test_what_version_1_stored_still_opens(tmp_path):
    (tmp_path / "recovery").mkdir()
    shutil.copy(STORED / "recovery-1.npz", tmp_path / "recovery")
    shutil.copy(STORED / "settings-1.json", tmp_path / "settings.json")
    with EditorDriver(tmp_path) as driver:
        assert recovered(driver) == (evolved(evolved(GLIDER, 1) | DOT, 1), 2)
        stored = json.loads((STORED / "settings-1.json").read_text())
        assert stored.pop("version") == 1
        usual = asdict(Settings())  # For the settings that version 1 did not yet have.
        assert json.loads(json.dumps(asdict(driver.editor.settings))) == usual | stored != usual


@pytest.mark.parametrize(
    "text",
    ["", "{", "[1]", "\0\0", '{"theme": 7, "window": [0], "recent": [1], "bookmarks": {"a": [2]}}'],
)
def test_corrupt_settings_give_the_defaults_and_can_be_saved_again(tmp_path, text):
    (tmp_path / "settings.json").write_text(text)
    file = SettingsFile(tmp_path)
    assert file.settings == Settings()
    file.settings.theme = "paper"
    file.save()
    assert SettingsFile(tmp_path).settings.theme == "paper"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_edited_on_windows_are_read(tmp_path, encoding):
    (tmp_path / "settings.json").write_bytes('{\r\n"recent": ["caf\xe9.rle"]}'.encode(encoding))
    assert SettingsFile(tmp_path).settings.recent == ["caf\xe9.rle"]


def test_a_typed_setting_is_read_in_any_case_and_a_wrong_one_is_named(tmp_path, caplog):
    (tmp_path / "settings.json").write_text('{"theme": " Ember", "brush_size": "big"}')
    assert SettingsFile(tmp_path).settings == Settings(theme="ember")
    assert "brush_size cannot be 'big'" in caplog.text


def test_two_editors_keep_each_others_settings(tmp_path):
    one, other = SettingsFile(tmp_path), SettingsFile(tmp_path)
    one.settings.theme, other.settings.brush_size = "paper", 9
    for file, name in ((one, "a.rle"), (other, "b.rle")):
        file.settings.note_recent(tmp_path / name)
        file.save()
    both = SettingsFile(tmp_path).settings
    assert (both.theme, both.brush_size, len(both.recent)) == ("paper", 9, 2)


def test_recovered_work_keeps_its_name_author_comments_rule_and_start(tmp_path):
    about = {"name": "Mine", "author": "Me", "comments": ("One", "Two"), "generation": 7}
    with EditorDriver(tmp_path) as first:
        first.open(mine := replace(GLIDER, rule="HighLife:T40,30", **about))
        first.click(9, 9)
    with EditorDriver(tmp_path) as second:
        recovered(second)
        second.do("save")
        second.choose(tmp_path / "mine.rle")
    saved = glife.load(tmp_path / "mine.rle")
    saved = replace(saved, comments=without_work(saved.comments))
    assert saved.to_text() == replace(mine | DOT, **about).to_text()


def test_a_save_that_fails_cancels_the_quit(driver, tmp_path, monkeypatch):
    allowed, save = threading.Event(), formats.save_pattern
    monkeypatch.setattr(formats, "save_pattern", lambda *a, **k: allowed.wait(30) and save(*a, **k))
    driver.do("save")
    driver.editor.dialogs.choose_file(tmp_path / "nowhere" / "slow.rle")
    driver.actions.perform("quit")
    allowed.set()
    driver.wait()
    driver.do("step")
    assert (driver.editor.closing, len(driver.errors)) == (False, 1)


def test_saving_in_the_past_does_not_close_over_later_edits(driver, tmp_path):
    GLIDER.save(tmp_path / "mine.rle")
    driver.open(tmp_path / "mine.rle")
    driver.do("step")
    driver.click(9, 9)
    driver.do("reset", "quit")
    driver.answer("Save")
    assert not driver.editor.closing
    assert "lacks the edits after generation 0" in driver.errors[0]


def test_quitting_waits_for_a_save(driver, tmp_path, monkeypatch):
    allowed, save = threading.Event(), formats.save_pattern
    monkeypatch.setattr(formats, "save_pattern", lambda *a, **k: allowed.wait(30) and save(*a, **k))
    driver.open(GLIDER)
    driver.do("save")
    driver.editor.dialogs.choose_file(tmp_path / "slow.rle")
    driver.actions.perform("quit")
    assert not driver.editor.closing
    allowed.set()
    driver.wait()
    assert (driver.editor.closing, glife.load(tmp_path / "slow.rle")) == (True, GLIDER)
