"""The editor's status displays: the status bar, the generation counter, progress and messages.

The *canvas* is the area that shows the cells, and a *card* is a small box that floats over it. A
*job* is a long task, such as opening a file.
"""

import math
import time
from typing import NamedTuple

from imgui_bundle import imgui

from glife.core import Rect, rule_string
from glife.editor.commands.registry import ENGINE_TITLES
from glife.editor.tools import ShapeGesture
from glife.engine import AUTO, selection_of
from glife.ui import widgets
from glife.ui.context import ThrottledValue, UiContext
from glife.ui.style import ROUNDING, with_opacity
from glife.ui.text import (
    format_count,
    format_quantity,
    format_size,
    format_speed,
    format_zoom,
    sanitise,
)

_MAX_RULE_LENGTH = 27  # The most characters of the rule that the status bar shows.
# The fields that are left out, in this order, for as long as the status bar is too narrow.
_DISPENSABLE_FIELDS = ("Engine", "Speed", "Zoom", "Rule", "Cell", "Selected", "Size")
_MAX_MESSAGE_LENGTH = 600  # Characters.
_MAX_VISIBLE_MESSAGES = 3
_MAX_COMPACT_MESSAGES = 2  # In the compact layout, which is for a phone.

# A message is shown for a fixed time, which is longer for an error, plus the time to read it.
_MESSAGE_SECONDS = 3
_ERROR_SECONDS = 8
_CHARACTERS_READ_PER_SECOND = 40

# Sizes are in logical pixels.
# The least width at which the bar shows the speed and the engine as well as a selection's size.
_MIN_WIDTH_FOR_ALL_FIELDS = 1200
_FIELD_GAP = 18
_NAME_GAP = 5  # Between a field's name and its value.
_BAR_PADDING = 12, 5
# A field's width is rounded up to a multiple of this, so that a changing value does not make the
# later fields jitter.
_FIELD_WIDTH_STEP = 16
_COUNTER_FONT_SIZE = 20  # For the generation counter.
_PROGRESS_BAR_WIDTH = 110
_CANCEL_BUTTON_WIDTH = 72  # With the gap before it.
_MAX_MESSAGE_WIDTH = 560
# The width that messages leave free for the minimap, unless the canvas is narrow.
_MESSAGE_RIGHT_MARGIN = 230
_MESSAGE_PADDING = 10
_MESSAGE_GAP = 6


class _StatusField(NamedTuple):
    """A named value in the status bar."""

    name: str
    value: str
    action: str  # The name of the command that a click on the field performs.

    @property
    def short_name(self) -> str:
        """The name to show in a crowded bar, which is empty if the value explains itself."""
        return self.name[:3] if self.name in ("Generation", "Population") else ""


