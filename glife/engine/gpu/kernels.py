"""List the kernels, which are the shaders that can step the pool, and give each its #defines."""

from dataclasses import dataclass, field
from typing import Literal

from glife.core import Topology
from glife.engine.gpu.circuit import TwoStateCircuit
from glife.engine.gpu.codegen import MultiStateProgram, has_dead_edges
from glife.engine.gpu.table import TILE

# The most generations in a pass of the compute kernel, and so the depth of a job's halo in cells.
MAX_COMPUTE_PASS_LENGTH = 16
JOB_ROWS = 2 * (TILE + MAX_COMPUTE_PASS_LENGTH)  # The rows of cells in a job, with its halo.
_MAX_SHORT_SHAPE_ROWS = 4  # Rows per lane.

KernelName = Literal["fragment", "compute"]


@dataclass(frozen=True)
class KernelConfig:
    """A kernel, its shape, and what autotuning has measured of it.

    The *shape* is the four fields after the name, which lay out the compute kernel's work group.
    Only the name and the shape count in comparisons. `str()` gives the key in kernels.json.
    """

    name: KernelName
    rows_per_lane: int = 0  # A divisor of JOB_ROWS, up to 9.
    jobs_per_group: int = 1  # It can be more than 1 only with 4 or 8 rows per lane.
    uses_lut3: bool = True  # Whether gates have three inputs: for Life, 8 gates in place of 19.
    swaps_sums: bool = False  # Whether lanes exchange their rows' sums, and not the rows.
    rate: float = field(default=1e9, compare=False)  # Cell updates a second, on a large soup.
    # The fraction of the jobs that must be awake for dense runs to pay. Above 1 there are none.
    dense_fraction: float = field(default=0.75, compare=False)
    # The shape that is fastest where the jobs are too few to fill the GPU, if that is another.
    shape_for_few_jobs: "KernelConfig | None" = field(default=None, compare=False)

    def __str__(self) -> str:
        if self.name == "fragment":
            return self.name
        gates = 8 if self.uses_lut3 else 19
        text = f"compute, {self.rows_per_lane} rows a lane, {self.jobs_per_group} a group"
        text += f", {gates} gates"
        return f"{text}, sums swapped" if self.swaps_sums else text


FRAGMENT = KernelConfig("fragment")
COMPUTE_SHAPES = (
    # With gates of two inputs: for any GPU, for Intel's few registers, and for AMD's many.
    KernelConfig("compute", rows_per_lane=3, uses_lut3=False),
    KernelConfig("compute", rows_per_lane=4, jobs_per_group=4, uses_lut3=False),
    KernelConfig("compute", rows_per_lane=9, uses_lut3=False, swaps_sums=True),
    # With gates of three inputs, for NVIDIA's GPUs.
    KernelConfig("compute", rows_per_lane=3),
    KernelConfig("compute", rows_per_lane=8, jobs_per_group=7),
    KernelConfig("compute", rows_per_lane=9),
    KernelConfig("compute", rows_per_lane=9, swaps_sums=True),
)


def two_state_defines(
    kernel: KernelConfig, circuit: TwoStateCircuit, topology: Topology
) -> dict[str, int | str]:
    """Return the #defines of compute/step.comp for a shape, a two-state rule and a board."""
    if kernel.uses_lut3:
        circuit = circuit.with_lut3_gates()
    return {
        "ROWS": kernel.rows_per_lane,
        "JOBS": kernel.jobs_per_group,
        "GROUP_LANES": kernel.jobs_per_group * JOB_ROWS // kernel.rows_per_lane,
        "SWAP_SUMS": int(kernel.swaps_sums and circuit.needs_only_row_sums),
        "EACH_ROW": " ".join(f"DO({row})" for row in range(kernel.rows_per_lane)),
        "DEAD_EDGES": int(has_dead_edges(topology)),
        "ALTERNATING": len(circuit.bodies) - 1,
        "EVEN_RULE": circuit.bodies[0],
        "ODD_RULE": circuit.bodies[-1],
    }


def multi_state_defines(
    kernel: KernelConfig, program: MultiStateProgram, topology: Topology
) -> dict[str, int | str]:
    """Return the #defines of compute/states.comp for a shape, a multi-state rule and a board."""
    program = fit_to_shape(kernel, program)
    return program.defines(program.pass_length, topology)


def fit_to_shape(kernel: KernelConfig, program: MultiStateProgram) -> MultiStateProgram:
    """Return the program with its segments at the height that suits this shape.

    A GPU on which a short shape beat the tall ones has too few registers for tall segments.
    """
    return program._replace(half_height=kernel.rows_per_lane <= _MAX_SHORT_SHAPE_ROWS)
