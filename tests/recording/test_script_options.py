"""A script's counter, grid, pattern and last caption, and a shot that is saved in a pattern."""

from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import glife
from glife.api import snapshot_of
from glife.cli.record import command
from glife.recording.labels import CellLabel
from glife.recording.saved_work import SavedWork, work_to_comments
from glife.recording.script import Keyframe, Script
from glife.recording.script_file import script_to_toml
from tests.support import GLIDER, frames_of

SCRIPT = Script((Keyframe(0, centre=(1, 1), zoom=10),), frame=(160, 90))


@pytest.mark.parametrize("name", ["counter", "grid"])
def test_options_override_a_scripts_counter_and_grid_both_ways(tmp_path, name):
    output = tmp_path / "film.gif"

    def film(script, **options):
        return frames_of(glife.record(GLIDER, output, script=script, engine="numpy", **options))

    asking = replace(SCRIPT, **{name: True})
    off = film(SCRIPT)
    on = film(SCRIPT, **{name: True})
    assert not np.array_equal(on, off)
    assert np.array_equal(film(asking), on)
    assert np.array_equal(film(asking, **{name: False}), off)

    GLIDER.save(tmp_path / "glider.rle")
    (tmp_path / "shot.toml").write_text(script_to_toml(asking))
    arguments = [tmp_path / "glider.rle", "--script", tmp_path / "shot.toml", "-o", output]
    for flags, expected in ([], on), ([f"--no-{name}"], off):
        result = CliRunner().invoke(command, [*map(str, arguments), "--force", *flags])
        assert result.exit_code == 0, result.output
        assert np.array_equal(frames_of(output), expected)


@pytest.mark.parametrize(
    ("earlier_caption", "caption", "hold", "seconds"),
    [
        ("", "", 0, 2),
        ("", "x" * 15, 0, 4),
        ("", "x" * 90, 0, 9),
        ("", "x" * 90, 0.5, 2.5),  # A hold that is given is obeyed.
        ("x" * 90, "x" * 90, 0, 7),  # It has been shown for 2 seconds already.
        ("x", "x", 0, 2),
    ],
)
def test_the_last_caption_shows_long_enough_to_read(earlier_caption, caption, hold, seconds):
    last = Keyframe(2, generation=8, caption=caption, hold=hold)
    script = Script((Keyframe(0, caption=earlier_caption), last))
    shot = script.build_shot((160, 90), 10, 0, GLIDER.bounds)
    assert shot.frame_count == 10 * seconds + 1
    plans = [shot.plan_frame(number) for number in range(20, shot.frame_count)]
    assert {(plan.generation, plan.caption.text) for plan in plans} == {(8, caption)}


def save_with_shot(path, pattern, script, generation=0):
    snapshot = replace(snapshot_of(pattern), generation=generation)
    comments = work_to_comments(SavedWork(script=script), snapshot, path.parent)
    lines = [f"#CXRLE Gen={generation}", *(f"#C {line}" for line in comments), pattern.to_text()]
    path.write_text("\n".join(lines))
    return path


def test_a_shot_that_is_saved_in_the_pattern_is_filmed_unless_options_take_over(tmp_path, caplog):
    def film(source, **options):
        return frames_of(glife.record(source, tmp_path / "film.gif", engine="numpy", **options))

    keyframes = *SCRIPT.keyframes, Keyframe(0.2, zoom=5, generation=4)
    labelled = replace(SCRIPT, keyframes=(), labels=(CellLabel("A", (1, 1), size=20),))
    script = replace(labelled, keyframes=keyframes, fps=10, counter=True)
    work = save_with_shot(tmp_path / "work.rle", GLIDER, replace(script, font="Missing.ttf"))
    assert np.array_equal(film(work), film(GLIDER, script=script))
    assert "filming the shot" in caplog.text
    draft = {"frame": "80x46", "counter": False}
    assert np.array_equal(film(work, **draft), film(GLIDER, script=script, **draft))
    own = {"generations": 2, "frame": "320x180"}
    assert np.array_equal(film(work, **own), film(GLIDER, script=labelled, **own))
    assert np.array_equal(film(work, viewer_script=False, **own), film(GLIDER, **own))


def test_a_saved_shot_that_the_pattern_has_passed_is_not_filmed(tmp_path, caplog):
    keyframes = Keyframe(0, generation=0), Keyframe(0.2, generation=4)
    later = save_with_shot(tmp_path / "later.rle", glife.load("block"), Script(keyframes), 9)
    recording = glife.record(later, tmp_path / "film.gif", frame="16x16", engine="numpy")
    assert (recording.frames, "is not filmed" in caplog.text) == (120, True)


def test_a_script_that_names_its_pattern_can_be_the_source(tmp_path):
    GLIDER.save(tmp_path / "ship.rle")
    shot = tmp_path / "shot.toml"
    shot.write_text(script_to_toml(SCRIPT))
    with pytest.raises(glife.InputError, match="names no pattern"):
        glife.record(shot, tmp_path / "a.gif")
    shot.write_text(script_to_toml(replace(SCRIPT, pattern="ship.rle")))
    film = frames_of(glife.record(shot, tmp_path / "a.gif"))
    assert np.array_equal(film, frames_of(glife.record(GLIDER, tmp_path / "b.gif", script=SCRIPT)))
