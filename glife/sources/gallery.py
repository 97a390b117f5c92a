"""The gallery: the patterns that come with glife and those in the user's folders, by name.

An entry is made from the comments at the start of a file, without reading its cells. This module
also looks up the names of Life's objects by apgcode, in the data file patterns/names.toml.
"""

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
from glife.formats.archives import GZIP_MAGIC
from glife.formats.text import decode_utf8, to_text
from glife.formats.work_lines import is_work_line
from glife.system import InputError, WarningSink, data_folder, log_warning, quote, user_path

_HEADER_BYTES = 4096  # How much of each file is read for its comments.
_MAX_DESCRIPTION_LENGTH = 400  # In characters. A longer description is shortened.
_BINARY_EXTENSIONS = (".npy", ".png", ".gif", ".bmp", ".zip")  # These have no comments to read.
_GENERIC_EXTENSIONS = (".txt", ".csv")  # Such a file is listed only if it starts like a pattern.

# The end of a pattern file's name, such as `.rle` or `.mc.gz`.
_PATTERN_EXTENSION = re.compile(rf"(?i)({'|'.join(map(re.escape, READ_EXTENSIONS))})(\.gz)?$")
# How a pattern starts: a comment, `[M2]`, `x =`, an apgcode, or a row of cells.
_PATTERN_FIRST_LINE = re.compile(r"[#!]|\[M2\]|x\s*=|x[spq][0-9]+_|[-.*#OoXxb$!0-9,\s]+$")
# A line such as `#N Glider` or `!Name: Glider`. The groups are its tag (`#N` or `!`) and its text.
_COMMENT_LINE = re.compile(r"(#[A-Za-z]*|!)\s*(.*)")
# A comment's text such as `Period: 30`. The groups are its label and its value.
_LABELLED_COMMENT = re.compile(r"(?i)(name|author|kind|period|lifespan|also called|source):\s*(.*)")
# The tag of a line that looks like a comment, but gives the format, the rule or the position.
_DIRECTIVE_TAG = re.compile(r"#(CXRLE|Life|MCell|[A-Z]{4,}|[PRrG])$")
# The start of a URL, or of a LifeViewer script in `[[ ]]`.
_LINK_OR_VIEWER_SCRIPT = re.compile(r"https?://|www\.|\[\[")
_YEAR = re.compile(r"\b(?:19[6-9]|20[0-9])[0-9]\b")
_LOOKS_LIKE_A_PATH = re.compile(r"[/\\]|^[.~]|\.[A-Za-z]{2,5}$")  # As in `a/b`, `~/a` or `a.rle`.
_APOSTROPHE_OR_ACCENT = re.compile("['\u2019\u0300-\u036f]")
_LABELS_BY_TAG = {"#N": "name", "#O": "author"}  # The label that each of these tags stands for.

# The patterns for a beginner to meet first, which head the gallery in this order.
_LISTED_FIRST = "block", "blinker", "glider", "r-pentomino", "pulsar", "lwss", "gosper-glider-gun"
_MAX_SUGGESTIONS = 4  # How many similar names an error offers.
_MIN_SUGGESTION_SIMILARITY = 0.7  # From 0 to 1, as difflib measures it.
# In characters. A longer name gets no suggestions, since the search would be slow and find none.
_MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class GalleryEntry:
    """A pattern in the gallery. `glife.load(entry.name)` reads it.

    `kind` and `description` are empty, and the other facts None, where the file does not say.
    """

    name: str  # The unique name to load it by, such as "gosper-glider-gun".
    title: str  # The name in the file's comments, such as "Gosper glider gun".
    kind: str  # Such as "oscillator" or "gun".
    period: int | None
    discoverer: str | None
    year: int | None  # The year of discovery.
    description: str
    nicknames: tuple[str, ...]
    path: Path


GalleryEntry.__module__ = "glife"  # Pickles name the class by its public address.


def format_credit(entry: GalleryEntry) -> str:
    """Return the discoverer and year, as in "Bill Gosper, 1970", or as much as is known."""
    return ", ".join(str(part) for part in (entry.discoverer, entry.year) if part)


