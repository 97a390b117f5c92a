"""Reading Life 1.05, and reading and writing Life 1.06. Both use the extensions .lif and .life.

Life 1.05 has blocks of dots and stars, each under a `#P x y` line that places it. Life 1.06 has a
line of `x y` for each live cell. A `builder` collects the pattern's metadata and rule.
"""

import re
from collections.abc import Iterator

import numpy as np

from glife.core import Blocks, Snapshot
from glife.core.limits import MAX_COORDINATE, MAX_FILE_BYTES
from glife.formats.base import CellCollector, ReadOptions
from glife.formats.header import RULE_PREFIX, PatternBuilder, format_extent_line, format_rule_line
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

_TAG_LINE = re.compile(r"(?i)#\s*life\s*1\.0[56]")  # The first line, such as `#Life 1.06`.

# For Life 1.05.
_LIVE_TO_STAR = bytes.maketrans(b"OoXx", b"****")
_POSITION_PREFIX = re.compile(rb"(?i)#P(?![a-z])")  # `#P`, but not a word such as `#Period`.
_POSITION_LINE = re.compile(  # `#P -1 -1`, or `#P` alone.
    rb"(?i)\s*+#P\s*+(?:([-+]?[0-9]{1,20})[\s,]++([-+]?[0-9]{1,20}))?\s*+"
)
# Where a line break belongs in a file that was pasted as one line: before each # and each row of
# cells, as in `#Life 1.05 #P 0 0 .*. ..* ***`.
_LOST_LINE_BREAK = re.compile(rb"(?<=\S)(?:[ \t]*+(?=#)|[ \t]++(?=[.*]++(?!\S)))")
_SPACE_INSIDE_ROW = re.compile(rb"\S\S[ \t]++\S")  # As in `.* *.`, which is an error.

# For Life 1.06.
_MIN_LINE_BYTES = len("0 0\n")  # The shortest line that a cell can have.
_SEPARATORS_TO_SPACES = bytes.maketrans(b",;", b"  ")
# A file that was pasted as one line: `#Life 1.06 0 -1 1 0`.
_TAG_WITH_CELLS_ON_ITS_LINE = re.compile(rb"(?i)(\s*+#\s*+life\s*+1\.06)[ \t]*+([-0-9][^\n]*+)")
_COORDINATE_PAIR = re.compile(rb"(\S++\s++\S++)\s++")  # One cell's `x y ` in such a line.
_TWO_NUMBERS = re.compile(rb"\s-?[0-9]++\s++-?[0-9]")  # Coordinates anywhere in a line: ` 0 -1`.
_POSITION_PREFIX_AND_NUMBER = re.compile(rb"#P\s++[-0-9]")  # `#P 5`, which belongs in Life 1.05.


def read_105(text: Text, options: ReadOptions) -> Snapshot:
    """Read a Life 1.05 file."""
    builder = PatternBuilder(text, options)
    if text.is_one_line():
        text = text.with_data(_LOST_LINE_BREAK.sub(b"\n", text.data))
    corners: dict[int, tuple[int, int]] = {}
    for line_number, line in text.iter_hash_lines():
        if position := _POSITION_LINE.fullmatch(line):
            if not position[1]:  # With no numbers, the rows go on under the last ones.
                continue
            x = int(position[1])
            y = int(position[2])
            if max(abs(x), abs(y)) > MAX_COORDINATE:
                raise text.error_on_line(line_number, "a block must lie within 2^50 of the origin")
            corners[line_number] = x, y
        elif _POSITION_PREFIX.match(line):
            raise text.error_on_line(line_number, "#P takes two whole numbers, like #P -1 -1")
        else:
            _read_hash_line(decode_utf8(line), text.line_location(line_number), builder)
    rows = text.without(HASH_LINE)
    stray = rows.find_byte_not_in(b".*OoXx" + WHITESPACE)
    if stray is not None:
        raise rows.error_at(
            stray, f"{rows.quote_character(stray)} is not a cell; Life 1.05 has only . and *"
        )
    gap = _SPACE_INSIDE_ROW.search(rows.data) if b" " in rows.data else None
    if gap:
        raise rows.error_at(
            gap.start(), "there is a blank inside this row; write dead cells as dots"
        )
    rows = rows.with_data(rows.data.translate(_LIVE_TO_STAR, b" \t"))
    return builder.build(_place_rows(rows, corners, options))


def _place_rows(rows: Text, corners: dict[int, tuple[int, int]], options: ReadOptions) -> Blocks:
    """Return the cells of the rows. `corners` has the x and y of each #P line, by line number."""
    collector = CellCollector(options)
    # A section is the rows under one #P line. Any rows above the first start at (0, 0).
    section_lines = np.array([0, *corners])
    lefts, next_ys = np.array([(0, 0), *corners.values()]).T
    for chunk in rows.iter_chunks():
        starts, lengths = line_spans(chunk.data)
        row_starts = starts[lengths > 0]
        line_numbers = chunk.first_line + np.flatnonzero(lengths)
        sections = np.searchsorted(section_lines, line_numbers) - 1
        row_in_section = np.arange(len(sections)) - np.searchsorted(sections, sections)
        ys = next_ys[sections] + row_in_section
        np.add.at(next_ys, sections, 1)
        for columns, row_indices in iter_live_cells(chunk.data, row_starts):
            collector.add_cells(lefts[sections][row_indices] + columns, ys[row_indices])
    return collector.to_blocks()


def read_106(text: Text, options: ReadOptions) -> Snapshot:
    """Read a Life 1.06 file."""
    builder = PatternBuilder(text, options)
    if first_line := _TAG_WITH_CELLS_ON_ITS_LINE.match(text.data):  # The line breaks were lost.
        tag, numbers = first_line.groups()
        cell_lines = _COORDINATE_PAIR.sub(rb"\1\n", numbers)
        text = text.with_data(tag + b"\n" + cell_lines + text.data[first_line.end() :])
    for line_number, line in text.iter_hash_lines():
        if _POSITION_PREFIX_AND_NUMBER.match(line) and line.split()[1:] != [b"0", b"0"]:
            raise text.error_on_line(
                line_number, "Life 1.06 has no #P; add the offset to each cell"
            )
        if not builder.read_extent_line(decode_utf8(line)):
            _read_hash_line(decode_utf8(line), text.line_location(line_number), builder)
    collector = CellCollector(options)
    for chunk in text.iter_chunks():
        data = HASH_LINE.sub(b"", chunk.data) if b"#" in chunk.data else chunk.data
        table = chunk.with_data(data.translate(_SEPARATORS_TO_SPACES))
        xs, ys = read_table(table, 2, "a cell's x and y, like -1 2").T
        collector.add_cells(xs, ys)
    if text.is_one_line() and _TWO_NUMBERS.search(text.data):
        raise text.error_at(0, "the cells are inside a comment; put each on a line of its own")
    return builder.build(collector.to_blocks())


def _read_hash_line(line: str, location: str, builder: PatternBuilder) -> None:
    """Give the builder the rule or metadata in a # line. `location` names the line in messages."""
    if line.upper() == "#N":  # On its own, this means the normal rule.
        builder.set_rule("B3/S23", location)
    elif RULE_PREFIX.match(line):
        builder.set_rule(line[2:], location)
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
