"""The earlier phases of a selection or a paste that has been advanced alone.

Life cannot run backwards, so each phase is kept. A *move* is a nudge, a turn or a flip, as a
function that takes every cell to its new place. An earlier phase is put through the same moves as
the present one, so a spaceship that is taken back stays in its lane.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from glife.core import Snapshot

Move = Callable[[Snapshot], Snapshot]


class _Advance(NamedTuple):
    """A pattern as it was before one advance, and the moves made between that and the next."""

    before: Snapshot
    moves: tuple[Move, ...]


@dataclass(frozen=True, eq=False)
class Advances:
    """An immutable stack of the advances that can be taken back. It is false if there are none.

    Moves are only listed until an advance is taken back, so they cost nothing before then.
    """

    _stack: tuple[_Advance, ...] = ()  # The latest is last.

    def __bool__(self) -> bool:
        return bool(self._stack)

    def with_advance_from(self, before: Snapshot) -> "Advances":
        """Return the stack with a new advance, before which the pattern was `before`."""
        return Advances((*self._stack, _Advance(before, ())))

    def followed_by(self, *moves: Move) -> "Advances":
        """Return the stack after the pattern has been put through these moves."""
        if not self._stack:
            return self
        *older, (before, earlier_moves) = self._stack
        return Advances((*older, _Advance(before, earlier_moves + moves)))

    def take_back(self) -> tuple[Snapshot, "Advances"]:
        """Return the pattern before the last advance, moved as it has been since, and the rest."""
        *older, (pattern, moves) = self._stack
        for move in moves:
            pattern = move(pattern)
        return pattern, Advances(tuple(older)).followed_by(*moves)


NO_ADVANCES = Advances()
