"""The list of people at a shared board or a duel, with what may be done about each."""

import functools

from imgui_bundle import imgui

from glife.editor.commands import together
from glife.editor.company import Company
from glife.sharing.protocol import HOST, Person
from glife.sharing.server import Server
from glife.ui.widgets.kit import Kit, plain
from glife.ui.widgets.style import packed

_COLOURS = "#ff7a90", "#5fd38d", "#ffc145", "#b594ff", "#4fd0e0", "#ff9a52", "#c3e05a", "#f590e0"
_MOST_ROWS = 8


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
        remove = functools.partial(together.ask_to_remove, kit.editor, wire, person)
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
