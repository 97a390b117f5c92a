"""The census panel and Identify in a real window, with the mouse alone."""

import numpy as np

import glife
from tests.support import frames_of
from tests.window.desk import Desk

PULSAR = "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401"


def test_a_rare_object_is_found_marked_and_looped(display, tmp_path):
    pulsar, fire = glife.load("pulsar").normalised(), glife.load("pi-heptomino").moved(0, 300)
    scene = (
        pulsar.moved(4000, 900) | pulsar.moved(-3000, 2000) | glife.load("hat").moved(-50, -2500)
    )
    (scene | fire).save(tmp_path / "scene.rle")
    with Desk(display, tmp_path, "scene.rle", "--window", "1000x700") as desk:
        desk.click("census")
        assert desk.until(lambda state: state["census"])["census"]["active"] == 1
        desk.click("Run Until Settled")
        found = desk.until(lambda state: state["census"] and not state["census"]["active"])
        assert found["census"]["objects"][-1] == ["xs9_4aar", "hat", 1]
        rows = {name: place[1] for name, place in found["widgets"].items() if name[:3] == "##x"}
        assert min(rows, key=rows.get) == "##xs9_4aar"

        desk.click(PULSAR, "Next")
        assert np.allclose(desk["camera"][:2], (-2993.5, 2006.5), atol=1)
        desk.click("fit")
        x, y = desk.on_cell(4006, 906)[-2:]
        around = x - 20, y - 20, 40, 40
        plain = desk.pixels(around)
        desk.click("Mark all")
        assert (desk.pixels(around) != plain).any(axis=2).sum() > 50

        desk.click("Loop...", "Save")
        desk.until(lambda state: "3 frames" in state["messages"][-1])
        assert len(frames_of(tmp_path / "pulsar-loop.gif")) == 3


def test_identify_leaves_its_subject_in_view(display, tmp_path):
    with Desk(display, tmp_path, "pulsar", "--window", "1000x700") as desk:
        desk.click("Universe", "Identify##identify")
        state = desk.until(lambda state: state["identity"] and "Copy##identity" in state["widgets"])
        assert "volatility 0.73" in state["identity"]
        assert state["dialog"] is None
        assert state["widgets"]["Copy##identity"][0] > state["canvas"][0] + state["canvas"][2]
        desk.click("close close-identity")
        assert desk["identity"] is None


def test_a_small_window_closes_an_older_panel_to_fit_a_new_one(display, tmp_path):
    def open_panels():
        return [name for name in desk["widgets"] if name.startswith("close ")]

    with Desk(display, tmp_path, "honey-farm", "--window", "640x480") as desk:
        desk.keys("g")
        desk.keys("F7")
        desk.until(lambda state: "##xs6_696" in state["widgets"])
        assert open_panels() == ["close census"]
        desk.keys("F6")
        assert open_panels() == ["close close-identity"]
