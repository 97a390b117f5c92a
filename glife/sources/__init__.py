"""Where patterns come from: files, standard input, the gallery, apgcodes and soups."""

from glife.sources.loading import (
    LoadOptions,
    random_soup,
    read_source,
    soup_size,
    spare_the_source,
    with_overrides,
)

__all__ = [
    "LoadOptions",
    "random_soup",
    "read_source",
    "soup_size",
    "spare_the_source",
    "with_overrides",
]
