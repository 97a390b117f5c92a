"""The messages between the page and the editor, and the limits on their contents.

A message is a line of JSON with a `type`, and then a *payload* of any bytes. The page ships with
the editor, so the two always agree and the format needs no version. Decoding checks every field's
type and range. Positions and sizes are in the frame's pixels, from its top-left corner.
"""

from typing import Annotated

import msgspec
from msgspec import Meta

MAX_FRAME_SIDE = 8192
MAX_FRAME_PIXELS = 4096 * 2304
MAX_MESSAGE_BYTES = 4 * 2**20  # From the page. The longest is the text of a clipboard.
MAX_MESSAGES_PER_SECOND = 1000  # From the page, on average. Twice as many may come at once.
UPLOAD_PART_BYTES = 2**16  # In each part of an upload but its last.
TILE_SIDE = 32  # A frame is sent as those of its square tiles that have changed.

_MAX_HEADER_BYTES = 4096

_Count = Annotated[int, Meta(ge=0, le=2**53)]
_Side = Annotated[int, Meta(ge=1, le=MAX_FRAME_SIDE)]
_Pixels = Annotated[float, Meta(ge=-8 * MAX_FRAME_SIDE, le=8 * MAX_FRAME_SIDE)]
_NAMED_KEYS = "Backspace|Del|Down|End|Enter|Esc|Home|Left|Right|Space|Tab|Up"
_KeyName = Annotated[str, Meta(pattern=rf"\A([!-~]|F[0-9]{{1,2}}|{_NAMED_KEYS})\Z")]


class Message(msgspec.Struct, frozen=True, rename="camel", tag=True):
    """The base of all messages. The `type` of each is the name of its class."""


# From the page.


class Join(Message, frozen=True):
    """A guest's first message on each connection, which the host itself reads."""

    name: Annotated[str, Meta(max_length=200)]
    token: Annotated[str, Meta(max_length=64)] = ""  # From `Admitted`, to come back with.
    is_new_tab: bool = False  # If so, the token counts only while no other page is using it.


class Resize(Message, frozen=True):
    """The size of frame that the page wants. It answers `Greeting` with this."""

    width: _Side
    height: _Side
    scale: Annotated[float, Meta(ge=0.5, le=4)]  # Pixels in a logical pixel.
    is_apple: bool = False  # Whether the keyboard has Cmd and Option.

    def __post_init__(self) -> None:
        if self.width * self.height > MAX_FRAME_PIXELS:
            raise ValueError(f"a frame has at most {MAX_FRAME_PIXELS:,} pixels")


class Move(Message, frozen=True):
    """The pointer's position, or None once it has left the frame."""

    position: tuple[_Pixels, _Pixels] | None


class Button(Message, frozen=True):
    """A press or a release of the left, right or middle mouse button, which are 0, 1 and 2."""

    button: Annotated[int, Meta(ge=0, le=2)]
    down: bool
    shift: bool = False
    is_swipe: bool = False  # Whether it is a finger that has set off up or down.


class Wheel(Message, frozen=True):
    """A turn of the mouse wheel. Positive is up."""

    notches: Annotated[float, Meta(ge=-100, le=100)]


class Pinch(Message, frozen=True):
    """A movement of two fingers: of their midpoint, and apart by a factor."""

    dx: _Pixels
    dy: _Pixels
    factor: Annotated[float, Meta(ge=1 / 16, le=16)]


class Key(Message, frozen=True):
    """A press of a key that types nothing, or of a chord."""

    name: _KeyName
    ctrl: bool = False
    shift: bool = False
    alt: bool = False
    is_repeat: bool = False


class Text(Message, frozen=True):
    """Some typed characters."""

    text: Annotated[str, Meta(max_length=256)]
    shift: bool = False
    is_repeat: bool = False


class ClipboardText(Message, frozen=True):
    """The text on the user's clipboard, which is the payload, in UTF-8."""

    is_pasted: bool = False  # Whether the user has just pressed Ctrl+V.


