"""Text for the screen: untrusted strings made safe for imgui, and huge numbers made short."""

import math
from decimal import Decimal

_SPELLED_BELOW = 10**18
_SLOW_BELOW = 10**6


def count_text(count: int) -> str:
    return f"{count:,}" if abs(count) < _SPELLED_BELOW else f"{Decimal(count):.4e}".replace("+", "")


def speed_text(speed: float) -> str:
    if speed == math.inf:
        return "Fastest"
    if speed < _SLOW_BELOW:
        return f"{speed:,.{int(speed < 1)}f} gen/s"
    return f"2^{math.log2(speed):.0f} gen/s"


def zoom_text(zoom: float) -> str:
    """Pixels to cells."""
    ratio = max(zoom, 1 / zoom)
    number = f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2g}"
    return f"{number}:1" if zoom >= 1 else f"1:{number}"


def plain(text: str, longest: int = 2000) -> str:
    """Text from a file or a file's name, safe for imgui.text and for draw lists."""
    shown = text if len(text) <= longest else text[:longest] + "..."
    return "".join(
        c if c.isprintable() or c == "\n" else " " if c.isspace() else "?" for c in shown
    )


def label_of(text: str, key: object) -> str:
    """The same for a widget's label, where imgui would hide all that follows ##."""
    return plain(text, 70).replace("\n", " ").replace("#", "#\N{ZERO WIDTH SPACE}") + f"##{key}"
