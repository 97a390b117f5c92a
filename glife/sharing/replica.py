"""A peer's own copy of the shared board, and the checksum by which two copies are compared.

A *peer* is the host of a board that is shared over the network, or one of its guests. A *snapshot*
is a whole board as a value: its cells, rule, topology and generation.
"""

from typing import Protocol

from glife.api import Universe, engine_of, pattern_of, snapshot_of
from glife.core import Cells, Snapshot
from glife.core.combining import fingerprint
from glife.engine import Edit, Engine
from glife.engine.protocol import WrongCellsError
from glife.sharing.protocol import Checksum

# The size of the largest pattern whose cells are hashed for a checksum. Reading a larger one back
# from the engine would stall the board.
_MAX_FINGERPRINTED_BYTES = 256 * 2**20


class Replica(Protocol):
    """One peer's copy of the shared board: a plain universe, or an editor's document."""

    # A counter, from 1, that goes up whenever the host replaces the shared pattern.
    epoch: int
    # Whether edits come from a person at a window, and not from a program. If so, the host refuses
    # an edit that arrives after the pattern that it was drawn on has been replaced.
    is_interactive: bool

    @property
    def engine(self) -> Engine:
        """The engine that holds the cells."""

    @property
    def change_marker(self) -> object:
        """A token that is replaced by a new object whenever the cells change, except by running."""

    def apply_edit(self, edit: Edit, flips: Cells) -> None:
        """Apply an edit. `flips` is the XOR of the cells before and after it."""

    def advance(self, generations: int, seconds: float) -> int:
        """Run up to `generations`, for about `seconds` at most, and return how many were run."""

    def snapshot(self) -> Snapshot:
        """Return the whole board, as a copy that shares no memory with the engine."""

    def load_snapshot(self, snapshot: Snapshot, epoch: int) -> None:
        """Replace the whole board with a snapshot, and take `epoch` as this copy's epoch."""


class HeadlessReplica(Replica):
    """The copy of the board that a peer with no window keeps, in a plain `Universe`."""

    is_interactive = False

    def __init__(self, universe: Universe) -> None:
        self.universe = universe
        self.epoch = 1
        self.initial_change_marker = object()  # The marker until the first edit.
        self._engine = engine_of(universe)
        self._change_marker = self.initial_change_marker
        self._wrong_cells_error: WrongCellsError | None = None

    @property
    def engine(self) -> Engine:
        return self._engine

    @property
    def change_marker(self) -> object:
        return self._change_marker

    def apply_edit(self, edit: Edit, flips: Cells) -> None:
        self._engine.flip(flips)
        self._change_marker = object()

    def advance(self, generations: int, seconds: float) -> int:
        try:
            return self._engine.advance(generations, seconds)
        except WrongCellsError as error:
            self._wrong_cells_error = error
            raise

    def snapshot(self) -> Snapshot:
        if self._wrong_cells_error:  # Wrong cells must reach no guest and no file.
            raise self._wrong_cells_error
        return snapshot_of(self.universe.pattern())

    def load_snapshot(self, snapshot: Snapshot, epoch: int) -> None:
        self.universe.reset(pattern_of(snapshot))
        self.epoch = epoch
        self._change_marker = object()
        self._wrong_cells_error = None


def compute_checksum(engine: Engine) -> Checksum:
    """Return the engine's population, and a hash of its cells if they are cheap to read."""
    is_cheap_to_read = engine.snapshot_fits(_MAX_FINGERPRINTED_BYTES)
    population = str(engine.nonempty_cell_count)
    return Checksum(population, fingerprint(engine.save().cells) if is_cheap_to_read else None)


def matches_checksum(engine: Engine, expected: Checksum) -> bool:
    """Return whether the engine's cells have this checksum.

    If either checksum has no hash of the cells, only the populations are compared.
    """
    own = compute_checksum(engine)
    if own.fingerprint is None or expected.fingerprint is None:
        return own.population == expected.population
    return own == expected
