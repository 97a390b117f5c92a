"""The shaders that can step the pool, as candidates for a device."""

from dataclasses import dataclass, field
from typing import Literal

from glife.core import Topology
from glife.engine.gpu.codegen import Circuit, Pieces
from glife.engine.gpu.table import TILE

FULL_PASS = 16  # Generations of the compute kernel, and so the cells in its halo.
_JOB_ROWS = 2 * (TILE + FULL_PASS)
_SHORT_SHAPE_ROWS = 4

KernelName = Literal["fragment", "compute"]


@dataclass(frozen=True)
class Kernel:
    """The fields after the name are the shape of a compute kernel's work group."""

    name: KernelName
    rows: int = 0  # That a lane keeps: a divisor of 288, up to 9.
    jobs: int = 1  # In a group. It can be more only with 4 or 8 rows.
    by_threes: bool = True  # Gates of three inputs: for Life, 8 of them in place of 19.
    swap_sums: bool = False
    rate: float = field(default=1e9, compare=False)  # Cell updates a second, on a large soup.
    # The share of the jobs that must be awake for dense runs to pay. Above 1 there are none.
    dense_share: float = field(default=0.75, compare=False)
    # The shape that is quickest where the jobs are too few to fill the card, if that is another.
    for_few: "Kernel | None" = field(default=None, compare=False)

    def __str__(self) -> str:
        if self.name == "fragment":
            return self.name
        circuit = f"{8 if self.by_threes else 19} gates{', sums swapped' * self.swap_sums}"
        return f"compute, {self.rows} rows a lane, {self.jobs} a group, {circuit}"


FRAGMENT = Kernel("fragment")
COMPUTE_SHAPES = (
    # With gates of two inputs: for any card, for Intel's few registers, and for AMD's many.
    Kernel("compute", rows=3, by_threes=False),
    Kernel("compute", rows=4, jobs=4, by_threes=False),
    Kernel("compute", rows=9, by_threes=False, swap_sums=True),
    # With gates of three inputs, for NVIDIA's.
    Kernel("compute", rows=3),
    Kernel("compute", rows=8, jobs=7),
    Kernel("compute", rows=9),
    Kernel("compute", rows=9, swap_sums=True),
)


def states_defines(kernel: Kernel, pieces: Pieces, topology: Topology) -> dict[str, int | str]:
    """For states.comp."""
    pieces = fitted_pieces(kernel, pieces)
    return pieces.defines(pieces.pass_length, topology)


def fitted_pieces(kernel: Kernel, pieces: Pieces) -> Pieces:
    """The pieces at the height that suits this shape.

    A card on which a short shape beat the tall ones would spill tall pieces.
    """
    return pieces._replace(halved=kernel.rows <= _SHORT_SHAPE_ROWS)


def step_defines(kernel: Kernel, circuit: Circuit, topology: Topology) -> dict[str, int | str]:
    """For step.comp."""
    if kernel.by_threes:
        circuit = circuit.by_threes()
    return {
        "ROWS": kernel.rows,
        "JOBS": kernel.jobs,
        "GROUP_LANES": kernel.jobs * _JOB_ROWS // kernel.rows,
        "SWAP_SUMS": int(kernel.swap_sums and circuit.by_counts),
        "EACH_ROW": " ".join(f"DO({row})" for row in range(kernel.rows)),
        "DEAD_EDGES": int(topology.bounded and topology.kind == "plane"),
        "ALTERNATING": len(circuit.bodies) - 1,
        "EVEN_RULE": circuit.bodies[0],
        "ODD_RULE": circuit.bodies[-1],
    }
