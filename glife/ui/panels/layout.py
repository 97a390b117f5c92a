"""Laying the panels out round the canvas, and building a frame of them."""

import time

from imgui_bundle import imgui

from glife.core import Rect
from glife.render import Size
from glife.ui.canvas import Canvas
from glife.ui.context import PROGRESS_DELAY_SECONDS, UiContext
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


def draw_notices(ui: UiContext) -> None:
    _progress(ui)
    bottom, now = min(ui.canvas.bottom, ui.floor) - ui.px(10), time.monotonic()
    problem = ui.editor.tab.session.connection_problem
    if problem:
        bottom = _plate(ui, problem, bottom, ui.colours.error)
    for message in list(ui.editor.messages.recent)[: -_MOST_MESSAGES - 1 : -1]:
        left = message.time + (8 if message.error else 3) + len(message.text) / 40 - now
        if left > 0:
            ui.redraw_in(left)
            edge = ui.colours.error if message.error else ui.colours.accent
            bottom = _plate(ui, message.text, bottom, edge)


def _progress(ui: UiContext) -> None:
    job, take = ui.editor.screen.jobs.current, ui.capture.live_recording
    if job and time.monotonic() - job.started >= PROGRESS_DELAY_SECONDS:
        with ui.card("progress", 0.5 if ui.editor.participants else 1):
            imgui.align_text_to_frame_padding()
            imgui.text(job.name)
            imgui.same_line()
            ui.progress_bar(job.fraction_done, ui.px(110))
            imgui.same_line()
            ui.text_button("cancel", "Cancel##job")
    elif take:
        with ui.card("recording", 0.5 if ui.editor.participants else 0.7):
            imgui.align_text_to_frame_padding()
            colour = imgui.color_convert_u32_to_float4(ui.colours.error)
            imgui.text_colored(
                colour, f"Recording {take.seconds // 60:.0f}:{int(take.seconds % 60):02}"
            )
            imgui.same_line()
            ui.text_button("record", "Stop")


def _plate(ui: UiContext, text: str, bottom: int, edge: int) -> int:
    """Returns the bottom of the next one up."""
    canvas, pad, text = ui.canvas, ui.px(10), plain(text, 600)
    widest = min(ui.px(560), max(canvas.width - ui.px(230), canvas.width * 0.6))
    width, height = imgui.calc_text_size(text, wrap_width=widest)
    left = canvas.x + pad
    top = round(bottom - height - 1.5 * pad)
    ink, corners = imgui.get_foreground_draw_list(), ((left, top), (left + width + 2 * pad, bottom))
    ink.add_rect_filled(*corners, ui.colours.raised, ui.px(6))
    ink.add_rect(*corners, faded(edge, 0.8), ui.px(6), thickness=ui.px(1))
    place = left + pad, round(top + 0.75 * pad)
    font, size = imgui.get_font(), imgui.get_font_size()
    ink.add_text(font, size, place, ui.colours.text, text, wrap_width=widest)
    return top - ui.px(6)


class Panels:
    def __init__(self, ui: UiContext, canvas: Canvas) -> None:
        self._ui, self._canvas = ui, canvas
        self._side, self._timeline = Side(ui), TimelinePanel(ui)
        self._previews, self._dialogs = Previews(ui), DialogBox(ui)
        self._duel, self._marks = DuelScreen(ui), Marks(ui)
        self._overlays, self._status = Overlays(ui), StatusBar(ui)

    def draw(self, size: Size) -> None:
        ui = self._ui
        ui.begin_frame()
        if ui.editor.duel:
            self._duel.draw(ui.editor.duel.contest, size)
        elif ui.editor.appearance.presenting:
            self._draw_the_canvas(Rect(0, 0, *size))
            draw_counter(ui)
        else:
            self._draw_the_editor(size)
        draw_notices(ui)
        self._dialogs.draw()
        ui.end_frame()

    def close(self) -> None:
        self._side.close()

    def _draw_the_canvas(self, canvas: Rect) -> None:
        ui = self._ui
        ui.set_canvas(canvas)
        ui.editor.tab.viewport.resize(canvas[2:])
        self._overlays.draw()
        self._marks.draw()
        draw_labels(ui)
        self._previews.draw()
        draw_pointers(ui)
        self._canvas.draw_minimap(ui)
        draw_context_menu(ui)

    def _draw_the_editor(self, size: Size) -> None:
        ui, px, (width, height) = self._ui, self._ui.px, size
        settings = ui.editor.settings

        menus = draw_menus(ui)
        top, bottom = menus + px(_TOOLBAR), height - px(_STATUS)
        right = width - self._side.width
        floor = bottom - px(_TIMELINE) * settings.timeline
        left = px(_TOOLS)
        canvas = Rect(left, top, max(right - left, 1), max(floor - top, 1))
        self._draw_the_canvas(canvas)
        outline = canvas.grown(1)
        imgui.get_background_draw_list().add_rect(
            outline[:2], (outline.right, outline.bottom), ui.colours.line
        )
        bars.draw_toolbar(ui, Rect(0, menus, width, px(_TOOLBAR)))
        bars.draw_tools(ui, Rect(0, top, left, bottom - top))
        self._status.draw(Rect(0, bottom, width, px(_STATUS)))
        if settings.timeline:
            self._timeline.draw(Rect(left, floor, canvas.width, px(_TIMELINE)))
        self._side.draw(Rect(right, top, width - right, bottom - top))
        bars.draw_tool_options(ui)
        draw_states(ui)
        draw_people(ui)
