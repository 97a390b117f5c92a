"""The smaller dialogs: questions, prompts, About, Share, Join and the theme editor.

Each `Form` draws one dialog in imgui. Its `set_up` gives the fields their first values, and its
`width` is in logical pixels. A *host* shares its board, or a *duel* (a two-player game), over the
network. A *guest* joins it with an *invitation*, which is a URL that holds a secret.
"""

import re
from dataclasses import replace
from typing import NamedTuple

from imgui_bundle import imgui

from glife.core import Metadata, rule_string
from glife.core.limits import parse_whole_number, require_coordinates
from glife.editor.appearance import normalise_theme_name
from glife.editor.commands import sharing, view
from glife.editor.dialogs import (
    AboutPattern,
    EditTheme,
    GoToCell,
    GoToGeneration,
    Join,
    Question,
    Share,
    do_nothing,
)
from glife.render import THEMES, Camera, Theme
from glife.render.themes import (
    MAX_GRADIENT_STOPS,
    hex_to_rgb,
    parse_theme,
    rgb_to_hex,
    theme_to_toml,
    user_theme_files,
)
from glife.sharing.invitations import ALL_INTERFACES, LOOPBACK, parse_invitation, validate_name
from glife.sharing.listening import ListenConfig
from glife.system import InputError
from glife.ui import widgets
from glife.ui.dialogs.base import LABEL_COLUMN_WIDTH, Form
from glife.ui.text import format_size

# A question gets the wide box if its buttons' labels have more characters than this in all.
_MAX_NARROW_QUESTION_BUTTON_CHARACTERS = 24
_WIDE_QUESTION_WIDTH = 540  # Logical pixels.
_COMMENTS_HEIGHT = 190  # Logical pixels, of the About dialog's field for comments.
# The "#C " or "#D " that starts a comment line which was pasted from a pattern file.
_COMMENT_PREFIX = re.compile("^#[CD]( |$)", re.MULTILINE)


class _ListenChoice(NamedTuple):
    """One of the Share dialog's choices of who can connect."""

    label: str
    short_label: str  # For a narrow frame.
    address: str  # The address to listen on.
    explanation: str  # The sentence that is shown while this is chosen.


_LISTEN_CHOICES = (
    _ListenChoice(
        "This computer only",
        "This computer only",
        LOOPBACK,
        "Guests on other computers can still connect through an SSH tunnel.",
    ),
    _ListenChoice(
        "Anyone on the network who has the invitation",
        "Anyone with the invitation",
        ALL_INTERFACES,
        "The connection is encrypted. Anyone who has the invitation can join.",
    ),
)


class QuestionForm(Form[Question]):
    """A question, with a button for each answer."""

    def set_up(self) -> None:
        if len("".join(self.dialog.answers)) > _MAX_NARROW_QUESTION_BUTTON_CHARACTERS:
            self.width = _WIDE_QUESTION_WIDTH

    def draw(self) -> None:
        widgets.paragraph(self.ui, self.dialog.text, self.ui.colours.text)
        if self.dialog.detail:
            widgets.paragraph(self.ui, self.dialog.detail)
        self.draw_buttons(self.dialog.answers)


class GoToGenerationForm(Form[GoToGeneration]):
    """A prompt for a generation to go to, which is absolute, or relative if it has a sign."""

    def set_up(self) -> None:
        self._text = str(self.editor.tab.engine.generation)

    def draw(self) -> None:
        self._text = self.text_field("Generation", self._text)
        generation = self.validate(
            self._parse_generation,
            lambda _: (
                "You can type 2^30 or 1e9. +100 or -100 is relative to the current generation."
            ),
        )
        self.draw_submit_and_cancel("Go", generation, self.editor.tab.session.go_to)

    def _parse_generation(self) -> int:
        generation = parse_whole_number(self._text)
        if self._text.strip()[0] in "+-":
            generation += self.editor.tab.engine.generation
        start = self.editor.tab.document.timeline.start_generation
        if generation < start:
            raise InputError(f"this pattern starts at generation {start:,}")
        return generation


