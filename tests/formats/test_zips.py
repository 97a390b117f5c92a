"""A zip's patterns are told by their content, listed and chosen, within the limits."""

import gzip
import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glife
from glife import InputError, Pattern
from glife.formats import SeveralPatternsError, archives, patterns_in_zip, read_pattern
from tests.states.samples import SPARK, TRACK
from tests.support import GLIDER, evolved, zipped

BLOCK = Pattern.parse("2o$2o!")
RLE = GLIDER.to_text()
NOT_PATTERNS = {
    "README": "A collection of small ships.\n\nUnzip it, and open one of them.\n",
    "notes.rle": "These are only words, whatever the name says.\n",
    "show.lua": '-- Shows it.\nlocal g = golly()\ng.show("Hello")\n',
    "make.py": "# Makes it.\nx = 3\ny = 4\nprint(x, y)\n",
    "Spark.rule": SPARK,
    "empty.rle": "",
    "program": bytes(range(256)),
    "folder/": "",
    "__MACOSX/._a.rle": RLE,
}

pytestmark = pytest.mark.usefixtures("scratch")


def pack(members, name="pack.zip", **options):
    Path(name).write_bytes(zipped(members, **options))
    return name


def saved(extension):
    GLIDER.save(f"glider.{extension}")
    return Path(f"glider.{extension}").read_bytes()


@pytest.mark.parametrize("extension", ["rle", "cells", "lif", "mc", "txt", "npy", "png", "mc.gz"])
def test_content_decides_which_member_is_the_pattern(extension):
    pattern = glife.load(pack(NOT_PATTERNS | {"my ship": saved(extension)}))
    assert pattern.normalised().cells()[0].tolist() == GLIDER.normalised().cells()[0].tolist()
    assert patterns_in_zip(Path("pack.zip")) == ["my ship"]


@pytest.mark.parametrize(
    "content",
    [
        RLE.encode("utf-16"),
        "Here is my ship:\n\n" + RLE + "\nEnjoy it!\n",
        "#C A line of a very long story.\n" * 3000 + RLE,
        "bo$2bo$3o!",
        ".O.\n..O\nOOO\n" + "...\n" * 20000,
        "xq4_153",
    ],
    ids=["utf-16", "post", "long comments", "no header", "long board", "apgcode"],
)
def test_a_pattern_that_starts_oddly_is_found(content):
    assert glife.load(pack(NOT_PATTERNS | {"ship": content})).population == 5


def test_an_example_or_a_picture_does_not_stop_the_one_pattern_from_opening():
    extras = {
        "README": f"For example, this one:\n\n{RLE}",
        "shot.png": saved("png"),
        "VERSION": "1",
    }
    assert glife.load(pack(extras | {"a.rle": BLOCK.to_text()})) == BLOCK
    assert glife.load("pack.zip/README") == GLIDER


def test_several_patterns_are_listed_and_one_is_chosen(command):
    members = {f"demos/{number:02}.rle": RLE for number in range(11)}
    pack(NOT_PATTERNS | members | {"still\\a block.rle": BLOCK.to_text()})
    error = command("convert pack.zip out.rle", status=2).err
    assert "12 patterns to choose from:\n  pack.zip/demos/00.rle\n" in error
    assert "and 2 more: see `glife patterns pack.zip`" in error
    listed = command("patterns pack.zip").out.splitlines()
    assert [glife.load(source) for source in listed] == [GLIDER] * 11 + [BLOCK]
    found = json.loads(command("patterns pack.zip BLOCK --json").out)
    assert found == [{"name": "still/a block.rle", "path": "pack.zip/still/a block.rle"}]
    assert glife.load("pack.zip/still") == BLOCK
    assert "  pack.zip/demos/09.rle" in command("convert pack.zip/demos x.rle", status=2).err


