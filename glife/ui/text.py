"""Text for the screen: untrusted strings made safe for imgui, and huge numbers made short."""

import math
from decimal import Decimal

_SCIENTIFIC_NOTATION_THRESHOLD = 10**18  # Integers from here up are written as in 1.2345e20.
_POWER_OF_TWO_NOTATION_THRESHOLD = 10**6  # Speeds from here up are written as 2^n.
_MAX_LABEL_LENGTH = 70  # The most characters that `widget_label` shows.


def format_count(count: int) -> str:
    """Write an integer with thousands separators, or as 1.2345e20 if it is huge."""
    if abs(count) < _SCIENTIFIC_NOTATION_THRESHOLD:
        return f"{count:,}"
    return f"{Decimal(count):.4e}".replace("+", "")


def format_quantity(count: int, noun: str) -> str:
    """Write a count with its noun, such as "1 cell" or "2,500 cells"."""
    return f"1 {noun}" if count == 1 else f"{format_count(count)} {noun}s"


def format_difference(count: int) -> str:
    """Write how many cells differ between two patterns, such as "2,500 differ"."""
    if count == 0:
        return "No cell differs"
    return "1 differs" if count == 1 else f"{format_count(count)} differ"


def format_size(width: int, height: int) -> str:
    """Write a width and a height with a multiplication sign between them."""
    return f"{width:,} \N{MULTIPLICATION SIGN} {height:,}"


def format_speed(speed: float) -> str:
    """Write a speed in generations a second, such as "8 gen/s" or "2^30 gen/s"."""
    if speed == math.inf:
        return "Fastest"
    if speed < 1:
        return f"{speed:.1f} gen/s"
    if speed < _POWER_OF_TWO_NOTATION_THRESHOLD:
        return f"{speed:,.0f} gen/s"
    return f"2^{math.log2(speed):.0f} gen/s"


def format_zoom(zoom: float) -> str:
    """Write a zoom as a ratio of pixels to cells, such as "8:1" or "1:256"."""
    ratio = max(zoom, 1 / zoom)
    number = f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2g}"
    return f"{number}:1" if zoom >= 1 else f"1:{number}"


def sanitise(text: str, max_length: int = 2000) -> str:
    """Make untrusted text safe for imgui, by truncating it and replacing what is unprintable."""
    if len(text) > max_length:
        text = text[:max_length] + "..."
    if text.isprintable():
        return text
    return "".join(map(_sanitise_character, text))


def _sanitise_character(character: str) -> str:
    """Keep a newline or a printable character, and replace any other by a space or a "?"."""
    if character.isprintable() or character == "\n":
        return character
    return " " if character.isspace() else "?"


def widget_label(text: str, widget_id: object) -> str:
    """Make an imgui label that shows untrusted text on one line, and has a hidden id."""
    one_line = sanitise(text, _MAX_LABEL_LENGTH).replace("\n", " ")
    escaped = one_line.replace("#", "#\N{ZERO WIDTH SPACE}")  # imgui hides all that follows ##.
    return f"{escaped}##{widget_id}"
