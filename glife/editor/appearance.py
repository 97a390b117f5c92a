"""How the cells are shown: the theme, the exposure, the step preview and full-screen modes.

The *exposure* is the brightness of zoomed-out views, in which one pixel covers many cells. The
*step preview* marks the cells that will be born or die in the next generation. A *shot* is
the keyframes and labels of a planned film.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from glife.editor.document import Document
from glife.editor.settings import Settings
from glife.editor.shot_plan import CellStyle
from glife.render import THEMES, Theme, find_theme
from glife.render.exposure import EXPOSURE_RANGE
from glife.render.themes import theme_to_toml, user_theme_files, user_theme_path
from glife.system import InputError, ResourceError, atomic_write

MAX_THEME_NAME_LENGTH = 40


class Appearance:
    """The display options that all tabs share. The settings keep the theme and the hexagons.

    A document with a shot may have a theme, an exposure and a shape of cell of its own. Those are
    used while it is the one that `current_document` returns, and the user's choices change them.
    """

    def __init__(self, settings: Settings, current_document: Callable[[], Document]) -> None:
        self._settings = settings
        self._current_document = current_document
        self._chosen_theme = find_theme(settings.theme)
        self._previewed_theme: Theme | None = None  # Shown instead while its colours are edited.
        self._chosen_exposure: float | None = None
        self.last_auto_exposure = 1.0  # The exposure that the renderer last chose by itself.
        self.step_preview_shown = False  # Whether the next births and deaths are marked.
        self.full_screen = False
        self.presenting = False  # Whether the window is full screen with no panels.

    @property
    def theme(self) -> Theme:
        """The theme to draw with: the one being previewed, or else the current document's."""
        return self._previewed_theme or self._current_style.theme

    @property
    def exposure(self) -> float | None:
        """The brightness of the current document's zoomed-out views, or None if automatic."""
        return self._current_style.exposure

    @property
    def hexagons(self) -> bool:
        """Whether the current document is drawn as hexagons under a hexagonal rule."""
        return self._current_style.hexagons

    def style_of(self, document: Document | None) -> CellStyle:
        """Return how a document's cells are drawn: in its own style, or else as the user chose."""
        if document and document.cell_style:
            return document.cell_style
        return CellStyle(self._chosen_theme, self._chosen_exposure, self._settings.hexagons)

    def choose_theme(self, name: str | Path) -> None:
        """Switch to the theme with this name or in this file, and remember it in the settings."""
        self._chosen_theme = find_theme(name)
        self._settings.theme = self._chosen_theme.name
        self._change_own_style(theme=self._chosen_theme)

    def choose_next_theme(self) -> None:
        """Switch to the next theme, cycling through the built-in ones and then the user's."""
        names = [*THEMES, *(name for name in user_theme_files() if name.lower() not in THEMES)]
        current = self._current_style.theme.name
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
        self._chosen_exposure = exposure
        self._change_own_style(exposure=exposure)

    def set_hexagons(self, *, shown: bool) -> None:
        """Draw a hexagonal rule's cells as hexagons or as squares, and remember the choice."""
        self._settings.hexagons = shown
        self._change_own_style(hexagons=shown)

    def note_auto_exposure(self, exposure: float) -> None:
        """Remember the renderer's automatic exposure, from which a manual exposure will start."""
        self.last_auto_exposure = exposure

    def scale_exposure(self, factor: float) -> None:
        """Multiply the exposure by `factor`, within its range. That makes it manual."""
        minimum, maximum = EXPOSURE_RANGE
        current = self.exposure or self.last_auto_exposure
        self.set_exposure(min(max(current * factor, minimum), maximum))

    def toggle_auto_exposure(self) -> None:
        """Switch between automatic exposure and a manual one that starts at the same value."""
        self.set_exposure(None if self.exposure else self.last_auto_exposure)

    @property
    def _current_style(self) -> CellStyle:
        """How the current document's cells are drawn."""
        return self.style_of(self._current_document())

    def _change_own_style(self, **changes: Any) -> None:
        """Change fields of the current document's own style, if it has one or has a shot."""
        document = self._current_document()
        if document.cell_style or not document.shot.is_empty:
            document.set_cell_style(self.style_of(document)._replace(**changes))


def normalise_theme_name(typed: str) -> str:
    """Return a typed theme name in lower case, with hyphens in place of spaces.

    Raise an InputError if the name is invalid, or is that of a built-in theme.
    """
    name = "-".join(typed.lower().split())
    if len(name) > MAX_THEME_NAME_LENGTH or not re.fullmatch(r"\w[\w-]*", name):
        raise InputError(
            f"a theme's name must be 1 to {MAX_THEME_NAME_LENGTH} letters, digits and hyphens"
        )
    if name in THEMES:
        raise InputError(f"{name} is a built-in theme; give yours another name")
    return name
