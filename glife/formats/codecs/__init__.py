"""One module for each format, with a `read` and perhaps a `write`."""

from glife.formats.codecs import (
    apgcode,
    board,
    life105,
    life106,
    macrocell,
    mcell,
    npy,
    picture,
    plaintext,
    rle,
)

__all__ = [
    "apgcode",
    "board",
    "life105",
    "life106",
    "macrocell",
    "mcell",
    "npy",
    "picture",
    "plaintext",
    "rle",
]
