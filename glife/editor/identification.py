"""Identify, which classifies a pattern by running it, as the editor does it."""

from collections.abc import Callable
from typing import NamedTuple

from glife.editor.messages import Messages
from glife.editor.timeline import Change


class IdentifyResult(NamedTuple):
    """The last report of the Identify command, which classifies a pattern by running it."""

    subject: str  # For example, "The selection at generation 30".
    description: str  # What the cells turned out to be, such as an oscillator and its period.
    # The document's last edit when Identify ran. If that is no longer the last, the report is old.
    change: Change


class BackgroundIdentification:
    """A tab's Identify, and its last `result`. Any thread may call `wake` to ask for a `tick`."""

    def __init__(self, messages: Messages, wake: Callable[[], object]) -> None:
        self._messages = messages
        self._wake = wake
        self.result: IdentifyResult | None = None

    def tick(self) -> None:
        """Take the result, if it has arrived."""

    def clear(self) -> None:
        """Cancel any work, and forget the result."""
        self.result = None
