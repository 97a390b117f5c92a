"""The dialog that starts a soup search, or continues one."""

import functools

from imgui_bundle import imgui

from glife.core.catagolue_soups import SYMMETRIES
from glife.editor.commands import searching
from glife.editor.dialogs import StartSearch
from glife.ui import widgets
from glife.ui.dialogs.base import Form
from glife.ui.text import format_quantity

_SYMMETRY_HINT = (
    "Catagolue's names. C1 has no symmetry.\nThe others leave large, symmetric objects more often."
)


class SearchForm(Form[StartSearch]):
    """The form for a search's rule, symmetry, seed, number of soups and file."""

    width = 480  # Logical pixels.

    def set_up(self) -> None:
        self._planner = searching.SearchPlanner(self.editor)

    def draw(self) -> None:
        fields = self.dialog.fields
        fields.soups = self.text_field("Soups", fields.soups, "Such as 1,000,000 or 1e6")
        fields.rule = self.text_field("Rule", fields.rule)
        self.draw_label("Symmetry")
        _, index = imgui.combo("##symmetry", SYMMETRIES.index(fields.symmetry), list(SYMMETRIES))
        fields.symmetry = SYMMETRIES[index]
        widgets.tooltip(self.ui, _SYMMETRY_HINT)
        fields.seed = self.text_field("Seed", fields.seed)
        fields.file = self.text_field("Save in", fields.file, "A file name or a full path")
        self.draw_label("")
        if imgui.button("Choose a Folder or a File..."):
            self.close_and_call_later(lambda: searching.ask_for_file(self.editor, self.dialog))
        planned = self.validate(lambda: self._planner.plan(fields), _describe)
        start = functools.partial(searching.start_search, self.editor)
        self.draw_submit_and_cancel("Search", planned, start)


def _describe(planned: searching.PlannedSearch) -> str:
    """Return a sentence or two on which soups a search will run, and where they will be saved."""
    seeds = f"The seeds are {planned.prefix}0 to {planned.prefix}{planned.soups - 1}."
    if not planned.start.soups:
        return f"{seeds} The finds are saved in {planned.path} as they come."
    new_soups = format_quantity(planned.new_soups, "soup")
    return f"{seeds} That adds {new_soups} to the {planned.start.soups:,} in {planned.path}."
