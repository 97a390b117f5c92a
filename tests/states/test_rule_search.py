"""A rule file is found wherever people keep it, and a missing one gets advice that works."""

import io
import json
import shutil

import pytest

import glife
from glife import InputError, Pattern, Rule
from glife.core.rules.added_rules import added_paths
from glife.core.rules.rule_file import WIREWORLD_FILE
from tests.states.samples import SPARK, TRACK
from tests.support import ROOT, evolved, write_files, zipped

RIGHT = [[3, 3, 2, 1]]  # TRACK after two generations under SPARK.
INERT = "@RULE Spark\n@TABLE\nn_states:4\nneighborhood:Moore\nsymmetries:none\n"

pytestmark = pytest.mark.usefixtures("own_home", "scratch")


def outcome(source, **options):
    return evolved(glife.load(source, **options), 2).states().tolist()


@pytest.mark.parametrize(
    "place",
    [
        "pack/Spark.rule",
        "pack/a/b/Rules/Spark.rule",
        "pack/a/rules/Spark.rule",
        "pack/My Rules/Spark.rule",
        "pack/RuleTables/wires/Spark.rule",
        "Spark.rule",
    ],
)
def test_a_rule_is_found_above_the_pattern_or_in_a_folder_of_rules(scratch, monkeypatch, place):
    write_files(scratch, {"pack/a/b/track.rle": TRACK, place: SPARK, "elsewhere/x": ""})
    monkeypatch.chdir("elsewhere")
    assert outcome("../pack/a/b/track.rle") == RIGHT
    monkeypatch.chdir("../pack/a/b")
    assert outcome("track.rle") == RIGHT


def test_another_packs_rule_is_not_used(scratch):
    write_files(scratch, {"one/track.rle": TRACK, "other/Spark.rule": SPARK})
    with pytest.raises(InputError, match=r"put that beside one/track\.rle, or add"):
        glife.load("one/track.rle")


def test_the_places_are_tried_from_the_nearest_to_the_working_folder(scratch, monkeypatch, command):
    places = ["pack/a", "pack/a/rules", "pack", "pack/Rules", "listed", "added", "work"]
    files = {f"{place}/Spark.rule": f"{INERT}@NAMES\n1 {place}" for place in places}
    write_files(scratch, files | {"pack/a/track.rle": TRACK})
    command("rules add added")
    monkeypatch.setenv("GLIFE_RULES", str(scratch / "listed"))
    monkeypatch.chdir("work")
    for place in places:
        assert glife.load("../pack/a/track.rle").rule._family.state_name(1) == place
        (scratch / place / "Spark.rule").unlink()


@pytest.mark.parametrize(
    ("file", "text", "rule"),
    [
        ("Spark.rule", SPARK, "Spark"),
        ("Spark.rule", SPARK, "./Spark.rule"),
        ("my rules/Spark (1).rule", SPARK, "my rules/Spark (1).rule"),
        ("a:b/Spark.RULE", SPARK, "a:b/Spark.RULE"),
        ("Spark.rule.txt", SPARK, "Spark.rule.txt"),
        ("Spark.table", SPARK.split("@")[2].removeprefix("TABLE"), "Spark.table"),
        ("r.zip", zipped({"in/Spark.rule": SPARK}), "r.zip/in/Spark.rule"),
    ],
)
def test_a_rule_is_given_by_its_path_or_found_in_the_working_folder(scratch, file, text, rule):
    write_files(scratch, {file: text, "far/track.rle": TRACK.replace("Spark", "Lost")})
    spark = Pattern.parse(TRACK + SPARK).rule
    assert Rule.parse(rule) == spark
    assert outcome("far/track.rle", rule=rule) == RIGHT
    assert glife.soup(4, 4, seed=1, rule=rule) == glife.load("soup:4x4", seed=1, rule=spark)
    assert Pattern.from_states([[3]], rule).rule == spark
    with glife.Universe(rule=rule, engine="numpy") as universe:
        assert universe.rule == spark
    on_board = glife.load("soup:4x4", seed=1, rule=f"{rule}:T9,8")
    assert (on_board.rule, str(on_board.topology)) == (spark, "T9,8")


def test_a_pattern_file_cannot_name_a_rule_by_its_path(scratch):
    write_files(scratch, {"x/Spark.rule": SPARK, "a.rle": TRACK.replace("Spark", "x/Spark.rule")})
    with pytest.raises(InputError, match="not one that glife runs"):
        glife.load("a.rle")


def test_a_wrong_path_is_named():
    with pytest.raises(InputError, match=r"cannot read x/Gone\.rule: no such file"):
        Rule.parse("x/Gone.rule")


@pytest.mark.parametrize("name", ["Spark", "Life", "B3/S23", "LifeHistory", "WireWorld", "a,b:c"])
@pytest.mark.parametrize("extension", ["rle", "mc"])
def test_a_pattern_saved_under_a_rule_by_path_opens_without_that_file(scratch, name, extension):
    write_files(scratch, {"x/Mine.rule": SPARK.replace("Spark", name), "track.rle": TRACK})
    glife.load("track.rle", rule="x/Mine.rule").save(f"out.{extension}")
    shutil.rmtree("x")
    assert outcome(f"out.{extension}") == RIGHT


