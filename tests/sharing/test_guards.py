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
from glife.sharing import client, connection, protocol, serialization, server, sessions
from glife.sharing.protocol import (
    Ack,
    CompressedArray,
    PlayMove,
    Presence,
    SequencedRequest,
    SerializedEdit,
    StepBy,
    Sync,
    encode_message,
)
from tests.sharing.network import close_reason_after, connect_raw, next_message, port_of, wait_until
from tests.support import ROOT, evolved


@pytest.fixture
def still_serving(host, guest):
    """Check after the test that the host still serves a well-behaved guest."""
    yield
    guest.step(3)
    assert guest.pattern() == host.pattern() == evolved(glife.load("acorn"), 3)


def compressed(values, dtype=np.int64):
    data = np.array(values, dtype).tobytes()
    return CompressedArray(len(data), zlib.compress(data))


def edit_request(keys=((0,), (0,)), rows=None, cleared=None, planes=1):
    """Encode a request to draw blocks at `keys`, which are lists of x and of y."""
    rows = rows or compressed(np.ones((len(keys[0]), 64)), np.uint64)
    return encode_message(
        SequencedRequest(
            1, SerializedEdit("id", "Pencil", [(compressed(keys), rows)] * planes, [], cleared)
        )
    )


ZIP_BOMB = zlib.compress(bytes(2**26 + 512), 1)
BAD_MESSAGES = {
    "noise": (b"\xc1\x00\xff", "malformed"),
    "text": ("hello", "malformed"),
    "nothing": (b"", "malformed"),
    "a pickle": (b"cos\ngetcwd\n(tR.", "malformed"),
    "a host's update": (encode_message(protocol.RunState(True, 3)), "malformed"),
    "deep": (b"\x93\xa8presence" + b"\x91" * 10**5, "malformed"),
    "bad UTF-8": (
        encode_message(SequencedRequest(1, StepBy("12"))).replace(b"12", b"\xff\xfe"),
        "malformed",
    ),
    "a step back": (encode_message(SequencedRequest(1, StepBy("-1"))), "malformed"),
    "a speed out of range": (
        encode_message(SequencedRequest(1, protocol.SetSpeed(99))),
        "malformed",
    ),
    "a pointer that is not a number": (
        encode_message(Presence((float("nan"), 0), (0, 0, 1))),
        "malformed",
    ),
    "a zoom of 0": (encode_message(Presence(None, (0, 0, 0))), "malformed"),
    "cells too far": (edit_request(((2**62,), (0,))), "malformed"),
    "cells just too far": (edit_request(((0,), (2**44,))), "malformed"),
    "one block twice": (edit_request(((0, 0), (0, 0))), "malformed"),
    "too few rows": (edit_request(rows=compressed([1])), "malformed"),
    "not deflated": (edit_request(rows=CompressedArray(512, b"plain")), "malformed"),
    "a negative width": (edit_request(cleared=(0, 0, -5, 1)), "malformed"),
    "a bomb": (edit_request(rows=CompressedArray(2**26 + 512, ZIP_BOMB)), "too large"),
    "a bomb that lies": (edit_request(rows=CompressedArray(2**20, ZIP_BOMB)), "malformed"),
    "padded": (msgspec.msgpack.encode(["resend", bytes(2**20)]), "too large"),
}


@pytest.mark.parametrize("name", BAD_MESSAGES)
def test_a_bad_message_drops_that_guest_alone(host, still_serving, name):
    data, cause = BAD_MESSAGES[name]
    with connect_raw(host.invitation) as rogue:
        assert cause in close_reason_after(rogue, data)
    wait_until(lambda: host.people == ["Host", "Guest"])


def test_a_message_past_the_limit_is_refused_from_its_header(host, still_serving):
    with connect_raw(host.invitation) as rogue:
        rogue.socket.sendall(b"\x82\xff" + (2**40).to_bytes(8) + bytes(4))
        assert "exceeds limit" in close_reason_after(rogue)
    wait_until(lambda: host.people == ["Host", "Guest"])


def test_a_flood_drops_that_guest_alone(host, still_serving):
    flood = (encode_message(SequencedRequest(number, Sync())) for number in range(1, 10**5))
    with connect_raw(host.invitation, max_queue=None) as rogue:
        assert close_reason_after(rogue, *flood) in (
            "the host has dropped you: too many messages came too fast",
            "",
        )
    assert host.people == ["Host", "Guest"]


def test_a_busy_guest_paces_itself_and_is_not_dropped(host, still_serving, monkeypatch):
    monkeypatch.setattr(connection, "_BURST_BYTES", 2**22)  # 128 messages.
    with glife.join(host.invitation, engine="numpy") as busy:
        busy._thread.call(lambda: [busy._thread.peer.submit_request(Sync()) for _ in range(300)])
        busy.sync()
        assert len(host.people) == 3


