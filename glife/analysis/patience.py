"""Long looks go a little at a time, so that their caller can show progress or give up."""

import contextlib
from collections.abc import Callable, Iterator

from glife.core import Snapshot
from glife.engine import ANSWER_WITHIN, Engine

# Called after each small piece of work. It may raise, to stop the work.
Tick = Callable[[], None]
Report = Callable[[float], None]  # The same, with the share that is done.

FURTHEST_LEAP = 2**40
PIECE = 19  # Generations. Less than a collision lasts, and a prime, so that every phase is met.


@contextlib.contextmanager
def put_back(engine: Engine, saved: Snapshot | None = None) -> Iterator[Snapshot]:
    """However a look ends, the engine is afterwards as it was, which may be `saved` already."""
    start = saved or engine.save()
    try:
        yield start
    finally:
        engine.restore(start)


def step_in_pieces(engine: Engine, generations: int, tick: Tick) -> None:
    for done in range(0, generations, PIECE):
        engine.step(min(PIECE, generations - done))
        tick()


def leap(engine: Engine, generations: int, tick: Tick) -> None:
    """As one step, which for HashLife is far less work than its pieces."""
    while generations:
        generations -= engine.advance(generations, ANSWER_WITHIN)
        tick()
