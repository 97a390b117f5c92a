"""A peer's own copy of the shared board, and the checksum by which two copies are compared."""

from typing import Protocol

from glife.api import Universe, engine_of, pattern_of, snapshot_of
from glife.core import Cells, Snapshot
from glife.core.combining import fingerprint
from glife.engine import Edit, Engine
from glife.engine.protocol import WrongCellsError
from glife.sharing.protocol import Checksum

_MAX_FINGERPRINTED_BYTES = 256 * 2**20  # Reading back more cells would stall the board.


class Replica(Protocol):
    """One peer's copy of the shared board: a plain universe, or an editor's document."""

    # The epoch: which of the host's patterns this is, counted from 1.
    epoch: int
    # Whether a person aims edits at what they see, so that those make no sense on another pattern.
    is_interactive: bool

    @property
    def engine(self) -> Engine:
        """The engine that holds the cells."""

    @property
    def change_marker(self) -> object:
        """A marker object that is replaced whenever the cells change other than by running."""

    def apply_edit(self, edit: Edit, flips: Cells) -> None:
        """Apply an edit, given the cells that it flips."""

    def advance(self, generations: int, seconds: float) -> int:
        """Run up to `generations`, for about `seconds` at most, and return how many were run."""

    def snapshot(self) -> Snapshot:
        """Return the board with its metadata, and with cells that are detached from the engine."""

    def load_snapshot(self, snapshot: Snapshot, epoch: int) -> None:
        """Replace the whole board with a snapshot, which belongs to the given epoch."""


class HeadlessReplica(Replica):
    """The copy of the board that a peer with no window keeps: a universe, with no history."""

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
    """Return the engine's population, and its cells' fingerprint if they are cheap to read."""
    is_cheap_to_read = engine.snapshot_fits(_MAX_FINGERPRINTED_BYTES)
    population = str(engine.cell_count)
    return Checksum(population, fingerprint(engine.save().cells) if is_cheap_to_read else None)


def matches_checksum(engine: Engine, expected: Checksum) -> bool:
    """Return whether the engine's cells have this checksum, as far as both sides can tell."""
    own = compute_checksum(engine)
    if own.fingerprint is None or expected.fingerprint is None:
        return own.population == expected.population
    return own == expected
