"""What an editor can ask of the web browser that shows it.

Such an editor computes on one computer, and its user may sit at another. Files and the clipboard
therefore have to cross the network. A *guest* is someone who has joined another user's shared
board, and whose editor runs on that user's computer.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol


class Browser(Protocol):
    """The web page that shows an editor, and that takes its user's input."""

    is_guest: bool  # Whether the user may reach nothing on this computer but the shared board.
    is_apple: bool  # Whether the user's keyboard has Cmd and Option.
    # A private temporary folder, with a subfolder for each file in transit. It goes when the editor
    # does.
    folder: Path

    def ask_to_upload(self, extensions: tuple[str, ...]) -> None:
        """Show the browser's file picker. A chosen file arrives later, as if it were dropped."""

    def download(self, path: Path, on_received: Callable[[], object]) -> None:
        """Send a file to the browser, which saves it among its downloads.

        The file is sent as it is now, and again after a lost connection, until the browser has it
        all. Then `on_received` is called between two frames. The file may be deleted at once.
        """

    def refresh_clipboard(self, then: Callable[[], object]) -> None:
        """Fetch the text on the user's clipboard, and call `then` once that has arrived."""
