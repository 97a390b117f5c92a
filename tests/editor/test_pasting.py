"""A paste comes from a tab, a file or the gallery, is lined up, and stays selected once placed."""

from dataclasses import replace

import numpy as np
import pytest

import glife
from glife import Pattern, Rect
from glife.api import pattern_of
from glife.editor.commands import sharing
from glife.sharing.client import Client
from glife.sharing.listening import ListenConfig
from glife.system import run_to_end
from tests.editor.driver import EditorDriver
from tests.sharing.network import wait_until
from tests.states.samples import SPARK, TRACK
from tests.support import GLIDER, blinker_field, evolved, noise, write_files, zipped

UNDER = Pattern.from_cells([(0, 0), (1, 0)])  # A glider at the origin has only the second.
SOUP = noise(Rect(0, 0, 9, 7), 2)
CRITTERS = "M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0"


def now(driver):
    return pattern_of(driver.editor.tab.engine.save())


def paste_a_glider(driver, *, keep=False):
    """Paste a glider with its corner at the origin."""
    driver.text = GLIDER.to_text()
    driver.do("paste")
    driver.point(1, 1)
    driver.editor.tab.press(keep=keep)


# The placed paste.


@pytest.mark.parametrize(
    ("mode", "own", "beneath"),
    [("or", GLIDER, UNDER), ("copy", GLIDER, Pattern()), ("xor", GLIDER - UNDER, UNDER - GLIDER)],
)
def test_a_placed_paste_moves_without_the_cells_beneath(driver, mode, own, beneath):
    driver.open(UNDER)
    driver.do(f"paste-{mode}")
    paste_a_glider(driver)
    assert driver.editor.tab.selection.rect == GLIDER.bounds
    driver.do("nudge-down", "undo", "undo")
    assert (driver.cells, driver.editor.tab.selection.rect) == (UNDER, None)
    driver.do("redo", *["nudge-down"] * 4)
    assert (driver.cells, driver.errors) == (own.moved(0, 4) | beneath, [])


def test_the_last_of_several_copies_is_selected(driver):
    paste_a_glider(driver, keep=True)
    driver.point(2, 1)
    driver.editor.tab.press(keep=True)
    driver.do("cancel", *["nudge-right"] * 4)
    assert driver.cells == GLIDER | GLIDER.moved(5, 0)
    driver.do("cancel")
    assert driver.editor.tab.selection.rect is None


def test_a_paste_does_not_stop_the_run_and_floats_again_at_its_generation(driver):
    driver.open(UNDER)
    driver.do("run")
    paste_a_glider(driver)
    assert driver.editor.tab.session.running
    driver.go_to(5)
    driver.do("reset", "nudge-down")
    assert driver.cells == GLIDER.moved(0, 1) | UNDER


def test_a_placed_spaceship_takes_its_rectangle_along_as_it_advances(driver):
    paste_a_glider(driver)
    driver.do(*["advance-inside"] * 8)
    assert driver.editor.tab.selection.rect == GLIDER.bounds.moved(2, 2)


def test_the_pencil_draws_on_after_a_paste(driver):
    paste_a_glider(driver)
    driver.click(9, 9)
    driver.click(0, 0)
    driver.do("nudge-left")
    moved = (GLIDER | Pattern.from_cells([(0, 0)])).moved(-1, 0)
    assert driver.cells == moved | Pattern.from_cells([(9, 9)])


@pytest.mark.parametrize(("pointer", "corner"), [((7, 3), (8, 2)), (None, (1, -1))])
def test_enter_places_a_paste_where_it_is_shown(driver, pointer, corner):
    driver.text = GLIDER.to_text()
    driver.point(7, 3)
    if pointer is None:
        driver.editor.tab.controller.move_pointer(None)
    assert not driver.actions.enabled("place-paste")
    driver.do("paste", "nudge-right", "nudge-right", "flip-x", "place-paste")
    assert driver.cells == GLIDER.flipped("x").moved(*corner)
    assert driver.editor.tab.selection.floating is None


