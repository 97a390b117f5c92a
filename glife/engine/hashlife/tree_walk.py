"""HashLife's base case for a rule with a large tree: walk it for each cell.

A cell is a glyph of 4 x 4 bits, so the base square has 16 x 16 cells, and light crosses one in
four of the steps that the rest of HashLife counts.
"""

from typing import Any

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from glife.core.rules.family import Decisions, ManyStates
from glife.system.compiling import callback, inlined

_SIDE = 16
# A program is an array: a header for each parity, two boards to work in, and the trees.
# A header is where its tree starts, its root, how many cells it looks at, and their offsets.
_HEADER = 16
_BOARDS = 2 * _HEADER
_TREES = _BOARDS + 2 * _SIDE**2


def program_for(family: ManyStates, phase: int) -> NDArray[np.int32]:
    """One leap at a time may use it."""
    trees: list[Decisions] = [*family.decisions[phase:], *family.decisions[:phase]]
    program = np.concatenate([np.zeros(_TREES, np.int32), *(tree.entries for tree in trees)])
    for parity, tree in enumerate((trees[0], trees[-1])):
        start = len(program) - len(tree.entries) if parity else _TREES
        header = [start, tree.root, len(tree.order), *(dx + _SIDE * dy for dx, dy in tree.order)]
        program[parity * _HEADER :][: len(header)] = header
    return program


@inlined
def _unpack(numbers: Any, node: int, program: Any) -> None:
    for leaf in range(16):
        row = 8 * numbers[8 * numbers[8 * node + (leaf >> 2)] + (leaf & 3)]
        top, left = (leaf & 8) + (leaf & 2) * 2, (leaf & 4) * 2 + (leaf & 1) * 4
        for y in range(4):
            halves, start = numbers[row + 2 * y], _BOARDS + _SIDE * (top + y) + left
            for x in range(4):
                program[start + x] = (halves >> 4 * x & 15) | (halves >> 4 * x + 12 & 240)


@inlined
def _step(program: Any, header: int, source: int, target: int, margin: int) -> None:
    """A row's cells go down the tree side by side, so that none waits for memory."""
    tree, root, depth = program[header], program[header + 1], program[header + 2]
    for y in range(margin, _SIDE - margin):
        first, stop = _SIDE * y + margin, _SIDE * (y + 1) - margin
        around = 0
        for cell in range(source + first - 1, source + stop + 1):
            around |= program[cell - _SIDE] | program[cell] | program[cell + _SIDE]
        for cell in range(first, stop):
            program[target + cell] = root if around else 0
        for level in range(depth if around else 0):
            seen = source + program[header + 3 + level]
            for cell in range(first, stop):
                at = program[target + cell] + program[seen + cell]
                program[target + cell] = program[tree + at]


@inlined
def _pack(program: Any, board: int, out: Any) -> None:
    for leaf in range(4):
        for y in range(4):
            start, halves, complements = board + _SIDE * (4 + 2 * (leaf & 2) + y) + 4, 0, 0
            for x in range(4):
                state = program[start + 4 * (leaf & 1) + x]
                other = 255 - state if state else 0
                halves |= ((state & 15) | (state & 240) << 12) << 4 * x
                complements |= ((other & 15) | (other & 240) << 12) << 4 * x
            out[8 * leaf + 2 * y], out[8 * leaf + 2 * y + 1] = halves, complements


_NUMBERS = types.CPointer(numba.int32)


@callback(types.void(_NUMBERS, numba.int64, _NUMBERS, numba.int64, _NUMBERS))
def walk(numbers: Any, node: int, out: Any, steps: int, program: Any) -> None:
    """It is called as the two-state kernel is, with a program in place of the phase."""
    _unpack(numbers, node, program)
    source, target = _BOARDS, _BOARDS + _SIDE**2
    generations = steps >> 2
    for done in range(generations):
        _step(program, _HEADER * (done & 1), source, target, 5 - generations + done)
        source, target = target, source
    _pack(program, source, out)
