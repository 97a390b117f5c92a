"""What a file says about its cells: the name, the comments, the rule and the board."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from glife.core import (
    LIFE,
    Blocks,
    Cells,
    Footprint,
    Label,
    Packed,
    Rect,
    RoomCheck,
    Rule,
    Snapshot,
    Topology,
    centred,
    grid,
    parse_rule,
    rule_string,
)
from glife.core import blocks as bits
from glife.core.blocks import BLOCK, Words, require_blocks
from glife.core.grid import Ints, Keys
from glife.core.limits import MAX_FILE_BYTES, any_room, require_coordinates
from glife.core.placement import clipped_to_board
from glife.core.rect import as_rect
from glife.core.rule import Spelled, board_of
from glife.core.rules.rule_file import RuleText, Shelf, users_rules
from glife.system import InputError, Tell, notice, quoted, require_force

# What a reader is given.


@dataclass(frozen=True)
class Contents:
    """A file's bytes. Messages call it `where`, and `tell` hears of whatever is lost or guessed."""

    data: bytes
    where: str
    tell: Tell


# What the caller may ask of a reader.


@dataclass(frozen=True)
class ReadOptions:
    """`rule` replaces the file's own, as if the file had said it. `memory` is the cells' budget,
    and `room` is asked before they are made. `tell` hears each note as it comes. `force` accepts
    a file that is cut short. Rule files are looked for on the `shelves`. `stated_rule` is a rule
    that the file names in words, with the place of that line, for a file that has no other.

    The rest are for pictures. `threshold` is the brightness that parts ink from ground, `invert`
    swaps the two, and a picture larger than `size` is refused unless `scale` lets it shrink.
    """

    rule: Rule | str | None = None
    size: tuple[int, int] | None = None
    threshold: float | None = None
    invert: bool = False
    scale: bool = False
    memory: int | None = None
    room: RoomCheck = any_room
    tell: Tell = notice
    force: bool = False
    shelves: tuple[Shelf, ...] = (users_rules,)
    stated_rule: tuple[str, str] = ("", "")

    def __post_init__(self) -> None:
        level: object = self.threshold
        if level is not None and not (isinstance(level, Real) and 0 <= float(level) <= 1):
            raise InputError(f"a threshold is a brightness from 0 to 1, not {level!r}")

    def looking_first(self, shelf: Shelf) -> "ReadOptions":
        return replace(self, shelves=(shelf, *self.shelves))

    def ignoring_rule_file(self, name: str) -> "ReadOptions":
        """The options under which no rule file is found for the rule of this name."""

        def others(file_name: str) -> RuleText | None:
            if file_name.rpartition(".")[0] == name:
                return None
            return next(filter(None, (shelf(file_name) for shelf in self.shelves)), None)

        return replace(self, shelves=(others,))


DEFAULTS = ReadOptions()


