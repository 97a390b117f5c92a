"""Reading and writing plain boards: grids of symbols, as in coding exercises and spreadsheets.

_*_        #       0,1,0       [[0, 1, 0],
__*         #      0,0,1        [0, 0, 1],
***       ###      1,1,1        [1, 1, 1]]
"""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from glife.core import Blocks, Snapshot
from glife.formats.base import CellCollector, ReadOptions
from glife.formats.board_surroundings import (
    FIELD_SEPARATOR,
    extract_first_phase,
    extract_json_rows,
    refuse_coordinates,
    strip_captions,
    strip_size_line,
)
from glife.formats.header import PatternBuilder, format_rule_line
from glife.formats.text import (
    MAX_QUOTED_CHARACTERS,
    WHITESPACE,
    Text,
    decode_utf8,
    find_line_end,
    find_line_start,
    iter_live_cells,
    iter_two_state_rows,
    line_spans,
)
from glife.system import InputError, quote

_LIVE_SYMBOLS = b"*#OoXx@1"
_DEAD_SYMBOLS = b"._-0"
_SEPARATORS = b",;\t"  # Between the fields of a spreadsheet's row.
_BRACKETS_AND_QUOTES = b"[](){}\"'"
_ASCII_FOR_UNICODE_SYMBOL = dict.fromkeys("█■●⬛◼◾▪", b"#") | dict.fromkeys("□○⬜◻◽▫·░", b".")
_LIVE_TO_STAR = bytes.maketrans(_LIVE_SYMBOLS, b"*" * len(_LIVE_SYMBOLS))

# How far past a bad character to read, so that an error can quote the spreadsheet field with it.
_MAX_FIELD_BYTES = 400
# How much of the text is searched to decide whether an error should treat it as a spreadsheet.
_SPREADSHEET_SAMPLE_BYTES = 4000

_SPACE = re.compile(rb"[ \t]")
_INDENT = re.compile(rb"(?m)^[ \t]*+(?=\S)")
_TRAILING_SPACES = re.compile(rb"(?m)(?<![ \t])[ \t]++$")
_INDENT_OR_DOUBLE_SPACE = re.compile(rb"(?m)^[ \t]|[ \t]{2}")
_ADJACENT_SYMBOLS = re.compile(rb"\S\S")  # Two symbols with no space between them.
_TAB_BETWEEN_SYMBOLS = re.compile(rb"\S *+\t++ *+\S")  # The sign of tab-separated fields.
_BINARY_FIELD = re.compile(rb"(?m)(^|[,;\t]) *[01] *([,;\t]|$)")  # A field that is 0 or 1.
# What follows the digit when 0 or 1 is written as a float: `1.`, `1.0`, `1.00e+00` or `1e+00`.
_FLOAT_SUFFIX = re.compile(
    rb"[.eE](?<=(?<![^\s,;\"])[01].)(?:(?<=\.)0*+(?:[eE]\+00)?|(?<!\.)\+00)(?![^\s,;\"])"
)
_TABLE_BORDER = re.compile(rb"(?m)^[ \t]*+\||\|[ \t]*+$")  # A `|` at either end of a line.
# The start of a list in source code: `[`, `{`, `(` or `board = np.array([`.
_LIST_START = re.compile(rb"\s*+(?:[\w ]{1,40}=\s*+)?(?:(?:np\.)?array\()?[\[{(]")
# The source code round a list: `name =`, `np.array(`, `, dtype=int` or a final semicolon.
_CODE_AROUND_LIST = re.compile(rb"\A[\w\s]*+=|(?:np\.)?array\(|,\s*+dtype=[\w.]++|;\s*+\Z")
# A list with no list inside it: `[0, 1, 0]`.
_INNERMOST_LIST = re.compile(rb"[\[{(]([^][{}()]*+)[]})]")
_STRING_LITERAL = re.compile(rb"[\"']([^\"'\n]*+)[\"']")


