"""A shared board in the editor, with no window."""

import pytest

import glife
from glife import Pattern
from glife.core import Rule, Topology
from glife.editor.commands import rules, sharing
from glife.engine.speed import SPEEDS
from glife.render import Camera
from glife.sharing import guest_board
from glife.sharing.client import Client
from glife.sharing.listening import ListenConfig
from glife.sharing.protocol import Sync
from glife.system import run_to_end
from tests.sharing.network import TIMEOUT_SECONDS, wait_until
from tests.support import GLIDER, evolved

BLOCK = glife.load("block")
FAR_GLIDER = GLIDER.moved(500, 0)


def settle(host, guest):
    host.editor.tick(0, 0.01)
    guest.editor.tab.session.peer.submit_request(Sync())
    wait_until(lambda: guest.editor.tab.session.peer.requests_done, host, guest)


def said(driver):
    return [message.text for message in driver.editor.messages.recent]


def test_a_stroke_shows_at_once_and_is_one_undo_step(editors):
    host, guest = editors
    guest.drag("pencil", (5, 0), (7, 0), (7, 2))
    drawn = BLOCK | Pattern.parse("3o$2bo$2bo!").moved(5, 0)
    assert (guest.cells, host.cells) == (drawn, BLOCK)
    settle(*editors)
    host.click(-9, -9)
    settle(*editors)
    assert (guest.actions.label("undo"), host.cells) == ("Undo Pencil", guest.cells)
    guest.do("undo")
    settle(*editors)
    assert host.cells == guest.cells == BLOCK | Pattern.from_cells([(-9, -9)])
    assert not guest.actions.enabled("undo")


def test_the_hosts_undo_never_takes_a_guests_edit(editors):
    host, guest = editors
    host.do("step")
    settle(*editors)
    assert host.actions.label("undo") == "Undo Step"
    guest.click(9, 9)
    settle(*editors)
    assert not host.actions.enabled("undo")
    rules.change_rule_or_board(
        host.editor.tab, "Change Rule", Rule.parse("LifeHistory"), Topology()
    )
    settle(*editors)
    assert str(guest.editor.tab.engine.rule) == "LifeHistory"
    host.do("undo")
    settle(*editors)
    assert (str(guest.editor.tab.engine.rule), guest.cells.population) == ("B3/S23", 5)


def test_anyone_runs_and_sets_the_speed_and_a_dialog_stops_nobody(editors):
    host, guest = editors
    host.do("help")
    guest.do("faster", "faster", "run")
    wait_until(lambda: guest.editor.tab.engine.generation > 5, *editors)
    assert (host.editor.tab.session.running, host.editor.tab.pace.level) == (True, SPEEDS.index(32))
    host.do("slower", "run")
    settle(*editors)
    assert (guest.editor.tab.session.running, guest.editor.tab.pace.speed) == (False, 16)


def test_only_the_host_changes_the_rule_the_board_or_the_past(editors):
    host, guest = editors
    host.open("acorn")
    settle(*editors)
    guest.go_to(20)
    settle(*editors)
    guest.do("step-back", "reset", "rule", "board")
    assert not guest.dialog
    assert said(guest)[-1].startswith("Only the host")
    settle(*editors)
    assert host.editor.tab.engine.generation == 20
    host.do("step-back")
    settle(*editors)
    assert guest.cells == evolved(glife.load("acorn"), 19)


def test_a_follower_sees_what_the_other_sees_until_it_looks_away(editors):
    host, guest = editors
    host.editor.tab.viewport.ease_to(Camera(500, -70, 2))
    guest.editor.participants.follow(0)
    wait_until(lambda: guest.editor.tab.viewport.target == Camera(500, -70, 2), *editors)
    guest.do("pan-left")
    settle(*editors)
    assert guest.editor.participants.followed_person is None
    guest.point(3, 4)
    wait_until(
        lambda: host.editor.participants.endpoint.presences[1].pointer == (3.5, 4.5), *editors
    )


def test_a_slow_guest_stalls_nobody_is_told_and_skips_ahead(editors, monkeypatch):
    host, guest = editors
    monkeypatch.setattr(guest.editor.tab.engine, "advance", lambda *_: 0)
    monkeypatch.setattr("glife.editor.shared_session.LAG_WARNING_SECONDS", 0.05)
    host.go_to(40)
    wait_until(lambda: "You lag" in guest.editor.tab.session.connection_problem, *editors)
    wait_until(lambda: host.editor.tab.engine.generation == 40, host)
    monkeypatch.setattr(guest_board, "REFETCH_LAG_SECONDS", 0)
    wait_until(
        lambda: (
            guest.editor.tab.engine.generation == 40
            and not guest.editor.tab.session.connection_problem
        ),
        *editors,
    )


