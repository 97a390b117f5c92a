"""Themes of one's own, as TOML. docs/recording.md describes the format."""

import os
from pathlib import Path
from typing import Annotated

import numpy as np
import tomli_w
from msgspec import Meta
from PIL import ImageColor

from glife.render.themes import DEFAULT_THEME, THEMES, Theme, hex_of, rgb
from glife.system import InputError, quoted, user_path
from glife.system.home import home_folder
from glife.system.toml_tables import Key, TomlTables, small_file, version_key

VERSION = 1
MOST_STOPS = 8
_LEAST_CONTRAST = 8  # Of 255, in some channel.


def _colour(text: str) -> str:
    for spelling in (text.strip(), f"#{text.strip()}"):
        try:
            return hex_of(ImageColor.getrgb(spelling)[:3])
        except ValueError:
            continue
    raise InputError(f'{quoted(text)} is not a colour; write one like "#ff8800" or "orange"')


_COLOUR = Key(str, 'a colour in quotes, like "#ff8800"', _colour)
_COLOURS = Key(
    str | Annotated[list[str], Meta(max_length=MOST_STOPS)],
    f'a colour in quotes, or a list of up to {MOST_STOPS}, like ["#204060", "white"]',
    lambda given: tuple(map(_colour, [given] if isinstance(given, str) else given)),
)
_KEYS = {
    "version": version_key(VERSION),
    **dict.fromkeys(("background", "grid", "accent"), _COLOUR),
    **dict.fromkeys(("cells", "changing", "ages", "trail"), _COLOURS),
}
_SPELLINGS = {"cell": "cells", "age": "ages", "trails": "trail"}


def own_themes() -> dict[str, Path]:
    """Those in the user's folder, by name."""
    return {file.stem: file for file in sorted(own_theme_file("*").parent.glob("*.toml"))}


def own_theme_file(name: str) -> Path:
    return home_folder() / "themes" / f"{name}.toml"


def find_own_theme(name: str) -> Theme:
    """By its file, or by its name in the user's folder. Its `name` finds it again."""
    if name.lower().endswith(".toml") or os.path.isfile(user_path(name)):  # noqa: PTH113
        return parse_theme(small_file(name, "theme"), name, str(user_path(name).absolute()))
    own = own_themes()
    for known, file in own.items():
        if known.casefold() == name.strip().casefold():
            return parse_theme(small_file(file, "theme"), str(file), known)
    raise InputError(
        f"there is no theme {quoted(name)}; choose from {', '.join([*THEMES, *own])}, "
        "or name a .toml file"
    )


def parse_theme(data: bytes, where: str, name: str) -> Theme:
    tables = TomlTables(data, where, "theme", _SPELLINGS)
    if not (given := tables.top(_KEYS)):
        raise InputError(f'{where} has no colours; start with background = "#101020"')
    background = given.get("background", THEMES[DEFAULT_THEME].background)
    ground = rgb(background)
    like = THEMES["paper" if ground.mean() > 128 else DEFAULT_THEME]
    cells = given.get("cells") or given.get("ages", ())[:1] or like.shades[-1:]
    ink = rgb(cells[-1])
    if np.abs(ink - ground).max() < _LEAST_CONTRAST:
        raise tables.error(None, "cells", "they would not show against the background")
    ages = given.get("ages") or (cells[-1:] if given.get("trail") else ())
    return Theme(
        name,
        "your own",
        (background, *cells),
        grid=given.get("grid", hex_of(ground + (ink - ground) * 0.22)),
        accent=given.get("accent", like.accent),
        trail=given.get("trail", (hex_of(ground + (rgb(ages[-1]) - ground) / 3),)) if ages else (),
        ages=ages,
        changing=() if ages else given.get("changing", like.changing),
    )


def theme_text(theme: Theme) -> str:
    past = (
        {"ages": theme.ages, "trail": theme.trail} if theme.ages else {"changing": theme.changing}
    )
    colours = {"background": theme.background, "cells": theme.shades[1:], **past}
    return tomli_w.dumps(
        {"version": VERSION, **colours, "grid": theme.grid, "accent": theme.accent}
    )
