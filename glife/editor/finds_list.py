"""The list that the gallery of finds shows: its filter, its rows and the row that is chosen.

A *haul* is the result of a soup search, and a *find* is one kind of object in it. A soup is known
by its *seed*, and is *unsettled* if the search gave it up.
"""

import itertools
from typing import NamedTuple

from glife.analysis.search import Haul, HaulObject
from glife.sources.gallery import name_key

# The most unsettled soups that are listed. In a rule that explodes, that is nearly every soup.
MAX_UNSETTLED_ROWS = 10_000


class Choice(NamedTuple):
    """A soup of the haul, and the find that it is shown for, unless it is unsettled."""

    seed: str
    found: HaulObject | None = None


class FindsList:
    """A haul's finds that pass a filter, rarest first, or else its unsettled soups."""

    def __init__(self, haul: Haul) -> None:
        self.haul = haul
        self.query = ""  # Part of a name or an apgcode, or a period such as "p3".
        self.kind: str | None = None  # Such as "oscillator", or None for all kinds.
        self.shows_unsettled = False
        self.choice: Choice | None = None
        self._rows: list[Choice] = []
        self._rows_made_for: tuple[str, str | None, bool] | None = None

    @property
    def rows(self) -> list[Choice]:
        """What a click on each row chooses. It is the same list until it changes."""
        made_for = self.query, self.kind, self.shows_unsettled
        if made_for != self._rows_made_for:
            self._rows_made_for = made_for
            self._rows = self._list_unsettled() if self.shows_unsettled else self._list_finds()
        return self._rows

    @property
    def chosen_index(self) -> int | None:
        """The index of the chosen row, if that is listed."""
        return next((index for index, row in enumerate(self.rows) if self.is_chosen(row)), None)

    def is_chosen(self, row: Choice) -> bool:
        """Return whether a row is the chosen one, whichever of its find's soups is shown."""
        choice = self.choice
        if choice and choice.found and row.found:
            return choice.found.apgcode == row.found.apgcode
        return choice == row

    def row_beside_choice(self, offset: int) -> Choice | None:
        """Return the row `offset` below the chosen one, if any. With none chosen, the first."""
        index = self.chosen_index
        index = 0 if index is None else index + offset
        return self.rows[index] if 0 <= index < len(self.rows) else None

    def update(self, haul: Haul) -> None:
        """Show a later haul of the same search, keeping the filter and the choice."""
        self.haul = haul
        self._rows_made_for = None
        choice = self.choice
        if choice and choice.found:
            apgcode = choice.found.apgcode
            found = next((found for found in haul.objects if found.apgcode == apgcode), None)
            self.choice = Choice(choice.seed, found) if found else None

    def _list_unsettled(self) -> list[Choice]:
        return [Choice(seed) for seed in itertools.islice(self.haul.unsettled, MAX_UNSETTLED_ROWS)]

    def _list_finds(self) -> list[Choice]:
        in_name = name_key(self.query)
        text = self.query.strip().lower()
        # Any short text is somewhere among the cells of many apgcodes, so they match at the start.
        return [
            Choice(found.seeds[0], found)
            for found in reversed(self.haul.objects)
            if self.kind in (None, found.kind)
            and (
                found.apgcode.startswith(text)
                or text == f"p{found.period}"
                or (found.name and in_name in name_key(found.name))
            )
        ]
