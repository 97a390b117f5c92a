"""Sparse storage for two-state cells, at one bit for each cell.

The plane is cut into *blocks* of 64 x 64 cells, aligned to the origin. A block is 64 *words* of 64
bits, one for each row, and bit 0 of a word is its leftmost cell. A block's *key* is its position,
counted in blocks, as the complex number row + column * 1j. Only blocks with a live cell are kept,
sorted by key, so equal sets of cells have equal arrays.

A `memory` argument is a budget in bytes, or None for the default budget.
"""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glife.core import grid
from glife.core.grid import Ints, Keys
from glife.core.limits import Footprint, require_coordinates, require_memory
from glife.core.rect import Rect, rect_from_corners

Words = NDArray[np.uint64]  # An array of words, each of which is a row of 64 cells.

BLOCK = 64  # The side of a block, in cells.
BLOCK_BYTES = BLOCK * 8  # The memory that a block's cells take.

_BLOCK_SHIFT = 6  # `x >> _BLOCK_SHIFT` is the column of the block that holds cell x.
_BLOCK_MASK = BLOCK - 1  # `x & _BLOCK_MASK` is the column of cell x inside its block.
# How many blocks a loop handles at a time, to keep its temporary arrays small.
_BLOCKS_PER_CHUNK = 2**14
_BYTES_PER_LISTED_CELL = 48  # The peak memory, for each cell, of listing the cells' coordinates.
# Entry n is the word that has its lowest n bits set.
_LOW_BITS = np.array([2**count - 1 for count in range(65)], np.uint64)
# Entry n is the byte n with its bits in reverse order.
_REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)


def bit_range_mask(start: ArrayLike, stop: ArrayLike) -> Words:
    """Return words with the bits in range(start, stop) set. Both bounds are clamped to 0..64."""
    words: Words = _LOW_BITS[np.clip(stop, 0, 64)] & ~_LOW_BITS[np.clip(start, 0, 64)]
    return words


def lowest_bit(words: Words) -> Ints:
    """Return the index of the lowest set bit of each word, or 64 for a word of 0."""
    return np.bitwise_count(~words & (words - np.uint64(1))).astype(np.int64)


def highest_bit(words: Words) -> Ints:
    """Return the index of the highest set bit of each word, or -1 for a word of 0."""
    return 63 - lowest_bit(reverse_bits(words))


def reverse_bits(words: Words) -> Words:
    """Return each word with its bits in reverse order."""
    return _REVERSED_BYTES[np.ascontiguousarray(words).view(np.uint8)].view(np.uint64).byteswap()


