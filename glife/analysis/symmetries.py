"""The rotations and reflections of a rule's own lattice that leave the rule the same.

`Family.symmetries` has only those of the square grid, about a cell. Hexagons and triangles can turn
by 60 degrees, and a Margolus rule's blocks turn about their centres. Every symmetry here keeps
cells of the infinite plane *aligned*, so their image evolves as they do.
"""

import functools
from collections.abc import Callable

import numpy as np

from glife.core.grid import Ints
from glife.core.rules.family import CENTRE_LAST, Family, Orientation, neighbour_bit, orient_cells
from glife.core.rules.long_range import LongRangeFamily
from glife.core.rules.margolus import Margolus
from glife.core.rules.multistate import Generations, SuffixedRule
from glife.core.rules.neighbourhoods import Neighbourhood
from glife.core.rules.two_state import ALL_NEIGHBOURHOODS, TwoStateFamily

Symmetry = Callable[[Ints, Ints], tuple[Ints, Ints]]  # It maps the x and y of some cells.

# Whether to reflect, and then how many turns of 60 degrees to make.
_TWELVE_ORIENTATIONS = [(reflects, turns) for reflects in (False, True) for turns in range(6)]
_HEXAGONAL_OFFSETS = [offset for offset in CENTRE_LAST if offset[0] * offset[1] >= 0]


@functools.lru_cache(maxsize=16)
def lattice_symmetries(family: Family) -> list[Symmetry]:
    """Return the rotations and reflections under which a pattern still behaves the same."""
    if isinstance(family, Margolus):
        return [functools.partial(_orient_blocks, each) for each in family.symmetries]
    is_triangular = has_triangles(family)
    orient = _orient_triangles if is_triangular else _orient_hexagons
    candidates: list[Symmetry] = [functools.partial(orient, *each) for each in _TWELVE_ORIENTATIONS]
    if isinstance(family, LongRangeFamily) and (is_triangular or family.is_hexagonal):
        return [each for each in candidates if _keeps_weights(each, family.neighbourhood)]
    base = family.base if isinstance(family, Generations | SuffixedRule) else family
    if isinstance(base, TwoStateFamily) and family.is_hexagonal:
        return [each for each in candidates if _keeps_hexagonal_tables(each, base)]
    return [functools.partial(orient_cells, orientation=each) for each in family.symmetries]


def has_triangles(family: Family) -> bool:
    """Return whether the cells stand for triangles."""
    return isinstance(family, LongRangeFamily) and family.neighbourhood.is_triangular


def _orient_blocks(orientation: Orientation, xs: Ints, ys: Ints) -> tuple[Ints, Ints]:
    """Rotate or reflect cells about the centre of the block whose top-left cell is (0, 0)."""
    doubled_xs, doubled_ys = orient_cells(2 * xs - 1, 2 * ys - 1, orientation)
    return (doubled_xs + 1) // 2, (doubled_ys + 1) // 2


def _orient_hexagons(reflects: bool, turns: int, xs: Ints, ys: Ints) -> tuple[Ints, Ints]:
    """Reflect hexagons if `reflects`, and then turn them about cell (0, 0)."""
    if reflects:
        xs, ys = ys, xs
    for _ in range(turns):
        xs, ys = xs - ys, xs
    return xs, ys


def _orient_triangles(reflects: bool, turns: int, xs: Ints, ys: Ints) -> tuple[Ints, Ints]:
    """Reflect triangles if `reflects`, and then turn them about the apex of cell (0, 0)."""
    # The depth of each centre below that apex, in thirds of a row. An even cell points down.
    depths = 3 * ys - 2 + (xs + ys) % 2
    if reflects:
        xs = -xs
    for _ in range(turns):
        xs, depths = (xs - depths) // 2, (3 * xs + depths) // 2
    return xs, depths // 3 + 1


def _keeps_weights(symmetry: Symmetry, neighbourhood: Neighbourhood) -> bool:
    """Return whether the image of each cell's neighbourhood is the neighbourhood of its image."""
    reach = neighbourhood.reach
    even_weights = neighbourhood.weights
    odd_weights = even_weights[::-1] if neighbourhood.is_triangular else even_weights
    for centre_x, weights in enumerate([even_weights, odd_weights]):
        rows, columns = np.nonzero(weights)
        xs, ys = symmetry(centre_x + columns - reach, rows - reach)
        (image_x,), (image_y,) = symmetry(np.array([centre_x]), np.array([0]))
        offsets = np.array([ys - image_y, xs - image_x])
        if (abs(offsets) > reach).any():
            return False
        image_weights = odd_weights if (image_x + image_y) % 2 else even_weights
        if (image_weights[tuple(offsets + reach)] != weights[rows, columns]).any():
            return False
    return True


def _keeps_hexagonal_tables(symmetry: Symmetry, family: TwoStateFamily) -> bool:
    """Return whether a rule treats each hexagonal neighbourhood as it does that one's image."""
    xs, ys = symmetry(*np.transpose(_HEXAGONAL_OFFSETS))
    images = np.zeros_like(ALL_NEIGHBOURHOODS)
    for offset, x, y in zip(_HEXAGONAL_OFFSETS, xs.tolist(), ys.tolist(), strict=True):
        images += np.where(ALL_NEIGHBOURHOODS & neighbour_bit(offset), neighbour_bit((x, y)), 0)
    return all((table[images] == table).all() for table in family.phases)
