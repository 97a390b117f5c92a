"""The palette of states to draw with, for a rule that has more than two."""

from imgui_bundle import imgui

from glife.core import family_of
from glife.render import colouring_for
from glife.ui.widgets import Kit, plain

_SWATCH, _SMALL_SWATCH = 24, 13
_IN_A_ROW, _IN_A_SMALL_ROW = 8, 24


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
