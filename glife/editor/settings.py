"""What the editor remembers between starts, as versioned JSON."""

import contextlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_type_hints

import msgspec
from msgspec import Meta

from glife.core.limits import MAX_COORDINATE
from glife.render import DEFAULT_THEME, Camera, find_theme
from glife.render.camera import MAX_ZOOM, MIN_ZOOM
from glife.system import GlifeError, InputError, notice, replacing
from glife.system.text import decode_text

PasteMode = Literal["or", "copy", "xor"]
PASTE_MODES: tuple[PasteMode, ...] = ("or", "copy", "xor")

VERSION = 1
MAX_BRUSH = 128
_RECENT_FILES = 10


_Side = Annotated[float, Meta(ge=1, le=2**14)]
_Place = Annotated[float, Meta(ge=-2 * MAX_COORDINATE, le=2 * MAX_COORDINATE)]


class Bookmark(NamedTuple):
    name: str
    x: _Place
    y: _Place
    zoom: Annotated[float, Meta(ge=MIN_ZOOM, le=MAX_ZOOM)]


@dataclass
class Settings:
    theme: str = DEFAULT_THEME  # A name, or a file.
    grid: bool = True
    gallery: bool = False
    timeline: bool = True
    log_scale: bool = False  # Of the timeline's plot.
    minimap: bool = True
    window: Annotated[list[_Side], Meta(min_length=2, max_length=2)] = field(
        default_factory=lambda: [1280, 800]
    )
    brush_size: Annotated[int, Meta(ge=1, le=MAX_BRUSH)] = 5
    filled: bool = False
    density: Annotated[float, Meta(ge=0, le=1)] = 0.5
    paste_mode: PasteMode = "or"
    name: Annotated[str, Meta(max_length=200)] = ""  # The one that others see.
    recent: list[Annotated[str, Meta(pattern="^[^\0]*$")]] = field(default_factory=list)
    bookmarks: dict[str, list[Bookmark]] = field(default_factory=dict)  # For each file.

    def note_recent(self, path: Path) -> None:
        name = str(path.absolute())
        self.recent = [name, *(other for other in self.recent if other != name)][:_RECENT_FILES]


_KINDS = get_type_hints(Settings, include_extras=True)


class SettingsFile:
    """Writes only what this editor changed, so a second editor's changes and newer keys survive."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path, self.settings = folder / "settings.json", Settings()
        for name, value in self._read().items():
            if name == "paste_mode" and isinstance(value, str):
                value = value.strip().lower()
            if _acceptable(name, value):
                setattr(self.settings, name, msgspec.convert(value, _KINDS[name]))
            elif name in _KINDS:
                notice(f"in {self._path}, {name} cannot be {value!r:.60}, so it has its default")
        try:
            self.settings.theme = find_theme(self.settings.theme).name
        except InputError as error:
            notice(f"in {self._path}, theme has its default: {error}")
            self.settings.theme = DEFAULT_THEME
        self._written = self._tried = asdict(self.settings)

    def save(self, *, retry: bool = False) -> None:
        """After a failure it waits for another change, unless told to `retry`."""
        now, before = asdict(self.settings), self._written
        if now == before or (now == self._tried and not retry):
            return
        self._tried, stored = now, {"version": VERSION} | self._read()
        for name, value in now.items():
            if value != before[name]:
                theirs = stored[name] if _acceptable(name, stored.get(name)) else before[name]
                stored[name] = _merged(name, before[name], value, theirs)
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path) as temporary:
                temporary.write_text(json.dumps(stored, indent=2), encoding="ascii")
            self._written = now
        except (GlifeError, OSError) as error:
            notice(f"the settings were not saved: {error}")

    def _read(self) -> dict[str, Any]:
        try:
            stored = json.loads(decode_text(self._path.read_bytes()))
        except OSError:
            return {}
        except (ValueError, RecursionError):
            stored = None
        if isinstance(stored, dict):
            return stored
        with contextlib.suppress(OSError):
            aside = self._path.replace(self._path.with_suffix(".damaged.json"))
            notice(f"the settings file was damaged, so it was set aside as {aside}")
        return {}


def _acceptable(name: str, value: Any) -> bool:
    """Each setting is checked by itself, so that a wrong one does not cost the others."""
    try:
        msgspec.convert(value, _KINDS[name])
    except (KeyError, msgspec.ValidationError):
        return False
    return True


def _merged(name: str, before: Any, ours: Any, theirs: Any) -> Any:
    if name == "bookmarks":
        return theirs | {path: marks for path, marks in ours.items() if marks != before.get(path)}
    if name == "recent":
        added = [path for path in theirs if path not in before]
        return list(dict.fromkeys(ours[:1] + added + ours[1:]))[:_RECENT_FILES]
    return ours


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
