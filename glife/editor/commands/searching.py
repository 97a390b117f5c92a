"""The commands that open, start and continue the soup search that the gallery of finds shows.

A search's soups have seeds that are a *prefix* followed by a number. Its result is a *haul*.
"""

import copy
import functools
import itertools
import os
from pathlib import Path
from typing import NamedTuple

from glife.analysis.objects.api import why_uncountable
from glife.analysis.search import Haul, Search
from glife.analysis.search.seeds import iter_prefix_ranges, random_prefix
from glife.core import LIFE
from glife.core.limits import parse_whole_number
from glife.editor.commands.action import Action
from glife.editor.dialogs import Callback, OpenFile, Question, SearchFields, StartSearch, do_nothing
from glife.editor.editor import Editor
from glife.system import GlifeError, InputError, LossError, same_file, user_path

HAUL_EXTENSION = ".json"

_DEFAULT_SOUPS = 100_000


class PlannedSearch(NamedTuple):
    """A search whose fields have been checked."""

    search: Search
    path: Path  # Its file.
    start: Haul  # What that file holds already.
    prefix: str
    soups: int
    new_soups: int  # How many of those the file lacks.


class SearchPlanner:
    """A checker of the form's fields. It caches its last result, since it may read a large file."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._last_plan: tuple[SearchFields, PlannedSearch | GlifeError] | None = None
        # The path, rule and symmetry for which the file was last read, and what it held.
        self._last_start: tuple[tuple[Path, str, str], Haul] | None = None

    def plan(self, fields: SearchFields) -> PlannedSearch:
        """Return the search that the fields ask for, or raise a GlifeError."""
        if not self._last_plan or self._last_plan[0] != fields:
            outcome: PlannedSearch | GlifeError
            try:
                outcome = self._make_plan(fields)
            except LossError as error:  # Its own text offers an option of the command line.
                outcome = InputError(f"{error.loss}; choose another name")
            except GlifeError as error:
                outcome = error
            self._last_plan = copy.copy(fields), outcome
        _, outcome = self._last_plan
        if isinstance(outcome, GlifeError):
            raise outcome.with_traceback(None)
        return outcome

    def _make_plan(self, fields: SearchFields) -> PlannedSearch:
        soups = parse_whole_number(fields.soups, minimum=1)
        prefix = fields.seed.strip()
        if not prefix:
            raise InputError("give a seed, which is any text, such as k_abc")
        path = self._parse_path(fields.file)
        search = Search(
            soups,
            seed=prefix,
            symmetry=fields.symmetry,
            rule=fields.rule,
            output=path,
            threads=self._editor.tab.engine.info.threads,
        )
        key = path, fields.rule, fields.symmetry
        if not self._last_start or self._last_start[0] != key:
            self._last_start = key, search.read_output().haul
        _, start = self._last_start
        missing = start.searched.missing_from(iter_prefix_ranges(prefix, soups))
        if not missing:
            raise InputError(
                f"{path.name} has all these soups already; ask for more, or change the seed"
            )
        new_soups = sum(seeds.size for seeds in missing)
        return PlannedSearch(search, path, start, prefix, soups, new_soups)

    def _parse_path(self, text: str) -> Path:
        """Return the file that is typed. A name alone is in the folder that was last used."""
        name = text.strip().strip('"')
        if not name:
            raise InputError("name the file that the finds are saved in")
        path = _folder_for_saving(self._editor) / user_path(name)
        if name.lower().endswith(HAUL_EXTENSION) or os.path.lexists(path):
            return path
        return path.with_name(path.name + HAUL_EXTENSION)


def actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for searches, by name."""
    finds = editor.finds

    def toggle_panel() -> None:
        finds.panel_open = not finds.panel_open
        if finds.is_searching and not finds.panel_open:
            editor.messages.show("the search goes on; Universe > Soup Search > Finds shows it")

    return {
        "new-search": Action(
            "New Search...",
            lambda: _ask_to_start(editor),
            lambda: not finds.is_searching,
            works_during_job=True,
        ),
        "continue-search": Action(
            "Continue the Search...",
            lambda: _ask_to_continue(editor),
            lambda: finds.listing and not finds.is_searching,
            works_during_job=True,
        ),
        "stop-search": Action(
            "Stop the Search",
            finds.stop,
            lambda: finds.is_searching,
            works_during_job=True,
            works_in_duel=True,
        ),
        "finds": Action(
            "Finds", toggle_panel, checked=lambda: finds.panel_open, works_during_job=True
        ),
    }


