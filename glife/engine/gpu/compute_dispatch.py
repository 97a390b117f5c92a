"""Issue the GL calls that step cells with compute shaders. `ComputeStepper` decides which.

- A *tile* is 128 x 128 cells, stored in one *slot* of two textures. A *job* is 2 x 2 tiles, the
  unit of work. A job is *awake* if a change could reach it.
- A *pass* is one dispatch, which steps the awake jobs from the *front* texture into the back one. A
  pass that is too slow for its deadline runs in *slices*, each a range of its jobs.
- A *batch* is several passes that the GPU schedules itself (in plan.comp), and then one read-back.
- A *dense run* is a series of passes that step every job, awake or not, to save the scheduling.
- The *margin* is the empty tiles kept round the pattern for it to grow into.
- A *halo tile* is a copy of a tile at a joined edge, plus the cells from across the join.
- A tile's *key* is its row + column * 1j.
- A *shape* is a layout of the step shader's work group, such as its rows for each invocation.
"""

from typing import NamedTuple

from glife.core import Topology
from glife.core.grid import Keys
from glife.engine.gpu import compute_margin
from glife.engine.gpu.codegen import MultiStateProgram, RuleProgram, TreeTexture
from glife.engine.gpu.compute_store import DISPATCH_OFFSET, BatchReport, ComputeStore, GpuTileTables
from glife.engine.gpu.counting import ComputeCounter
from glife.engine.gpu.edges import ComputeHalos, halo_tiles_for
from glife.engine.gpu.kernels import KernelConfig, multi_state_defines, two_state_defines
from glife.engine.gpu.store import GROWING_PATTERN
from glife.gl import Device, LayeredTexture, compute
from glife.gl.compute import ComputeShader

MAX_GLSL_INT = 2**31 - 1  # The largest GLSL int. As a limit on jobs or passes, it means no limit.

_CELLS_TEXTURE_UNIT = 0  # The texture unit of the front texture.
_TREE_TEXTURE_UNIT = 1  # The texture unit of a multi-state rule's decision tree.


class ComputePassConfig(NamedTuple):
    """What every pass of a batch has in common."""

    program: RuleProgram  # The compiled rule.
    topology: Topology
    shape: KernelConfig
    first_generation: int  # The generation that the batch starts from.
    length: int  # The generations in each pass.
    counter: ComputeCounter | None = None  # Where the populations go, if they are counted.


class BatchLimits(NamedTuple):
    """The limits within which plan.comp plans a batch. The defaults allow no pass."""

    max_passes: int = 0
    max_jobs: int = 0  # The most jobs to step, summed over all the passes.
    dense_fraction: float = 1.0  # The fraction of the jobs that must be awake for a dense run.
    max_dense_run_passes: int = 1
    # Whether the margin has just been widened. If it has not, the batch may end at once and ask
    # for a wider margin instead.
    margin_is_new: bool = True


