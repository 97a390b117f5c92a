"""A driver that plays the user of a widget's editor, and the views on a page, with no browser."""

import collections
import itertools
import json

from glife.editor.commands import sharing
from glife.sharing.listening import ListenConfig
from glife.web import messages
from tests.browser.jupyter import wait_until
from tests.support import blocks_of


class User:
    """Someone at a widget's editor. Each action is done on the editor's thread."""

    def __init__(self, widget):
        self._thread = widget._editor_thread
        self.app = self._thread.browser_editor.app
        self.editor = self.app.editor

    def do(self, task):
        """Return the result of `task`, which is called with the current tab."""
        return self._thread.call(lambda: task(self.editor.tab))

    def perform(self, action):
        self.do(lambda _: self.app.actions.perform(action))

    def paint(self, pattern):
        def paint(tab):
            with tab.document.undo_step("Pencil"):
                tab.document.paint(blocks_of(pattern), "or")

        self.do(paint)

    def run(self):
        """Start the editor's run at a high speed, and wait until it is under way."""
        first = self.do(lambda tab: tab.engine.generation)
        self.do(lambda tab: tab.pace.change_level(8))
        self.do(lambda tab: tab.session.set_running(True))
        wait_until(lambda: self.do(lambda tab: tab.engine.generation) > first)

    def share(self):
        """Host the tab on loopback, and return the invitation."""
        self.do(lambda _: sharing.share(self.editor, ListenConfig(), "Ada"))
        return self.do(lambda tab: tab.session.participants.endpoint.invitation.url)

    @property
    def is_running(self):
        return self.do(lambda tab: tab.session.running)

    @property
    def notices(self):
        return self.do(lambda _: [message.text for message in self.editor.messages.recent])


class Page:
    """The far end of a widget's comm. It acknowledges nothing unless it is told to."""

    def __init__(self, widget):
        self._widget = widget
        self._received = []
        self._numbers = collections.defaultdict(itertools.count)  # By view.
        widget._channel._publish = lambda content, buffers: self._received.append(
            (content, buffers)
        )

    def post(self, kind, view, message=None):
        content = {"kind": kind, "view": view}
        buffers = []
        if message:
            content["number"] = next(self._numbers[view])
            buffers.append(memoryview(messages.encode(message)))
        else:
            self._numbers.pop(view, None)
        self._widget._handle_custom_msg(content, buffers)

    def attach(self, view, size=(400, 300)):
        """Attach a view, and wait for its first frame."""
        self.post("attach", view)
        self.post("data", view, messages.Resize(*size, 1.0))
        wait_until(lambda: self.frames(view))

    def contents(self, view):
        return [content for content, _ in self._received if content["view"] == view]

    def frames(self, view):
        """Return the header of each frame for a view, or with None of each that was broadcast."""
        headers = [
            json.loads(buffers[0].partition(b"\n")[0])
            for content, buffers in self._received
            if buffers and content["view"] == view
        ]
        return [header for header in headers if header["type"] == "Frame"]
