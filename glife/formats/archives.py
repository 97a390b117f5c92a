"""Unpacking gzip and zip files within the limits on size and nesting, and listing a zip's patterns.

A *member* is a file in a zip. Its name is its path there, and leads on through any zip inside the
zip, as in `old.zip/a.rle`. A member's content decides whether it is a pattern, and never its name.
A *resolver* is a function that finds a rule file. `display_name` is what messages call the file.
"""

import codecs
import contextlib
import enum
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from glife.core.limits import MAX_FILE_BYTES
from glife.core.rule import MissingRuleError
from glife.core.rules.rule_file import RuleResolver
from glife.core.rules.rule_search import rule_names_in_zip, zip_resolver
from glife.formats import npy, picture
from glife.formats.base import ReadOptions, too_large_error
from glife.formats.detection import RuleFileError, read_text
from glife.formats.text import to_text
from glife.system import CapacityError, InputError, WarningRecorder, WarningSink, quote
from glife.system.errors import as_argument
from glife.system.zips import MAX_MEMBERS, ZIP_MAGIC, ZipArchive

GZIP_MAGIC = b"\x1f\x8b"

# How many times a file is unpacked, since a web server may compress a compressed file again.
_MAX_NESTING_DEPTH = 3
# A gzip file that unpacks to more than this is decompressed twice: first to check its size without
# keeping the data, and then into memory.
_MAX_SINGLE_PASS_BYTES = 2**26
_CHUNK_BYTES = 2**20  # How much is decompressed at a time while the size is checked.
_HEAD_BYTES = 2**16  # How much of a member is examined to tell whether it is a pattern.
# A text whose head is not clearly a pattern's is read whole, up to this size and this total for a
# zip. A board may start with empty rows, and its size line does not fit a part of it.
_MAX_WHOLE_TEXT_BYTES = 2**22
_MAX_TOTAL_WHOLE_TEXT_BYTES = 2**24
_GZIP_WINDOW_BITS = 16 + zlib.MAX_WBITS  # What tells zlib to expect gzip's header.
_TRIAL_MEMORY_BYTES = 2**24  # The memory budget for reading a member's head as a trial.
_MAX_NAMES_IN_MESSAGE = 10  # How many of a zip's patterns an error lists.
_MAX_QUOTED_NAME_LENGTH = 200  # In characters.

# The start of a file in one of the common formats, which saves reading it as a trial.
_PATTERN_START = re.compile(
    rb"""(?x)
      (?> \s++ | \#.*+ )*+ (?: x \s*+ = \s*+ [0-9]++ \s*+ , \s*+ y \s*+ = | \[M[12]\] )
    | \s*+ \# (?i: life \s*+ 1\.0 | mcell )
    | (?> \s*+ !.*+ )++ \s*+ [.O*]++ \s*? (?: \n | \Z )
    | (?> \s*+ (?: \#[CDNO] .*+ | \#\Z ) ){100,}+ \s*+ \Z  # A head that is all comments.
    """
)
# An RLE's header and the start of its data, below any words.
_HEADER_AND_DATA = re.compile(rb"(?m)^x ?= ?[0-9]++, ?y ?=.*+\n[0-9bo.A-Xp-y\s]*+[$!]")


class SeveralPatternsError(InputError):
    """A zip holds several patterns, and none was chosen."""

    member_names: tuple[str, ...] = ()  # Relative to the zip, or to the chosen folder in it.


class ZipOfRulesError(InputError):
    """A zip that was given as a pattern holds only rule files."""


class Unpacked(NamedTuple):
    """The bytes of a pattern file, once it is out of any gzip and zip files."""

    data: bytes
    display_name: str  # For a member, such as "pack.zip/a.rle".
    resolvers: tuple[RuleResolver, ...] = ()  # One for each zip that it was in, innermost first.


class _Content(enum.Enum):
    """What a member of a zip holds."""

    PATTERN = enum.auto()
    PATTERN_IN_PROSE = enum.auto()  # Such as a forum post, or a README with an example.
    PICTURE = enum.auto()  # It may be a board, but beside patterns it is an illustration.
    ZIP = enum.auto()
    OTHER = enum.auto()


