"""The public `Universe`, a set of cells that evolve.

A `Universe` checks its arguments and wraps an *engine*, which holds and steps the cells. The
*board* is the grid that they live on: the infinite plane, or a bounded grid such as a torus.
"""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import TracebackType
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glife.api.link import LinkedEngine
from glife.api.loading import (
    ArraySource,
    PatternHolder,
    SoupAndPictureOptions,
    Source,
    is_array_source,
    load_source,
    pattern_of_array,
)
from glife.api.pattern import Pattern, pattern_of, snapshot_of
from glife.core import CapacityCheck, Rect, Rule, Snapshot, Topology, family_of
from glife.core.alignment import aligned_move, has_alignment, require_aligned_move
from glife.core.limits import as_whole_number, parse_memory
from glife.core.placement import (
    Edges,
    clip_to_board,
    put_on_board,
    with_rule,
    without_marks,
)
from glife.core.rect import as_rect
from glife.core.rule import has_history, parse_user_board_suffix, shorten_rule
from glife.engine import (
    Edit,
    Engine,
    EngineName,
    PopulationLog,
    allocate_counts,
    engine_for,
    selection_of,
)
from glife.sources import LoadOptions, soup_size
from glife.system import InputError

if TYPE_CHECKING:
    import moderngl

_Method = TypeVar("_Method", bound=Callable[..., Any])


class Overrides(NamedTuple):
    """The rule and the board passed to `Universe`, which override those of any pattern it loads.

    The rule or the topology is None if it was not given.
    """

    rule: Rule | None = None
    topology: Topology | None = None
    centre_on_board: bool = False  # Whether a pattern is moved to the middle of the board.

    @staticmethod
    def from_options(start: Snapshot, options: LoadOptions) -> "Overrides":
        """Return the overrides that `options` asks for. `start` is the pattern that they loaded."""
        rule_has_board = (
            isinstance(options.rule, str) and parse_user_board_suffix(options.rule).bounded
        )
        has_size = options.size is not None
        has_board = rule_has_board or has_size or options.edges is not None
        return Overrides(
            rule=None if options.rule is None else start.rule,
            topology=start.topology if has_board else None,
            centre_on_board=has_size or (options.edges in ("dead", "wrap") and not rule_has_board),
        )

    def load(
        self,
        source: "Source | Universe",
        check_capacity: CapacityCheck,
        memory: int | None,
        *,
        force: bool,
    ) -> Snapshot:
        """Load any source, and put it under this rule and on this board.

        `check_capacity` raises an error for a pattern that is too large, and `memory` is the budget
        in bytes. `force` accepts a truncated file, and drops cells that lie off the board.
        """
        options = LoadOptions(rule=self.rule, memory=memory, force=force, check_board=False)
        pattern = load_source(source, options, check_capacity).pattern
        topology = pattern.topology if self.topology is None else self.topology
        family_of(pattern.rule).require_board(topology)
        centre = self.centre_on_board and topology != pattern.topology
        if isinstance(source, Pattern | Universe):
            must_align = has_alignment(source.rule)
        else:
            must_align = not soup_size(os.fspath(source))
        return put_on_board(pattern, topology, centre=centre, force=force, must_align=must_align)


def _synchronised(method: _Method) -> _Method:
    """Make a method of `Universe` wait while another thread is in any such method.

    The compiled engines release the GIL, so two calls at once could corrupt their memory.
    """

    @functools.wraps(method)
    def locked(universe: "Universe", *arguments: Any, **keywords: Any) -> Any:
        with universe._lock:
            return method(universe, *arguments, **keywords)

    return cast(_Method, locked)


def _on_owners_thread(method: _Method) -> _Method:
    """Make a method of a linked `Universe` run as one task, so that the cells keep still for it.

    The method must be short, and must call none that is `_synchronised`.
    """

    @functools.wraps(method)
    def dispatched(universe: "Universe", *arguments: Any, **keywords: Any) -> Any:
        engine = universe._engine
        task = functools.partial(method, universe, *arguments, **keywords)
        return engine.call(task) if isinstance(engine, LinkedEngine) else task()

    return cast(_Method, dispatched)


