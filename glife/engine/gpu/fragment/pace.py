"""How long a tile takes, as last measured, for keeping to a deadline."""

import time

_SMALLEST_SLICE = 256  # Tiles. Fewer would measure the draw call, not the tiles.
_AT_FIRST = 8e-6  # Seconds. About what a software renderer takes.


class TilePace:
    def __init__(self) -> None:
        self._measured: dict[int, float] = {}  # By the length of the pass.

    def tiles_in(self, seconds: float, length: int) -> int:
        return max(_SMALLEST_SLICE, int(seconds / self._measured.get(length, _AT_FIRST)))

    def note(self, length: int, tiles: int, started: float) -> None:
        if tiles >= _SMALLEST_SLICE:
            self._measured[length] = max(time.perf_counter() - started, 1e-6) / tiles
