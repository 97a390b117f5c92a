"""What the head of a pattern file says about the pattern, without reading its cells."""

import gzip
import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from glife.formats import READ_EXTENSIONS
from glife.formats.text import decoded, string
from glife.system import InputError

_HEAD_BYTES = 4096
_LONGEST_DESCRIPTION = 400
_EXTENSION = re.compile(rf"(?i)({'|'.join(map(re.escape, READ_EXTENSIONS))})(\.gz)?$")
_WITHOUT_COMMENTS = (".npy", ".png", ".gif", ".bmp", ".zip")
_OFTEN_NO_PATTERN = (".txt", ".csv")
_COMMENT = re.compile(r"(#[A-Za-z]*|!)\s*(.*)")
_FIELD = re.compile(r"(?i)(name|author|kind|period|lifespan|also called|source):\s*(.*)")
_NOT_PROSE = re.compile(r"#(CXRLE|Life|MCell|[A-Z]{4,}|[PRrG])$")
_CELLS = re.compile(r"[#!]|\[M2\]|x\s*=|x[spq][0-9]+_|[-.*#OoXxb$!0-9,\s]+$")
_YEAR = re.compile(r"\b(?:19[6-9]|20[0-9])[0-9]\b")


@dataclass(frozen=True)
class GalleryEntry:
    """A pattern in the gallery. `glife.load(entry.name)` reads it.

    `kind` and `description` are empty, and the other facts None, where the file does not say.
    """

    name: str
    title: str
    kind: str
    period: int | None
    discoverer: str | None
    year: int | None
    description: str
    nicknames: tuple[str, ...]
    path: Path


def credit_of(entry: GalleryEntry) -> str:
    """Such as "Bill Gosper, 1970", or as much of that as is known."""
    return ", ".join(str(part) for part in (entry.discoverer, entry.year) if part)


def has_pattern_extension(name: str) -> bool:
    return bool(_EXTENSION.search(name))


def read_entry(path: Path) -> GalleryEntry | None:
    """The entry for a file, or None if it cannot be read or plainly holds no pattern."""
    extension = _EXTENSION.search(path.name)
    if not extension or not os.path.isfile(path):  # noqa: PTH113 - never raises
        return None
    try:
        lines = [] if extension[1].lower() in _WITHOUT_COMMENTS else _head(path)
    except (OSError, EOFError, zlib.error, InputError):
        return None
    if extension[1].lower() in _OFTEN_NO_PATTERN and not (lines and _CELLS.match(lines[0])):
        return None
    fields, prose = _comments(lines)
    name = _printable(path.name[: extension.start()])
    author, period = fields.get("author", ""), fields.get("period", "")
    year = _YEAR.search(author)
    description = " ".join(prose)
    if len(description) > _LONGEST_DESCRIPTION:
        description = description[:_LONGEST_DESCRIPTION].rsplit(" ", 1)[0] + "..."
    return GalleryEntry(
        name=name,
        title=_EXTENSION.sub("", fields.get("name", "")) or name,
        kind=fields.get("kind", "").lower(),
        period=int(period) if re.fullmatch("[0-9]{1,20}", period) else None,
        discoverer=re.sub(rf"(^|,\s*){_YEAR.pattern}$", "", author) or None,
        year=int(year[0]) if year else None,
        description=description,
        nicknames=tuple(filter(None, map(str.strip, fields.get("also called", "").split(",")))),
        path=path,
    )


def _head(path: Path) -> list[str]:
    """The first lines that are not blank."""
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        lines = decoded(stream.read(_HEAD_BYTES), str(path)).data.splitlines()
    return [string(line.strip()) for line in lines if line.strip()]


def _comments(lines: list[str]) -> tuple[dict[str, str], list[str]]:
    """The labelled facts, and the rest of the comments."""
    fields: dict[str, str] = {}
    prose = []
    for line in lines:
        comment = _COMMENT.fullmatch(line)
        if not comment or _NOT_PROSE.match(comment[1]):
            continue
        tag, text = line[:2], _printable(line[2 if line[0] == "#" else 1 :].strip())
        if tag in ("#N", "#O"):
            fields.setdefault("name" if tag == "#N" else "author", text)
        elif field := _FIELD.fullmatch(text):
            fields.setdefault(field[1].lower(), field[2])
        elif text and not re.match(r"https?://|www\.|\[\[", text):
            prose.append(text)
    return fields, prose


def _printable(text: str) -> str:
    """A listing goes to a terminal, which would obey control characters."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
