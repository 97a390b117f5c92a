"""The smaller dialogs: questions, one-field prompts, About, sharing, the theme mixer and help."""

import functools
import re
from dataclasses import replace

from imgui_bundle import imgui

from glife.core import Label, rule_string
from glife.core.limits import parse_whole, require_coordinates
from glife.editor.appearance import normalise_theme_name
from glife.editor.commands import sharing, view
from glife.editor.dialogs import (
    AboutPattern,
    GoToCell,
    GoToGeneration,
    Help,
    Join,
    MixTheme,
    NameBookmark,
    NameLabel,
    Question,
    Share,
    do_nothing,
)
from glife.render import THEMES, Camera, Theme
from glife.render.themes import MOST_STOPS, hex_of, own_themes, parse_theme, rgb, theme_text
from glife.sharing.invitations import EVERYWHERE, LOOPBACK, checked_name, parse_invitation
from glife.sharing.server import Door
from glife.system import InputError
from glife.ui.dialogs.base import Form
from glife.ui.keys import KEYS, shortcut

_LONG_ANSWERS = 24  # Letters on all the buttons.

_REACHES = {
    "This computer only": (LOOPBACK, "Others can still come in through an SSH tunnel."),
    "Anyone on the network who has the invitation": (
        EVERYWHERE,
        "It is encrypted. Whoever has the invitation can join.",
    ),
}

_TIPS = {
    "Cells": "From the faintest, as seen from afar, to a live cell",
    "Changing": "The same, for what is changing in a far view",
    "Ages": "From newborn to old",
    "Trail": "From the faintest to the freshest",
    "Accent": "Selections, borders and controls",
}

_MOUSE = {
    "Left drag": "Use the Tool",
    "Right drag": "Pan",
    "Right click": "Menu",
    "Wheel": "Zoom",
    "Shift+click": "Paste Again",
    "Drop a file": "Open It",
}
# Families of keys take one line each.
_FAMILIES = {
    "zoom-1": ("1 2 4 8 6 3", "1 to 32 Pixels a Cell"),
    "pan-left": ("Arrows", "Pan"),
    "nudge-left": ("Shift+arrows", "Nudge the Selection"),
}
_COLUMNS = [["Mouse", "Time", "Finding"], ["View", "Files"], ["Editing", "Engineering"]]
_LIFE = (
    "Each cell has eight neighbours, and all cells change at once. A dead cell with exactly three "
    "live neighbours is born. A live cell with two or three lives on; with fewer or more, it dies. "
    "That is Life, B3/S23. Press D to see it at work."
)


class QuestionForm(Form[Question]):
    def set_up(self) -> None:
        if len("".join(self.dialog.answers)) > _LONG_ANSWERS:
            self.width = 540

    def draw(self) -> None:
        self.ui.note(self.dialog.text, self.ui.colours.text)
        if self.dialog.detail:
            self.ui.note(self.dialog.detail)
        self.buttons(self.dialog.answers)


class GenerationForm(Form[GoToGeneration]):
    def set_up(self) -> None:
        self._text = str(self.editor.tab.engine.generation)

    def draw(self) -> None:
        self._text = self.field("Generation", self._text)
        generation = self.checked(
            self._read, lambda _: "2^30 or 1e9 will do. +100 or -100 counts from this one."
        )
        self.confirm("Go", generation, self.editor.tab.session.go_to)

    def _read(self) -> int:
        generation, start = parse_whole(self._text), self.editor.tab.document.timeline.start
        if self._text.strip()[0] in "+-":
            generation += self.editor.tab.engine.generation
        if generation < start:
            raise InputError(f"this pattern starts at generation {start:,}")
        return generation


class CellForm(Form[GoToCell]):
    def set_up(self) -> None:
        camera = self.editor.tab.viewport.target
        self._x, self._y = str(int(camera.x)), str(int(camera.y))

    def draw(self) -> None:
        self._x, self._y = self.field("x", self._x), self.field("y", self._y)
        camera = self.checked(self._read, lambda _: "x grows to the right, and y downwards.")
        self.confirm("Go", camera, self.editor.tab.viewport.ease_to)

    def _read(self) -> Camera:
        x, y = parse_whole(self._x), parse_whole(self._y)
        require_coordinates(x, y)
        return Camera(x + 0.5, y + 0.5, self.editor.tab.viewport.target.zoom)


class BookmarkForm(Form[NameBookmark]):
    def set_up(self) -> None:
        self._name = f"View {len(self.editor.tab.bookmarks.all) + 1}"

    def draw(self) -> None:
        self._name = self.field("Name", self._name)
        self.ui.note("It will be under View > Bookmarks.")
        add = functools.partial(
            self.editor.tab.bookmarks.add, camera=self.editor.tab.viewport.target
        )
        self.confirm("Add", self._name.strip() or None, add)


class LabelForm(Form[NameLabel]):
    def set_up(self) -> None:
        self._text = ""

    def draw(self) -> None:
        self._text, (x, y) = self.field("Text", self._text), self.dialog.cell
        self.ui.note(f"It is pinned to the cell {x}, {y}, and kept with the keyframes.")
        add = functools.partial(self.ui.storyboard.add_label, cell=(x, y))
        self.confirm("Add", self._text.strip() or None, add)


