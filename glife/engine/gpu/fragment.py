"""Step cells with a fragment shader, the *fragment kernel*, choosing how much to draw at a time.

- A *tile* is 128 x 128 cells, drawn as one point. A *store* keeps each tile in one *slot* of two
  textures, and has a *table* of each tile's *stats*: its population, bounds and latest changes.
- A *pass* is one draw from the front texture into the back one. It advances the *awake* tiles,
  which are those that may change, by its *length*: up to 8 generations.
- A *batch* is some passes of one length, and then one read-back of the stats.
- A *halo tile* is a copy of a tile at a joined edge, plus the cells from across the join.
- A rule that alternates between even and odd generations has two *phases*. Other rules have one.

A pass that takes longer than the caller can wait runs in *slices*, some tiles in each call. The
front texture and the table do not change until the last slice, so such a pass can be abandoned.

Given a *log*, the kernel also counts the population of each generation, as `counting` explains.
"""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Rule, Topology
from glife.core.grid import Ints
from glife.core.rule import has_history
from glife.engine.gpu.activity import AwakeTiles, obeys_speed_limit, wake_tiles
from glife.engine.gpu.codegen import MultiStateProgram, RuleProgram, TreeTexture
from glife.engine.gpu.counting import FRAGMENT_COUNTING_DEFINES, FragmentCounter
from glife.engine.gpu.edges import FragmentHalos, boxes_of_squares
from glife.engine.gpu.kernels import KernelConfig
from glife.engine.gpu.mask_search import compile_rule_for
from glife.engine.gpu.pool import LAYERS_PER_PLANE
from glife.engine.gpu.store import GROWING_PATTERN, TileStore
from glife.engine.gpu.table import EMPTY_BOX_LEFT, TILE, TILE_STATS
from glife.engine.joins import safe_pass_length
from glife.engine.population_log import PopulationLog
from glife.gl import Device, Shader

# The most generations in a batch. A long batch wakes tiles needlessly, which is the main cost on a
# software renderer. A short batch stalls for read-backs more often, the main cost on a GPU.
_SOFTWARE_BATCH_GENERATIONS = 48
_GPU_BATCH_GENERATIONS = TILE
# The fewest tiles for which passes of middle lengths (2 and 4 generations) are used, besides the
# longest and 1. With fewer tiles, compiling their shaders costs more time than it saves.
_MIN_TILES_FOR_MIDDLE_PASSES = 2048
# The fewest tiles for which a software renderer unrolls a multi-state shader's loop over
# generations. On a GPU the loop costs little, so it is never unrolled.
_MIN_TILES_TO_UNROLL = 256
_BATCHES_PER_GARBAGE_COLLECTION = 8  # Garbage collection frees the slots of empty tiles.
# The fewest tiles in a slice or a timing. With fewer, the draw call's overhead would dominate.
_MIN_SLICE_TILES = 256
# The time assumed for a tile's pass until one is measured. It is about a software renderer's.
_INITIAL_SECONDS_PER_TILE = 8e-6

# The values of EDGES in step.frag.
_NO_EDGES = 0
_DEAD_EDGES = 1
_JOINED_EDGES = 2

# The integers in one tile's vertex. On the infinite plane they are the tile's slot and the slots of
# the 3 x 3 tiles round it. A bounded board adds the positions of its four edges.
_UNBOUNDED_VERTEX_INTEGERS = 10
_BOUNDED_VERTEX_INTEGERS = 14


class _FragmentPassConfig(NamedTuple):
    """What every pass of a batch has in common."""

    program: RuleProgram  # The compiled rule.
    topology: Topology
    phase: int  # The rule's phase at the start of the pass.
    length: int  # In generations.
    counter: FragmentCounter | None  # Where the populations go, if they are counted.


class _SlicedFragmentPass(NamedTuple):
    """A pass that is being run in slices."""

    length: int  # In generations.
    slices: Iterator[None]  # Each call of `next` on this runs one slice.
    awake: AwakeTiles


class _TileTimer:
    """The time that a pass takes for each tile, as last measured, for keeping to a deadline."""

    def __init__(self) -> None:
        self._seconds_per_tile: dict[int, float] = {}  # By the length of the pass.

    def affordable_tiles(self, seconds: float, pass_length: int) -> int:
        """Return how many tiles can be stepped in `seconds`, but at least `_MIN_SLICE_TILES`."""
        seconds_per_tile = self._seconds_per_tile.get(pass_length, _INITIAL_SECONDS_PER_TILE)
        return max(_MIN_SLICE_TILES, int(seconds / seconds_per_tile))

    def record(self, pass_length: int, tiles: int, started: float) -> None:
        """Note that this many tiles have been drawn since `perf_counter` gave `started`."""
        if tiles >= _MIN_SLICE_TILES:
            self._seconds_per_tile[pass_length] = max(time.perf_counter() - started, 1e-6) / tiles


