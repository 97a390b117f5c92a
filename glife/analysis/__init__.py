"""Analysis finds when a pattern repeats, what kind of thing it is, and which objects it holds.

`identifier` holds `identify`, which gets the kind from `classifier` and the rest of its answer
from `description`. `cycles` finds cells that come back, and `trends` and `motion`
judge the patterns that never do. `symmetries` turns cells on their rule's own lattice. The census
is the subpackage `objects`.
"""

from glife.analysis.cycles import CycleCheckpoint, Repeat, find_repeat
from glife.analysis.identification import Identification
from glife.analysis.identifier import DEFAULT_GENERATIONS, identify, identify_quickly
from glife.analysis.objects import Census, CensusObject, Tally, census

__all__ = [
    "DEFAULT_GENERATIONS",
    "Census",
    "CensusObject",
    "CycleCheckpoint",
    "Identification",
    "Repeat",
    "Tally",
    "census",
    "find_repeat",
    "identify",
    "identify_quickly",
]
