"""The messages that a host and its guests exchange, and the limits on their contents.

Each message is a MessagePack array: its tag, and then its fields in order. The names of classes
and fields are not sent. Decoding checks every field's type and range. The `serialization` module
converts cells to and from the forms that are defined here.

An *epoch* counts the patterns that the host has shared, from 1. It rises when the host opens
another, so that an edit which was aimed at the earlier one can be refused.
"""

from typing import Annotated

import msgspec
from msgspec import Meta

from glife.core.limits import MAX_COORDINATE
from glife.engine.speed import FASTEST_LEVEL

# The protocol's version. Raise it whenever the form or the meaning of any message changes.
PROTOCOL_VERSION = "2"
HOST_NUMBER = 0  # The host's `Person.number`. Guests are numbered from 1.
MAX_GUESTS = 64
MAX_EDIT_BYTES = 64 * 2**20  # The size of an edit's cells, before compression.
MAX_NAME_LENGTH = 40
MAX_TEXT_LENGTH = 1000  # The longest rule string, or reason for a refusal.

_Count = Annotated[int, Meta(ge=0, le=2**62)]
# Generations and populations can pass 2^64, MessagePack's limit, so they are sent as digits.
_DecimalString = Annotated[str, Meta(pattern=r"\A[0-9]{1,300}\Z")]
_Name = Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]
_Text = Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)]
_SpeedLevel = Annotated[int, Meta(ge=0, le=FASTEST_LEVEL)]  # An index into `SPEEDS`.
_Coordinate = Annotated[float, Meta(ge=-4 * MAX_COORDINATE, le=4 * MAX_COORDINATE)]
_Zoom = Annotated[float, Meta(ge=2.0**-50, le=64)]
_DuelMove = Annotated[tuple[int, ...], Meta(max_length=3)]  # As `glife.duel.Move`.


class _ArrayStruct(msgspec.Struct, array_like=True, frozen=True):
    """A record that is encoded as an array of its fields."""


class PeerMessage(_ArrayStruct, frozen=True):
    """The base of all messages. Each has a tag of its own, by which it is decoded."""


# Cells, in the forms in which they are sent.


class CompressedArray(_ArrayStruct, frozen=True):
    """The bytes of a numpy array, compressed with zlib."""

    size: _Count  # Bytes when decompressed, so that limits can be checked beforehand.
    data: bytes


# For each bit plane, the coordinates of its blocks and then their rows of bits.
SerializedPlanes = Annotated[list[tuple[CompressedArray, CompressedArray]], Meta(max_length=8)]


class SerializedTree(_ArrayStruct, frozen=True):
    """A quadtree of cells, level by level from its root down.

    A level lists the four children of each of its nodes, as indices into the next level.
    """

    levels: Annotated[list[CompressedArray], Meta(min_length=5, max_length=56)]
    leaves: CompressedArray
    has_states: bool  # Whether it is a `StateTree`, for a rule with more than two states.


# Requests, which a guest sends to the host. The host's own user makes the same requests.


class SerializedEdit(PeerMessage, tag="edit", frozen=True):
    """An `Edit` in the form in which it is sent. From a guest, it is a request to make the edit."""

    id: _Name  # The parts of one drag have the same id.
    undo_name: _Name  # What the Undo command calls the edit, such as "Pencil".
    drawn: SerializedPlanes
    erased: SerializedPlanes
    cleared: tuple[int, int, int, int] | None  # A rectangle that is emptied first.
    epoch: _Count | None = None  # If given, the host refuses the edit in any other epoch.

    @property
    def size(self) -> int:
        """The bytes that its cells take when decompressed."""
        return sum(keys.size + rows.size for keys, rows in (*self.drawn, *self.erased))


class Undo(PeerMessage, tag="undo", frozen=True):
    """A request to undo, or to redo, the sender's own last edit."""

    redo: bool = False


class StepBy(PeerMessage, tag="step-by", frozen=True):
    """A request to pause the board, and advance it by a number of generations."""

    generations: _DecimalString


class StepTo(PeerMessage, tag="step-to", frozen=True):
    """A request to pause the board, and advance it to a generation."""

    generation: _DecimalString


class SetRunning(PeerMessage, tag="run", frozen=True):
    """A request to run or to pause the board."""

    running: bool


class SetSpeed(PeerMessage, tag="speed", frozen=True):
    """A request to change the speed at which the board runs."""

    speed_level: _SpeedLevel


class Sync(PeerMessage, tag="sync", frozen=True):
    """A request that changes nothing. Its `Ack` shows that all earlier updates have arrived."""


class PlayMove(PeerMessage, tag="move", frozen=True):
    """A request to make a move in a duel. It is refused in any other game or turn."""

    game_number: _Count
    turn: _Count
    move: _DuelMove


class Rematch(PeerMessage, tag="rematch", frozen=True):
    """A request for another game of a duel, after the finished game `game_number`."""

    game_number: _Count


Request = (
    SerializedEdit | Undo | StepBy | StepTo | SetRunning | SetSpeed | Sync | PlayMove | Rematch
)


# The messages that a guest sends.