class _FragmentDispatcher:
    """Issues the fragment kernel's GL calls. `FragmentStepper` decides which to issue.

    On a board with joined edges, `halos.plan` must have been called for the tiles to be drawn.
    """

    def __init__(
        self, device: Device, store: TileStore, halos: FragmentHalos, timer: _TileTimer
    ) -> None:
        self._device = device
        self._store = store
        self._halos = halos
        self._timer = timer
        self._tree_texture = TreeTexture(device)

    def vertices(self, slots: Ints, topology: Topology) -> NDArray[np.int32]:
        """Return a vertex of step.vert for each of these tiles."""
        table = self._store.table
        integers = _BOUNDED_VERTEX_INTEGERS if topology.bounded else _UNBOUNDED_VERTEX_INTEGERS
        vertices = np.empty((len(slots), integers), np.int32)
        vertices[:, 0] = slots
        joined = topology.kind != "plane"
        neighbours = self._halos.neighbours if joined else table.neighbours[slots]
        vertices[:, 1:_UNBOUNDED_VERTEX_INTEGERS] = neighbours
        if topology.bounded:
            board = topology.rect
            corners = boxes_of_squares(table.keys[slots], TILE)[[0, 1, 0, 1]].T
            edges = np.array([board.x, board.y, board.right, board.bottom]) - corners
            vertices[:, _UNBOUNDED_VERTEX_INTEGERS:] = edges.clip(-TILE, 2 * TILE)
        return vertices

    def run_batch(
        self, config: _FragmentPassConfig, awake: AwakeTiles, vertices: NDArray[np.int32]
    ) -> None:
        """Run all the passes of a batch, and read back the stats of the tiles that they drew."""
        pool = self._store.pool
        shader = self._step_shader(config)
        started = time.perf_counter()  # Compiling says nothing of how long a tile takes.
        shader.load_vertices(vertices)
        drawn = 0
        for count in awake.count_by_pass:
            self._build_halo_tiles(config)
            self._draw(shader, config, count, drawn)
            drawn += count
            pool.swap()
        self._store.record_step(
            awake.slots, pool.reduce_tile_stats(awake.slots, pool.front, pool.back)
        )
        self._timer.record(config.length, drawn, started)

    def iter_slices(
        self,
        config: _FragmentPassConfig,
        slots: Ints,
        vertices: NDArray[np.int32],
        next_slice_size: Callable[[], int],
    ) -> Iterator[None]:
        """Run one pass over these tiles, yielding after each slice of `next_slice_size()` tiles."""
        pool = self._store.pool
        self._store.table.unsynced[slots] = True
        self._build_halo_tiles(config)
        stats = np.empty(len(slots), TILE_STATS)
        start = 0
        while start < len(slots):
            part = slice(start, start + next_slice_size())
            shader = self._step_shader(config)
            started = time.perf_counter()
            shader.load_vertices(vertices[part])
            self._draw(shader, config, drawn=start)
            stats[part] = pool.reduce_tile_stats(slots[part], pool.back, pool.front)
            self._timer.record(config.length, len(slots[part]), started)
            start = part.stop
            yield
        pool.swap()
        self._store.record_step(slots, stats)

    def compile(self, config: _FragmentPassConfig) -> None:
        """Compile a pass's shader, and draw an empty tile to make the driver finish compiling."""
        shader = self._step_shader(config)
        shader.load_vertices(np.zeros((1, _BOUNDED_VERTEX_INTEGERS), np.int32))
        self._draw(shader, config)
        self._device.context.finish()

    def release(self) -> None:
        """Free the dispatcher's own texture."""
        self._tree_texture.release()

    def _draw(
        self, shader: Shader, config: _FragmentPassConfig, count: int | None = None, drawn: int = 0
    ) -> None:
        """Step the first `count` of the shader's loaded tiles, or all, into the back texture.

        Their counts, if any, follow those of the `drawn` tiles that the batch has stepped so far.
        """
        pool = self._store.pool
        program = config.program
        uniforms = {"pool": pool.front.texture, "tilesDrawn": drawn}
        with config.counter.bound() if config.counter else contextlib.nullcontext():
            if not isinstance(program, MultiStateProgram):
                shader.draw_points(pool.back.group_target(0), count, **uniforms)
                return
            for first_layer in range(0, LAYERS_PER_PLANE, program.bands):
                shader.draw_points(
                    pool.back.target(program.segment_layers(first_layer)),
                    count,
                    **uniforms,
                    tree=self._tree_texture.load(program.tree_entries),
                    firstLayer=first_layer,
                    generations=config.length,
                    startsOdd=bool(config.phase),
                )

    def _build_halo_tiles(self, config: _FragmentPassConfig) -> None:
        """Fill the planned halo tiles from the front texture, if the board has joined edges."""
        if config.topology.kind != "plane":
            self._halos.build(self._store.pool)

    def _step_shader(self, config: _FragmentPassConfig) -> Shader:
        """Return the shader that steps tiles through one such pass."""
        program, topology, phase, length, counter = config
        counting = FRAGMENT_COUNTING_DEFINES if counter else {}
        if isinstance(program, MultiStateProgram):
            unroll = (
                self._device.is_software and len(self._store.table.slots) >= _MIN_TILES_TO_UNROLL
            )
            defines = program.defines(length, topology, unroll=unroll)
            defines["EDGES"] = int(topology.bounded)
            return self._device.shader("step.vert", "states/step.frag", **defines, **counting)
        if topology.kind != "plane":
            edges = _JOINED_EDGES
        else:
            edges = _DEAD_EDGES if topology.bounded else _NO_EDGES
        return self._device.shader(
            "step.vert",
            "step.frag",
            GENERATIONS=length,
            EDGES=edges,
            **counting,
            **program.defines(topology, phase),
        )


