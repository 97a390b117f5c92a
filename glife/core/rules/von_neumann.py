"""Von Neumann's rule of 29 states, and Nobili's and Hutton's rules of 32 that are built on it.

This module names the rules and their states, and makes a rule tree from each one's definition.
Those definitions, and the terms for the states, are in `von_neumann_steps`.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glife.core.grid import Ints
from glife.core.rules import von_neumann_steps as steps
from glife.core.rules.family import (
    ORIENTATIONS,
    C,
    MultistateFamily,
    Orientation,
    RuleTree,
    RuleTreeBuilder,
)


class _Definition(NamedTuple):
    """What sets one of the three rules apart."""

    older_name: str  # The name that early releases of Golly wrote.
    states: int
    step: Callable[[int, steps.Neighbours], Ints]


_DEFINITIONS = {
    "JvN29": _Definition("JvN-29", 29, steps.step_jvn29),
    "Nobili32": _Definition("JvN-32", 32, steps.step_nobili32),
    "Hutton32": _Definition("modJvN-32", 32, steps.step_hutton32),
}
# What the editor calls each state, from state 0 up.
_STATE_NAMES = (
    "ground",
    "sensitised",
    *(f"sensitised {bits}" for bits in ("0", "1", "00", "01", "10", "11", "000")),
    *(
        f"{kind} transmission, {direction}{excitation}"
        for kind in ("ordinary", "special")
        for excitation in ("", ", excited")
        for direction in ("east", "north", "west", "south")
    ),
    *("confluent", "confluent, excited next", "confluent, excited"),
    "confluent, excited now and next",
    *("crossing, excited across", "crossing, excited up or down", "crossing, excited both ways"),
)


@dataclass(frozen=True)
class VonNeumann(MultistateFamily):
    """JvN29, Nobili32 or Hutton32: a rule of wires and gates, for machines that build machines.

    Every state but the ground state counts as alive, and appears in soups.
    """

    name: str  # The canonical name.

    @property
    def states(self) -> int:
        """The number of states that a cell can have, counting state 0."""
        return _DEFINITIONS[self.name].states

    @property
    def canonical_name(self) -> str:
        return self.name

    @property
    def symmetries(self) -> list[Orientation]:
        """Only the identity, since turning a pattern does not turn the arrows in its cells."""
        return ORIENTATIONS[:1]

    def state_name(self, state: int) -> str:
        return _STATE_NAMES[state]

    @property
    def rule_trees(self) -> tuple[RuleTree, ...]:
        """The decision trees for a cell's next state. One serves every generation."""
        return (_build_tree(_DEFINITIONS[self.name]),)


def parse_von_neumann(name: str) -> VonNeumann | None:
    """Return JvN29, Nobili32 or Hutton32 if `name` names it, and otherwise None."""
    for canonical_name, definition in _DEFINITIONS.items():
        if name.lower() in (canonical_name.lower(), definition.older_name.lower()):
            return VonNeumann(canonical_name)
    return None


@functools.cache
def _build_tree(definition: _Definition) -> RuleTree:
    """Build a rule's tree, which looks at the cell and then at its neighbours.

    There are up to 32^5 neighbourhoods. So of a neighbour's states that have the same role, only
    one is stepped, as their *example*.
    """
    builder = RuleTreeBuilder(definition.states, (C, *steps.SIDES))
    sides = range(len(steps.SIDES))
    states = range(definition.states)
    roles = np.array([[steps.role_of(state, side) for state in states] for side in sides])
    subtrees = []
    for state in states:
        groups = roles.copy()  # [side, state]: equal for the states that share an example.
        ahead = 0  # Only an arrow has a cell ahead, and only an arrow's step reads it.
        if state in steps.TRANSMISSION:
            ahead = steps.direction_of(state)
            groups[ahead] = states
        grouped = [np.unique_all(row) for row in groups]
        grid = np.array(np.meshgrid(*(each.indices for each in grouped), indexing="ij"))
        cases = grid.reshape(len(sides), -1)  # [side, case]: the neighbour's state.
        neighbours = steps.Neighbours(np.take_along_axis(roles, cases, axis=1), cases[ahead])
        next_states = definition.step(state, neighbours).reshape(grid.shape[1:])
        example_indices = [each.inverse_indices for each in grouped]
        subtrees.append(_add_subtree(builder, next_states, example_indices))
    builder.add(len(sides), subtrees)
    return builder.build()


def _add_subtree(builder: RuleTreeBuilder, next_states: Ints, example_indices: list[Ints]) -> int:
    """Add the nodes for a table of next states with an axis for each neighbour, and return the top.

    `example_indices` gives, for each neighbour, the index of each state's example along that axis.
    """

    @functools.cache
    def add_node(depth: int, table: bytes) -> int:
        rows = np.frombuffer(table, next_states.dtype).reshape(next_states.shape[depth], -1)
        if depth == next_states.ndim - 1:
            children = rows[:, 0]
        else:
            children = np.array([add_node(depth + 1, row.tobytes()) for row in rows])
        return builder.add(depth, children[example_indices[depth]].astype(np.int32))

    return add_node(0, next_states.tobytes())
