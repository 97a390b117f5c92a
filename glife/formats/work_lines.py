"""The comment lines in which glife keeps the editor's work inside a pattern file.

The *work* is a pattern's view, bookmarks, keyframes and labels. It is a list of *records*, each of
which has the format's version, a kind, and a JSON object. A long record goes on in `+` lines.

    #C glife/1 label {"text":"The eater","at":[40,21]}

This file knows how a record is written as comments, and `recording/saved_work.py` knows what the
records mean. docs/formats.md describes both.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from glife.system import InputError

VERSION = 1

_WORK_LINE = re.compile(r"\s*+glife/(?P<version>[0-9]{1,9})\s++(?P<text>.*)", re.DOTALL)
_CONTINUATION_MARK = "+"
# As much of a record as goes on one line, which is far less than Golly can read. It does not end
# in a space, since readers drop those.
_LINE_PIECE = re.compile(r".{0,499}\S")
_JSON_STRING = re.compile(r'"(?>\\.|[^"])*+"')
# A character of a JSON string that is written as an escape. It is any that could mean something to
# Golly, LifeViewer or a forum, such as `!`, `=`, `#` and `[`, or a space that HTML would merge.
_UNSAFE_CHARACTER = re.compile(r"[^A-Za-z0-9 .,:;'?()/+%-]|(?<= ) ")


class Record(NamedTuple):
    """One record, as the comment lines that hold it."""

    lines: list[str]

    @property
    def is_newer(self) -> bool:
        """Whether it is in a later version of the format than this glife reads."""
        return _split_line(self.lines[0])[0] > VERSION

    @property
    def lacks_its_start(self) -> bool:
        """Whether even its first line is a `+` line."""
        return _split_line(self.lines[0])[1].startswith(_CONTINUATION_MARK)

    def parse(self) -> tuple[str, dict[str, Any]]:
        """Return the record's kind and its fields, or raise an InputError if it is damaged."""
        version, first = _split_line(self.lines[0])
        if version != VERSION:
            raise InputError(f"it has version {version}")
        rest = (_split_line(line)[1].removeprefix(_CONTINUATION_MARK) for line in self.lines[1:])
        kind, _, text = "".join([first, *rest]).replace("\t", " ").partition(" ")
        try:
            fields = json.loads(text, parse_float=_finite_float, parse_constant=_finite_float)
        except (ValueError, RecursionError):
            raise InputError("it is cut short, or is not JSON") from None
        if not isinstance(fields, dict):
            raise InputError("it is not a JSON object")
        return kind, fields


def is_work_line(comment: str) -> bool:
    """Return whether a comment, given without its `#C`, is part of a record."""
    return bool(_WORK_LINE.match(comment))


def has_work(comments: Iterable[str]) -> bool:
    """Return whether any of these comments is part of a record."""
    return any(map(is_work_line, comments))


def without_work(comments: Iterable[str]) -> tuple[str, ...]:
    """Return the comments that are no part of any record."""
    return tuple(comment for comment in comments if not is_work_line(comment))


def iter_records(comments: Iterable[str]) -> Iterator[Record]:
    """Yield the records among these comments, whatever their version and however damaged."""
    lines: list[str] = []
    for line in filter(is_work_line, comments):
        if lines and not _split_line(line)[1].startswith(_CONTINUATION_MARK):
            yield Record(lines)
            lines = []
        lines.append(line)
    if lines:
        yield Record(lines)


def format_record(kind: str, fields: dict[str, Any]) -> list[str]:
    """Return the comments that hold a record. A Fraction is written as a float."""
    plain_fields = json.loads(json.dumps(fields, default=float), parse_float=_shortest_number)
    text = json.dumps(plain_fields, separators=(",", ":"))
    text = _JSON_STRING.sub(_escape_string, text)
    text = re.sub(r"\[(?=\[)|\](?=\])", r"\g<0> ", text)  # LifeViewer's scripts are in [[ and ]].
    first, *rest = _LINE_PIECE.findall(f"{kind} {text}")
    pieces = [first, *(_CONTINUATION_MARK + piece for piece in rest)]
    return [f"glife/{VERSION} {piece}" for piece in pieces]


def _split_line(line: str) -> tuple[int, str]:
    """Return the version in a line of a record, and the text after it."""
    found = _WORK_LINE.match(line)
    assert found is not None
    return int(found["version"]), found["text"]


def _escape_string(string: re.Match[str]) -> str:
    """Return a JSON string with every unsafe character written as an escape."""
    if re.fullmatch(r'"\w*"', string[0]):  # Such as the key "caption_size".
        return string[0]

    def escape(character: re.Match[str]) -> str:
        code_units = character[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        return "".join(f"\\u{unit}" for unit in code_units)

    return f'"{_UNSAFE_CHARACTER.sub(escape, json.loads(string[0]))}"'


def _shortest_number(text: str) -> float:
    """Parse a JSON number, as an int if it is written like 16.0, so that it is written as 16."""
    return int(text.removesuffix(".0")) if text.endswith(".0") else float(text)


def _finite_float(text: str) -> float:
    """Parse a JSON number, raising a ValueError for infinity or NaN."""
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(text)
    return number