class Universe(PatternHolder):
    """A set of cells that evolve under a rule, on a board.

    `source` is a Pattern, a Universe to copy, an array of states indexed [y, x], or anything that
    `glife.load` takes; without one the universe is empty. An array starts at (0, 0) on the infinite
    plane. It is centred on a bounded board, which by default is the array's own size.
    `rule`, `edges` ("infinite", "dead" or "wrap") and `size` (the board's width and height in
    cells) override the pattern's own rule and board.
    `engine` is "gpu", "cpu", "hashlife", "numpy", or by default "auto", which moves the cells to
    whichever is fastest. `memory` is the budget for cells, such as "4G". `threads` is the most
    threads that "cpu" and "hashlife" step with, by default one for each usable core.
    Given a moderngl `context`, which must then be current for every call, the universe uses it and
    makes none of its own. `force` accepts a truncated file, and drops cells that lie off the board.
    `density` and `seed` are for a soup, and `threshold`, `invert` and `scale` are for a picture, as
    in `glife.load`. These five keywords are the `source_options`.

    Use it in a `with` block, or call `close`, to free the GPU's memory promptly.
    """

    def __init__(
        self,
        source: "Source | ArraySource | Universe | None" = None,
        *,
        rule: Rule | str | None = None,
        edges: Edges | None = None,
        size: Sequence[int] | str | None = None,
        engine: EngineName | None = None,
        memory: int | str | None = None,
        threads: int | None = None,
        context: "moderngl.Context | None" = None,
        force: bool = False,
        **source_options: Unpack[SoupAndPictureOptions],
    ) -> None:
        budget = parse_memory(memory)
        options = LoadOptions(
            rule=rule,
            edges=edges,
            size=size,
            engine=engine,
            memory=budget,
            threads=threads,
            force=force,
            **source_options,
        )
        start = load_source(
            Pattern() if source is None else source, options, context=context
        ).pattern
        self._lock = threading.RLock()
        self._budget = budget
        self._threads = options.threads
        self._context = context
        self._overrides = Overrides.from_options(start, options)
        self._open_engine: Engine | None = engine_for(
            start, context, engine, budget, threads=self._threads
        )
        try:
            self._start_from(start)
        except BaseException:
            self.close()
            raise

    @property
    def generation(self) -> int:
        """The number of the present generation, counting on from the starting pattern's."""
        return self._engine.generation

    @property
    @_synchronised
    def population(self) -> int:
        """The number of live cells."""
        return self._engine.population

    @property
    @_synchronised
    def bounds(self) -> Rect | None:
        """The smallest rectangle round the cells of any state but 0, or None if there are none."""
        return self._engine.bounds

    @property
    def rule(self) -> Rule:
        """The rule, without the board."""
        return self._engine.rule

    @property
    def topology(self) -> Topology:
        """The board and its edges."""
        return self._engine.topology

    @property
    def engine(self) -> str:
        """The name of the engine that holds the cells now: "gpu", "cpu", "hashlife" or "numpy"."""
        return self._engine.info.name

    @property
    def device(self) -> str:
        """The name of the GL device, or "CPU tiles", "HashLife" or "numpy"."""
        return self._engine.info.device_name

    @_synchronised
    def step(self, generations: int = 1) -> None:
        """Advance by `generations`. A CapacityError or Ctrl+C stops it on a whole generation."""
        self._engine.step(as_whole_number(generations, "the number of generations", minimum=0))

    @_synchronised
    def populations(self, generations: int, *, every: int = 1) -> NDArray[np.int64]:
        """Advance by `generations`, and return the population now and after each `every` of them.

        That is `generations // every + 1` counts. It is much faster than stepping and reading
        `population` in a loop. A CapacityError or Ctrl+C stops it on a whole generation.
        """
        generations = as_whole_number(generations, "the number of generations", minimum=0)
        every = as_whole_number(every, "every", minimum=1)
        counts = allocate_counts(1, generations, every).ravel()
        pause_owner(self)
        engine = self._engine
        engine.step_counting(generations, PopulationLog(engine.generation, every, counts))
        return counts

    @_synchronised
    @_on_owners_thread
    def read(self, region: Rect | None = None) -> NDArray[np.uint8]:
        """Return the live cells of `region` as 0 and 1, indexed [y, x].

        The default region is the board, or on an infinite board the bounds.
        """
        rect = self._resolve_region(region)
        if not rect:
            return np.zeros((0, 0), np.uint8)
        return Snapshot(self._engine.read(rect), self.rule).to_array(rect)

    @_synchronised
    @_on_owners_thread
    def read_states(self, region: Rect | None = None) -> NDArray[np.uint8]:
        """Return the state of each cell of `region`, indexed [y, x].

        The default region is the board, or on an infinite board the bounds.
        """
        rect = self._resolve_region(region)
        return self._engine.read(rect).to_array(rect) if rect else np.zeros((0, 0), np.uint8)

    @_synchronised
    @_on_owners_thread
    def write(
        self,
        cells: ArrayLike | Pattern,
        x: int | None = None,
        y: int | None = None,
        *,
        force: bool = False,
    ) -> None:
        """Replace a rectangle of cells with an array of states, whose top-left goes to (x, y).

        `x` and `y` default to 0, but if neither is given, an array the size of the board covers the
        board. A Pattern is moved by (x, y), and replaces its whole rectangle, empty borders
        included. Cells that would lie off the board are refused, unless `force` drops them.

        A Pattern in a Margolus or triangular rule evolves differently after some moves. Those are
        refused without `force`, and if no move is given, the shortest harmless one is made.
        """
        edit = edit_for_write(self._engine, cells, x, y, force=force)
        self._engine.flip(edit.cells_to_flip(self._engine))

    @_synchronised
    def reset(self, pattern: "Source | ArraySource | Universe", *, force: bool = False) -> None:
        """Start again from `pattern`, or any other source, at its generation.

        A rule or a board that was passed to the constructor still holds. Otherwise the pattern's is
        used, or for an array the present one. `force` accepts a truncated file, and drops cells
        that lie off the board.
        """
        if is_array_source(pattern):
            pattern = pattern_of_array(pattern, self.rule, self.topology, force=force)
        check_capacity = self._engine.info.check_capacity
        self._start_from(self._overrides.load(pattern, check_capacity, self._budget, force=force))

    @_synchronised
    @_on_owners_thread
    def pattern(self, region: Rect | None = None) -> Pattern:
        """Return the cells as they are now, or only those in `region`."""
        rect = None if region is None else as_rect(region)
        snapshot = self._engine.save(rect)
        cells = snapshot.cells.detached()
        engine = self._engine
        metadata = engine.metadata if isinstance(engine, LinkedEngine) else self._label
        return pattern_of(replace(snapshot, cells=cells, extent=rect, metadata=metadata))

    @_synchronised
    def close(self) -> None:
        """Free the engine's memory. Closing twice is harmless."""
        if self._open_engine is not None:
            self._open_engine.close()
            self._open_engine = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        error_type: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    def __copy__(self) -> "Universe":
        """Return an independent universe with the same cells, engine and budget."""
        copy = Universe(
            self,
            engine=self._selection,
            memory=self._budget,
            threads=self._threads,
            context=self._context,
        )
        copy._overrides = self._overrides
        return copy

    def __deepcopy__(self, memo: object) -> "Universe":
        return self.__copy__()

    def __reduce__(self) -> tuple[Callable[[Pattern], "Universe"], tuple[Pattern], object]:
        rebuild = functools.partial(
            Universe, engine=self._selection, memory=self._budget, threads=self._threads
        )
        return rebuild, (self.pattern(),), tuple(self._overrides)

    def __setstate__(self, overrides: tuple[Rule | None, Topology | None, bool]) -> None:
        """Restore the `Overrides`, whose fields a pickle stores as a plain tuple."""
        self._overrides = Overrides(*overrides)

    def __repr__(self) -> str:
        if self._open_engine is None:
            return "<Universe: closed>"
        rule = shorten_rule(self.rule, self.topology)
        return f"<Universe {rule}: generation {self.generation:,}, {self.population:,} cells>"

    def _repr_png_(self) -> bytes | None:
        """Return a picture of the cells, for Jupyter."""
        return None if self._open_engine is None else self.pattern()._repr_png_()

    def _resolve_region(self, region: Rect | None) -> Rect | None:
        """Return `region` checked, or else a bounded board, or else the bounds of the cells."""
        if region is not None:
            return as_rect(region)
        topology = self.topology
        return topology.rect if topology.width and topology.height else self._engine.bounds

    def _start_from(self, start: Snapshot) -> None:
        """Load `start` into the engine, and keep its name, author and comments."""
        self._engine.restore(start)
        self._label = start.metadata

    @_synchronised
    def _unlink(self) -> None:
        """Load the cells that a link's owner has left into an engine of the universe's own."""
        link = self._open_engine
        if not (isinstance(link, LinkedEngine) and link.final_snapshot):
            return  # Another thread has done so.
        cells = link.final_snapshot
        engine = engine_for(
            cells, self._context, link.selection, self._budget, threads=self._threads
        )
        try:
            engine.restore(cells)
        except BaseException:
            engine.close()
            raise
        self._open_engine = engine
        self._label = cells.metadata
        link.final_snapshot = None

    @property
    def _selection(self) -> EngineName:
        """The user's choice of engine: "auto", or the name of the one that holds the cells."""
        engine = self._engine
        return engine.selection if isinstance(engine, LinkedEngine) else selection_of(engine)

    @property
    def _engine(self) -> Engine:
        """The engine. Asking for it after `close` raises an error."""
        if isinstance(self._open_engine, LinkedEngine) and self._open_engine.final_snapshot:
            self._unlink()
        if self._open_engine is None:
            raise InputError("this universe is closed")
        return self._open_engine


