"""Labels, the size and place of captions, fonts, and LifeViewer's scripts."""

from dataclasses import replace
from pathlib import Path

import imgui_bundle
import numpy as np
import pytest

import glife
from glife import Pattern
from glife.api import snapshot_of
from glife.recording.script_file import parse_script, script_to_toml
from glife.recording.viewer_script import read_viewer_script
from glife.render import Camera
from tests.support import GLIDER, evolved, frames_of

pytestmark = pytest.mark.usefixtures("scratch")

ICONS = Path(imgui_bundle.__file__).parent / "assets/fonts/Font_Awesome_6_Free-Solid-900.otf"
FAR_BLOCK = Pattern.parse("2o$2o!").moved(900, 900)
TOP = 'frame = [200, 100]\nfps = 10\ntheme = "mono"\n'


def record_script(script, pattern=FAR_BLOCK, **options):
    Path("shot.toml").write_text(TOP + script, encoding="utf-8")
    made = glife.record(pattern, "f%d.png", script="shot.toml", **options)
    return [frames_of(f"f{number}.png")[0, ..., 0] for number in range(made.frames)]


def text_box(frame):
    rows, columns = np.nonzero(frame)
    return columns.min(), rows.min(), columns.max(), rows.max()


def middle_of(frame):
    left, top, right, bottom = text_box(frame)
    return (left + right) / 2, (top + bottom) / 2


def test_a_label_stays_with_its_cell_as_the_camera_moves_and_goes_when_told():
    frames = record_script(
        "[[keyframe]]\ncentre = [0, 0]\nzoom = 2\n[[keyframe]]\ntime = 1\ncentre = [20, 5]\n"
        'easing = "linear"\n[[label]]\ntext = "H"\nat = [10, 0]\nside = "on"\nend = 0.9'
    )
    assert middle_of(frames[0]) == pytest.approx((121, 51), abs=1.5)
    assert np.array_equal(np.roll(frames[0], (-5, -20), (0, 1)), frames[5])
    assert frames[0].max() > frames[8].max() > frames[9].max() == 0


@pytest.mark.parametrize(
    ("side", "way"), [("above", (0, -1)), ("below", (0, 1)), ("left", (-1, 0)), ("right", (1, 0))]
)
def test_a_label_is_on_its_side_and_may_leave_the_frame(side, way):
    label = (
        f'[[label]]\ntext = "H"\nside = "{side}"\nsize = 16\nat = [0, 0]\nvelocity = ["-1/4", 0]'
    )
    frames = record_script(
        f"[[keyframe]]\ncentre = [0, 0]\nzoom = 1\nspeed = 120\nhold = 5\n{label}"
    )
    offset = np.subtract(middle_of(frames[0]), (100, 50))
    assert np.sign((offset / 10).round()).tolist() == list(way)
    assert np.array_equal(np.roll(frames[0], -3, 1), frames[1])
    assert not frames[-1].any()


def test_labels_alone_go_with_any_shot():
    Path("labels.toml").write_text('[[label]]\ntext = "A glider"\nat = [1, 1]')
    options = {"region": "-20,-20,40,40", "cell": 4}
    plain = frames_of(glife.record(GLIDER, "a.png", **options))[0]
    labelled = frames_of(glife.record(GLIDER, "b.png", script="labels.toml", **options))[0]
    assert text_box((plain != labelled).any(axis=2))[3] < 86


def test_a_captions_size_and_place_carry_on_and_scale_with_a_draft():
    script = (
        '[[keyframe]]\ncentre = [0, 0]\nzoom = 1\ncaption = "H"\n[[keyframe]]\ntime = 0.1\n'
        'caption = "H"\ncaption_size = 30\ncaption-place = "Top left"\n'
        '[[keyframe]]\ntime = 0.2\ncaption = "H"'
    )
    usual, large, again, *_ = record_script(script)
    assert middle_of(usual)[1] > 75
    assert max(middle_of(large)) < 35
    assert np.array_equal(large, again)
    heights = [
        text_box(f)[3] - text_box(f)[1] for f in (large, record_script(script, frame="400x200")[1])
    ]
    assert heights == pytest.approx([21, 42], abs=2)


def test_a_caption_keeps_clear_of_the_counter():
    key = "[[keyframe]]\ncentre = [0, 0]\nzoom = 1\n"
    (alone,) = record_script(key, counter=True)
    both, *_ = record_script(key + 'caption = "HHH"\ncaption_place = "top-left"', counter=True)
    assert text_box(both != alone)[1] > text_box(alone)[3]


