"""Reading WireWorld circuits that are drawn in characters, with one row on each line.

    ~@###      tH...
    #   ####   .   ....
    #####      .....

An *alphabet* is the characters for an electron's head, for its tail, for copper and for empty
space. Life boards use some of the same characters, so a drawing counts as WireWorld only if it has
all of the first three, or if the file or the caller says that the rule is WireWorld.
"""

import re
from typing import NamedTuple

from glife.core import Snapshot, from_planes
from glife.formats.base import ReadOptions
from glife.formats.board import dedent, read_star_rows
from glife.formats.board_surroundings import SIZE_LINE
from glife.formats.header import PatternBuilder, rule_named_in
from glife.formats.text import Text

_RULE = "WireWorld"
_STATES = {1, 2, 3}  # Those of a head, a tail and copper.
_MAX_CAPTION_BYTES = 2**14  # The most text that may lie above the drawing, or below it.

_WORD = re.compile(rb"[A-Za-z]{2}(?<![HTt]{2})")  # Two letters that are not both cells.
# The sign of a row with a slip in it, which must not pass for a caption.
_ADJACENT_CELLS = re.compile(rb"[@~][#@~]|#[@~]|[.#]{2}[Ht]|[Ht][.#]{2}|\.{4}")


class _Alphabet(NamedTuple):
    """The character for each of WireWorld's states, and those that may stand for empty space."""

    head: bytes
    tail: bytes
    copper: bytes
    empty: bytes


_ALPHABETS = (
    _Alphabet(b"@", b"~", b"#", b" ._-"),
    _Alphabet(b"H", b"t", b"#", b" ._-"),
    _Alphabet(b"H", b"T", b"#", b" ._-"),
    _Alphabet(b"H", b"t", b".", b" _"),  # Rosetta Code's.
    _Alphabet(b"H", b"T", b".", b" _"),
)


class WireDrawing(NamedTuple):
    """The parts of a text that is a WireWorld drawing."""

    rows: Text
    alphabet: _Alphabet
    captions: list[str]  # The lines of words above and below the rows.
    size: tuple[int, ...]  # The two numbers of a line such as `20 3` above the rows, if any.
    line_count: int  # The lines from the first row on, with any empty ones at the end.


def find_drawing(text: Text, options: ReadOptions) -> WireDrawing | None:
    """Return the parts of the text if it is certainly a WireWorld drawing, or else None."""
    if not any(symbol in text.data for symbol in b"@~#H"):
        return None
    start = _caption_length(text.data[:_MAX_CAPTION_BYTES].split(b"\n")[:-1])
    size = SIZE_LINE.match(text.data, start)
    rows = text.slice(size.end() if size else start)
    below_length = _caption_length(rows.data[-_MAX_CAPTION_BYTES:].split(b"\n")[:0:-1])
    stop = len(rows.data) - below_length
    around = text.with_data(text.data[:start] + rows.data[stop:])
    line_count = rows.data.count(b"\n") + (not rows.data.endswith(b"\n"))
    rows = rows.slice(0, stop)
    if b"\t" in rows.data:
        rows = dedent(rows)
    rule = str(options.rule or options.rule_from_comment[0] or around.data)
    is_named = _RULE.lower() in rule.lower()
    for alphabet in _ALPHABETS:
        *cells, empty = alphabet
        found = [symbol for symbol in cells if symbol in rows.data]
        is_certain = len(found) == len(cells) or (is_named and alphabet.copper in found)
        if is_certain and not rows.data.translate(None, b"".join(found) + empty + b"\n"):
            sides = tuple(map(int, size.groups())) if size else ()
            return WireDrawing(rows, alphabet, list(around.iter_lines()), sides, line_count)
    return None


def read(drawing: WireDrawing, options: ReadOptions) -> Snapshot:
    """Read a WireWorld drawing."""
    rows = drawing.rows
    rows.check_line_limit()
    builder = PatternBuilder(rows, options)
    if not builder.rule:
        builder.set_rule(_RULE, rows.location(0))
    for caption in drawing.captions:
        if not rule_named_in(caption):
            builder.add_comment(caption.removeprefix("# "))
    builder.check_states(_STATES, rows.location(0))
    head, tail, copper, _ = drawing.alphabet
    planes = []
    for symbols in (head + copper, tail + copper):  # The states with bit 0, and those with bit 1.
        stars = rows.data.translate(bytes.maketrans(symbols, b"**"))
        plane, width, height = read_star_rows(rows.with_data(stars), options)
        planes.append(plane)
    if drawing.size:
        width, height = _declared_size(drawing, width, height)
    return builder.build_at_default_corner(from_planes(planes), width, height)


def _caption_length(lines: list[bytes]) -> int:
    """Return the bytes, with line breaks, of the leading lines that are empty or are words."""
    length = 0
    for line in lines:
        if line and (not _WORD.search(line) or _ADJACENT_CELLS.search(line)):
            break
        length += len(line) + 1
    return length


def _declared_size(drawing: WireDrawing, width: int, height: int) -> tuple[int, int]:
    """Return the declared width and height if the rows fit them, or else warn and return theirs.

    Rows may be short, since editors strip trailing spaces.
    """
    first, second = drawing.size
    orders = [(first, second), (second, first)]
    for declared_width, declared_height in orders:
        if width <= declared_width and height <= declared_height <= drawing.line_count:
            return declared_width, declared_height
    drawing.rows.warn_at(
        0, f"the size above is {first} by {second}, but there are {height:,} rows of {width:,}"
    )
    return width, height
