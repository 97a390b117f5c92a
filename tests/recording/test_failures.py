"""A video that cannot be finished keeps its frames so far, and says where."""

import errno
import os
import re
import resource
import stat
import subprocess
from pathlib import Path

import imageio.v2
import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

import glife
from glife.recording import video
from glife.recording.writers import open_writer
from glife.render import THEMES
from tests.editor.driver import EditorDriver
from tests.support import frames_of, glife_command

pytestmark = pytest.mark.usefixtures("scratch")

SOUP = glife.load("soup:96x96", seed=1, edges="wrap")
OPTIONS = {"cell": 1, "theme": "mono", "step": 1, "engine": "numpy"}


def names():
    return sorted(file.name for file in Path().iterdir())


def decoded(name):
    """Which pixels are lit in each frame. Any complaint from the decoder is a failure."""
    if name.endswith(".gif"):
        return frames_of(name)[..., 0] > 128
    line = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "warning", "-xerror", "-i", name]
    done = subprocess.run([*line, "-f", "rawvideo", "-pix_fmt", "gray", "-"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return np.frombuffer(done.stdout, np.uint8).reshape(-1, 96, 96) > 128


def check_what_was_kept(said, name):
    """The message counts the frames of a playable video, which shows the first generations."""
    count, kept = re.search(r"Kept the first (\d+) frames in (\S+)", said).groups()
    frames = decoded(kept)
    assert (kept, len(frames)) == (name.replace(".", ".partial."), int(count))
    with glife.Universe(SOUP, engine="numpy") as universe:
        for frame in frames:
            assert (frame != universe.read()).mean() < 0.01
            universe.step(1)
    assert not list(Path().glob(".glife-*"))
    return len(frames)


@pytest.mark.parametrize("name", [pytest.param("a.gif", marks=pytest.mark.slow), "a.mp4"])
def test_a_limit_on_the_size_of_files_keeps_what_fits_and_keeps_it_private(name):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    Path(name).write_text("old")
    Path(name).chmod(0o600)
    line = "record soup:96x96 --seed 1 --edges wrap --cell 1 --theme mono --step 1 --engine numpy"
    line = glife_command(*line.split(), "-g", "2000", "-o", name, "--force")
    done = subprocess.run(line, preexec_fn=limit, capture_output=True, text=True)
    assert (done.returncode, "past the size allowed" in done.stderr) == (1, True), done.stderr
    check_what_was_kept(done.stderr, name)
    partial = Path(name.replace(".", ".partial.")).stat()
    assert (partial.st_size > 100_000, stat.S_IMODE(partial.st_mode)) == (True, 0o600)
    assert Path(name).read_text() == "old"


@pytest.fixture
def encoders(monkeypatch):
    """The processes that imageio starts to encode a video."""
    started = []

    class Noted(subprocess.Popen):
        def __init__(self, line, **options):
            super().__init__(line, **options)
            if "rawvideo" in line:
                started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Noted)
    return started


def kill_once_it_has_written(encoders):
    if encoders and any(file.stat().st_size > 150_000 for file in Path().glob(".glife-*")):
        encoders[0].kill()


@pytest.mark.parametrize("name", [pytest.param("a.gif", marks=pytest.mark.slow), "a.mp4"])
def test_an_encoder_that_is_killed_leaves_its_frames(encoders, name):
    def progress(*_):
        kill_once_it_has_written(encoders)

    with pytest.raises(glife.ResourceError, match="ffmpeg, stopped") as caught:
        glife.record(SOUP, name, generations=3000, progress=progress, **OPTIONS)
    assert check_what_was_kept(str(caught.value), name) > 1
    assert not Path(name).exists()


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
@pytest.mark.parametrize(
    "lost", [0, 0.3, *(pytest.param(lost, marks=pytest.mark.slow) for lost in (0.1, 0.2, 0.4))]
)
def test_a_video_that_lacks_its_last_bytes_is_kept_without_a_gap(monkeypatch, name, lost):
    def get_writer(path, get_writer=imageio.v2.get_writer, **options):
        writer = get_writer(path, **options)

        def close(close=writer.close):
            if not writer.closed:
                close()
                end = path.stat().st_size if name == "a.gif" else video.mp4_fragment_ends(path)[-1]
                os.truncate(path, round(end * (1 - lost)) - 1)

        writer.close = close
        return writer

    monkeypatch.setattr(imageio.v2, "get_writer", get_writer)
    with pytest.raises(glife.ResourceError, match="ffmpeg, stopped") as caught:
        glife.record(SOUP, name, generations=20, **OPTIONS)
    assert check_what_was_kept(str(caught.value), name) >= 5


def test_frames_stored_ahead_of_missing_ones_are_left_out():
    packets = [video.Packet(10 * time, 10) for time in (0, 3, 1, 2, 6, 4)]
    assert [video.count_gapless_frames(packets[:n]) for n in range(7)] == [0, 1, 1, 1, 4, 4, 4]


def test_an_mp4_is_finished_where_there_is_no_space_for_a_copy(monkeypatch):
    def no_copy(*arguments, ffmpeg=video._start_ffmpeg):
        return ffmpeg("-no-such-option") if "+faststart" in arguments else ffmpeg(*arguments)

    monkeypatch.setattr(video, "_start_ffmpeg", no_copy)
    glife.record(SOUP, "a.mp4", generations=9, **OPTIONS)
    assert (len(decoded("a.mp4")), names()) == (9, ["a.mp4"])


def test_a_full_disk_keeps_the_numbered_frames_so_far_and_no_old_ones(monkeypatch):
    def save(picture, *arguments, save=Image.Image.save):
        if Path("f2.png").exists() and not Path("f3.png").exists():
            raise OSError(errno.ENOSPC, "full")
        save(picture, *arguments)

    glife.record(SOUP, "f%d.png", generations=6, **OPTIONS)
    monkeypatch.setattr(Image.Image, "save", save)
    with pytest.raises(glife.ResourceError, match=r"disk is full.*first 3 frames in f0.png to f2"):
        glife.record(SOUP, "f%d.png", generations=6, **OPTIONS)
    assert names() == ["f0.png", "f1.png", "f2.png"]


@pytest.mark.parametrize("error", [BrokenPipeError, MemoryError, glife.ResourceError])
def test_a_failure_outside_the_encoder_keeps_every_frame(caplog, error):
    def fail(stage, done, total):
        if (stage, done) == ("Recording", 5):
            raise error

    with pytest.raises(error):
        glife.record(SOUP, "a.mp4", generations=9, progress=fail, **OPTIONS)
    assert "kept the first 5 frames in a.partial.mp4" in caplog.text
    assert len(decoded("a.partial.mp4")) == 5


def test_a_video_of_one_frame_is_whole():
    writer = open_writer(Path("a.mp4"), (96, 96), 30, THEMES["mono"].palette)
    writer.add(np.zeros((96, 96), np.uint8))
    assert len(decoded(writer.finish().name)) == 1


def test_the_editors_live_recording_keeps_its_frames_too(tmp_path, encoders):
    with EditorDriver(tmp_path / "home") as hands:
        hands.do("record")
        hands.choose(Path("live.gif"))
        while hands.capture.live_recording:
            if any(file.stat().st_size > 4000 for file in Path().glob(".glife-*")):
                encoders[0].kill()
            hands.capture.tick(0.1)
        assert f"Kept the first {len(frames_of('live.partial.gif'))} frames" in hands.errors[0]
