"""Decoding run-length data such as `bo$2bo$3o`, which RLE and MCell files share."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from glife.core import Blocks, Packed, grid, layered
from glife.core.blocks import BLOCK
from glife.core.grid import Ints, Mask
from glife.core.limits import MAX_COORDINATE
from glife.formats.base import Collector, ReadOptions
from glife.formats.text import Text
from glife.system import InputError

DIGITS = b"0123456789"
STATE_LETTERS = b"ABCDEFGHIJKLMNOPQRSTUVWX"

_CHUNK = 2**17
_MOST_DIGITS = 16
_SPAN = 2 * MAX_COORDINATE + 1
_MOST_CELLS = 2.0**62  # In a chunk's counts, which are added up as int64.
_DENSE = 24  # Cells an item, below which spelling out every cell beats handling every run.
_ITEM_END = re.compile(rb"[bo$]")


@dataclass
class _Cursor:
    x: int
    y: int


def states_in(data: bytes, prefixes: bytes) -> dict[bytes, int]:
    """The symbols for states that the data has. A prefix adds a multiple of 24."""
    letters = {bytes([code]): state for state, code in enumerate(STATE_LETTERS, 1) if code in data}
    pairs = {
        bytes([prefix]) + letter: 24 * rank + state
        for rank, prefix in enumerate(prefixes, 1)
        if prefix in data
        for letter, state in letters.items()
    }
    return {pair: state for pair, state in pairs.items() if pair in data} | letters


def plane_of(data: bytes, symbols: dict[bytes, int], bit: int) -> bytes:
    """The data with `o` for the states that have this bit, and `b` for the other symbols."""
    if bit:
        data = data.replace(b"o", b"b")
    letters = {symbol: state for symbol, state in symbols.items() if len(symbol) == 1} | {b".": 0}
    for pair in symbols.keys() - letters.keys():
        data = data.replace(pair, b"o" if symbols[pair] >> bit & 1 else b"b")
    marks = bytes(b"bo"[state >> bit & 1] for state in letters.values())
    return data.translate(bytes.maketrans(b"".join(letters), marks))


def decode_states(
    data: bytes, symbols: dict[bytes, int], x: int, y: int, source: Text, options: ReadOptions
) -> Packed:
    """As `decode_runs`, for data that has these symbols too."""
    if not symbols and b"." not in data:
        return decode_runs(data, x, y, source, options)
    count = max(symbols.values(), default=1).bit_length()
    return layered(
        decode_runs(plane_of(data, symbols, bit), x, y, source, options) for bit in range(count)
    )


def decode_runs(data: bytes, x: int, y: int, source: Text, options: ReadOptions) -> Blocks:
    """The cells of data that holds only digits, `b`, `o` and `$`, and starts at (x, y).

    `source` is the text that the data came from, for messages.
    """
    decoder = RunDecoder(x, y, source, options)
    decoder.decode(data)
    return decoder.blocks()


class RunDecoder:
    """Decodes data as `decode_runs` does, but in pieces, each of which ends with a whole item."""

    def __init__(self, x: int, y: int, source: Text, options: ReadOptions) -> None:
        self._left, self._top, self._source, self._options = x, y, source, options
        self._cells, self._cursor = Collector(options), _Cursor(x, y)

    def decode(self, data: bytes) -> None:
        cursor = self._cursor
        for chunk in _chunks(data):
            counts, symbols = _items(chunk, self._source)
            if counts.sum(dtype=np.float64) > _MOST_CELLS:
                raise _too_far(self._source)
            if len(counts):
                _draw(counts, symbols, self._left, cursor, self._cells)
            if max(cursor.x - self._left, cursor.y - self._top) > _SPAN:
                raise _too_far(self._source)

    def empty_copy(self) -> "RunDecoder":
        """A decoder that has come as far as this one, and has met no live cell."""
        copy = RunDecoder(self._left, self._top, self._source, self._options)
        copy._cursor = replace(self._cursor)
        return copy

    def blocks(self) -> Blocks:
        return self._cells.blocks()


def _too_far(source: Text) -> InputError:
    count = re.search(rb"[0-9]{12}", source.data) or re.search(rb"\S", source.data)
    return source.error(
        count.start() if count else 0,
        "a count puts cells past the limit of 2^50 (about 1.1e15) from the origin",
    )


def _chunks(data: bytes) -> Iterator[NDArray[np.uint8]]:
    codes, start = np.frombuffer(data, np.uint8), 0
    while start < len(data):
        end = _ITEM_END.search(data, start + _CHUNK)
        stop = end.end() if end else len(data)
        yield codes[start:stop]
        start = stop


def _items(codes: NDArray[np.uint8], source: Text) -> tuple[Ints, NDArray[np.uint8]]:
    """Each item's count and symbol."""
    if len(codes) > _CHUNK + _MOST_DIGITS + 1:  # Only a count that is too long does that.
        raise _too_far(source)
    digits = codes - np.uint8(ord("0"))
    is_digit = digits < 10
    ends = np.flatnonzero(~is_digit)
    # Shifted by one, so that [end] is the character before the symbol.
    before = np.concatenate([np.zeros(1, np.uint8), digits * is_digit])
    counts = before.take(ends).astype(np.int64)
    long_ends = np.flatnonzero(is_digit[:-2] & is_digit[1:-1] & ~is_digit[2:]) + 2
    items = np.searchsorted(ends, long_ends)
    for power in range(1, _MOST_DIGITS + 1):
        going_on = (long_ends > power) & is_digit[np.maximum(long_ends - power - 1, 0)]
        long_ends, items = long_ends[going_on], items[going_on]
        if not len(items):
            return np.maximum(counts, 1, out=counts), codes.take(ends)  # Golly reads 0 as 1.
        counts[items] += before[long_ends - power].astype(np.int64) * 10**power
    raise _too_far(source)


