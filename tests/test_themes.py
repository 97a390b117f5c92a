"""Themes of one's own."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import glife
from glife.render import THEMES, find_theme
from glife.render.themes import parse_theme, theme_to_toml
from tests.support import GLIDER, frames_of

STORED = Path(__file__).with_name("stored") / "theme-1.toml"


def test_a_version_1_theme_keeps_its_meaning(scratch):
    theme = find_theme(STORED)
    assert theme.shades == ("#102030", "#406080", "#ffa500")
    assert (theme.changing, theme.grid, theme.accent) == (("#ff0000",), "#333333", "#00ff00")
    (frame,) = frames_of(glife.record(GLIDER, "a.png", theme=STORED, region="0,0,3,3", cell=1))
    assert (frame[0, 0].tolist(), frame[0, 1].tolist()) == ([16, 32, 48], [255, 165, 0])


@pytest.mark.parametrize("name", [name for name in THEMES if name != "mono"])
def test_a_theme_survives_being_written(name):
    theme = THEMES[name]
    assert (
        replace(parse_theme(theme_to_toml(theme).encode(), "", name), description=theme.description)
        == theme
    )


@pytest.mark.parametrize(
    ("text", "cells", "aged"),
    [
        ('background = "White"', "#1c1c30", False),
        ('Cells = "0F0"', "#00ff00", False),
        ('ages = ["yellow", "red"]', "#ffff00", True),
        ('cell = "rgb(1, 200, 3)"\ntrail = "navy"', "#01c803", True),
    ],
)
def test_what_is_left_out_suits_the_rest(text, cells, aged):
    theme = parse_theme(text.encode("utf-16"), "mine.toml", "mine")
    assert (theme.shades[-1], bool(theme.ages), bool(theme.trail)) == (cells, aged, aged)
    assert theme.palette.shape == (256, 4)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "has no colours"),
        ("background = #102030", "colours and fractions go in quotes"),
        ('\nbackground = "blurple"', "mine.toml, 'background': 'blurple' is not a colour"),
        ('backgrund = "red"', "did you mean background"),
        ("cells = [1, 2, 3]", "a colour in quotes, or a list"),
        ('background = "red"\ncells = "#f00"', "mine.toml, 'cells': they would not show"),
        (f"cells = {['red'] * 9}", "'cells': it may have at most 8 colours"),
        ("version = 2", "update glife"),
    ],
)
def test_a_fault_is_named_with_its_key(text, said):
    with pytest.raises(glife.InputError, match=said):
        parse_theme(text.encode(), "mine.toml", "mine")


def test_a_script_finds_a_theme_beside_it(scratch):
    (folder := Path("shots")).mkdir()
    (folder / "red.toml").write_text('background = "red"')
    (folder / "shot.toml").write_text('theme = "red.toml"\n[[keyframe]]\nzoom = 1')
    frames = frames_of(glife.record(GLIDER, "a.gif", script=folder / "shot.toml"))
    assert frames[0, 0, 0].tolist() == [255, 0, 0]


def test_a_built_in_theme_imports_no_toml_reader():
    code = "import sys, glife.render; glife.render.find_theme('ember'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"msgspec", "tomllib", "tomli_w", "PIL.ImageColor"} & set(modules)
