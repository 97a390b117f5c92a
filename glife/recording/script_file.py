"""Camera scripts as TOML. docs/recording.md describes the format."""

import bisect
import difflib
import json
import os
import tomllib
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from glife.core.errors import InputError, quoted
from glife.core.limits import MAX_COORDINATE
from glife.core.rect import Rect, as_rect
from glife.formats.text import decode_text
from glife.recording.options import CELL_RANGE, FPS_RANGE, as_frame, number_between
from glife.recording.script import EASINGS, Keyframe, KeyframeError, Script
from glife.render.themes import find_theme

VERSION = 1
_LARGEST_BYTES = 2**20
_SECONDS = 0.0, 1e6


def _centre(value: Any) -> tuple[float, float]:
    if not isinstance(value, list) or len(value) != 2:
        raise InputError(f"it must be two numbers, like [10, -5.5], not {value!r:.60}")
    x, y = (number_between(part, "each", (-MAX_COORDINATE, MAX_COORDINATE)) for part in value)
    return x, y


def _generation(value: Any) -> int:
    if number_between(value, "it", (0, 2**62)) % 1:
        raise InputError(f"it must be a whole number, not {value!r}")
    return int(value)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"it must be text in quotes, not {value!r:.60}")
    return value


def _easing(value: Any) -> str:
    name = _text(value).strip().lower().removeprefix("ease-").replace("in-out", "smooth")
    if name not in EASINGS:
        raise InputError(f"it must be one of {', '.join(EASINGS)}, not {quoted(value)}")
    return name


def _version(value: Any) -> int:
    if number_between(value, "it", (1, 1e6)) != VERSION:
        raise InputError(f"this glife reads version {VERSION}, not {value!r:.60}; update glife")
    return VERSION


def _listed(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: convert(value if isinstance(value, list) else _text(value))


_KEYFRAME_KEYS: dict[str, Callable[[Any], Any]] = {
    "time": lambda value: number_between(value, "it", _SECONDS),
    "centre": _centre,
    "zoom": lambda value: number_between(value, "it", CELL_RANGE),
    "region": _listed(as_rect),
    "generation": _generation,
    "speed": lambda value: round(number_between(value, "it", (0, 1e12)), 9),
    "easing": _easing,
    "hold": lambda value: number_between(value, "it", _SECONDS),
    "caption": _text,
}
_TOP_KEYS: dict[str, Callable[[Any], Any]] = {
    "version": _version,
    "fps": lambda value: number_between(value, "it", FPS_RANGE),
    "frame": _listed(as_frame),
    "theme": lambda value: find_theme(_text(value)).name,
    "keyframe": lambda value: value,
}
_SPELLINGS = {"center": "centre", "keyframes": "keyframe"}


def read_script(path: str | os.PathLike[str]) -> Script:
    try:
        with Path(path).open("rb") as file:
            data = file.read(_LARGEST_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot read the script {os.fspath(path)}: {cause}") from error
    return parse_script(data, os.fspath(path))


def parse_script(data: bytes, where: str = "the script") -> Script:
    if len(data) > _LARGEST_BYTES:
        raise InputError(f"{where} is over 1 MiB, which no camera script is")
    return _Reader(decode_text(data), where).script()


def script_text(script: Script) -> str:
    lines = [f"version = {VERSION}", *_assignments(script)]
    for key in script.keyframes:
        lines += ["", "[[keyframe]]", *_assignments(key)]
    return "\n".join(lines) + "\n"


def _assignments(item: Script | Keyframe) -> list[str]:
    values = {field.name: (getattr(item, field.name), field.default) for field in fields(item)}
    # JSON's numbers, lists and strings are TOML's too, except that TOML forbids a raw DEL.
    return [
        f"{name} = {json.dumps(value, ensure_ascii=False)}".replace("\x7f", "\\u007f")
        for name, (value, default) in values.items()
        if name != "keyframes" and value != default
    ]


def _normal(key: str) -> str:
    return _SPELLINGS.get(key.lower(), key.lower())


class _Reader:
    def __init__(self, text: str, where: str) -> None:
        self._text, self._where = text, where

    def script(self) -> Script:
        try:
            document = tomllib.loads(self._text)
        except (ValueError, RecursionError) as error:
            curly = any(quote in self._text for quote in "\u201c\u201d")
            hint = '; quotes must be straight ones, like "this"' if curly else ""
            raise InputError(f"{self._where} is not valid TOML: {error}{hint}") from None
        settings = self._checked(document, _TOP_KEYS, None)
        settings.pop("version", None)
        tables = settings.pop("keyframe", None)
        if not (tables and isinstance(tables, list) and all(isinstance(t, dict) for t in tables)):
            raise InputError(f"{self._where} has no keyframes; start each with [[keyframe]]")
        keyframes: list[Keyframe] = []
        for index, table in enumerate(tables):
            keyframes.append(self._keyframe(table, index, keyframes[-1] if keyframes else None))
        script = Script(tuple(keyframes), **settings)
        try:
            script.shot((1, 1), 1e-6, 0, Rect(0, 0, 1, 1))
        except KeyframeError as error:
            raise self._error(error.number - 1, "generation", str(error)) from None
        return script

    def _keyframe(self, table: dict[str, Any], index: int, before: Keyframe | None) -> Keyframe:
        values = self._checked(table, _KEYFRAME_KEYS, index)
        if "time" not in values and before:
            raise self._error(index, "time", "it is missing; give the seconds from the start")
        key = Keyframe(**{"time": 0.0, **values})
        if key.region and (key.centre or key.zoom):
            raise self._error(index, "region", "it sets centre and zoom, so give it or them")
        if before and key.generation is not None and key.speed is not None:
            raise self._error(index, "speed", "give a generation to reach or a speed, not both")
        if before and key.time < before.time + before.hold + 1e-6:
            earliest = before.time + before.hold
            problem = f"it must be after {earliest:g}, when the keyframe before ends its hold"
            raise self._error(index, "time", problem)
        return key

    def _checked(
        self, table: dict[str, Any], known: dict[str, Callable[[Any], Any]], index: int | None
    ) -> dict[str, Any]:
        values = {}
        for key, value in table.items():
            try:
                if _normal(key) in values:
                    raise InputError("it is given twice, in two spellings")
                if _normal(key) not in known:
                    near = difflib.get_close_matches(key.lower(), known, 1)
                    hint = f"did you mean {near[0]}?" if near else f"use {', '.join(known)}"
                    raise InputError(f"there is no such key; {hint}")
                values[_normal(key)] = known[_normal(key)](value)
            except InputError as error:
                raise self._error(index, key, str(error)) from None
        return values

    def _error(self, index: int | None, key: str, problem: str) -> InputError:
        line = self._line_of(index, key) or self._line_of(index, None) or 1
        return InputError(f"{self._where}, line {line}, {quoted(key)}: {problem}")

    def _line_of(self, index: int | None, key: str | None) -> int | None:
        """tomllib keeps no positions, so find the shortest start of the text that has the key."""
        lines = self._text.split("\n")

        def has_key(count: int) -> bool:
            for end in range(count, min(count + 50, len(lines)) + 1):  # A value may span lines.
                try:
                    found = {
                        _normal(k): v for k, v in tomllib.loads("\n".join(lines[:end])).items()
                    }
                except ValueError:
                    continue
                if index is not None:
                    tables = found.get("keyframe", [])
                    if len(tables) <= index:
                        return False
                    found = {_normal(k): v for k, v in tables[index].items()}
                return key is None or _normal(key) in found
            return False

        line = bisect.bisect(range(len(lines) + 1), False, key=has_key)
        return line if line <= len(lines) else None
