"""The base case that a rule's leaps end in."""

from typing import NamedTuple

from glife.core import Rule, family_of
from glife.core.families import ManyStates, TwoState
from glife.core.trees import glyphs
from glife.engine.hashlife.kernel import compile_kernel
from glife.engine.hashlife.walking import program_for, walk


class Base(NamedTuple):
    address: int
    argument: int  # Its last.
    shift: int  # A generation is 2 to this power of the tree's own steps.
    owner: object  # What the two numbers point into lives as long as this.


def base_for(rule: Rule, phase: int) -> Base:
    if isinstance(family := family_of(rule), TwoState):
        kernel = compile_kernel(family)
        return Base(kernel.address, phase, 0, kernel)
    assert isinstance(family, ManyStates)
    program = program_for(family, phase)
    return Base(walk.address, program.ctypes.data, glyphs.SHIFT, program)
