"""The base case that a rule's leaps end in."""

from typing import NamedTuple

from glife.core import Rule, family_of
from glife.core.rules.family import ManyStates
from glife.core.rules.multistate import HistoryLike
from glife.core.rules.two_state import TwoState
from glife.core.trees import glyphs
from glife.engine.gates import gate_count
from glife.engine.hashlife.codegen import compile_gated, compile_history, compile_kernel

_MOST_GATES = 3000  # With more, walking the tree for each cell is as quick.


class Base(NamedTuple):
    address: int
    argument: int  # Its last.
    shift: int  # A generation is 2 to this power of the tree's own steps.
    owner: object  # What the two numbers point into lives as long as this.


def base_for(rule: Rule, phase: int) -> Base:
    if isinstance(family := family_of(rule), TwoState):
        kernel = compile_kernel(family)
        return Base(kernel.address, phase, 0, kernel)
    if isinstance(family, HistoryLike):
        kernel = compile_history(family)
        return Base(kernel.address, phase, glyphs.SHIFT, kernel)
    assert isinstance(family, ManyStates)
    if max(map(gate_count, family.decisions)) <= _MOST_GATES:
        kernel = compile_gated(family.decisions)
        return Base(kernel.address, phase, glyphs.SHIFT, kernel)

    from glife.engine.hashlife.tree_walk import (
        program_for,
        walk,  # It takes a moment to load.
    )

    program = program_for(family, phase)
    return Base(walk.address, program.ctypes.data, glyphs.SHIFT, program)