def read(text: Text, options: ReadOptions) -> Snapshot:
    """Read a plain board, or refuse the text as no pattern, since this format is tried last."""
    builder = PatternBuilder(text, options)
    text.check_line_limit()
    rows = _trim_empty_lines(extract_json_rows(text, builder))
    rows = _trim_empty_lines(strip_captions(rows, builder))
    refuse_coordinates(rows)
    rows, size = strip_size_line(rows, builder)
    if builder.rule:
        rows = extract_first_phase(rows)
    rows = _to_one_character_per_cell(_trim_empty_lines(rows))
    _refuse_mixed_symbols(rows)
    blocks, width, height = read_rows(rows, options)
    if size and size.sides != sorted((width, height)):
        raise text.error_on_line(
            size.line_number,
            f"{quote(size.text)} is not the size of the board below, which has {height:,} rows "
            f"of {width:,}",
        )
    if builder.comments and (height < 2 or width < 2 or not blocks):
        raise _not_a_pattern_error(text, 0)
    if height == 1 and width > 3 and b"\n" not in text.data:
        text.warn_at(0, "this was read as a board of one row; if it had more, the breaks are lost")
    if builder.comments:
        text.warn_at(0, "the text round the board was kept as a comment")
    return builder.build_at_default_corner(blocks, width, height)


def read_rows(text: Text, options: ReadOptions) -> tuple[Blocks, int, int]:
    """Read rows of live and dead symbols. Return the cells, the width and the height.

    The first symbol of the first row is the cell (0, 0).
    """
    if _has_dead_symbol(text.data):
        text = _strip_double_spacing(_strip_layout_spaces(text))
    else:
        text = _tidy_spaces_as_dead_cells(text)
    return read_star_rows(text.with_data(text.data.translate(_LIVE_TO_STAR)), options)


def read_star_rows(stars: Text, options: ReadOptions) -> tuple[Blocks, int, int]:
    """Read rows in which `*` is alive and any other byte is dead, as `read_rows` does."""
    collector = CellCollector(options)
    width = 0
    height = 0
    for chunk in stars.iter_chunks():
        starts, lengths = line_spans(chunk.data)
        for xs, ys in iter_live_cells(chunk.data, starts):
            collector.add_cells(xs, ys + height)
        width = max(width, int(lengths.max()))
        height += len(starts)
    return collector.to_blocks(), width, height


def iter_bytes(pattern: Snapshot, rule_file_text: str) -> Iterator[bytes]:
    """Yield the pattern as a board of `*` and `_`.

    `rule_file_text` is ignored, since this format cannot embed a Golly .rule file.
    """
    yield format_rule_line(pattern, "Rule = ")
    yield from iter_two_state_rows(pattern, b"_", b"*")


def _has_dead_symbol(data: bytes) -> bool:
    """Return whether the data has any of `_DEAD_SYMBOLS`. If not, its dead cells are spaces."""
    return any(symbol in data for symbol in _DEAD_SYMBOLS)


def _trim_empty_lines(text: Text) -> Text:
    """Remove the blank lines above and below the board.

    Where dead cells are spaces, a line of spaces as wide as the first row is a row, and is kept.
    """
    data = text.data
    first = len(data) - len(data.lstrip())
    last = len(data.rstrip())
    if first >= last:
        return text.with_data(b"")
    start = find_line_start(data, first)
    stop = find_line_end(data, last)
    if not _has_dead_symbol(data):
        dead_row = b" " * (find_line_end(data, first) - start)
        above = data[:start].lstrip(b"\n")
        below = data[stop:].rstrip(b"\n")
        if not above.replace(dead_row + b"\n", b""):
            start -= len(above)
        if not below.replace(b"\n" + dead_row, b""):
            stop += len(below)
    return text.slice(start, stop)


def _to_one_character_per_cell(text: Text) -> Text:
    """Reduce each cell to one ASCII symbol, and take out brackets, quotes and separators."""
    data = text.data
    if not data.isascii():
        for unicode_symbol, symbol in _ASCII_FOR_UNICODE_SYMBOL.items():
            data = data.replace(unicode_symbol.encode(), symbol)
    if _LIST_START.match(data):
        text = _trim_empty_lines(text.with_data(_list_to_lines(data)))
        refuse_coordinates(text)
        data = text.data
    if b"e" in data or b"E" in data:
        for word, digit in ((b"false", b"0"), (b"true", b"1")):
            for variant in (word, word.title(), word.upper()):
                data = data.replace(variant, digit)
    if b"0." in data or b"1." in data or b"+00" in data:
        data = text.with_data(data).without(_FLOAT_SUFFIX).data
    if b"|" in data:
        data = text.with_data(data).without(_TABLE_BORDER).data.replace(b"|", b",")
    text = text.with_data(data.translate(None, _BRACKETS_AND_QUOTES))
    stray = text.find_byte_not_in(_LIVE_SYMBOLS + _DEAD_SYMBOLS + _SEPARATORS + WHITESPACE)
    if stray is not None or not text.data.translate(None, _SEPARATORS + WHITESPACE):
        raise _not_a_pattern_error(text, stray or 0)
    if separator := _find_separator(text.data):
        return _trim_empty_lines(_join_fields(text, separator))
    return text


