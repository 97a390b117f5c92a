"""HashLife's base case for a rule with more states, whose tree is small enough to be gates.

A cell is a glyph of 4 x 4 bits, so the base square has 16 x 16 cells, and one vector holds a plane
of it, with a lane for each row. Within a lane, bit 4 * x + n is cell x of the nth leaf across,
which is where a glyph has it already.
"""

import functools
import operator
from typing import Any

from llvmlite import ir

from glife.core.families import Decisions
from glife.core.families.decisions import Offset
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

_FIRST_BITS = 0x1111  # Of each glyph in a row.


@functools.lru_cache(maxsize=16)
def compile_gated(trees: tuple[Decisions, ...]) -> Kernel:
    return assembled(functools.partial(_write_kernel, trees))


def _write_kernel(trees: tuple[Decisions, ...], function: Any) -> None:
    rows, node, out, steps, first_phase = function.args
    builder = ir.IRBuilder(function.append_basic_block())
    start = _planes(builder, load_leaves(builder, rows, node), (trees[0].states - 1).bit_length())
    generations = builder.lshr(steps, I64(glyphs.SHIFT))
    phases = [functools.partial(_generation, builder, tree) for tree in trees]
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


def _generation(builder: Any, tree: Decisions, planes: list[Any]) -> list[Any]:
    turning = Bits(builder, LEAF(0b1110))  # The cells whose neighbour is in another leaf.

    @functools.cache
    def bit_of(offset: Offset, plane: int) -> Bits:
        dx, dy = offset
        if dy:
            rows = bit_of((dx, 0), plane).value
            return Bits(builder, shuffled(builder, rows, rows, [(y + dy) % 16 for y in range(16)]))
        own = Bits(builder, planes[plane])
        if dx > 0:
            return own >> 4 | (own & turning) << 11
        return own << 4 | own >> 11 & turning if dx else own

    return [plane.value for plane in through_gates(tree, bit_of)]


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
