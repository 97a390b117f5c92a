"""No state is drawn so near the background's colour that it cannot be seen."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glife
from glife import Pattern, Rule
from glife.render import THEMES, colouring_for
from glife.render.colours import team_colours
from glife.render.contrast import contrast
from glife.render.themes import TEXT_SHADES, TEXT_START, hex_to_rgb, parse_theme, rgb_to_hex
from tests.states.samples import rule_of
from tests.support import GLIDER, frames_of

GOLLYS_RULES = Path("/usr/share/golly/Rules")
RGB = st.tuples(*[st.integers(0, 255)] * 3)


def rule_with_colours(lines, states=4):
    table = f"@TABLE\nn_states:{states}\nneighborhood:vonNeumann\nsymmetries:none\n"
    return rule_of(f"{table}@COLORS\n{lines}\n")


def theme_of(text):
    return parse_theme(text.encode(), "mine.toml", "mine")


def shows(colours, background, least=1.4):
    colours, background = np.array(colours, float), np.array(background, float)
    differs_in_hue = abs(colours - background).max(axis=-1) >= 96
    return bool(np.all((contrast(colours, background) >= least) | differs_in_hue))


def test_contrast_is_the_published_ratio():
    greys = np.repeat([[0.0], [118.0], [255.0]], 3, axis=1)
    assert contrast(greys, greys[2]).round(2).tolist() == [21, 4.54, 1]
    assert contrast(np.array([0, 0, 255.0]), greys[2]).round(2) == 8.59


@pytest.mark.parametrize(
    ("lines", "theme", "background"),
    [
        ("0 150 140 130\n1 0 0 0\n2 255 0 0", "midnight", [150, 140, 130]),
        ("0 150 140 130\n1 0 0 0\n2 255 0 0", "paper", [248, 245, 238]),
        ("0 128 128 128\n1 255 0 0\n2 0 0 50", "orchid", [128, 128, 128]),  # Red is as light.
        ("1 0 0 0\n2 0 255 0", "midnight", [48, 48, 48]),
        ("1 255 255 0\n2 0 255 0", "paper", [48, 48, 48]),
    ],
)
@pytest.mark.usefixtures("scratch")
def test_a_files_colours_are_exact_on_the_background_that_shows_them(lines, theme, background):
    rule = rule_with_colours(lines)
    start = Pattern.from_states([[1, 0, 2]], rule)
    glife.record(start, "a.gif", generations=1, region=start.bounds, cell=2, theme=theme)
    *_, first, second = ([int(n) for n in line.split()[1:]] for line in lines.splitlines())
    assert frames_of("a.gif")[0, 1, 1::2].tolist() == [first, background, second]


def test_a_state_that_both_backgrounds_hide_is_changed_and_no_other():
    rule = rule_with_colours("0 0 0 0\n1 0 0 30\n2 200 10 10")
    background, changed, kept, _ = colouring_for(THEMES["midnight"], rule).state_colours
    assert (background.tolist(), kept.tolist()) == ([13, 18, 32], [200, 10, 10])
    assert 1.4 <= contrast(changed, background) < 1.5
    assert changed.argmax() == 2  # It is still blue.


@pytest.mark.parametrize("theme", ["midnight", pytest.param("paper", marks=pytest.mark.slow)])
def test_the_colours_of_gollys_rule_files_all_show(theme):
    sections = {
        found[1]
        for path in GOLLYS_RULES.glob("*.rule")
        if (found := re.search(r"(?s)\n@COLORS\n(.*?)(\n@|$)", path.read_text("latin-1")))
    }
    assert len(sections) > 20
    for lines in sections:
        rule = rule_with_colours(lines, states=40)
        background, *others = colouring_for(THEMES[theme], rule).state_colours
        assert shows(others, background), lines


@settings(max_examples=15, deadline=None, derandomize=True)
@given(RGB, RGB, RGB, RGB)
def test_any_gradient_shows_in_any_theme_with_its_grid_and_text(theirs, own, first, last):
    theme = theme_of(f'background = "{rgb_to_hex(theirs)}"')
    numbers = [" ".join(map(str, line)) for line in ((0, *own), (*first, *last))]
    colouring = colouring_for(theme, rule_with_colours("\n".join(numbers), states=12))
    background, *others = colouring.state_colours
    assert shows(others, background)
    assert shows(colouring.palette[TEXT_START + TEXT_SHADES - 1, :3], background)
    assert shows(hex_to_rgb(colouring.theme.grid), background, least=1.05)
    # Faint grid lines and the box behind a label are mixed with the background in use.
    assert colouring.palette[TEXT_START, :3].tolist() == background.tolist()


@pytest.mark.parametrize("background", ["#0d1220", "#808080", "#4fb3ff", "#b8692a", "#00ff00"])
@pytest.mark.parametrize("rule", ["/2/256", "QuadLife", "LifeSuper", "WireWorld"])
def test_the_built_in_families_show_on_any_background(rule, background):
    theme = theme_of(f'background = "{background}"\naccent = "{background}"')
    colouring = colouring_for(theme, Rule.parse(rule))
    # The palette has room for only some of 256 states, so this takes the colours as they are drawn.
    red, green, blue = colouring.state_colours[1:].T // 4
    drawn = colouring.palette[colouring.palette_lookup.reshape(64, 64, 64)[red, green, blue], :3]
    assert contrast(drawn, hex_to_rgb(background)).min() > 1.3
    assert shows([hex_to_rgb(colour) for colour in team_colours(theme)], hex_to_rgb(background))


@pytest.mark.parametrize("cells", ['cells = "#303040"', 'ages = ["white", "#202030"]'])
def test_live_cells_show_in_a_theme_that_would_hide_them(scratch, cells):
    (scratch / "mine.toml").write_text(f'background = "#202030"\n{cells}')
    block = Pattern.parse("2o$2o!") | GLIDER.moved(5, 5)
    area = glife.Rect(0, 0, 4, 2)
    glife.record(block, "a.gif", generations=40, step=1, region=area, cell=2, theme="mine.toml")
    last = frames_of("a.gif")[-1]
    assert contrast(last[1, 1], last[1, 7]) >= 1.4
