"""What peers send, written out in full, so that renaming things in the code cannot change it."""

import re
import threading
from http import HTTPStatus

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect
from websockets.sync.server import serve

import glife
from glife.sharing import protocol

# The tag of each message, and how many fields follow it. A change here needs a new version.
FIELD_COUNTS = {
    "ack": 4,
    "board": 7,
    "chat": 4,
    "checksum": 2,
    "duel": 6,
    "edit": 6,
    "edited": 2,
    "halted": 1,
    "move": 3,
    "presence": 2,
    "presences": 1,
    "reached": 2,
    "rematch": 1,
    "request": 2,
    "resend": 0,
    "roster": 1,
    "run": 1,
    "run-state": 2,
    "say": 2,
    "say-ack": 2,
    "speed": 1,
    "step-by": 1,
    "step-to": 1,
    "sync": 0,
    "undo": 1,
    "welcome": 4,
}


def test_the_messages_are_those_of_this_protocol_version():
    field_counts = {
        message_type.__struct_config__.tag: len(message_type.__struct_fields__)
        for message_type in protocol.PeerMessage.__subclasses__()
    }
    assert field_counts == FIELD_COUNTS
    assert protocol.PROTOCOL_VERSION == "4"


def test_a_guest_of_protocol_1_is_refused_in_the_form_that_it_understands(host):
    headers = {"Glife-Protocol": "1", "Glife-Name": "Old"}
    with pytest.raises(InvalidStatus) as refusal:
        connect(host.invitation, additional_headers=headers, proxy=None)
    response = refusal.value.response
    assert response.status_code == HTTPStatus.UPGRADE_REQUIRED
    assert response.headers["Glife-Protocol"] == protocol.PROTOCOL_VERSION
    assert re.fullmatch(r"\d\S*", response.headers["Glife-Version"])


@pytest.mark.parametrize(
    ("headers", "theirs", "remedy"),
    [
        ({"Glife-Protocol": "1"}, "another version of glife (protocol 1)", "that guest must"),
        ({"Glife-Protocol": "10", "Glife-Version": "9.1"}, "glife 9.1 (protocol 10)", "on this"),
        ({"Glife-Protocol": "x" * 999}, f"(protocol {'x' * 20})", "the older one"),
    ],
    ids=["older", "newer", "nonsense"],
)
def test_a_host_is_told_once_which_guest_had_another_protocol(
    host, caplog, headers, theirs, remedy
):
    for _ in range(3):
        with pytest.raises(InvalidStatus):
            connect(
                host.invitation, additional_headers=headers | {"Glife-Name": "B%1b%0ao"}, proxy=None
            )
    (message,) = caplog.messages
    assert message.startswith("B o could not join: that guest has ")
    assert f"{theirs}, and this is glife {glife.__version__} (protocol 4); " in message
    assert remedy in message


def test_a_host_is_not_told_of_a_browser_that_opens_the_invitation(host, caplog):
    with pytest.raises(InvalidStatus, match="403"):  # It is neither glife nor glife's page.
        connect(host.invitation, proxy=None)
    assert not caplog.messages


@pytest.mark.parametrize(
    ("host_protocol", "remedy"),
    [("1", "the host must upgrade glife"), ("10", "upgrade glife on this computer")],
)
def test_a_guest_is_told_which_end_must_upgrade(host_protocol, remedy):
    handshakes = []

    def refuse(websocket, handshake):
        handshakes.append(handshake)
        refusal = websocket.respond(HTTPStatus.UPGRADE_REQUIRED, "")
        refusal.headers.update({"Glife-Version": "7.7", "Glife-Protocol": host_protocol})
        return refusal

    with serve(lambda _: None, "127.0.0.1", 0, process_request=refuse) as other_host:
        threading.Thread(target=other_host.serve_forever, daemon=True).start()
        with pytest.raises(glife.ResourceError) as error:
            glife.join(f"ws://127.0.0.1:{other_host.socket.getsockname()[1]}/00ff")
    assert str(error.value) == (
        f"the host has glife 7.7 (protocol {host_protocol}), and this is glife "
        f"{glife.__version__} (protocol 4); {remedy}"
    )
    (handshake,) = handshakes
    assert handshake.headers["Glife-Protocol"] == "4"
    assert handshake.headers["Glife-Version"] == glife.__version__
