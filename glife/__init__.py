"""glife: a GPU Game of Life explorer, pattern editor and recorder.

The names here are the public API. Everything in the subpackages is private.
"""

from glife.analysis import Identification, Repeat, find_repeat, identify
from glife.core.errors import CapacityError, GlifeError, InputError, NoGLError, ResourceError
from glife.core.pattern import Pattern
from glife.core.rect import Rect
from glife.core.rule import Rule
from glife.core.topology import Topology
from glife.engine.universe import Universe
from glife.recording import Recording, record
from glife.sources import load, soup
from glife.sources.gallery import GalleryEntry, gallery
from glife.ui import view

__version__ = "0.1.0"
__all__ = [
    "CapacityError",
    "GalleryEntry",
    "GlifeError",
    "Identification",
    "InputError",
    "NoGLError",
    "Pattern",
    "Recording",
    "Rect",
    "Repeat",
    "ResourceError",
    "Rule",
    "Topology",
    "Universe",
    "find_repeat",
    "gallery",
    "identify",
    "load",
    "record",
    "soup",
    "view",
]
