"""The file dialogs of an editor whose owner is in a browser."""

import pytest

import glife
from tests.editor.fake_browser import FakeBrowser
from tests.ui.widget_rects import find_widget


@pytest.fixture
def owner(open_editor, scratch):
    return open_editor("glider", browser=FakeBrowser(scratch / "transit"), engine="numpy")


def test_the_open_dialog_offers_an_upload(owner):
    owner.keys("Ctrl+O")
    owner.click("Upload...")
    assert ".rle" in owner.editor.browser.upload_requests[0]
    assert owner.dialog_title == "Open a pattern"


def test_saving_downloads_unless_the_server_is_chosen(owner):
    downloads = owner.editor.browser.downloads
    owner.keys("Ctrl+Shift+S")
    owner.type("mine")
    owner.keys("Enter")
    assert [download.name for download in downloads] == ["mine.rle"]

    owner.keys("Ctrl+Shift+S")
    owner.type("theirs")
    owner.click("server", "Save")
    assert glife.load("theirs.rle").population == 5

    owner.app.actions.perform("screenshot")  # The last choice is offered first.
    owner.send()
    owner.click("To your computer, as a download", "Download")
    assert [download.name for download in downloads] == ["mine.rle", "theirs.png"]


def test_a_desktop_offers_neither(open_editor):
    ui = open_editor("glider", engine="numpy")
    ui.click("File")
    assert not find_widget(ui.widgets, "upload")
    assert not find_widget(ui.widgets, "download")
    ui.click("save-as")
    assert not find_widget(ui.widgets, "server")
