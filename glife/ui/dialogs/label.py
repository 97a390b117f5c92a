"""The dialog that adds a label, which is text that is pinned to a cell."""

from glife.editor.commands import labels
from glife.editor.dialogs import (
    AddLabel,
)
from glife.ui import widgets
from glife.ui.dialogs.base import Form


class LabelForm(Form[AddLabel]):
    """A prompt for the text of a label that points at a cell."""

    def set_up(self) -> None:
        self._text = ""

    def draw(self) -> None:
        x, y = self.dialog.cell
        self._text = self.text_field("Text", self._text)
        widgets.paragraph(
            self.ui, f"The label is pinned to the cell {x}, {y}, and saved with the keyframes."
        )
        self.draw_submit_and_cancel("Add", self._text.strip() or None, self._add)

    def _add(self, text: str) -> None:
        """Add the label, and show the panel that lists it."""
        labels.add_label(self.editor.tab, text, self.dialog.cell)
        self.ui.storyboard.open_panel()
