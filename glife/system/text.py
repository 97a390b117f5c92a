"""Decoding pattern and settings files, and undoing the typography of word processors in them.

A *look-alike* is a Unicode character that stands in for an ASCII one, such as a curly quote.
"""

import io
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import charset_normalizer

_UNICODE_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32"]
# The encodings to try for a file that is not Unicode. Latin-1 decodes any bytes, so a pattern still
# loads if its comments are in some other code page.
_CODE_PAGES = ["cp1252", "latin_1"]

# What a Windows program produces by writing CR LF in text mode. It ends one line, not two.
_DOUBLED_LINE_END = "\r\r\n"
_BYTE_ORDER_MARK = "\ufeff"
_END_PADDING = "\0\x1a"  # What is stripped from a file's end: NUL, and DOS's end-of-file mark.
# The start of UTF-16 text that had no byte order mark and was decoded as ASCII, which leaves a NUL
# beside every character, as in "x\0=\0".
_UNMARKED_UTF_16_START = re.compile(r"\0?[^\0]\0[^\0]")

# The look-alikes that Unicode's NFKC normalisation replaces, as the inside of a regex character
# class: spaces, the no-break hyphen, the ellipsis and full-width ASCII. Normalising the whole text
# would change too much, such as "5²" in a title to "52".
_NFKC_CHARACTERS = "\xa0\u2000-\u200a\u202f\u205f\u3000\u2011\u2026\uff01-\uff5e"
# The replacement for each look-alike that NFKC leaves alone: invisible marks, separators, dashes
# and quotes.
_OTHER_LOOK_ALIKES = {
    **dict.fromkeys("\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0e\ufe0f\ufeff", ""),
    "\N{OGHAM SPACE MARK}": " ",
    **dict.fromkeys("\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\u2010\u2013\u2212", "-"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\u2018\u2019", "'"),
}
_LOOK_ALIKE = re.compile(f"[{_NFKC_CHARACTERS}{''.join(_OTHER_LOOK_ALIKES)}]")
# A comment line of a pattern file, such as "#C A glider" or "!A glider". The groups are its prefix,
# such as "#C ", and its text. Golly's "#CXRLE" line is not a comment.
_COMMENT_LINE = re.compile(r"(?m)^([^\w#!\n]*+(?:#[CcDdNnOo](?!XRLE)|!).?)([^\n\u2028\u2029]*)")


class DecodedText(NamedTuple):
    """The text of a file, and whether its encoding is known for certain."""

    text: str
    is_unicode: bool  # If not, the code page was a guess, and letters outside ASCII may be wrong.


def decode(source: bytes | str) -> DecodedText:
    """Decode a file, ending every line with LF and dropping a byte order mark and any padding."""
    if isinstance(source, str):
        text = source
        is_unicode = True
    else:
        # Cells look like no language, and judged as one, UTF-8 is often taken for something else.
        # On a sample of one byte, the first encoding that fits the whole wins.
        match = charset_normalizer.from_bytes(
            source,
            steps=1,
            chunk_size=1,
            threshold=99,
            cp_isolation=_UNICODE_ENCODINGS + _CODE_PAGES,
            preemptive_behaviour=False,
        ).best()
        assert match is not None  # Latin-1 always fits.
        text = str(match)
        is_unicode = match.encoding in _UNICODE_ENCODINGS
    if _UNMARKED_UTF_16_START.match(text):
        text = text.replace("\0", "")
    if "\r" in text:  # This test is far faster than a search that finds nothing.
        universal_newlines = io.IncrementalNewlineDecoder(None, translate=True)
        text = universal_newlines.decode(text.replace(_DOUBLED_LINE_END, "\n"), final=True)
    return DecodedText(text.removeprefix(_BYTE_ORDER_MARK).rstrip(_END_PADDING), is_unicode)


def decode_text(source: bytes | str) -> str:
    """Return the text that `decode` finds, for a caller that does not care about the encoding."""
    return decode(source).text


def replace_look_alikes(text: str) -> str:
    """Replace each look-alike with its ASCII character, except in the text of comment lines."""
    if text.isascii() or not _LOOK_ALIKE.search(text):
        return text
    table = {ord(found): _ascii_for(found) for found in set(_LOOK_ALIKE.findall(text))}
    parts = _COMMENT_LINE.split(text)  # Other text, a comment's mark and its text, in turn.
    return "".join(part if i % 3 == 2 else part.translate(table) for i, part in enumerate(parts))


def has_words(text: str, words: Iterable[str]) -> bool:
    """Return whether a text matches a search: whether each word is somewhere in it, in any case."""
    return all(word.casefold() in text.casefold() for word in words)


def _ascii_for(look_alike: str) -> str:
    """Return the ASCII text that replaces one look-alike, which is "" for an invisible mark."""
    normal = unicodedata.normalize("NFKC", look_alike)
    return _OTHER_LOOK_ALIKES.get(normal, normal)
