"""glife's size limits, the checks that enforce them, and the parsing of numbers and sizes."""

import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from glife.system import CapacityError, InputError, quote

MAX_COORDINATE = 2**50  # How far a cell may lie from the origin, along each axis.
# The largest size of a pattern file, after decompression. Only uncompressed RLE may be larger.
MAX_FILE_BYTES = 2**30
MAX_FRAME_SIDE = 8192  # The largest width or height of a picture or a video frame, in pixels.
DEFAULT_MEMORY = 4 * 2**30  # The default memory budget for a pattern's cells, in bytes.
MAX_THREADS = 1024  # The most threads that an engine may be given.

_MAX_DIGITS = 120  # The most decimal digits in the value of a typed number.
# A typed exponent is clamped to this to save work, since even 2^400 has too many digits.
_MAX_EXPONENT = 400
_BYTES_PER_UNIT = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


class Footprint(NamedTuple):
    """A pattern's size, for refusing it before its memory is allocated.

    Either count may be a lower bound, if it is not yet known. A soup's are upper bounds instead,
    since every cell of a soup is counted as alive.
    """

    tiles: int  # How many tiles, which are squares of 128 x 128 cells, are occupied.
    cells: int  # How many cells are not empty.
    what: str = "the pattern"  # What an error message calls the pattern.


# A function that raises CapacityError if a pattern of this footprint is too large for the engine
# that is to run it.
CapacityCheck = Callable[[Footprint], None]


def accept_any_footprint(footprint: Footprint) -> None:
    """Accept any footprint. This is the capacity check for cells that no engine will run."""


def as_whole_number(value: Any, what: str, minimum: int | None = None) -> int:
    """Return `value` as an int of at least `minimum`, or raise an error that calls it `what`."""
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{what} must be a whole number, not {value!r}") from None
    if minimum is not None and number < minimum:
        raise InputError(f"{what} must be at least {minimum}, not {number}")
    return number


def parse_whole_number(text: str, minimum: int | None = None) -> int:
    """Read a whole number as people type large ones: 1,000,000, 1_000_000, 1e6 or 2^20.

    Raise an InputError if `text` is not such a number, or if the number is below `minimum`.
    """
    typed = text.strip().lower().replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(r"[-+]?[0-9]{1,3}([,_ ][0-9]{3})+", typed):
        typed = re.sub("[,_ ]", "", typed)
    number: int | None = None
    if plain := re.fullmatch(r"([-+]?)([0-9]+)(?:e([0-9]+))?", typed):
        number = _scaled_power(text, plain[1], factor=plain[2], base="10", exponent=plain[3] or "0")
    elif power := re.fullmatch(r"([-+]?)([0-9]+)\s*(?:\^|\*\*)\s*([0-9]+)", typed):
        number = _scaled_power(text, power[1], factor="1", base=power[2], exponent=power[3])
    if number is None or (minimum is not None and number < minimum):
        limit = "" if minimum is None else f" of at least {minimum}"
        raise InputError(f"{quote(text)} is not a whole number{limit}")
    return number


def _scaled_power(text: str, sign: str, factor: str, base: str, exponent: str) -> int:
    """Return `factor` times `base` to the power `exponent`, which are digits from `text`."""
    too_large = InputError(f"{quote(text)} is too large; a number has at most {_MAX_DIGITS} digits")
    if max(len(factor), len(base), len(exponent)) > _MAX_DIGITS:
        raise too_large
    size: int = int(factor) * int(base) ** min(int(exponent), _MAX_EXPONENT)
    if size >= 10**_MAX_DIGITS:
        raise too_large
    return -size if sign == "-" else size


def parse_memory(memory: int | str | None) -> int | None:
    """Convert a memory budget such as "4G" or "512 MiB" to bytes. None is returned unchanged."""
    if memory is None:
        return None
    if not isinstance(memory, str):
        return as_whole_number(memory, "the memory budget", minimum=1)
    match = re.fullmatch(
        r"\s*([0-9]{1,15}(?:\.[0-9]{1,9})?)\s*([kmgt]?)(?:i?b)?\s*", memory.lower()
    )
    size = int(float(match[1]) * _BYTES_PER_UNIT[match[2]]) if match else 0
    if not size:
        raise InputError(f"{quote(memory)} is not an amount of memory; write it like 512M or 4G")
    return size


def as_thread_count(threads: Any) -> int | None:
    """Check a number of threads, and return it as an int. None is returned unchanged."""
    if threads is None:
        return None
    count = as_whole_number(threads, "the number of threads", minimum=1)
    if count > MAX_THREADS:
        raise InputError(f"the number of threads can be at most {MAX_THREADS:,}, not {count:,}")
    return count


def format_bytes(size: int) -> str:
    """Return a number of bytes as people read it, such as "1.5 GiB"."""
    if size >= 2**70:
        return "more than a billion TiB"
    for unit, name in ((2**40, "TiB"), (2**30, "GiB"), (2**20, "MiB")):
        if size >= unit:
            return f"{size / unit:,.1f} {name}"
    return f"{size / 2**10:,.1f} KiB"


def require_memory(needed: int, what: str, budget: int | None = None) -> None:
    """Raise a CapacityError about `what` if its `needed` bytes are over the budget.

    A `budget` of None means `DEFAULT_MEMORY`.
    """
    budget = budget or DEFAULT_MEMORY
    if needed > budget:
        raise CapacityError(
            f"{what} needs {format_bytes(needed)}, over the memory budget of "
            f"{format_bytes(budget)}; use a smaller pattern or raise --memory"
        )


def require_coordinates(*values: int) -> None:
    """Raise an InputError if any of these coordinates is too far from the origin."""
    if any(abs(value) > MAX_COORDINATE for value in values):
        raise InputError("cells must lie within 2^50 (about 1.1e15) of the origin")
