"""Which state of a document each file holds.

A `Change` is one edit in a document's history, and a `Position` is a generation after some edits.
"""

from pathlib import Path
from typing import NamedTuple

from glife.editor.timeline import Change, Position
from glife.system import same_file
from glife.system.files import size_and_mtime


class SavePoint(NamedTuple):
    """The state of the document that one file holds."""

    position: Position
    # The file's size and mtime, which reveal whether another program has changed it.
    size_and_mtime: tuple[int, int] | None


class SavePoints:
    """A record of which state of a document each file holds, to tell whether work is unsaved.

    A file holds one generation with the edits up to it. Later generations count as saved too,
    since running the file reproduces them.
    """

    def __init__(self) -> None:
        self._by_file: dict[Path | None, SavePoint] = {}

    def record(self, file: Path | None, position: Position) -> None:
        """Record that a file holds `position`. A file of None is a built-in or empty pattern."""
        if file:
            self.forget(file)
            file = file.absolute()
        self._by_file[file] = SavePoint(position, _size_and_mtime(file))

    def restore(self, file: Path | None, point: SavePoint) -> None:
        """Take up a record that an earlier process made, which is void if the file has changed."""
        self._by_file[file] = point

    def items(self) -> list[tuple[Path | None, SavePoint]]:
        """Return each file with its record."""
        return list(self._by_file.items())

    def forget(self, file: Path) -> None:
        """Remove the record of a file, because something else has been written over it."""
        while recorded := self.recorded_path(file):
            del self._by_file[recorded]

    def forget_changed_files(self) -> None:
        """Remove the records of files that another program has changed or deleted."""
        self._by_file = {
            file: point
            for file, point in self._by_file.items()
            if point.size_and_mtime == _size_and_mtime(file)
        }

    def recorded_path(self, file: Path) -> Path | None:
        """Return the recorded path, if any, that names the same file as `file`, as a link may."""
        return next((path for path in self._by_file if path and same_file(path, file)), None)

    def position_in(self, file: Path | None) -> Position | None:
        """Return the state that the file recorded under exactly this path holds, if any."""
        return self._by_file[file].position if file in self._by_file else None

    def has_change(self, change: Change) -> bool:
        """Return whether some file's last edit is `change`, at whatever generation."""
        return any(position.tip is change for position, _ in self._by_file.values())

    def is_saved(self, change: Change, generation: int) -> bool:
        """Return whether some file has `change` as its last edit, at `generation` or before."""
        return any(
            position.tip is change and position.generation <= generation
            for position, _ in self._by_file.values()
        )


def _size_and_mtime(file: Path | None) -> tuple[int, int] | None:
    """Return a file's size and modification time, or None if there is no such file."""
    return size_and_mtime(file) if file else None