def unpack(
    data: bytes,
    display_name: str,
    warn: WarningSink,
    member: str = "",
    max_bytes: int | None = None,
) -> Unpacked:
    """Take a pattern file out of any gzip and zip files. Other data is returned as it is.

    `member` chooses a member of a zip, or a folder in it. With neither, it must have one pattern.
    `max_bytes` is a lower limit than the usual on the size of what is unpacked.
    """
    resolvers: tuple[RuleResolver, ...] = ()
    for depth in range(_MAX_NESTING_DEPTH):
        if data.startswith(GZIP_MAGIC):
            data = _unpack_gzip(data, display_name, max_bytes)
        elif data.startswith(ZIP_MAGIC):
            archive = ZipArchive(io.BytesIO(data), display_name)
            if not _split_member(archive, member):
                member = _only_pattern(archive, member, depth, warn, max_bytes)
            name, member = _split_member(archive, member) or (member, "")
            data = _read_whole_member(archive, name, max_bytes)
            display_name = f"{display_name}/{name}"
            resolvers = zip_resolver(archive, name), *resolvers
    if data.startswith((GZIP_MAGIC, *ZIP_MAGIC)):
        raise _too_deep_error(display_name)
    if member:
        raise InputError(f"cannot read {display_name}/{member}: {display_name} is not a zip file")
    return Unpacked(data, display_name, resolvers)


def patterns_in_zip(path: Path) -> list[str]:
    """Return the names of the patterns in the zip file at `path`."""
    with path.open("rb") as stream:
        return list(_find_patterns(ZipArchive(stream, str(path)), "", depth=0))


def _too_deep_error(display_name: str) -> InputError:
    return InputError(
        f"{display_name} is over the limit of {_MAX_NESTING_DEPTH} zip or gzip files inside one "
        "another; unpack it first"
    )


def _unpack_gzip(data: bytes, display_name: str, max_bytes: int | None) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            start = stream.read(_MAX_SINGLE_PASS_BYTES)
            size = len(start)
            _require_within_limit(size, display_name, max_bytes)
            if size < _MAX_SINGLE_PASS_BYTES:
                return start
            while chunk := stream.read(_CHUNK_BYTES):
                size += len(chunk)
                _require_within_limit(size, display_name, max_bytes)
            stream.seek(0)
            return stream.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{display_name} is a damaged gzip file ({error}); fetch it again"
        ) from error


def _split_member(archive: ZipArchive, member: str) -> tuple[str, str] | None:
    """Split a name into a member of this zip and the rest, which leads into that member.

    Return None if it starts with no member's name.
    """
    parts = member.split("/")
    for count in range(len(parts), 0, -1):
        name = "/".join(parts[:count])
        if name in archive:
            return name, "/".join(parts[count:])
    return None


def _read_whole_member(archive: ZipArchive, name: str, max_bytes: int | None) -> bytes:
    _require_within_limit(archive.size(name), f"{archive.display_name}/{name}", max_bytes)
    return archive.read(name, MAX_FILE_BYTES + 1)


def _require_within_limit(size: int, display_name: str, max_bytes: int | None) -> None:
    """Refuse a file that unpacks to more than `max_bytes`, or by default the usual limit."""
    if size > (max_bytes or MAX_FILE_BYTES):
        raise too_large_error(display_name, max_bytes)


