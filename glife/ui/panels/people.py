"""The participants in a shared board or a duel: the list of them, their chat and their pointers.

A *host* shares its board, or a *duel* (a two-player game), over the network. *Guests* join with its
*invitation*, which is a URL. A *card* is a small box that floats over the *canvas*, the area that
shows the cells. A *watcher* is a guest who can look, but cannot change or run the board.
"""

import functools
import math
import weakref
from collections.abc import Callable
from typing import NamedTuple

from imgui_bundle import imgui

from glife.core import Rect
from glife.editor.commands import sharing
from glife.editor.participants import Participants
from glife.sharing.protocol import HOST_ID, Person
from glife.sharing.server import Server
from glife.ui import popups, widgets
from glife.ui.context import UiContext
from glife.ui.panels.chat import ChatBox
from glife.ui.style import ITEM_GAP, pack_colour, person_colour
from glife.ui.text import sanitise

_NAME_TAG_TEXT_COLOUR = pack_colour("#14161c")
_MAX_VISIBLE_ROWS = 8  # A longer list of people scrolls.
_MAX_LIST_FRACTION = 0.55  # The part of the panel's height that the list may take from the chat.

# Sizes are in logical pixels.
_CARD_WIDTH = 250
_CARD_PADDING = 5  # Under the card's last widget.
_CHAT_HEIGHT = 170  # With its field, once anything has been said.
_MIN_CHAT_LINES_HEIGHT = 30
_PERSON_MENU_WIDTH = 240


class _RowButton(NamedTuple):
    """An icon button at the right of a person's row."""

    icon: str  # The icon's name.
    tooltip: str
    checked: bool  # Whether the button is drawn as turned on.
    on_click: Callable[[], object]


class PeoplePanel:
    """The list of people and the chat: a card, or in the compact layout a panel of the sidebar."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._chat = ChatBox(ui)
        self._seen_participants: weakref.WeakSet[Participants] = weakref.WeakSet()

    @property
    def is_open(self) -> bool:
        """Whether there are participants, and their panel is to be shown."""
        participants = self._ui.editor.participants
        return bool(participants and participants.panel_open)

    def start_closed_if_compact(self) -> None:
        """Close a guest's panel when the layout is first compact, since it takes half the frame.

        That need not be on joining, since a page may report its size later.
        """
        participants = self._ui.editor.participants
        if participants and self._ui.is_compact and participants not in self._seen_participants:
            self._seen_participants.add(participants)
            if not participants.invitation:
                participants.panel_open = False

    def draw_card(self) -> None:
        """Draw the card at the top right of the canvas, if it is open."""
        ui = self._ui
        participants = ui.editor.participants
        if not (participants and participants.panel_open):
            return
        width = ui.px(_CARD_WIDTH)
        bottom = ui.minimap.y if ui.minimap else ui.card_area.bottom
        max_height = bottom - ui.card_area.y - ui.px(2 * widgets.CANVAS_MARGIN + _CARD_PADDING)
        with widgets.card(ui, "people", align_x=1):
            widgets.heading(ui, "People", "people")
            max_chat_height = ui.px(_CHAT_HEIGHT if participants.endpoint.chat.lines else 0)
            self._draw_contents(participants, width, max_height, max_chat_height)

    def draw_in_sidebar(self, rect: Rect) -> None:
        """Draw the panel in this rectangle."""
        ui = self._ui
        participants = ui.editor.participants
        assert participants is not None
        with widgets.panel(ui, "people panel", rect, widgets.SIDEBAR_PADDING):
            widgets.heading(ui, "People", "people")
            bottom = rect.height - ui.px(widgets.SIDEBAR_PADDING[1])
            self._draw_contents(participants, imgui.get_content_region_avail().x, bottom, bottom)

    def _draw_contents(
        self, participants: Participants, width: float, bottom: float, max_chat_height: float
    ) -> None:
        """Draw the list and the chat, sharing the height from the cursor down to `bottom`."""
        ui = self._ui
        min_chat_height = ui.px(_MIN_CHAT_LINES_HEIGHT) + imgui.get_frame_height_with_spacing()
        room = bottom - imgui.get_cursor_pos_y()
        list_room = min(room - min_chat_height, room * _MAX_LIST_FRACTION)
        if list_room >= imgui.get_frame_height():  # An on-screen keyboard may leave too little.
            draw_people_list(ui, participants, width, list_room)
        room = bottom - imgui.get_cursor_pos_y()
        self._chat.draw(participants, width, min(room, max(max_chat_height, min_chat_height)))


def draw_people_list(
    ui: UiContext, participants: Participants, width: float, max_height: float = math.inf
) -> None:
    """Draw a row for each person, and for the host the buttons that copy the invitation."""
    people = participants.endpoint.people
    pitch = imgui.get_frame_height_with_spacing()
    has_buttons = bool(participants.invitation) and max_height >= 2 * pitch
    height = min(len(people), _MAX_VISIBLE_ROWS) * pitch - ui.px(4)
    imgui.begin_child("list", (width, min(height, max_height - has_buttons * pitch)))
    for person in people:
        _draw_person_row(ui, participants, person)
    imgui.end_child()
    if has_buttons:
        half = (width - ui.px(ITEM_GAP)) / 2
        widgets.action_text_button(ui, "copy-invitation", "Copy Invitation", half)
        widgets.tooltip(ui, "For a guest who has glife, and runs glife join")
        imgui.same_line()
        widgets.action_text_button(ui, "copy-link", "Copy Web Link", half)
        widgets.tooltip(ui, "For a guest who installs nothing, and opens it in a browser")


def _draw_person_row(ui: UiContext, participants: Participants, person: Person) -> None:
    """Draw a dot in the person's colour, their name and status, and the buttons that apply."""
    buttons = _list_row_buttons(ui, participants, person)
    button_count = min(len(buttons), 1) if ui.is_compact else len(buttons)
    draw_list = imgui.get_window_draw_list()
    x, y = imgui.get_cursor_screen_pos()
    height = imgui.get_frame_height()
    text_width = imgui.get_content_region_avail().x - height * button_count
    name = sanitise(person.name)
    text_top = y + imgui.get_style().frame_padding.y
    status_left = x + ui.px(25) + imgui.calc_text_size(name).x
    status = _describe_status(participants, person)
    draw_list.add_circle_filled((x + ui.px(6), y + height / 2), ui.px(5), person_colour(person.id))
    draw_list.push_clip_rect((x, y), (x + text_width, y + height), True)
    draw_list.add_text((x + ui.px(18), text_top), ui.colours.text, name)
    draw_list.add_text((status_left, text_top), ui.colours.dim_text, status)
    draw_list.pop_clip_rect()
    imgui.dummy((text_width, height))
    if ui.is_compact and buttons:
        _draw_person_menu(ui, person, buttons)
        return
    for icon, tooltip, checked, on_click in buttons:
        imgui.same_line(0, 0)
        widget_id = f"{icon} {person.id}"
        if widgets.icon_button(ui, widget_id, icon, tooltip, checked=checked, side=height):
            ui.scheduler.defer(on_click)


