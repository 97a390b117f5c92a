"""The messages that a host and its guests exchange, and the limits on their contents.

The *host* shares a board, or a *duel* (a two-player game of blue against orange), and *guests* join
it. Each message is a MessagePack array: its tag, and then its fields in order. The names of classes
and fields are not sent. Decoding checks every field's type and range.

The *epoch* is a counter, from 1, that goes up whenever the host replaces the shared pattern, so
that an edit which was meant for the earlier pattern can be refused.
"""

from typing import Annotated

import msgspec
from msgspec import Meta

from glife.core.limits import MAX_COORDINATE
from glife.engine.speed import FASTEST_LEVEL

# The protocol's version. Raise it whenever the form or the meaning of any message changes.
PROTOCOL_VERSION = "4"
HOST_ID = 0  # The host's id. Guests' ids start at 1.
MAX_GUESTS = 64
MAX_EDIT_BYTES = 64 * 2**20  # The largest size of one edit's cells, before compression.
MAX_NAME_LENGTH = 40  # Characters, in the name of a person or of an edit.
MAX_TEXT_LENGTH = 1000  # The longest reason for a refusal, or for a halted run.
MAX_CHAT_LENGTH = 200  # Characters, in one line of chat.
# The lines of chat that are kept. A full room takes longer to say these than a guest can be away.
MAX_CHAT_LINES = 5000

_Count = Annotated[int, Meta(ge=0, le=2**62)]
# Generations and populations can pass 2^64, MessagePack's limit, so they are sent as digits.
_DecimalString = Annotated[str, Meta(pattern=r"\A[0-9]{1,300}\Z")]
_Name = Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]
_Text = Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)]
_ChatText = Annotated[str, Meta(max_length=MAX_CHAT_LENGTH)]
# Level n is 2^n generations a second, and the highest level is as fast as possible.
_SpeedLevel = Annotated[int, Meta(ge=0, le=FASTEST_LEVEL)]
_Coordinate = Annotated[float, Meta(ge=-4 * MAX_COORDINATE, le=4 * MAX_COORDINATE)]  # In cells.
_Zoom = Annotated[float, Meta(ge=2.0**-50, le=64)]  # Pixels per cell.
# The indices of a move's squares: none to pass, one to kill a cell, or three for a birth (an empty
# square comes alive, and two of the player's own cells die).
_DuelMove = Annotated[tuple[int, ...], Meta(max_length=3)]


class _ArrayStruct(msgspec.Struct, array_like=True, frozen=True):
    """A record that is encoded as an array of its fields."""


class PeerMessage(_ArrayStruct, frozen=True):
    """The base of all messages. Each has a tag of its own, by which it is decoded."""


# Cells, in the forms in which they are sent.


class CompressedArray(_ArrayStruct, frozen=True):
    """The bytes of a numpy array, compressed with zlib."""

    size: _Count  # Bytes when decompressed, so that limits can be checked beforehand.
    data: bytes


# Cells as bit planes, one for each bit of the state. A plane is stored as *blocks* of 64 x 64
# cells, in two arrays: the blocks' coordinates, and their rows of bits.
SerializedPlanes = Annotated[list[tuple[CompressedArray, CompressedArray]], Meta(max_length=8)]


class SerializedTree(_ArrayStruct, frozen=True):
    """A quadtree of cells, level by level from its root down.

    A level lists the four children of each of its nodes, as indices into the next level.
    """

    levels: Annotated[list[CompressedArray], Meta(min_length=5, max_length=56)]
    leaves: CompressedArray  # The bottom nodes, of 16 x 16 bits each.
    has_states: bool  # Whether the leaves encode multistate cells, and not one cell per bit.


# Requests, which a guest sends to the host. The host's own user makes the same requests.


class SerializedEdit(PeerMessage, tag="edit", frozen=True):
    """A change to some cells. From a guest, it is a request to make that change."""

    id: _Name  # The edit's id, which all parts of one mouse drag share.
    undo_name: _Name  # What the Undo command calls the edit, such as "Pencil".
    drawn_cells: SerializedPlanes  # The cells to set, with their states.
    erased_cells: SerializedPlanes  # The individual cells to kill.
    erased_rect: tuple[int, int, int, int] | None  # A rectangle that is emptied first.
    epoch: _Count | None = None  # If given, the host refuses the edit in any other epoch.

    @property
    def size(self) -> int:
        """The bytes that its cells take when decompressed."""
        return sum(keys.size + rows.size for keys, rows in (*self.drawn_cells, *self.erased_cells))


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

    game_number: _Count  # Which game of the series this is, from 0.
    turn: _Count  # The number of moves that have been made in that game.
    move: _DuelMove


class Rematch(PeerMessage, tag="rematch", frozen=True):
    """A request for another game of a duel, after the finished game `game_number`."""

    game_number: _Count


