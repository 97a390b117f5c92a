"""The keyframes panel, which builds a camera script from views, captions and labels.

A *camera script* describes a *shot*, which is one scripted video. A *keyframe* fixes the view, and
the generation or the speed, at one time in the shot. A *caption* is text at a fixed place in the
frame, and a *label* is text that points at a cell.
"""

import functools

from imgui_bundle import imgui

from glife.core import Rect
from glife.core.limits import parse_whole_number
from glife.recording.script import EASINGS
from glife.recording.shot import CAPTION_PLACES
from glife.system import InputError
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.panels.fields import (
    FieldEditor,
    draw_row,
    go_to_button,
    indented_fields,
    remove_button,
)
from glife.ui.panels.film_format import draw_film_format
from glife.ui.panels.label_handles import from_one_line, to_one_line
from glife.ui.panels.label_list import draw_label_list
from glife.ui.panels.scrub_bar import draw_scrub_bar
from glife.ui.text import format_count
from glife.ui.widgets import FILL_WIDTH

MIN_HEIGHT = 290  # The least height of the panel, in logical pixels.
_SPEED_LIMITS = 0, 1e15  # The least and the greatest speed, in generations a second.
_MAX_GENERATION = 2**62  # The greatest generation or period that can be typed for a keyframe.
# How much a speed changes for each pixel that the pointer is dragged, as a fraction of that speed.
_SPEED_DRAG_FRACTION = 0.01
_MIN_SPEED_DRAG_STEP = 0.1


def draw_keyframes_panel(ui: UiContext, rect: Rect) -> None:
    """Draw the sidebar panel that lists the keyframes and the labels, and plays the shot."""
    with widgets.panel(ui, "keyframes panel", rect, widgets.SIDEBAR_PADDING, ui.px(MIN_HEIGHT)):
        widgets.heading(ui, "Keyframes", "keyframes")
        _draw_buttons(ui, {"add-keyframe": "Add a Keyframe", "add-label": "Add a Label..."})

        imgui.begin_child("list", (0, -2 * imgui.get_frame_height_with_spacing()))
        draw_film_format(ui)
        imgui.dummy((0, 0))
        for index in range(len(ui.storyboard.keyframes)):
            imgui.push_id(index)
            _draw_keyframe(ui, index)
            imgui.pop_id()
        if len(ui.storyboard.keyframes) < 2:
            hint = (
                "A keyframe is a generation and the view in the outlined frame. "
                "Add two or more to make a shot."
            )
            widgets.paragraph(ui, hint)
        imgui.dummy((0, 0))
        draw_label_list(ui)
        imgui.end_child()

        draw_scrub_bar(ui)
        _draw_buttons(ui, {"save-script": "Script...", "record-shot": "Record..."})


def _draw_buttons(ui: UiContext, labels: dict[str, str]) -> None:
    """Draw a line of equal buttons, given each one's text by the name of its action."""
    width = widgets.column_width(ui, len(labels))
    for column, (action, text) in enumerate(labels.items()):
        if column:
            imgui.same_line()
        widgets.action_text_button(ui, action, text, width)
        widgets.tooltip(ui, widgets.action_title(ui, action))


def _draw_keyframe(ui: UiContext, index: int) -> None:
    """Draw a keyframe's row, its fields if it is selected, and any error that it causes."""
    storyboard = ui.storyboard
    film = storyboard.film
    keyframe = storyboard.keyframes[index]
    error = film.error if film.error and film.error.number == index + 1 else None
    is_selected = index == storyboard.selected
    go_to = functools.partial(storyboard.go_to_keyframe, index)
    buttons = (
        go_to_button("Go to this keyframe", go_to),
        remove_button(functools.partial(storyboard.remove_keyframe, index)),
    )
    title = f"{keyframe.time:.1f} s"
    detail = f"gen {format_count(film.generations[index])}   {keyframe.caption}"
    colour = ui.colours.error if error else None
    if draw_row(ui, title, detail, selected=is_selected, buttons=buttons, colour=colour):
        ui.scheduler.defer(lambda: storyboard.select(None if is_selected else index))
    if is_selected:
        with indented_fields(ui):
            _draw_keyframe_fields(ui, index)
    if error:
        widgets.paragraph(ui, str(error).capitalize(), ui.colours.error)