class GoToCellForm(Form[GoToCell]):
    """A prompt for the coordinates of a cell to centre the view on."""

    def set_up(self) -> None:
        camera = self.editor.tab.viewport.target
        self._x_text = str(int(camera.x))
        self._y_text = str(int(camera.y))

    def draw(self) -> None:
        self._x_text = self.text_field("x", self._x_text)
        self._y_text = self.text_field("y", self._y_text)
        camera = self.validate(
            self._parse_camera, lambda _: "x grows to the right, and y downwards."
        )
        self.draw_submit_and_cancel("Go", camera, self.editor.tab.viewport.ease_to)

    def _parse_camera(self) -> Camera:
        """Return a camera that is centred on the typed cell, at the present zoom."""
        x = parse_whole_number(self._x_text)
        y = parse_whole_number(self._y_text)
        require_coordinates(x, y)
        return Camera(x + 0.5, y + 0.5, self.editor.tab.viewport.target.zoom)


class AboutPatternForm(Form[AboutPattern]):
    """The pattern's name, author and comments to edit, above its file, rule and bounds."""

    width = 680

    def set_up(self) -> None:
        metadata = self.editor.tab.document.metadata
        self._name = _to_editable_text(metadata.name)
        self._author = _to_editable_text(metadata.author)
        self._comments = _to_editable_text("\n".join(metadata.comments))
        self._initial_texts = self._name, self._author, self._comments

    def draw(self) -> None:
        self._name = self.text_field("Name", self._name)
        self._author = self.text_field("Author", self._author)
        self.draw_label("Comments")
        _, self._comments = imgui.input_text_multiline(
            "##Comments",
            self._comments,
            (-imgui.FLT_MIN, self.ui.px(_COMMENTS_HEIGHT)),
            imgui.InputTextFlags_.word_wrap,
        )
        is_editing_comments = imgui.is_item_active()
        self._draw_properties()
        buttons = {"OK": self._apply_metadata, "Cancel": do_nothing}
        self.draw_buttons(buttons, accepts_enter=not is_editing_comments)

    def _draw_properties(self) -> None:
        """List the file, the rule, the bounding box and the graphics device, as read-only text."""
        engine = self.editor.tab.engine
        box = engine.bounds
        properties = {
            "File": str(self.editor.tab.document.path or ""),
            "Rule": rule_string(engine.rule, engine.topology),
            "Bounds": f"{format_size(box.width, box.height)}, from {box.x}, {box.y}" if box else "",
            "Device": "" if self.editor.is_browser_guest else engine.info.device_name,
        }
        for name, value in properties.items():
            if value:
                imgui.text_disabled(name)
                imgui.same_line(self.ui.px(LABEL_COLUMN_WIDTH))
                widgets.paragraph(self.ui, value)

    def _apply_metadata(self) -> None:
        """Store the fields that were edited. The others keep their exact original values."""
        document = self.editor.tab.document
        initial_name, initial_author, initial_comments = self._initial_texts
        name = document.metadata.name
        author = document.metadata.author
        comments = document.metadata.comments
        if self._name != initial_name:
            name = self._name.strip()
        if self._author != initial_author:
            author = self._author.strip()
        if self._comments != initial_comments:
            comments = tuple(_COMMENT_PREFIX.sub("", self._comments).rstrip().splitlines())
        document.set_metadata(Metadata(name, author, comments))


def _to_editable_text(text: str) -> str:
    """Replace what an imgui text field cannot hold: lone surrogates, and NUL, which ends it."""
    return text.encode(errors="replace").decode().replace("\0", " ")


