"""The census: splitting a universe into objects, and naming and locating each."""

from glife.analysis.objects.api import census, census_of, require_countable
from glife.analysis.objects.results import Census, CensusObject, Tally, in_words

__all__ = [
    "Census",
    "CensusObject",
    "Tally",
    "census",
    "census_of",
    "in_words",
    "require_countable",
]
