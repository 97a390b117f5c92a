"""The bars round the canvas: the toolbar, the tools and their options, and the status bar."""

import math

from imgui_bundle import imgui

from glife.core import Rect, family_of, rule_string
from glife.editor.commands.registry import ENGINE_TITLES
from glife.editor.settings import MAX_BRUSH, PASTE_MODES
from glife.editor.tools import TOOLS, ShapeGesture
from glife.engine import AUTO, selection_of
from glife.engine.speed import FASTEST
from glife.render import colouring_for
from glife.ui.context import BUTTON, ThrottledValue, UiContext
from glife.ui.keys import shortcut
from glife.ui.text import count_text, label_of, plain, speed_text, zoom_text

_TURNS = "turn-left", "turn-right", "flip-x", "flip-y"
_SLIDER_BEND = 8  # Less gives the everyday speeds more of the slider.

_SWATCH, _SMALL_SWATCH = 24, 13
_IN_A_ROW, _IN_A_SMALL_ROW = 8, 24

_Reading = tuple[str, str, str]  # Its name, its value, and the action of a click on it.
_ROOMY = 1200


def draw_toolbar(ui: UiContext, rect: Rect) -> None:
    editor, roomy = ui.editor, rect.width >= ui.px(812)
    with ui.panel("toolbar", rect, (7, 3)):
        ui.row("new", "open", "save", "", "undo", "redo", "", "reset", "back")
        ui.action_button("run", "pause" if editor.tab.session.running else "run", ui.colours.accent)
        imgui.same_line(0, ui.px(2))
        ui.row("step")
        with ui.in_row():
            imgui.set_next_item_width(ui.px(130 if roomy else 110))
            flags, pace = (
                imgui.SliderFlags_.no_input | imgui.SliderFlags_.logarithmic,
                editor.tab.pace,
            )
            now, ends = pace.level + _SLIDER_BEND, (_SLIDER_BEND, FASTEST + _SLIDER_BEND)
            pace.change(
                imgui.slider_int("##speed", now, *ends, speed_text(pace.speed), flags)[1] - now
            )
            ui.tip("Speed, in generations a second   + and -")
        ui.row("", *(["zoom-out", "zoom-in"] if roomy else []), "fit", "keep-fitting", "")
        ui.row(*(["grid", "next-theme"] if roomy else []))
        imgui.same_line(rect.width - 4 * ui.px(BUTTON + 2) - ui.px(5))
        ui.action_button("record", colour=ui.colours.error if ui.capture.live_recording else None)
        imgui.same_line(0, ui.px(2))
        ui.row("census", "gallery", "help")


def draw_tools(ui: UiContext, rect: Rect) -> None:
    with ui.panel("tools", rect, (7, 7)):
        for tool in TOOLS:
            ui.action_button(tool)
            imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() - ui.px(4))
        imgui.dummy((0, 0))


def draw_tool_options(ui: UiContext) -> None:
    editor, settings = ui.editor, ui.editor.settings
    if editor.tab.controller.gesture:
        return
    if editor.tab.selection.floating:
        with ui.card("paste options", 0):
            ui.row(*_TURNS, "")
            with ui.in_row():
                for mode in PASTE_MODES:
                    if imgui.radio_button(mode.capitalize(), settings.paste_mode == mode):
                        settings.paste_mode = mode
                    ui.tip(ui.actions.label(f"paste-{mode}"))
                    imgui.same_line()
                ui.text_button("cancel", "Cancel")
            imgui.new_line()
            imgui.text_disabled("Click to put it down. Shift+click keeps it for more.")
            imgui.text_disabled(f"Shift+arrows nudge it. {shortcut('advance-inside')} advances it.")
            if ui.actions.table["adopt-rule"].is_applicable():
                ui.text_button("adopt-rule", label_of(ui.actions.label("adopt-rule"), "adopt"))
    elif editor.tools.tool == "select" and editor.tab.selection.rect:
        with ui.card("selection options", 0):
            ui.row("cut", "copy", "paste", *_TURNS, "clear", "invert", "fill")
            with ui.in_row():
                imgui.set_next_item_width(ui.px(64))
                ui.density_slider()
                ui.tip("The density of a random fill")
            if ui.canvas.width < ui.px(560):
                imgui.new_line()
            ui.row("shrink", "fit-selection", "identify", "export-loop")
            if editor.tab.selection.overlap:
                imgui.new_line()
                imgui.text_disabled("It floats over the dimmed cells until you deselect or run.")
    elif editor.tools.tool in ("brush", "eraser"):
        with ui.card("brush options", 0):
            imgui.set_next_item_width(ui.px(170))
            flags = imgui.SliderFlags_.logarithmic | imgui.SliderFlags_.always_clamp
            _, settings.brush_size = imgui.slider_int(
                "##size", settings.brush_size, 1, MAX_BRUSH, "Size %d", flags
            )
    elif editor.tools.tool in ("rectangle", "ellipse"):
        with ui.card("shape options", 0):
            _, settings.filled = imgui.checkbox("Filled", settings.filled)


