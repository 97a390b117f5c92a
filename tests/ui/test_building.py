"""Building from parts by mouse and keys: two tabs, Enter, nudges, and a paste at a joined edge."""

from dataclasses import replace

import numpy as np
import pytest

import glife
from glife import Pattern
from glife.api import pattern_of
from glife.render import Camera
from tests.support import evolved

GUN = glife.load("gosper-glider-gun").normalised()
EATER = Pattern.parse("2o$obo$2bo$2b2o!")
EATER_CORNER = 37, 23  # Where it eats the gun's gliders.


def look_at(ui, x, y, zoom):
    viewport = ui.tab.viewport
    viewport.ease_to(Camera(x, y, zoom, viewport.hexagonal))
    ui.send()


def test_an_eater_from_another_tab_is_lined_up_with_a_gun_by_keys_alone(open_editor):
    ui = open_editor(GUN, engine="numpy")
    ui.keys("Ctrl+T")
    ui.backend.set_clipboard_text(EATER.flipped("x").to_text())
    ui.keys("Ctrl+V", "Enter", "Ctrl+C", "Ctrl+Tab")
    x, y = EATER_CORNER
    look_at(ui, x, y + 2, 8)
    ui.keys("Ctrl+V", "Shift+Right", "X", "Enter", "Shift+Right")
    built = pattern_of(ui.tab.engine.save())
    assert (built, ui.tab.session.running) == (GUN | EATER.moved(x, y), False)
    assert evolved(built, 150) == evolved(built, 120)
    ui.click("Deselect")
    assert ui.tab.selection.rect is None


@pytest.mark.parametrize(("rule", "zoom"), [("B3/S23", 12), ("B2/S34H", 12), ("B3/S23", 0.5)])
def test_a_paste_and_then_the_selection_show_at_both_sides_of_a_join(open_editor, rule, zoom):
    unit = 1 if zoom > 1 else 20
    ui = open_editor(Pattern(rule=f"{rule}:K{20 * unit},{16 * unit}*"), engine="numpy")
    bar = replace(Pattern.from_array(np.ones((2 * unit, 6 * unit))), rule=rule)
    ui.backend.set_clipboard_text(bar.to_text())
    look_at(ui, 0, 0, zoom)

    def colours_at_far_side():
        """Return the colours at the left edge, in the paste's mirror image and in its own row."""
        picture = ui.pixels()
        spots = [ui.position_of_cell(-9 * unit, y) for y in (-1 - 4 * unit, 4 * unit)]
        return [picture[y, x].tolist() for x, y in spots]

    mirrored, straight = colours_at_far_side()
    ui.keys("Ctrl+V")
    ui.move(ui.position_of_cell(10 * unit, 4 * unit))
    for keys in ([], ["Enter", "Del"]):
        ui.keys(*keys)
        shown = colours_at_far_side()
        assert (shown[0] != mirrored, shown[1]) == (True, straight)
