"""The errors that a user can cause, and the warnings that fall short of one."""

import logging
from collections.abc import Callable
from typing import NoReturn

LOG = logging.getLogger("glife")  # Warnings for the user go here.

WarningSink = Callable[[str], None]  # A function that takes each warning for the user.


class GlifeError(Exception):
    """The base of every error that a user can cause. The message names the cause and the cure."""


class InputError(GlifeError, ValueError):
    """A file, rule, name or argument is wrong, or past one of glife's limits."""


class LossError(InputError):
    """Going on would lose cells, states, a rule, a board or a file. `force=True` accepts that."""

    loss = ""  # What would be lost, without the cure, for the editor to ask about.


class ResourceError(GlifeError):
    """The device, the memory or the disk failed."""


class NoGLError(ResourceError):
    """No OpenGL 3.3 context could be made."""


class CapacityError(ResourceError):
    """The cells need more than the memory budget, the device or the coordinate range gives."""


# Pickles and tracebacks name the classes by their public address.
for _error_class in (GlifeError, InputError, LossError, ResourceError, NoGLError, CapacityError):
    _error_class.__module__ = "glife"


class OmissionNote(str):
    """A note that a file holds something besides its pattern, such as the words of a forum post.

    The user need not be warned, but saving the pattern over that file would destroy it.
    """

    __slots__ = ()


def refuse_loss(loss: str, cure: str) -> NoReturn:
    """Raise a LossError that says what would be lost, how to avoid that, and how to accept it."""
    error = LossError(f"{loss}; {cure}, or accept the loss with --force (force=True in Python)")
    error.loss = loss
    raise error


def log_warning(message: str) -> None:
    """Log a warning about something that glife did for the user, such as dropping cells."""
    LOG.warning("%s", message)


def refuse_loss_unless_forced(
    force: bool, loss: str, cure: str, warn: WarningSink = log_warning
) -> None:
    """Refuse a loss, unless `force` accepts it; then only warn of it."""
    if not force:
        refuse_loss(loss, cure)
    warn(loss)


class WarningRecorder:
    """A sink for warnings that keeps each one, and passes it on at once to another sink.

    A note of content that was left out of a pattern is kept, but not passed on.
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