Universe.__module__ = "glife"  # Pickles name the class by its public address.


def engine_of(universe: Universe) -> Engine:
    """Return the engine behind a universe. This is for the rest of glife, and is not public."""
    return universe._engine


def is_linked(universe: Universe) -> bool:
    """Return whether a universe's cells belong to something else, which would show any trial."""
    return isinstance(universe._engine, LinkedEngine)


def reusable_engine(source: object, *engine_options: object) -> Engine | None:
    """Return the engine of `source`, if an analysis may run that instead of making another.

    It may if `source` is a universe that is not linked, and all the `engine_options` are None.
    """
    uses_defaults = all(option is None for option in engine_options)
    if isinstance(source, Universe) and uses_defaults and not is_linked(source):
        return engine_of(source)
    return None


def pause_owner(universe: Universe) -> None:
    """Stop the owner of a linked universe from running it. Any other universe is never running."""
    if isinstance(universe._engine, LinkedEngine):
        universe._engine.pause()


def with_engine_options_of(universe: Universe, options: LoadOptions) -> LoadOptions:
    """Return `options` with a universe's engine, budget and threads, wherever they give none."""
    return replace(
        options,
        engine=options.engine or universe._selection,
        memory=options.memory or universe._budget,
        threads=options.threads or universe._threads,
    )