class AboutForm(Form[AboutPattern]):
    width = 680

    def set_up(self) -> None:
        label = self.editor.tab.document.metadata
        # imgui takes only text that UTF-8 can hold, and ends it at a NUL.
        self._first = [
            text.encode(errors="replace").decode().replace("\0", " ")
            for text in (label.name, label.author, "\n".join(label.comments))
        ]
        self._name, self._author, self._comments = self._first

    def draw(self) -> None:
        ui, document, engine = self.ui, self.editor.tab.document, self.editor.tab.engine
        self._name = self.field("Name", self._name)
        self._author = self.field("Author", self._author)
        self.label("Comments")
        _, self._comments = imgui.input_text_multiline(
            "##Comments",
            self._comments,
            (-imgui.FLT_MIN, ui.px(190)),
            imgui.InputTextFlags_.word_wrap,
        )
        in_the_comments, box = imgui.is_item_active(), engine.bounds
        facts = {
            "File": str(document.path or ""),
            "Rule": rule_string(engine.rule, engine.topology),
            "Bounds": f"{box.width:,} \xd7 {box.height:,}, from {box.x}, {box.y}" if box else "",
            "Device": engine.info.device_name,
        }
        for name, value in facts.items():
            if value:
                imgui.text_disabled(name)
                imgui.same_line(ui.px(112))
                ui.note(value)
        self.buttons({"OK": self._describe, "Cancel": do_nothing}, enter=not in_the_comments)

    def _describe(self) -> None:
        """What was not touched stays exactly as it was."""
        old, texts = self.editor.tab.document.metadata, (self._name, self._author, self._comments)
        name, author, comments = (
            new != first for new, first in zip(texts, self._first, strict=True)
        )
        self.editor.tab.document.set_metadata(
            Label(
                self._name.strip() if name else old.name,
                self._author.strip() if author else old.author,
                tuple(re.sub("(?m)^#[CD]( |$)", "", self._comments).rstrip().splitlines())
                if comments
                else old.comments,
            )
        )


class ShareForm(Form[Share]):
    width = 500

    def set_up(self) -> None:
        self._name, self._port, self._reach = self.editor.settings.name, "", next(iter(_REACHES))

    def draw(self) -> None:
        self._name = self.field("Your name", self._name, "Host")
        self._port = self.field("Port", self._port, "Any free one")
        imgui.spacing()
        imgui.text("Who may reach it?")
        for reach in _REACHES:
            if imgui.radio_button(reach, reach == self._reach):
                self._reach = reach
        door = self.checked(self._read, lambda _: _REACHES[self._reach][1])
        self.confirm(
            "Share",
            door,
            lambda door: sharing.share(self.editor, door, self._name, duel=self.dialog.duel),
        )

    def _read(self) -> Door:
        checked_name(self._name, "")
        return Door(_REACHES[self._reach][0], parse_whole(self._port.strip() or "0", least=0))


class JoinForm(Form[Join]):
    width = 600

    def set_up(self) -> None:
        self._invitation, self._name = "", self.editor.settings.name

    def draw(self) -> None:
        self._invitation = self.field("Invitation", self._invitation, "Paste it here")
        self._name = self.field("Your name", self._name, "Guest")
        place = self.checked(self._read, lambda place: place and f"This is at {place}.")
        self.confirm(
            "Join",
            place or None,
            lambda _: sharing.join(self.editor, self._invitation, self._name),
        )

    def _read(self) -> str:
        checked_name(self._name, "")
        return parse_invitation(self._invitation).place if self._invitation.strip() else ""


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
            imgui.StyleVar_.item_spacing, imgui.ImVec2(self.ui.px(2), self.ui.px(7))
        )
        flags, mixed = imgui.ColorEditFlags_.no_inputs | imgui.ColorEditFlags_.no_tooltip, []
        for number, colour in enumerate(colours):
            _, channels = imgui.color_edit3(
                f"##{label} {number}", (rgb(colour) / 255).tolist(), flags
            )
            self.ui.tip(_TIPS.get(label, label))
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
        return parse_theme(
            theme_text(self._theme).encode(), "this theme", normalise_theme_name(self._name)
        )

    def _remark(self, theme: Theme) -> str:
        replaces = " It replaces the one of that name." * (theme.name in self._own)
        return f"It will be under View > Theme, and --theme {theme.name} will find it.{replaces}"

    def _save(self, theme: Theme) -> None:
        view.save_theme(self.editor, theme)


class HelpForm(Form[Help]):
    width = 850

    def draw(self) -> None:
        ui = self.ui
        ui.note(_LIFE, ui.colours.text)
        if imgui.begin_table("keys", len(_COLUMNS), imgui.TableFlags_.sizing_stretch_same):
            for groups in _COLUMNS:
                imgui.table_next_column()
                imgui.push_style_var(imgui.StyleVar_.item_spacing, imgui.ImVec2(0, ui.px(4)))
                for group in groups:
                    with ui.bold():
                        imgui.text(group)
                    for key, meaning in self._lines(group).items():
                        imgui.text_colored(
                            imgui.color_convert_u32_to_float4(ui.colours.accent), key
                        )
                        imgui.same_line(ui.px(98))
                        imgui.text(meaning)
                    imgui.dummy((0, ui.px(6)))
                imgui.pop_style_var()
            imgui.end_table()
        self.buttons({"Close": do_nothing})

    def _lines(self, group: str) -> dict[str, str]:
        if group == "Mouse":
            return _MOUSE
        lines = []
        for name in KEYS[group]:
            if name in _FAMILIES:
                lines.append(_FAMILIES[name])
            elif not (name[-1].isdigit() or name.startswith(("pan-", "nudge-"))):
                label = "Run or Pause" if name == "run" else self.ui.actions.table[name].label
                lines.append((shortcut(name), label.rstrip(".").removeprefix("Draw with the ")))
        return dict(lines)
