"""Check a theme's TOML file and read its colours. docs/recording.md describes the format.

This module's libraries are slow to import, so `themes` imports it only when it has a file to read.
"""

from typing import Annotated

import msgspec
from msgspec import Meta
from PIL import ImageColor

from glife.system import InputError, quote
from glife.system.toml_tables import (
    TomlTable,
    convert_table,
    errors_at_key,
    only_version,
    parse_toml,
)

THEME_FILE_VERSION = 1
_KEY_ALIASES = {"cell": "cells", "age": "ages", "trails": "trail"}  # Other accepted spellings.

_Colour = Annotated[str, Meta(description='a colour in quotes, like "#ff8800"')]
_Gradient = Annotated[
    str | list[str], Meta(description='a colour in quotes, or a list, like ["#204060", "red"]')
]


class _ThemeTable(TomlTable):
    """A theme file as it is written. Any key may be left out."""

    version: Annotated[float, only_version(THEME_FILE_VERSION)] = THEME_FILE_VERSION
    background: _Colour | None = None
    grid: _Colour | None = None
    accent: _Colour | None = None  # Borders, selections and the editor's controls.
    cells: _Gradient | None = None  # Live cells, from the lowest density to a whole cell.
    changing: _Gradient | None = None  # Regions that are changing, when zoomed out.
    ages: _Gradient | None = None  # Live cells, from newborn to old.
    trail: _Gradient | None = None  # Cells that have died, from the faintest to the latest.


def parse_theme_colours(data: bytes, file_name: str) -> dict[str, list[tuple[int, ...]]]:
    """Parse a theme file's contents, and return each key's colours as (red, green, blue).

    A key that takes a single colour has a list of one. `file_name` is for error messages.
    """
    table = convert_table(
        parse_toml(data, file_name, "theme"), _ThemeTable, file_name, _KEY_ALIASES
    )
    colours = {}
    for key, value in msgspec.structs.asdict(table).items():
        if key == "version" or value is None:
            continue
        texts = [value] if isinstance(value, str) else value
        with errors_at_key(file_name, key):
            colours[key] = [_parse_colour(text) for text in texts]
    return colours


def _parse_colour(text: str) -> tuple[int, ...]:
    """Return (red, green, blue) for any CSS colour, or for hex digits without their #."""
    for candidate in (text.strip(), f"#{text.strip()}"):
        try:
            return ImageColor.getrgb(candidate)[:3]
        except ValueError:
            continue
    raise InputError(f'{quote(text)} is not a colour; write one like "#ff8800" or "orange"')
