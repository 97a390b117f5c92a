"""What `record` writes, read back by Pillow and ffmpeg."""

import subprocess
from dataclasses import replace

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

import glife
from glife import Pattern, Rect
from glife.recording import planning
from glife.recording.planning import plan_shot
from glife.render import THEMES
from tests.support import GLIDER, evolved, frames_of

pytestmark = pytest.mark.usefixtures("scratch")


def lit(path):
    return frames_of(path)[..., 0] > 0


def loop_and_one_more(monkeypatch, source, **options):
    loop = frames_of(glife.record(source, "loop.gif", loop=True, **options))

    def one_more(*arguments):
        shot = plan_shot(*arguments)
        return replace(shot, frame_count=shot.frame_count + 1)

    monkeypatch.setattr(planning, "plan_shot", one_more)
    return loop, frames_of(glife.record(source, "longer.gif", loop=True, **options))


def test_a_mono_gif_equals_the_reference_in_every_frame():
    soup, region = glife.soup(50, 40, seed=3), Rect(-33, -21, 61, 45)
    options = {"start": 5, "step": 3, "generations": 58, "region": region, "cell": 3}
    made = glife.record(soup, "a.gif", theme="mono", **options)
    cells = np.array([evolved(soup, g).to_array(region) for g in range(5, 63, 3)])
    assert (made.frames, made.size) == (20, (183, 135))
    assert np.array_equal(frames_of(made), np.kron(cells[..., None], np.full((3, 3, 3), 255)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("breeder", {"step": 20, "generations": 400, "theme": "ember", "zoom_to": "0,0,60,40"}),
        ("gosper-glider-gun", {"generations": 12, "size": "60x40", "counter": True}),
        (glife.soup(512, 512, seed=1), {"step": 64, "generations": 768, "edges": "wrap"}),
    ],
)
def test_both_kernels_record_the_same_gif(compute, monkeypatch, scratch, source, options):
    for kernel in ("fragment", "compute"):
        monkeypatch.setenv("GLIFE_KERNEL", kernel)
        glife.record(source, f"{kernel}.gif", frame="160x120", **options)
    assert (scratch / "compute.gif").read_bytes() == (scratch / "fragment.gif").read_bytes()
    assert len(np.unique(frames_of("compute.gif"), axis=0)) > 10


@pytest.mark.parametrize(
    "theme",
    [
        name if name in ("midnight", "ember") else pytest.param(name, marks=pytest.mark.slow)
        for name in THEMES
    ],
)
def test_a_gif_holds_exactly_the_frames_that_were_drawn(theme):
    options = {"generations": 6, "theme": theme, "cell": 6.5, "grid": True, "counter": True}
    for name in ("a.gif", "f%02d.png"):
        glife.record("gosper-glider-gun", name, **options)
    drawn = np.concatenate([frames_of(f"f{number:02}.png") for number in range(6)])
    assert np.array_equal(frames_of("a.gif"), drawn)
    assert len(np.unique(drawn.reshape(-1, 3), axis=0)) > 4


@pytest.mark.parametrize("theme", ["mono", "ember"])
@pytest.mark.parametrize(
    ("name", "region", "period"),
    [
        pytest.param("pulsar", None, 3, marks=pytest.mark.slow),
        ("glider", None, 4),
        pytest.param("turtle", None, 3, marks=pytest.mark.slow),
        pytest.param("gosper-glider-gun", "-3,-3,50,40", 30, marks=pytest.mark.slow),
    ],
)
def test_the_frame_after_a_loops_last_is_its_first(monkeypatch, name, region, period, theme):
    loop, longer = loop_and_one_more(monkeypatch, name, region=region, theme=theme)
    assert len({frame.tobytes() for frame in loop}) == len(loop) == period
    assert np.array_equal(longer, [*loop, loop[0]])