@pytest.mark.parametrize("paster", [0, 1], ids=["host", "guest"])
def test_a_paste_floats_and_wraps_at_a_shared_board(tmp_path, paster):
    with EditorDriver(tmp_path / "host") as host, EditorDriver(tmp_path / "guest") as guest:
        host.open(replace(UNDER, topology="T6,8"))
        sharing.share(host.editor, ListenConfig(), "Host")
        run_to_end(sharing.iter_enter_session(guest.editor, Client(host.text, "Guest")))
        driver = (host, guest)[paster]

        def agree_on(cells):
            peer = guest.editor.tab.session.peer
            wait_until(
                lambda: peer.requests_done and host.cells == guest.cells == cells, host, guest
            )
            driver.editor.tick(0, 0.01)

        across = Pattern.from_cells([(2, 0), (-3, 1), (1, 2), (2, 2), (-3, 2)])
        agree_on(UNDER)
        paste_a_glider(driver)
        agree_on(GLIDER | UNDER)
        for action, cells, rect in [
            ("undo", Pattern(), None),
            ("redo", GLIDER, GLIDER.bounds),
            ("nudge-right", across, (1, 0, 3, 3)),
            ("undo", GLIDER, GLIDER.bounds),
            ("nudge-left", GLIDER.moved(-1, 0), (-1, 0, 3, 3)),
        ]:
            driver.do(action)
            agree_on(cells | UNDER)
            assert driver.editor.tab.selection.rect == rect


# Taking back an advance.


@pytest.mark.parametrize("placed_after", [0, 3, 7, 10], ids=lambda count: f"placed after {count}")
@pytest.mark.parametrize("rule", ["B3/S23", "B2/S34H", "B3/S23|B36/S23", CRITTERS, "345/2/4"])
def test_an_advance_is_taken_back_in_its_lane_after_nudges_and_turns(driver, rule, placed_after):
    period = 2 if rule == CRITTERS or "|" in rule else 1
    soup = replace(SOUP, rule=rule)
    driver.open(Pattern(rule=rule))
    driver.text = soup.to_text()
    driver.point(0, 0)
    moves = ["advance-inside"] * 2 + ["turn-right", "nudge-up", "advance-inside", "flip-x"]
    moves += ["nudge-left", "turn-right"]
    actions = [*moves, *["undo-advance"] * 3]
    actions.insert(placed_after, "place-paste")
    driver.do("paste", *actions)
    assert not driver.actions.enabled("undo-advance")
    first = now(driver)
    assert first.population == soup.population

    driver.do("select-all", "clear", "paste", *moves[:placed_after], "place-paste")
    driver.do(*moves[placed_after:])
    assert (now(driver), driver.errors) == (evolved(first, 3 * period), [])


def test_taking_back_an_advance_is_an_edit_that_undo_reverses(driver):
    driver.open(GLIDER)
    driver.do("select-all", "advance-inside", "advance-inside", "nudge-up", "undo-advance", "undo")
    assert driver.cells == evolved(GLIDER, 2).moved(0, -1)
    driver.do("undo-advance", "undo-advance")
    assert driver.cells == GLIDER.moved(0, -1)


def test_a_selection_that_died_out_is_brought_back(driver):
    driver.open(UNDER)
    driver.do("select-all", "advance-inside", "nudge-down", "flip-x", "undo-advance")
    assert driver.cells == UNDER.moved(0, 1)


def test_taking_back_an_advance_never_loses_a_later_drawing(driver):
    driver.open(GLIDER)
    driver.do("select-all", "advance-inside")
    driver.click(1, 1)
    drawn = driver.cells
    driver.do("undo-advance")
    assert (driver.cells, "has been edited" in driver.errors[0]) == (drawn, True)
    driver.do("undo", "undo-advance")
    assert driver.cells == GLIDER


# Rules whose even and odd generations differ.


@pytest.mark.parametrize("through_text", [False, True])
@pytest.mark.parametrize(("copied_at", "pasted_at"), [(0, 1), (1, 2**60), (1, 3)])
@pytest.mark.parametrize(
    "rule", ["B3/S23|B36/S125", "B026/S1", "23/3/3|125/36/3", "R2,C2,S5-9,B6-8|R2,C2,S4-9,B7-8"]
)
def test_a_paste_keeps_its_behaviour_in_a_generation_of_the_other_parity(
    driver, rule, copied_at, pasted_at, through_text
):
    soup = replace(SOUP, rule=rule, generation=copied_at)
    driver.open(soup)
    driver.do("select-all", "copy")
    driver.text += "\n" * through_text  # With that, the editor does not take it for its own copy.
    driver.open(Pattern(rule=rule, generation=pasted_at))
    driver.do("paste", "advance-inside", "place-paste")
    expected = evolved(soup, 2 + (copied_at - pasted_at) % 2)
    assert now(driver).normalised() == expected.normalised()


