"""What every reader works with: the input file, the caller's options and a collector of cells."""

from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from glife.core import Blocks, CapacityCheck, Footprint, Rule, grid
from glife.core import blocks as bits
from glife.core.blocks import BLOCK, Words, require_block_memory
from glife.core.grid import Ints, Keys
from glife.core.limits import require_coordinates, unlimited_capacity
from glife.core.rules.rule_file import RuleFileText, RuleResolver, resolve_user_rule
from glife.system import InputError, WarningSink, log_warning

_WORDS_PER_BATCH = 2**18
_MIN_KEYS_PER_MERGE = 2**16
_BLOCKS_PER_TILE = 4


@dataclass(frozen=True)
class InputFile:
    """The bytes of a file that is being read."""

    data: bytes
    where: str  # What messages call the file.
    warn: WarningSink  # Is called with a note of whatever is lost or guessed.


@dataclass(frozen=True)
class ReadOptions:
    """What the caller may ask of a reader."""

    rule: Rule | str | None = None  # Replaces the file's rule, as if the file had said it.
    # The next four are for pictures.
    size: tuple[int, int] | None = None  # A larger picture is refused, unless `scale` is set.
    threshold: float | None = None  # The brightness, from 0 to 1, between dark and light.
    invert: bool = False  # Swap live and dead.
    scale: bool = False  # Shrink the picture to fit `size`.
    memory: int | None = None  # The budget for the cells, in bytes.
    capacity_check: CapacityCheck = (
        unlimited_capacity  # Checks the engine's capacity before the cells are made.
    )
    warn: WarningSink = log_warning  # Is called with each warning as it arises.
    force: bool = False  # Accept a file that is cut short.
    resolvers: tuple[RuleResolver, ...] = (
        resolve_user_rule,
    )  # The resolvers of rule files, tried in order.
    # A rule that the file names in words, and the location of that line. It is used if the file
    # has no other rule.
    stated_rule: tuple[str, str] = ("", "")

    def __post_init__(self) -> None:
        level: object = self.threshold
        if level is not None and not (isinstance(level, Real) and 0 <= float(level) <= 1):
            raise InputError(f"a threshold is a brightness from 0 to 1, not {level!r}")

    def with_resolver(self, resolver: RuleResolver) -> "ReadOptions":
        """Return a copy that tries this resolver of rule files before the others."""
        return replace(self, resolvers=(resolver, *self.resolvers))

    def without_rule_file(self, rule_name: str) -> "ReadOptions":
        """Return a copy under which no rule file is found for the rule of this name."""

        def resolve_others(file_name: str) -> RuleFileText | None:
            if file_name.rpartition(".")[0] == rule_name:
                return None
            return next(filter(None, (resolve(file_name) for resolve in self.resolvers)), None)

        return replace(self, resolvers=(resolve_others,))


DEFAULT_OPTIONS = ReadOptions()


class CellCollector:
    """Gathers a file's live cells a piece at a time, within the memory budget.

    It holds 64-cell words until the end. One cell can cost a whole block, so the blocks are
    counted, and checked against the budget, before any is made.
    """

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        # Each piece is the keys of some blocks, each word's row among those blocks' rows, and the
        # words.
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
        if self._unmerged_count > max(_MIN_KEYS_PER_MERGE, len(self._keys) // 2):
            self._merge_keys()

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
        """Make the blocks of all the cells. This uses up the collector."""
        self._merge_keys()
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

    def _merge_keys(self) -> None:
        """Count the distinct blocks so far, and refuse them if they are too many."""
        keys = np.concatenate([self._keys, *self._unmerged_keys])
        self._keys, _ = grid.group(*grid.split_keys(keys))
        self._unmerged_keys = []
        self._unmerged_count = 0
        self._require_capacity(len(self._keys))

    def _require_capacity(self, block_count: int) -> None:
        require_block_memory(block_count, "the pattern", self._options.memory)
        self._options.capacity_check(Footprint(block_count // _BLOCKS_PER_TILE, cells=block_count))
