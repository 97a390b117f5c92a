"""Editing, scrubbing and recording a shot, with no window."""

from dataclasses import replace

import numpy as np
import pytest

import glife
from glife.editor.commands import labels
from glife.editor.shot_plan import ShotPlan
from glife.recording.labels import CellLabel
from glife.recording.planning import rect_showing_all
from glife.recording.script_file import parse_script, script_to_toml
from tests.support import GLIDER, evolved, frames_of

HAND_WRITTEN = parse_script(b"""
frame = [160, 90]
fps = 10

[[keyframe]]
speed = 4
hold = 0.5
caption = "Hi"
caption_size = 12

[[keyframe]]
time = 1
zoom = 3
speed = 400

[[keyframe]]
time = 2
region = [-10, -10, 80, 60]
period = 4

[[keyframe]]
time = 3
centre = [50, 50]
speed = 8
""")


@pytest.fixture
def board(driver):
    """The storyboard of a glider, with keyframes at generations 0, 30 and 90, 3 seconds apart."""
    driver.open(GLIDER)
    for generation, zoom in (0, "zoom-16"), (30, "zoom-8"), (90, "zoom-4"):
        driver.go_to(generation)
        driver.do(zoom, "add-keyframe")
    return driver.storyboard


@pytest.fixture
def hand_written(driver):
    """The storyboard of a glider, with the keyframes of HAND_WRITTEN."""
    driver.open(GLIDER)
    driver.editor.tab.document.set_shot(ShotPlan(HAND_WRITTEN.keyframes, size=(160, 90), fps=10))
    return driver.storyboard


def times(board):
    return [keyframe.time for keyframe in board.keyframes]


def view_of(keyframe):
    return keyframe.centre, keyframe.zoom


def scrub(driver, seconds, **options):
    driver.storyboard.scrub(seconds, **options)
    driver.wait()
    driver.editor.tick(0, 0.01)


def assert_saves_and_reads_back(board):
    script = board.film.script
    assert parse_script(script_to_toml(script).encode()) == script


@pytest.mark.parametrize("zoom", ["zoom-8", "zoom-out"])
def test_keyframes_added_without_moving_have_one_view_whatever_the_canvas(driver, zoom):
    driver.open(GLIDER)
    driver.do(zoom)
    viewport = driver.editor.tab.viewport
    first_zoom = viewport.target.zoom
    for size in (800, 600), (510, 600), (511, 333), (1, 1), (1601, 901), (800, 600):
        viewport.resize(size)
        driver.do("add-keyframe")
    assert len({view_of(keyframe) for keyframe in driver.storyboard.keyframes}) == 1
    assert viewport.target.zoom == pytest.approx(first_zoom, rel=1e-5)

    viewport.drag(40, 0)
    viewport.resize((400, 600))
    driver.do("add-keyframe", "zoom-in", "add-keyframe")
    first, *_, panned, zoomed = driver.storyboard.keyframes
    assert (panned.zoom, panned.centre[0] < first.centre[0]) == (first.zoom, True)
    assert zoomed.zoom == pytest.approx(first.zoom * 2**0.5, rel=1e-4)


def test_going_to_a_keyframe_and_adding_one_gives_its_view_again(driver, board):
    board.go_to_keyframe(1)
    driver.wait()
    driver.editor.tab.viewport.resize((333, 444))
    driver.do("add-keyframe")
    assert view_of(board.keyframes[2]) == view_of(board.keyframes[1])
    assert (board.generations, times(board), board.selected) == ([0, 30, 30, 90], [0, 3, 6, 9], 2)


def test_a_keyframe_goes_in_order_of_generation(driver, board):
    labels.add_label(driver.editor.tab, "Late", (0, 0))
    labels.change_label(driver.editor.tab, 0, start=4.0, end=5.0)
    driver.go_to(60)
    driver.do("add-keyframe")
    assert (board.generations, times(board)) == ([0, 30, 60, 90], [0, 3, 4.5, 6])
    board.remove_keyframe(0)
    assert (board.generations, times(board)) == ([30, 60, 90], [0, 1.5, 3])
    assert board.film.shot.labels[0].start == 1
    driver.go_to(7)
    driver.do("add-keyframe")
    assert (board.generations, times(board)) == ([7, 30, 60, 90], [0, 3, 4.5, 6])
    assert (board.film.shot.labels[0].start, driver.errors) == (4, [])


def test_a_keyframe_goes_at_the_scrubbed_time_and_keeps_the_caption(driver, board):
    board.change_keyframe(0, caption="One", hold=2.0)
    scrub(driver, 1.2)
    driver.do("zoom-32")
    driver.editor.tick(0, 0.01)
    assert driver.editor.tab.shot_preview.seconds is None
    driver.do("add-keyframe")
    assert (board.generations, times(board)) == ([0, 12, 30, 90], [0, 1.2, 3, 6])
    assert (board.keyframes[1].zoom, board.keyframes[1].caption) == (32 * 1280 / 800, "One")
    assert_saves_and_reads_back(board)


