"""Finding a widget by its label, by recording where imgui puts each one as a frame is built."""

import functools

from imgui_bundle import imgui

_WIDGET_FUNCTIONS = (
    *("button", "invisible_button", "radio_button", "checkbox", "selectable"),
    *("menu_item", "begin_menu", "combo", "begin_combo", "color_edit3"),
    *("input_text", "input_text_with_hint", "input_text_multiline", "slider_int", "slider_float"),
)

# The x, y, width and height of each widget, by its label. Clear it before a frame.
rects = {}


def watch_widgets(set_attribute=setattr):
    """Wrap imgui's widget functions so that they fill in `rects`."""

    def call_and_record(widget, label, *arguments):
        result = widget(label, *arguments)
        (left, top), (right, bottom) = imgui.get_item_rect_min(), imgui.get_item_rect_max()
        rects[label] = left, top, right - left, bottom - top
        return result

    for name in _WIDGET_FUNCTIONS:
        set_attribute(imgui, name, functools.partial(call_and_record, getattr(imgui, name)))


def find_widget(widgets, label):
    """Return the rect of the widget that has this label, or has it before or after ##."""
    if label in widgets:
        return widgets[label]
    return next((rect for name, rect in widgets.items() if label in name.split("##")), None)
