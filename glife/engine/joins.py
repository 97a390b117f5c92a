"""How many generations an engine can step at once beside a board's joined edges.

An *image* of the board is a shifted, mirrored or turned copy that lies beyond a joined edge. For a
*pass* of several generations, the tile engines copy the images' nearest cells round the board, and
step these *ghost cells* with the rest.
"""

from glife.core import Rule, Topology, family_of
from glife.core.rules.family import ORIENTATIONS


def safe_pass_length(rule: Rule, topology: Topology, length: int) -> int:
    """Return `length`, or 1 if the ghost cells would go wrong in a pass of so many generations."""
    if topology.kind == "plane":
        return length
    # The images make one ring round the board, so nothing may reach past them.
    too_narrow = any(0 < side < length for side in (topology.width, topology.height))
    # Mirrored ghost cells evolve as their originals do only if mirroring leaves the rule the same.
    mirrors = topology.kind != "torus"
    asymmetric = len(family_of(rule).symmetries) < len(ORIENTATIONS)
    return 1 if too_narrow or (mirrors and asymmetric) else length
