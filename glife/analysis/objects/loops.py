"""The census's compiled inner loops. Their callers allocate every array.

A *packed* cell is the one integer y * ROW_STRIDE + x, and a pattern is a sorted list of packed
cells that ends with the sentinel END. So the neighbours of any position are three short slices of
the list, and moving a pattern adds one number to it. A *site* is a position, live or dead, and its
*neighbourhood* is the nine bits of the 3 x 3 cells round it, as an index into a rule's table.

A *component* is a set of cells that have affected each other. Each cell carries the id of its
component, and `parents` is the union-find forest of those ids. A *patch* is a rectangle of the
universe with a margin of its surroundings. A *shape* is one phase and orientation of an object.
"""

import numpy as np
from numpy.typing import NDArray

from glife.core.blocks import Words
from glife.core.grid import Ints, Mask
from glife.core.rules.two_state import CENTRE_BIT
from glife.system.compiling import jit_cached, jit_inline

Bytes = NDArray[np.uint8]
Edges = tuple[int, int, int, int]  # Left, right, top and bottom, as in a Rect.
# For each row of a neighbourhood, from the bottom up, the index in the pattern just past the
# neighbourhood's live cells in that row.
RowEnds = tuple[int, int, int]

ROW_STRIDE = 2**32  # The difference between a packed cell and the one below it.
END = 2**62  # The sentinel at the end of a list of cells, which is greater than any packed cell.
NO_EDGES: Edges = 0, ROW_STRIDE, 0, END // ROW_STRIDE  # Edges that take in every packed cell.
MAX_GROWTH_PER_STEP = 9  # The next generation has at most this many cells for each live one.

# The flags in `outcomes`, a table that says what happens to the site in each neighbourhood.
ALIVE_NEXT = 1  # It is alive in the next generation.
BIRTH_SUPPRESSED = 2  # It stays dead, though some of its neighbours alone would bring it to life.

# The zones of a patch, in one of which each of its cells lies.
INTERIOR = 0  # The area that the patch is responsible for.
HALO = 1  # The surroundings, which belong to other patches.
RIM = 2  # The halo's outer edge, where a cell may be part of something that was cut off.

# The mask of a neighbourhood's middle and right columns, which the next site to the right shares.
_RIGHT_TWO_COLUMNS = 0b011_011_011


@jit_cached
def step(
    cells: Ints,
    component_ids: Ints,
    next_cells: Ints,
    next_component_ids: Ints,
    outcomes: Bytes,
    edges: Edges,
    wall_sites: Ints,
    parents: Ints,
    relevant_bits: int,
    merge_ambiguous: bool,
) -> int:
    """Write the next generation to `next_cells`, and return its population.

    Nothing lives beyond the `edges`. `wall_sites` is a sorted list, ending with END, of the sites
    on or beside a wall (state 6 of a History or Super rule). A site that is listed twice is a wall,
    and never lives. A site that is listed once is beside a wall, and a live cell there dies.

    Unless `parents` is empty, components that interact are merged, and each new cell's id is
    written to `next_component_ids`. `relevant_bits` masks the neighbours that the rule depends on.
    `merge_ambiguous` merges components even where three or more meet at a site that stays dead, so
    that it is unclear which of them prevents a birth.
    """
    left, right, top, bottom = edges
    # In each of the three rows, the index of the next cell to come into the neighbourhood.
    above = level = below = 0
    population = site = neighbourhood = wall_index = 0
    while True:
        if neighbourhood & _RIGHT_TWO_COLUMNS:
            site += 1
        elif cells[above] == END:
            next_cells[population] = END
            return population
        else:
            site = min(cells[above] + ROW_STRIDE, cells[level], cells[below] - ROW_STRIDE) - 1
        north_east = int(cells[above] == site + 1 - ROW_STRIDE)
        east = int(cells[level] == site + 1)
        south_east = int(cells[below] == site + 1 + ROW_STRIDE)
        new_column = north_east << 6 | east << 3 | south_east
        neighbourhood = (neighbourhood & _RIGHT_TWO_COLUMNS) << 1 | new_column
        above += north_east
        level += east
        below += south_east
        outcome = outcomes[neighbourhood]
        if outcome or neighbourhood & CENTRE_BIT:
            if not (left <= site & (ROW_STRIDE - 1) < right and top <= site >> 32 < bottom):
                continue
            while wall_sites[wall_index] < site:
                wall_index += 1
            if wall_sites[wall_index] == site:
                if wall_sites[wall_index + 1] == site:
                    continue
                if neighbourhood & CENTRE_BIT:
                    outcome = 0
            next_cells[population] = site
            if len(parents):
                row_ends = below, level, above
                next_component_ids[population] = _merge_at_site(
                    neighbourhood,
                    row_ends,
                    component_ids,
                    outcomes,
                    parents,
                    relevant_bits,
                    merge_ambiguous,
                )
            population += outcome & ALIVE_NEXT  # A site that is dead is overwritten by the next.


