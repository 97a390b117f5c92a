"""Colour themes: the built-in ones, the user's own, and the palette that each one makes.

A pixel's *density* is how full of live cells it is. A *shade* is one step of a gradient. A
*trail* is the fading colour that a cell leaves when it dies. A cell's *age* is how long it has
lived.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glife.render.contrast import luminance, make_visible, raise_contrast
from glife.system import InputError, quote, user_path
from glife.system.files import home_folder

MAX_GRADIENT_STOPS = 8  # The most colours in one gradient of a theme file.
# The least that a live cell may differ from the background, out of 255 in some channel.
_MIN_CONTRAST = 8
# If a theme file gives no grid colour, it is a live cell's colour at this opacity.
_DEFAULT_GRID_OPACITY = 0.22
# The least contrast of text, of the accent colour and of grid lines, on a rule file's background.
_TEXT_CONTRAST = 4.5
_ACCENT_CONTRAST = 3.0
_GRID_CONTRAST = 1.8
_MID_GREY = "#808080"  # A background is light if it is lighter than this.

# The layout of a palette: where each kind of colour starts, and how many entries it has.
# palette.glsl has the same numbers.
CELL_COLOUR_COUNT = 224  # Entries 0 to 223 draw cells: by density, trail, age or change.
_DENSITY_SHADES = 64  # The shades from entry 0 on, from the background to a live cell.
_TRAIL_START = 64
_TRAIL_SHADES = 32
_AGE_START = 96
_AGE_LEVELS = 16  # The distinct ages of a live cell that have a colour.
_SHADES_PER_AGE = 8  # The densities at each age.
_CHANGE_START = 64  # A theme that highlights change reuses the entries of trails and age.
_CHANGE_LEVELS = 5  # The distinct strengths of that highlight.
_SHADES_PER_CHANGE_LEVEL = 32  # The densities at each strength.
_GRID_START = 224
_GRID_SHADES = 12
_OFF_BOARD_INDEX = 236  # The area outside a bounded board.
_BORDER_INDEX = 237  # The line round a bounded board.
TEXT_START = 238  # The shades of text run from the background to a live cell's colour.
TEXT_SHADES = 16


def hex_to_rgb(colour: str) -> NDArray[np.float64]:
    """Convert "#rrggbb" to an array of red, green and blue, each from 0 to 255."""
    return np.array(list(bytes.fromhex(colour.removeprefix("#"))), np.float64)


def rgb_to_hex(channels: Iterable[float]) -> str:
    """Convert red, green and blue, each from 0 to 255, to "#rrggbb"."""
    return "#" + bytes(min(max(round(value), 0), 255) for value in channels).hex()


def sample_gradient(stops: tuple[str, ...], count: int) -> NDArray[np.float64]:
    """Return `count` RGB colours along a gradient whose stops are evenly spaced hex colours."""
    positions = np.linspace(0, len(stops) - 1, count)
    channels = np.array([hex_to_rgb(stop) for stop in stops]).T
    return np.column_stack([np.interp(positions, range(len(stops)), values) for values in channels])


@dataclass(frozen=True)
class Theme:
    """A named set of colours, each "#rrggbb". A tuple of them is a gradient's evenly spaced stops.

    A theme that has `ages` draws trails and age. One that has `changing` instead highlights the
    cells that are changing, when zoomed out.
    """

    name: str
    description: str  # A few words that describe the theme to a user.
    shades: tuple[str, ...]  # The gradient of densities, from the background to a live cell.
    grid: str  # The colour of grid lines.
    accent: str  # The colour of borders, selections and the editor's controls.
    trail: tuple[str, ...] = ()  # The gradient of dead cells, from long dead to just dead.
    ages: tuple[str, ...] = ()  # The gradient of live cells, from newborn to old.
    changing: tuple[str, ...] = ()  # The gradient of densities in regions that are changing.
    cells_only: bool = False  # Whether to draw only cells, with no border round the board.

    @property
    def background(self) -> str:
        """The colour of empty space."""
        return self.shades[0]

    @property
    def is_light(self) -> bool:
        """Whether the background is a light colour."""
        return _is_light(self.background)

    @property
    def live_colour(self) -> str:
        """The colour in which a live cell is drawn, which shows against the background."""
        return self._ending_visibly(self.shades)[-1]

    def on_background(self, background: str) -> "Theme":
        """Return this theme on another background, with colours that show against that."""
        if background == self.background:
            return self
        background_rgb = hex_to_rgb(background)

        def raised(colour: str, minimum: float) -> str:
            return rgb_to_hex(raise_contrast(hex_to_rgb(colour), background_rgb, minimum))

        return Theme(
            self.name,
            self.description,
            shades=(background, raised(self.live_colour, _TEXT_CONTRAST)),
            grid=raised(background, _GRID_CONTRAST),
            accent=raised(self.accent, _ACCENT_CONTRAST),
            cells_only=self.cells_only,
        )

    @cached_property
    def palette(self) -> NDArray[np.uint8]:
        """The [256, RGBA] palette into which the renderer's frames index.

        The last entry is transparent and unused, which lets a GIF skip the pixels that stay still.
        """
        background = hex_to_rgb(self.background)
        colours = np.tile(background, (256, 1))
        colours[:_DENSITY_SHADES] = sample_gradient(
            self._ending_visibly(self.shades), _DENSITY_SHADES
        )
        if self.ages:
            colours[_TRAIL_START:_AGE_START] = sample_gradient(
                (self.background, *self.trail), _TRAIL_SHADES
            )
            colours[_AGE_START:_GRID_START] = self._age_colours()
        elif self.changing:
            colours[_CHANGE_START:_GRID_START] = self._change_colours()
        colours[_GRID_START:_OFF_BOARD_INDEX] = sample_gradient(
            (self.background, self.grid), _GRID_SHADES
        )
        if not self.cells_only:
            colours[_OFF_BOARD_INDEX] = background * (0.9 if self.is_light else 0.45)
            colours[_BORDER_INDEX] = (background + hex_to_rgb(self.accent)) / 2
        text_colours = np.linspace(background, hex_to_rgb(self.live_colour), TEXT_SHADES)
        colours[TEXT_START : TEXT_START + TEXT_SHADES] = text_colours
        alphas = [255] * 255 + [0]
        return np.column_stack([colours.round(), alphas]).astype(np.uint8)

    def _ending_visibly(self, stops: tuple[str, ...]) -> tuple[str, ...]:
        """Return a gradient with its last stop, a whole cell's colour, changed if it is hidden."""
        last = make_visible(hex_to_rgb(stops[-1]), hex_to_rgb(self.background), trust_hue=True)
        return *stops[:-1], rgb_to_hex(last)

    def _age_colours(self) -> NDArray[np.float64]:
        """Return the palette's entries for each age, at each level of density."""
        background = hex_to_rgb(self.background)
        coverage = np.arange(1, _SHADES_PER_AGE + 1)[:, None] / _SHADES_PER_AGE
        ages = sample_gradient(self.ages, _AGE_LEVELS)
        by_age = make_visible(ages, background, trust_hue=True)[:, None]
        # Faint white would be grey, so a faint pixel leans towards the colour of old age.
        hues = by_age[-1] + (by_age - by_age[-1]) * coverage
        return (background + (hues - background) * coverage**0.75).reshape(-1, 3)

    def _change_colours(self) -> NDArray[np.float64]:
        """Return the palette's entries for each amount of change, at each level of density."""
        still, changing = (
            sample_gradient(self._ending_visibly(stops), _SHADES_PER_CHANGE_LEVEL)
            for stops in (self.shades, (self.background, *self.changing))
        )
        amounts = np.arange(1, _CHANGE_LEVELS + 1)[:, None, None] / _CHANGE_LEVELS
        return (still + (changing - still) * amounts).reshape(-1, 3)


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
            cells_only=True,
        ),
    )
}
DEFAULT_THEME = "midnight"