Request = (
    SerializedEdit | Undo | StepBy | StepTo | SetRunning | SetSpeed | Sync | PlayMove | Rematch
)


# The messages that a guest sends.


class SequencedRequest(PeerMessage, tag="request", frozen=True):
    """A request with a sequence number, so that it is applied only once if it is sent again."""

    sequence_number: _Count
    request: Request


class Presence(PeerMessage, tag="presence", frozen=True):
    """Where one person is pointing, and which part of the board they are viewing."""

    pointer: tuple[_Coordinate, _Coordinate] | None  # In cells. None if it is outside the view.
    camera: tuple[_Coordinate, _Coordinate, _Zoom]  # The x and y of the centre, and the zoom.


class ResendBoard(PeerMessage, tag="resend", frozen=True):
    """A guest's call for a new snapshot of the board, because its cells are wrong or far behind."""


class Say(PeerMessage, tag="say", frozen=True):
    """A line for the chat. Its number, counted apart from requests, lets it be sent again."""

    sequence_number: _Count
    text: _ChatText


GuestMessage = SequencedRequest | Presence | ResendBoard | Say


# The host's messages about the chat.


class ChatLine(PeerMessage, tag="chat", frozen=True):
    """A line of chat, as the host sends it to everyone."""

    number: _Count  # The lines of all the people are counted together, from 1.
    author: _Count  # The id of whoever said it.
    name: _Name  # That person's name, since they may have left.
    text: _ChatText


class SayAck(PeerMessage, tag="say-ack", frozen=True):
    """The answer to one `Say`. If the line was accepted, its `ChatLine` has been sent already."""

    sequence_number: _Count
    refusal: _Text = ""  # Why the line was refused, or "" if it was not.


# The host's messages about who is connected.


class Welcome(PeerMessage, tag="welcome", frozen=True):
    """The host's first message on every connection, which tells a guest who it is."""

    guest_id: _Count  # The guest's id.
    # The guest uses this in place of the secret that it first joined with, when it reconnects.
    reconnect_token: Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]
    is_duel: bool
    # A few lines of chat from before the guest first joined, and all those since.
    chat: Annotated[list[ChatLine], Meta(max_length=MAX_CHAT_LINES)] = []


class Person(_ArrayStruct, frozen=True):
    """The host or a guest, as listed in the roster."""

    id: _Count  # It is never used for anyone else.
    name: _Name
    is_watcher: bool = False  # A watcher sees the board, but cannot change or run it.
    is_disconnected: bool = False  # Their connection is lost, and they may yet reconnect.


class Roster(PeerMessage, tag="roster", frozen=True):
    """The list of the host and all guests, in the order in which they joined."""

    people: Annotated[list[Person], Meta(max_length=MAX_GUESTS + 1)]


class PresenceUpdate(PeerMessage, tag="presences", frozen=True):
    """The pointers and cameras that have changed, by person id."""

    presences: Annotated[dict[_Count, Presence], Meta(max_length=MAX_GUESTS + 1)]


# Updates, which the host sends and every guest applies in the same order.


class Ack(PeerMessage, tag="ack", frozen=True):
    """An acknowledgement that a guest's requests up to this number are applied or refused."""

    sequence_number: _Count
    refusal: _Text = ""  # Why the last of those requests was refused, or "" if it was not.
    undo_name: _Name = ""  # The name of the edit that this guest's Undo would now take back.
    redo_name: _Name = ""  # The name of the edit that this guest's Redo would now make again.


class BoardSnapshot(PeerMessage, tag="board", frozen=True):
    """The whole board, which replaces the guest's copy. Its cells are in `planes` or in `tree`."""

    planes: SerializedPlanes
    tree: SerializedTree | None
    # The rule with its topology. A weighted one can take megabytes, and the parser limits it.
    rule_string: str
    rule_file_text: str  # The text of the Golly .rule file, if the rule comes from one.
    generation: _DecimalString
    metadata: tuple[str, str, tuple[str, ...]]  # The name, the author and the comments.
    epoch: _Count


class GenerationReached(PeerMessage, tag="reached", frozen=True):
    """The generation that the host has reached, to which guests advance their copies."""

    generation: _DecimalString
    is_stepping: bool  # Whether the host has yet to finish a `StepBy` or `StepTo`.


class EditApplied(PeerMessage, tag="edited", frozen=True):
    """An edit that the host has made, which guests make too, at their present generation."""

    author: _Count  # The id of whoever made the edit.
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

    seed: _DecimalString  # The random seed of the games' opening positions.
    game_number: _Count
    earlier_wins: tuple[_Count, _Count]  # The games that each side won before this one.
    moves: Annotated[list[_DuelMove], Meta(max_length=100)]  # The moves so far in the present game.
    players: tuple[_Count | None, _Count | None]  # Person ids. None is a side with no player.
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
HostMessage = Welcome | Roster | PresenceUpdate | ChatLine | SayAck | Update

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
