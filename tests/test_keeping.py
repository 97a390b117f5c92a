"""A command destroys no input, and throws no result away."""

import contextlib
import errno
import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from unittest.mock import Mock

import pytest

import glife
from glife import Pattern, formats
from glife.engine.reference import ReferenceEngine
from tests.support import GLIDER, blinker_field, evolved, frames_of, glife_command

pytestmark = pytest.mark.usefixtures("scratch")
ROOT_ONLY = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


@pytest.mark.parametrize("way", ["{}", "./sub/../{}", "soft-{}", "hard-{}"])
@pytest.mark.parametrize(
    ("name", "line"), [("a.rle", "run a.rle --stats {}"), ("a.png", "record a.png -o {}")]
)
def test_the_input_is_not_written_over_by_any_path(command, scratch, name, line, way):
    GLIDER.save(file := scratch / name)
    (scratch / "sub").mkdir()
    (scratch / f"soft-{name}").symlink_to(file)
    (scratch / f"hard-{name}").hardlink_to(file)
    before = file.read_bytes()
    assert "is the file that is being read" in command(line.format(way.format(name)), 2).err
    assert file.read_bytes() == before


def test_nor_as_a_numbered_frame_from_the_gallery_or_through_python(command, scratch, monkeypatch):
    GLIDER.save("f02.png")
    monkeypatch.setenv("GLIFE_PATTERNS", str(scratch))
    command("record f02.png -g 4 -o f%02d.png", 2)
    command("record f02 -o f02.png", 2)
    with pytest.raises(glife.InputError, match="being read"):
        glife.record("f02.png", scratch / "f02.png")
    with (scratch / "f02.png").open() as file:
        line = glife_command("run", "-", "--stats", "f02.png")
        assert subprocess.run(line, stdin=file, capture_output=True).returncode == 2
    assert glife.load("f02.png") == GLIDER


def test_a_result_too_wide_for_its_format_is_kept_as_rle(command, scratch):
    block = Pattern.parse("2o$2o!")
    (far := block | block.moved(40_000, 40_000)).save("far.rle")
    said = command("run far.rle -g 2 -o far.cells --stats s.csv", 2).err
    assert "The result is in far.new.rle" in said
    assert (glife.load("far.new.rle"), glife.load("far.new.rle").generation) == (far, 2)
    assert (scratch / "s.csv").read_text().endswith("2,8\n")
    command("run far.rle -g 2 -o out.rle --print", 2)
    assert glife.load("out.rle") == far


def during_the_run(monkeypatch, deed):
    def advance(engine, *arguments, advance=ReferenceEngine.advance):
        deed()
        return advance(engine, *arguments)

    monkeypatch.setattr(ReferenceEngine, "advance", advance)


def test_statistics_that_cannot_take_their_name_cost_no_result(command, scratch, monkeypatch):
    during_the_run(monkeypatch, lambda: (scratch / "s.csv").mkdir(exist_ok=True))
    said = command("run glider -g 4 --step 4 --engine numpy -o a.rle --stats s.csv", 2).err
    assert "The result is in s.new.csv" in said
    assert (scratch / "s.new.csv").read_text() == "generation,population\n0,5\n4,5\n"
    assert glife.load("a.rle").generation == 4


def test_a_result_whose_folder_has_gone_is_kept_in_the_working_one(command, scratch, monkeypatch):
    (scratch / "disk").mkdir()
    during_the_run(monkeypatch, lambda: shutil.rmtree(scratch / "disk", ignore_errors=True))
    assert "is in a.new.mc" in command("run glider -g 4 --engine numpy -o disk/a.mc", 2).err
    assert glife.load("a.new.mc").generation == 4


def test_a_still_whose_name_cannot_be_had_is_kept(scratch):
    def take_the_name(*_):
        (scratch / "a.png").mkdir(exist_ok=True)

    with pytest.raises(glife.GlifeError, match=r"is in a\.partial\.png"):
        glife.record(GLIDER, "a.png", generations=4, progress=take_the_name)
    assert len(frames_of("a.partial.png")) == 1


@contextlib.contextmanager
def under_way(line, folder, **options):
    """The command, once a temporary file shows that it is at work."""

    def as_from_a_terminal():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    options = {"stderr": subprocess.PIPE, "preexec_fn": as_from_a_terminal} | options
    with subprocess.Popen(glife_command(*line.split()), text=True, **options) as process:
        try:
            while process.poll() is None and not has_written(folder):
                time.sleep(0.002)
            yield process
        finally:
            process.kill()


def has_written(folder):
    with contextlib.suppress(FileNotFoundError):
        return any(path.stat().st_size > 1000 for path in folder.glob(".glife-*"))