def test_every_change_to_the_shot_is_one_undo_step(driver, board):
    document = driver.editor.tab.document
    board.select(0)
    for change in (
        lambda: driver.do("replace-keyframe-view"),
        lambda: board.remove_keyframe(1),
        lambda: board.change_format(size=(720, 720)),
        lambda: board.change_format(counter=True),
        lambda: board.set_timing(1, by_speed=True),
    ):
        before = document.shot
        change()
        after = document.shot
        driver.do("undo")
        assert (document.shot, document.engine.generation) == (before, 90)
        driver.do("redo")
        assert document.shot == after != before
    assert board.keyframes[0].zoom == board.keyframes[1].zoom


def test_one_drag_of_the_scrub_bar_is_one_undo_step(driver, board):
    for seconds in 5, 0.5, 4, 1.01:
        scrub(driver, seconds, is_new_drag=seconds == 5)
    assert (driver.editor.tab.shot_preview.seconds, driver.cells) == (1, evolved(GLIDER, 10))
    driver.do("undo")
    assert (driver.cells, driver.actions.label("undo")) == (
        evolved(GLIDER, 90),
        "Undo Add a Keyframe",
    )


def test_scrubbing_moves_the_view_before_a_slow_pattern_arrives(driver, board, monkeypatch):
    monkeypatch.setattr("glife.editor.jobs._FIRST_SLICE_SECONDS", 0)
    tab = driver.editor.tab
    for seconds, zoom in (3, 8), (0, 16), (3, 8):
        board.scrub(seconds, is_new_drag=False)
        assert (tab.viewport.camera.zoom, tab.shot_preview.seconds) == (zoom, seconds)
    assert tab.jobs.current
    driver.wait()
    assert (tab.engine.generation, tab.shot_preview.seconds) == (30, 3)


def test_a_preview_pauses_and_plays_on_from_the_playhead(driver, board, monkeypatch):
    monkeypatch.setattr("glife.editor.jobs._FIRST_SLICE_SECONDS", 0)
    preview = driver.editor.tab.shot_preview
    scrub(driver, 5.9)
    driver.actions.perform("preview-shot")
    assert driver.actions.label("preview-shot") == "Pause the Preview"
    driver.do("preview-shot")
    assert (preview.is_playing, preview.seconds, driver.cells) == (False, 5.9, evolved(GLIDER, 88))
    driver.do("preview-shot")
    assert (preview.seconds, driver.cells) == (6, evolved(GLIDER, 90))
    driver.editor.tick(0, 0.01)
    assert driver.editor.next_tick_in == float("inf")
    driver.do("keyframes")
    assert preview.seconds is None


def test_a_paused_preview_follows_the_shot_and_ends_when_the_generation_changes(driver, board):
    preview = driver.editor.tab.shot_preview
    scrub(driver, 3)
    board.change_keyframe(1, caption="Now")
    driver.editor.tick(0, 0.01)
    assert (preview.seconds, preview.caption.text) == (3, "Now")
    driver.do("step")
    driver.editor.tick(0, 0.01)
    assert (preview.seconds, preview.caption.text) == (None, "")


def test_another_size_keeps_the_framing_and_the_texts_proportions(driver, board):
    document = driver.editor.tab.document
    board.change_keyframe(0, caption="Hi", caption_size=40.0)
    document.change_shot("Label", replace(document.shot, labels=(CellLabel("A", (0, 0), size=20),)))
    original = document.shot
    board.change_format(size="640x360")
    assert [keyframe.zoom for keyframe in board.keyframes] == [12.8, 6.4, 3.2]
    assert (board.keyframes[0].caption_size, document.shot.labels[0].size) == (20, 10)
    board.change_format(size=(720, 1280))
    assert board.keyframes[0].zoom == 25.6 * 720 / 1280
    driver.do("add-keyframe")
    assert view_of(board.keyframes[3]) == view_of(board.keyframes[2])
    driver.do("undo")
    board.change_format(size=(1280, 720))
    assert document.shot == original
    with pytest.raises(glife.InputError, match="over the limit"):
        board.change_format(size="99999x10")


def test_a_hand_written_script_is_previewed_as_the_recorder_plans_it(driver, hand_written):
    tab = driver.editor.tab
    tab.viewport.resize((320, 500))
    scene = rect_showing_all([GLIDER.bounds], tab.engine.topology)
    shot = HAND_WRITTEN.build_shot((160, 90), 10, 0, scene)
    for number in range(shot.frame_count):
        generation, camera, caption = shot.plan_frame(number)
        scrub(driver, number / 10)
        shown = tab.viewport.camera
        assert (tab.engine.generation, tab.shot_preview.caption) == (generation, caption)
        assert shown.zoom == pytest.approx(2 * camera.zoom)
        assert shown.pixel_at(camera.x, camera.y, (0, 0)) == pytest.approx((0, 0), abs=0.51)


