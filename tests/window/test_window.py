"""The real window under Xvfb, worked with xdotool."""

import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import ImageGrab

import glife
from glife import Pattern
from tests.support import GLIDER, evolved
from tests.window.desk import PATIENCE, Desk, virtual_screen


@pytest.fixture
def desk(display, tmp_path):
    (tmp_path / "empty.rle").write_text("x = 0, y = 0\n!")
    with Desk(display, tmp_path, "empty.rle", "--window", "800x600") as opened:
        yield opened


def test_paint_step_zoom_pan_and_save(desk):
    desk.keys("8")
    desk.drag(desk.on_cell(-5, 0), desk.on_cell(4, 0))
    desk.keys("space", "space", "space", "BackSpace")
    desk.do(*desk.on_cell(7, 6), "click", "--repeat", 3, "--delay", 1, 4)
    assert desk["camera"][2] == 16
    desk.do("click", 1)
    left, top, *_ = desk["canvas"]
    before = desk["camera"]
    desk.drag(desk.at(left + 100, top + 100), desk.at(left + 132, top + 116), button=3)
    assert desk["camera"] == [before[0] - 2, before[1] - 1, 16]
    desk.keys("ctrl+s")
    desk.click("Replace with This")
    saved, row = glife.load(desk.folder / "empty.rle"), Pattern.parse("10o!").moved(-5, 0)
    assert (saved, saved.generation) == (evolved(row, 2) | Pattern.from_cells([(7, 6)]), 2)


def test_a_real_pattern_runs_zooms_and_takes_paint_on_the_compute_kernel(
    compute, tmp_path, monkeypatch
):
    monkeypatch.setenv("GLIFE_KERNEL", "compute")
    with virtual_screen() as display, Desk(display, tmp_path, "gosper-glider-gun") as desk:
        desk.keys("plus", "plus", "plus", "plus", "plus", "plus", "Return")
        desk.until(lambda state: state["generation"] > 700)
        desk.keys("Return", "4")
        desk.click_cell(-30, 40)
        painted_at = desk["generation"]
        desk.click_cell(-31, 40)
        desk.click_cell(-32, 40)
        desk.keys("space")
        assert (desk["kernel"], desk["camera"][2]) == ("compute", 4)
        saved = glife.load(desk.save_as("out.rle"))
    blinker = Pattern.parse("3o!").moved(-32, 40)
    assert saved == evolved(evolved(glife.load("gosper-glider-gun"), painted_at) | blinker, 1)


def test_a_soup_runs_zooms_and_takes_paint_on_the_compute_kernel(compute, tmp_path, monkeypatch):
    monkeypatch.setenv("GLIFE_KERNEL", "compute")
    soup = glife.load("soup:512x512", seed=1, edges="wrap")
    soup.save(tmp_path / "soup.rle")
    with virtual_screen() as display, Desk(display, tmp_path, "soup.rle") as desk:
        desk.keys(*["plus"] * 8, "Return")
        desk.until(lambda state: state["generation"] > 300)
        desk.keys("Return", "8")
        painted_at = desk["generation"]
        desk.click_cell(3, 4)
        desk.keys("space")
        assert (desk["kernel"], desk["camera"][2]) == ("compute", 8)
        saved = glife.load(desk.save_as("out.rle"))
    assert saved == evolved(evolved(soup, painted_at) ^ Pattern.from_cells([(3, 4)]), 1)


def test_the_window_shows_progress_before_a_device_has_had_its_trials(tmp_path):
    with virtual_screen() as display:
        environment = os.environ | {"DISPLAY": display, "GLIFE_HOME": str(tmp_path)}
        environment["PROBE_MAKES_TRIALS_AFTER"] = str(tmp_path / "go")
        command = [sys.executable, Path(__file__).with_name("probe.py"), "--theme", "mono"]
        with subprocess.Popen(command, env=environment) as editor:
            try:
                deadline = time.monotonic() + PATIENCE
                while len(set(ImageGrab.grab(xdisplay=display).convert("L").tobytes())) < 50:
                    assert time.monotonic() < deadline, "no text was ever shown"
                assert not [*tmp_path.glob("*.json")]  # Neither a result nor the editor's frame.
                (tmp_path / "go").touch()
                while not (tmp_path / f"{editor.pid}.json").exists():
                    assert time.monotonic() < deadline, "the editor never opened"
                    time.sleep(0.05)
            finally:
                editor.kill()


