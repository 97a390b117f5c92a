"""What a pattern does: when it repeats, and what kind of thing it is."""

from glife.analysis.identification import Identification
from glife.analysis.identifying import DEFAULT_GENERATIONS, identify, identify_in
from glife.analysis.repeats import Repeat, find_repeat

__all__ = [
    "DEFAULT_GENERATIONS",
    "Identification",
    "Repeat",
    "find_repeat",
    "identify",
    "identify_in",
]
