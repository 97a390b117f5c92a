"""Decoding run-length data such as `bo$2bo$3o`, which RLE, MCell and dblife files share.

An *item* is an optional count and a symbol, such as `2b`. Data with more than two states is decoded
one *bit plane* (one bit of every cell's state) at a time, each plane as two-state data. The result
is `Blocks`, glife's sparse bitmap of cells, or `ExpandedCells`, which is one such bitmap a plane.
"""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from glife.core import Blocks, ExpandedCells, from_planes, grid
from glife.core.blocks import BLOCK
from glife.core.grid import Ints, Mask
from glife.core.limits import MAX_COORDINATE
from glife.formats.base import CellCollector, ReadOptions
from glife.formats.text import WHITESPACE, Text
from glife.system import InputError

DIGITS = b"0123456789"
STATE_LETTERS = b"ABCDEFGHIJKLMNOPQRSTUVWX"  # States 1 to 24.
RLE_STATE_PREFIXES = b"pqrstuvwxy"  # The prefixes of states above 24: `pA` is 25, `qA` is 49.

_CHUNK_BYTES = 2**17  # About how much of the data is parsed at a time.
_MAX_COUNT_DIGITS = 16
_MAX_SIDE = 2 * MAX_COORDINATE + 1  # The greatest width or height of a pattern, in cells.
# The limit on the sum of a chunk's counts, which must fit in an int64.
_MAX_CELLS_PER_CHUNK = 2.0**62
# Where items average fewer cells than this, it is faster to expand them into a bitmap
# than to add each run separately.
_MAX_CELLS_PER_ITEM_FOR_BITMAP = 24

_ITEM_END = re.compile(rb"[bo$]")  # The symbol that ends an item.
_HUGE_COUNT = re.compile(rb"[0-9]{12}")  # A count of 12 digits or more.

SymbolStates = dict[bytes, int]  # The state that each symbol, such as `B` or `pA`, stands for.


def find_state_symbols(data: bytes, prefixes: bytes) -> SymbolStates:
    """Return each multistate symbol that occurs in the data, with its state.

    `prefixes` are the letters that may come before `A` to `X`. The first adds 24 to the state, the
    second adds 48, and so on.
    """
    letters = {bytes([code]): state for state, code in enumerate(STATE_LETTERS, 1) if code in data}
    pairs = {}
    for number, prefix in enumerate(prefixes, 1):
        if prefix not in data:
            continue
        for letter, state in letters.items():
            pair = bytes([prefix]) + letter
            if pair in data:
                pairs[pair] = number * len(STATE_LETTERS) + state
    return pairs | letters


def drop_history_states(symbols: SymbolStates) -> SymbolStates:
    """Map the states of a History or Super rule to two: odd states are alive, even ones dead."""
    return {symbol: state & 1 for symbol, state in symbols.items()} | {b"A": 1}


def extract_bit_plane(data: bytes, symbols: SymbolStates, bit: int) -> bytes:
    """Return two-state data, with `o` for the states that have this bit and `b` for the rest."""
    if bit:
        data = data.replace(b"o", b"b")
    letters = {symbol: state for symbol, state in symbols.items() if len(symbol) == 1} | {b".": 0}
    for pair in symbols.keys() - letters.keys():
        data = data.replace(pair, b"o" if symbols[pair] >> bit & 1 else b"b")
    replacements = bytes(b"bo"[state >> bit & 1] for state in letters.values())
    return data.translate(bytes.maketrans(b"".join(letters), replacements))


def decode_states(
    data: bytes, symbols: SymbolStates, x: int, y: int, source: Text, options: ReadOptions
) -> ExpandedCells:
    """Decode multistate data, made of counts, `b`, `o`, `.`, `$` and `symbols`, from (x, y).

    `source` is the text that the data came from, for messages.
    """
    if not symbols and b"." not in data:
        return decode_runs(data, x, y, source, options)
    plane_count = max(symbols.values(), default=1).bit_length()
    return from_planes(
        decode_runs(extract_bit_plane(data, symbols, bit), x, y, source, options)
        for bit in range(plane_count)
    )


def decode_runs(data: bytes, x: int, y: int, source: Text, options: ReadOptions) -> Blocks:
    """Decode data that holds only digits, `b`, `o` and `$`, and starts at (x, y).

    `source` is the text that the data came from, for messages.
    """
    decoder = RunDecoder(x, y, source, options)
    decoder.decode(data)
    return decoder.to_blocks()


