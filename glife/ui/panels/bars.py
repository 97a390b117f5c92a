"""The bars round the canvas: the toolbar, the tools and their options, and the status bar."""

import math

from imgui_bundle import imgui

from glife.core import Rect, family_of, rule_string
from glife.editor.commands.registry import ENGINE_TITLES
from glife.editor.settings import MAX_BRUSH, PASTE_MODES
from glife.editor.tools import TOOLS, Shaping
from glife.engine import AUTO, selection_of
from glife.engine.speed import FASTEST
from glife.render import colouring_for
from glife.ui.context import BUTTON, Kit, Sparing
from glife.ui.keys import shortcut
from glife.ui.text import count_text, label_of, plain, speed_text, zoom_text

_TURNS = "turn-left", "turn-right", "flip-x", "flip-y"
_SLIDER_BEND = 8  # Less gives the everyday speeds more of the slider.

_SWATCH, _SMALL_SWATCH = 24, 13
_IN_A_ROW, _IN_A_SMALL_ROW = 8, 24

_Reading = tuple[str, str, str]  # Its name, its value, and the action of a click on it.
_ROOMY = 1200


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


def draw_states(kit: Kit) -> None:
    editor, rule = kit.editor, kit.editor.tab.engine.rule
    colouring = colouring_for(editor.appearance.theme, rule)
    if not colouring or rule.states == 2 or editor.tools.tool in ("select", "pan"):
        return
    chosen, few = editor.tools.state_for(rule), rule.states <= 4 * _IN_A_ROW
    side, in_a_row = (_SWATCH, _IN_A_ROW) if few else (_SMALL_SWATCH, _IN_A_SMALL_ROW)

    def title(state: int) -> str:
        return plain(f"State {state}: {family_of(rule).state_name(state)}".removesuffix(": "), 40)

    with kit.card("states", 0, down=1):
        imgui.text_disabled(title(chosen))
        imgui.push_style_var(imgui.StyleVar_.item_spacing, imgui.ImVec2(kit.px(3), kit.px(3)))
        ink = imgui.get_window_draw_list()
        for state, (red, green, blue) in enumerate(colouring.states.tolist()):
            if state % in_a_row:
                imgui.same_line()
            if imgui.invisible_button(f"state {state}", (kit.px(side), kit.px(side))):
                editor.tools.choose_state(state)
            kit.tip(title(state))
            corners = imgui.get_item_rect_min(), imgui.get_item_rect_max()
            ink.add_rect_filled(*corners, imgui.IM_COL32(red, green, blue, 255), kit.px(3))
            edge, width = (kit.colours.accent, 3) if state == chosen else (kit.colours.line, 1)
            ink.add_rect(*corners, edge, kit.px(3), thickness=kit.px(width))
        imgui.pop_style_var()


class StatusBar:
    def __init__(self, kit: Kit) -> None:
        self._kit = kit
        self._selected: Sparing[int | None] = Sparing()

    def draw(self, rect: Rect) -> None:
        kit, editor = self._kit, self._kit.editor
        readings = _standing_readings(kit)
        if sized := self._size():
            spare = () if rect.width >= kit.px(_ROOMY) else ("Engine", "Speed")
            readings = [*(reading for reading in readings if reading[0] not in spare), sized]
        if cell := editor.tab.controller.cell:
            readings.append(("Cell", f"{cell[0]}, {cell[1]}", "go-to-cell"))
        _lay_out(kit, rect, readings)

    def _size(self) -> _Reading | None:
        selection, gesture = self._kit.editor.tab.selection, self._kit.editor.tab.controller.gesture
        if not (rect := gesture.rect if isinstance(gesture, Shaping) else selection.rect):
            return None
        size = f"{rect.width:,} \xd7 {rect.height:,}"
        if isinstance(gesture, Shaping):
            return "Size", size, "fit-selection"
        count = self._kit.spared(self._selected, selection.state, lambda: selection.population)
        cells = "" if count is None else f", {count_text(count)} cell{'s' * (count != 1)}"
        return "Selected", size + cells, "fit-selection"


def draw_counter(kit: Kit) -> None:
    engine = kit.editor.tab.engine
    with kit.card("counter", 0), kit.bold(20):
        imgui.text(f"Generation {count_text(engine.generation)}")


def _standing_readings(kit: Kit) -> list[_Reading]:
    editor, engine = kit.editor, kit.editor.tab.engine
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


def _lay_out(kit: Kit, rect: Rect, readings: list[_Reading]) -> None:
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
