"""A table's neighbourhoods, and the orderings of a transition that each symmetry adds."""

import functools
from collections.abc import Collection

from glife.core.families.decisions import NE, NW, SE, SW, C, E, N, Offset, S, W

_SQUARE = "rotate4", "rotate4reflect", "reflect_horizontal"
# The cell, and then its neighbours as a ring; and the symmetries besides none and permute.
NEIGHBOURHOODS: dict[str, tuple[tuple[Offset, ...], tuple[str, ...]]] = {
    "vonNeumann": ((C, N, E, S, W), _SQUARE),
    "Moore": ((C, N, NE, E, SE, S, SW, W, NW), (*_SQUARE, "rotate8", "rotate8reflect")),
    "hexagonal": ((C, N, E, SE, S, W, NW), ("rotate2", "rotate3", "rotate6", "rotate6reflect")),
    "oneDimensional": ((C, W, E), ("reflect",)),
}


Ring = tuple[int, ...]


def orderings(ring: Ring, symmetry: str) -> Collection[Ring]:
    """Each distinct one."""
    if symmetry == "none":
        return (ring,)
    if symmetry in ("permute", "reflect"):  # The second is for a ring of two.
        return _arrangements(tuple(sorted(ring)))
    turns = int(symmetry[len("rotate")]) if symmetry.startswith("rotate") else 1
    rings = {ring[n:] + ring[:n] for n in range(0, len(ring), len(ring) // turns)}
    if "reflect" in symmetry:
        rings |= {turned[:1] + turned[:0:-1] for turned in rings}
    return rings


@functools.lru_cache(maxsize=256)
def _arrangements(items: Ring) -> list[Ring]:
    """The distinct ones alone, where itertools would go through all 40,320."""
    places = {item: place for place, item in enumerate(items)}
    return [
        (item, *rest)
        for item, place in places.items()
        for rest in _arrangements(items[:place] + items[place + 1 :])
    ] or [()]
