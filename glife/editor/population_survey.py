"""Counting the populations that a jump skipped, so that the plot has a whole curve."""

import math
from collections.abc import Callable

from glife.editor.document import Document
from glife.editor.parts import NewEngine


class PopulationSurvey:
    """The background work that fills the gaps in a document's plot of population.

    `new_engine` makes an engine within the tab's memory budget. Any thread may call `wake`.
    """

    def __init__(self, new_engine: NewEngine, wake: Callable[[], object]) -> None:
        self._new_engine = new_engine
        self._wake = wake

    @property
    def next_tick_in(self) -> float:
        """The seconds until `tick` has something to do."""
        return math.inf

    def tick(self, document: Document, budget: float, *, busy: bool, shown: bool) -> None:
        """Work for about `budget` seconds, if the plot is `shown` and the tab is not `busy`."""

    def stop(self) -> None:
        """Stop working and free any engine, because the document is hidden or closed."""
