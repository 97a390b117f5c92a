"""glife's exception classes, and the helpers that report errors and warnings to the user."""

import logging
from collections.abc import Callable
from typing import NoReturn, TypeVar

LOG = logging.getLogger("glife")  # Warnings for the user go here.

WarningSink = Callable[[str], None]  # A function that takes each warning for the user.

_E = TypeVar("_E", bound="GlifeError")


class GlifeError(Exception):
    """The base of every error that a user can cause. The message gives the cause and a remedy."""


class InputError(GlifeError, ValueError):
    """A file, rule, name or argument is wrong, or past one of glife's limits."""


class LossError(InputError):
    """Going on would lose cells, states, a rule, a board or a file. `force=True` allows that."""

    loss = ""  # The part of the message that says what would be lost, for a confirmation dialog.


class ResourceError(GlifeError):
    """The GPU, the memory or the disk failed."""


class NoGLError(ResourceError):
    """No OpenGL 3.3 context could be made."""


class CapacityError(ResourceError):
    """A pattern is too large for the memory budget, the GPU or the range of coordinates."""


# Pickles and tracebacks name the classes by their public import path.
for _error_class in (GlifeError, InputError, LossError, ResourceError, NoGLError, CapacityError):
    _error_class.__module__ = "glife"


class OmissionNote(str):
    """A warning that a file holds something besides its pattern, such as the text of a forum post.

    It is recorded but not shown, and matters only because saving the pattern over that file would
    destroy the other content.
    """

    __slots__ = ()


def refuse_loss(loss: str, remedy: str) -> NoReturn:
    """Raise a LossError. `loss` says what would be lost, and `remedy` how to avoid that."""
    error = LossError(f"{loss}; {remedy}, or accept the loss with --force (force=True in Python)")
    error.loss = loss
    raise error


def with_prefix(error: _E, location: str) -> _E:
    """Put a location before an error's message, and return it with its class and attributes."""
    error.args = (f"{location}: {error}",)
    return error


def log_warning(message: str) -> None:
    """Log a warning about something that glife did for the user, such as dropping cells."""
    LOG.warning("%s", message)


def refuse_loss_unless_forced(
    force: bool, loss: str, remedy: str, warn: WarningSink = log_warning
) -> None:
    """Raise a LossError or, if `force` is true, only pass `loss` to `warn`."""
    if not force:
        refuse_loss(loss, remedy)
    warn(loss)


class WarningRecorder:
    """A `WarningSink` that records each warning in `messages`, and passes it on to `forward`.

    An `OmissionNote` is recorded, but not passed on.
    """

    def __init__(self, forward: WarningSink = log_warning) -> None:
        self._forward = forward
        self.messages: tuple[str, ...] = ()  # Every message so far, in order.

    def __call__(self, message: str) -> None:
        self.messages += (message,)
        if not isinstance(message, OmissionNote):
            self._forward(message)


def require_callable(callback: object, name: str) -> None:
    """Refuse the optional argument called `name` if it was given and is not a function."""
    if callback and not callable(callback):
        raise InputError(f"{name} is a function to call, not {callback!r:.60}")


def quote(text: str, max_length: int = 60) -> str:
    """Quote a user's text for a message, cut short and with control characters escaped."""
    return repr(text if len(text) <= max_length else text[:max_length] + "...")


def as_argument(path: str) -> str:
    """Return a path as it is typed in a command: in double quotes, if a shell would split it."""
    return f'"{path}"' if any(character in path for character in " &;()<>|'") else path
