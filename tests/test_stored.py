"""What users pickled with any release opens whole, and new pickles name nothing private."""

import copy
import dataclasses
import io
import pickle
import subprocess
import sys

import pytest

import glife
from glife import Pattern, Rect, Rule, Topology
from tests.states.samples import SPARK, TRACK, board
from tests.support import ROOT, blinker_field, evolved

STORED = ROOT / "tests/stored"
GLIDER = Pattern.parse("bo$2bo$3o!")


def kinds_in_version_2():
    """Return a pattern of each kind that patterns-2.pickle holds, made afresh."""
    in_colour = dataclasses.replace(blinker_field(30), rule="QuadLife")
    return {
        "blocks": Pattern.parse(
            "#CXRLE Pos=-3,2 Gen=7\n#N Kept\n#O Me\n#C One\n"
            "x = 4, y = 3, rule = B36/S23:T40,30\nbo$2bo$3o!"
        ),
        "generations": Pattern.from_states([[1, 2, 3]], "345/2/4", 5, 6),
        "history": Pattern.from_states([[1, 2, 3, 4, 5, 6]], "LifeHistory"),
        "coloured": Pattern.from_states([[4, 3, 2, 1]], "QuadLife"),
        "built-in table": Pattern.from_states([[2, 1, 3, 3]], "WireWorld"),
        "rule file": Pattern.parse(TRACK + SPARK),
        "tree": blinker_field(30),
        "tree with states": in_colour | Pattern.from_states([[4, 3]], "QuadLife", 9, 9),
    }


def kinds_in_version_3():
    """Return a pattern of each kind that patterns-3.pickle holds, made afresh."""
    return kinds_in_version_2() | {
        "empty": Pattern(extent=Rect(1, 2, 0, 0)),
        "super": Pattern.from_states([[25, 9, 6, 1]], "B2/S34HSuper:K40*+1,20"),
        "far away": GLIDER.moved(2**50 - 9, 9 - 2**50),
    }


def kinds_in_version_4():
    """Return a pattern of each kind that patterns-4.pickle holds, made afresh."""
    return kinds_in_version_3() | {"wide table": board("Wide", width=6, height=5)}


def through_a_new_process(data):
    """Open a pickle in a process that has imported nothing, and return what that pickles again."""
    program = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer), sys.stdout.buffer)"
    return pickle.loads(subprocess.check_output([sys.executable, "-c", program], input=data))


def assert_same_patterns(opened, expected):
    assert opened == expected
    for kind, pattern in opened.items():
        assert vars(pattern) == vars(expected[kind])
        assert pattern.to_text("mc") == expected[kind].to_text("mc")
        if "tree" not in kind and kind != "far away":
            assert evolved(pattern, 3) == evolved(expected[kind], 3)


def test_a_pattern_of_version_1_opens_whole():
    pattern = through_a_new_process((STORED / "pattern-1.pickle").read_bytes())
    assert_same_patterns({"blocks": pattern}, {"blocks": kinds_in_version_2()["blocks"]})


@pytest.mark.parametrize(
    ("version", "kinds"),
    [(2, kinds_in_version_2), (3, kinds_in_version_3), (4, kinds_in_version_4)],
)
@pytest.mark.parametrize("load", [pickle.loads, through_a_new_process])
def test_every_kind_of_pattern_opens_whole(version, kinds, load):
    assert_same_patterns(load((STORED / f"patterns-{version}.pickle").read_bytes()), kinds())


@pytest.mark.parametrize("version", [1, 2])
def test_the_other_public_values_open(version):
    values = through_a_new_process((STORED / f"values-{version}.pickle").read_bytes())
    assert values["rule"] == Rule.parse("HighLife")
    assert values["topology"] == Topology.parse("K40*+1,20")
    assert values["rect"] == Rect(1, 2, 3, 4)
    assert values["repeat"] == glife.Repeat(3, 4)
    assert values["entry"].title == "Glider"
    assert values["identification"].speed == "c/4 diagonal"
    assert values["recording"].size == (4, 5)
    assert isinstance(values["error"], glife.InputError)
    if version == 2:
        assert values["identification"].objects[0].name == "glider"
        with values["universe"] as universe:
            assert (universe.pattern(), universe.engine) == (GLIDER, "numpy")


