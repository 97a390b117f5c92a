"""The densities of whichever engine is working."""

from collections.abc import Callable
from typing import Any

from glife.core.grid import Ints
from glife.engine.densities import Densities
from glife.engine.protocol import Engine


class WorkingDensities:
    def __init__(self, working: Callable[[], Engine]) -> None:
        self._working, self._engine = working, working()
        self._source, self._moves = self._engine.densities(), 0

    @property
    def revision(self) -> int:
        revision = self._present.revision
        return self._moves << 64 | revision

    def live_boxes(self) -> Ints | None:
        return self._present.live_boxes()

    def count(self, *arguments: Any, **named: Any) -> bool:
        return self._present.count(*arguments, **named)

    def tint(self, *arguments: Any, **named: Any) -> None:
        self._present.tint(*arguments, **named)

    def release(self) -> None:
        self._source.release()

    @property
    def _present(self) -> Densities:
        if (engine := self._working()) is not self._engine:
            self._source.release()
            self._engine, self._source, self._moves = engine, engine.densities(), self._moves + 1
        return self._source
