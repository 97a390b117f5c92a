"""The census's inner loops, compiled. Their callers make all the room that they need.

A cell is the number y * ROW + x, and a pattern is a sorted list of those, closed by END. So the
neighbours of any site are three short runs of the list, and moving a pattern adds one number to it.

A strand is a set of cells that have had to do with each other. Each cell carries the number of its
strand, and `joined` is the union-find forest of those numbers.
"""

import numpy as np
from numpy.typing import NDArray

from glife.core.blocks import Words
from glife.core.grid import Ints, Mask
from glife.core.rules.two_state import CENTRE
from glife.system.compiling import compiled, inlined

Bytes = NDArray[np.uint8]
Edges = tuple[int, int, int, int]  # Left, right, top and bottom, as in a Rect.

ROW = 2**32
END = 2**62
NO_EDGES: Edges = 0, ROW, 0, END // ROW

# What a neighbourhood means, as flags.
LIVES = 1  # Its site is alive in the next generation.
CROWDED = 2  # It stays dead, where some of its neighbours alone would bring it to life.

# Where a cell of a patch lies.
OWN, HALO, RIM = 0, 1, 2

_TWO_COLUMNS = 0b011_011_011


@compiled
def step(
    cells: Ints,
    strands: Ints,
    later: Ints,
    later_strands: Ints,
    meanings: Bytes,
    edges: Edges,
    walls: Ints,
    joined: Ints,
    felt: int,
    choosing: bool,
) -> int:
    """Write the next generation to `later`, and return its population.

    Nothing lives beyond the `edges`. `walls` is a sorted list, closed by END, of the sites at
    which a History rule's walls act: a wall's own site twice, and any site beside one once.
    Unless `joined` is empty, strands that meet are joined. See `_meet` for the last two.
    """
    left, right, top, bottom = edges
    above = level = below = 0  # In each row, the next cell to come into the neighbourhood.
    count = site = around = wall = 0
    while True:
        if around & _TWO_COLUMNS:
            site += 1
        elif cells[above] == END:
            later[count] = END
            return count
        else:
            site = min(cells[above] + ROW, cells[level], cells[below] - ROW) - 1
        up = int(cells[above] == site + 1 - ROW)
        beside = int(cells[level] == site + 1)
        down = int(cells[below] == site + 1 + ROW)
        around = (around & _TWO_COLUMNS) << 1 | up << 6 | beside << 3 | down
        above, level, below = above + up, level + beside, below + down
        meaning = meanings[around]
        if meaning or around & CENTRE:
            if not (left <= site & (ROW - 1) < right and top <= site >> 32 < bottom):
                continue
            while walls[wall] < site:
                wall += 1
            if walls[wall] == site:
                if walls[wall + 1] == site:
                    continue
                if around & CENTRE:
                    meaning = 0
            later[count] = site
            if len(joined):
                ends = below, level, above
                later_strands[count] = _meet(
                    around, ends, strands, meanings, joined, felt, choosing
                )
            count += meaning & LIVES


@inlined
def _meet(
    around: int,
    ends: tuple[int, int, int],
    strands: Ints,
    meanings: Bytes,
    joined: Ints,
    felt: int,
    choosing: bool,
) -> int:
    """Join the strands that need each other at this site, and return one of them.

    Those that touch a live cell, or are the parents of one, are one. A strand that would give birth
    here by itself needs whatever prevents that. If either of two would do, it waits until
    `choosing`, in case it comes to need one of them anyway. Only the neighbours in `felt` count.
    """
    first = other = -1
    firsts = others = 0  # The neighbours that belong to each.
    touching = around & CENTRE or meanings[around] & LIVES
    left = around & felt
    while left:
        bit = left & -left
        left ^= bit
        strand = _strand_at(bit, around, ends, strands, joined)
        if first < 0 or strand == first:
            first, firsts = strand, firsts | bit
        elif touching:
            first = _join(joined, first, strand)
        elif other < 0 or strand == other:
            other, others = strand, others | bit
    if other >= 0:
        rest = around & felt & ~firsts & ~others
        if (choosing or not rest) and (meanings[firsts] | meanings[others]) & LIVES:
            _join(joined, first, other)
        elif choosing:
            _help_the_rest(rest, first, around, ends, strands, meanings, joined)
    return first


@inlined
def _help_the_rest(
    rest: int,
    helper: int,
    around: int,
    ends: tuple[int, int, int],
    strands: Ints,
    meanings: Bytes,
    joined: Ints,
) -> None:
    """The same for any third or fourth strand round a site."""
    while rest:
        strand = _strand_at(rest & -rest, around, ends, strands, joined)
        own = 0
        for place in range(9):
            if (
                rest >> place & 1
                and _strand_at(1 << place, around, ends, strands, joined) == strand
            ):
                own |= 1 << place
        rest ^= own
        if meanings[own] & LIVES:
            _join(joined, _root(joined, helper), strand)


