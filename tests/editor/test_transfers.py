"""Uploads, downloads and the clipboard, for the owner of an editor in a browser."""

import io
import math
import shutil

import pytest
from PIL import Image

import glife
from glife import Pattern, Rect
from glife.core.rules.added_rules import added_paths
from glife.editor.commands import opening
from glife.editor.dialogs import OpenFile, SaveFile
from glife.editor.private_paths import hide_paths
from glife.editor.transfers import safe_file_name
from glife.render import find_theme
from tests.editor.driver import EditorDriver
from tests.editor.fake_browser import FADE_RLE, GLIDER_RLE, RULE_FILE, FakeBrowser, zipped
from tests.support import GLIDER


@pytest.fixture
def browser(tmp_path):
    return FakeBrowser(tmp_path / "in transit")


@pytest.fixture
def driver(tmp_path, scratch, own_home, browser):
    with EditorDriver(tmp_path / "home", browser=browser) as made:
        yield made
        shown = [message.text for message in made.editor.messages.recent]
        assert not [text for text in shown if "in transit" in text]


def forget_uploads(browser):
    shutil.rmtree(browser.folder)
    browser.folder.mkdir()


def last_message(driver):
    return driver.editor.messages.recent[-1].text


def draw(driver):
    driver.drag("pencil", (10, 10), (12, 10))


def test_only_a_browser_has_upload_and_download(driver, tmp_path):
    with EditorDriver(tmp_path / "desktop") as desktop:
        for name in ("upload", "download"):
            assert driver.actions.is_offered(name)
            assert not desktop.actions.is_offered(name)
            desktop.do(name)
        assert desktop.dialog is None


def test_an_upload_leaves_no_path_behind(driver, browser):
    driver.do("open")
    driver.upload("My Ship.rle", GLIDER_RLE)
    forget_uploads(browser)
    editor = driver.editor
    editor.tab.document.save_points.forget_changed_files()
    assert driver.dialog is None
    assert driver.cells.population == 5
    assert editor.tab.title == "My Ship.rle"
    assert (editor.tab.document.path, editor.tab.document.source) == (None, None)
    assert (editor.settings.recent, editor.dialogs.folder) == ([], None)
    editor.tab.bookmarks.add("here", editor.tab.viewport.camera)
    assert editor.settings.bookmarks == {}
    assert editor.tab.has_unsaved_work


def test_an_upload_answers_the_dialog_that_is_open(driver, browser):
    driver.do("paste-file")
    driver.editor.dialogs.ask_to_upload()
    assert ".rle" in browser.upload_requests[0]
    assert isinstance(driver.dialog, OpenFile)
    driver.upload("a.rle", GLIDER_RLE)
    assert driver.editor.tab.selection.floating
    assert len(driver.editor.tabs) == 1


def test_several_uploads_all_open_from_the_dialog(driver, browser):
    driver.do("open")
    paths = [str(browser.store_upload(name, GLIDER_RLE)) for name in ("a.rle", "b.rle")]
    opening.receive_files(driver.editor, paths)
    driver.wait()
    assert [tab.title for tab in driver.editor.tabs] == ["a.rle", "b.rle"]


def test_messages_and_questions_give_only_the_name_of_an_upload(driver):
    driver.upload("bad.rle", b"\0\1\2 nothing")
    assert "bad.rle" in driver.errors[0].lower()
    driver.upload("short.rle", "x = 3, y = 3\nbo$2b")
    assert "short.rle" in driver.dialog.text
    assert "transit" not in driver.dialog.text
    driver.upload("late.rle", GLIDER_RLE)
    assert last_message(driver).endswith("then drop late.rle again")


def test_a_member_of_an_uploaded_zip_is_no_recent_file(driver):
    driver.upload("pack.zip", zipped({"a.rle": GLIDER_RLE, "b.rle": GLIDER_RLE}))
    choice = driver.dialog
    driver.editor.dialogs.answer(lambda: choice.on_chosen("a.rle"))
    driver.wait()
    assert driver.cells.population == 5
    assert driver.editor.settings.recent == []


def test_an_uploaded_rule_outlasts_the_upload(driver, browser):
    driver.upload("a.rle", FADE_RLE)
    driver.answer("Add Rules...")
    driver.upload("Fade.rule", RULE_FILE)
    assert str(driver.editor.tab.engine.rule) == "Fade"
    forget_uploads(browser)
    assert str(Pattern.parse(FADE_RLE).rule) == "Fade"

    driver.do("add-rules")
    driver.upload("Fade.rule", RULE_FILE + "1,1,0,0,0,0\n")
    driver.answer("Cancel")
    assert [path.read_text() for path in added_paths()] == [RULE_FILE]


