"""HashLife's base case for a rule with more states, whose step can be written as gates.

A cell is a glyph of 4 x 4 bits, so the base square has 16 x 16 cells, and one vector holds a plane
of it, with a lane for each row. Within a lane, bit 4 * x + n is cell x of the nth leaf across,
which is where a glyph has it already.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir

from glife.core.families import Decisions, HistoryLike, Super, Table
from glife.core.families.decisions import CENTRE_LAST, Offset, weight
from glife.core.trees import glyphs
from glife.engine.gates import through_gates
from glife.engine.hashlife.assembling import (
    I64,
    LEAF,
    Bits,
    Kernel,
    assembled,
    load_leaves,
    shuffled,
    stepped,
    store_leaves,
)
from glife.engine.hashlife.kernel import Row, next_row
from glife.engine.history_gates import history_flags, next_history, next_super, super_flags

_FIRST_BITS = 0x1111  # Of each glyph in a row.


@functools.lru_cache(maxsize=16)
def compile_gated(trees: tuple[Decisions, ...]) -> Kernel:
    """The base case of a rule that has a small decision tree for each phase."""
    steps = [functools.partial(_tree_generation, tree) for tree in trees]
    return assembled(functools.partial(_write_kernel, (trees[0].states - 1).bit_length(), steps))


@functools.lru_cache(maxsize=16)
def compile_history(family: HistoryLike) -> Kernel:
    """The base case of a History or Super rule."""
    steps = [functools.partial(_history_generation, family, table) for table in family.base.phases]
    return assembled(functools.partial(_write_kernel, family.planes, steps))


def _write_kernel(
    count: int, generation_by_phase: Sequence[Callable[[list[Bits]], list[Bits]]], function: Any
) -> None:
    rows, node, out, steps, first_phase = function.args
    builder = ir.IRBuilder(function.append_basic_block())
    start = _planes(builder, load_leaves(builder, rows, node), count)
    generations = builder.lshr(steps, I64(glyphs.SHIFT))

    def step(generation: Callable[[list[Bits]], list[Bits]], vectors: list[Any]) -> list[Any]:
        return [plane.value for plane in generation([Bits(builder, vector) for vector in vectors])]

    phases = [functools.partial(step, generation) for generation in generation_by_phase]
    planes = [
        Bits(builder, plane) for plane in stepped(builder, start, generations, first_phase, phases)
    ]
    store_leaves(builder, out, [_leaf(planes, x, y) for y in (1, 2) for x in (1, 2)])


def _planes(builder: Any, leaves: list[Any], count: int) -> list[Any]:
    @functools.cache
    def halves(across: int, half: int) -> Bits:
        """The low or the high halves of the states, in one column of leaves."""
        lanes = [*range(half, 32, 4)]
        pairs = [shuffled(builder, leaves[n], leaves[n + 4], lanes) for n in (across, across + 8)]
        return Bits(builder, shuffled(builder, pairs[0], pairs[1], [*range(16)]))

    first = Bits(builder, LEAF(_FIRST_BITS))
    parts = (
        [(halves(n, bit // 4) >> bit % 4 & first) << n for n in range(4)] for bit in range(count)
    )
    return [_union(plane).value for plane in parts]


def _tree_generation(tree: Decisions, planes: list[Bits]) -> list[Bits]:
    @functools.cache
    def bit_of(offset: Offset, plane: int) -> Bits:
        dx, dy = offset
        return _from_row(bit_of((dx, 0), plane), dy) if dy else _from_column(planes[plane], dx)

    return through_gates(tree, bit_of)


def _history_generation(family: HistoryLike, table: Table, planes: list[Bits]) -> list[Bits]:
    alive = [_from_column(planes[0], dx) for dx in (-1, 0, 1)]
    rows = (Row(*(_from_row(cells, dy) for cells in alive)) for dy in (-1, 0, 1))
    verdict = next_row(table, *rows)
    offsets = [offset for offset in CENTRE_LAST if family.neighbours & weight(offset)]

    def spread(flag: Bits) -> Bits:
        """The cells that have a neighbour with this flag."""
        columns = {dx: _from_column(flag, dx) for dx in (-1, 0, 1)}
        by_row = {dy: _union([columns[x] for x, y in offsets if y == dy]) for dy in (-1, 0, 1)}
        return _union([_from_row(cells, dy) for dy, cells in by_row.items()])

    if isinstance(family, Super):
        return next_super(planes, [*map(spread, super_flags(planes))], verdict)
    return next_history(planes, [*map(spread, history_flags(planes))], verdict)


def _from_column(plane: Bits, dx: int) -> Bits:
    """Each cell's neighbour `dx` to the right, which is -1, 0 or 1."""
    turning = Bits(plane.builder, LEAF(0b1110))  # The cells whose neighbour is in another leaf.
    if dx > 0:
        return plane >> 4 | (plane & turning) << 11
    return plane << 4 | plane >> 11 & turning if dx else plane


def _from_row(plane: Bits, dy: int) -> Bits:
    """Each cell's neighbour `dy` below."""
    lanes = [(y + dy) % 16 for y in range(16)]
    builder = plane.builder
    return Bits(builder, shuffled(builder, plane.value, plane.value, lanes)) if dy else plane


def _leaf(planes: list[Bits], across: int, down: int) -> Any:
    builder = planes[0].builder
    first, nothing = Bits(builder, LEAF(_FIRST_BITS)), Bits(builder, LEAF(0))
    bits = [plane >> across & first for plane in planes]
    low, high = (
        _union([nothing, *(b << n for n, b in enumerate(bits[at : at + 4]))]) for at in (0, 4)
    )
    taken = _union([_union(bits) << n for n in range(4)])
    lanes = [4 * down + y + 16 * half for y in range(4) for half in (0, 1)]
    states = shuffled(builder, low.value, high.value, lanes)
    complements = shuffled(builder, (low ^ taken).value, (high ^ taken).value, lanes)
    return shuffled(
        builder, states, complements, [2 * y + n for y in range(4) for n in (0, 1, 8, 9)]
    )


def _union(parts: list[Bits]) -> Bits:
    return functools.reduce(operator.or_, parts)
