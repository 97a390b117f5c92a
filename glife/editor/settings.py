"""What the editor remembers between starts, as versioned JSON."""

import contextlib
import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from glife.core.errors import GlifeError, notice
from glife.core.files import replacing
from glife.core.limits import MAX_COORDINATE
from glife.editor.selection import PASTE_MODES, PasteMode
from glife.formats.text import decode_text
from glife.render.camera import MAX_ZOOM, MIN_ZOOM
from glife.render.themes import DEFAULT_THEME, THEMES

VERSION = 1
MAX_BRUSH = 128
_RECENT_FILES = 10


def home_folder() -> Path:
    """Where settings and recovery files live."""
    return Path(os.environ.get("GLIFE_HOME") or platformdirs.user_data_dir("glife", False))


@dataclass
class Settings:
    theme: str = DEFAULT_THEME
    grid: bool = True
    gallery: bool = False
    timeline: bool = True
    minimap: bool = True
    window: list[int] = field(default_factory=lambda: [1280, 800])
    brush_size: int = 5
    filled: bool = False
    density: float = 0.5
    paste_mode: PasteMode = "or"
    recent: list[str] = field(default_factory=list)
    # For each file: [name, x, y, zoom].
    bookmarks: dict[str, list[list[Any]]] = field(default_factory=dict)

    def note_recent(self, path: Path) -> None:
        name = str(path.absolute())
        self.recent = [name, *(other for other in self.recent if other != name)][:_RECENT_FILES]


def _number(value: Any, low: float, high: float) -> bool:
    return type(value) in (int, float) and low <= value <= high


def _bookmark(mark: Any) -> bool:
    name, x, y, zoom = mark
    placed = all(_number(value, -2 * MAX_COORDINATE, 2 * MAX_COORDINATE) for value in (x, y))
    return isinstance(name, str) and placed and _number(zoom, MIN_ZOOM, MAX_ZOOM)


_CHECKS: dict[str, Callable[[Any], bool]] = {
    "theme": lambda value: value in THEMES,
    "window": lambda value: len(value) == 2 and all(_number(side, 1, 2**14) for side in value),
    "brush_size": lambda value: 1 <= value <= MAX_BRUSH,
    "density": lambda value: 0 <= value <= 1,
    "paste_mode": lambda value: value in PASTE_MODES,
    "recent": lambda value: all(isinstance(name, str) and "\0" not in name for name in value),
    "bookmarks": lambda value: all(_bookmark(mark) for marks in value.values() for mark in marks),
}


class SettingsFile:
    """Writes only what this editor changed, so a second editor's changes and newer keys survive."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path, self.settings = folder / "settings.json", Settings()
        for name, value in self._read().items():
            if name in ("theme", "paste_mode") and isinstance(value, str):
                value = value.strip().lower()
            if self._acceptable(name, value):
                setattr(self.settings, name, value)
            elif name in asdict(self.settings):
                notice(f"in {self._path}, {name} cannot be {value!r:.60}, so it has its default")
        self._written = asdict(self.settings)

    def save(self) -> None:
        now, before = asdict(self.settings), self._written
        if now == before:
            return
        self._written, stored = now, {"version": VERSION} | self._read()
        for name, value in now.items():
            if value != before[name]:
                theirs = stored[name] if self._acceptable(name, stored.get(name)) else before[name]
                stored[name] = _merged(name, before[name], value, theirs)
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path) as temporary:
                temporary.write_text(json.dumps(stored, indent=2), encoding="ascii")
        except (GlifeError, OSError) as error:
            notice(f"the settings were not saved: {error}")

    def _acceptable(self, name: str, value: Any) -> bool:
        try:
            usual = type(asdict(Settings())[name])
            typed = type(value) is usual or (usual is float and type(value) is int)
            return typed and _CHECKS.get(name, lambda _: True)(value)
        except (KeyError, TypeError, ValueError):
            return False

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


def _merged(name: str, before: Any, ours: Any, theirs: Any) -> Any:
    if name == "bookmarks":
        return theirs | {path: marks for path, marks in ours.items() if marks != before.get(path)}
    if name == "recent":
        added = [path for path in theirs if path not in before]
        return list(dict.fromkeys(ours[:1] + added + ours[1:]))[:_RECENT_FILES]
    return ours