class ComputeDispatcher:
    """Queues the compute shaders that make up a batch, and reads back the batch's report."""

    def __init__(self, device: Device, store: ComputeStore) -> None:
        self._device = device
        self._store = store
        self._halos = ComputeHalos(device)
        self._tree_texture = TreeTexture(device)
        self._linked_for: tuple[object, ...] = ()  # The table, its layout and the board.
        # Whether the board was finite, and none of its tiles missing, at the last `link_jobs`.
        self.has_every_tile = False

    def link_jobs(self, topology: Topology) -> None:
        """Have the GPU group the tiles into jobs and find their neighbours, before a batch.

        This does nothing unless the board has changed, or tiles have come or gone.
        """
        store = self._store
        if self._linked_for == (store.table, store.table.layout_revision, topology):
            return
        self._linked_for = ()
        halo_keys = self._reserve_halo_tiles(topology)
        table = store.table
        tile_count = len(table.slots)
        self._halos.plan(table, topology, halo_keys)
        with store.bound_tables() as tables:
            tables.write_entries(halo_keys, table.halo_slots[: len(halo_keys)], tile_count)
            tables.clear_flags()
            uniforms = {"tileCount": tile_count, "haloTileCount": len(halo_keys)}
            board = _board_uniforms(topology)
            shader = self._device.compute_shader
            shader("group").run_for_each(tile_count + len(halo_keys), **uniforms, **board)
            shader("number").run(1, lastSlot=table.slot_count - 1)
            shader("link").run_for_each(tile_count, **uniforms, **board)
        self.has_every_tile = compute_margin.has_every_tile(table, topology)
        self._linked_for = table, table.layout_revision, topology

    def run_batch(
        self, config: ComputePassConfig, limits: BatchLimits, *, wake_all: bool
    ) -> BatchReport:
        """Run as many passes as the limits and the margin allow, and wait for the report.

        `wake_all` also wakes the jobs that the last pass left unchanged.
        """
        store = self._store
        with store.bound_tables() as tables:
            tables.begin_batch()
            wake = self._device.compute_shader("wake")
            wake.run_for_each(len(store.table.slots), wakeAll=wake_all)
            plan = self._plan_shader(config, limits)
            step = self._step_shader(config, (0, MAX_GLSL_INT))
            front, back = store.pool.front, store.pool.back
            for pass_number in range(limits.max_passes):
                self._plan_pass(plan, pass_number, front)
                front.texture.use(_CELLS_TEXTURE_UNIT)
                self._bind_tree(config)
                back.texture.bind_to_image(0, read=False)
                step.run_indirect(tables.batch.buffer, DISPATCH_OFFSET, passNumber=pass_number)
                front, back = back, front
            self._plan_pass(plan, limits.max_passes, front)  # This only counts the awake jobs.
            return self._end_batch(tables, config.topology)

    def run_slice(self, config: ComputePassConfig, job_range: tuple[int, int]) -> None:
        """Step the awake jobs from index `job_range[0]` up to `job_range[1]`, as one slice.

        The last batch must have listed the awake jobs, and then found them too many to step.
        """
        pool = self._store.pool
        start, stop = job_range
        with self._store.bound_tables():
            step = self._step_shader(config, job_range)
            pool.back.texture.bind_to_image(0, read=False)
            self._bind_tree(config)
            groups = -(-(stop - start) // config.shape.jobs_per_group)
            step.run(groups, front=pool.front.texture, passNumber=0)
            self._device.context.finish()

    def finish_sliced_pass(self, config: ComputePassConfig, limits: BatchLimits) -> BatchReport:
        """End a pass whose slices have all run, and report on it as a batch of one pass."""
        with self._store.bound_tables() as tables:
            tables.reopen_batch(passes=1)
            plan = self._plan_shader(config, limits._replace(max_passes=1))
            self._plan_pass(plan, 1, self._store.pool.back)
            return self._end_batch(tables, config.topology)

    def abandon_sliced_pass(self, topology: Topology) -> None:
        """Abandon a partly run pass. The tiles that it wrote stay awake, to be stepped again."""
        with self._store.bound_tables() as tables:
            tables.reopen_batch(passes=0)
            self._end_batch(tables, topology, abandoned=True)

    def compile(self, config: ComputePassConfig, other_shape: KernelConfig) -> None:
        """Compile a batch's shaders, with the step shader in `config.shape` and in `other_shape`.

        Drivers finish compiling at the first dispatch, so this runs the shaders on no jobs.
        """
        self.run_batch(config, BatchLimits(), wake_all=False)
        for shape in (other_shape, config.shape):
            self.run_slice(config._replace(shape=shape), (1, 1))

    def release(self) -> None:
        """Free the dispatcher's own textures."""
        self._halos.release()
        self._tree_texture.release()

    def _reserve_halo_tiles(self, topology: Topology) -> Keys:
        """Reserve slots for the halo tiles that the board needs, and return their keys."""
        store = self._store
        while True:  # Reserving slots frees tiles, and so may change which halo tiles are needed.
            halo_keys = halo_tiles_for(store.table.sorted_keys, topology)
            lacking_slots = len(halo_keys) - len(store.table.halo_slots)
            if lacking_slots <= 0:
                return halo_keys
            tiles_moved = store.reserve_slots(lacking_slots, GROWING_PATTERN)
            if not tiles_moved:
                store.table.add_halo_slots(lacking_slots)
                return halo_keys

    def _plan_pass(
        self, plan_shader: ComputeShader, pass_number: int, front: LayeredTexture
    ) -> None:
        """Rebuild the halo tiles, and schedule the batch's pass number `pass_number`."""
        self._halos.before_pass(pass_number, front)
        plan_shader.run(1, passNumber=pass_number)

    def _bind_tree(self, config: ComputePassConfig) -> None:
        """Bind the texture of the rule's decision tree, if the step shader uses one."""
        if isinstance(config.program, MultiStateProgram):
            texture = self._tree_texture.load(config.program.tree_entries)
            if texture:
                texture.use(_TREE_TEXTURE_UNIT)

    def _end_batch(
        self, tables: GpuTileTables, topology: Topology, *, abandoned: bool = False
    ) -> BatchReport:
        """Update each tile's statistics, read the report, and make the newest texture the front.

        `abandoned` says that a sliced pass was left partly run.
        """
        store = self._store
        tile_count = len(store.table.slots)
        self._device.compute_shader("batch_stats", PLANES=store.pool.planes).run_for_each(
            tile_count,
            tileCount=tile_count,
            afterEven=store.pool.front.texture,
            afterOdd=store.pool.back.texture,
            revision=(store.revision + 1) % 2**32,
            abandoned=abandoned,
        )
        self._device.compute_shader("report", MARGIN=compute_margin.MARGIN_TILES).run_for_each(
            tile_count,
            tileCount=tile_count,
            joined=topology.kind != "plane",
            **_board_uniforms(topology),
        )
        report = tables.read_report()
        if report.passes % 2:
            store.pool.swap()
        store.record_batch(report)
        return report

    def _plan_shader(self, config: ComputePassConfig, limits: BatchLimits) -> ComputeShader:
        """Return plan.comp, with its uniforms set for this batch."""
        shader = self._device.compute_shader("plan")
        shader.bind(
            maxPasses=limits.max_passes,
            maxJobs=limits.max_jobs,
            denseFraction=limits.dense_fraction,
            maxDenseRunPasses=limits.max_dense_run_passes,
            marginIsNew=limits.margin_is_new,
            jobsPerGroup=config.shape.jobs_per_group,
            groupsPerRow=compute.GROUPS_PER_ROW,
        )
        return shader

    def _step_shader(self, config: ComputePassConfig, job_range: tuple[int, int]) -> ComputeShader:
        """Return the rule's step shader, with its uniforms set to step this range of the jobs."""
        program = config.program
        counting = int(config.counter is not None)
        if config.counter:
            config.counter.bind()
        if isinstance(program, MultiStateProgram):
            defines = multi_state_defines(config.shape, program, config.topology)
            shader = self._device.compute_shader("states", COUNTING=counting, **defines)
            shader.bind(tree=_TREE_TEXTURE_UNIT)
        else:
            defines = two_state_defines(config.shape, program, config.topology)
            shader = self._device.compute_shader("step", COUNTING=counting, **defines)
        first_phase = config.first_generation % 2
        shader.bind(generations=config.length, firstPhase=first_phase, slice=job_range)
        return shader


def _board_uniforms(topology: Topology) -> dict[str, tuple[int, ...]]:
    """Return the uniforms that give the board's edges, and which of its axes are bounded."""
    board = topology.rect
    left, right = (board.x, board.right) if topology.width else (0, 0)
    top, bottom = (board.y, board.bottom) if topology.height else (0, 0)
    return {
        "boardCells": (left, top, right, bottom),
        "bounded": (int(topology.width > 0), int(topology.height > 0)),
    }
