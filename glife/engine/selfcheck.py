"""Holding an engine to the reference, for `glife bench` and the benchmarks."""

from glife.core import Rect, Snapshot
from glife.engine.protocol import Engine, WrongCellsError
from glife.engine.reference import ReferenceEngine


def require_agreement(engine: Engine, start: Snapshot, window: Rect) -> None:
    """Check a window of what `engine` made of `start`, replaying only what could reach it."""
    generations, reference = engine.generation - start.generation, ReferenceEngine()
    reference.restore(start.clipped(window.grown(generations)))
    reference.step(generations)
    if engine.read(window) != reference.read(window):
        raise WrongCellsError(engine.info.device_name)
