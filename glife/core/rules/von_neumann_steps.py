"""The next state of a cell under JvN29, Nobili32 and Hutton32.

A cell sees its four nearest neighbours, and is in one of these kinds of state:

- The *ground* state is empty space.
- A *transmission* state is an arrow, which passes a pulse to the cell *ahead*. It is *excited*
  while it holds a pulse, and otherwise *quiescent*. It is *ordinary* or *special*, and a pulse of
  either kind destroys an arrow of the other.
- A *confluent* state is an AND gate on the ordinary arrows that point at it. It passes the result,
  a generation later than an arrow would, to all the arrows that do not.
- A *sensitised* state is a cell under construction. A pulse sensitises the ground state, and the
  pulses and gaps that follow are the bits of a code for the state that it becomes.
- A *crossing* state, which JvN29 lacks, is a confluent cell where two lines of pulses cross.

The states are numbered as in Golly. Nobili32 and Hutton32 are worked out from what Golly does, odd
cases included, and scripts/check_von_neumann.py compares all three with it on every neighbourhood.

Each `step` function takes the state of a cell, and returns its next state in each of many cases.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from glife.core.grid import Ints, Mask
from glife.core.rules.family import E, N, S, W

SIDES = E, N, W, S  # A *direction* is an index into these, so adding 1 turns it to the left.

GROUND = 0
# Each sensitised state is named by the bits that it has had since the first pulse.
SENSITISED = range(1, 9)
_S, _S0, _S1, _S00, _S01, _S10, _S11, _S000 = SENSITISED
# The transmission states. Each of the four ranges is indexed by direction.
TRANSMISSION = range(9, 25)
ORDINARY = range(9, 13)
EXCITED_ORDINARY = range(13, 17)
SPECIAL = range(17, 21)
EXCITED_SPECIAL = range(21, 25)
# The confluent states, indexed by 2 if the cell is excited now plus 1 if it will be next.
CONFLUENT = range(25, 29)
# The crossing states, which hold a pulse that goes across, one that goes up or down, and both.
CROSSING = range(29, 32)
_ACROSS, _UP_OR_DOWN, _BOTH_WAYS = CROSSING

# What the ground state and each sensitised state become after a gap, and after a pulse.
_CONSTRUCTION = {
    GROUND: (GROUND, _S),
    _S: (_S0, _S1),
    _S0: (_S00, _S01),
    _S1: (_S10, _S11),
    _S00: (_S000, ORDINARY[2]),
    _S01: (ORDINARY[3], SPECIAL[0]),
    _S10: (SPECIAL[1], SPECIAL[2]),
    _S11: (SPECIAL[3], CONFLUENT[0]),
    _S000: (ORDINARY[0], ORDINARY[1]),
}
# Under Hutton32, what a sensitised state becomes if it needs a direction and nothing gives it one.
_HUTTON_UNDIRECTED = {_S01: _S11, _S10: SPECIAL[0], _S11: EXCITED_ORDINARY[2], _S000: _S000}


class Role(IntEnum):
    """What a neighbour is to a cell. The arrows other than an `OUTPUT` point at the cell."""

    NOTHING = 0
    OUTPUT = 1  # An arrow that does not point at the cell.
    ORDINARY_GAP = 2
    ORDINARY_PULSE = 3
    SPECIAL_GAP = 4
    SPECIAL_PULSE = 5
    CONFLUENT_PULSE = 6  # A confluent or crossing cell that gives a pulse in the cell's direction.


class Neighbours(NamedTuple):
    """The neighbours of a cell, in each of many cases."""

    roles: Ints  # Each neighbour's `Role`, indexed [the direction in which it lies, case].
    ahead: Ints  # If the cell is an arrow, the state of the neighbour that it points at.

    def have(self, *roles: Role, ignoring: int | None = None) -> Mask:
        """Return whether any neighbour has one of these roles, but for the one in a direction."""
        sides = [side for side in range(len(SIDES)) if side != ignoring]
        return np.logical_or.reduce(self.are(*roles)[sides])

    def are(self, *roles: Role) -> Mask:
        """Return whether each neighbour has one of these roles, indexed [direction, case]."""
        return np.logical_or.reduce([self.roles == role for role in roles])


def direction_of(arrow: int) -> int:
    """Return the direction in which a transmission state points."""
    return (arrow - TRANSMISSION.start) % len(SIDES)


def role_of(state: int, side: int) -> Role:
    """Return the role of a neighbour in this state, which lies in the direction `side`."""
    if state in TRANSMISSION:
        inward = (side + 2) % len(SIDES)
        return {
            ORDINARY[inward]: Role.ORDINARY_GAP,
            EXCITED_ORDINARY[inward]: Role.ORDINARY_PULSE,
            SPECIAL[inward]: Role.SPECIAL_GAP,
            EXCITED_SPECIAL[inward]: Role.SPECIAL_PULSE,
        }.get(state, Role.OUTPUT)
    crossing = _ACROSS if SIDES[side] in (E, W) else _UP_OR_DOWN
    is_excited = state in CONFLUENT[2:] or state in (crossing, _BOTH_WAYS)
    return Role.CONFLUENT_PULSE if is_excited else Role.NOTHING


def step_jvn29(state: int, neighbours: Neighbours) -> Ints:
    """Step a cell by John von Neumann's own rule."""
    has_ordinary_pulse = neighbours.have(Role.ORDINARY_PULSE)
    has_special_pulse = neighbours.have(Role.SPECIAL_PULSE)
    if state in _CONSTRUCTION:
        after_gap, after_pulse = _CONSTRUCTION[state]
        return np.where(has_ordinary_pulse | has_special_pulse, after_pulse, after_gap)
    if state in CONFLUENT:
        is_excited_next = CONFLUENT.index(state) % 2
        next_state = CONFLUENT.start + 2 * is_excited_next + _all_inputs_are_excited(neighbours)
        return np.where(has_special_pulse, GROUND, next_state)
    direction = direction_of(state)
    if state in ORDINARY or state in EXCITED_ORDINARY:
        is_fed = neighbours.have(Role.ORDINARY_PULSE, Role.CONFLUENT_PULSE, ignoring=direction)
        next_state = np.where(is_fed, EXCITED_ORDINARY[direction], ORDINARY[direction])
        return np.where(has_special_pulse, GROUND, next_state)
    is_fed = neighbours.have(Role.SPECIAL_PULSE, Role.CONFLUENT_PULSE, ignoring=direction)
    next_state = np.where(is_fed, EXCITED_SPECIAL[direction], SPECIAL[direction])
    return np.where(has_ordinary_pulse, GROUND, next_state)


