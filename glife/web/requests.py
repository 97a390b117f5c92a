"""Answering a browser's HTTP requests, at an address whose last part is a secret.

A request without the secret gets an empty 404, whatever else it holds. With the secret, it must
also have a `Host` that names this server and an `Origin` that is the page's own. The first stops a
foreign name that has been pointed at this computer (DNS rebinding). The second stops another site
from opening the WebSocket.
"""

import hmac
import ipaddress
import urllib.parse
from collections.abc import Collection
from http import HTTPStatus

from websockets.asyncio.server import ServerConnection
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from glife.web.assets import page

_PAGE_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class QuietConnection(ServerConnection):
    """A connection that answers an unreadable request as it does one that lacks the secret."""

    def send_data(self) -> None:
        """Send what the protocol has queued, unless that is its report of a bad request."""
        if self.request is None and self.protocol.handshake_exc:
            self.protocol.data_to_send()
            self.transport.write(not_found().serialize())
            self.transport.close()
        else:
            super().send_data()


def has_secret(request: Request, secret: str) -> bool:
    """Return whether the request's path ends with this secret, comparing in constant time.

    Any query is ignored, since chat programs add their own to a link.
    """
    path = request.path.partition("?")[0].removesuffix("/")
    given = path.rpartition("/")[2].encode(errors="replace")
    return hmac.compare_digest(given, secret.encode())


def not_found() -> Response:
    """Return the answer to any request that lacks the secret."""
    return _response(HTTPStatus.NOT_FOUND)


def answer_browser(request: Request, names: Collection[str], *, for_guest: bool) -> Response | None:
    """Return the answer to a request that has the secret, or None to let its WebSocket open.

    `names` are the host names by which this server is known, besides localhost.
    """
    hosts = request.headers.get_all("Host")
    if len(hosts) != 1 or not _names_this_server(hosts[0], names):
        advice = "glife is not known by that name. Use its IP address, or start it with --address."
        return _response(HTTPStatus.FORBIDDEN, advice.encode(), {"Content-Type": "text/plain"})
    origins = [origin.lower() for origin in request.headers.get_all("Origin")]
    # A proxy in front of the server may have added TLS.
    is_own_origin = any(
        origins == [f"{scheme}://{hosts[0].lower()}"] for scheme in ("http", "https")
    )
    is_websocket = "Upgrade" in request.headers
    if (origins or is_websocket) and not is_own_origin:
        return _response(HTTPStatus.FORBIDDEN)
    if is_websocket:
        return None
    html, security_policy = page(for_guest=for_guest)
    headers = _PAGE_HEADERS | {"Content-Security-Policy": security_policy}
    return _response(HTTPStatus.OK, html, headers)


def _names_this_server(host: str, names: Collection[str]) -> bool:
    """Return whether a `Host` header has localhost, one of these names, or an IP address.

    An IP address cannot be pointed elsewhere. Any port will do, since a tunnel may change it.
    """
    try:
        name = urllib.parse.urlsplit(f"//{host}").hostname or ""
        if name not in ("localhost", *map(str.lower, names)):
            ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _response(
    status: HTTPStatus, body: bytes = b"", headers: dict[str, str] | None = None
) -> Response:
    all_headers = Headers(headers or {})
    all_headers.update({"Connection": "close", "Content-Length": str(len(body))})
    return Response(status.value, status.phrase, all_headers, body)
