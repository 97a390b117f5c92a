"""A pattern's file holds its shot, its bookmarks and its view, and gives them back exactly."""

import gzip
import os
import random
import shutil
import subprocess
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

import glife
from glife import Pattern
from glife.api import snapshot_of
from glife.core import Rect
from glife.editor.commands import opening
from glife.editor.commands.work import shot_of
from glife.editor.shot_plan import ShotPlan
from glife.formats.work_lines import has_work
from glife.recording.labels import CellLabel
from glife.recording.saved_work import Bookmark, read_work
from glife.recording.script import Keyframe
from glife.recording.script_file import read_script
from glife.recording.viewer_script import read_viewer_script
from glife.render import Camera
from glife.system import InputError
from tests.editor.driver import EditorDriver
from tests.support import GLIDER, evolved, frames_of

STORED = Path(__file__).with_name("stored")
DOT = Pattern.from_cells([(9, 9)])
VIEW = Camera(10.25, -3.5, 5.5)
# No field has its default in every keyframe or label. stored/work-1.rle holds this shot.
SHOT = ShotPlan(
    keyframes=(
        Keyframe(0, (1.5, 0.1 + 0.2), 24, generation=0, speed=4, hold=0.5, caption="It's a glider"),
        Keyframe(
            2.25,
            region=Rect(-5, -5, 40, 30),
            generation=40,
            easing="in",
            caption='Caf\xe9 "\U0001f680"\n[[ STOP 1 ]]!',
            period=4,
            caption_size=18,
            caption_place="top-left",
        ),
    ),
    labels=(
        CellLabel("Plain", (2, 2)),
        CellLabel(
            "x = 3 " * 60,
            (1, 1),
            side="left",
            size=14,
            start=0.5,
            end=2,
            generations=(0, 2**70),
            velocity=(0.25, 1 / 3),
            since=4,
            zoom=16,
            offset=(3, -4),
            extent=Rect(-1, -1, 3, 3),
        ),
    ),
    font="Missing.ttf",
    size=(320, 180),
    fps=12.5,
    counter=True,
    grid=True,
)
BOOKMARKS = Bookmark("Nose", 1.5, -2, 8), Bookmark("Later", 11, 11, 0.5, 40)
HOSTILE_TEXTS = [
    *(
        "[[ STOP 1 ]]",
        "[[ PASTE 3o! 9 9 ]]",
        "!",
        "x = 3, y = 1, rule = B36/S23\n3o!",
        "x: 3, y: 1",
    ),
    *("\n#CXRLE Pos=5,5 Gen=7", "Rule: HighLife", "@RULE A\n@TABLE", "```\nbo$2bo$3o!\n```"),
    *(
        "<br>&amp;[code]",
        "\0\x1b[1m\r\u2028\xa0\ud800",
        " " * 3000,
        "o" * 50_000,
        "glife/1 +",
        "\\",
    ),
]


def save_work(driver, path, shot=SHOT, pattern=GLIDER):
    driver.open(pattern)
    tab = driver.editor.tab
    tab.document.change_shot("Plan", shot)
    for name, x, y, zoom, generation in BOOKMARKS:
        tab.bookmarks.add(name, Camera(x, y, zoom), generation)
    tab.viewport.ease_to(VIEW)
    driver.do("save")
    driver.choose(path)


def work_of(driver):
    tab = driver.editor.tab
    return tab.document.shot, tab.bookmarks.all, tab.viewport.target


def notices(driver):
    return " ".join(message.text for message in driver.editor.messages.recent)


def text_of(path):
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode()


@pytest.fixture
def other(tmp_path):
    """An editor on another computer, which has none of the first one's settings."""
    with EditorDriver(tmp_path / "other") as driver:
        yield driver


def test_the_sample_shot_sets_every_field():
    for items in ([SHOT], SHOT.keyframes, SHOT.labels):
        for field in fields(items[0]):
            assert any(getattr(item, field.name) != field.default for item in items), field.name
    assert shot_of(SHOT.script()) == SHOT


