"""The errors that a user can cause, and the notices that fall short of an error."""

import logging

LOG = logging.getLogger("glife")


class GlifeError(Exception):
    """The base of every error that a user can cause. The message names the cause and the cure."""


class InputError(GlifeError, ValueError):
    """A file, rule, name or argument is wrong, or past one of glife's limits."""


class ResourceError(GlifeError):
    """The device, the memory or the disk failed."""


class NoGLError(ResourceError):
    """No OpenGL 3.3 context could be made."""


class CapacityError(ResourceError):
    """The cells need more than the memory budget, the device or the coordinate range gives."""


def notice(message: str) -> None:
    """Tell the user about something that glife did for them, such as dropping cells."""
    LOG.warning("%s", message)


def quoted(text: str, longest: int = 60) -> str:
    """A user's text for a message: cut short, with control characters spelled out."""
    return repr(text if len(text) <= longest else text[:longest] + "...")
