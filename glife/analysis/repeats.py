"""The first generation that equals an earlier one."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from glife.analysis.live_cells import without_marks
from glife.analysis.patience import put_back
from glife.api import Source, Universe, engine_of
from glife.core import Snapshot, family_of
from glife.core.limits import whole_number
from glife.core.rule import has_history
from glife.engine import Engine, engine_for
from glife.system import finish, require_callable


@dataclass(frozen=True)
class Repeat:
    """Generation `first + period` has the same live cells in the same places as `first`."""

    first: int
    period: int


def find_repeat(
    universe: Universe | Source,
    limit: int | None = None,
    on_generation: Callable[[], None] | None = None,
) -> Repeat | None:
    """Step `universe` to the first generation that equals an earlier one, or `limit` generations.

    `on_generation` is called after each step. A pattern that travels or grows never repeats, so
    give it a limit. Only a hash is kept of each generation; a match is confirmed by running from
    the start again and comparing cells. Any other source is run in a universe of its own.

    Under a History or Super rule only the live cells are compared. The universe keeps its marks.
    """
    if not isinstance(universe, Universe):
        with Universe(universe) as own:
            return find_repeat(own, limit, on_generation)
    require_callable(on_generation, "on_generation")
    engine = engine_of(universe)
    if limit is not None:
        limit = whole_number(limit, "the number of generations", least=0)
    if has_history(engine.rule):
        return _first_repeat_of_live_cells(engine, limit, on_generation)
    with _pinned(engine):
        return _first_repeat(engine, limit, on_generation)


def _first_repeat_of_live_cells(
    engine: Engine, limit: int | None, on_generation: Callable[[], None] | None
) -> Repeat | None:
    """An engine's hash covers the marks, so a second one runs beside it without them."""

    def keep_in_step() -> None:
        engine.step(1)
        if on_generation:
            on_generation()

    start = without_marks(engine.save())
    with contextlib.closing(engine_for(start, None, engine.name, engine.budget)) as unmarked:
        unmarked.restore(start)
        with _pinned(engine):
            return _first_repeat(unmarked, limit, keep_in_step)


@contextlib.contextmanager
def _pinned(engine: Engine) -> Iterator[None]:
    """Each engine has a hash of its own."""
    with contextlib.ExitStack() as stack:
        if engine.choice == "auto":
            finish(engine.choosing(engine.name))
            stack.callback(finish, engine.choosing("auto"))
        yield


def _first_repeat(
    engine: Engine, limit: int | None, on_generation: Callable[[], None] | None
) -> Repeat | None:
    start, parities = engine.save(), family_of(engine.rule).period
    seen: dict[int, int] = {}
    while True:
        key = engine.digest() * parities + engine.generation % parities
        while (earlier := seen.get(key)) is not None:
            if _equals_earlier(engine, start, earlier):
                return Repeat(earlier, engine.generation - earlier)
            key += parities  # Other cells with the same hash: both must be remembered.
        seen[key] = engine.generation
        if engine.generation - start.generation == limit:
            return None
        engine.step(1)
        if on_generation:
            on_generation()


def _equals_earlier(engine: Engine, start: Snapshot, generation: int) -> bool:
    with put_back(engine) as now:
        engine.restore(start)
        engine.step(generation - start.generation)
        return engine.save().cells == now.cells
