"""What the editor remembers between starts, as versioned JSON."""

import contextlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints

import msgspec
from msgspec import Meta

from glife.recording.saved_work import Bookmark, ViewCoordinate, ViewZoom
from glife.render import DEFAULT_THEME, find_theme
from glife.system import GlifeError, InputError, atomic_write, log_warning
from glife.system.text import decode_text

# A paste adds its live cells, replaces its whole rectangle, or toggles under its live cells.
PasteMode = Literal["or", "copy", "xor"]
PASTE_MODES: tuple[PasteMode, ...] = ("or", "copy", "xor")

VERSION = 1  # The version of the settings file's format.
MAX_BRUSH_SIZE = 128  # The widest brush, in cells.
_MAX_RECENT_FILES = 10  # The length of the list of recently used files.

# The settings that hold a list of bookmarks for each pattern.
_BOOKMARK_SETTINGS = "bookmarks", "generation_bookmarks", "removed_bookmarks"

# A window's width or height in pixels, with the range that msgspec checks.
_WindowSide = Annotated[float, Meta(ge=1, le=2**14)]
_NamedView = tuple[str, ViewCoordinate, ViewCoordinate, ViewZoom]  # A bookmark with no generation.


@dataclass
class Settings:
    """The user's preferences. The fields' names are the keys of settings.json."""

    theme: str = DEFAULT_THEME  # The colour theme's name, or the path of its file.
    grid: bool = True  # Whether grid lines are shown.
    hexagons: bool = True  # Whether a hexagonal rule's cells are shown as hexagons, not squares.
    gallery: bool = False  # Whether the panel of built-in patterns is shown.
    timeline: bool = True  # Whether the panel that plots population by generation is shown.
    log_scale: bool = False  # Whether the timeline plots the population on a log scale.
    minimap: bool = True  # Whether the minimap is shown.
    guide_offered: bool = False  # Whether the user has started or declined the first guide.
    # The window's width and height, in pixels at a display scale of 1.
    window: Annotated[list[_WindowSide], Meta(min_length=2, max_length=2)] = field(
        default_factory=lambda: [1280, 800]
    )
    # The width of the brush and the eraser, in cells.
    brush_size: Annotated[int, Meta(ge=1, le=MAX_BRUSH_SIZE)] = 5
    filled: bool = False  # Whether rectangles and ellipses are drawn filled.
    density: Annotated[float, Meta(ge=0, le=1)] = 0.5  # The live fraction of a random fill.
    paste_mode: PasteMode = "or"
    name: Annotated[str, Meta(max_length=200)] = (
        ""  # The name that other users see over the network.
    )
    # The absolute paths of recent files, newest first. The pattern forbids NUL characters.
    recent: list[Annotated[str, Meta(pattern="^[^\0]*$")]] = field(default_factory=list)
    # How each pattern's bookmarks differ from those in its file, by its path or its gallery name.
    # Those with a generation are kept apart, since an older glife that found one under `bookmarks`
    # would discard that whole setting.
    bookmarks: dict[str, list[_NamedView]] = field(default_factory=dict)
    generation_bookmarks: dict[str, list[Bookmark]] = field(default_factory=dict)
    removed_bookmarks: dict[str, list[Bookmark]] = field(default_factory=dict)

    def note_recent(self, path: Path) -> None:
        """Put a file at the top of the list of recent files."""
        newest = str(path.absolute())
        others = [other for other in self.recent if other != newest]
        self.recent = [newest, *others][:_MAX_RECENT_FILES]


_SETTING_TYPES = get_type_hints(Settings, include_extras=True)  # Each setting's type, by name.


class SettingsFile:
    """The settings.json in a folder, and the `settings` that were loaded from it.

    Saving writes only what this editor changed, so another editor's changes and the keys of a
    later release survive. An invalid setting gets its default, with a warning.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = folder / "settings.json"
        self.settings = Settings()
        for name, value in self._read().items():
            if name == "paste_mode" and isinstance(value, str):
                value = value.strip().lower()
            if _is_valid(name, value):
                setattr(self.settings, name, msgspec.convert(value, _SETTING_TYPES[name]))
            elif name in _SETTING_TYPES:
                log_warning(
                    f"in {self._path}, {name} cannot be {value!r:.60}, so the default is used"
                )
        try:
            self.settings.theme = find_theme(self.settings.theme).name
        except InputError as error:
            log_warning(
                f"in {self._path}, the theme cannot be loaded, so the default is used: {error}"
            )
            self.settings.theme = DEFAULT_THEME
        # The settings as they were at the last save that succeeded, and at the last of any kind.
        self._last_written = asdict(self.settings)
        self._last_attempted = self._last_written

    def save(self, *, retry: bool = False) -> None:
        """Write any changed settings.

        If writing these same settings has already failed, try again only with `retry`.
        """
        current = asdict(self.settings)
        before = self._last_written
        if current == before or (current == self._last_attempted and not retry):
            return
        self._last_attempted = current
        stored = {"version": VERSION} | self._read()
        for name, value in current.items():
            if value != before[name]:
                theirs = stored[name] if _is_valid(name, stored.get(name)) else before[name]
                stored[name] = _merge_setting(name, before[name], value, theirs)
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(self._path) as temporary:
                temporary.write_text(json.dumps(stored, indent=2), encoding="ascii")
            self._last_written = current
        except (GlifeError, OSError) as error:
            log_warning(f"the settings were not saved: {error}")

    def _read(self) -> dict[str, Any]:
        """Return the file's JSON object, or an empty one. A damaged file is renamed."""
        try:
            stored = json.loads(decode_text(self._path.read_bytes()))
        except OSError:
            return {}
        except (ValueError, RecursionError):
            stored = None
        if isinstance(stored, dict):
            return stored
        with contextlib.suppress(OSError):
            backup = self._path.replace(self._path.with_suffix(".damaged.json"))
            log_warning(f"the settings file was damaged, so it was renamed to {backup}")
        return {}


def _is_valid(name: str, value: Any) -> bool:
    """Return whether `name` is a setting and `value` is valid for it.

    Each setting is checked by itself, so that one invalid value does not discard the other
    settings.
    """
    try:
        msgspec.convert(value, _SETTING_TYPES[name])
    except (KeyError, msgspec.ValidationError):
        return False
    return True


def _merge_setting(name: str, before: Any, ours: Any, theirs: Any) -> Any:
    """Return the value to store for a setting that this editor changed from `before` to `ours`.

    `theirs` is the value now in the file. Bookmarks and recent files keep both editors' changes.
    """
    if name in _BOOKMARK_SETTINGS:
        merged = msgspec.convert(theirs, _SETTING_TYPES[name])
        for key, bookmarks in ours.items():
            old = before.get(key, [])
            if bookmarks != old:
                kept = [
                    each for each in merged.get(key, []) if each in bookmarks or each not in old
                ]
                added = [each for each in bookmarks if each not in old]
                merged[key] = list(dict.fromkeys(kept + added))
        return merged
    if name == "recent":
        added = [path for path in theirs if path not in before]
        return list(dict.fromkeys(ours[:1] + added + ours[1:]))[:_MAX_RECENT_FILES]
    return ours