def test_a_members_name_cannot_give_the_terminal_commands(command):
    pack({"a\x1b[2J.rle": RLE, "b.rle": RLE})
    assert "\x1b" not in command("patterns pack.zip").out
    assert "\x1b" not in command("convert pack.zip out.rle", status=2).err


@pytest.mark.parametrize("place", ["a/Spark.rule", "Spark.rule", "Rules/Spark.rule", "a/rule.txt"])
def test_the_rule_nearest_to_a_member_is_used(place):
    inert = "@RULE Spark\n@TABLE\nn_states:4\nneighborhood:Moore\nsymmetries:none\n"
    decoy = {"0/Spark.rule": inert} if place.endswith(".rule") else {"0/rule.txt": inert}
    pack(decoy | {"a/track.rle": TRACK, "0/track.rle": TRACK, place: SPARK})
    assert evolved(glife.load("pack.zip/a/track.rle"), 2).states().tolist() == [[3, 3, 2, 1]]
    assert glife.load("pack.zip/0/track.rle").rule != glife.load("pack.zip/a/track.rle").rule


def test_a_zip_in_a_zip_is_listed_and_uses_the_outer_ones_rule():
    pack({"old.zip": zipped({"track.rle": TRACK, "a.rle": RLE}), "Spark.rule": SPARK})
    assert patterns_in_zip(Path("pack.zip")) == ["old.zip/a.rle", "old.zip/track.rle"]
    assert str(glife.load("pack.zip/old.zip/track.rle").rule) == "Spark"


@pytest.mark.parametrize(
    ("members", "source", "cause"),
    [
        ({}, "pack.zip", "no pattern file in it"),
        ({"README": "Only some words."}, "pack.zip", "no pattern file in it"),
        ({"Spark.rule": SPARK}, "pack.zip", "`glife rules add pack.zip`"),
        ({"Spark.rule": SPARK}, "pack.zip/Spark.rule", "--rule pack.zip/Spark.rule"),
        ({"a.rle": RLE}, "pack.zip/b.rle", "has no pattern called 'b.rle'"),
        ({"a.rle": RLE}, "pack.zip/a.rle/b", "pack.zip/a.rle is not a zip file"),
        ({"a.rle": "x = 3, y = 3\nbo$2b?o$3o!"}, "pack.zip", "pack.zip/a.rle, line 2"),
    ],
)
def test_an_error_names_its_cause(command, members, source, cause):
    pack(members)
    assert cause in command(f"convert {source} out.rle", status=2).err


def test_a_member_that_cannot_be_unpacked_says_why():
    with pytest.raises(InputError, match="is not compressed with Deflate"):
        glife.load(pack({"a.rle": RLE}, compression=zipfile.ZIP_BZIP2))
    data = zipped({"a.rle": RLE}, compression=zipfile.ZIP_STORED)
    with pytest.raises(InputError, match="rle is damaged"):
        read_pattern(data.replace(b"3o!", b"2o!"))


def test_the_zip_that_is_being_read_is_not_overwritten(command):
    pack({"a.rle": RLE}, name="pack.rle")
    assert "is being read" in command("convert pack.rle/a.rle pack.rle", status=2).err


@pytest.mark.parametrize("wrap", [gzip.compress, lambda data: zipped({"in": data})])
def test_nesting_is_limited(wrap):
    three_deep = zipped({"in": wrap(wrap(RLE.encode()))})
    assert read_pattern(three_deep).pattern.population == 5
    with pytest.raises(InputError, match="limit of 3 zip or gzip files"):
        read_pattern(zipped({"in": wrap(wrap(wrap(RLE.encode())))}))


