"""Edits and boards into messages, and back. Nothing that comes back is taken on trust."""

import contextlib
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glife.core import Blocks, Cells, Label, Packed, Rect, Snapshot, grid, layered, rule_string
from glife.core.blocks import BLOCK
from glife.core.limits import (
    MAX_COORDINATE,
    format_bytes,
    require_coordinates,
    require_memory,
)
from glife.core.rect import as_rect
from glife.core.rule import parse_carried, source_of
from glife.core.trees import Builder, StateTree, Tree, glyphs
from glife.core.trees.root import LEAF, LEAF_LEVEL
from glife.engine import Edit, Engine
from glife.sharing.messages import (
    MOST_EDIT_BYTES,
    Board,
    Branches,
    Packet,
    Planes,
    Stroke,
)
from glife.system import InputError

_UNIVERSE = Rect(0, 0, 1, 1).grown(MAX_COORDINATE)


class MalformedError(InputError):
    """No glife would send this."""


def can_travel(edit: Edit) -> bool:
    parts = edit.drawn, edit.erased
    spelled_out = all(isinstance(part, Packed) for part in parts)
    return spelled_out and sum(part.nbytes for part in parts) <= MOST_EDIT_BYTES


def require_travel(edit: Edit) -> None:
    if not can_travel(edit):
        raise InputError(
            f"a guest's edit can hold at most {format_bytes(MOST_EDIT_BYTES)} of cells, spelled "
            "out; the host can make a larger one"
        )


def stroke_of(edit: Edit, name: str, edition: int | None = None) -> Stroke:
    cleared = edit.cleared and edit.cleared.intersection(_UNIVERSE)
    drawn, erased = _planes_of(edit.drawn), _planes_of(edit.erased.blocks())
    return Stroke(edit.id, name, drawn, erased, cleared, edition)


def edit_in(stroke: Stroke, author: int, engine: Engine) -> Edit:
    """For the engine's present generation."""
    with _checking():
        _require(stroke.size <= MOST_EDIT_BYTES, "an edit is too large")
        drawn, erased = _cells_in(stroke.drawn), _cells_in(stroke.erased)
        cleared = stroke.cleared and as_rect(stroke.cleared)
    return Edit(engine.generation, drawn, erased, cleared, author=str(author), id=stroke.id)


def board_of(snapshot: Snapshot, edition: int) -> Board:
    """Its cells are detached, so any thread may call this."""
    cells = snapshot.cells
    return Board(
        [] if isinstance(cells, Tree) else _planes_of(cells),
        _branches_of(cells) if isinstance(cells, Tree) else None,
        rule_string(snapshot.rule, snapshot.topology),
        source_of(snapshot.rule),
        str(snapshot.generation),
        # A file's name may hold bytes that are no text.
        (_text(snapshot.label.name), _text(snapshot.label.author), snapshot.label.comments),
        edition,
    )


def snapshot_in(board: Board, memory: int | None) -> Snapshot:
    tree = board.tree
    packets = [*tree.levels, tree.leaves] if tree else [p for plane in board.cells for p in plane]
    require_memory(sum(packet.size for packet in packets), "the shared board", memory)
    with _checking():
        rule, topology = parse_carried(board.rule, board.rule_file)
        cells = _tree_in(tree, memory) if tree else _cells_in(board.cells)
        _require(cells.highest < rule.states, "cells have states that the rule lacks")
        _require(
            not cells.bounds or topology.rect.contains(cells.bounds), "cells are off the board"
        )
    return Snapshot(cells, rule, topology, int(board.generation), label=Label(*board.label))


def _text(text: str) -> str:
    return text.encode(errors="replace").decode()


def _planes_of(cells: Cells) -> Planes:
    return [
        (_packet_of(np.stack(grid.split_keys(plane.keys))), _packet_of(plane.rows))
        for plane in (cells.planes() if cells else ())
    ]


def _cells_in(planes: Planes) -> Packed:
    layers = []
    for key_packet, row_packet in planes:
        places = _array_in(key_packet, np.int64).reshape(2, -1)
        rows = _array_in(row_packet, np.uint64).reshape(places.shape[1], BLOCK)
        require_coordinates(BLOCK * int(places.min(initial=0)), BLOCK * int(places.max(initial=0)))
        keys = grid.make_keys(*places)
        _require(bool((keys[1:] > keys[:-1]).all()), "blocks are out of order")
        layers.append(Blocks.of(keys, rows))
    return _in_range(layered(layers or [Blocks.empty()]))


def _branches_of(tree: Tree) -> Branches:
    root, levels = tree.root, []
    squares = np.array([root.node], np.int32)
    for _ in range(root.level, LEAF_LEVEL, -1):
        squares, places = np.unique(root.children[squares].ravel(), return_inverse=True)
        levels.append(_packet_of(places.astype(np.uint32)))
    return Branches(levels, _packet_of(root.leaves[squares]), isinstance(tree, StateTree))


def _tree_in(branches: Branches, memory: int | None) -> Tree:
    builder, leaves = Builder(memory), _array_in(branches.leaves, np.uint16).reshape(-1, LEAF)
    if branches.has_states:
        leaves = glyphs.leaves_of(glyphs.states_of(leaves))
    squares = builder.add_leaves(leaves)
    for level, packet in enumerate(reversed(branches.levels), LEAF_LEVEL + 1):
        squares = builder.add_nodes(squares[_array_in(packet, np.uint32)].reshape(-1, 4), level)
    root = builder.root(int(squares.item()), level)
    return _in_range((StateTree if branches.has_states else Tree)(root, memory))


def _in_range(cells: Any) -> Any:
    _require(not cells.bounds or _UNIVERSE.contains(cells.bounds), "cells are out of range")
    return cells


def _packet_of(array: NDArray[Any]) -> Packet:
    return Packet(array.nbytes, zlib.compress(np.ascontiguousarray(array).view(np.uint8).data, 1))


def _array_in(packet: Packet, kind: type[np.generic]) -> NDArray[Any]:
    data = zlib.decompressobj().decompress(packet.data, packet.size + 1)
    _require(len(data) == packet.size, "cells are not of their stated size")
    return np.frombuffer(bytearray(data), kind)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


@contextlib.contextmanager
def _checking() -> Iterator[None]:
    try:
        yield
    except (ValueError, IndexError, zlib.error) as error:
        raise MalformedError(f"a message was malformed: {error}") from error
