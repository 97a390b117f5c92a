"""The squares of a macrocell file, whose leaves are 8 x 8 or smaller, to and from a tree's."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glife.core import Blocks, Cells, bits, layered
from glife.core.bits import Words
from glife.core.grid import Ints
from glife.core.limits import MAX_COORDINATE, require_coordinates
from glife.core.planes import from_states
from glife.core.trees import Builder, StateTree, Tree, glyphs, state_tree_of, tree_of
from glife.core.trees.building import numbered
from glife.core.trees.root import DOWN, LEAF, LEAF_LEVEL, RIGHT, Leaves, Numbers, joined
from glife.formats.common.options import ReadOptions

WORD_LEVEL = 3  # Up to here, a square's cells fit in one word, a byte a row.

Batch = tuple[int, Words | Numbers]  # Squares of one level: their words, or else their quarters.


class Squares(NamedTuple):
    """A row for each, children before parents, with the empty one first and the root last."""

    levels: Ints
    children: Ints  # [square, nw ne sw se]
    words: Words  # Of those that have cells instead of children.


def cells_of(squares: Squares, options: ReadOptions) -> Cells:
    """Golly's y points up, which leaves the root one cell lower than its centre."""
    levels, children, words = squares
    top, builder = int(levels[-1]), Builder(options.memory)
    numbers = np.zeros(len(levels), np.int32)
    for level, members in _by_level(levels):
        quarters = children[members]
        if level <= WORD_LEVEL:
            shifts = ((RIGHT + 8 * DOWN) << level - 1).astype(np.uint64)
            words[members] |= np.bitwise_or.reduce(words[quarters] << shifts, axis=1)
        elif level == LEAF_LEVEL:
            numbers[members] = builder.add_leaves(_leaves_of(words[quarters]))
        else:
            numbers[members] = builder.add_nodes(numbers[quarters], level)
    if top <= LEAF_LEVEL:
        four = words[children[-1:]] if top == LEAF_LEVEL else words[[[-1, 0, 0, 0]]]
        picture = bits.unpacked(_leaves_of(four).T.astype(np.uint64))
        return Blocks.from_array(picture, -(2**top // 2), 1 - 2**top // 2)
    return _lowered(Tree(builder.root(int(numbers[-1]), top), options.memory), top)


def states_of(squares: Squares, options: ReadOptions) -> Cells:
    """As `cells_of`, where the quarters of a square of level 1 are states."""
    levels, children, _ = squares
    top, builder = int(levels[-1]), Builder(options.memory)
    numbers = np.zeros(len(levels), np.int32)
    for level, members in _by_level(levels):
        if level == glyphs.SHIFT:
            states = joined(children[children[members]].reshape(-1, 4, 2, 2)).astype(np.uint8)
            numbers[members] = builder.add_leaves(glyphs.leaves_of(states))
        elif level > glyphs.SHIFT:
            numbers[members] = builder.add_nodes(numbers[children[members]], level + glyphs.SHIFT)
    if top <= glyphs.SHIFT:
        picture = states[-1] if top > 1 else children[-1].reshape(2, 2).astype(np.uint8)
        return from_states(picture, -top, 1 - top)
    root = builder.root(int(numbers[-1]), top + glyphs.SHIFT)
    return _lowered(StateTree(root, options.memory), top)


def batches(cells: Cells, *, with_states: bool) -> Iterator[Batch]:
    """The file's squares in order, which numbers them from 1.

    Blocks share their small squares only a piece at a time, so that a giant soup can be streamed.
    """
    sink = _StateNumbering() if with_states else _Numbering()
    if not isinstance(cells, Tree):
        plant = (StateTree if with_states else Tree).planting
        for _ in plant(sink, layered(map(_raised, cells.planes()))):
            yield from sink.taken()
    elif cells:
        (state_tree_of if with_states else tree_of)(cells).moving(sink, 0, -1)
    yield from sink.taken()


def _by_level(levels: Ints) -> Iterator[tuple[int, Ints]]:
    """The squares of each level, up to the root's."""
    order = np.argsort(levels, kind="stable")
    starts = np.searchsorted(levels[order], np.arange(levels[-1] + 2))
    return ((n, order[starts[n] : starts[n + 1]]) for n in range(1, levels[-1] + 1))


def _lowered(tree: Tree, top: int) -> Cells:
    if box := tree.bounds:
        require_coordinates(box.x, box.y + 1, box.right - 1, box.bottom)
    return (tree.detached() if 2**top <= MAX_COORDINATE else tree).moved(0, 1).detached()


class _Numbering:
    def __init__(self) -> None:
        self._next = 1
        self._batches: list[Batch] = []

    def add_leaves(self, leaves: Leaves) -> Numbers:
        halves = np.ascontiguousarray(leaves).view(np.uint8).reshape(-1, 2, 8, 2)
        words = np.ascontiguousarray(halves.transpose(0, 1, 3, 2)).view(np.uint64).reshape(-1, 1)
        return self.add_nodes(self._added(words, WORD_LEVEL).reshape(-1, 4), LEAF_LEVEL)

    def add_nodes(self, children: Numbers, level: int) -> Numbers:
        return self._added(children, level)

    def taken(self) -> list[Batch]:
        taken, self._batches = self._batches, []
        return taken

    def _added(self, squares: Words | Numbers, level: int) -> Numbers:
        numbers, new = numbered(squares, self._next)
        if len(new):
            self._batches.append((level, new))
        self._next += len(new)
        return numbers


class _StateNumbering(_Numbering):
    def add_leaves(self, leaves: Leaves) -> Numbers:
        states = glyphs.states_of(leaves).reshape(-1, 2, 2, 2, 2).transpose(0, 1, 3, 2, 4)
        smallest = self._added(states.reshape(-1, 4).astype(np.int32), 1)
        return self.add_nodes(smallest.reshape(-1, 4), LEAF_LEVEL)

    def add_nodes(self, children: Numbers, level: int) -> Numbers:
        return self._added(children, level - glyphs.SHIFT)


def _leaves_of(quarters: Words) -> Leaves:
    halves = quarters.view(np.uint8).reshape(-1, 2, 2, 8).transpose(0, 1, 3, 2)
    return np.ascontiguousarray(halves).view(np.uint16).reshape(-1, LEAF)


def _raised(blocks: Blocks) -> Blocks:
    """One cell higher, even from the top row of the range, where `moved` would refuse."""
    if not blocks.bounds or blocks.bounds.y > -MAX_COORDINATE:
        return blocks.moved(0, -1)
    top = blocks.clipped(blocks.bounds._replace(height=1))
    return _raised(blocks - top) | Blocks(top.keys - 1, np.roll(top.rows, -1, axis=1))