def draw_states(ui: UiContext) -> None:
    editor, rule = ui.editor, ui.editor.tab.engine.rule
    colouring = colouring_for(editor.appearance.theme, rule)
    if not colouring or rule.states == 2 or editor.tools.tool in ("select", "pan"):
        return
    chosen, few = editor.tools.state_for(rule), rule.states <= 4 * _IN_A_ROW
    side, in_a_row = (_SWATCH, _IN_A_ROW) if few else (_SMALL_SWATCH, _IN_A_SMALL_ROW)

    def title(state: int) -> str:
        return plain(f"State {state}: {family_of(rule).state_name(state)}".removesuffix(": "), 40)

    with ui.card("states", 0, down=1):
        imgui.text_disabled(title(chosen))
        imgui.push_style_var(imgui.StyleVar_.item_spacing, imgui.ImVec2(ui.px(3), ui.px(3)))
        ink = imgui.get_window_draw_list()
        for state, (red, green, blue) in enumerate(colouring.states.tolist()):
            if state % in_a_row:
                imgui.same_line()
            if imgui.invisible_button(f"state {state}", (ui.px(side), ui.px(side))):
                editor.tools.choose_state(state)
            ui.tip(title(state))
            corners = imgui.get_item_rect_min(), imgui.get_item_rect_max()
            ink.add_rect_filled(*corners, imgui.IM_COL32(red, green, blue, 255), ui.px(3))
            edge, width = (ui.colours.accent, 3) if state == chosen else (ui.colours.line, 1)
            ink.add_rect(*corners, edge, ui.px(3), thickness=ui.px(width))
        imgui.pop_style_var()


class StatusBar:
    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._selected: ThrottledValue[int | None] = ThrottledValue()

    def draw(self, rect: Rect) -> None:
        ui, editor = self._ui, self._ui.editor
        readings = _standing_readings(ui)
        if sized := self._size():
            spare = () if rect.width >= ui.px(_ROOMY) else ("Engine", "Speed")
            readings = [*(reading for reading in readings if reading[0] not in spare), sized]
        if cell := editor.tab.controller.cell:
            readings.append(("Cell", f"{cell[0]}, {cell[1]}", "go-to-cell"))
        _lay_out(ui, rect, readings)

    def _size(self) -> _Reading | None:
        selection, gesture = self._ui.editor.tab.selection, self._ui.editor.tab.controller.gesture
        if not (rect := gesture.rect if isinstance(gesture, ShapeGesture) else selection.rect):
            return None
        size = f"{rect.width:,} \xd7 {rect.height:,}"
        if isinstance(gesture, ShapeGesture):
            return "Size", size, "fit-selection"
        count = self._ui.throttled(self._selected, selection.state, lambda: selection.population)
        cells = "" if count is None else f", {count_text(count)} cell{'s' * (count != 1)}"
        return "Selected", size + cells, "fit-selection"


def draw_counter(ui: UiContext) -> None:
    engine = ui.editor.tab.engine
    with ui.card("counter", 0), ui.bold(20):
        imgui.text(f"Generation {count_text(engine.generation)}")


def _standing_readings(ui: UiContext) -> list[_Reading]:
    editor, engine = ui.editor, ui.editor.tab.engine
    rule = rule_string(engine.rule, engine.topology)
    pinned = selection_of(engine) != AUTO
    return [
        ("Generation", count_text(engine.generation), "go-to-generation"),
        ("Population", count_text(engine.population), "identify"),
        ("Rule", rule if len(rule) < 28 else rule[:24] + "...", "rule"),
        (
            "Speed",
            speed_text(
                editor.tab.pace.reached if editor.tab.session.running else editor.tab.pace.speed
            ),
            "run",
        ),
        (
            "Engine",
            ENGINE_TITLES.get(engine.info.name, engine.info.name) + ", pinned" * pinned,
            "engine-auto" if pinned else f"engine-{engine.info.name}",
        ),
        ("Zoom", zoom_text(editor.tab.viewport.camera.zoom), "fit"),
    ]


def _lay_out(ui: UiContext, rect: Rect, readings: list[_Reading]) -> None:
    with ui.panel("status", rect, (12, 5)):
        # Widths come in steps, so that one reading's changes do not shake the others.
        gap, step = ui.px(18), ui.px(16)
        widths = [imgui.calc_text_size(f"{name} {value}").x for name, value, _ in readings]
        named = sum(widths) + (gap + step / 2) * len(widths) < rect.width
        left = imgui.get_cursor_pos_x()
        for name, value, action in readings:
            imgui.begin_group()
            if named or name in ("Generation", "Population"):
                imgui.text_disabled(name if named else name[:3])
                imgui.same_line(0, ui.px(5))
            imgui.text(value)
            imgui.end_group()
            ui.tip(f"{name}. Click: {ui.actions.label(action).rstrip('.')}")
            if imgui.is_item_clicked():
                ui.perform(action)
            left += math.ceil(imgui.get_item_rect_size().x / step) * step + gap - step // 4
            imgui.same_line(left)