def open_haul(editor: Editor, path: Path) -> None:
    """Show a search's file in the gallery of finds, after asking to stop any other search."""
    finds = editor.finds
    path = path.absolute()
    read = functools.partial(finds.open, path, lambda: _note_recent(editor, path))
    if not (finds.is_searching and finds.path):
        read()
    elif same_file(finds.path, path):
        finds.panel_open = True
    else:
        text = f"The gallery shows one search at a time, and {finds.path.name} is still running."
        answers: dict[str, Callback] = {"Stop and Open": read, "Cancel": do_nothing}
        detail = "It is saved when it stops, and can be continued."
        editor.dialogs.ask(Question("Stop the search?", text, answers, detail))


def start_search(editor: Editor, planned: PlannedSearch) -> None:
    """Run a search in the background, and show its finds as they come."""
    editor.finds.start(planned.search, planned.path, planned.start)
    _note_recent(editor, planned.path)


def ask_for_file(editor: Editor, dialog: StartSearch) -> None:
    """Leave a search's form to choose its folder, or a file to add to, and then return to it."""

    def on_chosen(path: Path) -> None:
        _require_lasting(editor, path)
        name = user_path(dialog.fields.file).name
        dialog.fields.file = str(path / name if os.path.isdir(path) else path)  # noqa: PTH112

    title = "Choose a folder, or a search to add to"
    editor.dialogs.ask(OpenFile((HAUL_EXTENSION,), on_chosen, title, accepts_folder=True))
    editor.call_when_free(editor.dialogs.ask, dialog)


def _ask_to_start(editor: Editor) -> None:
    """Show the form for a search under the tab's rule, with a new seed and an unused file."""
    rule = editor.tab.engine.rule
    folder = _folder_for_saving(editor)
    names = (f"search-{number}{HAUL_EXTENSION}" for number in itertools.count(1))
    fields = SearchFields(
        rule=str(LIFE if why_uncountable(rule) else rule),
        symmetry="C1",
        seed=random_prefix(),
        soups=f"{_DEFAULT_SOUPS:,}",
        file=next(name for name in names if not os.path.lexists(folder / name)),
    )
    editor.dialogs.ask(StartSearch(fields))


def _ask_to_continue(editor: Editor) -> None:
    """Show the form for the rest of the gallery's search, or if it has ended, for as much again."""
    finds = editor.finds
    assert finds.listing is not None
    assert finds.path is not None
    _require_lasting(editor, finds.path)
    haul = finds.listing.haul
    prefix, soups = random_prefix(), _DEFAULT_SOUPS
    from_zero = [seeds for seeds in haul.searched.ranges() if seeds.stem and not seeds.start]
    if finds.unfinished:
        prefix, soups = finds.unfinished.prefix, finds.unfinished.soups
    elif from_zero:
        longest = max(from_zero, key=lambda seeds: seeds.size)
        prefix, soups = longest.stem, 2 * longest.size
    fields = SearchFields(str(haul.rule), haul.symmetry, prefix, f"{soups:,}", str(finds.path))
    editor.dialogs.ask(StartSearch(fields, "Continue the search"))


def _folder_for_saving(editor: Editor) -> Path:
    """Return the folder that was last used or the working one, or if that is read-only, home."""
    folder = editor.dialogs.folder or Path()
    return (folder if os.access(folder, os.W_OK) else user_path("~")).absolute()


def _require_lasting(editor: Editor, path: Path) -> None:
    """Raise an InputError for an uploaded file, which goes when the editor does."""
    if editor.transfers.is_temporary(path):
        raise InputError(
            f"{path.name} was uploaded, so finds that were added to it would be lost; copy it to "
            "the computer that runs glife, and open it there"
        )


def _note_recent(editor: Editor, path: Path) -> None:
    """Put a file in the list of recent ones, unless it was uploaded."""
    if not editor.transfers.is_temporary(path):
        editor.settings.note_recent(path)
