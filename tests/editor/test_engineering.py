"""Tools for building and teaching: nudging, phasing, the ghost, scripts, previews and themes."""

from dataclasses import replace

import numpy as np
import pytest

import glife
from glife import Pattern, Rect
from glife.core import Metadata
from glife.editor.commands import labels, view
from glife.engine.preview import preview_step
from glife.render import THEMES, Camera, find_theme
from glife.system.files import home_folder
from glife.ui.context import ThrottledValue
from tests.editor.driver import EditorDriver
from tests.support import GLIDER, evolved, noise

BLOCK = Pattern.parse("2o$2o!")
BLINKER = Pattern.parse("3o!").moved(20, 0)


def run(driver, seconds):
    for _ in range(round(seconds * 16)):
        driver.editor.tick(1 / 16, 1)


def test_a_selection_advances_alone_and_keeps_hold_of_its_cells(driver):
    driver.open(GLIDER | BLINKER)
    driver.drag("select", (0, 0), (2, 2))
    driver.do(*["advance-inside"] * 9)
    assert (driver.cells, driver.editor.tab.engine.generation) == (evolved(GLIDER, 9) | BLINKER, 0)
    assert driver.editor.tab.selection.population == 5
    driver.do("advance-outside")
    assert driver.cells == evolved(GLIDER, 9) | evolved(BLINKER, 1)
    assert driver.actions.label("undo") == "Undo Advance Outside the Selection"


def test_with_nothing_selected_advancing_outside_is_a_step(driver):
    driver.open(GLIDER)
    driver.do("advance-inside", "nudge-left", "advance-outside")
    assert (driver.cells, driver.editor.tab.engine.generation) == (evolved(GLIDER, 1), 1)


def test_a_large_part_advances_on_an_engine_of_its_own(tmp_path, device):
    with EditorDriver(tmp_path, device) as driver:
        driver.open((soup := noise(Rect(30, 0, 400, 40), 1)) | GLIDER)
        driver.drag("select", (0, 0), (5, 5))
        driver.do("advance-outside")
        assert driver.cells == evolved(soup, 1) | GLIDER


def test_a_nudged_selection_passes_over_other_cells_and_leaves_them(driver):
    driver.open(GLIDER | BLOCK.moved(5, 1))
    driver.drag("select", (-1, -1), (3, 3))
    for distance in range(1, 12):
        driver.do("nudge-right")
        assert driver.cells == GLIDER.moved(distance, 0) | BLOCK.moved(5, 1)


def test_undo_and_redo_take_the_selection_with_its_cells(driver):
    driver.open(BLOCK | BLOCK.moved(0, 3))
    driver.drag("select", (0, 0), (1, 1))
    driver.do("nudge-down", "nudge-down", "nudge-down", "undo", "undo", "redo", "nudge-right")
    assert driver.cells == BLOCK.moved(1, 2) | BLOCK.moved(0, 3)
    driver.drag("select", (1, 2), (9, 9))
    driver.do("undo")
    assert driver.editor.tab.selection.rect == Rect(1, 2, 2, 2)


@pytest.mark.parametrize("text", ["rule = B36/S23\n3o!", "rule = 345/2/4\n2AB$3A!"])
def test_a_paste_that_was_advanced_still_offers_its_rule(driver, text):
    driver.text = f"x = 3, y = 2, {text}"
    driver.do("paste", "advance-inside", "adopt-rule")
    assert driver.editor.tab.engine.rule == Pattern.parse(driver.text).rule


def test_a_shot_cannot_begin_before_a_new_start(driver):
    driver.do("add-keyframe", "step", "add-keyframe", "make-this-the-start", "record-shot")
    assert (driver.dialog, "before the start, generation 1" in driver.errors[0]) == (None, True)


def test_a_nudge_keeps_states_and_is_refused_at_a_boards_edge(driver):
    wire = Pattern.from_states([[1, 2, 3]], "WireWorld", -4, 0)
    driver.open(replace(wire, topology="P10,10"))
    driver.drag("select", (-4, 0), (-2, 0))
    driver.do("nudge-left", "nudge-left")
    assert driver.editor.tab.engine.save().states(Rect(-5, 0, 4, 1)).tolist() == [[1, 2, 3, 0]]
    assert "off the board" in driver.errors[0]


