"""The Cells protocol, for a quadtree."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from glife.core.blocks import BLOCK_BYTES, Blocks, blocks_over, keys_over
from glife.core.cells import Cells, one_plane
from glife.core.grid import Ints
from glife.core.limits import DEFAULT_MEMORY, Footprint, format_bytes, require_coordinates
from glife.core.rect import Rect
from glife.core.trees import changing, reading
from glife.core.trees.building import Builder, planting
from glife.core.trees.root import BLOCK_LEVEL, LEAF_LEVEL, TILE_LEVEL, Leaves, Root, level_for
from glife.system import CapacityError, finish

_FEW_BLOCKS = 2**12


class Tree:
    """`memory` is the budget for whatever is made from it."""

    def __init__(self, root: Root, memory: int | None = None) -> None:
        self.root, self.memory = root, memory

    @cached_property
    def population(self) -> int:
        return reading.population(self.root)

    @cached_property
    def bounds(self) -> Rect | None:
        return reading.bounds(self.root)

    @property
    def nbytes(self) -> int:
        return self.root.nbytes

    @cached_property
    def footprint(self) -> Footprint:
        return Footprint(reading.occupied(self.root, TILE_LEVEL), self.population)

    def blocks(self) -> Blocks:
        if not self._can_be_spelled_out:
            raise CapacityError(
                f"spelling out these {self.population:,} cells needs "
                f"{format_bytes(2 * self._spelled_bytes)}, over the memory budget of "
                f"{format_bytes(self.memory or DEFAULT_MEMORY)}; keep them as a macrocell (.mc), "
                "take a smaller part, or raise --memory"
            )
        return reading.all_blocks(self.root)

    def planes(self) -> tuple[Blocks, ...]:
        return (self.blocks(),)

    def counts(self, side: int) -> tuple[Ints, Ints, Any]:
        """As `Blocks.counts`, for any power of two from 16 up."""
        level = max(side.bit_length() - 1, LEAF_LEVEL)
        found = reading.placed(self.root, level)
        assert found is not None
        return found[1] << level, found[2] << level, self.root.populations(found[0], level)

    def digest(self) -> int:
        """A hash of the cells and their places, for comparing with other trees'."""
        return reading.digest(self.root, level_for(self.bounds))

    def detached(self) -> Cells:
        """In the handier form, and keeping no engine's memory."""
        own = self if self.root.share is None else self._made(changing.copied, self.root)
        wasteful = own._spelled_bytes > max(_FEW_BLOCKS * BLOCK_BYTES, 2 * own.nbytes)
        return own.blocks() if own._can_be_spelled_out and not wasteful else own

    def packed(self) -> Root:
        """With tables that hold these cells alone."""
        return self.root if self.root.share is None else self._made(changing.copied, self.root).root

    def clipped(self, rect: Rect) -> Cells:
        area = blocks_over(rect)
        if area.width * area.height <= _FEW_BLOCKS:
            return reading.blocks_at(self.root, keys_over(rect)).clipped(rect)
        if self.bounds is None or rect.contains(self.bounds):
            return self
        return self._made(changing.clipped, self.root, rect, self.memory).detached()

    def moved(self, dx: int, dy: int) -> Tree:
        if self.bounds is None or not (dx or dy):
            return self
        target = self.bounds.moved(dx, dy)
        require_coordinates(target.x, target.y, target.right - 1, target.bottom - 1)
        return self._made(changing.moved, self.root, dx, dy, target, self.memory)

    def mirrored_x(self) -> Tree:
        return self._made(changing.copied, self.root, (1, 0, 3, 2), changing.mirrored_leaves)

    def mirrored_y(self) -> Tree:
        return self._made(changing.copied, self.root, (2, 3, 0, 1), np.fliplr)

    def transposed(self) -> Tree:
        return self._made(changing.copied, self.root, (0, 2, 1, 3), changing.transposed_leaves)

    def __or__(self, other: Cells) -> Cells:
        return self._combined(other, np.bitwise_or)

    def __and__(self, other: Cells) -> Cells:
        return self._combined(other, np.bitwise_and)

    def __xor__(self, other: Cells) -> Cells:
        return self._combined(other, np.bitwise_xor)

    def __sub__(self, other: Cells) -> Cells:
        return self._combined(other, _without)

    def __bool__(self) -> bool:
        return bool(self.root.node)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tree | Blocks):
            return NotImplemented
        if self.population != other.population:
            return False
        if isinstance(other, Tree) and other.root.children is self.root.children:
            return (other.root.node, other.root.level) == (self.root.node, self.root.level)
        return self.bounds == other.bounds and not self ^ other

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, (self.packed(), self.memory)

    @cached_property
    def _spelled_bytes(self) -> int:
        return reading.occupied(self.root, BLOCK_LEVEL) * BLOCK_BYTES

    @property
    def _can_be_spelled_out(self) -> bool:
        return 2 * self._spelled_bytes <= (self.memory or DEFAULT_MEMORY)

    def _combined(self, other: Cells, operation: changing.Operation) -> Cells:
        theirs = tree_of(other, self.memory).root
        return self._made(changing.combined, self.root, theirs, operation, self.memory).detached()

    def _made(self, make: Callable[..., changing.Made], *arguments: Any) -> Tree:
        builder = Builder(self.memory)
        return Tree(builder.root(*make(builder, *arguments)), self.memory)


def tree_of(cells: Cells, memory: int | None = None) -> Tree:
    if isinstance(cells, Tree):
        return cells
    builder = Builder(memory)
    return Tree(builder.root(*finish(planting(builder, one_plane(cells)))), memory)


def _without(leaves: Leaves, others: Leaves) -> Leaves:
    return leaves & ~others
