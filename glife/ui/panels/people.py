"""The people at a shared board or a duel: the list of them, and their pointers over the cells."""

import functools

from imgui_bundle import imgui

from glife.editor.commands import sharing
from glife.editor.participants import Company
from glife.sharing.protocol import HOST, Person
from glife.sharing.server import Server
from glife.ui.context import Kit
from glife.ui.style import packed
from glife.ui.text import plain

_COLOURS = "#ff7a90", "#5fd38d", "#ffc145", "#b594ff", "#4fd0e0", "#ff9a52", "#c3e05a", "#f590e0"
_MOST_ROWS = 8

_ON_A_TAG = packed("#14161c")
_WIDTH = 250


def list_people(kit: Kit, company: Company, width: float) -> None:
    people, row = company.wire.people, imgui.get_frame_height_with_spacing()
    imgui.begin_child("list", (width, row * min(len(people), _MOST_ROWS) - kit.px(4)))
    for person in people:
        _row(kit, company, person)
    imgui.end_child()
    if company.invitation:
        kit.text_button("copy-invitation", "Copy the Invitation", width)


def _row(kit: Kit, company: Company, person: Person) -> None:
    wire, number, side = company.wire, person.number, imgui.get_frame_height()
    buttons = []
    if number != wire.me and not wire.duel:
        following = company.followed == number
        follow = functools.partial(company.follow, None if following else number)
        buttons.append(("follow", "Follow their view", following, follow))
    if number != wire.me and isinstance(wire, Server):
        switch = functools.partial(wire.set_watcher, number, not person.watcher)
        remove = functools.partial(sharing.ask_to_remove, kit.editor, wire, person)
        buttons.append(("watcher", "Let them only watch", person.watcher, switch))
        buttons.append(("remove", "Remove them", False, remove))

    (x, y), ink = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
    room = imgui.get_content_region_avail().x - side * len(buttons)
    facts = {"you": number == wire.me, "host": number == HOST != wire.me}
    facts |= {"watching": person.watcher, "away": person.away}
    name, top = plain(person.name), y + kit.px(5)
    ink.add_circle_filled((x + kit.px(6), y + side / 2), kit.px(5), colour_of(person))
    ink.push_clip_rect((x, y), (x + room, y + side), True)
    ink.add_text((x + kit.px(18), top), kit.colours.text, name)
    after = x + kit.px(25) + imgui.calc_text_size(name).x
    ink.add_text((after, top), kit.colours.dim, ", ".join(word for word in facts if facts[word]))
    ink.pop_clip_rect()
    imgui.dummy((room, side))
    for icon, tip, on, deed in buttons:
        imgui.same_line(0, 0)
        if kit.icon_button(f"{icon} {number}", icon, tip, on=on, side=side):
            kit.later(deed)


def colour_of(person: Person) -> int:
    return packed(_COLOURS[person.number % len(_COLOURS)])


def draw_pointers(kit: Kit) -> None:
    if not (company := kit.editor.participants):
        return
    wire, canvas, px = company.wire, kit.canvas, kit.px
    ink = imgui.get_background_draw_list()
    ink.push_clip_rect(canvas[:2], (canvas.right, canvas.bottom))
    for person in wire.people:
        look = wire.looks.get(person.number)
        if person.number == wire.me or person.away or not (look and look.pointer):
            continue
        x, y = kit.editor.tab.viewport.camera.pixel_at(*look.pointer, canvas[2:])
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


def draw_people(kit: Kit) -> None:
    company = kit.editor.participants
    if not (company and company.panel_open):
        return
    with kit.card("people", 1):
        kit.heading("People", "people")
        list_people(kit, company, kit.px(_WIDTH))
