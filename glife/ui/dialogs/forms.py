"""The smaller dialogs: questions, prompts for a number or a name, About, Share and Join."""

import functools
import re
from typing import NamedTuple

from imgui_bundle import imgui

from glife.core import Metadata, rule_string
from glife.core.limits import parse_whole_number, require_coordinates
from glife.editor.commands import sharing
from glife.editor.dialogs import (
    AboutPattern,
    GoToCell,
    GoToGeneration,
    Join,
    NameBookmark,
    NameLabel,
    Question,
    Share,
    do_nothing,
)
from glife.render import Camera
from glife.sharing.invitations import ALL_INTERFACES, LOOPBACK, parse_invitation, validate_name
from glife.sharing.server import ListenConfig
from glife.system import InputError
from glife.ui import widgets
from glife.ui.dialogs.base import LABEL_COLUMN_WIDTH, Form
from glife.ui.text import format_size

_MAX_NARROW_ANSWERS_LENGTH = 24  # A question whose buttons have more letters gets a wider box.
_WIDE_QUESTION_WIDTH = 540  # Logical pixels.
_COMMENTS_HEIGHT = 190  # Logical pixels.
_COMMENT_PREFIX = re.compile("^#[CD]( |$)", re.MULTILINE)  # As on lines pasted from a pattern file.


class _ListenChoice(NamedTuple):
    """One of the Share dialog's choices of who can connect."""

    label: str
    address: str  # The address to listen on.
    explanation: str


_LISTEN_CHOICES = (
    _ListenChoice(
        "This computer only",
        LOOPBACK,
        "Guests on other computers can still connect through an SSH tunnel.",
    ),
    _ListenChoice(
        "Anyone on the network who has the invitation",
        ALL_INTERFACES,
        "The connection is encrypted. Anyone who has the invitation can join.",
    ),
)


class QuestionForm(Form[Question]):
    """A question, with a button for each answer."""

    def set_up(self) -> None:
        if len("".join(self.dialog.answers)) > _MAX_NARROW_ANSWERS_LENGTH:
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


class BookmarkForm(Form[NameBookmark]):
    """A prompt for the name of a bookmark of the present view."""

    def set_up(self) -> None:
        self._name = f"View {len(self.editor.tab.bookmarks.all) + 1}"

    def draw(self) -> None:
        tab = self.editor.tab
        self._name = self.text_field("Name", self._name)
        widgets.paragraph(self.ui, "The bookmark will be under View > Bookmarks.")
        add = functools.partial(tab.bookmarks.add, camera=tab.viewport.target)
        self.draw_submit_and_cancel("Add", self._name.strip() or None, add)


class LabelForm(Form[NameLabel]):
    """A prompt for the text of a label that points at a cell."""

    def set_up(self) -> None:
        self._text = ""

    def draw(self) -> None:
        x, y = self.dialog.cell
        self._text = self.text_field("Text", self._text)
        widgets.paragraph(
            self.ui, f"The label is pinned to the cell {x}, {y}, and saved with the keyframes."
        )
        add = functools.partial(self.ui.storyboard.add_label, cell=(x, y))
        self.draw_submit_and_cancel("Add", self._text.strip() or None, add)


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
        """List the file, the rule, the bounding box and the device, which cannot be edited here."""
        engine = self.editor.tab.engine
        box = engine.bounds
        properties = {
            "File": str(self.editor.tab.document.path or ""),
            "Rule": rule_string(engine.rule, engine.topology),
            "Bounds": f"{format_size(box.width, box.height)}, from {box.x}, {box.y}" if box else "",
            "Device": engine.info.device_name,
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
            if imgui.radio_button(choice.label, choice == self._listen_choice):
                self._listen_choice = choice
        config = self.validate(self._parse_listen_config, lambda _: self._listen_choice.explanation)
        self.draw_submit_and_cancel("Share", config, self._share)

    def _parse_listen_config(self) -> ListenConfig:
        validate_name(self._name, "")
        port = parse_whole_number(self._port_text.strip() or "0", minimum=0)
        return ListenConfig(self._listen_choice.address, port)

    def _share(self, config: ListenConfig) -> None:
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
