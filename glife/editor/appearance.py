"""How the cells are shown: the theme, the exposure, the step preview and full-screen modes.

The *exposure* is the brightness of zoomed-out views, in which one pixel covers many cells. The
*step preview* marks the cells that will be born or die in the next generation.
"""

import re
from dataclasses import replace
from pathlib import Path

from glife.editor.settings import Settings
from glife.render import THEMES, Theme, find_theme
from glife.render.exposure import EXPOSURE_RANGE
from glife.render.themes import theme_to_toml, user_theme_files, user_theme_path
from glife.system import InputError, ResourceError, atomic_write

_MAX_THEME_NAME_LENGTH = 40


class Appearance:
    """The display options that all tabs share. Only the theme is kept in the settings."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._chosen_theme = find_theme(settings.theme)
        self._previewed_theme: Theme | None = None  # Shown instead while its colours are edited.
        self.exposure: float | None = None  # The brightness of zoomed-out views. None is automatic.
        self.last_auto_exposure = 1.0  # The exposure that the renderer last chose by itself.
        self.step_preview_shown = False  # Whether the next births and deaths are marked.
        self.full_screen = False
        self.presenting = False  # Whether the window is full screen with no panels.

    @property
    def theme(self) -> Theme:
        """The theme to draw with: the one being previewed, or else the chosen one."""
        return self._previewed_theme or self._chosen_theme

    def choose_theme(self, name: str | Path) -> None:
        """Switch to the theme with this name or in this file, and remember it in the settings."""
        self._chosen_theme = find_theme(name)
        self._settings.theme = self._chosen_theme.name

    def choose_next_theme(self) -> None:
        """Switch to the next theme, cycling through the built-in ones and then the user's."""
        names = [*THEMES, *(name for name in user_theme_files() if name.lower() not in THEMES)]
        current = self._chosen_theme.name
        start = names.index(current) + 1 if current in names else 0
        for name in names[start:] + names:
            try:
                self.choose_theme(name)
            except InputError:
                continue  # Its file is unreadable. Choosing it by name says why.
            return

    def save_theme(self, theme: Theme, name: str) -> Path:
        """Save a theme in the user's themes folder, switch to it, and return its file."""
        name = normalise_theme_name(name)
        file = user_theme_path(name)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ResourceError(f"cannot make {file.parent}: {error.strerror}") from error
        with atomic_write(file) as temporary:
            temporary.write_text(theme_to_toml(replace(theme, name=name)), encoding="utf-8")
        self.choose_theme(name)
        return file

    def preview_theme(self, theme: Theme | None) -> None:
        """Show a theme without choosing it, or with None go back to the chosen one."""
        self._previewed_theme = theme

    def toggle_step_preview(self) -> None:
        """Show or hide the marks on the cells that are about to be born or to die."""
        self.step_preview_shown = not self.step_preview_shown

    def toggle_full_screen(self) -> None:
        """Enter or leave full screen, with the panels."""
        self.full_screen = not self.full_screen
        self.presenting = False

    def toggle_presenting(self) -> None:
        """Enter or leave presentation mode, which is full screen without the panels."""
        self.presenting = not self.presenting
        self.full_screen = self.presenting

    def set_exposure(self, exposure: float | None) -> None:
        """Fix the brightness of zoomed-out views, or with None make it automatic."""
        self.exposure = exposure

    def note_auto_exposure(self, exposure: float) -> None:
        """Remember the renderer's automatic exposure, from which a manual exposure will start."""
        self.last_auto_exposure = exposure

    def scale_exposure(self, factor: float) -> None:
        """Multiply the exposure by `factor`, within its range. That makes it manual."""
        minimum, maximum = EXPOSURE_RANGE
        current = self.exposure or self.last_auto_exposure
        self.exposure = min(max(current * factor, minimum), maximum)

    def toggle_auto_exposure(self) -> None:
        """Switch between automatic exposure and a manual one that starts at the same value."""
        self.exposure = None if self.exposure else self.last_auto_exposure


def normalise_theme_name(typed: str) -> str:
    """Return a typed theme name in lower case, with hyphens in place of spaces.

    Raise an InputError if the name is invalid, or is that of a built-in theme.
    """
    name = "-".join(typed.lower().split())
    if len(name) > _MAX_THEME_NAME_LENGTH or not re.fullmatch(r"\w[\w-]*", name):
        raise InputError(
            f"a theme's name must be 1 to {_MAX_THEME_NAME_LENGTH} letters, digits and hyphens"
        )
    if name in THEMES:
        raise InputError(f"{name} is a built-in theme; give yours another name")
    return name
