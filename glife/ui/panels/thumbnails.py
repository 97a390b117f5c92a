"""Pictures of gallery patterns, made on a thread as they scroll into view."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glife import formats
from glife.system import GlifeError
from glife.ui.widgets import Painter

_KEPT, _QUEUED = 300, 12
_LARGEST_FILE, _MEMORY = 2**22, 2**26


class Thumbnails:
    def __init__(self, painter: Painter, worker: ThreadPoolExecutor) -> None:
        self._painter, self._worker = painter, worker
        self._textures: dict[tuple[Path, int], int] = {}
        self._coming: dict[tuple[Path, int], Future[NDArray[np.uint8]]] = {}

    def collect(self) -> None:
        """Call it before any `texture` of a frame, since it may release the oldest."""
        for key in [key for key, future in self._coming.items() if future.done()]:
            self._textures[key] = self._painter.add_mask(self._coming.pop(key).result())
        while len(self._textures) > _KEPT:
            self._painter.remove(self._textures.pop(next(iter(self._textures))))

    def texture(self, path: Path, side: int) -> int | None:
        """None until it is ready."""
        key = path, side
        if key not in self._textures and key not in self._coming and len(self._coming) < _QUEUED:
            self._coming[key] = self._worker.submit(_picture, path, side)
        return self._textures.get(key)


def _picture(path: Path, side: int) -> NDArray[np.uint8]:
    """Blank for a file that is broken or large. Opening it will say more."""
    try:
        if path.stat().st_size <= _LARGEST_FILE:
            options = formats.ReadOptions(memory=_MEMORY, tell=lambda _: None)
            return formats.preview(formats.read_file(path, options).pattern, side, side)
    except (GlifeError, OSError, MemoryError):
        pass
    return np.zeros((side, side), np.uint8)
