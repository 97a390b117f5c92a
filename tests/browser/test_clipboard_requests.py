"""What Ctrl+V does after the browser has refused to give the editor its clipboard."""

import contextlib

import pytest

from glife.web import messages
from tests.browser.driver import RawPage, wait_until

PASTE = messages.encode(messages.ClipboardText(is_pasted=True), b"5o!")


@pytest.fixture
def asked_page(served, stack):
    """A page that has been asked for its clipboard by Open Clipboard, and has not answered."""
    page = stack.enter_context(contextlib.closing(RawPage(served.link))).start()
    page.send(messages.Key("O", ctrl=True, shift=True))
    page.receive("GetClipboard")
    return page


def test_the_key_answers_the_request(served, asked_page):
    asked_page.send(messages.Move((200, 200)), PASTE)
    wait_until(lambda: len(served.pattern) == 5)


def test_the_key_only_pastes_once_the_user_has_gone_on(served, asked_page):
    asked_page.send(messages.Text("f"), PASTE)
    served.wait_until(lambda editor: editor.tab.selection.floating)
    assert not served.pattern