def _read_entry(path: Path) -> GalleryEntry | None:
    """Return the entry for a file, or None if it cannot be read or plainly holds no pattern."""
    extension_match = _PATTERN_EXTENSION.search(path.name)
    if not extension_match or not os.path.isfile(path):  # noqa: PTH113 - never raises
        return None
    extension = extension_match[1].lower()
    try:
        lines = [] if extension in _BINARY_EXTENSIONS else _read_header_lines(path)
    except (OSError, EOFError, zlib.error, InputError):
        return None
    if extension in _GENERIC_EXTENSIONS and not (lines and _PATTERN_FIRST_LINE.match(lines[0])):
        return None
    fields, prose = _parse_comments(lines)
    name = _blank_unprintable(path.name[: extension_match.start()])
    author = fields.get("author", "")
    period = fields.get("period", "")
    year = _YEAR.search(author)
    nicknames = (nickname.strip() for nickname in fields.get("also called", "").split(","))
    description = " ".join(prose)
    if len(description) > _MAX_DESCRIPTION_LENGTH:
        description = description[:_MAX_DESCRIPTION_LENGTH].rsplit(" ", 1)[0] + "..."
    return GalleryEntry(
        name=name,
        title=_PATTERN_EXTENSION.sub("", fields.get("name", "")) or name,
        kind=fields.get("kind", "").lower(),
        period=int(period) if re.fullmatch("[0-9]{1,20}", period) else None,
        discoverer=re.sub(rf"(^|,\s*){_YEAR.pattern}$", "", author) or None,
        year=int(year[0]) if year else None,
        description=description,
        nicknames=tuple(nickname for nickname in nicknames if nickname),
        path=path,
    )


def _read_header_lines(path: Path) -> list[str]:
    """Return the first lines of a file, which may be gzipped, leaving out the blank ones."""
    with path.open("rb") as file:
        is_gzipped = file.peek(len(GZIP_MAGIC)).startswith(GZIP_MAGIC)
        stream = gzip.GzipFile(fileobj=file) if is_gzipped else file
        lines = to_text(stream.read(_HEADER_BYTES), str(path)).data.splitlines()
    return [decode_utf8(line.strip()) for line in lines if line.strip()]


def _parse_comments(lines: list[str]) -> tuple[dict[str, str], list[str]]:
    """Return the comments with labels such as "Period:", by label, and then the other comments."""
    fields: dict[str, str] = {}
    prose = []
    for line in lines:
        comment = _COMMENT_LINE.fullmatch(line)
        if not comment or _DIRECTIVE_TAG.match(comment[1]):
            continue
        tag = line[:2] if line.startswith("#") else "!"
        text = _blank_unprintable(line.removeprefix(tag).strip())
        labelled = _LABELLED_COMMENT.fullmatch(text)
        if tag in _LABELS_BY_TAG:
            fields.setdefault(_LABELS_BY_TAG[tag], text)
        elif labelled:
            fields.setdefault(labelled[1].lower(), labelled[2])
        elif text and not (_LINK_OR_VIEWER_SCRIPT.match(text) or is_work_line(text)):
            prose.append(text)
    return fields, prose