@pytest.mark.parametrize(
    ("name", "options", "period"),
    [
        pytest.param("pulsar", {}, 3, marks=pytest.mark.slow),
        ("pulsar", {"region": "-2,-2,9,9"}, 3),
        ("glider", {}, 4),
        pytest.param(
            "glider", {"region": "-5,-5,10,10", "size": "20x20"}, 80, marks=pytest.mark.slow
        ),
    ],
)
def test_a_loop_waits_for_the_envelope(monkeypatch, name, options, period):
    loop, longer = loop_and_one_more(monkeypatch, name, rule="LifeHistory", cell=2, **options)
    assert (len(loop), np.array_equal(longer, [*loop, loop[0]])) == (period, True)


def test_marks_and_walls_alone_are_recorded():
    marks = Pattern.from_states([[2, 6, 4]], "LifeHistory").moved(500, 500)
    for name, options in (("a.png", {}), ("a.gif", {"loop": True}), ("b.gif", {})):
        frame = frames_of(glife.record(marks, name, cell=1, **options))[0]
        assert len(np.unique(frame.reshape(-1, 3), axis=0)) == 4


@pytest.mark.parametrize("theme", ["midnight", "ember"])
@pytest.mark.parametrize(
    "name", ["pulsar", pytest.param("queen-bee-shuttle", marks=pytest.mark.slow)]
)
def test_a_loop_closes_when_zoomed_out_too(monkeypatch, name, theme):
    options = {"region": "-40,-40,100,100", "cell": 0.3, "theme": theme}
    loop, longer = loop_and_one_more(monkeypatch, name, **options)
    assert np.array_equal(longer, [*loop, loop[0]])


@pytest.mark.parametrize(
    ("theme", "cell"),
    [
        ("ember", 3),
        pytest.param("ember", 0.4, marks=pytest.mark.slow),
        pytest.param("midnight", 0.4, marks=pytest.mark.slow),
    ],
)
def test_a_late_start_has_the_trails_that_a_longer_video_shows(theme, cell):
    soup = glife.soup(80, 80, seed=2)
    options = {"region": "-50,-50,100,100", "cell": cell, "theme": theme, "exposure": 1, "step": 2}
    glife.record(soup, "whole%d.png", generations=202, **options)
    glife.record(soup, "late%d.png", start=200, generations=2, **options)
    glife.record(soup, "still.png", start=200, **options)
    whole, late, still = (frames_of(name) for name in ("whole100.png", "late0.png", "still.png"))
    assert np.array_equal(late, still)
    glife.record(evolved(soup, 200), "no_lead_in.png", **options)
    no_lead_in = frames_of("no_lead_in.png")
    wrong = [(frame != whole).any(axis=-1).mean() for frame in (late, no_lead_in)]
    assert wrong[1] > 0.05 and wrong[0] < wrong[1] / 3  # noqa: PT018


@pytest.mark.parametrize(("fps", "delay", "adjusted"), [(25, 40, 0), (30, 30, 1), (120, 20, 1)])
def test_a_gif_loops_at_a_rate_that_it_can_hold(caplog, fps, delay, adjusted):
    with Image.open(glife.record(GLIDER, "a.gif", generations=5, fps=fps).path) as video:
        assert video.info["loop"] == 0
        assert [video.seek(n) or video.info["duration"] for n in range(5)] == [delay] * 5
    assert caplog.text.count("a GIF cannot hold") == adjusted


@pytest.mark.parametrize(
    ("asked", "size"),
    [pytest.param("1920x1080", "1920x1080", marks=pytest.mark.slow), ("101x75", "102x76")],
)
def test_an_mp4_is_tagged_h264_at_the_size_asked_for(asked, size):
    made = glife.record("block", "a.mp4", generations=3, frame=asked, cell=10, theme="orchid")
    path = made.path
    assert "{}x{}".format(*made.size) == size
    probe = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", path, "-pix_fmt", "rgb24", "%d.png"]
    said = subprocess.run(probe, capture_output=True, text=True, check=True).stderr
    assert "h264" in said
    assert f"yuv420p(tv, bt709, progressive), {size}" in said
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    last = frames_of("3.png")[0].astype(int)
    assert (last[..., 1] > 128).sum() == 400
    assert abs(last[-1, -1] - THEMES["orchid"].palette[0, :3]).max() <= 3


