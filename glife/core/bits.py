"""Tricks on arrays of 64-bit words. Bit 0 of a word is its leftmost cell."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glife.core.grid import Ints

Words = NDArray[np.uint64]

_LOW_BITS = np.array([2**count - 1 for count in range(65)], np.uint64)
_REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)


def span(start: ArrayLike, stop: ArrayLike) -> Words:
    """Words with the bits from `start` up to `stop` set. Either may lie outside the word."""
    words: Words = _LOW_BITS[np.clip(stop, 0, 64)] & ~_LOW_BITS[np.clip(start, 0, 64)]
    return words


def lowest_bit(words: Words) -> Ints:
    return np.bitwise_count(~words & (words - np.uint64(1))).astype(np.int64)


def highest_bit(words: Words) -> Ints:
    return 63 - lowest_bit(mirrored(words))


def mirrored(words: Words) -> Words:
    return _REVERSED_BYTES[np.ascontiguousarray(words).view(np.uint8)].view(np.uint64).byteswap()


def transposed(squares: Words) -> Words:
    """Each [64] square of bits flipped about its diagonal, by swapping ever smaller quarters."""
    result = squares.copy()
    for size in (32, 16, 8, 4, 2, 1):
        halves = result.reshape(len(result), 32 // size, 2, size)
        upper, lower = halves[:, :, 0], halves[:, :, 1]
        left_bits = np.uint64((2**64 - 1) // (2**size + 1))
        swap = ((upper >> np.uint64(size)) ^ lower) & left_bits
        lower ^= swap
        upper ^= swap << np.uint64(size)
    return result


def unpacked(words: Words) -> NDArray[np.uint8]:
    """A byte for each bit: the last axis becomes 64 times as long."""
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1, bitorder="little")
