"""The theme that a name stands for: a built-in one, or one of the user's own."""

import os

from glife.render.themes import THEMES, Theme


def find_theme(name: str | os.PathLike[str]) -> Theme:
    if theme := THEMES.get(str(name).strip().lower()):
        return theme
    from glife.render.theme_file import find_own_theme  # Its libraries would slow every start.

    return find_own_theme(os.fspath(name) if isinstance(name, os.PathLike) else str(name))
