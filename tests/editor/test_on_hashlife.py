"""The editor on HashLife: huge patterns, high speeds, and billions of generations of history."""

import shutil

import pytest

import glife
from glife import Pattern, Rect, Rule, Topology
from glife.api import pattern_of
from glife.core.limits import parse_whole_number
from glife.editor.commands import opening
from glife.engine import selection_of
from glife.engine.speed import SpeedController
from glife.render import Camera
from tests.editor.driver import EditorDriver
from tests.editor.test_files import STORED
from tests.support import GLIDER, blinker_field

BLOCK = Pattern.parse("2o$2o!")
HUGE_PATTERN = blinker_field(30)
HOLE = Rect(-(2**20), 1 - 2**20, 2**21, 2**21)


@pytest.fixture
def driver(tmp_path, device):
    with EditorDriver(tmp_path / "home", device) as made:
        yield made


def now(driver):
    return pattern_of(driver.editor.tab.engine.save())


def recover(driver):
    opening.offer_recovery(driver.editor, driver.editor.tab.recovery.find_orphans())
    driver.answer("Recover")
    return now(driver), driver.editor.tab.engine.generation


def test_steps_back_scrubbing_and_undo_cross_hashlife_jumps(driver):
    driver.open("acorn")
    driver.go_to(2**30)
    assert driver.editor.tab.engine.info.name == "hashlife"
    driver.click(5000, 0)
    edited, acorn = now(driver), glife.load("acorn")
    driver.go_to(2**40)
    driver.do("step-back")
    assert now(driver) == acorn.advanced(2**40 - 1)
    driver.go_to(123_456_789)
    assert now(driver) == acorn.advanced(123_456_789)
    driver.do("undo", "undo", "undo")
    assert (now(driver), edited.population, driver.errors) == (edited, 634, [])


def edit_a_huge_pattern(driver):
    driver.open(HUGE_PATTERN)
    driver.go_to(10**12)
    driver.editor.tab.selection.select(HOLE)
    driver.do("clear")
    driver.drag("pencil", (0, 0), (1, 0), (1, 1), (0, 1))
    driver.go_to(10**15)


def test_a_huge_pattern_is_edited_recovered_saved_and_undone_as_a_tree(tmp_path, device):
    expected = HUGE_PATTERN - HUGE_PATTERN.clipped(HOLE) | BLOCK
    with EditorDriver(tmp_path, device) as first:
        edit_a_huge_pattern(first)
        assert now(first) == expected
    with EditorDriver(tmp_path, device) as driver:
        assert recover(driver) == (expected, 10**15)
        driver.do("save")
        assert driver.dialog.name.endswith(".mc")
        driver.choose(tmp_path / "giant.mc")
        driver.do("reset")
        assert (now(driver), driver.errors) == (HUGE_PATTERN, [])
    assert glife.load(tmp_path / "giant.mc") == expected


def test_what_version_2_stored_still_opens(tmp_path, device):
    (tmp_path / "recovery").mkdir()
    shutil.copy(STORED / "recovery-2.npz", tmp_path / "recovery")
    with EditorDriver(tmp_path, device) as driver:
        assert recover(driver) == (HUGE_PATTERN - HUGE_PATTERN.clipped(HOLE) | BLOCK, 10**15)


@pytest.mark.parametrize("mode", ["or", "copy", "xor"])
def test_a_huge_pattern_is_pasted_turned_and_put_on_a_board_and_each_is_undone(driver, mode):
    driver.open(HUGE_PATTERN)
    driver.do("select-all", "copy", f"paste-{mode}")
    driver.editor.tab.document.save_points.record(
        None, driver.editor.tab.document.timeline.position
    )
    driver.open(GLIDER.moved(2**35, 0))
    states = [now(driver)]
    driver.do("paste")
    driver.click(0, 0)
    assert now(driver).population == HUGE_PATTERN.population + 5
    states.append(now(driver))
    driver.do("select-all", "flip-y")
    states.append(now(driver))
    with driver.editor.tab.document.undo_step("Change Board"):
        driver.editor.tab.document.reconfigure(Rule.parse("Life"), Topology("torus", 64, 64))
    assert (driver.editor.tab.engine.info.name, now(driver).population) == ("gpu", 192)
    for state in reversed(states):
        driver.do("undo")
        assert now(driver) == state
    assert driver.errors == []


