"""What a reader is given."""

from dataclasses import dataclass

from glife.system import Tell


@dataclass(frozen=True)
class Contents:
    """A file's bytes. Messages call it `where`, and `tell` hears of whatever is lost or guessed."""

    data: bytes
    where: str
    tell: Tell
