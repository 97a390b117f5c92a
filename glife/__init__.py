"""glife: a GPU Game of Life explorer, pattern editor and recorder.

The names here are the public API. Everything in the subpackages is private.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from glife.old_pickles import OldModuleFinder

if TYPE_CHECKING:
    from glife.analysis import (
        Census,
        CensusObject,
        Identification,
        Repeat,
        Tally,
        census,
        find_repeat,
        identify,
    )
    from glife.api import Pattern, Universe, load, soup
    from glife.core import Rect, Rule, Topology
    from glife.recording import Recording, record
    from glife.sharing import Guest, Host, host, join
    from glife.sources.gallery import GalleryEntry, gallery
    from glife.system import (
        CapacityError,
        GlifeError,
        InputError,
        LossError,
        NoGLError,
        ResourceError,
    )
    from glife.ui import view

__version__ = "0.1.0"
__all__ = [
    "CapacityError",
    "Census",
    "CensusObject",
    "GalleryEntry",
    "GlifeError",
    "Guest",
    "Host",
    "Identification",
    "InputError",
    "LossError",
    "NoGLError",
    "Pattern",
    "Recording",
    "Rect",
    "Repeat",
    "ResourceError",
    "Rule",
    "Tally",
    "Topology",
    "Universe",
    "census",
    "find_repeat",
    "gallery",
    "host",
    "identify",
    "join",
    "load",
    "record",
    "soup",
    "view",
]

# Imported at first use, so that the command can answer Ctrl+C while numpy is still loading.
_HOMES = {
    "analysis": (
        *("Census", "CensusObject", "Identification", "Repeat", "Tally"),
        *("census", "find_repeat", "identify"),
    ),
    "api": ("Pattern", "Universe", "load", "soup"),
    "system": (
        *("CapacityError", "GlifeError", "InputError", "LossError"),
        *("NoGLError", "ResourceError"),
    ),
    "core": ("Rect", "Rule", "Topology"),
    "recording": ("Recording", "record"),
    "sharing": ("Guest", "Host", "host", "join"),
    "sources.gallery": ("GalleryEntry", "gallery"),
    "ui": ("view",),
}

sys.meta_path.append(OldModuleFinder())

if not TYPE_CHECKING:  # Or a type checker would accept any name.

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"glife.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'glife' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
