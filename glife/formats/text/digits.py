"""Many decimal numbers at once, to and from text."""

import re

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints
from glife.formats.text.lines import Text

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
