"""Finding the rows of a plain board among the text that surrounds them.

A *plain board* is a grid of symbols, such as `*` and `_` or 1 and 0, from a coding exercise or a
spreadsheet. It may be wrapped in JSON, have a line with its size above it, have *captions* (lines
of words) above or below it, or be followed by its later phases. A `builder` collects the pattern's
name, author, comments and rule.
"""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from glife.core.rule import is_built_in
from glife.formats.header import PatternBuilder, rule_named_in
from glife.formats.skipped_text import check_skipped_text
from glife.formats.text import Text, decode_utf8, find_line_end, line_spans
from glife.system import InputError

FIELD_SEPARATOR = re.compile(rb"[,;\t]")  # Between the fields of a spreadsheet's row.

_SAMPLE_BYTES = 2000  # How much of each end of the text is searched for captions or coordinates.
_MAX_JSON_BYTES = 2**25  # A longer JSON object is refused.
_MAX_PHASES_COMPARED = 1000  # How many consecutive boards are checked for having the same size.
_MIN_LABELLED_ROW = 3  # Fewer symbols than this in a line of words are punctuation.
_JSON_RULE_KEYS = ("rule", "rules", "rulestring", "rule_string")

# The first three letters of a word, unless the word is cells, like `oxo`, `true` or `false`.
_WORD = rb"(?!true|false)(?=[ox]*+[a-np-wyz])[a-z]{3}"
# A line with a word in it, such as `Generation 1:`, or Excel's `sep=,` line.
_LINE_OF_WORDS = re.compile(rb"(?i)[^\n]*?(?<![a-z])%s.*|sep=." % _WORD)
# A sign that a line is a row: a list that opens with a cell (`[0`), or two leading cells (`0,1,`).
_ROW_START = re.compile(rb"(?i)[\[{][ \t]*[01tf\"']|^[ \t,;]*(?:[.*_01ox][ \t,;]*){2}\W")
# A field that is one cell (`1`, `0.0`, `true`, `*`), or an error value in its place (`nan`,
# `#REF!`).
_CELL_VALUE = re.compile(rb"(?i:[01](?:\.0+)?|true|false|nan)|#[A-Z/0]+[!?]|#N/A|[*OX._]")
# A line of nothing but cell symbols, separators and quotes, such as `0, 1, 0` or `"_*_"`.
_ROW = re.compile(rb"(?i)(?>[-*#ox@01._,;|\"'\s\x80-\xff]|true|false)*+")
# A board's size, such as `4 8`, `4x8` or `4,8`, on one line or two.
SIZE_LINE = re.compile(
    rb"\s*+([1-9][0-9]{0,8})(?:[ \t]*+\n\s*+|[ \t,x]++)([1-9][0-9]{0,8})[ \t]*+\n"
)
_COORDINATE = rb"(-?(?:0|[1-9][0-9]{0,18}))"  # An integer with no leading zero.
_COORDINATE_PAIR = re.compile(  # Such as `1 2`, `1,2` or `(1, 2),`.
    rb"[\s(\[]*+%s(?:[ \t]*+[,;]|[ \t])[ \t]*+%s[\s)\],]*+" % (_COORDINATE, _COORDINATE)
)
# The line above a list of coordinates: `x,y`, or the number of cells.
_COORDINATES_HEADING = re.compile(rb"(?i)\W*+(?:x\W++y|[0-9]++)\W*+")
# The start of a JSON object, up to its first key: `{"name":`.
_JSON_OBJECT_START = re.compile(rb'[\s\[]*+\{\s*+"[^"\n]*+"\s*+:')
_EMPTY_LINES = re.compile(rb"\n\s*\n")
_EMPTY_SPREADSHEET_ROWS = re.compile(rb'\n[\s,;"]*\n')  # Lines of only empty fields: `,,,`.


class DeclaredSize(NamedTuple):
    """The size that a line above the board gives."""

    line_number: int
    text: str  # The line as it was written, such as "4 8".
    # The width and the height, smaller first, since exercises give them in either order.
    sides: list[int]


