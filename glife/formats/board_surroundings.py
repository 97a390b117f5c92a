"""Finding a plain board's rows among what surrounds them: captions, a size line, JSON, phases."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from glife.formats.header import PatternBuilder, rule_named_in
from glife.formats.text import Text, decode_utf8, line_spans
from glife.system import InputError

FIELD_SEPARATOR = re.compile(rb"[,;\t]")

_SAMPLE_BYTES = 2000  # How much of each end of the text is looked at.
_MAX_JSON_BYTES = 2**25
_MAX_PHASES_COMPARED = 1000
_JSON_RULE_KEYS = ("rule", "rules", "rulestring", "rule_string")

_WORD = rb"(?!true|false)(?=[ox]*+[a-np-wyz])[a-z]{3}"  # Three letters that are not just cells.
_LINE_OF_WORDS = re.compile(rb"(?i)[^\n]*?(?<![a-z])%s.*|sep=." % _WORD)  # Or Excel's `sep=,`.
# A list that opens with a cell, or a line that starts with two cells.
_ROW_START = re.compile(rb"(?i)[\[{][ \t]*[01tf\"']|^[ \t,;]*(?:[.*_01ox][ \t,;]*){2}\W")
# A cell, or what a program or a spreadsheet writes when it cannot work one out.
_CELL_VALUE = re.compile(rb"(?i:[01](?:\.0+)?|true|false|nan)|#[A-Z/0]+[!?]|#N/A|[*OX._]")
# Nothing but cells, in any of their forms, and what may lie between them.
_ROW = re.compile(rb"(?i)(?>[-*#ox@01._,;|\"'\s\x80-\xff]|true|false)*+")
# Two numbers, such as `4 8`, `4x8` or `4,8`, on one line or two.
_SIZE_LINE = re.compile(
    rb"\s*+([1-9][0-9]{0,8})(?:[ \t]*+\n\s*+|[ \t,x]++)([1-9][0-9]{0,8})[ \t]*+\n"
)
_COORDINATE = rb"(-?(?:0|[1-9][0-9]{0,18}))"
_COORDINATE_PAIR = re.compile(  # Such as `1 2`, `1,2` or `(1, 2),`.
    rb"[\s(\[]*+%s(?:[ \t]*+[,;]|[ \t])[ \t]*+%s[\s)\],]*+" % (_COORDINATE, _COORDINATE)
)
_COORDINATES_HEADING = re.compile(rb"(?i)\W*+(?:x\W++y|[0-9]++)\W*+")  # `x,y`, or a count.
_JSON_OBJECT_START = re.compile(rb'[\s\[]*+\{\s*+"[^"\n]*+"\s*+:')
_EMPTY_LINES = re.compile(rb"\n\s*\n")
_EMPTY_SPREADSHEET_ROWS = re.compile(rb'\n[\s,;"]*\n')


class DeclaredSize(NamedTuple):
    """The size that a line above the board gives."""

    line_number: int
    text: str  # As it was written.
    sides: list[int]  # The smaller first, since exercises give them in either order.


def strip_captions(text: Text, builder: PatternBuilder) -> Text:
    """Take off the lines of words above and below the rows.

    The builder is given them as comments, or as the rule where one names it.
    """
    finder = _CaptionFinder(text)
    # The line that each sample cuts is left out.
    above = finder.leading_captions(text.data[:_SAMPLE_BYTES].split(b"\n")[:-1])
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


class _CaptionFinder:
    """Tells captions from rows. That depends on how the first lines show rows to be written."""

    def __init__(self, text: Text) -> None:
        lines = text.data[: 2 * _SAMPLE_BYTES].split(b"\n")
        if len(text.data) > 2 * _SAMPLE_BYTES:
            lines.pop()
        rows = [line.strip() for line in lines if not _LINE_OF_WORDS.fullmatch(line)]
        rows = [row for row in rows if row not in (b"", b"#")]
        self._row_layouts = set(map(_field_layout, rows))
        cells = b"".join(rows)
        are_rows_full = len(set(map(len, rows))) == 1 and cells.translate(None, b"# ")
        self._lone_hash_may_be_a_row = b"#" in cells and not are_rows_full

    def leading_captions(self, lines: list[bytes]) -> list[bytes]:
        """Return the first lines, up to the last caption that comes before any row."""
        found = self._take_captions_and_filler(lines, b"# \t")
        has_comments = any(line.lstrip()[:1] == b"#" and line.strip(b"# \t") for line in found)
        if not has_comments:  # Then a line of # is a row, and no ornament.
            found = self._take_captions_and_filler(lines, None)
        while found and not self._is_caption(found[-1]):
            if found[-1].strip() == b"#" and not self._lone_hash_may_be_a_row:
                break
            found.pop()
        return found

    def _take_captions_and_filler(self, lines: list[bytes], filler: bytes | None) -> list[bytes]:
        """Return the first lines that are captions or only `filler`, which if None is spaces."""
        return list(takewhile(lambda line: not line.strip(filler) or self._is_caption(line), lines))

    def _is_caption(self, line: bytes) -> bool:
        if not _LINE_OF_WORDS.fullmatch(line) or _ROW_START.search(line):
            return False
        return not self._is_row_with_bad_field(line)

    def _is_row_with_bad_field(self, line: bytes) -> bool:
        """Return whether a line of words is really a row, which must be refused, not skipped."""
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
    """Return the one 2-D array in a JSON value that has keys. Any other text is left as it is.

    The builder is given any name, author and rule at the top level.
    """
    if not _JSON_OBJECT_START.match(text.data):
        return text
    if len(text.data) > _MAX_JSON_BYTES:
        raise InputError(f"{text.where} is over the limit of 32 MiB for a JSON object")
    try:
        document = json.loads(text.data)
        arrays = list(_iter_arrays_of_rows(document))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{text.where} is not valid JSON: {error}") from None
    if len(arrays) != 1:
        raise InputError(
            f"{text.where} is JSON with {len(arrays):,} arrays of rows; a board needs exactly one"
        )
    fields = document.items() if isinstance(document, dict) else ()
    strings = {key.lower(): value for key, value in fields if isinstance(value, str)}
    builder.name = strings.get("name", "")
    builder.author = strings.get("author", "")
    for key, value in fields:
        if key.lower() in _JSON_RULE_KEYS and value:
            # Any value but text is then refused, unless the caller gives the rule.
            builder.set_rule(value if isinstance(value, str) else json.dumps(value), text.where)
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
    if isinstance(value, str):
        return bool(value and _ROW.fullmatch(value.encode(errors="replace")))
    return isinstance(value, list) and bool(value) and not isinstance(value[0], list | dict)


def refuse_coordinates(text: Text) -> None:
    """Refuse text that is a list of coordinates, not a board.

    Lines of two numbers each are coordinates, unless all are 0 or 1 and some line comes twice, as
    only a row would.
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
    """Take off a size such as `4 8`, with which exercises start. Return the rows and the size.

    The builder is given whatever follows that many rows as comments.
    """
    found = _SIZE_LINE.match(text.data)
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
    for line in rest.slice(rows_end).iter_lines():
        builder.add_comment(line)
    return rest.slice(0, rows_end), size


def _starts_with_a_row(data: bytes) -> bool:
    return bool(_ROW.fullmatch(data[:_SAMPLE_BYTES].lstrip().partition(b"\n")[0]))


def extract_first_phase(text: Text) -> Text:
    """Return the first of several boards of one size, with a warning, or else the whole text.

    Search programs write a rule, and then each generation of what they found.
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
