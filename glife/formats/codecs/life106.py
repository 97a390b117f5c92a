"""Life 1.06: a line of `x y` for each live cell."""

import re
from collections.abc import Iterator

import numpy as np

from glife.core import Snapshot
from glife.core.limits import MAX_FILE_BYTES
from glife.formats.codecs.life105 import read_remark
from glife.formats.common import (
    About,
    Collector,
    ReadOptions,
    extent_line,
    rule_line,
    words_in_order,
)
from glife.formats.common.scanning import set_bits
from glife.formats.text import HASH_LINE, Text, string
from glife.formats.text.digits import read_table, spell_table
from glife.system import InputError

_CELLS_ON_THE_FIRST_LINE = re.compile(rb"(?i)(\s*+#\s*+life\s*+1\.06)[ \t]*+([-0-9][^\n]*+)")
_SHORTEST_LINE = len("0 0\n")


def read(text: Text, options: ReadOptions) -> Snapshot:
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


def write(pattern: Snapshot) -> Iterator[bytes]:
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
