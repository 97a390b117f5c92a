"""The board on which one soup is run: a small set of tiles, which sleep while nothing changes.

A *tile* is 48 x 48 cells, stored as a word for each row, whose cells begin at bit HALO. Its *place*
is its index in a square grid of tiles, and its *slot* is its index in the arrays. Slot 0 is always
empty, and stands for every tile that does not exist. A *pass* steps the *awake* tiles by up to 8
generations. A tile stays awake only if that changes a cell in it, or within 8 cells of it.

A *packed* cell is the one integer y * ROW_STRIDE + x. A `Box` is the least and greatest x and y of
some cells.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from glife.analysis.objects.loops import ROW_STRIDE
from glife.analysis.search.ash.arrays import lazy_zeros
from glife.core.grid import Ints
from glife.engine.machine_code import Kernel
from glife.engine.tile_kernel import CHANGED, DIRECTIONS, HALO, SIDE
from glife.system.compiling import jit_inline, jit_shared
from glife.system.intrinsics import address_of, call_address, count_bits, highest_bit, lowest_bit

Box: TypeAlias = tuple[float, float, float, float]  # Left, top, right and bottom.
Records: TypeAlias = NDArray[np.void]

GRID_SIDE = 1000  # In tiles.
MAX_TILES = 2**14
# No tile is made so near the grid's edge. Then cells that are copied from the board can be run for
# the longest period, and keep positive coordinates.
_GRID_MARGIN = 32

# The planes of `Board.words`. Planes 0 and 1 take turns to hold the cells, and `find_period` writes
# the other two.
_START = 2
ENVELOPE = 3  # The cells that are alive in any generation of the period.

_TILE = np.dtype(
    [
        ("place", np.int64),
        ("awake_in_pass", np.int64),  # The number of the last pass for which it was woken.
        ("is_changed", np.int64),  # Whether it is in `Board.changed`.
        ("grouped_at", np.int64),  # The last generation at which it was tried as part of a ship.
        # The rest is as of the last `measure_changes`.
        ("population", np.int64),
        ("hash", np.int64),
        ("box", np.float64, 4),
    ]
)
_STATE = np.dtype(
    [
        ("kernel", np.int64),  # The address of the function that steps a tile.
        ("front", np.int64),  # The plane that holds the cells.
        ("passes", np.int64),
        ("tile_steps", np.int64),  # The sum of the awake tiles of every pass.
        ("tile_count", np.int64),  # With slot 0.
        ("awake_count", np.int64),
        ("changed_count", np.int64),
        ("is_full", np.int64),  # 1 if a tile could not be made, so that the cells are wrong.
        # These are the sums over the tiles.
        ("population", np.int64),
        ("hash", np.int64),
    ]
)
_ROW_FACTORS = np.random.PCG64(0).random_raw(SIDE).view(np.int64) | 1  # For hashing a tile.


class Board(NamedTuple):
    """The arrays that hold one soup."""

    state: Records  # One `_STATE`.
    words: Ints  # [plane, slot, row]
    slots: NDArray[np.int16]  # By place.
    tiles: Records  # A `_TILE` for each slot.
    neighbours: NDArray[np.int32]  # The slots of the 3 x 3 tiles round each slot.
    awake: Ints  # The slots to step, in a row for each value of "front".
    changed: Ints  # The slots that have changed since `forget_changes`.


def new_board(kernel: Kernel) -> Board:
    """Return an empty board. The caller must keep `kernel` alive for as long as it is used."""
    state = np.zeros(1, _STATE)
    state["kernel"] = kernel.address
    return Board(
        state=state,
        words=lazy_zeros(ENVELOPE + 1, MAX_TILES, SIDE),
        slots=np.zeros(GRID_SIDE**2, np.int16),
        tiles=np.zeros(MAX_TILES, _TILE),
        neighbours=np.zeros((MAX_TILES, DIRECTIONS), np.int32),
        awake=np.zeros((2, MAX_TILES + 1), np.int64),
        changed=np.zeros(MAX_TILES + 1, np.int64),
    )


def live_cells(board: Board) -> tuple[Ints, Ints]:
    """Return the x and the y of the board's live cells."""
    state = board.state[0]
    words = board.words[state["front"], : state["tile_count"]]
    slots, rows = np.nonzero(words)
    owners, columns = np.nonzero(words[slots, rows, None] >> HALO + np.arange(SIDE) & 1)
    tile_rows, tile_columns = np.divmod(board.tiles["place"][slots[owners]], GRID_SIDE)
    return tile_columns * SIDE + columns, tile_rows * SIDE + rows[owners]


