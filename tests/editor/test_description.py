"""An edited pattern credits its source, and does not take its name, discoverer or period."""

from dataclasses import replace

import pytest

import glife
from glife.core import Metadata
from glife.editor.description import Description
from glife.sources.gallery import shipped_entries
from tests.support import GLIDER

CREDIT = "Based on Gosper glider gun, by Bill Gosper, 1970"


def test_an_edit_replaces_the_description_by_a_credit_and_undo_brings_it_back(driver, tmp_path):
    driver.open("gosper-glider-gun")
    document = driver.editor.tab.document
    original = document.metadata
    driver.do("step", "make-this-the-start")
    assert (document.metadata, document.title) == (original, "Gosper glider gun")
    driver.click(-9, -9)
    assert document.title == "Untitled (from Gosper glider gun)"
    driver.do("make-this-the-start", "save-as")
    assert driver.dialog.name == "untitled.rle"
    driver.choose(tmp_path / "a.rle")
    saved = glife.load(tmp_path / "a.rle")
    assert (saved.name, saved.author, saved.comments[0]) == ("", "", CREDIT)
    assert "Period: 30" not in saved.comments
    driver.do("undo", "undo")
    assert document.metadata == original


def test_the_credit_is_given_once_however_often_the_file_is_edited(driver, tmp_path):
    glife.load("gosper-glider-gun").save(path := tmp_path / "a.rle")
    descriptions = []
    for x in (-9, -8):
        driver.open(path)
        driver.click(x, -9)
        driver.do("save")
        descriptions.append(driver.editor.tab.document.metadata)
    assert (descriptions[0].comments[0], descriptions[0]) == (CREDIT, descriptions[1])


def test_the_unedited_start_is_saved_under_its_own_name(driver):
    driver.open("gosper-glider-gun")
    driver.do("step")
    driver.click(-9, -9)
    assert driver.editor.tab.document.starting_state()[1].metadata.author == "Bill Gosper, 1970"


def test_the_users_own_description_survives_though_it_reads_like_a_discovery(driver, tmp_path):
    mine = Metadata("Glider", "Me, 2026", ("Period: 60", "https://conwaylife.com/forums"))
    driver.open("gosper-glider-gun")
    driver.click(-9, -9)
    driver.editor.tab.document.set_metadata(mine)
    driver.do("save")
    driver.choose(tmp_path / "a.rle")
    driver.open(tmp_path / "a.rle")
    driver.click(-8, -9)
    assert driver.editor.tab.document.metadata == mine


def test_what_the_user_changed_before_an_edit_stays_and_the_rest_goes(driver):
    driver.open("gosper-glider-gun")
    document = driver.editor.tab.document
    comments = *document.metadata.comments, "For Tuesday's class"
    document.set_metadata(document.metadata._replace(name="Mine", comments=comments))
    driver.click(-9, -9)
    name, author, comments = document.metadata
    assert (name, author, comments[:2]) == ("Mine", "", (CREDIT, "For Tuesday's class"))


@pytest.mark.parametrize(
    ("metadata", "is_kept"),
    [
        (Metadata("Mine", "Me", ("Keep me",)), True),
        (Metadata("Mine", "", ("A period 30 gun, built by me in 2026",)), True),
        (Metadata("Gosper glider gun", "Bill Gosper"), False),
        (Metadata("A", "", ("www.conwaylife.com/wiki/A", "[[ ZOOM 4 ]]")), False),
        (Metadata("Soup 1", "", ("soup:8x8 --density 0.5 --seed 1",)), False),
        (Metadata("Blinker", "", ("xp2_7",)), False),
    ],
)
def test_a_file_is_the_users_own_unless_it_reads_as_published(metadata, is_kept):
    edited = Description.of_opened(metadata).after_edit
    assert (edited == metadata, bool(edited.name)) == (is_kept, is_kept)
    assert set(metadata.comments) <= set(edited.comments)


def test_every_gallery_pattern_reads_as_published():
    for entry in shipped_entries():
        lines = entry.path.read_text("utf-8").splitlines() if entry.path.suffix != ".gz" else []
        comments = tuple(line[3:] for line in lines if line.startswith("#C "))
        assert not lines or Description.of_opened(Metadata(comments=comments)).source, entry.name


def test_a_copy_of_an_edited_pattern_has_no_borrowed_name(driver):
    driver.open(replace(GLIDER, name="Glider", author="Richard Guy, 1969"))
    driver.click(9, 9)
    driver.do("select-all", "copy")
    assert ("#N" in driver.text, "#O" in driver.text) == (False, False)


def test_a_renamed_pattern_still_credits_its_discoverer_after_reopening(driver, tmp_path):
    driver.open("gosper-glider-gun")
    document = driver.editor.tab.document
    document.set_metadata(document.metadata._replace(name="Lesson 1"))
    driver.do("save")
    driver.choose(tmp_path / "a.rle")
    driver.open(tmp_path / "a.rle")
    driver.click(50, 50)
    name, author, comments = driver.editor.tab.document.metadata
    assert (name, author) == ("Lesson 1", "")
    assert comments[0].startswith("Based on Gosper glider gun, by Bill Gosper")
