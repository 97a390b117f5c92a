"""The help dialog: the rules of Life, and a table of the keys and the mouse."""

from imgui_bundle import imgui

from glife.editor.commands.selection import DIRECTIONS
from glife.editor.dialogs import (
    Help,
    do_nothing,
)
from glife.ui import widgets
from glife.ui.dialogs.base import Form
from glife.ui.keys import KEYS, format_shortcut

_RULES_OF_LIFE = (
    "Each cell has eight neighbours, and all cells change at once. A dead cell with exactly three "
    "live neighbours is born. A live cell with two or three survives; with fewer or more, it dies. "
    "That is Life, B3/S23. Press D to preview the next births and deaths."
)
# What each mouse gesture does. The *tool* is the chosen pencil, brush, selection or the like.
_MOUSE_HELP = {
    "Left drag": "Use the Tool",
    "Right drag": "Pan",
    "Right click": "Menu",
    "Wheel": "Zoom",
    "Shift+click": "Paste Again",
    "Drop a file": "Open the File",
}
# The keys and the description of each row that several *actions* (named commands) share, by action.
# The keys 1, 2, 4, 8, 6 and 3 zoom to 1, 2, 4, 8, 16 and 32 pixels a cell.
_COMBINED_ROWS = {
    **{f"zoom-{2**power}": ("1 2 4 8 6 3", "1 to 32 Pixels a Cell") for power in range(6)},
    **{f"pan-{direction}": ("Arrows", "Pan") for direction in DIRECTIONS},
    **{f"nudge-{direction}": ("Shift+arrows", "Nudge the Selection") for direction in DIRECTIONS},
}
# The headings in each column. All but "Mouse" name groups of shortcuts in `KEYS`.
_COLUMN_HEADINGS = [["Mouse", "Time", "Analysis"], ["View", "Files"], ["Editing", "Engineering"]]

# Sizes are in logical pixels.
_KEYS_WIDTH = 98  # The width for a row's keys, at the left of its description.
_ROW_GAP = 4
_GROUP_GAP = 6


class HelpForm(Form[Help]):
    """The rules of Life, above three columns that list the keys and the mouse's uses."""

    width = 850

    def draw(self) -> None:
        ui = self.ui
        widgets.paragraph(ui, _RULES_OF_LIFE, ui.colours.text)
        if imgui.begin_table("keys", len(_COLUMN_HEADINGS), imgui.TableFlags_.sizing_stretch_same):
            for headings in _COLUMN_HEADINGS:
                imgui.table_next_column()
                with widgets.item_spacing(ui, 0, _ROW_GAP):
                    for heading in headings:
                        self._draw_group(heading)
            imgui.end_table()
        self.draw_buttons({"Close": do_nothing})

    def _draw_group(self, heading: str) -> None:
        """Draw a heading, and under it the rows of its shortcuts or mouse gestures."""
        ui = self.ui
        with widgets.bold_font(ui):
            imgui.text(heading)
        rows = _MOUSE_HELP if heading == "Mouse" else dict(map(self._row_for, KEYS[heading]))
        for keys, description in rows.items():
            widgets.coloured_text(keys, ui.colours.accent)
            imgui.same_line(ui.px(_KEYS_WIDTH))
            imgui.text(description)
        imgui.dummy((0, ui.px(_GROUP_GAP)))

    def _row_for(self, action: str) -> tuple[str, str]:
        """Return the keys and the description of the row that lists an action."""
        if action in _COMBINED_ROWS:
            return _COMBINED_ROWS[action]
        label = (
            "Run or Pause"
            if action == "run"
            else self.ui.actions.table.get(action, self.ui.actions.table["run"]).label
        )
        return format_shortcut(action), label.rstrip(".").removeprefix("Draw with the ")
