"""Converting between the nodes of a macrocell file and glife's cells.

A node of level n is a square of side 2^n. The file's leaves are 8 x 8 cells, or 2 x 2 states, and
are smaller than those of glife's trees. Golly's y points up, which leaves the file's root one cell
lower than its centre.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glife.core import Blocks, Cells, from_planes
from glife.core import blocks as bits
from glife.core.blocks import Words
from glife.core.grid import Ints
from glife.core.limits import MAX_COORDINATE, require_coordinates
from glife.core.planes import from_states
from glife.core.trees import StateTree, Tree, TreeBuilder, as_state_tree, as_tree, glyphs
from glife.core.trees.nodes import (
    LEAF,
    LEAF_LEVEL,
    QUARTER_COLUMNS,
    QUARTER_ROWS,
    Leaves,
    SquareNumbers,
    join_quarters,
    number_rows,
)
from glife.formats.base import ReadOptions

WORD_LEVEL = 3  # Up to this level, a node's cells fit in one 64-bit word, with a byte for each row.

# A level, and some nodes of that level: their words, or else the numbers of their children.
NodeBatch = tuple[int, Words | SquareNumbers]


class MacrocellNodes(NamedTuple):
    """A file's nodes, children before parents, with the empty one first and the root last."""

    levels: Ints
    children: Ints  # [node, (nw, ne, sw, se)]
    words: Words  # The cells of the nodes that have those instead of children.


def two_state_cells(nodes: MacrocellNodes, options: ReadOptions) -> Cells:
    """Build the cells of a two-state file. This fills in `nodes.words` for the small nodes."""
    levels, children, words = nodes
    root_level = int(levels[-1])
    builder = TreeBuilder(options.memory)
    tree_numbers = np.zeros(len(levels), np.int32)  # Each node's number in the new tree.
    for level, members in _iter_levels(levels):
        quadrants = children[members]
        if level <= WORD_LEVEL:
            shifts = ((QUARTER_COLUMNS + 8 * QUARTER_ROWS) << (level - 1)).astype(np.uint64)
            words[members] |= np.bitwise_or.reduce(words[quadrants] << shifts, axis=1)
        elif level == LEAF_LEVEL:
            tree_numbers[members] = builder.add_leaves(_join_words(words[quadrants]))
        else:
            tree_numbers[members] = builder.add_nodes(tree_numbers[quadrants], level)
    if root_level <= LEAF_LEVEL:
        root_quadrants = children[-1:] if root_level == LEAF_LEVEL else np.array([[-1, 0, 0, 0]])
        array = bits.unpack_bits(_join_words(words[root_quadrants]).T.astype(np.uint64))
        half_side = 2**root_level // 2
        return Blocks.from_array(array, -half_side, 1 - half_side)
    root = builder.to_root(int(tree_numbers[-1]), root_level)
    return _shift_down(Tree(root, options.memory), root_level)


def multistate_cells(nodes: MacrocellNodes, options: ReadOptions) -> Cells:
    """Build the cells of a file in which the children of a node of level 1 are states."""
    levels, children, _ = nodes
    root_level = int(levels[-1])
    builder = TreeBuilder(options.memory)
    tree_numbers = np.zeros(len(levels), np.int32)
    for level, members in _iter_levels(levels):
        if level == glyphs.GLYPH_LEVEL:
            states = join_quarters(children[children[members]].reshape(-1, 4, 2, 2)).astype(
                np.uint8
            )
            tree_numbers[members] = builder.add_leaves(glyphs.encode_leaves(states))
        elif level > glyphs.GLYPH_LEVEL:
            quadrants = tree_numbers[children[members]]
            tree_numbers[members] = builder.add_nodes(quadrants, level + glyphs.GLYPH_LEVEL)
    if root_level <= glyphs.GLYPH_LEVEL:
        array = states[-1] if root_level > 1 else children[-1].reshape(2, 2).astype(np.uint8)
        half_side = 2**root_level // 2
        return from_states(array, -half_side, 1 - half_side)
    root = builder.to_root(int(tree_numbers[-1]), root_level + glyphs.GLYPH_LEVEL)
    return _shift_down(StateTree(root, options.memory), root_level)


