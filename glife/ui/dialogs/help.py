"""The help dialog: the rules of Life, and a table of the keys and the mouse."""

import itertools

from imgui_bundle import imgui

from glife.editor.commands.selection import DIRECTIONS
from glife.editor.dialogs import (
    Help,
    do_nothing,
)
from glife.ui import widgets
from glife.ui.dialogs.base import Form
from glife.ui.keys import KEYS

_RULES_OF_LIFE = (
    "Each cell has eight neighbours, and all cells change at once. A dead cell with exactly three "
    "live neighbours is born. A live cell with two or three survives; with fewer or more, it dies. "
    "That is Life, B3/S23."
)
_PREVIEW_HINT = "Press D to preview the next births and deaths."
_COMPACT_PREVIEW_HINT = "Menu > View > Births and Deaths previews the next generation."
# What each mouse gesture does. The *tool* is the chosen pencil, brush, selection or the like.
_MOUSE_HELP = {
    "Left drag": "Use the Tool",
    "Right drag": "Pan",
    "Right click": "Menu",
    "Wheel": "Zoom",
    "Shift+click": "Paste Again",
    "Drop a file": "Open the File",
}
# What each gesture does on a touch screen, which only a web browser reports.
_TOUCH_HELP = {
    "One finger": "Use the Tool",
    "Two fingers": "Pan",
    "Pinch": "Zoom",
    "Long press": "Menu",
}
_GESTURE_HELP = {"Mouse": _MOUSE_HELP, "Touch": _TOUCH_HELP}
# The keys and the description of each row that several *actions* (named commands) share, by action.
# The keys 1, 2, 4, 8, 6 and 3 zoom to 1, 2, 4, 8, 16 and 32 pixels a cell.
_COMBINED_ROWS = {
    **{f"zoom-{2**power}": ("1 2 4 8 6 3", "1 to 32 Pixels a Cell") for power in range(6)},
    **{f"pan-{direction}": ("Arrows", "Pan") for direction in DIRECTIONS},
    **{f"nudge-{direction}": ("Shift+arrows", "Nudge the Selection") for direction in DIRECTIONS},
    **dict.fromkeys(("faster", "slower"), ("+  -", "Faster, Slower")),
    **dict.fromkeys(("zoom-in", "zoom-out"), ("]  [", "Zoom In, Zoom Out")),
    **dict.fromkeys(("next-state", "previous-state"), (".  ,", "Next, Previous State")),
    **dict.fromkeys(("turn-right", "turn-left"), (">  <", "Rotate Right, Left")),
    **dict.fromkeys(("flip-x", "flip-y"), ("X  Y", "Flip Across, Down")),
}
# The descriptions that are not the actions' labels, which are too long or mean little alone.
_DESCRIPTIONS = {
    "run": "Run or Pause",
    "advance-inside": "Advance Inside",
    "advance-outside": "Advance Outside",
    "undo-advance": "Undo the Advance",
}
# The headings in each column. Each names a group in `_GESTURE_HELP` or in `KEYS`.
_COLUMN_HEADINGS = [["Mouse", "View", "Analysis"], ["Time", "Files"], ["Editing", "Engineering"]]
_BROWSER_COLUMN_HEADINGS = [
    ["Mouse", "Touch", "View"],
    ["Time", "Files"],
    ["Editing", "Engineering", "Analysis"],
]
# The compact layout scrolls. It has two columns, or in a narrow frame one after the other.
_COMPACT_COLUMN_HEADINGS = [
    ["Touch", "Time", "View", "Analysis"],
    ["Mouse", "Editing", "Engineering", "Files"],
]
_COMPACT_LAYOUT = 15, 4  # As in `_LAYOUTS`.

# Sizes are in logical pixels.
# The table's font size and the gap between its rows, from the roomiest to the most compact.
_LAYOUTS = (15, 4), (15, 3), (14, 3), (14, 2), (13, 2), (13, 1), (12, 1)
_KEYS_GAP = 10  # Between the widest key of a column and its description.
_COLUMN_GAP = 14  # The least gap between two columns.
_MAX_COMPACT_COLUMN_GAP = 60
_GROUP_GAP = 8
_TITLE_HEIGHT = 48  # With the padding above it and the gap below.
_HEIGHT_BELOW_TABLE = 84  # For the button, the box's padding, and the margins above and below it.

_Column = dict[str, dict[str, str]]  # The description of each row by its keys, under each heading.


