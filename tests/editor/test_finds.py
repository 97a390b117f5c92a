"""The gallery of finds: opening a search, running one, and showing and filming its objects."""

import shutil
import threading
from dataclasses import replace

import pytest
from PIL import Image

import glife
from glife import Rect
from glife.analysis.search.seeds import SeedRange, SeedSet
from glife.editor.commands import finds as commands
from glife.editor.commands import opening, searching
from glife.editor.dialogs import SearchFields
from glife.editor.finds_list import MAX_UNSETTLED_ROWS, Choice, FindsList
from glife.sources import LoadOptions
from glife.system import GlifeError, InputError
from glife.ui import launch
from tests.editor.driver import HAUL_FILE, EditorDriver
from tests.editor.fake_browser import FakeBrowser

RAREST = "cis-mirrored R-bee"  # It arises in generation 65 of the soup k_a39.
RAREST_EXTENT = Rect(12, -3, 4, 7)


def open_haul(driver, path):
    opening.open_by_name(driver.editor, path)
    driver.tick_until(lambda: not driver.editor.finds.is_reading)


@pytest.fixture
def gallery(driver, scratch):
    """An editor that shows a.json, a search of 60 soups."""
    shutil.copy(HAUL_FILE, "a.json")
    open_haul(driver, "a.json")
    return driver


def names(listing):
    return [row.found.name for row in listing.rows]


def row_of(driver, name):
    return next(row for row in driver.editor.finds.listing.rows if row.found.name == name)


def choose(driver, name):
    commands.choose(driver.editor, row_of(driver, name))
    driver.wait()


def ringed(driver):
    soup = driver.editor.finds.soup_in(driver.editor.tab.document)
    return soup and soup.ringed


def plan(driver, **changes):
    fields = replace(SearchFields("Life", "D4_+1", "k_a", "3", "new"), **changes)
    return searching.SearchPlanner(driver.editor).plan(fields)


def search_for_ever(driver):
    """Start a search into new.json, and wait until the gallery has some of its finds."""
    searching.start_search(driver.editor, plan(driver, soups="1e12"))
    driver.tick_until(lambda: driver.editor.finds.listing.rows)


def submit_search_form(driver):
    planned = searching.SearchPlanner(driver.editor).plan(driver.dialog.fields)
    driver.editor.dialogs.answer(lambda: searching.start_search(driver.editor, planned))
    driver.tick_until(lambda: not driver.editor.finds.is_searching)


# Opening and listing.


def test_a_file_opens_as_a_list_with_the_rarest_first(gallery, scratch):
    finds = gallery.editor.finds
    assert finds.panel_open
    assert names(finds.listing)[:2] == [RAREST, "pulsar"]
    assert names(finds.listing)[-1] == "block"
    assert gallery.editor.settings.recent == [str(scratch / "a.json")]
    assert gallery.editor.tab.is_blank
    gallery.do("open")
    assert ".json" in gallery.dialog.extensions


def test_a_damaged_file_leaves_the_gallery_as_it_was(gallery, scratch):
    (scratch / "cut.json").write_bytes(HAUL_FILE.read_bytes()[:500])
    open_haul(gallery, "cut.json")
    assert "damaged" in gallery.errors[0]
    assert gallery.editor.finds.path == scratch / "a.json"


