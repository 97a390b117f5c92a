"""List the *kernels*, which are the shaders that can step cells, and give each its #defines.

A rule of range 1 runs in the fragment kernel or the compute kernel, and any `LongRangeFamily` in
the long-range kernel. These terms describe the compute kernel:

- A *job* is 256 x 256 cells, the unit of work. A *pass* is one dispatch over some jobs.
- A job's *halo* is the cells round it that a pass must read, one cell deep for each generation.
- A *lane* is one shader invocation, and a *group* is a work group of lanes.
- A *shape* is one layout of the group. *Autotuning* times every shape to find the fastest.
- A *gate* is one bitwise operation of the rule's Boolean circuit.
"""

from dataclasses import dataclass, field
from typing import Literal

from glife.core import Topology
from glife.engine.gpu.circuit import TwoStateCircuit
from glife.engine.gpu.codegen import MultiStateProgram, has_dead_edges
from glife.engine.gpu.table import TILE

# The most generations in a pass of the compute kernel, and so the depth of a job's halo in cells.
MAX_COMPUTE_PASS_LENGTH = 16
JOB_ROWS = 2 * (TILE + MAX_COMPUTE_PASS_LENGTH)  # The rows of cells in a job, with its halo.
_MAX_SHORT_SHAPE_ROWS = 4  # The most `rows_per_lane` in a shape that counts as *short*.

KernelName = Literal["fragment", "compute", "long-range"]


@dataclass(frozen=True)
class KernelConfig:
    """A kernel, its shape, and its speed as autotuning measured it.

    The four fields after `name` are the shape. Only the name and the shape count in comparisons.
    `str()` gives the kernel's key in kernels.json, the cache of autotuning's results.
    """

    name: KernelName
    rows_per_lane: int = 0  # The rows of cells that a lane steps: a divisor of JOB_ROWS, up to 9.
    # The jobs that share a group. It can be more than 1 only with 4 or 8 rows per lane.
    jobs_per_group: int = 1
    # Whether to use three-input gates (NVIDIA's LUT3). Life needs 8 of those, or 19 two-input
    # gates.
    uses_lut3: bool = True
    # Whether neighbouring lanes exchange their edge rows as sums of three cells, not as raw cells.
    swaps_sums: bool = False
    rate: float = field(default=1e9, compare=False)  # Cell updates a second, on a large soup.
    # The fraction of the jobs that must be changing for it to be faster to step every job than to
    # pick out the changing ones. A value above 1 means always to pick them out.
    dense_fraction: float = field(default=0.75, compare=False)
    # A faster shape for when the jobs are too few to fill the GPU, or None to use this shape then
    # too.
    shape_for_few_jobs: "KernelConfig | None" = field(default=None, compare=False)

    def __str__(self) -> str:
        if self.name != "compute":
            return self.name
        gates = 8 if self.uses_lut3 else 19
        text = f"compute, {self.rows_per_lane} rows a lane, {self.jobs_per_group} a group"
        text += f", {gates} gates"
        return f"{text}, sums swapped" if self.swaps_sums else text


FRAGMENT = KernelConfig("fragment")  # The fragment kernel, which has no shapes.
LONG_RANGE = KernelConfig("long-range")  # The long-range kernel, which has none either.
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
    return circuit.defines(topology) | {
        "ROWS": kernel.rows_per_lane,
        "JOBS": kernel.jobs_per_group,
        "GROUP_LANES": kernel.jobs_per_group * JOB_ROWS // kernel.rows_per_lane,
        "SWAP_SUMS": int(kernel.swaps_sums and circuit.needs_only_row_sums),
        "EACH_ROW": " ".join(f"DO({row})" for row in range(kernel.rows_per_lane)),
        "DEAD_EDGES": int(has_dead_edges(topology)),
        "ALTERNATING": len(circuit.bodies) - 1,
    }


def multi_state_defines(
    kernel: KernelConfig, program: MultiStateProgram, topology: Topology
) -> dict[str, int | str]:
    """Return the #defines of compute/states.comp for a shape, a multi-state rule and a board."""
    program = fit_to_shape(kernel, program)
    return program.defines(program.pass_length, topology)


def fit_to_shape(kernel: KernelConfig, program: MultiStateProgram) -> MultiStateProgram:
    """Return a multi-state rule's program, set to hold half as many rows if the shape is short.

    A GPU on which a short shape is the fastest has few registers for each lane.
    """
    return program._replace(half_height=kernel.rows_per_lane <= _MAX_SHORT_SHAPE_ROWS)
