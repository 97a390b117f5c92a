"""Shared boards, and the editor's timeline and recovery files, under every family of rules."""

import numpy as np
import pytest

import glife
from glife import InputError, Pattern, Rule, Topology
from glife.api import snapshot_of
from glife.editor.commands import opening
from glife.editor.commands.rules import change_rule_or_board
from glife.sharing.replica import compute_checksum
from tests.editor.driver import EditorDriver
from tests.support import evolved

BILLIARDS = "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15"
# Its name has over a thousand characters.
WEIGHTED = "R16,C2,S100-400,B200-300,NW" + "12" * 544 + "1"
RULES = [
    *("R5,C0,M1,S34..58,B34..45,NM", "R2,C4,S5-14,B9-13,NL:T22,18", "R2,C2,S3-9,B0-5", WEIGHTED),
    *("R2/T3/C3/NM:P20,20", BILLIARDS + ":T22,18", "M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0"),
    *("B3/S23|B36/S125", "LifeInvestigator", "W110", "B2o/S2m34H", "JvN29"),
]
each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule[:24])


def soup_under(rule):
    return glife.load("soup:16x16", rule=rule, seed=3)


def assert_same(one, other):
    assert (one.rule, one.topology, one.generation) == (
        other.rule,
        other.topology,
        other.generation,
    )
    assert one == other
    assert one.population


@each_rule
def test_a_guest_that_joins_at_an_odd_generation_agrees_with_the_host(rule, caplog):
    soup = soup_under(rule)
    with glife.host(soup, engine="numpy") as host:
        host.step(1)
        with glife.join(host.invitation, engine="numpy") as guest:
            guest.step(2)
            assert_same(guest.pattern(), evolved(soup, 3))
            guest.write(np.eye(5, dtype=int), -3, -2)
            host.write(np.zeros((3, 3), int), 4, 4)
            guest.undo()
            edited = host.pattern()
            host.step(2)
            guest.sync()
            assert_same(guest.pattern(), evolved(edited, 2))
            checksums = [compute_checksum(peer._thread.replica.engine) for peer in (host, guest)]
    assert checksums[0] == checksums[1]
    assert "differed" not in caplog.text


def test_a_guest_on_hashlife_follows_a_long_range_rule_on_another_engine(caplog):
    soup = soup_under(RULES[0])
    with (
        glife.host(soup, engine="numpy") as host,
        glife.join(host.invitation, engine="hashlife") as guest,
    ):
        guest.step(3)
        assert_same(guest.pattern(), evolved(soup, 3))
    assert "HashLife" in caplog.text


def test_a_refusal_does_not_spell_out_a_long_rule():
    with (
        glife.host(soup_under(WEIGHTED), engine="numpy") as host,
        glife.join(host.invitation, engine="numpy") as guest,
        pytest.raises(InputError, match=r"^.{10,200}$"),
    ):
        guest.write([[2]])


@each_rule
def test_the_timeline_and_the_recovery_file_replay_every_family(rule, tmp_path):
    soup = soup_under(rule)
    with EditorDriver(tmp_path) as driver:
        driver.open(soup)
        driver.do("step")
        driver.drag("pencil", (-8, 8), (3, 8))
        edited = driver.editor.tab.engine.save()
        driver.go_to(4)
        last = driver.editor.tab.engine.save()
        driver.go_to(0)
        assert driver.editor.tab.engine.read() == snapshot_of(soup).cells
        driver.do("undo", "undo")
        assert driver.editor.tab.engine.save() == edited
        driver.do("redo")
        assert (driver.editor.tab.engine.save(), driver.errors) == (last, [])
    with EditorDriver(tmp_path) as driver:
        opening.offer_recovery(driver.editor, driver.editor.tab.recovery.find_orphans())
        driver.answer("Recover")
        assert driver.editor.tab.engine.save() == last


@pytest.mark.parametrize("board", ["T22,20", "P20,22", "T22,22"])
@pytest.mark.parametrize("rule", [BILLIARDS, "R1,C2,S2-5,B4,NL"])
def test_a_change_of_board_keeps_the_cells_aligned(rule, board, tmp_path):
    soup = glife.load("soup:6x6", rule=rule, seed=3)
    with EditorDriver(tmp_path) as driver:
        driver.open(soup)
        start = driver.cells
        change_rule_or_board(driver.editor.tab, "Board", soup.rule, Topology.parse(board))
        driver.do("step", "step")
        assert (
            driver.cells.normalised() == Pattern.from_cells(evolved(soup, 2).cells()).normalised()
        )
        driver.do("undo", "undo", "undo")
        assert driver.cells == start


def test_a_change_of_board_is_refused_if_it_cannot_be_made_safely(tmp_path):
    with EditorDriver(tmp_path) as driver:
        driver.open(Pattern.from_states(np.ones((6, 6), np.uint8), BILLIARDS, -3, -3))
        document = driver.editor.tab.document
        change_rule_or_board(
            driver.editor.tab, "Board", Rule.parse(BILLIARDS), Topology.parse("P6,6")
        )
        assert "cells at its edge would be dropped" in driver.dialog.text
        driver.answer("Cancel")
        with pytest.raises(InputError, match="must be even"):
            document.reconfigure(Rule.parse(BILLIARDS), Topology.parse("T21,20"))
        assert driver.cells.population == 36


@pytest.mark.parametrize("rule", [RULES[0], BILLIARDS, "B3/S23|B36/S125"])
def test_the_editors_census_says_why_it_cannot_count(rule, tmp_path):
    with EditorDriver(tmp_path) as driver:
        driver.open(soup_under(rule))
        driver.do("census")
        driver.editor.tick(0, 0.05)
        assert driver.editor.tab.census.error_message.startswith("A census needs a single rule")
        driver.do("run-until-settled")
        assert "census needs a single rule" in driver.errors[0]
