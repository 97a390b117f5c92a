"""Reading and writing plaintext (.cells), LifeWiki's format for small patterns.

    !Name: Glider
    .O.
    ..O
    OOO

Its forerunner, dblife, is read too. A dblife file may have run counts (`2.O` for `..O`), and a
*cursor line* of editor commands (`2k3h@!`) that positions the pattern, which glife ignores.

A `builder` collects the pattern's metadata and rule.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from glife.core import Metadata, Rect, Snapshot, rule_string
from glife.formats.base import ReadOptions
from glife.formats.board import read_rows
from glife.formats.header import PatternBuilder, format_metadata, format_rule_line, rule_named_in
from glife.formats.runs import decode_runs
from glife.formats.text import WHITESPACE, Text, decode_utf8, iter_two_state_rows

# How much of the text is searched for an indented comment, whose indent is then removed from all
# lines.
_INDENT_SAMPLE_BYTES = 1000
_DBLIFE_TO_RLE = bytes.maketrans(b".O*\n", b"boo$")

_COMMENT_LINE = re.compile(rb"(?m)^[ \t]*+!(.*)\n?")  # The group is the text after the `!`.
_COMMENT_INDENT = re.compile(rb"(?m)^[ \t]++(?=!)")  # The spaces before a comment's `!`.
_NAME_LINE = re.compile(rb"(?i)\s*!name:")
# Cells such as `.O` at the very end of the text. In a file of only comments, they show that line
# breaks were lost.
_CELLS_AT_THE_END = re.compile(rb"[.O]{2}\s*\Z")
_DBLIFE_CURSOR_LINE = re.compile(rb"(?m)^[ \t]*+[-0-9hjkl]*+@![ \t]*+$")
# An error in dblife's rows: an invalid character, or a count that has no cell after it or starts
# with 0.
_DBLIFE_FAULT = re.compile(rb"[^0-9.O*\s]|[0-9](?![0-9.O*])|(?<![0-9])0")


def read(text: Text, options: ReadOptions) -> Snapshot:
    """Read a plaintext or dblife file."""
    builder = PatternBuilder(text, options)
    text.check_line_limit()
    if indent := _COMMENT_INDENT.search(text.data[:_INDENT_SAMPLE_BYTES]):
        text = text.with_data(text.data.replace(b"\n" + indent[0], b"\n"))
    for comment in _COMMENT_LINE.finditer(text.data):
        _read_comment(decode_utf8(comment[1]), builder)
    # Here the comments are empty lines, so that messages have the right line numbers.
    body = text.with_data(_COMMENT_LINE.sub(b"\n", text.data))
    if any(code in body.data for code in b"123456789@") and b"O" in body.data:
        return _read_dblife(text.without(_COMMENT_LINE), body, builder)
    stray = body.find_byte_not_in(b"Oo*Xx." + WHITESPACE)
    if stray is not None:
        raise body.error_at(
            stray,
            f"{body.quote_character(stray)} is not a cell; in a .cells file O is alive, . is "
            "dead, and a comment starts with !",
        )
    if not body.data or body.data.isspace():
        if not _NAME_LINE.match(text.data) or _CELLS_AT_THE_END.search(text.data):
            raise text.error_at(
                0, "there are only comments here; put each row on a line of its own"
            )
        return builder.build_at_default_corner(*read_rows(body.with_data(b""), options))
    # An empty line is a row, except above the first comment and below the last row.
    data = _COMMENT_LINE.sub(b"", text.data.lstrip()).rstrip()
    first_cell = len(body.data) - len(body.data.lstrip())
    empty_rows_above = data.count(b"\n", 0, -len(data.lstrip()))
    rows = replace(text, data=data, first_line=body.line_number_at(first_cell) - empty_rows_above)
    return builder.build_at_default_corner(*read_rows(rows, options))


def _read_comment(line: str, builder: PatternBuilder) -> None:
    """Give the builder the name, the author or the comment in a line, given without its `!`."""
    key, colon, value = line.partition(":")
    key = key.lower() if colon else ""
    if key == "name" and not builder.name:
        builder.name = value.strip()
    elif key == "author" and not builder.author:
        builder.author = value.strip()
    elif key == "rule" and value.strip() == builder.rule and not builder.comments:
        pass  # It is the pattern's rule, and would be out of date as a comment once that changed.
    else:
        builder.add_comment(line)


def _read_dblife(rows: Text, body: Text, builder: PatternBuilder) -> Snapshot:
    """Read a dblife file's `rows`, which are its text with the comment lines removed.

    `body` is the same text with the comment lines left blank, so errors have the right line
    numbers.
    """
    body = body.without(_DBLIFE_CURSOR_LINE)
    if fault := _DBLIFE_FAULT.search(body.data):
        raise body.error_at(
            fault.start(),
            f"{body.quote_character(fault.start())} is not a cell; in a dblife file O is "
            "alive, . is dead, and a count goes before either",
        )
    data = _DBLIFE_CURSOR_LINE.sub(b"", rows.data).strip().translate(_DBLIFE_TO_RLE, b" \t")
    blocks = decode_runs(data, 0, 0, body, builder.options)
    box = blocks.bounds or Rect(0, 0, 0, 0)
    return builder.build_at_default_corner(blocks, box.right, box.bottom)


def iter_bytes(pattern: Snapshot, rule_file_text: str) -> Iterator[bytes]:
    """Yield the pattern as a plaintext file.

    `rule_file_text` is ignored, since this format cannot embed a Golly .rule file.
    """
    metadata = pattern.metadata
    name_and_author = format_metadata(metadata._replace(comments=()), "!Name:", "!Author:", "")
    yield name_and_author or b"!Name:\n"  # Golly knows the format by its first `!`.
    # The first line that names a rule counts, so a comment that names another must come later.
    if any(map(rule_named_in, "\n".join(metadata.comments).splitlines())):
        yield f"!Rule: {rule_string(pattern.rule, pattern.topology)}\n".encode()
    else:
        yield format_rule_line(pattern, "!Rule: ")
    yield format_metadata(Metadata(comments=metadata.comments), "", "", "!")
    yield from iter_two_state_rows(pattern, b".", b"O")
