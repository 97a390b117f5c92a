"""The toolbar, the tool palette, and the cards of a tool's options and of the drawing states.

A *tool* is what a left drag does, such as the pencil or the selection. A *card* is a small box that
floats over the *canvas*, the area that shows the cells. The *drawing state* is the cell state that
the tools draw with, in a multistate rule.
"""

from imgui_bundle import imgui

from glife.core import Rect, Rule, family_of
from glife.editor.settings import MAX_BRUSH_SIZE, PASTE_MODES
from glife.editor.tools import TOOLS
from glife.engine.speed import FASTEST_LEVEL
from glife.render import colouring_for
from glife.ui import widgets
from glife.ui.context import UiContext, clamp
from glife.ui.text import format_speed, sanitise, widget_label
from glife.ui.widgets import BUTTON_GAP, DIVIDER

# The commands that rotate or mirror the selection or the paste.
_TRANSFORM_ACTIONS = "turn-left", "turn-right", "flip-x", "flip-y"
# The speed slider is logarithmic in this offset plus the speed level (log2 of the generations a
# second). A smaller offset gives the slow speeds more of the slider's length.
_SPEED_SLIDER_OFFSET = 8
_MAX_STATE_TITLE_LENGTH = 40  # Characters.

# Sizes are in logical pixels.
_MIN_WIDTH_FOR_ALL_BUTTONS = 812  # A narrower toolbar leaves out the zoom, grid and theme buttons.
_SPEED_SLIDER_WIDTH = 130
_NARROW_SPEED_SLIDER_WIDTH = 110
_DENSITY_SLIDER_WIDTH = 64  # This slider sets the density of a random fill.
_BRUSH_SLIDER_WIDTH = 170
_PASTE_MODE_LIST_WIDTH = 90
_MIN_WIDTH_FOR_ONE_ROW = 560  # On a narrower canvas, the selection's buttons take two rows.

# The state palette has large swatches for a rule with few states, and small ones otherwise.
_MAX_STATES_FOR_LARGE_SWATCHES = 32
_LARGE_SWATCH_SIDE = 24
_LARGE_SWATCHES_PER_ROW = 8
_SMALL_SWATCH_SIDE = 13
_SMALL_SWATCHES_PER_ROW = 24
# In the compact layout they are all of a size for a finger, and scroll if they need many rows.
_COMPACT_SWATCH_SIDE = 32
_MAX_COMPACT_SWATCHES_PER_ROW = 12
_COMPACT_SWATCH_ROWS = 1.5  # The half row shows that there are more.
_SWATCH_GAP = 3
_SWATCH_ROUNDING = 3


def draw_toolbar(ui: UiContext, rect: Rect) -> None:
    """Draw the row of buttons under the menus, for files, undo, running, the view and panels."""
    is_wide = rect.width >= ui.px(_MIN_WIDTH_FOR_ALL_BUTTONS)
    with widgets.panel(ui, "toolbar", rect, padding=(7, 3)):
        widgets.action_row(ui, "new", "open", "save", DIVIDER, "undo", "redo", DIVIDER)
        draw_running_buttons(ui)
        with widgets.toolbar_group(ui):
            slider_width = _SPEED_SLIDER_WIDTH if is_wide else _NARROW_SPEED_SLIDER_WIDTH
            draw_speed_slider(ui, ui.px(slider_width))
        widgets.action_row(ui, DIVIDER)
        if is_wide:
            widgets.action_row(ui, "zoom-out", "zoom-in")
        widgets.action_row(ui, "fit", "auto-fit")
        if is_wide:
            widgets.action_row(ui, DIVIDER, "grid", "next-theme")

        panel_actions = "census", "gallery", "help"
        right_buttons_width = widgets.action_row_width(ui, ("record", *panel_actions))
        imgui.same_line(rect.width - right_buttons_width - ui.px(5))
        if ui.actions.is_offered("record"):
            record_colour = ui.colours.error if ui.capture.live_recording else None
            widgets.action_icon_button(ui, "record", colour=record_colour)
            imgui.same_line(0, ui.px(BUTTON_GAP))
        widgets.action_row(ui, *panel_actions)


