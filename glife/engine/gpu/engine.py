"""The Engine protocol on the GPU."""

import time
from dataclasses import replace
from typing import NamedTuple

from glife.core import (
    LIFE,
    Cells,
    Footprint,
    Packed,
    Rect,
    Rule,
    Snapshot,
    Topology,
    family_of,
    spelled_out,
    toggled,
)
from glife.core.blocks import BLOCK_BYTES
from glife.core.grid import Keys
from glife.core.placement import require_states
from glife.core.rule import has_history, narrowed
from glife.engine.densities import Densities, FollowingDensities
from glife.engine.gpu.compute_stepper import ComputeStepper, PassCounts
from glife.engine.gpu.compute_store import ComputeStore
from glife.engine.gpu.densities import ComputeDensities, TileDensities
from glife.engine.gpu.fragment import FragmentStepper
from glife.engine.gpu.kernel_choice import KernelChooser
from glife.engine.gpu.kernels import Kernel
from glife.engine.gpu.pool import STAGED_BLOCKS
from glife.engine.gpu.store import Room, TileStore
from glife.engine.protocol import Engine, EngineInfo
from glife.gl import Device
from glife.system import CapacityError, Work, finish, interrupts_held


class Tiles(NamedTuple):
    held: int
    allocated: int  # The textures have slots for this many.
    allowed: int  # By the budget and the device.


