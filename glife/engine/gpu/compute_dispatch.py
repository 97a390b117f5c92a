"""The compute kernel's calls to the GPU. The stepper decides which to make."""

import time
from typing import NamedTuple

from glife.core import Topology
from glife.core.grid import Keys
from glife.engine.gpu import compute_margin
from glife.engine.gpu.codegen import LIFE_GATES, Pieces, Program, WalkTexture
from glife.engine.gpu.compute_margin import Joins, stand_ins_for
from glife.engine.gpu.compute_store import DISPATCH, ComputeStore, Ledger, Report
from glife.engine.gpu.kernels import FULL_PASS, Kernel, states_defines, step_defines
from glife.engine.gpu.store import GROWTH
from glife.engine.gpu.table import TILE
from glife.gl import Device, Layers, compute
from glife.gl.compute import ComputeShader

# Having the GPU group the tiles into jobs, whenever tiles have come or gone.


def board_uniforms(topology: Topology) -> dict[str, tuple[int, ...]]:
    """For finding.glsl."""
    board, across, down = topology.rect, int(topology.width > 0), int(topology.height > 0)
    cells = board.x * across, board.y * down, board.right * across, board.bottom * down
    return {"boardCells": cells, "bounded": (across, down)}


class Links:
    def __init__(self, device: Device, store: ComputeStore) -> None:
        self._device, self._store = device, store
        self.joins = Joins(device)
        self.has_every_tile = False
        self._made_for: tuple[object, ...] = ()

    def update(self, topology: Topology) -> None:
        store = self._store
        if self._made_for == (store.table, store.table.layout, topology):
            return
        self._made_for = ()
        stand_ins, table = self._stand_ins_with_slots(topology), store.table
        self.joins.plan(table, topology, stand_ins)
        with store.ledger() as ledger:
            ledger.write_entries(stand_ins, table.scratch[: len(stand_ins)], len(table.slots))
            ledger.lower_flags()
            tiles, shader = len(table.slots), self._device.compute_shader
            uniforms = {"tileCount": tiles, "standInCount": len(stand_ins)}
            board = board_uniforms(topology)
            shader("group").run_for_each(tiles + len(stand_ins), **uniforms, **board)
            shader("number").run(1, lastSlot=table.capacity - 1)
            shader("link").run_for_each(tiles, **uniforms, **board)
        self.has_every_tile = compute_margin.has_every_tile(table, topology)
        self._made_for = table, table.layout, topology

    def _stand_ins_with_slots(self, topology: Topology) -> Keys:
        """Making room frees tiles, and so may change which stand-ins are wanted."""
        store = self._store
        while True:
            stand_ins = stand_ins_for(store.table.sorted_keys, topology)
            lacking = len(stand_ins) - len(store.table.scratch)
            if lacking <= 0:
                return stand_ins
            if not store.make_room(lacking, GROWTH):
                store.table.add_scratch(lacking)
                return stand_ins


# How long a batch should be: to keep to a deadline, and to waste few passes when it is blocked.

NO_LIMIT = 2**31 - 1

_JOB_UPDATES = (2 * TILE) ** 2 * FULL_PASS
_LATENCY = 15e-6  # Seconds. Roughly what one job takes alone, on any card.
_SHORTEST_QUEUE = 32  # Passes.
_FEWEST = 64  # Fewer would measure the dispatch, not the jobs.


