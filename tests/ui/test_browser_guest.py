"""A guest in a browser, whose editor is on the host's computer, reaches only the shared board."""

import builtins
import gzip
import io
import os
from pathlib import Path

import pytest
from PIL import Image

from glife import Rect
from glife.editor import dialogs, guest_limits
from glife.editor.commands import opening, pasting, sharing, tabs
from glife.editor.commands.guest_actions import GUEST_ACTIONS
from glife.sharing.client import Client
from glife.sharing.listening import ListenConfig
from glife.sources.gallery import find_pattern
from glife.system import InputError, run_to_end
from glife.ui.action_search import ActionSearch
from glife.ui.backend import FileDrop
from glife.ui.menu_table import MENU_BAR
from tests.editor.fake_browser import FADE_RLE, GLIDER_RLE, RULE_FILE, FakeBrowser, zipped
from tests.ui.widget_rects import find_widget

GUEST_DIALOGS = (
    *(dialogs.OpenFile, dialogs.SaveFile, dialogs.Question, dialogs.AboutPattern, dialogs.Help),
    *(dialogs.GoToCell, dialogs.GoToGeneration, dialogs.NameBookmark, dialogs.FindAction),
)


@pytest.fixture
def join(open_editor, new_driver, scratch):
    """A function that returns a guest at a new host's board or duel."""

    def start(*, duel=False):
        host = open_editor("glider", folder="host", engine="numpy")
        sharing.share(host.editor, ListenConfig(), "Ann", duel=duel)
        browser = FakeBrowser(scratch / "guest" / "transit", is_guest=True)
        guest = new_driver("guest", browser=browser, engine="numpy")
        client = Client(host.editor.participants.invitation, "Bob", None)
        run_to_end(sharing.iter_enter_session(guest.editor, client))
        guest.wait_until(lambda: duel or guest.population)
        return guest

    return start


@pytest.fixture
def guest(join):
    return join()


@pytest.fixture
def decoys(guest, scratch, monkeypatch):
    """Files of the host's wherever glife would look. Opening or testing for one fails the test."""
    for folder in (scratch, scratch / "guest", scratch / "Rules"):
        folder.mkdir(exist_ok=True)
        (folder / "Fade.rule").write_text(RULE_FILE)
    for name in ("decoy.rle", "decoy.toml", "decoy.ttf"):
        (scratch / name).write_text(GLIDER_RLE)
    monkeypatch.setenv("GLIFE_RULES", str(scratch / "Rules"))
    touched = []

    def watch(function):
        def call(path=".", *arguments, **options):
            if not isinstance(path, int):
                absolute = Path(os.path.abspath(path))  # noqa: PTH100
                is_decoy = absolute.stem in ("decoy", "Fade", "Rules")
                if is_decoy and "transit" not in absolute.parts:
                    touched.append(absolute)
            return function(path, *arguments, **options)

        return call

    with monkeypatch.context() as patch:
        for module, name in ((os, "stat"), (os, "lstat"), (io, "open"), (builtins, "open")):
            patch.setattr(module, name, watch(getattr(module, name)))
        yield
    assert touched == []


def upload(guest, name, data):
    guest.send(FileDrop(str(guest.editor.browser.store_upload(name, data))))


def check_and_reset(guest):
    """Check that the guest has only the board and an allowed dialog, and put things back."""
    editor = guest.editor
    assert editor.tabs == [guest.tab]
    assert guest.tab.session.is_guest
    assert not editor.duel
    assert not editor.closing
    assert isinstance(editor.dialogs.current, (*GUEST_DIALOGS, type(None)))
    assert not [text for text in guest.messages if str(guest.folder.parent) in text]
    assert not {"parent", "home"} & {name.split("##")[-1] for name in guest.widgets}
    editor.dialogs.answer()
    guest.tab.session.set_running(False)
    editor.settings.gallery = editor.participants.panel_open = False
    editor.participants.wants_chat_focus = False
    guest.send()


def test_every_action_keeps_a_guest_at_the_board(guest, decoys):
    actions = guest.app.actions
    assert set(actions.table) >= GUEST_ACTIONS
    for name in actions.table:
        guest.tab.selection.select(Rect(0, 0, 2, 2))
        assert actions.is_offered(name) or not actions.enabled(name)
        actions.perform(name)
        guest.send()
        assert actions.is_offered(name) or not guest.editor.dialogs.current
        check_and_reset(guest)


def test_every_key_keeps_a_guest_at_the_board(guest, decoys):
    for chords in guest.app.ui.keys.chords_by_action.values():
        for chord in chords:
            guest.keys(chord)
            check_and_reset(guest)


