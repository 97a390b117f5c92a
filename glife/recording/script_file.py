"""Camera scripts as TOML. docs/recording.md describes the format."""

import bisect
import difflib
import os
import tomllib
from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any, NamedTuple

import msgspec
import tomli_w
from msgspec import Meta

from glife.core.limits import MAX_COORDINATE
from glife.core.rect import as_rect
from glife.recording.options import CELL_RANGE, FPS_RANGE, as_frame
from glife.recording.script import EASINGS, Keyframe, KeyframeError, Script
from glife.render import find_theme
from glife.system import InputError, quoted, user_path
from glife.system.text import decode_text

VERSION = 1
_LARGEST_BYTES = 2**20


class _Key(NamedTuple):
    """What a key's value must be, for msgspec and in words, and what it is then turned into."""

    kind: Any
    words: str
    finish: Callable[[Any], Any] = lambda value: value


def _number(least: float, most: float, finish: Callable[[Any], Any] = float) -> _Key:
    kind = Annotated[float, Meta(ge=least, le=most)]
    return _Key(kind, f"a number from {least:g} to {most:g}", finish)


def _easing(text: str) -> str:
    name = text.strip().lower().removeprefix("ease-").replace("in-out", "smooth")
    if name not in EASINGS:
        raise InputError(f"it must be one of {', '.join(EASINGS)}, not {quoted(text)}")
    return name


def _version(number: float) -> None:
    if number != VERSION:
        raise InputError(f"this glife reads version {VERSION}, not {number:g}; update glife")


_TEXT = _Key(str, "text in quotes")
_Place = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
_WHOLE = (
    Annotated[int, Meta(ge=-(2**62), le=2**62)]
    | Annotated[float, Meta(ge=-(2**62), le=2**62, multiple_of=1)]
)
_KEYFRAME_KEYS = {
    "time": _number(0, 1e6),
    "centre": _Key(tuple[_Place, _Place], "two numbers within 2^50 of 0, like [10, -5.5]"),
    "zoom": _number(*CELL_RANGE),
    "region": _Key(list[int] | str, "four whole numbers, like [0, 0, 80, 45]", as_rect),
    "generation": _Key(_WHOLE, "a whole number up to 2^62", int),
    "speed": _number(0, 1e15, lambda speed: round(speed, 9)),
    "easing": _TEXT._replace(finish=_easing),
    "hold": _number(0, 1e6),
    "caption": _TEXT,
    "period": _Key(Annotated[int, Meta(ge=1, le=2**62)], "a whole number from 1 to 2^62"),
}
_TOP_KEYS = {
    "version": _number(1, 1e6, _version),
    "fps": _number(*FPS_RANGE),
    "frame": _Key(list[int] | str, "two whole numbers, like [640, 360]", as_frame),
    "theme": _TEXT._replace(finish=lambda name: find_theme(name).name),
    "keyframe": _Key(list[dict[str, Any]], "tables that each start with [[keyframe]]"),
}
_SPELLINGS = {"center": "centre", "keyframes": "keyframe"}


def read_script(path: str | os.PathLike[str]) -> Script:
    source = user_path(path)
    try:
        with source.open("rb") as file:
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
    settings = _given(script)
    keyframes = map(_given, settings.pop("keyframes"))
    # A table at a time, or short keyframes would be written inline, which is harder to add to.
    tables = (f"\n[[keyframe]]\n{tomli_w.dumps(key)}" for key in keyframes)
    return tomli_w.dumps({"version": VERSION, **settings}) + "".join(tables)


def _given(item: Script | Keyframe) -> dict[str, Any]:
    values = ((field.name, getattr(item, field.name), field.default) for field in fields(item))
    return {name: value for name, value, default in values if value != default}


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
        if not (tables := settings.pop("keyframe", None)):
            raise InputError(f"{self._where} has no keyframes; start each with [[keyframe]]")
        keyframes: list[Keyframe] = []
        for index, table in enumerate(tables):
            keyframes.append(self._keyframe(table, index, keyframes[-1] if keyframes else None))
        script = Script(tuple(keyframes), **settings)
        try:
            script.check()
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
        self, table: dict[str, Any], known: dict[str, _Key], index: int | None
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
                kind, words, finish = known[_normal(key)]
                values[_normal(key)] = finish(msgspec.convert(value, kind))
            except msgspec.ValidationError:
                raise self._error(index, key, f"it must be {words}, not {value!r:.60}") from None
            except InputError as error:
                raise self._error(index, key, str(error)) from None
        return values

    def _error(self, index: int | None, key: str, problem: str) -> InputError:
        line = self._line_of(index, key) or self._line_of(index, None) or 1
        where = self._where if index is None else f"{self._where}, keyframe {index + 1}"
        return InputError(f"{where}, line {line}, {quoted(key)}: {problem}")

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
