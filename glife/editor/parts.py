"""Stepping a *part* of the universe, such as a selection or a paste, with no other cells near."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from glife.core import Snapshot, Topology
from glife.core.alignment import aligned_move
from glife.editor.timeline import SLICE_SECONDS
from glife.engine import REFERENCE, Engine, engine_for
from glife.system import Work

# The longest side, in cells, of a part that is stepped on the simple CPU reference engine. Up to
# this size, that engine finishes before a faster engine could start.
_MAX_REFERENCE_SIDE = 256

NewEngine = Callable[[Snapshot], Engine]  # A function that returns an empty engine for a part.


def iter_step_alone(part: Snapshot, generations: int, new_engine: NewEngine) -> Work[Snapshot]:
    """Return `part` some generations later, stepped on its own board by a temporary engine."""
    bounds = part.bounds
    side = max(bounds.width, bounds.height) if bounds else 0
    if side <= _MAX_REFERENCE_SIDE and not part.topology.bounded:
        engine = engine_for(part, name=REFERENCE)
    else:
        engine = new_engine(part)
    end = part.generation + generations
    with contextlib.closing(engine):
        yield from engine.iter_restore(part)
        while engine.generation < end:
            if not engine.advance(end - engine.generation, SLICE_SECONDS):
                yield None
        later = yield from engine.iter_save()
        return replace(part, cells=later.cells.detached(), generation=end)


def iter_step_on_plane(
    part: Snapshot, generations: int, new_engine: NewEngine = engine_for
) -> Work[Snapshot]:
    """Step `part` as `iter_step_alone` does, but as if its board had no edges."""
    on_plane = replace(part, topology=Topology())
    dx, dy = aligned_move(0, 0, part, on_plane)
    later = yield from iter_step_alone(on_plane.moved(dx, dy), generations, new_engine)
    return replace(later.moved(-dx, -dy), topology=part.topology)
