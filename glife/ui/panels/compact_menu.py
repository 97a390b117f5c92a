"""The menus of the compact layout, which show one list at a time, in rows that fit a finger.

The *compact* layout is for a frame as small as a phone's, where a submenu has no room beside its
menu. An *action* is one of the editor's commands, known by a name such as "undo".
"""

from collections.abc import Sequence

from imgui_bundle import imgui

from glife.ui import popups, widgets
from glife.ui.context import Point, UiContext
from glife.ui.menu_table import MenuItem, Widgets, offered_items
from glife.ui.panels.menus import DRAW_WIDGETS
from glife.ui.style import ICONS
from glife.ui.widgets import DIVIDER

_WIDTH = 312  # Logical pixels.


class CompactMenu:
    """A popup menu in which a submenu replaces its parent, under a row that leads back."""

    def __init__(self, ui: UiContext, popup_id: str) -> None:
        self._ui = ui
        self._popup_id = popup_id
        self._corner: Point = 0, 0
        self._submenus: list[tuple[str, Sequence[MenuItem]]] = []  # Those entered, in order.

    def open(self, corner: Point) -> None:
        """Open the menu at its first list, with its top left corner as near here as it fits."""
        self._corner = corner
        self._submenus = []
        imgui.open_popup(self._popup_id)

    def draw(self, items: Sequence[MenuItem]) -> bool:
        """Draw the menu of these items if it is open, and return whether it is."""
        ui = self._ui
        with popups.compact_popup(ui, self._popup_id, self._corner, _WIDTH) as is_open:
            if not is_open:
                return False
            depth = len(self._submenus)
            if self._submenus:
                title, items = self._submenus[-1]
                if popups.popup_row(ui, title, icon="back", is_bold=True, closes_popup=False):
                    self._submenus.pop()
                popups.popup_divider(ui)
            for item in offered_items(items, ui.actions):
                self._draw_item(item)
            if len(self._submenus) != depth:
                imgui.set_scroll_y(0)
        return True

    def _draw_item(self, item: MenuItem) -> None:
        ui = self._ui
        if isinstance(item, Widgets):
            with popups.indented_like_popup_rows(ui):
                DRAW_WIDGETS[item](ui)
        elif isinstance(item, tuple):
            if popups.popup_row(ui, item[0], remark=ICONS["submenu"], closes_popup=False):
                self._submenus.append(item)
        elif item == DIVIDER:
            popups.popup_divider(ui)
        else:
            is_checked = widgets.is_checked(ui, item)
            clicked = popups.popup_row(
                ui,
                ui.actions.label(item),
                widget_id=item,
                icon="tick" if is_checked else "",
                remark=ui.keys.format_shortcut(item),
                checked=is_checked,
                enabled=ui.looks_enabled(item),
            )
            if clicked:
                ui.defer_action(item)
