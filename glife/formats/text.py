"""The tools that the text formats share.

They handle text with line numbers, tables of numbers, and rows of cells written as characters.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from glife.core import Snapshot
from glife.core.grid import Ints
from glife.formats.base import InputFile
from glife.formats.scanning import iter_strips, rect_to_write
from glife.system import InputError, OmissionNote, WarningSink, log_warning, quote
from glife.system.text import decode, replace_look_alikes

WHITESPACE = b" \t\n"
HASH_LINE = re.compile(rb"(?m)^[ \t]*+#.*")  # A line that starts with #, without its line end.
MAX_LINES = 2**25  # The limit on a file's lines, in the formats that call `Text.check_line_limit`.

_MAX_HASH_LINES = 2**20  # A file with more lines that start with # is refused.
_CHUNK_BYTES = 2**18  # About how much text `Text.iter_chunks` yields at a time.
_SEARCH_BATCH_BYTES = 2**19  # How much text `iter_live_cells` searches at a time.
_MAX_CHARACTER_BYTES = 4  # In UTF-8.
_MAX_QUOTED_BYTES = 400  # How much of a line is decoded in order to quote it in a message.
MAX_QUOTED_CHARACTERS = 40  # The longest quotation in a message.

_NONEMPTY_LINE = re.compile(rb"[^\n]+")
_INTEGER_REGEX = rb"[-+]?[0-9]{1,18}"  # Its 18 digits are sure to fit in an int64.


@dataclass(frozen=True)
class Text(InputFile):
    """Part of a text file, as UTF-8, which knows its first line's number for use in messages.

    An `offset` is an index into `data`, and a `line_number` counts from the start of the file.
    """

    first_line: int = 1  # The line number, in the file, of the first line of `data`.

    def slice(self, start: int, stop: int | None = None) -> "Text":
        """Return the text between these offsets."""
        return Text(self.data[start:stop], self.display_name, self.warn, self.line_number_at(start))

    def with_data(self, data: bytes) -> "Text":
        """Return a copy with other bytes, which should keep the same line numbers for messages."""
        return replace(self, data=data)

    def without(self, unwanted: re.Pattern[bytes]) -> "Text":
        """Return a copy with every match taken out."""
        # Going by chunks keeps the list of pieces short.
        chunks = (unwanted.sub(b"", chunk.data) for chunk in self.iter_chunks())
        return self.with_data(b"".join(chunks))

    def iter_lines(self) -> Iterator[str]:
        """Yield each line that is not blank, stripped."""
        for match in _NONEMPTY_LINE.finditer(self.data):
            if line := decode_utf8(match[0]).strip():
                yield line

    def iter_hash_lines(self) -> Iterator[tuple[int, bytes]]:
        """Yield the line number and the stripped bytes of each line that starts with #."""
        if len(self.data) > _MAX_HASH_LINES and self.data.count(b"#") > _MAX_HASH_LINES:
            raise InputError(
                f"{self.display_name} is over the limit of {_MAX_HASH_LINES:,} # lines"
            )
        if b"#" not in self.data:
            return
        # The search stops with the last such line, since megabytes of cells may follow it.
        stop = find_line_end(self.data, self.data.rfind(b"#"))
        line_number = self.first_line
        counted_to = 0
        for match in HASH_LINE.finditer(self.data, 0, stop):
            line_number += self.data.count(b"\n", counted_to, match.start())
            counted_to = match.start()
            yield line_number, match[0].strip()

    def iter_chunks(self) -> Iterator["Text"]:
        """Yield the text in chunks of whole lines, small enough to stay in the CPU's cache."""
        start = 0
        line_number = self.first_line
        while start < len(self.data):
            stop = self.data.find(b"\n", start + _CHUNK_BYTES) + 1 or len(self.data)
            yield Text(self.data[start:stop], self.display_name, self.warn, line_number)
            line_number += self.data.count(b"\n", start, stop)
            start = stop

    def find_byte_not_in(self, allowed: bytes) -> int | None:
        """Return the offset of the first byte that is not one of these, or None."""
        others = self.data.translate(None, allowed)
        return self.data.find(others[:1]) if others else None

    def is_one_line(self) -> bool:
        """Return whether there is only one line, as when the line breaks were lost in pasting."""
        return b"\n" not in self.data.strip()

    def check_line_limit(self) -> None:
        """Refuse text of more than `MAX_LINES` lines, for readers that use memory on each line."""
        if len(self.data) > MAX_LINES and self.data.count(b"\n") > MAX_LINES:
            raise InputError(
                f"{self.display_name} is over this format's limit of {MAX_LINES:,} lines"
            )

    def line_number_at(self, offset: int) -> int:
        """Return the number of the line that holds this offset."""
        return self.first_line + self.data.count(b"\n", 0, offset)

    def location(self, offset: int) -> str:
        """Return the file and line of this offset for a message, such as "a.rle, line 3"."""
        return self.line_location(self.line_number_at(offset))

    def line_location(self, line_number: int) -> str:
        """Return the file and this line number for a message."""
        return f"{self.display_name}, line {line_number}"

    def error_at(self, offset: int, message: str) -> InputError:
        """Return an error, for the caller to raise, that names the line of this offset."""
        return self.error_on_line(self.line_number_at(offset), message)

    def error_on_line(self, line_number: int, message: str) -> InputError:
        """Return an error, for the caller to raise, that names this line."""
        return InputError(f"{self.line_location(line_number)}: {message}")

    def warn_at(self, offset: int, message: str) -> None:
        """Give a warning that names the line of this offset."""
        self.warn(f"{self.location(offset)}: {message}")

    def quote_character(self, offset: int) -> str:
        """Return the character at this offset, quoted for a message."""
        return quote(decode_utf8(self.data[offset : offset + _MAX_CHARACTER_BYTES])[:1])

    def quote_line(self, offset: int) -> str:
        """Return the start of the line that holds this offset, quoted for a message."""
        start = find_line_start(self.data, offset)
        line = decode_utf8(self.data[start : start + _MAX_QUOTED_BYTES]).partition("\n")[0]
        return quote(line.strip(), MAX_QUOTED_CHARACTERS)


