"""The toolbar, the column of tools, and the options of the tool in hand."""

from imgui_bundle import imgui

from glife.core import Rect
from glife.editor.drawing import TOOLS
from glife.editor.storage import MAX_BRUSH, PASTE_MODES
from glife.engine.speed import FASTEST
from glife.ui.keys import shortcut
from glife.ui.widgets import BUTTON, Kit, label_of
from glife.ui.widgets.numbers import speed_text

_TURNS = "turn-left", "turn-right", "flip-x", "flip-y"
_SLIDER_BEND = 8  # Less gives the everyday speeds more of the slider.


def draw_toolbar(kit: Kit, rect: Rect) -> None:
    editor, roomy = kit.editor, rect.width >= kit.px(812)
    with kit.panel("toolbar", rect, (7, 3)):
        kit.row("new", "open", "save", "", "undo", "redo", "", "reset", "back")
        kit.action_button(
            "run", "pause" if editor.tab.session.running else "run", kit.colours.accent
        )
        imgui.same_line(0, kit.px(2))
        kit.row("step")
        with kit.in_row():
            imgui.set_next_item_width(kit.px(130 if roomy else 110))
            flags, pace = (
                imgui.SliderFlags_.no_input | imgui.SliderFlags_.logarithmic,
                editor.tab.pace,
            )
            now, ends = pace.level + _SLIDER_BEND, (_SLIDER_BEND, FASTEST + _SLIDER_BEND)
            pace.change(
                imgui.slider_int("##speed", now, *ends, speed_text(pace.speed), flags)[1] - now
            )
            kit.tip("Speed, in generations a second   + and -")
        kit.row("", *(["zoom-out", "zoom-in"] if roomy else []), "fit", "keep-fitting", "")
        kit.row(*(["grid", "next-theme"] if roomy else []))
        imgui.same_line(rect.width - 4 * kit.px(BUTTON + 2) - kit.px(5))
        kit.action_button("record", colour=kit.colours.error if kit.capture.take else None)
        imgui.same_line(0, kit.px(2))
        kit.row("census", "gallery", "help")


def draw_tools(kit: Kit, rect: Rect) -> None:
    with kit.panel("tools", rect, (7, 7)):
        for tool in TOOLS:
            kit.action_button(tool)
            imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() - kit.px(4))
        imgui.dummy((0, 0))


def draw_tool_options(kit: Kit) -> None:
    editor, settings = kit.editor, kit.editor.settings
    if editor.tab.controller.gesture:
        return
    if editor.tab.selection.floating:
        with kit.card("paste options", 0):
            kit.row(*_TURNS, "")
            with kit.in_row():
                for mode in PASTE_MODES:
                    if imgui.radio_button(mode.capitalize(), settings.paste_mode == mode):
                        settings.paste_mode = mode
                    kit.tip(kit.actions.label(f"paste-{mode}"))
                    imgui.same_line()
                kit.text_button("cancel", "Cancel")
            imgui.new_line()
            imgui.text_disabled("Click to put it down. Shift+click keeps it for more.")
            imgui.text_disabled(f"Shift+arrows nudge it. {shortcut('advance-inside')} advances it.")
            if kit.actions.table["adopt-rule"].possible():
                kit.text_button("adopt-rule", label_of(kit.actions.label("adopt-rule"), "adopt"))
    elif editor.tools.tool == "select" and editor.tab.selection.rect:
        with kit.card("selection options", 0):
            kit.row("cut", "copy", "paste", *_TURNS, "clear", "invert", "fill")
            with kit.in_row():
                imgui.set_next_item_width(kit.px(64))
                kit.density_slider()
                kit.tip("The density of a random fill")
            if kit.canvas.width < kit.px(560):
                imgui.new_line()
            kit.row("shrink", "fit-selection", "identify", "export-loop")
            if editor.tab.selection.overlap:
                imgui.new_line()
                imgui.text_disabled("It floats over the dimmed cells until you deselect or run.")
    elif editor.tools.tool in ("brush", "eraser"):
        with kit.card("brush options", 0):
            imgui.set_next_item_width(kit.px(170))
            flags = imgui.SliderFlags_.logarithmic | imgui.SliderFlags_.always_clamp
            _, settings.brush_size = imgui.slider_int(
                "##size", settings.brush_size, 1, MAX_BRUSH, "Size %d", flags
            )
    elif editor.tools.tool in ("rectangle", "ellipse"):
        with kit.card("shape options", 0):
            _, settings.filled = imgui.checkbox("Filled", settings.filled)
