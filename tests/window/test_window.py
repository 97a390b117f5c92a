"""What only pyglet's real window shows, under Xvfb. tests/ui has the rest, with no window."""

import os
import subprocess
import time

import numpy as np
import pytest
from PIL import ImageGrab

import glife
from glife import Pattern
from glife.render.themes import hex_to_rgb
from tests.support import GLIDER, evolved
from tests.window.driver import PROBE, TIMEOUT_SECONDS, WindowDriver, virtual_screen


@pytest.fixture(scope="module")
def display():
    with virtual_screen() as name:
        yield name


@pytest.fixture
def desk(display, tmp_path):
    with open_empty_file(display, tmp_path) as opened:
        yield opened


def open_empty_file(display, folder):
    (folder / "empty.rle").write_text("x = 0, y = 0\n!")
    return WindowDriver(display, folder, "empty.rle", "--window", "640x480")


def test_real_keys_and_mouse_paint_step_zoom_pan_and_save_at_scale_2(tmp_path):
    with virtual_screen(scale=2) as display, open_empty_file(display, tmp_path) as desk:
        desk.keys("8")
        desk.drag(desk.move_to_cell(-5, 0), desk.move_to_cell(4, 0))
        desk.keys("space", "space", "space", "BackSpace")
        desk.send_and_wait(*desk.move_to_cell(7, 6), "click", "--repeat", 3, "--delay", 1, 4)
        assert desk["camera"][2] == 16
        desk.send_and_wait("click", 1)
        left, top, *_ = desk["canvas"]
        before = desk["camera"]
        desk.drag(
            desk.move_to(left + 100, top + 100), desk.move_to(left + 132, top + 116), button=3
        )
        assert desk["camera"] == [before[0] - 2, before[1] - 1, 16]
        desk.keys("ctrl+s")
        desk.click("Replace with This")
        desk.send_and_wait(*desk.move_to(1, 1))  # Over the canvas, the pencil would outline a cell.
        x, y = desk.move_to_cell(7, 6)[-2:]
        live, dead = desk.pixels((x, y, 17, 1))[0, [0, 16]]
    assert left == 88
    assert np.array_equal([live, dead], [hex_to_rgb("#f2fbf4"), hex_to_rgb("#0d1220")])
    saved, row = glife.load(desk.folder / "empty.rle"), Pattern.parse("10o!").moved(-5, 0)
    assert (saved, saved.generation) == (evolved(row, 2) | Pattern.from_cells([(7, 6)]), 2)


@pytest.mark.slow
def test_a_soup_runs_zooms_and_takes_paint_on_the_compute_kernel(
    compute, display, tmp_path, monkeypatch
):
    monkeypatch.setenv("GLIFE_KERNEL", "compute")
    soup = glife.load("soup:512x512", seed=1, edges="wrap")
    soup.save(tmp_path / "soup.rle")
    arguments = "soup.rle", "--window", "640x480", "--engine", "gpu"
    with WindowDriver(display, tmp_path, *arguments) as desk:
        desk.keys(*["plus"] * 8, "Return")
        desk.wait_until(lambda state: state["generation"] > 300)
        desk.keys("Return", "8")
        painted_at = desk["generation"]
        desk.click_cell(3, 4)
        desk.keys("space")
        assert (desk["kernel"], desk["camera"][2]) == ("compute", 8)
        saved = glife.load(desk.save_as("out.rle"))
    assert saved == evolved(evolved(soup, painted_at) ^ Pattern.from_cells([(3, 4)]), 1)


@pytest.mark.slow
def test_the_window_shows_progress_before_a_device_has_had_its_trials(tmp_path):
    with virtual_screen() as display:
        environment = os.environ | {"DISPLAY": display, "GLIFE_HOME": str(tmp_path)}
        environment["PROBE_MAKES_TRIALS_AFTER"] = str(tmp_path / "go")
        command = [*PROBE, "--theme", "mono", "--window", "640x480"]
        with subprocess.Popen(command, env=environment) as editor:
            try:
                deadline = time.monotonic() + TIMEOUT_SECONDS
                while len(set(ImageGrab.grab(xdisplay=display).convert("L").tobytes())) < 50:
                    assert time.monotonic() < deadline, "no text was ever shown"
                assert not [*tmp_path.glob("*.json")]  # Neither a result nor the editor's frame.
                (tmp_path / "go").touch()
                while not (tmp_path / f"{editor.pid}.json").exists():
                    assert time.monotonic() < deadline, "the editor never opened"
                    time.sleep(0.05)
            finally:
                editor.kill()


def test_the_clipboard_typing_full_screen_and_resizing(desk):
    xclip = ["xclip", "-selection", "clipboard"]
    subprocess.run(xclip, input=GLIDER.to_text().encode(), env=desk.environment, check=True)
    desk.keys("ctrl+v")
    desk.click_cell(1, 1)
    desk.keys("space", "ctrl+a", "ctrl+c")
    copied = subprocess.check_output([*xclip, "-o"], env=desk.environment, timeout=30)
    assert Pattern.parse(copied) == evolved(GLIDER, 1).normalised()
    for chord, step in (("shift+Down", "Nudge"), ("ctrl+space", "Advance the Selection")):
        desk.keys(chord)
        assert desk["undo_name"] == step

    desk.click("Universe", "rule")
    desk.type("xDay & Nightx")
    desk.keys("BackSpace", "Home", "Delete", "Return")
    assert (desk["rule"], desk["running"]) == ("B3678/S34678", False)

    canvas = desk["canvas"]
    for wanted in (lambda state: state["canvas"][2] > canvas[2], lambda s: s["canvas"] == canvas):
        desk.send("key", "F11")
        desk.wait_until(wanted)
        desk.focus()
    desk.keys("g")
    desk.send_and_wait("windowsize", "--sync", desk["window"], 330, 120)
    assert desk["canvas"][2] == 330  # In the compact layout, the gallery is not beside it.


def test_work_survives_a_kill_and_closing_asks_first(desk, display):
    desk.drag(desk.move_to_cell(0, 0), desk.move_to_cell(2, 0))
    desk.wait_until(lambda state: state["recoverable"])
    desk.process.kill()
    desk.process.wait()
    with WindowDriver(display, desk.folder, "--window", "640x480") as again:
        again.click("Recover")
        again.keys("Escape", "ctrl+q")
        assert (again["dialog"], again["population"]) == ("Unsaved edits", 3)
        again.send("key", "Return")  # It saves with no question about the file.
        assert again.process.wait(60) == 0
    assert glife.load(desk.folder / "empty.rle") == Pattern.parse("3o!")


def test_an_idle_window_draws_nothing_until_woken_and_sigterm_keeps_its_work(display, tmp_path):
    with (
        glife.host("block", engine="numpy") as host,
        WindowDriver(display, tmp_path, "join", host.invitation, "--window", "640x480") as desk,
    ):
        desk.wait_until(lambda state: state["population"] == 4 and state["idle"])
        frames = desk["frames"]
        time.sleep(1)
        assert desk["frames"] <= frames + 3
        host.write([[1]], 5, 5)
        desk.wait_until(lambda state: state["population"] == 5)
        desk.process.terminate()
        assert desk.process.wait(60) == 130
    assert [path.suffix for path in (tmp_path / "home/recovery").iterdir()] == [".npz"]