def test_sizes_and_counts_are_limited_across_inner_zips(monkeypatch):
    inner = zipped({f"{number}.rle": RLE for number in range(4)})
    pack({"a.zip": inner, "b.zip": inner, "big.rle": RLE + " " * 4000})
    monkeypatch.setattr(archives, "MAX_MEMBERS", 10)
    with pytest.raises(InputError, match="limit of 10 files"):
        glife.load("pack.zip")
    monkeypatch.setattr(archives, "MAX_FILE_BYTES", len(inner) + 1)
    for source in ("pack.zip", "pack.zip/big.rle"):
        with pytest.raises(InputError, match="limit of 1 GiB"):
            glife.load(source)
    assert glife.load("pack.zip/b.zip/0.rle") == GLIDER


NAMES = st.lists(st.text("abé ._-", min_size=1, max_size=4), min_size=1, max_size=3).map(
    lambda parts: "/".join(f"d{part}" for part in parts) + "z"
)


@settings(max_examples=40)
@given(
    st.dictionaries(NAMES, st.sampled_from(["rle", "cells", "mc", "lif"]), min_size=2, max_size=6)
)
def test_every_pattern_in_any_zip_is_listed_and_opens_as_itself(formats_by_name):
    patterns = {
        name: Pattern.parse(f"{count}o$o!") for count, name in enumerate(formats_by_name, 1)
    }
    texts = {name: patterns[name].to_text(format) for name, format in formats_by_name.items()}
    with pytest.raises(SeveralPatternsError) as refusal:
        glife.load(pack(NOT_PATTERNS | texts))
    assert sorted(refusal.value.member_names) == sorted(patterns)
    for name, pattern in patterns.items():
        assert glife.load(f"pack.zip/{name}").population == pattern.population


@settings(max_examples=60)
@given(st.data())
def test_a_damaged_zip_gives_the_right_cells_or_an_error(data):
    damaged = bytearray(zipped({"a.rle": RLE, "README": "Some words."}))
    damaged[data.draw(st.integers(4, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    try:
        pattern = read_pattern(bytes(damaged)).pattern
    except InputError:
        return
    assert pattern.cells == read_pattern(RLE).pattern.cells


@pytest.mark.parametrize(
    "text",
    [
        "300 300\n" + (" " * 300 + "\n") * 299 + "~@#\n",
        ("." * 300 + "\n") * 300 + "***\n",
        "!A long comment.\n" * 5000 + "OOO\n",
        SPARK + "# A long comment.\n" * 5000 + "x = 3, y = 1, rule = Spark\nABC!",
    ],
    ids=["circuit", "board", "plaintext", "post"],
)
@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
def test_a_pattern_whose_cells_come_late_is_found(text, wrap):
    assert glife.load(pack({"late": wrap(text.encode()), **NOT_PATTERNS})).population == 3


@pytest.mark.parametrize("start", ["\ufeff", "Found by me.\n"])
def test_a_member_that_glife_cannot_run_is_listed_and_says_why(start):
    text = f"{start}x = 3, y = 1, rule = B45/S34L\n3o!"
    with pytest.raises(InputError, match="a triangular rule"):
        glife.load(pack({"a": text.encode()}))


def test_the_notice_says_that_other_members_hold_patterns(caplog):
    assert glife.load(pack({"a": f"Found by me.\n{RLE}", "b": "2o$2o!"})) == BLOCK
    assert "`glife patterns pack.zip` lists 1 more" in caplog.text


def test_a_name_with_an_accent_from_macos_can_be_typed():
    pack({"Go\u0308del.rle": RLE, "b.rle": "2o$2o!"})
    assert glife.load("pack.zip/G\xf6del.rle") == GLIDER


def test_the_advice_to_list_an_inner_zip_can_be_followed(command):
    pack({"a.rle": RLE, "in.zip": zipped({f"{n}.rle": RLE for n in range(12)})}, "my pack.zip")
    with pytest.raises(SeveralPatternsError, match=r'`glife patterns "my pack\.zip/in\.zip"`'):
        glife.load("my pack.zip/in.zip")
    Path("my pack.zip").rename("pack.zip")
    assert len(command("patterns pack.zip/in.zip").out.splitlines()) == 12