def _only_pattern(
    archive: ZipArchive, folder: str, depth: int, warn: WarningSink, max_bytes: int | None
) -> str:
    """Return the name of the one pattern in and below a folder of the zip, or raise an error."""
    zip_name = archive.display_name
    found = _find_patterns(archive, folder, depth, max_bytes)
    # A README that has an example does not stop a zip's one pattern file from opening.
    names = [name for name in found if found[name] is _Content.PATTERN] or list(found)
    if len(names) == 1:
        notice = f"{zip_name} is a zip file; its pattern {_quote_name(names[0])} was read"
        if len(found) > 1:
            notice += f", and {_listing_command(zip_name)} lists {len(found) - 1:,} more"
        warn(notice)
        return names[0]
    if names:
        prefix = f"{folder}/" if folder else ""
        relative_names = [name.removeprefix(prefix) for name in found]
        raise _several_patterns_error(zip_name, prefix, relative_names)
    if folder:
        raise InputError(
            f"{zip_name} has no pattern called {_quote_name(folder)}; "
            f"{_listing_command(zip_name)} lists its patterns"
        )
    if rule_names_in_zip(archive):
        raise ZipOfRulesError(
            f"{zip_name} is a zip file with rules in it, but no pattern; "
            f"`glife rules add {as_argument(zip_name)}` lets every pattern use them"
        )
    raise InputError(f"{zip_name} is a zip file with no pattern file in it")


def _several_patterns_error(zip_name: str, prefix: str, names: list[str]) -> SeveralPatternsError:
    """Return the error that lists a zip's patterns. `prefix` is their folder and a /, or ""."""
    shown = [f"  {zip_name}/{prefix}{name}" for name in names[:_MAX_NAMES_IN_MESSAGE]]
    if len(names) > len(shown):
        shown.append(f"  and {len(names) - len(shown):,} more: see {_listing_command(zip_name)}")
    heading = f"{zip_name} is a zip file with {len(names):,} patterns to choose from:"
    error = SeveralPatternsError("\n".join([heading, *shown]))
    error.member_names = tuple(names)
    return error


def _listing_command(zip_name: str) -> str:
    """Return the command that lists a zip's patterns, in backticks, for a message."""
    return f"`glife patterns {as_argument(zip_name)}`"


def _quote_name(name: str) -> str:
    return quote(name, _MAX_QUOTED_NAME_LENGTH)


def _find_patterns(
    archive: ZipArchive, folder: str, depth: int, max_bytes: int | None = None
) -> dict[str, _Content]:
    """Return the content of each pattern in and below a folder of the zip, by its name.

    `depth` is how many zip or gzip files the zip itself is inside. `max_bytes` is as for `unpack`.
    """
    prefix = f"{folder}/" if folder else ""
    scanner = _ZipScanner(archive.display_name, max_bytes)
    names = [name for name in archive.names if name.startswith(prefix)]
    contents = dict(scanner.iter_contents(archive, names, depth + 1))
    for wanted in ((_Content.PATTERN, _Content.PATTERN_IN_PROSE), (_Content.PICTURE,)):
        if found := {name: content for name, content in contents.items() if content in wanted}:
            return found
    if scanner.first_error:
        raise scanner.first_error
    return {}