@pytest.mark.parametrize("index", range(4))
def test_editing_a_hand_written_keyframe_leaves_the_others_views(driver, hand_written, index):
    board = hand_written
    others = [camera for other, camera in enumerate(board.film.cameras) if other != index]
    board.select(index)
    driver.do("zoom-2", "replace-keyframe-view")
    cameras = list(board.film.cameras)
    assert (cameras.pop(index).zoom, cameras) == (2 * 160 / 800, others)
    assert_saves_and_reads_back(board)
    driver.do("undo")
    board.remove_keyframe(index)
    assert board.film.cameras == others
    assert_saves_and_reads_back(board)


@pytest.mark.parametrize("generation", [0, 1, 40, 85, 86, 300, 584, 999])
def test_inserting_among_speeds_leaves_the_other_keyframes(driver, hand_written, generation):
    board = hand_written
    before = list(zip(board.generations, board.film.cameras, strict=True))
    driver.go_to(generation)
    driver.do("add-keyframe")
    after = list(zip(board.generations, board.film.cameras, strict=True))
    assert (after.pop(board.selected)[0], after) == (generation, before)
    assert_saves_and_reads_back(board)


def test_inserting_at_a_scrubbed_time_keeps_a_ramp_of_speed(driver, hand_written):
    generations = hand_written.generations
    scrub(driver, 0.5)
    driver.do("add-keyframe")
    assert (hand_written.keyframes[1].speed, times(hand_written)) == (40, [0, 0.5, 1, 2, 3])
    assert hand_written.generations[2:] == pytest.approx(generations[1:], abs=1)


def test_a_shot_can_be_at_giant_generations_up_to_a_limit(driver):
    def add_keyframe_at(generation):
        driver.editor.tab.engine.generation = generation
        driver.do("add-keyframe")

    for generation in 2**60, 2**60 + 90, 2**60 + 30, 2**901:
        add_keyframe_at(generation)
    assert driver.storyboard.generations == [2**60, 2**60 + 30, 2**60 + 90]
    assert (times(driver.storyboard), "at most 2^900" in driver.errors[0]) == ([0, 1, 3], True)


def record_shot(driver, path):
    driver.do("record-shot")
    driver.choose(path)
    assert not driver.errors
    return frames_of(path)


@pytest.mark.parametrize("has_checkpoints", [True, False])
def test_recording_leaves_the_document_alone_and_equals_the_scripts_film(
    driver, tmp_path, has_checkpoints
):
    driver.open(GLIDER)
    document = driver.editor.tab.document
    driver.editor.appearance.choose_theme("ember")  # Its trails need earlier generations.
    driver.go_to(4)
    driver.drag("line", (9, 0), (11, 0))
    edited = driver.cells
    for generation in 40, 43:
        driver.go_to(generation)
        driver.do("add-keyframe")
    driver.storyboard.change_keyframe(1, time=0.3)
    driver.storyboard.change_format(size=(160, 90), fps=10.0, counter=True, grid=True)
    driver.go_to(50)
    driver.do("undo")
    if not has_checkpoints:
        document.timeline.checkpoints.later.clear()
    place = driver.cells, driver.editor.tab.viewport.target, document.undo_name, document.redo_name
    frames = record_shot(driver, tmp_path / "shot.gif")
    after = driver.cells, driver.editor.tab.viewport.target, document.undo_name, document.redo_name
    assert after == place

    universe = glife.Universe(edited, engine="numpy")
    keyframes = [replace(each, generation=each.generation - 4) for each in document.shot.keyframes]
    script = replace(document.shot.script("ember"), keyframes=tuple(keyframes))
    glife.record(universe, tmp_path / "script.gif", script=script)
    below_counter = np.s_[:, 30:]
    assert np.array_equal(frames[below_counter], frames_of(tmp_path / "script.gif")[below_counter])


def test_a_film_has_the_envelope_while_that_is_shown(driver, tmp_path):
    driver.open(GLIDER)
    for generation in 20, 22:
        driver.go_to(generation)
        driver.do("add-keyframe")
    driver.storyboard.change_keyframe(1, time=0.1)
    driver.storyboard.change_format(size=(160, 90))
    driver.editor.tab.envelope.toggle()
    frames = record_shot(driver, tmp_path / "shot.gif")
    script = driver.storyboard.film.script
    glife.record(GLIDER, tmp_path / "history.gif", script=script, rule="LifeHistory")
    assert np.array_equal(frames, frames_of(tmp_path / "history.gif"))


def test_a_lifeviewer_scripts_tracking_does_not_move_a_preview(driver):
    driver.open(glife.Pattern.parse("#C [[ TRACK 0.25 0.25 ]]\nx = 3, y = 3\nbo$2bo$3o!"))
    driver.do("add-keyframe")
    driver.go_to(60)
    driver.editor.tick(0, 0.01)
    driver.do("add-keyframe")
    scrub(driver, 0)
    driver.editor.tick(0, 0.01)
    tab = driver.editor.tab
    assert tab.shot_preview.seconds == 0
    assert tab.viewport.camera.x == pytest.approx(driver.storyboard.keyframes[0].centre[0], abs=0.1)
