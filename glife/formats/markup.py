"""Stripping the markup that forums, chats, mail and web pages put round a pattern."""

import html
import re

from glife.formats.rle import HEADER_SIZE
from glife.formats.text import Text, decode_utf8
from glife.system.text import replace_look_alikes

_HEAD_BYTES = 2**16  # Only this much of the start of the text is searched for markup.
_MAX_BYTES_WITH_MARKUP = 2**25  # A longer text is taken to have no markup.

# The kinds of code block, in order of preference. The group `mark` is the opening delimiter, and
# `inside` is the content. A block that is never closed runs to the end of the text.
_MARKDOWN_FENCE = (  # A word after the fence names a language, unless it could be cells.
    rb"(?P<mark>`{3,9}+|~{3,9}+)(?:(?![box]++\s)[a-z][\w+-]{0,20}[ \t]*+(?=\n))?"
    rb"(?P<inside>.*?)(?:(?P=mark)|\Z)"
)
# Such as `[code]...[/code]`.
_BBCODE_BLOCK = (
    rb"\[(?P<mark>code|pre|rle|viewer)(?:[ =][^\]\n]{0,80})?\](?P<inside>.*?)"
    rb"(?:\[/(?P=mark)\]|\Z)"
)
_HTML_BLOCK = rb"<(?P<mark>pre|code|textarea)(?:\s[^<>]{0,200})?>(?P<inside>.*?)(?:</(?P=mark)>|\Z)"
_MARKDOWN_INLINE_CODE = rb"(?P<mark>`{1,2}+)(?P<inside>[^`]++)(?P=mark)"
_CODE_BLOCKS = [
    re.compile(block, re.IGNORECASE | re.DOTALL)
    for block in (_MARKDOWN_FENCE, _BBCODE_BLOCK, _HTML_BLOCK, _MARKDOWN_INLINE_CODE)
]

_HTML_TAG = re.compile(rb"(?i)</?[a-z][a-z0-9]{0,9}(?:\s[^<>]{0,200})?/?>")
_HTML_LINE_BREAK = re.compile(rb"(?i)(?:<br\s{0,9}/?>|</p>|</div>)[ \t]*+\n?")
_HTML_ENTITY = re.compile(rb"&(?:[a-z]{2,6}|#[0-9]{1,6}|#x[0-9a-fA-F]{1,5});")
_BBCODE_TAG = re.compile(rb"(?i)\[/?(?:quote|spoiler|b|i|tt|font|size|color)(?:=[^\]\n]{0,80})?\]")
# The `Code: Select all` that phpBB forums show above a code block.
_FORUM_CODE_TITLE = re.compile(rb"(?im)^[ \t]*+code:[ \t]*+(?:select all[ \t]*+)?")
_MAIL_QUOTE_MARKS = re.compile(rb"(?m)^[ \t]*+(?>> ?)++")  # The `> > ` that starts a line.
_MARKDOWN_ESCAPE = re.compile(rb"\\(?=[*_$#!.\[\]-])")  # The backslash in `\*` or `\$`.
_TERMINAL_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,30}[mK]")  # An ANSI escape sequence.
_OPENING_QUOTE = re.compile(rb"\s*+(\"\"\"|'''|[\"'])")  # The start of a string literal.

# The start of a comment in a pattern file, such as `#C` or `!`.
_COMMENT_START = re.compile(rb"[ \t>]*+(?:#[A-Za-z]|!)")
# Evidence that text holds a pattern: the end of RLE data (`$3o!`), or a line that starts with `!`,
# `#Life`, `#MCell` or `[M2]`.
_PATTERN_EVIDENCE = re.compile(rb"(?im)\$[0-9bo\s]{0,99}!|^[ \t]*+(?:!|#life|#mcell|\[m2\])")
# The tag that names a file's format, such as `#Life 1.06`.
_FORMAT_TAG = re.compile(rb"(?i)#life 1\.0[56]|#mcell|\[m2\]")


