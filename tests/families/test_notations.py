"""The notations of the long-range, Margolus, Investigator, Wolfram and alternating rules."""

import base64
import pickle

import numpy as np
import pytest

from glife import InputError, Rule, Topology
from glife.core import family_of, parse_rule
from glife.core.rules.counts import CountSet
from glife.core.rules.family import ORIENTATIONS

BOSCO = "R5,C0,M1,S34..58,B34..45,NM"
BILLIARDS = "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15"
CRITTERS = "M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0"
ROTATION = "M0,2,8,3,1,5,6,7,4,9,10,11,12,13,14,15"

CANONICAL = [
    *((name, BOSCO) for name in (BOSCO.lower(), "5,34,45,34,58", "r5b34t45s34t58", "Bosco")),
    ("R5, C2, M1, S34..58, B34..45", BOSCO),
    ("R5,C2,S33-57,B34-45", "R5,C0,M0,S33..57,B34..45,NM"),
    ("g4r3b9t12s8t15", "R3,C4,M1,S8..15,B9..12,NM"),
    ("R2,C0,S9,6-8,4,B7-8,11,NM", "R2,C2,S4,6-9,B7-8,11"),
    ("R2,C0,M1,S0..0,B3..3,NN", "R2,C2,S,B3,NN"),
    ("R2,C0,M1,S4..10,B0..5,NM", "R2,C2,S3-9,B0-5"),
    ("R2,C1,S,B", "R2,C2,S,B"),
    ("r3,c3,s5-11,b6-9,nb", "R3,C3,S5-11,B6-9,NB"),
    ("R3,C0,M1,S3..6,B4..5,NX", "R3,C0,M1,S3..6,B4..5,NX"),
    ("R3,C2,S60-130,B75-110,NG", "R3,C0,M0,S60..130,B75..110,NG"),
    ("R2,C0,S2-4,B3,N@C91A53h", "R2,C2,S2-4,B3,N@c91a53H"),
    ("R1,C4,M1,S3..12,B5..9,Nw123421A23,0121l", "R1,C4,S3-12,B5-9,NW123421a23,0121L"),
    ("R1,C0,M1,S3..4,B3..3,NM", "B3/S23"),
    *((name, "B3/S23") for name in ("r1b3t3s3t4", "R01,C2,S2-3,B03")),
    ("g3r1b3t3s3t4", "23/3/3"),
    ("R1/T3/C3/NM/GH", "/345678/3"),
    ("R1/T2/C2/NN/GH", "B234/SV"),
    ("R1,C0,M1,S3..5,B3..5,NN", "B34/S234V"),
    ("R1,C3,M1,S0..2,B6..7,NH", "01/6/3H"),
    ("r1b3t3s3t4|r1b3t4s3t4", "B34/S23|B3/S23"),
    ("r2b3t4s3t5|r2b4t4s3t5", "R2,C0,M1,S3..5,B3..4,NM|R2,C0,M1,S3..5,B4..4,NM"),
    ("r3/t5/c8/nm", "R3/T5/C8/NM"),
    ("R2/T4/C5/NN/GH", "R2,C5,S,B4-12,NN"),
    ("MS,D0;8;4;3;2;5;9;7;1;6;10;11;12;13;14;15", BILLIARDS),
    ("w110", "W110"),
    *((name, "LifeInvestigator") for name in ("B3/S23investigator", "Investigator")),
    ("HighLifeInvestigator", "B36/S23Investigator"),
    ("b2o/s2m34h", "B2o/S2m34H"),
    ("B2-m3p/S2omp3-oH", "B2op3p/S23mpH"),
    ("B2omp/S34H", "B2/S34H"),
    ("g3b2os2m34h", "2m34/2o/3H"),
    ("B2o/S2m34HSuper", "B2o/S2m34HSuper"),
    ("Life|HighLife", "B3/S23|B36/S23"),
    ("Life|23/3", "B3/S23"),
    ("B2/S34H|B/S0123456H", "B2/S34H|B/S0123456H"),
    ("/2/3|B2/S345/C3", "/2/3|345/2/3"),
    ("LifeHistory|HighLifeHistory", "LifeHistory|B36/S23History"),
    ("B2/S34HInvestigator|B/SHInvestigator", "B2/S34HInvestigator|B/SHInvestigator"),
    ("R2,C0,M1,S3..5,B4..4,NX|R2,C0,M1,S5..5,B9..9,NX", "R2,C0,M1,S3..5,B4..4,NX|R2,C2,S4,B,NX"),
    ("R2,C2,S4,6,B7|R2,C2,S,B5", "R2,C2,S4,6,B7|R2,C2,S,B5"),
    ("R1,C2,S2-3,B3|R1,C2,S2-3,B3,6", "B36/S23|B3/S23"),
    (f"{BILLIARDS}|{ROTATION}", f"{BILLIARDS}|{ROTATION}"),
]