def test_an_mp4_averages_the_colour_of_fine_stripes():
    colours = []
    for y in (0, 1):
        stripes = Pattern.from_array(np.indices((64, 64))[0] % 2 == y)
        glife.record(stripes, "a.mp4", generations=1, region="0,0,64,64", cell=1, theme="phosphor")
        decode = [imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-i", "a.mp4", "a.png"]
        subprocess.run(decode, capture_output=True, check=True)
        colours.append(frames_of("a.png").mean(axis=(0, 1, 2)))
    assert colours[0] == pytest.approx(colours[1], abs=3)


def test_a_loop_waits_for_a_pattern_to_settle():
    frames = lit(glife.record(Pattern.parse("3o$bo!"), "a.gif", loop=True, theme="mono", cell=1))
    assert [Pattern.from_array(frame).normalised() for frame in frames] in [
        [evolved(Pattern.parse("3o$bo!"), g + n).normalised() for n in (0, 1)] for g in (20, 21)
    ]


def test_a_still_shows_the_end_of_the_run_at_up_to_8192_a_side():
    region = Rect(-2048, -8, 4096, 16)
    glife.record(GLIDER, "a.png", generations=8, region=region, cell=2, theme="mono")
    assert np.array_equal(lit("a.png")[0, ::2, ::2], GLIDER.moved(2, 2).to_array(region))
    with pytest.raises(glife.InputError, match="over the limit of 8192"):
        glife.record(GLIDER, "a.png", region=region, cell=3)


@pytest.mark.parametrize("options", [{}, {"follow": True}])
def test_the_whole_run_stays_in_frame(options):
    glife.record("r-pentomino", "a.gif", generations=400, step=8, theme="mono", **options)
    frames = lit("a.gif")
    assert frames.any(axis=(1, 2)).all()
    assert not frames[:, [0, -1]].any()
    assert not frames[:, :, [0, -1]].any()


def test_following_a_spaceship_does_not_jitter():
    glife.record(GLIDER, "a.gif", generations=120, follow=True, cell=8, theme="mono")
    middles = np.array([np.argwhere(frame).mean(axis=0) for frame in lit("a.gif")[32:-32:4]])
    assert np.ptp(middles, axis=0).max() <= 1


def test_a_zoom_goes_from_one_region_to_the_other():
    block, near = Pattern.parse("2o$2o!").moved(50, 20), Rect(46, 16, 10, 10)
    options = {"region": "0,0,100,100", "zoom_to": near, "frame": "100x100", "theme": "mono"}
    frames = lit(glife.record(block, "a.gif", generations=12, **options))
    assert np.array_equal(frames[0], block.to_array(Rect(0, 0, 100, 100)))
    assert np.array_equal(frames[-1, ::10, ::10], block.to_array(near))


@pytest.mark.parametrize("name", ["-a b.gif", "x:y 'q\".mp4", "100%s é.gif", "%.png"])
def test_a_file_name_stays_text_and_the_same_command_gives_the_same_file(scratch, name):
    contents = {glife.record(GLIDER, name, generations=4).path.read_bytes() for _ in range(2)}
    assert (len(contents), [path.name for path in scratch.iterdir()]) == (1, [name])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"loop": True}, "does not repeat"),
        ({"loop": True, "follow": True}, "choose one"),
        ({"fps": 0}, "fps must be"),
        ({"theme": "neon"}, "no theme"),
        ({"generations": 10**9, "step": 1}, "over the limit"),
        ({"frame": "9000x10"}, "over the limit"),
    ],
)
def test_a_bad_option_is_refused_and_leaves_nothing(scratch, options, words):
    with pytest.raises(glife.InputError, match=words):
        glife.record(GLIDER | Pattern.from_cells([(9, -9)]), "a.gif", **options)
    assert not list(scratch.iterdir())


def test_a_dead_encoder_is_an_error_and_the_old_file_stays(scratch, monkeypatch):
    (old := scratch / "a.mp4").write_text("old")
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", "false")
    with pytest.raises(glife.ResourceError, match="ffmpeg, stopped"):
        glife.record(GLIDER, old, force=True)
    assert [path.read_text() for path in scratch.iterdir()] == ["old"]


