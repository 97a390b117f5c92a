"""What every pattern reader uses: the input file, the caller's options and a collector of cells.

A *word* is 64 cells of one row, as the bits of a uint64. A *block* is a square of 64 x 64 cells,
stored as 64 words. A *resolver* is a function that takes a rule file's name and returns its text,
or None.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from glife.core import Blocks, CapacityCheck, Footprint, Rule, grid
from glife.core import blocks as bits
from glife.core.blocks import BLOCK, Words, require_block_memory
from glife.core.grid import Ints, Keys
from glife.core.limits import accept_any_footprint, format_bytes, require_coordinates
from glife.core.rules.rule_file import RuleFileText, RuleResolver, file_stem
from glife.core.rules.rule_search import DEFAULT_RESOLVERS, first_found
from glife.system import InputError, WarningSink, log_warning

_WORDS_PER_BATCH = 2**18  # About how many words are made from runs of cells at a time.
# How many blocks, duplicates included, must be added before the distinct ones are counted again.
_MIN_BLOCKS_PER_RECOUNT = 2**16
_BLOCKS_PER_TILE = 4  # An engine's capacity is counted in tiles, which are 128 x 128 cells.


@dataclass(frozen=True)
class InputFile:
    """The bytes of a file that is being read."""

    data: bytes
    display_name: str  # What messages call the file, such as its path or "standard input".
    warn: WarningSink  # Called with a warning about anything that is lost or guessed.


@dataclass(frozen=True)
class ReadOptions:
    """The caller's options for reading a pattern file."""

    rule: Rule | str | None = None  # Replaces the file's rule, as if the file had said it.
    # The next four apply only to pictures (PNG, GIF and BMP).
    # The bounded grid's width and height in cells, or None for no limit. A larger picture is
    # refused, unless `scale` is set.
    size: tuple[int, int] | None = None
    # The brightness, from 0 to 1, between dark and light, or None to choose it from the picture.
    threshold: float | None = None
    invert: bool = False  # Swap live and dead.
    scale: bool = False  # Shrink the picture to fit `size`.
    memory: int | None = None  # The budget for the cells in bytes, or None for the default.
    # Called with the pattern's size before its cells are allocated. It raises CapacityError if the
    # engine could not hold them.
    capacity_check: CapacityCheck = accept_any_footprint
    warn: WarningSink = log_warning  # Is called with each warning as it arises.
    force: bool = False  # Accept a file that is cut short.
    # A lower limit than the usual 1 GiB on what a zip, a gzip file or a picture may unpack to.
    max_unpacked_bytes: int | None = None
    resolvers: tuple[RuleResolver, ...] = DEFAULT_RESOLVERS  # Tried in order.
    # Where the error for a missing rule file tells the user to put that file.
    place_for_rule_file: str = "in the working folder"
    # The rule string from a comment or caption such as `!Rule: B36/S23`, and that line's location
    # for messages, such as "a.cells, line 2". It applies if the file's format gives no rule.
    rule_from_comment: tuple[str, str] = ("", "")

    def __post_init__(self) -> None:
        level: object = self.threshold
        if level is not None and not (isinstance(level, Real) and 0 <= float(level) <= 1):
            raise InputError(f"a threshold is a brightness from 0 to 1, not {level!r}")

    def with_resolver(self, resolver: RuleResolver) -> "ReadOptions":
        """Return a copy that tries this resolver of rule files before the others."""
        return replace(self, resolvers=(resolver, *self.resolvers))

    def without_rule_file(self, rule_name: str) -> "ReadOptions":
        """Return a copy under which no rule file is found for the rule of this name."""

        def resolve_others(stem: str) -> RuleFileText | None:
            return None if stem == file_stem(rule_name) else first_found(self.resolvers, stem)

        return replace(self, resolvers=(resolve_others,))


DEFAULT_OPTIONS = ReadOptions()


def too_large_error(display_name: str, max_bytes: int | None = None) -> InputError:
    """Return the error for a file that is over `max_bytes`, or by default the usual size limit."""
    limit = format_bytes(max_bytes) if max_bytes else "1 GiB"
    return InputError(
        f"{display_name} is over the limit of {limit} for a pattern file after decompression"
    )


