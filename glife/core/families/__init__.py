"""The families of rules. Only engines and colours need to know which one a Rule belongs to."""

from glife.core.families.coloured import Coloured
from glife.core.families.decisions import Decisions
from glife.core.families.family import Family, ManyStates, Orientation, oriented
from glife.core.families.generations import NAMED_GENERATIONS, Generations
from glife.core.families.history import History, HistoryLike, Super
from glife.core.families.neighbourhoods import Table
from glife.core.families.notation import NAMED_RULES
from glife.core.families.tabled import Tabled
from glife.core.families.two_state import TwoState

__all__ = [
    "NAMED_GENERATIONS",
    "NAMED_RULES",
    "Coloured",
    "Decisions",
    "Family",
    "Generations",
    "History",
    "HistoryLike",
    "ManyStates",
    "Orientation",
    "Super",
    "Table",
    "Tabled",
    "TwoState",
    "oriented",
]
