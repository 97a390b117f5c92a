"""The dialog that chooses one item from a list that can be searched, such as a zip's patterns."""

from imgui_bundle import imgui

from glife.editor.dialogs import Choice
from glife.system.text import has_words
from glife.ui import widgets
from glife.ui.dialogs.base import LIST_ROW_FLAGS, Form
from glife.ui.text import widget_label
from glife.ui.widgets import iter_visible_rows


class ChoiceForm(Form[Choice]):
    """A search field and the items that match it. The arrow keys move the selection."""

    width = 600  # Logical pixels.

    def set_up(self) -> None:
        self._query = ""
        self._matches = self.dialog.items
        self._selected_index = self.dialog.selected_index

    def draw(self) -> None:
        widgets.paragraph(self.ui, self.dialog.text, self.ui.colours.text)
        query = self.text_field("Search", self._query)
        step = widgets.take_arrow_keys()
        if query != self._query:
            self._search(query)
        self._draw_matches(step)
        selected = self._matches[self._selected_index] if self._matches else None
        self.draw_submit_and_cancel(self.dialog.button, selected, self.dialog.on_chosen)

    def _search(self, query: str) -> None:
        """List only the items that have every word of `query`, in any case."""
        self._query = query
        self._selected_index = 0
        self._matches = tuple(item for item in self.dialog.items if has_words(item, query.split()))

    def _draw_matches(self, step: int) -> None:
        """Draw the list, with the selection moved down by `step` rows."""
        with self.scrolling_list("items"):
            if not self._matches:
                imgui.text_disabled("Nothing matches")
            if step:
                self._selected_index = widgets.move_selection(
                    self._selected_index, step, len(self._matches)
                )
            for index in iter_visible_rows(len(self._matches)):
                self._draw_item(index, self._matches[index])

    def _draw_item(self, index: int, item: str) -> None:
        """Draw row `index` of the list. A click selects it, and a double click chooses it."""
        is_selected = index == self._selected_index
        clicked, _ = imgui.selectable(widget_label(item, index), is_selected, LIST_ROW_FLAGS)
        if not clicked:
            return
        self._selected_index = index
        if imgui.is_mouse_double_clicked(imgui.MouseButton_.left):
            self.close_and_call_later(lambda: self.dialog.on_chosen(item))
