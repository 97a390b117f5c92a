"""A recording replaces its own earlier output, and nothing else unless it is forced."""

import stat
from pathlib import Path

import pytest

import glife
from glife.system import LossError
from tests.support import GLIDER, frames_of

pytestmark = pytest.mark.usefixtures("scratch")

QUICK = "--engine numpy --region 0,0,8,8 --cell 1"


def names():
    return sorted(file.name for file in Path().iterdir())


def series(count):
    return [f"f-{number:02}.png" for number in range(count)]


@pytest.mark.parametrize("name", ["a.gif", "a.mp4", "a.png"])
def test_someone_elses_file_is_refused_until_forced_and_then_is_the_commands_own(command, name):
    Path(name).write_text("a photograph")
    line = f"record glider -g 2 {QUICK} -o {name}"
    assert f"{name} would be lost" in command(line, 2).err
    assert (names(), Path(name).read_text()) == ([name], "a photograph")
    command(f"{line} --force")
    command(line)
    with Path(name).open("ab") as file:
        file.write(b"an edit")
    command(line, 2)


def test_python_replaces_its_own_output_but_not_the_commands(command):
    command(f"record glider {QUICK} -o a.png")
    with pytest.raises(LossError, match=r"a\.png would be lost"):
        glife.record(GLIDER, "a.png", progress=lambda *_: pytest.fail("it began"))
    glife.record(GLIDER, "a.png", force=True)
    glife.record(GLIDER, "a.png")


def test_its_own_output_is_not_replaced_while_it_is_the_source(command):
    command(f"record glider {QUICK} --theme mono -o a.png")
    assert "being read" in command("record a.png -g 4 -o a.png", 2).err
    command("record a.png -g 4 -o a.png --force")


@pytest.mark.parametrize(
    ("role", "text"),
    [("script", '[[label]]\ntext = "a"\nat = [0, 0]\n'), ("theme", 'background = "black"\n')],
)
def test_the_script_and_the_theme_are_not_replaced(command, role, text):
    Path("mine.toml").write_text(text)
    Path("a.gif").symlink_to("mine.toml")
    assert f"is the {role}" in command(f"record glider --{role} mine.toml -o a.gif", 2).err
    assert Path("mine.toml").read_text() == text


def test_force_is_handed_on_to_loading():
    with pytest.raises(LossError, match="off the board"):
        glife.record("gosper-glider-gun", "a.png", size="20x20")
    assert glife.record("gosper-glider-gun", "a.png", size="20x20", force=True).frames == 1


@pytest.mark.parametrize("name", ["a.gif", "a.png"])
def test_a_file_that_appears_during_the_recording_stays(name):
    with pytest.raises(glife.GlifeError, match=r"The result is in a\.partial"):
        glife.record(GLIDER, name, generations=4, progress=lambda *_: Path(name).write_text("new"))
    assert Path(name).read_text() == "new"


def test_a_shorter_series_leaves_no_old_frames_and_spares_other_series(command):
    command(f"record glider -g 12 {QUICK} -o f-%02d.png")
    command(f"record glider -g 1 {QUICK} -o f-%03d.png")
    Path("f-7.png").write_text("a photograph")
    command(f"record glider -g 3 {QUICK} -o f-%02d.png")
    assert names() == sorted([*series(3), "f-000.png", "f-7.png"])


def test_an_interrupted_series_leaves_no_old_frames_and_can_be_recorded_again(caplog):
    def interrupt(stage, done, total):
        if (stage, done) == ("Recording", 2):
            raise KeyboardInterrupt

    glife.record(GLIDER, "f-%02d.png", generations=6)
    with pytest.raises(KeyboardInterrupt):
        glife.record(GLIDER, "f-%02d.png", generations=6, progress=interrupt)
    assert names() == series(2)
    assert "kept the first 2 frames in f-00.png to f-01.png" in caplog.text
    assert glife.record(GLIDER, "f-%02d.png", generations=3).frames == 3


def test_a_series_with_someone_elses_file_at_any_number_is_refused(command):
    command(f"record glider -g 3 {QUICK} -o f-%02d.png")
    for name in ("f-01.png", "f-2024.png"):
        Path(name).write_text("a photograph")
    assert "f-01.png and 1 more" in command(f"record glider -g 1 {QUICK} -o f-%02d.png", 2).err
    assert names() == [*series(3), "f-2024.png"]
    command(f"record glider -g 2 {QUICK} -o f-%02d.png --force")
    assert names() == [*series(2), "f-2024.old.png"]
    assert (len(frames_of("f-01.png")), Path("f-2024.old.png").read_text()) == (1, "a photograph")


def test_frames_that_were_private_stay_so():
    glife.record(GLIDER, "f-%02d.png", generations=2)
    for name in names():
        Path(name).chmod(0o640)
    glife.record(GLIDER, "f-%02d.png", generations=3)
    assert [stat.S_IMODE(Path(name).stat().st_mode) for name in names()] == [0o640] * 3
