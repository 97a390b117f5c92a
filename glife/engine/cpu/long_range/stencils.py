"""Turning a neighbourhood's weights into running sums, and the few terms that then give a count.

A *running sum* in a direction replaces each value with its sum with all those behind it on the same
line. A *stencil* is a list of *terms*, each an offset from a cell and a coefficient. If the values
are replaced with their running sum, the same counts come from the differences of the weights in
that direction, and those are 0 except at the ends of each run of equal weights. So after sums
across and down, a rectangle of any size has four terms: it is a summed-area table.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core.rules.family import SE, SW, E, Offset, S
from glife.core.rules.neighbourhoods import Weights

# The directions of the running sums that are tried for each rule, and the shapes that they suit.
_CANDIDATES: list[tuple[Offset, ...]] = [
    (),  # Irregular weights.
    (S,),  # Any shape with few runs in each column, such as a circle.
    (E,),
    (E, S),  # Rectangles and the cross.
    (SE, SW),  # Von Neumann and saltire.
    ((2, 0), (0, 2)),  # The checkerboards and the hash.
    (E, S, SE),  # Hexagonal, asterisk and tripod.
    (E, SE, SW),  # Triangular.
    (E, S, SE, SW),  # Star.
    (E, E, S, S),  # Gaussian.
]
MARGIN = 4  # No term is this much further than the neighbourhood reaches, in cells.
TERMS_PER_SUM = 3  # A running sum takes about as long as this many terms.


class Stencils(NamedTuple):
    """A way to count: some running sums, and then a stencil for each of some arrays of weights."""

    directions: tuple[Offset, ...]  # Those of the running sums.
    terms: NDArray[np.int32]  # The stencils end to end, with a row (dx, dy, coefficient) for each.
    ends: list[int]  # Where each stencil ends in `terms`.
    # The weight that the stencils give the centre cell beyond its own, if that saves terms.
    extra_centre_weight: int


def find_stencils(shapes: list[Weights], *, may_sum: bool = True) -> Stencils:
    """Return the quickest way to count by each of `shapes`, whose centres weigh the same."""
    weights = np.pad(np.stack(shapes), [(0, 0), (MARGIN, MARGIN), (MARGIN, MARGIN)])
    centre = weights.shape[1] // 2

    def differences(directions: tuple[Offset, ...], extra_centre_weight: int) -> Weights:
        result = weights.copy()
        result[:, centre, centre] += extra_centre_weight
        for dx, dy in directions:
            result -= np.roll(result, (-dy, -dx), axis=(1, 2))
        return result

    def cost(choice: tuple[tuple[Offset, ...], int]) -> int:
        return TERMS_PER_SUM * len(choice[0]) + int(np.count_nonzero(differences(*choice)))

    choices = [(directions, extra) for directions in _CANDIDATES for extra in (0, 1)]
    directions, extra = min(choices, key=cost) if may_sum else ((), 0)
    coefficients = differences(directions, extra)
    shape_numbers, ys, xs = np.nonzero(coefficients)
    terms = np.stack([xs - centre, ys - centre, coefficients[shape_numbers, ys, xs]], axis=1)
    ends = np.searchsorted(shape_numbers, range(len(shapes)), side="right")
    return Stencils(directions, terms.astype(np.int32), ends.tolist(), extra)
