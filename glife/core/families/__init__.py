"""The families of rules. Only an engine needs to know which one a Rule belongs to."""

from glife.core.families.family import Family, Orientation
from glife.core.families.neighbourhoods import Table
from glife.core.families.notation import NAMED_RULES
from glife.core.families.two_state import TwoState

__all__ = ["NAMED_RULES", "Family", "Orientation", "Table", "TwoState"]
