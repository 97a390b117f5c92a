"""Long looks go a little at a time, so that their caller can show progress or give up."""

from collections.abc import Callable

from glife.engine import ANSWER_WITHIN, Engine

# Called after each small piece of work. It may raise, to stop the work.
Tick = Callable[[], None]

PIECE = 19  # Generations. Less than a collision lasts, and a prime, so that every phase is met.


def step_in_pieces(engine: Engine, generations: int, tick: Tick) -> None:
    for done in range(0, generations, PIECE):
        engine.step(min(PIECE, generations - done))
        tick()


def leap(engine: Engine, generations: int, tick: Tick) -> None:
    """As one step, which for HashLife is far less work than its pieces."""
    while generations:
        generations -= engine.advance(generations, ANSWER_WITHIN)
        tick()