def test_a_universe_of_the_first_release_opens():
    with through_a_new_process((STORED / "universe-1.pickle").read_bytes()) as universe:
        pattern = universe.pattern()
    expected = evolved(kinds_in_version_2()["blocks"], 5)
    assert (pattern, pattern.rule, pattern.topology) == (expected, expected.rule, expected.topology)
    assert (pattern.generation, pattern.name) == (12, "Kept")


def test_a_census_of_the_second_release_opens():
    census = through_a_new_process((STORED / "census-2.pickle").read_bytes())
    (gliders,) = census.objects
    assert (gliders.name, gliders.count, gliders.bounds(1)) == ("glider", 2, Rect(20, 0, 3, 3))
    assert gliders.pattern() == GLIDER | GLIDER.moved(20, 0)
    assert str(census).startswith("Generation 0 has 2 objects.\n")


@pytest.mark.parametrize("sample", ["values-2", "census-2"])
def test_a_new_pickle_of_any_other_value_names_only_public_classes(sample):
    values = pickle.loads((STORED / f"{sample}.pickle").read_bytes())
    assert glife_names_in_a_pickle_of(values) <= {f"glife.{name}" for name in glife.__all__}


def test_a_new_census_is_pickled_whole():
    census = glife.census(GLIDER | Pattern.parse("2o$2o!").moved(-30, 0), engine="numpy")
    again = through_a_new_process(pickle.dumps(census))
    assert (again, again.settled, str(again)) == (census, census.settled, str(census))
    for found, expected in zip(again.objects, census.objects, strict=True):
        assert (found.pattern(), found.bounds(0)) == (expected.pattern(), expected.bounds(0))


def glife_names_in_a_pickle_of(value):
    """Return the full name of each of glife's classes and functions that a new pickle holds."""
    named = set()

    class RecordingUnpickler(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    RecordingUnpickler(io.BytesIO(pickle.dumps(value))).load()
    return {name for name in named if name.startswith("glife")}


def test_a_new_pickle_of_a_pattern_names_only_public_classes():
    assert glife_names_in_a_pickle_of(kinds_in_version_4()) == {"glife.Pattern", "glife.Rule"}


@pytest.mark.parametrize(
    "value", [Rect(1, 2, 3, 4), Topology.parse("T9,8"), glife.LossError("lost")], ids=repr
)
def test_a_new_pickle_of_a_plain_value_names_only_its_public_class(value):
    assert glife_names_in_a_pickle_of(value) == {f"glife.{type(value).__name__}"}


def test_a_pickled_tree_stays_small():
    assert len(pickle.dumps(blinker_field(45))) < 4000


def test_a_rule_file_of_the_same_name_does_not_change_a_pickled_rule(tmp_path, monkeypatch):
    rules = [Rule.parse("QuadLife"), Rule.parse("WireWorld")]
    for rule in rules:
        (tmp_path / f"{rule}.rule").write_text(SPARK)
    monkeypatch.setenv("GLIFE_RULES", str(tmp_path))
    assert pickle.loads(pickle.dumps(rules)) == rules


@pytest.mark.parametrize("value", [GLIDER, GLIDER.rule], ids=["pattern", "rule"])
def test_a_later_version_is_refused(value, monkeypatch):
    payload = value.__getstate__() | {"pickle_version": 5}
    monkeypatch.setattr(type(value), "__getstate__", lambda self: payload)
    with pytest.raises(glife.InputError, match=r"later release.*upgrade glife"):
        pickle.loads(pickle.dumps(value))


def test_a_copy_of_a_subclass_keeps_its_own_fields():
    @dataclasses.dataclass(frozen=True, eq=False)
    class Scored(Pattern):
        score: int = 0

    again = copy.deepcopy(Scored(score=3))
    assert (type(again), again.score) == (Scored, 3)
