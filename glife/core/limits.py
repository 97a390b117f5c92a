"""The limits, and the checks that refuse before any memory is taken."""

import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from glife.system import CapacityError, InputError, quoted

MAX_COORDINATE = 2**50
MAX_FILE_BYTES = 2**30
MAX_FRAME_SIDE = 8192
DEFAULT_MEMORY = 4 * 2**30

_MOST_DIGITS = 120
_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


class Footprint(NamedTuple):
    """The least that some cells will take, known before they are made."""

    tiles: int  # Squares of 128 x 128 with life in them.
    cells: int
    what: str = "the pattern"


# Raises a CapacityError if the engine that is to run the cells could not hold them.
RoomCheck = Callable[[Footprint], None]


def any_room(footprint: Footprint) -> None:
    """The check for cells that no engine is waiting for."""


def whole_number(value: Any, what: str, least: int | None = None) -> int:
    """`value` as an int, or an error that calls it `what`."""
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{what} must be a whole number, not {value!r}") from None
    if least is not None and number < least:
        raise InputError(f"{what} must be at least {least}, not {number}")
    return number


def parse_whole(text: str, least: int | None = None) -> int:
    """A whole number as people type large ones: 1000000, 1,000,000, 1_000_000, 1e6 or 2^20."""
    typed = text.strip().lower().replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(r"[-+]?[0-9]{1,3}([,_ ][0-9]{3})+", typed):
        typed = re.sub("[,_ ]", "", typed)
    match = re.fullmatch(r"([-+]?[0-9]{1,30})(?:e([0-9]{1,2}))?", typed)
    number: int = int(match[1]) * 10 ** int(match[2] or 0) if match else 0
    if power := re.fullmatch(r"([-+]?)([0-9]{1,30})\s*(?:\^|\*\*)\s*([0-9]{1,30})", typed):
        number = int(f"{power[1]}1") * int(power[2]) ** min(int(power[3]), 400)
        if abs(number) >= 10**_MOST_DIGITS:
            raise InputError(
                f"{quoted(text)} is too large; a number has at most {_MOST_DIGITS} digits"
            )
    if not (match or power) or (least is not None and number < least):
        limit = "" if least is None else f" of at least {least}"
        raise InputError(f"{quoted(text)} is not a whole number{limit}")
    return number


def parse_memory(memory: int | str | None) -> int | None:
    """A budget such as "4G" or "512 MiB", in bytes. None stays None: the default."""
    if memory is None:
        return None
    if not isinstance(memory, str):
        return whole_number(memory, "the memory budget", least=1)
    match = re.fullmatch(
        r"\s*([0-9]{1,15}(?:\.[0-9]{1,9})?)\s*([kmgt]?)(?:i?b)?\s*", memory.lower()
    )
    if not match or not (size := int(float(match[1]) * _UNITS[match[2]])):
        raise InputError(f"{quoted(memory)} is not an amount of memory; write it like 512M or 4G")
    return size


def format_bytes(size: int) -> str:
    if size >= 2**70:
        return "more than a billion TiB"
    for unit, name in ((2**40, "TiB"), (2**30, "GiB"), (2**20, "MiB")):
        if size >= unit:
            return f"{size / unit:,.1f} {name}"
    return f"{size / 2**10:,.1f} KiB"


def require_memory(needed: int, what: str, budget: int | None = None) -> None:
    """Refuse `what` if its `needed` bytes are over the budget."""
    budget = budget or DEFAULT_MEMORY
    if needed > budget:
        raise CapacityError(
            f"{what} needs {format_bytes(needed)}, over the memory budget of "
            f"{format_bytes(budget)}; use a smaller pattern or raise --memory"
        )


def require_coordinates(*values: int) -> None:
    if any(abs(value) > MAX_COORDINATE for value in values):
        raise InputError("cells must lie within 2^50 (about 1.1e15) of the origin")
