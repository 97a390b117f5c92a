"""The server that shows an editor to its owner's browser, at an address that holds a secret."""

import asyncio
import contextlib
import functools

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from glife.sharing.listening import Listener
from glife.sharing.network_thread import NetworkThread
from glife.sharing.sessions import CLOSE_TIMEOUT_SECONDS, GuestConnection
from glife.ui.browser_backend.editor import BrowserEditor
from glife.web.messages import MAX_MESSAGE_BYTES
from glife.web.requests import answer_browser, has_secret, not_found


class PageServer(NetworkThread):
    """The server of one editor's page, and of that page's WebSocket."""

    def __init__(self, listener: Listener, editor: BrowserEditor) -> None:
        self._listener = listener
        self._editor = editor
        super().__init__()

    async def _main(self) -> None:
        server = await self._listener.serve(self._serve_page, self._answer, MAX_MESSAGE_BYTES)
        self._ready.set_result(None)
        await self._stop_requested.wait()
        server.close(close_connections=False)  # The editor has given its page a reason to show.
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(server.wait_closed(), CLOSE_TIMEOUT_SECONDS)

    def _answer(self, websocket: ServerConnection, request: Request) -> Response | None:
        """Return the answer to an HTTP request, or None to let its WebSocket open."""
        if not has_secret(request, self._listener.invitation.secret):
            return not_found()
        return answer_browser(request, self._listener.names, for_guest=False)

    async def _serve_page(self, websocket: ServerConnection) -> None:
        """Pass messages between a page and the editor, until the connection closes."""
        async with GuestConnection(websocket).sending() as connection:
            viewer = self._editor.connect(
                functools.partial(self._call_on_network_thread, connection.enqueue),
                functools.partial(self._call_on_network_thread, connection.close_when_sent),
            )
            try:
                with contextlib.suppress(ConnectionClosed):
                    while True:
                        viewer.receive(await websocket.recv(decode=False))
                        await asyncio.sleep(0)  # Otherwise a flood would keep the loop to itself.
            finally:
                viewer.disconnect()
