"""Implement the Engine protocol on the GPU.

- A *tile* is 128 x 128 cells. The *store* holds the tiles in textures, with one bit *plane* for
  each bit of a cell's state.
- A *kernel* is a shader that steps the cells, either a fragment shader or a compute shader, or
  the series of shaders for long-range rules. Each has its own kind of store, and a *stepper* that
  runs it. A *pass* is one run of a kernel.
- The *narrowed rule* is the cheapest rule that acts the same on the states that are in use. The
  shaders and the planes are set up for the narrowed rule.
"""

import time
from dataclasses import replace
from typing import NamedTuple

from glife.core import (
    LIFE,
    Cells,
    ExpandedCells,
    Footprint,
    Rect,
    Rule,
    Snapshot,
    Topology,
    expand,
    family_of,
    xor_states,
)
from glife.core.blocks import BLOCK_BYTES
from glife.core.grid import Keys
from glife.core.placement import require_runnable, require_states
from glife.core.rule import has_history, narrow_rule
from glife.core.rules.long_range import LongRangeFamily
from glife.engine.densities import DelegatingDensities, Densities
from glife.engine.gpu.compute_stepper import ComputeStepper, PassCounts
from glife.engine.gpu.compute_store import ComputeStore
from glife.engine.gpu.counting import can_count_on
from glife.engine.gpu.densities import ComputeDensities, TileDensities
from glife.engine.gpu.fragment import FragmentStepper
from glife.engine.gpu.kernel_choice import KernelChooser
from glife.engine.gpu.kernels import LONG_RANGE, KernelConfig
from glife.engine.gpu.long_range_dispatch import max_portion_rows, scratch_allowance
from glife.engine.gpu.long_range_program import compile_long_range
from glife.engine.gpu.long_range_stepper import LongRangeStepper
from glife.engine.gpu.mask_search import compile_rule_for
from glife.engine.gpu.pool import MAX_STAGED_BLOCKS
from glife.engine.gpu.store import TileCapacity, TileStore
from glife.engine.population_log import PopulationLog
from glife.engine.protocol import Engine, EngineInfo
from glife.gl import Device
from glife.system import CapacityError, Work, defer_interrupts, run_to_end


class TileCounts(NamedTuple):
    """How many tiles an engine has, and how many it could have."""

    in_use: int  # The tiles that are stored now, including the copies that joined edges need.
    allocated: int  # The tiles that the present textures can hold.
    capacity: int  # The most tiles that the memory budget and the device allow.


