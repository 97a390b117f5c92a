import shutil
from dataclasses import replace

import numpy as np
import pytest

from glife import InputError, Pattern, Rect, Rule, Topology
from glife.api import pattern_of
from glife.editor.commands import opening, rules
from glife.render import THEMES, palette_for
from glife.render.colours import repainted
from tests.editor.hands import Hands
from tests.states.samples import SPARK, TRACK, board
from tests.support import GLIDER, ROOT, evolved

ROW = Rect(0, 0, 4, 1)
MARKED = Pattern.from_states([[1, 2, 3, 6]], "LifeHistory")


@pytest.fixture(params=["numpy", "gpu", "hashlife"])
def hands(request, tmp_path, device):
    with Hands(
        tmp_path, None if request.param == "numpy" else device, engine=request.param
    ) as made:
        yield made
        assert made.errors == []


def now(hands):
    return pattern_of(hands.editor.tab.engine.save())


def row(hands):
    return now(hands).states(ROW).tolist()[0]


def change_rule(hands, name):
    rules.change_rule_or_board(hands.editor, "Change Rule", Rule.parse(name), Topology())


def test_tools_draw_the_chosen_state_and_the_picker_chooses_one(hands):
    hands.open(Pattern(rule="WireWorld"))
    hands.do("previous-state", "previous-state")
    hands.drag("line", (0, 0), (3, 0))
    hands.editor.tools.choose_state(2)
    hands.drag("pencil", (1, 0), (2, 0))
    assert row(hands) == [3, 2, 2, 3]
    hands.click(2, 0)  # It starts on its own state, so it erases.
    hands.drag("picker", (0, 0))
    assert hands.editor.tools.tool == "pencil"
    hands.click(1, 0)
    assert row(hands) == [3, 3, 0, 3]
    hands.do("undo", "undo")
    assert row(hands) == [3, 2, 2, 3]


@pytest.mark.parametrize(
    ("mode", "pasted"), [("or", [1, 2, 1, 3]), ("copy", [1, 2, 0, 3]), ("xor", [0, 2, 1, 0])]
)
def test_a_paste_keeps_states(hands, mode, pasted):
    hands.open(Pattern.from_states([[2, 0, 1, 1]], "WireWorld"))
    hands.text = "x = 4, y = 1, rule = WireWorld\nAB.C!"
    hands.do(f"paste-{mode}", "paste")
    hands.click(2, 0)
    assert row(hands) == pasted
    hands.do("undo")
    assert row(hands) == [2, 0, 1, 1]


def test_selections_and_the_timeline_keep_states(hands):
    hands.open(start := board("QuadLife", width=20, height=20, x=0, y=0))
    hands.go_to(8)
    hands.do("select-all", "flip-x", "copy")
    flipped = evolved(start, 8).flipped("x")
    assert Pattern.parse(hands.text) == flipped.normalised()
    hands.go_to(16)
    hands.do("reset")
    assert now(hands) == start
    hands.go_to(12)
    assert now(hands) == evolved(flipped, 4)
    hands.do("select-all", "fill")
    assert set(now(hands).states().ravel()) == {0, 1, 2, 3, 4}


@pytest.mark.parametrize(
    ("start", "rule", "left"),
    [
        (Pattern.from_states([[1, 2, 3, 4]], "QuadLife"), "Immigration", [1, 2, 1, 1]),
        (Pattern.from_states([[1, 2, 3, 1]], "345/2/4"), "Life", [1, 0, 0, 1]),
        (MARKED, "2/13/21", [1, 0, 1, 0]),
    ],
)
def test_a_rule_with_fewer_states_asks_first_and_can_be_undone(hands, start, rule, left):
    hands.open(start)
    change_rule(hands, rule)
    hands.answer("Cancel")
    assert (now(hands), now(hands).rule) == (start, start.rule)
    change_rule(hands, rule)
    hands.answer("Change")
    assert (row(hands), now(hands).rule) == (left, Rule.parse(rule))
    hands.do("undo")
    assert (now(hands), now(hands).rule) == (start, start.rule)
    hands.do("redo")
    assert row(hands) == left


def test_the_envelope_goes_on_and_off_and_asks_only_once_there_is_one(hands):
    hands.open(GLIDER)
    hands.do("envelope", "envelope", "envelope")
    assert (hands.dialog, str(now(hands).rule)) == (None, "LifeHistory")
    hands.go_to(4)
    assert (now(hands).population, (now(hands).states() == 2).any()) == (5, True)
    hands.do("envelope")
    hands.answer("Change")
    assert now(hands) == GLIDER.moved(1, 1)
    hands.go_to(2)
    assert now(hands) == evolved(replace(GLIDER, rule=MARKED.rule), 2)


def test_a_history_file_opens_with_its_states_and_no_question(hands, tmp_path):
    MARKED.save(file := tmp_path / "marked.rle")
    hands.open(file)
    assert (row(hands), hands.editor.tab.document.path, hands.dialog) == ([1, 2, 3, 6], file, None)


def test_the_rule_dialog_knows_earlier_rules_and_those_beside_the_file(hands, tmp_path):
    (tmp_path / "Other.rule").write_text(SPARK)
    (file := tmp_path / "track.rle").write_text(TRACK + SPARK)
    hands.open(file)
    spark = now(hands).rule
    change_rule(hands, "QuadLife")
    reader = rules.RuleParser(hands.editor)
    assert (reader.parse("Spark:T9,9").rule, reader.parse("Other").rule.states) == (spark, 4)
    with pytest.raises(InputError, match="not one that glife runs"):
        reader.parse("Spar")


def work_on(hands):
    """A rule that only the file carries, states painted on it, and then a built-in rule."""
    hands.open(Pattern.parse(TRACK + SPARK))
    hands.go_to(1)
    hands.editor.tools.choose_state(3)
    hands.drag("pencil", (3, 0))
    hands.go_to(2)
    change_rule(hands, "LifeHistory")


def check_recovered(home, device):
    with Hands(home, device) as hands:
        opening.offer_recovery(hands.editor, hands.editor.tab.recovery.orphans())
        hands.answer("Recover")
        assert (row(hands), now(hands).rule) == ([3, 3, 2, 3], MARKED.rule)
        hands.go_to(1)
        assert (row(hands), str(now(hands).rule), hands.errors) == ([3, 2, 1, 3], "Spark", [])


@pytest.mark.parametrize("engine", ["gpu", "hashlife"])
def test_recovery_keeps_states_and_rule_files(tmp_path, device, engine):
    with Hands(tmp_path, device, engine=engine) as hands:
        work_on(hands)
    check_recovered(tmp_path, device)


def test_what_version_3_stored_still_opens(tmp_path, device):
    (tmp_path / "recovery").mkdir()
    shutil.copy(ROOT / "tests/editor/stored/recovery-3.npz", tmp_path / "recovery")
    check_recovered(tmp_path, device)


def test_a_live_recording_survives_a_change_of_palette():
    old, new = (palette_for(THEMES["midnight"], Rule.parse(r)) for r in ("/2/3", "Life"))
    frame = np.arange(3, dtype=np.uint8)
    assert abs(new[repainted(frame, old, new)].astype(int) - old[frame]).max() < 8
