"""Checking that the text which a reader passes over is prose, and not more cells.

A *drawing* is two or more lines in a row that have no words, such as the rows of a board or a list
of coordinates, or else a line of run-length data.
"""

import re

from glife.formats.script_tokens import PASTE_IN_BLOCK
from glife.formats.text import Text
from glife.system import refuse_loss_unless_forced

_SAMPLE_BYTES = 2**20  # How much of the skipped text is examined.
# Drawings that are this many times the size of the part that was read are more than illustrations.
_MAX_SIZE_RATIO = 8

# Two or more letters that are neither cells (`oxo`, `tH`, `true`) nor part of run-length data, or a
# letter of another alphabet. UTF-8 starts with E2 or F0 for symbols, such as squares and emoji.
_WORD = (
    rb"(?<![A-Za-z0-9$])(?!(?:[bo]++|[oxOX]++|[HTt]++|(?i:true|false))(?![A-Za-z]))"
    rb"[A-Za-z]{2,}+(?![0-9$]|\.[.A-Za-z0-9])|[\xc3-\xe1\xe3-\xef]"
)
# A line of run-length data: one with a `$` and a cell, or a long one that has a count.
_RUN_LENGTH_LINE = rb"""
    (?= [^\n]*? \$ | (?= [^\n]*? [0-9] ) \S{20} ) (?= [^\n]*? [oA-X*] )
    (?> [0-9bo.*$!] | [p-y]?[A-X] ){3,}+ [ \t]*+ $"""
# A line that has no words, and is neither blank nor a Markdown fence.
_WORDLESS_LINE = rb"(?![^\n]*?(?:%s))(?![ \t]*+```)[ \t]*+\S[^\n]*+\n?" % _WORD
_DRAWING = re.compile(
    rb"(?mx) ^ (?: (?>%s){2,}+ | [ \t]*+ %s )" % (_WORDLESS_LINE, _RUN_LENGTH_LINE)
)
# What rules, underlines and the brackets of source code are made of.
_ORNAMENTS = b"-=_+|/\\<>()[]{};:, \t\n"


def find_drawings(data: bytes) -> list[re.Match[bytes]]:
    """Return the drawings in the data, of which only the start is examined if it is very long."""
    matches = _DRAWING.finditer(data, 0, _SAMPLE_BYTES)
    return [match for match in matches if match[0].translate(None, _ORNAMENTS)]


def check_skipped_text(skipped: Text, read_size: int, *, force: bool) -> None:
    """Warn if text that is passed over holds a drawing, or refuse it if most of the file is that.

    `read_size` is the size of the part that is read, in bytes or in cells. A LifeViewer script
    that pastes cells is refused too.
    """
    if paste := re.search(PASTE_IN_BLOCK.encode(), skipped.data[:_SAMPLE_BYTES]):
        refuse_loss_unless_forced(
            force,
            f"{skipped.location(paste.start())}: this script pastes cells, but is outside the "
            "pattern that is read",
            "put it in the pattern's comments, between [[ and ]] with spaces round each",
            skipped.warn,
        )
    drawings = find_drawings(skipped.data)
    if not drawings:
        return
    start = drawings[0].start()
    message = (
        f"{skipped.location(start)}: {skipped.quote_line(start)} looks like cells, but is outside "
        "the pattern that is read"
    )
    if sum(len(drawing[0]) for drawing in drawings) <= _MAX_SIZE_RATIO * read_size:
        skipped.warn(message)
    else:
        refuse_loss_unless_forced(force, message, "keep one pattern in the file", skipped.warn)
