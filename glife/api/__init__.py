"""The public Pattern, Universe and batches, which check arguments and call the layers below."""

from glife.api.batches import evolve, populations
from glife.api.loading import SoupAndPictureOptions, Source, load, load_source, soup
from glife.api.pattern import Pattern, pattern_of, snapshot_of
from glife.api.universe import Universe, edit_for_write, engine_of
from glife.sources import LoadOptions

__all__ = [
    "LoadOptions",
    "Pattern",
    "SoupAndPictureOptions",
    "Source",
    "Universe",
    "edit_for_write",
    "engine_of",
    "evolve",
    "load",
    "load_source",
    "pattern_of",
    "populations",
    "snapshot_of",
    "soup",
]