def step_nobili32(state: int, neighbours: Neighbours) -> Ints:
    """Step a cell by Renato Nobili's rule, which gives a confluent cell two more uses.

    Where two ordinary lines cross, it passes each one's pulses straight on. With no output, it
    remembers a pulse.
    """
    if state < CONFLUENT.start:
        return step_jvn29(state, neighbours)
    is_input = neighbours.are(Role.ORDINARY_GAP, Role.ORDINARY_PULSE)
    is_output = neighbours.are(Role.OUTPUT)
    opposite_is_output = np.roll(is_output, 2, axis=0)
    is_crossing = (is_input & opposite_is_output).sum(axis=0) == 2
    is_memory = ~neighbours.have(Role.OUTPUT) & ~_all_inputs_are_excited(neighbours)
    confluent = state if state in CONFLUENT else CONFLUENT[0]
    return _first_that_applies(
        (neighbours.have(Role.SPECIAL_PULSE), GROUND),
        (is_crossing, _crossing_state(neighbours)),
        (is_memory, confluent),
        otherwise=step_jvn29(confluent, neighbours),
    )


def step_hutton32(state: int, neighbours: Neighbours) -> Ints:
    """Step a cell by Tim Hutton's rule, in which one ordinary line can construct and retract.

    The tip of such a line sends a code's pulses as itself, and its gaps by turning special for a
    generation. So the cell ahead always knows which way the tip points, and is built relative to
    that. A pulse after the code's end retracts the tip.
    """
    if state in _CONSTRUCTION:
        return _step_hutton_construction(state, neighbours)
    if state in ORDINARY or state in EXCITED_ORDINARY:
        return _step_hutton_ordinary(state, neighbours)
    if state in EXCITED_SPECIAL:
        return _step_hutton_excited_special(state, neighbours)
    if state == CONFLUENT[0] or state in CROSSING:
        return _step_hutton_crossing(state, neighbours)
    return step_jvn29(state, neighbours)


def _step_hutton_construction(state: int, neighbours: Neighbours) -> Ints:
    """Step the ground state or a sensitised state under Hutton32."""
    # Of several excited arrows, the one that points in the lowest direction orients the new cell.
    by_direction = np.roll(neighbours.roles, 2, axis=0)
    is_pulse = np.isin(by_direction, (Role.ORDINARY_PULSE, Role.SPECIAL_PULSE))
    direction = is_pulse.argmax(axis=0)
    after_gap, after_pulse = _CONSTRUCTION[state]
    undirected = _HUTTON_UNDIRECTED.get(state, after_gap)
    if state == GROUND:
        after_gap = ORDINARY[0]  # This is all that a special line can build.
    turned_after_pulse = _turned(after_pulse, direction)
    if state == _S01:  # Golly builds a confluent cell if the arrow that orients it is special.
        is_special = np.choose(direction, by_direction) == Role.SPECIAL_PULSE
        turned_after_pulse = np.where(is_special, CONFLUENT.start + direction, turned_after_pulse)
    return _first_that_applies(
        (neighbours.have(Role.ORDINARY_PULSE), turned_after_pulse),
        (neighbours.have(Role.SPECIAL_PULSE), _turned(after_gap, direction)),
        otherwise=undirected,
    )


