"""The participants in a shared board or a duel: the list of them, and their pointers.

A *host* shares its board, or a *duel* (a two-player game), over the network. *Guests* join with its
*invitation*, which is a URL. A *card* is a small box that floats over the *canvas*, the area that
shows the cells. A *watcher* is a guest who can look, but cannot change or run the board.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

from imgui_bundle import imgui

from glife.editor.commands import sharing
from glife.editor.participants import Participants
from glife.sharing.protocol import HOST_ID, Person
from glife.sharing.server import Server
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.style import pack_colour
from glife.ui.text import sanitise

# The colours of people's pointers and dots, indexed by `Person.id` modulo their count.
_PERSON_COLOURS = (
    pack_colour("#ff7a90"),
    pack_colour("#5fd38d"),
    pack_colour("#ffc145"),
    pack_colour("#b594ff"),
    pack_colour("#4fd0e0"),
    pack_colour("#ff9a52"),
    pack_colour("#c3e05a"),
    pack_colour("#f590e0"),
)
_NAME_TAG_TEXT_COLOUR = pack_colour("#14161c")
_MAX_VISIBLE_ROWS = 8  # A longer list of people scrolls.
_CARD_WIDTH = 250  # Logical pixels.


class _RowButton(NamedTuple):
    """An icon button at the right of a person's row."""

    icon: str  # The icon's name.
    tooltip: str
    checked: bool  # Whether the button is drawn as turned on.
    on_click: Callable[[], object]


def draw_people_card(ui: UiContext) -> None:
    """Draw the People card at the top right of the canvas, if it is open."""
    participants = ui.editor.participants
    if participants and participants.panel_open:
        with widgets.card(ui, "people", align_x=1):
            widgets.heading(ui, "People", "people")
            draw_people_list(ui, participants, ui.px(_CARD_WIDTH))


def draw_people_list(ui: UiContext, participants: Participants, width: float) -> None:
    """Draw a row for each person, and for the host a button that copies the invitation."""
    people = participants.endpoint.people
    rows = min(len(people), _MAX_VISIBLE_ROWS)
    imgui.begin_child("list", (width, rows * imgui.get_frame_height_with_spacing() - ui.px(4)))
    for person in people:
        _draw_person_row(ui, participants, person)
    imgui.end_child()
    if participants.invitation:
        widgets.action_text_button(ui, "copy-invitation", "Copy the Invitation", width)


def _draw_person_row(ui: UiContext, participants: Participants, person: Person) -> None:
    """Draw a dot in the person's colour, their name and status, and the buttons that apply."""
    buttons = _list_row_buttons(ui, participants, person)
    draw_list = imgui.get_window_draw_list()
    x, y = imgui.get_cursor_screen_pos()
    height = imgui.get_frame_height()
    text_width = imgui.get_content_region_avail().x - height * len(buttons)
    name = sanitise(person.name)
    text_top = y + ui.px(5)
    status_left = x + ui.px(25) + imgui.calc_text_size(name).x
    status = _describe_status(participants, person)
    draw_list.add_circle_filled((x + ui.px(6), y + height / 2), ui.px(5), _person_colour(person))
    draw_list.push_clip_rect((x, y), (x + text_width, y + height), True)
    draw_list.add_text((x + ui.px(18), text_top), ui.colours.text, name)
    draw_list.add_text((status_left, text_top), ui.colours.dim_text, status)
    draw_list.pop_clip_rect()
    imgui.dummy((text_width, height))
    for icon, tooltip, checked, on_click in buttons:
        imgui.same_line(0, 0)
        widget_id = f"{icon} {person.id}"
        if widgets.icon_button(ui, widget_id, icon, tooltip, checked=checked, side=height):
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


def _person_colour(person: Person) -> int:
    return _PERSON_COLOURS[person.id % len(_PERSON_COLOURS)]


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
    colour = _person_colour(person)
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
