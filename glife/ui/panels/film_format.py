"""The part of the keyframes panel that sets the film's size, frame rate, counter, grid and font."""

import functools
from collections.abc import Mapping

from imgui_bundle import imgui

from glife.editor.shot_plan import ShotPlan
from glife.recording.options import DEFAULT_FPS, DEFAULT_GIF_FPS
from glife.render import Size
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.panels.fields import FieldEditor, RowButton, draw_row, indented_fields

_ASPECTS = {"16:9": (16, 9), "4:3": (4, 3), "1:1": (1, 1), "9:16": (9, 16)}
_SHORT_SIDES = 360, 540, 720, 1080, 1440, 2160  # In pixels. With any aspect, both sides are even.
_FRAME_RATES = 10.0, 12.5, 15.0, 20.0, 24.0, 25.0, 30.0, 50.0, 60.0
_USUAL_RATE = "Usual rate"  # The choice that leaves the frame rate to the file's format.


def draw_film_format(ui: UiContext) -> None:
    """Draw a row that sums up the film's format, and if it has been clicked, the fields."""
    storyboard = ui.storyboard
    shot = ui.editor.tab.document.shot
    summary = f"{_size_text(shot.size)}, {storyboard.film.fps:g} fps"
    if shot.fps is None:
        summary += f", GIF {DEFAULT_GIF_FPS:g}"
    tooltip = "Change the film's size, frame rate, counter, grid and font"
    buttons = [RowButton("pencil", tooltip, storyboard.toggle_format)]
    if draw_row(ui, "Format", summary, selected=storyboard.format_open, buttons=buttons):
        ui.scheduler.defer(storyboard.toggle_format)
    if not storyboard.format_open:
        return
    with indented_fields(ui):
        _draw_size(ui, shot)
        rates = {_USUAL_RATE: None} | {f"{fps:g} fps": fps for fps in _FRAME_RATES}
        rate = f"{shot.fps:g} fps" if shot.fps else _USUAL_RATE
        _draw_choices(ui, "fps", "fps", rate, rates, widgets.column_width(ui, 2))
        usual = f"{DEFAULT_FPS:g} for the preview and an MP4, and {DEFAULT_GIF_FPS:g} for a GIF"
        widgets.tooltip(ui, f"Frames a second. The usual rate is {usual}")
        imgui.same_line()
        FieldEditor(ui, storyboard.change_format).text("font", shot.font, "Font (.ttf)")
        widgets.tooltip(ui, "A font file for the captions and labels")
        _draw_switch(ui, "Counter", "counter", "Show the generation and the population")
        imgui.same_line()
        _draw_switch(ui, "Grid", "grid", "Draw grid lines, where cells are large enough")


def _draw_size(ui: UiContext, shot: ShotPlan) -> None:
    """Draw the choice of aspect, and a field for any size, with a list of the usual ones."""
    width, height = shot.size
    aspect_name = next(
        (name for name, (across, down) in _ASPECTS.items() if width * down == height * across),
        "Custom",
    )
    sizes = {name: _size_with(aspect, min(shot.size)) for name, aspect in _ASPECTS.items()}
    _draw_choices(ui, "aspect", "size", aspect_name, sizes, widgets.column_width(ui, 3) * 1.15)
    widgets.tooltip(ui, "The film's aspect")

    imgui.same_line()
    imgui.set_next_item_width(-imgui.get_frame_height() - ui.px(1))
    flags = imgui.InputTextFlags_.auto_select_all
    _, typed = imgui.input_text("##size", _size_text(shot.size), flags)
    widgets.tooltip(ui, "The film's size in pixels. Type any width and height")
    if imgui.is_item_deactivated_after_edit():
        _defer_change(ui, "size", typed.replace(" ", ""))
    imgui.same_line(0, ui.px(1))
    usual_sizes = (_size_with(shot.size, side) for side in _SHORT_SIDES)
    sizes = {_size_text(size): size for size in usual_sizes}
    _draw_choices(ui, "sizes", "size", _size_text(shot.size), sizes, None)


def _draw_choices(
    ui: UiContext,
    widget_id: str,
    field: str,
    current: str,
    choices: Mapping[str, object],
    width: float | None,
) -> None:
    """Draw a drop-down list that sets a field. With a width of None, only its arrow is drawn."""
    flags = imgui.ComboFlags_.height_large.value
    if width is None:
        flags |= imgui.ComboFlags_.no_preview | imgui.ComboFlags_.popup_align_left
    else:
        imgui.set_next_item_width(width)
    if imgui.begin_combo(f"##{widget_id}", current, flags):
        for text, value in choices.items():
            clicked, _ = imgui.selectable(text, text == current)
            if clicked:
                _defer_change(ui, field, value)
        imgui.end_combo()


def _draw_switch(ui: UiContext, label: str, field: str, tooltip: str) -> None:
    """Draw a tick box for a field of the shot's plan."""
    changed, is_on = imgui.checkbox(label, getattr(ui.editor.tab.document.shot, field))
    widgets.tooltip(ui, tooltip)
    if changed:
        _defer_change(ui, field, is_on)


def _defer_change(ui: UiContext, field: str, value: object) -> None:
    """Have a field of the shot's plan set once this imgui frame has been built."""
    ui.scheduler.defer(functools.partial(ui.storyboard.change_format, **{field: value}))


def _size_with(aspect: Size, short_side: int) -> Size:
    """Return the size with this aspect and shorter side. Its sides are even, as an MP4's are."""
    width, height = (2 * max(round(side * short_side / min(aspect) / 2), 1) for side in aspect)
    return width, height


def _size_text(size: Size) -> str:
    return f"{size[0]} x {size[1]}"
