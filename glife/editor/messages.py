"""The messages that the editor shows to its user.

A *notice* is a warning that any part of glife logs through `logging`. One process can hold several
editors, so a context variable records which editor a notice is for.
"""

import collections
import contextlib
import logging
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import NamedTuple

from glife.system import LOG, GlifeError

_MAX_MESSAGES = 20  # How many recent messages are kept.

# The `Messages` that receives the notices logged in this context, or None for every editor's.
_notice_owner: ContextVar["Messages | None"] = ContextVar("notice_owner", default=None)


class Message(NamedTuple):
    """One notice or error for the user."""

    text: str
    error: bool  # Whether it reports a failure.
    time: float  # When it was shown, by `time.monotonic`.
    topic: str  # What it is about. The next message replaces this one if its topic is the same.


def describe_error(error: Exception) -> str:
    """Return a GlifeError or a MemoryError in words for the user."""
    if isinstance(error, GlifeError):
        return capitalise_first(str(error))
    return "This computer has too little free memory for that"


class Messages:
    """One editor's recent messages, including the notices that were logged for it.

    A notice that is logged inside `claim_notices` goes to that editor alone. Any other notice, such
    as one from a compiler thread that all editors share, goes to every editor.

    `rewrite` turns the text of each message into what is shown.
    """

    def __init__(self, rewrite: Callable[[str], str] = str) -> None:
        self._rewrite = rewrite
        self.recent: collections.deque[Message] = collections.deque(maxlen=_MAX_MESSAGES)

    def show(self, text: str, *, topic: str = "") -> None:
        """Show a message, in place of the last one if that had the same words or topic."""
        text = self._rewrite(text)
        self._add(Message(capitalise_first(text), False, time.monotonic(), topic or text))

    def show_error(self, text: str) -> None:
        """Show an error, in place of the last message if that had the same words."""
        text = self._rewrite(text)
        self._add(Message(capitalise_first(text), True, time.monotonic(), text))

    @contextlib.contextmanager
    def claim_notices(self) -> Iterator[None]:
        """Send to this editor alone the notices logged by a `with` block or its threads."""
        token = _notice_owner.set(self)
        try:
            yield
        finally:
            _notice_owner.reset(token)

    @contextlib.contextmanager
    def report_errors(self) -> Iterator[None]:
        """Catch any GlifeError or MemoryError in a `with` block and show it. Claim notices too."""
        try:
            with self.claim_notices():
                yield
        except (GlifeError, MemoryError) as error:
            self.show_error(describe_error(error))

    def _add(self, message: Message) -> None:
        """Append a message, first removing the last one if it has the same topic."""
        if self.recent and self.recent[-1].topic == message.topic:
            self.recent.pop()
        self.recent.append(message)


class NoticeHandler(logging.Handler):
    """A logging handler that shows notices in one editor, except those claimed by another."""

    def __init__(self, messages: Messages) -> None:
        super().__init__()
        self._messages = messages

    def emit(self, record: logging.LogRecord) -> None:
        if _notice_owner.get() in (None, self._messages):
            self._messages.show(record.getMessage())


@contextlib.contextmanager
def divert_notices(messages: Messages) -> Iterator[None]:
    """Keep an editor's notices apart from those of the program that it is embedded in.

    Notices of the `with` block, and others that the editor claims, reach no handler of the
    program's. From now on the editor shows no others, which are logged as if it were not there.
    """

    def divert(record: logging.LogRecord) -> bool:
        is_editors = _notice_owner.get() is messages
        if is_editors:
            messages.show(record.getMessage())
        return not is_editors

    for handler in LOG.handlers.copy():
        if isinstance(handler, NoticeHandler) and handler._messages is messages:
            LOG.removeHandler(handler)
    LOG.addFilter(divert)
    try:
        with messages.claim_notices():
            yield
    finally:
        LOG.removeFilter(divert)


def capitalise_first(text: str) -> str:
    """Make the first letter a capital. Unlike `str.capitalize`, leave the others as they are."""
    return text[:1].upper() + text[1:]
