"""glife: a GPU Game of Life explorer, pattern editor and recorder.

The names here are the public API. Everything in the subpackages is private.
"""

from glife.core.errors import CapacityError, GlifeError, InputError, NoGLError, ResourceError
from glife.core.pattern import Pattern
from glife.core.rect import Rect
from glife.core.rule import Rule
from glife.core.topology import Topology
from glife.engine.universe import Universe
from glife.sources import load

__all__ = [
    "CapacityError",
    "GlifeError",
    "InputError",
    "NoGLError",
    "Pattern",
    "Rect",
    "ResourceError",
    "Rule",
    "Topology",
    "Universe",
    "load",
]