def test_when_the_host_goes_a_guest_has_the_board_with_its_last_stroke(editors, tmp_path):
    host, guest = editors
    host.click(5, 5)
    guest.click(9, 9)
    host.do("leave")
    host.answer("Yes")
    wait_until(lambda: not guest.editor.tab.session.is_shared, guest)
    assert "you keep your own copy of the board" in guest.errors[-1]
    guest.do("quit")
    guest.answer("Save")
    guest.choose(tmp_path / "kept.rle")
    assert glife.load(tmp_path / "kept.rle") == BLOCK | Pattern.from_cells([(5, 5), (9, 9)])


def test_a_guest_that_closes_the_tab_is_warned_and_leaves(editors):
    host, guest = editors
    guest.open("glider")
    guest.do("previous-tab", "close-tab")
    assert "leave the shared board" in guest.dialog.detail
    guest.answer("Discard")
    wait_until(lambda: "Bo has left" in said(host), host)
    assert (host.cells, guest.cells.population, guest.editor.tab.session.is_shared) == (
        BLOCK,
        5,
        False,
    )


def test_a_failed_join_changes_nothing(editors):
    host, guest = editors
    invitation = host.text
    guest.do("leave")
    host.editor.leave_duel_or_session()
    sharing.join(guest.editor, invitation, "Bo")
    guest.wait()
    assert "Cannot reach a host" in guest.errors[-1]
    assert (guest.cells, len(guest.editor.tabs)) == (BLOCK, 1)


def test_a_guest_with_nothing_to_save_is_still_asked_before_it_leaves(editors, tmp_path):
    _, guest = editors
    guest.do("save")
    guest.choose(tmp_path / "kept.rle")
    guest.do("close-tab")
    assert guest.dialog.title == "Leave the shared board?"
    guest.answer("Yes")
    assert (guest.cells.population, guest.editor.tab.session.is_shared) == (0, False)


def test_a_host_that_quits_is_asked_and_shares_until_the_last_answer(editors):
    host, guest = editors
    guest.click(9, 9)
    settle(*editors)
    host.do("quit")
    host.answer("Cancel")
    assert host.editor.tab.session.is_shared
    host.do("quit")
    host.answer("Yes")
    assert (host.editor.tab.session.is_shared, host.dialog.title) == (True, "Unsaved edits")


def test_a_guests_nudges_pass_over_other_cells(editors):
    host, guest = editors
    host.open(BLOCK | BLOCK.moved(4, 0))
    settle(*editors)
    x, y = BLOCK.bounds[:2]
    guest.drag("select", (x, y), (x + 1, y + 1))
    for _ in range(8):
        guest.do("nudge-right")
        settle(*editors)
    assert host.cells == guest.cells == BLOCK.moved(4, 0) | BLOCK.moved(8, 0)


def test_another_pattern_is_another_document_for_a_guest(editors, tmp_path):
    host, guest = editors
    guest.do("add-keyframe", "select-all", "save")
    guest.choose(tmp_path / "block.rle")
    host.open(FAR_GLIDER)
    settle(*editors)
    assert "another pattern" in said(guest)[-1]
    assert (guest.editor.tab.viewport.target.x > 400, guest.editor.tab.selection.rect) == (
        True,
        None,
    )
    assert len(guest.editor.tab.document.shot.keyframes) == 1
    guest.do("save")
    guest.choose(tmp_path / "glider.rle")
    assert glife.load(tmp_path / "block.rle") == BLOCK
    assert glife.load(tmp_path / "glider.rle") == FAR_GLIDER


def test_a_stroke_on_its_way_does_not_land_on_another_pattern(editors):
    host, guest = editors
    guest.do("pencil")
    guest.point(9, 9)
    guest.editor.tab.press()
    host.open(FAR_GLIDER)
    settle(*editors)
    guest.point(12, 9)
    settle(*editors)
    assert host.cells == guest.cells == FAR_GLIDER
    assert "no longer on the board" in guest.errors[-1]


def drop_an_edit(editors, who):
    """A guest's block at generation 2 is dropped by a block that is drawn at generation 0."""
    host, guest = editors
    host.go_to(2)
    settle(*editors)
    guest.drag("rectangle", (9, 9), (10, 10))
    settle(*editors)
    host.do("reset")
    settle(*editors)
    editors[who].drag("rectangle", (-9, -9), (-8, -8))
    settle(*editors)


