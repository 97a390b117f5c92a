"""The tab bar above the canvas, which is the area that shows the cells.

A *tab* holds one open document. A *preview* is a tab with a gallery pattern, which the next one
from the gallery replaces.
"""

import functools
import itertools
from collections.abc import Callable

from imgui_bundle import imgui

from glife.core import Rect
from glife.editor.commands import closing, tabs
from glife.editor.tab import Tab
from glife.editor.tab_names import TabName, name_tabs
from glife.ui import style, widgets
from glife.ui.context import UiContext, clamp
from glife.ui.style import ICONS, with_opacity
from glife.ui.text import sanitise

# Sizes are in logical pixels.
_HEIGHT = 28
_MIN_TAB_WIDTH = 116  # Tabs shrink to this, and then only some of them are shown.
_MAX_TAB_WIDTH = 240
_PADDING = 10  # At the left of a tab's name.
_GAP = 4  # Between the parts of a tab.
_CLOSE_BUTTON_SIDE = 18
_BUTTON_SIDE = 24  # Of the buttons that add a tab and that list the tabs.
_COMPACT_HEIGHT = 36  # In the compact layout, where a finger may be the pointer.
_COMPACT_BUTTON_SIDE = 32
_MIN_HEIGHT_FOR_ONE_TAB = 480
_UNDERLINE = 2  # The thickness of the line that marks a tab on screen.
_DIVIDER_INSET = 7  # The space above and below the line between two tabs.

_MAX_TITLE_LENGTH = 80  # In characters.
_MAX_QUALIFIER_FRACTION = 0.6  # The part of a name's width that its qualifier may take.
_UNSAVED_MARK = " *"
_PREVIEW_HINT = "The next gallery pattern replaces this one. Double-click to keep it."


