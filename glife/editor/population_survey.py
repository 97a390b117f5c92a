"""The *survey*, which counts the populations that a jump skipped, so that the plot has no gaps.

It works a little in each frame, on an engine of its own. It gives way to everything else: whenever
the tab is busy or its timeline changes, it frees that engine, and later starts again from a
checkpoint. The samples that it has taken stay.
"""

import math
import time
from typing import NamedTuple

from glife.editor.document import Document
from glife.editor.messages import Messages, describe_error
from glife.editor.parts import NewEngine
from glife.editor.population_history import MAX_PLOT_INTERVALS, PlotAxis
from glife.editor.population_replay import iter_count_populations
from glife.editor.timeline import Change, Timeline
from glife.system import GlifeError, Work

_DEBOUNCE_SECONDS = 0.25  # The survey starts once nothing has changed for this long.
# A piece of work cannot be cut short. After one that overruns the frame by more than this, the
# survey rests for a multiple of the overrun, so that most frames stay quick.
_MAX_OVERRUN_SECONDS = 0.05
_REST_FACTOR = 2
_MAX_REST_SECONDS = 1.0


class _Plot(NamedTuple):
    """Everything that decides which samples a plot needs, and what their values are."""

    timeline: Timeline
    tip: Change  # The last change of the timeline's branch.
    axis: PlotAxis


class PopulationSurvey:
    """The background work that fills the gaps in a document's plot of population.

    `new_engine` makes an engine within the tab's memory budget.
    """

    def __init__(self, new_engine: NewEngine) -> None:
        self._new_engine = new_engine
        self.problem = ""  # Why the present plot's gaps cannot be filled, if they cannot.
        self.fraction_done = 0.0  # Of the work in progress.
        self._drawn_intervals = 0  # Those of a plot that was drawn since the last tick, if any was.
        self._ticked_intervals = 0  # The same, as the last tick found it.
        self._plot: _Plot | None = None  # The one that `_work` and `problem` are for.
        self._seen_revision = 0  # That of the timeline's samples, after the last tick.
        self._work: Work[None] | None = None
        self._resume_at = 0.0  # The earliest time for more work, by `time.monotonic`.

    @property
    def is_counting(self) -> bool:
        """Whether there are gaps that are being filled, or are about to be."""
        return self._work is not None

    @property
    def next_tick_in(self) -> float:
        """The seconds until `tick` has something to do."""
        if self._drawn_intervals not in (0, self._ticked_intervals):
            return 0.0
        return max(self._resume_at - time.monotonic(), 0.0) if self._work else math.inf

    def request_plot(self, timeline: Timeline, width: int) -> PlotAxis:
        """Return the axis for a plot `width` logical pixels wide, and have its gaps filled.

        Call this in each frame that shows the plot. The survey stops in any other frame.
        """
        self._drawn_intervals = min(max(width, 1), MAX_PLOT_INTERVALS)
        return _axis_of(timeline, self._drawn_intervals)

    def tick(self, document: Document, budget: float, *, busy: bool, shown: bool) -> None:
        """Work for about `budget` seconds, if the plot is `shown` and the tab is not `busy`."""
        intervals = self._ticked_intervals = self._drawn_intervals
        self._drawn_intervals = 0
        if busy or not (shown and intervals):
            self.stop()
            return
        timeline = document.timeline
        plot = _Plot(timeline, timeline.branch[-1], _axis_of(timeline, intervals))
        if plot != self._plot:
            self._plan(plot)
        elif timeline.populations.revision != self._seen_revision and not self.problem:
            self._plan(plot)  # The user has stepped or gone back.
        elif self._work and time.monotonic() >= self._resume_at:
            self._work_for(self._work, budget)
        self._seen_revision = timeline.populations.revision

    def stop(self) -> None:
        """Stop working and free any engine. A later `tick` starts again."""
        if self._work:
            self._work.close()
        self._work = None
        self._plot = None
        self.problem = ""

    def _plan(self, plot: _Plot) -> None:
        """Drop any work in progress, and schedule whatever `plot` needs."""
        self.stop()
        self._plot = plot
        self.fraction_done = 0.0
        populations = plot.timeline.populations
        if missing := populations.missing_generations(plot.axis):
            self._work = iter_count_populations(
                plot.timeline, missing, self._new_engine, populations.add_sample
            )
            self._resume_at = time.monotonic() + _DEBOUNCE_SECONDS

    def _work_for(self, work: Work[None], budget: float) -> None:
        """Advance the work for about `budget` seconds, and drop it if it ends or fails."""
        deadline = time.monotonic() + budget
        self._work = None
        try:
            # The user did not ask for this work, and has had the same notices from the jump.
            with Messages().claim_notices():
                for fraction_done in work:
                    self.fraction_done = fraction_done or self.fraction_done
                    if time.monotonic() >= deadline:
                        self._work = work
                        break
        except (GlifeError, MemoryError) as error:
            self.problem = describe_error(error)
        now = time.monotonic()
        if now - deadline > _MAX_OVERRUN_SECONDS:
            self._resume_at = now + min(_REST_FACTOR * (now - deadline), _MAX_REST_SECONDS)


def _axis_of(timeline: Timeline, intervals: int) -> PlotAxis:
    """Return the axis that covers a timeline's generations so far."""
    return PlotAxis(timeline.start_generation, timeline.furthest_generation, intervals)
