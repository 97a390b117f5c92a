"""The lines of words above and below a plain board: its comments, and its rule."""

import re
from itertools import takewhile

from glife.formats.common import About
from glife.formats.text.lines import Text, string
from glife.formats.text.rule_lines import rule_named_in

_MARGIN = 2000  # Bytes at each end in which to look.
_WORD = rb"(?!true|false)(?=[ox]*+[a-np-wyz])[a-z]{3}"
_CAPTION = re.compile(rb"(?i)[^\n]*?(?<![a-z])%s.*|sep=." % _WORD)
_ROW_START = re.compile(rb"(?i)[\[{][ \t]*[01tf\"']|^[ \t,;]*(?:[.*_01ox][ \t,;]*){2}\W")
# A cell, or what a program or a spreadsheet writes when it cannot work one out.
_VALUE = re.compile(rb"(?i:[01](?:\.0+)?|true|false|nan)|#[A-Z/0]+[!?]|#N/A|[*OX._]")


def without_captions(text: Text, about: About) -> Text:
    board = _Board(text)
    above = board.captions(text.data[:_MARGIN].split(b"\n")[:-1])
    rows = text.part(sum(len(line) + 1 for line in above))
    below = board.captions(rows.data[-_MARGIN:].split(b"\n")[:0:-1])[::-1]
    rows = rows.part(0, len(rows.data) - sum(len(line) + 1 for line in below))
    for line in above + below:
        caption = string(line).strip()
        if rule := rule_named_in(caption):
            about.set_rule(rule, text.place(text.data.find(line)))
        elif line:
            about.comments.append("" if caption == "#" else caption.removeprefix("# "))
    return rows


class _Board:
    """What is a caption depends on how the rows are written, which the first lines show."""

    def __init__(self, text: Text) -> None:
        lines = text.data[: 2 * _MARGIN].split(b"\n")
        if len(text.data) > 2 * _MARGIN:
            lines.pop()
        rows = [line.strip() for line in lines if not _CAPTION.fullmatch(line)]
        rows = [row for row in rows if row not in (b"", b"#")]
        self._shapes = set(map(_shape, rows))
        cells = b"".join(rows)
        full_rows = len(set(map(len, rows))) == 1 and cells.translate(None, b"# ")
        self._a_lone_hash_may_be_a_row = b"#" in cells and not full_rows

    def captions(self, lines: list[bytes]) -> list[bytes]:
        """The first lines, up to the last caption before any row."""
        in_hashes = self._leading(lines, b"# \t")
        has_comments = any(line.lstrip()[:1] == b"#" and line.strip(b"# \t") for line in in_hashes)
        found = in_hashes if has_comments else self._leading(lines, None)
        while found and not self._is_caption(found[-1]):
            if found[-1].strip() == b"#" and not self._a_lone_hash_may_be_a_row:
                break
            found.pop()
        return found

    def _leading(self, lines: list[bytes], filler: bytes | None) -> list[bytes]:
        return list(takewhile(lambda line: not line.strip(filler) or self._is_caption(line), lines))

    def _is_caption(self, line: bytes) -> bool:
        has_words = _CAPTION.fullmatch(line) and not _ROW_START.search(line)
        return bool(has_words) and not self._is_spoilt_row(line)

    def _is_spoilt_row(self, line: bytes) -> bool:
        """A row with a word in one of its fields must be refused, not passed over."""
        fields = _fields(line)
        values = sum(bool(_VALUE.fullmatch(field)) for field in fields)
        if not re.search(rb"[,;\t]", line):
            numbers = values - sum(field in b"*OX._" for field in fields)  # Those may be ornament.
            return 2 * numbers > len(fields) and (numbers > 2 or _shape(line) in self._shapes)
        return values > 2 or (values > (b"" in fields) and _shape(line) in self._shapes)


def _shape(line: bytes) -> tuple[bytes, int]:
    return re.sub(rb"[^,;\t]", b"", line), len(_fields(line))


def _fields(line: bytes) -> list[bytes]:
    fields = re.split(rb"[,;\t]", line)
    return [field.strip(b' "') for field in fields] if fields[1:] else line.split()