@pytest.mark.parametrize("name", ["a.rle", "a.mc", "a.rle.gz", "a.mc.gz"])
def test_work_comes_back_and_saves_in_place_unchanged(driver, other, tmp_path, name):
    driver.do("theme-ember", "brighter")
    save_work(driver, path := tmp_path / name, pattern=replace(GLIDER, comments="Mine"))
    assert not driver.editor.tab.document.unsaved
    assert f"{name}, with its keyframes, labels and bookmarks" in notices(driver)
    saved = text_of(path)
    other.open(path)
    document = other.editor.tab.document
    assert (other.cells, *work_of(other)) == (GLIDER, SHOT, BOOKMARKS, VIEW)
    appearance = other.editor.appearance
    assert (appearance.theme.name, appearance.exposure) == ("ember", 2**0.5)
    assert (document.metadata.comments, document.unsaved) == (("Mine",), False)
    assert (document.undo_name, other.storyboard.panel_open) == (None, True)
    other.do("save")
    assert (other.dialog, text_of(path)) == (None, saved)


def test_what_version_1_stored_still_opens(driver):
    driver.open(STORED / "work-1.rle")
    assert (driver.cells, *work_of(driver)) == (GLIDER, SHOT, BOOKMARKS, VIEW)
    assert (driver.editor.appearance.theme.name, driver.editor.appearance.exposure) == ("ember", 2)


def test_a_film_after_reopening_equals_one_made_before(driver, other, tmp_path):
    keyframes = Keyframe(0, (1, 1), 6.5, generation=0), Keyframe(0.3, (3, 2), 0.7, generation=8)
    shot = ShotPlan(keyframes, (CellLabel("A", (1, 1)),), size=(64, 48), fps=10)
    driver.do("theme-paper", "darker")
    save_work(driver, tmp_path / "a.rle", shot)
    other.open(tmp_path / "a.rle")
    for editor, film in ((driver, "before.gif"), (other, "after.gif")):
        editor.do("record-shot")
        editor.choose(tmp_path / film)
    assert (tmp_path / "before.gif").read_bytes() == (tmp_path / "after.gif").read_bytes()


def test_a_shot_with_the_envelope_is_filmed_alike_everywhere(driver, other, tmp_path):
    keyframes = Keyframe(0, (2, 2), 6, generation=0), Keyframe(0.3, generation=12)
    driver.open(GLIDER)
    driver.editor.tab.document.change_shot("Plan", ShotPlan(keyframes, size=(64, 48), fps=10))
    driver.do("toggle-envelope", "save")
    driver.choose(path := tmp_path / "a.rle")
    assert glife.load(path).rule == GLIDER.rule
    other.open(path)
    for editor, film in ((driver, "before.gif"), (other, "after.gif")):
        editor.do("record-shot")
        editor.choose(tmp_path / film)
    expected = frames_of(glife.record(path, tmp_path / "command.gif", engine="numpy"))
    for film in "before.gif", "after.gif":
        assert np.array_equal(frames_of(tmp_path / film), expected)


def test_a_turned_pattern_is_not_filmed_with_its_old_shot(tmp_path, caplog):
    stored = glife.load(STORED / "work-1.rle")
    assert not has_work(stored.rotated(90).comments + stored.flipped().comments)
    turned = replace(stored.rotated(90), comments=stored.comments)  # As another program would.
    options = {"frame": (64, 48), "generations": 2, "engine": "numpy"}
    films = [
        frames_of(glife.record(pattern, tmp_path / "a.gif", **options))
        for pattern in (turned, stored.rotated(90))
    ]
    assert np.array_equal(*films)
    assert "give it as --script" in caplog.text


@pytest.fixture
def hostile_shot():
    rng = random.Random(1)
    mixed = ["".join(rng.choices(HOSTILE_TEXTS[:-3], k=3)) for _ in range(20)]
    return ShotPlan(labels=tuple(CellLabel(text, (0, 0)) for text in HOSTILE_TEXTS + mixed))


@pytest.mark.parametrize("name", ["a.rle", "a.mc", "a.cells"])
def test_any_text_stays_text(driver, other, tmp_path, hostile_shot, name):
    save_work(driver, path := tmp_path / name, hostile_shot)
    other.open(path)
    assert other.editor.tab.document.shot == hostile_shot
    loaded = glife.load(path)
    assert (loaded, loaded.rule, loaded.generation) == (GLIDER, GLIDER.rule, 0)
    assert read_viewer_script(snapshot_of(loaded)) == read_viewer_script(snapshot_of(GLIDER))
    assert not {"[[", "]]", "!", "=", "#", "$"} & {
        line[start : start + length]
        for line in loaded.comments
        for start in range(len(line))
        for length in (1, 2)
    }


