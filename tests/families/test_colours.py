"""The colours of the long-range, Margolus, alternating and Investigator families."""

import numpy as np
import pytest

from glife import Rule
from glife.render.colours import colouring_for
from glife.render.themes import THEMES, hex_to_rgb

THEME = THEMES["midnight"]


def state_colours(rule):
    return colouring_for(THEME, Rule.parse(rule)).state_colours


@pytest.mark.parametrize(
    "rule",
    ["R5,C0,M1,S34..58,B34..45,NM", "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15", "B3/S23|B36/S23"],
)
def test_the_themes_own_palette_draws_two_states(rule):
    assert colouring_for(THEME, Rule.parse(rule)) is None


def test_long_range_cells_fade_as_under_generations():
    assert np.array_equal(state_colours("R2,C6,S4-9,B7-8"), state_colours("345/2/6"))


def test_an_investigators_live_cells_have_the_themes_colour():
    assert np.array_equal(state_colours("LifeInvestigator")[1], hex_to_rgb(THEME.shades[-1]))


def test_a_cyclic_rules_hue_changes_gradually():
    colours = state_colours("R1/T3/C16/NM")[1:].astype(int)
    assert abs(np.diff(colours, axis=0)).max(axis=1).min() > 0
    assert abs(np.diff(colours, axis=0)).max() < 40
