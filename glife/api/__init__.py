"""Pattern and Universe, as users hold them. They check what they are given, and hand it down."""

from glife.api.loading import load, soup
from glife.api.pattern import Pattern, pattern_of, snapshot_of
from glife.api.universe import Source, Universe, engine_of, prepared, writing

__all__ = [
    "Pattern",
    "Source",
    "Universe",
    "engine_of",
    "load",
    "pattern_of",
    "prepared",
    "snapshot_of",
    "soup",
    "writing",
]
