import contextlib

import pytest

import glife
from glife.editor.commands import sharing
from glife.sharing.server import Door
from tests.editor.hands import Hands
from tests.sharing.network import until


@pytest.fixture
def stack():
    with contextlib.ExitStack() as opened:
        yield opened


@pytest.fixture
def host(stack):
    return stack.enter_context(glife.host("acorn", engine="numpy"))


@pytest.fixture
def guest(stack, host):
    return stack.enter_context(glife.join(host.invitation, name="Guest", engine="numpy"))


@pytest.fixture
def editors(stack, tmp_path):
    """A host's editor and a guest's, sharing a board that has one block."""
    host, guest = (stack.enter_context(Hands(tmp_path / name)) for name in ("host", "guest"))
    host.open("block")
    sharing.share(host.editor, Door(), "Ann")
    sharing.join(guest.editor, host.text, "Bo")
    until(
        lambda: guest.editor.tab.session.is_shared and guest.editor.tab.session.peer.settled,
        host,
        guest,
    )
    return host, guest
