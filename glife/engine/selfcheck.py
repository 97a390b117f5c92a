"""Holding an engine to the reference, for `glife doctor` and `glife bench`."""

from glife.core import Rect, Snapshot
from glife.core.placement import arranged
from glife.engine.protocol import Engine, WrongCellsError
from glife.engine.reference import ReferenceEngine
from glife.sources import random_soup


def self_check(engine: Engine) -> None:
    """Raise WrongCellsError unless it is right on the plane, at dead edges and on a torus."""
    for rule in ("B3/S23", "B3/S23:P150,140", "B36/S23:T150,140"):
        pattern = arranged(random_soup(150, 140, seed=1).pattern, rule)
        if not pattern.topology.bounded:
            pattern = pattern.moved(45, -50)  # So that it grows into missing tiles.
        engine.restore(pattern)
        engine.step(43)  # Full passes, and a remainder.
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