def test_the_correction_for_parity_can_be_turned_off(driver):
    driver.open(Pattern(rule="B3/S23|B36/S125", generation=1))
    driver.text = replace(SOUP, rule="B3/S23|B36/S125").to_text()
    driver.do("keep-aligned", "paste", "place-paste")
    assert driver.cells.normalised() == SOUP.normalised()


# Files.


@pytest.fixture
def files(own_home, scratch):
    GLIDER.save("glider.mc")
    contents = {
        "cut.rle": "x = 3, y = 9\n3o$3o$o",
        "lib/Spark.rule": SPARK,
        "pack.zip": zipped({"ship.rle": GLIDER.to_text(), "track.rle": TRACK, "S.rule": SPARK}),
    }
    write_files(scratch, contents)
    return scratch


def paste_file(driver, path):
    driver.do("paste-file")
    driver.choose(path)


def test_a_file_is_pasted_into_the_document(driver, files):
    driver.open(UNDER.moved(9, 9))
    paste_file(driver, files / "glider.mc")
    driver.click(1, 1)
    assert (driver.cells, driver.actions.label("undo")) == (
        GLIDER | UNDER.moved(9, 9),
        "Undo Paste",
    )


def test_a_truncated_file_is_pasted_only_after_asking(driver, files):
    paste_file(driver, files / "cut.rle")
    driver.answer("Paste Anyway")
    driver.do("place-paste")
    assert driver.cells.population == 7


def test_a_zips_pattern_is_chosen_and_brings_its_rule(driver, files):
    paste_file(driver, files / "pack.zip")
    choice = driver.dialog
    driver.editor.dialogs.answer(lambda: choice.on_chosen("track.rle"))
    driver.wait()
    driver.do("adopt-rule", "place-paste")
    track = glife.load(files / "pack.zip/track.rle")
    assert (now(driver).normalised(), now(driver).rule) == (track.normalised(), track.rule)


def test_a_rule_file_changes_the_rule_and_a_missing_file_says_so(driver, files):
    paste_file(driver, files / "lib/Spark.rule")
    assert (str(driver.editor.tab.engine.rule), driver.errors) == ("Spark", [])
    paste_file(driver, files / "gone.rle")
    assert (len(driver.errors), driver.editor.tab.selection.floating) == (1, None)


# Tabs.


def copy_to_a_new_tab(driver, pattern, *, close):
    driver.open(pattern)
    source = driver.editor.tab
    driver.do("select-all", "copy")
    driver.editor.open_tab()
    if close:
        driver.editor.close_tab(source)
    driver.do("step", "paste", "adopt-rule", "place-paste")
    assert (driver.dialog, driver.errors) == (None, [])
    return now(driver)


@pytest.mark.parametrize("close", [False, True], ids=["hidden", "closed"])
@pytest.mark.parametrize("kind", ["multistate", "rule file", "hexagonal"])
def test_a_copy_is_exact_in_a_tab_with_another_rule_and_generation(driver, files, kind, close):
    pattern = {
        "multistate": Pattern.from_states(np.arange(200).reshape(10, 20), "345/2/200"),
        "rule file": glife.load(files / "pack.zip/track.rle"),
        "hexagonal": replace(SOUP, rule="B2o/S2m34H"),
    }[kind]
    pasted = copy_to_a_new_tab(driver, replace(pattern, generation=2**60), close=close)
    assert (pasted.normalised(), pasted.rule) == (pattern.normalised(), pattern.rule)


def test_text_that_names_the_rule_file_of_another_tab_is_pasted(driver, files):
    driver.open(glife.load(files / "pack.zip/track.rle"))
    driver.editor.open_tab()
    driver.text = TRACK
    driver.do("paste", "adopt-rule")
    assert (str(driver.editor.tab.engine.rule), driver.errors) == ("Spark", [])


def test_a_giant_copy_outlives_its_engine(tmp_path, device):
    giant = blinker_field(20)
    with EditorDriver(tmp_path, device) as driver:
        assert copy_to_a_new_tab(driver, giant, close=True).normalised() == giant.normalised()
        driver.do("paste")
        assert driver.editor.tab.selection.floating.pattern.cells.root.retained_bytes is None