def test_a_typed_power_is_reached_by_hashlife_and_the_menu_moves_the_cells_back(tmp_path):
    with virtual_screen() as display, Desk(display, tmp_path, "glider") as desk:
        desk.keys("ctrl+g")
        desk.type("2^50")
        desk.keys("Return")
        assert desk.until(lambda state: state["generation"] == 2**50)["engine"] == "hashlife"
        desk.click("Universe", "Engine", "GPU")
        desk.keys("space")
        assert desk["engine"] == "gpu"
        saved = glife.load(desk.save_as("out.rle"))
    assert saved == evolved(glife.load("glider"), 1).moved(2**48, 2**48)


def test_stamp_two_gliders_collide_them_scrub_back_undo_and_save(desk):
    desk.click("gallery", "search")
    desk.type("glider")
    desk.click("Stamp")
    desk.keys("8")
    desk.click_cell(-5, -5)
    desk.click("Stamp", "turn-right", "turn-right")
    desk.click_cell(5, 4)
    glider = glife.load("glider").normalised()
    scene = glider.moved(-6, -6) | glider.rotated(180).moved(4, 3)
    desk.keys("ctrl+g")
    desk.type("60")
    desk.keys("Return")
    assert desk["population"] == evolved(scene, 60).population != 10
    desk.drag(desk.on_widget("scrub", 0.9), desk.on_widget("scrub", 0.25))
    assert desk["generation"] == 15
    assert glife.load(desk.save_as("early.rle")) == evolved(scene, 15)
    desk.keys("ctrl+z")
    assert desk["generation"] == 60
    desk.keys("ctrl+z", "ctrl+z", "ctrl+s")
    desk.click("Save the Start")
    assert glife.load(desk.folder / "early.rle") == glider.moved(-6, -6)


def test_the_clipboard_both_ways_and_typing_without_shortcuts(desk):
    xclip = ["xclip", "-selection", "clipboard"]
    subprocess.run(xclip, input=GLIDER.to_text().encode(), env=desk.environment, check=True)
    desk.keys("ctrl+v")
    for zooms in (["1", "bracketleft"], ["8"]):  # Its preview is drawn one way near, another far.
        desk.keys(*zooms)
    desk.click_cell(1, 1)
    desk.keys("space", "ctrl+a", "ctrl+c")
    copied = subprocess.check_output([*xclip, "-o"], env=desk.environment, timeout=30)
    assert Pattern.parse(copied) == evolved(GLIDER, 1).normalised()

    desk.click("gallery", "search")
    before = desk["camera"], desk["generation"], desk["population"]
    desk.type("b 4]ft x")
    desk.keys("BackSpace", "Delete", "Left", "Escape")
    desk.click("Universe", "rule")
    desk.type("Day & Night")
    desk.keys("Return")
    assert (desk["camera"], desk["generation"], desk["population"]) == before
    assert (desk["rule"], desk["running"]) == ("B3678/S34678", False)


def test_work_survives_a_kill_and_closing_asks_first(desk, display):
    desk.drag(desk.on_cell(0, 0), desk.on_cell(2, 0))
    desk.until(lambda state: state["recoverable"])
    desk.process.kill()
    desk.process.wait()
    with Desk(display, desk.folder, "--window", "800x600") as again:
        again.click("Recover")
        again.keys("Escape", "ctrl+q")
        assert (again["dialog"], again["population"]) == ("Unsaved edits", 3)
        again.keys("Return")
        again.send(*again.on_widget("Save the Start"), "click", 1)
        assert again.process.wait(60) == 0
    assert glife.load(desk.folder / "empty.rle") == Pattern.parse("3o!")


