"""Random boards, and what the reference engine makes of them one at a time."""

import numpy as np

from glife import Rect
from glife.core import Snapshot, family_of
from glife.core.planes import from_states
from glife.engine.reference import ReferenceEngine
from tests.families.test_block_engines import BILLIARD_BALLS, CRITTERS
from tests.states.samples import named

BOSCO = "R5,C0,M1,S34..58,B34..45,NM"
TWO_STATES = ["B3/S23", "B36/S23", "B026/S1", "B2-a/S12", "B2/S34H", "B3/S23|B36/S125", "W30"]
MARGOLUS = [BILLIARD_BALLS, CRITTERS]
MORE_STATES = [
    *("345/2/4", "2/13/256", "QuadLife", "LifeHistory", "B026/S1History", "LifeSuper"),
    *("WireWorld", "Gated", "LifeInvestigator"),
]
LOOKED_UP = ["Walked", "Wide"]
LONG_RANGE = ["R2,C3,S5-9,B6-8,NM", "R2,C2,S2-6,B0,3,NN", "R1,C2,S2-4,B3-4,NL", "R2/T3/C4/NM"]


def rule_named(name):
    return named(name)[0]


def random_boards(rule, shape, seed=1):
    """Every state, with enough of 0 and 1 to keep it lively."""
    random = np.random.default_rng(seed)
    states = random.integers(0, rule.states, shape)
    mixed = np.choose(random.choice(3, shape, p=[0.55, 0.3, 0.15]), [0, 1, states])
    return mixed.astype(np.uint8)


def reference_run(snapshot, generations):
    """Return the reference engine after some generations, and its population at each."""
    engine = ReferenceEngine()
    engine.restore(snapshot)
    populations = [engine.population]
    for _ in range(generations):
        engine.step(1)
        populations.append(engine.population)
    return engine, populations


def reference_board(board, rule, topology, generations, start=0):
    """Return one board's final states, and its population at each generation."""
    family_of(rule).require_board(topology)
    window = Rect(*topology.parity_origin, *board.shape[::-1])
    snapshot = Snapshot(from_states(board, window.x, window.y), rule, topology, start)
    engine, populations = reference_run(snapshot, generations)
    return engine.read(window).to_array(window), populations