def iter_node_batches(cells: Cells, *, multistate: bool) -> Iterator[NodeBatch]:
    """Yield the nodes to write for these cells, in the order that numbers them from 1.

    Blocks share their small nodes only a piece at a time, so that a very large soup is streamed.
    """
    sink = _MultistateNodeSink() if multistate else _TwoStateNodeSink()
    if not isinstance(cells, Tree):
        tree_class = StateTree if multistate else Tree
        for _ in tree_class.iter_build(sink, from_planes(map(_shift_up, cells.planes()))):
            yield from sink.take_batches()
    elif cells:
        tree = as_state_tree(cells) if multistate else as_tree(cells)
        tree.build_moved(sink, 0, -1)
    yield from sink.take_batches()


class _TwoStateNodeSink:
    """Takes the place of a tree's builder, and numbers the nodes that it is given for a file."""

    def __init__(self) -> None:
        self._next_number = 1
        self._batches: list[NodeBatch] = []

    def add_leaves(self, leaves: Leaves) -> SquareNumbers:
        """Split a tree's leaves into the file's smaller nodes, and return each leaf's number."""
        halves = np.ascontiguousarray(leaves).view(np.uint8).reshape(-1, 2, 8, 2)
        words = np.ascontiguousarray(halves.transpose(0, 1, 3, 2)).view(np.uint64).reshape(-1, 1)
        return self.add_nodes(self._number_nodes(words, WORD_LEVEL).reshape(-1, 4), LEAF_LEVEL)

    def add_nodes(self, children: SquareNumbers, level: int) -> SquareNumbers:
        """Add nodes of this level in the tree, and return their numbers."""
        return self._number_nodes(children, level)

    def take_batches(self) -> list[NodeBatch]:
        """Return the nodes that were added since the last call."""
        batches = self._batches
        self._batches = []
        return batches

    def _number_nodes(self, nodes: Words | SquareNumbers, file_level: int) -> SquareNumbers:
        numbers, new_nodes = number_rows(nodes, self._next_number)
        if len(new_nodes):
            self._batches.append((file_level, new_nodes))
        self._next_number += len(new_nodes)
        return numbers


class _MultistateNodeSink(_TwoStateNodeSink):
    """The sink for a `StateTree`, whose levels are higher than the file's."""

    def add_leaves(self, leaves: Leaves) -> SquareNumbers:
        states = glyphs.decode_leaves(leaves).reshape(-1, 2, 2, 2, 2).transpose(0, 1, 3, 2, 4)
        smallest = self._number_nodes(states.reshape(-1, 4).astype(np.int32), 1)
        return self.add_nodes(smallest.reshape(-1, 4), LEAF_LEVEL)

    def add_nodes(self, children: SquareNumbers, level: int) -> SquareNumbers:
        return self._number_nodes(children, level - glyphs.GLYPH_LEVEL)


def _iter_levels(levels: Ints) -> Iterator[tuple[int, Ints]]:
    """Yield each level from 1 to the root's, with the indices of its nodes."""
    order = np.argsort(levels, kind="stable")
    starts = np.searchsorted(levels[order], np.arange(levels[-1] + 2))
    for level in range(1, levels[-1] + 1):
        yield level, order[starts[level] : starts[level + 1]]


def _join_words(quadrants: Words) -> Leaves:
    """Make a tree's leaf from each four words of 8 x 8 cells."""
    halves = quadrants.view(np.uint8).reshape(-1, 2, 2, 8).transpose(0, 1, 3, 2)
    return np.ascontiguousarray(halves).view(np.uint16).reshape(-1, LEAF)


def _shift_down(tree: Tree, root_level: int) -> Cells:
    """Move a tree that was read one cell down, or refuse it if it then lies out of range."""
    if box := tree.bounds:
        require_coordinates(box.x, box.y + 1, box.right - 1, box.bottom)
    if 2**root_level <= MAX_COORDINATE:
        return tree.detached().moved(0, 1).detached()
    return tree.moved(0, 1).detached()


def _shift_up(blocks: Blocks) -> Blocks:
    """Move blocks one cell up, even from the top row of the range, where `moved` would refuse."""
    if not blocks.bounds or blocks.bounds.y > -MAX_COORDINATE:
        return blocks.moved(0, -1)
    top_row = blocks.clipped(blocks.bounds._replace(height=1))
    return _shift_up(blocks - top_row) | Blocks(top_row.keys - 1, np.roll(top_row.rows, -1, axis=1))