def test_a_floating_paste_is_nudged_and_phased_before_it_is_put_down(driver):
    driver.open(BLINKER)
    driver.text = GLIDER.to_text()
    driver.do("paste", *["advance-inside"] * 6, "nudge-up", "nudge-up", "nudge-left")
    assert driver.cells == BLINKER
    driver.click(1, 1)
    assert driver.cells == BLINKER | evolved(GLIDER, 6).moved(-1, -2)


def test_a_paste_that_cannot_advance_stays_as_it_is(driver):
    driver.open(BLOCK)
    driver.text = "o!"
    driver.do("paste", "advance-inside")
    assert "would die out" in driver.errors[0]
    assert driver.editor.tab.selection.floating.pattern.population == 1


def test_a_ghost_stays_as_it_was_pinned(driver):
    driver.open(GLIDER)
    driver.do("step", "pin-ghost", "step", "select-all", "clear")
    ghost = driver.editor.tab.ghost
    assert (Pattern(ghost.cells), ghost.generation) == (evolved(GLIDER, 1), 1)
    driver.do("clear-ghost")
    assert driver.editor.tab.ghost is None


def test_a_new_start_is_where_reset_goes_and_undo_brings_the_past_back(driver, tmp_path):
    driver.open(GLIDER)
    assert not driver.actions.enabled("make-this-the-start")
    driver.go_to(10)
    driver.do("make-this-the-start", "step", "step", "reset")
    assert (driver.editor.tab.engine.generation, driver.actions.enabled("step-back")) == (10, False)
    assert Pattern(driver.editor.tab.document.starting_state()[1].cells) == evolved(GLIDER, 10)
    driver.do(*["undo"] * 4, "reset")
    assert (driver.editor.tab.engine.generation, driver.cells) == (0, GLIDER)


def test_a_description_is_unsaved_work_until_it_is_saved_as_text(driver, tmp_path):
    GLIDER.save(file := tmp_path / "a.rle")
    driver.open(file)
    document = driver.editor.tab.document
    document.set_metadata(label := Metadata("Mine", "Me", ("x = 1, y = 1", "o!", "caf\xe9")))
    assert document.unsaved
    driver.editor.tab.autosave(now=True)
    driver.do("save")
    saved = glife.load(file)
    assert (saved, saved.name, saved.author, saved.comments) == (GLIDER, *label)
    assert not document.unsaved
    driver.do("undo")
    assert (document.unsaved, document.metadata.author) == (True, "")


def test_labels_and_a_description_survive_a_crash(tmp_path):
    with EditorDriver(tmp_path) as driver:
        driver.open(GLIDER)
        labels.add_label(driver.editor.tab, "Here", (3, 4))
        driver.editor.tab.document.set_metadata(Metadata("Mine"))
        added = driver.editor.tab.document.shot.labels
    with EditorDriver(tmp_path) as driver:
        (orphan,) = driver.editor.tab.recovery.find_orphans()
        found = orphan.read()
        orphan.release(discard=True)
    assert (found.shot.labels, found.pattern.metadata.name) == (added, "Mine")


def test_the_selections_cells_are_counted(driver):
    driver.open(soup := noise(Rect(-9, -9, 30, 30), 1))
    for corner in ((5, 7), (40, 40), (-11, -11)):
        driver.do("deselect")
        driver.drag("select", (-12, -12), corner)
        selection = driver.editor.tab.selection
        assert selection.population == soup.clipped(selection.rect).population


def test_a_costly_value_is_recomputed_only_after_a_delay(monkeypatch):
    clock, figure = [0.0], ThrottledValue()
    monkeypatch.setattr("glife.ui.context.time.monotonic", lambda: clock[0])

    def dear():
        clock[0] += 1
        return clock[0]

    assert [figure.get(subject, dear) for subject in "ab"] == [1, 1]
    clock[0] += figure.refresh_in
    assert (figure.get("b", dear), figure.refresh_in) == (11, None)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("x = 3, y = 3, rule = B36/S23:T20,20\nbo$2bo$3o!", "B36/S23"),
        ("https://catagolue.hatsya.com/object/xq4_153/b38s23", "B38/S23"),
    ],
)
def test_the_clipboard_opens_with_its_rule(driver, text, rule):
    driver.click(0, 0)
    driver.text = text
    driver.do("open-clipboard")
    engine = driver.editor.tab.engine
    assert (str(engine.rule), engine.population, engine.topology.bounded) == (rule, 5, ":T" in text)


