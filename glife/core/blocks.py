"""Live cells, sparse and packed: the form that every other kind of Cells can be spelled out in.

The plane is cut into blocks of 64 x 64 cells, aligned to the origin. A block is 64 words, one a
row. Only blocks with a live cell are kept, sorted by key, so equal cells have equal arrays.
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
from glife.core.rect import Rect, spanning

# Tricks on arrays of 64-bit words. Bit 0 of a word is its leftmost cell.

Words = NDArray[np.uint64]

_LOW_BITS = np.array([2**count - 1 for count in range(65)], np.uint64)
_REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)


def span(start: ArrayLike, stop: ArrayLike) -> Words:
    """Words with the bits from `start` up to `stop` set. Either may lie outside the word."""
    words: Words = _LOW_BITS[np.clip(stop, 0, 64)] & ~_LOW_BITS[np.clip(start, 0, 64)]
    return words


def lowest_bit(words: Words) -> Ints:
    return np.bitwise_count(~words & (words - np.uint64(1))).astype(np.int64)


def highest_bit(words: Words) -> Ints:
    return 63 - lowest_bit(mirrored(words))


def mirrored(words: Words) -> Words:
    return _REVERSED_BYTES[np.ascontiguousarray(words).view(np.uint8)].view(np.uint64).byteswap()


def transposed(squares: Words) -> Words:
    """Each [64] square of bits flipped about its diagonal, by swapping ever smaller quarters."""
    result = squares.copy()
    for size in (32, 16, 8, 4, 2, 1):
        halves = result.reshape(len(result), 32 // size, 2, size)
        upper, lower = halves[:, :, 0], halves[:, :, 1]
        left_bits = np.uint64((2**64 - 1) // (2**size + 1))
        swap = ((upper >> np.uint64(size)) ^ lower) & left_bits
        lower ^= swap
        upper ^= swap << np.uint64(size)
    return result


def unpacked(words: Words) -> NDArray[np.uint8]:
    """A byte for each bit: the last axis becomes 64 times as long."""
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1, bitorder="little")


BLOCK = 64
BLOCK_BYTES = BLOCK * 8
_CHUNK = 2**14  # Blocks at a time, where a temporary of the whole would double the memory.


def require_blocks(count: int, what: str, memory: int | None = None) -> None:
    """Refuse cells that no engine could run, since running takes two copies of each block."""
    require_memory(2 * count * BLOCK_BYTES, what, memory)


def blocks_over(rect: Rect) -> Rect:
    """The blocks that `rect` touches, in block coordinates."""
    return spanning(rect.x >> 6, rect.y >> 6, (rect.right - 1) >> 6, (rect.bottom - 1) >> 6)


def keys_over(rect: Rect) -> Keys:
    """The sorted keys of every block that `rect` touches."""
    area = blocks_over(rect)
    columns, rows = np.arange(area.x, area.right), np.arange(area.y, area.bottom)
    return grid.make_keys(columns, rows[:, None]).ravel()


def rect_mask(keys: Keys, rect: Rect) -> Words:
    """For each key, the block whose live cells are those inside `rect`."""
    columns, rows = grid.split_keys(keys)
    across = span(rect.x - columns * BLOCK, rect.right - columns * BLOCK)
    down = span(rect.y - rows * BLOCK, rect.bottom - rows * BLOCK)
    return across[:, None] * unpacked(down[:, None])


def clip_in_place(keys: Keys, rows: Words, rect: Rect) -> None:
    """Kill the cells outside `rect`, touching only the blocks that are not well inside it."""
    area, (x, y) = blocks_over(rect), grid.split_keys(keys)
    rim = (x <= area.x) | (x >= area.right - 1) | (y <= area.y) | (y >= area.bottom - 1)
    rows[rim] &= rect_mask(keys[rim], rect)


@dataclass(frozen=True, eq=False)
class Blocks:
    """An immutable set of live cells."""

    keys: Keys
    rows: Words  # [block, row]

    @staticmethod
    def empty() -> Blocks:
        return Blocks(np.empty(0, np.complex128), np.empty((0, BLOCK), np.uint64))

    @staticmethod
    def of(keys: Keys, rows: Words) -> Blocks:
        """From distinct keys in any order. Blocks may be empty."""
        kept = np.flatnonzero(np.bitwise_or.reduce(rows, axis=1))
        kept = kept[np.argsort(keys[kept], kind="stable")]
        if len(kept) == len(keys) and (kept[1:] > kept[:-1]).all():
            return Blocks(keys, rows)
        return Blocks(keys[kept], rows[kept])

    @staticmethod
    def from_words(columns: Ints, ys: Ints, words: Words, memory: int | None = None) -> Blocks:
        """The union of words, each at cell (64 * column, y)."""
        keys, places = grid.group(columns, ys >> 6)
        require_blocks(len(keys), "the pattern", memory)
        rows = np.zeros((len(keys), BLOCK), np.uint64)
        np.bitwise_or.at(rows.reshape(-1), places * BLOCK + (ys & 63), words)
        return Blocks.of(keys, rows)

    @staticmethod
    def from_cells(xs: Ints, ys: Ints, memory: int | None = None) -> Blocks:
        """From the coordinates of live cells, in any order, repeats allowed."""
        if len(xs):
            require_coordinates(int(xs.min()), int(xs.max()), int(ys.min()), int(ys.max()))
        return Blocks.from_words(xs >> 6, ys, np.uint64(1) << (xs & 63).astype(np.uint64), memory)

    @staticmethod
    def from_runs(xs: Ints, ys: Ints, lengths: Ints, memory: int | None = None) -> Blocks:
        """From horizontal runs of at least one live cell, which may overlap."""
        if not len(xs):
            return Blocks.empty()
        stops = xs + lengths
        require_coordinates(int(xs.min()), int(stops.max()) - 1, int(ys.min()), int(ys.max()))
        counts = ((stops - 1) >> 6) - (xs >> 6) + 1
        words = int(counts.sum(dtype=np.float64))
        require_blocks(max(int(counts.max()), words // 8), "the pattern", memory)
        run, rank = grid.expand(counts)
        columns = (xs[run] >> 6) + rank
        spans = span(xs[run] - columns * BLOCK, stops[run] - columns * BLOCK)
        return Blocks.from_words(columns, ys[run], spans, memory)

    @staticmethod
    def from_array(cells: NDArray[Any], x: int = 0, y: int = 0) -> Blocks:
        """From a dense [y, x] array whose top-left cell is (x, y). Nonzero is alive."""
        height, width = cells.shape
        if not cells.size:
            return Blocks.empty()
        rect = Rect(x, y, width, height)
        require_coordinates(x, y, rect.right - 1, rect.bottom - 1)
        area = blocks_over(rect)
        require_blocks(area.width * area.height, "the array")
        rows = np.empty((area.height, area.width, BLOCK), np.uint64)
        bands = max(1, _CHUNK // 8 // area.width)
        for first in range(0, area.height, bands):
            count = min(bands, area.height - first)
            top = first * BLOCK - (y & 63)
            part = cells[max(top, 0) : top + count * BLOCK]
            padded = np.zeros((count * BLOCK, area.width * BLOCK), bool)
            padded[max(-top, 0) :, x & 63 :][: len(part), :width] = part
            words = np.packbits(padded, axis=1, bitorder="little").view(np.uint64)
            rows[first : first + count] = words.reshape(count, BLOCK, -1).transpose(0, 2, 1)
        return Blocks.of(keys_over(rect), rows.reshape(-1, BLOCK))

    @staticmethod
    def filled(rect: Rect) -> Blocks:
        area = blocks_over(rect)
        require_blocks(area.width * area.height, f"filling {rect.width:,} x {rect.height:,} cells")
        keys = keys_over(rect)
        return Blocks(keys, rect_mask(keys, rect))

    @staticmethod
    def union(parts: list[Blocks], memory: int | None = None) -> Blocks:
        return _combined(parts, np.bitwise_or, memory)

    @staticmethod
    def toggled(parts: list[Blocks]) -> Blocks:
        """The cells that are in an odd number of the parts."""
        if len(parts) == 1:  # Every edit comes this way, and may be a giant one.
            return parts[0]
        combined = _combined(parts, np.bitwise_xor, sys.maxsize)
        return Blocks.of(combined.keys, combined.rows)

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
    def highest(self) -> int:
        return int(bool(self))

    @property
    def nbytes(self) -> int:
        return self.keys.nbytes + self.rows.nbytes

    @property
    def footprint(self) -> Footprint:
        return Footprint(len(self) // 4, cells=len(self))

    def detached(self) -> Blocks:
        return self

    def blocks(self) -> Blocks:
        return self

    def planes(self) -> tuple[Blocks, ...]:
        return (self,)

    def chunks(self, size: int = _CHUNK) -> Iterator[Blocks]:
        for start in range(0, len(self), size):
            yield Blocks(self.keys[start : start + size], self.rows[start : start + size])

    @cached_property
    def population(self) -> int:
        return sum(int(np.bitwise_count(part.rows).sum()) for part in self.chunks())

    @cached_property
    def bounds(self) -> Rect | None:
        if not self:
            return None
        columns, rows = grid.split_keys(self.keys)
        left, right, top, bottom = map(int, (columns.min(), columns.max(), rows[0], rows[-1]))
        leftmost = int(np.bitwise_or.reduce(self.rows[columns == left], axis=None))
        rightmost = int(np.bitwise_or.reduce(self.rows[columns == right], axis=None))
        return spanning(
            left * BLOCK + (leftmost & -leftmost).bit_length() - 1,
            top * BLOCK + int(np.flatnonzero(self.rows[rows == top].any(axis=0))[0]),
            right * BLOCK + rightmost.bit_length() - 1,
            bottom * BLOCK + int(np.flatnonzero(self.rows[rows == bottom].any(axis=0))[-1]),
        )

    def rows_at(self, keys: Keys) -> Words:
        """The blocks at these keys, empty where there is none."""
        places, found = grid.find(self.keys, keys)
        rows = np.zeros((len(keys), BLOCK), np.uint64)
        rows[found] = self.rows[places[found]]
        return rows

    def __or__(self, other: Blocks) -> Blocks:
        return Blocks.union([self, other])

    def __and__(self, other: Blocks) -> Blocks:
        few, many = sorted((self, other), key=len)
        return Blocks.of(few.keys, few.rows & many.rows_at(few.keys))

    def __sub__(self, other: Blocks) -> Blocks:
        return Blocks.of(self.keys, self.rows & ~other.rows_at(self.keys))

    def __xor__(self, other: Blocks) -> Blocks:
        return Blocks.toggled([self, other])

    def clipped(self, rect: Rect) -> Blocks:
        if self.bounds is None or rect.contains(self.bounds):
            return self
        area = blocks_over(rect)
        near = grid.within(self.keys, area.x, area.y, area.right - 1, area.bottom - 1)
        keys, rows = self.keys[near], self.rows[near]
        clip_in_place(keys, rows, rect)
        return Blocks.of(keys, rows)

    def moved(self, dx: int, dy: int) -> Blocks:
        if self.bounds is None or not (dx or dy):
            return self
        target = self.bounds.moved(dx, dy)
        require_coordinates(target.x, target.y, target.right - 1, target.bottom - 1)
        keys, right, down = self.keys + complex(dy >> 6, dx >> 6), dx & 63, dy & 63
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
        for part in Blocks(keys, self.rows).chunks():
            for across, shift, amount in word_pieces:
                words = shift(part.rows, np.uint64(amount))
                for below, source, destination in column_pieces:
                    places = np.searchsorted(targets, part.keys + across + below)
                    rows[places, destination] |= words[:, source]
        return Blocks.of(targets, rows)

    def mirrored_x(self) -> Blocks:
        columns, rows = grid.split_keys(self.keys)
        return Blocks.of(grid.make_keys(-1 - columns, rows), mirrored(self.rows))

    def mirrored_y(self) -> Blocks:
        columns, rows = grid.split_keys(self.keys)
        return Blocks.of(grid.make_keys(columns, -1 - rows), self.rows[:, ::-1].copy())

    def transposed(self) -> Blocks:
        columns, rows = grid.split_keys(self.keys)
        return Blocks.of(grid.make_keys(rows, columns), transposed(self.rows))

    def cells(self) -> tuple[Ints, Ints]:
        """The x and the y of every live cell, block by block."""
        require_memory(self.population * 48, f"listing {self.population:,} cells")
        xs, ys = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for part in self.chunks():
            block, row = np.nonzero(part.rows)
            word, bit = np.nonzero(unpacked(part.rows[block, row][:, None]))
            columns, rows = grid.split_keys(part.keys[block])
            xs.append((columns * BLOCK)[word] + bit)
            ys.append((rows * BLOCK + row)[word])
        return np.concatenate(xs), np.concatenate(ys)

    def counts(self, side: int) -> tuple[Ints, Ints, Ints]:
        """The corner and the population of each occupied square of 1, 8 or 64 cells a side."""
        if side == 1:
            xs, ys = self.cells()
            return xs, ys, np.ones(len(xs), np.int64)
        columns, rows = grid.split_keys(self.keys)
        if side == BLOCK:
            return columns * BLOCK, rows * BLOCK, np.bitwise_count(self.rows).sum(1, np.int64)
        octets = np.bitwise_count(np.ascontiguousarray(self.rows).view(np.uint8))
        # Eight counts in a word add up at once, since none passes 64.
        counts = octets.view(np.uint64).reshape(-1, 8, 8).sum(2, np.uint64).view(np.uint8).ravel()
        live = np.flatnonzero(counts)
        xs, ys = columns[live >> 6] * BLOCK + (live & 7) * 8, rows[live >> 6] * BLOCK + (live & 56)
        return xs, ys, counts[live].astype(np.int64)

    def to_array(self, rect: Rect) -> NDArray[np.uint8]:
        """The cells of `rect` as a dense [y, x] array of 0 and 1."""
        what = f"an array of {rect.width:,} x {rect.height:,} cells"
        require_memory((rect.width + 2 * BLOCK) * rect.height, what)
        inside = self.clipped(rect)
        area = blocks_over(rect)
        words = np.zeros((rect.height, area.width), np.uint64)
        for part in inside.chunks():
            block, row = np.nonzero(part.rows)
            columns, rows = grid.split_keys(part.keys[block])
            words[rows * BLOCK + row - rect.y, columns - area.x] = part.rows[block, row]
        return unpacked(words)[:, rect.x & 63 :][:, : rect.width]


def _combined(parts: list[Blocks], operation: np.ufunc, memory: int | None) -> Blocks:
    parts = [part for part in parts if part]
    if len(parts) < 2:
        return parts[0] if parts else Blocks.empty()
    keys, _ = grid.group(*grid.split_keys(np.concatenate([part.keys for part in parts])))
    require_blocks(len(keys), "the pattern", memory)
    rows = np.zeros((len(keys), BLOCK), np.uint64)
    for part in parts:
        places = np.searchsorted(keys, part.keys)
        so_far = rows[places]
        rows[places] = operation(so_far, part.rows, out=so_far)
    return Blocks(keys, rows)