@pytest.mark.parametrize(
    "message",
    [edit_request(planes=2), encode_message(SequencedRequest(1, PlayMove(0, 0, ())))],
    ids=["states", "move"],
)
def test_a_request_that_cannot_be_carried_out_is_refused(host, still_serving, message):
    with connect_raw(host.invitation) as rogue:
        assert not next_message(rogue, Ack).sequence_number
        rogue.send(message)
        assert next_message(rogue, Ack).refusal in (
            "that edit has states that B3/S23 lacks",
            "this is a shared board, not a duel",
        )


@pytest.mark.parametrize(
    "limit",
    [(sessions, "_MAX_BACKLOG_BYTES", 2**21), (connection, "_STALL_SECONDS", 1)],
    ids=["backlog", "time"],
)
def test_a_guest_that_never_reads_holds_nobody_up_and_is_cut_off(stack, limit, monkeypatch):
    host = stack.enter_context(glife.host(engine="gpu"))
    guest = stack.enter_context(glife.join(host.invitation, engine="gpu"))
    monkeypatch.setattr(*limit)
    unread_socket = socket.create_connection(("127.0.0.1", port_of(host.invitation)))
    unread_socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**12)
    with connect_raw(
        host.invitation, sock=unread_socket, max_queue=1, close_timeout=0, max_size=None
    ):
        wait_until(lambda: len(host.people) == 3)
        for seed in range(400):
            soup = glife.soup(1024, 1024, seed=seed)
            guest.write(soup)
            if host._endpoint.people[2].is_disconnected:
                break
        wait_until(lambda: host._endpoint.people[2].is_disconnected)
    assert guest.pattern() == host.pattern() == soup


@pytest.mark.parametrize("path", ["/", "/" + "0" * 32, "/favicon.ico", "/%ff/../x"])
def test_without_the_secret_a_caller_learns_nothing(host, still_serving, path, caplog):
    with contextlib.closing(
        http.client.HTTPConnection("127.0.0.1", port_of(host.invitation))
    ) as web:
        web.request("GET", path, headers={connection.PROTOCOL_HEADER: "0"})
        answer = web.getresponse()
        assert (answer.status, answer.read()) == (404, b"")
        assert set(answer.headers) == {"Connection", "Content-Length"}
    assert not caplog.text


def test_a_caller_that_says_nothing_holds_nobody_up(host, guest):
    with socket.create_connection(("127.0.0.1", port_of(host.invitation))):
        guest.step(1)
        host.close()
    assert host._endpoint._thread_result.done()


def test_different_protocol_versions_refuse_each_other(host, still_serving, monkeypatch, caplog):
    monkeypatch.setattr(client, "version_headers", lambda: {connection.PROTOCOL_HEADER: "0"})
    with pytest.raises(ResourceError, match=r"host has glife \S+ \(protocol 4\).*upgrade"):
        glife.join(host.invitation, name="Bo")
    assert "Bo could not join" in caplog.text


def test_a_full_host_says_so(host, still_serving, monkeypatch):
    monkeypatch.setattr(server, "MAX_GUESTS", 1)
    with pytest.raises(ResourceError, match="1 guests already"):
        glife.join(host.invitation)


def test_names_are_one_line_of_text_and_all_differ(host, still_serving):
    with (
        connect_raw(host.invitation, "%1b%0aHost%e2%80%ae"),
        connect_raw(host.invitation, "n" * 999),
    ):
        wait_until(lambda: host.people == ["Host", "Guest", "Host 2", "n" * 40])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rule_string": "Spark"}, "not one that glife runs"),
        ({"rule_string": "../rules/Spark"}, "rule"),
        ({"rule_string": "B3/S23:T2,2"}, "off the board"),
        (
            {"planes": [(compressed([[0], [0]]), compressed([1] * 64))] * 2},
            "states that the rule lacks",
        ),
        (
            {
                "tree": protocol.SerializedTree(
                    [compressed([7] * 4, np.uint32)] * 6, compressed([1] * 4), False
                )
            },
            "malformed",
        ),
        ({"planes": [(compressed([[0], [0]]), CompressedArray(2**40, b""))]}, "memory budget"),
    ],
)
def test_a_guest_takes_no_board_on_trust_and_opens_no_file_for_one(change, cause, monkeypatch):
    monkeypatch.setenv("GLIFE_RULES", str(ROOT / "tests/states/rules"))
    board = msgspec.structs.replace(
        serialization.encode_snapshot(snapshot_of(glife.load("acorn")), 1), **change
    )
    with pytest.raises(glife.GlifeError, match=cause):
        serialization.decode_snapshot(board, None)