@inlined
def _strand_at(
    bit: int, around: int, ends: tuple[int, int, int], strands: Ints, joined: Ints
) -> int:
    """A neighbour lies as far before the end of its row's run as it has live cells to its right."""
    row = int(bit >= 8) + int(bit >= 64)
    end = ends[0] if row == 0 else ends[1] if row == 1 else ends[2]
    rightwards = (around & (bit - 1)) >> 3 * row
    return _root(joined, strands[end - 1 - (rightwards & 1) - (rightwards >> 1)])


@inlined
def _root(joined: Ints, strand: int) -> int:
    while joined[strand] != strand:
        joined[strand] = joined[joined[strand]]
        strand = joined[strand]
    return strand


@inlined
def _join(joined: Ints, one: int, other: int) -> int:
    """Both are roots, and the lower stays one."""
    joined[max(one, other)] = min(one, other)
    return min(one, other)


@compiled
def join_pairs(joined: Ints, ones: Ints, others: Ints) -> None:
    """Afterwards every number points straight at the lowest of its set."""
    for pair in range(len(ones)):
        _join(joined, _root(joined, ones[pair]), _root(joined, others[pair]))
    for number in range(len(joined)):
        joined[number] = joined[joined[number]]


@compiled
def first_returns(
    cells: Ints, starts: Ints, sizes: Ints, meanings: Bytes, room: Ints, periods: Ints, longest: int
) -> None:
    """Run each shape alone, and note its period if it comes back within `longest` generations."""
    no_walls, room = room[:1], room[1:]
    no_walls[0] = END
    half, nothing = len(room) // 2, room[:0]
    for shape in range(len(starts)):
        start = cells[starts[shape] : starts[shape] + sizes[shape]]
        now, later, count = room[:half], room[half:], len(start)
        for cell in range(count):
            now[cell] = start[cell]
        now[count] = END
        for elapsed in range(1, longest + 1):
            if not 0 < 9 * count < half:
                break
            count = step(
                now, nothing, later, nothing, meanings, NO_EDGES, no_walls, nothing, 0, False
            )
            now, later = later, now
            if count == len(start) and _is_moved(start, now):
                periods[shape] = elapsed
                break


@inlined
def _is_moved(cells: Ints, moved: Ints) -> bool:
    same = 1
    while same < len(cells) and moved[same] - cells[same] == moved[0] - cells[0]:
        same += 1
    return same == len(cells)


@compiled
def claim(
    patch: tuple[Ints, Ints, Bytes],
    strands: tuple[Ints, Ints],
    shapes: tuple[Ints, Ints],
    wanted: tuple[Ints, Ints, Ints],
    unclaimed: Words,
    found: Ints,
    granted: Mask,
) -> None:
    """Give each wanted object its cells, if they are all there and free, and take in its strand.

    patch: its cells, their bits' places in `unclaimed`, and their zones
    strands: each cell's, and how many cells each has
    shapes: all their cells, counted from the corner, and where each shape's begin
    wanted: each object's strand, shape and corner
    """
    (cells, addresses, zones), (strand_of, strand_sizes), (offsets, starts) = patch, strands, shapes
    for number in range(len(granted)):
        strand, shape, corner = wanted[0][number], wanted[1][number], wanted[2][number]
        size, taken, of_strand, owned = starts[shape + 1] - starts[shape], 0, 0, False
        place = strand  # A strand is numbered by its first cell.
        while taken < size:
            cell = corner + offsets[starts[shape] + taken]
            place = _find(cells, cell, place)
            if cells[place] != cell or zones[place] == RIM:
                break
            if not _flip(unclaimed, addresses[place], 1):
                break
            found[taken] = addresses[place]
            taken += 1
            of_strand += strand_of[place] == strand
            owned |= zones[place] == OWN
        granted[number] = owned and taken == size and of_strand == strand_sizes[strand]
        if not granted[number]:
            for cell in range(taken):
                _flip(unclaimed, found[cell], 0)


@inlined
def _find(cells: Ints, cell: int, near: int) -> int:
    """The place of the first that is not below `cell`."""
    if cells[near] == cell:
        return near
    if cells[near + 1] == cell:
        return near + 1
    low, count = 0, len(cells)
    while count > 1:
        half = count >> 1
        low += half * (cells[low + half - 1] < cell)
        count -= half
    return low


@inlined
def _flip(words: Words, address: int, was: int) -> bool:
    """Only if the bit is as it `was`, which is returned."""
    bit = np.uint64(1) << np.uint64(address & 63)
    if bool(words[address >> 6] & bit) != bool(was):
        return False
    words[address >> 6] ^= bit
    return True
