"""`glife.census`, `glife census` and `identify`: when the count is taken, and what is said."""

import json
import pickle
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import glife
from glife import InputError, Pattern, Rect, Tally
from glife.analysis.objects import separate, settling
from glife.analysis.objects.results import census_as_json
from glife.sources.gallery import lexicon_name, lifewiki_name
from tests.census.test_objects import as_it_is, counts
from tests.support import GLIDER, ROOT, arranged, blinker_field

pytestmark = pytest.mark.usefixtures("scratch")

BLOCK = Pattern.parse("2o$2o!")
ODD_ONE = "xs16_6a88brzx32"  # A still life with no name.
NAMES = tomllib.loads((ROOT / "patterns/names.toml").read_text())


def test_the_json_is_as_the_manual_has_it(command):
    result = json.loads(command("census acorn --json").out)
    assert (result["generation"], result["settled"], result["unsettled"]) == (5206, True, 0)
    assert [found["count"] for found in result["objects"]] == [41, 34, 30, 13, 8, 5, 3, 2, 2, 1]
    assert result["objects"][-1] == {
        **{"apgcode": "xs8_69ic", "name": "mango", "kind": "still life", "period": 1},
        **{"count": 1, "places": [[-38, -37]]},
    }
    ash = glife.load("acorn").advanced(5206)
    assert ash.clipped(Rect(-38, -37, 5, 5)).population == 8


def test_the_table_has_a_line_for_each_kind(command):
    assert command("census honey-farm -g 3").out.splitlines() == [
        "Generation 3 has 4 objects.",
        "",
        "Count  Name     Kind        Period  First at  apgcode",
        "    4  beehive  still life       1  5,0       xs6_696",
    ]
    said = command("census r-pentomino -g 0").out
    assert said == "Generation 0 has no objects, and 5 unsettled cells, active in 1 place.\n"


def test_find_lists_every_place_in_any_phase_and_orientation(command):
    blinker_field(7).save("field.mc")
    listed = json.loads(command("census field.mc --json").out)["objects"][0]
    assert (listed["count"], len(listed["places"])) == (256, 100)
    Path("upright.rle").write_text("x = 1, y = 3\no$o$o!")
    for name in ("blinker", "xp2_7", "upright.rle"):
        (found,) = json.loads(command(f"census field.mc --find {name} --json").out)["objects"]
        assert (len(found["places"]), found["places"][:100]) == (256, listed["places"])
    said = command("census field.mc --find blinker")
    assert said.out.splitlines() == [f"{x},{y}" for x, y in found["places"]]
    assert said.err == "Generation 0 has 256 x blinker.\n"
    said = command("census field.mc --find ship-tie")
    assert (said.out, said.err) == ("", "Generation 0 has no ship-tie.\n")
    assert str(glife.census("r-pentomino", find="pulsar")) == "Generation 1,103 has no pulsar."


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("glider --find honey-farm", "'honey-farm' is 4 x beehive"),
        ("glider --find r-pentomino", "is 5 cells of no object"),
        ("glider --find pulsr", "the nearest are pulsar"),
        ("glider --rule B03/S23", "without B0"),
        ("glider --rule /2/3", "has 3 states"),
        ("glider -g -1", "at least 0"),
    ],
)
def test_a_refusal_names_its_cause(command, words, cause):
    assert cause in command(f"census {words}", status=2).err


def test_what_is_too_large_to_count_is_refused_before_it_is_run():
    def never(*_):
        raise AssertionError

    with pytest.raises(glife.CapacityError):
        glife.census(blinker_field(24), progress=never)


@pytest.mark.parametrize("engine", ["gpu", "hashlife", "numpy"])
def test_a_universe_is_counted_as_it_stands_and_left_so(engine):
    with glife.Universe("r-pentomino", engine=engine) as universe:
        universe.step(100)
        before = universe.pattern()
        now, later = glife.census(universe), glife.census(universe, generations=1003)
        assert (now.generation, later.generation) == (100, 1103)
        assert now.unsettled > 0 == later.unsettled
        assert (universe.generation, universe.pattern()) == (100, before)
    assert later == glife.census(before, engine=engine)
    assert later != now


