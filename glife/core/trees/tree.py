"""The Cells protocol, for a quadtree: of bits, or of the glyphs that stand for states."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from glife.core.blocks import BLOCK_BYTES, Blocks, blocks_over, keys_over
from glife.core.cells import Cells, spelled_out
from glife.core.grid import Ints, Keys
from glife.core.limits import DEFAULT_MEMORY, Footprint, format_bytes, require_coordinates
from glife.core.planes import Packed, States, end_to_end, from_squares, squares_of
from glife.core.rect import Rect, spanning
from glife.core.trees import glyphs, operations
from glife.core.trees.glyphs import OddCounts
from glife.core.trees.nodes import (
    BLOCK_LEVEL,
    LEAF_LEVEL,
    TILE_LEVEL,
    Builder,
    Leaves,
    Numbers,
    Root,
    Sink,
    growing,
    level_for,
    planting,
)
from glife.system import CapacityError, Work, finish

_FEW_BLOCKS = 2**12
_STATE_BLOCKS_AT_ONCE = 2**8


class Tree:
    """`memory` is the budget for whatever is made from it."""

    shift: ClassVar[int] = 0  # A cell is a square of this level.
    bits_a_cell: ClassVar[int] = 1

    def __init__(self, root: Root, memory: int | None = None) -> None:
        self.root, self.memory = root, memory

    @staticmethod
    def planting(sink: Sink, cells: Packed) -> Work[operations.Made]:
        assert isinstance(cells, Blocks)
        return planting(sink, cells)

    @cached_property
    def population(self) -> int:
        return operations.population(self.root) // self.bits_a_cell

    @cached_property
    def bounds(self) -> Rect | None:
        if not (box := operations.bounds(self.root)):
            return None
        return spanning(*(at >> self.shift for at in (box.x, box.y, box.right - 1, box.bottom - 1)))

    @cached_property
    def highest(self) -> int:
        return int(bool(self))

    @property
    def nbytes(self) -> int:
        return self.root.nbytes

    @cached_property
    def footprint(self) -> Footprint:
        return Footprint(operations.occupied(self.root, TILE_LEVEL + self.shift), self.population)

    def blocks(self) -> Blocks:
        return self._spelled_out().blocks()

    def planes(self) -> tuple[Blocks, ...]:
        return self._spelled_out().planes()

    def at(self, keys: Keys) -> Packed:
        """The cells in the blocks that have these sorted keys."""
        return self.spelled(*operations.squares_at(self.root, BLOCK_LEVEL + self.shift, keys))

    def spelled(self, keys: Keys, squares: Numbers) -> Packed:
        """These squares of a block's size, each put at its key."""
        return operations.blocks_of(self.root, keys, squares)

    def counts(self, side: int) -> tuple[Ints, Ints, Any]:
        """As `Blocks.counts`, for any power of two from 16 up."""
        level = max(side.bit_length() - 1, LEAF_LEVEL)
        found = operations.placed(self.root, level + self.shift)
        assert found is not None
        counts = self.root.populations(found[0], level + self.shift) / self.bits_a_cell
        return found[1] << level, found[2] << level, counts

    def digest(self) -> int:
        """A hash of the cells and their places, for comparing with other trees' of its kind."""
        return operations.digest(self.root, level_for(self.bounds) + self.shift)

    def detached(self) -> Cells:
        """In the handier form, and keeping no engine's memory."""
        own = self if self.root.share is None else type(self)(self.packed(), self.memory)
        wasteful = own._spelled_bytes > max(_FEW_BLOCKS * BLOCK_BYTES, 2 * own.nbytes)
        return own._spelled_out() if own._can_be_spelled_out and not wasteful else own

    def packed(self) -> Root:
        """With tables that hold these cells alone."""
        return (
            self.root if self.root.share is None else self._made(operations.copied, self.root).root
        )

    def clipped(self, rect: Rect) -> Cells:
        area = blocks_over(rect)
        if area.width * area.height <= _FEW_BLOCKS:
            return self.at(keys_over(rect)).clipped(rect)
        if self.bounds is None or rect.contains(self.bounds):
            return self
        return self._made(operations.clipped, self.root, self._scaled(rect), self.memory).detached()

    def moved(self, dx: int, dy: int) -> Self:
        if self.bounds is None or not (dx or dy):
            return self
        target = self.bounds.moved(dx, dy)
        require_coordinates(target.x, target.y, target.right - 1, target.bottom - 1)
        return self._made(self.moving, dx, dy)

    def moving(self, sink: Sink, dx: int, dy: int) -> operations.Made:
        assert self.bounds is not None
        by, target = (dx << self.shift, dy << self.shift), self._scaled(self.bounds.moved(dx, dy))
        return operations.moved(sink, self.root, *by, target, self.memory)

    def mirrored_x(self) -> Self:
        return self._made(operations.copied, self.root, (1, 0, 3, 2), self._turns[0])

    def mirrored_y(self) -> Self:
        return self._made(operations.copied, self.root, (2, 3, 0, 1), self._turns[1])

    def transposed(self) -> Self:
        return self._made(operations.copied, self.root, (0, 2, 1, 3), self._turns[2])

    def __or__(self, other: Cells) -> Cells:
        return self._combined(tree_of(other, self.memory), np.bitwise_or)

    def __and__(self, other: Cells) -> Cells:
        return self._combined(tree_of(other, self.memory), np.bitwise_and)

    def __xor__(self, other: Cells) -> Cells:
        return self._combined(tree_of(other, self.memory), np.bitwise_xor)

    def __sub__(self, other: Cells) -> Cells:
        return self._combined(tree_of(other, self.memory), _without)

    def __bool__(self) -> bool:
        return bool(self.root.node)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tree | Packed):
            return NotImplemented
        if self.population != other.population:
            return False
        if type(other) is type(self) and other.root.children is self.root.children:
            return (other.root.node, other.root.level) == (self.root.node, self.root.level)
        if (self.bounds, self.highest) != (other.bounds, other.highest):
            return False
        alike = state_tree_of if self.highest > 1 else tree_of
        return not alike(self)._combined(alike(other, self.memory), np.bitwise_xor)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.packed(), self.memory)

    @property
    def _turns(self) -> tuple[Callable[[Leaves], Leaves], ...]:
        return operations.mirrored_leaves, np.fliplr, operations.transposed_leaves

    @cached_property
    def _spelled_bytes(self) -> int:
        blocks = operations.occupied(self.root, BLOCK_LEVEL + self.shift)
        return blocks * BLOCK_BYTES * self.highest.bit_length()

    @property
    def _can_be_spelled_out(self) -> bool:
        return 2 * self._spelled_bytes <= (self.memory or DEFAULT_MEMORY)

    def _spelled_out(self) -> Packed:
        if not self._can_be_spelled_out:
            raise CapacityError(
                f"spelling out these {self.population:,} cells needs "
                f"{format_bytes(2 * self._spelled_bytes)}, over the memory budget of "
                f"{format_bytes(self.memory or DEFAULT_MEMORY)}; keep them as a macrocell (.mc), "
                "take a smaller part, or raise --memory"
            )
        return self.spelled(*operations.all_squares(self.root, BLOCK_LEVEL + self.shift))

    def _scaled(self, rect: Rect) -> Rect:
        return Rect(*(value << self.shift for value in rect))

    def _combined(self, other: Tree, operation: operations.Operation) -> Cells:
        return self._made(
            operations.combined, self.root, other.root, operation, self.memory
        ).detached()

    def _made(self, make: Callable[..., operations.Made], *arguments: Any) -> Self:
        builder = Builder(self.memory)
        return type(self)(builder.root(*make(builder, *arguments)), self.memory)


