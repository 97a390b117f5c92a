"""Trees made from trees. Each function gives the new root's node and level."""

from collections.abc import Callable

import numpy as np

from glife.core import bits
from glife.core.grid import Mask
from glife.core.rect import Rect
from glife.core.trees.building import Recipes, Sink, built
from glife.core.trees.reading import window
from glife.core.trees.root import DOWN, LEAF, RIGHT, TOP, Leaves, Root, joined, level_for

Made = tuple[int, int]
Operation = Callable[[Leaves, Leaves], Leaves]


def copied(
    sink: Sink,
    root: Root,
    order: tuple[int, ...] = (0, 1, 2, 3),
    turn: Callable[[Leaves], Leaves] = lambda leaves: leaves,
) -> Made:
    """With each node's quarters in this `order`, and each leaf through `turn`."""
    node = built(
        sink,
        np.array([TOP], np.int32),
        root.level,
        lambda recipes, level: root.quarters(recipes[:, 0], level)[:, order],
        lambda recipes: turn(root.leaves[recipes[:, 0]]),
        memory=np.iinfo(np.int64).max,  # It has fitted once already.
    )
    return node, root.level


def mirrored_leaves(leaves: Leaves) -> Leaves:
    return np.packbits(_cells(leaves)[:, :, ::-1], axis=2, bitorder="little").view(np.uint16)[
        ..., 0
    ]


def transposed_leaves(leaves: Leaves) -> Leaves:
    cells = np.ascontiguousarray(_cells(leaves).transpose(0, 2, 1))
    return np.packbits(cells, axis=2, bitorder="little").view(np.uint16)[..., 0]


def combined(
    sink: Sink,
    one: Root,
    other: Root,
    operation: Operation,
    memory: int | None,
    *,
    holds_one: bool = False,
) -> Made:
    """If the sink `holds_one` and the operation keeps its lone cells, the cost is the other's."""
    full, empty = np.ones((1, LEAF), np.uint16), np.zeros((1, LEAF), np.uint16)
    keeps_one, keeps_other = bool(operation(full, empty).any()), bool(operation(empty, full).any())

    def split(recipes: Recipes, level: int) -> Recipes:
        a, b = one.quarters(recipes[:, 0], level), other.quarters(recipes[:, 1], level)
        return np.stack([a * (keeps_one | (b > 0)), b * (keeps_other | (a > 0))], axis=2)

    def leaves(recipes: Recipes) -> Leaves:
        return operation(one.leaves[recipes[:, 0]], other.leaves[recipes[:, 1]])

    def untouched(recipes: Recipes, level: int) -> Mask:
        return (recipes[:, 1] == 0) & (level < one.level)

    top, level = np.array([TOP, TOP], np.int32), max(one.level, other.level)
    return built(sink, top, level, split, leaves, untouched if holds_one else None, memory), level


def clipped(sink: Sink, root: Root, rect: Rect, memory: int | None) -> Made:
    """A recipe is a square, and the part of it to keep: left, top, right and bottom."""

    def split(recipes: Recipes, level: int) -> Recipes:
        half = 2 ** (level - 1)
        kept = (recipes[:, None, 1:] - half * np.column_stack([RIGHT, DOWN] * 2)).clip(0, half)
        squares = root.quarters(recipes[:, 0], level) * (kept[..., 2:] > kept[..., :2]).all(axis=2)
        return np.dstack([squares, kept * (squares > 0)[..., None]])

    def leaves(recipes: Recipes) -> Leaves:
        squares, left, top, right, bottom = recipes.T[:, :, None]
        mask = bits.span(left, right) * ((top <= np.arange(LEAF)) & (np.arange(LEAF) < bottom))
        return root.leaves[squares[:, 0]] & mask.astype(np.uint16)

    half = 2 ** (root.level - 1)
    edges = (min(max(edge + half, 0), 2 * half) for edge in (*rect[:2], rect.right, rect.bottom))
    return built(sink, np.array([TOP, *edges]), root.level, split, leaves, None, memory), root.level


def moved(sink: Sink, root: Root, dx: int, dy: int, target: Rect, memory: int | None) -> Made:
    """A recipe is the 2 x 2 old squares that a new one lies across. `target` holds the result."""
    level = level_for(target)
    left, top = -(2 ** (level - 1)) - dx, -(2 ** (level - 1)) - dy

    def split(recipes: Recipes, level: int) -> Recipes:
        sixteen = joined(root.quarters(recipes, level).reshape(-1, 4, 2, 2))
        (across, rest_x), (down, rest_y) = (
            divmod(at % 2**level, 2 ** (level - 1)) for at in (left, top)
        )
        fours = sixteen[:, down + DOWN[:, None] + DOWN, across + RIGHT[:, None] + RIGHT]
        # A square that lines up with the old ones needs no neighbour.
        return fours * (((rest_x > 0) >= RIGHT) & ((rest_y > 0) >= DOWN))

    def leaves(recipes: Recipes) -> Leaves:
        rows = joined(root.leaves[recipes][..., None]).view(np.uint32)[:, top % LEAF :][:, :LEAF, 0]
        return (rows >> left % LEAF).astype(np.uint16)

    four = window(root, level, Rect(left >> level, top >> level, 2, 2)).ravel()
    return built(sink, four, level, split, leaves, None, memory), level


def _cells(leaves: Leaves) -> np.typing.NDArray[np.uint8]:
    return np.unpackbits(leaves[:, :, None].view(np.uint8), axis=2, bitorder="little")
