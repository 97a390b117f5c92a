"""Squares of cells that share equal quarters, to and from blocks. Macrocell files hold these.

A node of level k is a square of side 2^k. Node 0 is empty at any level. Up to level 3, a node's
cells fit in one word, a byte a row; a node of level 6 is a block.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Blocks, Footprint, grid
from glife.core.bits import Words
from glife.core.blocks import BLOCK, require_blocks
from glife.core.grid import Ints
from glife.core.limits import MAX_COORDINATE, require_coordinates
from glife.formats.common.options import ReadOptions

LEAF_LEVEL = 3
_BLOCK_LEVEL, _TILE_LEVEL = 6, 7
_MOST = 2.0**80  # More than fits anywhere, and small enough to add up.
_RIGHT, _DOWN = np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1])
_BATCH = 2**13


class Tree(NamedTuple):
    """A row for each node, children before parents, with the root last."""

    levels: Ints
    children: Ints  # [node, nw ne sw se]
    words: Words  # Of the nodes that have cells instead of children.


def expand(tree: Tree, options: ReadOptions) -> Blocks:
    """The cells, with the root's south-east quarter starting at (0, 0)."""
    children, root, top = tree.children, len(tree.levels) - 1, int(tree.levels[-1])
    sizes, footprint = _measured(tree)
    require_blocks(int(sizes[root]), "the pattern", options.memory)
    options.room(footprint)

    nodes = np.array([root])
    if top <= _BLOCK_LEVEL:
        lone = Blocks.of(np.zeros(1, np.complex128), _block_rows(tree, nodes, top))
        return lone.moved(-(2**top // 2), -(2**top // 2))
    columns = rows = np.array([0])
    for level in range(top - 1, _BLOCK_LEVEL - 1, -1):
        quarters = children[nodes]
        parent, quarter = np.nonzero(sizes[quarters])
        nodes, centring = quarters[parent, quarter], level == top - 1
        columns = 2 * columns[parent] + _RIGHT[quarter] - centring
        rows = 2 * rows[parent] + _DOWN[quarter] - centring
        furthest = int(max(np.abs(columns).max(initial=0), np.abs(rows).max(initial=0)))
        require_coordinates(min(max(furthest - 2, 0) << level, 2 * MAX_COORDINATE))
    keys = grid.make_keys(columns, rows)
    order = np.argsort(keys)
    cells = np.empty((len(keys), BLOCK), np.uint64)
    for start in range(0, len(keys), _BATCH):
        distinct, places = np.unique(nodes[order[start : start + _BATCH]], return_inverse=True)
        cells[start : start + _BATCH] = _block_rows(tree, distinct, _BLOCK_LEVEL)[places]
    return Blocks(keys[order], cells)


def build(blocks: Blocks) -> Iterator[tuple[int, Words | Ints]]:
    """The nodes in batches of one level, numbered from 1: leaves as words, others as children.

    Small nodes are shared only within a batch of blocks, so that a giant soup can be streamed.
    """
    count, block_nodes = 0, []
    for part in blocks.chunks(_BATCH):
        octets = np.ascontiguousarray(part.rows).view(np.uint8).reshape(-1, 8, 8, 8)
        leaves = np.ascontiguousarray(octets.transpose(0, 1, 3, 2)).view(np.uint64)
        squares, distinct = _numbered(leaves.reshape(-1, 1), count)
        yield LEAF_LEVEL, distinct.ravel()
        count += len(distinct)
        for level, side in ((4, 4), (5, 2), (6, 1)):
            quarters = squares.reshape(-1, side, 2, side, 2).transpose(0, 1, 3, 2, 4)
            squares, distinct = _numbered(quarters.reshape(-1, 4), count)
            yield level, distinct
            count += len(distinct)
        block_nodes.append(squares)
    if not block_nodes:
        return
    nodes, (columns, rows), level = np.concatenate(block_nodes), grid.split_keys(blocks.keys), 7
    while min(columns.min(), rows.min()) < -1 or max(columns.max(), rows.max()) > 0:
        keys, places = grid.group(columns >> 1, rows >> 1)
        quarters = np.zeros((len(keys), 4), np.int64)
        quarters[places, (columns & 1) + 2 * (rows & 1)] = nodes
        nodes, distinct = _numbered(quarters, count)
        yield level, distinct
        count, (columns, rows), level = count + len(distinct), grid.split_keys(keys), level + 1
    root = np.zeros((1, 4), np.int64)
    root[0, columns + 1 + 2 * (rows + 1)] = nodes
    yield level, root


def _measured(tree: Tree) -> tuple[NDArray[np.float64], Footprint]:
    """Each node's size in blocks (1 for a smaller one with life), and the root's footprint.

    On the way, every node of a leaf's level or less gets its word.
    """
    levels, children, words = tree
    by_level = np.argsort(levels, kind="stable")
    starts = np.searchsorted(levels[by_level], np.arange(levels[-1] + 2))
    blocks, tiles, cells = np.zeros((3, len(levels)))
    for level in range(1, levels[-1] + 1):
        nodes = by_level[starts[level] : starts[level + 1]]
        quarters = children[nodes]
        if level <= LEAF_LEVEL:
            shifts = ((_RIGHT + 8 * _DOWN) << level - 1).astype(np.uint64)
            words[nodes] |= np.bitwise_or.reduce(words[quarters] << shifts, axis=1)
            cells[nodes] = np.bitwise_count(words[nodes])
        else:
            cells[nodes] = np.minimum(cells[quarters].sum(axis=1), _MOST)
        in_blocks = cells[nodes] > 0 if level <= _BLOCK_LEVEL else blocks[quarters].sum(axis=1)
        blocks[nodes] = np.minimum(in_blocks, _MOST)
        # A file's cells lie one row lower, so life in a tile's last row may join the tile below.
        if level <= LEAF_LEVEL:
            tiles[nodes] = words[nodes] << np.uint64(8) > 0
        elif level <= _TILE_LEVEL:
            tiles[nodes] = blocks[quarters[:, :2]].any(axis=1) | tiles[quarters[:, 2:]].any(axis=1)
        else:
            tiles[nodes] = np.minimum(tiles[quarters].sum(axis=1), _MOST)
    return blocks, Footprint(int(tiles[-1]), int(cells[-1]))


def _block_rows(tree: Tree, nodes: Ints, level: int) -> Words:
    """A block for each node, with the node at its top left."""
    squares = nodes.reshape(-1, 1, 1)
    for _ in range(level - LEAF_LEVEL):
        side = squares.shape[1]
        quarters = tree.children[squares].reshape(-1, side, side, 2, 2)
        squares = quarters.transpose(0, 1, 3, 2, 4).reshape(-1, 2 * side, 2 * side)
    leaves = np.zeros((len(nodes), 8, 8), np.uint64)
    leaves[:, : squares.shape[1], : squares.shape[1]] = tree.words[squares]
    octets = leaves.view(np.uint8).reshape(-1, 8, 8, 8).transpose(0, 1, 3, 2)
    return np.ascontiguousarray(octets).view(np.uint64).reshape(-1, BLOCK)


def _numbered(table: Words | Ints, count: int) -> tuple[Ints, Words | Ints]:
    """A number after `count` for each distinct row, 0 for an empty one; and the distinct rows."""
    live = np.flatnonzero(table.any(axis=1))
    order = live[np.lexsort(table[live].T)]
    ordered = table[order]
    is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    numbers = np.zeros(len(table), np.int64)
    numbers[order] = count + np.cumsum(is_new)
    return numbers, ordered[is_new]