class ShareForm(Form[Share]):
    """The form that starts hosting a board or a duel: a name, a port, and who can connect."""

    width = 500

    def set_up(self) -> None:
        self._name = self.editor.settings.name
        self._port_text = ""
        self._listen_choice = _LISTEN_CHOICES[0]

    def draw(self) -> None:
        self._name = self.text_field("Your name", self._name, "Host")
        self._port_text = self.text_field("Port", self._port_text, "Any free port")
        imgui.spacing()
        imgui.text("Who can connect?")
        for choice in _LISTEN_CHOICES:
            label = choice.short_label if self.ui.is_narrow else choice.label
            if imgui.radio_button(label, choice == self._listen_choice):
                self._listen_choice = choice
        config = self.validate(self._parse_listen_config, lambda _: self._listen_choice.explanation)
        self.draw_submit_and_cancel("Share", config, self._share)

    def _parse_listen_config(self) -> ListenConfig:
        """Check the fields, and return the address and port to listen on."""
        validate_name(self._name, "")
        port = parse_whole_number(self._port_text.strip() or "0", minimum=0)
        return ListenConfig(self._listen_choice.address, port)

    def _share(self, config: ListenConfig) -> None:
        """Start hosting the board or the duel, at the address and port in `config`."""
        sharing.share(self.editor, config, self._name, duel=self.dialog.duel)


class JoinForm(Form[Join]):
    """The form that joins a host as a guest: an invitation and a name."""

    width = 600

    def set_up(self) -> None:
        self._invitation = ""
        self._name = self.editor.settings.name

    def draw(self) -> None:
        self._invitation = self.text_field("Invitation", self._invitation, "Paste it here")
        self._name = self.text_field("Your name", self._name, "Guest")
        address = self.validate(
            self._parse_host_address,
            lambda address: f"The host is at {address}." if address else "",
        )
        self.draw_submit_and_cancel(
            "Join",
            address or None,
            lambda _: sharing.join(self.editor, self._invitation, self._name),
        )

    def _parse_host_address(self) -> str:
        """Check both fields, and return the invitation's address and port, or "" if it is blank."""
        validate_name(self._name, "")
        return (
            parse_invitation(self._invitation).address_and_port if self._invitation.strip() else ""
        )


# The dialog that edits a theme (a colour scheme), previews it on the cells, and saves it.

_SWATCH_SPACING = 2, 7  # The x and y gaps between colour swatches, in logical pixels.
# The tooltips of the swatches, by the label of their row.
_SWATCH_TOOLTIPS = {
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
        """Draw the rows for colours that depend on earlier generations. Return the new theme.

        A theme either colours live cells by their age and dead cells by a fading trail, or else
        tints the areas that are changing when zoomed out.
        """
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
        """Draw a row of swatches, and return the new colours.

        If `resizable`, the row has buttons to add a swatch and to remove one.
        """
        self.draw_label(label)
        imgui.push_id(label)
        flags = imgui.ColorEditFlags_.no_inputs | imgui.ColorEditFlags_.no_tooltip
        button_size = imgui.get_frame_height(), imgui.get_frame_height()
        edited = []
        with widgets.item_spacing(self.ui, *_SWATCH_SPACING):
            for index, colour in enumerate(colours):
                channels = (hex_to_rgb(colour) / 255).tolist()
                _, channels = imgui.color_edit3(f"##{label} {index}", channels, flags)
                widgets.tooltip(self.ui, _SWATCH_TOOLTIPS.get(label, label))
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
        """Return the edited theme with the typed name, checked as a theme file would be."""
        name = normalise_theme_name(self._name)
        return parse_theme(theme_to_toml(self._theme).encode(), "this theme", name)

    def _describe_saving(self, theme: Theme) -> str:
        """Return a note of where the saved theme will be listed, and whether it replaces one."""
        text = f"The theme will be under View > Theme, and available as --theme {theme.name}."
        if theme.name in self._user_themes:
            text += " It replaces your theme of that name."
        return text

    def _save(self, theme: Theme) -> None:
        view.save_theme(self.editor, theme)