def _blank_unprintable(text: str) -> str:
    """Replace unprintable characters with spaces, since a terminal would obey control codes."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else " " for character in text)


class GalleryIndex:
    """A search index of gallery entries. One thread may add to it while another searches."""

    def __init__(self, entries: Iterable[GalleryEntry] = ()) -> None:
        self._indexed = [_IndexedEntry(entry) for entry in entries]

    def __len__(self) -> int:
        return len(self._indexed)

    def add(self, entry: GalleryEntry) -> None:
        """Add an entry at the end of the index."""
        self._indexed.append(_IndexedEntry(entry))

    def search(self, query: str = "") -> list[GalleryEntry]:
        """Return the entries that match `query`, the best first. An empty one matches them all."""
        indexed = self._indexed.copy()
        query_key = name_key(query)
        if not query_key:
            return [item.entry for item in indexed]
        query_words = _normalise(query).split()
        ranked = [(item.rank(query_key, query_words), item.entry) for item in indexed]
        matches = [(rank, entry) for rank, entry in ranked if rank is not None]
        return [entry for _, entry in sorted(matches, key=lambda match: match[0])]


class _IndexedEntry:
    """A gallery entry, with its text normalised once for many searches."""

    def __init__(self, entry: GalleryEntry) -> None:
        self.entry = entry
        self._name_keys = _name_keys(entry)
        kind_key = name_key(entry.kind)
        self._kind_keys = (kind_key, f"{kind_key}s") if entry.kind else ()  # Singular and plural.
        period = f"p{entry.period} period {entry.period}" if entry.period else ""
        facts = f"{entry.kind} {entry.discoverer or ''} {entry.year or ''} {period}"
        self._fact_words = _normalise(facts).split()
        texts = entry.name, entry.title, *entry.nicknames, entry.description, *self._fact_words
        self._full_text = _normalise(" ".join(texts))

    def rank(self, query_key: str, query_words: list[str]) -> int | None:
        """Return how well the entry matches a query, where 0 is best, or None if it does not.

        `query_key` is the query's `name_key`, and `query_words` are its normalised words.
        """
        tests_best_first = (
            query_key in self._name_keys,
            query_key in self._kind_keys,
            any(query_key in key for key in self._name_keys),
            all(word in self._fact_words for word in query_words),
            all(word in self._full_text for word in query_words),
        )
        return tests_best_first.index(True) if any(tests_best_first) else None


def gallery(word: str = "") -> list[GalleryEntry]:
    """Return every pattern in the gallery, or those that match `word`, the best first.

    The search covers names, nicknames, kind, discoverer, year, period (as "p30") and description.
    The folders in the environment variable GLIFE_PATTERNS are part of the gallery.
    """
    if not isinstance(word, str):
        raise InputError(f"search the gallery for text such as 'gun', not {word!r}")
    return _search([*shipped_entries(), *iter_user_entries()], word)


def find_pattern(name: str, warn: WarningSink = log_warning) -> GalleryEntry:
    """Return the entry with this name, title or nickname, or raise an error with suggestions.

    Case, spaces, - and _ do not matter. `warn` is told of any missing folder in GLIFE_PATTERNS.
    """
    entry = _find_by_name(list(shipped_entries()), name)
    if entry:
        return entry
    user_entries = list(iter_user_entries(warn))
    entry = _find_by_name(user_entries, name)
    if entry:
        return entry
    raise InputError(_explain_not_found(name, [*shipped_entries(), *user_entries]))


@cache
def shipped_entries() -> tuple[GalleryEntry, ...]:
    """Return the patterns that come with glife: `_LISTED_FIRST`, then the rest by kind and name."""

    def sort_key(entry: GalleryEntry) -> tuple[int, str, str]:
        is_first = entry.name in _LISTED_FIRST
        position = _LISTED_FIRST.index(entry.name) if is_first else len(_LISTED_FIRST)
        return position, entry.kind, entry.name

    return tuple(sorted(_iter_entries_under(data_folder("patterns")), key=sort_key))


def iter_user_entries(warn: WarningSink = log_warning) -> Iterator[GalleryEntry]:
    """Yield the patterns in the user's folders, which GLIFE_PATTERNS lists.

    Each entry gets a unique name: its file's name, or more of its path if that name is taken.
    """
    taken_keys = {key for entry in shipped_entries() for key in _name_keys(entry)}
    seen_paths = {entry.path for entry in shipped_entries()}
    for folder in _iter_user_folders(warn):
        for entry in _iter_entries_under(folder):
            if entry.path in seen_paths:
                continue
            name = entry.name
            if not name_key(name) or name_key(name) in taken_keys:
                name = entry.path.relative_to(folder).as_posix()
            if name_key(name) in taken_keys:
                name = str(entry.path)
            seen_paths.add(entry.path)
            taken_keys.add(name_key(name))
            yield replace(entry, name=name)


def _iter_user_folders(warn: WarningSink) -> Iterator[Path]:
    """Yield the folders that GLIFE_PATTERNS lists, and warn of any that is not a folder."""
    for name in filter(str.strip, os.environ.get("GLIFE_PATTERNS", "").split(os.pathsep)):
        folder = os.path.realpath(user_path(name))
        if os.path.isdir(folder):  # noqa: PTH112 - never raises
            yield Path(folder)
        else:
            warn(f"GLIFE_PATTERNS names {quote(name, _MAX_NAME_LENGTH)}, which is not a folder")


def _iter_entries_under(top: Path) -> Iterator[GalleryEntry]:
    """Yield an entry for each pattern file in the folder `top` or below it, except hidden ones."""
    visited = set()
    for folder, subfolders, files in os.walk(top, followlinks=True):
        real_folder = os.path.realpath(folder)
        if real_folder in visited:  # A link may lead round in a circle.
            subfolders.clear()
            continue
        visited.add(real_folder)
        subfolders[:] = sorted(
            name for name in subfolders if not name.startswith(".") and name != "__MACOSX"
        )
        # Of the same pattern in several formats, the RLE gets the plain name: it has a rule.
        for name in sorted(files, key=lambda name: (".rle" not in name.lower(), name)):
            entry = None if name.startswith(".") else _read_entry(Path(folder, name))
            if entry:
                yield entry


def _normalise(text: str) -> str:
    """Return text without case, accents or apostrophes, and with - and _ as spaces."""
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    plain = _APOSTROPHE_OR_ACCENT.sub("", decomposed)
    return re.sub(r"[\s_-]+", " ", plain).strip()


def name_key(name: str) -> str:
    """Return a look-up key that ignores a name's case, accents, apostrophes, spaces, - and _."""
    return _normalise(name).replace(" ", "")


