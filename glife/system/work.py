"""Long work in short pieces, which a window can do a few of in each frame."""

from collections.abc import Generator
from typing import TypeVar

_T = TypeVar("_T")

# Work yields the share that is done, or None if it cannot tell. Closing it cancels it.
Work = Generator[float | None, None, _T]


def finish(work: Work[_T]) -> _T:
    """Do all that is left of it now."""
    try:
        while True:
            next(work)
    except StopIteration as end:
        return end.value
