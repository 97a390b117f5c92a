"""Plain text that knows its place in a file, and going through its lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from glife.core import Snapshot
from glife.core.grid import Ints
from glife.formats.base import Contents, drawn_frame, strips
from glife.system import InputError, LeftOut, Tell, notice, quoted
from glife.system.text import decode, plain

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


# A file's bytes as plain text, unless they are no text at all.


def decoded(source: bytes | str, where: str, tell: Tell = notice) -> Text:
    characters, is_unicode = decode(source)
    if not is_unicode:
        tell(LeftOut("the encoding of the comments"))
    data = plain(characters.replace("\f", " ").replace("\v", " ")).encode(errors="replace")
    text = Text(data, where, tell)
    if b"\0" in data:
        raise text.error(
            data.find(b"\0"),
            "there is a NUL byte here, so this is neither text nor a PNG, GIF, BMP or .npy file; "
            "if it should be text, save it as UTF-8, with no NUL",
        )
    return text


# Many decimal numbers at once, to and from text.

_NUMBER = rb"[-+]?[0-9]{1,18}"


def spell_numbers(numbers: Ints, endings: NDArray[np.uint8], *, least: int | None = None) -> bytes:
    """Each number and then its one-character ending. Numbers under `least` are left unsaid."""
    if not len(numbers):
        return b""
    rest = np.abs(numbers)
    rest = rest.astype(np.min_scalar_type(int(rest.max())))
    signed = bool(numbers.min() < 0)
    # A row for each number, right-aligned, where the zero bytes are padding.
    table = np.zeros((len(numbers), signed + len(str(rest.max())) + 1), np.uint8)
    table[:, -1] = endings
    shown = np.ones(len(numbers), bool) if least is None else numbers >= least
    for column in range(table.shape[1] - 2, signed - 1, -1):
        higher = rest // 10
        table[:, column] = ((rest - 10 * higher).astype(np.uint8) + ord("0")) * shown
        rest, shown = higher, higher > 0
    if signed:
        table[:, 0] = (numbers < 0) * ord("-")
    return table.tobytes().translate(None, b"\0")


def spell_table(table: Ints) -> bytes:
    """A line for each row, with blanks between its numbers."""
    endings = np.full(table.shape, ord(" "), np.uint8)
    endings[:, -1] = ord("\n")
    return spell_numbers(table.ravel(), endings.ravel())


def read_table(text: Text, columns: int, expected: str) -> Ints:
    """Lines of `columns` whole numbers each, as [line, column]. Blank lines are skipped."""
    line = rb"[ \t]*+(?:%s(?:[ \t]++%s){%d}[ \t]*+)?" % (_NUMBER, _NUMBER, columns - 1)
    good = re.match(rb"(?>%s(?:\n|\Z))*+" % line, text.data)
    if good and good.end() < len(text.data):
        raise text.error(good.end(), f"{text.quote_line(good.end())} is not {expected}")
    return np.fromstring(text.data.strip(), np.int64, sep=" ").reshape(-1, columns)


# Cells drawn as rows of characters, which .cells files, plain boards and Life 1.05 share.

_BATCH = 2**19


def line_spans(data: bytes) -> tuple[Ints, Ints]:
    """Where each line starts, and its length."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    if not data.endswith(b"\n"):
        ends = np.append(ends, len(data))
    starts = np.append(0, ends[:-1] + 1)
    return starts, ends - starts


def live_cells(data: bytes, starts: Ints) -> Iterator[tuple[Ints, Ints]]:
    """The column and the line of every `*`, in batches, since one line may be very long."""
    for first in range(0, len(data), _BATCH):
        stars = first + np.flatnonzero(np.frombuffer(data, np.uint8)[first:][:_BATCH] == ord("*"))
        counts = np.diff(np.searchsorted(stars, starts), append=len(stars))
        lines = np.repeat(np.arange(len(starts)), counts)
        yield stars - starts[lines], lines


def write_rows(pattern: Snapshot, dead: bytes, alive: bytes) -> Iterator[bytes]:
    characters = bytes.maketrans(b"\0\1", dead + alive)
    for cells in strips(pattern, drawn_frame(pattern)):
        lines = np.pad(cells, ((0, 0), (0, 1)), constant_values=ord("\n"))
        yield lines.tobytes().translate(characters)


def state_rows(pattern: Snapshot) -> Iterator[bytes]:
    """For people to read: _ for state 0, and else its number, in columns of one width."""
    width = len(str(pattern.rule.states - 1))
    width += width > 1
    names = np.array([f"{state or '_':>{width}}" for state in range(256)], f"S{width}")
    for states in strips(pattern, drawn_frame(pattern)):
        yield np.pad(names[states].view(np.uint8), ((0, 0), (0, 1)), constant_values=10).tobytes()
