"""Running bit-sliced boards on the GPU, with a draw for each generation. It needs OpenGL 3.3.

`job` explains chunks, samples and borders, and `slicing` explains groups, words and planes. A word
is one texel, of 128 bits. The groups lie side by side in an array texture, which has a layer for
each plane. Populations are added up on the GPU, and read back for many samples at a time.
"""

import contextlib
import functools
from typing import NamedTuple

import numpy as np

from glife.core.rules.family import Family
from glife.engine.batches.job import BatchJob, Boards, FiniteStepper, Samples, joined_border
from glife.engine.batches.slicing import (
    SlicedCircuit,
    Slices,
    circuits_of,
    from_slices,
    to_slices,
)
from glife.engine.cpu.circuit import Circuit, Gate
from glife.engine.rule_gates import live_plane_count
from glife.gl import Device, LayeredTexture, Surface
from glife.gl.surfaces import list_size
from glife.system import Work, defer_interrupts

_GROUP_SIZE = 128
_WORD_BYTES = _GROUP_SIZE // 8
_CHUNK_WORDS = 2**19  # Enough to keep a GPU busy between one draw and the next.
_MAX_CHUNK_GROUPS = 1024
_BYTES_PER_WORD = 512  # The most that a word takes here and on the GPU, with a byte for each bit.
_SEGMENT_CELLS = 255  # The cells that are counted in a byte, as in batches/counting.glsl.
_SUMS_PER_SEGMENT = 8  # The texels that those bytes take for one group.
_COUNTS_PER_GROUP = _GROUP_SIZE // 4  # The texels that a group's populations take.
_COUNT_ROWS = 256  # The rows of the texture that collects the populations of several samples.
_WORDS_PER_WAIT = 2**23  # How many are stepped between one check for Ctrl+C and the next.
_MAX_GENERATIONS_PER_WAIT = 256


class _Rows(NamedTuple):
    """A render target that is the rows of a surface from `first` on."""

    device: Device
    surface: Surface
    first: int
    size: tuple[int, int]

    def use(self, size: tuple[int, int] | None = None) -> None:
        """Bind these rows for drawing."""
        self.surface.use()
        self.device.calls.viewport(0, self.first, *self.size)