class StatusBar:
    """The bar at the bottom of the window, with the generation, population, rule and zoom."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._selection_population: ThrottledValue[int | None] = ThrottledValue()

    def draw(self, rect: Rect) -> None:
        """Draw the status bar in this rectangle."""
        ui = self._ui
        fields = self._list_basic_fields()
        size_field = self._make_size_field()
        if size_field:
            if rect.width < ui.px(_MIN_WIDTH_FOR_ALL_FIELDS):
                fields = [field for field in fields if field.name not in ("Engine", "Speed")]
            fields.append(size_field)
        cell = ui.editor.tab.controller.pointer_cell
        if cell:
            fields.append(_StatusField("Cell", f"{cell[0]}, {cell[1]}", "go-to-cell"))
        with widgets.panel(ui, "status", rect, _BAR_PADDING):
            self._draw_fields(fields, rect.width - ui.px(_BAR_PADDING[0]))

    def _list_basic_fields(self) -> list[_StatusField]:
        """Return the fields that do not depend on the selection or the pointer."""
        tab = self._ui.editor.tab
        engine = tab.engine
        rule = rule_string(engine.rule, engine.topology)
        if len(rule) > _MAX_RULE_LENGTH:
            rule = rule[: _MAX_RULE_LENGTH - len("...")] + "..."
        speed = tab.pace.actual_speed if tab.session.running else tab.pace.speed
        engine_title = ENGINE_TITLES.get(engine.info.name, engine.info.name)
        if selection_of(engine) == AUTO:
            engine_field = _StatusField("Engine", engine_title, f"engine-{engine.info.name}")
        else:
            engine_field = _StatusField("Engine", f"{engine_title}, pinned", "engine-auto")
        return [
            _StatusField("Generation", format_count(engine.generation), "go-to-generation"),
            _StatusField("Population", format_count(engine.population), "identify"),
            _StatusField("Rule", rule, "rule"),
            _StatusField("Speed", format_speed(speed), "run"),
            engine_field,
            _StatusField("Zoom", format_zoom(tab.viewport.camera.zoom), "fit"),
        ]

    def _make_size_field(self) -> _StatusField | None:
        """Return a field for the size of the shape being drawn, or else of any selection."""
        selection = self._ui.editor.tab.selection
        gesture = self._ui.editor.tab.controller.gesture
        if isinstance(gesture, ShapeGesture):
            return _StatusField("Size", format_size(*gesture.size), "fit-selection")
        if not selection.rect:
            return None
        value = format_size(*selection.rect[2:])
        population = self._ui.scheduler.get_throttled(
            self._selection_population, selection.cache_key, lambda: selection.population
        )
        if population is not None:
            value += f", {format_quantity(population, 'cell')}"
        return _StatusField("Selected", value, "fit-selection")

    def _draw_fields(self, fields: list[_StatusField], available_width: int) -> None:
        """Draw the fields side by side. To fit, shorten their names, and then leave some out."""
        ui = self._ui
        names_fit = self._width_of_row(fields, full_names=True) <= available_width
        for name in _DISPENSABLE_FIELDS:
            if self._width_of_row(fields, full_names=names_fit) > available_width:
                fields = [field for field in fields if field.name != name]
        left = imgui.get_cursor_pos_x()
        for field in fields:
            imgui.begin_group()
            if shown_name := field.name if names_fit else field.short_name:
                imgui.text_disabled(shown_name)
                imgui.same_line(0, ui.px(_NAME_GAP))
            imgui.text(field.value)
            imgui.end_group()
            if ui.actions.is_offered(field.action):
                title = widgets.action_title(ui, field.action)
                widgets.tooltip(ui, f"{field.name}. Click: {title}")
            else:
                widgets.tooltip(ui, field.name)
            if imgui.is_item_clicked():
                ui.defer_action(field.action)
            left += self._width_of_field(field, full_name=names_fit) + self._field_gap
            imgui.same_line(left)

    @property
    def _field_gap(self) -> int:
        """The gap after a field's rounded width, in framebuffer pixels."""
        return self._ui.px(_FIELD_GAP) - self._ui.px(_FIELD_WIDTH_STEP) // 4

    def _width_of_row(self, fields: list[_StatusField], *, full_names: bool) -> int:
        """Return the width of some fields side by side."""
        widths = [self._width_of_field(field, full_name=full_names) for field in fields]
        return sum(widths) + self._field_gap * (len(fields) - 1)

    def _width_of_field(self, field: _StatusField, *, full_name: bool) -> int:
        """Return the width of a field's name and value, rounded up to a whole number of steps."""
        ui = self._ui
        width = imgui.calc_text_size(field.value).x
        if name := field.name if full_name else field.short_name:
            width += imgui.calc_text_size(name).x + ui.px(_NAME_GAP)
        step = ui.px(_FIELD_WIDTH_STEP)
        return math.ceil(width / step) * step


def draw_generation_counter(ui: UiContext) -> None:
    """Draw the large generation counter of presentation mode, which has no menus or panels."""
    with widgets.card(ui, "counter", align_x=0), widgets.bold_font(ui, _COUNTER_FONT_SIZE):
        imgui.text(f"Generation {format_count(ui.editor.tab.engine.generation)}")


