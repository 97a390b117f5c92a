"""Densities that follow the cells when those move to another engine or kernel."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from glife.core.grid import Ints
from glife.engine.densities import Densities

_Holder = TypeVar("_Holder")


class FollowingDensities(Generic[_Holder]):
    """The densities of whichever engine or store holds the cells now.

    `holder` gives that engine or store, and `densities_of` makes its densities.
    """

    def __init__(
        self, holder: Callable[[], _Holder], densities_of: Callable[[_Holder], Densities]
    ) -> None:
        self._holder, self._densities_of = holder, densities_of
        self._followed = holder()
        self._source = densities_of(self._followed)
        self._revision = 0
        self._source_revision: int | None = self._source.revision  # None just after a move.

    @property
    def revision(self) -> int:
        revision = self._present.revision
        if revision != self._source_revision:
            self._source_revision = revision
            self._revision += 1
        return self._revision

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
        if (holder := self._holder()) is not self._followed:
            self._source.release()
            self._followed, self._source = holder, self._densities_of(holder)
            self._source_revision = None
        return self._source
