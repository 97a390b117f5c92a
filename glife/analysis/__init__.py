"""What a pattern does: when it repeats, what kind of thing it is, and which objects it holds."""

from glife.analysis.cycles import Landmark, Repeat, find_repeat
from glife.analysis.identification import Identification
from glife.analysis.identifying import DEFAULT_GENERATIONS, identify, identify_in
from glife.analysis.objects import Census, CensusObject, Tally, census

__all__ = [
    "DEFAULT_GENERATIONS",
    "Census",
    "CensusObject",
    "Identification",
    "Landmark",
    "Repeat",
    "Tally",
    "census",
    "find_repeat",
    "identify",
    "identify_in",
]
