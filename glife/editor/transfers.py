"""The files that pass between an editor and the web browser that shows it.

An *upload* has come from the user's computer, and a *download* is going there. Both are in the
browser's temporary folder, so nothing that lasts may refer to their paths.

A command makes a download just as it saves any file, to a path in a new, empty folder. glife writes
every file under a hidden name and renames it when it is complete. So whatever appears in that
folder is finished, and is sent.
"""

import contextlib
import math
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from glife.editor import guest_limits
from glife.editor.browser import Browser
from glife.editor.jobs import Jobs
from glife.editor.messages import Messages
from glife.sharing.invitations import sanitise_text
from glife.system import InputError
from glife.system.files import TEMPORARY_FILE_GLOB, size_and_mtime, write_error

_POLL_SECONDS = 0.25  # How often to look for a file that a cancelled job's thread is finishing.
_MAX_NAME_BYTES = 200  # Most file systems allow 255, and a browser may add to the name.
_UNSAFE_IN_NAME = re.compile(r'[/\\:*?"<>|]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


def safe_file_name(name: str) -> str:
    """Return a name from a page as that of an ordinary file in a folder, on any system."""
    plain = _UNSAFE_IN_NAME.sub("_", sanitise_text(name))
    ending = plain.encode(errors="replace")[-_MAX_NAME_BYTES:]  # The end has the extension.
    short = ending.decode(errors="ignore").strip(". ")
    return f"_{short}" if _WINDOWS_DEVICE.match(short) else short or "file"


@dataclass(eq=False)
class _Download:
    """A download that has not been sent yet."""

    path: Path
    jobs: Jobs  # The runner of any job that writes it.
    on_received: list[Callable[[], object]] = field(default_factory=list)

    @property
    def is_being_written(self) -> bool:
        """Whether its folder has a file that is not complete."""
        return any(self.path.parent.glob(TEMPORARY_FILE_GLOB))

    @property
    def finished_files(self) -> list[Path]:
        """The files to send now. A recording that failed leaves its frames under another name."""
        # The job may still want to look at its file, or to ask for news of its arrival.
        if self.jobs.is_writing_file or self.is_being_written:
            return []
        return [file for file in self.path.parent.glob("[!.]*") if _size_of(file)]


class Transfers:
    """One editor's uploads and downloads. In a desktop window, `browser` is None and it has none.

    `current_jobs` returns the runner on which a command would start a job now.
    """

    def __init__(
        self, browser: Browser | None, messages: Messages, current_jobs: Callable[[], Jobs]
    ) -> None:
        self._browser = browser
        self._messages = messages
        self._current_jobs = current_jobs
        self._unsent: list[_Download] = []
        self._unreceived_names: list[str] = []  # Of the files that have been sent.

    @property
    def is_for_guest(self) -> bool:
        """Whether the user is a guest in a browser, who has no other files than these."""
        return bool(self._browser and self._browser.is_guest)

    @property
    def has_file_to_send(self) -> bool:
        """Whether `tick` would send a file."""
        return any(download.finished_files for download in self._unsent)

    @property
    def next_tick_in(self) -> float:
        """The seconds until a file that is being written should be looked at again."""
        is_writing = any(download.is_being_written for download in self._unsent)
        return _POLL_SECONDS if is_writing else math.inf

    @property
    def unfinished_names(self) -> list[str]:
        """The names of the downloads that are being written or sent."""
        unsent = (each for each in self._unsent if each.is_being_written or each.finished_files)
        return [*self._unreceived_names, *(download.path.name for download in unsent)]

    @property
    def unsent_bytes(self) -> int:
        """How much has been written of the downloads that have not been sent."""
        files = (file for download in self._unsent for file in download.path.parent.glob("*"))
        return sum(map(_size_of, files))

    def is_temporary(self, path: Path) -> bool:
        """Return whether a path is of an upload, a member of an uploaded zip or a download."""
        absolute = Path(os.path.abspath(path))  # noqa: PTH100 - removes ".."
        return bool(self._browser and absolute.is_relative_to(self._browser.folder.absolute()))

    def new_download(self, name: str) -> Path:
        """Return a path at which to write a file, which will then be downloaded as `name`."""
        assert self._browser is not None
        if self.is_for_guest and len(self.unfinished_names) >= guest_limits.MAX_DOWNLOADS:
            raise InputError(
                f"a guest can have {guest_limits.MAX_DOWNLOADS} downloads at a time; "
                "wait for the others to arrive"
            )
        name = safe_file_name(name)
        try:
            folder = tempfile.mkdtemp(prefix="download-", dir=self._browser.folder.absolute())
        except OSError as error:
            raise write_error(name, error) from error
        self._unsent.append(_Download(Path(folder, name), self._current_jobs()))
        return self._unsent[-1].path

    def call_when_saved(self, path: Path, callback: Callable[[], object]) -> None:
        """Call `callback` once the user has the file that has just been written to `path`.

        That is at once, unless it is a download.
        """
        download = next((each for each in self._unsent if each.path == path), None)
        if download:
            download.on_received.append(callback)
        else:
            callback()

    def tick(self, *, is_busy: bool) -> None:
        """Send the downloads that are finished.

        Also forget those that were given up, unless a job or a dialog `is_busy` and may yet write.
        """
        for download in list(self._unsent):
            files = download.finished_files
            if not files and (is_busy or download.is_being_written):
                continue
            self._unsent.remove(download)
            for file in files:
                with self._messages.report_errors():
                    self._send(file, download.on_received if file == download.path else [])
            shutil.rmtree(download.path.parent, ignore_errors=True)

    def _send(self, file: Path, callbacks: list[Callable[[], object]]) -> None:
        """Give a file to the browser. Once it has arrived, say so and call the `callbacks`."""

        def on_received() -> None:
            self._unreceived_names.remove(file.name)
            self._messages.show(f"downloaded {file.name}")
            for callback in callbacks:
                with self._messages.report_errors():
                    callback()

        assert self._browser is not None
        with contextlib.ExitStack() as on_failure:
            self._unreceived_names.append(file.name)
            on_failure.callback(self._unreceived_names.pop)
            self._browser.download(file, on_received)
            on_failure.pop_all()


def _size_of(file: Path) -> int:
    """Return a file's size in bytes, or 0 if another thread has just renamed it."""
    size, _ = size_and_mtime(file) or (0, 0)
    return size