@pytest.mark.parametrize(("name", "canonical"), CANONICAL)
def test_a_name_gives_a_canonical_one_that_reads_back(name, canonical):
    rule = Rule.parse(name)
    assert str(rule) == canonical
    for again in (Rule.parse(canonical), pickle.loads(pickle.dumps(rule))):
        assert (again, hash(again), str(again)) == (rule, hash(rule), canonical)


def test_one_rule_in_two_notations_is_equal():
    assert Rule.parse("R5,C2,S33-57,B34-45") == Rule.parse(BOSCO)
    assert Rule.parse("R5,C2,S34-58,B34-45") != Rule.parse(BOSCO)


def test_a_map_stays_a_map_although_hexagonal_letters_could_spell_it():
    lettered = Rule.parse("B2o/S2m34H")
    bits = np.packbits(lettered.table).tobytes()
    mapped = Rule.parse("MAP" + base64.b64encode(bits).decode())
    assert mapped == lettered
    assert str(mapped).startswith("MAP")


MALFORMED = [
    ("R0,C0,M1,S1..2,B1..2,NM", "R0 is out of range"),
    ("R501,C0,M1,S1..2,B1..2,NM", "R is 1 to 500"),
    ("R251,C2,S1,B1,NL", "with NL R is 1 to 250"),
    ("R51,C2,S1,B1,NG", "with NG R is 1 to 50"),
    ("R5,C257,M1,S34..58,B34..45,NM", "C257 is out of range"),
    ("R5,C0,M2,S34..58,B34..45,NM", "'M2' should be M1"),
    ("R5,M1,S34..58,B34..45,NM", "C is missing before 'M1'"),
    ("R5,C0,M1,S34..58", "B is missing at the end"),
    ("R5,C0,M1,B34..45,S34..58", "S is missing before 'B34..45'"),
    ("R5,C0,S3,B4,X7", "'X7' is out of place"),
    ("R5,C0,M1,S34..122,B34..45,NM", r"S34..122 is out of range.* 121"),
    ("R5,C0,M0,S34..58,B34..121,NM", r"B34..121 is out of range.* 120"),
    ("R5,C0,M1,S58..34,B34..45,NM", "S58..34 is backwards"),
    ("R2,C2,S4-,B3", "'4-' after S is not a count"),
    ("R2,C2,S4,B3x", "'B3x' should be the counts for birth"),
    ("R2,C2,S4,B3,NQ", "'NQ' is not a neighbourhood"),
    ("R2,C2,S4,B3,N", "'N' should be the neighbourhood"),
    ("R2,C2,S4,B3,N@c91a5", "takes 6 hex digits, not 5"),
    ("R2,C2,S4,B3,N@c91a5z", "followed by hex digits"),
    ("R1,C2,S4,B3,NW1234", "takes 9 or 18 hex digits, not 4"),
    ("R1,C4,S4,B3,NW111101111,01", "each of the 4 states"),
    ("R2,C3,S4,B0-3", "needs 2 states"),
    ("R1,C3,S4,B8,NW111101111,121", "needs 2 states"),
    ("R1,C0,M1,S5..2,B3..3,NM", "S5..2 is backwards"),
    ("R1,C3,S2-3,B4-3", "B4-3 is backwards"),
    ("R1,C2,S2-3,B3,9", "B9 is out of range.* 8"),
    ("R1,C3,M1,S1..6,B1..1,NN", r"'R1,C3,.*S1..6 is out of range.* 5"),
    ("5,34,45,34", "takes five numbers"),
    ("r5b34t45s34", "two counts with a t between"),
    ("R3/T5/C8/NC", "then /NM or /NN"),
    ("R3/T5", "has /C and the number of states"),
    ("B2x/S2H", "2x is not a hexagonal shape"),
    ("W110History", "on a Wolfram rule"),
    ("B3/S23:T10,10|B36/S23", "the board goes after both rules"),
    ("R11/T3/C3/NM", "R11 is out of range"),
    ("R1/T9/C3/NM", "T is 1 to 8"),
    ("M0,8,4", "16 numbers, not 3"),
    (BILLIARDS.replace("15", "16"), "'16' is not a block"),
    (BILLIARDS.replace("M0", "M1"), "the first number must be 0"),
    (BILLIARDS.replace("M0", "M15"), "15 with the last one 0"),
    ("W31", "even and at most 254"),
    ("W256", "even and at most 254"),
    ("B1o/S2H", "1o is not a hexagonal shape"),
    ("B2a/S2H", "2a is not a hexagonal shape"),
    ("B2o/S2", "2o is not a Hensel shape"),
    ("B0/S2Investigator", "has B0"),
    ("B3/S23|", "between two rules"),
    ("B3/S23|B3/S2|B3/S3", "between two rules"),
    ("B3/S23|Codd", "'Codd' is not a built-in rule"),
    ("B3/S23|B9/S", "no count can be 9"),
    ("B3/S23|B03/S23", r"\(B0\) cannot alternate"),
    (f"{BILLIARDS}|{CRITTERS}", r"\(B0\) cannot alternate"),
    ("B3/S23|B2/S34H", "same neighbourhood"),
    ("B3/S23|/2/3", "same number of states"),
    (f"B3/S23|{BOSCO}", "same range"),
    (f"B3/S23|{BILLIARDS}", "same family"),
    ("R2,C2,S4,B3|R2,C2,S4,B3,NN", "same neighbourhood"),
    ("WireWorld|WireWorld", "not of a family that can alternate"),
]