@pytest.mark.skipif(not shutil.which("bgolly"), reason="Golly is not installed")
@pytest.mark.parametrize("name", ["a.rle", "a.mc", "a.rle.gz", "a.mc.gz"])
def test_golly_reads_a_file_with_work(driver, tmp_path, hostile_shot, name):
    save_work(driver, path := tmp_path / name, replace(SHOT, labels=hostile_shot.labels))
    command = ["bgolly", "-a", "HashLife", "-m", "6", "-o", tmp_path / "out.rle", path]
    subprocess.run(command, check=True, capture_output=True, timeout=60)
    assert glife.load(tmp_path / "out.rle").normalised() == evolved(GLIDER, 6).normalised()


def test_a_plain_pattern_gets_one_short_line_and_only_if_its_view_has_moved(
    driver, other, tmp_path
):
    GLIDER.save(path := tmp_path / "a.rle")
    driver.open(path)
    driver.do("theme-ember", "save")
    assert path.read_text() == GLIDER.to_text()
    driver.editor.tab.viewport.ease_to(VIEW)
    assert not driver.editor.tab.document.unsaved
    driver.do("save", "save")
    (line,) = glife.load(path).comments
    assert len(line) < 80
    other.open(path)
    assert (other.editor.tab.viewport.target, other.editor.settings.theme) == (VIEW, "midnight")


def test_copies_and_selections_have_no_work(driver, tmp_path):
    driver.open(STORED / "work-1.rle")
    driver.do("select-all", "copy", "save-selection")
    driver.choose(tmp_path / "part.rle")
    assert "glife/" not in driver.text + (tmp_path / "part.rle").read_text()
    assert not has_work(driver.editor.tab.document.starting_state()[1].metadata.comments)


def test_deleting_the_last_label_is_unsaved_and_is_saved(driver, tmp_path):
    save_work(driver, path := tmp_path / "a.rle", ShotPlan(labels=SHOT.labels))
    driver.editor.tab.document.change_shot("Delete", ShotPlan())
    assert driver.editor.tab.title == "a.rle *"
    driver.do("save")
    assert "label" not in path.read_text()


def test_a_format_with_no_comments_asks_before_it_loses_the_work(driver, tmp_path):
    save_work(driver, path := tmp_path / "a.lif")
    assert driver.dialog.text == "a.lif would lose the keyframes, labels and bookmarks."
    assert not path.exists()
    driver.answer("Save Anyway")
    assert (glife.load(path), driver.editor.tab.document.unsaved) == (GLIDER, True)


def test_saving_after_the_shot_begins_offers_the_start_first(driver, other, tmp_path):
    driver.open(GLIDER)
    driver.do("add-keyframe")
    driver.go_to(400)
    driver.editor.tab.viewport.ease_to(Camera(100, 100, 32))
    driver.do("add-keyframe", "save")
    driver.choose(path := tmp_path / "a.rle")
    assert "shot begins at generation 0" in driver.dialog.detail
    for _ in range(2):
        assert next(iter(driver.dialog.answers)) == "Save the Start"
        driver.answer("Save the Start")
        assert (glife.load(path), driver.editor.tab.document.unsaved) == (GLIDER, False)
        driver.do("save")
    other.open(path)
    view = other.editor.tab.viewport
    assert view.target.shows_all_of(GLIDER.bounds, view.size)
    driver.answer("Replace with This")
    other.open(path)
    assert "shot begins at generation 0, but this pattern starts at 400" in notices(other)


def test_the_generation_saved_for_the_shot_has_the_edits_before_it(driver, tmp_path):
    driver.open(GLIDER)
    driver.go_to(4)
    driver.click(9, 9)
    driver.go_to(8)
    driver.do("add-keyframe", "step", "add-keyframe", "save")
    driver.choose(path := tmp_path / "a.rle")
    driver.answer("Save for the Shot")
    assert (glife.load(path), glife.load(path).generation) == (evolved(GLIDER, 4) | DOT, 4)
    tab = driver.editor.tab
    assert (tab.engine.generation, tab.document.unsaved, driver.errors) == (9, False, [])


