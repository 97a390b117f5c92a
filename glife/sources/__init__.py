"""Where patterns come from: files, standard input, the gallery, apgcodes and soups."""

from glife.sources.loading import (
    load_within,
    random_soup,
    rearranged,
    soup_size,
    spare_the_source,
    within_board,
)

__all__ = [
    "load_within",
    "random_soup",
    "rearranged",
    "soup_size",
    "spare_the_source",
    "within_board",
]
