"""The gallery of finds and the form for a search, worked by mouse and keys."""

import math
from dataclasses import replace

import pytest

import glife
from glife.analysis.search.seeds import SeedRange, SeedSet
from glife.ui.backend import FileDrop
from tests.editor.driver import HAUL_FILE
from tests.ui.test_dialogs_fit import assert_fits
from tests.ui.widget_rects import find_widget

RAREST = "xs14_6970796"  # It arises in generation 65 of the soup k_a39.


@pytest.fixture
def gallery(new_driver):
    """An editor on which the file of a search has been dropped."""
    glife.census("herschel")  # The driver would not wait for numba to compile its loops.
    ui = new_driver(engine="numpy")
    ui.send(FileDrop(str(HAUL_FILE)))
    ui.wait_until(lambda: ui.editor.finds.listing)
    return ui


def test_a_click_rings_the_object_and_the_editor_then_rests(gallery):
    gallery.click(RAREST)
    assert gallery.generation == 65
    gallery.move(None)
    ringed = gallery.pixels(gallery.canvas)
    gallery.editor.finds.soup_in(gallery.tab.document).ringed = None
    rows, columns = (gallery.pixels(gallery.canvas) != ringed).any(axis=2).nonzero()
    x, y = gallery.position_of_point(14, 0.5)
    assert gallery.canvas.x + columns.mean() == pytest.approx(x, abs=3)
    assert gallery.canvas.y + rows.mean() == pytest.approx(y, abs=3)
    gallery.editor.messages.recent.clear()
    gallery.wait_until(lambda: gallery.frame() == math.inf)


def test_filtering_choosing_a_seed_and_filming(gallery):
    gallery.click("##search")
    gallery.type("pond")
    assert not find_widget(gallery.widgets, RAREST)
    gallery.click("xs8_6996", "##seed")
    seed = gallery.editor.finds.listing.choice.found.seeds[1]
    gallery.click(seed)
    assert [tab.title for tab in gallery.editor.tabs] == [f"Soup {seed}"]
    gallery.click("Soup")
    assert gallery.generation == 0
    gallery.click("Film...")
    assert gallery.dialog_title == "Record the shot"


def test_an_unsettled_soup_opens(gallery):
    listing = gallery.editor.finds.listing
    listing.update(replace(listing.haul, unsettled=SeedSet([SeedRange("k_a", 7, 9)])))
    gallery.click("#unsettled", "k_a8")
    assert (gallery.tab.title, gallery.generation) == ("Soup k_a8", 0)


def test_only_the_rows_in_view_are_drawn_even_if_their_apgcodes_are_damaged(gallery):
    listing = gallery.editor.finds.listing
    block = listing.haul.objects[0]
    many = [replace(block, apgcode=f"xs1_{number}", name=None) for number in range(30_000)]
    listing.update(replace(listing.haul, objects=tuple(many)))
    gallery.wait_until(lambda: gallery.frame() == math.inf)
    assert 2 < sum("xs1_" in label for label in gallery.widgets) < 20


def test_the_form_starts_a_search_and_stop_saves_it(new_driver):
    glife.search(1, seed="k_a")  # The driver would not wait for numba to compile its loops.
    ui = new_driver(engine="numpy")
    ui.click("Universe", "Soup Search", "new-search")
    assert_fits(ui)
    ui.keys("Ctrl+P")
    ui.type("new search")
    ui.keys("Enter")
    ui.type("1e12")
    ui.keys("Enter")
    finds = ui.editor.finds
    ui.wait_until(lambda: finds.listing.rows)
    ui.click("Stop")
    ui.position_of_widget("Continue...")
    assert glife.read_haul("search-1.json") == finds.listing.haul