def test_view_opens_a_search_or_refuses_a_damaged_one(driver, scratch, monkeypatch):
    def view(source):
        launch.view_source(source, LoadOptions(), run=False, window=None, theme=None, exposure=None)

    monkeypatch.setattr(launch, "open_editor", lambda _, on_open, **__: on_open(driver.editor))
    view(HAUL_FILE)
    driver.tick_until(lambda: driver.editor.finds.listing)
    (scratch / "cut.json").write_bytes(HAUL_FILE.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        view("cut.json")


@pytest.mark.parametrize(
    ("query", "kind", "expected"),
    [
        ("BOAT", None, ["long boat", "boat"]),
        ("shiptie", None, ["ship-tie"]),
        ("p2", None, ["beacon", "toad", "blinker"]),
        ("xs4", None, ["tub", "block"]),
        ("b", "oscillator", ["beacon", "blinker"]),
        ("", "spaceship", ["glider"]),
        ("33", None, []),
    ],
)
def test_the_filter(query, kind, expected):
    listing = FindsList(glife.read_haul(HAUL_FILE))
    listing.query, listing.kind = query, kind
    assert names(listing) == expected


def test_only_the_first_of_very_many_unsettled_soups_are_listed():
    seeds = SeedSet([SeedRange("k_", 0, 10**15)])
    listing = FindsList(glife.Haul(glife.Rule.parse("Life"), "C1", (), seeds, seeds))
    listing.shows_unsettled = True
    assert len(listing.rows) == MAX_UNSETTLED_ROWS


# Showing a find.


def test_a_choice_goes_to_where_the_object_arises(gallery):
    choose(gallery, RAREST)
    tab = gallery.editor.tab
    assert (tab.engine.generation, ringed(gallery).extent) == (65, RAREST_EXTENT)
    assert tab.viewport.target.shows_all_of(RAREST_EXTENT, tab.viewport.size)
    (found,) = glife.census(glife.Pattern(tab.engine.read(RAREST_EXTENT.grown(1)))).objects
    assert found.name == RAREST
    gallery.do("step-back")
    assert tab.engine.read(RAREST_EXTENT.grown(1)).population != 14
    gallery.do("show-soup")
    assert gallery.cells == glife.load("soup:D4_+1:k_a39")
    gallery.do("show-find")
    assert tab.engine.generation == 65
    assert gallery.errors == []


def test_each_soup_replaces_the_last_until_it_is_edited(gallery):
    editor = gallery.editor
    for name in ("pulsar", "pond", RAREST):  # Each is chosen before the last has been found.
        commands.choose(editor, row_of(gallery, name))
    gallery.wait()
    assert [tab.title for tab in editor.tabs] == ["Soup k_a39"]
    assert editor.tab.is_preview
    gallery.click(50, 50)
    assert not ringed(gallery)
    gallery.do("show-find")
    assert [tab.has_unsaved_work for tab in editor.tabs] == [True, False]
    assert ringed(gallery).generation == 65


def test_the_search_for_the_place_can_be_cancelled(gallery, monkeypatch):
    cancelled = threading.Event()
    monkeypatch.setattr(commands, "_compute_origin", lambda *_: cancelled.wait())
    commands.choose(gallery.editor, row_of(gallery, RAREST))
    gallery.tick_until(lambda: gallery.editor.tab.engine.population)
    gallery.do("cancel")
    cancelled.set()
    assert (gallery.editor.tab.engine.generation, ringed(gallery)) == (0, None)


def test_a_soup_opens_under_the_rule_of_its_search(gallery):
    listing = gallery.editor.finds.listing
    listing.update(replace(listing.haul, rule=glife.Rule.parse("HighLife")))
    commands.choose(gallery.editor, Choice("k_a5"))  # As an unsettled soup is chosen.
    gallery.wait()
    assert gallery.editor.tab.engine.rule == glife.Rule.parse("B36/S23")
    assert gallery.cells == glife.load("soup:D4_+1:k_a5")
    assert not gallery.actions.enabled("film-find")


def test_a_seed_that_does_not_leave_the_object_is_an_error(gallery):
    commands.choose(gallery.editor, row_of(gallery, "pulsar")._replace(seed="k_a39"))
    gallery.wait()
    assert "does not leave" in gallery.errors[0]


# Filming.


def test_the_shot_goes_from_the_soup_to_the_object(gallery):
    gallery.editor.finds.listing.choice = row_of(gallery, RAREST)
    gallery.do("film-find")
    assert gallery.dialog.title == "Record the shot"
    film = gallery.storyboard.film
    (label,) = film.shot.labels
    first, arisen, last = map(film.plan_at, (0, label.start, film.seconds))
    assert first.camera.shows_all_of(glife.load("soup:D4_+1:k_a39").bounds, film.shot.size)
    assert (first.generation, arisen.generation) == (0, 65)
    assert last.generation > 65
    assert (last.camera.x, last.camera.y) == RAREST_EXTENT.centre
    assert last.camera.zoom > first.camera.zoom
    assert RAREST in label.text
    gallery.editor.dialogs.answer()
    gallery.do("undo")
    assert gallery.editor.tab.document.shot.is_empty


def test_the_camera_and_the_label_follow_a_spaceship(gallery):
    gallery.editor.finds.listing.choice = row_of(gallery, "glider")
    gallery.do("film-find")
    film = gallery.storyboard.film
    last = film.plan_at(film.seconds)
    with glife.Universe("soup:D4_+1:k_a2", engine="numpy") as universe:
        universe.step(last.generation)
        label = film.shot.labels[0].at_generation(
            last.generation, gallery.editor.tab.engine.topology
        )
        extent = label.extent.moved(*map(round, label.at))
        assert [found.name for found in glife.census(universe.pattern(extent)).objects] == [
            "glider"
        ]
    assert (last.camera.x, last.camera.y) == extent.centre


@pytest.mark.usefixtures("device")
def test_the_shot_is_recorded_and_survives_saving(gallery, scratch):
    choose(gallery, RAREST)
    gallery.storyboard.change_format(size=(96, 64), fps=1)
    gallery.do("film-find")
    gallery.choose(scratch / "find.gif")
    with Image.open("find.gif") as image:
        assert image.size == (96, 64)
        assert image.n_frames > 5
    shot = gallery.editor.tab.document.shot
    gallery.do("show-soup", "save")
    gallery.choose(scratch / "find.rle")
    gallery.open(scratch / "find.rle")
    assert gallery.editor.tab.document.shot == shot
    assert gallery.errors == []


# Searching.


def test_a_search_is_saved_and_can_be_continued(driver, scratch):
    driver.do("new-search")
    fields = driver.dialog.fields
    fields.seed, fields.soups = "k_a", "3"
    submit_search_form(driver)
    assert glife.read_haul("search-1.json") == driver.editor.finds.listing.haul
    driver.do("continue-search")
    assert (driver.dialog.fields.seed, driver.dialog.fields.soups) == ("k_a", "6")
    submit_search_form(driver)
    assert glife.read_haul("search-1.json") == glife.search(6, seed="k_a")
    driver.do("new-search")
    assert driver.dialog.fields.file == "search-2.json"
    assert driver.errors == []


def test_a_stopped_search_goes_on_from_its_file(driver, scratch):
    search_for_ever(driver)
    driver.do("stop-search")
    driver.tick_until(lambda: not driver.editor.finds.is_searching)
    assert glife.read_haul("new.json") == driver.editor.finds.listing.haul
    with EditorDriver(scratch / "later") as later:
        open_haul(later, "new.json")
        later.do("continue-search")
        assert (later.dialog.fields.seed, later.dialog.fields.soups) == ("k_a", f"{10**12:,}")
        assert later.editor.next_tick_in == float("inf")


def test_quitting_saves_the_search(scratch):
    with EditorDriver(scratch / "home") as driver:
        search_for_ever(driver)
        shown = driver.editor.finds.listing.haul.soups
        driver.do("quit")
        assert driver.editor.closing
    assert glife.read_haul("new.json").soups >= shown > 0


def test_opening_another_search_asks_before_it_stops_this_one(driver, scratch):
    search_for_ever(driver)
    open_haul(driver, HAUL_FILE)
    driver.answer("Cancel")
    assert driver.editor.finds.is_searching
    open_haul(driver, HAUL_FILE)
    driver.answer("Stop and Open")
    driver.tick_until(lambda: driver.editor.finds.path == HAUL_FILE)
    assert not driver.editor.finds.is_searching
    assert glife.read_haul("new.json").soups > 0


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"soups": "0"}, "at least 1"),
        ({"soups": "1e99"}, "at most"),
        ({"seed": " "}, "give a seed"),
        ({"rule": "Brian's Brain"}, "two-state"),
        ({"rule": "B3/S23:T20,20"}, "infinite plane"),
        ({"file": ""}, "name the file"),
        ({"file": "missing/a.json"}, "missing"),
        ({"file": "."}, "folder|directory"),
        ({"file": "a"}, "all these soups already"),
        ({"file": "a.json", "symmetry": "C1"}, "cannot be added.*another name$"),
        ({"file": "glider.rle"}, "would lose"),
    ],
)
def test_the_form_says_what_is_wrong(gallery, changes, problem):
    glife.load("glider").save("glider.rle")
    with pytest.raises(GlifeError, match=problem):
        plan(gallery, **changes)


