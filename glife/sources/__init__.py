"""Where patterns come from: files, standard input, the gallery, apgcodes and soups."""

from glife.sources.loading import (
    Source,
    file_read_for,
    load,
    load_within,
    soup,
    soup_size,
    within_board,
)

__all__ = ["Source", "file_read_for", "load", "load_within", "soup", "soup_size", "within_board"]
