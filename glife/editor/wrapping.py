"""Rectangles and patterns that lie across a board's joined edges, as on a torus or a Klein bottle.

*Unrolling* surrounds the board with copies of itself, which may be shifted, flipped or turned. A
pattern that straddles a joined edge is whole in the unrolled plane, so it can be moved and turned
there as any other. *Wrapping* takes its cells from there to the board, where they lie in *pieces*.

A pattern's *extent* is its rectangle, which may have empty margins round the live cells.
"""

import functools
import itertools
from collections.abc import Iterable
from dataclasses import replace
from operator import or_
from typing import NamedTuple

from glife.analysis.edges import copy_rect_to_board
from glife.core import Blocks, Cells, Rect, Snapshot, Topology, combine
from glife.core.topology import BoardImage, board_images
from glife.editor.shapes import Cell
from glife.system import InputError


class Piece(NamedTuple):
    """The part of an unrolled rectangle that lies in one copy of the board."""

    image: BoardImage  # The transform from that copy to the board.
    on_board: Rect  # Where the part lies on the board.


def straddles(rect: Rect, topology: Topology) -> bool:
    """Return whether `rect` reaches past a joined edge."""
    return topology.kind != "plane" and not topology.rect.contains(rect)


def pieces_of(rect: Rect, topology: Topology) -> list[Piece]:
    """Return the pieces of an unrolled rectangle. What lies past a dead edge is left out."""
    images = board_images(topology if straddles(rect, topology) else Topology())
    return [
        Piece(image, on_board)
        for image in images
        if (on_board := copy_rect_to_board(image, rect).intersection(topology.rect))
    ]


def union_of(parts: Iterable[Cells]) -> Cells:
    """Return the cells of all the parts together. A single part is not copied."""
    first, *others = [*parts] or [Blocks.empty()]
    return functools.reduce(functools.partial(combine, or_), others, first)


def cells_within(cells: Cells, rect: Rect, topology: Topology) -> Cells:
    """Return those of a board's cells that an unrolled rectangle covers, without moving them."""
    return union_of(cells.clipped(piece.on_board) for piece in pieces_of(rect, topology))


def wrap(cells: Cells, topology: Topology) -> Cells:
    """Return unrolled cells as they lie on the board."""
    bounds = cells.bounds
    if bounds is None or not straddles(bounds, topology):
        return cells
    return union_of(
        _map_cells(image, cells.clipped(copy_rect_to_board(_inverse(image), on_board)))
        for image, on_board in pieces_of(bounds, topology)
    )


def unroll(cells: Cells, rect: Rect, topology: Topology) -> Cells:
    """Return a board's cells, which all lie in the pieces of `rect`, as they lie in `rect`."""
    if not straddles(rect, topology):
        return cells
    return union_of(
        _map_cells(_inverse(image), cells.clipped(on_board))
        for image, on_board in pieces_of(rect, topology)
    )


def unroll_near(later: Snapshot, earlier: Snapshot, distance: int) -> Snapshot:
    """Unroll a later generation of the unrolled pattern `earlier`, so that it lies where that did.

    `later` is on its board, and its cells have spread by at most `distance`. It keeps the earlier
    extent if the board has room for that. If it has spread all the way round, it stays as it is.
    """
    topology = later.topology
    extent = earlier.frame
    assert extent is not None
    if not straddles(extent.grown(distance), topology):
        return replace(later, extent=extent)
    choices: list[tuple[Rect, Rect | None]] = [(extent, extent), (extent.grown(distance), extent)]
    if earlier.bounds:
        choices.append((earlier.bounds.grown(distance), None))
    for rect, kept_extent in choices:
        if _fits(rect, topology):
            cells = unroll(cells_within(later.cells, rect, topology), rect, topology)
            if cells.population == later.cells.population:
                return replace(later, cells=cells, extent=kept_extent)
    return replace(later, extent=None)


def map_cell(image: BoardImage, cell: Cell) -> Cell:
    """Return a cell's position under the transform `image`."""
    x, y, _, _ = copy_rect_to_board(image, Rect(*cell, 1, 1))
    return x, y


def map_pattern(image: BoardImage, pattern: Snapshot) -> Snapshot:
    """Return a whole pattern, with its extent, under the transform `image`."""
    extent = pattern.extent and copy_rect_to_board(image, pattern.extent)
    return replace(pattern, cells=_map_cells(image, pattern.cells), extent=extent)


class Landing(NamedTuple):
    """Where a pattern goes when it is put down on a board."""

    image: BoardImage  # The transform that brings the pattern to the board, or across its edge.
    extent: Rect  # The pattern's extent after that transform.

    def pieces(self, topology: Topology) -> list[Piece]:
        """Return the pattern's pieces, with the transforms from where it was before it landed."""
        pieces = pieces_of(self.extent, topology)
        return [Piece(_compose(self.image, image), on_board) for image, on_board in pieces]


