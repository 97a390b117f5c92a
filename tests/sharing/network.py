"""A bad network, and a caller that keeps to no manners. Both stay on the loopback address."""

import contextlib
import random
import socket
import threading
import time

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from glife.sharing import connection as wire
from glife.sharing import protocol
from glife.sharing.invitations import parse_invitation

PATIENCE = 60


def until(condition, *editors):
    """Any editors get their frames meanwhile."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never came about"
        for hands in editors:
            hands.editor.tick(0.002, 0.005)
        time.sleep(0.002)


def port_of(invitation):
    return int(parse_invitation(str(invitation)).place.rpartition(":")[2])


class Relay:
    """It stands between a guest and the host, and can delay, hold or cut what passes."""

    def __init__(self, invitation, seed=0, delay=0.0):
        self.delay, self.bytes_down, self.open = delay, 0, threading.Event()
        self.open.set()
        self._random, self._sockets, self._port = random.Random(seed), [], port_of(invitation)
        self._door = socket.create_server(("127.0.0.1", 0))
        place = f"127.0.0.1:{self._door.getsockname()[1]}"
        self.invitation = str(parse_invitation(str(invitation))._replace(place=place))
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        sockets, self._sockets = self._sockets, []
        for end in sockets:
            _shut(end)

    def close(self):
        _shut(self._door)
        self._door.close()
        self.open.set()
        self.cut()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                guest = self._door.accept()[0]
                host = socket.create_connection(("127.0.0.1", self._port))
                self._sockets += guest, host
                for ends in ((guest, host, 0), (host, guest, 1)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, target, down):
        with source, contextlib.suppress(OSError):
            while data := source.recv(2**16):
                time.sleep(self._random.uniform(0, self.delay))
                self.open.wait()
                self.bytes_down += down * len(data)
                target.sendall(data)
        _shut(target)


def _shut(end):
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)


def caller(invitation, name="Rogue", **options):
    headers = {wire.PROTOCOL_HEADER: protocol.PROTOCOL, wire.NAME_HEADER: name}
    return connect(str(invitation), additional_headers=headers, proxy=None, **options)


def heard(connection, kind):
    """The next message of that kind."""
    while not isinstance(message := protocol.FROM_THE_HOST.decode(connection.recv(PATIENCE)), kind):
        pass
    return message


def farewell(connection, *sent):
    """How the host ends the connection, after these."""
    try:
        for data in sent:
            connection.send(data)
        while True:
            connection.recv(PATIENCE)
    except ConnectionClosed as end:
        return end.rcvd.reason if end.rcvd else ""