def test_the_form_comes_back_from_choosing_a_folder(driver, scratch):
    (scratch / "finds").mkdir()
    driver.do("new-search")
    form = driver.dialog
    searching.ask_for_file(driver.editor, form)
    driver.choose(scratch / "finds")
    assert driver.dialog is form
    assert form.fields.file == str(scratch / "finds" / "search-1.json")


# In a browser.


def test_an_uploaded_search_is_shown_but_never_added_to(scratch):
    browser = FakeBrowser(scratch / "transit")
    with EditorDriver(scratch / "home", browser=browser) as driver:
        open_haul(driver, browser.store_upload("a.json", HAUL_FILE.read_bytes()))
        assert driver.editor.finds.listing.rows
        assert driver.editor.settings.recent == []
        driver.do("continue-search")
        assert "would be lost" in driver.errors[0]
        assert not driver.dialog


def test_a_guest_in_a_browser_has_no_searches(scratch):
    browser = FakeBrowser(scratch / "transit", is_guest=True)
    with EditorDriver(scratch / "home", browser=browser) as driver:
        editor = driver.editor
        for name in {**searching.actions(editor), **commands.actions(editor, driver.storyboard)}:
            assert not driver.actions.is_offered(name)
            driver.do(name)
        opening.receive_files(editor, [browser.store_upload("a.json", HAUL_FILE.read_bytes())])
        driver.wait()
        assert len(driver.errors) == 1
        with pytest.raises(InputError):
            opening.open_by_name(editor, HAUL_FILE)
        assert not any([driver.dialog, editor.finds.is_reading, editor.finds.panel_open])
