"""The command line: what it prints, where, and with what exit status."""

import io
import json
import sys

import pytest

import glife
from glife.engine.gpu import GpuEngine
from tests.support import GLIDER

pytestmark = pytest.mark.usefixtures("scratch")


def test_run_reports_json_and_saves(command):
    result = json.loads(command("run glider -g 100 --json -o out.rle").out)
    assert result.pop("seconds") > 0
    assert result.pop("device") != "numpy"
    assert result == {
        "generation": 100,
        "population": 5,
        "bounds": [25, 25, 3, 3],
        "rule": "B3/S23",
        "engine": "gpu",
        "repeat": None,
    }
    assert glife.load("out.rle") == glife.load("glider").moved(25, 25)


def test_run_prints_boards_and_statistics(command, scratch, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"___\n***\n___\n")))
    said = command("run - --edges dead -g 3 --print-every 2 --print --stats s.csv --step 2").out
    flat, tall = "___\n***\n___\n\n", "_*_\n_*_\n_*_\n\n"
    assert said.startswith(f"Generation 0\n{flat}Generation 2\n{flat}Generation 3\n{tall}")
    assert (scratch / "s.csv").read_text() == "generation,population\n0,3\n2,3\n3,3\n"


def test_run_until_a_repeat(command):
    result = json.loads(command("run glider --size 8x8 --until-repeat --json").out)
    assert (result["generation"], result["repeat"]) == (32, {"first": 0, "period": 32})


def test_a_fresh_seed_is_reported_and_gives_the_same_soup(command):
    seed = command("convert soup:30x20 a.rle").err.split()[-1]
    command(f"run soup:30x20 --seed {seed} -g 0 --engine numpy -o b.mc")
    assert glife.load("a.rle") == glife.load("b.mc") == glife.soup(30, 20, seed=int(seed))


def test_identify_and_patterns_answer_in_json(command):
    found = json.loads(command("identify xq4_153 --json").out)
    assert [found[key] for key in ("kind", "period", "speed", "apgcode", "name")] == [
        *("spaceship", 4, "c/4 diagonal", "xq4_153", "glider")
    ]
    entry = json.loads(command("patterns glider --json").out)[0]
    assert (entry["name"], entry["kind"], entry["period"]) == ("glider", "spaceship", 4)


@pytest.mark.slow
def test_the_doctor_tries_every_kernel_and_answers_in_json(command):
    report = json.loads(command("doctor --json").out)
    assert (report["ok"], report["self_check"]) == (True, True)
    assert report["kernels"]


def test_the_doctor_describes_the_device_and_checks_it(command, monkeypatch, device):
    monkeypatch.delenv("DISPLAY", raising=False)
    chooser_class = type(GpuEngine.kernel_chooser(device))
    monkeypatch.setattr(
        chooser_class, chooser_class.iter_fresh_results.__name__, lambda _: []
    )  # It is slow.
    rows = {line[:11].strip(): line[12:] for line in command("doctor").out.splitlines()}
    assert rows["Device"] == device.name
    assert "cells, a soup of about" in rows["Capacity"]
    assert rows["Self-check"] == rows["HashLife"] == rows["CPU engine"] == "agrees with numpy"


def test_bench_checks_what_it_times(command, monkeypatch):
    monkeypatch.setattr("glife.cli.diagnose._BENCH_SOUP_SIDES", (256,))
    assert [row["size"] for row in json.loads(command("bench --json").out)["results"]] == [
        [256, 256]
    ]
    monkeypatch.setattr("glife.engine.reference.ReferenceEngine.step", lambda *_: None)
    assert "gave wrong cells" in command("bench", 1).err


def test_a_negative_region_needs_no_equals_sign(command):
    said = command("record glider -o a.gif -g 4 --region -5,-4,20,10 --cell 3").out
    assert said == "Wrote a.gif: 60 x 30, 4 frames at 20 a second.\n"


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("run glider --rule B3/S239", 2, "no count can be 9"),
        ("run glider --rule 345/02/4", 2, "B0"),
        ("run broken.rle", 2, "broken.rle, line 2"),
        ("run glidr", 2, "the nearest are glider"),
        ("run missing.rle", 2, "no such file"),
        ("run glider -g -1", 2, "at least 0"),
        ("run glider --json --print", 2, "--json"),
        ("run glider -o a.docx", 2, ".rle"),
        ("run glider -o no/where.rle", 2, "folder does not exist"),
        ("record glider -o a.avi", 2, ".gif"),
        ("run glider -o a.txt --stats ./a.txt", 2, "the same file"),
        ("record glider", 2, "--output"),
        ("rnu glider", 2, "did you mean run"),
        ("convert broken.rle kept.rle --force", 2, "line 2"),
        ("run soup:99999999x99999999 -o kept.rle --force", 1, "needs"),
        ("run soup:9000x9000 --memory 1M", 1, "--memory"),
        ("view glider", 1, "no display"),
    ],
)
def test_an_error_is_short_and_harms_nothing(command, scratch, monkeypatch, line, status, words):
    monkeypatch.delenv("DISPLAY", raising=False)
    (scratch / "broken.rle").write_text("x = 3, y = 3\nbo$2b?o$3o!")
    GLIDER.save("kept.rle")
    said = command(line, status)
    assert words in said.err
    assert (said.out, len(said.err.splitlines()) <= 2) == ("", True)
    assert (glife.load("kept.rle"), len(list(scratch.iterdir()))) == (GLIDER, 2)


def test_growth_past_the_budget_stops_on_a_whole_generation_and_is_saved(command):
    said = command("run block --rule B1/S -g 9999 --engine gpu --memory 200K -o out.rle", 1).err
    saved = glife.load("out.partial.rle")
    assert f"stopped at generation {saved.generation:,}" in said
    with glife.Universe("block", rule="B1/S", engine="numpy") as reference:
        reference.step(saved.generation)
        assert (saved.generation > 100, saved) == (True, reference.pattern())