def test_what_a_guest_cannot_do_is_hidden(guest):
    forbidden = set(guest.app.actions.table) - GUEST_ACTIONS
    assert {"open", "new-tab", "share", "add-rules", "open-theme", "keyframes"} <= forbidden
    found = ActionSearch(guest.app.actions, guest.app.ui.keys).search("")
    assert {action.name for action in found} == GUEST_ACTIONS
    for title in MENU_BAR:
        guest.click(title)
        hidden = [*forbidden, "Open Recent", "Engine", "Tabs", "Duel the Computer", "add tab"]
        assert [name for name in hidden if find_widget(guest.widgets, name)] == []
        guest.keys("Esc")


def test_the_commands_behind_panels_refuse_a_guest_too(guest, scratch, decoys):
    editor = guest.editor
    for command in (
        lambda: opening.open_by_name(editor, "decoy.rle"),
        lambda: opening.open_clipboard(editor),
        lambda: tabs.duplicate(editor, guest.tab),
        lambda: sharing.join(editor, "", "Bob"),
        lambda: pasting.stamp(editor, scratch / "decoy.rle"),
        lambda: pasting.paste_file(editor, editor.browser.folder / ".." / ".." / "decoy.rle"),
    ):
        guest.backend.set_clipboard_text(GLIDER_RLE)
        with pytest.raises(InputError, match="guest"):
            command()
    for action in ("paste-file", "screenshot"):
        guest.app.actions.perform(action)
        with pytest.raises(InputError, match="guest"):
            editor.dialogs.choose_file(scratch / "decoy.rle")
    assert editor.tabs == [guest.tab]


def test_a_guest_pastes_uploads_and_the_gallery(guest):
    browser = guest.editor.browser
    guest.click("Edit", "paste-file", "Upload...")
    assert ".rle" in browser.upload_requests[0]
    upload(guest, "a.zip", zipped({"a.rle": FADE_RLE, "Fade.rule": RULE_FILE}))
    assert guest.dialog_title is None
    assert str(guest.tab.selection.floating.pattern.rule) == "Fade"
    upload(guest, "a.rle", GLIDER_RLE)
    assert guest.tab.selection.floating.pattern.cells.population == 5
    pasting.stamp(guest.editor, find_pattern("pulsar").path)
    guest.send()
    assert guest.tab.selection.floating.pattern.cells.population == 48


def texts_that_name_files(folder):
    film = f'font = "{folder}/decoy.ttf"\ntheme = "{folder}/decoy.toml"\n'
    return {
        "name.rle": FADE_RLE,
        "path.rle": f"x = 1, y = 1, rule = {folder}/Fade.rule\no!",
        "up.rle": "x = 1, y = 1, rule = ../../../Fade\no!",
        "home.rle": "x = 1, y = 1, rule = ~/Fade.rule\no!",
        "comment.cells": f"!Rule: {folder}/Fade.rule\nO\n",
        "tree.mc": "[M2]\n#R Fade\n*$\n",
        "viewer.rle": f"#C [[ THEME {folder}/decoy.toml ]]\n{GLIDER_RLE}",
        "shot.toml": f'pattern = "{folder}/decoy.rle"\n{film}[[keyframe]]\ntime = 0\n',
        "source.txt": f"{folder}/decoy.rle",
        "Other.rule": RULE_FILE.replace("Fade", "Other"),
        "picture.eps": f"%!PS-Adobe-3.0 EPSF-3.0\n({folder}/decoy.rle) run\n",
    }


@pytest.fixture
def saved_shot(open_editor):
    """A pattern file whose comments name a font and a theme."""
    author = open_editor("glider", folder="author", engine="numpy")
    author.app.actions.perform("add-keyframe")
    author.app.ui.storyboard.change_format(font="decoy.ttf")
    author.save_as("shot.rle")
    text = Path("shot.rle").read_text()
    assert "decoy.ttf" in text
    return text.replace("midnight", "decoy.toml")


def test_no_text_from_a_guest_leads_to_a_file(guest, saved_shot, scratch, decoys):
    for name, text in {**texts_that_name_files(scratch), "shot.rle": saved_shot}.items():
        upload(guest, name, text)
        assert guest.dialog_title in (None, "Accept the loss?")
        guest.editor.dialogs.answer()
        upload(guest, "a.zip", zipped({f"../../../{name}": text}))
        guest.editor.dialogs.answer()
        guest.backend.set_clipboard_text(text)
        guest.keys("Ctrl+V")
        floating = guest.tab.selection.floating
        assert not floating or str(floating.pattern.rule) == "B3/S23"
        check_and_reset(guest)
    assert guest.tab.document.shot.is_empty