class CellCollector:
    """Gathers a file's live cells a piece at a time, within the memory budget.

    The cells are kept as words until `to_blocks`. One lone cell costs a whole block, so the blocks
    are counted, and checked against the budget, before any block is allocated.
    """

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        # A block's key is its position, packed in one number. Each piece is the keys of some
        # blocks, each word's row among those blocks' rows, and the words.
        self._pieces: list[tuple[Keys, NDArray[np.uint32], Words]] = []
        self._keys: Keys = np.empty(0, np.complex128)  # Sorted and distinct.
        self._unmerged_keys: list[Keys] = []
        self._unmerged_count = 0

    def add_words(self, columns: Ints, ys: Ints, words: Words) -> None:
        """Add words of cells, each of which starts at cell (64 * column, y)."""
        keys, block_indices = grid.group(columns, ys >> 6)
        self._require_capacity(len(keys))
        row_indices = (block_indices * BLOCK + (ys & 63)).astype(np.uint32)
        self._pieces.append((keys, row_indices, words))
        self._unmerged_keys.append(keys)
        self._unmerged_count += len(keys)
        if self._unmerged_count > max(_MIN_BLOCKS_PER_RECOUNT, len(self._keys) // 2):
            self._recount_blocks()

    def add_cells(self, xs: Ints, ys: Ints) -> None:
        """Add the live cells at these coordinates."""
        if not len(xs):
            return
        require_coordinates(int(xs.min()), int(xs.max()), int(ys.min()), int(ys.max()))
        columns = xs >> 6
        words = np.uint64(1) << (xs & 63).astype(np.uint64)
        # Neighbours in a row share a word, which is much less to hold.
        firsts = np.flatnonzero(np.append(True, np.diff(columns) | np.diff(ys)))
        self.add_words(columns[firsts], ys[firsts], np.bitwise_or.reduceat(words, firsts))

    def add_runs(self, xs: Ints, ys: Ints, lengths: Ints) -> None:
        """Add horizontal runs of live cells that come in reading order and do not overlap."""
        if not len(xs):
            return
        stops = xs + lengths
        word_counts = ((stops - 1) >> 6) - (xs >> 6) + 1
        # A band of 64 rows has at least the blocks of its longest run.
        band_starts = np.flatnonzero(np.diff(ys >> 6, prepend=(ys[0] >> 6) - 1))
        self._require_capacity(int(np.maximum.reduceat(word_counts, band_starts).sum()))
        self._require_capacity(int(lengths.sum()) // BLOCK**2)
        batch_starts = np.flatnonzero(np.diff(np.cumsum(word_counts) // _WORDS_PER_BATCH)) + 1
        for first, last in pairwise([0, *batch_starts, len(xs)]):
            run, word_in_run = grid.enumerate_groups(word_counts[first:last])
            run += first
            columns = (xs[run] >> 6) + word_in_run
            words = bits.bit_range_mask(xs[run] - columns * BLOCK, stops[run] - columns * BLOCK)
            self.add_words(columns, ys[run], words)

    def to_blocks(self) -> Blocks:
        """Return all the cells as blocks. The collector cannot be used afterwards."""
        self._recount_blocks()
        columns, block_rows = grid.split_keys(self._keys)
        tiles, _ = grid.group(columns >> 1, block_rows >> 1)
        self._options.capacity_check(Footprint(len(tiles), cells=len(self._keys)))
        rows = np.zeros((len(self._keys), BLOCK), np.uint64)
        while self._pieces:
            keys, row_indices, words = self._pieces.pop()
            starts = np.searchsorted(self._keys, keys) * BLOCK
            np.bitwise_or.at(rows.reshape(-1), starts[row_indices >> 6] + (row_indices & 63), words)
        blocks = Blocks.from_unsorted(self._keys, rows)
        if box := blocks.bounds:
            require_coordinates(box.x, box.y, box.right - 1, box.bottom - 1)
        return blocks

    def _recount_blocks(self) -> None:
        """Count the distinct blocks that the cells occupy so far, and refuse too many."""
        keys = np.concatenate([self._keys, *self._unmerged_keys])
        self._keys, _ = grid.group(*grid.split_keys(keys))
        self._unmerged_keys = []
        self._unmerged_count = 0
        self._require_capacity(len(self._keys))

    def _require_capacity(self, block_count: int) -> None:
        """Raise an error if this many blocks exceed the memory budget or the engine's capacity."""
        require_block_memory(block_count, "the pattern", self._options.memory)
        self._options.capacity_check(Footprint(block_count // _BLOCKS_PER_TILE, cells=block_count))