def test_settling_waits_for_a_glider_that_is_on_its_way():
    scene = GLIDER | BLOCK.moved(900, 901)
    census = glife.census(scene)
    assert census.generation > 3500
    assert "glider" not in counts(census)
    assert glife.census(GLIDER | BLOCK.moved(900, 950)).generation == 0


@pytest.mark.parametrize(
    ("board", "expected"), [("P60,60", {"block": 1}), ("T60,60", {"glider": 1})]
)
def test_a_glider_settles_at_a_wall_and_at_once_on_a_torus(board, expected):
    assert counts(glife.census(arranged(GLIDER, f"B3/S23:{board}"))) == expected


def test_a_far_collision_is_jumped_to_or_else_it_has_not_settled(caplog, monkeypatch):
    scene = GLIDER | BLOCK.moved(30_000, 30_000)
    census = glife.census(scene)
    assert (census.generation, census.objects) == (119_990, ())
    assert not caplog.messages
    monkeypatch.setattr(settling, "MAX_SETTLING_GENERATIONS", 500)
    assert not glife.census(scene, engine="gpu").settled
    assert "on course for something more than 500 generations on" in caplog.text


def test_identify_lists_no_parts_of_what_the_census_cannot_see_whole(monkeypatch):
    monkeypatch.setattr(separate, "_REFINEMENT_PASSES", ())
    monkeypatch.setattr(separate, "MAX_PASS_GENERATIONS", 0)
    found = glife.identify(glife.load("queen-bee-shuttle") | BLOCK.moved(90, 0))
    assert (found.period, found.objects, found.unsettled) == (30, None, None)


def test_ash_with_a_rare_period_settles_when_the_rest_does():
    census = glife.census(glife.load("tumbler").moved(200, 0) | glife.load("diehard"))
    assert (census.generation, counts(census)) == (130, {"tumbler": 1})


@pytest.mark.slow
def test_a_gun_never_settles_and_its_gliders_are_counted(monkeypatch, caplog):
    monkeypatch.setattr(settling, "MAX_SETTLING_GENERATIONS", 3000)
    census = glife.census("gosper-glider-gun")
    assert 3000 <= census.generation < 3200
    assert counts(census)["glider"] in range(99, 107)
    assert len(census.active) == 1
    assert census_as_json(census)["settled"] is False
    assert "had not settled" in caplog.text


def test_an_object_gives_its_bounds_and_its_cells():
    (found,) = as_it_is(GLIDER.moved(5, 9) | GLIDER.rotated(90).moved(-20, 1)).objects
    assert [found.bounds(n) for n in (0, -1)] == [Rect(-20, 1, 3, 3), Rect(5, 9, 3, 3)]
    assert (found.pattern(1), found.pattern(1).name) == (GLIDER.moved(5, 9), "glider")
    with pytest.raises(InputError, match="no index 2, since the census found 2 x glider"):
        found.bounds(2)


def test_a_census_can_be_pickled():
    census = glife.census("pi-heptomino")
    again = pickle.loads(pickle.dumps(census))
    assert again == census
    assert again.objects[0].pattern() == census.objects[0].pattern()


def test_progress_names_each_stage_with_whole_numbers():
    reports = []

    def record(*report):
        reports.append(report)

    glife.census(glife.load(ODD_ONE), engine="numpy", progress=record)
    glife.census("blinker", generations=5, engine="numpy", progress=record)
    assert {stage for stage, _, _ in reports} == {"Settling", "Naming", "Running", "Counting"}
    assert ("Running", 5, 5) in reports
    assert all(type(done) is type(total) is int and done <= total for _, done, total in reports)


def test_the_commonest_objects_of_ash_all_have_names():
    ranking = Path(__file__).with_name("commonest.txt").read_text().splitlines()[1:]
    codes = [line.split()[0] for line in ranking[:47]]
    assert [code for code in codes if not (lexicon_name(code) or lifewiki_name(code))] == []