def test_a_board_that_cannot_hold_a_huge_pattern_changes_nothing(driver):
    driver.open(HUGE_PATTERN)
    with pytest.raises(glife.CapacityError):
        driver.editor.tab.document.reconfigure(Rule.parse("Life"), Topology("torus", 10**8, 10**8))
    assert (now(driver), driver.editor.tab.engine.topology) == (HUGE_PATTERN, Topology())


def test_the_menu_pins_an_engine_for_this_pattern_and_the_next(driver):
    engines = []
    for action in ("engine-hashlife", "engine-gpu"):
        driver.do(action)
        driver.open("acorn")
        engines.append(driver.editor.tab.engine.info.name)
        assert driver.actions.table[action].checked()
    driver.do("engine-auto")
    driver.open(HUGE_PATTERN)
    driver.do("engine-gpu")
    assert (engines, selection_of(driver.editor.tab.engine), len(driver.errors)) == (
        ["hashlife", "gpu"],
        "auto",
        1,
    )


@pytest.mark.slow
def test_checkpoints_are_dropped_when_the_engine_needs_their_memory(tmp_path):
    def tight(pattern, _):
        return glife.engine.engine_for(pattern, None, "hashlife", 300_000)

    with EditorDriver(tmp_path, new_engine=tight) as driver:
        driver.open(soup := glife.soup(200, 200, seed=1))
        driver.do(*["step"] * 150, "step-back")
        assert (now(driver), driver.errors) == (soup.advanced(149), [])


def test_speeds_double_past_2_to_the_40_and_the_last_accelerates_while_it_is_kept_up_with():
    pace = SpeedController()
    pace.change_level(38)
    assert (pace.speed, pace.generations_due(1 / 60)) == (2**41, 2**35)
    pace.toggle_fastest()
    for _ in range(40):
        pace.record_advance(pace.generations_due(0.25))
    assert pace.step_size == 2**51
    for _ in range(40):
        pace.record_advance(pace.generations_due(0.25) // 8)
    assert pace.step_size == 2**51
    pace.toggle_fastest()
    assert pace.speed == 2**41


def test_a_power_can_be_typed():
    assert [parse_whole_number(text) for text in ("2^30", " 2 ** 3", "+2^4", "-2^4")] == [
        2**30,
        8,
        16,
        -16,
    ]


def test_a_number_has_the_same_limit_however_it_is_typed():
    for text in (str(10**119), f"{10**119:,}", "1e119", "10^119"):
        assert parse_whole_number(text) == 10**119
    for text in (str(10**120), "9" * 5000, "1e120", "10^120", "9^999999999", "2^" + "9" * 5000):
        with pytest.raises(glife.InputError, match="too large"):
            parse_whole_number(text)


def test_the_pointer_is_exact_at_the_end_of_the_coordinates(driver):
    view, far = driver.editor.tab.viewport, 2**50 - 1000
    view.ease_to(Camera(far, -far, 64))
    view.jump_to_target()
    for _ in range(640):
        view.drag(-1, 1)
    assert view.camera.pixel_at(far + 10, -far - 10, view.size) == (400, 300)
    cells = [view.camera.cell_at(px, 300, view.size)[0] - far for px in (399, 400, 463, 464)]
    assert cells == [9, 10, 10, 11]


def test_a_past_that_the_pinned_engine_cannot_hold_is_refused_and_nothing_is_lost(driver):
    driver.open(HUGE_PATTERN)
    driver.editor.tab.selection.select(part := Rect(0, 0, 64, 64))
    driver.do("clear-outside", "engine-gpu", "step", "step", "step-back")
    assert (now(driver), driver.errors) == (HUGE_PATTERN.clipped(part).advanced(1), [])
    driver.editor.tab.document.timeline.checkpoints.later.clear()
    driver.do("step-back", "engine-auto", "step")
    assert (now(driver), len(driver.errors)) == (HUGE_PATTERN.clipped(part), 1)
    driver.do(*["undo"] * 4, "engine-gpu", "undo")
    assert (now(driver), driver.editor.tab.document.undo_name) == (
        HUGE_PATTERN.clipped(part),
        "Clear Outside",
    )
    driver.do("engine-auto", "undo")
    assert now(driver) == HUGE_PATTERN


@pytest.mark.slow
def test_a_loop_of_a_giant_region_is_exported(driver, tmp_path):
    driver.open(HUGE_PATTERN)
    driver.editor.tab.selection.select(HOLE)
    driver.do("export-loop")
    driver.choose(tmp_path / "loop.gif")
    assert (driver.errors, "2 frames" in driver.editor.messages.recent[-1].text) == ([], True)