def strip_captions(text: Text, builder: PatternBuilder) -> Text:
    """Return the text without the captions above and below the rows.

    A caption that names a rule sets the builder's rule. The others become the builder's comments.
    """
    rule_lines = _leading_lines_to_long_rule(text)
    below_rule = text.slice(sum(len(line) + 1 for line in rule_lines))
    finder = _CaptionFinder(below_rule)
    # The line that each sample cuts is left out.
    above = rule_lines + finder.leading_captions(below_rule.data[:_SAMPLE_BYTES].split(b"\n")[:-1])
    rows = text.slice(sum(len(line) + 1 for line in above))
    last_lines = rows.data[-_SAMPLE_BYTES:].split(b"\n")[1:]
    below = finder.leading_captions(last_lines[::-1])[::-1]
    rows = rows.slice(0, len(rows.data) - sum(len(line) + 1 for line in below))
    for line in above + below:
        caption = decode_utf8(line).strip()
        if rule := rule_named_in(caption):
            builder.set_rule(rule, text.location(text.data.find(line)))
        elif line:
            builder.comments.append("" if caption == "#" else caption.removeprefix("# "))
    return rows


def _leading_lines_to_long_rule(text: Text) -> list[bytes]:
    """Return the captions down to one that names a rule and is too long for the sample, if any."""
    *above, cut_line = text.data[:_SAMPLE_BYTES].split(b"\n")
    if len(text.data) <= _SAMPLE_BYTES or not rule_named_in(decode_utf8(cut_line)):
        return []
    if not all(_LINE_OF_WORDS.fullmatch(line) for line in above if line.strip()):
        return []
    return text.data[: find_line_end(text.data, _SAMPLE_BYTES)].split(b"\n")


class _CaptionFinder:
    """Tells captions from rows, by comparing lines with the layout of the text's first rows."""

    def __init__(self, text: Text) -> None:
        lines = text.data[: 2 * _SAMPLE_BYTES].split(b"\n")
        if len(text.data) > 2 * _SAMPLE_BYTES:
            lines.pop()
        rows = [line.strip() for line in lines if not _LINE_OF_WORDS.fullmatch(line)]
        rows = [row for row in rows if row not in (b"", b"#")]
        self._row_layouts = set(map(_field_layout, rows))
        cells = b"".join(rows)
        are_rows_full = len(set(map(len, rows))) == 1 and cells.translate(None, b"# ")
        self._row_widths = {len(row) for row in rows if _ROW.fullmatch(row)}
        self._symbols = bytes(set(cells) - set(b" \t,;"))
        self._lone_hash_may_be_a_row = b"#" in cells and not are_rows_full

    def leading_captions(self, lines: list[bytes]) -> list[bytes]:
        """Return the captions at the start of `lines`, with any blank or all-# lines among them."""
        found = self._take_captions_and_padding(lines, b"# \t")
        has_comments = any(line.lstrip()[:1] == b"#" and line.strip(b"# \t") for line in found)
        if not has_comments:  # Then a line of # is a row, and no ornament.
            found = self._take_captions_and_padding(lines, None)
        while found and not self._is_caption(found[-1]):
            if found[-1].strip() == b"#" and not self._lone_hash_may_be_a_row:
                break
            found.pop()
        return found

    def _take_captions_and_padding(self, lines: list[bytes], padding: bytes | None) -> list[bytes]:
        """Return the leading lines that are captions or hold only the characters in `padding`.

        A `padding` of None means whitespace.
        """
        return list(
            takewhile(lambda line: not line.strip(padding) or self._is_caption(line), lines)
        )

    def _is_caption(self, line: bytes) -> bool:
        """Return whether the line has a word in it, and is not a row of the board."""
        if not _LINE_OF_WORDS.fullmatch(line) or _ROW_START.search(line):
            return False
        # The numbers of a Margolus or long-range rule can look like a spreadsheet's cells.
        rule = rule_named_in(decode_utf8(line).strip())
        if rule and is_built_in(rule):
            return True
        return not (self._is_row_with_bad_field(line) or self._has_row_of_symbols(line))

    def _has_row_of_symbols(self, line: bytes) -> bool:
        """Return whether a line with a word in it holds a row, like `#..# top` or `..abc..`."""
        for word in line.replace(b":", b" ").split():
            if len(word) < _MIN_LABELLED_ROW or len(word) not in self._row_widths:
                continue
            others = word.translate(None, self._symbols)
            is_labelled_row = not others and len(set(word)) > 1  # Unlike the `###` of a heading.
            if is_labelled_row or (word == line.strip() and self._has_two_marks(word)):
                return True
        return False

    def _has_two_marks(self, word: bytes) -> bool:
        """Return whether the word has two or more of the board's symbols that are not letters."""
        return sum(code in self._symbols and not chr(code).isalpha() for code in word) > 1

    def _is_row_with_bad_field(self, line: bytes) -> bool:
        """Return whether a line with a word in it is a row with a bad field, like `0,1,oops,0`.

        Such a row must cause an error, and not be skipped as a caption.
        """
        fields = _split_fields(line)
        cell_count = sum(1 for field in fields if _CELL_VALUE.fullmatch(field))
        is_laid_out_as_a_row = _field_layout(line) in self._row_layouts
        if not FIELD_SEPARATOR.search(line):
            ornament_count = sum(1 for field in fields if field in b"*OX._")
            number_count = cell_count - ornament_count
            return 2 * number_count > len(fields) and (number_count > 2 or is_laid_out_as_a_row)
        min_cells = 2 if b"" in fields else 1  # A spreadsheet pads a title with empty fields.
        return cell_count > 2 or (cell_count >= min_cells and is_laid_out_as_a_row)


