"""The 512 neighbourhoods of a cell, and Hensel's letters for their shapes.

A neighbourhood is a number, the sum of its live cells:

    256 128  64
     32  16   8
      4   2   1
"""

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.uint8]  # The next state for each neighbourhood.

ALL = np.arange(512)
CENTRE = 16
MOORE = 0b111_101_111
HEXAGONAL = 0b110_101_011
VON_NEUMANN = 0b010_101_010

_SQUARES = (ALL[:, None] >> np.arange(8, -1, -1) & 1).reshape(512, 3, 3)
_WEIGHTS = (1 << np.arange(8, -1, -1)).reshape(3, 3)

# [symmetry, neighbourhood]: what each rotation and reflection makes of it.
SYMMETRIES = np.array(
    [
        (np.rot90(squares, turns, axes=(1, 2)) * _WEIGHTS).sum(axis=(1, 2))
        for squares in (_SQUARES, _SQUARES[:, ::-1])
        for turns in range(4)
    ]
)

# One member of each shape, by the count of live neighbours.
SHAPES: dict[int, dict[str, int]] = {
    0: {"": 0},
    1: dict(zip("ce", (256, 128), strict=True)),
    2: dict(zip("cekain", (320, 160, 264, 384, 130, 257), strict=True)),
    3: dict(zip("cekainyqjr", (324, 168, 266, 416, 448, 388, 322, 385, 392, 386), strict=True)),
    4: dict(
        zip(
            "cekainyqjrtwz",
            (325, 170, 396, 480, 390, 452, 389, 417, 394, 424, 450, 393, 387),
            strict=True,
        )
    ),
}
# Past four, a shape has the letter of its dead neighbours.
SHAPES |= {
    8 - count: {letter: MOORE ^ member for letter, member in SHAPES[count].items()}
    for count in (3, 2, 1, 0)
}


def is_isotropic(table: Table) -> bool:
    return bool((table[SYMMETRIES] == table).all())


def totalistic_counts(table: Table, neighbours: int) -> tuple[list[int], list[int]] | None:
    """The birth and the survival counts, if the table depends only on how many neighbours live."""
    counts, alive = np.bitwise_count(ALL & neighbours), (ALL & CENTRE) > 0
    born, survives = (np.unique(counts[(table == 1) & (alive == state)]) for state in (0, 1))
    rebuilt = np.where(alive, np.isin(counts, survives), np.isin(counts, born))
    return (born.tolist(), survives.tolist()) if (rebuilt == table).all() else None