class TabBar:
    """The row of tabs, with the buttons that add one and that list them all."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._first_index = 0  # Of the leftmost tab that is drawn, when they do not all fit.
        # The current tab's number and index, and the bar's width, when it was last scrolled to.
        self._scrolled_to: tuple[int, int, int] | None = None

    @property
    def height(self) -> int:
        """The bar's height in framebuffer pixels, which is 0 if it is hidden.

        A guest in a browser has no other tabs, and a low frame has no room for a single tab.
        """
        ui = self._ui
        is_low = ui.is_compact and imgui.get_io().display_size.y < ui.px(_MIN_HEIGHT_FOR_ONE_TAB)
        if ui.editor.is_browser_guest or (is_low and len(ui.editor.tabs) == 1):
            return 0
        return ui.px(_COMPACT_HEIGHT if ui.is_compact else _HEIGHT)

    @property
    def _button_side(self) -> int:
        """The side of the buttons that add a tab and that list the tabs, in framebuffer pixels."""
        return self._ui.px(_COMPACT_BUTTON_SIDE if self._ui.is_compact else _BUTTON_SIDE)

    @property
    def _close_button_side(self) -> int:
        """The side of the button that closes a tab, in framebuffer pixels."""
        return self._button_side if self._ui.is_compact else self._ui.px(_CLOSE_BUTTON_SIDE)

    def draw(self, rect: Rect) -> None:
        """Draw the bar in this rectangle."""
        ui = self._ui
        if not rect.height:
            return
        names = name_tabs(ui.editor.tabs)
        button_width = self._button_side + ui.px(_GAP)
        with widgets.panel(ui, "tab bar", rect, padding=(0, 0)):
            tab_rects = self._lay_out(names, rect, button_width)
            for tab, tab_rect in tab_rects.items():
                self._draw_tab(tab, names[tab], tab_rect, tab_rects)
            x = max(tab_rect.right for tab_rect in tab_rects.values()) + ui.px(_GAP)
            y = rect.y + (rect.height - self._button_side) // 2
            imgui.set_cursor_screen_pos((x, y))
            hint = f"New Tab   {ui.keys.format_shortcut('new-tab')}"
            if widgets.icon_button(ui, "add tab", "new-tab", hint, side=self._button_side):
                ui.defer_action("new-tab")
            if len(tab_rects) < len(names):
                imgui.set_cursor_screen_pos((x + button_width, y))
                self._draw_list_of_tabs(names)

    def _lay_out(self, names: dict[Tab, TabName], bar: Rect, button_width: int) -> dict[Tab, Rect]:
        """Return the rectangle of each tab that is to be drawn, from left to right."""
        ui = self._ui
        drawn = ui.editor.tabs
        widths = [self._natural_width(tab, names[tab]) for tab in drawn]
        room = bar.width - button_width - ui.px(_GAP)
        widest = _widest_that_fits(widths, room)
        if widest >= min(ui.px(_MIN_TAB_WIDTH), max(widths)):
            widths = [min(width, widest) for width in widths]
        else:
            room = max(room - button_width, 1)
            count = clamp(room // ui.px(_MIN_TAB_WIDTH), 1, len(drawn))
            self._scroll(count, bar)
            drawn = drawn[self._first_index : self._first_index + count]
            widths = [room // count] * count
        lefts = itertools.accumulate(widths, initial=bar.x)
        return {
            tab: Rect(left, bar.y, width, bar.height)
            for tab, left, width in zip(drawn, lefts, widths, strict=False)
        }

    def _scroll(self, count: int, bar: Rect) -> None:
        """Choose which `count` tabs to draw, following the current tab and the mouse wheel."""
        editor = self._ui.editor
        index = editor.tabs.index(editor.tab)
        first = self._first_index
        if self._scrolled_to != (editor.tab.number, index, bar.width):
            self._scrolled_to = editor.tab.number, index, bar.width
            first = clamp(first, index - count + 1, index)
        wheel = imgui.get_io().mouse_wheel
        if wheel and imgui.is_window_hovered():
            first += -1 if wheel > 0 else 1
        self._first_index = clamp(first, 0, len(editor.tabs) - count)

    def _natural_width(self, tab: Tab, name: TabName) -> int:
        """Return the width at which a tab shows its whole name, up to a limit."""
        ui = self._ui
        # There is always room for the mark, so that an edit does not move the tabs.
        text = self._icon_of(tab) + _one_line(str(name)) + _UNSAVED_MARK
        margins = ui.px(_PADDING + 2 * _GAP) + self._close_button_side
        return min(int(imgui.calc_text_size(text).x) + 1 + margins, ui.px(_MAX_TAB_WIDTH))

    def _icon_of(self, tab: Tab) -> str:
        """Return the icon, with a space after it, of a shared or a compared tab, or else ""."""
        if tab.session.is_shared:
            return ICONS["shared"] + "  "
        return ICONS["compared"] + "  " if tab in (self._ui.editor.comparison.pair or ()) else ""

    def _draw_tab(self, tab: Tab, name: TabName, rect: Rect, tab_rects: dict[Tab, Rect]) -> None:
        """Draw one tab in `rect`, and handle the mouse on it. `tab_rects` has every drawn tab."""
        ui = self._ui
        editor = ui.editor
        side = self._close_button_side
        name_rect = rect._replace(width=max(rect.width - side - ui.px(_GAP), 1))
        is_hovered = imgui.is_window_hovered(
            imgui.HoveredFlags_.allow_when_blocked_by_active_item
        ) and imgui.is_mouse_hovering_rect(rect[:2], (rect.right, rect.bottom))
        imgui.set_cursor_screen_pos(rect[:2])
        imgui.invisible_button(f"tab {tab.number}", name_rect[2:])
        if imgui.is_item_activated():
            self._defer(editor.switch_tab, tab)
        if imgui.is_item_active() and imgui.is_mouse_dragging(imgui.MouseButton_.left):
            self._reorder(tab, tab_rects)
        else:
            widgets.tooltip(ui, _describe(tab, name))
        if is_hovered and imgui.is_mouse_double_clicked(imgui.MouseButton_.left):
            tab.keep()
        if is_hovered and imgui.is_mouse_released(imgui.MouseButton_.middle):
            self._defer(closing.request_close_tab, editor, tab)
        if is_hovered and imgui.is_mouse_released(imgui.MouseButton_.right):
            imgui.open_popup(f"menu of tab {tab.number}")

        self._draw_background(tab, rect, is_hovered=is_hovered)
        self._draw_name(tab, name, name_rect)
        imgui.set_cursor_screen_pos((name_rect.right, rect.y + (rect.height - side) // 2))
        is_prominent = is_hovered or tab is editor.tab
        colour = ui.colours.dim_text if is_prominent else with_opacity(ui.colours.dim_text, 0.45)
        button_id = f"close tab {tab.number}"
        if widgets.icon_button(ui, button_id, "close", "Close Tab", colour=colour, side=side):
            self._defer(closing.request_close_tab, editor, tab)
        self._draw_context_menu(tab)

    def _draw_background(self, tab: Tab, rect: Rect, *, is_hovered: bool) -> None:
        """Fill a tab that is on screen or under the pointer, and mark off any other by a line."""
        ui = self._ui
        colours = ui.colours
        draw_list = imgui.get_window_draw_list()
        is_current = tab is ui.editor.tab
        corner = rect.right, rect.bottom
        if is_current or is_hovered:
            fill = colours.field if is_current else with_opacity(colours.hover, 0.5)
            radius = ui.px(style.ROUNDING)
            below_bar = rect.right, rect.bottom + radius  # The lower corners are clipped away.
            draw_list.add_rect_filled(rect[:2], below_bar, fill, radius)
        else:
            inset = ui.px(_DIVIDER_INSET)
            top = rect.right - ui.px(1), rect.y + inset
            draw_list.add_rect_filled(top, (rect.right, rect.bottom - inset), colours.border)
        if tab in ui.editor.shown_tabs:
            underline = colours.accent if is_current else with_opacity(colours.accent, 0.45)
            draw_list.add_rect_filled((rect.x, rect.bottom - ui.px(_UNDERLINE)), corner, underline)

    def _draw_name(self, tab: Tab, name: TabName, rect: Rect) -> None:
        """Draw a tab's icon, name and unsaved mark in `rect`, shortening the name to fit."""
        ui = self._ui
        colours = ui.colours
        icon = self._icon_of(tab)
        mark = _UNSAVED_MARK if tab.has_unsaved_work else ""
        room = rect.width - ui.px(_PADDING) - imgui.calc_text_size(icon + mark).x
        qualifier = ""
        if name.qualifier:
            max_width = _MAX_QUALIFIER_FRACTION * room - imgui.calc_text_size(" ()").x
            qualifier = f" ({widgets.truncate_to_width(_one_line(name.qualifier), max_width)})"
        room -= imgui.calc_text_size(qualifier).x
        title = widgets.truncate_to_width(_one_line(name.title), room)
        is_bright = tab is ui.editor.tab and not tab.is_preview
        parts = (
            (icon, colours.accent),
            (title, colours.text if is_bright else colours.dim_text),
            (qualifier, colours.dim_text),
            (mark, colours.accent),
        )
        x = float(rect.x + ui.px(_PADDING))
        y = rect.y + (rect.height - imgui.get_font_size()) // 2
        for text, colour in parts:
            imgui.get_window_draw_list().add_text((round(x), y), colour, text)
            x += imgui.calc_text_size(text).x

    def _reorder(self, dragged: Tab, tab_rects: dict[Tab, Rect]) -> None:
        """Move a tab that is being dragged to the place of the one under the pointer."""
        editor = self._ui.editor
        own = tab_rects[dragged]
        x = imgui.get_mouse_pos().x
        # The pointer must be on the dragged tab after the move, or tabs of unequal widths would
        # swap back and forth.
        if x < own.x:
            passed = [tab for tab, rect in tab_rects.items() if x < rect.x + own.width]
            target = passed[0]
        elif x >= own.right:
            passed = [tab for tab, rect in tab_rects.items() if x >= rect.right - own.width]
            target = passed[-1]
        else:
            return
        if target is not dragged:
            self._defer(editor.move_tab, dragged, editor.tabs.index(target))

    def _draw_context_menu(self, tab: Tab) -> None:
        """Draw a tab's context menu, if it is open."""
        editor = self._ui.editor
        if not imgui.begin_popup(f"menu of tab {tab.number}"):
            return
        if tab in (editor.comparison.pair or ()):
            self._draw_menu_item("Stop Comparing", editor.comparison.stop)
        else:
            compare = functools.partial(editor.comparison.start, editor.tab, tab)
            self._draw_menu_item("Compare with the Current Tab", compare, tab is not editor.tab)
        duplicate = functools.partial(tabs.duplicate, editor, tab)
        self._draw_menu_item("Duplicate Tab", duplicate, not tab.jobs.current)
        if tab.is_preview:
            self._draw_menu_item("Keep This Tab", tab.keep)
        imgui.separator()
        self._draw_menu_item("Close Tab", lambda: closing.request_close_tab(editor, tab))
        close_others = functools.partial(closing.request_close_others, editor, tab)
        self._draw_menu_item("Close the Other Tabs", close_others, len(editor.tabs) > 1)
        imgui.end_popup()

    def _draw_menu_item(self, label: str, run: Callable[[], object], enabled: bool = True) -> None:
        """Draw an item of the context menu, which calls `run` after the frame if it is clicked."""
        with widgets.text_row_spacing(self._ui):
            if widgets.text_menu_item(label, "tab menu", enabled=enabled):
                self._defer(run)

    def _draw_list_of_tabs(self, names: dict[Tab, TabName]) -> None:
        """Draw the button that lists all the tabs, and that list if it is open."""
        ui = self._ui
        editor = ui.editor
        hint = f"All {len(names)} Tabs"
        if widgets.icon_button(ui, "list tabs", "list-tabs", hint, side=self._button_side):
            imgui.open_popup("all tabs")
        imgui.set_next_window_size_constraints((0, 0), imgui.get_io().display_size)
        if not imgui.begin_popup("all tabs"):
            return
        with widgets.text_row_spacing(ui):
            for tab in editor.tabs:
                text = str(names[tab]) + (_UNSAVED_MARK if tab.has_unsaved_work else "")
                if widgets.text_menu_item(text, f"listed {tab.number}", checked=tab is editor.tab):
                    self._defer(editor.switch_tab, tab)
        imgui.end_popup()

    def _defer(self, function: Callable[..., object], *arguments: object) -> None:
        """Have a function called once the frame has been built."""
        self._ui.scheduler.defer(functools.partial(function, *arguments))


def _widest_that_fits(widths: list[int], room: int) -> int:
    """Return the greatest limit on some widths at which they add up to no more than `room`."""
    for index, width in enumerate(sorted(widths)):
        equal_part = room // (len(widths) - index)
        if width > equal_part:
            return equal_part
        room -= width
    return max(widths)


def _one_line(text: str) -> str:
    """Return untrusted text as one line that is safe to draw."""
    return sanitise(text, _MAX_TITLE_LENGTH).replace("\n", " ")


def _describe(tab: Tab, name: TabName) -> str:
    """Return a tab's tooltip: its file or else its name, and what is special about it."""
    lines = [str(tab.document.path or name)]
    if tab.has_unsaved_work:
        lines.append("It has unsaved work.")
    if tab.session.is_shared:
        lines.append("It is a shared board.")
    if tab.is_preview:
        lines.append(_PREVIEW_HINT)
    return "\n".join(lines)
