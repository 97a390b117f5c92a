"""Taking off what forums, chats, mail and web pages put round a pattern."""

import html
import re
from itertools import takewhile

from glife.formats.rle import HEADER
from glife.formats.text import Text, string
from glife.system.text import plain

_HEAD = 2**16  # Markup that has not begun by here is not markup.
_LONGEST_POST = 2**25
_FENCES = [
    re.compile(fence, re.IGNORECASE | re.DOTALL)
    for fence in (
        # A word after a fence names a language, unless it could be cells.
        rb"(?P<mark>`{3,9}+|~{3,9}+)(?:(?![box]++\s)[a-z][\w+-]{0,20}[ \t]*+(?=\n))?"
        rb"(?P<inside>.*?)(?:(?P=mark)|\Z)",
        rb"\[(?P<mark>code|pre|rle|viewer)(?:[ =][^\]\n]{0,80})?\](?P<inside>.*?)"
        rb"(?:\[/(?P=mark)\]|\Z)",
        rb"<(?P<mark>pre|code|textarea)(?:\s[^<>]{0,200})?>(?P<inside>.*?)(?:</(?P=mark)>|\Z)",
        rb"(?P<mark>`{1,2}+)(?P<inside>[^`]++)(?P=mark)",
    )
]
_REMARK = re.compile(rb"[ \t>]*+(?:#[A-Za-z]|!)")
_PATTERN_SIGN = re.compile(rb"(?i)\$[0-9bo\s]{0,99}!|^[ \t]*+(?:!|#life|#mcell|\[m2\])", re.M)
_MENTIONED_TAG = re.compile(rb"(?i)#life 1\.0[56]|#mcell|\[m2\]")
_TAG = re.compile(rb"(?i)</?[a-z][a-z0-9]{0,9}(?:\s[^<>]{0,200})?/?>")
_BREAK = re.compile(rb"(?i)(?:<br\s{0,9}/?>|</p>|</div>)[ \t]*+\n?")
_ENTITY = re.compile(rb"&(?:[a-z]{2,6}|#[0-9]{1,6}|#x[0-9a-fA-F]{1,5});")
_BULLETIN_TAG = re.compile(
    rb"(?i)\[/?(?:quote|spoiler|b|i|tt|font|size|color)(?:=[^\]\n]{0,80})?\]"
)
_CODE_TITLE = re.compile(rb"(?im)^[ \t]*+code:[ \t]*+(?:select all[ \t]*+)?")
_QUOTE_MARKS = re.compile(rb"(?m)^[ \t]*+(?>> ?)++")
_ESCAPE = re.compile(rb"\\(?=[*_$#!.\[\]-])")
_COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]{0,30}[mK]")


def unwrapped(text: Text) -> Text:
    """The pattern alone. What is inside a file's own comments is never taken for markup."""
    if len(text.data) > _LONGEST_POST:
        return text
    if b"\x1b" in text.data:
        text = text.without(_COLOUR_CODE)
    if _occurs(_QUOTE_MARKS, text.data):
        text = text.without(_QUOTE_MARKS)
    text = _without_quotes(_fenced(text))
    data = text.data
    if _occurs(_TAG, data) or _occurs(_ENTITY, data) or _is_one_line_of_html(data):
        data = _TAG.sub(b"", _BREAK.sub(b"\n", data))
        data = _ENTITY.sub(lambda entity: html.unescape(entity[0].decode()).encode(), data)
        data = plain(string(data)).encode()
    for markup in (_BULLETIN_TAG, _CODE_TITLE, _ESCAPE):
        if _occurs(markup, data):
            data = markup.sub(b"", data)
    return text.changed(data)


def _fenced(text: Text) -> Text:
    """The inside of the first code block that holds a pattern."""
    for fence in _FENCES:
        if not _occurs(fence, text.data):
            continue
        early = takewhile(lambda block: block.start() < _HEAD, fence.finditer(text.data))
        blocks = [
            block
            for block in filter(_is_outside_remarks, early)
            if not _MENTIONED_TAG.fullmatch(block["inside"])
        ]
        likely = [block for block in blocks if _has_pattern(block["inside"])]
        if not blocks or (not likely and _has_pattern(text.data)):
            continue
        chosen, *others = likely or blocks
        if HEADER.search(text.data, 0, chosen.start()):
            continue
        if others:
            text.notice(others[0].start(), "there is another block here; only the first was read")
        return text.part(*chosen.span("inside"))
    return text


def _without_quotes(text: Text) -> Text:
    """A string as a program or a JSON file has it."""
    quoted = re.match(rb"\s*+(\"\"\"|'''|[\"'])", text.data)
    if not quoted or not (whole := text.data.rstrip()).endswith(quoted[1], quoted.end()):
        return text
    inside = text.part(quoted.end(), len(whole) - len(quoted[1]))
    if b"\n" in inside.data:
        return inside
    return inside.changed(inside.data.replace(b"\\r", b"").replace(b"\\n", b"\n"))


def _has_pattern(data: bytes) -> bool:
    return bool(HEADER.search(data) or _PATTERN_SIGN.search(data))


def _is_one_line_of_html(data: bytes) -> bool:
    """Whether <br> ends the lines, in which case the first comment seems to hold everything."""
    first_line = data[:_HEAD].lstrip().partition(b"\n")[0]
    return len(first_line) >= len(data[:_HEAD].strip()) and bool(_BREAK.search(first_line))


def _occurs(markup: re.Pattern[bytes], data: bytes) -> bool:
    return any(map(_is_outside_remarks, markup.finditer(data, 0, _HEAD)))


def _is_outside_remarks(match: re.Match[bytes]) -> bool:
    start = match.start()
    line_start = match.string.rfind(b"\n", max(0, start - _HEAD), start) + 1
    return not _REMARK.match(match.string, line_start, start)
