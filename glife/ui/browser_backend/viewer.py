"""One connection from a page to the editor, whose messages are checked and made into events."""

import threading
import time
from collections.abc import Callable
from typing import Protocol

from glife.system import GlifeError
from glife.system.token_bucket import TokenBucket
from glife.ui.backend import Event, FileDrop, KeyPress, MouseButton, Pinch, PointerMove, Scroll
from glife.ui.browser_backend.stream import FrameStream
from glife.ui.browser_backend.transfers import Downloads, Uploads
from glife.web import messages
from glife.web.messages import MAX_MESSAGES_PER_SECOND, Message, PageMessage, ViolationError

Send = Callable[[bytes], object]  # A function that queues an encoded message, and does not block.
Close = Callable[[str], object]  # A function that ends a connection for good, with a reason.

_TOO_MUCH_INPUT = "input came faster than the editor could handle it"


class ViewedEditor(Protocol):
    """What a viewer needs of the editor. Any thread may use these."""

    uploads: Uploads
    downloads: Downloads

    def request_frame(self) -> None:
        """Arrange for another frame soon."""

    def add_events(self, *events: Event, is_repeat: bool = False) -> bool:
        """Queue input for the next frame. Return False if too much is waiting already."""

    def resize(self, resize: messages.Resize) -> None:
        """Draw the next frames at this size."""

    def store_clipboard_text(self, text: str, key: KeyPress | None) -> bool:
        """Note what is on the user's clipboard, and add any key that pastes it, as `add_events`."""

    def leave_full_screen(self) -> None:
        """Note that the browser has left full screen."""

    def show_error(self, error: GlifeError) -> None:
        """Show the user an error."""


class Viewer:
    """The editor's end of one connection from a page. Any thread may call its methods."""

    def __init__(self, editor: ViewedEditor, send: Send, close: Close) -> None:
        self._editor = editor
        self._send = send
        self._close = close
        self._lock = threading.RLock()
        self._rate_limiter = TokenBucket(MAX_MESSAGES_PER_SECOND, 2 * MAX_MESSAGES_PER_SECOND)
        self._used_buttons: set[int] = set()
        self._greeted_at = time.monotonic()
        self.is_connected = True
        self.has_size = False  # Whether the page has said what size of frame it wants.
        self.stream = FrameStream(send, editor.request_frame)
        self.send(messages.Greeting(editor.uploads.max_bytes))
        editor.downloads.restart(send)

    def send(self, message: Message, payload: bytes = b"") -> None:
        """Queue a message for the page, unless it has gone."""
        if self.is_connected:
            self._send(messages.encode(message, payload))

    def receive(self, data: bytes) -> None:
        """Act on a message from the page. Drop the page if it is malformed or past a limit."""
        with self._lock:
            if not self.is_connected:
                return
            try:
                self._handle(*messages.decode(data))
            except ViolationError as error:
                self.drop(f"glife has dropped this page: {error}")

    def drop(self, reason: str) -> None:
        """End the connection for good, and tell the page why."""
        if self.is_connected:
            self.disconnect()
            self._close(reason)

    def disconnect(self) -> None:
        """Note that the connection has ended, and release any mouse button that the page held."""
        with self._lock:
            if not self.is_connected:
                return
            self.is_connected = False
            self.stream.close()
            self._editor.downloads.restart(None)
            # The page's own release may have been discarded, with too much other input.
            releases = [MouseButton(button, down=False) for button in self._used_buttons]
            self._editor.add_events(*releases, PointerMove(None))

    def _handle(self, message: PageMessage, payload: bytes) -> None:
        if self._accept_acknowledgement(message):
            return
        # A fast link carries an upload's parts at more than the limit, so the whole ones are free.
        is_upload = isinstance(message, messages.UploadPart)
        is_whole_part = is_upload and len(payload) >= messages.UPLOAD_PART_BYTES
        if not is_whole_part and self._rate_limiter.charge():
            raise ViolationError("too many messages came too fast")
        match message:
            case messages.Resize():
                self.stream.record_round_trip(time.monotonic() - self._greeted_at)
                self._editor.resize(message)
                self.has_size = True
                self._editor.request_frame()
            case messages.ClipboardText(is_pasted):
                key = KeyPress("V", ctrl=True) if is_pasted else None
                if not self._editor.store_clipboard_text(payload.decode(errors="replace"), key):
                    raise ViolationError(_TOO_MUCH_INPUT)
            case messages.LeftFullScreen():
                self._editor.leave_full_screen()
            case messages.UploadPart():
                self._store_upload_part(message, payload)
            case messages.Move(position):
                self._add_events(PointerMove(position))
            case messages.Button(button, down, shift, is_swipe):
                self._used_buttons.add(button)
                self._add_events(MouseButton(button, down, shift, is_swipe))
            case messages.Wheel(notches):
                self._add_events(Scroll(notches))
            case messages.Pinch(dx, dy, factor):
                self._add_events(Pinch(dx, dy, factor))
            case messages.Key(name, ctrl, shift, alt, is_repeat):
                self._add_events(KeyPress(name, ctrl, shift, alt=alt), is_repeat=is_repeat)
            case messages.Text(text, shift, is_repeat):
                keys = [
                    KeyPress.from_text(char, shift=shift) for char in text if char.isprintable()
                ]
                self._add_events(*keys, is_repeat=is_repeat)

    def _accept_acknowledgement(self, message: PageMessage) -> bool:
        """Handle a message if it acknowledges something that was sent, and return whether it did.

        Those are outside the rate limit, since the editor itself sets their rate.
        """
        if isinstance(message, messages.FrameShown):
            return self.stream.acknowledge()
        if isinstance(message, messages.DownloadPartReceived):
            return self._editor.downloads.acknowledge()
        return False

    def _add_events(self, *events: Event, is_repeat: bool = False) -> None:
        if not self._editor.add_events(*events, is_repeat=is_repeat):
            raise ViolationError(_TOO_MUCH_INPUT)

    def _store_upload_part(self, part: messages.UploadPart, data: bytes) -> None:
        try:
            path = self._editor.uploads.add_part(part, data)
        except GlifeError as error:
            self._editor.show_error(error)
            path = None
        self.send(messages.UploadPartReceived())
        if path:
            self._add_events(FileDrop(str(path)))