LONG_RUN = "run glider --size 16x16 --engine numpy -g 1e9 -o a.rle --stats s.csv"


def assert_the_run_was_kept(folder):
    assert sorted(path.name for path in folder.iterdir()) == ["a.partial.rle", "s.partial.csv"]
    kept = glife.load("a.partial.rle")
    assert kept == evolved(glife.load("glider", size="16x16"), kept.generation % 64)
    assert len((folder / "s.partial.csv").read_text().splitlines()) >= kept.generation > 100


@pytest.mark.parametrize("numbers", [["SIGTERM"], ["SIGHUP"], ["SIGTERM", "SIGHUP"]])
def test_a_stop_signal_keeps_the_run_as_ctrl_c_does(scratch, numbers):
    with under_way(LONG_RUN, scratch) as process:
        for name in numbers:
            process.send_signal(signal.Signals[name])
        assert ("in a.partial.rle" in process.stderr.read(), process.wait()) == (True, 130)
    assert_the_run_was_kept(scratch)


def test_a_run_is_kept_when_its_terminal_has_gone(scratch):
    master, terminal = pty.openpty()
    with under_way(LONG_RUN, scratch, stdout=terminal, stderr=terminal) as process:
        time.sleep(0.5)  # For the progress bar.
        os.close(master)
        process.send_signal(signal.SIGHUP)
        process.wait(60)
    os.close(terminal)
    assert_the_run_was_kept(scratch)


def test_under_nohup_a_hang_up_stops_nothing(scratch):
    def nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    with under_way(LONG_RUN.replace("1e9", "4000"), scratch, preexec_fn=nohup) as process:
        process.send_signal(signal.SIGHUP)
        assert process.wait(60) == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_the_frames_so_far_under_another_name(scratch, number):
    (scratch / "a.gif").write_text("old")
    options = "--seed 1 --edges wrap --cell 1 --theme mono --step 1 -g 20000"
    with under_way(f"record soup:300x200 {options} -o a.gif --force", scratch) as process:
        process.send_signal(number)
        said = process.stderr.read()
        assert process.wait() == 130
    frames = frames_of("a.partial.gif")[..., 0] > 0
    assert f"kept the first {len(frames):,} frames in a.partial.gif" in said
    soup = glife.load("soup:300x200", seed=1, edges="wrap")
    assert (frames[-1] == evolved(soup, len(frames) - 1).to_array(soup.topology.rect)).all()
    assert (scratch / "a.gif").read_text() == "old"
    assert not list(scratch.glob(".glife-*"))


def test_a_kill_during_a_save_leaves_the_old_file(scratch):
    GLIDER.save("a.rle")
    with under_way("convert soup:20000x20000 a.rle --force", scratch) as process:
        process.kill()
        assert process.wait() == -signal.SIGKILL
    assert glife.load("a.rle") == GLIDER