@jit_inline
def _merge_at_site(
    neighbourhood: int,
    row_ends: RowEnds,
    component_ids: Ints,
    outcomes: Bytes,
    parents: Ints,
    relevant_bits: int,
    merge_ambiguous: bool,
) -> int:
    """Merge the components that interact at this site, and return the id of one of them.

    If the site is alive or is born, all the components round it are merged. If it stays dead, a
    component that would give birth there by itself is merged with one that prevents the birth.
    Where several could be the preventer, that is done only with `merge_ambiguous`, since a later
    generation may show which it is. Only the neighbours in the mask `relevant_bits` count.
    """
    first = second = -1  # The first two components that are found.
    first_bits = second_bits = 0  # The neighbours that belong to each.
    merges_all = neighbourhood & CENTRE_BIT or outcomes[neighbourhood] & ALIVE_NEXT
    unvisited = neighbourhood & relevant_bits
    while unvisited:
        bit = unvisited & -unvisited
        unvisited ^= bit
        component = _component_of_neighbour(bit, neighbourhood, row_ends, component_ids, parents)
        if first < 0 or component == first:
            first = component
            first_bits |= bit
        elif merges_all:
            first = _union_roots(parents, first, component)
        elif second < 0 or component == second:
            second = component
            second_bits |= bit
    if second >= 0:
        other_bits = neighbourhood & relevant_bits & ~first_bits & ~second_bits
        either_gives_birth = (outcomes[first_bits] | outcomes[second_bits]) & ALIVE_NEXT
        if (merge_ambiguous or not other_bits) and either_gives_birth:
            _union_roots(parents, first, second)
        elif merge_ambiguous:
            _merge_with_preventer(
                other_bits, first, neighbourhood, row_ends, component_ids, outcomes, parents
            )
    return first


@jit_inline
def _merge_with_preventer(
    candidate_bits: int,
    preventer_id: int,
    neighbourhood: int,
    row_ends: RowEnds,
    component_ids: Ints,
    outcomes: Bytes,
    parents: Ints,
) -> None:
    """Merge each component that would give birth here by itself with the component `preventer_id`.

    Only the components of the live neighbours in the mask `candidate_bits` are tried.
    """
    while candidate_bits:
        lowest_bit = candidate_bits & -candidate_bits
        component = _component_of_neighbour(
            lowest_bit, neighbourhood, row_ends, component_ids, parents
        )
        own_bits = 0
        for position in range(9):
            bit = 1 << position
            if candidate_bits & bit and component == _component_of_neighbour(
                bit, neighbourhood, row_ends, component_ids, parents
            ):
                own_bits |= bit
        candidate_bits ^= own_bits
        if outcomes[own_bits] & ALIVE_NEXT:
            _union_roots(parents, _find_root(parents, preventer_id), component)


@jit_inline
def _component_of_neighbour(
    bit: int, neighbourhood: int, row_ends: RowEnds, component_ids: Ints, parents: Ints
) -> int:
    """Return the root component of the live cell at this bit of the neighbourhood."""
    row = int(bit >= 8) + int(bit >= 64)
    row_end = row_ends[2]
    if row == 1:
        row_end = row_ends[1]
    if row == 0:
        row_end = row_ends[0]
    bits_to_right = (neighbourhood & (bit - 1)) >> 3 * row
    cells_to_right = (bits_to_right & 1) + (bits_to_right >> 1)
    return _find_root(parents, component_ids[row_end - 1 - cells_to_right])


