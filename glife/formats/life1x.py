"""Reading Life 1.05, Life 1.06 and Xlife's files, and writing Life 1.06. All use .lif or .life.

Life 1.05 has rows of dots and stars, under `#P x y` lines that place them. Life 1.06 has a *pair*,
a line of `x y`, for each live cell. Xlife, from which both come, has rows under `#P`, and pairs
under `#A`, or under `#R x y`, which moves them. Files mix these whatever their first line says, so
each line is read as what it is. A `builder` collects the pattern's metadata and rule.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glife.core import Blocks, Snapshot
from glife.core.grid import Ints
from glife.core.limits import MAX_COORDINATE, MAX_FILE_BYTES
from glife.formats.base import CellCollector, ReadOptions
from glife.formats.header import RULE_PREFIX, PatternBuilder, format_extent_line, format_rule_line
from glife.formats.runs import DIGITS
from glife.formats.scanning import find_set_bits, iter_words
from glife.formats.text import (
    HASH_LINE,
    WHITESPACE,
    Text,
    decode_utf8,
    format_number_table,
    iter_live_cells,
    line_spans,
    read_table,
)
from glife.system import InputError

_TAG_LINE = re.compile(r"(?i)#\s*life\s*1\.[0-9]+")  # The first line, such as `#Life 1.06`.

# For Xlife.
# The line above a list of pairs: `#A`, `#R`, or `#R 5 -3` with an offset.
_LIST_LINE = re.compile(rb"#[AR](?:\s++([-+]?[0-9]{1,20})[\s,]++([-+]?[0-9]{1,20}))?")
# A line that includes another pattern, such as `#I glider 5 -3 0 1 0`, or that starts a block for
# such a line to include, such as `#B glider`.
_INCLUDE_OR_BLOCK = rb"(?:#I[ \t]++\S++(?>[ \t]++[-+]?[0-9]++)*+|#B[ \t]++\S++)(?:[ \t]++#.*+)?"
INCLUDES_MESSAGE = (
    "glife does not carry out Xlife's includes (#I) and blocks (#B); load the file in Xlife and "
    "save it as plain cells"
)
# `#U wireworld` names the rule, and so does a notation under any letter that starts no comment.
_OTHER_RULE_LINE = re.compile(r"#(?:U|[ABE-MP-Z](?=\s++[BS]?[0-8]++/[BS]?[0-8]*+$))\s++(\S++)")
# Signs of these formats in a file that has no `#Life 1.05` or `#Life 1.06` line.
UNTAGGED_EVIDENCE = re.compile(
    rb"""(?mx) ^ [ \t]*+
    (?: \#P (?![A-Za-z]) | (?i: \#\ ?life \ *+ 1\.[0-9] ) | (?:%s) [ \t]*+ $
      | (?: %s | (?i: \#life ) ) [ \t]*+ \n (?> \s*+ \# (?! [AR] \s ) .*+ )*+
        \s*+ [-+]?[0-9]++ [ \t,]++ [-+0-9]
    )"""
    % (_INCLUDE_OR_BLOCK.replace(b"#", rb"\#"), rb"\#[AR] [-+0-9, \t]*+")
)

# For rows.
_ROW_SYMBOLS = b".*OoXx"
_LIVE_TO_STAR = bytes.maketrans(b"OoXx", b"****")
_POSITION_PREFIX = re.compile(rb"(?i)#P(?![a-z])")  # `#P`, but not a word such as `#Period`.
_POSITION_LINE = re.compile(  # `#P -1 -1`, or `#P` alone.
    rb"(?i)\s*+#P\s*+(?:([-+]?[0-9]{1,20})[\s,]++([-+]?[0-9]{1,20}))?\s*+"
)
# Where a line break belongs in a file that was pasted as one line: before each # and each row of
# cells, as in `#Life 1.05 #P 0 0 .*. ..* ***`.
_LOST_LINE_BREAK = re.compile(rb"(?<=\S)(?:[ \t]*+(?=#)|[ \t]++(?=[.*]++(?!\S)))")
_SPACE_INSIDE_ROW = re.compile(rb"\S\S[ \t]++\S")  # As in `.* *.`, which is an error.
_INDENT = re.compile(rb"(?m)^[ \t]*+(?=\S)")
_SPACED_CELLS = re.compile(rb"\S[ \t]++\S")
_ROW_DRAWN_IN_HASHES = re.compile(rb"#(?=.*#)(?=.*\.)[#.]++")  # Such as `#..#`: no comment.

# For pairs.
_PAIR_LINE = re.compile(rb"(?m)^[ \t]*+[-+0-9].*")
_ROW_LINE = re.compile(rb"(?m)^[ \t]*+[^-+0-9\s].*")
_MIN_LINE_BYTES = len("0 0\n")  # The shortest line that a cell can have.
_SEPARATORS_TO_SPACES = bytes.maketrans(b",;", b"  ")
# A file that was pasted as one line: `#Life 1.06 0 -1 1 0`.
_TAG_WITH_CELLS_ON_ITS_LINE = re.compile(rb"(?i)(\s*+#\s*+life\s*+1\.0[0-9])[ \t]*+([-0-9][^\n]*+)")
_COORDINATE_PAIR = re.compile(rb"(\S++\s++\S++)\s++")  # One cell's `x y ` in such a line.
# Coordinates or rows at the end of a comment, as where line breaks were lost, or a row of `#`.
_CELLS_IN_COMMENT = re.compile(r"(?:(?:\s-?[0-9]{1,20}){4}|\.\*|\*\.|\*\*|\A#+)\Z")


class _Section(NamedTuple):
    """The lines under one `#P`, `#A` or `#R` line, and the position that it gives."""

    line_number: int
    x: int = 0
    y: int = 0
    is_list: bool = False  # Whether it is `#A` or `#R`.


def read(text: Text, options: ReadOptions) -> Snapshot:
    """Read a Life 1.05, Life 1.06 or Xlife file."""
    builder = PatternBuilder(text, options)
    if first_line := _TAG_WITH_CELLS_ON_ITS_LINE.match(text.data):  # The line breaks were lost.
        tag, numbers = first_line.groups()
        cell_lines = _COORDINATE_PAIR.sub(rb"\1\n", numbers)
        text = text.with_data(tag + b"\n" + cell_lines + text.data[first_line.end() :])
    elif text.is_one_line():
        text = text.with_data(_LOST_LINE_BREAK.sub(b"\n", text.data))
    placer = _CellPlacer(_read_hash_lines(text, builder), options)
    for chunk in text.iter_chunks():
        body = chunk.without(HASH_LINE) if b"#" in chunk.data else chunk
        if not any(symbol in body.data for symbol in _ROW_SYMBOLS) and _PAIR_LINE.search(body.data):
            placer.add_pairs(body)
        elif any(digit in body.data for digit in DIGITS):
            placer.add_rows(body.without(_PAIR_LINE))
            placer.add_pairs(body.without(_ROW_LINE))
        else:
            placer.add_rows(body)
    cells = placer.to_blocks()
    if not cells and any(map(_CELLS_IN_COMMENT.search, [builder.name, *builder.comments])):
        raise text.error_at(0, "the cells are inside a comment; put each on a line of its own")
    return builder.build(cells)


def _read_hash_lines(text: Text, builder: PatternBuilder) -> list[_Section]:
    """Give the builder the rule and metadata, and return the sections, the first at the origin."""
    sections = [_Section(0)]
    for line_number, line in text.iter_hash_lines():
        listing = _LIST_LINE.fullmatch(line)
        if position := listing or _POSITION_LINE.fullmatch(line):
            if not (listing or position[1]):  # After a bare #P, rows go on under the last ones.
                continue
            x, y = map(int, position.groups(b"0"))
            if max(abs(x), abs(y)) > MAX_COORDINATE:
                raise text.error_on_line(line_number, "a block must lie within 2^50 of the origin")
            sections.append(_Section(line_number, x, y, is_list=bool(listing)))
        elif _POSITION_PREFIX.match(line):
            raise text.error_on_line(line_number, "#P takes two whole numbers, like #P -1 -1")
        elif re.fullmatch(_INCLUDE_OR_BLOCK, line):
            raise text.error_on_line(line_number, INCLUDES_MESSAGE)
        elif _ROW_DRAWN_IN_HASHES.fullmatch(line):
            raise text.error_on_line(line_number, "# starts a comment; write live cells as *")
        elif not builder.read_extent_line(decode_utf8(line)):
            _read_hash_line(decode_utf8(line), text.line_location(line_number), builder)
    return sections


class _CellPlacer:
    """Collects the cells of rows and pairs, a chunk of text at a time, where their sections say."""

    def __init__(self, sections: list[_Section], options: ReadOptions) -> None:
        self._collector = CellCollector(options)
        self._line_numbers, self._xs, self._ys, self._is_list = np.array(sections).T
        self._next_ys = self._ys.copy()  # The y of each section's next row.

    def add_rows(self, rows: Text) -> None:
        """Add the cells of a text whose lines are rows or are blank."""
        _check_rows(rows)
        data = rows.data.translate(_LIVE_TO_STAR, b" \t")
        row_starts, sections = self._find_lines(rows.with_data(data))
        row_in_section = np.arange(len(sections)) - np.searchsorted(sections, sections)
        ys = self._next_ys[sections] + row_in_section
        np.add.at(self._next_ys, sections, 1)
        for columns, row_indices in iter_live_cells(data, row_starts):
            self._collector.add_cells(self._xs[sections][row_indices] + columns, ys[row_indices])

    def add_pairs(self, pairs: Text) -> None:
        """Add the cells of a text whose lines are pairs or are blank."""
        table = pairs.with_data(pairs.data.translate(_SEPARATORS_TO_SPACES))
        xs, ys = read_table(table, 2, "a cell's x and y, like -1 2").T
        if self._xs.any() or self._ys.any():
            _, sections = self._find_lines(table.with_data(table.data.translate(None, b" \t")))
            dxs = self._xs[sections]
            dys = self._ys[sections]
            # Programs disagree on whether #P moves pairs.
            unclear = sections[((dxs | dys) != 0) & (self._is_list[sections] == 0)]
            if len(unclear):
                raise pairs.error_on_line(
                    int(self._line_numbers[unclear[0]]),
                    "a list of coordinates has no #P; add the offset to each cell",
                )
            xs = xs + dxs
            ys = ys + dys
        self._collector.add_cells(xs, ys)

    def to_blocks(self) -> Blocks:
        """Return all the cells. The placer cannot be used afterwards."""
        return self._collector.to_blocks()

    def _find_lines(self, text: Text) -> tuple[Ints, Ints]:
        """Return the offset of each line that is not empty, and the index of its section."""
        starts, lengths = line_spans(text.data)
        line_numbers = text.first_line + np.flatnonzero(lengths)
        return starts[lengths > 0], np.searchsorted(self._line_numbers, line_numbers) - 1


def _check_rows(rows: Text) -> None:
    """Refuse rows that hold anything but cells, or blanks that may be dead cells."""
    stray = rows.find_byte_not_in(_ROW_SYMBOLS + WHITESPACE)
    if stray is not None:
        raise rows.error_at(
            stray, f"{rows.quote_character(stray)} is not a cell; Life 1.05 has only . and *"
        )
    if b" " not in rows.data:
        return
    gap = _SPACE_INSIDE_ROW.search(rows.data)
    if not gap and b"." not in rows.data:  # Then blanks are the only dead cells that there are.
        indents = list(_INDENT.finditer(rows.data))
        uneven = (indent for indent in indents if indent[0] != indents[0][0])
        gap = _SPACED_CELLS.search(rows.data) or next(uneven, None)
    if gap:
        raise rows.error_at(
            gap.start(), "there is a blank inside this row; write dead cells as dots"
        )


def _read_hash_line(line: str, location: str, builder: PatternBuilder) -> None:
    """Give the builder the rule or metadata in a # line. `location` names the line in messages."""
    if line.upper() == "#N":  # On its own, this means the normal rule.
        builder.set_rule("B3/S23", location)
    elif RULE_PREFIX.match(line):
        builder.set_rule(line[2:], location)
    elif rule := _OTHER_RULE_LINE.fullmatch(line):
        builder.set_rule(rule[1], location)
    elif not _TAG_LINE.fullmatch(line):
        builder.add_hash_line(line)


def iter_bytes(pattern: Snapshot, rule_file_text: str) -> Iterator[bytes]:
    """Yield the pattern as a Life 1.06 file.

    `rule_file_text` is ignored, since this format cannot embed a Golly .rule file.
    """
    population = pattern.cells.population
    if population * _MIN_LINE_BYTES > MAX_FILE_BYTES:
        raise InputError(
            f"a line for each of {population:,} cells is over the limit of 1 GiB for a "
            "pattern file; write .rle or .mc"
        )
    yield b"#Life 1.06\n" + format_rule_line(pattern, "#R ") + format_extent_line(pattern)
    for xs, ys, planes in iter_words(pattern.cells.blocks()):
        word, bit = find_set_bits(planes[0])
        yield format_number_table(np.column_stack([xs[word] + bit, ys[word]]))