def _draw_keyframe_fields(ui: UiContext, index: int) -> None:
    """Draw the fields of a keyframe. Those that it leaves out show the values that it inherits."""
    film = ui.storyboard.film
    keyframes = film.shot.keyframes
    keyframe = keyframes[index]
    fields = FieldEditor(ui, functools.partial(ui.storyboard.change_keyframe, index))
    half = widgets.column_width(ui, 2)
    fields.seconds("time", keyframe.time, "at %.1f s", half)
    imgui.same_line()
    is_last = index == len(keyframes) - 1
    hold = film.script.last_hold if is_last else keyframe.hold
    is_reading_time = hold != keyframe.hold  # A last caption is held until it can be read.
    fields.seconds("hold", hold, "%.1f s to read" if is_reading_time else "hold %.1f s", FILL_WIDTH)
    _draw_generation_or_speed(ui, fields, index)
    if keyframe.period is not None:
        _draw_field_name("Period", half)
        _draw_whole_number(ui, index, "period", keyframe.period, 1)
        widgets.tooltip(ui, "From here on, frames are a multiple of this many generations apart")

    widgets.action_text_button(ui, "replace-keyframe-view", "Replace View", half)
    widgets.tooltip(ui, "Give this keyframe the view in the outlined frame")
    if index:
        imgui.same_line()
        tooltip = "The easing of the camera's move to this keyframe"
        fields.choice("easing", keyframe.easing, EASINGS, tooltip)
    _draw_caption_field(ui, index, keyframe.caption)
    if keyframe.caption:
        caption = film.captions[index]
        fields.text_size("caption_size", caption.font_size(film.shot.size), half)
        imgui.same_line()
        fields.choice("caption_place", caption.place, CAPTION_PLACES, "Where the caption goes")


def _draw_caption_field(ui: UiContext, index: int, caption: str) -> None:
    """Draw the field for a keyframe's caption, in which line breaks are typed as in a label."""

    def set_caption(caption: str) -> None:
        ui.storyboard.change_keyframe(index, caption=from_one_line(caption))

    FieldEditor(ui, set_caption).text("caption", to_one_line(caption), "Caption")


def _draw_generation_or_speed(ui: UiContext, fields: FieldEditor, index: int) -> None:
    """Draw the choice of whether a keyframe sets a generation or a speed, and that value."""
    storyboard = ui.storyboard
    film = storyboard.film
    keyframes = film.shot.keyframes
    is_first = index == 0
    is_timed_by_speed = keyframes[index].generation is None and not is_first
    half = widgets.column_width(ui, 2)
    if is_first:
        _draw_field_name("From generation", half)
    else:
        imgui.set_next_item_width(half)
        changed, choice = imgui.combo("##timing", int(is_timed_by_speed), ["Generation", "Speed"])
        widgets.tooltip(ui, "Whether this keyframe sets a generation or a speed")
        wants_speed = bool(choice)
        if changed and wants_speed != is_timed_by_speed:
            ui.scheduler.defer(lambda: storyboard.set_timing(index, by_speed=wants_speed))
        imgui.same_line()
    if not is_timed_by_speed:
        _draw_whole_number(ui, index, "generation", film.generations[index], film.start_generation)
        widgets.tooltip(ui, "The generation at this keyframe")
    # The first keyframe gives the initial speed if the second is timed by its speed.
    needs_initial_speed = is_first and len(keyframes) > 1 and keyframes[1].generation is None
    if needs_initial_speed:
        _draw_field_name("From speed", half)
    if is_timed_by_speed or needs_initial_speed:
        speed = film.speed_at(keyframes[index].time)
        drag_step = max(speed * _SPEED_DRAG_FRACTION, _MIN_SPEED_DRAG_STEP)
        fields.number("speed", speed, "%.6g gen/s", _SPEED_LIMITS, drag_step)


def _draw_field_name(name: str, width: float) -> None:
    """Draw dim text in a column of this width, and leave the cursor in the next column."""
    next_column = imgui.get_cursor_pos_x() + width + imgui.get_style().item_spacing.x
    imgui.align_text_to_frame_padding()
    imgui.text_disabled(name)
    imgui.same_line(next_column)


def _draw_whole_number(ui: UiContext, index: int, name: str, value: int, least: int) -> None:
    """Draw a field for a keyframe's generation or period, which is set when typing ends."""

    def set_typed_number() -> None:
        number = parse_whole_number(typed)
        if not least <= number <= _MAX_GENERATION:
            raise InputError(f"a keyframe's {name} must be from {least:,} to 2^62")
        ui.storyboard.change_keyframe(index, **{name: number})

    imgui.set_next_item_width(FILL_WIDTH)
    _, typed = imgui.input_text(f"##{name}", str(value))
    if imgui.is_item_deactivated_after_edit():
        ui.scheduler.defer(set_typed_number)