def strip_markup(text: Text) -> Text:
    """Return the pattern without the markup round it. The pattern's own comments are left alone."""
    if len(text.data) > _MAX_BYTES_WITH_MARKUP:
        return text
    if b"\x1b" in text.data:
        text = text.without(_TERMINAL_COLOUR)
    if _has_markup(_MAIL_QUOTE_MARKS, text.data):
        text = text.without(_MAIL_QUOTE_MARKS)
    text = _unquote(_extract_code_block(text))
    data = text.data
    if _has_markup(_HTML_TAG, data) or _has_markup(_HTML_ENTITY, data) or _is_one_html_line(data):
        data = _HTML_TAG.sub(b"", _HTML_LINE_BREAK.sub(b"\n", data))
        data = _HTML_ENTITY.sub(lambda entity: html.unescape(entity[0].decode()).encode(), data)
        data = replace_look_alikes(decode_utf8(data)).encode()
    for markup in (_BBCODE_TAG, _FORUM_CODE_TITLE, _MARKDOWN_ESCAPE):
        if _has_markup(markup, data):
            data = markup.sub(b"", data)
    return text.with_data(data)


def _extract_code_block(text: Text) -> Text:
    """Return the inside of the first code block that holds a pattern, or else the whole text."""
    for kind in _CODE_BLOCKS:
        blocks = _find_code_blocks(kind, text.data)
        likely_blocks = [block for block in blocks if _looks_like_pattern(block["inside"])]
        if not blocks or (not likely_blocks and _looks_like_pattern(text.data)):
            continue
        chosen, *others = likely_blocks or blocks
        if HEADER_SIZE.search(text.data, 0, chosen.start()):
            continue
        if others:
            text.warn_at(others[0].start(), "there is another block here; only the first was read")
        return text.slice(*chosen.span("inside"))
    return text


def _find_code_blocks(kind: re.Pattern[bytes], data: bytes) -> list[re.Match[bytes]]:
    """Return the code blocks that match `kind`, start within `_HEAD_BYTES` and are not in comments.

    A block that holds only a format's tag is left out.
    """
    if not _has_markup(kind, data):
        return []
    blocks = []
    for block in kind.finditer(data):
        if block.start() >= _HEAD_BYTES:
            break
        if _is_outside_comments(block) and not _FORMAT_TAG.fullmatch(block["inside"]):
            blocks.append(block)
    return blocks


def _unquote(text: Text) -> Text:
    """Return the value of a string literal from a program or JSON, or else the text as it is."""
    opening = _OPENING_QUOTE.match(text.data)
    if not opening:
        return text
    quote = opening[1]
    literal = text.data.rstrip()
    if not literal.endswith(quote, opening.end()):
        return text
    inside = text.slice(opening.end(), len(literal) - len(quote))
    if b"\n" in inside.data:
        return inside
    return inside.with_data(inside.data.replace(b"\\r", b"").replace(b"\\n", b"\n"))


def _looks_like_pattern(data: bytes) -> bool:
    """Return whether the data holds an RLE header or matches `_PATTERN_EVIDENCE`."""
    return bool(HEADER_SIZE.search(data) or _PATTERN_EVIDENCE.search(data))


def _is_one_html_line(data: bytes) -> bool:
    """Return whether the data is a single line, with HTML tags such as <br> for its line breaks.

    If such a line starts with a comment, all of its markup would seem to be inside that comment.
    """
    head = data[:_HEAD_BYTES]
    first_line = head.lstrip().partition(b"\n")[0]
    return len(first_line) >= len(head.strip()) and bool(_HTML_LINE_BREAK.search(first_line))


def _has_markup(markup: re.Pattern[bytes], data: bytes) -> bool:
    """Return whether this markup occurs near the start of the data, outside comments."""
    return any(map(_is_outside_comments, markup.finditer(data, 0, _HEAD_BYTES)))


def _is_outside_comments(match: re.Match[bytes]) -> bool:
    """Return whether the match starts on a line that is not a pattern file's comment."""
    start = match.start()
    line_start = match.string.rfind(b"\n", max(0, start - _HEAD_BYTES), start) + 1
    return not _COMMENT_START.match(match.string, line_start, start)