def _list_to_lines(data: bytes) -> bytes:
    """Put each row of a program's list of lists, or list of strings, on a line of its own."""
    data = _CODE_AROUND_LIST.sub(b"", data)
    row_syntax = _INNERMOST_LIST
    rows: list[bytes] = row_syntax.findall(data)
    if len(rows) == 1:
        strings = _STRING_LITERAL.findall(rows[0])
        if not strings:
            return rows[0].replace(b";", b"\n")  # A matrix such as [0 1; 1 0].
        rows = strings
        row_syntax = _STRING_LITERAL
    else:
        rows = [row.replace(b"\n", b"").strip().removesuffix(b",") for row in rows]
    if row_syntax.sub(b"", data).translate(None, b"[]{}()," + WHITESPACE):
        return data  # It holds more than rows, which the caller will refuse.
    return b"\n".join(rows)


def _find_separator(data: bytes) -> bytes | None:
    """Return the character between a spreadsheet's fields, or None if this is no spreadsheet."""
    for separator in (b";", b","):
        if separator in data:
            return separator
    if b"\t" in data and _TAB_BETWEEN_SYMBOLS.search(data):
        return b"\t"
    return None


def _join_fields(text: Text, separator: bytes) -> Text:
    """Take the separators out of a spreadsheet's rows, where an empty field is a dead cell."""
    data = text.data.translate(None, b" \t".replace(separator, b""))
    while b"\n\n" in data:  # A dead row would have its separators.
        data = data.replace(b"\n\n", b"\n")
    long_field = re.search(rb"[^%s\n]{2}" % separator, data)
    if long_field:
        has_second_column = re.search(rb"%s[^%s\n]" % (separator, separator), data)
        if has_second_column:
            raise _not_a_pattern_error(text.with_data(data), long_field.start())
        return text.with_data(data.replace(separator, b""))  # Whole rows, each before a comma.
    dead = next((bytes([code]) for code in _DEAD_SYMBOLS if code in data), None)
    if dead:  # Then empty fields at the end are the sheet's, not the board's.
        trailing_separators = re.compile(rb"(?m)%s(?<!%s{2})%s*+$" % ((separator,) * 3))
        data = text.with_data(data).without(trailing_separators).data.strip(b"\n")
    filled = b"\n" + data + b"\n"
    # One pass between separators fills only every other empty field of a run, so there are two.
    between = (separator, separator)
    for left, right in ((b"\n", separator), (separator, b"\n"), between, between):
        filled = filled.replace(left + right, left + (dead or b".") + right)
    return text.with_data(filled[1:-1].replace(separator, b""))


def _refuse_mixed_symbols(text: Text) -> None:
    """Refuse a board with both X and O, say, where there is no telling which one is alive."""
    for symbols, meaning in ((_LIVE_SYMBOLS, "live"), (_DEAD_SYMBOLS, "dead")):
        found = {bytes([code]).upper() for code in symbols if code in text.data}
        if len(found) > 1 and found != {b"O", b"*"}:
            upper = text.data.upper()
            first, second, *_ = sorted(upper.find(symbol) for symbol in found)
            raise text.error_at(
                second,
                f"both {text.quote_character(first)} and {text.quote_character(second)} may mean "
                f"a {meaning} cell; draw a board with one symbol for live cells and one for dead",
            )
    if b"0" in text.data and any(code in text.data for code in _LIVE_SYMBOLS if code != ord("1")):
        raise _not_a_pattern_error(text, text.data.find(b"0"))


