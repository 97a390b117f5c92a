"""What a `SoupCounter` returns."""

from typing import NamedTuple

from glife.analysis.objects.species import ObjectKind
from glife.core.grid import Ints, Mask


class AshObject(NamedTuple):
    """One kind of object, such as the glider, in all its phases and orientations."""

    apgcode: str
    kind: ObjectKind
    period: int
    shape_hashes: frozenset[bytes]  # As for a `Species`. A file in the gallery is matched by them.


class SoupCounts(NamedTuple):
    """The objects that some soups leave.

    `soup_indices`, `object_indices` and `counts` are the columns of a table, in the soups' order.
    It has a row for each kind of object in each soup that settled.
    """

    objects: list[AshObject]  # The kinds that these soups leave.
    soup_indices: Ints
    object_indices: Ints  # Indices into `objects`.
    counts: Ints
    unsettled: Mask  # Whether each soup was given up.