def _field_layout(line: bytes) -> tuple[bytes, int]:
    """Return the line's separators, and its number of fields."""
    return b"".join(FIELD_SEPARATOR.findall(line)), len(_split_fields(line))


def _split_fields(line: bytes) -> list[bytes]:
    """Split a line at its separators, or at spaces if it has none."""
    fields = FIELD_SEPARATOR.split(line)
    if len(fields) == 1:
        return line.split()
    return [field.strip(b' "') for field in fields]


def extract_json_rows(text: Text, builder: PatternBuilder) -> Text:
    """Return the one 2-D array in a JSON object, or the text unchanged if it is no JSON object.

    The builder is given any name, author and rule at the object's top level.
    """
    if not _JSON_OBJECT_START.match(text.data):
        return text
    if len(text.data) > _MAX_JSON_BYTES:
        raise InputError(f"{text.display_name} is over the limit of 32 MiB for a JSON object")
    try:
        document = json.loads(text.data)
        arrays = list(_iter_arrays_of_rows(document))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{text.display_name} is not valid JSON: {error}") from None
    if len(arrays) != 1:
        raise InputError(
            f"{text.display_name} is JSON with {len(arrays):,} arrays of rows; "
            "a board needs exactly one"
        )
    fields = document.items() if isinstance(document, dict) else ()
    strings = {key.lower(): value for key, value in fields if isinstance(value, str)}
    builder.name = strings.get("name", "")
    builder.author = strings.get("author", "")
    for key, value in fields:
        if key.lower() in _JSON_RULE_KEYS and value:
            # Any value but text is then refused, unless the caller gives the rule.
            builder.set_rule(
                value if isinstance(value, str) else json.dumps(value), text.display_name
            )
    return text.with_data(json.dumps(arrays[0], ensure_ascii=False).encode(errors="replace"))


def _iter_arrays_of_rows(value: Any) -> Iterator[list[Any]]:
    """Yield every list of rows, at any depth in a JSON value."""
    if isinstance(value, dict):
        for part in value.values():
            yield from _iter_arrays_of_rows(part)
    elif isinstance(value, list) and value:
        if all(map(_is_json_row, value)):
            yield value
        elif isinstance(value[0], list | dict):
            for part in value:
                yield from _iter_arrays_of_rows(part)


def _is_json_row(value: Any) -> bool:
    """Return whether a JSON value is one row: a flat list, or a string of cell symbols."""
    if isinstance(value, str):
        return bool(value and _ROW.fullmatch(value.encode(errors="replace")))
    return isinstance(value, list) and bool(value) and not isinstance(value[0], list | dict)


