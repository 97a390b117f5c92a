"""The census splits a universe into objects, and counts, names and locates them.

`api` is the way in. `settling` runs a pattern until it is worth counting, and `counter` counts it:
`separate` chooses which passes to make, and each pass traces `components` in `patches` of cells.
The modules from `counter` down to `loops` need numba, so `api` imports them only for a census.
"""

from glife.analysis.objects.api import census, require_countable, take_census
from glife.analysis.objects.results import Census, CensusObject, Tally, format_tallies

__all__ = [
    "Census",
    "CensusObject",
    "Tally",
    "census",
    "format_tallies",
    "require_countable",
    "take_census",
]
