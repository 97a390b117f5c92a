"""A headless host loses neither a file nor its guests' work, however it starts or ends."""

import contextlib
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import glife
from glife import Pattern, ResourceError, formats
from glife.cli import host as host_command
from glife.editor.commands import opening
from glife.engine.protocol import WrongCellsError
from glife.engine.reference import ReferenceEngine
from glife.sharing.host_board import BoardHost
from glife.sharing.replica import HeadlessReplica
from tests.editor.driver import EditorDriver
from tests.sharing.network import TIMEOUT_SECONDS, wait_until
from tests.support import GLIDER

BOAT = Pattern.parse("2o$obo$bo!").moved(7, 5)
TWO_PATTERNS = "x = 3, y = 1\n3o!\nx = 2, y = 2\n2o$2o!\n"


@pytest.fixture(autouse=True)
def home(scratch, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("GLIFE_HOME", str(folder))
    return folder


@pytest.fixture
def serve(command, monkeypatch):
    """A function that runs a host in this process, lets a guest visit, and then presses Ctrl+C.

    `visit` is called with the guest, and with a function that makes one turn of the host's loop.
    """

    def run(words, visit=lambda guest, tick: None, status=130):
        def run_with_one_guest(server, tick, _):
            with glife.join(str(server.invitation), engine="numpy") as guest:
                visit(guest, tick)
            signal.raise_signal(signal.SIGINT)
            tick()

        monkeypatch.setattr(host_command, "_run_headless_loop", run_with_one_guest)
        return command(f"host --headless --engine numpy {words}", status).err

    return run


def draw_a_boat(guest, tick):
    guest.write(BOAT)


def recovery_files(home):
    return sorted(home.glob("recovery/*"))


def names_here():
    return sorted(path.name for path in Path().iterdir())


def suggested_options(said):
    """Return the options in the command that a host suggests."""
    return " ".join(shlex.split(re.search("run: glife host --headless (.*)", said)[1]))


def kill_after_an_edit(home, words):
    line = [sys.executable, "-m", "glife", *f"host --headless --engine numpy {words}".split()]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            with glife.join(process.stdout.readline(), engine="numpy") as guest:
                guest.write(BOAT)
            wait_until(lambda: list(home.glob("recovery/*.npz")))
        finally:
            process.kill()
        process.wait(TIMEOUT_SECONDS)


@pytest.mark.parametrize("source", ["", "./board.rle"])
def test_a_host_continues_from_its_file(serve, home, source):
    Path("board.rle").write_text("#CXRLE Pos=0,0 Gen=12\nx = 3, y = 3, rule = B36/S23\nbo$2bo$3o!")
    assert "continuing from board.rle" in serve(f"{source} -o board.rle", draw_a_boat)
    saved = glife.load("board.rle")
    assert (saved, saved.generation, str(saved.rule)) == (GLIDER | BOAT, 12, "B36/S23")
    assert (names_here(), recovery_files(home)) == (["board.rle"], [])


@pytest.mark.parametrize("ending", [".rle", ".mc.gz", ".cells", ".lif", ".txt", ".png"])
def test_the_same_command_again_leaves_the_cells_where_they_were(serve, ending):
    words = f"--size 40x30 --rule HighLife -o board{ending}"
    serve(words)
    serve(words, draw_a_boat)
    serve(words)
    assert glife.load(f"board{ending}") == BOAT


@pytest.mark.parametrize(
    ("text", "words", "loss", "population"),
    [
        (TWO_PATTERNS, "", "another pattern", 3),
        ("Dear Ann, see you on Tuesday.\n", "", "cannot be read as a board", 0),
        ("x = 3, y = 1\n3o!", "glider", "leave out SOURCE", 5),
        ("x = 3, y = 1, rule = B3/S23:T9,9\n3o!", "--size 20x20", "B3/S23:T9,9", 3),
        ("x = 3, y = 1, rule = B36/S23\n3o!", "--rule Life", "B36/S23", 3),
    ],
)
def test_a_file_that_would_lose_something_is_refused_unless_forced(
    serve, text, words, loss, population
):
    Path("board.rle").write_text(text)
    said = serve(f"{words} -o board.rle", lambda *_: pytest.fail("it served"), status=2)
    assert (loss in said, "--force" in said, Path("board.rle").read_text()) == (True, True, text)
    serve(f"{words} -o board.rle --force")
    assert glife.load("board.rle").population == population


@pytest.mark.parametrize(
    ("words", "loss"),
    [("--rule WireWorld -o board.cells", "4 states"), ("--size 9x9 -o board.npy", ":T9,9")],
)
def test_a_format_that_could_not_hold_the_board_is_refused_before_serving(serve, words, loss):
    assert loss in serve(words, lambda *_: pytest.fail("it served"), status=2)
    assert names_here() == []


@pytest.mark.parametrize("name", ["a.png", "a.lif", "a.txt"])
def test_a_host_continues_from_a_plain_format_only_if_a_host_wrote_it(serve, command, name):
    command(f"convert glider {name}")
    before = Path(name).read_bytes()
    assert "no host wrote it" in command(f"host --headless -o {name}", 2).err
    assert Path(name).read_bytes() == before


def test_a_host_keeps_the_margins_of_its_file(serve):
    Path("a.rle").write_text("x = 9, y = 8\n2$3bo$4bo$2b3o!")
    serve("-o a.rle")
    assert glife.load("a.rle").extent == (0, 0, 9, 8)


def test_a_file_that_another_program_writes_meanwhile_is_left_alone(serve):
    def visit(guest, tick):
        guest.write(BOAT)
        Path("board.rle").write_text("x = 3, y = 1\n3o!")

    assert "board.rescued.rle" in serve("-o board.rle", visit, status=2)
    assert (glife.load("board.rle").population, glife.load("board.rescued.rle")) == (3, BOAT)


def test_a_stopped_host_with_no_file_says_how_to_continue_and_so_does_the_next(serve, home):
    words = suggested_options(serve("--rule 345/2/4 --size 40x30", draw_a_boat))
    assert suggested_options(serve("glider")) == words
    words = suggested_options(serve(words))  # Continuing and stopping keeps one copy still.
    assert len(recovery_files(home)) == 1
    serve(f"{words} -o board.rle")
    saved = glife.load("board.rle")
    assert (saved, saved.rule.states, saved.topology.width) == (BOAT, 4, 40)
    assert recovery_files(home) == []


def test_the_editor_offers_what_a_host_left(serve, home):
    serve("", draw_a_boat)
    with EditorDriver(home) as hands:
        opening.offer_recovery(hands.editor, hands.editor.tab.recovery.find_orphans())
        hands.answer("Recover")
        assert (hands.cells, hands.editor.tab.document.unsaved) == (BOAT, True)


def test_a_board_that_was_only_run_leaves_nothing_behind(serve, home):
    def visit(guest, tick):
        guest.step(8)
        tick()

    assert "recover" not in serve("glider", visit)
    assert (names_here(), recovery_files(home)) == ([], [])


def test_a_host_with_nowhere_for_recovery_saves_in_the_working_folder(serve, home):
    (home / "recovery").write_text("not a folder")
    assert "saved board.rescued.rle" in serve("", draw_a_boat)
    assert glife.load("board.rescued.rle") == BOAT


def test_the_same_command_continues_where_a_killed_host_was(serve, home):
    GLIDER.save("board.rle")
    kill_after_an_edit(home, "-o board.rle")
    assert glife.load("board.rle") == GLIDER
    assert suggested_options(serve("")).endswith("board.rle")
    assert "continuing from the unsaved board" in serve("-o board.rle")
    assert (glife.load("board.rle"), recovery_files(home)) == (GLIDER | BOAT, [])


def test_a_killed_hosts_board_does_not_replace_a_file_that_is_newer(serve, home):
    kill_after_an_edit(home, "-o board.rle")
    GLIDER.save("board.rle")
    words = suggested_options(serve("-o board.rle"))
    assert "would be lost" in serve(f"{words} -o board.rle", status=2)
    serve(f"{words} -o other.rle")
    assert (glife.load("board.rle"), glife.load("other.rle")) == (GLIDER, BOAT)


def test_further_signals_do_not_cut_the_save_short(serve, monkeypatch):
    save = formats.save_pattern

    def interrupted(*arguments, **options):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGINT):
            signal.raise_signal(number)
        save(*arguments, **options)

    monkeypatch.setattr(formats, "save_pattern", interrupted)
    assert "saved board.rle" in serve("-o board.rle", draw_a_boat)
    assert glife.load("board.rle") == BOAT


