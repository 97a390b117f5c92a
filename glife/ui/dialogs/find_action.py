"""The dialog that finds any action by its name, shows its menu and its key, and performs it.

An *action* is one of the editor's commands, known by a name such as "undo".
"""

import functools

from imgui_bundle import imgui

from glife.editor.dialogs import Callback, FindAction, do_nothing
from glife.ui import widgets
from glife.ui.action_search import ActionSearch, FoundAction
from glife.ui.dialogs.base import LIST_ROW_FLAGS, Form
from glife.ui.style import ICONS, ITEM_GAP, with_opacity
from glife.ui.text import sanitise

# The widths of the list's columns, in logical pixels. The key has the rest of the row.
_TICK_WIDTH = 22
_LABEL_WIDTH = 250
_PLACE_WIDTH = 185

_DISABLED_OPACITY = 0.4


class FindActionForm(Form[FindAction]):
    """A search field and the actions that match it. Enter or a click performs one."""

    width = 640  # Logical pixels.

    def set_up(self) -> None:
        self._index = ActionSearch(self.ui.actions, self.ui.keys)
        self._query = ""
        self._matches = self._index.search("")
        self._selected_index = 0

    def draw(self) -> None:
        hint = "What do you want to do?"
        if not self.ui.is_narrow:
            hint += " Try: gif, colour, faster"
        query = self.text_field("", self._query, hint)
        step = widgets.take_arrow_keys()
        has_new_query = query != self._query
        if has_new_query:
            self._query = query
            self._matches = self._index.search(query)
            self._selected_index = 0
        with self.scrolling_list("actions"):
            if step or has_new_query:
                self._selected_index = widgets.move_selection(
                    self._selected_index, step, len(self._matches)
                )
            for index in widgets.iter_visible_rows(len(self._matches)):
                self._draw_match(index, self._matches[index])
            if not self._matches:
                imgui.text_disabled("No action matches")
        self._draw_footer()

    def _draw_match(self, index: int, found: FoundAction) -> None:
        """Draw row `index` of the list. A click performs its action, if that is enabled."""
        ui = self.ui
        is_enabled = ui.actions.enabled(found.name)
        left, top = imgui.get_cursor_screen_pos()
        right = left + imgui.get_content_region_avail().x
        clicked, _ = imgui.selectable(
            f"##find {found.name}", index == self._selected_index, LIST_ROW_FLAGS
        )

        def draw_text(x: float, text: str, colour: int) -> None:
            shown_colour = colour if is_enabled else with_opacity(colour, _DISABLED_OPACITY)
            imgui.get_window_draw_list().add_text((round(x), top), shown_colour, text)

        if widgets.is_checked(ui, found.name):
            draw_text(left, ICONS["tick"], ui.colours.accent)
        label_left = left + ui.px(_TICK_WIDTH)
        if ui.is_narrow:  # There is room for the label alone.
            label = widgets.truncate_to_width(sanitise(found.label), right - label_left)
        else:
            label = widgets.truncate_to_width(sanitise(found.label), ui.px(_LABEL_WIDTH - ITEM_GAP))
            place = widgets.truncate_to_width(found.place, ui.px(_PLACE_WIDTH))
            draw_text(label_left + ui.px(_LABEL_WIDTH), place, ui.colours.dim_text)
            shortcut_left = right - imgui.calc_text_size(found.shortcut).x
            draw_text(shortcut_left, found.shortcut, ui.colours.accent)
        draw_text(label_left, label, ui.colours.text)
        if clicked:
            self._selected_index = index
            if is_enabled:
                self.close_and_call_later(functools.partial(ui.actions.perform, found.name))
            else:
                self.refocus()

    def _draw_footer(self) -> None:
        """Draw the buttons, and above them how to choose, or why the choice cannot be performed."""
        ui = self.ui
        perform: Callback | None = None
        remark = "The arrow keys choose an action, and Enter performs it."
        if ui.is_compact:
            remark = "A tap, a click or Enter performs an action."
        if self._matches:
            name = self._matches[self._selected_index].name
            if ui.actions.enabled(name):
                perform = functools.partial(ui.actions.perform, name)
            else:
                remark = "This action is not available just now."
        widgets.paragraph(ui, remark)
        self.draw_buttons({"Perform": perform, "Cancel": do_nothing})
        if not perform and imgui.is_key_pressed(imgui.Key.enter):
            self.refocus()
