"""The editor on HashLife: giants, great speeds, and a past that is billions of generations long."""

import shutil

import pytest

import glife
from glife import Pattern, Rect, Rule, Topology
from glife.api import pattern_of
from glife.core.limits import parse_whole
from glife.editor.commands import opening
from glife.engine import selection_of
from glife.engine.speed import Pace
from glife.render import Camera
from tests.editor.hands import Hands
from tests.editor.test_files import STORED
from tests.support import GLIDER, blinker_field

BLOCK = Pattern.parse("2o$2o!")
GIANT = blinker_field(30)
HOLE = Rect(-(2**20), 1 - 2**20, 2**21, 2**21)


@pytest.fixture
def hands(tmp_path, device):
    with Hands(tmp_path / "home", device) as made:
        yield made


def now(hands):
    return pattern_of(hands.editor.tab.engine.save())


def recover(hands):
    opening.offer_recovery(hands.editor, hands.editor.tab.recovery.orphans())
    hands.answer("Recover")
    return now(hands), hands.editor.tab.engine.generation


def test_steps_back_scrubbing_and_undo_cross_leaps(hands):
    hands.open("acorn")
    hands.go_to(2**30)
    assert hands.editor.tab.engine.info.name == "hashlife"
    hands.click(5000, 0)
    edited, acorn = now(hands), glife.load("acorn")
    hands.go_to(2**40)
    hands.do("back")
    assert now(hands) == acorn.advanced(2**40 - 1)
    hands.go_to(123_456_789)
    assert now(hands) == acorn.advanced(123_456_789)
    hands.do("undo", "undo", "undo")
    assert (now(hands), edited.population, hands.errors) == (edited, 634, [])


def work_on_a_giant(hands):
    hands.open(GIANT)
    hands.go_to(10**12)
    hands.editor.tab.selection.select(HOLE)
    hands.do("clear")
    hands.drag("pencil", (0, 0), (1, 0), (1, 1), (0, 1))
    hands.go_to(10**15)


def test_a_giant_is_edited_recovered_saved_and_undone_as_a_tree(tmp_path, device):
    expected = GIANT - GIANT.clipped(HOLE) | BLOCK
    with Hands(tmp_path, device) as first:
        work_on_a_giant(first)
        assert now(first) == expected
    with Hands(tmp_path, device) as hands:
        assert recover(hands) == (expected, 10**15)
        hands.do("save")
        assert hands.dialog.name.endswith(".mc")
        hands.choose(tmp_path / "giant.mc")
        hands.do("reset")
        assert (now(hands), hands.errors) == (GIANT, [])
    assert glife.load(tmp_path / "giant.mc") == expected


def test_what_version_2_stored_still_opens(tmp_path, device):
    (tmp_path / "recovery").mkdir()
    shutil.copy(STORED / "recovery-2.npz", tmp_path / "recovery")
    with Hands(tmp_path, device) as hands:
        assert recover(hands) == (GIANT - GIANT.clipped(HOLE) | BLOCK, 10**15)


@pytest.mark.parametrize("mode", ["or", "copy", "xor"])
def test_a_giant_is_pasted_turned_and_put_on_a_board_and_each_is_undone(hands, mode):
    hands.open(GIANT)
    hands.do("select-all", "copy", f"paste-{mode}")
    hands.editor.tab.document.save_points.record(None, hands.editor.tab.document.timeline.position)
    hands.open(GLIDER.moved(2**35, 0))
    states = [now(hands)]
    hands.do("paste")
    hands.click(0, 0)
    assert now(hands).population == GIANT.population + 5
    states.append(now(hands))
    hands.do("select-all", "flip-y")
    states.append(now(hands))
    with hands.editor.tab.document.step("Change Board"):
        hands.editor.tab.document.reconfigure(Rule.parse("Life"), Topology("torus", 64, 64))
    assert (hands.editor.tab.engine.info.name, now(hands).population) == ("gpu", 192)
    for state in reversed(states):
        hands.do("undo")
        assert now(hands) == state
    assert hands.errors == []