def refuse_coordinates(text: Text) -> None:
    """Raise InputError if the text is a list of coordinates, not a board.

    Lines of two numbers each are taken for coordinates. The exception is when every number is 0 or
    1 and some line is repeated: a board can repeat a row, but a list would not repeat a cell.
    """
    lines = text.data[:_SAMPLE_BYTES].split(b"\n")
    if len(text.data) > _SAMPLE_BYTES:
        lines.pop()
    if (
        lines
        and not _COORDINATE_PAIR.fullmatch(lines[0])
        and _COORDINATES_HEADING.fullmatch(lines[0])
    ):
        del lines[0]
    matches = [_COORDINATE_PAIR.fullmatch(line) for line in lines if line.strip()]
    pairs = [match.groups() for match in matches if match]
    if not pairs or len(pairs) < len(matches):
        return
    digits = b"".join(x + y for x, y in pairs[1:] or pairs)  # The first pair may be a size.
    could_be_cells = not digits.translate(None, b"01")
    if could_be_cells and len(set(pairs)) < len(pairs):
        return
    message = "this looks like a list of coordinates, which needs #Life 1.06 above it"
    if could_be_cells:
        message += "; if it is a board, write its rows in * and _"
    raise text.error_at(0, message)


def strip_size_line(text: Text, builder: PatternBuilder) -> tuple[Text, DeclaredSize | None]:
    """Remove a first line that gives the size, such as `4 8`. Return the rows and any size.

    Any text below the declared number of rows becomes the builder's comments.
    """
    found = SIZE_LINE.match(text.data)
    if not found:
        return text, None
    size = DeclaredSize(
        text.first_line, decode_utf8(found[0]).strip(), sorted(map(int, found.groups()))
    )
    rest = text.slice(found.end())
    rest = rest.slice(len(rest.data) - len(rest.data.lstrip(b"\n")))
    starts, lengths = line_spans(rest.data)
    height = len(starts)
    rows_end = len(rest.data)
    for side in size.sides:
        if side < len(starts) and not _starts_with_a_row(rest.data[starts[side] :]):
            height = side
            rows_end = int(starts[side])
            break
    first_row = rest.data[: lengths[0]]
    if not (found[0] + first_row).translate(None, b"01, \t\n"):  # The size may be cells itself.
        width = first_row.count(b"0") + first_row.count(b"1")
        if size.sides == [1, 1] or size.sides != sorted((width, height)):
            return text, None
    check_skipped_text(rest.slice(rows_end), rows_end, force=builder.options.force)
    for line in rest.slice(rows_end).iter_lines():
        builder.add_comment(line)
    return rest.slice(0, rows_end), size


def _starts_with_a_row(data: bytes) -> bool:
    """Return whether the first line that is not blank matches `_ROW`."""
    return bool(_ROW.fullmatch(data[:_SAMPLE_BYTES].lstrip().partition(b"\n")[0]))


def extract_first_phase(text: Text) -> Text:
    """Return the first board, with a warning, if the text is several boards of one size.

    Otherwise return the whole text. Search programs print such a board for each phase of the
    oscillator or spaceship that they found.
    """
    # Where dead cells are written out, a spreadsheet's row of empty fields is an empty line.
    gap = _EMPTY_SPREADSHEET_ROWS if b"0" in text.data else _EMPTY_LINES
    parts = gap.split(b"\n\n%s\n\n" % text.data, maxsplit=_MAX_PHASES_COMPARED)
    boards = [board for board in parts[:_MAX_PHASES_COMPARED] if board]
    if len(boards) < 2 or not any(b"\n" in board for board in boards):
        return text
    start = text.data.index(boards[0])
    stop = start + len(boards[0])
    second_start = text.data.index(boards[1], stop)
    sizes = {(board.count(b"\n"), len(board.translate(None, b' "'))) for board in boards}
    if len(sizes) > 1:
        text.warn_at(
            second_start, "this part differs in size from the last, so both were read as one board"
        )
        return text
    text.warn_at(second_start, "there is another board of this size here; only the first was read")
    return text.slice(start, stop)
