"""Small TOML files that people write by hand: each key is checked, and an error names its line."""

import bisect
import difflib
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta

from glife.system.errors import InputError, quoted
from glife.system.files import user_path
from glife.system.text import decode_text

_LARGEST_BYTES = 2**20

Table = tuple[str, int] | None  # One of those that start with [[name]], or the top of the file.


class Key(NamedTuple):
    """What a key's value must be, for msgspec and in words, and what it is then turned into."""

    kind: Any
    words: str
    finish: Callable[[Any], Any] = lambda value: value


def text_key(finish: Callable[[str], Any] = str) -> Key:
    return Key(str, "text in quotes", finish)


def number_key(least: float, most: float, finish: Callable[[Any], Any] = float) -> Key:
    kind = Annotated[float, Meta(ge=least, le=most)]
    return Key(kind, f"a number from {least:g} to {most:g}", finish)


def version_key(known: int) -> Key:
    def check(number: float) -> None:
        if number != known:
            raise InputError(f"this glife reads version {known}, not {number:g}; update glife")

    return number_key(1, 1e6, check)


def small_file(path: str | os.PathLike[str], what: str) -> bytes:
    source = user_path(path)
    try:
        with source.open("rb") as file:
            return file.read(_LARGEST_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot read the {what} {os.fspath(path)}: {cause}") from error


class TomlTables:
    """`spellings` leads from other names for keys to the usual ones."""

    def __init__(self, data: bytes, where: str, what: str, spellings: Mapping[str, str]) -> None:
        if len(data) > _LARGEST_BYTES:
            raise InputError(f"{where} is over 1 MiB, which no {what} is")
        self._text, self._where, self._spellings = decode_text(data), where, spellings
        self._top_keys: set[str] = set()

    def top(self, known: Mapping[str, Key]) -> dict[str, Any]:
        try:
            document = tomllib.loads(self._text)
        except (ValueError, RecursionError) as error:
            curly = any(quote in self._text for quote in "\u201c\u201d")
            hint = '; quotes must be straight ones, like "this"' if curly else ""
            if re.search(
                r"(?m)^[^#\"'\n]*=[^#\"'\n]*?((?<=[=\[,]) *#[0-9A-Fa-f]{3}|[0-9]/[0-9])", self._text
            ):
                hint = hint or "; colours and fractions go in quotes"
            raise InputError(f"{self._where} is not valid TOML: {error}{hint}") from None
        self._top_keys = set(known)
        values = self.checked(document, known, None)
        values.pop("version", None)
        return values

    def checked(
        self, given: dict[str, Any], known: Mapping[str, Key], table: Table
    ) -> dict[str, Any]:
        values = {}
        for key, value in given.items():
            try:
                if (usual := self._usual(key)) in values:
                    raise InputError("it is given twice, in two spellings")
                if usual not in known and usual in self._top_keys:
                    raise InputError("it belongs at the top of the file, before any [[table]]")
                if usual not in known:
                    near = difflib.get_close_matches(key.lower(), known, 1)
                    hint = f"did you mean {near[0]}?" if near else f"use {', '.join(known)}"
                    raise InputError(f"there is no such key; {hint}")
                kind, words, finish = known[usual]
                values[usual] = finish(msgspec.convert(value, kind))
            except msgspec.ValidationError:
                raise self.error(table, key, f"it must be {words}, not {value!r:.60}") from None
            except InputError as error:
                raise self.error(table, key, str(error)) from None
        return values

    def error(self, table: Table, key: str, problem: str) -> InputError:
        line = self._line_of(table, key) or self._line_of(table, None) or 1
        where = f"{self._where}, {table[0]} {table[1] + 1}" if table else self._where
        return InputError(f"{where}, line {line}, {quoted(key)}: {problem}")

    def _usual(self, key: str) -> str:
        plain = key.lower().replace("-", "_")
        return self._spellings.get(plain, plain)

    def _line_of(self, table: Table, key: str | None) -> int | None:
        """tomllib keeps no positions, so find the shortest start of the text that has the key."""
        lines = self._text.split("\n")

        def has_key(count: int) -> bool:
            for end in range(count, min(count + 50, len(lines)) + 1):  # A value may span lines.
                try:
                    start = tomllib.loads("\n".join(lines[:end]))
                except ValueError:
                    continue
                found = {self._usual(k): v for k, v in start.items()}
                if table:
                    name, index = table
                    if len(found.get(name, [])) <= index:
                        return False
                    found = {self._usual(k): v for k, v in found[name][index].items()}
                return key is None or self._usual(key) in found
            return False

        line = bisect.bisect(range(len(lines) + 1), False, key=has_key)
        return line if line <= len(lines) else None
