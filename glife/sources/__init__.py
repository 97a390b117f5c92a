"""Where patterns come from: files, standard input, the gallery, apgcodes and soups."""

from glife.sources.loading import (
    Source,
    load,
    load_within,
    soup,
    soup_size,
    spare_the_source,
    within_board,
)

__all__ = ["Source", "load", "load_within", "soup", "soup_size", "spare_the_source", "within_board"]