def test_an_uploaded_theme_outlasts_the_upload(driver, browser):
    driver.do("open-theme")
    driver.upload("Paper.toml", 'background = "#102030"')
    forget_uploads(browser)
    assert driver.editor.settings.theme == "my-paper"
    assert find_theme("my-paper").background == "#102030"


def test_an_uploaded_script_finds_its_uploaded_pattern(driver):
    driver.upload("ship.rle", GLIDER_RLE)
    driver.do("new-tab")
    driver.upload("shot.toml", 'pattern = "ship.rle"\n[[keyframe]]\ntime = 0\n')
    assert driver.errors == []
    assert driver.editor.tab.title.startswith("ship.rle")
    assert driver.editor.tab.document.shot.keyframes
    assert driver.editor.settings.recent == []


def test_a_download_is_saved_only_once_it_has_arrived(driver, browser):
    draw(driver)
    tab = driver.editor.tab
    tab.bookmarks.add("here", tab.viewport.camera)
    driver.do("download")
    driver.download("../line")
    (download,) = browser.downloads
    assert download.name == "_line.rle"
    assert Pattern.parse(download.data.decode()).population == 3
    assert last_message(driver) == "Downloading _line.rle, with its bookmarks"
    assert tab.has_unsaved_work
    browser.receive()
    assert last_message(driver) == "Downloaded _line.rle"
    assert (tab.title, tab.document.path) == ("_line.rle", None)
    assert driver.editor.settings.recent == []
    assert list(browser.folder.iterdir()) == []


def test_save_downloads_again_until_the_pattern_is_saved_on_the_server(driver, browser, scratch):
    driver.upload("ship.rle", GLIDER_RLE)
    draw(driver)
    driver.do("save")
    assert driver.dialog is None
    assert [download.name for download in browser.downloads] == ["ship.rle"]
    browser.receive()
    driver.do("save-as")
    assert driver.dialog.name == "ship.rle"
    driver.choose(scratch / "kept.rle")
    driver.click(20, 20)
    driver.do("save")
    assert len(browser.downloads) == 1
    assert glife.load("kept.rle").population == 9


def test_the_download_of_a_file_on_the_server_is_a_copy(driver, browser, scratch):
    GLIDER.save("ship.rle")
    driver.open("ship.rle")
    draw(driver)
    driver.do("download")
    driver.download("copy.rle")
    browser.receive()
    assert driver.editor.tab.title == "ship.rle *"
    driver.do("save")
    assert glife.load("ship.rle").population == 8


def test_a_lossy_download_saves_nothing(driver, browser):
    driver.open(Pattern.parse("x = 1, y = 1, rule = B36/S23\no!"))
    draw(driver)
    driver.do("download")
    driver.download("a.npy")
    assert browser.downloads == []
    driver.editor.tick(0, 0.01)
    driver.answer("Save Anyway")
    browser.receive()
    assert driver.editor.tab.has_unsaved_work


@pytest.mark.parametrize("edits_meanwhile", [False, True])
def test_quitting_waits_for_the_download(driver, browser, edits_meanwhile):
    draw(driver)
    driver.do("quit")
    driver.answer("Save")
    driver.download("a.rle")
    assert not driver.editor.closing
    if edits_meanwhile:
        driver.click(30, 30)
    browser.receive()
    driver.wait()
    assert driver.editor.closing != edits_meanwhile
    assert driver.editor.tab.has_unsaved_work == edits_meanwhile


def test_quitting_asks_about_a_download_on_its_way(driver, browser):
    driver.do("screenshot")
    driver.download("view")
    driver.do("quit")
    assert "view.png" in driver.dialog.text
    driver.answer("Cancel")
    browser.receive()
    driver.do("quit")
    assert driver.editor.closing


def test_a_download_that_is_given_up_leaves_nothing(driver, browser):
    driver.open(Pattern.parse("x = 1, y = 1, rule = B36/S23\no!"))
    driver.do("download")
    driver.download("a.npy")
    driver.answer("Cancel")
    driver.editor.tick(0, 0.01)
    assert list(browser.folder.iterdir()) == []
    assert driver.editor.transfers.next_tick_in == math.inf


