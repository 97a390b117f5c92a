"""The others at a shared board or a duel: who comes and goes, and following one's view."""

from collections.abc import Callable

from glife.core.limits import MAX_COORDINATE
from glife.editor.messages import Messages
from glife.editor.tools import ToolController
from glife.editor.viewport import Viewport
from glife.render import Camera
from glife.render.camera import MAX_ZOOM, MIN_ZOOM, Place
from glife.sharing.client import Client
from glife.sharing.connection import Roll
from glife.sharing.protocol import Look
from glife.sharing.server import Server


class Participants:
    """The people who are connected. The connection's thread calls `wake` when it has news."""

    def __init__(
        self, endpoint: Server | Client, messages: Messages, wake: Callable[[], object]
    ) -> None:
        endpoint.wake = wake
        self.endpoint, self._messages, self._roll = endpoint, messages, Roll(endpoint)
        self.panel_open = True
        self.followed_person: int | None = None
        self._led_to: Camera | None = None
        self._shown: Look | None = None

    @property
    def invitation(self) -> str:
        """Only the host has one to give."""
        return str(self.endpoint.invitation) if isinstance(self.endpoint, Server) else ""

    def follow(self, person: int | None) -> None:
        """Until this view is moved by hand."""
        self.followed_person, self._led_to = person, None

    def toggle_panel(self) -> None:
        """Show or hide the list of people."""
        self.panel_open = not self.panel_open

    def announce_roster_changes(self) -> None:
        for news in self._roll.news():
            self._messages.show(news)

    def exchange_presence(self, view: Viewport, controller: ToolController) -> None:
        if self._led_to not in (None, view.target) or not self.endpoint.name_of(
            self.followed_person
        ):
            self.follow(None)
        if self.followed_person is not None and (
            theirs := self.endpoint.looks.get(self.followed_person)
        ):
            x, y, zoom = theirs.camera
            view.ease_to(Camera(x, y, min(max(zoom, MIN_ZOOM), MAX_ZOOM)).dragged(0, 0))
            self._led_to = view.target
        camera = _near(view.target.x), _near(view.target.y), float(view.target.zoom)
        place = controller.pointer and view.camera.point_at(*controller.pointer, view.size)
        look = Look(place and (_near(place[0]), _near(place[1])), camera)
        if look != self._shown:
            self._shown = look
            self.endpoint.look(look)


def _near(place: Place) -> float:
    """From far enough out, a pointer may be well outside the universe."""
    return float(min(max(place, -MAX_COORDINATE), MAX_COORDINATE))
