"""How the cells are shown: the theme, the exposure, and what is laid over them."""

import re
from dataclasses import replace
from pathlib import Path

from glife.editor.settings import Settings
from glife.render import THEMES, Theme, find_theme
from glife.render.history import EXPOSURE_RANGE
from glife.render.themes import own_theme_file, own_themes, theme_text
from glife.system import InputError, ResourceError, replacing


class Appearance:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._chosen = settings, find_theme(settings.theme)
        self.trying: Theme | None = None  # While colours are being mixed.
        self.exposure: float | None = None  # None is automatic.
        self.auto_exposure = 1.0  # What the automatic one last was.
        self.step_preview_shown = False  # Births and deaths are marked.
        self.full_screen = False
        self.presenting = False  # It is full screen, with no panels.

    @property
    def theme(self) -> Theme:
        return self.trying or self._chosen

    def choose_theme(self, name: str | Path) -> None:
        self._chosen = find_theme(name)
        self._settings.theme = self._chosen.name

    def choose_next(self) -> None:
        """A file that cannot be read is passed over. Choosing it by name says why."""
        names = [*THEMES, *(name for name in own_themes() if name.lower() not in THEMES)]
        after = names.index(self._chosen.name) + 1 if self._chosen.name in names else 0
        for name in names[after:] + names:
            try:
                self.choose_theme(name)
            except InputError:
                continue
            return

    def keep(self, theme: Theme, name: str) -> Path:
        """Save it among the user's own, and choose it."""
        file = own_theme_file(name := normalise_theme_name(name))
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ResourceError(f"cannot make {file.parent}: {error.strerror}") from error
        with replacing(file) as temporary:
            temporary.write_text(theme_text(replace(theme, name=name)), encoding="utf-8")
        self.choose_theme(name)
        return file

    def preview_theme(self, theme: Theme | None) -> None:
        """Show a theme without choosing it, or with None go back to the chosen one."""
        self.trying = theme

    def toggle_step_preview(self) -> None:
        """Show or hide the marks on the cells that are about to be born or to die."""
        self.step_preview_shown = not self.step_preview_shown

    def toggle_full_screen(self) -> None:
        """Enter or leave full screen, with the panels."""
        self.full_screen = not self.full_screen
        self.presenting = False

    def toggle_presenting(self) -> None:
        """Enter or leave full screen without the panels."""
        self.presenting = not self.presenting
        self.full_screen = self.presenting

    def set_exposure(self, exposure: float | None) -> None:
        """Fix the brightness of zoomed-out views, or with None make it automatic."""
        self.exposure = exposure

    def set_auto_exposure(self, exposure: float) -> None:
        """Remember what the renderer chose, which is where a manual exposure starts from."""
        self.auto_exposure = exposure

    def expose(self, factor: float) -> None:
        least, most = EXPOSURE_RANGE
        self.exposure = min(max((self.exposure or self.auto_exposure) * factor, least), most)

    def switch_auto_exposure(self) -> None:
        self.exposure = None if self.exposure else self.auto_exposure


def normalise_theme_name(typed: str) -> str:
    name = "-".join(typed.lower().split())
    if not re.fullmatch(r"\w[\w-]{0,39}", name):
        raise InputError("a theme's name has up to 40 letters, digits and hyphens")
    if name in THEMES:
        raise InputError(f"{name} comes with glife; give yours another name")
    return name