def find_theme(name: str | os.PathLike[str]) -> Theme:
    """Return a built-in theme, the theme in a file, or one from the user's folder of themes.

    Passing the result's `name` to this function gives the same theme again.
    """
    built_in = THEMES.get(str(name).strip().lower())
    if built_in:
        return built_in
    name = os.fspath(name) if isinstance(name, os.PathLike) else str(name)
    if name.lower().endswith(".toml") or os.path.isfile(user_path(name)):  # noqa: PTH113
        return _read_theme(name, str(user_path(name).absolute()))
    user_files = user_theme_files()
    for user_name, file in user_files.items():
        if user_name.casefold() == name.strip().casefold():
            return _read_theme(str(file), user_name)
    raise InputError(
        f"there is no theme {quote(name)}; choose from {', '.join([*THEMES, *user_files])}, "
        "or name a .toml file"
    )


def user_theme_files() -> dict[str, Path]:
    """Return the files in the user's folder of themes, by theme name."""
    return {file.stem: file for file in sorted(user_theme_path("*").parent.glob("*.toml"))}


def user_theme_path(name: str) -> Path:
    """Return the path at which the user's theme of this name is stored."""
    return home_folder() / "themes" / f"{name}.toml"


def parse_theme(data: bytes, file_name: str, name: str) -> Theme:
    """Parse the contents of a theme file, choosing suitable colours for any that it leaves out.

    `file_name` is for error messages, and `name` becomes the theme's name.
    """
    # The built-in themes must not pay for importing msgspec and Pillow.
    from glife.render.theme_file import parse_theme_colours
    from glife.system.toml_tables import key_error

    given = {}
    for key, colours in parse_theme_colours(data, file_name).items():
        if len(colours) > MAX_GRADIENT_STOPS:
            raise key_error(file_name, key, f"it may have at most {MAX_GRADIENT_STOPS} colours")
        given[key] = tuple(map(rgb_to_hex, colours))
    if not given:
        raise InputError(f'{file_name} has no colours; start with background = "#101020"')
    (background,) = given.get("background", [THEMES[DEFAULT_THEME].background])
    fallback = THEMES["paper" if _is_light(background) else DEFAULT_THEME]
    cells = given.get("cells") or given.get("ages", ())[:1] or fallback.shades[-1:]
    background_rgb = hex_to_rgb(background)
    contrast = hex_to_rgb(cells[-1]) - background_rgb
    if np.abs(contrast).max() < _MIN_CONTRAST:
        raise key_error(file_name, "cells", "they would not show against the background")
    (grid,) = given.get("grid", [rgb_to_hex(background_rgb + contrast * _DEFAULT_GRID_OPACITY)])
    (accent,) = given.get("accent", [fallback.accent])
    theme = Theme(name, "your own", (background, *cells), grid, accent)

    if not (given.get("ages") or given.get("trail")):
        return replace(theme, changing=given.get("changing", fallback.changing))
    ages = given.get("ages") or cells[-1:]
    faint_old_cell = rgb_to_hex(background_rgb + (hex_to_rgb(ages[-1]) - background_rgb) / 3)
    return replace(theme, ages=ages, trail=given.get("trail", (faint_old_cell,)))


def theme_to_toml(theme: Theme) -> str:
    """Return the theme as the TOML of a theme file."""
    import tomli_w

    from glife.render.theme_file import THEME_FILE_VERSION

    table = {
        "version": THEME_FILE_VERSION,
        "background": theme.background,
        "cells": theme.shades[1:],
    }
    if theme.ages:
        table |= {"ages": theme.ages, "trail": theme.trail}
    else:
        table |= {"changing": theme.changing}
    return tomli_w.dumps({**table, "grid": theme.grid, "accent": theme.accent})


def _read_theme(path: str, name: str) -> Theme:
    """Read the theme file at `path`, and call the theme `name`."""
    from glife.system.toml_tables import read_small_file  # msgspec is slow to import.

    return parse_theme(read_small_file(path, "theme"), path, name)


def _is_light(colour: str) -> bool:
    """Return whether a "#rrggbb" colour is light, so that dark colours show best against it."""
    return bool(luminance(hex_to_rgb(colour)) > luminance(hex_to_rgb(_MID_GREY)))