def draw_running_buttons(ui: UiContext) -> None:
    """Draw the buttons that reset, step back, run and step, and stay on the same line."""
    widgets.action_row(ui, "reset", "step-back")
    run_icon = "pause" if ui.editor.tab.session.running else "run"
    widgets.action_icon_button(ui, "run", run_icon, ui.colours.accent)
    imgui.same_line(0, ui.px(BUTTON_GAP))
    widgets.action_row(ui, "step")


def draw_speed_slider(ui: UiContext, width: float) -> None:
    """Draw the slider for the generations a second, `width` framebuffer pixels wide."""
    pace = ui.editor.tab.pace
    position = pace.level + _SPEED_SLIDER_OFFSET
    limits = _SPEED_SLIDER_OFFSET, FASTEST_LEVEL + _SPEED_SLIDER_OFFSET
    flags = imgui.SliderFlags_.no_input | imgui.SliderFlags_.logarithmic
    imgui.set_next_item_width(width)
    _, new_position = imgui.slider_int(
        "##speed", position, *limits, format_speed(pace.speed), flags
    )
    pace.change_level(new_position - position)
    widgets.tooltip(ui, "Speed, in generations a second   + and -")


def draw_tool_palette(ui: UiContext, rect: Rect) -> None:
    """Draw the column of tool buttons at the left of the canvas."""
    with widgets.panel(ui, "tools", rect, padding=(7, 7)):
        for tool in TOOLS:
            widgets.action_icon_button(ui, tool)
            widgets.move_cursor_down(-ui.px(4))
        imgui.dummy((0, 0))  # imgui requires an item after the cursor has been moved.


def draw_tool_options(ui: UiContext) -> None:
    """Draw the card of options for the paste or the current tool, except during a drag."""
    tab = ui.editor.tab
    tool = ui.editor.tools.tool
    settings = ui.editor.settings
    if tab.controller.gesture:
        return
    if tab.selection.floating:
        with widgets.card(ui, "paste options", align_x=0):
            _draw_paste_options(ui)
    elif tool == "select" and tab.selection.rect:
        with widgets.card(ui, "selection options", align_x=0):
            if ui.is_compact:
                _draw_compact_selection_options(ui)
            else:
                _draw_selection_options(ui)
    elif tool in ("brush", "eraser"):
        with widgets.card(ui, "brush options", align_x=0):
            imgui.set_next_item_width(ui.px(_BRUSH_SLIDER_WIDTH))
            flags = imgui.SliderFlags_.logarithmic | imgui.SliderFlags_.always_clamp
            _, settings.brush_size = imgui.slider_int(
                "##size", settings.brush_size, 1, MAX_BRUSH_SIZE, "Size %d", flags
            )
    elif tool in ("rectangle", "ellipse"):
        with widgets.card(ui, "shape options", align_x=0):
            _, settings.filled = imgui.checkbox("Filled", settings.filled)
    elif tab.selection.has_layers:
        with widgets.card(ui, "placed options", align_x=0):
            _draw_placed_options(ui)


def _draw_paste_options(ui: UiContext) -> None:
    widgets.action_row(ui, *_TRANSFORM_ACTIONS, DIVIDER, wraps=True)
    if ui.is_compact:
        _draw_compact_paste_options(ui)
    else:
        _draw_paste_modes(ui)
        imgui.text_disabled("Click or Enter places it. Shift+click places a copy.")
        _draw_hints(ui)
    if ui.actions.table["adopt-rule"].is_applicable():
        label = widget_label(ui.actions.label("adopt-rule"), "adopt")
        width = widgets.max_card_contents_width(ui) if ui.is_narrow else 0
        widgets.action_text_button(ui, "adopt-rule", label, width)


