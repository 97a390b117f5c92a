"""An unreliable network, and a raw client that sends whatever a test likes. Both use loopback."""

import contextlib
import random
import socket
import threading
import time

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from glife.sharing.connection import NAME_HEADER, PROTOCOL_HEADER
from glife.sharing.invitations import parse_invitation
from glife.sharing.protocol import HOST_MESSAGE_DECODER, PROTOCOL_VERSION

TIMEOUT_SECONDS = 60  # The seconds that a test waits for something before it fails.


def wait_until(condition, *editors):
    """Wait until `condition()` is true, and meanwhile run frames of these editors."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never became true"
        for hands in editors:
            hands.editor.tick(0.002, 0.005)
        time.sleep(0.002)


def port_of(invitation):
    """Return the port number in an invitation."""
    return int(parse_invitation(str(invitation)).address_and_port.rpartition(":")[2])


class Relay:
    """A TCP proxy between guests and a host, which can delay data and cut connections.

    Guests join by its own `invitation`. Each piece of data waits for up to `delay` seconds.
    """

    def __init__(self, invitation, seed=0, delay=0.0):
        self.delay = delay
        self.bytes_from_host = 0
        self._random = random.Random(seed)
        self._sockets = []
        self._host_port = port_of(invitation)
        self._listener = socket.create_server(("127.0.0.1", 0))
        own_port = self._listener.getsockname()[1]
        self.invitation = str(invitation).replace(f":{self._host_port}/", f":{own_port}/")
        threading.Thread(target=self._accept_guests, daemon=True).start()

    def cut(self):
        """Break every connection that is open now. Guests can connect again."""
        sockets = self._sockets
        self._sockets = []
        for end in sockets:
            _shut_down(end)

    def close(self):
        """Break every connection, and accept no more."""
        _shut_down(self._listener)
        self._listener.close()
        self.cut()

    def _accept_guests(self):
        with contextlib.suppress(OSError):
            while True:
                guest = self._listener.accept()[0]
                host = socket.create_connection(("127.0.0.1", self._host_port))
                self._sockets += guest, host
                for source, target in ((guest, host), (host, guest)):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    arguments = source, target, source is host
                    threading.Thread(target=self._forward, args=arguments, daemon=True).start()

    def _forward(self, source, target, is_from_host):
        """Copy data from one socket to another, until either closes."""
        with source, contextlib.suppress(OSError):
            while data := source.recv(2**16):
                time.sleep(self._random.uniform(0, self.delay))
                if is_from_host:
                    self.bytes_from_host += len(data)
                target.sendall(data)
        _shut_down(target)


def _shut_down(end):
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)


def connect_raw(invitation, name="Rogue", **options):
    """Open a plain WebSocket to a host, as a guest that none of glife's own checks hold back."""
    headers = {PROTOCOL_HEADER: PROTOCOL_VERSION, NAME_HEADER: name}
    return connect(str(invitation), additional_headers=headers, proxy=None, **options)


def next_message(websocket, message_type):
    """Return the host's next message of this type, skipping any others."""
    while True:
        message = HOST_MESSAGE_DECODER.decode(websocket.recv(TIMEOUT_SECONDS))
        if isinstance(message, message_type):
            return message


def close_reason_after(websocket, *messages):
    """Send these encoded messages, and return the reason with which the host then disconnects."""
    try:
        for data in messages:
            websocket.send(data)
        while True:
            websocket.recv(TIMEOUT_SECONDS)
    except ConnectionClosed as closure:
        return closure.rcvd.reason if closure.rcvd else ""