def _draw_person_menu(ui: UiContext, person: Person, buttons: list[_RowButton]) -> None:
    """Draw a button that lists a row's buttons by name, since a touch screen shows no tooltips."""
    popup_id = f"menu of person {person.id}"
    imgui.same_line(0, 0)
    if widgets.icon_button(ui, f"more {person.id}", "more", "More", side=imgui.get_frame_height()):
        imgui.open_popup(popup_id)
    right, bottom = imgui.get_item_rect_max()
    corner = right - ui.px(_PERSON_MENU_WIDTH), bottom
    with popups.compact_popup(ui, popup_id, corner, _PERSON_MENU_WIDTH) as is_open:
        for icon, title, checked, on_click in buttons if is_open else ():
            if popups.popup_row(ui, title, icon=icon, checked=checked):
                ui.scheduler.defer(on_click)


def _list_row_buttons(
    ui: UiContext, participants: Participants, person: Person
) -> list[_RowButton]:
    """Return the buttons for a person's row, which are none for this user's own.

    Anyone can follow another person's view. The host can also make a guest a watcher, or remove the
    guest.
    """
    endpoint = participants.endpoint
    if person.id == endpoint.own_id:
        return []
    buttons = []
    if not endpoint.is_duel:
        is_followed = participants.followed_person == person.id
        follow = functools.partial(participants.follow, None if is_followed else person.id)
        buttons.append(_RowButton("follow", "Follow their view", is_followed, follow))
    if isinstance(endpoint, Server):
        toggle = functools.partial(endpoint.set_read_only, person.id, not person.is_watcher)
        remove = functools.partial(sharing.ask_to_remove, ui.editor, endpoint, person)
        buttons.append(_RowButton("watcher", "Let them only watch", person.is_watcher, toggle))
        buttons.append(_RowButton("remove", "Remove them", False, remove))
    return buttons


def _describe_status(participants: Participants, person: Person) -> str:
    """Return the words that follow a person's name, such as "you, watching" for a watcher."""
    is_me = person.id == participants.endpoint.own_id
    statuses = {
        "you": is_me,
        "host": person.id == HOST_ID and not is_me,
        "watching": person.is_watcher,
        "away": person.is_disconnected,
    }
    return ", ".join(word for word, applies in statuses.items() if applies)


def draw_pointers(ui: UiContext) -> None:
    """Draw the other people's mouse pointers over the cells, each with a name tag."""
    participants = ui.editor.participants
    if not participants:
        return
    endpoint = participants.endpoint
    canvas = ui.canvas
    draw_list = imgui.get_background_draw_list()
    draw_list.push_clip_rect(canvas[:2], (canvas.right, canvas.bottom))
    for person in endpoint.people:
        presence = endpoint.presences.get(person.id)
        if (
            person.id == endpoint.own_id
            or person.is_disconnected
            or not (presence and presence.pointer)
        ):
            continue
        x, y = ui.editor.tab.viewport.camera.pixel_at(*presence.pointer, canvas[2:])
        if 0 <= x < canvas.width and 0 <= y < canvas.height:
            _draw_pointer(ui, person, canvas.x + x, canvas.y + y)
    draw_list.pop_clip_rect()


def _draw_pointer(ui: UiContext, person: Person, x: float, y: float) -> None:
    """Draw a person's arrow and name tag, with the tip at (x, y) in the window's pixels."""
    px = ui.px
    draw_list = imgui.get_background_draw_list()
    colour = person_colour(person.id)
    arrow = (x, y), (x + px(13), y + px(11)), (x + px(2), y + px(17))
    draw_list.add_triangle_filled(*arrow, colour)
    draw_list.add_triangle(*arrow, _NAME_TAG_TEXT_COLOUR)

    name = sanitise(person.name)
    name_width, name_height = imgui.calc_text_size(name)
    tag_left = round(x + px(11))
    tag_top = round(y + px(16))
    tag_bottom_right = tag_left + name_width + px(12), tag_top + name_height + px(4)
    draw_list.add_rect_filled((tag_left, tag_top), tag_bottom_right, colour, rounding=px(5))
    draw_list.add_text((tag_left + px(6), tag_top + px(2)), _NAME_TAG_TEXT_COLOUR, name)