def link_universe(
    universe: Universe, link: LinkedEngine, options: LoadOptions, overrides: Overrides
) -> None:
    """Close a universe's engine, and give it `link`, whose cells were loaded under `options`.

    `overrides` replace the universe's own, where they give a rule or a board.
    """
    with universe._lock:
        universe.close()
        universe._open_engine = link
        universe._budget = options.memory
        universe._threads = options.threads
        board = overrides if overrides.topology else universe._overrides
        universe._overrides = board._replace(rule=overrides.rule or universe._overrides.rule)


def edit_for_write(
    engine: Engine, cells: ArrayLike | Pattern, x: int | None, y: int | None, *, force: bool = False
) -> Edit:
    """Return the edit that `Universe.write` makes with these arguments, without applying it."""
    has_position = x is not None or y is not None
    dx = as_whole_number(0 if x is None else x, "x")
    dy = as_whole_number(0 if y is None else y, "y")
    if not isinstance(cells, Pattern):
        if engine.rule.states > 2:
            cells = Pattern.from_states(cells, engine.rule)
        else:
            cells = Pattern.from_array(cells)
        board = engine.topology.rect
        extent = cells.extent
        covers_board = extent and (extent.width, extent.height) == (board.width, board.height)
        if covers_board and not has_position:
            dx = board.x
            dy = board.y
    elif not has_position:
        dx, dy = aligned_move(0, 0, cells, engine, cells.bounds)
    elif not force:
        require_aligned_move(dx, dy, cells, engine)
    snapshot = snapshot_of(cells).moved(dx, dy)
    if not has_history(engine.rule):
        snapshot = without_marks(snapshot, force=force)
    snapshot = with_rule(snapshot, engine.rule)
    drawn = clip_to_board(snapshot, engine.topology, force=force).cells
    return Edit(engine.generation, drawn, erased_rect=snapshot.frame)