class JobPace:
    """It starts from the trial's rate, and then goes by the last batch of each length of pass."""

    def __init__(self, kernel: Kernel, circuit: Program) -> None:
        self._expected = _JOB_UPDATES / kernel.rate * max(1, circuit.gates / LIFE_GATES)
        self._measured: dict[int, float] = {}
        self._unblocked, self._usual_unblocked = 0, NO_LIMIT  # Passes: now, and the last time.

    def jobs_in(self, seconds: float, length: int) -> int:
        each = self._measured.get(length, self._expected)
        return max(_FEWEST, int(min(seconds / each, NO_LIMIT)))

    def are_few(self, jobs: int) -> bool:
        """Whether a pass over them would be spent waiting for one job, with the card half idle."""
        return jobs * self._expected < _LATENCY

    def passes_worth_queueing(self, jobs: int) -> int:
        """Passes behind a blocked one are empty, but a pass over few jobs costs little more."""
        if not self.are_few(jobs // 8):
            return NO_LIMIT
        expected = self._usual_unblocked + self._usual_unblocked // 8 - self._unblocked
        return max(_SHORTEST_QUEUE, expected, self._unblocked // 2)

    def note_passes(self, passes: int, *, blocked: bool) -> None:
        self._unblocked += passes
        if blocked:
            self._unblocked, self._usual_unblocked = 0, self._unblocked or self._usual_unblocked

    def note(self, length: int, jobs: int, started: float) -> None:
        if jobs >= _FEWEST:
            self._measured[length] = max(time.perf_counter() - started, 1e-6) / jobs


_TREE_UNIT = 1  # The cells have the first.


class Passes(NamedTuple):
    """What every pass of a batch has in common."""

    circuit: Program
    topology: Topology
    shape: Kernel
    generation: int  # That the first starts from.
    length: int  # Generations in each.


class Limits(NamedTuple):
    """What plan.comp must keep to in a batch. The defaults allow no pass."""

    passes: int = 0
    jobs: int = 0  # In all the passes.
    dense_share: float = 1.0  # The share of the jobs that must be awake for a dense run.
    longest_run: int = 1  # The most passes in a dense run.
    margin_is_new: bool = True  # If not, the batch may end at once to ask for a wider one.


class Dispatcher:
    def __init__(self, device: Device, store: ComputeStore) -> None:
        self._device, self._store = device, store
        self._links, self._tree = Links(device, store), WalkTexture(device)

    @property
    def has_every_tile(self) -> bool:
        """Whether the board was finite, and none of its tiles missing, at the last `link`."""
        return self._links.has_every_tile

    def link(self, topology: Topology) -> None:
        """Before a batch, in case tiles have come or gone."""
        self._links.update(topology)

    def run_batch(self, passes: Passes, limits: Limits, *, wake_all: bool) -> Report:
        device, pool, tiles = self._device, self._store.pool, len(self._store.table.slots)
        with self._store.ledger() as ledger:
            ledger.begin_batch()
            device.compute_shader("wake").run_for_each(tiles, everything=wake_all)
            plan = self._plan_shader(passes, limits)
            step = self._step_shader(passes, (0, NO_LIMIT))
            front, back = pool.front, pool.back
            for number in range(limits.passes):
                self._plan_pass(plan, number, front)
                front.texture.use(0)
                self._use_tree(passes)
                back.texture.bind_to_image(0, read=False)
                step.run_indirect(ledger.batch.buffer, DISPATCH, passNumber=number)
                front, back = back, front
            self._plan_pass(plan, limits.passes, front)  # It only counts the jobs that are awake.
            return self._survey(ledger, passes.topology)

    def run_slice(self, passes: Passes, part: tuple[int, int]) -> None:
        """Some jobs of the first pass, which a batch listed and could not afford."""
        with self._store.ledger():
            pool, step = self._store.pool, self._step_shader(passes, part)
            pool.back.texture.bind_to_image(0, read=False)
            self._use_tree(passes)
            groups = -(-(part[1] - part[0]) // passes.shape.jobs)
            step.run(groups, front=pool.front.texture, passNumber=0)
            self._device.context.finish()

    def finish_slices(self, passes: Passes, limits: Limits) -> Report:
        with self._store.ledger() as ledger:
            ledger.reopen_batch(passes=1)
            plan = self._plan_shader(passes, limits._replace(passes=1))
            self._plan_pass(plan, 1, self._store.pool.back)
            return self._survey(ledger, passes.topology)

    def abandon_slices(self, topology: Topology) -> None:
        with self._store.ledger() as ledger:
            ledger.reopen_batch(passes=0)
            self._survey(ledger, topology, abandoned=True)

    def compile(self, passes: Passes, other_shape: Kernel) -> None:
        """Drivers finish compiling at the first dispatch, so run no passes and empty slices."""
        self.run_batch(passes, Limits(), wake_all=False)
        for shape in (other_shape, passes.shape):
            self.run_slice(passes._replace(shape=shape), (1, 1))

    def release(self) -> None:
        self._links.joins.release()
        self._tree.release()

    def _plan_pass(self, plan: ComputeShader, number: int, front: Layers) -> None:
        self._links.joins.before_pass(number, front)
        plan.run(1, passNumber=number)

    def _use_tree(self, passes: Passes) -> None:
        if isinstance(passes.circuit, Pieces) and (tree := self._tree.of(passes.circuit.walked)):
            tree.use(_TREE_UNIT)

    def _survey(self, ledger: Ledger, topology: Topology, *, abandoned: bool = False) -> Report:
        device, store, tiles = self._device, self._store, len(self._store.table.slots)
        device.compute_shader("survey", PLANES=store.pool.planes).run_for_each(
            tiles,
            tileCount=tiles,
            afterEven=store.pool.front.texture,
            afterOdd=store.pool.back.texture,
            revision=(store.revision + 1) % 2**32,
            abandoned=abandoned,
        )
        device.compute_shader("report", MARGIN=compute_margin.MARGIN).run_for_each(
            tiles, tileCount=tiles, joined=topology.kind != "plane", **board_uniforms(topology)
        )
        report = ledger.report()
        if report.passes % 2:
            store.pool.swap()
        store.note_survey(report)
        return report

    def _plan_shader(self, passes: Passes, limits: Limits) -> ComputeShader:
        shader = self._device.compute_shader("plan")
        shader.bind(
            passCount=limits.passes,
            allowance=limits.jobs,
            denseShare=limits.dense_share,
            longestRun=limits.longest_run,
            marginIsNew=limits.margin_is_new,
            jobsInGroup=passes.shape.jobs,
            groupsInRow=compute.GROUPS_IN_ROW,
        )
        return shader

    def _step_shader(self, passes: Passes, part: tuple[int, int]) -> ComputeShader:
        if isinstance(program := passes.circuit, Pieces):
            defines = states_defines(passes.shape, program, passes.topology)
            shader = self._device.compute_shader("states", **defines)
            shader.bind(tree=_TREE_UNIT)
        else:
            defines = step_defines(passes.shape, program, passes.topology)
            shader = self._device.compute_shader("step", **defines)
        shader.bind(generations=passes.length, firstPhase=passes.generation % 2, slice=part)
        return shader