def test_a_bad_clipboard_opens_nothing(driver):
    driver.open(GLIDER)
    driver.do("open-clipboard")
    assert (driver.cells, "clipboard is empty" in driver.errors[0]) == (GLIDER, True)


def test_a_paste_offers_its_rule_and_then_keeps_its_states(driver):
    driver.text = "x = 3, y = 1, rule = WireWorld\nABC!"
    driver.do("paste")
    assert driver.actions.label("adopt-rule") == "Change the Rule to WireWorld"
    driver.do("adopt-rule")
    assert not driver.actions.enabled("adopt-rule")
    driver.click(1, 0)
    assert driver.editor.tab.engine.save().states(Rect(0, 0, 3, 1)).tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    "address",
    [
        "https://catagolue.hatsya.com/object/xq4_153/b36s23",
        "https://catagolue.hatsya.com/object?apgcode=xq4_153&rule=b36s23",
        "catagolue.appspot.com/object/xq4_153/b36s23/?a=1#top",
    ],
)
def test_a_catagolue_address_is_a_source(address):
    pattern = glife.load(address)
    assert (str(pattern.rule), pattern.population) == ("B36/S23", 5)


def test_another_address_is_not_fetched():
    with pytest.raises(glife.InputError, match="fetches nothing"):
        glife.load("https://example.invalid/glider.rle")


def test_a_viewer_script_sets_the_view_and_the_speed_and_stops_the_run(driver):
    words = '[[ X 9 Y -1 Z 6 GPS 20 AUTOSTART STOP 30 TRACK 1/2 0 LABEL 9 0 6 "Hi" WOBBLE ]]'
    driver.open(replace(GLIDER, comments=(words,)))
    editor = driver.editor
    assert (editor.tab.viewport.camera, editor.tab.pace.speed) == (Camera(10, 0, 6), 20)
    assert [label.text for label in labels.place_labels(editor.tab, (800, 600))] == ["Hi"]
    assert editor.messages.recent[-1].text.endswith("script: WOBBLE")
    run(driver, 3)
    assert (
        editor.tab.engine.generation,
        editor.tab.session.running,
        editor.tab.viewport.camera.x,
    ) == (30, False, 25)
    driver.do("run")
    run(driver, 1)
    assert editor.tab.engine.generation > 45


def test_a_viewer_scripts_loop_goes_round_until_it_is_not_obeyed(driver):
    driver.open(replace(GLIDER, comments=("[[ GPS 16 LOOP 8 AUTOSTART ]]",)))
    seen = [run(driver, 1 / 16) or driver.editor.tab.engine.generation for _ in range(30)]
    assert (set(seen), driver.editor.tab.session.running) == (set(range(8)), True)
    driver.do("viewer-script")
    run(driver, 1)
    assert driver.editor.tab.engine.generation >= 15


@pytest.mark.parametrize(
    "board", ["", ":T9,7", ":K9*,7", ":C9,7", ":S8", ":T9+2,7", ":P9,7", ":T0,7"]
)
@pytest.mark.parametrize("rect", [Rect(-9, -9, 20, 20), Rect(-4, -3, 3, 2)])
def test_the_step_preview_is_what_the_next_generation_brings(driver, board, rect):
    pattern = replace(noise(Rect(-4, -3, 8, 7), 3), topology=board[1:] or glife.Topology())
    driver.open(pattern)
    found, later = preview_step(driver.editor.tab.engine, rect), evolved(pattern, 1)
    assert np.array_equal(found.born, (later - pattern).to_array(found.rect))
    assert np.array_equal(found.dying, (pattern - later).to_array(found.rect))
    lives = (found.neighbours == 3) | (found.neighbours == 2) & (found.alive == 1)
    assert np.array_equal(lives, later.to_array(found.rect))


