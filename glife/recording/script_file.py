"""Camera scripts as TOML. docs/recording.md describes the format."""

import os
import re
from collections.abc import Collection
from dataclasses import fields, replace
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import tomli_w
from msgspec import Meta

from glife.core.limits import MAX_COORDINATE
from glife.core.rect import as_rect
from glife.recording.options import CELL_RANGE, FPS_RANGE, as_frame
from glife.recording.script import (
    EASINGS,
    SIDES,
    TEXT_SIZES,
    CellLabel,
    Keyframe,
    KeyframeError,
    Script,
)
from glife.recording.shot import CAPTION_PLACES
from glife.render import as_exposure, find_theme
from glife.system import InputError, quoted, user_path
from glife.system.toml_tables import Key, TomlTables, number_key, small_file, text_key, version_key

VERSION = 1


def _easing(text: str) -> str:
    name = text.strip().lower().removeprefix("ease-").replace("in-out", "smooth")
    if name not in EASINGS:
        raise InputError(f"it must be one of {', '.join(EASINGS)}, not {quoted(text)}")
    return name


def _one_of(names: Collection[str]) -> Key:
    def finish(text: str) -> str:
        name = "-".join(text.lower().replace("_", " ").split())
        if (name := re.sub("^cent(re|er)$", "middle", name)) not in names:
            raise InputError(f"it must be one of {', '.join(names)}, not {quoted(text)}")
        return name

    return text_key(finish)


def _velocity(speeds: tuple[float | str, ...]) -> tuple[float, ...]:
    return tuple(float(Fraction(speed)) for speed in speeds)


_Place = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
_WHOLE = (
    Annotated[int, Meta(ge=-(2**62), le=2**62)]
    | Annotated[float, Meta(ge=-(2**62), le=2**62, multiple_of=1)]
)
_KEYFRAME_KEYS = {
    "time": number_key(0, 1e6),
    "centre": Key(tuple[_Place, _Place], "two numbers within 2^50 of 0, like [10, -5.5]"),
    "zoom": number_key(*CELL_RANGE),
    "region": Key(list[int] | str, "four whole numbers, like [0, 0, 80, 45]", as_rect),
    "generation": Key(_WHOLE, "a whole number up to 2^62", int),
    "speed": number_key(0, 1e15, lambda speed: round(speed, 9)),
    "easing": text_key(_easing),
    "hold": number_key(0, 1e6),
    "caption": text_key(),
    "caption_size": number_key(*TEXT_SIZES),
    "caption_place": _one_of(CAPTION_PLACES),
    "period": Key(Annotated[int, Meta(ge=1, le=2**62)], "a whole number from 1 to 2^62"),
}
_Speed = (
    Annotated[float, Meta(ge=-1e3, le=1e3)]
    | Annotated[str, Meta(pattern="^-?[0-9]{1,9}(/[1-9][0-9]{0,17})?$")]
)
_LABEL_KEYS = {
    "text": text_key(),
    "at": _KEYFRAME_KEYS["centre"],
    "side": _one_of(SIDES),
    "size": number_key(*TEXT_SIZES),
    "start": number_key(0, 1e6),
    "end": number_key(0, 1e6),
    "generations": Key(
        tuple[_WHOLE, _WHOLE],
        "the first and the last, like [0, 500]",
        lambda ends: tuple(map(int, ends)),
    ),
    "velocity": Key(tuple[_Speed, _Speed], 'two speeds, like [0.25, "-1/12"]', _velocity),
    "since": _KEYFRAME_KEYS["generation"],
    "zoom": _KEYFRAME_KEYS["zoom"],
}
_TOP_KEYS = {
    "version": version_key(VERSION),
    "fps": number_key(*FPS_RANGE),
    "frame": Key(list[int] | str, "two whole numbers, like [640, 360]", as_frame),
    "exposure": Key(float | str, '"auto" or a number', as_exposure),
    **{
        name: Key(list[dict[str, Any]], f"tables that each start with [[{name}]]")
        for name in ("keyframe", "label")
    },
}
_SPELLINGS = {"center": "centre", "keyframes": "keyframe", "labels": "label"}


