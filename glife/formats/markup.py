"""Stripping the markup that forums, chats, mail and web pages put round a pattern."""

import html
import re

from glife.formats.rle_header import HEADER_SIZE
from glife.formats.skipped_text import check_skipped_text, find_drawings
from glife.formats.text import Text, decode_utf8
from glife.system.text import replace_look_alikes

_HEAD_BYTES = 2**16  # Only this much of the start of the text is searched for markup.
_MAX_BYTES_WITH_MARKUP = 2**25  # A longer text is taken to have no markup.

# The kinds of code block, in order of preference. The group `mark` is the opening delimiter, and
# `inside` is the content. A block that is never closed runs to the end of the text.
_MARKDOWN_FENCE = (  # A word after the fence names a language, unless it could be cells.
    rb"(?P<mark>`{3,9}+)(?:(?![box]++\s)[a-z][\w+-]{0,20}[ \t]*+(?=\n))?"
    rb"(?P<inside>.*?)(?:(?P=mark)|\Z)"
)
# Tildes are also cells and ornaments, so this fence must be closed, and on lines of its own.
_TILDE_FENCE = (
    rb"(?m)^[ ]{0,3}+(?P<mark>~{3,9}+)[ ]?(?:[a-z][a-z0-9+-]{1,20}+)?[ \t]*+(?=\n)"
    rb"(?P<inside>(?>\n(?![ ]{0,3}+~{3,}+[ \ta-z0-9+-]*+$)[^\n]*+)*+\n)[ ]{0,3}+(?P=mark)[ \t]*+$"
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
    for block in (_MARKDOWN_FENCE, _TILDE_FENCE, _BBCODE_BLOCK, _HTML_BLOCK, _MARKDOWN_INLINE_CODE)
]

_HTML_TAG = re.compile(rb"(?i)</?[a-z][a-z0-9]{0,9}(?:\s[^<>]{0,200})?/?>")
# A tag that HTML does not use for text, such as XML's `<cell x="3">`. It may hold cells itself.
_OTHER_TAG = re.compile(
    rb"""(?ix) < (?! (?: html | head | title | meta | link | body | main | article | section
        | h[1-6] | div | span | p | br | hr | pre | code | tt | font | center | blockquote
        | textarea | a | b | i | u | em | strong | [uo]l | li | table | caption | tbody | thead
        | t[rdh] ) \b ) [a-z]"""
)
_HTML_LINE_BREAK = re.compile(rb"(?i)(?:<br\s{0,9}/?>|</(?:p|div|li|h[1-6]|title)>)[ \t]*+\n?")
# The gap between two cells of a table's row, and that between two rows.
_HTML_CELL_GAP = re.compile(rb"(?i)</t[dh]>\s*+(?=<t[dh][\s>])")
_HTML_ROW_GAP = re.compile(rb"(?i)(?:</t[dh]>\s*+)?</tr>\s*+(?:<tr(?:\s[^<>]{0,200})?>\s*+)?")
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
_PATTERN_EVIDENCE = re.compile(rb"(?im)\$[0-9bo\s]{0,99}!|^[ \t]*+(?:!|#life|#mcell|\[m[12]\])")
# A whole pattern on one line: RLE data that has a `$` or a `!`, an apgcode, or a list of rows.
_ONE_LINE_PATTERN = re.compile(rb"[bo.A-X][0-9]*+[$!]|x[spq][0-9]++_|[]}],? ?[\[{]|[\"'], ?[\"']")
_WIREWORLD_ROW = re.compile(rb"(?m)^[ ._]*+[#@~][ ._#@~]*+$")  # Such as `~@##`.
_END_OF_RLE = re.compile(rb"\$[0-9bo\s]{0,99}!(?!`)")  # `$3o!`, unless a sentence quotes it.
# The tag that names a file's format, such as `#Life 1.06`.
_FORMAT_TAG = re.compile(rb"(?i)#life 1\.0[0-9]|#mcell|\[m[12]\]")


def strip_quoting(text: Text) -> Text:
    """Return the text without a terminal's colours, or the `>` with which mail quotes lines."""
    if len(text.data) > _MAX_BYTES_WITH_MARKUP:
        return text
    if b"\x1b" in text.data:
        text = text.without(_TERMINAL_COLOUR)
    if b">" in text.data and _has_markup(_MAIL_QUOTE_MARKS, text.data):
        text = text.without(_MAIL_QUOTE_MARKS)
    return text