@pytest.mark.parametrize("name", ["b.rle", "b.mc", "b.cells"])
def test_work_follows_cells_that_another_program_moves(driver, other, tmp_path, name):
    shot = ShotPlan(
        (Keyframe(0, (51, 71), 8, generation=100), Keyframe(1, region=Rect(50, 70, 3, 3))),
        (CellLabel("Nose", (52, 72), since=104, generations=(100, 200)),),
    )
    save_work(driver, tmp_path / "a.rle", shot, replace(GLIDER.moved(50, 70), generation=100))
    glife.load(tmp_path / "a.rle").moved(-43, -61).save(tmp_path / name)
    other.open(tmp_path / name)
    x, y, start = (0, 0, 0) if name == "b.cells" else (7, 9, 100)
    assert work_of(other)[0] == ShotPlan(
        (Keyframe(0, (x + 1, y + 1), 8, generation=start), Keyframe(1, region=Rect(x, y, 3, 3))),
        (CellLabel("Nose", (x + 2, y + 2), since=start + 4, generations=(start, start + 100)),),
    )
    assert work_of(other)[1][1] == Bookmark("Later", x - 39, y - 59, 0.5, start - 60)
    assert work_of(other)[2] == VIEW.moved(x - 50, y - 70)


def test_work_stays_put_on_cells_that_have_run_and_warns_of_cells_that_have_turned():
    stored = glife.load(STORED / "work-1.rle")
    flipped = replace(stored.flipped(), comments=stored.comments)  # As another program would.
    for pattern, is_amiss in ((stored.advanced(8), False), (flipped, True)):
        warnings = []
        work = read_work(snapshot_of(pattern), None, warnings.append)
        assert (work.script.labels, work.view) == (SHOT.labels, None)
        assert any("out of place" in warning for warning in warnings) == is_amiss


@pytest.mark.parametrize(
    ("line", "notice"),
    [
        ('glife/2 hologram {"depth":3}', "newer glife"),
        ('glife/1 hologram {"depth":3}', "no record 'hologram'"),
        ('glife/1 label {"text":"cut', "cut short"),
        ('glife/1 label {"text":"a","at":[0,0],"colour":1}', "no field 'colour'"),
        ('glife/1 label {"text":"a","at":[0,0],"side":"under"}', "one of above"),
        ('glife/1 label {"text":"a","at":[NaN,1e999]}', "not JSON"),
        ('glife/1 label {"text":"a","at":[0,0],"size":1e9}', "from 4 to 400"),
        ('glife/1 keyframe {"time":1}', "must be after"),
        ('glife/1 keyframe {"time":9,"speed":-1}', "speed -1"),
        ('glife/1 keyframe {"time":9,"zoom":0}', "zoom"),
        ('glife/1 keyframe {"time":9,"generation":1%s}' % ("0" * 400), "limit"),
        ('glife/1 bookmark {"name":"a","view":[0,0,0]}', "damaged"),
        ('glife/1 film {"frame":[0,0]}', "frame"),
        ('glife/1 cells {"corner":[0,0]}', "crc"),
        ('glife/1 cells {"corner":[9000000000000000,0],"crc":3310058777}', "corner"),
        ("glife/1 label " + "[" * 1900, "not JSON"),
    ],
    ids=lambda text: text[:50],
)
def test_a_damaged_or_newer_line_costs_nothing_else_and_is_kept(driver, tmp_path, line, notice):
    text = (STORED / "work-1.rle").read_text().replace("\nx = 3,", f"\n#C {line}\nx = 3,")
    (path := tmp_path / "a.rle").write_text(text)
    driver.open(path)
    assert (driver.cells, *work_of(driver)) == (GLIDER, SHOT, BOOKMARKS, VIEW)
    assert notice in notices(driver)
    driver.do("save", "save")
    assert (path.read_text().count(line), driver.dialog) == (1, None)


def test_the_end_of_a_lost_record_does_not_damage_the_records_saved_after_it(driver, tmp_path):
    replace(GLIDER, comments='glife/1 +end"}').save(path := tmp_path / "a.rle")
    driver.open(path)
    driver.editor.tab.document.change_shot("Plan", SHOT)
    driver.do("save")
    work = read_work(snapshot_of(glife.load(path)), None, lambda _: None)
    assert (work.script.labels, work.unread_lines) == (SHOT.labels, ('glife/1 +end"}',))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no pipes")
