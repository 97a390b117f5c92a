"""Read and write camera scripts as TOML. docs/recording.md describes the format.

A *camera script* directs a recording: keyframes set the camera, speed and caption at given times,
and labels pin text to cells. `error_location` is the text with which an error names the file or the
table, such as "tour.toml, keyframe 2".
"""

import os
import re
from dataclasses import replace
from pathlib import Path

import tomli_w

from glife import formats
from glife.recording.named_files import is_device_or_pipe, is_safe_to_open, resolve_name
from glife.recording.saved_work import read_work
from glife.recording.script import Keyframe, KeyframeError, Script
from glife.recording.script_tables import (
    FORMAT_VERSION,
    non_default_fields,
    parse_keyframe,
    parse_label,
    parse_top_table,
)
from glife.render import find_theme
from glife.render.themes import parse_theme
from glife.system import InputError, quote, user_path
from glife.system.toml_tables import errors_at_key, key_error, parse_toml, read_small_file

SCRIPT_EXTENSION = ".toml"
# The extensions of the pattern files whose comments can hold a shot.
_PATTERN_EXTENSIONS = ".rle", ".mc", ".cells"


def is_script(path: str | os.PathLike[str]) -> bool:
    """Return whether a file's name is that of a camera script, and not that of a pattern."""
    return os.fspath(path).lower().endswith(SCRIPT_EXTENSION)


def script_source(script: Script, path: str | os.PathLike[str]) -> str | None:
    """Return the pattern that the script at `path` names, if it names one.

    Refuse standard input, a device and another computer's file, since the script may be anybody's.
    """
    source = script.pattern
    if source and (source == "-" or not is_safe_to_open(source)):
        problem = f"{quote(source)} is neither a file on this computer nor a gallery name"
        raise key_error(os.fspath(path), "pattern", problem)
    return source or None


def read_script(path: str | os.PathLike[str]) -> Script:
    """Read and check a script file, or the shot that the editor has saved in a pattern file."""
    file = user_path(path)
    name = os.fspath(path)
    if file.name.lower().removesuffix(".gz").endswith(_PATTERN_EXTENSIONS):
        return _read_stored_script(file, name)
    data = read_small_file(path, "script")
    try:
        return parse_script(data, name, file.parent)
    except InputError:
        if _is_theme(data):
            raise InputError(
                f"{name} is a colour theme, not a camera script; use it with --theme, "
                "or in the editor with View > Theme > Open a Theme"
            ) from None
        raise


def parse_script(data: bytes, error_location: str = "the script", folder: Path = Path()) -> Script:
    """Parse and check the contents of a script file.

    A theme's, a font's or a pattern's file is looked for in `folder` first.
    """
    document = parse_toml(data, error_location, "camera script")
    settings, keyframe_tables, label_tables = parse_top_table(document, error_location)
    with errors_at_key(error_location, "theme"):
        theme = None if settings.theme is None else _resolve_theme(settings.theme, folder)
    with errors_at_key(error_location, "font"):
        font = None if settings.font is None else _resolve_font(settings.font, folder)
    pattern = settings.pattern and resolve_name(settings.pattern, folder)

    keyframes: list[Keyframe] = []
    for number, table in enumerate(keyframe_tables, 1):
        previous = keyframes[-1] if keyframes else None
        keyframes.append(parse_keyframe(table, f"{error_location}, keyframe {number}", previous))
    labels = tuple(
        parse_label(table, f"{error_location}, label {number}")
        for number, table in enumerate(label_tables, 1)
    )
    if not (keyframes or labels):
        raise InputError(f"{error_location} has no keyframes; start each with [[keyframe]]")

    script = replace(
        settings, keyframes=tuple(keyframes), labels=labels, theme=theme, font=font, pattern=pattern
    )
    _require_reachable_generations(script, error_location)
    return script


def script_to_toml(script: Script) -> str:
    """Return the script as TOML, which `parse_script` reads back unchanged."""
    settings = non_default_fields(replace(script, labels=()))
    del settings["keyframes"]
    text = tomli_w.dumps({"version": FORMAT_VERSION, **settings})
    # A table at a time, or short ones would be written inline, which is harder to add to.
    for keyframe in script.keyframes:
        text += f"\n[[keyframe]]\n{tomli_w.dumps(non_default_fields(keyframe))}"
    for label in script.labels:
        text += f"\n[[label]]\n{tomli_w.dumps(non_default_fields(label))}"

    def on_one_line(array: re.Match[str]) -> str:
        return f"= [{' '.join(array[1].split())}]"

    return re.sub(r"= \[\n(.*?),\n\]", on_one_line, text, flags=re.DOTALL)


def require_fit_for_toml(script: Script) -> None:
    """Raise an InputError if the script's keyframes and labels would not be read back from TOML.

    The editor allows later generations and higher speeds than a script does, and any text.
    """
    try:
        data = script_to_toml(replace(script, font=None, theme=None, pattern=None)).encode()
    except UnicodeEncodeError:
        raise InputError("a caption or a label has text that is not valid Unicode") from None
    parse_script(data, "the shot cannot be a script")


def _read_stored_script(file: Path, name: str) -> Script:
    """Return the shot that is saved in a pattern file, which errors call `name`."""
    script = read_work(formats.read_file(file).pattern, file.parent).shot_script
    if script is None:
        raise InputError(
            f"{name} is a pattern with no keyframes or labels; add some in the editor and save "
            "it, or give a .toml script"
        )
    _require_reachable_generations(script, name)
    return replace(script, pattern=os.fspath(file))


def _require_reachable_generations(script: Script, error_location: str) -> None:
    """Raise an InputError if a keyframe's generation has passed by that keyframe's time."""
    try:
        script.keyframe_generations()
    except KeyframeError as error:
        raise key_error(
            f"{error_location}, keyframe {error.number}", "generation", str(error)
        ) from None


def _is_theme(data: bytes) -> bool:
    """Return whether these are the contents of a colour theme's file."""
    try:
        parse_theme(data, "", "")
    except InputError:
        return False
    return True


def _resolve_theme(name: str, folder: Path) -> str:
    """Check that a script's theme loads, and return a name that finds it from any folder."""
    if name.lower().endswith(".toml"):
        name = _resolve_file(name, folder)
    return find_theme(name).name


def _resolve_font(name: str, folder: Path) -> str:
    """Check that a script's font loads, and return its path or its name."""
    from glife.recording.text_blocks import load_font  # Pillow is slow to import.

    name = _resolve_file(name, folder)
    load_font(12, name)
    return name


def _resolve_file(name: str, folder: Path) -> str:
    """Do as `resolve_name` does, but refuse a device or a pipe, whose reading may never end."""
    resolved = resolve_name(name, folder)
    if is_device_or_pipe(resolved):
        raise InputError(f"{quote(name)} is a device or a pipe, and not a file")
    return resolved