def strip_markup(text: Text, *, force: bool) -> Text:
    """Return the pattern without the markup round it. The pattern's own comments are left alone.

    `force` accepts a code block even if most of the text's cells lie outside it.
    """
    if len(text.data) > _MAX_BYTES_WITH_MARKUP:
        return text
    text = _unquote(_extract_code_block(text, force=force))
    data = text.data
    if _has_markup(_HTML_TAG, data) or _has_markup(_HTML_ENTITY, data) or _is_one_html_line(data):
        shown = strip_html(data)
        if (
            not _OTHER_TAG.search(data)
            or _looks_like_pattern(shown)
            or _ONE_LINE_PATTERN.search(shown)
        ):
            data = shown
    for markup in (_BBCODE_TAG, _FORUM_CODE_TITLE, _MARKDOWN_ESCAPE):
        if _has_markup(markup, data):
            data = markup.sub(b"", data)
    return text.with_data(data)


def strip_html(data: bytes) -> bytes:
    """Return the text that this HTML shows. A table becomes rows of comma-separated fields."""
    data = _HTML_ROW_GAP.sub(b"\n", _HTML_CELL_GAP.sub(b",", data))
    data = _HTML_TAG.sub(b"", _HTML_LINE_BREAK.sub(b"\n", data))
    data = _HTML_ENTITY.sub(lambda entity: html.unescape(entity[0].decode()).encode(), data)
    return replace_look_alikes(decode_utf8(data)).encode()


def _extract_code_block(text: Text, *, force: bool) -> Text:
    """Return the inside of the first code block that holds a pattern, or else the whole text."""
    for kind in _CODE_BLOCKS:
        blocks = _find_code_blocks(kind, text.data)
        if not blocks:
            continue
        candidates = [block for block in blocks if _looks_like_pattern(block["inside"])]
        outside = _blank_out(text, candidates or blocks)
        if candidates:
            has_header = HEADER_SIZE.search(candidates[0]["inside"])
            # A header before the block makes it a comment. One after it outranks bare data.
            if HEADER_SIZE.search(text.data, 0, candidates[0].start()) or (
                not has_header and HEADER_SIZE.search(outside.data)
            ):
                continue
        elif _looks_like_pattern(text.data) or find_drawings(outside.data):
            continue
        elif blocks[0]["mark"].startswith(b"~") and _WIREWORLD_ROW.search(outside.data):
            continue  # The tildes are rows too.
        else:
            candidates = _blocks_of_rows(blocks, outside)
            if not candidates:
                continue
        chosen, *others = candidates
        if others:
            text.warn_at(others[0].start(), "there is another block here; only the first was read")
        _check_outside(_blank_out(text, candidates), chosen["inside"], force=force)
        return text.slice(*chosen.span("inside"))
    return text


def _blocks_of_rows(blocks: list[re.Match[bytes]], outside: Text) -> list[re.Match[bytes]]:
    """Return the blocks that may hold a pattern with no header, tag or end mark, such as a board.

    `outside` is the text round the blocks. A symbol that a sentence quotes, such as `*`, is none.
    """
    drawn = [
        block
        for block in blocks
        if find_drawings(block["inside"]) or _ONE_LINE_PATTERN.search(block["inside"])
    ]
    if drawn or not outside.data.strip():
        return drawn or blocks
    return [block for block in blocks if b"\n" in block[0]]


def _check_outside(outside: Text, inside: bytes, *, force: bool) -> None:
    """Warn of a pattern outside the code blocks, or refuse cells that dwarf the block's own."""
    if second := HEADER_SIZE.search(outside.data) or _END_OF_RLE.search(outside.data):
        outside.warn_at(second.start(), "there is another pattern here; only the first was read")
    else:
        check_skipped_text(outside, len(inside), force=force)


def _blank_out(text: Text, blocks: list[re.Match[bytes]]) -> Text:
    """Return the text with only the line breaks of these blocks, which are in order."""
    pieces = []
    kept_from = 0
    for block in blocks:
        pieces += [text.data[kept_from : block.start()], b"\n" * block[0].count(b"\n")]
        kept_from = block.end()
    return text.with_data(b"".join([*pieces, text.data[kept_from:]]))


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
