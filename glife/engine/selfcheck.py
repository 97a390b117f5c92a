"""Holding an engine to the reference, for the trial of kernels and for `glife bench`."""

from glife.core.pattern import Pattern, blocks_of
from glife.core.rect import Rect
from glife.engine.protocol import Engine, WrongCellsError
from glife.engine.reference import ReferenceEngine
from glife.sources import load


def quick_check(engine: Engine, *, joins: bool) -> None:
    """Life by full passes. For the fragment kernel, `joins` would mean a second long compile."""
    _check(engine, ("B3/S23", "B3/S23:T150,140")[: 1 + joins], 48)


def self_check(engine: Engine) -> None:
    """Dead edges and another rule as well, and a remainder of generations."""
    _check(engine, ("B3/S23", "B3/S23:P150,140", "B36/S23:T150,140"), 43)


def _check(engine: Engine, rules: tuple[str, ...], generations: int) -> None:
    for rule in rules:
        pattern = load("soup:150x140", rule=rule, seed=1)
        if not pattern.topology.bounded:
            pattern = pattern.moved(45, -50)  # So that it grows into missing tiles.
        engine.reset(blocks_of(pattern), pattern.rule, pattern.topology, 0)
        engine.step(generations)
        require_agreement(engine, pattern, Rect(-192, -192, 384, 384))
        cells = Pattern(engine.read())
        if (engine.population, engine.bounds) != (cells.population, cells.bounds):
            raise WrongCellsError(engine.device)


def require_agreement(engine: Engine, start: Pattern, window: Rect) -> None:
    """Check a window of what `engine` made of `start`, replaying only what could reach it."""
    generations, reference = engine.generation - start.generation, ReferenceEngine()
    cone = blocks_of(start).clipped(window.grown(generations))
    reference.reset(cone, start.rule, start.topology, start.generation)
    reference.step(generations)
    if engine.read(window) != reference.read(window):
        raise WrongCellsError(engine.device)
