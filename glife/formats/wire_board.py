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
from glife.system import InputError

_RULE = "WireWorld"
_STATES = {1, 2, 3}  # Those of a head, a tail and copper.
_MAX_CAPTION_BYTES = 2**14  # The most text that may lie above the drawing, or below it.

_WORD = re.compile(rb"[A-Za-z]{2}(?<![HTt]{2})")  # Two letters that are not both cells.
# The sign of a row with a slip or a label in it, which must not pass for a caption.
_CELLS_AMONG_WORDS = re.compile(
    rb"""(?x) [@~][\#@~] | \#[@~] | [.\#]{2}[Ht] | [Ht][.\#]{2}    # An electron,
    | \.{4} | ^\ *+\. | \#{4} | [^\#]\#(?!\w)                      # or copper, but no comment's #.
    """
)
# The line above and below a drawing in a box, `+----+`, and the sides of that box.
_BOX_LID = re.compile(rb"\A\+-++\+\n|\n\+-++\+\Z")
_BOX_SIDE = re.compile(rb"(?m)^\||\|$")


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


class _Layout(NamedTuple):
    """The parts of a text that may be a drawing."""

    rows: Text
    captions: list[str]  # The lines of words above and below the rows.
    size: tuple[int, ...]  # The two numbers of a line such as `20 3` above the rows, if any.
    line_count: int  # The lines from the first row on, with any empty ones at the end.


class WireDrawing(NamedTuple):
    """A text that is a WireWorld drawing."""

    layout: _Layout
    alphabet: _Alphabet


def find_drawing(text: Text, options: ReadOptions) -> WireDrawing | None:
    """Return the parts of the text if it is certainly a WireWorld drawing, or else None."""
    rule = str(options.rule or options.rule_from_comment[0])
    is_named = _RULE.lower() in rule.lower()
    if not (is_named or any(symbol in text.data for symbol in b"@~#H")):
        return None
    layout = _split_off_captions(text)
    if not rule:
        words = " ".join(layout.captions).lower()
        is_named = _RULE.lower() in words and "life" not in words
    alphabet = _find_alphabet(layout.rows, is_named=is_named)
    return WireDrawing(layout, alphabet) if alphabet else None


def explain_refusal(text: Text) -> InputError | None:
    """Return the error for a text that is no pattern, if it is nearly a WireWorld drawing."""
    rows = _split_off_captions(text).rows
    alphabet = _find_alphabet(rows, is_named=True)
    if alphabet and (alphabet.head in rows.data or alphabet.tail in rows.data):
        return rows.error_at(
            0,
            "this drawing has two kinds of live cell; if it is a circuit, give --rule WireWorld, "
            "and if not, draw it with one symbol for live cells and one for dead",
        )
    for head, tail, copper, empty in _ALPHABETS:
        electrons = tail + head + copper, copper + head + tail
        stray = rows.find_byte_not_in(head + tail + copper + empty + b"\n")
        if stray is not None and any(electron in rows.data for electron in electrons):
            return rows.error_at(
                stray,
                f"{rows.quote_character(stray)} is not a cell of this WireWorld drawing; put any "
                "words on lines of their own, above or below it",
            )
    return None


def read(drawing: WireDrawing, options: ReadOptions) -> Snapshot:
    """Read a WireWorld drawing."""
    layout, (head, tail, copper, _) = drawing
    rows = layout.rows
    rows.check_line_limit()
    builder = PatternBuilder(rows, options)
    if not builder.rule:
        builder.set_rule(_RULE, rows.location(0))
    for caption in layout.captions:
        if not rule_named_in(caption):
            builder.add_comment(caption.removeprefix("# "))
    if builder.comments:
        rows.warn_at(0, "the text round the drawing was kept as a comment")
    builder.check_states(_STATES, rows.location(0))
    planes = []
    for symbols in (head + copper, tail + copper):  # The states with bit 0, and those with bit 1.
        stars = rows.data.translate(bytes.maketrans(symbols, b"**"))
        plane, width, height = read_star_rows(rows.with_data(stars), options)
        planes.append(plane)
    if layout.size:
        width, height = _declared_size(layout, width, height)
    return builder.build_at_default_corner(from_planes(planes), width, height)


def _split_off_captions(text: Text) -> _Layout:
    """Split a text into the lines of words at either end, any size line, and the rows between."""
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
    if _BOX_LID.match(rows.data):
        rows = rows.with_data(_BOX_SIDE.sub(b"", _BOX_LID.sub(b"", rows.data)))
    sides = tuple(map(int, size.groups())) if size else ()
    return _Layout(rows, list(around.iter_lines()), sides, line_count)


def _find_alphabet(rows: Text, *, is_named: bool) -> _Alphabet | None:
    """Return the alphabet of the rows, or None. If WireWorld `is_named`, copper alone will do."""
    for alphabet in _ALPHABETS:
        *cells, empty = alphabet
        found = [symbol for symbol in cells if symbol in rows.data]
        is_certain = len(found) == len(cells) or (is_named and alphabet.copper in found)
        if is_certain and not rows.data.translate(None, b"".join(found) + empty + b"\n"):
            return alphabet
    return None


def _caption_length(lines: list[bytes]) -> int:
    """Return the bytes, with line breaks, of the leading lines that are empty or are words."""
    length = 0
    for line in lines:
        if line and (not _WORD.search(line) or _CELLS_AMONG_WORDS.search(line)):
            break
        length += len(line) + 1
    return length


def _declared_size(layout: _Layout, width: int, height: int) -> tuple[int, int]:
    """Return the declared width and height if the rows fit them, or else warn and return theirs.

    Rows may be short, since editors strip trailing spaces.
    """
    first, second = layout.size
    orders = [(first, second), (second, first)]
    for declared_width, declared_height in orders:
        if width <= declared_width and height <= declared_height <= layout.line_count:
            return declared_width, declared_height
    layout.rows.warn_at(
        0, f"the size above is {first} by {second}, but there are {height:,} rows of {width:,}"
    )
    return width, height
