"""Running soups until they settle, and counting the objects in their *ash*: the cells that remain.

Importing this package loads numba.
"""

from glife.analysis.search.ash.counter import SoupCounter
from glife.analysis.search.ash.results import AshObject, SoupCounts

__all__ = ["AshObject", "SoupCounter", "SoupCounts"]
