"""The lines of a rule file, which know their place so that a fault can name it."""

import re
from typing import NamedTuple

from glife.system import InputError, quoted


class Line(NamedTuple):
    text: str  # Without its comment or the blanks round it.
    where: str
    number: int

    def error(self, message: str) -> InputError:
        return InputError(f"{self.where}, line {self.number}: {message}")

    def whole(self, word: str, what: str, least: int, most: int) -> int:
        if not re.fullmatch("[0-9]{1,9}", word) or not least <= int(word) <= most:
            raise self.error(f"{what} is a number from {least:,} to {most:,}, not {quoted(word)}")
        return int(word)


class Section(NamedTuple):
    heading: Line
    lines: list[Line]  # None is blank.
