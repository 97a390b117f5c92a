import contextlib

import pytest

import glife
from glife.editor.commands import sharing
from glife.sharing.listening import ListenConfig
from tests.editor.driver import EditorDriver
from tests.sharing.network import wait_until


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
    host, guest = (stack.enter_context(EditorDriver(tmp_path / name)) for name in ("host", "guest"))
    host.open("block")
    sharing.share(host.editor, ListenConfig(), "Ann")
    sharing.join(guest.editor, host.text, "Bo")
    wait_until(
        lambda: guest.editor.tab.session.is_shared and guest.editor.tab.session.peer.requests_done,
        host,
        guest,
    )
    return host, guest