class HelpForm(Form[Help]):
    """The rules of Life, above three columns that list the keys and the mouse's uses.

    The columns are set smaller in a small window, so that they need no scrolling. The compact
    layout, for a phone, has fewer columns, which do scroll.
    """

    width = 850

    def set_up(self) -> None:
        self._columns: list[_Column] = []

    def draw(self) -> None:
        ui = self.ui
        self._columns = [
            {heading: rows for heading in headings if (rows := self._list_rows(heading))}
            for headings in self._choose_column_headings()
        ]
        hint = _COMPACT_PREVIEW_HINT if ui.is_compact else _PREVIEW_HINT
        widgets.paragraph(ui, f"{_RULES_OF_LIFE} {hint}", ui.colours.text)
        fitting = (layout for layout in _LAYOUTS if self._fits(*layout))
        font_size, row_gap = _COMPACT_LAYOUT if ui.is_compact else next(fitting, _LAYOUTS[-1])
        spare_width = imgui.get_content_region_avail().x - self._total_width(font_size)
        column_gap = max(spare_width // max(len(self._columns) - 1, 1), 0)
        if ui.is_compact:
            column_gap = min(column_gap, ui.px(_MAX_COMPACT_COLUMN_GAP))
        imgui.push_font(None, font_size)
        for index, column in enumerate(self._columns):
            if index:
                imgui.same_line(0, column_gap)
            imgui.begin_group()
            with widgets.item_spacing(ui, 0, row_gap):
                self._draw_column(column, font_size)
            imgui.end_group()
        imgui.pop_font()
        self.draw_buttons({"Close": do_nothing})

    def _choose_column_headings(self) -> list[list[str]]:
        """Return the headings in each column, for this frame's layout."""
        ui = self.ui
        if ui.is_narrow:
            return [list(itertools.chain(*_COMPACT_COLUMN_HEADINGS))]
        if ui.is_compact:
            return _COMPACT_COLUMN_HEADINGS
        return _BROWSER_COLUMN_HEADINGS if ui.editor.browser else _COLUMN_HEADINGS

    def _fits(self, font_size: int, row_gap: int) -> bool:
        """Return whether the columns fit in the rest of the window, at these logical sizes."""
        ui = self.ui
        row_height = ui.px(font_size) + ui.px(row_gap)
        height = max(
            row_height * sum(1 + len(rows) for rows in column.values())
            + ui.px(_GROUP_GAP) * (len(column) - 1)
            for column in self._columns
        )
        width = self._total_width(font_size) + ui.px(_COLUMN_GAP) * (len(self._columns) - 1)
        bottom = imgui.get_cursor_pos_y() + height + ui.px(_HEIGHT_BELOW_TABLE)
        if ui.dialogs_may_scroll:  # Then the cursor's position is measured from under the title.
            bottom += ui.px(_TITLE_HEIGHT)
        return (
            bottom <= imgui.get_io().display_size.y and width <= imgui.get_content_region_avail().x
        )

    def _total_width(self, font_size: int) -> float:
        """Return the width in framebuffer pixels of all the columns, with no gaps between them."""
        return sum(sum(self._measure(column, font_size)) for column in self._columns)

    def _measure(self, column: _Column, font_size: int) -> tuple[float, float]:
        """Return the widths in framebuffer pixels of a column's keys and of its descriptions."""
        ui = self.ui
        keys = "\n".join(keys for rows in column.values() for keys in rows)
        descriptions = "\n".join(text for rows in column.values() for text in rows.values())
        keys_width = widgets.text_width(ui, keys, font_size * ui.scale) + ui.px(_KEYS_GAP)
        return keys_width, widgets.text_width(ui, descriptions, font_size * ui.scale)

    def _draw_column(self, column: _Column, font_size: int) -> None:
        """Draw a column's headings, and under each the rows of its shortcuts or mouse gestures."""
        ui = self.ui
        keys_width, _ = self._measure(column, font_size)
        for index, (heading, rows) in enumerate(column.items()):
            if index:
                widgets.move_cursor_down(ui.px(_GROUP_GAP))
            with widgets.bold_font(ui, font_size):
                imgui.text(heading)
            for keys, description in rows.items():
                widgets.coloured_text(keys, ui.colours.accent)
                imgui.same_line(keys_width)
                imgui.text(description)

    def _list_rows(self, heading: str) -> dict[str, str]:
        """Return the description of each row under a heading, by its keys."""
        if heading == "Mouse" and self.editor.is_browser_guest:
            return _MOUSE_HELP | {"Drop a file": "Paste the File"}
        if heading in _GESTURE_HELP:
            return _GESTURE_HELP[heading]
        return dict(map(self._row_for, filter(self.ui.actions.is_offered, KEYS[heading])))

    def _row_for(self, action: str) -> tuple[str, str]:
        """Return the keys and the description of the row that lists an action."""
        if action in _COMBINED_ROWS:
            return _COMBINED_ROWS[action]
        label = _DESCRIPTIONS.get(action) or self.ui.actions.table[action].label
        return self.ui.keys.format_shortcut(action), label.rstrip(".")