def _draw_compact_paste_options(ui: UiContext) -> None:
    """Draw the list of paste modes and the Cancel button, and say how to place the paste."""
    settings = ui.editor.settings
    width = ui.px(_PASTE_MODE_LIST_WIDTH)
    widgets.wrap_card_line(ui, width)
    with widgets.toolbar_group(ui), widgets.text_row_spacing(ui):
        imgui.set_next_item_width(width)
        titles = [mode.capitalize() for mode in PASTE_MODES]
        _, index = imgui.combo("##paste mode", PASTE_MODES.index(settings.paste_mode), titles)
        settings.paste_mode = PASTE_MODES[index]
    _draw_card_button(ui, "cancel", "Cancel")
    hint = "Tap or click to place it."
    if ui.is_narrow:
        imgui.new_line()
        imgui.text_disabled(hint)
    else:
        with widgets.toolbar_group(ui):
            imgui.text_disabled(hint)
        imgui.new_line()


def _draw_card_button(ui: UiContext, action: str, label: str) -> None:
    """Draw a text button in a card's row of icon buttons, or on the next line if it must."""
    widgets.wrap_card_line(ui, widgets.text_button_width(label))
    with widgets.toolbar_group(ui):
        widgets.action_text_button(ui, action, label)


def _draw_paste_modes(ui: UiContext) -> None:
    """Draw a radio button for each paste mode, and then the Cancel button."""
    settings = ui.editor.settings
    for mode in PASTE_MODES:
        with widgets.toolbar_group(ui):
            if imgui.radio_button(mode.capitalize(), settings.paste_mode == mode):
                settings.paste_mode = mode
            widgets.tooltip(ui, ui.actions.label(f"paste-{mode}"))
        imgui.same_line()
    _draw_card_button(ui, "cancel", "Cancel")
    imgui.new_line()


def _draw_placed_options(ui: UiContext) -> None:
    """Draw the options for a paste that has been placed, while a tool with no options is in use."""
    widgets.action_row(ui, *_TRANSFORM_ACTIONS, DIVIDER, "clear", DIVIDER, wraps=True)
    _draw_card_button(ui, "deselect", "Deselect")
    imgui.new_line()
    _draw_hints(ui)


def _draw_hints(ui: UiContext) -> None:
    """Draw the keys that line up the paste or the selection, and say why any cells are dimmed."""
    selection = ui.editor.tab.selection
    if not ui.is_compact:  # A phone has no such keys, and has these actions in its context menu.
        advance_key = ui.keys.format_shortcut("advance-inside")
        imgui.text_disabled(f"Shift+arrows nudge it. {advance_key} advances it.")
    if selection.has_advances and not ui.is_compact:
        imgui.text_disabled(f"{ui.keys.format_shortcut('undo-advance')} takes back an advance.")
    if selection.overlap and not selection.floating:
        imgui.text_disabled("It floats over the dimmed cells until you deselect or run.")


def _draw_compact_selection_options(ui: UiContext) -> None:
    """Draw the commonest buttons for a selection, and one that opens the menu of all the others."""
    widgets.action_row(ui, "cut", "copy", "paste", "turn-right", "clear", wraps=True)
    widgets.wrap_card_line(ui, widgets.button_side(ui))
    if widgets.icon_button(ui, "more", "more", "More"):
        ui.request_context_menu()
        ui.scheduler.redraw_in(0)
    imgui.same_line()
    _draw_card_button(ui, "deselect", "Deselect")
    imgui.new_line()
    _draw_hints(ui)


def _draw_selection_options(ui: UiContext) -> None:
    widgets.action_row(
        ui, "cut", "copy", "paste", *_TRANSFORM_ACTIONS, "clear", "invert", "random-fill"
    )
    with widgets.toolbar_group(ui):
        imgui.set_next_item_width(ui.px(_DENSITY_SLIDER_WIDTH))
        widgets.density_slider(ui)
        widgets.tooltip(ui, "The density of a random fill")
    if ui.card_area.width < ui.px(_MIN_WIDTH_FOR_ONE_ROW):
        imgui.new_line()
    widgets.action_row(ui, "shrink-selection", "fit-selection", "identify", "export-loop")
    if ui.editor.tab.selection.has_layers:
        imgui.new_line()
        _draw_hints(ui)