class StateTree(Tree):
    """Combine it with `merged`, since the operators work on bits."""

    shift, bits_a_cell = glyphs.SHIFT, glyphs.BITS_A_CELL

    @staticmethod
    def planting(sink: Sink, cells: Packed) -> Work[operations.Made]:
        def pieces() -> Iterator[Leaves]:
            for part in cells.chunks(_STATE_BLOCKS_AT_ONCE):
                # A bit of y and a bit of x for each level above a leaf, in turns.
                states = squares_of(part).reshape(-1, *(2, 2, 2, 2, 4) * 2)
                in_order = states.transpose(0, 1, 6, 2, 7, 3, 8, 4, 9, 5, 10)
                yield glyphs.leaves_of(in_order.reshape(-1, 4, 4))

        return growing(sink, cells.keys, BLOCK_LEVEL + glyphs.SHIFT, pieces())

    @cached_property
    def highest(self) -> int:
        return int(glyphs.states_of(self.root.leaves[operations.distinct_leaves(self.root)]).max())

    @cached_property
    def odd_population(self) -> int:
        """The number of cells in odd states."""
        return OddCounts().of(self.root)

    def merged(self, other: Cells, operation: Callable[[States, States], States]) -> Cells:
        return self._combined(state_tree_of(other, self.memory), glyphs.on_leaves(operation))

    def recoloured(self, table: States) -> Cells:
        turn = glyphs.on_leaves(lambda states: table[states])
        made = self._made(operations.copied, self.root, (0, 1, 2, 3), turn)
        return (made if made.highest > 1 else tree_of(made)).detached()

    @property
    def _turns(self) -> tuple[Callable[[Leaves], Leaves], ...]:
        turns = lambda s: s[:, :, ::-1], lambda s: s[:, ::-1], lambda s: s.transpose(0, 2, 1)
        return tuple(map(glyphs.on_leaves, turns))

    def spelled(self, keys: Keys, squares: Numbers) -> Packed:
        level, size = BLOCK_LEVEL + self.shift, 4 * _STATE_BLOCKS_AT_ONCE
        return end_to_end(
            from_squares(
                keys[n : n + size], glyphs.pictures(self.root, squares[n : n + size], level)
            )
            for n in range(0, len(keys), size)
        )


def tree_of(cells: Cells, memory: int | None = None) -> Tree:
    """Of the cells that are not empty, whatever their states."""
    if type(cells) is Tree:
        return cells
    builder = Builder(memory)
    if isinstance(cells, StateTree):
        return Tree(builder.root(*glyphs.reduced(builder, cells.root, cells.memory)), cells.memory)
    return Tree(builder.root(*finish(planting(builder, cells.blocks()))), memory)


def state_tree_of(cells: Cells, memory: int | None = None) -> StateTree:
    if isinstance(cells, StateTree):
        return cells
    builder = Builder(memory)
    if isinstance(cells, Tree):
        made, memory = glyphs.magnified(builder, cells.root, cells.memory), cells.memory
    else:
        made = finish(StateTree.planting(builder, spelled_out(cells)))
    return StateTree(builder.root(*made), memory)


def _without(leaves: Leaves, others: Leaves) -> Leaves:
    return leaves & ~others