def fail(*_):
    raise RuntimeError("a fault on the board's thread")


def test_an_error_on_the_boards_thread_while_serving_saves_the_board(serve, home, monkeypatch):
    def visit(guest, tick):
        guest.write(BOAT)
        monkeypatch.setattr(HeadlessReplica, "advance", fail)
        with contextlib.suppress(ResourceError):
            guest.step()

    said = serve("-o board.rle", visit, status=1)
    assert ("saved board.rle" in said, "a fault on the board's thread" in said) == (True, True)
    assert (glife.load("board.rle"), recovery_files(home)) == (BOAT, [])


def test_an_error_on_the_boards_thread_while_stopping_does_not_stop_the_save(serve, monkeypatch):
    close = BoardHost.close

    def close_badly(peer):
        if not peer.end_reason:
            close(peer)
            fail()

    monkeypatch.setattr(BoardHost, "close", close_badly)
    assert "saved board.rle" in serve("-o board.rle", draw_a_boat)
    assert glife.load("board.rle") == BOAT


def test_cells_that_cannot_be_trusted_give_way_to_the_last_autosave(serve, monkeypatch):
    def go_wrong(engine, *_):
        engine.flip(engine.read())
        raise WrongCellsError("this device")

    def visit(guest, tick):
        guest.write(BOAT)
        tick()
        monkeypatch.setattr(ReferenceEngine, "advance", go_wrong)
        with contextlib.suppress(ResourceError):
            guest.step()

    said = serve("-o board.rle", visit, status=1)
    assert ("as autosaved" in said, "gave wrong cells" in said) == (True, True)
    assert glife.load("board.rle") == BOAT
