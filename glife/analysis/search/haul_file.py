"""Reading, writing and locking the JSON file of a search.

The file is a stored format, which docs/formats.md describes. It has what `glife search --json`
prints, and also the seeds that were searched, so that a later search can add to it.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, NamedTuple, TextIO

import msgspec

from glife.analysis.objects import require_countable
from glife.analysis.objects.species import ObjectKind
from glife.analysis.search.haul import (
    MAX_SAMPLE_SEEDS,
    Haul,
    HaulObject,
    describe_soups,
    haul_totals,
)
from glife.analysis.search.seeds import SeedSet, range_between, split_seed
from glife.core import Rule, parse_rule
from glife.core.catagolue_soups import MAX_SEED_LENGTH, as_symmetry, require_seed
from glife.core.limits import MAX_FILE_BYTES, format_bytes
from glife.sources.search_files import HAUL_FORMAT, is_haul_file
from glife.system import (
    InputError,
    atomic_write,
    quote,
    refuse_loss,
    require_writable,
    user_path,
)
from glife.system.files import FileName, real_path, write_error
from glife.system.text import decode_text

VERSION = 1  # The version of the file's format.
MAX_SOUPS = 10**15  # The most soups in one search.
MAX_PREFIX_LENGTH = MAX_SEED_LENGTH - len(str(MAX_SOUPS))  # In characters.

_MAX_NUMBER = 2**63 - 1  # The largest number that a file may hold.
_Count = Annotated[int, msgspec.Meta(ge=1, le=_MAX_NUMBER)]
_Seed = Annotated[str, msgspec.Meta(max_length=MAX_SEED_LENGTH)]


class UnfinishedSearch(msgspec.Struct, frozen=True):
    """A search that was stopped early. Its seeds are `prefix` followed by 0 to `soups` - 1."""

    prefix: Annotated[str, msgspec.Meta(max_length=MAX_PREFIX_LENGTH)]
    soups: Annotated[int, msgspec.Meta(ge=1, le=MAX_SOUPS)]


class HaulFile(NamedTuple):
    """All that a search's file holds."""

    haul: Haul
    unfinished: UnfinishedSearch | None = None  # What a search with no seed goes on with.


class _Header(msgspec.Struct):
    """The keys that say what a file is, which every version has."""

    format: Any = None
    version: int = 0


class _StoredObject(msgspec.Struct):
    """One item of the file's "objects"."""

    apgcode: Annotated[str, msgspec.Meta(pattern=r"^x[spq][0-9]+_[0-9a-z]+\Z")]
    name: str | None
    kind: ObjectKind
    period: _Count
    count: _Count
    seeds: Annotated[tuple[_Seed, ...], msgspec.Meta(min_length=1, max_length=MAX_SAMPLE_SEEDS)]


class _StoredHaul(msgspec.Struct):
    """The other keys of a file of this version."""

    rule: str
    symmetry: str
    soups: Annotated[int, msgspec.Meta(ge=0, le=_MAX_NUMBER)]
    seconds: Annotated[float, msgspec.Meta(ge=0)]
    searched: list[tuple[_Seed, _Seed]]  # The first and last seed of each range.
    unsettled: list[_Seed]
    objects: list[_StoredObject]
    unfinished: UnfinishedSearch | None = None


def read_haul(path: FileName) -> Haul:
    """Read the file of a search, which may still be running."""
    return read_haul_file(path).haul


def write_haul(haul: Haul, path: FileName, *, force: bool = False) -> None:
    """Save a haul as the file of a search, which a later search can add to.

    A file that exists is replaced only if the haul has every soup in it, or if `force` is true.
    """
    if not isinstance(haul, Haul):
        raise InputError(f"the first argument is a Haul, not {haul!r:.60}")
    with lock_haul_file(path):
        old = read_file_to_add_to(path, haul.rule, haul.symmetry, force=force).haul
        if not force and (lost := haul.searched.missing_from(old.searched.ranges())):
            refuse_loss(
                f"{os.fspath(path)} has soups that this haul lacks, such as "
                f"{quote(lost[0].seed(0))}, and they would be lost",
                "choose another name, or add the two hauls",
            )
        write_haul_file(HaulFile(haul), path)


def read_haul_file(path: FileName) -> HaulFile:
    """Read all of a search's file, or raise InputError if it is none, is damaged or is too new."""
    text = _read_text(path)
    name = os.fspath(path)
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.format == HAUL_FORMAT and header.version == VERSION:
            stored = msgspec.json.decode(text, type=_StoredHaul)
            return HaulFile(_check_and_convert(stored), stored.unfinished)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise InputError(f"{name} is the file of a search, but is damaged: {error}") from error
    if header.format != HAUL_FORMAT:
        raise InputError(
            f'{name} lacks "format": "{HAUL_FORMAT}"; glife reads the file that `glife search -o` '
            "writes, but not what --json prints"
        )
    if header.version > VERSION:
        raise InputError(
            f"{name} is of version {header.version}, and this release reads up to version "
            f"{VERSION}; upgrade glife"
        )
    raise InputError(f"{name} is the file of a search, but is damaged: it has no valid version")


