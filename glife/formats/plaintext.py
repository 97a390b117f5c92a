"""Plaintext (.cells), LifeWiki's format for small patterns.

!Name: Glider
.O.
..O
OOO

Its forerunner, dblife, also has run counts (`2.O`) and a line that moves the cursor (`2k3h@!`).
"""

import re
from collections.abc import Iterator

from glife.core import Label, Rect, Snapshot, rule_string
from glife.formats.base import About, ReadOptions, comment_lines, rule_line
from glife.formats.board import read_rows
from glife.formats.embedded_rules import rule_named_in
from glife.formats.runs import decode_runs
from glife.formats.text import BLANKS, Text, string, write_rows

_COMMENT = re.compile(rb"(?m)^[ \t]*+!(.*)\n?")
_CURSOR = re.compile(rb"(?m)^[ \t]*+[-0-9hjkl]*+@![ \t]*+$")
_AS_RLE = bytes.maketrans(b".O*\n", b"boo$")


def read(text: Text, options: ReadOptions) -> Snapshot:
    about = About(text, options)
    text.require_few_lines()
    if indent := re.search(rb"(?m)^[ \t]++(?=!)", text.data[:1000]):
        text = text.changed(text.data.replace(b"\n" + indent[0], b"\n"))
    for comment in _COMMENT.finditer(text.data):
        _add_comment(string(comment[1]), about)
    in_place = text.changed(_COMMENT.sub(b"\n", text.data))
    if any(code in in_place.data for code in b"123456789@") and b"O" in in_place.data:
        return _read_dblife(text.without(_COMMENT), in_place, about)
    if (stray := in_place.first_outside(b"Oo*Xx." + BLANKS)) is not None:
        raise in_place.error(
            stray,
            f"{in_place.quote_character(stray)} is not a cell; in a .cells file O is alive, . is "
            "dead, and a comment starts with !",
        )
    first_row = re.search(rb"\S", in_place.data)
    if not first_row:
        if not re.match(rb"(?i)\s*!name:", text.data) or re.search(rb"[.O]{2}\s*\Z", text.data):
            raise text.error(0, "there are only comments here; put each row on a line of its own")
        return about.placed(*read_rows(in_place.changed(b""), options))
    # An empty line is a row, except above the first comment and below the last row.
    rows = _COMMENT.sub(b"", text.data.lstrip()).rstrip()
    first_line = in_place.line_at(first_row.start()) - rows.count(b"\n", 0, -len(rows.lstrip()))
    return about.placed(*read_rows(Text(rows, text.where, text.tell, first_line), options))


def write(pattern: Snapshot, rule_file: str) -> Iterator[bytes]:
    # Golly knows the format by its first `!`.
    label = pattern.label
    yield comment_lines(label._replace(comments=()), "!Name:", "!Author:", "") or b"!Name:\n"
    # The first line that names a rule counts, so a comment that names another must come later.
    if any(map(rule_named_in, "\n".join(label.comments).splitlines())):
        yield f"!Rule: {rule_string(pattern.rule, pattern.topology)}\n".encode()
    else:
        yield rule_line(pattern, "!Rule: ")
    yield comment_lines(Label(comments=label.comments), "", "", "!")
    yield from write_rows(pattern, b".", b"O")


def _read_dblife(rows: Text, in_place: Text, about: About) -> Snapshot:
    in_place = in_place.without(_CURSOR)
    if fault := re.search(rb"[^0-9.O*\s]|[0-9](?![0-9.O*])|(?<![0-9])0", in_place.data):
        raise in_place.error(
            fault.start(),
            f"{in_place.quote_character(fault.start())} is not a cell; in a dblife file O is "
            "alive, . is dead, and a count goes before either",
        )
    data = _CURSOR.sub(b"", rows.data).strip().translate(_AS_RLE, b" \t")
    blocks = decode_runs(data, 0, 0, in_place, about.options)
    box = blocks.bounds or Rect(0, 0, 0, 0)
    return about.placed(blocks, box.right, box.bottom)


def _add_comment(line: str, about: About) -> None:
    key, colon, value = line.partition(":")
    if colon and key.lower() == "name" and not about.name:
        about.name = value.strip()
    elif colon and key.lower() == "author" and not about.author:
        about.author = value.strip()
    elif colon and key.lower() == "rule" and value.strip() == about.rule and not about.comments:
        pass  # It is the pattern's rule, and would be out of date as a comment once that changed.
    else:
        about.add_comment(line)