MOST_COMMENTS = 100_000
_EXTENT_LINE = re.compile(
    r"#X (-?[0-9]{1,16}) (-?[0-9]{1,16}) ([1-9][0-9]{0,15}) ([1-9][0-9]{0,15})"
)
_LONGEST_LINE = 2000  # Golly reads the rest of a very long comment as cells.
_BREAKS = re.compile("\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_CONTROLS = re.compile("[\0-\x08\x0e-\x1f\x7f]")


@dataclass
class About:
    """A reader fills this in as it goes, and then makes the pattern with it."""

    file: Contents
    options: ReadOptions
    name: str = ""
    author: str = ""
    comments: list[str] = field(default_factory=list)
    generation: int = 0
    rule: str = ""
    rule_place: str = ""
    extent: Rect | None = None

    def __post_init__(self) -> None:
        self.rule, self.rule_place = self.options.stated_rule

    def add_hash_line(self, line: str) -> None:
        """Take a line that starts with #: #N is the name, #O the author, and the rest comments."""
        if re.match(r"#[Nn](\s|$)|#N[^a-z]", line) and not self.name:
            self.name = line[2:].strip()
        elif re.match(r"#[Oo](\s|$)|#O[^a-z]", line) and not self.author:
            self.author = line[2:].strip()
        else:
            self.add_comment(re.sub(r"^#([CD]|[cdNnOo](?=\s|$))?", "", line))

    def add_comment(self, text: str) -> None:
        if len(self.comments) >= MOST_COMMENTS:
            raise InputError(
                f"{self.file.where} is over the limit of {MOST_COMMENTS:,} comment lines"
            )
        self.comments.append(text.removeprefix(" ").rstrip())

    def set_rule(self, rule: str, place: str) -> None:
        if rule.strip():
            self.rule, self.rule_place = rule.strip(), place

    def refuse_cut_file(self, fault: str) -> None:
        """Refuse a file that `fault` says is cut short, unless the options force it."""
        require_force(self.options.force, fault, "fetch the whole file", self.file.tell)

    def read_extent_line(self, line: str) -> bool:
        """Take the extent if this is the line that `extent_line` writes, and say whether it is."""
        found = _EXTENT_LINE.fullmatch(line)
        if found:
            self.extent = as_rect([int(number) for number in found.groups()], "an extent")
        return bool(found)

    def set_generation(self, digits: str, place: str) -> None:
        if not re.fullmatch(r"[-+]?[0-9][0-9,]{0,999}", digits):
            raise InputError(f"{place}: {quoted(digits)} is not a generation; write one like 100")
        self.generation = int(digits.replace(",", ""))

    def spelled(self) -> Spelled:
        """The rule to run, and its board: the caller's, or else the file's."""
        given = self.options.rule
        if isinstance(given, Rule):
            return Spelled(given, self._own_board)
        if given is not None:
            return parse_rule(given, self.options.shelves)
        try:
            return parse_rule(self.rule or "Life", self.options.shelves)
        except InputError as error:
            raise InputError(f"{self.rule_place}: {error}") from None

    @property
    def _own_board(self) -> Topology:
        try:
            return board_of(self.rule)
        except InputError as error:
            raise InputError(f"{self.rule_place}: {error}") from None

    @property
    def drops_marks(self) -> bool:
        """Whether a History or Super file is read under a two-state rule, by its odd states."""
        has_marks = re.search(r"(?i).(history|super)\s*(:|$)", self.rule)
        return bool(has_marks) and not self.has_many_states

    @property
    def has_many_states(self) -> bool:
        """Whether the rule has more than two states."""
        return self.spelled().rule.states > 2

    def check_states(self, states: set[int], place: str) -> None:
        """Refuse states that the rule lacks, and note any marks that are dropped."""
        rule, highest = self.spelled().rule, max(states, default=0)
        if self.drops_marks:
            if highest > 1:
                self.file.tell(f"under {rule}, only the live cells of {self.file.where} are read")
        elif highest >= rule.states == 2:
            raise InputError(
                f"{place}: a cell has state {highest}, but {rule} has only dead and alive; "
                "if the states are history marks, give --rule LifeHistory"
            )
        elif highest >= rule.states:
            raise InputError(
                f"{place}: a cell has state {highest}, but {rule} has only 0 to {rule.states - 1}"
            )

    def pattern(self, cells: Cells, extent: Rect | None = None) -> Snapshot:
        """The pattern, from cells that are where they belong.

        The file's own board clips them, as in Golly. Fitting them to any other is the caller's job.
        """
        rule, topology = self.spelled()
        label = Label(self.name, self.author, tuple(self.comments))
        pattern = Snapshot(cells, rule, topology, self.generation, extent or self.extent, label)
        with suppress(InputError):  # The caller's rule may replace one that cannot be read.
            if topology == self._own_board:
                return clipped_to_board(pattern, topology, self.file.tell, force=True)
        return pattern

    def placed(self, cells: Cells, width: int, height: int) -> Snapshot:
        """The pattern, from a drawing at (0, 0) that has a size but no position."""
        x, y = corner_on(self.spelled().topology, width, height)
        extent = Rect(x, y, width, height) if width and height else None
        return self.pattern(cells.moved(x, y), extent)


def corner_on(topology: Topology, width: int, height: int) -> tuple[int, int]:
    """Where Golly starts data of this size: centred on a board that it fits, else at the corner."""
    fits = 0 < width <= (topology.width or width) and 0 < height <= (topology.height or height)
    if not (topology.bounded and fits):
        width, height = topology.width, topology.height
    return centred(width, height)[:2]


def rule_line(pattern: Snapshot, start: str) -> bytes:
    """A line with the rule and the board after `start`, or nothing for Life on the plane."""
    if pattern.rule == LIFE and not pattern.topology.bounded:
        return b""
    return f"{start}{rule_string(pattern.rule, pattern.topology)}\n".encode()


def extent_line(pattern: Snapshot) -> bytes:
    """A line with the extent, for a format that has none, or nothing if there are no margins."""
    frame = pattern.frame
    if not (frame and pattern.extent_with_margins):
        return b""
    return f"#X {frame.x} {frame.y} {frame.width} {frame.height}\n".encode()


def comment_lines(label: Label, name: str, author: str, comment: str) -> bytes:
    """The pattern's name, author and comments behind these marks, so that none can become data."""
    texts = [
        (mark, _BREAKS.sub(" ", text).strip())
        for mark, text in ((name, label.name), (author, label.author))
        if text.strip()
    ]
    texts += [(comment, line) for text in label.comments for line in _BREAKS.split(text)]
    lines = (f"{mark} {piece}".rstrip() for mark, text in texts for piece in _pieces(text))
    return "".join(f"{_CONTROLS.sub(' ', line)}\n" for line in lines).encode(errors="replace")


def _pieces(text: str) -> Iterator[str]:
    return (text[i : i + _LONGEST_LINE] for i in range(0, len(text) or 1, _LONGEST_LINE))


# Gathering the cells of a file a piece at a time, within the memory budget.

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


# Going through a pattern's cells in reading order, a little at a time, for the writers.

_BATCH_BLOCKS = 2**8
_SCAN_BATCH_WORDS = 2**12
_STRIP_CELLS = 2**22


def words_in_order(cells: Packed) -> Iterator[tuple[Ints, Ints, Words]]:
    """The x, the y and the [plane, word] of every word with a cell, in batches of whole rows."""
    blocks = cells.blocks()
    for band in _batches(blocks.keys.real, _BATCH_BLOCKS):
        keys, taken = blocks.keys[band], blocks.rows[band]
        columns, rows = grid.split_keys(keys)
        row, block = np.nonzero(taken.T)
        order = np.argsort(rows[block], kind="stable")
        row, block = row[order], block[order]
        planes = [taken] if cells is blocks else [plane.rows_at(keys) for plane in cells.planes()]
        words = np.stack([plane[block, row] for plane in planes])
        xs, ys = columns[block] * 64, rows[block] * 64 + row
        for batch in _batches(ys, _SCAN_BATCH_WORDS):
            yield xs[batch], ys[batch], words[:, batch]


def set_bits(words: Words) -> tuple[Ints, Ints]:
    """For each set bit in turn, which word it is in and which bit it is."""
    places = np.flatnonzero(bits.unpacked(words).view(bool))
    return places >> 6, places & 63


def drawn_frame(pattern: Snapshot) -> Rect:
    """The rectangle for a format that spells out dead cells too, if it is within the limit."""
    frame = pattern.frame
    if frame and frame.width * frame.height > MAX_FILE_BYTES:
        raise InputError(
            f"{frame.width:,} x {frame.height:,} cells at a byte each are over the limit of 1 GiB "
            "for a pattern file; write .rle or .mc, which leave out empty space"
        )
    return frame or Rect(0, 0, 1, 1)


def strips(pattern: Snapshot, frame: Rect) -> Iterator[NDArray[np.uint8]]:
    """The frame's states as dense arrays of whole rows."""
    height = max(1, _STRIP_CELLS // (frame.width + 128))
    for y in range(frame.y, frame.bottom, height):
        strip = Rect(frame.x, y, frame.width, min(height, frame.bottom - y))
        yield pattern.states(strip)


def _batches(values: NDArray[np.int64 | np.float64], size: int) -> Iterator[slice]:
    """Slices of about `size` sorted values, which never part equal ones."""
    cuts = np.unique(np.searchsorted(values, values[::size]))
    return (slice(start, stop) for start, stop in pairwise([*cuts, len(values)]))
