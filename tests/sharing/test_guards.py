"""Whatever one caller does, the host goes on serving the rest."""

import contextlib
import http.client
import socket
import zlib

import msgspec
import numpy as np
import pytest

import glife
from glife import ResourceError
from glife.api import snapshot_of
from glife.sharing import connection, protocol, server
from glife.sharing.protocol import Ask, Done, Look, Packet, Play, Step, Stroke, Sync, encode
from tests.sharing.network import caller, farewell, heard, port_of, until
from tests.support import ROOT, evolved


@pytest.fixture
def still_serving(host, guest):
    yield
    guest.step(3)
    assert guest.pattern() == host.pattern() == evolved(glife.load("acorn"), 3)


def packet(values, kind=np.int64):
    data = np.array(values, kind).tobytes()
    return Packet(len(data), zlib.compress(data))


def stroke(keys=((0,), (0,)), rows=None, cleared=None, planes=1):
    rows = rows or packet(np.ones((len(keys[0]), 64)), np.uint64)
    return encode(Ask(1, Stroke("id", "Pencil", [(packet(keys), rows)] * planes, [], cleared)))


BOMB = zlib.compress(bytes(2**26 + 512), 1)
BAD = {
    "noise": (b"\xc1\x00\xff", "malformed"),
    "text": ("hello", "malformed"),
    "nothing": (b"", "malformed"),
    "a pickle": (b"cos\ngetcwd\n(tR.", "malformed"),
    "an order": (encode(protocol.Tempo(True, 3)), "malformed"),
    "deep": (b"\x93\xa8presence" + b"\x91" * 10**5, "malformed"),
    "bad UTF-8": (encode(Ask(1, Step("12"))).replace(b"12", b"\xff\xfe"), "malformed"),
    "a step back": (encode(Ask(1, Step("-1"))), "malformed"),
    "no speed": (encode(Ask(1, protocol.Speed(99))), "malformed"),
    "no place": (encode(Look((float("nan"), 0), (0, 0, 1))), "malformed"),
    "no zoom": (encode(Look(None, (0, 0, 0))), "malformed"),
    "cells too far": (stroke(((2**62,), (0,))), "malformed"),
    "cells just too far": (stroke(((0,), (2**44,))), "malformed"),
    "one block twice": (stroke(((0, 0), (0, 0))), "malformed"),
    "too few rows": (stroke(rows=packet([1])), "malformed"),
    "not deflated": (stroke(rows=Packet(512, b"plain")), "malformed"),
    "no rectangle": (stroke(cleared=(0, 0, -5, 1)), "malformed"),
    "a bomb": (stroke(rows=Packet(2**26 + 512, BOMB)), "too large"),
    "a bomb that lies": (stroke(rows=Packet(2**20, BOMB)), "malformed"),
    "padded": (msgspec.msgpack.encode(["resend", bytes(2**20)]), "too large"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_message_drops_that_guest_alone(host, still_serving, name):
    data, cause = BAD[name]
    with caller(host.invitation) as rogue:
        assert cause in farewell(rogue, data)
    until(lambda: host.people == ["Host", "Guest"])


def test_a_message_past_the_limit_is_refused_from_its_header(host, still_serving):
    with caller(host.invitation) as rogue:
        rogue.socket.sendall(b"\x82\xff" + (2**40).to_bytes(8) + bytes(4))
        assert "exceeds limit" in farewell(rogue)
    until(lambda: host.people == ["Host", "Guest"])


def test_a_flood_drops_that_guest_alone(host, still_serving):
    flood = (encode(Ask(number, Sync())) for number in range(1, 10**5))
    with caller(host.invitation, max_queue=None) as rogue:
        assert farewell(rogue, *flood) in (
            "the host has dropped you: too many messages came too fast",
            "",
        )
    assert host.people == ["Host", "Guest"]


def test_a_busy_guest_paces_itself_and_is_not_dropped(host, still_serving, monkeypatch):
    monkeypatch.setattr(connection, "BURST", 2**22)  # 128 messages.
    with glife.join(host.invitation, engine="numpy") as busy:
        busy._worker.call(lambda: [busy._worker.peer.ask(Sync()) for _ in range(300)])
        busy.sync()
        assert len(host.people) == 3


@pytest.mark.parametrize(
    "wish", [stroke(planes=2), encode(Ask(1, Play(0, 0, ())))], ids=["states", "move"]
)
def test_a_wish_that_cannot_be_granted_is_refused(host, still_serving, wish):
    with caller(host.invitation) as rogue:
        assert not heard(rogue, Done).number
        rogue.send(wish)
        assert heard(rogue, Done).refusal in (
            "that has states which B3/S23 lacks",
            "this is a board, and no duel",
        )


@pytest.mark.parametrize(
    "limit",
    [(server, "MOST_BACKLOG", 2**21), (connection, "STALLED_AFTER", 1)],
    ids=["backlog", "time"],
)
def test_a_guest_that_never_reads_holds_nobody_up_and_is_cut_off(stack, limit, monkeypatch):
    host = stack.enter_context(glife.host(engine="gpu"))
    guest = stack.enter_context(glife.join(host.invitation, engine="gpu"))
    monkeypatch.setattr(*limit)
    deaf = socket.create_connection(("127.0.0.1", port_of(host.invitation)))
    deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**12)
    with caller(host.invitation, sock=deaf, max_queue=1, close_timeout=0, max_size=None):
        until(lambda: len(host.people) == 3)
        for seed in range(400):
            soup = glife.soup(1024, 1024, seed=seed)
            guest.write(soup)
            if host._wire.people[2].away:
                break
        until(lambda: host._wire.people[2].away)
    assert guest.pattern() == host.pattern() == soup


@pytest.mark.parametrize("path", ["/", "/" + "0" * 32, "/favicon.ico", "/%ff/../x"])
def test_without_the_secret_a_caller_learns_nothing(host, still_serving, path):
    with contextlib.closing(
        http.client.HTTPConnection("127.0.0.1", port_of(host.invitation))
    ) as web:
        web.request("GET", path, headers={connection.PROTOCOL_HEADER: "0"})
        answer = web.getresponse()
        assert (answer.status, answer.read()) == (404, b"")
        assert set(answer.headers) == {"Date", "Connection", "Content-Length", "Content-Type"}


def test_a_caller_that_says_nothing_holds_nobody_up(host, guest):
    with socket.create_connection(("127.0.0.1", port_of(host.invitation))):
        guest.step(1)
        host.close()
    assert host._wire._ended.done()


def test_unlike_versions_refuse_each_other(host, still_serving, monkeypatch):
    monkeypatch.setattr("glife.sharing.client.PROTOCOL", "0")
    with pytest.raises(
        ResourceError, match=r"host has glife \S+ \(protocol 2\).*protocol 0.*upgrade"
    ):
        glife.join(host.invitation)


def test_a_full_host_says_so(host, still_serving, monkeypatch):
    monkeypatch.setattr(protocol, "MOST_GUESTS", 1)
    with pytest.raises(ResourceError, match="1 guests already"):
        glife.join(host.invitation)


def test_names_are_one_line_of_text_and_all_differ(host, still_serving):
    with caller(host.invitation, "%1b%0aHost%e2%80%ae"), caller(host.invitation, "n" * 999):
        until(lambda: host.people == ["Host", "Guest", "Host 2", "n" * 40])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rule": "Spark"}, "not one that glife runs"),
        ({"rule": "../rules/Spark"}, "rule"),
        ({"rule": "B3/S23:T2,2"}, "off the board"),
        ({"cells": [(packet([[0], [0]]), packet([1] * 64))] * 2}, "states that the rule lacks"),
        (
            {"tree": protocol.Branches([packet([7] * 4, np.uint32)] * 6, packet([1] * 4), False)},
            "malformed",
        ),
        ({"cells": [(packet([[0], [0]]), Packet(2**40, b""))]}, "memory budget"),
    ],
)
def test_a_guest_takes_no_board_on_trust_and_opens_no_file_for_one(change, cause, monkeypatch):
    monkeypatch.setenv("GLIFE_RULES", str(ROOT / "tests/states/rules"))
    board = msgspec.structs.replace(
        protocol.board_of(snapshot_of(glife.load("acorn")), 1), **change
    )
    with pytest.raises(glife.GlifeError, match=cause):
        protocol.snapshot_in(board, None)