def to_text(source: bytes | str, display_name: str, warn: WarningSink = log_warning) -> Text:
    """Turn a file's bytes or a string into a `Text`, or refuse binary data.

    Outside comments, Unicode look-alikes of ASCII characters, such as no-break spaces, are replaced
    with ASCII. `display_name` is what messages call the file.
    """
    characters, is_unicode = decode(source)
    if not is_unicode:
        warn(OmissionNote("the encoding of the comments"))
    characters = replace_look_alikes(characters.replace("\f", " ").replace("\v", " "))
    text = Text(characters.encode(errors="replace"), display_name, warn)
    if b"\0" in text.data:
        raise text.error_at(
            text.data.find(b"\0"),
            "there is a NUL byte here, so this is neither text nor a PNG, GIF, BMP or .npy file; "
            "if it should be text, save it as UTF-8, with no NUL",
        )
    return text


def decode_utf8(data: bytes) -> str:
    """Decode some of a `Text`'s bytes, which may have been cut in the middle of a character."""
    return data.decode(errors="replace")


def find_line_start(data: bytes, offset: int) -> int:
    """Return the offset at which the line that holds `offset` starts."""
    return data.rfind(b"\n", 0, offset) + 1


def find_line_end(data: bytes, offset: int) -> int:
    """Return the offset of the first line break from `offset` on, or else the data's length."""
    end = data.find(b"\n", offset)
    return len(data) if end < 0 else end


