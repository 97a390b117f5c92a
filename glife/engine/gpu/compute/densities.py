"""The densities for the compute kernel, in which Python touches no tile that has changed."""

import numpy as np

from glife.core import Rect
from glife.engine.gpu.compute.store import ComputeStore
from glife.engine.gpu.densities import TileDensities
from glife.engine.gpu.table import TILE_SHIFT
from glife.gl import Device, Surface
from glife.gl.storage import Storage


class ComputeDensities(TileDensities):
    _store: ComputeStore

    def __init__(self, device: Device, store: ComputeStore) -> None:
        super().__init__(device, store)
        self._sums = Surface(device, 1, "u4")
        self._stamps: Storage | None = None  # The revision at which each tile was last counted.

    def release(self) -> None:
        super().release()
        self._sums.release()
        if self._stamps:
            self._stamps.release()

    def _forget_counts(self) -> None:
        self._stamps = self._stamps or Storage(self._device, 7)
        self._stamps.resize(4 * self._store.table.capacity)

    def _count_changed(self, most: int | None) -> bool:
        """All of them, since that takes a small part of the pass that changed them."""
        assert self._paged is not None
        assert self._stamps is not None
        store, pages = self._store, self._paged[1]
        with store.ledger():
            self._stamps.use()
            self._counts.texture.bind_to_image(0, read=False)
            self._device.compute_shader("counts").run_for_each(
                pages.width * pages.height,
                pool=store.pool.front.texture,
                pages=self._pages.texture,
                pagesSize=(pages.width, pages.height),
            )
        return True

    def _count_from_afar(self, target: Surface, level: int, squares: Rect) -> None:
        store, shift, size = self._store, level - TILE_SHIFT, (squares.width, squares.height)
        if min(4**level, store.totals().population) >= 2**32:  # A sum might overflow.
            super()._count_from_afar(target, level, squares)
            return
        self._sums.reserve(*size)
        self._sums.clear()
        first_tile = np.array([squares.x << shift, squares.y << shift], np.int64)
        with store.ledger():
            self._sums.texture.bind_to_image(0)
            self._device.compute_shader("sums").run_for_each(
                len(store.table.slots),
                tileCount=len(store.table.slots),
                firstTile=tuple(first_tile.view(np.int32).tolist()),
                squares=size,
                shift=shift,
            )
        target.reserve(*size)
        self._device.shader("fill.vert", "sums.frag").fill(target, size, sums=self._sums.texture)
