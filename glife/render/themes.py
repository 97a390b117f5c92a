"""Colour themes, each a palette of at most 255 colours laid out as palette.glsl expects."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import numpy as np
import tomli_w
from msgspec import Meta
from numpy.typing import NDArray
from PIL import ImageColor

from glife.system import InputError, quoted, user_path
from glife.system.files import home_folder
from glife.system.toml_tables import Key, TomlTables, small_file, version_key

CELL_COLOURS = 224  # The first so many are for cells.
TEXT, TEXT_SHADES = 238, 16  # For captions: from the background up to the ink.


def rgb(colour: str) -> NDArray[np.float64]:
    return np.array(list(bytes.fromhex(colour.removeprefix("#"))), np.float64)


def hex_of(channels: Iterable[float]) -> str:
    return "#" + bytes(min(max(round(value), 0), 255) for value in channels).hex()


@dataclass(frozen=True)
class Theme:
    name: str
    about: str
    shades: tuple[str, ...]  # Evenly spaced, from the background to a live cell.
    grid: str
    accent: str  # Borders, selections and the editor's controls.
    trail: tuple[str, ...] = ()  # From the faintest to the freshest.
    ages: tuple[str, ...] = ()  # From newborn to old.
    changing: tuple[str, ...] = ()  # As `shades`, for what is changing in a far view.
    bare: bool = False  # Nothing but cells is drawn.

    @property
    def background(self) -> str:
        return self.shades[0]

    @property
    def light(self) -> bool:
        return bool(rgb(self.background).mean() > 128)

    @cached_property
    def palette(self) -> NDArray[np.uint8]:
        """[256, 4] RGBA. The last is clear and unused, which lets a GIF skip what is still."""
        ground, ink = rgb(self.background), rgb(self.shades[-1])
        colours = np.tile(ground, (256, 1))
        colours[:64] = ramp(self.shades, 64)
        if self.ages:
            colours[64:96] = ramp((self.background, *self.trail), 32)
            cover = np.arange(1, 9)[:, None] / 8
            ages = ramp(self.ages, 16)[:, None]
            # Faint white would be grey, so what is faint leans to the colour of old age.
            aged = ground + (ages[-1] + (ages - ages[-1]) * cover - ground) * cover**0.75
            colours[96:224] = aged.reshape(-1, 3)
        elif self.changing:
            still, warm = ramp(self.shades, 32), ramp((self.background, *self.changing), 32)
            warmths = np.arange(1, 6)[:, None, None] / 5
            colours[64:224] = (still + (warm - still) * warmths).reshape(-1, 3)
        if not self.bare:
            colours[236] = ground * (0.9 if self.light else 0.45)
            colours[237] = (ground + rgb(self.accent)) / 2
        colours[224:236] = ramp((self.background, self.grid), 12)
        colours[TEXT : TEXT + TEXT_SHADES] = np.linspace(ground, ink, TEXT_SHADES)
        return np.column_stack([colours.round(), [255] * 255 + [0]]).astype(np.uint8)


def ramp(stops: tuple[str, ...], count: int) -> NDArray[np.float64]:
    places, channels = np.linspace(0, len(stops) - 1, count), np.array([*map(rgb, stops)]).T
    return np.column_stack([np.interp(places, range(len(stops)), values) for values in channels])


THEMES = {
    theme.name: theme
    for theme in (
        Theme(
            "midnight",
            "pale cells on deep blue",
            ("#0d1220", "#1b2f5e", "#2f6fb0", "#6fd0e0", "#f2fbf4"),
            grid="#34405f",
            accent="#52c7e8",
            changing=("#7a3a1c", "#e07a26", "#ffc25a", "#fff4d6"),
        ),
        Theme(
            "paper",
            "dark ink on a light ground",
            ("#f8f5ee", "#cfd3d6", "#8f9fb8", "#4a5585", "#1c1c30"),
            grid="#c4bfb2",
            accent="#2b66c4",
            changing=("#f3c3a0", "#ec8a50", "#d5432a", "#7c1420"),
        ),
        Theme(
            "ember",
            "trails and age: young cells burn white, old ones glow red",
            ("#100b10", "#fff3d6"),
            grid="#42313a",
            accent="#ff9d45",
            trail=("#1d1128", "#35164a", "#5c1d5c"),
            ages=("#fffbe6", "#ffd75e", "#ff9d3b", "#f2643a"),
        ),
        Theme(
            "clear",
            "trails and age in blue and yellow, safe with colour blindness",
            ("#05080f", "#ffffff"),
            grid="#36404f",
            accent="#56b4e9",
            trail=("#07192e", "#073358", "#005a8f"),
            ages=("#ffffff", "#f6f0a0", "#f0e442", "#e6b422"),
        ),
        Theme(
            "phosphor",
            "an old green terminal",
            ("#050d08", "#0c3a1e", "#17803b", "#3fd468", "#b5ffc2"),
            grid="#1f4029",
            accent="#4ee07c",
            changing=("#5c4a0c", "#c79a17", "#ffd84a", "#fffbd0"),
        ),
        Theme(
            "orchid",
            "violet through rose to cream",
            ("#150f22", "#3d2168", "#9a3a96", "#f47a8c", "#fff0d4"),
            grid="#43365e",
            accent="#f08ac0",
            changing=("#1d5a78", "#25a9bd", "#7ff0e0", "#f0fff8"),
        ),
        Theme(
            "mono",
            "pure white on pure black, and nothing else",
            ("#000000", "#ffffff"),
            grid="#404040",
            accent="#8ab4f8",
            bare=True,
        ),
    )
}
DEFAULT_THEME = "midnight"


# Themes of one's own, as TOML. docs/recording.md describes the format.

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


# The theme that a name stands for: a built-in one, or one of the user's own.


def find_theme(name: str | os.PathLike[str]) -> Theme:
    if theme := THEMES.get(str(name).strip().lower()):
        return theme
    # Its libraries would slow every start.

    return find_own_theme(os.fspath(name) if isinstance(name, os.PathLike) else str(name))