def line_spans(data: bytes) -> tuple[Ints, Ints]:
    """Return the offset and the length of every line."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    if not data.endswith(b"\n"):
        ends = np.append(ends, len(data))
    starts = np.append(0, ends[:-1] + 1)
    return starts, ends - starts


# Many decimal numbers at once, to and from text.


def format_numbers(
    numbers: Ints, suffixes: NDArray[np.uint8], *, omit_below: int | None = None
) -> bytes:
    """Write each number in decimal, followed by its suffix, which is one ASCII code.

    A number that is less than `omit_below` is left out, but its suffix is still written.
    """
    if not len(numbers):
        return b""
    remaining = np.abs(numbers)
    remaining = remaining.astype(np.min_scalar_type(int(remaining.max())))
    sign_width = 1 if numbers.min() < 0 else 0
    # A row for each number, right-aligned, where the zero bytes are padding.
    table = np.zeros((len(numbers), sign_width + len(str(remaining.max())) + 1), np.uint8)
    table[:, -1] = suffixes
    has_digit = np.ones(len(numbers), bool) if omit_below is None else numbers >= omit_below
    for column in range(table.shape[1] - 2, sign_width - 1, -1):
        higher = remaining // 10
        digits = (remaining - 10 * higher).astype(np.uint8) + ord("0")
        table[:, column] = digits * has_digit  # Multiplying by a mask is faster than np.where.
        remaining = higher
        has_digit = higher > 0
    if sign_width:
        table[:, 0] = (numbers < 0) * ord("-")
    return table.tobytes().translate(None, b"\0")


def format_number_table(table: Ints) -> bytes:
    """Write a line for each row of the table, with spaces between its numbers."""
    suffixes = np.full(table.shape, ord(" "), np.uint8)
    suffixes[:, -1] = ord("\n")
    return format_numbers(table.ravel(), suffixes.ravel())


def read_table(text: Text, columns: int, expected: str) -> Ints:
    """Parse lines of `columns` whole numbers each, as [line, column], skipping blank lines.

    `expected` describes a valid line, for the message about one that is not.
    """
    integer = _INTEGER_REGEX
    valid_line = rb"[ \t]*+(?:%s(?:[ \t]++%s){%d}[ \t]*+)?" % (integer, integer, columns - 1)
    valid_lines = re.match(rb"(?>%s(?:\n|\Z))*+" % valid_line, text.data)
    if valid_lines and valid_lines.end() < len(text.data):
        offset = valid_lines.end()
        raise text.error_at(offset, f"{text.quote_line(offset)} is not {expected}")
    return np.fromstring(text.data.strip(), np.int64, sep=" ").reshape(-1, columns)


# Cells written as rows of characters, as in .cells, .txt and Life 1.05 files.


def iter_live_cells(data: bytes, line_starts: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Yield the column and the line index of every `*` in the data, as batches of two arrays.

    `line_starts` has the offset of each line. A very long line spans several batches.
    """
    for first in range(0, len(data), _SEARCH_BATCH_BYTES):
        batch = np.frombuffer(data, np.uint8)[first : first + _SEARCH_BATCH_BYTES]
        stars = first + np.flatnonzero(batch == ord("*"))
        stars_per_line = np.diff(np.searchsorted(stars, line_starts), append=len(stars))
        lines = np.repeat(np.arange(len(line_starts)), stars_per_line)
        yield stars - line_starts[lines], lines


def iter_two_state_rows(pattern: Snapshot, dead: bytes, alive: bytes) -> Iterator[bytes]:
    """Yield the rows of a two-state pattern as lines of the characters `dead` and `alive`."""
    characters = bytes.maketrans(b"\0\1", dead + alive)
    for cells in iter_strips(pattern, rect_to_write(pattern)):
        yield _join_rows(cells).translate(characters)


def iter_state_rows(pattern: Snapshot) -> Iterator[bytes]:
    """Yield a multistate pattern's rows as text: `_` for state 0, and other states in decimal."""
    width = len(str(pattern.rule.states - 1))
    if width > 1:
        width += 1  # Longer numbers need a space between them.
    names = np.array([f"{state or '_':>{width}}" for state in range(256)], f"S{width}")
    for states in iter_strips(pattern, rect_to_write(pattern)):
        yield _join_rows(names[states].view(np.uint8))


def _join_rows(rows: NDArray[np.uint8]) -> bytes:
    """Return the array's bytes, with a line break after each row."""
    return np.pad(rows, ((0, 0), (0, 1)), constant_values=ord("\n")).tobytes()
