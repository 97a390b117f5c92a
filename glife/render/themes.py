"""Colour themes, each a palette of at most 255 colours laid out as palette.glsl expects."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glife.system import InputError, quoted, user_path
from glife.system.files import home_folder

FORMAT_VERSION = 1  # Of a theme file.
MOST_STOPS = 8  # The most colours in one gradient of a theme file.
_MIN_CONTRAST = 8  # Between a live cell and the background, out of 255 in some channel.
_DEFAULT_GRID_OPACITY = 0.22  # Of a live cell's colour over the background.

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
        return _is_light(self.background)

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


def find_theme(name: str | os.PathLike[str]) -> Theme:
    """Return a built-in theme, the theme in a file, or one from the user's folder of themes.

    The result's `name` finds the same theme again.
    """
    if built_in := THEMES.get(str(name).strip().lower()):
        return built_in
    name = os.fspath(name) if isinstance(name, os.PathLike) else str(name)
    if name.lower().endswith(".toml") or os.path.isfile(user_path(name)):  # noqa: PTH113
        return _read_theme(name, str(user_path(name).absolute()))
    user_files = own_themes()
    for user_name, file in user_files.items():
        if user_name.casefold() == name.strip().casefold():
            return _read_theme(str(file), user_name)
    raise InputError(
        f"there is no theme {quoted(name)}; choose from {', '.join([*THEMES, *user_files])}, "
        "or name a .toml file"
    )


def own_themes() -> dict[str, Path]:
    """Return the files in the user's folder of themes, by theme name."""
    return {file.stem: file for file in sorted(own_theme_file("*").parent.glob("*.toml"))}


def own_theme_file(name: str) -> Path:
    """Return the path at which the user's theme of this name is stored."""
    return home_folder() / "themes" / f"{name}.toml"


def parse_theme(data: bytes, where: str, name: str) -> Theme:
    """Parse the contents of a theme file, choosing colours to suit for any that it leaves out.

    Errors refer to the file as `where`, and the theme is called `name`.
    """
    # The built-in themes must not pay for importing msgspec and Pillow.
    from glife.render.theme_file import parse_theme_colours
    from glife.system.toml_tables import key_error

    given = parse_theme_colours(data, where)
    if not given:
        raise InputError(f'{where} has no colours; start with background = "#101020"')
    (background,) = given.get("background", [THEMES[DEFAULT_THEME].background])
    fallback = THEMES["paper" if _is_light(background) else DEFAULT_THEME]
    cells = given.get("cells") or given.get("ages", ())[:1] or fallback.shades[-1:]
    background_rgb = rgb(background)
    contrast = rgb(cells[-1]) - background_rgb
    if np.abs(contrast).max() < _MIN_CONTRAST:
        raise key_error(where, "cells", "they would not show against the background")
    (grid,) = given.get("grid", [hex_of(background_rgb + contrast * _DEFAULT_GRID_OPACITY)])
    (accent,) = given.get("accent", [fallback.accent])
    theme = Theme(name, "your own", (background, *cells), grid, accent)

    if not (given.get("ages") or given.get("trail")):
        return replace(theme, changing=given.get("changing", fallback.changing))
    ages = given.get("ages") or cells[-1:]
    faint_old_cell = hex_of(background_rgb + (rgb(ages[-1]) - background_rgb) / 3)
    return replace(theme, ages=ages, trail=given.get("trail", (faint_old_cell,)))


def theme_text(theme: Theme) -> str:
    """Return the theme as the TOML of a theme file."""
    import tomli_w

    table = {"version": FORMAT_VERSION, "background": theme.background, "cells": theme.shades[1:]}
    if theme.ages:
        table |= {"ages": theme.ages, "trail": theme.trail}
    else:
        table |= {"changing": theme.changing}
    return tomli_w.dumps({**table, "grid": theme.grid, "accent": theme.accent})


def _read_theme(path: str, name: str) -> Theme:
    from glife.system.toml_tables import read_small_file  # msgspec is slow to import.

    return parse_theme(read_small_file(path, "theme"), path, name)


def _is_light(colour: str) -> bool:
    return bool(rgb(colour).mean() > 128)
