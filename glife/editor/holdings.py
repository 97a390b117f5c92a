"""Which states of a document some file holds, and so which would be lost."""

from pathlib import Path

from glife.core.files import same_file
from glife.editor.edits import Edit, Position


class Holdings:
    """A file holds one generation with the edits up to it, and by running on, every later one."""

    def __init__(self) -> None:
        self._held: dict[Path | None, Position] = {}

    def note(self, file: Path | None, state: Position) -> None:
        """None is a source that can be had again, such as the gallery."""
        if file:
            self.forget(file)
        self._held[file and file.absolute()] = state

    def forget(self, file: Path) -> None:
        """Something else has been written over it."""
        self._held = {
            path: state
            for path, state in self._held.items()
            if not (path and same_file(path, file))
        }

    def state_in(self, file: Path | None) -> Position | None:
        return self._held.get(file)

    def has_edit(self, edit: Edit) -> bool:
        return any(state.tip is edit for state in self._held.values())

    def leads_to(self, edit: Edit, generation: int) -> bool:
        return any(s.tip is edit and s.generation <= generation for s in self._held.values())
