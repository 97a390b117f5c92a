"""The gallery: the patterns that come with glife and those in the user's folders, by name."""

import difflib
import gzip
import os
import re
import tomllib
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from glife.formats import READ_EXTENSIONS
from glife.formats.text import decoded, string
from glife.system import InputError, Tell, data_folder, notice, quoted, user_path

# What the head of a pattern file says about the pattern, without reading its cells.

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


__all__ = [
    "Catalogue",
    "GalleryEntry",
    "find_pattern",
    "gallery",
    "name_key",
    "shipped_entries",
    "users_entries",
]

_FIRST = "block", "blinker", "glider", "r-pentomino", "pulsar", "lwss", "gosper-glider-gun"
_SUGGESTIONS = 4
_LONGEST_NAME = 200  # Past this, looking for near matches is slow and finds none.


class Catalogue:
    """Entries made ready for one search after another. A thread may add to it meanwhile."""

    def __init__(self, entries: Iterable[GalleryEntry] = ()) -> None:
        self._cards = [_Card(entry) for entry in entries]

    def __len__(self) -> int:
        return len(self._cards)

    def add(self, entry: GalleryEntry) -> None:
        self._cards.append(_Card(entry))

    def search(self, word: str = "") -> list[GalleryEntry]:
        key, terms, cards = name_key(word), _folded(word).split(), self._cards[:]
        if not key:
            return [card.entry for card in cards]
        ranked = [(rank, c.entry) for c in cards if (rank := c.rank(key, terms)) is not None]
        return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])]


class _Card:
    def __init__(self, entry: GalleryEntry) -> None:
        self.entry, self._names, kind = entry, _keys(entry), name_key(entry.kind)
        self._kinds = (kind, f"{kind}s") if entry.kind else ()
        period = f"p{entry.period} period {entry.period}" if entry.period else ""
        facts = f"{entry.kind} {entry.discoverer or ''} {entry.year or ''} {period}"
        self._facts = _folded(facts).split()
        words = entry.name, entry.title, *entry.nicknames, entry.description, *self._facts
        self._text = _folded(" ".join(words))

    def rank(self, key: str, terms: list[str]) -> int | None:
        """The first of these tests that the entry passes."""
        tests = (
            key in self._names,
            key in self._kinds,
            any(key in name for name in self._names),
            all(term in self._facts for term in terms),
            all(term in self._text for term in terms),
        )
        return tests.index(True) if any(tests) else None


def gallery(word: str = "") -> list[GalleryEntry]:
    """Every pattern in the gallery, or those that match `word`, the best first.

    The search covers names, nicknames, kind, discoverer, year, period (as "p30") and description.
    The folders in the environment variable GLIFE_PATTERNS are part of the gallery.
    """
    if not isinstance(word, str):
        raise InputError(f"search the gallery for text such as 'gun', not {word!r}")
    return _search([*shipped_entries(), *users_entries()], word)


def find_pattern(name: str, tell: Tell = notice) -> GalleryEntry:
    """The entry with this name, title or nickname, in any case and with any spaces, - or _."""
    if entry := _named(list(shipped_entries()), name):
        return entry
    users = list(users_entries(tell))
    if entry := _named(users, name):
        return entry
    raise InputError(_why_not(name, [*shipped_entries(), *users]))


@cache
def shipped_entries() -> tuple[GalleryEntry, ...]:
    """The patterns that come with glife, by kind and then by name, after the first few to meet."""
    entries = _entries_under(data_folder("patterns"))
    rank = {name: number - len(_FIRST) for number, name in enumerate(_FIRST)}
    return tuple(
        sorted(entries, key=lambda entry: (rank.get(entry.name, 0), entry.kind, entry.name))
    )


def users_entries(tell: Tell = notice) -> Iterator[GalleryEntry]:
    """Each has a name of its own: the file's, or where that is taken, more of its path."""
    taken = {key for entry in shipped_entries() for key in _keys(entry)}
    seen = {entry.path for entry in shipped_entries()}
    for folder in _users_folders(tell):
        for entry in _entries_under(folder):
            if entry.path in seen:
                continue
            name = entry.name
            if not name_key(name) or name_key(name) in taken:
                name = entry.path.relative_to(folder).as_posix()
            if name_key(name) in taken:
                name = str(entry.path)
            seen.add(entry.path)
            taken.add(name_key(name))
            yield replace(entry, name=name)


