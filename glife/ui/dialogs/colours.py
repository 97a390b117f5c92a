"""Mixing a theme, while the canvas shows it."""

from dataclasses import replace

from imgui_bundle import imgui

from glife.editor.appearance import theme_name
from glife.editor.commands import looks
from glife.editor.dialogs import MixTheme
from glife.render import THEMES, Theme
from glife.render.themes import MOST_STOPS, hex_of, own_themes, parse_theme, rgb, theme_text
from glife.ui.dialogs.form import Form

_TIPS = {
    "Cells": "From the faintest, as seen from afar, to a live cell",
    "Changing": "The same, for what is changing in a far view",
    "Ages": "From newborn to old",
    "Trail": "From the faintest to the freshest",
    "Accent": "Selections, borders and controls",
}


class ColoursForm(Form[MixTheme]):
    width = 400
    aside = True

    def set_up(self) -> None:
        theme, self._own = self.editor.appearance.theme, own_themes()
        self._name = theme.name if theme.name in self._own else "my-theme"
        self._theme = replace(theme, bare=False)

    def close(self) -> None:
        self.editor.appearance.preview_theme(None)

    def draw(self) -> None:
        self._name, theme = self.field("Name", self._name), self._theme
        (background,) = self._colours("Background", (theme.background,), several=False)
        theme = replace(theme, shades=(background, *self._colours("Cells", theme.shades[1:])))
        self.label("The past")
        switched, aged = imgui.checkbox("Show trails and age", bool(theme.ages))
        if switched:
            plain = THEMES["paper" if theme.light else "midnight"]
            like = THEMES["ember"] if aged else plain
            theme = replace(theme, ages=like.ages, trail=like.trail, changing=like.changing)
        if aged:
            ages, trail = self._colours("Ages", theme.ages), self._colours("Trail", theme.trail)
            theme = replace(theme, ages=ages, trail=trail)
        else:
            theme = replace(theme, changing=self._colours("Changing", theme.changing))
        (grid,) = self._colours("Grid", (theme.grid,), several=False)
        (accent,) = self._colours("Accent", (theme.accent,), several=False)
        if (theme := replace(theme, grid=grid, accent=accent)) != self._theme:
            self._theme = theme  # Only then, since the renderer knows a theme by its identity.
        self.editor.appearance.preview_theme(self._theme)
        self.confirm("Save", self.checked(self._named, self._remark), self._save)

    def _colours(
        self, label: str, colours: tuple[str, ...], *, several: bool = True
    ) -> tuple[str, ...]:
        self.label(label)
        imgui.push_id(label)
        imgui.push_style_var(
            imgui.StyleVar_.item_spacing, imgui.ImVec2(self.kit.px(2), self.kit.px(7))
        )
        flags, mixed = imgui.ColorEditFlags_.no_inputs | imgui.ColorEditFlags_.no_tooltip, []
        for number, colour in enumerate(colours):
            _, channels = imgui.color_edit3(
                f"##{label} {number}", (rgb(colour) / 255).tolist(), flags
            )
            self.kit.tip(_TIPS.get(label, label))
            mixed.append(hex_of(255 * channel for channel in channels))
            imgui.same_line()
        side = (imgui.get_frame_height(),) * 2
        if several and len(mixed) < MOST_STOPS:
            if imgui.button("+", side):
                mixed.append(mixed[-1] if mixed else self._theme.accent)
            imgui.same_line()
        if several and len(mixed) > 1 and imgui.button("-", side):
            mixed.pop(0)
        if not several or len(mixed) <= 1:
            imgui.new_line()
        imgui.pop_style_var()
        imgui.pop_id()
        return tuple(mixed)

    def _named(self) -> Theme:
        """It is checked as its file will be."""
        return parse_theme(theme_text(self._theme).encode(), "this theme", theme_name(self._name))

    def _remark(self, theme: Theme) -> str:
        replaces = " It replaces the one of that name." * (theme.name in self._own)
        return f"It will be under View > Theme, and --theme {theme.name} will find it.{replaces}"

    def _save(self, theme: Theme) -> None:
        looks.save_theme(self.editor, theme)
