"""Converting edits and snapshots into messages, and back.

The messages pass between the *host* of a shared board and its *guests*. A *snapshot* is a whole
board. Cells are sent either as a HashLife quadtree, or as *bit planes*: one for each bit of the
state, each stored as *blocks* of 64 x 64 cells. The *epoch* is a counter that goes up by one
whenever the host replaces the shared pattern, as by opening a file.

Whatever is decoded came from another computer, so its sizes, coordinates and states are checked.
"""

import contextlib
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glife.core import (
    Blocks,
    Cells,
    ExpandedCells,
    Metadata,
    Rect,
    Snapshot,
    from_planes,
    grid,
    rule_string,
)
from glife.core.blocks import BLOCK
from glife.core.limits import MAX_COORDINATE, format_bytes, require_coordinates, require_memory
from glife.core.rect import as_rect
from glife.core.rule import parse_rule_with_source, rule_file_source
from glife.core.trees import StateTree, Tree, TreeBuilder, glyphs
from glife.core.trees.nodes import LEAF, LEAF_LEVEL
from glife.engine import Edit, Engine
from glife.sharing.protocol import (
    MAX_EDIT_BYTES,
    BoardSnapshot,
    CompressedArray,
    SerializedEdit,
    SerializedPlanes,
    SerializedTree,
)
from glife.system import InputError

_COORDINATE_RANGE = Rect(0, 0, 1, 1).grown(MAX_COORDINATE)  # Every cell must lie in this.


class MalformedMessageError(InputError):
    """An error for a message from another computer that glife itself would never send."""


def fits_in_message(edit: Edit) -> bool:
    """Return whether an edit can be sent: as bit planes of at most MAX_EDIT_BYTES in all.

    An edit whose cells are held as a quadtree cannot.
    """
    parts = edit.drawn, edit.erased_cells
    is_expanded = all(isinstance(part, ExpandedCells) for part in parts)
    return is_expanded and sum(part.nbytes for part in parts) <= MAX_EDIT_BYTES


def require_fits_in_message(edit: Edit) -> None:
    """Raise InputError if an edit is too large for a guest to send."""
    if not fits_in_message(edit):
        raise InputError(
            f"a guest's edit can hold at most {format_bytes(MAX_EDIT_BYTES)} of cells when "
            "expanded; the host can make a larger one"
        )


def encode_edit(edit: Edit, undo_name: str, epoch: int | None = None) -> SerializedEdit:
    """Return the message for an edit, which the Undo command will call `undo_name`.

    If an `epoch` is given, the host refuses the edit unless its own epoch is still the same.
    """
    cleared = edit.erased_rect and edit.erased_rect.intersection(_COORDINATE_RANGE)
    drawn = _encode_planes(edit.drawn)
    erased = _encode_planes(edit.erased_cells.blocks())
    return SerializedEdit(edit.id, undo_name, drawn, erased, cleared, epoch)


def decode_edit(message: SerializedEdit, sender_id: int, engine: Engine) -> Edit:
    """Return the edit in a message, at the engine's generation. `sender_id` becomes its author."""
    with _errors_as_malformed():
        _require(message.size <= MAX_EDIT_BYTES, "an edit is too large")
        drawn = _decode_planes(message.drawn_cells)
        erased = _decode_planes(message.erased_cells)
        cleared = message.erased_rect and as_rect(message.erased_rect)
    return Edit(engine.generation, drawn, erased, cleared, author=str(sender_id), id=message.id)


def encode_snapshot(snapshot: Snapshot, epoch: int) -> BoardSnapshot:
    """Return the message for a whole board.

    Any thread may call this, provided that the snapshot shares no memory with an engine.
    """
    cells = snapshot.cells
    metadata = snapshot.metadata
    return BoardSnapshot(
        planes=[] if isinstance(cells, Tree) else _encode_planes(cells),
        tree=_encode_tree(cells) if isinstance(cells, Tree) else None,
        rule_string=rule_string(snapshot.rule, snapshot.topology),
        rule_file_text=rule_file_source(snapshot.rule),
        generation=str(snapshot.generation),
        metadata=(
            _replace_lone_surrogates(metadata.name),
            _replace_lone_surrogates(metadata.author),
            metadata.comments,
        ),
        epoch=epoch,
    )


