"""A moment in an engine's run, to compare with or go back to."""

from dataclasses import dataclass

from glife.core.blocks import Blocks
from glife.engine.protocol import Engine


@dataclass(frozen=True)
class Snapshot:
    cells: Blocks
    generation: int

    @staticmethod
    def of(engine: Engine) -> "Snapshot":
        return Snapshot(engine.read(), engine.generation)

    def restore(self, engine: Engine) -> None:
        engine.reset(self.cells, engine.rule, engine.topology, self.generation)