def test_a_missing_glyph_gets_one_notice_and_a_font_mends_it(caplog):
    script = '[[keyframe]]\ncentre = [0, 0]\nzoom = 1\nhold = 0.2\ncaption = "\uf004 \uf004"'
    boxes = record_script(script)
    assert caplog.text.count("the font lacks") == 1
    hearts = record_script(f"font = '{ICONS}'\n{script}")
    assert caplog.text.count("the font lacks") == 1
    assert not np.array_equal(boxes[0], hearts[0])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('font = "nowhere.ttf"\n[[keyframe]]', "script, 'font': cannot load the font"),
        ('[[keyframe]]\ncaption_place = "left"', "keyframe 1, .* must be one of bottom, top"),
        ('[[label]]\ntext = "a"', "label 1, 'at': it is missing"),
        ('[[label]]\ntext = "a"\nat = [0, 0]\nstart = 2\nend = 1', "label 1, 'end'"),
        ('[[label]]\nvelocity = ["1/0", 0]', "two speeds"),
        ("[[label]]\nvelocity = [1/4, 0]", "fractions go in quotes"),
        ('[[keyframe]]\nfont = "a.ttf"', "belongs at the top"),
        ("exposure = 0\n[[keyframe]]", "script, 'exposure'"),
    ],
)
def test_a_fault_is_named_with_its_key(text, said):
    with pytest.raises(glife.InputError, match=said):
        parse_script(text.encode())


def test_a_script_with_everything_survives_being_written():
    text = (
        f"exposure = 2\nfont = '{ICONS}'\n[[keyframe]]\ncaption_size = 20\ncaption_place = 'top'\n"
        "[[label]]\ntext = 'a \"b\"'\nat = [1, 2]\ngenerations = [3, 4]\nvelocity = ['1/4', 0]\n"
        "zoom = 2\nsince = 3\nstart = 1\nend = 2\nsize = 9\nside = 'left'"
    )
    assert parse_script(script_to_toml(script := parse_script(text.encode())).encode()) == script


def scripted(*comments, pattern=GLIDER):
    return replace(pattern, comments=comments)


def read(*comments):
    return read_viewer_script(snapshot_of(scripted(*comments)))


def test_blocks_add_up_and_span_lines_but_wiki_links_and_open_blocks_are_prose():
    script = read("See [[44P49]] X 9", "[[ x 2 Y", "-1/2 ]] Y 7 [[ Z -4 gps 20 ]]", "[[ STEP 9")
    assert script.camera(Camera()) == Camera(3, 0.5, 0.25)
    assert (script.steps_per_second, script.step, script.skipped_notice) == (20, 1, "")


def test_labels_take_the_settings_before_them_and_may_hold_quotes_and_brackets():
    first, second = read(
        r'[[ LABEL 1 2 4 "One\ntwo ]] " LABELSIZE 30 LABELTRACK -1/4 0 LABELT 5 50 2 ]]',
        '[[ LABEL -3 0 -2 "By "someone", 2016" ]]',
    ).labels
    assert (first.text, first.at, first.zoom, first.velocity) == ("One\ntwo ]] ", (1, 2), 4, (0, 0))
    assert (second.text, second.size, second.zoom) == ('By "someone", 2016', 30, 0.5)
    assert (second.velocity, second.generations) == ((-0.25, 0), (5, 50))


def test_one_notice_lists_what_was_skipped_and_waypoints_leave_the_start_alone(caplog):
    words = '[[ THEME Book COLOR LABEL Orange X 1 COLOR GRID 1 2 3 ZOOM 900 TITLE "Hi" T 9 X 5 ]]'
    assert (read(words).camera(Camera()), read(words).caption) == (Camera(2, 0, 8), "")
    glife.record(scripted(words), "a.png")
    assert caplog.messages == [
        "skipped in the pattern's LifeViewer script: THEME, COLOR, ZOOM, TITLE, T, X"
    ]


@pytest.mark.parametrize("words", ["LABEL", "LABEL 1 2 0 x", "X 1/0", "Z 0", "TRACK 1", '"', "5"])
def test_nonsense_does_no_harm(words):
    assert glife.record(scripted(f"[[ {words} ]]"), "a.gif", generations=2).frames == 2


def test_record_takes_the_view_the_speed_and_the_length_unless_told_otherwise():
    pattern = scripted("[[ WIDTH 40 HEIGHT 32 X 1 Y 0 ZOOM 2 GPS 10 LOOP 9 TRACK 1/4 1/4 ]]")
    made = glife.record(pattern, "a.gif", theme="mono")
    assert (made.frames, made.fps, made.size) == (9, 10, (40, 32))
    frames = frames_of(made)[..., 0] > 0
    assert np.array_equal(frames[0, ::2, ::2], GLIDER.to_array(glife.Rect(-8, -7, 20, 16)))
    assert np.array_equal(frames[0], frames[8])

    told = glife.record(
        pattern, "b.gif", theme="mono", generations=3, fps=25, region="0,0,5,5", cell=1
    )
    assert (told.frames, told.fps) == (3, 25)
    assert np.array_equal(
        frames_of(told)[2, ..., 0] > 0, evolved(GLIDER, 2).to_array(glife.Rect(0, 0, 5, 5))
    )
    assert (
        glife.record(pattern, "c.png", viewer_script=False).size
        == glife.record(GLIDER, "d.png").size
    )


@pytest.mark.parametrize(("name", "fps", "frames"), [("a.gif", 20, 11), ("f%d.png", 60, 31)])
def test_a_step_runs_at_sixty_a_second_whatever_the_file_can_hold(name, fps, frames):
    made = glife.record(scripted("[[ STEP 4 STOP 120 ]]"), name, frame="32x32")
    assert (made.fps, made.frames) == (fps, frames)