@pytest.mark.parametrize("table", [pytest.param("lexicon", marks=pytest.mark.slow), "lifewiki"])
def test_each_name_is_a_source_of_its_own_object(table):
    # The queen bee shuttle has several forms, and its name loads the Lexicon's.
    lexicons_objects = {name: apgcode for apgcode, name in NAMES["lexicon"].items()}
    assert lexicons_objects.keys() & NAMES["lifewiki"].values() == {"queen bee shuttle"}
    for apgcode, name in NAMES[table].items():
        (found,) = as_it_is(glife.load(name)).objects
        expected = lexicons_objects.get(name, apgcode)
        assert (found.apgcode, found.name, found.count) == (expected, name, 1)


@pytest.mark.parametrize(
    ("apgcode", "name"),
    [
        ("xs14_g8o0e96z121", "trans-rotated R-bee"),
        ("xs14_6970sic", "cis-rotated R-bee"),
        ("xs10_0j96z32", "long long shillelagh"),
        ("xs15_4aara96", "hat siamese loop"),
        ("xs10_358gkc", None),  # It resembles a long long shillelagh,
        ("xs17_2ege1t6zx11", None),  # and this a hat siamese loop.
    ],
)
def test_objects_that_look_alike_have_their_own_names(apgcode, name):
    assert glife.identify(glife.load(apgcode).rotated(90), engine="numpy").name == name


def test_lifes_names_are_for_life_alone():
    assert counts(as_it_is(arranged(BLOCK, "B36/S23"))) == {"xs4_33": 1}


def test_the_users_folders_name_things_in_any_orientation(scratch, monkeypatch, command):
    scene = glife.load(ODD_ONE) | glife.load("xs14_69f0f9").moved(30, 0) | BLOCK.moved(60, 0)
    assert counts(as_it_is(scene)) == {"block": 1, "cap and table": 1, ODD_ONE: 1}
    (mine := scratch / "mine").mkdir()
    monkeypatch.setenv("GLIFE_PATTERNS", str(mine))
    (mine / "broken.rle").write_text("x = 3, y = 3\n3o$q?!")
    turned = glife.load(ODD_ONE).rotated(90).to_text().splitlines()[-1]
    (mine / "a.rle").write_text(f"#N Zoë's <b>odd</b> one\nx = 0, y = 0\n{turned}", "utf-8")
    Pattern.from_array(glife.load("xs14_69f0f9").to_array()).save(mine / "lid.cells")
    BLOCK.save(mine / "square.rle")
    census = as_it_is(scene)
    assert set(counts(census)) == {"block", "lid", "Zoë's <b>odd</b> one"}
    for table in (census._repr_html_(), census.objects._repr_html_()):
        assert "<td>Zoë&#x27;s &lt;b&gt;odd&lt;/b&gt; one</td>" in table
    assert command(f"identify {ODD_ONE}").out.startswith("Zoë's <b>odd</b> one: a still life.")


def test_identify_says_what_is_left():
    found = glife.identify("r-pentomino")
    assert found.objects[:2] == (
        Tally("xs4_33", "block", "still life", 1, 8),
        Tally("xq4_153", "glider", "spaceship", 4, 6),
    )
    assert "It leaves 8 x block, 6 x glider, 4 x blinker, 4 x beehive, one boat, " in str(found)
    ten = glife.identify(Pattern.parse("10o!"))
    assert str(ten).endswith("It leaves one pentadecathlon.")
    assert glife.identify("diehard").objects is None


def test_identify_names_an_object_and_the_parts_of_a_patch_of_ash():
    tie = glife.identify("xs12_g8o653z11")
    assert (tie.name, tie.title) == ("ship-tie", "Ship-tie")
    ash = BLOCK | BLOCK.moved(3, 0) | glife.load("toad").moved(20, 20)
    assert "It is made of 2 x block and one toad." in str(glife.identify(ash))


@pytest.mark.parametrize(
    ("source", "heat", "volatility"),
    [
        ("blinker", 4, 4 / 5),
        ("beacon", 2, 1 / 4),
        ("pentadecathlon", 22.4, 1),
        ("pulsar", 128 / 3, 64 / 88),
        ("glider", 4, None),
        ("block", None, None),
    ],
)
def test_heat_and_volatility(source, heat, volatility):
    found = glife.identify(source)
    assert (found.heat, found.volatility) == pytest.approx((heat, volatility))


def test_identifying_a_named_object_loads_no_compiler():
    code = (
        "import glife, sys; glife.identify('toad', engine='numpy'); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