def _users_folders(tell: Tell) -> Iterator[Path]:
    for name in filter(str.strip, os.environ.get("GLIFE_PATTERNS", "").split(os.pathsep)):
        folder = os.path.realpath(user_path(name))
        if os.path.isdir(folder):  # noqa: PTH112 - never raises
            yield Path(folder)
        else:
            tell(f"GLIFE_PATTERNS names {quoted(name, _LONGEST_NAME)}, which is not a folder")


def _entries_under(top: Path) -> Iterator[GalleryEntry]:
    visited = set()
    for folder, folders, files in os.walk(top, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:  # A link may lead round in a circle.
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "__MACOSX")
        # Of the same pattern in several formats, the RLE gets the plain name: it has a rule.
        for name in sorted(files, key=lambda name: (".rle" not in name.lower(), name)):
            if name[0] != "." and (entry := read_entry(Path(folder, name))):
                yield entry


def _folded(text: str) -> str:
    """Without case, accents or apostrophes, and with - and _ as spaces."""
    plain = unicodedata.normalize("NFKD", text).casefold()
    return re.sub(r"[\s_-]+", " ", re.sub("['\u2019\u0300-\u036f]", "", plain)).strip()


def name_key(name: str) -> str:
    """The same for all ways of typing a name."""
    return _folded(name).replace(" ", "")


def _keys(entry: GalleryEntry) -> list[str]:
    return [name_key(name) for name in (entry.name, entry.title, *entry.nicknames)]


def _named(entries: list[GalleryEntry], name: str) -> GalleryEntry | None:
    """An entry's own name counts before another's title or nickname."""
    key = name_key(name)
    by_name = next((entry for entry in entries if name_key(entry.name) == key), None)
    return by_name or next((entry for entry in entries if key and key in _keys(entry)), None)


def _search(entries: list[GalleryEntry], word: str) -> list[GalleryEntry]:
    return Catalogue(entries).search(word) if name_key(word) else entries


def _why_not(name: str, entries: list[GalleryEntry]) -> str:
    shown = quoted(name, _LONGEST_NAME)
    if not name.strip():
        return "the pattern's name is empty; give a file, or a name from `glife patterns`"
    if os.path.isdir(user_path(name)):  # noqa: PTH112 - never raises
        return f"{shown} is a folder; name a file in it, or add it to GLIFE_PATTERNS to search it"
    if has_pattern_extension(name) or re.search(r"[/\\]|^[.~]|\.[A-Za-z]{2,5}$", name):
        stem = re.split(r"[/\\]", name)[-1].partition(".")[0]
        entry = _named(entries, stem)
        cure = f"the gallery has {entry.name}" if entry else "check the name and the folder"
        return f"cannot read {shown}: no such file; {cure}"
    nearest = ", ".join(_nearest(name[:_LONGEST_NAME], entries))
    cure = f"the nearest are {nearest}" if nearest else "`glife patterns` lists the gallery"
    return f"no file or gallery pattern is called {shown}; {cure}"


def _nearest(name: str, entries: list[GalleryEntry]) -> list[str]:
    owners = {key: entry.name for entry in reversed(entries) for key in _keys(entry)}
    misspelt = [
        owners[key] for key in difflib.get_close_matches(name_key(name), owners, cutoff=0.7)
    ]
    mentioned = [entry.name for entry in _search(entries, name)]
    return list(dict.fromkeys(misspelt + mentioned))[:_SUGGESTIONS]


# The names of Life's objects, by apgcode. patterns/names.toml holds them.


def lexicon_name(apgcode: str) -> str | None:
    return _tables()["lexicon"].get(apgcode)


def composed_name(apgcode: str) -> str | None:
    """For a common object that the Lexicon has no entry for: one made from those of its parts."""
    return _tables()["composed"].get(apgcode)


def apgcode_named(name: str) -> str | None:
    """In any case, and with any spaces, - or _."""
    return _codes().get(name_key(name))


@cache
def _tables() -> dict[str, dict[str, str]]:
    return tomllib.loads((data_folder("patterns") / "names.toml").read_text("utf-8"))


@cache
def _codes() -> dict[str, str]:
    return {name_key(name): code for table in _tables().values() for code, name in table.items()}
