"""Turning a verdict on live cells and walls together into one on the live cells."""

from glife.analysis.identification import Identification
from glife.analysis.inquiry import Inquiry
from glife.analysis.live_cells import without_walls
from glife.analysis.patience import Tick, leap, put_back
from glife.core import Cells, Snapshot
from glife.engine import Engine


def of_live_cells(
    found: Identification, start: Snapshot, engine: Engine, tick: Tick
) -> Identification:
    """Walls never die or move, so they hide a pattern's death, and a spaceship that misses them.

    The engine stands where the verdict was reached, and is left there.
    """
    if found.kind == "settles" and not without_walls(engine.save()).cells:
        return Identification("settles", lifespan=found.lifespan, dies_out=True)
    flies_off = found.kind == "settles" and found.by_population and not found.lifespan
    goes_round = found.kind == "oscillator" and start.topology.kind == "torus"
    if not (found.period and (flies_off or goes_round)):
        return found
    with put_back(engine) as end:
        engine.restore(without_walls(start))
        alone = Inquiry(engine, 0, tick).watch(found.period)
        if not alone or alone.kind != "spaceship":
            return found
        # Half way too, since whatever goes round a torus ends where it began.
        whole = max(end.generation - start.generation, found.period)
        for generations in (whole // 2, whole):
            with_walls = _live_after(engine, start, generations, tick)
            if with_walls != _live_after(engine, without_walls(start), generations, tick):
                return found
    return alone


def _live_after(engine: Engine, start: Snapshot, generations: int, tick: Tick) -> Cells:
    engine.restore(start)
    leap(engine, generations, tick)
    return without_walls(engine.save()).cells