def read_file_to_add_to(path: FileName, rule: Rule, symmetry: str, *, force: bool) -> HaulFile:
    """Return what a search of this rule and symmetry starts from, if it is saved to `path`.

    That is an empty haul if the file is missing or empty. A file that cannot be added to raises a
    LossError, unless `force` lets it be replaced.
    """
    require_writable(path)
    empty = HaulFile(Haul(rule, symmetry))
    file = user_path(path)
    if not file.exists() or not file.stat().st_size:
        return empty
    try:
        stored = read_haul_file(path)
    except InputError as error:
        problem = str(error)
    else:
        if (stored.haul.rule, stored.haul.symmetry) == (rule, symmetry):
            return stored
        problem = (
            f"{os.fspath(path)} holds {describe_soups(stored.haul, stored.haul.soups)}, and "
            f"{describe_soups(empty.haul)} cannot be added to those"
        )
    if not force:
        refuse_loss(f"{problem}. Replacing it would lose what it holds", "choose another name")
    return empty


def write_haul_file(contents: HaulFile, path: FileName) -> None:
    """Write a search's file atomically. The caller must hold its lock."""
    haul = contents.haul
    head = {
        "format": HAUL_FORMAT,
        "version": VERSION,
        **haul_totals(haul),
        "unfinished": msgspec.to_builtins(contents.unfinished),
    }
    searched = ([seeds.seed(0), seeds.seed(seeds.size - 1)] for seeds in haul.searched.ranges())
    with atomic_write(path) as temporary, temporary.open("w", encoding="ascii") as stream:
        stream.write(json.dumps(head).removesuffix("}"))
        _write_list(stream, "searched", searched)
        _write_list(stream, "unsettled", haul.unsettled)
        _write_list(stream, "objects", map(vars, haul.objects))
        stream.write("}\n")


@contextlib.contextmanager
def lock_haul_file(path: FileName) -> Iterator[None]:
    """Keep other searches from a file during the block, or raise InputError if one has it.

    The lock is the operating system's, so it ends with the process, however that ends.
    """
    import filelock  # It is slow to import, and only a search that is saved needs it.

    require_writable(path)
    file = real_path(path)
    # The file itself is replaced at each save, and its name may be too long to add to.
    digest = hashlib.blake2b(os.fsencode(file.name.casefold()), digest_size=8).hexdigest()
    lock_file = file.with_name(f".glife-{digest}.lock")
    lock = filelock.FileLock(lock_file, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"another search is adding to {os.fspath(path)}; wait for it to end, or choose "
            "another name"
        ) from None
    except OSError as error:
        raise write_error(path, error) from error
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            lock_file.unlink()
        lock.release()


def _read_text(path: FileName) -> str:
    """Return the text of a file that starts as a search's file does, or raise InputError."""
    file = user_path(path)
    name = os.fspath(path)
    if is_haul_file(file):
        try:
            if file.stat().st_size > MAX_FILE_BYTES:
                raise InputError(f"{name} is over the limit of {format_bytes(MAX_FILE_BYTES)}")
            return decode_text(file.read_bytes())
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror or error}") from error
    if not os.path.exists(file):  # noqa: PTH110 - takes any name without raising
        raise InputError(f"cannot read {name}: there is no such file")
    if not os.access(file, os.R_OK):
        raise InputError(f"cannot read {name}: permission denied")
    raise InputError(f"{name} is not the file of a search")


def _check_and_convert(stored: _StoredHaul) -> Haul:
    """Return the haul that a file holds, or raise InputError if its parts disagree."""
    rule, topology = parse_rule(stored.rule, resolvers=())
    require_countable(rule)
    if topology.bounded:
        raise InputError(f"the rule {quote(stored.rule)} names a bounded grid")
    searched = SeedSet(range_between(first, last) for first, last in stored.searched)
    if searched.size != stored.soups:
        raise InputError(f"it has {stored.soups:,} soups, but {searched.size:,} seeds")
    for first, _ in stored.searched:
        require_seed(first)
    if stored.unfinished:
        require_seed(stored.unfinished.prefix)
    for seeds in stored.unsettled, *(found.seeds for found in stored.objects):
        if (stray := next((seed for seed in seeds if seed not in searched), None)) is not None:
            raise InputError(f"the seed {quote(stray)} is not among those that were searched")
    if len({found.apgcode for found in stored.objects}) < len(stored.objects):
        raise InputError("it lists an object twice")
    objects = tuple(map(_as_haul_object, stored.objects))
    unsettled = SeedSet(range_between(seed, seed) for seed in stored.unsettled)
    return Haul(rule, as_symmetry(stored.symmetry), objects, searched, unsettled, stored.seconds)


def _as_haul_object(found: _StoredObject) -> HaulObject:
    seeds = tuple(sorted(found.seeds, key=split_seed))
    return HaulObject(found.apgcode, found.name, found.kind, found.period, found.count, seeds)


def _write_list(stream: TextIO, key: str, items: Iterable[Any]) -> None:
    """Write one more key of a JSON object, whose value is a list with an item on each line.

    The items are written one by one, since an explosive rule leaves millions of unsettled seeds.
    """
    stream.write(f',\n"{key}": [')
    for index, item in enumerate(items):
        stream.write(f"{',' if index else ''}\n  {json.dumps(item)}")
    stream.write("]")
