"""The state of the gallery of finds: the search that it shows, which may still be running.

A *haul* is the result of a soup search, and a *find* is one kind of object in it. Its *origin* is
the place and the generation at which it arises in one soup. A document's *timeline* is its history
of edits and generations.
"""

import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from glife.analysis.objects.results import format_count
from glife.analysis.search import Haul, Search, SearchStatus
from glife.analysis.search.haul_file import HaulFile, UnfinishedSearch, read_haul_file
from glife.core import Rule
from glife.editor.document import Document
from glife.editor.finds_list import FindsList
from glife.editor.jobs import BackgroundTask, Job
from glife.editor.messages import Messages
from glife.editor.timeline import Timeline
from glife.system import GlifeError, log_warning

if TYPE_CHECKING:
    from glife.analysis.origin import Origin


@dataclass
class OpenedSoup:
    """A soup that the gallery has opened in a tab."""

    source: str  # Such as "soup:C1:k_a17".
    rule: Rule
    origins: dict[str, "Origin"] = field(default_factory=dict)  # Those known so far, by apgcode.
    ringed: "Origin | None" = None  # That of the find which was last shown in it.


class _Reading(NamedTuple):
    """A search's file that a thread is reading."""

    path: Path
    task: BackgroundTask[HaulFile]
    on_read: Callable[[], object]


class _Running(NamedTuple):
    """A search that a thread is running."""

    search: Search
    task: BackgroundTask[Haul]


class Finds:
    """The search that the editor's gallery of finds shows. Threads call `wake` for a `tick`."""

    def __init__(self, messages: Messages, wake: Callable[[], object]) -> None:
        self._messages = messages
        self._wake = wake
        self.panel_open = False
        self.path: Path | None = None  # The search's file.
        self.listing: FindsList | None = None
        self.unfinished: UnfinishedSearch | None = None  # What the file lacks of its last search.
        self.status: SearchStatus | None = None  # How far the running search has come.
        self.is_held = False  # Whether the list waits to be updated, as the user is pointing at it.
        self.job: Job | None = None  # The last that was started to show a find.
        self._reading: _Reading | None = None
        self._running: _Running | None = None
        self._soups: weakref.WeakKeyDictionary[Timeline, OpenedSoup] = weakref.WeakKeyDictionary()

    @property
    def is_searching(self) -> bool:
        """Whether a search is running, or is still saving after being stopped."""
        return self._running is not None

    @property
    def is_reading(self) -> bool:
        """Whether a search's file is being read."""
        return self._reading is not None

    def open(self, path: Path, on_read: Callable[[], object]) -> None:
        """Read a search's file on a thread, and then show it and call `on_read`.

        Any running search is stopped first.
        """
        self._finish_search()
        task = BackgroundTask(lambda _: read_haul_file(path), only_computes=True)
        task.future.add_done_callback(lambda _: self._wake())
        self._reading = _Reading(path, task, on_read)

    def start(self, search: Search, path: Path, start: Haul) -> None:
        """Run a search on a thread, and show it. Its file `path` holds `start` so far."""

        def on_status(_: SearchStatus) -> None:
            if self.panel_open:
                self._wake()

        self._finish_search()
        self._reading = None
        self.unfinished = None
        self._show(path, start)
        task = BackgroundTask(lambda _: search.run(on_status))
        task.future.add_done_callback(lambda _: self._wake())
        self._running = _Running(search, task)

    def stop(self) -> None:
        """Ask any running search to save its file and end."""
        if self._running:
            self._running.search.stop()

    def tick(self) -> None:
        """Show what the threads have read or found since the last call."""
        if self._reading and self._reading.task.future.done():
            path, task, on_read = self._reading
            self._reading = None
            with self._messages.report_errors():
                haul, self.unfinished = task.future.result()
                self._show(path, haul)
                on_read()
        if self._running and self._running.task.future.done():
            self._finish_search()
        elif self._running and self.panel_open:
            self.status = self._running.search.status
            if self.status and not self.is_held:
                self._update_list(self.status.haul)

    def close(self) -> None:
        """Stop any search, and wait until it has saved its file."""
        if running := self._running:
            self._running = None
            running.search.stop()
            try:
                running.task.future.result()
            except (GlifeError, MemoryError) as error:
                log_warning(str(error))  # The window is closing, so a message would not be seen.

    def note_opened(self, document: Document, soup: OpenedSoup) -> None:
        """Record that a document has just been opened on a soup."""
        self._soups[document.timeline] = soup

    def soup_in(self, document: Document) -> OpenedSoup | None:
        """Return the soup that a document was opened on, unless its cells have been edited."""
        timeline = document.timeline
        return None if timeline.branch[-1].depth else self._soups.get(timeline)

    def _show(self, path: Path, haul: Haul) -> None:
        """Open the panel on the haul in a file. The same file keeps its filter and its choice."""
        old = self.listing and self.listing.haul
        is_same = old and (self.path, old.rule, old.symmetry) == (path, haul.rule, haul.symmetry)
        if is_same:
            self._update_list(haul)
        else:
            self.listing = FindsList(haul)
        self.path = path
        self.panel_open = True

    def _update_list(self, haul: Haul) -> None:
        assert self.listing is not None
        if haul is not self.listing.haul:
            self.listing.update(haul)

    def _finish_search(self) -> None:
        """Stop any search, wait until it has saved its file, and say how it ended."""
        if not self._running:
            return
        search, task = self._running
        self._running = None
        self.status = None
        search.stop()
        with self._messages.report_errors():
            haul = task.future.result()
            soups = format_count(haul.soups, "soup")
            kinds = format_count(len(haul.objects), "kind")
            saved = f"saved {self.path}: {soups}, with {kinds} of object"
            self._messages.show(saved if haul.soups else "the search stopped before its first soup")
        if status := search.status:
            self._update_list(status.haul)
            is_unfinished = status.done < status.total
            self.unfinished = (
                UnfinishedSearch(status.prefix, status.total) if is_unfinished else None
            )