def _tidy_spaces_as_dead_cells(text: Text) -> Text:
    """Normalise the whitespace of a board whose dead cells are spaces.

    Trailing spaces are kept as cells only if all lines have the same length. A tab that is not
    indentation or trailing is refused.
    """
    _, lengths = line_spans(text.data)
    if len(np.unique(lengths)) > 1:
        text = text.with_data(text.without(_TRAILING_SPACES).data.rstrip())
    if b"\t" in text.data:
        text = dedent(text.without(_TRAILING_SPACES))
    if b"\t" in text.data:
        raise text.error_at(
            text.data.find(b"\t"), "a tab may be any number of dead cells; write them as dots"
        )
    return text


def _strip_layout_spaces(text: Text) -> Text:
    """Remove spaces that only lay the board out, where dead cells have a symbol of their own."""
    if b" " not in text.data and b"\t" not in text.data:
        return text
    text = dedent(text.without(_TRAILING_SPACES))
    data = text.data
    first_space = _SPACE.search(data)
    if not first_space:
        return text
    unspaced = data.translate(None, b" \t")
    _, lengths = line_spans(unspaced)
    are_rows_even = len(np.unique(lengths[lengths > 0])) == 1
    is_every_cell_spaced = not _ADJACENT_SYMBOLS.search(data)
    if len(lengths) == 1 and not is_every_cell_spaced:
        rows = data.split()
        if len(set(map(len, rows))) > 1:
            raise text.error_at(0, "these may be one row or several; put each on a line of its own")
        text.warn_at(0, "the blanks on this line were taken for lost line breaks")
        return text.with_data(b"\n".join(rows))
    if are_rows_even or (is_every_cell_spaced and not _INDENT_OR_DOUBLE_SPACE.search(data)):
        return text.with_data(unspaced)
    if b"\t" in data or b"0" in data:
        raise text.error_at(
            first_space.start(),
            "the rows differ in length, so these blanks may or may not be cells; remove them",
        )
    text.warn_at(first_space.start(), "blanks among the cells were read as dead cells")
    return text


def _strip_double_spacing(text: Text) -> Text:
    """Remove the empty lines of double-spaced text. Other empty lines are rows of dead cells."""
    if b"\n\n" not in text.data:
        return text
    _, lengths = line_spans(text.data)
    if len(lengths) > 4 and not lengths[1::2].any() and (lengths[::2] == lengths[0]).all():
        text.warn_at(0, "every other line is empty, and was not taken for a row of dead cells")
        return text.with_data(text.data.replace(b"\n\n", b"\n"))
    if b"O" not in text.data and len(np.unique(lengths)) == 2:  # With O, it is the .cells custom.
        text.warn_at(text.data.find(b"\n\n") + 1, "this empty line was read as a row of dead cells")
    return text


def dedent(text: Text) -> Text:
    """Remove the shortest indent of any line that is not blank from every line that has it."""
    indents = (_INDENT.findall(chunk.data) for chunk in text.iter_chunks())
    indent = min(chain.from_iterable(indents), key=len, default=b"")
    return text.with_data((b"\n" + text.data).replace(b"\n" + indent, b"\n")[1:])


def _not_a_pattern_error(text: Text, offset: int) -> InputError:
    """Return the error for the bad character at `offset`, naming its field in a spreadsheet."""
    line_start = find_line_start(text.data, offset)
    line = text.data[line_start : offset + _MAX_FIELD_BYTES].partition(b"\n")[0]
    fields = FIELD_SEPARATOR.split(line)
    if len(fields) > 1 and _BINARY_FIELD.search(text.data[:_SPREADSHEET_SAMPLE_BYTES]):
        index = len(FIELD_SEPARATOR.findall(line[: offset - line_start]))
        field = quote(decode_utf8(fields[index]).strip(), MAX_QUOTED_CHARACTERS)
        return text.error_at(offset, f"field {index + 1}, {field}, is not a cell; write 1 or 0")
    return text.error_at(
        offset,
        f"{text.quote_line(offset)} is not part of a pattern; glife reads RLE, .cells, Life 1.05 "
        "and 1.06, macrocell, MCell, apgcodes, and boards of * and _, # and dots, or 1 and 0",
    )
