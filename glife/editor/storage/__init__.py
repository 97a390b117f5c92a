"""What the editor keeps between starts: settings, bookmarks and unsaved work."""

from glife.editor.storage.bookmarks import Bookmarks
from glife.editor.storage.recovery import Orphan, Recovery, Revision
from glife.editor.storage.recovery_file import Contents, HostOutput
from glife.editor.storage.settings import (
    MAX_BRUSH,
    PASTE_MODES,
    Bookmark,
    PasteMode,
    Settings,
    SettingsFile,
)

__all__ = [
    "MAX_BRUSH",
    "PASTE_MODES",
    "Bookmark",
    "Bookmarks",
    "Contents",
    "HostOutput",
    "Orphan",
    "PasteMode",
    "Recovery",
    "Revision",
    "Settings",
    "SettingsFile",
]