@jit_inline
def _find_root(parents: Ints, member: int) -> int:
    """Return the root of a member's set in the union-find forest, and halve the path to it."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@jit_inline
def _union_roots(parents: Ints, one: int, other: int) -> int:
    """Merge the sets that have these two roots, and return the lower, which stays a root."""
    parents[max(one, other)] = min(one, other)
    return min(one, other)


@jit_cached
def union_pairs(parents: Ints, firsts: Ints, seconds: Ints) -> None:
    """Merge the sets of each `firsts[i]` and `seconds[i]`, then point every member at its root."""
    for pair in range(len(firsts)):
        _union_roots(parents, _find_root(parents, firsts[pair]), _find_root(parents, seconds[pair]))
    for member in range(len(parents)):
        parents[member] = parents[parents[member]]


@jit_cached
def find_periods(
    cells: Ints,
    starts: Ints,
    sizes: Ints,
    outcomes: Bytes,
    scratch: Ints,
    periods: Ints,
    max_period: int,
) -> None:
    """Run each component alone, and write its period to `periods` if it comes back.

    Component i is `cells[starts[i] : starts[i] + sizes[i]]`. `scratch` is working space for one END
    and two generations. A component that outgrows that space is given up.
    """
    no_wall_sites = scratch[:1]
    no_wall_sites[0] = END
    buffers = scratch[1:]
    capacity = len(buffers) // 2
    unused = buffers[:0]
    for index in range(len(starts)):
        original = cells[starts[index] : starts[index] + sizes[index]]
        current = buffers[:capacity]
        spare = buffers[capacity:]
        population = len(original)
        for cell in range(population):
            current[cell] = original[cell]
        current[population] = END
        for elapsed in range(1, max_period + 1):
            if not 0 < MAX_GROWTH_PER_STEP * population < capacity:
                break
            population = step(
                current, unused, spare, unused, outcomes, NO_EDGES, no_wall_sites, unused, 0, False
            )
            current, spare = spare, current
            if population == len(original) and _is_translation(original, current):
                periods[index] = elapsed
                break


@jit_inline
def _is_translation(cells: Ints, others: Ints) -> bool:
    """Return whether the list `others` begins with the list `cells`, in place or moved."""
    matched = 1
    while matched < len(cells) and others[matched] - cells[matched] == others[0] - cells[0]:
        matched += 1
    return matched == len(cells)


@jit_cached
def claim_cells(
    patch: tuple[Ints, Ints, Bytes],
    component_tables: tuple[Ints, Ints],
    shapes: tuple[Ints, Ints],
    candidates: tuple[Ints, Ints, Ints],
    unclaimed: Words,
    scratch: Ints,
    accepted: Mask,
) -> None:
    """Accept each candidate object whose cells are all in the patch and belong to no other object.

    A candidate must also cover its whole component, have a cell in the INTERIOR zone, and have none
    in the RIM zone. An accepted candidate *claims* its cells, so that no other can have them.

    patch: the patch's cells, the index of each one's bit in `unclaimed`, and each one's zone
    component_tables: the component id of each cell, and the size of each component
    shapes: the packed cells of all shapes in one list, and the index at which each shape begins
    candidates: each candidate's component id, shape id and packed top-left corner
    unclaimed: a bit for each cell of the universe, which is cleared when the cell is claimed
    scratch: space for the bit indices of one shape's cells
    accepted: where to write the answer for each candidate
    """
    cells, bit_indices, zones = patch
    component_of_cell, component_sizes = component_tables
    shape_cells, shape_starts = shapes
    candidate_components, shape_ids, corners = candidates
    for candidate in range(len(accepted)):
        component = candidate_components[candidate]
        shape_id = shape_ids[candidate]
        corner = corners[candidate]
        size = shape_starts[shape_id + 1] - shape_starts[shape_id]
        claimed = 0
        claimed_in_component = 0
        reaches_interior = False
        index = component  # A component's id is the index of its first cell.
        while claimed < size:
            cell = corner + shape_cells[shape_starts[shape_id] + claimed]
            index = _lower_bound(cells, cell, index)
            if cells[index] != cell or zones[index] == RIM:
                break
            if not _flip_bit_if(unclaimed, bit_indices[index], 1):
                break
            scratch[claimed] = bit_indices[index]
            claimed += 1
            claimed_in_component += component_of_cell[index] == component
            reaches_interior |= zones[index] == INTERIOR
        covers_component = claimed_in_component == component_sizes[component]
        accepted[candidate] = reaches_interior and claimed == size and covers_component
        if not accepted[candidate]:
            for undone in range(claimed):
                _flip_bit_if(unclaimed, scratch[undone], 0)


@jit_inline
def _lower_bound(cells: Ints, cell: int, hint: int) -> int:
    """Return the index of the first of `cells` that is not below `cell`.

    `hint` is a guess at that index, which is tried before a binary search.
    """
    if cells[hint] == cell:
        return hint
    if cells[hint + 1] == cell:
        return hint + 1
    low = 0
    count = len(cells)
    while count > 1:
        half = count >> 1
        low += half * (cells[low + half - 1] < cell)  # A branch here could not be predicted.
        count -= half
    return low


@jit_inline
def _flip_bit_if(words: Words, bit_index: int, expected: int) -> bool:
    """Flip one bit of `words` if it equals `expected`, and return whether it did."""
    bit = np.uint64(1) << np.uint64(bit_index & 63)
    if bool(words[bit_index >> 6] & bit) != bool(expected):
        return False
    words[bit_index >> 6] ^= bit
    return True
