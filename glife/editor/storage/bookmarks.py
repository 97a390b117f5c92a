"""A document's named views. Those of one that has a file are kept in the settings."""

from pathlib import Path

from glife.editor.storage.settings import Bookmark, Settings
from glife.render import Camera


class Bookmarks:
    def __init__(self, settings: Settings, path: Path | None) -> None:
        self._stored, self._path = settings.bookmarks, path
        self.all: tuple[Bookmark, ...] = tuple(self._stored.get(str(path), ()))

    def add(self, name: str, camera: Camera) -> None:
        self._become((*self.all, Bookmark(name, float(camera.x), float(camera.y), camera.zoom)))

    def remove(self, index: int) -> None:
        self._become(self.all[:index] + self.all[index + 1 :])

    def follow(self, path: Path) -> None:
        """The document has been saved there."""
        self._path = path
        self._become(self.all)

    def _become(self, bookmarks: tuple[Bookmark, ...]) -> None:
        self.all = bookmarks
        if self._path and (bookmarks or str(self._path) in self._stored):
            self._stored[str(self._path)] = list(bookmarks)