class GpuEngine(Engine):
    """`shared` leaves the device open on `close`.

    A `kernel` is used as it is. By default each rule and board gets the best that passes its trial.

    The pool and the shaders are for `_stepped`, which is the rule narrowed to the states that the
    cells can reach. An edit that brings in other states widens it.
    """

    def __init__(
        self,
        device: Device,
        memory: int | None = None,
        *,
        shared: bool = False,
        kernel: Kernel | None = None,
    ) -> None:
        self.device, self._shared = device, shared
        self._fixed_kernel, self._memory = kernel, memory
        self.kernel = self._kernel_for(LIFE, Topology())
        with device:
            self._store, self._stepper = self._parts_for(self.kernel)
        self.generation, self._two_state_room = 0, self._store.room
        self._stepped = LIFE
        self.configure(LIFE, Topology())

    @staticmethod
    def chooser(device: Device) -> KernelChooser:
        """A chooser of kernels for the device, whose trials run on engines of this class."""
        return KernelChooser(device, lambda kernel: GpuEngine(device, shared=True, kernel=kernel))

    @property
    def pass_counts(self) -> PassCounts:
        """The passes that the compute kernel has made since it took over, and otherwise zeros."""
        stepper = self._stepper
        return stepper.pass_counts if isinstance(stepper, ComputeStepper) else PassCounts()

    @property
    def info(self) -> EngineInfo:
        return EngineInfo("gpu", self.device.name, self._store.room.budget, self._check_capacity)

    @property
    def tiles(self) -> Tiles:
        table = self._store.table
        return Tiles(table.used - 1, table.capacity, self._store.room.tiles)

    @property
    def population(self) -> int:
        totals = self._store.totals()
        return totals.odd_population if has_history(self.rule) else totals.population

    @property
    def cell_count(self) -> int:
        return self._store.totals().population

    @property
    def bounds(self) -> Rect | None:
        return self._store.totals().bounds

    def digest(self) -> int:
        return self._store.surveyed().digest()

    def densities(self) -> Densities:
        return FollowingDensities(lambda: self._store, self._densities_of)

    def saving(self, region: Rect | None = None) -> Work[Snapshot]:
        cells = yield from self._store.reading(region)
        return Snapshot(cells, self.rule, self.topology, self.generation)

    def saves_within(self, max_bytes: int) -> bool:
        each = BLOCK_BYTES * self._store.pool.planes
        surely_more = self.cell_count // 8 > max_bytes
        return not surely_more and self._store.occupied_blocks() * each <= max_bytes

    def restoring(self, snapshot: Snapshot) -> Work[None]:
        require_states(snapshot.cells, snapshot.rule)
        yield from self._loading(snapshot, narrowed(snapshot.rule, snapshot.cells.highest))

    def configure(self, rule: Rule, topology: Topology) -> None:
        self._change_rule(rule, narrowed(rule, self._stepped.states - 1), topology)

    def prepare(self, generations: int, *, wait: bool = True) -> None:
        with interrupts_held(), self.device:
            self._stepper.prepare(self.generation, generations)

    def advance(self, generations: int, seconds: float) -> int:
        start, goal = self.generation, self.generation + generations
        left, deadline = seconds, time.perf_counter() + seconds
        with interrupts_held(), self.device:
            # The last scrap of time would only buy a batch too short to pay for its survey.
            while self.generation < goal and left >= seconds / 2:
                try:
                    self.generation += self._stepper.work(
                        self.generation, goal - self.generation, left
                    )
                except CapacityError as error:
                    raise type(error)(
                        f"stopped at generation {self.generation:,}: {error}"
                    ) from None
                left = deadline - time.perf_counter()
        return self.generation - start

    def read(self, where: Rect | Keys | None = None) -> Packed:
        if where is None or isinstance(where, Rect):
            return finish(self._store.reading(where))
        with self.device:
            return self._store.read_blocks(where)

    def flip(self, cells: Cells) -> None:
        if cells:
            blocks = self._spelled_out(cells, self._store.pool.planes)
            self._widen_for(blocks)
            with interrupts_held(), self.device:
                self._stepper.drop_unfinished()
                self._store.flip(blocks)

    def close(self) -> None:
        with self.device:
            self._stepper.release()
            self._store.release()
        if not self._shared:
            self.device.close()

    def _check_capacity(self, footprint: Footprint) -> None:
        self._two_state_room.require(footprint.tiles, footprint.what)

    def _loading(self, snapshot: Snapshot, stepped: Rule) -> Work[None]:
        planes = family_of(stepped).planes
        cells = self._spelled_out(snapshot.cells, planes)
        kernel = self._kernel_for(stepped, snapshot.topology)
        with interrupts_held(), self.device:
            self._stepper.drop_unfinished()
            if kernel.name == self.kernel.name:
                self._store.clear_for(cells, planes)
            else:
                self._change_kernel(kernel, cells, planes)
            self._start(kernel, snapshot.rule, stepped, snapshot.topology)
            self.generation = snapshot.generation
        for number, part in enumerate(cells.chunks(STAGED_BLOCKS), 1):
            with interrupts_held(), self.device:
                self._store.fill(part)
            yield min(number * STAGED_BLOCKS / len(cells), 1.0)
        with interrupts_held(), self.device:
            self._stepper.settle_in()

    def _change_rule(self, rule: Rule, stepped: Rule, topology: Topology) -> None:
        kernel = self._kernel_for(stepped, topology)
        if kernel.name != self.kernel.name or family_of(stepped).planes != self._store.pool.planes:
            snapshot = replace(self.save(), rule=rule, topology=topology)
            require_states(snapshot.cells, rule)
            with interrupts_held():  # Until it ends, some of the cells are only in the snapshot.
                finish(self._loading(snapshot, stepped))
            return
        with interrupts_held(), self.device:
            self._start(kernel, rule, stepped, topology)

    def _widen_for(self, flips: Packed) -> None:
        """See that the pool and the shaders take the states that these flips will leave."""
        if self._stepped.states == self.rule.states:
            return
        highest = toggled([self.read(flips.keys), flips]).highest
        if highest >= self._stepped.states:
            self._change_rule(self.rule, narrowed(self.rule, highest), self.topology)

    def _kernel_for(self, rule: Rule, topology: Topology) -> Kernel:
        return self._fixed_kernel or self.chooser(self.device).choose(rule, topology)

    def _parts_for(self, kernel: Kernel) -> tuple[TileStore, FragmentStepper | ComputeStepper]:
        if kernel.name == "compute":
            compute_store = ComputeStore(self.device, self._memory)
            return compute_store, ComputeStepper(self.device, compute_store)
        store = TileStore(self.device, Room(self.device, self._memory))
        return store, FragmentStepper(self.device, store)

    def _change_kernel(self, kernel: Kernel, cells: Packed, planes: int) -> None:
        """Move to that kernel's own store, made ready for `cells`. A refusal changes nothing."""
        store, stepper = self._parts_for(kernel)
        try:
            store.clear_for(cells, planes)
            store, self._store = self._store, store
            stepper, self._stepper = self._stepper, stepper
        finally:
            stepper.release()
            store.release()

    def _start(self, kernel: Kernel, rule: Rule, stepped: Rule, topology: Topology) -> None:
        self._stepper.start(stepped, topology, kernel)
        self.kernel, self.rule, self._stepped, self.topology = kernel, rule, stepped, topology

    def _densities_of(self, store: TileStore) -> Densities:
        if isinstance(store, ComputeStore):
            return ComputeDensities(self.device, store)
        return TileDensities(self.device, store)

    def _spelled_out(self, cells: Cells, planes: int) -> Packed:
        if not isinstance(cells, Packed):
            try:
                self._store.room_for(planes).require(cells.footprint.tiles, "the pattern")
            except CapacityError as error:
                raise CapacityError(f"{error}, or use --engine hashlife") from None
        return spelled_out(cells)
