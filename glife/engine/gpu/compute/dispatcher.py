"""The compute kernel's calls to the GPU. The stepper decides which to make."""

from typing import NamedTuple

from glife.core import Topology
from glife.engine.gpu.compute import margin
from glife.engine.gpu.compute.ledger import DISPATCH, Ledger, Report
from glife.engine.gpu.compute.links import Links, board_uniforms
from glife.engine.gpu.compute.pace import NO_LIMIT
from glife.engine.gpu.compute.store import ComputeStore
from glife.engine.gpu.kernels import Kernel, states_defines, step_defines
from glife.engine.gpu.states import Pieces, Program
from glife.engine.gpu.walks import WalkTexture
from glife.gl import Device, Layers, compute
from glife.gl.compute import ComputeShader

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
        device.compute_shader("report", MARGIN=margin.MARGIN).run_for_each(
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
