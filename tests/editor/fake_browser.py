"""A stand-in for the web page that shows an editor, and some files to upload from it."""

import io
import itertools
import zipfile
from pathlib import Path
from typing import NamedTuple

GLIDER_RLE = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n"
RULE_FILE = (
    "@RULE Fade\n@TABLE\nn_states:2\nneighborhood:vonNeumann\nsymmetries:none\n1,0,0,0,0,0\n"
)
FADE_RLE = "x = 1, y = 1, rule = Fade\no!\n"


def zipped(members):
    """Return a zip that holds each text under its name."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return data.getvalue()


class Download(NamedTuple):
    name: str
    data: bytes  # The file as it was when it was sent.
    on_received: object


class FakeBrowser:
    """A `Browser` that records what it is asked. It answers only when a test tells it to.

    The clipboard is the exception: it is refreshed at once, unless `is_clipboard_slow`.
    """

    def __init__(self, folder, *, is_guest=False, is_apple=False):
        self.is_guest = is_guest
        self.is_apple = is_apple
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.upload_requests = []  # The extensions of each.
        self.downloads = []
        self.is_clipboard_slow = False
        self.clipboard_requests = []  # The callbacks that are waiting.
        self._upload_numbers = itertools.count(1)

    def ask_to_upload(self, extensions):
        self.upload_requests.append(extensions)

    def download(self, path, on_received):
        self.downloads.append(Download(path.name, path.read_bytes(), on_received))

    def refresh_clipboard(self, then):
        if self.is_clipboard_slow:
            self.clipboard_requests.append(then)
        else:
            then()

    def store_upload(self, name, data):
        """Store a file as the back end does with one that is uploaded, and return its path."""
        path = self.folder / f"upload-{next(self._upload_numbers)}" / name
        path.parent.mkdir()
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def receive(self):
        """Confirm that the last download has arrived."""
        if on_received := self.downloads[-1].on_received:
            on_received()