def plan_a_shot(driver):
    driver.do("add-keyframe", "step", "add-keyframe")
    driver.storyboard.change_keyframe(1, time=0.1)
    driver.storyboard.change_format(size="64x64")


def play_a_move(driver):
    driver.do("duel-local")
    driver.editor.duel.contest.play(())


@pytest.mark.parametrize(
    ("action", "prepare", "start"),
    [
        (
            "save-selection",
            lambda driver: driver.editor.tab.selection.select(Rect(0, 0, 3, 3)),
            b"",
        ),
        ("screenshot", None, b"\x89PNG"),
        ("export-loop", None, b"GIF"),
        ("export-population", None, b"generation"),
        ("save-script", plan_a_shot, b"version"),
        ("record-shot", plan_a_shot, b"\0"),
        ("save-game", play_a_move, b"GIF"),
    ],
)
def test_each_kind_of_file_downloads(driver, browser, action, prepare, start):
    driver.open("glider")
    if prepare:
        prepare(driver)
    driver.do(action)
    assert isinstance(driver.dialog, SaveFile)
    name = driver.dialog.name
    driver.download(name)
    assert driver.errors == []
    (download,) = browser.downloads
    assert download.name == name
    assert download.data.startswith(start)
    assert list(browser.folder.iterdir()) == []


def test_a_downloaded_script_names_no_folder_and_counts_once_it_has_arrived(driver, browser):
    GLIDER.save("ship.rle")
    driver.open("ship.rle")
    plan_a_shot(driver)
    driver.do("save-script")
    driver.download("shot")
    assert b'pattern = "ship.rle"' in browser.downloads[0].data
    assert driver.editor.tab.document.has_unsaved_shot
    browser.receive()
    assert not driver.editor.tab.document.has_unsaved_shot


def test_a_live_recording_is_sent_when_it_stops(driver, browser):
    driver.open(GLIDER)
    driver.do("record")
    driver.download("film.gif")
    for _ in range(3):
        driver.capture.tick(0.04)
        driver.editor.tick(0, 0.01)
    assert browser.downloads == []
    driver.do("record")
    (download,) = browser.downloads
    assert Image.open(io.BytesIO(download.data)).size == (800, 600)


@pytest.mark.parametrize("action", ["paste", "open-clipboard"])
def test_the_clipboard_is_read_once_it_has_arrived(driver, browser, action):
    browser.is_clipboard_slow = True
    driver.text = "stale"
    driver.do(action)
    driver.text = GLIDER_RLE
    browser.clipboard_requests.pop()()
    driver.wait()
    assert driver.errors == []
    assert driver.editor.tab.selection.floating or driver.cells.population == 5


@pytest.mark.parametrize("meanwhile", ["new-tab", "rule"])
def test_a_late_clipboard_is_not_pasted_elsewhere(driver, browser, meanwhile):
    browser.is_clipboard_slow = True
    driver.text = GLIDER_RLE
    driver.do("paste", meanwhile)
    browser.clipboard_requests.pop()()
    assert not any(tab.selection.floating for tab in driver.editor.tabs)


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("a b.rle", "a b.rle"),
        ("../../x.rle", "_.._x.rle"),
        ("C:\\x.rle", "C__x.rle"),
        ("..", "file"),
        ("NUL.rle", "_NUL.rle"),
        ("a\0\n\u202eb.rle", "a b.rle"),
        ("\u65e5" * 300 + ".rle", "\u65e5" * 65 + ".rle"),
    ],
)
def test_a_name_is_made_safe(name, safe):
    assert safe_file_name(name) == safe


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("cannot read /home/ann/secret/a.rule: no", "cannot read a.rule: no"),
        ("no '/etc/glife/a.toml' or C:\\Users\\ann\\b.rle", "no 'a.toml' or b.rle"),
        ("B3/S23, /2/3, and/or https://example.org/a/b", None),
    ],
)
def test_a_guest_is_shown_no_folder(tmp_path, text, shown):
    guest = FakeBrowser(tmp_path / "Ann Lee" / "transit", is_guest=True)
    assert hide_paths(text, guest) == (shown or text)
    assert hide_paths(f"in {tmp_path}/Ann Lee/x.json", guest) == "in x.json"
    assert hide_paths(text, FakeBrowser(tmp_path)) == text