def decode_snapshot(message: BoardSnapshot, memory: int | None) -> Snapshot:
    """Return the snapshot in a message, refusing one whose cells are over the `memory` budget.

    The budget is in bytes, and None means the default.
    """
    tree = message.tree
    if tree:
        arrays = [*tree.levels, tree.leaves]
    else:
        arrays = [array for plane in message.planes for array in plane]
    require_memory(sum(array.size for array in arrays), "the shared board", memory)
    with _errors_as_malformed():
        rule, topology = parse_rule_with_source(message.rule_string, message.rule_file_text)
        cells = _decode_tree(tree, memory) if tree else _decode_planes(message.planes)
        _require(cells.max_state < rule.states, "cells have states that the rule lacks")
        is_on_board = not cells.bounds or topology.rect.contains(cells.bounds)
        _require(is_on_board, "cells are off the board")
    return Snapshot(
        cells, rule, topology, int(message.generation), metadata=Metadata(*message.metadata)
    )


def _replace_lone_surrogates(text: str) -> str:
    """Replace the lone surrogates that UTF-8 cannot encode, such as a file name may hold."""
    return text.encode(errors="replace").decode()


def _encode_planes(cells: Cells) -> SerializedPlanes:
    """Compress each bit plane of the cells, as its blocks' coordinates and their rows."""
    if not cells:
        return []
    return [
        (_compress(np.stack(grid.split_keys(plane.keys))), _compress(plane.rows))
        for plane in cells.planes()
    ]


def _decode_planes(planes: SerializedPlanes) -> ExpandedCells:
    """Return the cells that some bit planes hold, or raise ValueError if they are not valid."""
    decoded = []
    for compressed_coordinates, compressed_rows in planes:
        coordinates = _decompress(compressed_coordinates, np.int64).reshape(2, -1)
        rows = _decompress(compressed_rows, np.uint64).reshape(coordinates.shape[1], BLOCK)
        require_coordinates(
            BLOCK * int(coordinates.min(initial=0)), BLOCK * int(coordinates.max(initial=0))
        )
        keys = grid.make_keys(*coordinates)
        _require(bool((keys[1:] > keys[:-1]).all()), "blocks are out of order")
        decoded.append(Blocks.from_unsorted(keys, rows))
    cells = from_planes(decoded or [Blocks.empty()])
    _require_in_range(cells)
    return cells


def _encode_tree(tree: Tree) -> SerializedTree:
    """Compress a quadtree level by level, with each distinct node once."""
    root = tree.root
    levels = []
    nodes = np.array([root.node], np.int32)
    for _ in range(root.level, LEAF_LEVEL, -1):
        nodes, child_indices = np.unique(root.children[nodes].ravel(), return_inverse=True)
        levels.append(_compress(child_indices.astype(np.uint32)))
    return SerializedTree(levels, _compress(root.leaves[nodes]), isinstance(tree, StateTree))


def _decode_tree(serialized: SerializedTree, memory: int | None) -> Tree:
    """Rebuild a quadtree from its leaves up, within the `memory` budget."""
    builder = TreeBuilder(memory)
    leaves = _decompress(serialized.leaves, np.uint16).reshape(-1, LEAF)
    if serialized.has_states:
        leaves = glyphs.encode_leaves(glyphs.decode_leaves(leaves))
    nodes = builder.add_leaves(leaves)
    for level, child_indices in enumerate(reversed(serialized.levels), LEAF_LEVEL + 1):
        children = nodes[_decompress(child_indices, np.uint32)].reshape(-1, 4)
        nodes = builder.add_nodes(children, level)
    root = builder.to_root(int(nodes.item()), level)
    tree = StateTree(root, memory) if serialized.has_states else Tree(root, memory)
    _require_in_range(tree)
    return tree


def _compress(array: NDArray[Any]) -> CompressedArray:
    data = np.ascontiguousarray(array).view(np.uint8).data
    return CompressedArray(array.nbytes, zlib.compress(data, zlib.Z_BEST_SPEED))


def _decompress(array: CompressedArray, dtype: type[np.generic]) -> NDArray[Any]:
    """Return a flat, writable array. Decompression stops one byte past the stated size."""
    data = zlib.decompressobj().decompress(array.data, array.size + 1)
    _require(len(data) == array.size, "cells are not of their stated size")
    return np.frombuffer(bytearray(data), dtype)


def _require_in_range(cells: Cells) -> None:
    """Raise ValueError if any cell lies beyond the largest coordinate."""
    _require(not cells.bounds or _COORDINATE_RANGE.contains(cells.bounds), "cells are out of range")


def _require(condition: bool, problem: str) -> None:
    """Raise ValueError with `problem` as its text, unless the condition holds."""
    if not condition:
        raise ValueError(problem)


@contextlib.contextmanager
def _errors_as_malformed() -> Iterator[None]:
    """Turn the errors that bad data causes within the block into MalformedMessageError."""
    try:
        yield
    except (ValueError, IndexError, zlib.error) as error:
        raise MalformedMessageError(f"a message was malformed: {error}") from error
