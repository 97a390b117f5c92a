"""All that peers say to each other, as MessagePack. Decoding checks each type and range."""

from typing import Annotated

import msgspec
from msgspec import Meta

from glife.core.limits import MAX_COORDINATE
from glife.engine.pace import FASTEST

PROTOCOL = "1"  # It changes with any message, and with the meaning of any.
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


class Message(Part, tag=True, frozen=True):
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


class Stroke(Message, frozen=True):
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


class Undo(Message, frozen=True):
    redo: bool = False


class Step(Message, frozen=True):
    generations: Digits


class Reach(Message, frozen=True):
    generation: Digits


class Run(Message, frozen=True):
    running: bool


class Speed(Message, frozen=True):
    level: Level


class Sync(Message, frozen=True):
    """It does nothing, but is answered in its turn."""


class Play(Message, frozen=True):
    game: Count
    turn: Count
    move: _Move


class Rematch(Message, frozen=True):
    game: Count


Wish = Stroke | Undo | Step | Reach | Run | Speed | Sync | Play | Rematch


class Ask(Message, frozen=True):
    """Numbered, so that one sent again after a lost connection is granted only once."""

    number: Count
    wish: Wish


class Look(Message, frozen=True):
    pointer: tuple[_Place, _Place] | None
    camera: tuple[_Place, _Place, _Zoom]


class Resend(Message, frozen=True):
    """The guest's cells are wrong, or far behind."""


# What the host says about people.


class Welcome(Message, frozen=True):
    you: Count
    token: Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]  # The secret to come back with.
    duel: bool


class Person(Part, frozen=True):
    number: Count
    name: Name
    watcher: bool = False
    away: bool = False


class People(Message, frozen=True):
    people: Annotated[list[Person], Meta(max_length=MOST_GUESTS + 1)]


class Looks(Message, frozen=True):
    """Those that have changed."""

    looks: Annotated[dict[Count, Look], Meta(max_length=MOST_GUESTS + 1)]


# The host's orders, which every guest carries out in the same sequence.


class Done(Message, frozen=True):
    """The guest's wishes up to this number are dealt with. It names what Undo and Redo would do."""

    number: Count
    refusal: Sentence = ""
    undo: Name = ""
    redo: Name = ""


class Board(Message, frozen=True):
    cells: Planes
    tree: Branches | None
    rule: Sentence
    rule_file: str
    generation: Digits
    label: tuple[str, str, tuple[str, ...]]
    edition: Count  # It counts the patterns that the host has shared, from 1.


class Reached(Message, frozen=True):
    generation: Digits
    stepping: bool  # A step that was asked for has further to go.


class Made(Message, frozen=True):
    author: Count
    stroke: Stroke


class Check(Message, frozen=True):
    population: Digits
    fingerprint: int | None


class Tempo(Message, frozen=True):
    running: bool
    level: Level


class Halted(Message, frozen=True):
    reason: Sentence


class Standing(Message, frozen=True):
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