@pytest.mark.parametrize("folder", ["work", "added"])
def test_a_save_does_not_rely_on_the_working_folder_or_added_rules(
    scratch, monkeypatch, command, folder
):
    write_files(scratch, {f"{folder}/Spark.rule": SPARK, "work/x": "", "out/track.rle": TRACK})
    command(f"rules add {folder}")
    monkeypatch.chdir("work")
    glife.load("../out/track.rle").save("../out/copy.rle")
    (scratch / folder / "Spark.rule").unlink()
    assert outcome("../out/copy.rle") == RIGHT


def test_no_rule_file_changes_a_pattern_of_the_gallery(scratch):
    before = glife.load("wire-xor-gate")
    before.save("before.rle")
    write_files(scratch, {"WireWorld.rule": INERT})
    assert glife.load("wire-xor-gate").rule == before.rule
    before.save("after.rle")
    assert glife.load("after.rle").rule == before.rule


@pytest.mark.parametrize(
    ("file", "content", "added"),
    [
        ("lib/Spark.rule", SPARK, "lib"),
        ("lib/a/b/Spark.rule", SPARK, "lib"),
        ("lib/Spark.rule", SPARK, "lib/Spark.rule"),
        ("lib/download.txt", SPARK, "lib/download.txt"),
        ("lib/r.zip", zipped({"deep/Spark.rule": SPARK, "README": "Hello"}), "lib/r.zip"),
        ("lib/r.zip", zipped({"spark-v2.txt": SPARK.encode("utf-16")}), "lib/r.zip"),
    ],
)
def test_rules_are_added_once_and_removed(scratch, monkeypatch, command, file, content, added):
    write_files(scratch, {file: content, "far/track.rle": TRACK})
    assert "glife rules add" in command("convert far/track.rle out.rle", status=2).err
    assert command(f"rules add {added} {added}").out == f"added 1 rule from {added}\n" * 2
    monkeypatch.chdir("far")
    assert outcome("track.rle") == RIGHT
    assert command("rules").out == f"{scratch / added}  (1 rule)\n"
    listed = json.loads(command("rules --json").out)
    assert listed == [{"path": str(scratch / added), "rules": ["Spark"]}]
    command(f"rules remove ../{added}")
    assert (scratch / file).exists()
    assert "not one that glife runs" in command("convert track.rle out.rle", status=2).err


def test_what_was_added_last_wins_and_what_is_gone_is_passed_over(scratch, command):
    write_files(scratch, {"a/Spark.rule": SPARK, "b/Spark.rule": INERT, "far/track.rle": TRACK})
    command("rules add a b")
    assert outcome("far/track.rle") != RIGHT
    shutil.rmtree("b")
    assert outcome("far/track.rle") == RIGHT
    assert "b  (missing)" in command("rules").out
    command("rules remove b")
    assert added_paths() == [scratch / "a"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("add gone", "no such file or folder"),
        ("add far", "holds no rule file"),
        ("add far/track.rle", "holds no rule file"),
        ("add cut.zip", "damaged or cut short"),
        ("remove far", "has not been added"),
    ],
)
def test_a_bad_place_is_refused(scratch, command, line, cause):
    write_files(scratch, {"far/track.rle": TRACK, "cut.zip": zipped({"Spark.rule": SPARK})[:-30]})
    assert cause in command(f"rules {line}", status=2).err
    assert added_paths() == []


def test_a_list_of_version_1_opens(scratch, own_home, monkeypatch):
    write_files(scratch, {"my rules/Spark.rule": SPARK, "far/track.rle": TRACK})
    shutil.copy(ROOT / "tests/stored/rules-1.json", own_home / "rules.json")
    monkeypatch.setenv("HOME", str(scratch))
    assert outcome("far/track.rle") == RIGHT


@pytest.mark.parametrize(
    ("text", "cause"), [("{", "mend it"), ("[]", "mend it"), ('{"version": 2}', "upgrade glife")]
)
def test_a_list_that_cannot_be_read_is_not_overwritten(scratch, own_home, command, text, cause):
    write_files(scratch, {"lib/Spark.rule": SPARK})
    (own_home / "rules.json").write_text(text)
    assert cause in command("rules add lib", status=2).err
    assert (own_home / "rules.json").read_text() == text
    assert glife.load("glider").population == 5


@pytest.mark.parametrize(
    ("source", "place"),
    [
        ("far/track.rle", "beside far/track.rle"),
        ("far/pack.zip/track.rle", "beside far/pack.zip"),
        ("-", "in the working folder"),
        ("soup:4x4 --seed 1 --rule Spark", "in the working folder"),
        ("glider --rule Spark", "in the working folder"),
    ],
)
def test_the_advice_for_a_missing_rule_can_be_followed(
    scratch, monkeypatch, command, source, place
):
    write_files(scratch, {"far/track.rle": TRACK, "far/pack.zip": zipped({"track.rle": TRACK})})
    monkeypatch.setattr("sys.stdin", io.StringIO(TRACK))
    assert f"put that {place}, or" in command(f"convert {source} out.rle", status=2).err
    write_files(scratch / ("far" if "beside" in place else "."), {"Spark.rule": SPARK})
    monkeypatch.setattr("sys.stdin", io.StringIO(TRACK))
    command(f"convert {source} out.rle")
    assert str(glife.load("out.rle").rule) == "Spark"