def landing_of(frame: Rect, bounds: Rect | None, topology: Topology) -> Landing:
    """Return where an unrolled pattern lands, or raise an InputError if it cannot be put down.

    `frame` is its extent, and `bounds` is the bounding box of its cells. The extent loses any empty
    margins that would lie on one another.
    """
    board = topology.rect
    if not straddles(frame, topology):
        if bounds and not board.contains(bounds):
            raise InputError("that would put cells off the board; move it, or enlarge the board")
        return Landing(_translation(0, 0), frame)
    on_board = frame.intersection(board)
    for rect in (frame, on_board and on_board.union(bounds), bounds):
        if rect:
            image = _image_towards_board(rect, topology)
            extent = copy_rect_to_board(image, rect)
            if _fits(extent, topology):
                return Landing(image, extent)
    _, _, width, height = bounds or frame
    if width > board.width or height > board.height:
        raise InputError(
            f"that is {width:,} x {height:,} cells, so it would lie on itself round the board "
            f":{topology}; enlarge the board"
        )
    raise InputError(
        f"that would lie on itself at a corner of the board :{topology}; move it along the edge"
    )


def _fits(rect: Rect, topology: Topology) -> bool:
    """Return whether each cell of an unrolled rectangle is a different cell of the board."""
    pieces = [piece.on_board for piece in pieces_of(rect, topology)]
    if sum(piece.width * piece.height for piece in pieces) != rect.width * rect.height:
        return False
    return not any(one.intersection(other) for one, other in itertools.combinations(pieces, 2))


def _image_towards_board(rect: Rect, topology: Topology) -> BoardImage:
    """Return the transform that takes the middle of an unrolled rectangle to the board."""
    # A sphere's joins turn a pattern. If that happened halfway, a further nudge by the same key
    # would slide it along the edge, instead of finishing the crossing.
    if topology.kind == "sphere" and rect.intersection(topology.rect):
        return _translation(0, 0)
    middle = Rect(rect.x + rect.width // 2, rect.y + rect.height // 2, 1, 1)
    dx, dy = _move_to_nearby_copy(middle.x, middle.y, topology)
    ((image, _),) = pieces_of(middle.moved(dx, dy), topology)
    return _compose(_translation(dx, dy), image)


def _move_to_nearby_copy(x: int, y: int, topology: Topology) -> tuple[int, int]:
    """Return a move from an unrolled cell to the same cell on the board or in an adjoining copy."""
    board = topology.rect
    # Two twists cancel, so every second copy is a plain translation of the board.
    boards = 1 if topology.kind == "torus" else 2
    width = boards * board.width
    height = boards * board.height
    shift = topology.shift if topology.kind == "torus" else 0
    if topology.axis == "x":
        rows = (y - board.y) // height
        columns = (x + rows * shift - board.x) // width
        return rows * shift - columns * width, -rows * height
    columns = (x - board.x) // width
    rows = (y + columns * shift - board.y) // height
    return -columns * width, columns * shift - rows * height


def _translation(dx: int, dy: int) -> BoardImage:
    return BoardImage(False, 1, 1, dx, dy)


def _compose(first: BoardImage, second: BoardImage) -> BoardImage:
    """Return the transform that does `first` and then `second`."""
    sign_u, sign_v = (first.sign_y, first.sign_x) if second.swap else (first.sign_x, first.sign_y)
    dx, dy = map_cell(second, (first.dx, first.dy))
    swap = first.swap != second.swap
    return BoardImage(swap, second.sign_x * sign_u, second.sign_y * sign_v, dx, dy)


def _inverse(image: BoardImage) -> BoardImage:
    """Return the transform from the board to the copy `image`."""
    swap, sign_x, sign_y, dx, dy = image
    if swap:
        return BoardImage(True, sign_y, sign_x, -sign_y * dy, -sign_x * dx)
    return BoardImage(False, sign_x, sign_y, -sign_x * dx, -sign_y * dy)


def _map_cells(image: BoardImage, cells: Cells) -> Cells:
    """Return the cells under the transform `image`."""
    swap, sign_x, sign_y, dx, dy = image
    if swap:
        cells = cells.transposed()
    # A mirror takes x to -1 - x, which is one short of -x.
    if sign_x < 0:
        cells = cells.mirrored_x()
        dx += 1
    if sign_y < 0:
        cells = cells.mirrored_y()
        dy += 1
    return cells.moved(dx, dy) if dx or dy else cells