def draw_state_palette(ui: UiContext) -> None:
    """Draw the card of swatches that chooses the state to draw with, under a multistate rule."""
    editor = ui.editor
    rule = editor.tab.engine.rule
    colouring = colouring_for(editor.appearance.theme, rule)
    if not colouring or rule.states == 2 or editor.tools.tool in ("select", "pan"):
        return
    current_state = editor.tools.state_for(rule)
    colours = [
        imgui.IM_COL32(red, green, blue, 255)
        for red, green, blue in colouring.state_colours.tolist()
    ]
    with widgets.card(ui, "states", align_x=0, at_bottom=True):
        imgui.text_disabled(_state_title(rule, current_state))
        with widgets.item_spacing(ui, _SWATCH_GAP, _SWATCH_GAP):
            if ui.is_compact:
                _draw_scrolling_swatches(ui, rule, colours)
            elif rule.states <= _MAX_STATES_FOR_LARGE_SWATCHES:
                _draw_swatches(ui, rule, colours, _LARGE_SWATCH_SIDE, _LARGE_SWATCHES_PER_ROW)
            else:
                _draw_swatches(ui, rule, colours, _SMALL_SWATCH_SIDE, _SMALL_SWATCHES_PER_ROW)


def _draw_scrolling_swatches(ui: UiContext, rule: Rule, colours: list[int]) -> None:
    """Draw swatches that fit a finger, in a list that scrolls if they need more than a row."""
    gap = ui.px(_SWATCH_GAP)
    pitch = ui.px(_COMPACT_SWATCH_SIDE) + gap
    scrollbar_width = round(imgui.get_style().scrollbar_size)
    room = widgets.max_card_contents_width(ui) - scrollbar_width
    per_row = clamp(room // pitch, 1, _MAX_COMPACT_SWATCHES_PER_ROW)
    if len(colours) <= per_row:
        _draw_swatches(ui, rule, colours, _COMPACT_SWATCH_SIDE, per_row)
        return
    imgui.begin_child("swatches", (per_row * pitch + scrollbar_width, _COMPACT_SWATCH_ROWS * pitch))
    _draw_swatches(ui, rule, colours, _COMPACT_SWATCH_SIDE, per_row)
    imgui.end_child()


def _draw_swatches(ui: UiContext, rule: Rule, colours: list[int], side: int, per_row: int) -> None:
    """Draw a swatch for each state, `side` logical pixels wide. A click chooses its state."""
    tools = ui.editor.tools
    current_state = tools.state_for(rule)
    for state, colour in enumerate(colours):
        if state % per_row:
            imgui.same_line()
        if imgui.invisible_button(f"state {state}", (ui.px(side), ui.px(side))):
            tools.choose_state(state)
        widgets.tooltip(ui, _state_title(rule, state))
        _draw_swatch(ui, colour, selected=state == current_state)


def _draw_swatch(ui: UiContext, colour: int, *, selected: bool) -> None:
    """Fill the last widget's rectangle with a colour, and outline it.

    `selected` highlights it as the swatch of the drawing state.
    """
    draw_list = imgui.get_window_draw_list()
    corners = imgui.get_item_rect_min(), imgui.get_item_rect_max()
    rounding = ui.px(_SWATCH_ROUNDING)
    draw_list.add_rect_filled(*corners, colour, rounding)
    if selected:
        draw_list.add_rect(*corners, ui.colours.accent, rounding, thickness=ui.px(3))
    else:
        draw_list.add_rect(*corners, ui.colours.border, rounding, thickness=ui.px(1))


def _state_title(rule: Rule, state: int) -> str:
    """Return a state's number, and its name if the rule has one for it."""
    name = family_of(rule).state_name(state)
    title = f"State {state}: {name}" if name else f"State {state}"
    return sanitise(title, _MAX_STATE_TITLE_LENGTH)
