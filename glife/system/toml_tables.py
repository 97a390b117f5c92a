"""Reading small hand-written TOML files into msgspec Structs, with errors that name the bad key.

Throughout, `location` is how an error message names the place, such as "shot.toml" or "shot.toml,
keyframe 3", and `file_kind` is what it calls the file, such as "theme".
"""

import contextlib
import difflib
import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any, TypeVar, get_args, get_origin

import msgspec
from msgspec import Meta

from glife.system.errors import InputError, quote
from glife.system.files import user_path
from glife.system.text import decode_text

_MAX_FILE_BYTES = 2**20  # The largest TOML file that is accepted.
# A line whose value lacks the quotes that it needs, such as `alive = #ff8800` or `zoom = 1/4`.
_UNQUOTED_COLOUR_OR_FRACTION = re.compile(
    r"(?m)^[^#\"'\n]*=[^#\"'\n]*?((?<=[=\[,]) *#[0-9A-Fa-f]{3}|[0-9]/[0-9])"
)
# The bad key in a msgspec error message, which is the only place that names it. The message has
# either "field `zom`" or "at `$.zoom`".
_KEY_IN_MESSAGE = re.compile(r"(?s)field `(.*)`$|at `\$\.(\w+)")

Text = Annotated[str, Meta(description="text in quotes")]  # The type of a key that takes a string.


class TomlTable(msgspec.Struct, forbid_unknown_fields=True):
    """The base class of the schema of a TOML table.

    Each field is `T` or `T | None`, where `T` is annotated with a `Meta` whose description
    completes the error message "it must be ...".
    """


_Table = TypeVar("_Table", bound=TomlTable)


def in_range(low: float, high: float) -> Meta:
    """Return the annotation for a number from `low` to `high`, inclusive."""
    return Meta(ge=low, le=high, description=f"a number from {low:g} to {high:g}")


def only_version(version: int) -> Meta:
    """Return the annotation for the `version` key of a format that has only this version."""
    return Meta(ge=version, le=version, description=f"{version} (update glife for a newer file)")


def read_small_file(path: str | os.PathLike[str], file_kind: str) -> bytes:
    """Return a file's bytes, stopping one byte past the size limit so that `parse_toml` sees it."""
    file_path = user_path(path)
    try:
        with file_path.open("rb") as file:
            return file.read(_MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot read the {file_kind} {os.fspath(path)}: {cause}") from error


def parse_toml(data: bytes, location: str, file_kind: str) -> dict[str, Any]:
    """Parse TOML in any encoding. A syntax error gives its line, and a hint for common slips."""
    if len(data) > _MAX_FILE_BYTES:
        raise InputError(f"{location} is over 1 MiB, which no {file_kind} is")
    text = decode_text(data)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        message = f"{location} is not valid TOML: {error}"
        if "\u201c" in text or "\u201d" in text:
            message += '; quotes must be straight ones, like "this"'
        elif _UNQUOTED_COLOUR_OR_FRACTION.search(text):
            message += "; colours and fractions go in quotes"
        raise InputError(message) from None


def convert_table(
    table: Mapping[str, Any],
    schema: type[_Table],
    location: str,
    aliases: Mapping[str, str],
    top_level_keys: Collection[str] = (),
) -> _Table:
    """Check a parsed table against its schema, and return it as that Struct.

    Keys ignore case, and may have hyphens for underscores. `aliases` maps other accepted keys to
    field names. `top_level_keys` are the keys that belong at the top of the file, so that the error
    for finding one in this table can say so.
    """
    values = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        name = aliases.get(name, name)
        if name in values:
            raise key_error(location, key, "it is given twice, under two names")
        values[name] = value
    try:
        return msgspec.convert(values, schema)
    except msgspec.ValidationError as error:
        match = _KEY_IN_MESSAGE.search(str(error))
        if match is None:
            raise InputError(f"{location}: {error}") from None
        key = match[2] or match[1]
        raise key_error(
            location, key, _describe_fault(key, values, schema, top_level_keys)
        ) from None


def key_error(location: str, key: str, problem: str) -> InputError:
    """Return the error that reports a problem with one key."""
    return InputError(f"{location}, {quote(key)}: {problem}")


@contextlib.contextmanager
def errors_at_key(location: str, key: str) -> Iterator[None]:
    """Report any InputError in the block as a problem with this key."""
    try:
        yield
    except InputError as error:
        raise key_error(location, key, str(error)) from None


def _describe_fault(
    key: str, values: Mapping[str, Any], schema: type[TomlTable], top_level_keys: Collection[str]
) -> str:
    """Say in a user's terms why msgspec refused `key`: it is unknown, missing or invalid.

    `values` is the whole table, and the other arguments are as for `convert_table`.
    """
    types = {field.name: field.type for field in msgspec.structs.fields(schema)}
    if key not in types:
        if key in top_level_keys:
            return "it belongs at the top of the file, before any [[table]]"
        similar = difflib.get_close_matches(key, types, n=1)
        hint = f"did you mean {similar[0]}?" if similar else f"use {', '.join(types)}"
        return f"there is no such key; {hint}"
    annotated = types[key] if get_origin(types[key]) is Annotated else get_args(types[key])[0]
    expected = annotated.__metadata__[-1].description
    if key not in values:
        return f"it is missing; give {expected}"
    return f"it must be {expected}, not {values[key]!r:.60}"