class SlicedGpuStepper(FiniteStepper):
    """The method that steps a group of boards in each texel of a `device`, which it closes."""

    def __init__(self, job: BatchJob, device: Device) -> None:
        super().__init__(job)
        self._device = device
        self._resources = contextlib.ExitStack()
        height, width = job.finite_shape
        words = min(_CHUNK_WORDS, job.memory // _BYTES_PER_WORD)
        wanted_groups = -(-job.board_count // _GROUP_SIZE)
        groups = max(min(words // job.finite_cells, _MAX_CHUNK_GROUPS, wanted_groups), 1)
        self._groups_across = min(groups, device.max_texture_side // width)
        self._groups_down = min(
            -(-groups // self._groups_across), device.max_texture_side // height
        )
        self.chunk_size = self._groups_across * self._groups_down * _GROUP_SIZE
        self._size = self._groups_across * width, self._groups_down * height
        self._board_size = width, height
        try:
            with defer_interrupts(), device:
                self._allocate()
        except BaseException:
            self.close()
            raise

    @staticmethod
    def fits(job: BatchJob, device: Device) -> bool:
        """Return whether one group of a job's boards fits a device's textures and the budget."""
        fits_texture = max(job.finite_shape) + 2 <= device.max_texture_side
        return fits_texture and job.finite_cells * _BYTES_PER_WORD <= job.memory

    def iter_run_finite(
        self, boards: Boards, generations: int, samples: Samples | None
    ) -> Work[Boards | None]:
        job = self.job
        slices = to_slices(boards, job.family.plane_count, _GROUP_SIZE)
        with defer_interrupts(), self._device:
            self._upload(slices)
        per_wait = min(
            _WORDS_PER_WAIT // (self._size[0] * self._size[1]), _MAX_GENERATIONS_PER_WAIT
        )
        per_wait = max(per_wait // job.family.plane_count, 1)
        for first in range(0, generations, per_wait):
            with defer_interrupts(), self._device:
                self._run(range(first, min(first + per_wait, generations)), samples)
            yield None
        if samples:
            return None
        with defer_interrupts(), self._device:
            return from_slices(self._download()[: len(slices)], len(boards))

    def close(self) -> None:
        with self._device:
            self._resources.close()
        self._device.close()

    def _allocate(self) -> None:
        """Make the textures, and upload the position of the cell that each of the border shows."""
        device = self._device
        self._textures = []  # The front one, and then the back one.
        for _ in range(2):
            self._textures.append(LayeredTexture(device, *self._size, self.job.family.plane_count))
            self._resources.callback(self._textures[-1].release)
        self._sources = Surface(device, 2, "i4")
        self._sums = Surface(device, 4, "u4")
        self._output = Surface(device, 4, "u4")
        for surface in (self._sources, self._sums, self._output):
            self._resources.callback(surface.release)
        height, width = self.job.finite_shape
        border, shown = joined_border(self.job.finite_topology, 1)
        sources = np.full(((height + 2) * (width + 2), 2), -1, np.int32)
        sources[border] = np.column_stack(np.divmod(shown, width + 2)[::-1]) - 1
        self._sources.write(sources.reshape(height + 2, width + 2, 2))

    def _upload(self, slices: Slices) -> None:
        """Put some groups in the front texture."""
        groups = np.zeros((self._groups_down * self._groups_across, *slices.shape[1:]), np.uint8)
        groups[: len(slices)] = slices
        grid = groups.reshape(self._groups_down, self._groups_across, *slices.shape[1:])
        layers = np.ascontiguousarray(grid.transpose(4, 0, 2, 1, 3, 5))
        self._textures[0].texture.write(layers, (0, 0, 0, *self._size, len(layers)))

    def _download(self) -> Slices:
        """Read back every group of the front texture."""
        height, width = self.job.finite_shape
        front = self._textures[0]
        self._output.reserve(*self._size)
        layers = []
        for plane in range(front.layer_count):
            shader = self._device.shader("fill.vert", "batches/layer.frag")
            shader.fill(self._output, self._size, cells=front.texture, plane=plane)
            layers.append(self._output.read(*self._size).view(np.uint8))
        grid = np.reshape(
            layers, (len(layers), -1, height, self._groups_across, width, _WORD_BYTES)
        )
        return grid.transpose(1, 3, 2, 4, 0, 5).reshape(-1, height, width, len(layers), _WORD_BYTES)

    def _run(self, steps: range, samples: Samples | None) -> None:
        """Make the job's steps of these numbers, fill in any `samples` among them, and wait."""
        job = self.job
        groups = self.chunk_size // _GROUP_SIZE
        width, rows = list_size(groups * _COUNTS_PER_GROUP)
        unread: list[int] = []  # The samples that are counted and not yet read back.
        for done in steps:
            self._step((job.start + done) % job.family.period)
            if samples and (done + 1) % samples.every == 0:
                self._output.reserve(width, _COUNT_ROWS)
                self._count(_Rows(self._device, self._output, len(unread) * rows, (width, rows)))
                unread.append((done + 1) // samples.every)
            is_due = done == steps[-1] or (len(unread) + 1) * rows > _COUNT_ROWS
            if samples and unread and is_due:
                found = self._output.read(width, len(unread) * rows).reshape(len(unread), -1)
                samples.counts[:, unread] = found[:, : len(samples.counts)].T
                unread = []
        self._device.context.finish()

    def _step(self, phase: int) -> None:
        """Draw the next generation, and make it the front texture."""
        front, back = self._textures
        shader = self._device.shader(
            "fill.vert", "batches/step.frag", **step_defines(self.job.family, phase)
        )
        shader.fill(
            back.group_target(0),
            cells=front.texture,
            sources=self._sources.texture,
            boardSize=self._board_size,
        )
        self._textures.reverse()

    def _count(self, target: _Rows) -> None:
        """Draw the population of every board of the front texture into `target`, as a list."""
        segments = -(-self.job.finite_cells // _SEGMENT_CELLS)
        groups = self.chunk_size // _GROUP_SIZE
        size = list_size(groups * segments * _SUMS_PER_SEGMENT)
        self._sums.reserve(*size)
        planes = live_plane_count(self.job.family)
        self._device.shader("fill.vert", "batches/sums.frag", LIVE_PLANES=planes).fill(
            self._sums,
            size,
            cells=self._textures[0].texture,
            groups=groups,
            segments=segments,
            boardSize=self._board_size,
            groupsAcross=self._groups_across,
        )
        self._device.shader("fill.vert", "batches/populations.frag").fill(
            target, sums=self._sums.texture, groups=groups, segments=segments, firstRow=target.first
        )


@functools.lru_cache(maxsize=16)
def step_defines(family: Family, phase: int) -> dict[str, int | str]:
    """Return the #defines of batches/step.frag for one phase of a rule."""
    circuit = circuits_of(family, lut3=False)[phase]
    statements = [
        f"if (parity == ivec2({x}, {y})) {{ {_glsl_for_cell(circuit, x, y)} }}"
        for y in range(family.alignment)
        for x in range(family.alignment)
    ]
    return {
        "PLANES": family.plane_count,
        "ALIGNMENT": family.alignment,
        "RULE": " ".join(statements),
    }


def _glsl_for_cell(circuit: Circuit, cell_x: int, cell_y: int) -> str:
    """Return GLSL statements that step a cell whose coordinates have these parities."""
    statements: list[str] = []

    def define(expression: str) -> str:
        statements.append(f"uvec4 g{len(statements)} = {expression};")
        return f"g{len(statements) - 1}"

    def combine(gate: Gate, operands: list[str]) -> str:
        return define(f"~{operands[0]}" if gate.kind == "~" else gate.kind.join(operands))

    emitter = SlicedCircuit(
        circuit,
        lambda plane, x, y: define(f"fetch({x - cell_x}, {y - cell_y}, {plane})"),
        lambda is_set: "~uvec4(0u)" if is_set else "uvec4(0u)",
        combine,
    )
    words = emitter.emit_cell(cell_x, cell_y)
    return " ".join(
        [*statements, *(f"next[{plane}] = {word};" for plane, word in enumerate(words))]
    )
