"""Holding an engine to the reference, for the trial of kernels and for `glife bench`."""

from glife.core import Rect, Snapshot
from glife.core.placement import arranged
from glife.engine.protocol import Engine, WrongCellsError
from glife.engine.reference import ReferenceEngine
from glife.sources import random_soup


def quick_check(engine: Engine, *, joins: bool) -> None:
    """Life by full passes. For the fragment kernel, `joins` would mean a second long compile."""
    _check(engine, ("B3/S23", "B3/S23:T150,140")[: 1 + joins], 48)


def self_check(engine: Engine) -> None:
    """Dead edges and another rule as well, and a remainder of generations."""
    _check(engine, ("B3/S23", "B3/S23:P150,140", "B36/S23:T150,140"), 43)


def _check(engine: Engine, rules: tuple[str, ...], generations: int) -> None:
    for rule in rules:
        pattern = arranged(random_soup(150, 140, seed=1).pattern, rule)
        if not pattern.topology.bounded:
            pattern = pattern.moved(45, -50)  # So that it grows into missing tiles.
        engine.restore(pattern)
        engine.step(generations)
        require_agreement(engine, pattern, Rect(-192, -192, 384, 384))
        cells = engine.read()
        if (engine.population, engine.bounds) != (cells.population, cells.bounds):
            raise WrongCellsError(engine.device_name)


def require_agreement(engine: Engine, start: Snapshot, window: Rect) -> None:
    """Check a window of what `engine` made of `start`, replaying only what could reach it."""
    generations, reference = engine.generation - start.generation, ReferenceEngine()
    reference.restore(start.clipped(window.grown(generations)))
    reference.step(generations)
    if engine.read(window) != reference.read(window):
        raise WrongCellsError(engine.device_name)
