"""A document's bookmarks, which are named views."""

from pathlib import Path

from glife.editor.settings import Bookmark, Settings
from glife.render import Camera


class Bookmarks:
    """One document's bookmarks, which are kept in the settings once the document has a file.

    `path` is that file, or None if there is none yet.
    """

    def __init__(self, settings: Settings, path: Path | None) -> None:
        self._by_file = settings.bookmarks
        self._path = path
        self.all: tuple[Bookmark, ...] = tuple(self._by_file.get(str(path), ()))

    def add(self, name: str, camera: Camera) -> None:
        """Bookmark a camera's position and zoom."""
        self._set_all((*self.all, Bookmark(name, float(camera.x), float(camera.y), camera.zoom)))

    def remove(self, index: int) -> None:
        """Remove the bookmark at this index in the attribute `all`, which lists the bookmarks."""
        self._set_all(self.all[:index] + self.all[index + 1 :])

    def attach_to_file(self, path: Path) -> None:
        """Keep the bookmarks under `path` from now on, since the document has been saved there."""
        self._path = path
        self._set_all(self.all)

    def _set_all(self, bookmarks: tuple[Bookmark, ...]) -> None:
        """Replace the bookmarks, here and in the settings."""
        self.all = bookmarks
        if self._path and (bookmarks or str(self._path) in self._by_file):
            self._by_file[str(self._path)] = list(bookmarks)