def read_script(path: str | os.PathLike[str]) -> Script:
    return parse_script(small_file(path, "script"), os.fspath(path), user_path(path).parent)


def parse_script(data: bytes, where: str = "the script", folder: Path = Path()) -> Script:
    """A theme's or a font's file is looked for in `folder` first."""

    def beside(name: str) -> str:
        return str(folder / name) if os.path.isfile(folder / name) else name  # noqa: PTH113

    def font(name: str) -> str:
        from glife.recording.overlay import font_at  # Pillow is slow to import.

        font_at(12, beside(name))
        return beside(name)

    def theme(name: str) -> str:
        return find_theme(beside(name) if name.lower().endswith(".toml") else name).name

    tables = TomlTables(data, where, "camera script", _SPELLINGS)
    settings = tables.top(_TOP_KEYS | {"theme": text_key(theme), "font": text_key(font)})
    keyframes: list[Keyframe] = []
    for given in settings.pop("keyframe", ()):
        keyframes.append(_keyframe(tables, given, keyframes))
    labels = [_label(tables, *numbered) for numbered in enumerate(settings.pop("label", ()))]
    if not (keyframes or labels):
        raise InputError(f"{where} has no keyframes; start each with [[keyframe]]")
    script = Script(tuple(keyframes), labels=tuple(labels), **settings)
    try:
        script.generations()
    except KeyframeError as error:
        raise tables.error(("keyframe", error.number - 1), "generation", str(error)) from None
    return script


def script_text(script: Script) -> str:
    settings = _given(replace(script, labels=()))
    del settings["keyframes"]
    # A table at a time, or short ones would be written inline, which is harder to add to.
    tables = [f"\n[[keyframe]]\n{tomli_w.dumps(_given(key))}" for key in script.keyframes]
    tables += [f"\n[[label]]\n{tomli_w.dumps(_given(label))}" for label in script.labels]
    text = tomli_w.dumps({"version": VERSION, **settings}) + "".join(tables)
    return re.sub(
        r"= \[\n(.*?),\n\]", lambda row: f"= [{' '.join(row[1].split())}]", text, flags=re.DOTALL
    )


def _given(item: Script | Keyframe | CellLabel) -> dict[str, Any]:
    values = ((field.name, getattr(item, field.name), field.default) for field in fields(item))
    return {name: value for name, value, default in values if value != default}


def _keyframe(tables: TomlTables, given: dict[str, Any], earlier: list[Keyframe]) -> Keyframe:
    here, before = ("keyframe", len(earlier)), earlier[-1] if earlier else None
    values = tables.checked(given, _KEYFRAME_KEYS, here)
    if "time" not in values and before:
        raise tables.error(here, "time", "it is missing; give the seconds from the start")
    key = Keyframe(**{"time": 0.0, **values})
    if key.region and (key.centre or key.zoom):
        raise tables.error(here, "region", "it sets centre and zoom, so give it or them")
    if before and key.generation is not None and key.speed is not None:
        raise tables.error(here, "speed", "give a generation to reach or a speed, not both")
    if before and key.time < before.time + before.hold + 1e-6:
        earliest = before.time + before.hold
        problem = f"it must be after {earliest:g}, when the keyframe before ends its hold"
        raise tables.error(here, "time", problem)
    return key


def _label(tables: TomlTables, index: int, given: dict[str, Any]) -> CellLabel:
    values = tables.checked(given, _LABEL_KEYS, here := ("label", index))
    for name, what in (("text", "what it says"), ("at", "its cell, like [10, -5]")):
        if name not in values:
            raise tables.error(here, name, f"it is missing; give {what}")
    label = CellLabel(**values)
    if label.end is not None and label.end <= (label.start or 0):
        raise tables.error(here, "end", "it must be after the label's start")
    if label.generations and label.generations[0] > label.generations[1]:
        raise tables.error(here, "generations", "the first must not be after the last")
    return label
