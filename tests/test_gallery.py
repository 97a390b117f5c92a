"""The gallery: finding patterns by name, and that each does what its file says."""

import gzip
import os
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import glife
from glife.analysis import identify
from glife.core import family_of
from glife.sources.gallery import find_pattern, gallery, shipped_entries
from glife.system import data_folder

CYCLIC = ("still life", "oscillator", "spaceship")
STEADY_GROWERS = ("gun", "puffer", "rake", "wickstretcher", "growing spaceship")
# The generation by which the growth is regular, where the start is messy.
REGULAR_FROM = {"noahs-ark": 2700, "loafer-gun": 630}


@pytest.fixture(autouse=True)
def _no_folders_of_the_users(monkeypatch):
    monkeypatch.delenv("GLIFE_PATTERNS", raising=False)


@pytest.fixture(scope="module")
def start():
    """Puts a pattern in one shared universe, whose shaders are then compiled only once."""
    with glife.Universe() as universe:

        def started(name):
            universe.reset(glife.load(name))
            return universe

        yield started


def each(test):
    """Parametrise a test with the entries that pass `test`. Only one of each kind is quick."""
    chosen = [entry for entry in shipped_entries() if test(entry)]
    assert chosen
    first_of_each_kind = {entry.kind: entry for entry in reversed(chosen)}.values()
    cases = [
        pytest.param(
            entry, id=entry.name, marks=[] if entry in first_of_each_kind else [pytest.mark.slow]
        )
        for entry in chosen
    ]
    return pytest.mark.parametrize("entry", cases)


def populations(universe, generations):
    found = []
    for generation in generations:
        universe.step(int(generation) - universe.generation)
        found.append(universe.population)
    return np.array(found)


def names(entries):
    return [entry.name for entry in entries]


def test_every_file_is_listed_described_credited_and_of_a_kind_that_is_run_below():
    entries = gallery()
    assert len(entries) == len(list(data_folder("patterns").rglob("*.rle"))) >= 100
    others = ("methuselah", "breeder", "sawtooth", "circuit", "replicator", "growth", "soup")
    for entry in entries:
        assert entry.kind in (*CYCLIC, *STEADY_GROWERS, *others)
        assert entry.description.endswith(".")
        assert not entry.description.endswith("...")
        assert re.search(
            "^#C Source: (Life Lexicon|Golly|made for glife)", entry.path.read_text("utf-8"), re.M
        )
        pattern = glife.load(entry.name)
        # A Margolus pattern may start inside the block at the origin.
        corner_limit = family_of(pattern.rule).alignment
        assert pattern.topology.bounded or all(0 <= n < corner_limit for n in pattern.bounds[:2])
        for name in (entry.name, entry.title, *entry.nicknames):
            assert find_pattern(name) == entry


@each(lambda entry: entry.kind in CYCLIC)
def test_what_repeats_has_its_kind_period_and_name(entry):
    found = identify(entry.name, generations=entry.period, engine="numpy")
    assert (found.kind, found.period, found.name) == (entry.kind, entry.period, entry.name)


@each(lambda entry: entry.kind == "methuselah")
def test_a_methuselah_has_its_lifespan(entry, start):
    lifespan = int(re.search("Lifespan: ([0-9]+)", entry.path.read_text("utf-8"))[1])
    curve = populations(start(entry.name), range(lifespan - 1, lifespan + 30))
    assert np.flatnonzero(curve[6:] != curve[:-6]).tolist() == [0]


