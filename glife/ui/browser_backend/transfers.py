"""Files on their way between the editor and a page, which cross the connection in small parts.

Each part is acknowledged, and few are in flight, so that frames and input get through meanwhile.
"""

import collections
import itertools
import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from glife.core.limits import format_bytes
from glife.editor.transfers import safe_file_name
from glife.system.files import write_error
from glife.web.messages import DownloadPart, UploadPart, ViolationError, encode

MAX_UPLOAD_BYTES = 2**30  # In one file.
MAX_GUEST_UPLOAD_BYTES = 16 * 2**20

# Old uploads are deleted when there are more than this many, or they take this many times the limit
# on one.
_MAX_KEPT_UPLOADS = 256
_MAX_KEPT_SHARE = 2
_DOWNLOAD_PART_BYTES = 2**16
_MAX_DOWNLOAD_PARTS_IN_FLIGHT = 3


class _Upload(NamedTuple):
    """A file that has been uploaded, or is being."""

    path: Path
    size: int


class Uploads:
    """The files that pages have uploaded, each under its own name in a subfolder of `folder`.

    `max_bytes` is the limit on one file.
    """

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self._folder = folder
        self._numbers = itertools.count()
        self._files: collections.deque[_Upload] = collections.deque()
        self._received_bytes = 0  # Of the newest file.
        self._has_failed = False  # Whether the newest file could not be written.

    def add_part(self, part: UploadPart, data: bytes) -> Path | None:
        """Store part of a file, and return the file's path if that completes it.

        Raise ViolationError for a part that is out of order, or of a file that is too large. Raise
        a GlifeError, once for each file, if the disk fails.
        """
        if part.size > self.max_bytes:
            raise ViolationError(f"an upload was over {format_bytes(self.max_bytes)}")
        if part.offset == 0:
            self._begin_file(part)
        elif part.offset != self._received_bytes:
            raise ViolationError("an upload was out of order")
        path, size = self._files[-1]
        self._received_bytes += len(data)
        if self._received_bytes > size or (size and not data) or part.offset == size > 0:
            raise ViolationError("an upload was not of its stated size")
        if self._has_failed:
            return None
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(data)
        except OSError as error:
            self._has_failed = True
            raise write_error(path.name, error) from error
        return path if self._received_bytes == size else None

    def _begin_file(self, part: UploadPart) -> None:
        """Choose a new file's path, and make room for it."""
        path = self._folder / str(next(self._numbers)) / safe_file_name(part.name)
        self._files.append(_Upload(path, part.size))
        self._received_bytes = 0
        self._has_failed = False
        while (
            len(self._files) > _MAX_KEPT_UPLOADS
            or sum(file.size for file in self._files) > _MAX_KEPT_SHARE * self.max_bytes
        ):
            shutil.rmtree(self._files.popleft().path.parent, ignore_errors=True)


class _Download(NamedTuple):
    """A file that the page has yet to receive in full."""

    name: str
    copy: Path  # The original may be written again meanwhile.
    size: int
    on_received: Callable[[], object]

    @property
    def part_count(self) -> int:
        """The number of parts. An empty file has one."""
        return len(range(0, self.size, _DOWNLOAD_PART_BYTES)) or 1


class Downloads:
    """The queue of files for the page, which outlasts a connection. Any thread may use it.

    Copies of the files wait in `folder`.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._numbers = itertools.count()
        self._lock = threading.Lock()
        self._queue: collections.deque[_Download] = collections.deque()
        self._send: Callable[[bytes], object] | None = None
        self._sent_parts = 0  # These two are of the first file in the queue.
        self._acknowledged_parts = 0

    def add(self, path: Path, on_received: Callable[[], object]) -> None:
        """Queue a file as it is now. Some thread calls `on_received` once it has arrived."""
        copy = self._folder / str(next(self._numbers))
        try:
            self._folder.mkdir(exist_ok=True)
            shutil.copyfile(path, copy)
        except OSError as error:
            raise write_error(path.name, error) from error
        with self._lock:
            self._queue.append(_Download(path.name, copy, copy.stat().st_size, on_received))
            self._send_parts()

    def restart(self, send: Callable[[bytes], object] | None) -> None:
        """Send the waiting files from their start through `send`, or with None, hold them."""
        with self._lock:
            self._send = send
            self._sent_parts = self._acknowledged_parts = 0
            self._send_parts()

    def acknowledge(self) -> bool:
        """Note that the page has another part. Return False if none was on its way."""
        with self._lock:
            if self._acknowledged_parts == self._sent_parts:
                return False
            self._acknowledged_parts += 1
            if self._acknowledged_parts == self._queue[0].part_count:
                finished = self._queue.popleft()
                finished.copy.unlink()
                finished.on_received()
                self._sent_parts = self._acknowledged_parts = 0
            self._send_parts()
            return True

    def _send_parts(self) -> None:
        """Send as many more parts of the first file as may be in flight."""
        if not (self._send and self._queue):
            return
        download = self._queue[0]
        limit = min(self._acknowledged_parts + _MAX_DOWNLOAD_PARTS_IN_FLIGHT, download.part_count)
        with download.copy.open("rb") as file:
            file.seek(self._sent_parts * _DOWNLOAD_PART_BYTES)
            while self._sent_parts < limit:
                part = DownloadPart(download.name, download.size, file.tell())
                self._send(encode(part, file.read(_DOWNLOAD_PART_BYTES)))
                self._sent_parts += 1
