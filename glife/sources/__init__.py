"""Where patterns come from: files, standard input, the gallery, apgcodes and soups."""

from glife.sources.loading import Source, as_pattern, load, soup, soup_size

__all__ = ["Source", "as_pattern", "load", "soup", "soup_size"]
