"""The keyframes panel, which builds a camera script from views, captions and labels.

A *camera script* describes a *shot*, which is one scripted video. A *keyframe* fixes the view, and
the generation or the speed, at one time in the shot. A *caption* is text at a fixed place in the
frame, and a *label* is text that points at a cell.
"""

import functools

from imgui_bundle import imgui

from glife.core import Rect
from glife.core.limits import parse_whole_number
from glife.recording.script import (
    DEFAULT_SPEED,
    EASINGS,
    Keyframe,
    KeyframeError,
)
from glife.recording.shot import CAPTION_PLACES
from glife.system import InputError
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.panels.fields import FieldEditor, draw_remove_button, width_beside_remove_button
from glife.ui.panels.label_list import draw_label_list
from glife.ui.style import ITEM_GAP
from glife.ui.widgets import FILL_WIDTH

MIN_HEIGHT = 170  # The least height of the panel, in logical pixels.
_SPEED_LIMITS = 0, 1e15  # The least and the greatest speed, in generations a second.
_MAX_GENERATION = 2**62  # The greatest generation that can be typed for a keyframe.
_DEFAULT_CAPTION_SIZE = 32.0  # The font size, in pixels of the video.

# How much a number changes for each pixel that the pointer is dragged.


_SPEED_DRAG_FRACTION = 0.01  # A speed's step, as a fraction of that speed.
_MIN_SPEED_DRAG_STEP = 0.1

# The text of each button at the bottom of the panel, by the name of its command. They play the shot
# in the editor, save its script, and record it as a video.
_FOOTER_BUTTONS = {
    "preview-shot": "Preview",
    "save-script": "Script...",
    "record-shot": "Record...",
}


def draw_keyframes_panel(ui: UiContext, rect: Rect) -> None:
    """Draw the sidebar panel that lists the keyframes and the labels, for editing."""
    storyboard = ui.storyboard
    with widgets.panel(ui, "keyframes panel", rect, widgets.SIDEBAR_PADDING):
        widgets.heading(ui, "Keyframes", "keyframes")
        two_thirds = 2 * widgets.column_width(ui, 3) + ui.px(ITEM_GAP)
        widgets.action_text_button(ui, "add-keyframe", "Add a Keyframe Here", two_thirds)
        imgui.same_line()
        widgets.action_text_button(ui, "add-label", "Label...", FILL_WIDTH)

        imgui.begin_child("list", (0, -imgui.get_frame_height_with_spacing()))
        if len(storyboard.keyframes) < 2:
            hint = "A keyframe is a view and a generation. Add two or more to make a shot."
            widgets.paragraph(ui, hint)
        _draw_keyframe_list(ui)
        draw_label_list(ui)
        shot = ui.editor.tab.document.shot
        if shot.labels or any(keyframe.caption for keyframe in storyboard.keyframes):
            imgui.separator()
            fields = FieldEditor(ui, storyboard.change_format)
            fields.text("font", shot.font, "Font for the text (a .ttf file)")
        imgui.end_child()

        button_width = widgets.column_width(ui, len(_FOOTER_BUTTONS))
        for action, text in _FOOTER_BUTTONS.items():
            widgets.action_text_button(ui, action, text, button_width)
            widgets.tooltip(ui, widgets.action_title(ui, action))
            imgui.same_line()


