"""Fitting the shader that searches a mask table to a device, and a table to check that shader on.

`MaskTable` describes the search. A *visit* is one look at one node. The shader depends only on a
table's states and neighbourhood, and reads the rest from a texture.
"""

import functools

import numpy as np

from glife.core import Rule, family_of
from glife.core.rules.family import MASK_BITS, MaskTable, MultistateFamily, Offset
from glife.core.rules.rule_file import FileRule
from glife.core.rules.table_compiler import build_mask_table
from glife.core.rules.transitions import Transitions
from glife.engine.gpu.codegen import MultiStateProgram, RuleProgram, compile_rule
from glife.engine.gpu.kernels import KernelConfig
from glife.gl import Device
from glife.system import CapacityError

# Mesa's llvmpipe silently ends all of an invocation's loops after 65,535 turns in total. So on a
# software renderer each turn makes enough visits to stay within this, whatever the cells are.
_MAX_SOFTWARE_TURNS = 65_000
_MAX_VISITS_PER_TURN = 32  # More take too long to compile.
_CELLS_PER_INVOCATION = {"fragment": 128, "compute": 512}  # By the kernel's name.
_STAND_IN_TRANSITIONS = 3 * MASK_BITS  # Enough that a search goes up and down between nodes.


def compile_rule_for(device: Device, kernel: KernelConfig, rule: Rule) -> RuleProgram:
    """Return a rule's program for a kernel, or raise CapacityError if the device cannot run it."""
    program = compile_rule(rule)
    table = _mask_table_of(rule)
    if not table or not device.is_software:
        return program
    turns_per_cell = _MAX_SOFTWARE_TURNS // _CELLS_PER_INVOCATION[kernel.name]
    visits_per_turn = -(-_most_visits(table) // turns_per_cell)
    if visits_per_turn > _MAX_VISITS_PER_TURN:
        raise CapacityError(
            f"the table of {rule} has too many transitions for the software renderer "
            f"{device.name}; choose another engine"
        )
    assert isinstance(program, MultiStateProgram)
    each_visit = {"EACH_VISIT": " ".join(["DO"] * visits_per_turn)}
    return program._replace(family_defines=program.family_defines | each_visit)


def rule_for_self_check(rule: Rule) -> Rule:
    """Return the rule or, if it has a mask table, a small one that the same shader steps.

    The reference engine could take minutes to run a self-check's soups under a large table.
    """
    table = _mask_table_of(rule)
    return _stand_in_rule(table.states, table.order) if table else rule


def _mask_table_of(rule: Rule) -> MaskTable | None:
    """Return a rule's mask table, or None if it has none."""
    family = family_of(rule)
    return family.mask_table if isinstance(family, MultistateFamily) else None


@functools.lru_cache(maxsize=4)
def _most_visits(table: MaskTable) -> int:
    """Return an upper bound on the visits in one cell's search.

    A search enters each node at most once, and returns from it at most once. It enters no leaf that
    rules out the cell's own state.
    """
    leaves = table.nodes[table.nodes[:, -1] != 0]
    centre_lists, leaf_counts = np.unique(leaves[:, 0], return_counts=True)
    allows_state = table.entries[centre_lists[:, None] + np.arange(table.states)] != 0
    # The heap has empty parents too, but those come after the last match.
    parents = len(leaves) // (MASK_BITS - 1) + len(leaves).bit_length()
    return 2 * (int((leaf_counts @ allows_state).max()) + parents)


@functools.lru_cache(maxsize=4)
def _stand_in_rule(states: int, order: tuple[Offset, ...]) -> Rule:
    """Return a rule with a fixed, random mask table that keeps a soup active."""
    random = np.random.default_rng(1)
    # Each cell of each transition has a set of its own, and set 0 has every state.
    set_ids = np.arange(1, 1 + len(order) * _STAND_IN_TRANSITIONS, dtype=np.uint16)
    cell_sets = set_ids.reshape(len(order), -1)
    # A neighbourhood matches about two transitions, so that all the leaves are used.
    density = (2 / _STAND_IN_TRANSITIONS) ** (1 / len(order))
    membership = random.random((1 + len(set_ids), states)) < density
    outputs = random.integers(states, size=_STAND_IN_TRANSITIONS, dtype=np.uint16)
    membership[0] = True
    cell_sets[:, -1] = 0  # The last transition matches anything.
    outputs[membership[cell_sets, 0].all(axis=0)] = 0  # Empty space stays empty.
    table = build_mask_table(Transitions(order, membership, cell_sets, outputs))
    return Rule(FileRule("StandIn", table))
