"""Text as people save it, made plain: UTF-8, LF, and only ordinary blanks outside comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import charset_normalizer

from glife.core.errors import InputError, notice, quoted

BLANKS = b" \t\n"
HASH_LINE = re.compile(rb"(?m)^[ \t]*+#.*")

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
_TEXT = re.compile(rb"[ -~\t\n]{12,}")
_LINE = re.compile(rb"[^\n]+")
_CHUNK = 2**18
_MOST_LINES = 2**25
_MOST_HASH_LINES = 2**20


@dataclass(frozen=True)
class Text:
    """Part of a file, which knows where it came from so that a message can name the line."""

    data: bytes
    where: str
    first_line: int = 1

    def part(self, start: int, stop: int | None = None) -> "Text":
        return Text(self.data[start:stop], self.where, self.line_at(start))

    def changed(self, data: bytes) -> "Text":
        """Other bytes, in which the lines are still where they were."""
        return replace(self, data=data)

    def line_at(self, offset: int) -> int:
        return self.first_line + self.data.count(b"\n", 0, offset)

    def without(self, unwanted: re.Pattern[bytes]) -> "Text":
        """With every match taken out. Going by chunks keeps the list of pieces short."""
        return self.changed(b"".join(unwanted.sub(b"", chunk.data) for chunk in self.chunks()))

    def require_few_lines(self) -> None:
        """For the formats whose readers keep a few numbers about every line."""
        if len(self.data) > _MOST_LINES and self.data.count(b"\n") > _MOST_LINES:
            raise InputError(f"{self.where} is over this format's limit of {_MOST_LINES:,} lines")

    def lines(self) -> Iterator[tuple[int, str]]:
        """The offset and the stripped text of each line that is not blank."""
        for match in _LINE.finditer(self.data):
            if line := string(match[0]).strip():
                yield match.start(), line

    def hash_lines(self) -> Iterator[tuple[int, bytes]]:
        """The number and the stripped bytes of each line that starts with #."""
        if len(self.data) > _MOST_HASH_LINES and self.data.count(b"#") > _MOST_HASH_LINES:
            raise InputError(f"{self.where} is over the limit of {_MOST_HASH_LINES:,} # lines")
        if b"#" not in self.data:
            return
        number, counted = self.first_line, 0
        end = self.data.find(b"\n", self.data.rfind(b"#") + 1) % (len(self.data) + 1)
        for match in HASH_LINE.finditer(self.data, 0, end):
            number, counted = number + self.data.count(b"\n", counted, match.start()), match.start()
            yield number, match[0].strip()

    def chunks(self) -> Iterator["Text"]:
        """Whole lines, few enough at a time for numpy's temporaries to stay in the cache."""
        start, line = 0, self.first_line
        while start < len(self.data):
            stop = self.data.find(b"\n", start + _CHUNK) + 1 or len(self.data)
            yield Text(self.data[start:stop], self.where, line)
            start, line = stop, line + self.data.count(b"\n", start, stop)

    def place(self, offset: int) -> str:
        return self.line_place(self.line_at(offset))

    def line_place(self, number: int) -> str:
        return f"{self.where}, line {number}"

    def line_error(self, number: int, message: str) -> InputError:
        return InputError(f"{self.line_place(number)}: {message}")

    def line_notice(self, number: int, message: str) -> None:
        notice(f"{self.line_place(number)}: {message}")

    def error(self, offset: int, message: str) -> InputError:
        return self.line_error(self.line_at(offset), message)

    def notice(self, offset: int, message: str) -> None:
        self.line_notice(self.line_at(offset), message)

    def quote_character(self, offset: int) -> str:
        return quoted(string(self.data[offset : offset + 4])[:1])

    def quote_line(self, offset: int) -> str:
        start = self.data.rfind(b"\n", 0, offset) + 1
        return quoted(string(self.data[start : start + 400]).partition("\n")[0].strip(), 40)

    def first_outside(self, allowed: bytes) -> int | None:
        """The offset of the first byte that is not one of these."""
        strays = self.data.translate(None, allowed)
        return self.data.find(strays[:1]) if strays else None


def string(data: bytes) -> str:
    return data.decode(errors="replace")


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


def decoded(source: bytes | str, where: str) -> Text:
    text = decode_text(source)
    data = plain(text.replace("\f", " ").replace("\v", " ")).encode(errors="replace")
    if (nul := data.find(b"\0")) >= 0:
        if _TEXT.fullmatch(data, 0, min(nul, 1000)):
            raise Text(data, where).error(nul, "there is a NUL byte here; take it out")
        raise InputError(
            f"{where} is not a pattern: it is neither text nor a PNG, GIF, BMP or .npy file"
        )
    return Text(data, where)


def plain(text: str) -> str:
    """Without the look-alikes that word processors and web pages put in, except in comments."""
    if text.isascii() or not _ODD.search(text):
        return text
    table, parts = str.maketrans(_PLAIN), _COMMENT.split(text)
    return "".join(part if i % 3 == 2 else part.translate(table) for i, part in enumerate(parts))
