"""The soup search runs many of Catagolue's soups until they settle, and adds up their objects.

Its result is a *haul*, which `haul_file` stores. `running` holds a search from start to end.
`dispatch` divides the seeds into `chunks` and hands those to an executor, whose workers count them
with the subpackage `ash`. Only a worker imports that, and so numba.
"""

from glife.analysis.search.api import search
from glife.analysis.search.haul import Haul, HaulObject
from glife.analysis.search.haul_file import read_haul, write_haul
from glife.analysis.search.running import DEFAULT_SOUPS, Search, SearchStatus
from glife.sources.search_files import is_haul_file

__all__ = [
    "DEFAULT_SOUPS",
    "Haul",
    "HaulObject",
    "Search",
    "SearchStatus",
    "is_haul_file",
    "read_haul",
    "search",
    "write_haul",
]
