"""The squares of a macrocell file, whose leaves are 8 x 8 or smaller, to and from a tree's."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glife.core import Blocks, Cells, bits, one_plane
from glife.core.bits import Words
from glife.core.grid import Ints
from glife.core.limits import MAX_COORDINATE, require_coordinates
from glife.core.trees import Builder, Tree, changing
from glife.core.trees.building import numbered, planting
from glife.core.trees.root import DOWN, LEAF, LEAF_LEVEL, RIGHT, Leaves, Numbers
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
    by_level = np.argsort(levels, kind="stable")
    starts = np.searchsorted(levels[by_level], np.arange(top + 2))
    numbers = np.zeros(len(levels), np.int32)
    for level in range(1, top + 1):
        members = by_level[starts[level] : starts[level + 1]]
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
    tree = Tree(builder.root(int(numbers[-1]), top), options.memory)
    if box := tree.bounds:
        require_coordinates(box.x, box.y + 1, box.right - 1, box.bottom)
    return (tree.detached() if 2**top <= MAX_COORDINATE else tree).moved(0, 1).detached()


def batches(cells: Cells) -> Iterator[Batch]:
    """The file's squares in order, which numbers them from 1.

    Blocks share their small squares only a piece at a time, so that a giant soup can be streamed.
    """
    sink = _Numbering()
    if isinstance(cells, Tree):
        if box := cells.bounds:
            changing.moved(sink, cells.root, 0, -1, box.moved(0, -1), cells.memory)
    else:
        for _ in planting(sink, _raised(one_plane(cells))):
            yield from sink.taken()
    yield from sink.taken()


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


def _leaves_of(quarters: Words) -> Leaves:
    halves = quarters.view(np.uint8).reshape(-1, 2, 2, 8).transpose(0, 1, 3, 2)
    return np.ascontiguousarray(halves).view(np.uint16).reshape(-1, LEAF)


def _raised(blocks: Blocks) -> Blocks:
    """One cell higher, even from the top row of the range, where `moved` would refuse."""
    if not blocks.bounds or blocks.bounds.y > -MAX_COORDINATE:
        return blocks.moved(0, -1)
    top = blocks.clipped(blocks.bounds._replace(height=1))
    return _raised(blocks - top) | Blocks(top.keys - 1, np.roll(top.rows, -1, axis=1))