@pytest.mark.parametrize(("name", "complaint"), MALFORMED)
def test_an_error_names_the_part_at_fault(name, complaint):
    with pytest.raises(InputError, match=complaint):
        Rule.parse(name)


def test_the_longest_rule_is_read_and_a_longer_text_is_refused_briefly():
    name = "R500,C2,S5-9,B7,NW" + "01" * 1001**2
    assert str(Rule.parse(name)) == name
    for text in (name + "0", name * 3, "R5," + "9" * 10**6, "R5," * 10**5, "R5,|" + "b3" * 10**5):
        with pytest.raises(InputError) as refusal:
            Rule.parse(text)
        assert len(str(refusal.value)) < 400


@pytest.mark.parametrize(
    ("text", "board"),
    [
        (f"{BOSCO}:T32,28", "T32,28"),
        (f"{BOSCO}:P4,100", "P10,100"),
        (f"{BOSCO}:T100,0", "T100,10"),
        (f"{BOSCO}:T", ""),
        ("5,34,45,34,58:T", ""),
        (f"{BILLIARDS}:T2,0", "T2,0"),
        ("B3/S23|B36/S23:K9*,7", "K9*,7"),
    ],
)
def test_a_board_in_a_name_is_read_as_golly_reads_it(text, board):
    assert str(parse_rule(text).topology) == board


@pytest.mark.parametrize("rule", [BOSCO, BILLIARDS, "R1/T3/C3/NM"])
@pytest.mark.parametrize("board", ["K40*,40", "C40,40", "S40", "T40+2,40"])
def test_twisted_and_shifted_boards_are_refused(rule, board):
    with pytest.raises(InputError, match="cannot run on the board"):
        parse_rule(f"{rule}:{board}")


@pytest.mark.parametrize(
    ("rule", "board", "complaint"),
    [(BOSCO, "T9,40", "at least 10"), (BOSCO, "T0,40", "finite"), (BILLIARDS, "P21,20", "even")],
)
def test_sides_that_a_rule_cannot_take_are_refused(rule, board, complaint):
    with pytest.raises(InputError, match=complaint):
        family_of(Rule.parse(rule)).require_board(Topology.parse(board))


@pytest.mark.parametrize(
    ("name", "count", "is_hexagonal"),
    [
        *((name, 8, False) for name in (BOSCO, BILLIARDS, CRITTERS, "R2,C2,S4,B3,N#")),
        (ROTATION, 4, False),
        ("R2,C2,S4,B3,NH", 4, True),
        ("R2,C2,S4,B3,N3", 2, True),
        ("R2,C2,S4,B3,NL", 2, False),
        ("R1,C2,S4,B3,NW123456701H", 1, True),
        ("B2o/S2m34H|B2/S3H", 4, True),
        ("B2/S34HInvestigator", 4, True),
        ("W90", 2, False),
    ],
)
def test_symmetries_and_lattices(name, count, is_hexagonal):
    family = family_of(Rule.parse(name))
    assert family.symmetries[0] == ORIENTATIONS[0]
    assert (len(family.symmetries), family.is_hexagonal) == (count, is_hexagonal)


def test_count_sets_agree_with_plain_sets():
    random = np.random.default_rng(1)
    everything = range(-20, 60)
    for _ in range(100):
        intervals = random.integers(0, 30, (random.integers(5), 2)).tolist()
        plain = {count for low, high in intervals for count in range(low, high + 1)}
        counts = CountSet.from_intervals(map(tuple, intervals))
        for ours, expected in [
            (counts, plain),
            (counts.shifted(-3), {count - 3 for count in plain}),
            (counts.subtracted_from(20), {20 - count for count in plain}),
            (counts.complement(5, 25), set(range(5, 26)) - plain),
        ]:
            assert ours == CountSet.from_intervals((count, count) for count in expected)
            assert ours.matches(everything).tolist() == [each in expected for each in everything]
