"""All that peers say to each other, as MessagePack. Decoding checks each type and range."""

import contextlib
import zlib
from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta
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
from glife.core.trees.nodes import LEAF, LEAF_LEVEL
from glife.engine import Edit, Engine
from glife.engine.speed import FASTEST
from glife.system import InputError

PROTOCOL = "2"  # It changes with any message, and with the meaning of any.
HOST = 0  # Its number among the people.
MOST_GUESTS = 64
MOST_EDIT_BYTES = 64 * 2**20  # Unpacked.
LONGEST_NAME = 40

Count = Annotated[int, Meta(ge=0, le=2**62)]
Digits = Annotated[str, Meta(pattern=r"\A[0-9]{1,300}\Z")]  # Generations pass 2^64.
Name = Annotated[str, Meta(max_length=LONGEST_NAME)]
Sentence = Annotated[str, Meta(max_length=1000)]
Level = Annotated[int, Meta(ge=0, le=FASTEST)]
_Place = Annotated[float, Meta(ge=-4 * MAX_COORDINATE, le=4 * MAX_COORDINATE)]
_Zoom = Annotated[float, Meta(ge=2.0**-50, le=64)]
_Move = Annotated[tuple[int, ...], Meta(max_length=3)]


class Part(msgspec.Struct, array_like=True, frozen=True):
    pass


class Message(Part, frozen=True):
    pass


class Packet(Part, frozen=True):
    """An array, deflated. Its size is known before it is unpacked."""

    size: Count
    data: bytes


Planes = Annotated[list[tuple[Packet, Packet]], Meta(max_length=8)]  # Keys and rows, for each bit.


class Branches(Part, frozen=True):
    """A tree, from its root down. A level names each square's quarters by places in the next."""

    levels: Annotated[list[Packet], Meta(min_length=5, max_length=56)]
    leaves: Packet
    has_states: bool


# What a guest may wish for. The host's own wishes take the same form.


class Stroke(Message, tag="edit", frozen=True):
    """An edit. The parts of one drag have the same id."""

    id: Name
    name: Name  # For Undo.
    drawn: Planes
    erased: Planes
    cleared: tuple[int, int, int, int] | None
    edition: Count | None = None  # Of the only board that it may be made on.

    @property
    def size(self) -> int:
        return sum(packet.size for plane in (*self.drawn, *self.erased) for packet in plane)


class Undo(Message, tag="undo", frozen=True):
    redo: bool = False


class Step(Message, tag="step-by", frozen=True):
    generations: Digits


class Reach(Message, tag="step-to", frozen=True):
    generation: Digits


class Run(Message, tag="run", frozen=True):
    running: bool


class Speed(Message, tag="speed", frozen=True):
    level: Level


class Sync(Message, tag="sync", frozen=True):
    """It does nothing, but is answered in its turn."""


class Play(Message, tag="move", frozen=True):
    game: Count
    turn: Count
    move: _Move


class Rematch(Message, tag="rematch", frozen=True):
    game: Count


Wish = Stroke | Undo | Step | Reach | Run | Speed | Sync | Play | Rematch


class Ask(Message, tag="request", frozen=True):
    """Numbered, so that one sent again after a lost connection is granted only once."""

    number: Count
    wish: Wish


class Look(Message, tag="presence", frozen=True):
    pointer: tuple[_Place, _Place] | None
    camera: tuple[_Place, _Place, _Zoom]


class Resend(Message, tag="resend", frozen=True):
    """The guest's cells are wrong, or far behind."""


# What the host says about people.


class Welcome(Message, tag="welcome", frozen=True):
    you: Count
    token: Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]  # The secret to come back with.
    duel: bool


class Person(Part, frozen=True):
    number: Count
    name: Name
    watcher: bool = False
    away: bool = False


class People(Message, tag="roster", frozen=True):
    people: Annotated[list[Person], Meta(max_length=MOST_GUESTS + 1)]


class Looks(Message, tag="presences", frozen=True):
    """Those that have changed."""

    looks: Annotated[dict[Count, Look], Meta(max_length=MOST_GUESTS + 1)]


# The host's orders, which every guest carries out in the same sequence.


class Done(Message, tag="ack", frozen=True):
    """The guest's wishes up to this number are dealt with. It names what Undo and Redo would do."""

    number: Count
    refusal: Sentence = ""
    undo: Name = ""
    redo: Name = ""


class Board(Message, tag="board", frozen=True):
    cells: Planes
    tree: Branches | None
    rule: Sentence
    rule_file: str
    generation: Digits
    label: tuple[str, str, tuple[str, ...]]
    edition: Count  # It counts the patterns that the host has shared, from 1.


class Reached(Message, tag="reached", frozen=True):
    generation: Digits
    stepping: bool  # A step that was asked for has further to go.


class Made(Message, tag="edited", frozen=True):
    author: Count
    stroke: Stroke


class Check(Message, tag="checksum", frozen=True):
    population: Digits
    fingerprint: int | None


class Tempo(Message, tag="run-state", frozen=True):
    running: bool
    level: Level


class Halted(Message, tag="halted", frozen=True):
    reason: Sentence


class Standing(Message, tag="duel", frozen=True):
    """All of a duel."""

    seed: Digits
    game: Count
    wins: tuple[Count, Count]
    moves: Annotated[list[_Move], Meta(max_length=100)]
    players: tuple[Count | None, Count | None]
    eager: tuple[bool, bool]  # For a rematch.


Order = Done | Board | Reached | Made | Check | Tempo | Halted | Standing

encode = msgspec.msgpack.encode
FROM_A_GUEST: msgspec.msgpack.Decoder[Ask | Look | Resend] = msgspec.msgpack.Decoder(
    Ask | Look | Resend
)
FROM_THE_HOST: msgspec.msgpack.Decoder[Welcome | People | Looks | Order] = msgspec.msgpack.Decoder(
    Welcome | People | Looks | Order
)


# Edits and boards into messages, and back. Nothing that comes back is taken on trust.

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
