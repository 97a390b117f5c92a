"""Laying the panels out round the canvas, and building a frame of them."""

import time

from imgui_bundle import imgui

from glife.core import Rect
from glife.render import Size
from glife.ui.canvas import Canvas
from glife.ui.context import PATIENCE, Kit
from glife.ui.dialogs import DialogBox
from glife.ui.panels import bars
from glife.ui.panels.bars import StatusBar, draw_counter, draw_states
from glife.ui.panels.duel import DuelScreen
from glife.ui.panels.menus import draw_context_menu, draw_menus
from glife.ui.panels.overlays import Marks, Overlays, draw_labels
from glife.ui.panels.people import draw_people, draw_pointers
from glife.ui.panels.previews import Previews
from glife.ui.panels.sidebar import Side
from glife.ui.panels.timeline import TimelinePanel
from glife.ui.style import faded
from glife.ui.text import plain

_MOST_MESSAGES = 3

_TOOLBAR, _TOOLS, _TIMELINE, _STATUS = 38, 44, 64, 26


def draw_notices(kit: Kit) -> None:
    _progress(kit)
    bottom, now = min(kit.canvas.bottom, kit.floor) - kit.px(10), time.monotonic()
    problem = kit.editor.tab.session.connection_problem
    if problem:
        bottom = _plate(kit, problem, bottom, kit.colours.error)
    for message in list(kit.editor.messages.recent)[: -_MOST_MESSAGES - 1 : -1]:
        left = message.time + (8 if message.error else 3) + len(message.text) / 40 - now
        if left > 0:
            kit.redraw_in(left)
            edge = kit.colours.error if message.error else kit.colours.accent
            bottom = _plate(kit, message.text, bottom, edge)


def _progress(kit: Kit) -> None:
    job, take = kit.editor.screen.jobs.current, kit.capture.take
    if job and time.monotonic() - job.started >= PATIENCE:
        with kit.card("progress", 0.5 if kit.editor.participants else 1):
            imgui.align_text_to_frame_padding()
            imgui.text(job.name)
            imgui.same_line()
            kit.progress_bar(job.share, kit.px(110))
            imgui.same_line()
            kit.text_button("cancel", "Cancel##job")
    elif take:
        with kit.card("recording", 0.5 if kit.editor.participants else 0.7):
            imgui.align_text_to_frame_padding()
            colour = imgui.color_convert_u32_to_float4(kit.colours.error)
            imgui.text_colored(
                colour, f"Recording {take.seconds // 60:.0f}:{int(take.seconds % 60):02}"
            )
            imgui.same_line()
            kit.text_button("record", "Stop")


def _plate(kit: Kit, text: str, bottom: int, edge: int) -> int:
    """Returns the bottom of the next one up."""
    canvas, pad, text = kit.canvas, kit.px(10), plain(text, 600)
    widest = min(kit.px(560), max(canvas.width - kit.px(230), canvas.width * 0.6))
    width, height = imgui.calc_text_size(text, wrap_width=widest)
    left = canvas.x + pad
    top = round(bottom - height - 1.5 * pad)
    ink, corners = imgui.get_foreground_draw_list(), ((left, top), (left + width + 2 * pad, bottom))
    ink.add_rect_filled(*corners, kit.colours.raised, kit.px(6))
    ink.add_rect(*corners, faded(edge, 0.8), kit.px(6), thickness=kit.px(1))
    place = left + pad, round(top + 0.75 * pad)
    font, size = imgui.get_font(), imgui.get_font_size()
    ink.add_text(font, size, place, kit.colours.text, text, wrap_width=widest)
    return top - kit.px(6)


class Panels:
    def __init__(self, kit: Kit, canvas: Canvas) -> None:
        self._kit, self._canvas = kit, canvas
        self._side, self._timeline = Side(kit), TimelinePanel(kit)
        self._previews, self._dialogs = Previews(kit), DialogBox(kit)
        self._duel, self._marks = DuelScreen(kit), Marks(kit)
        self._overlays, self._status = Overlays(kit), StatusBar(kit)

    def draw(self, size: Size) -> None:
        kit = self._kit
        kit.begin_frame()
        if kit.editor.duel:
            self._duel.draw(kit.editor.duel.contest, size)
        elif kit.editor.appearance.presenting:
            self._draw_the_canvas(Rect(0, 0, *size))
            draw_counter(kit)
        else:
            self._draw_the_editor(size)
        draw_notices(kit)
        self._dialogs.draw()
        kit.end_frame()

    def close(self) -> None:
        self._side.close()

    def _draw_the_canvas(self, canvas: Rect) -> None:
        kit = self._kit
        kit.set_canvas(canvas)
        kit.editor.tab.viewport.resize(canvas[2:])
        self._overlays.draw()
        self._marks.draw()
        draw_labels(kit)
        self._previews.draw()
        draw_pointers(kit)
        self._canvas.draw_minimap(kit)
        draw_context_menu(kit)

    def _draw_the_editor(self, size: Size) -> None:
        kit, px, (width, height) = self._kit, self._kit.px, size
        settings = kit.editor.settings

        menus = draw_menus(kit)
        top, bottom = menus + px(_TOOLBAR), height - px(_STATUS)
        right = width - self._side.width
        floor = bottom - px(_TIMELINE) * settings.timeline
        left = px(_TOOLS)
        canvas = Rect(left, top, max(right - left, 1), max(floor - top, 1))
        self._draw_the_canvas(canvas)
        outline = canvas.grown(1)
        imgui.get_background_draw_list().add_rect(
            outline[:2], (outline.right, outline.bottom), kit.colours.line
        )
        bars.draw_toolbar(kit, Rect(0, menus, width, px(_TOOLBAR)))
        bars.draw_tools(kit, Rect(0, top, left, bottom - top))
        self._status.draw(Rect(0, bottom, width, px(_STATUS)))
        if settings.timeline:
            self._timeline.draw(Rect(left, floor, canvas.width, px(_TIMELINE)))
        self._side.draw(Rect(right, top, width - right, bottom - top))
        bars.draw_tool_options(kit)
        draw_states(kit)
        draw_people(kit)
