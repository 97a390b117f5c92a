"""The Engine protocol on the GPU."""

import time
from collections.abc import Iterator

from glife.core.blocks import Blocks
from glife.core.errors import CapacityError
from glife.core.grid import Keys
from glife.core.interrupts import interrupts_held
from glife.core.rect import Rect
from glife.core.rule import LIFE, Rule
from glife.core.topology import Topology
from glife.engine.gpu.pool import STAGED_BLOCKS
from glife.engine.gpu.stepper import Stepper
from glife.engine.gpu.store import TileStore
from glife.engine.protocol import ANSWER_WITHIN
from glife.gl.device import Device


class GpuEngine:
    """`shared` leaves the device open on `close`, for its other users."""

    def __init__(self, device: Device, memory: int | None = None, *, shared: bool = False) -> None:
        self.gl, self._shared = device, shared
        with device:
            self.store = TileStore(device, memory)
            self._stepper = Stepper(device, self.store)
        self.generation = 0
        self.configure(LIFE, Topology())
        self._measured: tuple[int, int, Rect | None] = (0, 0, None)

    @property
    def device(self) -> str:
        return self.gl.name

    @property
    def population(self) -> int:
        return self._measure()[1]

    @property
    def bounds(self) -> Rect | None:
        return self._measure()[2]

    def digest(self) -> int:
        return self.store.table.digest()

    def reset(self, cells: Blocks, rule: Rule, topology: Topology, generation: int) -> None:
        for _ in self.reset_steps(cells, rule, topology, generation):
            pass

    def reset_steps(
        self, cells: Blocks, rule: Rule, topology: Topology, generation: int
    ) -> Iterator[float]:
        self._stepper.drop_unfinished()
        with interrupts_held(), self.gl:
            self.store.clear_for(cells)
            self.configure(rule, topology)
            self.generation = generation
        for number, part in enumerate(cells.chunks(STAGED_BLOCKS), 1):
            with interrupts_held(), self.gl:
                self.store.fill(part)
            yield min(number * STAGED_BLOCKS / len(cells), 1.0)

    def configure(self, rule: Rule, topology: Topology) -> None:
        self._stepper.start(rule, topology)
        self.rule, self.topology = rule, topology

    def prepare(self, generations: int) -> None:
        with self.gl:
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
            self._stepper.drop_unfinished()
            with interrupts_held(), self.gl:
                self.store.flip(cells)

    def close(self) -> None:
        with self.gl:
            self._stepper.release()
            self.store.pool.release()
        if not self._shared:
            self.gl.close()

    def _measure(self) -> tuple[int, int, Rect | None]:
        if self._measured[0] != self.store.revision:
            table = self.store.table
            self._measured = self.store.revision, int(table.population.sum()), table.bounds()
        return self._measured
