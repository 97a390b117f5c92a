"""The list of labels in the keyframes panel: one row for each, and the fields of one of them."""

import functools

from imgui_bundle import imgui

from glife.editor.commands import labels
from glife.recording.labels import LABEL_SIDES, CellLabel, default_label_size
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.panels.fields import (
    FieldEditor,
    draw_row,
    go_to_button,
    indented_fields,
    remove_button,
)
from glife.ui.panels.label_handles import from_one_line, to_one_line
from glife.ui.text import sanitise
from glife.ui.widgets import FILL_WIDTH

_NONE_SELECTED = -1
_FREE_SIDE = "free"  # What the list of sides shows for a label that has an offset.


def draw_label_list(ui: UiContext) -> None:
    """Draw a row for each label. A click on one shows its fields, in place of a keyframe's."""
    shot_labels = ui.editor.tab.document.shot.labels
    if not shot_labels:
        return
    imgui.text_disabled("Labels")
    storage = imgui.get_state_storage()
    key = imgui.get_id("selected label")
    if ui.storyboard.selected is not None:
        storage.set_int(key, _NONE_SELECTED)
    selected = storage.get_int(key, _NONE_SELECTED)
    for index, label in enumerate(shot_labels):
        imgui.push_id(f"label {index}")
        if _draw_label_row(ui, index, label, is_selected=index == selected):
            storage.set_int(key, _NONE_SELECTED if index == selected else index)
            ui.scheduler.defer(lambda: ui.storyboard.select(None))
        if index == selected:
            with indented_fields(ui):
                _draw_label_fields(ui, index, label)
        imgui.pop_id()


def _draw_label_row(ui: UiContext, index: int, label: CellLabel, *, is_selected: bool) -> bool:
    """Draw a label's text and its buttons. Return whether the text was clicked."""
    tab = ui.editor.tab
    buttons = (
        go_to_button("Go to this label", functools.partial(labels.go_to_label, tab, index)),
        remove_button(functools.partial(labels.remove_label, tab, index)),
    )
    detail = "follows" if label.moves else ""
    return draw_row(ui, sanitise(label.text), detail, selected=is_selected, buttons=buttons)


def _draw_label_fields(ui: UiContext, index: int, label: CellLabel) -> None:
    """Draw the fields of `label`, which is at `index` in the shot's list of labels."""
    tab = ui.editor.tab
    shot = tab.document.shot

    def set_text(text: str) -> None:
        labels.change_label(tab, index, text=from_one_line(text))

    def set_side(side: str) -> None:
        labels.put_on_side(tab, index, side)

    FieldEditor(ui, set_text).text("text", to_one_line(label.text), "Label")
    fields = FieldEditor(ui, functools.partial(labels.change_label, tab, index))
    half = widgets.column_width(ui, 2)
    fields.text_size("size", label.size or default_label_size(shot.size), half)
    imgui.same_line()
    sides = [_FREE_SIDE, *LABEL_SIDES] if label.offset else list(LABEL_SIDES)
    tooltip = "The side of its object that the text is on. You can also drag the text."
    FieldEditor(ui, set_side).choice(
        "side", _FREE_SIDE if label.offset else label.side, sides, tooltip
    )
    fields.seconds("start", label.start or 0, "from %.1f s", half)
    imgui.same_line()
    if label.end:
        fields.seconds("end", label.end, "until %.1f s", FILL_WIDTH)
    else:
        shot_seconds = shot.script().seconds if shot.keyframes else 0
        fields.seconds("end", shot_seconds, "to the end", FILL_WIDTH)
    changed, follows = imgui.checkbox("Follow the ship", label.moves)
    widgets.tooltip(ui, "Move with the spaceship that the label points at")
    if changed:
        ui.scheduler.defer(lambda: labels.set_following(tab, index, follows=follows))