SEEDS = "@RULE Seeds\n@TABLE\nn_states:2\nneighborhood:Moore\nsymmetries:permute\n0110000001\n"
SEEDS += "".join(f"1{'1' * count:0<8}0\n" for count in range(9))


@pytest.mark.parametrize(
    ("name", "text", "change"),
    [
        ("WireWorld", WIREWORLD_FILE, ("3, 1, 1,", "3, 1, 2,")),
        ("Seeds", SEEDS, ("0110000001", "0111000001")),
    ],
)
def test_a_distant_file_replaces_a_built_in_rule_only_if_it_differs(scratch, name, text, change):
    built_in = Rule.parse(name)
    write_files(
        scratch, {f"Rules/{name}.rule": text, "a/b.rle": f"x = 1, y = 1, rule = {name}\no!"}
    )
    assert glife.load("a/b.rle").rule == built_in
    assert "@RULE" not in glife.load("a/b.rle").to_text()
    write_files(scratch, {f"Rules/{name}.rule": text.replace(*change)})
    assert glife.load("a/b.rle").rule != built_in


@pytest.mark.parametrize("name", ["spark.rule", "SPARK.RULE", "Spark.rule.txt"])
@pytest.mark.parametrize("folder", ["pack/a", "pack/Rules"])
def test_a_rule_file_is_found_as_windows_names_it(scratch, folder, name):
    write_files(scratch, {"pack/a/track.rle": TRACK, f"{folder}/{name}": SPARK})
    assert outcome("pack/a/track.rle") == RIGHT


def test_the_exact_name_is_preferred_in_a_zip(scratch):
    members = {"track.rle": TRACK, "SPARK.rule": INERT, "Spark.rule": SPARK}
    write_files(scratch, {"pack.zip": zipped(members)})
    assert outcome("pack.zip") == RIGHT


@pytest.mark.parametrize(
    ("extension", "text"), [("rule", "@RULE Seeds\n@COLORS\n1 255 0 0\n"), ("tree", "(a,(b,c));\n")]
)
def test_a_file_that_defines_no_rule_is_passed_over(scratch, extension, text):
    write_files(scratch, {f"a/{name}.{extension}": text for name in ("Seeds", "Spark")})
    write_files(scratch, {"a/dot.rle": "x = 1, y = 1, rule = Seeds\no!", "a/track.rle": TRACK})
    assert glife.load("a/dot.rle").rule == Rule.parse("B2/S")
    with pytest.raises(InputError, match=f"Spark.{extension}"):
        glife.load("a/track.rle")
    write_files(scratch, {"Rules/Spark.rule": SPARK})
    assert outcome("a/track.rle") == RIGHT


@pytest.mark.parametrize("format", ["rle", "mc"])
@pytest.mark.parametrize("above", ["", "# By me.\n", "Written by me.\n\n", f"Try this:\n{TRACK}\n"])
@pytest.mark.parametrize("below", ["", f"\n@COLORS\n1 255 0 0\n{TRACK}"])
@pytest.mark.parametrize("name", ["Spark", "OldName"])
def test_any_rule_file_opens_again_from_a_saved_pattern(scratch, above, name, below, format):
    rule_file = above + SPARK.replace("Spark", name) + below
    write_files(scratch, {"a/Spark.rule": rule_file, "a/track.rle": TRACK})
    pattern = glife.load("a/track.rle")
    assert Pattern.parse(pattern.to_text(format)) == pattern


@pytest.mark.parametrize(
    ("file", "content", "source", "argument"),
    [
        ("My Rule.txt", SPARK, "My Rule.txt", '"My Rule.txt"'),
        ("a.zip", zipped({"b": SPARK}), "a.zip/b", "a.zip/b"),
        ("post.txt", f"Try it:\n[code]{SPARK}[/code]\n", "post.txt", "Spark.rule"),
        ("a.zip", zipped({"b.zip": zipped({"c": SPARK})}), "a.zip/b.zip/c", "Spark.rule"),
    ],
    ids=["space", "member", "post", "inner zip"],
)
def test_the_advice_for_a_rule_as_a_source_can_be_followed(
    scratch, file, content, source, argument
):
    write_files(scratch, {file: content})
    with pytest.raises(InputError, match=f"--rule {argument}`") as caught:
        glife.load(source)
    if "saved as Spark.rule" in str(caught.value):
        write_files(scratch, {"Spark.rule": SPARK})
    on_board = glife.load("soup:4x4", seed=1, rule=argument.strip('"') + ":T8,8")
    assert (on_board.rule.states, Rule.parse(argument.strip('"'))) == (4, on_board.rule)