class _ZipScanner:
    """A classifier of the members of a zip and of the zips inside it, which share its limits."""

    def __init__(self, display_name: str, max_bytes: int | None) -> None:
        self._display_name = display_name
        self._max_bytes = max_bytes
        self._member_count = 0
        self._inner_zip_bytes = 0
        self._whole_text_bytes = 0
        self.first_error: InputError | None = None  # Of the members that could not be unpacked.

    def iter_contents(
        self, archive: ZipArchive, names: list[str], depth: int
    ) -> Iterator[tuple[str, _Content]]:
        """Yield the name and content of these members, which are inside `depth` archives."""
        self._member_count += len(names)
        if self._member_count > MAX_MEMBERS:
            raise InputError(
                f"{self._display_name} is over the limit of {MAX_MEMBERS:,} files in a zip"
            )
        for name in names:
            content = _Content.OTHER
            with self._skip_errors():
                content = self._classify_member(archive, name)
            if content is _Content.ZIP:
                yield from self._iter_inner_contents(archive, name, depth)
            else:
                yield name, content

    def _classify_member(self, archive: ZipArchive, name: str) -> _Content:
        """Return what a member holds, from its head, or from all of it if that leaves a doubt."""
        head = archive.read(name, _HEAD_BYTES)
        content = _classify(head, _HEAD_BYTES)
        is_cut_text = len(head) == _HEAD_BYTES and b"\0" not in head
        is_cut = is_cut_text or head.startswith(GZIP_MAGIC)
        has_budget = self._whole_text_bytes < _MAX_TOTAL_WHOLE_TEXT_BYTES
        if content is not _Content.OTHER or not is_cut or not has_budget:
            return content
        whole = _gunzip_head(archive.read(name, _MAX_WHOLE_TEXT_BYTES), _MAX_WHOLE_TEXT_BYTES)
        self._whole_text_bytes += len(whole)
        return _classify(whole, _MAX_WHOLE_TEXT_BYTES)

    def _iter_inner_contents(
        self, archive: ZipArchive, name: str, depth: int
    ) -> Iterator[tuple[str, _Content]]:
        """Yield the name and content of each member of the zip that is the member `name`."""
        if depth >= _MAX_NESTING_DEPTH:
            too_deep = _too_deep_error(f"{archive.display_name}/{name}")
            self.first_error = self.first_error or too_deep
            return
        self._inner_zip_bytes += archive.size(name)
        _require_within_limit(self._inner_zip_bytes, self._display_name, self._max_bytes)
        inner = None
        with self._skip_errors():
            data = _read_whole_member(archive, name, self._max_bytes)
            inner = ZipArchive(io.BytesIO(data), f"{archive.display_name}/{name}")
        if inner:
            for inner_name, content in self.iter_contents(inner, inner.names, depth + 1):
                yield f"{name}/{inner_name}", content

    @contextlib.contextmanager
    def _skip_errors(self) -> Iterator[None]:
        """End the block at an InputError, which is kept in case the zip has no other pattern."""
        try:
            yield
        except InputError as error:
            self.first_error = self.first_error or error


def _gunzip_head(head: bytes, max_bytes: int) -> bytes:
    """Return up to `max_bytes` of what the start of a gzip file holds, or other data as it is."""
    for _ in range(_MAX_NESTING_DEPTH):
        if head.startswith(GZIP_MAGIC):
            with contextlib.suppress(zlib.error):
                head = zlib.decompressobj(_GZIP_WINDOW_BITS).decompress(head, max_bytes)
    return head


def _classify(start: bytes, max_bytes: int) -> _Content:
    """Return what a member holds, from `start`, which is its first `max_bytes` or all of it."""
    if start.startswith(ZIP_MAGIC):
        return _Content.ZIP
    head = _gunzip_head(start, max_bytes).removeprefix(codecs.BOM_UTF8)
    is_whole = max(len(start), len(head) + len(codecs.BOM_UTF8)) < max_bytes
    if head.startswith(npy.MAGIC) or _PATTERN_START.match(head):
        return _Content.PATTERN
    if picture.MAGIC.match(head):
        return _Content.PICTURE
    if not is_whole:
        head = head[: head.rfind(b"\n") + 1] or head
    return _classify_by_reading(head)


def _classify_by_reading(head: bytes) -> _Content:
    """Return what a text holds, by trying to read a pattern from it."""
    notes = WarningRecorder(lambda _: None)
    options = ReadOptions(memory=_TRIAL_MEMORY_BYTES, warn=notes, force=True, resolvers=())
    try:
        pattern = read_text(to_text(head, "", notes), options)
    except (MissingRuleError, CapacityError):
        return _Content.PATTERN_IN_PROSE if notes.messages else _Content.PATTERN
    except RuleFileError:
        return _Content.OTHER
    except InputError:  # An RLE that is refused is still listed, so that opening it can say why.
        return _Content.PATTERN_IN_PROSE if _HEADER_AND_DATA.search(head) else _Content.OTHER
    if not pattern.bounds:
        return _Content.OTHER
    # One row of digits is more likely to be a number, such as a version, than a board.
    is_certain = not notes.messages and pattern.bounds.height > 1
    return _Content.PATTERN if is_certain else _Content.PATTERN_IN_PROSE
