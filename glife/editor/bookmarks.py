"""A document's bookmarks, which are named views, each perhaps with a generation.

Save writes them into the pattern's file. Until then, and for a pattern that Save does not write in
place, the settings hold the difference from that file: the bookmarks that were added, and those
that were removed. So a change to the bookmarks is never lost, and is no edit.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from glife.editor.settings import Settings
from glife.recording.saved_work import Bookmark, view_of
from glife.render import Camera

_T = TypeVar("_T")


class Bookmarks:
    """One document's bookmarks. `path` is the document's file, or None if it has none."""

    def __init__(self, settings: Settings, path: Path | None) -> None:
        self._settings = settings
        self.key: str | None = None  # What the settings call the pattern, if it has a name.
        self.in_file: tuple[Bookmark, ...] = ()  # Those that the pattern's file holds.
        self._changes = Settings()  # What holds the changes: the settings, once there is a key.
        self.attach(str(path) if path else None, ())

    @property
    def all(self) -> tuple[Bookmark, ...]:
        """The bookmarks: the file's, then the added views, then the added ones with generations."""
        changes = self._changes
        key = self.key or ""
        removed = changes.removed_bookmarks.get(key, ())
        kept = [bookmark for bookmark in self.in_file if bookmark not in removed]
        views = (Bookmark(*view) for view in changes.bookmarks.get(key, ()))
        return tuple(dict.fromkeys([*kept, *views, *changes.generation_bookmarks.get(key, ())]))

    @property
    def is_unsaved(self) -> bool:
        """Whether closing would lose a bookmark, since the pattern has no name to keep it under."""
        return self.key is None and self.all != self.in_file

    def add(self, name: str, camera: Camera, generation: int | None = None) -> None:
        """Bookmark a camera's position and zoom, and any generation."""
        self._set_all((*self.all, Bookmark(name, *view_of(camera), generation)))

    def remove(self, index: int) -> None:
        """Remove the bookmark at this index in the attribute `all`, which lists the bookmarks."""
        bookmarks = self.all
        self._set_all(bookmarks[:index] + bookmarks[index + 1 :])

    def add_missing(self, bookmarks: Iterable[Bookmark]) -> None:
        """Add those of these bookmarks that are neither here nor in the pattern's file."""
        missing = [bookmark for bookmark in bookmarks if bookmark not in self.in_file]
        self._set_all((*self.all, *missing))

    def attach(self, key: str | None, in_file: Iterable[Bookmark]) -> None:
        """Take up the bookmarks of a pattern that was opened, whose own file holds `in_file`.

        `key` is its absolute path or its gallery name, or None if it has neither.
        """
        self.key = key
        self.in_file = tuple(dict.fromkeys(in_file))
        self._changes = self._settings if key else Settings()

    def note_saved(self, path: Path, in_file: tuple[Bookmark, ...]) -> None:
        """Record that the document is now the file at `path`, which was given `in_file`."""
        bookmarks = self.all
        self.attach(str(path), in_file)
        self._set_all(bookmarks)

    def note_downloaded(self, in_file: tuple[Bookmark, ...]) -> None:
        """Record that a download holds `in_file`, unless the settings keep the bookmarks anyway."""
        if self.key is None:
            bookmarks = self.all
            self.attach(None, in_file)
            self._set_all(bookmarks)

    def _set_all(self, bookmarks: tuple[Bookmark, ...]) -> None:
        """Replace the bookmarks, by recording how they differ from the file's."""
        added = [each for each in dict.fromkeys(bookmarks) if each not in self.in_file]
        changes = self._changes
        self._store(changes.bookmarks, [each[:4] for each in added if each.generation is None])
        self._store(
            changes.generation_bookmarks, [each for each in added if each.generation is not None]
        )
        self._store(
            changes.removed_bookmarks, [each for each in self.in_file if each not in bookmarks]
        )

    def _store(self, by_key: dict[str, list[_T]], bookmarks: list[_T]) -> None:
        """Put this pattern's list in one of the settings, unless it would be a new, empty one."""
        key = self.key or ""
        if bookmarks or key in by_key:
            by_key[key] = bookmarks
