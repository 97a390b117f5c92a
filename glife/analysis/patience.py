"""Long looks go a little at a time, so that their caller can show progress or give up."""

import contextlib
from collections.abc import Callable, Iterator

from glife.engine import ANSWER_WITHIN, Engine

# Called after each small piece of work. It may raise, to stop the work.
Tick = Callable[[], None]

PIECE = 19  # Generations. Less than a collision lasts, and a prime, so that every phase is met.


@contextlib.contextmanager
def put_back(engine: Engine) -> Iterator[Engine]:
    """However a look ends, the engine is afterwards as it was."""
    start = engine.save()
    try:
        yield engine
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
