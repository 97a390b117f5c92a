"""Which states of a document some file holds, and so which would be lost."""

from pathlib import Path
from typing import NamedTuple

from glife.editor.history.changes import Change, Position
from glife.system import same_file
from glife.system.files import size_and_time


class _Holding(NamedTuple):
    state: Position
    stamp: tuple[int, int] | None  # The file's size and time, to tell if it is still the same.


class Holdings:
    """A file holds one generation with the edits up to it, and by running on, every later one."""

    def __init__(self) -> None:
        self._held: dict[Path | None, _Holding] = {}

    def note(self, file: Path | None, state: Position) -> None:
        """None is a source that can be had again, such as the gallery."""
        if file:
            self.forget(file)
        self._held[file and file.absolute()] = _Holding(state, _stamp(file))

    def forget(self, file: Path) -> None:
        """Something else has been written over it."""
        while known := self.known_as(file):
            del self._held[known]

    def forget_changed_files(self) -> None:
        self._held = {file: held for file, held in self._held.items() if held.stamp == _stamp(file)}

    def known_as(self, file: Path) -> Path | None:
        return next((path for path in self._held if path and same_file(path, file)), None)

    def state_in(self, file: Path | None) -> Position | None:
        return self._held[file].state if file in self._held else None

    def has_change(self, change: Change) -> bool:
        return any(state.tip is change for state, _ in self._held.values())

    def leads_to(self, change: Change, generation: int) -> bool:
        return any(s.tip is change and s.generation <= generation for s, _ in self._held.values())


def _stamp(file: Path | None) -> tuple[int, int] | None:
    return size_and_time(file) if file else None
