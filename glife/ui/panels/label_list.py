"""The list of labels in the keyframes panel."""

import functools

from imgui_bundle import imgui

from glife.editor.commands import labels
from glife.recording.labels import LABEL_SIDES, CellLabel
from glife.recording.script import (
    Keyframe,
)
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.panels.fields import FieldEditor, draw_remove_button, width_beside_remove_button
from glife.ui.widgets import FILL_WIDTH

_DEFAULT_LABEL_SIZE = 25.0  # The font size, in pixels of the video.


def draw_label_list(ui: UiContext) -> None:
    """Draw the fields of each label, one below another."""
    for index, label in enumerate(ui.editor.tab.document.shot.labels):
        imgui.push_id(f"label {index}")
        _draw_label_fields(ui, index, label)
        imgui.pop_id()


def _draw_label_fields(ui: UiContext, index: int, label: CellLabel) -> None:
    """Draw the fields of `label`, which is at `index` in the script's list of labels."""
    storyboard = ui.storyboard
    fields = FieldEditor(ui, functools.partial(labels.change_label, ui.editor.tab, index))
    imgui.separator()
    fields.text("text", label.text, "Label", width_beside_remove_button(ui))
    widgets.tooltip(ui, f"Pinned to the cell {label.at[0]:.0f}, {label.at[1]:.0f}")
    draw_remove_button(ui, lambda: labels.remove_label(ui.editor.tab, index))
    half = widgets.column_width(ui, 2)
    fields.text_size("size", label.size or _DEFAULT_LABEL_SIZE, half)
    imgui.same_line()
    fields.choice("side", label.side, LABEL_SIDES, "The side of the cell that the label is on")
    fields.seconds("start", label.start or 0, "from %.1f s", half)
    imgui.same_line()
    if label.end:
        fields.seconds("end", label.end, "until %.1f s", FILL_WIDTH)
    else:
        last = storyboard.keyframes[-1] if storyboard.keyframes else Keyframe(0)
        fields.seconds("end", last.time + last.hold, "to the end", FILL_WIDTH)