class GpuEngine(Engine):
    """The engine that keeps its cells in tiles on a GL device, and steps them with a shader.

    `memory` is the budget in bytes, or None for the device's default. If `shared`, `close` leaves
    the device open. If `kernel` is given, it runs every rule of range 1, and no kernel is tested.
    Otherwise each rule and board gets the fastest kernel that gives the right cells on a test soup.
    """

    def __init__(
        self,
        device: Device,
        memory: int | None = None,
        *,
        shared: bool = False,
        kernel: KernelConfig | None = None,
    ) -> None:
        self.device = device
        self._budget = memory or device.default_budget
        self._shared = shared
        self._fixed_kernel = kernel
        self.kernel = self._choose_kernel(LIFE, Topology())
        with device:
            self._store, self._stepper = self._create_store_and_stepper(self.kernel)
        self._two_state_capacity = self._store.capacity
        self.generation = 0
        # The pool and the shaders are for this rule, which is `rule` narrowed to the states that
        # the cells can reach. An edit that brings in other states widens it.
        self._narrowed_rule = LIFE
        self.configure(LIFE, Topology())

    @staticmethod
    def kernel_chooser(device: Device) -> KernelChooser:
        """Return the device's kernel chooser, which tests each kernel in a new GpuEngine."""
        return KernelChooser(device, lambda kernel: GpuEngine(device, shared=True, kernel=kernel))

    @property
    def pass_counts(self) -> PassCounts:
        """The counts of the compute kernel's passes, or zeros if another kernel is in use."""
        stepper = self._stepper
        return stepper.pass_counts if isinstance(stepper, ComputeStepper) else PassCounts()

    @property
    def tile_counts(self) -> TileCounts:
        """How many tiles the engine has, and how many it could have."""
        table = self._store.table
        return TileCounts(table.used_slots - 1, table.slot_count, self._store.capacity.max_tiles)

    @property
    def info(self) -> EngineInfo:
        return EngineInfo("gpu", self.device.name, self._budget, self._check_capacity)

    @property
    def nbytes(self) -> int:
        return self._store.table.used_slots * self._store.capacity.tile_bytes

    @property
    def population(self) -> int:
        totals = self._store.totals()
        return totals.odd_state_population if has_history(self.rule) else totals.population

    @property
    def nonempty_cell_count(self) -> int:
        """The number of cells whose state is not 0."""
        return self._store.totals().population

    @property
    def bounds(self) -> Rect | None:
        return self._store.totals().bounds

    def digest(self) -> int:
        """Return a hash of the cells and their positions."""
        return self._store.table_with_stats().digest()

    def densities(self) -> Densities:
        """Return the object that counts the cells in view for the renderer."""
        return DelegatingDensities(lambda: self._store, self._create_densities)

    def iter_save(self, region: Rect | None = None) -> Work[Snapshot]:
        """Take a snapshot of `region`, or of all the cells, yielding the fraction done."""
        cells = yield from self._store.iter_read(region)
        return Snapshot(cells, self.rule, self.topology, self.generation)

    def snapshot_fits(self, max_bytes: int) -> bool:
        if (
            self.nonempty_cell_count // 8 > max_bytes
        ):  # This needs no read-back of the tiles' stats.
            return False
        block_bytes = BLOCK_BYTES * self._store.pool.planes
        return self._store.max_occupied_blocks() * block_bytes <= max_bytes

    def iter_restore(self, snapshot: Snapshot) -> Work[None]:
        """Replace the cells, rule, board and generation, yielding the fraction done."""
        require_runnable(snapshot)
        yield from self._iter_load(snapshot, narrow_rule(snapshot.rule, snapshot.cells.max_state))

    def configure(self, rule: Rule, topology: Topology) -> None:
        family_of(rule).require_board(topology)
        self._change_rule(rule, narrow_rule(rule, self._narrowed_rule.states - 1), topology)

    def precompile(
        self, generations: int, *, wait: bool = True, log: PopulationLog | None = None
    ) -> None:
        """Compile the shaders for a step of `generations`. This always waits, whatever `wait`."""
        with defer_interrupts(), self.device:
            if not self._count_in_passes(log) and log:
                generations = min(generations, log.every)
            self._stepper.precompile(self.generation, generations)

    def advance(self, generations: int, seconds: float) -> int:
        """Work towards `generations` more for about `seconds`, and return how many were done."""
        with defer_interrupts(), self.device:
            self._count_in_passes(None)
            return self._run_batches(generations, seconds)

    def advance_counting(self, generations: int, seconds: float, log: PopulationLog) -> int:
        with defer_interrupts(), self.device:
            if self._count_in_passes(log):
                return self._run_batches(generations, seconds)
            return super().advance_counting(generations, seconds, log)

    def read(self, where: Rect | Keys | None = None) -> ExpandedCells:
        """Return the cells in a rectangle, in the 64 x 64 blocks with these keys, or all cells."""
        if where is None or isinstance(where, Rect):
            return run_to_end(self._store.iter_read(where))
        with self.device:
            return self._store.read_blocks(where)

    def flip(self, cells: Cells) -> None:
        """XOR the states of `cells` into the engine's cells."""
        if cells:
            flips = self._expand_within_capacity(cells, self._narrowed_rule)
            self._widen_rule_for(flips)
            with defer_interrupts(), self.device:
                self._stepper.drop_unfinished_pass()
                self._store.flip(flips)

    def close(self) -> None:
        with self.device:
            self._stepper.release()
            self._store.release()
        if not self._shared:
            self.device.close()

    def _count_in_passes(self, log: PopulationLog | None) -> bool:
        """Have the kernel count into `log` as it steps, if it can, and return whether it will."""
        stepper = self._stepper
        if isinstance(stepper, LongRangeStepper):
            return False
        is_counting = log is not None and log.is_dense and can_count_on(self.device)
        stepper.set_log(log if is_counting else None)
        return is_counting

    def _run_batches(self, generations: int, seconds: float) -> int:
        """Do the work of `advance`. The device must be current."""
        start = self.generation
        goal = start + generations
        deadline = time.perf_counter() + seconds
        seconds_left = seconds
        # The last scrap of time would only buy a batch too short to pay for its read-back.
        while self.generation < goal and seconds_left >= seconds / 2:
            try:
                self.generation += self._stepper.advance(
                    self.generation, goal - self.generation, seconds_left
                )
            except CapacityError as error:
                raise type(error)(f"stopped at generation {self.generation:,}: {error}") from None
            seconds_left = deadline - time.perf_counter()
        return self.generation - start

    def _check_capacity(self, footprint: Footprint) -> None:
        """Raise CapacityError unless two-state cells that occupy `footprint.tiles` tiles fit."""
        self._two_state_capacity.check(footprint.tiles, footprint.what)

    def _iter_load(self, snapshot: Snapshot, narrowed_rule: Rule) -> Work[None]:
        """Replace everything with a snapshot, whose cells are to be stepped by `narrowed_rule`."""
        planes = family_of(narrowed_rule).plane_count
        cells = self._expand_within_capacity(snapshot.cells, narrowed_rule)
        kernel = self._choose_kernel(narrowed_rule, snapshot.topology)
        with defer_interrupts(), self.device:
            self._stepper.drop_unfinished_pass()
            if kernel.name == self.kernel.name:
                self._store.reset_for(cells, planes)
            else:
                self._change_kernel(kernel, cells, planes)
            self._configure_stepper(kernel, snapshot.rule, narrowed_rule, snapshot.topology)
            self.generation = snapshot.generation
        for number, chunk in enumerate(cells.iter_chunks(MAX_STAGED_BLOCKS), 1):
            with defer_interrupts(), self.device:
                self._store.fill(chunk)
            yield min(number * MAX_STAGED_BLOCKS / len(cells), 1.0)
        with defer_interrupts(), self.device:
            self._stepper.after_load()

    def _change_rule(self, rule: Rule, narrowed_rule: Rule, topology: Topology) -> None:
        """Set the rule and the board. Reload the cells if the kernel or the plane count changes."""
        kernel = self._choose_kernel(narrowed_rule, topology)
        planes = family_of(narrowed_rule).plane_count
        if kernel.name != self.kernel.name or planes != self._store.pool.planes:
            snapshot = replace(self.save(), rule=rule, topology=topology)
            require_states(snapshot.cells, rule)
            with defer_interrupts():  # Until it ends, some of the cells are only in the snapshot.
                run_to_end(self._iter_load(snapshot, narrowed_rule))
            return
        with defer_interrupts(), self.device:
            self._configure_stepper(kernel, rule, narrowed_rule, topology)

    def _widen_rule_for(self, flips: ExpandedCells) -> None:
        """Widen the narrowed rule, if XORing `flips` into the cells will bring in higher states."""
        if self._narrowed_rule.states == self.rule.states:
            return
        highest = xor_states([self.read(flips.keys), flips]).max_state
        if highest >= self._narrowed_rule.states:
            self._change_rule(self.rule, narrow_rule(self.rule, highest), self.topology)

    def _choose_kernel(self, rule: Rule, topology: Topology) -> KernelConfig:
        """Return the kernel given to the constructor, or else the fastest correct one.

        If the rule is too much for the device or the budget, refuse it before anything changes.
        """
        family = family_of(rule)
        if isinstance(family, LongRangeFamily):
            max_portion_rows(self.device, compile_long_range(family), self._budget)
            if not self._fixed_kernel:
                self.kernel_chooser(self.device).choose(rule, topology)
            return LONG_RANGE
        kernel = self._fixed_kernel or self.kernel_chooser(self.device).choose(rule, topology)
        compile_rule_for(self.device, kernel, rule)
        return kernel

    def _create_store_and_stepper(
        self, kernel: KernelConfig
    ) -> tuple[TileStore, FragmentStepper | ComputeStepper | LongRangeStepper]:
        """Return a new, empty store of the kind that `kernel` needs, and a stepper for it."""
        if kernel.name == "compute":
            compute_store = ComputeStore(self.device, self._budget)
            return compute_store, ComputeStepper(self.device, compute_store)
        if kernel == LONG_RANGE:
            scratch_bytes = scratch_allowance(self._budget)
            capacity = TileCapacity(self.device, self._budget, scratch_bytes=scratch_bytes)
            store = TileStore(self.device, capacity, tracks_neighbours=False)
            return store, LongRangeStepper(self.device, store)
        store = TileStore(self.device, TileCapacity(self.device, self._budget))
        return store, FragmentStepper(self.device, store)

    def _change_kernel(self, kernel: KernelConfig, cells: ExpandedCells, planes: int) -> None:
        """Switch to a new store and stepper for `kernel`, with empty tiles ready for `cells`.

        The new store has `planes` planes. On failure, the old store and stepper stay in use.
        """
        store, stepper = self._create_store_and_stepper(kernel)
        try:
            store.reset_for(cells, planes)
            store, self._store = self._store, store
            stepper, self._stepper = self._stepper, stepper
        finally:  # These are now the old pair, or after a failure still the new one.
            stepper.release()
            store.release()

    def _configure_stepper(
        self, kernel: KernelConfig, rule: Rule, narrowed_rule: Rule, topology: Topology
    ) -> None:
        """Set the stepper up for `narrowed_rule`, and store the kernel, rules and topology."""
        self._stepper.configure(narrowed_rule, topology, kernel)
        self.kernel = kernel
        self.rule = rule
        self._narrowed_rule = narrowed_rule
        self.topology = topology

    def _create_densities(self, store: TileStore) -> Densities:
        """Return the object that counts this store's cells for the renderer."""
        if isinstance(store, ComputeStore):
            return ComputeDensities(self.device, store)
        return TileDensities(self.device, store)

    def _expand_within_capacity(self, cells: Cells, narrowed_rule: Rule) -> ExpandedCells:
        """Convert cells in any form, such as a quadtree, to bitmaps, once they are known to fit."""
        if not isinstance(cells, ExpandedCells):
            family = family_of(narrowed_rule)
            capacity = self._store.capacity_for(family.plane_count)
            try:
                capacity.check(cells.footprint.tiles, "the pattern")
            except CapacityError as error:
                if isinstance(family, LongRangeFamily):
                    raise
                raise CapacityError(f"{error}, or use --engine hashlife") from None
        return expand(cells)
