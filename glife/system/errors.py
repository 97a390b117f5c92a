"""The errors that a user can cause, and the notices that fall short of an error."""

import logging
from collections.abc import Callable
from typing import NoReturn

LOG = logging.getLogger("glife")

Tell = Callable[[str], None]  # Where notices go.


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


class LeftOut(str):
    """A note of something in a file that is no part of its pattern, such as the words of a post.

    The user need not hear of it, but saving the pattern over that file would destroy it.
    """

    __slots__ = ()


def refuse_loss(loss: str, cure: str) -> NoReturn:
    """Refuse to go on, saying what would be lost, how to avoid that, and how to accept it."""
    error = LossError(f"{loss}; {cure}, or accept the loss with --force (force=True in Python)")
    error.loss = loss
    raise error


def notice(message: str) -> None:
    """Tell the user about something that glife did for them, such as dropping cells."""
    LOG.warning("%s", message)


def require_force(force: bool, loss: str, cure: str, tell: Tell = notice) -> None:
    """Refuse a loss unless `force` accepts it, and then tell of it."""
    if not force:
        refuse_loss(loss, cure)
    tell(loss)


class Notes:
    """Takes notices in place of `notice`. It keeps each, and passes it on to `tell` at once.

    A `LeftOut` note is only kept.
    """

    def __init__(self, tell: Tell = notice) -> None:
        self._tell = tell
        self.kept: tuple[str, ...] = ()

    def __call__(self, message: str) -> None:
        self.kept += (message,)
        if not isinstance(message, LeftOut):
            self._tell(message)


def require_callable(callback: object, name: str) -> None:
    if callback and not callable(callback):
        raise InputError(f"{name} is a function to call, not {callback!r:.60}")


def quoted(text: str, longest: int = 60) -> str:
    """A user's text for a message: cut short, with control characters spelled out."""
    return repr(text if len(text) <= longest else text[:longest] + "...")
