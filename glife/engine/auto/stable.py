"""The engines that one `auto` has, each made when it is first wanted, and which to start on."""

import contextlib
from collections.abc import Callable

from glife.core import Blocks, Footprint, Packed, RoomCheck, Snapshot
from glife.core.trees import Tree
from glife.core.trees.building import distinct
from glife.engine.protocol import CARD_SPEEDS, Engine, EngineName
from glife.system import CapacityError, NoGLError, notice

_SMALL_JOB_CELLS = 2**22
_FEW_BLOCKS, _MANY_BLOCKS = 2**12, 2**16
_SPARSE = 64  # Cells in a block. Ash has twice as many.
_REGULAR = 0.6  # The share of a sample of blocks that are distinct.
_CELLS_A_TILE = 2**14


class Stable:
    def __init__(self, make: Callable[[EngineName], Engine]) -> None:
        self._make = make
        self.made: dict[EngineName, Engine] = {}
        self._no_gl: NoGLError | None = None

    def get(self, name: EngineName) -> Engine:
        if name == "gpu" and self._no_gl:
            raise self._no_gl
        if name not in self.made:
            try:
                self.made[name] = self._make(name)
            except NoGLError as error:
                self._no_gl = error
                raise
        return self.made[name]

    def suited(self, pattern: Snapshot, choice: EngineName, working: EngineName | None) -> Engine:
        """Before anything has been measured."""
        if choice in ("gpu", "numpy"):
            return self.get(choice)
        on_plane = not pattern.topology.bounded
        if on_plane and (choice == "hashlife" or _suits_hashlife(pattern, working)):
            return self.get("hashlife")
        try:
            return self.get("gpu")
        except NoGLError:
            board = pattern.topology.width * pattern.topology.height
            if max(board, pattern.cells.nbytes * 8) > _SMALL_JOB_CELLS:
                if on_plane:
                    return self.get("hashlife")
                raise
        if "numpy" not in self.made:
            runs = "starts" if on_plane else "runs"
            notice(
                f"no OpenGL here, so the slow numpy engine {runs} this; `glife doctor` has the cure"
            )
        return self.get("numpy")

    def gpu_may_beat(self, working: Engine, speed: float) -> bool:
        """Told as cheaply as it can be: a device is opened only if the best card might."""
        rate, most = CARD_SPEEDS
        if self._no_gl or speed > min(most, rate / max(working.cell_count, 1)):
            return False
        tiles = working.save().cells.footprint.tiles
        with contextlib.suppress(NoGLError):
            return speed * tiles * _CELLS_A_TILE < rate and speed < self.get("gpu").top_speed(tiles)
        return False

    def close(self) -> None:
        while self.made:
            self.made.popitem()[1].close()


def has_room(first: RoomCheck, second: RoomCheck) -> RoomCheck:
    """A check that passes if either does, and otherwise gives the first one's refusal."""

    def check(footprint: Footprint) -> None:
        try:
            first(footprint)
        except NoGLError:
            second(footprint)
        except CapacityError as refusal:
            try:
                second(footprint)
            except CapacityError:
                raise refusal from None

    return check


def _suits_hashlife(pattern: Snapshot, working: EngineName | None) -> bool:
    """A tree does, and so do many blocks that repeat or are nearly empty."""
    if not isinstance(pattern.cells, Packed):
        return isinstance(pattern.cells, Tree)
    cells = max(pattern.cells.planes(), key=len)
    if len(cells) <= _FEW_BLOCKS:
        return working == "hashlife"
    sample = Blocks(
        cells.keys[:: len(cells) // _FEW_BLOCKS], cells.rows[:: len(cells) // _FEW_BLOCKS]
    )
    is_regular = len(distinct(sample.rows)[0]) < _REGULAR * len(sample)
    return is_regular or (len(cells) > _MANY_BLOCKS and sample.population < _SPARSE * len(sample))
