"""What the editor has to say."""

import collections
import contextlib
import logging
import time
from collections.abc import Iterator
from typing import NamedTuple

from glife.system import LOG, GlifeError


class Message(NamedTuple):
    text: str
    error: bool
    time: float
    topic: str


def explained(error: Exception) -> str:
    """A GlifeError or a MemoryError, in words for the user."""
    ours = isinstance(error, GlifeError)
    text = str(error) if ours else "this computer has too little free memory for that"
    return text[:1].upper() + text[1:]


class Messages(logging.Handler):
    """Until it is closed, it hears glife's notices as well."""

    def __init__(self) -> None:
        super().__init__()
        self.recent: collections.deque[Message] = collections.deque(maxlen=20)
        LOG.addHandler(self)

    def say(self, text: str, *, error: bool = False, topic: str = "") -> None:
        """It replaces the last message if that had the same words or topic."""
        message = Message(text[:1].upper() + text[1:], error, time.monotonic(), topic or text)
        if self.recent and self.recent[-1].topic == message.topic:
            self.recent.pop()
        self.recent.append(message)

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """Show what a user can cause as a message, and carry on."""
        try:
            yield
        except (GlifeError, MemoryError) as error:
            self.say(explained(error), error=True)

    def emit(self, record: logging.LogRecord) -> None:
        self.say(record.getMessage())

    def close(self) -> None:
        LOG.removeHandler(self)
        super().close()
