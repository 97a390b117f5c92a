"""Holding an engine to the reference, for the trial of kernels and for `glife bench`."""

from glife.core.errors import ResourceError
from glife.core.pattern import Pattern, blocks_of
from glife.core.rect import Rect
from glife.engine.protocol import Engine
from glife.engine.reference import ReferenceEngine
from glife.sources import load

_RULES = ("B3/S23", "B3/S23:P150,140", "B36/S23:T150,140")


class WrongCellsError(ResourceError):
    pass


def self_check(engine: Engine) -> None:
    """Run soups over tile seams and edges, by full passes and by a remainder."""
    for rule in _RULES:
        pattern = load("soup:150x140", rule=rule, seed=1)
        engine.reset(blocks_of(pattern), pattern.rule, pattern.topology, 0)
        engine.step(43)
        require_agreement(engine, pattern, Rect(-128, -128, 256, 256))


def require_agreement(engine: Engine, start: Pattern, window: Rect) -> None:
    """Check a window of what `engine` made of `start`, replaying only what could reach it."""
    generations, reference = engine.generation - start.generation, ReferenceEngine()
    cone = blocks_of(start).clipped(window.grown(generations))
    reference.reset(cone, start.rule, start.topology, start.generation)
    reference.step(generations)
    if engine.read(window) != reference.read(window):
        raise WrongCellsError(
            f"{engine.device} gave wrong cells, so its results cannot be trusted; update the "
            "graphics driver or use --engine numpy, and please report it"
        )