def test_a_selection_does_not_replace_the_open_file_unasked(tmp_path):
    GLIDER.save(tmp_path / "mine.rle")
    with virtual_screen() as name, Desk(name, tmp_path, "mine.rle", "--window", "800x600") as desk:
        desk.keys("F4")
        desk.drag(desk.on_cell(0, 0), desk.on_cell(1, 1))
        desk.click("File", "save-selection")
        desk.type("mine.rle")
        desk.keys("Return")
        assert ("Replace" in desk["widgets"], glife.load(tmp_path / "mine.rle")) == (True, GLIDER)


def test_sigterm_closes_the_editor_as_ctrl_c_does(tmp_path):
    with virtual_screen() as name, Desk(name, tmp_path, "block", "--window", "800x600") as desk:
        desk.click_cell(0, 0)
        desk.process.terminate()
        assert desk.process.wait(60) == 130
    assert [path.suffix for path in (tmp_path / "home/recovery").iterdir()] == [".npz"]


def test_the_gallery_can_be_searched_while_folders_are_being_read(tmp_path, monkeypatch):
    GLIDER.save(tmp_path / "zebra.rle")
    monkeypatch.setenv("GLIFE_PATTERNS", str(tmp_path))
    monkeypatch.setenv("PROBE_READS_FOLDERS_AFTER", str(go := tmp_path / "go"))
    with virtual_screen() as name, Desk(name, tmp_path, "block", "--window", "800x600") as desk:
        desk.click("gallery")
        assert "##entry 0" in desk["widgets"]
        desk.click("search")
        desk.type("zebra ")
        assert (desk["generation"], "##entry 0" in desk["widgets"]) == (0, False)
        go.touch()
        desk.click("Open##entry")
        assert desk["population"] == 5


def test_a_paused_window_draws_nothing_and_the_minimap_takes_clicks(desk):
    desk.do(*desk.on_widget("minimap", 0.9), "click", 1, *desk.on_cell(0, 0))
    assert desk["camera"][0] > 10
    time.sleep(0.5)
    frames = desk["frames"]
    time.sleep(1)
    assert desk["frames"] <= frames + 3


def test_full_screen_and_back_and_a_window_forced_tiny(desk):
    canvas = desk["canvas"]
    for wanted in (lambda state: state["canvas"][2] > canvas[2], lambda s: s["canvas"] == canvas):
        desk.send("key", "F11")
        desk.until(wanted)
        desk.focus()
    desk.keys("g")
    desk.do("windowsize", "--sync", desk["window"], 330, 120)
    assert desk["canvas"][2] == 1


def test_random_input_crashes_nothing(tmp_path):
    with virtual_screen() as name, Desk(name, tmp_path, "--window", "800x600") as desk:
        monkey(desk, random.Random(1), 300)
        assert desk["frames"] > 100


def monkey(desk, chance, count):
    """It types no path and presses no folder button, so it saves only where the desk is."""
    keys = "Return space Tab BackSpace Escape Escape Delete Left Up F2 F4 F5 F6 F12 h g f t c l x y"
    keys += " 1 8 plus minus greater bracketleft bracketright shift+f shift+Delete ctrl+shift+z"
    keys = keys.split() + [f"ctrl+{letter}" for letter in "azxcvkr5nosg"]
    for _ in range(count // 10):
        labels = sorted(set(desk["widgets"]) - {"parent", "home", "Quit##quit"})
        words = []
        for label in chance.sample(labels, 1):
            words += [*desk.on_widget(label, chance.random()), "click", 1]
        if not desk["dialog"]:
            here, there = (desk.at(chance.randrange(800), chance.randrange(800)) for _ in "ab")
            button = chance.choice([1, 1, 1, 2, 3, 4, 5])
            words = [*here, "mousedown", button, *there, "mouseup", button, *words]
        desk.send(*words)
        desk.send("key", *chance.choices(keys, k=6))
        desk.mark(calm=False)
