"""Counting the populations of chosen generations, by replaying a timeline on a second engine.

The timeline's own engine is left alone. A *change* is an edit in the timeline, and a *checkpoint*
is a saved copy of the universe.
"""

import contextlib
from collections.abc import Callable, Sequence

from glife.core import ExpandedCells
from glife.editor.jobs import iter_in_background
from glife.editor.parts import NewEngine
from glife.editor.timeline import Change, Checkpoint, Timeline, changes_due, iter_replay
from glife.engine import AUTO, Engine, iter_select_engine, selection_of
from glife.system import CapacityError, Work

_SLICE_SECONDS = 0.008  # How long the engine steps before it yields to the window.
# A second engine is made only if a snapshot of the cells takes at most this fraction of the memory
# budget. Each engine needs several times that, for its buffers.
_MAX_SNAPSHOT_BUDGET_FRACTION = 1 / 8
# A checkpoint is loaded if that skips more than this fraction of all the generations to replay.
_MIN_SKIPPED_FRACTION = 1 / 16
_MAX_REPLAYED_EDIT_BYTES = 2**22  # A larger edit stalls the window, so a checkpoint is preferred.
_MAX_QUICK_TREE_CELLS = 2**17  # HashLife takes in this many cells within a frame.


def iter_count_populations(
    timeline: Timeline,
    generations: Sequence[int],
    new_engine: NewEngine,
    on_counted: Callable[[int, int], object],
) -> Work[None]:
    """Call `on_counted` with each of these ascending generations and its population.

    They are counted on the branch that the timeline has when the work starts. The engine that
    `new_engine` makes is closed when the work ends, fails or is cancelled.
    """
    if not generations:
        return
    branch = list(timeline.branch)  # An edit changes the timeline's list in place.
    checkpoint = timeline.checkpoints.latest(branch, generations[0])
    _require_room_for_copy(timeline.engine, checkpoint)
    fastest_engine = timeline.engine.info.name
    span = max(generations[-1] - checkpoint.generation, 1)
    with contextlib.closing(new_engine(checkpoint.snapshot)) as engine:
        yield 0.0
        if selection_of(engine) == AUTO:
            # Begin on the kind of engine that has proved fastest for these cells.
            yield from iter_select_engine(engine, fastest_engine)
            yield from iter_select_engine(engine, AUTO)
        replay = _Replay(engine, branch)
        yield from replay.iter_restore(checkpoint)
        for done, generation in enumerate(generations):
            if generation > engine.generation + 1 or replay.changes_due_by(generation):
                checkpoint = timeline.checkpoints.latest(branch, generation)
                if replay.is_shortcut(checkpoint, span):
                    yield from replay.iter_restore(checkpoint)
            for _ in replay.iter_run_to(generation):
                yield done / len(generations)
            on_counted(generation, engine.population)


def _require_room_for_copy(engine: Engine, checkpoint: Checkpoint) -> None:
    """Raise CapacityError unless an engine loaded from `checkpoint` fits beside `engine`."""
    max_bytes = int(_MAX_SNAPSHOT_BUDGET_FRACTION * engine.info.budget)
    if checkpoint.snapshot.cells.nbytes > max_bytes or not engine.snapshot_fits(max_bytes):
        raise CapacityError(
            "counting skipped generations needs a second copy of the cells, which would not fit in "
            "the memory budget; raise --memory, or use `glife run --stats`"
        )


class _Replay:
    """An engine that runs forward along a branch of changes, and applies each when it is due."""

    def __init__(self, engine: Engine, branch: list[Change]) -> None:
        self._engine = engine
        self._branch = branch
        self._last_applied = branch[0]

    def changes_due_by(self, generation: int) -> list[Change]:
        """Return the changes up to `generation` that have yet to be applied."""
        return changes_due(self._branch, self._last_applied, generation)

    def is_shortcut(self, checkpoint: Checkpoint, span: int) -> bool:
        """Return whether loading a checkpoint would skip a large edit, or much of a replay.

        `span` is the length of the whole replay, in generations.
        """
        skipped_changes = self._branch[self._last_applied.depth + 1 : checkpoint.change.depth + 1]
        skipped_generations = checkpoint.generation - self._engine.generation
        is_far_ahead = (
            skipped_generations > 1 and skipped_generations / span > _MIN_SKIPPED_FRACTION
        )
        return is_far_ahead or any(map(_is_large, skipped_changes))

    def iter_restore(self, checkpoint: Checkpoint) -> Work[None]:
        """Load a checkpoint that is on the branch."""
        engine = self._engine
        selection = selection_of(engine)
        is_bitmap = isinstance(checkpoint.snapshot.cells, ExpandedCells)
        if selection == AUTO and is_bitmap and not engine.info.saves_instantly:
            # `auto` would start a large pattern on the GPU, and then have to move it back.
            yield from iter_select_engine(engine, engine.info.name)
        for _ in engine.iter_restore(checkpoint.snapshot):
            yield None
        if selection == AUTO:
            yield from iter_select_engine(engine, AUTO)
        self._last_applied = checkpoint.change
        if engine.info.saves_instantly and engine.nonempty_cell_count > _MAX_QUICK_TREE_CELLS:
            # HashLife would copy the whole tree into its table in its first step.
            yield from iter_in_background(lambda _: engine.precompile(1))

    def iter_run_to(self, generation: int) -> Work[None]:
        """Run forward to `generation`, and apply every change up to it."""
        due = self.changes_due_by(generation)
        yield from iter_replay(self._engine, due, generation, _SLICE_SECONDS)
        if due:
            self._last_applied = due[-1]


def _is_large(change: Change) -> bool:
    """Return whether a change flips very many cells, or a quadtree of them, which may be vast."""
    return any(
        not isinstance(part, ExpandedCells) or part.nbytes > _MAX_REPLAYED_EDIT_BYTES
        for part in change.parts
    )
