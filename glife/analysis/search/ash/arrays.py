"""Large arrays of which a soup seldom uses more than a little."""

import math
import mmap

import numpy as np

from glife.core.grid import Ints


def lazy_zeros(*shape: int) -> Ints:
    """Return an array that starts on a page, and takes memory only for the pages that are written.

    numpy would ask for huge pages, so one large soup would cost each counter several megabytes.
    """
    size = math.prod(shape) * np.dtype(np.int64).itemsize
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), np.int64).reshape(shape)
