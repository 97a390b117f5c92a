"""Opening a camera script in the editor."""

from collections.abc import Callable
from pathlib import Path

from glife.editor.editor import Editor
from glife.editor.tab import Tab
from glife.formats import ReadResult

EXTENSION = ".toml"

# A function that opens a pattern in a tab. Its arguments are a function that reads the pattern, the
# name of its source, and a function to call with the tab.
OpenPattern = Callable[[Callable[[], ReadResult], str | None, Callable[[Tab], None]], None]


def is_script(path: Path) -> bool:
    """Return whether a file is a camera script."""
    return False


def open_script(editor: Editor, path: Path, open_pattern: OpenPattern) -> None:
    """Open a camera script, with the pattern that it names or else on the current one."""
