"""Flying from one of the census's objects, or of its active places, to the next."""

import numpy as np
from numpy.typing import NDArray

from glife.analysis import Census, CensusObject
from glife.analysis.objects.results import boxes_of
from glife.core import Rect, Topology
from glife.editor.viewport import Viewport

ACTIVE = "active"  # In place of an apgcode.

Boxes = NDArray[np.float64]  # Rows of centre x, centre y and longer side.

_LEAST_MARGIN = 14  # Cells in view round what is flown to.


class Tour:
    """`chosen` is an apgcode or ACTIVE, and `index` says which of those was last flown to."""

    def __init__(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self.chosen: str | None = None
        self.index = 0
        self.marking = False
        self._census: Census | None = None
        self._board, self._elapsed = Topology(), 0
        self._boxes: Boxes | None = None

    @property
    def found(self) -> CensusObject | None:
        objects = self._census.objects if self._census else ()
        return next((one for one in objects if one.apgcode == self.chosen), None)

    @property
    def count(self) -> int:
        if self._census and self.chosen == ACTIVE:
            return len(self._census.active)
        return self.found.count if self.found else 0

    @property
    def boxes(self) -> Boxes:
        """Of all that are chosen. It is the same array for as long as they stay where they are."""
        if self._boxes is None:
            if found := self.found:
                self._boxes = boxes_of(found, self._elapsed)
                self._wrap(self._boxes)
            else:
                active = self._census.active if self._census and self.chosen == ACTIVE else ()
                rects = np.array(active, np.float64).reshape(-1, 4)
                centres = rects[:, :2] + rects[:, 2:] / 2
                self._boxes = np.column_stack([centres, rects[:, 2:].max(axis=1)])
        return self._boxes

    def follow(self, census: Census | None, generation: int, board: Topology) -> None:
        """Keep up with a new census, and with spaceships that have flown on since the last."""
        elapsed = generation - census.generation if census else 0
        if census is not self._census:
            before = self.boxes[self.index, :2] if self.count else (0, 0)
            self._census, self._board, self._elapsed, self._boxes = census, board, elapsed, None
            distances = np.abs(self.boxes[:, :2] - before).max(axis=1)
            self.index = int(distances.argmin()) if self.count else 0
        elif elapsed != self._elapsed:
            self._elapsed = elapsed
            if self.found and self.found.kind == "spaceship":
                self._boxes = None

    def choose(self, chosen: str, index: int | None = None) -> None:
        """Without an index it flies to the first, or back to the one last seen."""
        if chosen != self.chosen:
            self.chosen, self.index, self._boxes = chosen, 0, None
        self.go(0 if index is None else index - self.index)

    def end(self) -> None:
        """Stop touring, so that no kind of object is chosen."""
        self.chosen = None

    def toggle_marking(self) -> None:
        """Show or hide the rings round all the objects of the chosen kind."""
        self.marking = not self.marking

    def go(self, places_on: int) -> None:
        if self.count:
            self.index = (self.index + places_on) % self.count
            x, y, side = self.boxes[self.index].tolist()
            half = round(side / 2 + max(side / 8, _LEAST_MARGIN))
            self._viewport.fit_once(Rect(round(x), round(y), 0, 0).grown(half))

    def _wrap(self, boxes: Boxes) -> None:
        if self._board.kind == "torus" and not self._board.shift:
            corner, sides = np.array(self._board.rect[:2]), self._board.rect[2:]
            for axis in np.flatnonzero([self._board.width, self._board.height]):
                boxes[:, axis] = (boxes[:, axis] - corner[axis]) % sides[axis] + corner[axis]