class SequencedRequest(PeerMessage, tag="request", frozen=True):
    """A request with a number, so that it is applied only once if it is sent again."""

    sequence_number: _Count
    request: Request


class Presence(PeerMessage, tag="presence", frozen=True):
    """Where one person is pointing, and which part of the board they are viewing."""

    pointer: tuple[_Coordinate, _Coordinate] | None  # In cells. None if it is off the view.
    camera: tuple[_Coordinate, _Coordinate, _Zoom]  # The view's centre, and its pixels a cell.


class ResendBoard(PeerMessage, tag="resend", frozen=True):
    """A guest's call for a new snapshot of the board, because its cells are wrong or far behind."""


GuestMessage = SequencedRequest | Presence | ResendBoard


# The host's messages about who is connected.


class Welcome(PeerMessage, tag="welcome", frozen=True):
    """The host's first message on every connection, which tells a guest who it is."""

    guest_number: _Count
    # The guest uses this in place of the invitation's secret when it reconnects.
    reconnect_token: Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]
    is_duel: bool


class Person(_ArrayStruct, frozen=True):
    """The host or a guest, as listed in the roster."""

    number: _Count  # It identifies the person, and is never used for another.
    name: _Name
    is_watcher: bool = False  # A watcher sees the board, but cannot change or run it.
    is_disconnected: bool = False  # Their connection is lost, and they may yet reconnect.


class Roster(PeerMessage, tag="roster", frozen=True):
    """Everyone at the board or the duel, in the order in which they came."""

    people: Annotated[list[Person], Meta(max_length=MAX_GUESTS + 1)]


class PresenceUpdate(PeerMessage, tag="presences", frozen=True):
    """The pointers and cameras that have changed, by person number."""

    presences: Annotated[dict[_Count, Presence], Meta(max_length=MAX_GUESTS + 1)]


# Updates, which the host sends and every guest applies in the same order.


class Ack(PeerMessage, tag="ack", frozen=True):
    """An acknowledgement that a guest's requests up to this number are applied or refused."""

    sequence_number: _Count
    refusal: _Text = ""  # Why the last of them was refused, if it was.
    undo_name: _Name = ""  # The edit that this guest's Undo would now take back.
    redo_name: _Name = ""


class BoardSnapshot(PeerMessage, tag="board", frozen=True):
    """The whole board, which replaces the guest's copy. Its cells are in `planes` or in `tree`."""

    planes: SerializedPlanes
    tree: SerializedTree | None
    rule_string: _Text  # The rule with its topology.
    rule_file_text: str  # Empty unless the rule comes from a rule file.
    generation: _DecimalString
    metadata: tuple[str, str, tuple[str, ...]]  # The name, the author and the comments.
    epoch: _Count


class GenerationReached(PeerMessage, tag="reached", frozen=True):
    """The generation that the host has reached, to which guests advance their copies."""

    generation: _DecimalString
    is_stepping: bool  # Whether a step that was requested has further to go.


class EditApplied(PeerMessage, tag="edited", frozen=True):
    """An edit that the host has made, which guests make too, at their present generation."""

    author: _Count  # A person's number.
    edit: SerializedEdit


class Checksum(PeerMessage, tag="checksum", frozen=True):
    """A summary of the host's cells, against which a guest checks its own."""

    population: _DecimalString
    fingerprint: int | None  # A hash of the cells, or None if they would take too long to read.


class RunState(PeerMessage, tag="run-state", frozen=True):
    """Whether the host's board is running, and at what speed."""

    running: bool
    speed_level: _SpeedLevel


class RunHalted(PeerMessage, tag="halted", frozen=True):
    """A report that an error has stopped the host's run or step."""

    reason: _Text


class DuelState(PeerMessage, tag="duel", frozen=True):
    """The whole state of a duel. Each pair has blue's value and then orange's."""

    seed: _DecimalString  # It chooses the opening positions.
    game_number: _Count
    earlier_wins: tuple[_Count, _Count]
    moves: Annotated[list[_DuelMove], Meta(max_length=100)]  # Those of the present game.
    players: tuple[_Count | None, _Count | None]  # Person numbers. None is a side with no player.
    wants_rematch: tuple[bool, bool]


Update = (
    Ack
    | BoardSnapshot
    | GenerationReached
    | EditApplied
    | Checksum
    | RunState
    | RunHalted
    | DuelState
)
HostMessage = Welcome | Roster | PresenceUpdate | Update

encode_message = msgspec.msgpack.encode
GUEST_MESSAGE_DECODER: msgspec.msgpack.Decoder[GuestMessage] = msgspec.msgpack.Decoder(GuestMessage)
HOST_MESSAGE_DECODER: msgspec.msgpack.Decoder[HostMessage] = msgspec.msgpack.Decoder(HostMessage)
# What the decoders raise for bytes that are not a valid message.
DECODE_ERRORS = msgspec.DecodeError, UnicodeError, RecursionError


def edit_bytes_in(message: PeerMessage) -> int:
    """Return the decompressed size of the edit that a guest's message carries, or 0 for none."""
    if isinstance(message, SequencedRequest) and isinstance(message.request, SerializedEdit):
        return message.request.size
    return 0