@pytest.mark.parametrize("who", [0, 1])
def test_the_host_can_bring_back_what_an_edit_in_the_past_dropped(editors, who):
    host, guest = editors
    drop_an_edit(editors, who)
    assert host.actions.label("bring-back-edits") in said(host)[-1]
    for place in (9, -9, 9):
        host.do("bring-back-edits")
        host.go_to(3)
        settle(*editors)
        assert host.cells == guest.cells == BLOCK | BLOCK.moved(place, place)


def test_the_hosts_undo_never_takes_a_guests_edit_on_another_line(editors):
    host, _ = editors
    drop_an_edit(editors, 1)
    assert not host.actions.enabled("undo")


def test_the_hosts_undo_never_takes_the_rest_of_a_guests_stroke(editors):
    host, guest = editors
    guest.point(9, 9)
    guest.editor.tab.press()
    settle(*editors)
    host.editor.tab.document.begin_step()
    guest.point(12, 9)
    settle(*editors)
    assert (host.cells.population, host.actions.enabled("undo")) == (8, False)


def test_the_host_undoes_one_run_at_a_time(editors):
    host, guest = editors
    host.go_to(2)
    settle(*editors)
    host.do("run")
    host.editor.tab.pace.change_level(6)
    wait_until(lambda: host.editor.tab.engine.generation > 2, *editors)
    host.do("run")
    assert host.actions.label("undo") == "Undo Run"
    host.do("undo")
    settle(*editors)
    assert guest.editor.tab.engine.generation == 2


@pytest.mark.parametrize("who", [0, 1])
def test_going_to_a_generation_arrives_there_and_steps_add_up(editors, who):
    editors[who].go_to(30)
    editors[who].go_to(20)
    # The host must hear both before it steps, or 20 has gone by.
    host = editors[0].editor
    wait_until(
        lambda: (
            sum(len(member.inbox) for member in host.tab.session.peer.endpoint.sessions) >= 2 * who
        )
    )
    host.tick(0, TIMEOUT_SECONDS)
    settle(*editors)
    assert editors[1].editor.tab.engine.generation == 20
    editors[who].do("step", "step", "step")
    settle(*editors)
    assert editors[1].editor.tab.engine.generation == 23


def test_a_guest_that_is_behind_cannot_take_the_board_back(editors):
    host, guest = editors
    host.go_to(30)
    wait_until(lambda: host.editor.tab.engine.generation == 30, host)
    guest.go_to(20)
    settle(*editors)
    assert (guest.editor.tab.engine.generation, "gone by" in guest.errors[-1]) == (30, True)


@pytest.mark.parametrize("who", [0, 1])
def test_a_move_pauses_the_run_and_takes_the_cells_as_they_are_by_then(editors, who):
    host, guest = editors
    mover, other = editors[who], editors[1 - who]
    host.do("run")
    settle(*editors)
    mover.drag("select", (0, 0), (5, 5))
    mover.point(3, 3)
    mover.editor.tab.press()
    mover.point(23, 3)
    mover.do("flip-y")
    wait_until(
        lambda: not (host.editor.tab.session.running or guest.editor.tab.session.running), *editors
    )
    other.drag("rectangle", (4, 4), (5, 5))
    settle(*editors)
    mover.editor.tab.controller.release()
    wait_until(lambda: host.editor.tab.session.running, *editors)
    settle(*editors)
    assert host.cells == guest.cells == BLOCK.moved(20, 4) | BLOCK.moved(24, 0)


def test_a_duel_whose_host_has_gone_is_over_and_is_left_without_a_question(editors):
    host, guest = editors
    host.editor.leave_duel_or_session()
    wait_until(lambda: not guest.editor.tab.session.is_shared, guest)
    sharing.share(host.editor, ListenConfig(), "Ann", duel=True)
    run_to_end(sharing.iter_enter_session(guest.editor, Client(host.text, "Bo")))
    wait_until(lambda: host.editor.duel.contest.can_move, *editors)
    host.editor.duel.contest.play(())
    wait_until(lambda: guest.editor.duel.contest.match.game.turn, *editors)
    host.do("quit")
    assert host.dialog.text == "This game is not finished."
    host.answer("Yes")
    assert host.editor.closing
    host.editor.leave_duel_or_session()  # As shutting down does.
    wait_until(lambda: guest.editor.duel.contest.abandoned and not guest.editor.participants, guest)
    assert guest.actions.enabled("save-game")
    guest.do("leave")
    assert (guest.editor.duel, guest.dialog) == (None, None)
