"""Where patterns come from: files, standard input, the gallery, apgcodes and soups."""

from glife.sources.loading import (
    LoadOptions,
    apply_load_options,
    catagolue_source,
    empty_board,
    random_soup,
    read_source,
    refuse_overwriting_input,
    soup_size,
)

__all__ = [
    "LoadOptions",
    "apply_load_options",
    "catagolue_source",
    "empty_board",
    "random_soup",
    "read_source",
    "refuse_overwriting_input",
    "soup_size",
]
