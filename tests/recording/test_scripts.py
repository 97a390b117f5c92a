"""Camera scripts. stored-1.toml is a version 1 file, which every release must read the same."""

from pathlib import Path

import numpy as np
import pytest

import glife
from glife import Rect
from glife.recording.frame_loop import TimeEstimator
from glife.recording.script import Keyframe, Script
from glife.recording.script_file import parse_script, read_script, script_to_toml
from glife.render import Camera
from tests.support import GLIDER, frames_of

STORED = Path(__file__).with_name("stored-1.toml")


def test_a_version_1_script_keeps_its_meaning():
    shot = read_script(STORED).build_shot((200, 100), 10, 0, Rect(0, 0, 1, 1))
    moments = [shot.plan_frame(number) for number in range(shot.frame_count)]
    assert len(moments) == 46
    assert {moment.camera for moment in moments[:11]} == {Camera(1.5, 1.5, 16)}
    assert moments[20].camera.zoom == pytest.approx(4)
    assert {moment.camera for moment in moments[30:]} == {Camera(50, 25, 1)}
    # The speed grows tenfold each second, so t seconds make (10^t - 1) / ln 10 generations.
    generations = [moments[number].generation for number in (0, 5, 10, 20, 30, 40, 45)]
    assert generations == [0, 0, 3, 42, 433, 5000, 5000]
    assert [moments[number].caption.text for number in (29, 30)] == ['50% of {x}: "a" \\n <b>', ""]


def test_recording_a_script_draws_its_captions(scratch):
    made = glife.record(GLIDER, "a.gif", script=STORED)
    frames = frames_of(made)[..., 0]
    assert (made.fps, frames.shape) == (10, (46, 100, 200))
    assert np.array_equal(frames[0, 26:74:16, 76:124:16] > 0, GLIDER.to_array())
    assert frames[0, 78:].any()
    assert not frames[45].any()


def test_a_script_survives_being_written():
    script = read_script(STORED)
    assert parse_script(script_to_toml(script).encode()) == script


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_script_as_windows_saves_it(encoding, ending):
    text = STORED.read_text().replace("50%", "café")
    saved = text.replace("centre", "Center").replace("\n", ending).encode(encoding)
    assert parse_script(saved) == parse_script(text.encode())


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("zoom = 16", "zom = 16", "keyframe 1, 'zom'.*did you mean zoom"),
        ("zoom = 16", "zoom = -1", "shot.toml, keyframe 1, 'zoom': it must be a number from"),
        ("zoom = 16", "zoom = true", "keyframe 1, 'zoom'"),
        ("5000", "5000.5", "keyframe 3, 'generation'.*whole number"),
        ("zoom = 16", "zoom = nan", "keyframe 1, 'zoom'"),
        ("time = 3", "time = 0.5", "keyframe 2, 'time'.*after 1"),
        ("time = 3\n", "", "keyframe 2, 'time'.*missing"),
        ("5000", "7", "keyframe 3, 'generation'.*cannot go back"),
        ("linear", "bouncy", "keyframe 2, 'easing'"),
        ("hold = 1", "hold = 1\nCenter = [0, 0]", "keyframe 1, 'Center': it is given twice"),
        ("[1.5, 1.5]", '[1.5, "a"]', "keyframe 1, 'centre': it must be two numbers"),
        ("version = 1", "version = 2\nnew_key = 1", "'version'.*update glife"),
        ("version = 1", "version = 2", "shot.toml, 'version'.*update glife"),
        ("[200, 100]", "[9000, 100]", "shot.toml, 'frame'"),
        ('"mono"', "mono", "not valid TOML.*line 4"),
    ],
)
def test_a_mistake_names_its_table_and_key(old, new, words):
    with pytest.raises(glife.InputError, match=words):
        parse_script(STORED.read_text().replace(old, new).encode(), "shot.toml")


def test_any_caption_and_a_short_keyframe_survive_being_written():
    script = Script((Keyframe(0.0), Keyframe(1.0, caption='"""\\ \x7f\n[[keyframe]]\r\n\u2028é')))
    assert parse_script(script_to_toml(script).encode()) == script


def test_a_script_is_found_in_the_home_folder(monkeypatch):
    monkeypatch.setenv("HOME", str(STORED.parent))
    assert read_script(f"~/{STORED.name}") == read_script(STORED)


RAMP = """
[[keyframe]]
generation = 7
speed = 10
[[keyframe]]
time = 2
speed = 1000
period = 30
[[keyframe]]
time = 8
speed = 1e9
"""


def ramp():
    return parse_script(RAMP.encode()).build_shot((64, 64), 30, 0, Rect(0, 0, 1, 1))


def test_a_ramp_reaches_millions_a_frame_and_holds_to_its_period():
    shot = ramp()
    generations = np.array(
        [shot.plan_frame(number).generation for number in range(shot.frame_count)]
    )
    steps = np.diff(generations)
    assert (steps[:60] % 30).any()
    assert not (steps[60:] % 30).any()
    assert steps[-1] > 30_000_000


def test_machinery_stands_still_in_a_video_that_is_held_to_its_period(scratch):
    (scratch / "a.toml").write_text(RAMP)
    glife.record(
        "gosper-glider-gun", "%03d.png", script="a.toml", frame="64x32", fps=4, theme="mono"
    )
    pictures = [path.read_bytes() for path in sorted(scratch.glob("*.png"))]
    assert len(set(pictures[:8])) > 4
    assert len(set(pictures[8:])) == 1


@pytest.mark.parametrize("power", [1, 0.3])
def test_the_time_left_allows_for_the_speed_to_come(power):
    shot = ramp()
    steps = np.diff([shot.plan_frame(number).generation for number in range(shot.frame_count)])
    estimator, costs, half = TimeEstimator(shot), 1e-3 * steps**power, shot.frame_count // 2
    for step, cost in zip(steps[:half].tolist(), costs, strict=False):
        estimator.add_timing(step, cost, 0.01)
    assert estimator.seconds_after(half) == pytest.approx((costs[half:] + 0.01).sum(), rel=0.15)
