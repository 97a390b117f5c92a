"""Plain text that knows its place in a file, and going through its lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from glife.formats.common import Contents
from glife.system import InputError, quoted

BLANKS = b" \t\n"
HASH_LINE = re.compile(rb"(?m)^[ \t]*+#.*")

_LINE = re.compile(rb"[^\n]+")
_CHUNK = 2**18
MOST_LINES = 2**25
_MOST_HASH_LINES = 2**20


@dataclass(frozen=True)
class Text(Contents):
    """Part of a file, which knows where it came from so that a message can name the line."""

    first_line: int = 1

    def part(self, start: int, stop: int | None = None) -> "Text":
        return Text(self.data[start:stop], self.where, self.tell, self.line_at(start))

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
        if len(self.data) > MOST_LINES and self.data.count(b"\n") > MOST_LINES:
            raise InputError(f"{self.where} is over this format's limit of {MOST_LINES:,} lines")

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
        # The search stops with the last such line, since megabytes of cells may follow it.
        end = self.data.find(b"\n", self.data.rfind(b"#"))
        for match in HASH_LINE.finditer(self.data, 0, len(self.data) if end < 0 else end):
            number, counted = number + self.data.count(b"\n", counted, match.start()), match.start()
            yield number, match[0].strip()

    def chunks(self) -> Iterator["Text"]:
        """Whole lines, few enough at a time for numpy's temporaries to stay in the cache."""
        start, line = 0, self.first_line
        while start < len(self.data):
            stop = self.data.find(b"\n", start + _CHUNK) + 1 or len(self.data)
            yield Text(self.data[start:stop], self.where, self.tell, line)
            start, line = stop, line + self.data.count(b"\n", start, stop)

    def place(self, offset: int) -> str:
        return self.line_place(self.line_at(offset))

    def line_place(self, number: int) -> str:
        return f"{self.where}, line {number}"

    def line_error(self, number: int, message: str) -> InputError:
        return InputError(f"{self.line_place(number)}: {message}")

    def line_notice(self, number: int, message: str) -> None:
        self.tell(f"{self.line_place(number)}: {message}")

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
