"""The toolbar, the column of tools, the options of the tool in hand, and the status bar."""

import math

from imgui_bundle import imgui

from glife.core import Rect, rule_string
from glife.editor.commands.actions import ENGINE_TITLES
from glife.editor.drawing import TOOLS, Shaping
from glife.editor.storage import MAX_BRUSH, PASTE_MODES
from glife.engine.pace import FASTEST
from glife.ui.widgets import BUTTON, Kit
from glife.ui.widgets.numbers import count_text, speed_text, zoom_text

_TURNS = "turn-left", "turn-right", "flip-x", "flip-y"
_SLIDER_BEND = 8  # Less gives the everyday speeds more of the slider.


def draw_toolbar(kit: Kit, rect: Rect) -> None:
    editor, roomy = kit.editor, rect.width >= kit.px(812)
    with kit.panel("toolbar", rect, (7, 3)):
        kit.row("new", "open", "save", "", "undo", "redo", "", "reset", "back")
        kit.action_button("run", "pause" if editor.running else "run", kit.colours.accent)
        imgui.same_line(0, kit.px(2))
        kit.row("step")
        with kit.in_row():
            imgui.set_next_item_width(kit.px(130 if roomy else 110))
            flags, pace = imgui.SliderFlags_.no_input | imgui.SliderFlags_.logarithmic, editor.pace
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
    if editor.hand.gesture:
        return
    if editor.selection.floating:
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
    elif editor.hand.tool == "select" and editor.selection.rect:
        with kit.card("selection options", 0):
            kit.row("cut", "copy", "paste", *_TURNS, "clear", "invert", "fill")
            with kit.in_row():
                imgui.set_next_item_width(kit.px(64))
                kit.density_slider()
                kit.tip("The density of a random fill")
            if kit.canvas.width < kit.px(560):
                imgui.new_line()
            kit.row("shrink", "fit-selection", "identify", "export-loop")
    elif editor.hand.tool in ("brush", "eraser"):
        with kit.card("brush options", 0):
            imgui.set_next_item_width(kit.px(170))
            flags = imgui.SliderFlags_.logarithmic | imgui.SliderFlags_.always_clamp
            _, settings.brush_size = imgui.slider_int(
                "##size", settings.brush_size, 1, MAX_BRUSH, "Size %d", flags
            )
    elif editor.hand.tool in ("rectangle", "ellipse"):
        with kit.card("shape options", 0):
            _, settings.filled = imgui.checkbox("Filled", settings.filled)


def draw_status(kit: Kit, rect: Rect) -> None:
    editor, engine = kit.editor, kit.editor.engine
    rule = rule_string(engine.rule, engine.topology)
    pinned = engine.choice != "auto"
    readings = [
        ("Generation", count_text(engine.generation), "go-to-generation"),
        ("Population", count_text(engine.population), "identify"),
        ("Rule", rule if len(rule) < 28 else rule[:24] + "...", "rule"),
        ("Speed", speed_text(editor.pace.reached if editor.running else editor.pace.speed), "run"),
        (
            "Engine",
            ENGINE_TITLES.get(engine.name, engine.name) + ", pinned" * pinned,
            "engine-auto" if pinned else f"engine-{engine.name}",
        ),
        ("Zoom", zoom_text(editor.viewport.camera.zoom), "fit"),
    ]
    sized = (
        editor.hand.gesture.rect
        if isinstance(editor.hand.gesture, Shaping)
        else editor.selection.rect
    )
    if sized and rect.width >= kit.px(1000):
        readings.append(("Size", f"{sized.width:,} \xd7 {sized.height:,}", "fit-selection"))
    if cell := editor.hand.cell:
        readings.append(("Cell", f"{cell[0]}, {cell[1]}", "go-to-cell"))
    with kit.panel("status", rect, (12, 5)):
        # Widths come in steps, so that one reading's changes do not shake the others.
        gap, step = kit.px(18), kit.px(16)
        widths = [imgui.calc_text_size(f"{name} {value}").x for name, value, _ in readings]
        named = sum(widths) + (gap + step / 2) * len(widths) < rect.width
        left = imgui.get_cursor_pos_x()
        for name, value, action in readings:
            imgui.begin_group()
            if named or name in ("Generation", "Population"):
                imgui.text_disabled(name if named else name[:3])
                imgui.same_line(0, kit.px(5))
            imgui.text(value)
            imgui.end_group()
            kit.tip(f"{name}. Click: {kit.actions.label(action).rstrip('.')}")
            if imgui.is_item_clicked():
                kit.perform(action)
            left += math.ceil(imgui.get_item_rect_size().x / step) * step + gap - step // 4
            imgui.same_line(left)