def draw_notifications(ui: UiContext) -> None:
    """Draw any progress at the top of the canvas, and the recent messages at its bottom left."""
    _draw_progress_card(ui)
    if ui.is_compact and ui.is_popup_open and not ui.editor.dialogs.current:
        return  # A message would cover the rows of the open menu.
    bottom = min(ui.card_area.bottom, ui.bottom_cards_top) - ui.px(widgets.CANVAS_MARGIN)
    problem = ui.editor.tab.session.connection_problem
    if problem:
        bottom = _draw_message_box(ui, problem, bottom, ui.colours.error)
    now = time.monotonic()
    count = _MAX_COMPACT_MESSAGES if ui.is_compact else _MAX_VISIBLE_MESSAGES
    latest_messages = list(ui.editor.messages.recent)[-count:]
    for message in reversed(latest_messages):
        fixed_seconds = _ERROR_SECONDS if message.error else _MESSAGE_SECONDS
        reading_seconds = len(message.text) / _CHARACTERS_READ_PER_SECOND
        seconds_left = message.time + fixed_seconds + reading_seconds - now
        if seconds_left > 0:
            ui.scheduler.redraw_in(seconds_left)
            border_colour = ui.colours.error if message.error else ui.colours.accent
            bottom = _draw_message_box(ui, message.text, bottom, border_colour)


def _draw_progress_card(ui: UiContext) -> None:
    """Draw a job's progress, or else the length of the video being captured, and a stop button."""
    job = ui.editor.active_screen.jobs.current
    recording = ui.capture.live_recording
    is_shared = bool(ui.editor.participants)  # Then the People card has the top-right corner.
    # The card would cover a playing film, for which the keyframes panel has a bar and a button.
    has_own_bar = ui.editor.tab.shot_preview.is_playing and ui.storyboard.panel_open
    if job and not (ui.job_just_started or has_own_bar):
        with widgets.card(ui, "progress", align_x=0.5 if is_shared else 1):
            imgui.align_text_to_frame_padding()
            imgui.text(job.name)
            imgui.same_line()
            widgets.wrap_card_line(ui, ui.px(_PROGRESS_BAR_WIDTH + _CANCEL_BUTTON_WIDTH))
            widgets.progress_bar(job.fraction_done, ui.px(_PROGRESS_BAR_WIDTH))
            imgui.same_line()
            widgets.action_text_button(ui, "cancel", "Cancel##job")
    elif recording:
        with widgets.card(ui, "recording", align_x=0.5 if is_shared else 0.7):
            imgui.align_text_to_frame_padding()
            minutes, seconds = divmod(int(recording.seconds), 60)
            widgets.coloured_text(f"Recording {minutes}:{seconds:02}", ui.colours.error)
            imgui.same_line()
            widgets.action_text_button(ui, "record", "Stop")


def _draw_message_box(ui: UiContext, text: str, bottom: float, border_colour: int) -> int:
    """Draw a message in a box whose lower edge is at y = `bottom`.

    Return the y for the lower edge of the next box, which goes above this one.
    """
    canvas = ui.card_area
    padding = ui.px(_MESSAGE_PADDING)
    padding_y = 0.75 * padding
    text = sanitise(text, _MAX_MESSAGE_LENGTH)
    available_width = max(canvas.width - ui.px(_MESSAGE_RIGHT_MARGIN), canvas.width * 0.6)
    if ui.is_narrow:
        available_width = canvas.width - 2 * (ui.px(widgets.CANVAS_MARGIN) + padding)
    wrap_width = min(ui.px(_MAX_MESSAGE_WIDTH), available_width)
    width, height = imgui.calc_text_size(text, wrap_width=wrap_width)
    left = canvas.x + ui.px(widgets.CANVAS_MARGIN)
    bottom = max(bottom, height + 2 * padding_y)  # A low canvas may have no room for it.
    top = round(bottom - height - 2 * padding_y)
    corners = (left, top), (left + width + 2 * padding, bottom)
    draw_list = imgui.get_foreground_draw_list()
    rounding = ui.px(ROUNDING)
    draw_list.add_rect_filled(*corners, ui.colours.popup, rounding)
    draw_list.add_rect(*corners, with_opacity(border_colour, 0.8), rounding, thickness=ui.px(1))
    position = left + padding, round(top + padding_y)
    font = imgui.get_font()
    font_size = imgui.get_font_size()
    draw_list.add_text(font, font_size, position, ui.colours.text, text, wrap_width=wrap_width)
    return top - ui.px(_MESSAGE_GAP)
