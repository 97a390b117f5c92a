"""Run Until Settled: running the document, in view and on its timeline."""

from glife.analysis import Census
from glife.analysis.objects.api import (
    LONGEST_WAIT,
    PROBE,
    census_of,
    is_quiet,
    next_stride,
    settling_of,
)
from glife.analysis.objects.results import ON_COURSE
from glife.core import Snapshot
from glife.editor.document import Document
from glife.editor.jobs import fraction_callback, in_background
from glife.editor.messages import Messages
from glife.system import Work


def run_until_settled(document: Document, messages: Messages, memory: int | None) -> Work[None]:
    """Run until nothing is active and no spaceship will hit anything, or say that it gave up."""
    engine, first = document.engine, document.engine.generation
    while (elapsed := engine.generation - first) < LONGEST_WAIT:
        population = engine.population
        yield from _running(document, PROBE)
        if is_quiet(population, engine.population):
            now = yield from document.snapshot()
            census = yield from _iter_census(now)
            if not census.active:
                break
        yield from _running(document, next_stride(elapsed + PROBE))
    else:
        messages.say(f"it has not settled: it is still active after {elapsed:,} generations")
        return
    if not census.settled:
        # Only running on tells a hit from a near miss, and a miss should not move the document.
        generation = yield from in_background(
            lambda on_progress: settling_of(now, memory, fraction_callback(on_progress))
        )
        if generation is None:
            messages.say(f"it has not settled: {ON_COURSE}, and no end was found")
            return
        yield from _running(document, generation - engine.generation)
    messages.say(f"it has settled by generation {engine.generation:,}")


def _iter_census(universe: Snapshot) -> Work[Census]:
    return in_background(lambda on_progress: census_of(universe, fraction_callback(on_progress)))


def _running(document: Document, generations: int) -> Work[None]:
    for _ in document.go_to(document.engine.generation + generations):
        yield None
