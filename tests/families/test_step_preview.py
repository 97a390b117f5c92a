"""The step preview under every family of rules."""

import numpy as np
import pytest

from glife import Pattern
from glife.api import snapshot_of
from glife.core import Rect, Snapshot, family_of, parse_rule
from glife.engine.preview import preview_step
from glife.engine.reference import ReferenceEngine

BILLIARDS = "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15"
CRITTERS = "M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0"
BOSCO = "R5,C0,M1,S34..58,B34..45,NM"


def engine_with(states, rule_text, x=0, y=0, generation=0):
    rule, board = parse_rule(rule_text)
    cells = snapshot_of(Pattern.from_states(np.array(states, np.uint8), rule, x, y)).cells
    engine = ReferenceEngine()
    engine.restore(Snapshot(cells.clipped(board.rect), rule, board, generation))
    return engine


@pytest.mark.parametrize("board", ["", ":T14,10", ":P14,10"])
@pytest.mark.parametrize(
    "rule",
    [
        *(BOSCO, "R2,C4,S5-9,B4-7,NC", "R2,C2,S5-14,B9-13,NL", "R5,C2,S100-170,B90-150,NL"),
        *("R2,C2,S7-11,B0-6,NN", "R2,C2,S6-11,B7-8|R2,C2,S3-9,B5-9", "R2/T3/C3/NM"),
        *("R1,C4,S3-12,B5-9,NW123421a23,0121", BILLIARDS, CRITTERS, "B3/S23|B2/S1"),
        *("LifeInvestigator", "W110", "B2o/S2m34H", "B2/S3/4|B3/S23/4"),
    ],
)
def test_the_preview_is_what_the_next_generation_brings(rule, board):
    family = family_of(parse_rule(rule).rule)
    random = np.random.default_rng(5)
    states = random.integers(1, family.states, (16, 16)) * (random.random((16, 16)) < 0.4)
    states[(states > 1) & (random.random((16, 16)) < 0.5)] = 1
    marked = 0
    for generation in (0, 1):
        for area in (Rect(-20, -20, 40, 40), Rect(-7, -4, 5, 3), Rect(2, 1, 5, 4)):
            engine = engine_with(states, rule + board, -8, -8, generation)
            preview = preview_step(engine, area)
            before = engine.read().to_array(preview.rect)
            engine.step(1)
            after = engine.read().to_array(preview.rect)
            was_alive = np.isin(before, family.live_states)
            is_alive = np.isin(after, family.live_states)
            assert np.array_equal(preview.born, is_alive & ~was_alive)
            assert np.array_equal(preview.dying, was_alive & ~is_alive)
            assert np.array_equal(preview.changing, (was_alive == is_alive) & (before != after))
            marked += preview.born.any() or preview.dying.any()
    assert marked


@pytest.mark.parametrize(
    ("rule", "count"),
    [
        (BOSCO, 121),
        ("R5,C2,S33-57,B34-45", 120),
        ("R500,C2,S1,B1,NM", 40 * 40 - 1),
        ("R10,C2,S1,B1,NM:T20,20", 440),
        ("R1,C2,S1,B1,NWaaaa0aaa1", -13),
        ("R1,C2,S1,B1,NW111101111,23", 24),
        ("B2o/S2m34H|B2/S3H", 6),
        ("W110", 3),
    ],
)
def test_the_count_is_the_one_that_the_rules_name_lists(rule, count):
    engine = engine_with(np.ones((40, 40)), rule, -20, -20)
    assert preview_step(engine, Rect(0, 0, 1, 1)).neighbours.tolist() == [[count]]


def test_investigator_counts_what_is_alive_for_each_cell():
    engine = engine_with([[17, 18, 18], [0, 0, 0], [0, 1, 0], [17, 18, 18]], "LifeInvestigator")
    assert preview_step(engine, Rect(1, 0, 1, 3)).neighbours.tolist() == [[0], [2], [2]]


@pytest.mark.parametrize("rule", [BILLIARDS, "WireWorld", "R1/T3/C3/NM"])
def test_some_rules_have_no_count(rule):
    assert preview_step(engine_with([[1]], rule), Rect(0, 0, 2, 2)).neighbours is None


def test_an_electron_is_previewed_moving_along_its_wire():
    preview = preview_step(engine_with([[3, 2, 1, 3, 3]], "WireWorld"), Rect(0, 0, 5, 1))
    assert preview.born.tolist() == [[0, 0, 0, 1, 0]]
    assert preview.dying.tolist() == [[0, 0, 1, 0, 0]]