# The bug gun's bugs die at its board's edge, so it has a test of its own in tests/families.
@each(lambda entry: entry.kind in STEADY_GROWERS and entry.period and entry.name != "bug-gun")
def test_what_grows_steadily_has_its_kind_and_period(entry, start):
    universe, period = start(entry.name), entry.period
    home = universe.bounds
    first = max(REGULAR_FROM.get(entry.name, 0), 2 * period, 400)
    # Sampled at odd places too, so that a shorter period cannot pass by luck.
    offsets = np.unique(np.linspace(0, period - 1, 7, dtype=int))
    shorter = [period // prime for prime in (2, 3, 5, 7, 11, 13, 23, 47) if period % prime == 0]
    grids = {p: first + p * np.arange(3)[:, None] + offsets for p in (period, *shorter)}
    times = np.unique(list(grids.values()))
    curve = populations(universe, times)
    samples = {p: curve[np.searchsorted(times, grid)] for p, grid in grids.items()}
    steady = {p for p in grids if not np.diff(samples[p], 2, axis=0).any()}
    assert period in steady
    assert (np.diff(samples[period], axis=0) > 0).all()

    if entry.kind == "gun":
        gun = universe.pattern(home)
        for elapsed in sorted(grids):
            universe.step(times[-1] + elapsed - universe.generation)
            assert (universe.pattern(home) == gun) == (elapsed == period)
        return
    # A switch engine is its own mirror image half-way round, which the population cannot show.
    mirrored = {period // 2} if entry.name == "block-laying-switch-engine" else set()
    assert steady == {period} | mirrored
    universe.step(12 * (max(home.width, home.height) + 40))
    leaves_something = universe.pattern(home.grown(20)).population > 0
    assert leaves_something == (entry.kind in ("puffer", "wickstretcher"))


@each(lambda entry: entry.kind == "breeder")
def test_a_breeder_grows_ever_faster(entry, start):
    gains = np.diff(populations(start(entry.name), [0, 960, 1920, 2880]))
    assert 0 < gains[0] * 1.2 < gains[1] < gains[2] / 1.2


@each(lambda entry: entry.kind == "growth")
def test_growth_in_another_rule_keeps_on(entry):
    with glife.Universe(entry.name, engine="numpy") as universe:
        generations = np.array([0, 50, 100, 200]) // family_of(universe.rule).reach
        assert (np.diff(populations(universe, generations)) > 0).all()


@each(lambda entry: entry.kind == "soup")
def test_a_soup_stays_lively_in_all_its_states(entry):
    with glife.Universe(entry.name, engine="numpy") as universe:
        universe.step(150)
        before = universe.read_states()
        universe.step(12)
        assert (universe.read_states() != before).sum() > 200
        assert len(np.unique(before)) == universe.rule.states


@pytest.mark.parametrize(
    ("name", "cell", "ticks"),
    [
        ("wire-diodes", (22, 1), 3),
        ("wire-diodes", (22, 6), 0),
        ("wire-or-gate", (25, 3), 3 + 2),
        ("wire-xor-gate", (27, 4), 3 + 2 - 2),
        ("wire-fan-out", (0, 0), 3),
    ],
)
def test_so_many_electrons_come_out_in_36_generations(name, cell, ticks):
    with glife.Universe(name, engine="numpy") as universe:
        seen = [universe.step() or universe.read_states()[cell[::-1]] for _ in range(36)]
    assert seen.count(1) == ticks


@each(lambda entry: entry.kind == "circuit" and entry.period)
def test_a_clocked_circuit_has_its_period(entry, start):
    universe, period = start(entry.name), entry.period
    home = universe.bounds
    universe.step(300)
    cells = universe.pattern(home)
    for elapsed in [d for d in range(1, period + 1) if period % d == 0]:
        universe.step(300 + elapsed - universe.generation)
        assert (universe.pattern(home) == cells) == (elapsed == period)


@each(lambda entry: entry.kind == "circuit" and not entry.period)
def test_a_circuit_carries_a_signal_without_blowing_up(entry, start):
    universe = start(entry.name)
    before = universe.pattern()
    universe.step(30)
    assert universe.pattern() != before
    assert before.population / 2 < universe.population < before.population * 2


def test_the_puffer_trains_smoke_falls_into_step(start):
    gains = np.diff(populations(start("puffer train"), range(7000, 8500, 420)))
    assert gains.min() == gains.max() > 0


def test_the_sawtooth_falls_back_after_each_peak(start):
    low, peak, back = populations(start("sawtooth"), [0, 600, 768])
    assert low == back == 278 < peak


def test_the_sieve_lets_a_ship_out_for_each_pair_of_twin_primes(start):
    universe = start("prime sieve")
    outside = glife.Rect(-(10**5), -(10**5), 10**5 - 20, 2 * 10**5)
    ships = []
    for n in range(5):
        universe.step(720 * n + 720 - universe.generation)
        ships.append(universe.pattern(outside).population // 9)
    assert (np.diff(ships) > 0).tolist() == [True, True, True, False]  # 5, 11, 17, but not 23.


def test_the_replicator_makes_eight_of_itself():
    with glife.Universe("replicator", engine="numpy") as universe:
        one, eight = populations(universe, [0, 16])
    assert eight == 8 * one


def test_the_lightspeed_wires_flaw_moves_a_cell_a_generation(start):
    universe = start("lightspeed wire")
    flaw = universe.read(glife.Rect(4, 0, 12, 11))
    universe.step(20)
    assert (universe.read(glife.Rect(24, 0, 12, 11)) == flaw).all()


@pytest.mark.parametrize(
    "name",
    re.split(
        r",\s+",
        """101, airforce, aircraft carrier, acorn, A for all, B-heptomino, HWSS, big fish,
        Gosper's breeder, breeder, bunnies, blinker ship, Cordership, glider, Gosper glider gun,
        Gray counter, Grey counter, new gun, heavyweight emulator, memory cell,
        period-18 oscillator, R-pentomino, switch engine, technician, toad-sucker, toaster, tumbler,
        turtle, twinhat, twin peaks, unix, wickstretcher, blinker puffer, sawtooth, spaceship gun,
        forward LWSS rake, forward glider rake, backward glider rake, Coe ship, prime sieve,
        lightspeed wire""",
    ),
)
def test_the_classics_go_by_their_usual_names(name):
    spellings = (name.upper(), name.replace(" ", "_"), f" {name.replace('-', ' ')} ")
    assert {find_pattern(spelling) for spelling in spellings} == {find_pattern(name)}


def test_an_entrys_facts():
    glider = find_pattern("glider")
    assert (glider.title, glider.kind, glider.period) == ("Glider", "spaceship", 4)
    assert (glider.discoverer, glider.year) == ("Richard K. Guy", 1970)
    assert glife.load("glider") == glife.Pattern.parse("bo$2bo$3o!")
    counter = find_pattern("gray counter")
    assert (counter.discoverer, counter.year) == (None, 1971)


def test_searching_puts_the_best_first():
    assert names(gallery("glider"))[0] == "glider"
    assert names(gallery("big fish"))[0] == "hwss"
    assert gallery("still lifes")[0].kind == "still life"
    assert names(gallery("ekstrom")) == ["fireship"]
    assert set(names(gallery("gosper p46"))) == {"new-gun", "twin-bees-shuttle"}
    assert gallery("no such thing (") == []


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gospr glider gun", "the nearest are gosper-glider-gun"),
        ("simkin", "the nearest are simkin-glider-gun"),
        ("zzzz", "`glife patterns` lists"),
        ("", "empty"),
        ("glider.rle", "no such file; the gallery has glider"),
        ("nowhere/thing", "no such file"),
        ("~nobody-at-all/x", "no such file"),
        (str(Path(__file__).parent), "is a folder"),
    ],
)
def test_an_unknown_name_gets_advice(name, message):
    with pytest.raises(glife.InputError, match=message):
        glife.load(name)


def test_a_users_folders_join_in(tmp_path, monkeypatch):
    files = {
        "a/deep/My Ship.RLE": b"#N Skiff\r\n#O Me, 2020\r\n#C Caf\xe9 \x1b[2J\r\nx=1,y=1\r\no!",
        "a/glider.cells": b"\xef\xbb\xbf!Name: Not a glider\n!Author: Me\nOO\n",
        "a/packed.rle.gz": gzip.compress(b"#C Squeezed.\nx = 3, y = 1\n3o!"),
        "a/cut.rle.gz": gzip.compress(b"x = 3, y = 1\n3o!")[:12],
        "a/noise.rle": bytes(range(256)),
        "a/README.txt": b"These are my patterns.",
        "a/.hidden.rle": b"o!",
        "b/glider.cells": b"OOOO\n",
        "b/grid.txt": b"0 1\n1 1\n",
    }
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    (tmp_path / "a/loop").symlink_to(tmp_path / "a")
    (tmp_path / "a/gone.rle").symlink_to(tmp_path / "nothing")
    folders = [str(tmp_path / name) for name in ("a", "b", "a/deep", "missing")]
    monkeypatch.setenv("GLIFE_PATTERNS", os.pathsep.join([*folders, ""]))

    own = gallery()[len(shipped_entries()) :]
    second_glider = str(tmp_path / "b/glider.cells")
    assert set(names(own)) == {"My Ship", "glider.cells", "packed", second_glider, "grid"}
    ship = find_pattern("my_ship")
    assert (ship.title, ship.discoverer, ship.year) == ("Skiff", "Me", 2020)
    assert ship.description == "Café  [2J"
    assert names(gallery("squeezed")) == ["packed"]
    wanted = {"glider": 5, "glider.cells": 2, "not a glider": 2, second_glider: 4, "packed": 3}
    assert {name: glife.load(name).population for name in wanted} == wanted


def test_every_file_of_a_collection_with_clashing_names_gets_its_own_name(tmp_path, monkeypatch):
    collections = [tmp_path / "old", tmp_path / "new"]
    subfolders = ["", "guns", "ships/small"]
    stems = ["glider", "Glider", "big fish", "p30_gun", "p30-gun", "P30 gun", "café", "cafe", "_"]
    places = product(collections, subfolders, stems, [".rle", ".cells"])
    for number, (collection, subfolder, stem, extension) in enumerate(places, 1):
        # Each file has a population of its own, and all have the same title.
        text = f"#N Clash\n{number}o!" if extension == ".rle" else f"!Name: Clash\n{'O' * number}\n"
        (collection / subfolder).mkdir(parents=True, exist_ok=True)
        (collection / subfolder / f"{stem}{extension}").write_text(text)
    monkeypatch.setenv("GLIFE_PATTERNS", os.pathsep.join(map(str, collections)))

    entries = gallery()
    file_count = sum(path.is_file() for path in tmp_path.rglob("*"))
    assert len(set(names(entries))) == len(entries) == len(shipped_entries()) + file_count
    for entry in entries[len(shipped_entries()) :]:
        assert glife.load(entry.name) == glife.load(entry.path)