@jit_inline
def load_soup(board: Board, rows: Ints) -> None:
    """Empty the board, and put a soup of up to 32 x 32 cells in the middle of its middle tile.

    `rows` has a word for each row, whose bit 0 is the leftmost cell.
    """
    state = board.state[0]
    for slot in range(1, state["tile_count"]):
        board.slots[board.tiles[slot]["place"]] = 0
    state["tile_count"] = 1
    state["tile_steps"] = state["awake_count"] = state["changed_count"] = state["is_full"] = 0
    state["population"] = state["hash"] = 0
    slot = _add_tile(board, GRID_SIDE // 2 * (GRID_SIDE + 1))
    _wake(board, slot)
    _note_change(board, slot)
    columns = occupied_rows = 0
    for row in range(len(rows)):
        columns |= rows[row]
        occupied_rows |= int(rows[row] != 0) << row
    # The cells are centred, so that it makes no difference where in its array a soup lies.
    left, right = lowest_bit(columns), highest_bit(columns)
    top, bottom = lowest_bit(occupied_rows), highest_bit(occupied_rows)
    first_bit = HALO + (SIDE - 1 - right + left) // 2
    first_row = (SIDE - 1 - bottom + top) // 2
    for row in range(top, bottom + 1):
        board.words[state["front"], slot, first_row + row - top] = rows[row] >> left << first_bit


@jit_inline
def _offset(direction: int) -> int:
    """Return the difference in place to one of the 3 x 3 tiles round a tile, in reading order."""
    return (direction // 3 - 1) * GRID_SIDE + direction % 3 - 1


@jit_shared
def _add_tile(board: Board, place: int) -> int:
    """Make an empty tile and return its slot. If there is no room, note that and return 0."""
    state = board.state[0]
    slot: int = state["tile_count"]
    row, column = divmod(place, GRID_SIDE)
    is_outside = min(row, column) < _GRID_MARGIN or max(row, column) >= GRID_SIDE - _GRID_MARGIN
    if is_outside or slot == MAX_TILES:
        state["is_full"] = 1
        return 0
    state["tile_count"] += 1
    board.slots[place] = slot
    tile = board.tiles[slot]
    tile["place"] = place
    tile["is_changed"] = tile["grouped_at"] = tile["population"] = tile["hash"] = 0
    tile["awake_in_pass"] = -1
    for plane in range(ENVELOPE + 1):
        for row in range(SIDE):
            board.words[plane, slot, row] = 0
    for direction in range(DIRECTIONS):
        neighbour = board.slots[place + _offset(direction)]
        board.neighbours[slot, direction] = neighbour
        if neighbour:
            board.neighbours[neighbour, DIRECTIONS - 1 - direction] = slot
    return slot


@jit_inline
def _wake(board: Board, slot: int) -> None:
    """Have the next pass step a tile."""
    state = board.state[0]
    tile = board.tiles[slot]
    # A branch here could not be predicted, so a slot that is listed already is overwritten.
    board.awake[state["front"], state["awake_count"]] = slot
    state["awake_count"] += tile["awake_in_pass"] != state["passes"]
    tile["awake_in_pass"] = state["passes"]


@jit_inline
def _note_change(board: Board, slot: int) -> None:
    """Add a tile to `board.changed`, unless it is there."""
    state = board.state[0]
    tile = board.tiles[slot]
    board.changed[state["changed_count"]] = slot
    state["changed_count"] += 1 - tile["is_changed"]
    tile["is_changed"] = 1


@jit_inline
def _wake_neighbours(board: Board, slot: int, directions: int) -> None:
    """Wake those of the 3 x 3 tiles round a tile whose bits are set, and make any that are new."""
    while directions:
        direction = lowest_bit(directions)
        directions &= directions - 1
        neighbour = board.neighbours[slot, direction]
        if not neighbour:
            neighbour = _add_tile(board, board.tiles[slot]["place"] + _offset(direction))
        if neighbour:
            _wake(board, neighbour)


@jit_shared
def step(board: Board, passes: int, generations: int) -> None:
    """Make some passes of so many `generations`. All tiles must be awake if that number changes."""
    state = board.state[0]
    for _ in range(passes):
        front = state["front"]
        awake_count = state["awake_count"]
        state["front"] = 1 - front
        state["awake_count"] = 0
        state["passes"] += 1
        state["tile_steps"] += awake_count
        source = address_of(board.words[front])
        target = address_of(board.words[1 - front])
        for index in range(awake_count):
            slot = board.awake[front, index]
            neighbours = address_of(board.neighbours[slot])
            arguments = source, target, neighbours, generations, 0, 0, 0  # See `KERNEL_SIGNATURE`.
            flags = call_address(state["kernel"], arguments)
            if flags & CHANGED:
                _note_change(board, slot)
                _wake_neighbours(board, slot, flags & 2**DIRECTIONS - 1)


@jit_inline
def box_of_tile(board: Board, plane: int, slot: int) -> Box:
    """Return the box round a tile's cells in one plane. If it has none, left is beyond right."""
    columns = rows = 0
    for row in range(SIDE):
        word = board.words[plane, slot, row]
        columns |= word
        rows |= int(word != 0) << row
    grid_row, grid_column = divmod(board.tiles[slot]["place"], GRID_SIDE)
    x = float(grid_column * SIDE - HALO)
    y = float(grid_row * SIDE)
    left, right = lowest_bit(columns), highest_bit(columns)
    return x + left, y + lowest_bit(rows), x + right, y + highest_bit(rows)


@jit_shared
def measure_changes(board: Board) -> None:
    """Update the population, hash and box of each changed tile, and the board's sums."""
    state = board.state[0]
    front = state["front"]
    for index in range(state["changed_count"]):
        slot = board.changed[index]
        tile = board.tiles[slot]
        population = row_hashes = 0
        for row in range(SIDE):
            word = board.words[front, slot, row]
            population += count_bits(word)
            row_hashes += (word ^ word >> 32) * _ROW_FACTORS[row]
        tile_hash = (row_hashes ^ row_hashes >> 32) * (2 * tile["place"] + 1)
        state["population"] += population - tile["population"]
        state["hash"] += tile_hash - tile["hash"]
        tile["population"] = population
        tile["hash"] = tile_hash
        box = tile["box"]
        box[0], box[1], box[2], box[3] = box_of_tile(board, front, slot)


@jit_inline
def forget_changes(board: Board) -> None:
    """Empty `board.changed`, whose tiles must have been measured."""
    state = board.state[0]
    for index in range(state["changed_count"]):
        board.tiles[board.changed[index]]["is_changed"] = 0
    state["changed_count"] = 0


@jit_inline
def list_cells(board: Board, slot: int, cells: Ints, count: int) -> int:
    """Append a tile's packed cells to the `count` that are in `cells`, and return the new count."""
    corner = tile_corner(board, slot)
    for row in range(SIDE):
        word = board.words[board.state[0]["front"], slot, row] >> HALO
        while word:
            cells[count] = corner + row * ROW_STRIDE + lowest_bit(word)
            count += 1
            word &= word - 1
    return count


@jit_inline
def tile_corner(board: Board, slot: int) -> int:
    """Return the packed top-left cell of a tile."""
    row, column = divmod(board.tiles[slot]["place"], GRID_SIDE)
    corner: int = SIDE * (row * ROW_STRIDE + column)
    return corner


@jit_inline
def locate(cell: int) -> tuple[int, int, int]:
    """Return the place of a packed cell's tile, and the cell's row and bit in that tile."""
    # Unsigned division is the quicker.
    x = np.uint32(cell)
    y = np.uint32(cell >> 32)
    column = int(x // np.uint32(SIDE))
    row = int(y // np.uint32(SIDE))
    return row * GRID_SIDE + column, int(y) - row * SIDE, int(x) - column * SIDE + HALO


@jit_inline
def erase_tile(board: Board, slot: int) -> None:
    """Empty a measured tile whose cells affect no other."""
    state = board.state[0]
    tile = board.tiles[slot]
    for row in range(SIDE):
        board.words[0, slot, row] = board.words[1, slot, row] = 0
    state["population"] -= tile["population"]
    state["hash"] -= tile["hash"]
    tile["population"] = tile["hash"] = 0


@jit_inline
def set_cell(board: Board, cell: int) -> None:
    """Bring a packed cell to life, or note that there is no room for it."""
    if not (0 <= cell >> 32 < GRID_SIDE * SIDE and cell & ROW_STRIDE - 1 < GRID_SIDE * SIDE):
        board.state[0]["is_full"] = 1
        return
    place, row, bit = locate(cell)
    slot = int(board.slots[place]) or _add_tile(board, place)
    if slot:
        board.words[board.state[0]["front"], slot, row] |= 1 << bit
        _note_change(board, slot)
        _wake_neighbours(board, slot, 2**DIRECTIONS - 1)


@jit_inline
def wake_all(board: Board) -> None:
    """Have the next pass step every tile."""
    for slot in range(1, board.state[0]["tile_count"]):
        _wake(board, slot)


@jit_shared
def find_period(board: Board, max_period: int) -> int:
    """Run the board until it is as it began, and return how long that took, or 0 if too long.

    This also draws the ENVELOPE. The cells are left on a later generation if they do not repeat.
    """
    state = board.state[0]
    words = board.words
    for slot in range(1, state["tile_count"]):
        for row in range(SIDE):
            words[_START, slot, row] = words[ENVELOPE, slot, row] = words[state["front"], slot, row]
    wake_all(board)
    for period in range(1, max_period + 1):
        step(board, 1, 1)
        if state["is_full"]:
            break
        front = state["front"]
        differences = 0
        for index in range(state["changed_count"]):
            slot = board.changed[index]
            for row in range(SIDE):
                words[ENVELOPE, slot, row] |= words[front, slot, row]
                differences |= words[front, slot, row] ^ words[_START, slot, row]
        if not differences:
            return period
    return 0