def test_a_member_of_a_zip_cannot_lead_out_of_it(guest, decoys):
    members = {"../../../../decoy.rle": GLIDER_RLE, "a.rle": GLIDER_RLE, "b.rle": GLIDER_RLE}
    upload(guest, "a.zip", zipped(members))
    with pytest.raises(InputError, match="guest"):
        guest.editor.dialogs.current.on_chosen("../../../../decoy.rle")


def test_a_name_that_a_guest_types_is_no_path(guest, scratch, decoys):
    guest.keys("Ctrl+S")
    guest.type("~/../decoy.rle")
    guest.keys("Enter")
    assert [download.name for download in guest.editor.browser.downloads] == ["~_.._decoy.rle"]


@pytest.mark.parametrize("action", ["leave", "quit"])
@pytest.mark.parametrize("duel", [False, True], ids=["board", "duel"])
def test_leaving_ends_a_guests_editor(join, action, duel):
    guest = join(duel=duel)
    guest.app.actions.perform(action)
    if not duel:
        assert not guest.editor.closing
        answers = guest.editor.dialogs.current.answers
        guest.editor.dialogs.answer(answers.get("Discard") or answers["Yes"])
    assert guest.editor.closing


def test_a_guest_leaves_nothing_to_recover(guest):
    guest.click_cell(2, 0)
    guest.app.close()
    assert not list((guest.folder / "home").rglob("recovery/*"))


def record(guest):
    """Record the view until that stops by itself, and return the film."""
    guest.app.actions.perform("record")
    guest.editor.dialogs.choose_download("film.gif")
    guest.wait_until(lambda: guest.editor.browser.downloads)
    return Image.open(io.BytesIO(guest.editor.browser.downloads.pop().data))


def test_a_guests_recording_is_short_and_small(guest, monkeypatch):
    monkeypatch.setattr(guest_limits, "MAX_RECORDING_SIDE", 64)
    monkeypatch.setattr(guest_limits, "MAX_RECORDING_SECONDS", 1)
    film = record(guest)
    assert (film.size, film.n_frames) == ((64, 64), 25)
    monkeypatch.setattr(guest_limits, "MAX_RECORDING_SECONDS", 10**6)
    monkeypatch.setattr(guest_limits, "MAX_DOWNLOAD_BYTES", 0)
    assert record(guest).n_frames


@pytest.mark.parametrize(
    ("limit", "action", "refusal"),
    [
        ("MAX_DOWNLOAD_BYTES", "download", "download can be at most"),
        ("MAX_LOOP_CELLS", "export-loop", "loop can have at most 3 cells"),
        ("MAX_LOOP_FRAMES", "export-loop", "the limit here is 3"),
    ],
)
def test_a_guests_download_past_a_limit_is_refused(guest, monkeypatch, limit, action, refusal):
    monkeypatch.setattr(guest_limits, limit, 3)
    guest.app.actions.perform(action)
    guest.editor.dialogs.choose_download("a")
    guest.send()
    assert any(refusal in text for text in guest.messages)
    assert guest.editor.browser.downloads == []


def test_a_guests_upload_unpacks_to_a_limited_size(guest, monkeypatch):
    monkeypatch.setattr(guest_limits, "MAX_UNPACKED_BYTES", 2048)
    text = "#C padding\n" * 200 + GLIDER_RLE
    picture = io.BytesIO()
    Image.new("L", (50, 50)).save(picture, "PNG")
    for name, data in {
        "a.gz": gzip.compress(text.encode()),
        "b.zip": zipped({"a.rle": text}),
        "c.zip": zipped({"inner.zip": zipped({"a.rle": GLIDER_RLE, "notes": "\0" * 3000})}),
        "d.png": picture.getvalue(),
    }.items():
        upload(guest, name, data)
        assert guest.messages[-1].lower().startswith(name)
        assert "over the limit of 2.0 KiB" in guest.messages[-1]


def test_a_guest_has_few_downloads_at_a_time(guest):
    for _ in range(guest_limits.MAX_DOWNLOADS + 1):
        guest.app.actions.perform("screenshot")
        guest.send()
        guest.keys("Enter")
    assert len(guest.editor.browser.downloads) == guest_limits.MAX_DOWNLOADS
    assert "wait for the others" in guest.messages[-1]
