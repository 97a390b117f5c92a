"""A script's counter and grid, and the time that is left to read its last caption."""

from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import glife
from glife.cli.record import command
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