@pytest.mark.parametrize("module", ["numpy", "click"])
def test_ctrl_c_during_start_up_is_no_traceback(module):
    program = f"""
import runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, about: event == "import" and about[0] == {module!r}
                 and signal.raise_signal(signal.SIGINT))
runpy.run_module("glife")
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "glife: interrupted\n")


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("convert - a.rle <&-", 2, "standard input is closed"),
        ("identify glider --engine numpy >&-", 1, "standard output is closed"),
        ("run glider --engine numpy -o a.rle >&-", 0, ""),
        ("run soup:8x8 --engine numpy -o a.rle >&- 2>&-", 0, ""),
        ("record glider -g 2 -o a.gif <&- >&- 2>&-", 0, ""),
    ],
)
def test_a_closed_stream(scratch, line, status, words):
    whole = f"{' '.join(glife_command())} {line}"
    result = subprocess.run(whole, shell=True, capture_output=True, text=True)
    assert (result.returncode, words in result.stderr) == (status, True)
    assert len(list(scratch.iterdir())) == (status == 0)


def someone_elses(path):
    path.write_text("#C An old file, and longer than the new one will be.\n" * 9)
    os.chown(path, 1234, 4321)
    path.chmod(0o640)
    return path


def refuse(*_):
    raise PermissionError(errno.EPERM, "Operation not permitted")


@ROOT_ONLY
@pytest.mark.parametrize("may_give_away", [True, False])
def test_a_file_keeps_its_owner(scratch, monkeypatch, may_give_away):
    path = someone_elses(scratch / "a.rle")
    if not may_give_away:
        monkeypatch.setattr(os, "chown", refuse)
    GLIDER.save(path, force=True)
    facts = path.stat()
    assert (facts.st_uid, facts.st_gid, facts.st_mode & 0o777) == (1234, 4321, 0o640)
    assert [file.read_text() for file in scratch.iterdir()] == [GLIDER.to_text()]


@ROOT_ONLY
def test_a_full_disk_does_not_harm_a_file_that_must_be_written_in_place(scratch, monkeypatch):
    def fill_the_disk(source, target):
        target.write(source.read(10))
        raise OSError(errno.ENOSPC, "No space left on device")

    before = (path := someone_elses(scratch / "a.rle")).read_text()
    monkeypatch.setattr(os, "chown", refuse)
    monkeypatch.setattr(shutil, "copyfileobj", fill_the_disk)
    with pytest.raises(glife.ResourceError, match="the disk is full"):
        glife.soup(99, 99, seed=1).save(path, force=True)
    assert path.read_text() == before


def signal_while_saving(monkeypatch):
    def save(*arguments, save=formats.save_pattern, **options):
        signal.raise_signal(signal.SIGINT)
        save(*arguments, **options)

    monkeypatch.setattr(formats, "save_pattern", save)


@pytest.fixture
def ctrl_c_raises():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c_raises")
def test_a_signal_during_the_last_save_waits_for_it(command, monkeypatch):
    signal_while_saving(monkeypatch)
    command("run soup:2100x2100 -g 1 --engine numpy -o a.rle", 130)
    assert glife.load("a.rle").generation == 1


@pytest.mark.usefixtures("ctrl_c_raises")
def test_a_large_run_is_kept_at_ctrl_c_and_a_second_one_waits(command, monkeypatch):
    during_the_run(monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    signal_while_saving(monkeypatch)
    said = command("run soup:2100x2100 --seed 1 --engine numpy -o a.rle", 130).err
    assert "saved generation 0 in a.partial.rle" in said
    assert glife.load("a.partial.rle") == glife.soup(2100, 2100, seed=1)


def test_an_interrupted_huge_pattern_is_kept_as_a_tree(command, monkeypatch):
    blinker_field(30).save("giant.mc")
    monkeypatch.setattr("glife.cli.run._Runner.run", Mock(side_effect=KeyboardInterrupt))
    command("run giant.mc -o a.rle --engine hashlife", 130)
    assert glife.load("a.partial.mc") == blinker_field(30)


def test_a_run_is_kept_when_the_reader_of_its_boards_has_had_enough(scratch):
    line = glife_command(*LONG_RUN.split(), "--print-every", 1)
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(50_000)
        process.stdout.close()
        assert process.wait(60) == 1
    assert_the_run_was_kept(scratch)


@pytest.mark.parametrize(("mode", "partial_mode"), [(0o600, 0o600), (0o640, 0o600), (0o644, 0o644)])
def test_the_partial_copy_of_a_private_file_is_private(
    command, scratch, monkeypatch, mode, partial_mode
):
    def stop():
        temporary_modes.extend(path.stat().st_mode & 0o777 for path in scratch.glob(".glife-*"))
        raise KeyboardInterrupt

    line, temporary_modes = "run glider --engine numpy -o a.rle --stats s.csv", []
    before = os.umask(0o022)
    try:
        command(line)
        for name in ("a.rle", "s.csv"):
            (scratch / name).chmod(mode)
        during_the_run(monkeypatch, stop)
        command(line, 130)
    finally:
        os.umask(before)
    assert {path.stat().st_mode & 0o777 for path in scratch.glob("*.partial.*")} == {partial_mode}
    assert temporary_modes == [0o600]


def test_a_result_that_is_kept_in_another_folder_is_private(command, scratch, monkeypatch):
    (scratch / "disk").mkdir()
    during_the_run(monkeypatch, lambda: shutil.rmtree(scratch / "disk", ignore_errors=True))
    command("run glider -g 4 --engine numpy -o disk/a.mc", 2)
    assert (scratch / "a.new.mc").stat().st_mode & 0o777 == 0o600


def test_a_file_that_appears_during_the_run_is_not_replaced(command, scratch, monkeypatch):
    during_the_run(monkeypatch, lambda: (scratch / "a.rle").write_text("mine"))
    assert "is in a.new.rle" in command("run glider -g 4 --engine numpy -o a.rle", 2).err
    assert ((scratch / "a.rle").read_text(), glife.load("a.new.rle").generation) == ("mine", 4)


def test_an_end_of_file_inside_a_library_is_no_interrupt(command, monkeypatch):
    during_the_run(monkeypatch, Mock(side_effect=EOFError))
    assert "a bug in glife (EOFError" in command("run glider --engine numpy", 1).err