def _draw_keyframe_list(ui: UiContext) -> None:
    """Draw the fields of every keyframe, with any error under the keyframe that causes it."""
    generations = []
    keyframe_error = None
    try:
        generations = ui.storyboard.generations
    except KeyframeError as error:
        keyframe_error = error
    # A caption's size and place carry over to the keyframes that follow.
    caption_size = _DEFAULT_CAPTION_SIZE
    caption_place = "bottom"
    for index, keyframe in enumerate(ui.storyboard.keyframes):
        imgui.push_id(index)
        fields = FieldEditor(ui, functools.partial(ui.storyboard.change_keyframe, index))
        _draw_keyframe_title(ui, index, generations[index] if generations else keyframe.generation)
        third = widgets.column_width(ui, 3)
        fields.seconds("time", keyframe.time, "at %.1f s", third)
        imgui.same_line()
        fields.seconds("hold", keyframe.hold, "hold %.1f s", third)
        imgui.same_line()
        fields.choice(
            "easing", keyframe.easing, EASINGS, "The easing of the camera's move to this keyframe"
        )
        _draw_generation_or_speed(ui, fields, index, keyframe)

        caption_size = keyframe.caption_size or caption_size
        caption_place = keyframe.caption_place or caption_place
        fields.text("caption", keyframe.caption, "Caption")
        if keyframe.caption:
            fields.text_size("caption_size", caption_size, third)
            imgui.same_line()
            fields.choice("caption_place", caption_place, CAPTION_PLACES, "Where the caption goes")
        if keyframe_error and keyframe_error.number == index + 1:
            widgets.paragraph(ui, str(keyframe_error).capitalize(), ui.colours.error)
        imgui.pop_id()


def _draw_keyframe_title(ui: UiContext, index: int, generation: int | None) -> None:
    """Draw the button that goes to a keyframe, and the one that removes it.

    The title shows `generation`, which the shot has reached at this keyframe. It is None if the
    keyframe sets none, and an error in the script keeps it from being worked out.
    """
    storyboard = ui.storyboard
    imgui.separator()
    title = f"{index + 1}."
    if generation is not None:
        title += f"  Generation {generation:,}"
    if imgui.button(title, (width_beside_remove_button(ui), 0)):
        ui.scheduler.defer(lambda: storyboard.go_to_keyframe(index))
    widgets.tooltip(ui, "Go to this view")
    draw_remove_button(ui, lambda: storyboard.remove_keyframe(index))


def _draw_generation_or_speed(
    ui: UiContext, fields: FieldEditor, index: int, keyframe: Keyframe
) -> None:
    """Draw the choice of whether a keyframe sets a generation or a speed, and that value."""
    storyboard = ui.storyboard
    is_first = index == 0
    is_timed_by_speed = keyframe.generation is None
    choice_width = widgets.column_width(ui, 3) * 1.4
    imgui.set_next_item_width(choice_width)
    if is_first:
        imgui.align_text_to_frame_padding()
        imgui.text_disabled("From generation")
    else:
        changed, choice = imgui.combo("##timing", int(is_timed_by_speed), ["Generation", "Speed"])
        widgets.tooltip(ui, "Whether this keyframe sets a generation or a speed")
        wants_speed = bool(choice)
        if changed and wants_speed != is_timed_by_speed:
            ui.scheduler.defer(lambda: storyboard.set_timing(index, by_speed=wants_speed))
    imgui.same_line(choice_width + ui.px(ITEM_GAP))
    if not is_timed_by_speed:
        imgui.set_next_item_width(FILL_WIDTH)
        _, typed = imgui.input_text("##generation", str(keyframe.generation))
        widgets.tooltip(ui, "The generation at this keyframe")
        if imgui.is_item_deactivated_after_edit():
            ui.scheduler.defer(lambda: _set_typed_generation(ui, index, typed))
    # The first keyframe gives the initial speed if the second is timed by its speed.
    keyframes = storyboard.keyframes
    needs_initial_speed = is_first and len(keyframes) > 1 and keyframes[1].generation is None
    if is_timed_by_speed or needs_initial_speed:
        speed = DEFAULT_SPEED if keyframe.speed is None else keyframe.speed
        drag_step = max(speed * _SPEED_DRAG_FRACTION, _MIN_SPEED_DRAG_STEP)
        fields.number("speed", speed, "%.4g gen/s", _SPEED_LIMITS, drag_step)


def _set_typed_generation(ui: UiContext, index: int, text: str) -> None:
    """Set the generation of keyframe `index` to the number that the user has typed."""
    generation = parse_whole_number(text)
    start = ui.editor.tab.document.timeline.start_generation
    if not start <= generation <= _MAX_GENERATION:
        raise InputError(f"a keyframe's generation must be from {start:,} to 2^62")
    ui.storyboard.change_keyframe(index, generation=generation)
