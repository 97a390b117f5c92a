"""Pictures for the rows of a list, made on a thread as they scroll into view."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from glife.ui.widgets import Painter

_KEPT, _QUEUED = 300, 12


class Thumbnails:
    def __init__(self, painter: Painter, worker: ThreadPoolExecutor) -> None:
        self._painter, self._worker = painter, worker
        self._textures: dict[Hashable, int] = {}
        self._coming: dict[Hashable, Future[NDArray[np.uint8]]] = {}

    def collect(self) -> None:
        """Call it before any `texture` of a frame, since it may release the oldest."""
        for key in [key for key, future in self._coming.items() if future.done()]:
            self._textures[key] = self._painter.add_mask(self._coming.pop(key).result())
        while len(self._textures) > _KEPT:
            self._painter.remove(self._textures.pop(next(iter(self._textures))))

    def texture(
        self, subject: Hashable, side: int, picture: Callable[[int], NDArray[np.uint8]]
    ) -> int | None:
        """None until it is ready."""
        key = subject, side
        if key not in self._textures and key not in self._coming and len(self._coming) < _QUEUED:
            self._coming[key] = self._worker.submit(picture, side)
        return self._textures.get(key)
