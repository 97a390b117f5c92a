"""Running boards one after another on an ordinary engine, which suits a few large ones.

It takes any rule, and needs no margins on the infinite plane. `job` explains chunks and samples.
"""

from glife.core import Rect, Snapshot
from glife.core.planes import from_states
from glife.engine.auto import engine_for
from glife.engine.batches.job import BatchJob, BatchStepper, Boards, Samples
from glife.engine.batches.slicing import can_slice_rule
from glife.engine.cpu.layout import SIDE
from glife.engine.cpu.loading import STORE_COMPILER
from glife.engine.population_log import PopulationLog
from glife.engine.protocol import Engine, EngineName
from glife.system import Work

# Rough times on the CPU engine, for choosing a method.
_LOADING_SECONDS = 1.0  # For importing numba, or for opening a device.
_BOARD_SECONDS = 5e-4  # For moving a board in and out, apart from its cells.
_MOVED_CELL_SECONDS = 1e-9
_TILE_SECONDS = 2e-8  # For a generation of one plane of a tile.
_GATELESS_TILE_SECONDS = 2e-6  # For a generation of a tile, under a rule that has no circuit.
# On the plane, a soup's debris and gliders take about so many tiles beyond those it starts on.
_PLANE_EXTRA_TILES = 8
# Most soups have settled after so many generations, and then most of their tiles sleep.
_SETTLING_GENERATIONS = 10_000
_SETTLED_AWAKE_FRACTION = 0.1

_MANY_BOARDS = 32
_SHORT_RUN_SECONDS = 0.05


class OneByOneStepper(BatchStepper):
    """The method that loads each board into the engine of this name, which may be "auto"."""

    chunk_size = 1

    def __init__(self, job: BatchJob, engine_name: EngineName) -> None:
        super().__init__(job)
        self._engine_name = engine_name
        self._engine: Engine | None = None  # It is made to suit the first board.
        height, width = job.shape
        self._window = Rect(*job.topology.parity_origin, width, height)

    @staticmethod
    def estimate_seconds(job: BatchJob) -> float:
        """Return roughly how long a job would take."""
        loading = 0 if STORE_COMPILER.is_loaded() else _LOADING_SECONDS
        return loading + job.board_count * _board_seconds(job)

    @staticmethod
    def has_short_runs(job: BatchJob) -> bool:
        """Return whether a job is many boards, each done too soon to gain from a GPU or a trial."""
        return job.board_count >= _MANY_BOARDS and _board_seconds(job) < _SHORT_RUN_SECONDS

    def iter_run(self, boards: Boards, samples: Samples | None) -> Work[Boards | None]:
        job = self.job
        window = self._window
        cells = from_states(boards[0], window.x, window.y)
        start = Snapshot(cells, job.rule, job.topology, job.start)
        if not self._engine:
            self._engine = engine_for(
                start, None, self._engine_name, job.memory, threads=job.threads
            )
        engine = self._engine
        yield from engine.iter_restore(start)
        if samples:
            log = PopulationLog(job.start, samples.every, samples.counts[0])
            engine.step_counting(job.generations, log)
            return None
        engine.step(job.generations)
        return engine.read(window).to_array(window)[None]

    def close(self) -> None:
        if self._engine:
            self._engine.close()


def _board_seconds(job: BatchJob) -> float:
    """Return roughly how long one of a job's boards takes."""
    height, width = job.shape
    planes = job.family.plane_count
    tiles = (height // SIDE + 2) * (width // SIDE + 2)
    if job.finite_shape != job.shape:
        tiles += _PLANE_EXTRA_TILES
    tile_seconds = _TILE_SECONDS * planes if can_slice_rule(job.family) else _GATELESS_TILE_SECONDS
    moving = _BOARD_SECONDS + height * width * planes * _MOVED_CELL_SECONDS
    busy = min(job.capped_generations, _SETTLING_GENERATIONS)
    settled = job.capped_generations - busy
    return moving + (busy + settled * _SETTLED_AWAKE_FRACTION) * tiles * tile_seconds