def test_a_video_whose_name_cannot_be_had_at_the_end_is_kept(scratch):
    with pytest.raises(glife.ResourceError, match=r"is in a\.partial\.gif"):
        glife.record(
            GLIDER,
            "a.gif",
            generations=4,
            region="0,0,9,9",
            progress=lambda *_: (scratch / "a.gif").mkdir(exist_ok=True),
        )
    assert len(frames_of("a.partial.gif")) == 4


@pytest.mark.slow
def test_a_loop_of_a_region_waits_for_what_comes_round_the_board(caplog):
    options = {"loop": True, "region": "-5,-5,10,10", "cell": 1, "theme": "mono"}
    frames = lit(glife.record("glider", "a.gif", size="100x100", **options))
    start = glife.load("glider", size="100x100")
    assert len(frames) == 400
    for generation in (0, 10, 200, 399):
        assert np.array_equal(
            frames[generation], evolved(start, generation).to_array((-5, -5, 10, 10))
        )
    assert glife.record("glider", "a.gif", **options).frames == 1
    assert "the loop is a still" in caplog.text


@pytest.mark.parametrize(
    ("glider", "searched_long"), [(False, False), pytest.param(True, True, marks=pytest.mark.slow)]
)
def test_a_tree_is_searched_no_longer_once_all_of_it_has_come_back(glider, searched_long):
    field = Pattern.from_array(np.tile(np.pad([[1, 1, 1]], ((0, 7), (0, 5))), (50, 50)))
    scene = field | GLIDER.moved(-60, 1000) if glider else field
    stages = []
    loop = glife.record(
        scene, "a.gif", loop=True, region=(0, 0, 16, 16), engine="hashlife",
        progress=lambda stage, *_: stages.append(stage),
    )  # fmt: skip
    assert (loop.frames, stages.count("Finding the loop") > 120) == (2, searched_long)


@pytest.mark.slow
def test_a_loop_of_a_region_is_no_longer_than_the_region_needs():
    scene = Pattern.parse("3o!") | GLIDER.moved(0, 30)
    assert glife.record(scene, "a.gif", size="64x64", region="-5,-20,9,9", loop=True).frames == 2


@pytest.mark.parametrize("board", ["T0,10", pytest.param("T10,0", marks=pytest.mark.slow)])
def test_a_loop_on_a_tube_closes(monkeypatch, board):
    loop, longer = loop_and_one_more(monkeypatch, "glider", rule=f"B3/S23:{board}")
    assert len(loop) == 40
    assert np.array_equal(longer, [*loop, loop[0]])


def test_a_missing_encoder_is_named(monkeypatch):
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", "/nonexistent")
    with pytest.raises(glife.ResourceError, match="cannot start the encoder"):
        glife.record(GLIDER, "a.gif", generations=2)


def test_a_folder_may_be_named_like_an_archive(scratch):
    (scratch / "old.zip").mkdir()
    assert len(frames_of(glife.record(GLIDER, "old.zip/a.gif", generations=3))) == 3


def test_a_loop_that_would_be_too_long_is_refused_and_not_left_blank():
    with pytest.raises(glife.InputError, match="only every 40,400 generations"):
        glife.record("glider", "a.gif", size="100x101", region="-5,-5,10,10", loop=True)


@pytest.mark.slow
def test_a_loop_is_refused_if_something_may_come_round_the_board_after_the_search():
    with pytest.raises(glife.InputError, match=r"only every 40,400 .* --start 0 -g 1 in place"):
        glife.record("glider", "a.gif", size="100x101", region="20,-25,5,5", loop=True)


def test_progress_is_counted_in_frames_and_the_time_left_is_forecast():
    calls, forecasts = [], []
    glife.record(
        GLIDER,
        "a.gif",
        generations=3,
        region="0,0,9,9",
        progress=lambda *arguments: calls.append(arguments),
        time_left=forecasts.append,
    )
    assert calls == [("Recording", done, 3) for done in (1, 2, 3)]
    assert forecasts[0] > forecasts[1] == 0
