"""A shared board in the editor, with no window."""

import glife
from glife import Pattern
from glife.editor.commands import together
from glife.engine.pace import SPEEDS
from glife.render import Camera
from glife.sharing import following
from glife.sharing.messages import Sync
from tests.sharing.network import until
from tests.support import evolved

BLOCK = glife.load("block")


def settle(host, guest):
    host.editor.tick(0, 0.01)
    guest.editor.seat.peer.ask(Sync())
    until(lambda: guest.editor.seat.peer.settled, host, guest)


def said(hands):
    return [message.text for message in hands.editor.messages.recent]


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
    host.do("envelope")
    settle(*editors)
    assert str(guest.editor.engine.rule) == "LifeHistory"
    host.do("undo")
    settle(*editors)
    assert (str(guest.editor.engine.rule), guest.cells.population) == ("B3/S23", 5)


def test_anyone_runs_and_sets_the_speed_and_a_dialog_stops_nobody(editors):
    host, guest = editors
    host.do("help")
    guest.do("faster", "faster", "run")
    until(lambda: guest.editor.engine.generation > 5, *editors)
    assert (host.editor.running, host.editor.pace.level) == (True, SPEEDS.index(32))
    host.do("slower", "run")
    settle(*editors)
    assert (guest.editor.running, guest.editor.pace.speed) == (False, 16)


def test_only_the_host_changes_the_rule_the_board_or_the_past(editors):
    host, guest = editors
    host.open("acorn")
    settle(*editors)
    guest.go_to(20)
    settle(*editors)
    guest.do("back", "reset", "rule", "board", "envelope")
    assert not guest.dialog
    assert said(guest)[-1].startswith("Only the host")
    settle(*editors)
    assert host.editor.engine.generation == 20
    host.do("back")
    settle(*editors)
    assert guest.cells == evolved(glife.load("acorn"), 19)


def test_a_follower_sees_what_the_other_sees_until_it_looks_away(editors):
    host, guest = editors
    host.editor.viewport.go(Camera(500, -70, 2))
    guest.editor.company.follow(0)
    until(lambda: guest.editor.viewport.goal == Camera(500, -70, 2), *editors)
    guest.do("pan-left")
    settle(*editors)
    assert guest.editor.company.followed is None
    guest.point(3, 4)
    until(lambda: host.editor.company.wire.looks[1].pointer == (3.5, 4.5), *editors)


def test_a_slow_guest_stalls_nobody_is_told_and_skips_ahead(editors, monkeypatch):
    host, guest = editors
    monkeypatch.setattr(guest.editor.engine, "advance", lambda *_: 0)
    monkeypatch.setattr("glife.editor.seat.LAGGING_FROM", 0.05)
    host.go_to(40)
    until(lambda: "You lag" in guest.editor.seat.trouble, *editors)
    until(lambda: host.editor.engine.generation == 40, host)
    monkeypatch.setattr(following, "SKIPPING_FROM", 0)
    until(lambda: guest.editor.engine.generation == 40 and not guest.editor.seat.trouble, *editors)


def test_when_the_host_goes_a_guest_has_the_board_with_its_last_stroke(editors, tmp_path):
    host, guest = editors
    host.click(5, 5)
    guest.click(9, 9)
    host.do("leave")
    host.answer("Yes")
    until(lambda: not guest.editor.seat, guest)
    assert "this copy of the board is yours" in guest.errors[-1]
    guest.do("quit")
    guest.answer("Save")
    guest.choose(tmp_path / "kept.rle")
    assert glife.load(tmp_path / "kept.rle") == BLOCK | Pattern.from_cells([(5, 5), (9, 9)])


def test_a_guest_that_opens_a_pattern_is_warned_and_leaves(editors):
    host, guest = editors
    guest.open("glider")
    assert "leave the shared board" in guest.dialog.remark
    guest.answer("Discard")
    until(lambda: "Bo has left" in said(host), host)
    assert (host.cells, guest.cells.population, guest.editor.seat) == (BLOCK, 5, None)


def test_a_failed_join_changes_nothing(editors):
    host, guest = editors
    invitation = host.text
    guest.do("leave")
    host.editor.part()
    together.join(guest.editor, invitation, "Bo")
    guest.answer("Discard")
    assert "Cannot reach a host" in guest.errors[-1]
    assert guest.cells == BLOCK
