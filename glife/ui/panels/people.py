"""The people at a shared board or a duel: the list of them, and their pointers over the cells."""

import functools

from imgui_bundle import imgui

from glife.editor.commands import sharing
from glife.editor.participants import Participants
from glife.sharing.protocol import HOST, Person
from glife.sharing.server import Server
from glife.ui.context import UiContext
from glife.ui.style import packed
from glife.ui.text import plain

_COLOURS = "#ff7a90", "#5fd38d", "#ffc145", "#b594ff", "#4fd0e0", "#ff9a52", "#c3e05a", "#f590e0"
_MOST_ROWS = 8

_ON_A_TAG = packed("#14161c")
_WIDTH = 250


def list_people(ui: UiContext, participants: Participants, width: float) -> None:
    people, row = participants.endpoint.people, imgui.get_frame_height_with_spacing()
    imgui.begin_child("list", (width, row * min(len(people), _MOST_ROWS) - ui.px(4)))
    for person in people:
        _row(ui, participants, person)
    imgui.end_child()
    if participants.invitation:
        ui.text_button("copy-invitation", "Copy the Invitation", width)


def _row(ui: UiContext, participants: Participants, person: Person) -> None:
    wire, number, side = participants.endpoint, person.number, imgui.get_frame_height()
    buttons = []
    if number != wire.me and not wire.duel:
        following = participants.followed_person == number
        follow = functools.partial(participants.follow, None if following else number)
        buttons.append(("follow", "Follow their view", following, follow))
    if number != wire.me and isinstance(wire, Server):
        switch = functools.partial(wire.set_watcher, number, not person.watcher)
        remove = functools.partial(sharing.ask_to_remove, ui.editor, wire, person)
        buttons.append(("watcher", "Let them only watch", person.watcher, switch))
        buttons.append(("remove", "Remove them", False, remove))

    (x, y), ink = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
    room = imgui.get_content_region_avail().x - side * len(buttons)
    facts = {"you": number == wire.me, "host": number == HOST != wire.me}
    facts |= {"watching": person.watcher, "away": person.away}
    name, top = plain(person.name), y + ui.px(5)
    ink.add_circle_filled((x + ui.px(6), y + side / 2), ui.px(5), colour_of(person))
    ink.push_clip_rect((x, y), (x + room, y + side), True)
    ink.add_text((x + ui.px(18), top), ui.colours.text, name)
    after = x + ui.px(25) + imgui.calc_text_size(name).x
    ink.add_text((after, top), ui.colours.dim, ", ".join(word for word in facts if facts[word]))
    ink.pop_clip_rect()
    imgui.dummy((room, side))
    for icon, tip, on, callback in buttons:
        imgui.same_line(0, 0)
        if ui.icon_button(f"{icon} {number}", icon, tip, on=on, side=side):
            ui.defer(callback)


def colour_of(person: Person) -> int:
    return packed(_COLOURS[person.number % len(_COLOURS)])


def draw_pointers(ui: UiContext) -> None:
    if not (participants := ui.editor.participants):
        return
    wire, canvas, px = participants.endpoint, ui.canvas, ui.px
    ink = imgui.get_background_draw_list()
    ink.push_clip_rect(canvas[:2], (canvas.right, canvas.bottom))
    for person in wire.people:
        look = wire.looks.get(person.number)
        if person.number == wire.me or person.away or not (look and look.pointer):
            continue
        x, y = ui.editor.tab.viewport.camera.pixel_at(*look.pointer, canvas[2:])
        if not (0 <= x < canvas.width and 0 <= y < canvas.height):
            continue
        x, y, colour, name = canvas.x + x, canvas.y + y, colour_of(person), plain(person.name)
        arrow = (x, y), (x + px(13), y + px(11)), (x + px(2), y + px(17))
        ink.add_triangle_filled(*arrow, colour)
        ink.add_triangle(*arrow, _ON_A_TAG)
        (width, height), left, top = (
            imgui.calc_text_size(name),
            round(x + px(11)),
            round(y + px(16)),
        )
        corner = left + width + px(12), top + height + px(4)
        ink.add_rect_filled((left, top), corner, colour, px(5))
        ink.add_text((left + px(6), top + px(2)), _ON_A_TAG, name)
    ink.pop_clip_rect()


def draw_people(ui: UiContext) -> None:
    participants = ui.editor.participants
    if not (participants and participants.panel_open):
        return
    with ui.card("people", 1):
        ui.heading("People", "people")
        list_people(ui, participants, ui.px(_WIDTH))
