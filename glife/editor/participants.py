"""The other people at a shared board or a duel: arrivals, departures, chat, pointers and views.

A *shared board* is a pattern that a host and guests edit together over the network, and a *duel* is
a two-player game of Life. A person's *presence* is where their camera and mouse pointer are.
"""

import collections
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from glife.core.limits import MAX_COORDINATE
from glife.editor.messages import Messages
from glife.editor.tools import ToolController
from glife.editor.viewport import Viewport
from glife.render import Camera
from glife.render.camera import MAX_ZOOM, MIN_ZOOM, Coordinate
from glife.sharing.chat import ChatReader
from glife.sharing.client import Client
from glife.sharing.connection import RosterTracker
from glife.sharing.protocol import ChatLine, Presence
from glife.sharing.server import Server

_MAX_UNREAD_LINES = 99


class UnreadLine(NamedTuple):
    """Another person's line of chat, which has yet to be shown in the People panel."""

    line: ChatLine
    time: float  # When it arrived, by `time.monotonic`.


class UnsentLine(NamedTuple):
    """A line of this user's that the host has yet to confirm."""

    text: str
    answer: Future[None]


class Participants:
    """The other people on a network connection, and whose view this user is following.

    `endpoint` is the host's server or a guest's client. Its thread calls `wake` when a message
    arrives, to wake the editor's main loop.
    """

    def __init__(
        self, endpoint: Server | Client, messages: Messages, wake: Callable[[], object]
    ) -> None:
        endpoint.wake = wake
        self.endpoint = endpoint
        self._messages = messages
        self._roster = RosterTracker(endpoint)
        self.panel_open = True
        self.chat_draft = ""  # What the user has typed, and not yet sent.
        self.wants_chat_focus = False  # Whether the chat's field is to take the keyboard.
        self.unread_lines = collections.deque[UnreadLine](maxlen=_MAX_UNREAD_LINES)
        self.unsent_lines = collections.deque[UnsentLine]()
        self._chat_reader = ChatReader(endpoint.chat)
        self.followed_person: int | None = None  # A person's number.
        self._followed_camera: Camera | None = None  # Where following last sent the view.
        self._sent_presence: Presence | None = None

    @property
    def invitation(self) -> str:
        """The text that lets a guest join, or an empty string if this user is not the host."""
        return str(self.endpoint.invitation) if isinstance(self.endpoint, Server) else ""

    @property
    def link(self) -> str:
        """The invitation as a web browser opens it, or "" if this user is not the host."""
        return self.endpoint.invitation.link if isinstance(self.endpoint, Server) else ""

    def follow(self, person_id: int | None) -> None:
        """Make the camera follow a person's view, until this user moves the camera.

        A `person_id` of None stops following.
        """
        self.followed_person = person_id
        self._followed_camera = None

    def toggle_panel(self) -> None:
        """Show or hide the list of people."""
        self.panel_open = not self.panel_open

    def open_chat(self) -> None:
        """Show the People panel, and give the keyboard to its line of chat."""
        self.panel_open = True
        self.wants_chat_focus = True

    def send_chat_draft(self) -> None:
        """Send what the user has typed, if anything. A line that is refused stays to be edited."""
        if self.chat_draft.strip():
            answer = self.endpoint.say(self.chat_draft)
            self.unsent_lines.append(UnsentLine(self.chat_draft, answer))
        self.chat_draft = ""

    def announce_roster_changes(self) -> None:
        """Show a message for each change in who is present, and take in any new chat."""
        for announcement in self._roster.iter_changes():
            self._messages.show(announcement)
        self._receive_chat()

    def exchange_presence(self, view: Viewport, controller: ToolController) -> None:
        """Move the view to that of the followed person, and send this user's view and pointer.

        `controller` handles the mouse on the canvas, and so knows where the pointer is.
        """
        self._follow_camera(view)
        self._send_presence(view, controller.pointer)

    def _receive_chat(self) -> None:
        """Note the others' new lines as unread, and report any of this user's that failed."""
        while self.unsent_lines and self.unsent_lines[0].answer.done():
            with self._messages.report_errors():
                self.unsent_lines.popleft().answer.result()
        for line in self._chat_reader.take_new_lines():
            if line.author != self.endpoint.own_id:
                self.unread_lines.append(UnreadLine(line, time.monotonic()))

    def _follow_camera(self, view: Viewport) -> None:
        """Move `view` to match the followed person's view.

        Stop following if that person has left, or if this user has moved the camera.
        """
        user_moved_view = self._followed_camera not in (None, view.target)
        if user_moved_view or not self.endpoint.name_of(self.followed_person):
            self.follow(None)
        if self.followed_person is None:
            return
        presence = self.endpoint.presences.get(self.followed_person)
        if presence:
            x, y, zoom = presence.camera
            view.ease_to(Camera(x, y, min(max(zoom, MIN_ZOOM), MAX_ZOOM)).pan_by(0, 0))
            self._followed_camera = view.target

    def _send_presence(self, view: Viewport, pointer: tuple[float, float] | None) -> None:
        """Tell the others where this user's camera and pointer are, if either has moved."""
        target = view.target
        camera = _clamp_coordinate(target.x), _clamp_coordinate(target.y), float(target.zoom)
        point = None
        if pointer:
            x, y = view.camera.point_at(*pointer, view.size)
            point = _clamp_coordinate(x), _clamp_coordinate(y)
        presence = Presence(point, camera)
        if presence != self._sent_presence:
            self._sent_presence = presence
            self.endpoint.send_presence(presence)


def _clamp_coordinate(coordinate: Coordinate) -> float:
    """Clamp a coordinate to the universe's range, which a zoomed-out pointer can exceed."""
    return float(min(max(coordinate, -MAX_COORDINATE), MAX_COORDINATE))