@pytest.mark.parametrize("key", ["font", "theme"])
@pytest.mark.parametrize("stem", ["pipe", "a" * 300, "\\u0000"])
def test_a_strangers_font_or_theme_that_is_no_file_is_harmless(driver, tmp_path, key, stem):
    extension = ".ttf" if key == "font" else ".toml"
    os.mkfifo(tmp_path / f"pipe{extension}")
    film = f'glife/1 film {{"{key}":"{tmp_path}/{stem}{extension}"}}'
    label = 'glife/1 label {"text":"a","at":[0,0]}'
    replace(GLIDER, comments=(film, label)).save(tmp_path / "a.rle")
    driver.open(tmp_path / "a.rle")
    assert f"shot's {key}" in notices(driver)
    assert "pipe" not in driver.editor.tab.document.shot.font
    assert (driver.cells, driver.editor.settings.theme) == (GLIDER, "midnight")


def test_a_theme_beside_the_pattern_moves_with_it(driver, other, tmp_path):
    (folder := tmp_path / "here").mkdir()
    (folder / "mine.toml").write_text('background = "#102030"')
    driver.editor.appearance.choose_theme(folder / "mine.toml")
    save_work(driver, folder / "a.rle")
    moved = folder.rename(tmp_path / "there")
    other.open(moved / "a.rle")
    assert other.editor.appearance.theme.name == str(moved / "mine.toml")


def test_the_recorder_reads_a_pattern_file_as_its_script(tmp_path):
    assert shot_of(read_script(STORED / "work-1.rle")) == SHOT
    GLIDER.save(tmp_path / "a.rle")
    with pytest.raises(InputError, match="a pattern with no keyframes or labels"):
        read_script(tmp_path / "a.rle")


def crash_and_recover(home, work_on, meanwhile=lambda: None):
    with EditorDriver(home) as first:
        work_on(first)
    meanwhile()
    second = EditorDriver(home)
    opening.offer_recovery(second.editor, second.editor.tab.recovery.find_orphans())
    second.answer("Recover")
    return second


@pytest.mark.parametrize("is_changed", [False, True])
def test_save_after_a_recovery_warns_only_if_the_file_has_changed(tmp_path, is_changed):
    GLIDER.save(path := tmp_path / "a.rle")

    def edit(driver):
        driver.open(path)
        driver.click(9, 9)

    def change():
        if is_changed:
            path.write_text("5o!")

    with crash_and_recover(tmp_path, edit, change) as driver:
        driver.do("save")
        if is_changed:
            assert ("may have been changed" in driver.dialog.text, path.read_text()) == (
                True,
                "5o!",
            )
        else:
            assert (driver.dialog, glife.load(path)) == (None, GLIDER | DOT)
            assert not driver.editor.tab.document.unsaved


def test_a_recovery_has_the_shot_the_bookmarks_and_the_view_and_is_unsaved(tmp_path):
    def plan(driver):
        save_work(driver, tmp_path / "a.rle", ShotPlan())
        driver.editor.tab.document.change_shot("Plan", SHOT)

    with crash_and_recover(tmp_path, plan) as driver:
        assert (*work_of(driver), driver.editor.tab.title) == (SHOT, BOOKMARKS, VIEW, "a.rle *")


def test_moving_the_view_makes_no_autosave_due(driver):
    driver.click(9, 9)
    driver.editor.tab.autosave(now=True)
    driver.editor.tab.viewport.ease_to(VIEW)
    assert driver.editor.tab.autosave()


def test_what_version_4_of_recovery_stored_still_opens(tmp_path):
    (tmp_path / "recovery").mkdir()
    shutil.copy(STORED / "recovery-4.npz", tmp_path / "recovery")
    with crash_and_recover(tmp_path, lambda _: None) as driver:
        assert (driver.cells, *work_of(driver)) == (GLIDER | DOT, SHOT, BOOKMARKS, VIEW)
        assert driver.editor.tab.document.title == "Untitled (from Glider)"


def test_labels_past_the_limit_are_kept_but_not_used():
    lines = tuple(f'glife/1 label {{"text":"{number}","at":[0,0]}}' for number in range(1002))
    warnings = []
    work = read_work(snapshot_of(replace(GLIDER, comments=lines)), None, warnings.append)
    assert (len(work.script.labels), work.unread_lines) == (1000, lines[1000:])
    assert warnings == ["only the file's first 1,000 labels are used. Saving keeps the others"]
