"""The dialog that edits a theme's colours, previews them on the canvas, and saves the theme."""

from dataclasses import replace

from imgui_bundle import imgui

from glife.editor.appearance import normalise_theme_name
from glife.editor.commands import view
from glife.editor.dialogs import EditTheme
from glife.render import THEMES, Theme
from glife.render.themes import (
    MAX_GRADIENT_STOPS,
    hex_to_rgb,
    parse_theme,
    rgb_to_hex,
    theme_to_toml,
    user_theme_files,
)
from glife.ui import widgets
from glife.ui.dialogs.base import Form

_SWATCH_SPACING = 2, 7  # Logical pixels.
# The tooltips of the swatches, by the label of their row.
_TOOLTIPS = {
    "Cells": "From the lowest density, when zoomed out, to a live cell",
    "Changing": "The same range, for areas that are changing when zoomed out",
    "Ages": "From newborn to old",
    "Trail": "From long dead to just died",
    "Accent": "Selections, borders and controls",
}


class ThemeForm(Form[EditTheme]):
    """The theme editor: a name, and a row of colour swatches for each part of the theme."""

    width = 400
    keeps_canvas_visible = True

    def set_up(self) -> None:
        theme = self.editor.appearance.theme
        self._user_themes = user_theme_files()
        self._name = theme.name if theme.name in self._user_themes else "my-theme"
        self._theme = replace(theme, cells_only=False)

    def close(self) -> None:
        self.editor.appearance.preview_theme(None)

    def draw(self) -> None:
        theme = self._theme
        self._name = self.text_field("Name", self._name)
        background = self._edit_colour("Background", theme.background)
        cell_shades = self._edit_gradient("Cells", theme.shades[1:])
        theme = replace(theme, shades=(background, *cell_shades))
        theme = self._edit_history_colours(theme)
        theme = replace(theme, grid=self._edit_colour("Grid", theme.grid))
        theme = replace(theme, accent=self._edit_colour("Accent", theme.accent))
        if theme != self._theme:
            self._theme = theme  # Only on a change, since the renderer knows a theme by identity.
        self.editor.appearance.preview_theme(self._theme)
        named_theme = self.validate(self._parse_named_theme, self._describe_saving)
        self.draw_submit_and_cancel("Save", named_theme, self._save)

    def _edit_history_colours(self, theme: Theme) -> Theme:
        """Draw the rows for ages and trails, or else for changing areas. Return the new theme."""
        self.draw_label("History")
        toggled, shows_ages = imgui.checkbox("Show trails and age", bool(theme.ages))
        if toggled:
            without_ages = THEMES["paper" if theme.is_light else "midnight"]
            preset = THEMES["ember"] if shows_ages else without_ages
            theme = replace(theme, ages=preset.ages, trail=preset.trail, changing=preset.changing)
        if not shows_ages:
            return replace(theme, changing=self._edit_gradient("Changing", theme.changing))
        ages = self._edit_gradient("Ages", theme.ages)
        trail = self._edit_gradient("Trail", theme.trail)
        return replace(theme, ages=ages, trail=trail)

    def _edit_colour(self, label: str, colour: str) -> str:
        """Draw a row with one swatch, and return its new "#rrggbb" colour."""
        (colour,) = self._edit_gradient(label, (colour,), resizable=False)
        return colour

    def _edit_gradient(
        self, label: str, colours: tuple[str, ...], *, resizable: bool = True
    ) -> tuple[str, ...]:
        """Draw a row of swatches, with buttons to add and remove one. Return the new colours."""
        self.draw_label(label)
        imgui.push_id(label)
        flags = imgui.ColorEditFlags_.no_inputs | imgui.ColorEditFlags_.no_tooltip
        button_size = imgui.get_frame_height(), imgui.get_frame_height()
        edited = []
        with widgets.item_spacing(self.ui, *_SWATCH_SPACING):
            for index, colour in enumerate(colours):
                channels = (hex_to_rgb(colour) / 255).tolist()
                _, channels = imgui.color_edit3(f"##{label} {index}", channels, flags)
                widgets.tooltip(self.ui, _TOOLTIPS.get(label, label))
                edited.append(rgb_to_hex(255 * channel for channel in channels))
                imgui.same_line()
            if resizable and len(edited) < MAX_GRADIENT_STOPS:
                if imgui.button("+", button_size):
                    edited.append(edited[-1] if edited else self._theme.accent)
                imgui.same_line()
            if not resizable or len(edited) <= 1:
                imgui.new_line()
            elif imgui.button("-", button_size):
                edited.pop(0)
        imgui.pop_id()
        return tuple(edited)

    def _parse_named_theme(self) -> Theme:
        """Return the theme under its typed name, after the same checks that its file will get."""
        name = normalise_theme_name(self._name)
        return parse_theme(theme_to_toml(self._theme).encode(), "this theme", name)

    def _describe_saving(self, theme: Theme) -> str:
        """Tell the user where the theme will be found, and whether it replaces another."""
        text = f"The theme will be under View > Theme, and available as --theme {theme.name}."
        if theme.name in self._user_themes:
            text += " It replaces your theme of that name."
        return text

    def _save(self, theme: Theme) -> None:
        view.save_theme(self.editor, theme)