class FragmentStepper:
    """Steps a store's cells with the fragment kernel. ComputeStepper has the same methods."""

    def __init__(self, device: Device, store: TileStore) -> None:
        self._device = device
        self._store = store
        self._halos = FragmentHalos(device)
        self._timer = _TileTimer()
        self._dispatcher = _FragmentDispatcher(device, store, self._halos, self._timer)
        self._batch_count = 0
        self._seconds_allowed = 0.0  # By the latest call of `advance`, for sizing the next slice.
        self._sliced_pass: _SlicedFragmentPass | None = None
        self._counter = FragmentCounter(device, store)

    def set_log(self, log: PopulationLog | None) -> None:
        """Say where the next passes record their populations, or with None that they do not."""
        if log is not self._counter.log:
            self.drop_unfinished_pass()
            self._counter.log = log

    def configure(self, rule: Rule, topology: Topology, kernel: KernelConfig) -> None:
        """Set the rule and the board. Unlike the compute kernel, this `kernel` has no settings."""
        self.drop_unfinished_pass()
        self._program = compile_rule_for(self._device, kernel, rule)
        self._topology = topology
        self._counter.counts_odd_states = has_history(rule)
        self._last_length_and_phase: tuple[int, int] | None = None
        self._joined = topology.kind != "plane"
        self._speed_limited = obeys_speed_limit(rule) and not self._joined
        self._max_pass_length = safe_pass_length(rule, topology, self._program.pass_length)
        limits = [
            _SOFTWARE_BATCH_GENERATIONS if self._device.is_software else _GPU_BATCH_GENERATIONS
        ]
        if self._joined:  # Nothing may reach past the one ring of images round the board.
            limits += [side for side in (topology.width, topology.height) if side]
        self._max_batch_generations = min(limits)

    def after_load(self) -> None:
        """Do nothing, because the fragment kernel needs no preparation after cells are loaded."""

    def drop_unfinished_pass(self) -> None:
        """Abandon any pass that is being run in slices."""
        self._sliced_pass = None

    def precompile(self, generation: int, generations: int) -> None:
        """Compile the shaders that stepping by `generations` from `generation` will need."""
        phases = len(self._program.bodies)
        if self._counter.log:
            self.drop_unfinished_pass()
            self._counter.reserve(1)
        if self._max_pass_length == 1 and generations:
            for phase in range(phases):
                self._dispatcher.compile(self._pass_config(phase, 1))
            return
        while generations:
            phase = generation % phases
            length = self._choose_pass_length(phase, generations)
            self._dispatcher.compile(self._pass_config(phase, length))
            changes_phase = length == 1 and phases > 1
            covered = 1 if changes_phase else generations - generations % length
            generation += covered
            generations -= covered

    def advance(self, generation: int, max_generations: int, seconds: float) -> int:
        """Run one batch or slice, of about `seconds` at most. Return the generations finished.

        The cells are now at `generation`, and advance by no more than `max_generations`.
        """
        self._seconds_allowed = seconds
        if self._sliced_pass and self._sliced_pass.length <= max_generations:
            return self._run_next_slice(self._sliced_pass, generation)
        self.drop_unfinished_pass()
        self._batch_count += 1
        if self._batch_count % _BATCHES_PER_GARBAGE_COLLECTION == 0:
            self._store.collect_garbage()

        phase = generation % len(self._program.bodies)
        length = self._choose_pass_length(phase, max_generations)
        table = self._store.table
        config = self._pass_config(phase, length)
        counter = config.counter
        if self._last_length_and_phase != (length, phase) or (counter and not counter.is_current):
            table.mark_live_cells_dirty()
            self._last_length_and_phase = length, phase
            if counter:
                counter.restart(length)
        is_busy = (table.dirty_box[:, 0] != EMPTY_BOX_LEFT) | table.unsynced
        busy_tiles = int(np.count_nonzero(is_busy))
        changes_phase = length == 1 and len(self._program.bodies) > 1
        # The counter keeps some unchanging tiles unsynced, only so that they are not freed.
        is_asleep = not (len(table.dirty_slots()) if counter else busy_tiles)
        if is_asleep and not (changes_phase and table.population.any()):
            idle = max_generations - max_generations % length  # Everything sleeps, for ever.
            self._counter.record_sleep(generation, idle)
            return idle

        affordable_passes = self._timer.affordable_tiles(seconds, length) // max(busy_tiles, 1)
        wanted_passes = min(max_generations, self._max_batch_generations) // length
        passes = 1 if changes_phase else max(1, min(affordable_passes, wanted_passes))
        awake = self._wake_tiles(length, passes)
        if counter:
            if not counter.is_current:  # Making room for more tiles has moved the others.
                return 0
            counter.reserve(sum(awake.count_by_pass))
        vertices = self._dispatcher.vertices(awake.slots, self._topology)
        if not affordable_passes:

            def next_slice_size() -> int:
                return self._timer.affordable_tiles(self._seconds_allowed, length)

            slices = self._dispatcher.iter_slices(config, awake.slots, vertices, next_slice_size)
            self._sliced_pass = _SlicedFragmentPass(length, slices, awake)
            return 0
        self._dispatcher.run_batch(config, awake, vertices)
        self._counter.record_batch(generation, awake)
        return length * passes

    def release(self) -> None:
        """Free the stepper's GL objects, but not the store's."""
        self._halos.release()
        self._dispatcher.release()
        self._counter.release()

    def _choose_pass_length(self, phase: int, max_generations: int) -> int:
        """Return the longest available pass length that is at most `max_generations`.

        A shorter pass is little faster, because texture fetches take half of the time. `phase` is
        the rule's phase now. Longer passes from phase 1 need shaders of their own, so they are used
        only for an even step of a large grid.
        """
        is_large = len(self._store.table.slots) >= _MIN_TILES_FOR_MIDDLE_PASSES
        if phase and (max_generations % 2 or not is_large):
            return 1
        if is_large:
            largest_power_of_two = 1 << (max_generations.bit_length() - 1)
            return min(self._max_pass_length, largest_power_of_two)
        return self._max_pass_length if max_generations >= self._max_pass_length else 1

    def _pass_config(self, phase: int, length: int) -> _FragmentPassConfig:
        """Return the config of a pass of `length` generations that starts in this phase."""
        counter = self._counter if self._counter.log else None
        return _FragmentPassConfig(self._program, self._topology, phase, length, counter)

    def _wake_tiles(self, pass_length: int, passes: int) -> AwakeTiles:
        """Return the tiles that a batch must step, and work out which halo tiles they need."""
        store = self._store

        def wake() -> AwakeTiles:
            return wake_tiles(
                store, self._topology, pass_length, passes, speed_limited=self._speed_limited
            )

        awake = wake()
        while self._joined:
            lacking_slots = self._halos.plan(store.table, self._topology, awake.slots)
            if not lacking_slots:
                break
            # This keeps new, empty tiles from being freed.
            store.table.unsynced[awake.slots] = True
            tiles_moved = store.reserve_slots(lacking_slots, GROWING_PATTERN)
            if tiles_moved:
                awake = wake()
            else:
                store.table.add_halo_slots(lacking_slots)
        return awake

    def _run_next_slice(self, sliced_pass: _SlicedFragmentPass, generation: int) -> int:
        """Run a slice and return 0, or finish the pass from `generation` and return its length."""
        self._sliced_pass = None  # If the slice raises an error, the pass stays dropped.
        try:
            next(sliced_pass.slices)
        except StopIteration:
            self._counter.record_batch(generation, sliced_pass.awake)
            return sliced_pass.length
        self._sliced_pass = sliced_pass
        return 0
