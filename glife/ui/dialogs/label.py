"""The dialog that adds a label, which is text that is pinned to a cell."""

from imgui_bundle import imgui

from glife.analysis.nearby import NearbyObject
from glife.editor.commands import labels
from glife.editor.commands.storyboard import UnplacedLabel
from glife.editor.dialogs import AddLabel
from glife.ui import widgets
from glife.ui.dialogs.base import Form
from glife.ui.text import format_size


class LabelForm(Form[AddLabel]):
    """A prompt for the text of a label that points at a cell, and whether it follows a ship."""

    def set_up(self) -> None:
        self._text = ""
        self._follows = True
        self._found: NearbyObject | None = None  # What is at the cell, once it has been looked for.
        self.ui.scheduler.defer(self._find_object)

    def draw(self) -> None:
        self._text = self.text_field("Text", self._text)
        may_be_ship = bool(not self.dialog.cell or (self._found and self._found.velocity))
        self.draw_label("")
        imgui.begin_disabled(not may_be_ship)
        changed, follows = imgui.checkbox("Follow the ship", may_be_ship and self._follows)
        imgui.end_disabled()
        if changed:
            self._follows = follows
        hint = "Afterwards you can drag the text, or the end of its line."
        widgets.paragraph(self.ui, f"{self._describe_object()} {hint}")
        button = "Add" if self.dialog.cell else "Next"
        self.draw_submit_and_cancel(button, self._text.strip() or None, self._add)

    def _find_object(self) -> None:
        if self.dialog.cell:
            self._found = labels.find_object(self.editor.tab, self.dialog.cell)

    def _describe_object(self) -> str:
        """Return a sentence that says what the label will point at."""
        if not self.dialog.cell:
            return "Next, click the thing that it names."
        found = self._found
        if found and found.velocity:
            return f"It points at a spaceship that moves at {found.speed}."
        if found and found.extent:
            size = format_size(found.extent.width, found.extent.height)
            return f"It points at an object of {size} cells. No spaceship was found there."
        x, y = self.dialog.cell
        return f"It points at the cell {x}, {y}. No spaceship was found there."

    def _add(self, text: str) -> None:
        """Add the label or wait for its cell, and show the panel that lists it."""
        storyboard = self.ui.storyboard
        storyboard.open_panel()
        cell = self.dialog.cell
        if cell:
            labels.add_label(self.editor.tab, text, cell, self._found, follows=self._follows)
        else:
            storyboard.await_label_cell(UnplacedLabel(text, self._follows))