def _name_keys(entry: GalleryEntry) -> list[str]:
    """Return the `name_key` of an entry's name, its title and each nickname."""
    return [name_key(name) for name in (entry.name, entry.title, *entry.nicknames)]


def _find_by_name(entries: list[GalleryEntry], name: str) -> GalleryEntry | None:
    """Return the first entry with this name, or failing that with this title or nickname."""
    key = name_key(name)
    by_name = next((entry for entry in entries if name_key(entry.name) == key), None)
    if by_name or not key:
        return by_name
    return next((entry for entry in entries if key in _name_keys(entry)), None)


def _search(entries: list[GalleryEntry], query: str) -> list[GalleryEntry]:
    """Search these entries once, without building an index if the query is empty."""
    return GalleryIndex(entries).search(query) if name_key(query) else entries


def _explain_not_found(name: str, entries: list[GalleryEntry]) -> str:
    """Return the error message for a name that is neither a file nor one of `entries`."""
    shown = quote(name, _MAX_NAME_LENGTH)
    if not name.strip():
        return "the pattern's name is empty; give a file, or a name from `glife patterns`"
    if os.path.isdir(user_path(name)):  # noqa: PTH112 - never raises
        return f"{shown} is a folder; name a file in it, or add it to GLIFE_PATTERNS to search it"
    if _PATTERN_EXTENSION.search(name) or _LOOKS_LIKE_A_PATH.search(name):
        stem = re.split(r"[/\\]", name)[-1].partition(".")[0]
        entry = _find_by_name(entries, stem)
        advice = f"the gallery has {entry.name}" if entry else "check the name and the folder"
        return f"cannot read {shown}: no such file; {advice}"
    similar = ", ".join(_suggest_names(name[:_MAX_NAME_LENGTH], entries))
    advice = f"the nearest are {similar}" if similar else "`glife patterns` lists the gallery"
    return f"no file or gallery pattern is called {shown}; {advice}"


def _suggest_names(name: str, entries: list[GalleryEntry]) -> list[str]:
    """Return the names of a few entries that are spelt like `name`, or that mention it."""
    names_by_key = {key: entry.name for entry in reversed(entries) for key in _name_keys(entry)}
    similar_keys = difflib.get_close_matches(
        name_key(name), names_by_key, cutoff=_MIN_SUGGESTION_SIMILARITY
    )
    spelt_alike = [names_by_key[key] for key in similar_keys]
    mentioning = [entry.name for entry in _search(entries, name)]
    return list(dict.fromkeys(spelt_alike + mentioning))[:_MAX_SUGGESTIONS]


def lexicon_name(apgcode: str) -> str | None:
    """Return the Life Lexicon's name for the object with this apgcode, if it has one."""
    return _object_name_tables()["lexicon"].get(apgcode)


def lifewiki_name(apgcode: str) -> str | None:
    """Return LifeWiki's name for an object that the Life Lexicon lacks, if glife has it.

    Most such names are composed of the names of the object's parts, as in "cap and table".
    """
    return _object_name_tables()["lifewiki"].get(apgcode)


def apgcode_for_name(name: str) -> str | None:
    """Return the apgcode of the object with this name, or None if no object has it.

    Case, spaces, - and _ do not matter.
    """
    return _apgcodes_by_name_key().get(name_key(name))


@cache
def _object_name_tables() -> dict[str, dict[str, str]]:
    """Return the tables "lexicon" and "lifewiki", each of which maps apgcodes to names."""
    return tomllib.loads((data_folder("patterns") / "names.toml").read_text("utf-8"))


@cache
def _apgcodes_by_name_key() -> dict[str, str]:
    """Return each named object's apgcode, by the `name_key` of its name."""
    tables = reversed(_object_name_tables().values())  # So that the Lexicon's meaning wins.
    return {name_key(name): apgcode for table in tables for apgcode, name in table.items()}
