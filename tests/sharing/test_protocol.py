"""What peers send, written out in full, so that renaming things in the code cannot change it."""

import re
from http import HTTPStatus

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from glife.sharing import protocol

# The tag of each message, and how many fields follow it. A change here needs a new version.
FIELD_COUNTS = {
    "ack": 4,
    "board": 7,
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
    "speed": 1,
    "step-by": 1,
    "step-to": 1,
    "sync": 0,
    "undo": 1,
    "welcome": 3,
}


def test_the_messages_are_those_of_this_protocol_version():
    field_counts = {
        message_type.__struct_config__.tag: len(message_type.__struct_fields__)
        for message_type in protocol.PeerMessage.__subclasses__()
    }
    assert field_counts == FIELD_COUNTS
    assert protocol.PROTOCOL_VERSION == "2"


def test_a_guest_of_protocol_1_is_refused_in_the_form_that_it_understands(host):
    headers = {"Glife-Protocol": "1", "Glife-Name": "Old"}
    with pytest.raises(InvalidStatus) as refusal:
        connect(host.invitation, additional_headers=headers, proxy=None)
    response = refusal.value.response
    assert response.status_code == HTTPStatus.UPGRADE_REQUIRED
    assert response.headers["Glife-Protocol"] == protocol.PROTOCOL_VERSION
    assert re.fullmatch(r"\d\S*", response.headers["Glife-Version"])
