"""Rule strings, bounded-grid suffixes, and putting a pattern on a board."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glife import InputError, Pattern, Rect, Rule, Topology
from glife.core import LIFE, as_two_state, family_of, parse_rule, rule_string
from glife.core.rule import has_history
from glife.core.rules.two_state import (
    CENTRE_BIT,
    HENSEL_SHAPES,
    SYMMETRIC_NEIGHBOURHOODS,
    TwoState,
    format_table,
)
from tests.support import arranged

GLIDER = Pattern.parse("bo$2bo$3o!")
LIFE_MAP = (
    "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAA"
)
HENSEL_MAP = (
    "MAPBBQyygaA2ARSCiWlCGTACiECzEAQSAgASYCSAiwBggoaQCWIUCylUICDaECRSAiASWSSkIABEFAyBEhABBIIAA"
)
NOTATIONS = {
    "B3/S23": [
        *("b3/s23", "b3s23", "S23/B3", "s23b3", "23/3", "B3/23", "23/B3", "3/S23", "S23/3"),
        *("B33/S32", " B3 / S23 ", "B3_S23", "Life", "Conway's Life", "23/3/2", "B3/S23/C2"),
        *(LIFE_MAP, LIFE_MAP + "==", LIFE_MAP + "/2", "B3cekainyqjr/S2-3"),
    ],
    "B23/S3": ["3/23"],
    "B2/S": ["/2", "B2", "seeds"],
    "B/S23": ["S23", "23/"],
    "B/S": ["/", "B/S"],
    "B36/S23": ["HighLife", "high life"],
    "B3678/S34678": ["Day & Night", "day-and-night", "DayNight"],
    "B2/S34H": ["34/2h", "MAPFgFoF2gXgH5oF4B+gH4A6A"],
    "B13/S012V": ["b13s012v", "012/13V"],
    "B2-a/S12": ["12/2-a", "B2cekin/S12", "b2-a_s12"],
    "B2ac/S": ["B2a2c", "B2CA/S"],
    "B2ci3anq4jtw5kr6e7c/S1e2ak3cjy4inz5aq6n": [HENSEL_MAP],
}


@pytest.mark.parametrize(
    ("text", "canonical"), [(text, rule) for rule, texts in NOTATIONS.items() for text in texts]
)
def test_every_notation_gives_the_canonical_name(text, canonical):
    assert str(Rule.parse(text)) == canonical


def test_lifes_table():
    for neighbourhood, state in enumerate(LIFE.table):
        alive, count = bool(neighbourhood & CENTRE_BIT), (neighbourhood & ~CENTRE_BIT).bit_count()
        assert state == (count == 3 or (alive and count == 2))


@pytest.mark.parametrize(
    ("rule", "neighbours"), [("B1/SV", {128, 32, 8, 2}), ("B1/SH", {256, 128, 32, 8, 2, 1})]
)
def test_neighbourhoods(rule, neighbours):
    assert {1 << bit for bit in range(9) if Rule.parse(rule).table[1 << bit]} == neighbours


def test_hensel_shapes_cover_every_neighbourhood_once():
    shapes = [
        set(SYMMETRIC_NEIGHBOURHOODS[:, one])
        for count in HENSEL_SHAPES.values()
        for one in count.values()
    ]
    assert (len(shapes), sum(map(len, shapes)), len(set().union(*shapes))) == (51, 256, 256)


@pytest.mark.parametrize(
    ("shape", "member"), [("2i", 130), ("3y", 322), ("4w", 393), ("5k", 397), ("6n", 427)]
)
def test_a_hensel_letter_picks_its_shape(shape, member):
    assert set(np.flatnonzero(Rule.parse(f"B{shape}/S").table)) == set(
        SYMMETRIC_NEIGHBOURHOODS[:, member]
    )


@settings(max_examples=30)
@given(st.binary(min_size=64, max_size=64), st.booleans())
def test_any_rule_reads_back_from_its_name(bits, isotropic):
    table = np.unpackbits(np.frombuffer(bits, np.uint8))
    rule = Rule(
        TwoState((table[SYMMETRIC_NEIGHBOURHOODS.min(axis=0)] if isotropic else table).tobytes())
    )
    assert Rule.parse(str(rule)) == rule


@pytest.mark.parametrize(
    ("rule", "steps"),
    [("B0123478/S01234678", ["B3/S23"]), ("B03/S23", ["B1245678/S0145678", "B56/S58"])],
)
def test_b0_steps_the_cells_that_differ_from_the_background(rule, steps):
    assert [format_table(table) for table in as_two_state(Rule.parse(rule)).phases] == steps


@pytest.mark.parametrize("text", ["LifeHistory", "B3/S23History", "lifesuper:T8,8"])
def test_history_rules(text):
    rule = parse_rule(text).rule
    assert has_history(rule)
    assert family_of(rule).base == as_two_state(LIFE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((text, "not one that glife runs") for text in ("Codd", "23", "", "B3/B3", "B-3")),
        ("B9/S", "no count can be 9"),
        ("B5/SV", "4 neighbours"),
        ("B1k/S", "1k is not a Hensel shape"),
        ("MAPARYX", "86, 22 or 6"),
        (LIFE_MAP + "/4/", "not a MAP rule"),
        ("B3/S23:T8,8", "bounded grid too"),
        ("B3/S" + "2" * 9999, "too long"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        Rule.parse(text)


@pytest.mark.parametrize(
    ("suffix", "canonical"),
    [
        *((same, same) for same in ("P30,20", "T0,20", "T30+5,20", "K30*+1,20", "C30,20", "S30")),
        ("t30", "T30,30"),
        ("T30x20", "T30,20"),
        ("T30,20-5", "T30,20+15"),
        ("T30+30,20", "T30,20"),
        ("K30,20", "K30,20*"),
        ("K30*+7,20", "K30*+1,20"),
        ("K31*+1,20", "K31*,20"),
    ],
)
def test_suffixes(suffix, canonical):
    rule, topology = parse_rule(f"Life:{suffix}")
    assert rule_string(rule, topology) == f"B3/S23:{canonical}"


@pytest.mark.parametrize(
    ("rule", "said"),
    [("23/x/2", "not one that"), ("23/3/2400", "Generations"), ("B1o/S3/2H", "hexagonal")],
)
def test_only_more_than_two_states_make_a_generations_rule(rule, said):
    with pytest.raises(InputError, match=said):
        Rule.parse(rule)


def test_a_board_lies_about_the_origin():
    assert Topology.parse("T10,7").rect == Rect(-5, -3, 10, 7)
    assert Topology.parse("T0,0") == Topology()


@pytest.mark.parametrize(
    "suffix",
    ["Q9", "T", "T9*,9", "K9*,9*", "T9+1,9+1", "K8*,8+1", "P9+1,9", "K0,9", "T0+1,9", "S9,8"],
)
def test_bad_suffixes(suffix):
    with pytest.raises(InputError):
        Topology.parse(suffix)


def test_a_size_centres_the_pattern_and_wraps():
    placed = arranged(GLIDER.moved(500, 500), size="20x10")
    assert (placed, str(placed.topology)) == (GLIDER.moved(-1, -1), "T20,10")


def test_edges_alone_make_a_board_of_the_extent():
    placed = arranged(Pattern.parse("*_____\n______\n"), edges="dead")
    assert (placed.bounds, str(placed.topology)) == (Rect(-3, -1, 1, 1), "P6,2")


def test_edges_change_a_board_without_moving_cells():
    torus = arranged(GLIDER, rule="HighLife:T20,10")
    assert arranged(torus, edges="dead").topology == Topology.parse("P20,10")
    assert arranged(torus, edges="infinite").topology == Topology()
    assert arranged(torus, rule=LIFE).topology == torus.topology
    assert arranged(torus, edges="dead") == GLIDER


def test_cells_off_a_new_board_are_moved_or_refused_unless_forced(caplog):
    assert arranged(GLIDER.moved(500, 0), rule="Life:T9,9") == GLIDER.moved(-1, -1)
    assert "moved to the centre" in caplog.text
    with pytest.raises(InputError, match="4 of 5 cells lie off the board"):
        arranged(GLIDER, size=(3, 1))
    assert arranged(GLIDER, size=(3, 1), force=True).population == 1


@pytest.mark.parametrize(
    "options", [{"edges": "mirror"}, {"edges": "infinite", "size": "9x9"}, {"size": "0x9"}]
)
def test_bad_arrangements(options):
    with pytest.raises(InputError):
        arranged(GLIDER, **options)
