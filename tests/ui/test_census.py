"""The census panel and Identify, worked with the mouse."""

import pytest

import glife
from tests.support import frames_of

PULSAR = "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401"


def test_a_rare_object_is_found_marked_and_looped(open_editor, scale):
    pulsar, fire = glife.load("pulsar").normalised(), glife.load("pi-heptomino").moved(0, 300)
    hat = glife.load("hat").moved(-50, -2500)
    scene = pulsar.moved(4000, 900) | pulsar.moved(-3000, 2000) | hat | fire
    ui = open_editor(scene, size=(1000, 700), scale=scale)
    census = ui.tab.census
    ui.click("census")
    assert len(ui.wait_until(lambda: census.result).active) == 1
    ui.click("Run Until Settled")
    ui.wait_until(lambda: not census.stale and not census.result.active)
    rarest = census.result.objects[-1]
    assert (rarest.apgcode, rarest.name, rarest.count) == ("xs9_4aar", "hat", 1)
    rows = {name: place[1] for name, place in ui.widgets.items() if name.startswith("##x")}
    assert min(rows, key=rows.get) == "##xs9_4aar"

    ui.click(PULSAR, "Next")
    assert (ui.camera.x, ui.camera.y) == pytest.approx((-2993.5, 2006.5), abs=1)
    ui.click("fit")
    x, y = ui.position_of_cell(4006, 906)
    around = x - 20, y - 20, 40, 40
    plain = ui.pixels(around)
    ui.click("Mark all")
    assert (ui.pixels(around) != plain).any(axis=2).sum() > 50

    ui.click("Loop...", "Save")
    assert "3 frames" in ui.messages[-1]
    assert len(frames_of("pulsar-loop.gif")) == 3


def test_identify_leaves_its_subject_in_view(open_editor, scale):
    ui = open_editor("pulsar", size=(1000, 700), scale=scale)
    ui.click("Universe", "Identify##identify")
    assert "volatility 0.73" in ui.tab.identification.result.description
    assert ui.dialog_title is None
    assert ui.widgets["Copy##identity"][0] > ui.canvas.right
    ui.click("close close-identify-panel")
    assert ui.tab.identification.result is None


def test_a_small_window_closes_an_older_panel_to_fit_a_new_one(open_editor, scale):
    def open_panels():
        buttons = [name for name in ui.widgets if name.startswith("close ")]
        return [name for name in buttons if not name.startswith("close tab")]

    ui = open_editor("honey-farm", size=(640, 480), scale=scale)
    ui.keys("G")
    ui.keys("F7")
    ui.wait_until(lambda: "##xs6_696" in ui.widgets)
    assert open_panels() == ["close census"]
    ui.keys("F6")
    assert open_panels() == ["close close-identify-panel"]
