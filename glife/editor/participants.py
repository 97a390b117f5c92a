"""The other people at a shared board or a duel: arrivals, departures, pointers and views.

A *shared board* is a pattern that a host and guests edit together over the network, and a *duel* is
a two-player game of Life. A person's *presence* is where their camera and mouse pointer are.
"""

from collections.abc import Callable

from glife.core.limits import MAX_COORDINATE
from glife.editor.messages import Messages
from glife.editor.tools import ToolController
from glife.editor.viewport import Viewport
from glife.render import Camera
from glife.render.camera import MAX_ZOOM, MIN_ZOOM, Coordinate
from glife.sharing.client import Client
from glife.sharing.connection import RosterTracker
from glife.sharing.protocol import Presence
from glife.sharing.server import Server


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
        self.followed_person: int | None = None  # A person's number.
        self._followed_camera: Camera | None = None  # Where following last sent the view.
        self._sent_presence: Presence | None = None

    @property
    def invitation(self) -> str:
        """The text that lets a guest join, or an empty string if this user is not the host."""
        return str(self.endpoint.invitation) if isinstance(self.endpoint, Server) else ""

    def follow(self, person_id: int | None) -> None:
        """Make the camera follow a person's view, until this user moves the camera.

        A `person_id` of None stops following.
        """
        self.followed_person = person_id
        self._followed_camera = None

    def toggle_panel(self) -> None:
        """Show or hide the list of people."""
        self.panel_open = not self.panel_open

    def announce_roster_changes(self) -> None:
        """Show a message for each change in who is present since the last call."""
        for announcement in self._roster.iter_changes():
            self._messages.show(announcement)

    def exchange_presence(self, view: Viewport, controller: ToolController) -> None:
        """Move the view to that of the followed person, and send this user's view and pointer.

        `controller` handles the mouse on the canvas, and so knows where the pointer is.
        """
        self._follow_camera(view)
        self._send_presence(view, controller.pointer)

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
