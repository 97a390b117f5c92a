"""Text as people save it, made plain: UTF-8, LF, and only ordinary blanks outside comments."""

import re

import charset_normalizer

# Latin-1 fits any bytes, so a comment in some other code page never costs the cells.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_PADDED = re.compile(r"\0?[^\0]\0[^\0]")
_PLAIN = {
    **dict.fromkeys("\xa0\u1680\u202f\u205f\u3000", " "),
    **dict.fromkeys(map(chr, range(0x2000, 0x200B)), " "),
    **dict.fromkeys("\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0e\ufe0f\ufeff", ""),
    **dict.fromkeys("\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\u2010\u2011\u2013\u2212", "-"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\u2018\u2019", "'"),
    **{chr(0xFEE0 + code): chr(code) for code in range(0x21, 0x7F)},  # Full-width ASCII.
    "\N{HORIZONTAL ELLIPSIS}": "...",
}
_ODD = re.compile(f"[{''.join(_PLAIN)}]")
# What follows a comment's mark is the author's, and stays as it is.
_COMMENT = re.compile(r"(?m)^([^\w#!\n]*+(?:#[CcDdNnOo](?!XRLE)|!).?)([^\n\u2028\u2029]*)")


def _unicode(data: bytes) -> str:
    # Cells look like no language, and judged as one, UTF-8 is often taken for something else. On
    # a sample of one byte, the first encoding that fits the whole wins.
    readings = charset_normalizer.from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=99,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    )
    return str(readings.best())


def decode_text(source: bytes | str) -> str:
    """With LF alone to end a line, and without padding or DOS's end mark."""
    text = source if isinstance(source, str) else _unicode(source)
    if _PADDED.match(text):  # A NUL beside every character, as some Windows tools write.
        text = text.replace("\0", "")
    if "\r" in text:  # CR CR LF is what CR LF becomes when Windows converts it twice.
        twice = text.count("\r\r\n") == text.count("\n")
        text = text.replace("\r\r\n" if twice else "\r\n", "\n").replace("\r", "\n")
    return text.removeprefix("\ufeff").rstrip("\0\x1a")


def plain(text: str) -> str:
    """Without the look-alikes that word processors and web pages put in, except in comments."""
    if text.isascii() or not _ODD.search(text):
        return text
    table, parts = str.maketrans(_PLAIN), _COMMENT.split(text)
    return "".join(part if i % 3 == 2 else part.translate(table) for i, part in enumerate(parts))
