"""The chat of a shared board or a duel: its limits, the lines so far, and those on their way.

The *host* numbers each line, adds its author's name, and sends it to every *guest*. Chat is handled
on the network threads, so it goes on while a board is busy, and is the same for a duel.
"""

import bisect
import collections
import json
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from typing import NamedTuple

import msgspec

from glife.sharing.invitations import sanitise_text
from glife.sharing.protocol import MAX_CHAT_LENGTH, MAX_CHAT_LINES, ChatLine, Say, SayAck
from glife.system import InputError, ResourceError
from glife.system.token_bucket import TokenBucket

HISTORY_LINES = 50  # How many earlier lines a newcomer is sent.
_BURST_LINES = 10  # How many lines one person may send at once.
_LINES_PER_SECOND = 1
# A host allows this many times those two limits, since a guest that reconnects sends together all
# the lines that were waiting.
HOST_ALLOWANCE = 2


def validate_line(text: str) -> str:
    """Return a line of chat sanitised. Raise InputError if it is blank or too long."""
    if not isinstance(text, str):
        raise InputError(f"a line of chat is text, not {text!r:.60}")
    if len(text) > MAX_CHAT_LENGTH:
        raise InputError(
            f"a line of chat has at most {MAX_CHAT_LENGTH} characters, and this has {len(text):,}"
        )
    line = sanitise_text(text)
    if not line:
        raise InputError("a line of chat cannot be blank")
    return line


def format_line(line: ChatLine) -> str:
    """Write a line for a terminal. The name is quoted, so that it cannot pass for another's."""
    return f"chat: {json.dumps(line.name, ensure_ascii=False)}: {line.text}"


class ChatRateLimiter:
    """The limit on how fast one person sends lines. `allowance` multiplies it."""

    def __init__(self, allowance: int = 1) -> None:
        self._bucket = TokenBucket(allowance * _LINES_PER_SECOND, allowance * _BURST_LINES)

    def charge(self) -> None:
        """Count one line, or raise InputError if it comes too soon."""
        if self._bucket.charge():
            self._bucket.charge(-1)  # A refused line must not put off the next one.
            raise InputError(
                f"that line was not sent: chat takes {_BURST_LINES} lines at once, and then "
                f"{_LINES_PER_SECOND} a second; wait a moment"
            )


class ChatLog:
    """The latest lines of chat, oldest first. One thread adds them, and any thread may read."""

    def __init__(self) -> None:
        self.lines: tuple[ChatLine, ...] = ()  # It is replaced, and never changed in place.
        self.joined_after = 0  # The number of the last line from before this peer joined.

    @property
    def last_number(self) -> int:
        """The number of the latest line, or 0 if there is none."""
        lines = self.lines
        return lines[-1].number if lines else 0

    def lines_after(self, number: int) -> tuple[ChatLine, ...]:
        """Return the lines that came after the one with this number."""
        lines = self.lines
        return lines[bisect.bisect_right(lines, number, key=lambda line: line.number) :]

    def extend(self, lines: Iterable[ChatLine]) -> None:
        """Add lines, sanitised. Skip those that have come before, as after a reconnection."""
        last_number = self.last_number
        added = []
        for line in lines:
            if line.number > last_number:
                last_number = line.number
                name = sanitise_text(line.name)
                text = sanitise_text(line.text)
                added.append(msgspec.structs.replace(line, name=name, text=text))
        self.lines = (*self.lines, *added)[-MAX_CHAT_LINES:]


class ChatReader:
    """A reader of a log that gives each line once, starting from when the peer joined."""

    def __init__(self, log: ChatLog) -> None:
        self._log = log
        self._last_number = log.joined_after

    def take_new_lines(self) -> tuple[ChatLine, ...]:
        """Return the lines that have come since the last call."""
        lines = self._log.lines_after(self._last_number)
        if lines:
            self._last_number = lines[-1].number
        return lines


class _WaitingLine(NamedTuple):
    """A guest's line, and the future that is resolved when the host has answered."""

    message: Say
    answer: Future[None]


class ChatOutbox:
    """A guest's lines that the host has yet to acknowledge. Any thread may call its methods."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: collections.deque[_WaitingLine] = collections.deque()
        self._last_sequence_number = 0
        self._end_reason = ""

    def add(self, text: str) -> Future[None]:
        """Keep a line until the host answers, and return the future for that answer."""
        with self._lock:
            if self._end_reason:
                raise _not_sent_error(self._end_reason)
            if len(self._waiting) >= _BURST_LINES:
                raise _not_sent_error(f"{_BURST_LINES} others are still waiting for the host")
            self._last_sequence_number += 1
            line = _WaitingLine(Say(self._last_sequence_number, text), Future())
            self._waiting.append(line)
            return line.answer

    def messages_after(self, sequence_number: int) -> list[Say]:
        """Return the messages of the waiting lines that have later sequence numbers."""
        with self._lock:
            messages = [line.message for line in self._waiting]
        return [message for message in messages if message.sequence_number > sequence_number]

    def acknowledge(self, ack: SayAck) -> None:
        """Resolve the future of the oldest line, if that is the one which the host has answered."""
        with self._lock:
            if not self._waiting or self._waiting[0].message.sequence_number != ack.sequence_number:
                return
            answer = self._waiting.popleft().answer
        if ack.refusal:
            answer.set_exception(InputError(sanitise_text(ack.refusal)))
        else:
            answer.set_result(None)

    def close(self, reason: str) -> None:
        """Fail the waiting lines and any later ones, since the connection is over."""
        with self._lock:
            self._end_reason = reason
            while self._waiting:
                self._waiting.popleft().answer.set_exception(_not_sent_error(reason))


def _not_sent_error(reason: str) -> ResourceError:
    return ResourceError(f"that line was not sent: {reason}")