@pytest.mark.parametrize(
    ("rule", "count"), [("B3/S23", 8), ("B2/S34H", 6), ("B2/S1V", 4), ("23/3/4", 8)]
)
def test_only_a_rules_own_neighbours_are_counted(driver, rule, count):
    driver.open(replace(Pattern.from_array(np.ones((3, 3))), rule=rule))
    assert preview_step(driver.editor.tab.engine, Rect(1, 1, 1, 1)).neighbours.tolist() == [[count]]


def test_display_options_toggle_and_escape_ends_presenting(driver):
    editor = driver.editor
    driver.do("step-preview", "log-scale", "presentation-mode")
    assert (
        editor.appearance.step_preview_shown,
        editor.settings.log_scale,
        editor.appearance.presenting,
    ) == (True,) * 3
    driver.do("cancel")
    assert not editor.appearance.full_screen
    driver.do("full-screen")
    assert (editor.appearance.full_screen, editor.appearance.presenting) == (True, False)


def test_the_exposure_starts_from_the_automatic_one(driver):
    look = driver.editor.appearance
    look.last_auto_exposure = 3
    driver.do("brighter", "brighter", "brighter", "darker")
    assert look.exposure == pytest.approx(6)
    driver.do("auto-exposure")
    assert look.exposure is None


def test_an_edited_theme_is_saved_and_found_again(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("GLIFE_HOME", str(tmp_path))
    with EditorDriver(home_folder()) as driver:
        driver.do("edit-theme")
        file = driver.editor.appearance.save_theme(
            replace(THEMES["ember"], accent="#123456"), "My Fire"
        )
        driver.do("theme-mono", "next-theme")
    with EditorDriver(home_folder()) as driver:
        assert driver.editor.appearance.theme == find_theme("MY-FIRE")
        assert driver.editor.appearance.theme.accent == "#123456"
    file.rename(moved := tmp_path / "Fire.toml")
    with EditorDriver(home_folder()) as driver:
        assert "there is no theme 'my-fire'" in caplog.text
        driver.do("open-theme")
        driver.choose(moved)
        assert driver.editor.settings.theme == str(moved)


def test_an_edited_theme_asks_before_it_replaces_another(driver, tmp_path, monkeypatch):
    monkeypatch.setenv("GLIFE_HOME", str(tmp_path))
    view.save_theme(driver.editor, replace(THEMES["ember"], name="mine", accent="#111111"))
    driver.do("theme-mono")
    view.save_theme(driver.editor, replace(THEMES["ember"], name="mine", accent="#222222"))
    assert find_theme("mine").accent == "#111111"
    driver.answer("Replace")
    assert find_theme("mine").accent == "#222222"


@pytest.mark.parametrize("name", ["ember", "../up", ""])
def test_a_themes_name_is_checked(driver, name):
    with pytest.raises(glife.InputError, match="name"):
        driver.editor.appearance.save_theme(THEMES["ember"], name)


def test_a_keyframe_has_a_speed_or_a_generation_and_its_script_has_the_labels(driver, tmp_path):
    driver.open(GLIDER)
    board = driver.storyboard
    for generation in (0, 30, 90):
        driver.go_to(generation)
        driver.do("add-keyframe")
    board.set_timing(1, by_speed=True)
    assert (board.generations, board.keyframes[1].speed) == ([0, 30, 90], 10)
    board.change_keyframe(1, speed=1000.0)
    driver.do("preview-shot")
    assert "cannot go back" in driver.errors[0]
    board.change_keyframe(1, speed=10.0)
    board.remove_keyframe(0)
    assert board.generations == [30, 90]
    driver.do("select-all", "add-label")
    labels.add_label(driver.editor.tab, "Glider \u6ed1", driver.dialog.cell)
    assert "font lacks \u6ed1" in driver.editor.messages.recent[-1].text
    driver.do("save-script")
    driver.choose(script := tmp_path / "shot.toml")
    assert 'text = "Glider \u6ed1"' in script.read_text("utf-8")
    assert not driver.editor.tab.document.has_unsaved_shot


def test_the_gallery_opens_on_the_simplest():
    assert [entry.name for entry in glife.gallery()[:3]] == ["block", "blinker", "glider"]