class RunDecoder:
    """An incremental decoder of two-state data, whose first item starts at the cell (x, y).

    Its *cursor* is the cell at which the next item starts. `source` is the text that the data came
    from, for messages.
    """

    def __init__(self, x: int, y: int, source: Text, options: ReadOptions) -> None:
        self._left = x
        self._top = y
        self._cursor_x = x  # Where the next item starts.
        self._cursor_y = y
        self._source = source
        self._options = options
        self._collector = CellCollector(options)

    def decode(self, data: bytes) -> None:
        """Decode the next piece of the data, which must end with a whole item."""
        for chunk in _iter_chunks(data):
            counts, symbols = _parse_items(chunk, self._source)
            if counts.sum(dtype=np.float64) > _MAX_CELLS_PER_CHUNK:
                raise _out_of_range_error(self._source)
            if len(counts):
                self._add_items(counts, symbols)
            if max(self._cursor_x - self._left, self._cursor_y - self._top) > _MAX_SIDE:
                raise _out_of_range_error(self._source)

    def empty_copy(self) -> "RunDecoder":
        """Return a decoder with the same cursor as this one, but with no live cells."""
        copy = RunDecoder(self._left, self._top, self._source, self._options)
        copy._cursor_x = self._cursor_x
        copy._cursor_y = self._cursor_y
        return copy

    def to_blocks(self) -> Blocks:
        """Return all the cells. The decoder cannot be used afterwards."""
        return self._collector.to_blocks()

    def _add_items(self, counts: Ints, symbols: NDArray[np.uint8]) -> None:
        """Collect the items' live cells, and move the cursor past them."""
        row_ends = np.flatnonzero(symbols == ord("$"))
        row_ys = self._cursor_y + np.concatenate([[0], np.cumsum(counts[row_ends])])
        row_xs = np.full(len(row_ys), self._left)
        row_xs[0] = self._cursor_x
        # Each row gets a first item of its own, of no length as yet: its `$`, or a new one.
        counts = np.concatenate([[0], counts])
        is_alive = np.concatenate([[False], symbols == ord("o")])
        first_items = np.concatenate([[0], row_ends + 1])
        counts[first_items] = 0
        widths = np.add.reduceat(counts, first_items)
        self._cursor_x = int(row_xs[-1] + widths[-1])
        self._cursor_y = int(row_ys[-1])
        if widths.sum() < _MAX_CELLS_PER_ITEM_FOR_BITMAP * len(counts):
            self._add_rows_as_bitmap(counts, is_alive, first_items, row_xs, row_ys, widths)
            return
        live_items = np.flatnonzero(is_alive)
        rows = np.searchsorted(first_items, live_items) - 1
        cells_passed = np.cumsum(counts)
        starts = row_xs[rows] + cells_passed[live_items - 1] - cells_passed[first_items][rows]
        self._collector.add_runs(starts, row_ys[rows], counts[live_items])

    def _add_rows_as_bitmap(
        self,
        counts: Ints,
        is_alive: Mask,
        first_items: Ints,
        row_xs: Ints,
        row_ys: Ints,
        widths: Ints,
    ) -> None:
        """Collect the live cells of short items by expanding them into a bitmap of 64-cell words.

        `counts` and `is_alive` have an entry for each item. The other arrays have one for each row:
        the index of the row's first item, the x and y of its first cell, and its width in cells.
        """
        indents = row_xs & 63
        word_counts = (indents + widths + 63) >> 6
        padding = word_counts * BLOCK - indents - widths
        counts[first_items] = indents + np.concatenate([[0], padding[:-1]])
        words = np.zeros(word_counts.sum(), np.uint64)
        packed = np.packbits(np.repeat(is_alive, counts), bitorder="little")
        words.view(np.uint8)[: len(packed)] = packed
        rows, word_in_row = grid.enumerate_groups(word_counts)
        live = np.flatnonzero(words)
        rows = rows[live]
        columns = (row_xs >> 6)[rows] + word_in_row[live]
        self._collector.add_words(columns, row_ys[rows], words[live])


def _iter_chunks(data: bytes) -> Iterator[NDArray[np.uint8]]:
    """Yield the data's bytes in chunks of whole items."""
    codes = np.frombuffer(data, np.uint8)
    start = 0
    while start < len(data):
        end = _ITEM_END.search(data, start + _CHUNK_BYTES)
        stop = end.end() if end else len(data)
        yield codes[start:stop]
        start = stop


def _parse_items(codes: NDArray[np.uint8], source: Text) -> tuple[Ints, NDArray[np.uint8]]:
    """Return the count and the symbol of each item in `codes`, which are a chunk's bytes."""
    if len(codes) > _CHUNK_BYTES + _MAX_COUNT_DIGITS + 1:  # Only an overlong count does that.
        raise _out_of_range_error(source)
    digits = codes - np.uint8(ord("0"))
    is_digit = digits < 10
    symbol_offsets = np.flatnonzero(~is_digit)
    digit_before = np.concatenate([np.zeros(1, np.uint8), digits * is_digit])
    counts = digit_before.take(symbol_offsets).astype(np.int64)
    # Most counts have one digit at most. Each pass adds one more to those that are longer.
    long_offsets = np.flatnonzero(is_digit[:-2] & is_digit[1:-1] & ~is_digit[2:]) + 2
    long_items = np.searchsorted(symbol_offsets, long_offsets)
    for power in range(1, _MAX_COUNT_DIGITS + 1):
        has_more = (long_offsets > power) & is_digit[np.maximum(long_offsets - power - 1, 0)]
        long_offsets = long_offsets[has_more]
        long_items = long_items[has_more]
        if not len(long_items):
            np.maximum(counts, 1, out=counts)  # No count means 1, and Golly reads 0 as 1 too.
            return counts, codes.take(symbol_offsets)
        counts[long_items] += digit_before[long_offsets - power].astype(np.int64) * 10**power
    raise _out_of_range_error(source)


def _out_of_range_error(source: Text) -> InputError:
    """Return an error that points at the first huge count, or else at the start of the data."""
    huge_count = _HUGE_COUNT.search(source.data)
    offset = huge_count.start() if huge_count else source.find_byte_not_in(WHITESPACE) or 0
    return source.error_at(
        offset, "a count puts cells past the limit of 2^50 (about 1.1e15) from the origin"
    )