def _step_hutton_ordinary(state: int, neighbours: Neighbours) -> Ints:
    """Step an ordinary transmission state under Hutton32."""
    direction = direction_of(state)
    ahead = neighbours.ahead
    is_fed = neighbours.have(Role.ORDINARY_PULSE, Role.CONFLUENT_PULSE, ignoring=direction)
    is_excited = state in EXCITED_ORDINARY
    # The cell ahead is finished if it is a quiescent special arrow, or about to be an ordinary one.
    is_finished = np.isin(ahead, (*SPECIAL, _S000, _S00 if is_excited else _S01))
    finishes_confluent = is_excited & (ahead == _S11)
    awaits_gap = is_excited & np.isin(ahead, (GROUND, _S, _S0, _S1))
    return _first_that_applies(
        (neighbours.have(Role.SPECIAL_PULSE), GROUND),
        (is_finished & is_fed, GROUND),
        (finishes_confluent, np.where(is_fed, _S, GROUND)),
        (awaits_gap & ~is_fed, EXCITED_SPECIAL[direction]),
        otherwise=step_jvn29(state, neighbours),
    )


def _step_hutton_excited_special(state: int, neighbours: Neighbours) -> Ints:
    """Step an excited special state under Hutton32. It may be an ordinary tip that sends a gap."""
    direction = direction_of(state)
    ahead = neighbours.ahead
    has_ordinary_pulse = neighbours.have(Role.ORDINARY_PULSE, ignoring=direction)
    has_special_pulse = neighbours.have(Role.SPECIAL_PULSE, ignoring=direction)
    is_tip = has_ordinary_pulse | neighbours.have(Role.ORDINARY_GAP, ignoring=direction)
    code_goes_on = np.isin(ahead, (_S, _S0, _S1, _S00))
    code_ends = np.isin(ahead, (_S01, _S10, _S11, _S000))
    return _first_that_applies(
        (ahead == GROUND, np.where(has_special_pulse, state, SPECIAL[direction])),
        (is_tip & code_goes_on, np.where(has_ordinary_pulse, EXCITED_ORDINARY[direction], state)),
        (is_tip & code_ends, np.where(has_ordinary_pulse, GROUND, ORDINARY[direction])),
        otherwise=step_jvn29(state, neighbours),
    )


def _step_hutton_crossing(state: int, neighbours: Neighbours) -> Ints:
    """Step a crossing state, or the confluent state that may become one, under Hutton32."""
    is_input = neighbours.are(Role.ORDINARY_GAP, Role.ORDINARY_PULSE, Role.SPECIAL_GAP)
    is_output = neighbours.are(Role.OUTPUT)
    has_two_of_each = (is_input.sum(axis=0) == 2) & (is_output.sum(axis=0) == 2)
    return _first_that_applies(
        (neighbours.have(Role.SPECIAL_PULSE), GROUND),
        (has_two_of_each | (state in CROSSING), _crossing_state(neighbours)),
        otherwise=step_jvn29(CONFLUENT[0], neighbours),
    )


def _all_inputs_are_excited(neighbours: Neighbours) -> Mask:
    """Return whether some ordinary arrows point at the cell, and all of them are excited."""
    return neighbours.have(Role.ORDINARY_PULSE) & ~neighbours.have(Role.ORDINARY_GAP)


def _crossing_state(neighbours: Neighbours) -> Ints:
    """Return the state of a crossing that takes in the neighbours' ordinary pulses, if any."""
    east, north, west, south = neighbours.are(Role.ORDINARY_PULSE)
    across = east | west
    up_or_down = north | south
    return _first_that_applies(
        (across & up_or_down, _BOTH_WAYS),
        (across, _ACROSS),
        (up_or_down, _UP_OR_DOWN),
        otherwise=CONFLUENT[0],
    )


def _turned(state: int, left_turns: Ints) -> Ints | int:
    """Return a state after some quarter turns to the left, which change only an arrow."""
    if state not in TRANSMISSION:
        return state
    direction = direction_of(state)
    return state - direction + (direction + left_turns) % len(SIDES)


def _first_that_applies(*transitions: tuple[Mask, Ints | int], otherwise: Ints | int) -> Ints:
    """Return each case's next state, from the first (condition, next state) that applies to it."""
    conditions, next_states = zip(*transitions, strict=True)
    return np.select(conditions, next_states, otherwise)
