"""A search's file: adding to it, going on from it, locking it and reading it."""

import errno
import json
import os
import pickle
from pathlib import Path

import pytest

import glife
from glife import InputError, LossError, ResourceError
from glife.analysis.search import is_haul_file, running
from glife.analysis.search.haul_file import read_haul_file
from glife.system.files import write_error
from tests.search.fakes import (
    InlineExecutor,
    assert_is_fake_haul_of,
    fake_counter,  # noqa: F401 - a fixture
    interrupt_after,
    seeds_of,
)
from tests.support import ROOT

pytestmark = pytest.mark.usefixtures("fake_counter", "scratch")

SAMPLE = ROOT / "tests/stored/haul-1.json"
FILE = Path("a.json")


def interrupted_search(**arguments):
    """Interrupt a search of 500 soups, and return what its file then holds."""
    with pytest.raises(KeyboardInterrupt):
        glife.search(500, output=FILE, executor=interrupt_after(100), **arguments)
    return read_haul_file(FILE)


def test_a_file_is_added_to_and_no_soup_is_run_twice():
    executor = InlineExecutor()
    for prefix, soups in ("k_a1", 20), ("k_a", 50), ("k_a", 50), ("k_a", 120), ("k_a", 3):
        haul = glife.search(soups, seed=prefix, output=FILE, executor=executor)
    assert sorted(executor.counted) == sorted(seeds_of("k_a", 120))
    assert_is_fake_haul_of(haul, seeds_of("k_a", 120))
    assert glife.read_haul(FILE) == haul
    assert list(Path().iterdir()) == [FILE]


@pytest.mark.parametrize("seed", ["k_a", None])
def test_the_same_call_goes_on_after_an_interrupt(seed):
    haul, unfinished = interrupted_search(seed=seed)
    assert 0 < haul.soups <= 100
    assert unfinished.soups == 500
    finished = glife.search(500, seed=seed, output=FILE)
    assert_is_fake_haul_of(finished, seeds_of(unfinished.prefix, 500))
    assert read_haul_file(FILE) == (finished, None)
    assert finished.seconds > haul.seconds


def test_a_finished_search_with_no_seed_is_followed_by_a_new_one():
    glife.search(30, output=FILE)
    assert glife.search(30, output=FILE).soups == 60


def test_a_random_prefix_is_remembered_while_other_searches_add_to_the_file():
    prefix = interrupted_search().unfinished.prefix
    interrupted_search(seed="k_a")
    glife.search(500, seed="k_a", output=FILE)
    haul = glife.search(500, output=FILE)
    assert_is_fake_haul_of(haul, seeds_of(prefix, 500) + seeds_of("k_a", 500))


def test_the_file_is_whole_and_up_to_date_while_the_search_runs(monkeypatch):
    monkeypatch.setattr(running, "_FIRST_SAVE_SECONDS", 0)
    monkeypatch.setattr(running, "_MAX_INTERVAL_SECONDS", 0)
    sizes = []

    def look(chunk):
        if FILE.exists():
            saved = glife.read_haul(FILE)
            assert_is_fake_haul_of(saved, seeds_of("k_a", saved.soups))
            sizes.append(saved.soups)

    glife.search(200, seed="k_a", output=FILE, executor=InlineExecutor(look))
    assert len(set(sizes)) > 3


def test_a_full_disk_does_not_stop_the_search_and_the_result_is_kept_elsewhere(monkeypatch, caplog):
    def write(contents, path, write_haul_file=running.write_haul_file):
        if Path(path) == FILE:
            raise write_error(path, OSError(errno.ENOSPC, "full"))
        write_haul_file(contents, path)

    monkeypatch.setattr(running, "write_haul_file", write)
    monkeypatch.setattr(running, "_FIRST_SAVE_SECONDS", 0)
    monkeypatch.setattr(running, "_MAX_INTERVAL_SECONDS", 0)
    with pytest.raises(ResourceError, match=r"the disk is full.*The result is in a\.new\.json"):
        glife.search(100, seed="k_a", output=FILE)
    assert caplog.text.count("The search goes on") == 1
    assert glife.read_haul("a.new.json").soups == 100


def test_the_file_grows_only_by_its_unsettled_seeds():
    def lines_but_for_unsettled(soups):
        haul = glife.search(soups, seed="k_a", output=FILE)
        return len(FILE.read_text().splitlines()) - len(haul.unsettled)

    assert lines_but_for_unsettled(500) == lines_but_for_unsettled(5000)


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (None, {"rule": "HighLife"}, "holds 20 C1 soups in B3/S23, and C1 soups in B36/S23 cannot"),
        (None, {"symmetry": "D8_1"}, "D8_1 soups in B3/S23 cannot be added"),
        ("my notes", {}, "a.json is not the file of a search"),
        ('{"format": "glife search", "version": 2}', {}, "upgrade glife"),
        ('{"format": "glife search", "vers', {}, "is damaged"),
    ],
)
def test_any_other_file_is_refused_and_left_alone_unless_forced(text, arguments, message):
    glife.search(20, seed="k_a", output=FILE)
    if text:
        FILE.write_text(text)
    before = FILE.read_bytes()
    with pytest.raises(LossError, match=message):
        glife.search(5, output=FILE, **arguments)
    assert FILE.read_bytes() == before
    glife.search(5, output=FILE, force=True, **arguments)
    assert glife.read_haul(FILE).soups == 5


def test_an_empty_file_is_used_and_force_still_adds_to_a_file_that_fits():
    FILE.touch()
    assert glife.search(0, output=FILE) == glife.read_haul(FILE)
    glife.search(5, output=FILE)
    assert glife.search(5, output=FILE, force=True).soups == 10


