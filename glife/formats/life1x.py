"""Life 1.05: blocks of dots and stars, each under a `#P x y` line that places it."""

import re
from collections.abc import Iterator

import numpy as np

from glife.core import Snapshot
from glife.core.limits import MAX_COORDINATE, MAX_FILE_BYTES
from glife.formats.base import (
    About,
    Collector,
    ReadOptions,
    extent_line,
    rule_line,
    set_bits,
    words_in_order,
)
from glife.formats.text import (
    BLANKS,
    HASH_LINE,
    Text,
    line_spans,
    live_cells,
    read_table,
    spell_table,
    string,
)
from glife.system import InputError

_POSITION = re.compile(rb"(?i)\s*+#P\s*+(?:([-+]?[0-9]{1,20})[\s,]++([-+]?[0-9]{1,20}))?\s*+")
_STARS = bytes.maketrans(b"OoXx", b"****")


def read_105(text: Text, options: ReadOptions) -> Snapshot:
    about = About(text, options)
    if b"\n" not in text.data.strip():  # The line breaks were lost.
        mended = re.sub(rb"(?<=\S)(?:[ \t]*+(?=#)|[ \t]++(?=[.*]++(?!\S)))", b"\n", text.data)
        text = text.changed(mended)
    corners: dict[int, tuple[int, int]] = {}  # By line.
    for number, line in text.hash_lines():
        if position := _POSITION.fullmatch(line):
            if position[1]:  # With no numbers, the rows go on under the last ones.
                corners[number] = int(position[1]), int(position[2])
                if max(map(abs, corners[number])) > MAX_COORDINATE:
                    raise text.line_error(number, "a block must lie within 2^50 of the origin")
        elif re.match(rb"(?i)#P(?![a-z])", line):
            raise text.line_error(number, "#P takes two whole numbers, like #P -1 -1")
        else:
            read_remark(string(line), text.line_place(number), about)
    rows = text.without(HASH_LINE)
    if (stray := rows.first_outside(b".*OoXx" + BLANKS)) is not None:
        raise rows.error(
            stray, f"{rows.quote_character(stray)} is not a cell; Life 1.05 has only . and *"
        )
    if b" " in rows.data and (gap := re.search(rb"\S\S[ \t]++\S", rows.data)):
        raise rows.error(gap.start(), "there is a blank inside this row; write dead cells as dots")
    rows = rows.changed(rows.data.translate(_STARS, b" \t"))
    return about.pattern(_draw(rows, corners, options).blocks())


def read_remark(line: str, place: str, about: About) -> None:
    """Take a # line of Life 1.05 or 1.06."""
    if line.upper() == "#N":
        about.set_rule("B3/S23", place)
    elif re.match(r"#R(?![a-z]{3})|#r\s", line):
        about.set_rule(line[2:], place)
    elif not re.fullmatch(r"(?i)#\s*life\s*1\.0[56]", line):
        about.add_hash_line(line)


def _draw(rows: Text, corners: dict[int, tuple[int, int]], options: ReadOptions) -> Collector:
    cells = Collector(options)
    tops = np.array([0, *corners])
    lefts, next_ys = np.array([(0, 0), *corners.values()]).T
    for chunk in rows.chunks():
        starts, lengths = line_spans(chunk.data)
        starts, numbers = starts[lengths > 0], chunk.first_line + np.flatnonzero(lengths)
        block = np.searchsorted(tops, numbers) - 1
        ys = next_ys[block] + np.arange(len(block)) - np.searchsorted(block, block)
        np.add.at(next_ys, block, 1)
        for columns, lines in live_cells(chunk.data, starts):
            cells.add_cells(lefts[block][lines] + columns, ys[lines])
    return cells


# Life 1.06: a line of `x y` for each live cell.

_CELLS_ON_THE_FIRST_LINE = re.compile(rb"(?i)(\s*+#\s*+life\s*+1\.06)[ \t]*+([-0-9][^\n]*+)")
_SHORTEST_LINE = len("0 0\n")


def read_106(text: Text, options: ReadOptions) -> Snapshot:
    about, cells = About(text, options), Collector(options)
    if joined := _CELLS_ON_THE_FIRST_LINE.match(text.data):
        pairs = re.sub(rb"(\S++\s++\S++)\s++", rb"\1\n", joined[2])
        text = text.changed(joined[1] + b"\n" + pairs + text.data[joined.end() :])
    for number, line in text.hash_lines():
        if re.match(rb"#P\s++[-0-9]", line) and line.split()[1:] != [b"0", b"0"]:
            raise text.line_error(number, "Life 1.06 has no #P; add the offset to each cell")
        if not about.read_extent_line(string(line)):
            read_remark(string(line), text.line_place(number), about)
    for chunk in text.chunks():
        data = HASH_LINE.sub(b"", chunk.data) if b"#" in chunk.data else chunk.data
        numbers = chunk.changed(data.translate(bytes.maketrans(b",;", b"  ")))
        cells.add_cells(*read_table(numbers, 2, "a cell's x and y, like -1 2").T)
    if b"\n" not in text.data.strip() and re.search(rb"\s-?[0-9]++\s++-?[0-9]", text.data):
        raise text.error(0, "the cells are inside a comment; put each on a line of its own")
    return about.pattern(cells.blocks())


def write(pattern: Snapshot, rule_file: str) -> Iterator[bytes]:
    population = pattern.cells.population
    if population * _SHORTEST_LINE > MAX_FILE_BYTES:
        raise InputError(
            f"a line for each of {population:,} cells is over the limit of 1 GiB for a "
            "pattern file; write .rle or .mc"
        )
    yield b"#Life 1.06\n" + rule_line(pattern, "#R ") + extent_line(pattern)
    for xs, ys, words in words_in_order(pattern.cells.blocks()):
        word, bit = set_bits(words[0])
        yield spell_table(np.column_stack([xs[word] + bit, ys[word]]))
