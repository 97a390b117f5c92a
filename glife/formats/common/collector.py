"""Gathering the cells of a file a piece at a time, within the memory budget."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from glife.core import Blocks, Footprint, bits, grid
from glife.core.bits import Words
from glife.core.blocks import BLOCK, require_blocks
from glife.core.grid import Ints, Keys
from glife.core.limits import require_coordinates
from glife.formats.common.options import ReadOptions

_BATCH_WORDS = 2**18


class Collector:
    """Holds words, not blocks: one cell can cost a whole block, so those are counted first."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._pieces: list[tuple[Keys, NDArray[np.uint32], Words]] = []
        self._keys: Keys = np.empty(0, np.complex128)
        self._new_keys: list[Keys] = []
        self._new_count = 0

    def add_words(self, columns: Ints, ys: Ints, words: Words) -> None:
        """Add words, each at cell (64 * column, y)."""
        keys, places = grid.group(columns, ys >> 6)
        self._require(len(keys))
        self._pieces.append((keys, (places * BLOCK + (ys & 63)).astype(np.uint32), words))
        self._new_keys.append(keys)
        self._new_count += len(keys)
        if self._new_count > max(2**16, len(self._keys) // 2):
            self._count_blocks()

    def add_cells(self, xs: Ints, ys: Ints) -> None:
        if len(xs):
            require_coordinates(int(xs.min()), int(xs.max()), int(ys.min()), int(ys.max()))
            columns, words = xs >> 6, np.uint64(1) << (xs & 63).astype(np.uint64)
            # Neighbours in a row share a word, which is much less to hold.
            firsts = np.flatnonzero(np.append(True, np.diff(columns) | np.diff(ys)))
            self.add_words(columns[firsts], ys[firsts], np.bitwise_or.reduceat(words, firsts))

    def add_runs(self, xs: Ints, ys: Ints, lengths: Ints) -> None:
        """Add horizontal runs that come in reading order and do not overlap."""
        if not len(xs):
            return
        stops = xs + lengths
        counts = ((stops - 1) >> 6) - (xs >> 6) + 1
        # A band of 64 rows has at least the blocks of its longest run.
        bands = np.flatnonzero(np.diff(ys >> 6, prepend=(ys[0] >> 6) - 1))
        self._require(int(np.maximum.reduceat(counts, bands).sum()))
        self._require(int(lengths.sum()) // BLOCK**2)
        cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _BATCH_WORDS)) + 1
        for first, last in pairwise([0, *cuts, len(xs)]):
            run, rank = grid.expand(counts[first:last])
            run += first
            columns = (xs[run] >> 6) + rank
            words = bits.span(xs[run] - columns * BLOCK, stops[run] - columns * BLOCK)
            self.add_words(columns, ys[run], words)

    def blocks(self) -> Blocks:
        self._count_blocks()
        tiles, _ = grid.group(*(axis >> 1 for axis in grid.split_keys(self._keys)))
        self._options.room(Footprint(len(tiles), cells=len(self._keys)))
        rows = np.zeros((len(self._keys), BLOCK), np.uint64)
        while self._pieces:
            keys, places, words = self._pieces.pop()
            starts = np.searchsorted(self._keys, keys) * BLOCK
            np.bitwise_or.at(rows.reshape(-1), starts[places >> 6] + (places & 63), words)
        blocks = Blocks.of(self._keys, rows)
        if box := blocks.bounds:
            require_coordinates(box.x, box.y, box.right - 1, box.bottom - 1)
        return blocks

    def _count_blocks(self) -> None:
        keys = np.concatenate([self._keys, *self._new_keys])
        self._keys, _ = grid.group(*grid.split_keys(keys))
        self._new_keys, self._new_count = [], 0
        self._require(len(self._keys))

    def _require(self, blocks: int) -> None:
        require_blocks(blocks, "the pattern", self._options.memory)
        self._options.room(Footprint(blocks // 4, cells=blocks))