def test_a_second_search_of_one_file_is_refused_under_any_name():
    Path("link.json").symlink_to(FILE)
    other = glife.search(3)

    def meddle(*_):
        for name in FILE, "link.json":
            with pytest.raises(InputError, match=f"another search is adding to {name}"):
                glife.search(5, output=name, force=True)
        with pytest.raises(InputError, match="another search is adding to"):
            glife.write_haul(other, FILE)
        glife.search(1, output="b.json")

    assert glife.search(20, output=FILE, progress=meddle).soups == 20
    assert glife.search(5, output="link.json").soups == 25


def test_a_haul_is_saved_only_over_soups_that_it_has():
    first = glife.search(20, seed="k_a")
    second = glife.search(20, seed="k_b")
    glife.write_haul(first, FILE)
    with pytest.raises(LossError, match="has soups that this haul lacks, such as 'k_a0'"):
        glife.write_haul(second, FILE)
    glife.write_haul(first + second, FILE)
    assert glife.read_haul(FILE) == first + second
    glife.write_haul(second, FILE, force=True)
    assert glife.read_haul(FILE) == second


def test_the_sample_of_version_1_opens_whole():
    haul, unfinished = read_haul_file(SAMPLE)
    stored = json.loads(SAMPLE.read_text())
    assert (str(haul.rule), haul.symmetry) == ("B37/S23", "C1")
    assert (haul.soups, haul.seconds) == (stored["soups"], stored["seconds"])
    assert (unfinished.prefix, unfinished.soups) == ("k_sample", 1000)
    assert len(haul.unsettled) > 0
    assert haul.unsettled == stored["unsettled"]
    assert [[part.seed(0), part.seed(part.size - 1)] for part in haul.searched.ranges()] == (
        stored["searched"]
    )
    assert [vars(found) | {"seeds": list(found.seeds)} for found in haul.objects] == (
        stored["objects"]
    )


def test_the_first_pickle_of_a_haul_opens():
    assert pickle.loads(SAMPLE.with_suffix(".pickle").read_bytes()) == glife.read_haul(SAMPLE)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_another_program_saved_again_opens(encoding):
    stored = json.loads(SAMPLE.read_text()) | {"note": "mine"}
    FILE.write_text(json.dumps(stored, indent=4, sort_keys=True), encoding, newline="\r\n")
    assert glife.read_haul(FILE) == glife.read_haul(SAMPLE)


BLOCK = {"apgcode": "xs4_33", "name": None, "kind": "still life", "period": 1, "count": 1}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2, "objects": 7}, "is of version 2, and this release reads up to version 1"),
        ({"version": 0}, "it has no valid version"),
        ({"format": None}, 'lacks "format": "glife search".*not what --json prints'),
        ({"soups": 11}, "it has 11 soups, but 10 seeds"),
        ({"soups": "10"}, r"Expected `int`, got `str` - at `\$.soups`"),
        ({"seconds": -1}, "seconds"),
        ({"rule": "WireWorld"}, "needs a two-state rule"),
        ({"rule": "B3/S23:T9,9"}, "names a bounded grid"),
        ({"symmetry": "C9"}, "there is no symmetry"),
        ({"searched": [["k_a0", "k_b9"]]}, "is not a range of seeds"),
        ({"searched": [["k_a9", "k_a0"]]}, "is not a range of seeds"),
        ({"searched": [["k_a0", "k_a4"], ["k_a4", "k_a8"]]}, "'k_a4' would be counted twice"),
        ({"searched": [["k_a", "k_a9"]]}, "does not end in a number"),
        ({"searched": [["\x1b0", "\x1b9"]]}, "cannot be printed"),
        ({"unsettled": ["k_a10"]}, "'k_a10' is not among those that were searched"),
        ({"unsettled": ["k_a1", "k_a1"]}, "counted twice"),
        ({"unfinished": {"prefix": "\n", "soups": 5}}, "cannot be printed"),
        ({"objects": [BLOCK | {"seeds": []}]}, "length >= 1"),
        ({"objects": [BLOCK | {"seeds": ["k_b0"]}]}, "'k_b0' is not among"),
        ({"objects": [BLOCK | {"seeds": ["k_a0"]}] * 2}, "it lists an object twice"),
        ({"objects": [BLOCK | {"seeds": ["k_a0"], "count": 0}]}, "count"),
        ({"objects": [BLOCK | {"seeds": ["k_a0"], "apgcode": "../x"}]}, "apgcode"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_damaged_file_is_explained(changes, message):
    glife.search(10, seed="k_a", output=FILE)
    FILE.write_text(json.dumps(json.loads(FILE.read_text()) | changes))
    assert is_haul_file(FILE)
    with pytest.raises(InputError, match=f"^a.json .*{message}"):
        glife.read_haul(FILE)


def test_a_file_that_is_cut_short_anywhere_is_refused():
    data = SAMPLE.read_bytes().rstrip()
    for length in range(0, len(data), 97):
        FILE.write_bytes(data[:length])
        with pytest.raises(InputError):
            glife.read_haul(FILE)


def test_only_a_searchs_file_is_taken_for_one():
    os.mkfifo("pipe")
    Path("a.rle").write_text('#C {"symmetry": "C1"}\no!')
    Path("other.json").write_text('{"format": "theirs"}')
    for path in "pipe", "a.rle", "other.json", "missing", ".", "a\0b":
        assert not is_haul_file(path)
        with pytest.raises(InputError, match=r"cannot read|is not the file of a search"):
            glife.read_haul(path)
    with pytest.raises(InputError, match="holds the results of a search, not a pattern"):
        glife.load(SAMPLE)
