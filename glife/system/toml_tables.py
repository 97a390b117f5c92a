"""Read small hand-written TOML files into msgspec Structs, with errors that name the key at fault.

Throughout, `where` names the place in a user's terms: "shot.toml", or "shot.toml, keyframe 3".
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

_MAX_FILE_BYTES = 2**20
# A value such as #ff8800 or 1/4 that was written without quotes.
_UNQUOTED_COLOUR_OR_FRACTION = re.compile(
    r"(?m)^[^#\"'\n]*=[^#\"'\n]*?((?<=[=\[,]) *#[0-9A-Fa-f]{3}|[0-9]/[0-9])"
)
# msgspec names the key only in its message, as "field `zom`" or as "at `$.zoom`".
_KEY_IN_MESSAGE = re.compile(r"(?s)field `(.*)`$|at `\$\.(\w+)")

Text = Annotated[str, Meta(description="text in quotes")]  # The type of a key that takes a string.


class TomlTable(msgspec.Struct, forbid_unknown_fields=True):
    """The base of a table's schema.

    Each field is `T` or `T | None`, where `T` is annotated with a `Meta` whose description
    completes the sentence "it must be ...".
    """


_Table = TypeVar("_Table", bound=TomlTable)


def in_range(low: float, high: float) -> Meta:
    """Return the annotation for a number from `low` to `high`, inclusive."""
    return Meta(ge=low, le=high, description=f"a number from {low:g} to {high:g}")


def only_version(version: int) -> Meta:
    """Return the annotation for the `version` key of a format that has only this version."""
    return Meta(ge=version, le=version, description=f"{version} (update glife for a newer file)")


def read_small_file(path: str | os.PathLike[str], file_kind: str) -> bytes:
    """Return a file's bytes, up to one more than `parse_toml` accepts.

    `file_kind`, such as "theme", is for the error message.
    """
    file_path = user_path(path)
    try:
        with file_path.open("rb") as file:
            return file.read(_MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot read the {file_kind} {os.fspath(path)}: {cause}") from error


def parse_toml(data: bytes, where: str, file_kind: str) -> dict[str, Any]:
    """Parse TOML in any encoding. A syntax error gives its line, and a hint for common slips."""
    if len(data) > _MAX_FILE_BYTES:
        raise InputError(f"{where} is over 1 MiB, which no {file_kind} is")
    text = decode_text(data)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        message = f"{where} is not valid TOML: {error}"
        if "\u201c" in text or "\u201d" in text:
            message += '; quotes must be straight ones, like "this"'
        elif _UNQUOTED_COLOUR_OR_FRACTION.search(text):
            message += "; colours and fractions go in quotes"
        raise InputError(message) from None


def convert_table(
    table: Mapping[str, Any],
    schema: type[_Table],
    where: str,
    aliases: Mapping[str, str],
    top_level_keys: Collection[str] = (),
) -> _Table:
    """Check a parsed table against its schema, and return it as that Struct.

    A key may be in any case, have hyphens for underscores, or be one of `aliases`, which maps it to
    its field. An unknown key that is among `top_level_keys` is reported as being out of place.
    """
    values = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        name = aliases.get(name, name)
        if name in values:
            raise key_error(where, key, "it is given twice, under two names")
        values[name] = value
    try:
        return msgspec.convert(values, schema)
    except msgspec.ValidationError as error:
        match = _KEY_IN_MESSAGE.search(str(error))
        if match is None:
            raise InputError(f"{where}: {error}") from None
        key = match[2] or match[1]
        raise key_error(where, key, _describe_fault(key, values, schema, top_level_keys)) from None


def key_error(where: str, key: str, problem: str) -> InputError:
    """Return the error that reports a problem with one key."""
    return InputError(f"{where}, {quote(key)}: {problem}")


@contextlib.contextmanager
def errors_at_key(where: str, key: str) -> Iterator[None]:
    """Report any InputError in the block as a problem with this key."""
    try:
        yield
    except InputError as error:
        raise key_error(where, key, str(error)) from None


def _describe_fault(
    key: str, values: Mapping[str, Any], schema: type[TomlTable], top_level_keys: Collection[str]
) -> str:
    """Say in a user's terms why msgspec refused `key`: it is unknown, missing or invalid."""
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