def transpose_blocks(rows: Words) -> Words:
    """Return each block flipped about its diagonal. The blocks are given as [block, row]."""
    result = rows.copy()
    # Swap the top-right quarter with the bottom-left one, in ever smaller squares.
    for size in (32, 16, 8, 4, 2, 1):
        halves = result.reshape(len(result), 32 // size, 2, size)
        upper = halves[:, :, 0]
        lower = halves[:, :, 1]
        left_bits = np.uint64((2**64 - 1) // (2**size + 1))
        swap = ((upper >> np.uint64(size)) ^ lower) & left_bits
        lower ^= swap
        upper ^= swap << np.uint64(size)
    return result


def unpack_bits(words: Words) -> NDArray[np.uint8]:
    """Return a byte for each bit of the words, so that the last axis is 64 times as long."""
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1, bitorder="little")


def require_block_memory(count: int, what: str, memory: int | None = None) -> None:
    """Raise a CapacityError unless two copies of `count` blocks fit in the memory budget.

    Running a pattern takes two copies. `what` is the error's name for the cells.
    """
    require_memory(2 * count * BLOCK_BYTES, what, memory)


def blocks_covering(rect: Rect) -> Rect:
    """Return the rectangle of blocks that `rect` touches, in block coordinates."""
    return rect_from_corners(
        rect.x >> _BLOCK_SHIFT,
        rect.y >> _BLOCK_SHIFT,
        (rect.right - 1) >> _BLOCK_SHIFT,
        (rect.bottom - 1) >> _BLOCK_SHIFT,
    )


def keys_covering(rect: Rect) -> Keys:
    """Return the sorted keys of every block that `rect` touches."""
    area = blocks_covering(rect)
    columns = np.arange(area.x, area.right)
    rows = np.arange(area.y, area.bottom)
    return grid.make_keys(columns, rows[:, None]).ravel()


def rect_mask(keys: Keys, rect: Rect) -> Words:
    """Return a mask for the block at each key, as [key, row], with the bits inside `rect` set."""
    columns, rows = grid.split_keys(keys)
    across = bit_range_mask(rect.x - columns * BLOCK, rect.right - columns * BLOCK)
    down = bit_range_mask(rect.y - rows * BLOCK, rect.bottom - rows * BLOCK)
    return across[:, None] * unpack_bits(down[:, None])


def clip_in_place(keys: Keys, rows: Words, rect: Rect) -> None:
    """Clear the cells outside `rect` in the blocks `rows`, whose positions are `keys`."""
    area = blocks_covering(rect)
    x, y = grid.split_keys(keys)
    rim = (x <= area.x) | (x >= area.right - 1) | (y <= area.y) | (y >= area.bottom - 1)
    rows[rim] &= rect_mask(keys[rim], rect)


@dataclass(frozen=True, eq=False)
class Blocks:
    """An immutable set of live cells, stored in blocks. `len()` gives the number of blocks.

    It implements the `Cells` protocol, which multistate cells and quadtrees share.
    """

    keys: Keys  # The key of each block, sorted.
    rows: Words  # The words of each block, as [block, row]. No block is empty.

    @staticmethod
    def empty() -> Blocks:
        """Return the set with no cells."""
        return Blocks(np.empty(0, np.complex128), np.empty((0, BLOCK), np.uint64))

    @staticmethod
    def from_unsorted(keys: Keys, rows: Words) -> Blocks:
        """Make Blocks from distinct keys in any order, leaving out the blocks that are empty."""
        kept = np.flatnonzero(np.bitwise_or.reduce(rows, axis=1))
        kept = kept[np.argsort(keys[kept], kind="stable")]
        if len(kept) == len(keys) and (kept[1:] > kept[:-1]).all():
            return Blocks(keys, rows)
        return Blocks(keys[kept], rows[kept])

    @staticmethod
    def from_words(columns: Ints, ys: Ints, words: Words, memory: int | None = None) -> Blocks:
        """Make Blocks by ORing words together. Word i starts at cell (64 * columns[i], ys[i])."""
        keys, indices = grid.group(columns, ys >> _BLOCK_SHIFT)
        require_block_memory(len(keys), "the pattern", memory)
        rows = np.zeros((len(keys), BLOCK), np.uint64)
        np.bitwise_or.at(rows.reshape(-1), indices * BLOCK + (ys & _BLOCK_MASK), words)
        return Blocks.from_unsorted(keys, rows)

    @staticmethod
    def from_cells(xs: Ints, ys: Ints, memory: int | None = None) -> Blocks:
        """Make Blocks from the coordinates of live cells, which may repeat and be in any order."""
        if len(xs):
            require_coordinates(int(xs.min()), int(xs.max()), int(ys.min()), int(ys.max()))
        words = np.uint64(1) << (xs & _BLOCK_MASK).astype(np.uint64)
        return Blocks.from_words(xs >> _BLOCK_SHIFT, ys, words, memory)

    @staticmethod
    def from_runs(xs: Ints, ys: Ints, lengths: Ints, memory: int | None = None) -> Blocks:
        """Make Blocks from horizontal runs of at least one live cell, which may overlap."""
        if not len(xs):
            return Blocks.empty()
        stops = xs + lengths
        require_coordinates(int(xs.min()), int(stops.max()) - 1, int(ys.min()), int(ys.max()))
        word_counts = ((stops - 1) >> _BLOCK_SHIFT) - (xs >> _BLOCK_SHIFT) + 1
        total_words = int(word_counts.sum(dtype=np.float64))
        require_block_memory(max(int(word_counts.max()), total_words // 8), "the pattern", memory)
        run, rank = grid.enumerate_groups(word_counts)
        columns = (xs[run] >> _BLOCK_SHIFT) + rank
        words = bit_range_mask(xs[run] - columns * BLOCK, stops[run] - columns * BLOCK)
        return Blocks.from_words(columns, ys[run], words, memory)

    @staticmethod
    def from_array(cells: NDArray[Any], x: int = 0, y: int = 0) -> Blocks:
        """Make Blocks from a dense [y, x] array whose top-left cell is (x, y). Nonzero is alive."""
        height, width = cells.shape
        if not cells.size:
            return Blocks.empty()
        rect = Rect(x, y, width, height)
        require_coordinates(x, y, rect.right - 1, rect.bottom - 1)
        area = blocks_covering(rect)
        require_block_memory(area.width * area.height, "the array")
        rows = np.empty((area.height, area.width, BLOCK), np.uint64)
        # A band is a row of blocks. The temporaries take a byte a cell, so the chunks are smaller.
        bands_per_chunk = max(1, _BLOCKS_PER_CHUNK // 8 // area.width)
        for first in range(0, area.height, bands_per_chunk):
            count = min(bands_per_chunk, area.height - first)
            top = first * BLOCK - (y & _BLOCK_MASK)
            part = cells[max(top, 0) : top + count * BLOCK]
            padded = np.zeros((count * BLOCK, area.width * BLOCK), bool)
            padded[max(-top, 0) :, x & _BLOCK_MASK :][: len(part), :width] = part
            words = np.packbits(padded, axis=1, bitorder="little").view(np.uint64)
            rows[first : first + count] = words.reshape(count, BLOCK, -1).transpose(0, 2, 1)
        return Blocks.from_unsorted(keys_covering(rect), rows.reshape(-1, BLOCK))

    @staticmethod
    def filled(rect: Rect) -> Blocks:
        """Make Blocks in which every cell of `rect` is alive."""
        area = blocks_covering(rect)
        require_block_memory(
            area.width * area.height, f"filling {rect.width:,} x {rect.height:,} cells"
        )
        keys = keys_covering(rect)
        return Blocks(keys, rect_mask(keys, rect))

    @staticmethod
    def union(parts: list[Blocks], memory: int | None = None) -> Blocks:
        """Return the cells that are in any of the parts."""
        return _reduce_blocks(parts, np.bitwise_or, memory)

    @staticmethod
    def symmetric_difference(parts: list[Blocks]) -> Blocks:
        """Return the cells that are in an odd number of the parts."""
        if len(parts) == 1:  # Every edit comes this way, and may be very large.
            return parts[0]
        result = _reduce_blocks(parts, np.bitwise_xor, sys.maxsize)
        return Blocks.from_unsorted(result.keys, result.rows)

    def __len__(self) -> int:
        return len(self.keys)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Blocks):
            return NotImplemented
        return np.array_equal(self.keys, other.keys) and np.array_equal(self.rows, other.rows)

    def __hash__(self) -> int:
        digest = hashlib.blake2b(np.stack(grid.split_keys(self.keys)).tobytes(), digest_size=8)
        digest.update(np.ascontiguousarray(self.rows).data)
        return int.from_bytes(digest.digest(), signed=True)

    @property
    def max_state(self) -> int:
        """The highest state of any cell: 1, or 0 if there are no cells."""
        return 1 if self else 0

    @property
    def nbytes(self) -> int:
        """The bytes of memory that the cells take."""
        return self.keys.nbytes + self.rows.nbytes

    @property
    def footprint(self) -> Footprint:
        """A lower bound on the cells' size, for checking that an engine can hold them."""
        # A tile holds four blocks at most, and a block has one cell at least.
        return Footprint(len(self) // 4, cells=len(self))

    def detached(self) -> Blocks:
        """Return this object, which already shares no memory with an engine."""
        return self

    def blocks(self) -> Blocks:
        """Return this object. Other `Cells` classes convert themselves to `Blocks` here."""
        return self

    def planes(self) -> tuple[Blocks, ...]:
        """Return one `Blocks` for each bit of a cell's state, which here is just this object."""
        return (self,)

    def iter_chunks(self, size: int = _BLOCKS_PER_CHUNK) -> Iterator[Blocks]:
        """Yield the cells in order, `size` blocks at a time, without copying them."""
        for start in range(0, len(self), size):
            yield Blocks(self.keys[start : start + size], self.rows[start : start + size])

    @cached_property
    def population(self) -> int:
        """The number of live cells."""
        return sum(int(np.bitwise_count(part.rows).sum()) for part in self.iter_chunks())

    @cached_property
    def bounds(self) -> Rect | None:
        """The smallest rectangle round the cells, or None if there are none."""
        if not self:
            return None
        columns, rows = grid.split_keys(self.keys)
        left = int(columns.min())
        right = int(columns.max())
        top = int(rows[0])
        bottom = int(rows[-1])
        leftmost = int(np.bitwise_or.reduce(self.rows[columns == left], axis=None))
        rightmost = int(np.bitwise_or.reduce(self.rows[columns == right], axis=None))
        return rect_from_corners(
            left * BLOCK + (leftmost & -leftmost).bit_length() - 1,
            top * BLOCK + int(np.flatnonzero(self.rows[rows == top].any(axis=0))[0]),
            right * BLOCK + rightmost.bit_length() - 1,
            bottom * BLOCK + int(np.flatnonzero(self.rows[rows == bottom].any(axis=0))[-1]),
        )

    def rows_at(self, keys: Keys) -> Words:
        """Return the blocks at these keys as [key, row], with zeros where there is no block."""
        indices, found = grid.find(self.keys, keys)
        rows = np.zeros((len(keys), BLOCK), np.uint64)
        rows[found] = self.rows[indices[found]]
        return rows

    def __or__(self, other: Blocks) -> Blocks:
        return Blocks.union([self, other])

    def __and__(self, other: Blocks) -> Blocks:
        few, many = sorted((self, other), key=len)
        return Blocks.from_unsorted(few.keys, few.rows & many.rows_at(few.keys))

    def __sub__(self, other: Blocks) -> Blocks:
        return Blocks.from_unsorted(self.keys, self.rows & ~other.rows_at(self.keys))

    def __xor__(self, other: Blocks) -> Blocks:
        return Blocks.symmetric_difference([self, other])

    def clipped(self, rect: Rect) -> Blocks:
        """Return the cells inside `rect`."""
        if self.bounds is None or rect.contains(self.bounds):
            return self
        area = blocks_covering(rect)
        touched = grid.find_within(self.keys, area.x, area.y, area.right - 1, area.bottom - 1)
        keys = self.keys[touched]
        rows = self.rows[touched]
        clip_in_place(keys, rows, rect)
        return Blocks.from_unsorted(keys, rows)

    def moved(self, dx: int, dy: int) -> Blocks:
        """Return the cells with each moved from (x, y) to (x + dx, y + dy)."""
        if self.bounds is None or not (dx or dy):
            return self
        target = self.bounds.moved(dx, dy)
        require_coordinates(target.x, target.y, target.right - 1, target.bottom - 1)
        keys = self.keys + complex(dy >> _BLOCK_SHIFT, dx >> _BLOCK_SHIFT)
        right = dx & _BLOCK_MASK
        down = dy & _BLOCK_MASK
        if not (right or down):
            return Blocks(keys, self.rows)
        # A block now straddles up to four, so each word and each column of words is cut in two.
        # A piece of a word: its offset in keys, and the shift that puts its bits in place.
        word_pieces: list[tuple[complex, np.ufunc, int]] = [(0, np.left_shift, right)]
        if right:
            word_pieces.append((1j, np.right_shift, BLOCK - right))
        # A piece of a column: its offset in keys, which rows it takes, and where they go.
        column_pieces = [(0, slice(BLOCK - down), slice(down, None))]
        if down:
            column_pieces.append((1, slice(BLOCK - down, None), slice(down)))

        offsets = [across + below for across, *_ in word_pieces for below, *_ in column_pieces]
        targets, _ = grid.group(*grid.split_keys(np.add.outer(offsets, keys).ravel()))
        rows = np.zeros((len(targets), BLOCK), np.uint64)
        for part in Blocks(keys, self.rows).iter_chunks():
            for across, shift, amount in word_pieces:
                words = shift(part.rows, np.uint64(amount))
                for below, source, destination in column_pieces:
                    indices = np.searchsorted(targets, part.keys + across + below)
                    rows[indices, destination] |= words[:, source]
        return Blocks.from_unsorted(targets, rows)

    def mirrored_x(self) -> Blocks:
        """Return the cells with each moved from (x, y) to (-1 - x, y)."""
        columns, rows = grid.split_keys(self.keys)
        return Blocks.from_unsorted(grid.make_keys(-1 - columns, rows), reverse_bits(self.rows))

    def mirrored_y(self) -> Blocks:
        """Return the cells with each moved from (x, y) to (x, -1 - y)."""
        columns, rows = grid.split_keys(self.keys)
        return Blocks.from_unsorted(grid.make_keys(columns, -1 - rows), self.rows[:, ::-1].copy())

    def transposed(self) -> Blocks:
        """Return the cells with each moved from (x, y) to (y, x)."""
        columns, rows = grid.split_keys(self.keys)
        return Blocks.from_unsorted(grid.make_keys(rows, columns), transpose_blocks(self.rows))

    def cells(self) -> tuple[Ints, Ints]:
        """Return the x and the y of every live cell, block by block."""
        what = f"listing {self.population:,} cells"
        require_memory(self.population * _BYTES_PER_LISTED_CELL, what)
        xs = [np.empty(0, np.int64)]
        ys = [np.empty(0, np.int64)]
        for part in self.iter_chunks():
            block, row = np.nonzero(part.rows)
            word, bit = np.nonzero(unpack_bits(part.rows[block, row][:, None]))
            columns, rows = grid.split_keys(part.keys[block])
            xs.append((columns * BLOCK)[word] + bit)
            ys.append((rows * BLOCK + row)[word])
        return np.concatenate(xs), np.concatenate(ys)

    def count_by_square(self, side: int) -> tuple[Ints, Ints, Ints]:
        """Cut the plane into squares, and return the left x, top y and population of each.

        The squares are `side` cells wide, which is 1, 8 or 64. Empty squares are left out.
        """
        if side == 1:
            xs, ys = self.cells()
            return xs, ys, np.ones(len(xs), np.int64)
        columns, rows = grid.split_keys(self.keys)
        if side == BLOCK:
            return columns * BLOCK, rows * BLOCK, np.bitwise_count(self.rows).sum(1, np.int64)
        byte_counts = np.bitwise_count(np.ascontiguousarray(self.rows).view(np.uint8))
        # Eight counts in a word add up at once, since none passes 64.
        sums = byte_counts.view(np.uint64).reshape(-1, 8, 8).sum(2, np.uint64)
        populations = sums.view(np.uint8).ravel()
        # The bits of a square's index are its block, its row (three) and its column (three).
        live = np.flatnonzero(populations)
        block = live >> 6
        xs = columns[block] * BLOCK + (live & 0b000_111) * 8
        ys = rows[block] * BLOCK + (live & 0b111_000)
        return xs, ys, populations[live].astype(np.int64)

    def to_array(self, rect: Rect) -> NDArray[np.uint8]:
        """Return the cells of `rect` as a dense [y, x] array of 0 and 1."""
        what = f"an array of {rect.width:,} x {rect.height:,} cells"
        require_memory((rect.width + 2 * BLOCK) * rect.height, what)
        inside = self.clipped(rect)
        area = blocks_covering(rect)
        words = np.zeros((rect.height, area.width), np.uint64)
        for part in inside.iter_chunks():
            block, row = np.nonzero(part.rows)
            columns, rows = grid.split_keys(part.keys[block])
            words[rows * BLOCK + row - rect.y, columns - area.x] = part.rows[block, row]
        return unpack_bits(words)[:, rect.x & _BLOCK_MASK :][:, : rect.width]


def _reduce_blocks(parts: list[Blocks], operation: np.ufunc, memory: int | None) -> Blocks:
    """Fold the parts together with a bitwise operation. The result may hold empty blocks."""
    parts = [part for part in parts if part]
    if len(parts) < 2:
        return parts[0] if parts else Blocks.empty()
    keys, _ = grid.group(*grid.split_keys(np.concatenate([part.keys for part in parts])))
    require_block_memory(len(keys), "the pattern", memory)
    rows = np.zeros((len(keys), BLOCK), np.uint64)
    for part in parts:
        indices = np.searchsorted(keys, part.keys)
        so_far = rows[indices]
        rows[indices] = operation(so_far, part.rows, out=so_far)
    return Blocks(keys, rows)
