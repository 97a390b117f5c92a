"""The Engine protocol on the GPU."""

import time
from collections.abc import Iterator

from glife.core.blocks import Blocks
from glife.core.grid import Keys
from glife.core.limits import Footprint
from glife.core.rect import Rect
from glife.core.rule import LIFE, Rule
from glife.core.topology import Topology
from glife.engine.gpu.census import Census
from glife.engine.gpu.compute import ComputeCensus, ComputeStepper, ComputeStore
from glife.engine.gpu.fragment import FragmentStepper
from glife.engine.gpu.kernels import Kernel
from glife.engine.gpu.pool import STAGED_BLOCKS
from glife.engine.gpu.store import Room, TileStore
from glife.engine.gpu.trial import chosen_kernel
from glife.engine.protocol import ANSWER_WITHIN
from glife.gl.device import Device
from glife.system import CapacityError, interrupts_held


class GpuEngine:
    """`shared` leaves the device open on `close`. The `kernel` is by default the device's best."""

    def __init__(
        self,
        device: Device,
        memory: int | None = None,
        *,
        shared: bool = False,
        kernel: Kernel | None = None,
    ) -> None:
        self.gl, self._shared = device, shared
        self.kernel = kernel or chosen_kernel(device, GpuEngine.on_trial)
        self.store: TileStore
        self._stepper: FragmentStepper | ComputeStepper
        with device:
            if self.kernel.name == "compute":
                self.store = ComputeStore(device, memory)
                self._stepper = ComputeStepper(device, self.store, self.kernel)
            else:
                self.store = TileStore(device, Room(device, memory))
                self._stepper = FragmentStepper(device, self.store)
        self.generation = 0
        self.configure(LIFE, Topology())

    @staticmethod
    def on_trial(device: Device, kernel: Kernel) -> "GpuEngine":
        return GpuEngine(device, shared=True, kernel=kernel)

    @property
    def device(self) -> str:
        return self.gl.name

    @property
    def population(self) -> int:
        return self.store.totals()[0]

    @property
    def bounds(self) -> Rect | None:
        return self.store.totals()[1]

    def digest(self) -> int:
        return self.store.surveyed().digest()

    def new_census(self) -> Census:
        if isinstance(self.store, ComputeStore):
            return ComputeCensus(self.gl, self.store)
        return Census(self.gl, self.store)

    def require_room(self, footprint: Footprint) -> None:
        self.store.room.require(footprint.tiles, footprint.what)

    def reset(self, cells: Blocks, rule: Rule, topology: Topology, generation: int) -> None:
        for _ in self.reset_steps(cells, rule, topology, generation):
            pass

    def reset_steps(
        self, cells: Blocks, rule: Rule, topology: Topology, generation: int
    ) -> Iterator[float]:
        with interrupts_held(), self.gl:
            self._stepper.drop_unfinished()
            self.store.clear_for(cells)
            self.configure(rule, topology)
            self.generation = generation
        for number, part in enumerate(cells.chunks(STAGED_BLOCKS), 1):
            with interrupts_held(), self.gl:
                self.store.fill(part)
            yield min(number * STAGED_BLOCKS / len(cells), 1.0)
        with interrupts_held(), self.gl:
            self._stepper.settle_in()

    def configure(self, rule: Rule, topology: Topology) -> None:
        with interrupts_held(), self.gl:
            self._stepper.start(rule, topology)
            self.rule, self.topology = rule, topology

    def prepare(self, generations: int) -> None:
        with interrupts_held(), self.gl:
            self._stepper.prepare(self.generation, generations)

    def step(self, generations: int) -> None:
        while generations:
            generations -= self.advance(generations, ANSWER_WITHIN)

    def advance(self, generations: int, seconds: float) -> int:
        start, goal = self.generation, self.generation + generations
        left, deadline = seconds, time.perf_counter() + seconds
        with interrupts_held(), self.gl:
            # The last scrap of time would only buy a batch too short to pay for its survey.
            while self.generation < goal and left >= seconds / 2:
                try:
                    self.generation += self._stepper.work(
                        self.generation, goal - self.generation, left
                    )
                except CapacityError as error:
                    raise CapacityError(
                        f"stopped at generation {self.generation:,}: {error}"
                    ) from None
                left = deadline - time.perf_counter()
        return self.generation - start

    def read(self, rect: Rect | None = None) -> Blocks:
        with self.gl:
            return self.store.read(rect)

    def read_blocks(self, keys: Keys) -> Blocks:
        with self.gl:
            return self.store.read_blocks(keys)

    def flip(self, cells: Blocks) -> None:
        if cells:
            with interrupts_held(), self.gl:
                self._stepper.drop_unfinished()
                self.store.flip(cells)

    def close(self) -> None:
        with self.gl:
            self._stepper.release()
            self.store.release()
        if not self._shared:
            self.gl.close()
