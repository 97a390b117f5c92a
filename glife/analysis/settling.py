"""Finding when a pattern settled, once it is known to have."""

from collections.abc import Callable

from glife.analysis.landmarks import Landmark
from glife.analysis.patience import Tick, leap
from glife.core import Snapshot
from glife.engine import Engine


def lifespan_of(
    engine: Engine, start: Snapshot, settled: int, is_settled: Callable[[], bool], tick: Tick
) -> int:
    """By halving the time up to generation `settled`. The test may step the engine on."""
    engine.restore(before := start)
    if is_settled():
        return 0
    while settled - before.generation > 1:
        engine.restore(before)
        leap(engine, 2 ** ((settled - before.generation - 1).bit_length() - 1), tick)
        between = engine.save()
        if is_settled():
            settled = between.generation
        else:
            before = between
    return settled - start.generation


def comes_back(engine: Engine, period: int, tick: Tick) -> bool:
    """The test for more than two states, which can change while the population does not."""
    landmark = Landmark(engine)
    leap(engine, period, tick)
    return landmark.displacement(engine, engine.population) is not None
