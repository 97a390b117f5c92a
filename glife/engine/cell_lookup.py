"""Compiled code that looks up one cell's next state, for a rule that is too large for gates.

A rule's *phase* is the generation's parity if its period is 2, and otherwise 0. `states` is a
square of cells, row by row, and `cell` is an index into it. Importing this module loads numba.

The *tables* are one array of int32. They start with two *headers*, for the even and the odd
generations. Each has the index where its rule tree starts, the tree's root, its depth, and the
offset of each cell that it reads. For a mask table, the root is -1. The trees come last.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from glife.core.rules.family import MASK_BITS, MaskTable, MultistateFamily, RuleTree
from glife.system.compiling import jit_inline

HEADER_SIZE = 16  # The int32s in one header.
NO_ROOT = -1  # The root in the header of a mask table.


def make_tables(
    family: MultistateFamily, phase: int, side: int, trees_start: int = 2 * HEADER_SIZE
) -> NDArray[np.int32]:
    """Return a rule's tables, for generations that start in this phase and squares of this side.

    The caller may use the part of the array between the headers and `trees_start`.
    """
    trees: list[RuleTree | MaskTable] = [*family.rule_trees[phase:], *family.rule_trees[:phase]]
    if family.mask_table:
        trees = [family.mask_table]
    tables = np.concatenate([np.zeros(trees_start, np.int32), *(tree.entries for tree in trees)])
    for parity, tree in enumerate((trees[0], trees[-1])):
        tree_start = len(tables) - len(tree.entries) if parity else trees_start
        offsets = [dx + side * dy for dx, dy in tree.order]
        root = tree.root if isinstance(tree, RuleTree) else NO_ROOT
        header = [tree_start, root, len(tree.order), *offsets]
        tables[parity * HEADER_SIZE :][: len(header)] = header
    return tables


@jit_inline
def match_cell(tables: Any, header: int, states: Any, cell: int) -> Any:
    """Return a cell's next state under a mask table, by the search set out in `MaskTable`."""
    table = tables[header]
    cell_count = tables[header + 2]
    position = 0
    while True:
        node = position // MASK_BITS
        lists = table + node * (cell_count + 1)
        matches = -1 << position % MASK_BITS
        for place in range(cell_count):
            state = states[cell + tables[header + 3 + place]]
            matches &= tables[table + tables[lists + place] + state]
            if not matches:
                break
        new_states = tables[lists + cell_count]
        if not matches:
            position = node
        elif not new_states:
            position = MASK_BITS * (MASK_BITS * node + trailing_zeros(matches) + 1)
        else:
            return tables[table + new_states + trailing_zeros(matches)]