class LeftFullScreen(Message, frozen=True):
    """A report that the browser has left full screen by itself."""


class FrameShown(Message, frozen=True):
    """An acknowledgement of the oldest frame that had none."""


class UploadPart(Message, frozen=True):
    """The part of a file, `size` bytes in all, that starts at `offset`. It is the payload."""

    name: Annotated[str, Meta(max_length=1000)]
    size: _Count
    offset: _Count


class DownloadPartReceived(Message, frozen=True):
    """An acknowledgement of the oldest `DownloadPart` that had none."""


PageMessage = (
    Join
    | Resize
    | Move
    | Button
    | Wheel
    | Pinch
    | Key
    | Text
    | ClipboardText
    | LeftFullScreen
    | FrameShown
    | UploadPart
    | DownloadPartReceived
)


# From the editor.


class Admitted(Message, frozen=True):
    """The secret with which a guest comes back to the same editor. The host itself sends it."""

    token: str
    replaces_address: bool  # Whether the invitation has changed, so that a reload needs the token.


class Greeting(Message, frozen=True):
    """The editor's first message on each connection, with the limits that the page must keep."""

    max_upload_bytes: int
    upload_part_bytes: int = UPLOAD_PART_BYTES
    max_message_bytes: int = MAX_MESSAGE_BYTES
    max_frame_side: int = MAX_FRAME_SIDE
    max_frame_pixels: int = MAX_FRAME_PIXELS
    tile_side: int = TILE_SIDE


class Patch(msgspec.Struct, frozen=True, rename="camel"):
    """Some of a frame's tiles, packed side by side in reading order into one PNG or JPEG."""

    runs: list[tuple[int, int]]  # The first tile and the length of each run, in reading order.
    columns: int  # The tiles in each row of the picture.
    reduction: int  # The factor by which the picture has been shrunk.
    length: int  # The picture's bytes.


class Frame(Message, frozen=True):
    """The changes since the last frame. The payload has the patches' pictures, in order."""

    width: int
    height: int
    patches: list[Patch]
    is_exact: bool  # Whether every pixel of the frame is now as the editor drew it.


class WindowState(Message, frozen=True):
    """What a desktop would show of the editor's window, apart from its frames."""

    title: str = "glife"
    cursor: str = "arrow"
    full_screen: bool = False
    wants_text: bool = False  # Whether a text field has the keyboard.


class SetClipboard(Message, frozen=True):
    """A request to put the payload, which is UTF-8, on the user's clipboard."""


class GetClipboard(Message, frozen=True):
    """A request for a `ClipboardText`."""


class PickFile(Message, frozen=True):
    """A request to let the user choose files to upload, with these extensions."""

    extensions: tuple[str, ...]


class UploadPartReceived(Message, frozen=True):
    """An acknowledgement of the oldest `UploadPart` that had none."""


class DownloadPart(Message, frozen=True):
    """The part of a file, `size` bytes in all, that starts at `offset`. It is the payload."""

    name: str
    size: int
    offset: int


class ViolationError(Exception):
    """An exception for a message that is malformed or past a limit. Its text says which."""


_DECODER: msgspec.json.Decoder[PageMessage] = msgspec.json.Decoder(PageMessage)


def encode(message: Message, payload: bytes = b"") -> bytes:
    """Return a message and its payload as they are sent."""
    return b"\n".join((msgspec.json.encode(message), payload))


def decode(data: bytes) -> tuple[PageMessage, bytes]:
    """Return a message from the page and its payload, or raise ViolationError."""
    if len(data) > MAX_MESSAGE_BYTES:
        raise ViolationError("a message was too large")
    header, _, payload = data.partition(b"\n")
    try:
        return _DECODER.decode(header[:_MAX_HEADER_BYTES]), payload
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise ViolationError("a message was malformed or out of range") from None
