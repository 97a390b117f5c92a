"""The others at a shared board: their pointers over the cells, and the card that lists them."""

from imgui_bundle import imgui

from glife.ui.widgets import Kit, packed, plain
from glife.ui.widgets.people import colour_of, list_people

_ON_A_TAG = packed("#14161c")
_WIDTH = 250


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
