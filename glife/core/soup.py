"""Random soups. A seed gives the same soup on every machine and in every release.

`Blocks` is a bitmap of cells that is stored in *blocks* of 64 x 64. `density` is the probability
that a cell is alive, and `memory` is a budget in bytes, or None for the default budget.
"""

import numbers
import secrets

import numpy as np

from glife.core.blocks import (
    BLOCK,
    Blocks,
    blocks_covering,
    clip_in_place,
    keys_covering,
    require_block_memory,
)
from glife.core.limits import Footprint, as_whole_number
from glife.core.planes import ExpandedCells, from_planes
from glife.core.rect import Rect, centred_rect
from glife.core.rule import Rule, family_of
from glife.system import InputError

_DENSITY_BITS = 24  # A density is rounded to this many binary digits.
# How many blocks are filled at a time. This sets the order in which random numbers are used, so
# changing it would change the soups.
_BLOCKS_PER_CHUNK = 2**12


def random_seed() -> int:
    """Return a random seed that is short enough for a user to type again."""
    return secrets.randbelow(10**9)


def soup_footprint(width: int, height: int) -> Footprint:
    """Return the size of a soup centred on the origin, to check that an engine can hold it.

    Every cell of the soup is counted as alive, whatever its density.
    """
    area = blocks_covering(centred_rect(width, height))
    # A tile is two blocks wide.
    across = ((area.right - 1) >> 1) - (area.x >> 1) + 1
    down = ((area.bottom - 1) >> 1) - (area.y >> 1) + 1
    return Footprint(across * down, width * height, f"a {width:,} x {height:,} soup")


def random_cells(
    rect: Rect, density: float, seed: int, rule: Rule, memory: int | None = None
) -> ExpandedCells:
    """Return a soup that fills `rect`. Under some multistate rules the states are random too.

    A seed makes the same cells alive under every rule.
    """
    max_state = family_of(rule).max_soup_state
    area = blocks_covering(rect)
    what = f"a {rect.width:,} x {rect.height:,} soup"
    require_block_memory(area.width * area.height * max_state.bit_length(), what, memory)
    return _assign_random_states(_random_blocks(rect, density, seed, memory), max_state, seed)


def _assign_random_states(cells: Blocks, max_state: int, seed: int) -> ExpandedCells:
    """Give each of these cells a state from 1 to `max_state`, all equally likely."""
    if max_state == 1:
        return cells
    generator = np.random.PCG64(seed).jumped()
    largest_draw = max_state - 1
    planes = [np.zeros_like(cells.rows) for _ in range(max_state.bit_length())]
    for start in range(0, len(cells), _BLOCKS_PER_CHUNK):
        chunk = slice(start, start + _BLOCKS_PER_CHUNK)
        unassigned = cells.rows[chunk].flatten()
        while len(indices := np.flatnonzero(unassigned)):
            # Draw a number for each cell, a bit at a time, and try again where it is too large.
            drawn = generator.random_raw((largest_draw.bit_length(), len(indices)))
            fits = ~np.uint64(0)
            for bit, digits in enumerate(drawn):
                fits = (~digits | fits) if largest_draw >> bit & 1 else (~digits & fits)
            accepted = unassigned[indices] & fits
            unassigned[indices] ^= accepted
            # The state is the number plus one.
            carry = accepted
            for plane, digits in zip(planes, [*(drawn & accepted), np.uint64(0)], strict=False):
                plane[chunk].reshape(-1)[indices] |= digits ^ carry
                carry = carry & digits
    return from_planes(Blocks.from_unsorted(cells.keys, rows) for rows in planes)


def _random_blocks(rect: Rect, density: float, seed: int, memory: int | None = None) -> Blocks:
    """Return a bitmap in which each cell of `rect` is alive with probability `density`."""
    if not isinstance(density, numbers.Real) or not 0 <= density <= 1:
        raise InputError(f"the density is a chance from 0 to 1, like 0.35, not {density!r}")
    area = blocks_covering(rect)
    require_block_memory(
        area.width * area.height, f"a {rect.width:,} x {rect.height:,} soup", memory
    )
    # numpy promises that a bit generator's raw stream never changes; its distributions may.
    generator = np.random.PCG64(as_whole_number(seed, "the seed", minimum=0))
    chance = round(density * 2**_DENSITY_BITS)
    keys = keys_covering(rect)
    rows = np.zeros((len(keys), BLOCK), np.uint64)
    if chance == 2**_DENSITY_BITS:
        rows = ~rows
    # Working up the binary digits of the chance, OR with a fair bit adds a half and AND halves.
    digits = f"{chance % 2**_DENSITY_BITS:0{_DENSITY_BITS}b}".rstrip("0")[::-1]
    for start in range(0, len(rows), _BLOCKS_PER_CHUNK):
        words = rows[start : start + _BLOCKS_PER_CHUNK]
        for digit in digits:
            operation = np.bitwise_or if digit == "1" else np.bitwise_and
            operation(words, generator.random_raw(words.shape), out=words)
    clip_in_place(keys, rows, rect)
    return Blocks.from_unsorted(keys, rows)
