"""Stepping an engine for an analysis, which can show progress or give up on the way."""

import contextlib
from collections.abc import Iterator

from glife.core import Snapshot
from glife.engine import STEP_SLICE_SECONDS, Engine
from glife.system.tasks import OnProgress, Progress

MAX_JUMP_GENERATIONS = 2**40  # The furthest that an analysis runs a pattern on HashLife.
# The length of a short step. It is less than a collision lasts, and a prime, so that a series of
# such steps meets every phase of an oscillator.
SHORT_STEP_GENERATIONS = 19


@contextlib.contextmanager
def restore_after(engine: Engine, saved: Snapshot | None = None) -> Iterator[Snapshot]:
    """Yield a snapshot of the engine, and restore the engine to it when the `with` block ends.

    Pass `saved` if the caller already has a snapshot of the current generation.
    """
    start = saved or engine.save()
    try:
        yield start
    finally:
        engine.restore(start)


def advance_in_short_steps(engine: Engine, generations: int, on_progress: OnProgress) -> None:
    """Advance the engine by `generations` in short steps, and report progress after each."""
    for done in range(0, generations, SHORT_STEP_GENERATIONS):
        engine.step(min(SHORT_STEP_GENERATIONS, generations - done))
        on_progress(Progress())


def advance_by(engine: Engine, generations: int, on_progress: OnProgress) -> None:
    """Advance the engine by `generations` at full speed, and report progress after each time slice.

    For HashLife this is far less work than `advance_in_short_steps`.
    """
    while generations:
        generations -= engine.advance(generations, STEP_SLICE_SECONDS)
        on_progress(Progress())