def test_a_board_that_cannot_hold_a_giant_changes_nothing(hands):
    hands.open(GIANT)
    with pytest.raises(glife.CapacityError):
        hands.editor.tab.document.reconfigure(Rule.parse("Life"), Topology("torus", 10**8, 10**8))
    assert (now(hands), hands.editor.tab.engine.topology) == (GIANT, Topology())


def test_the_menu_pins_an_engine_for_this_pattern_and_the_next(hands):
    engines = []
    for action in ("engine-hashlife", "engine-gpu"):
        hands.do(action)
        hands.open("acorn")
        engines.append(hands.editor.tab.engine.info.name)
        assert hands.actions.table[action].checked()
    hands.do("engine-auto")
    hands.open(GIANT)
    hands.do("engine-gpu")
    assert (engines, selection_of(hands.editor.tab.engine), len(hands.errors)) == (
        ["hashlife", "gpu"],
        "auto",
        1,
    )


def test_checkpoints_give_way_when_the_engine_needs_their_memory(tmp_path):
    def tight(pattern, _):
        return glife.engine.engine_for(pattern, None, "hashlife", 300_000)

    with Hands(tmp_path, new_engine=tight) as hands:
        hands.open(soup := glife.soup(200, 200, seed=1))
        hands.do(*["step"] * 150, "back")
        assert (now(hands), hands.errors) == (soup.advanced(149), [])


def test_speeds_double_past_2_to_the_40_and_the_last_accelerates_while_it_is_kept_up_with():
    pace = Pace()
    pace.change(38)
    assert (pace.speed, pace.due(1 / 60)) == (2**41, 2**35)
    pace.toggle_fastest()
    for _ in range(40):
        pace.paid(pace.due(0.25))
    assert pace.step_size == 2**51
    for _ in range(40):
        pace.paid(pace.due(0.25) // 8)
    assert pace.step_size == 2**51
    pace.toggle_fastest()
    assert pace.speed == 2**41


def test_a_power_can_be_typed():
    assert [parse_whole(text) for text in ("2^30", " 2 ** 3", "+2^4", "-2^4")] == [
        2**30,
        8,
        16,
        -16,
    ]
    with pytest.raises(glife.InputError, match="too large"):
        parse_whole("9^999999999")


def test_the_pointer_is_exact_at_the_end_of_the_coordinates(hands):
    view, far = hands.editor.tab.viewport, 2**50 - 1000
    view.ease_to(Camera(far, -far, 64))
    view.jump_to_target()
    for _ in range(640):
        view.drag(-1, 1)
    assert view.camera.pixel_at(far + 10, -far - 10, view.size) == (400, 300)
    cells = [view.camera.cell_at(px, 300, view.size)[0] - far for px in (399, 400, 463, 464)]
    assert cells == [9, 10, 10, 11]


def test_a_past_that_the_pinned_engine_cannot_hold_is_refused_and_nothing_is_lost(hands):
    hands.open(GIANT)
    hands.editor.tab.selection.select(part := Rect(0, 0, 64, 64))
    hands.do("clear-outside", "engine-gpu", "step", "step", "back")
    assert (now(hands), hands.errors) == (GIANT.clipped(part).advanced(1), [])
    hands.editor.tab.document.timeline.checkpoints.later.clear()
    hands.do("back", "engine-auto", "step")
    assert (now(hands), len(hands.errors)) == (GIANT.clipped(part), 1)
    hands.do(*["undo"] * 4, "engine-gpu", "undo")
    assert (now(hands), hands.editor.tab.document.undo_name) == (
        GIANT.clipped(part),
        "Clear Outside",
    )
    hands.do("engine-auto", "undo")
    assert now(hands) == GIANT


def test_a_loop_of_a_giant_region_is_exported(hands, tmp_path):
    hands.open(GIANT)
    hands.editor.tab.selection.select(HOLE)
    hands.do("export-loop")
    hands.choose(tmp_path / "loop.gif")
    assert (hands.errors, "2 frames" in hands.editor.messages.recent[-1].text) == ([], True)