def _draw(
    counts: Ints, symbols: NDArray[np.uint8], left: int, cursor: _Cursor, cells: Collector
) -> None:
    """Add the items' live cells, and move the cursor past them."""
    breaks, alive = np.flatnonzero(symbols == ord("$")), symbols == ord("o")
    ys = cursor.y + np.concatenate([[0], np.cumsum(counts[breaks])])
    xs = np.full(len(ys), left)
    xs[0] = cursor.x
    # Each row gets a first item of its own, of no length as yet: its `$`, or a new one.
    counts, alive = np.concatenate([[0], counts]), np.concatenate([[False], alive])
    firsts = np.concatenate([[0], breaks + 1])
    counts[firsts] = 0
    widths = np.add.reduceat(counts, firsts)
    cursor.x, cursor.y = int(xs[-1] + widths[-1]), int(ys[-1])
    if widths.sum() < _DENSE * len(counts):
        _draw_dense(counts, alive, firsts, xs, ys, widths, cells)
    else:
        live = np.flatnonzero(alive)
        rows, passed = np.searchsorted(firsts, live) - 1, np.cumsum(counts)
        starts = xs[rows] + passed[live - 1] - passed[firsts][rows]
        cells.add_runs(starts, ys[rows], counts[live])


def _draw_dense(
    counts: Ints, alive: Mask, firsts: Ints, xs: Ints, ys: Ints, widths: Ints, cells: Collector
) -> None:
    """Lay the rows end to end on one tape of bits, padded so that each has its own words."""
    indents = xs & 63
    sizes = (indents + widths + 63) >> 6
    padding = sizes * BLOCK - indents - widths
    counts[firsts] = indents + np.concatenate([[0], padding[:-1]])
    tape = np.zeros(sizes.sum(), np.uint64)
    packed = np.packbits(np.repeat(alive, counts), bitorder="little")
    tape.view(np.uint8)[: len(packed)] = packed
    rows, ranks = grid.expand(sizes)
    live = np.flatnonzero(tape)
    rows = rows[live]
    cells.add_words((xs >> 6)[rows] + ranks[live], ys[rows], tape[live])
