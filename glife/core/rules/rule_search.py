"""The places in which glife looks for a Golly rule file, and the resolver for each.

A *resolver* is a function that takes a rule's *stem*, which is its file's name without the
extension, and returns that file or None. A *collection* is a folder with its subfolders, a zip, or
a single rule file. The *user's rules* are the folders that the environment variable GLIFE_RULES
lists, and then the collections that were added with `glife rules add`.

Where no file has exactly the stem, one that differs in letter case will do, since it does for Golly
on Windows and macOS, where most packs are made.
"""

import contextlib
import functools
import itertools
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath

from glife.core.rules.added_rules import add_path, added_paths
from glife.core.rules.rule_file import (
    MAX_RULE_FILE_BYTES,
    RULE_EXTENSIONS,
    RuleFileText,
    RuleResolver,
    declared_name,
    defines_rule,
    file_stem,
)
from glife.system import InputError, user_path
from glife.system.files import FileName
from glife.system.zips import ZipArchive, is_zip_file, split_member_path

_MAX_FOLDERS_ABOVE = 5  # How many folders above a pattern's own are searched.
_MAX_COLLECTION_ENTRIES = 2**16  # The most files and folders that are seen in one collection.
_HEAD_BYTES = 2**14  # How much of a file is read in order to find its @RULE line.
# The name of a folder of rules, such as "Rules", "my-rules" or "RuleTables".
_RULES_FOLDER_NAME = re.compile(r"(?i).*rules|rule|(.*rule[-_ ]?)?(table|tree)s|.*rule[-_ ]?files")

# The files of a collection, as a function that reads each, by the stem of its rule.
_RuleIndex = dict[str, Callable[[], RuleFileText]]


def folder_resolver(folder: Path) -> RuleResolver:
    """Return a resolver that reads the rule files in one folder, but not in its subfolders."""

    def resolve(stem: str) -> RuleFileText | None:
        for extension in RULE_EXTENSIONS:
            path = folder / (stem + extension)
            if os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, this never raises.
                return read_rule_text(path)
        return _look_up(_index_entries(_list_folder(folder)), stem)

    return resolve


def nearby_resolver(folder: Path) -> RuleResolver:
    """Return a resolver for a pattern in `folder`.

    It tries that folder and then each one above it. After each of those, it tries any subfolder
    that is named as a folder of rules is.
    """

    def iter_resolvers() -> Iterator[RuleResolver]:
        absolute = Path(os.path.realpath(folder))
        for searched in (folder, *absolute.parents[:_MAX_FOLDERS_ABOVE]):
            yield folder_resolver(searched)
            for entry in _list_folder(searched):
                if _RULES_FOLDER_NAME.fullmatch(entry.name) and os.path.isdir(entry):  # noqa: PTH112
                    yield _collection_resolver(Path(entry))

    def resolve_further_away(stem: str) -> RuleFileText | None:
        return _as_distant(first_found(iter_resolvers(), stem))

    return functools.partial(first_found, [folder_resolver(folder), resolve_further_away])


def zip_resolver(archive: ZipArchive, pattern_name: str) -> RuleResolver:
    """Return a resolver for the pattern that is the member `pattern_name` of a zip.

    Of several files for one rule, it takes the nearest to the pattern.
    """
    pattern_folders = PurePosixPath(pattern_name).parents

    def distance(name: str) -> tuple[bool, int, int]:
        """Return a sort key that orders members as `nearby_resolver` orders folders."""
        path = PurePosixPath(name)
        folders = path.parent.parts
        shared = next(len(folder.parts) for folder in path.parents if folder in pattern_folders)
        is_nearby = shared == len(folders) or _RULES_FOLDER_NAME.fullmatch(folders[shared])
        return not is_nearby, -shared, len(folders)

    return lambda stem: _find_in_zip(archive, sorted(archive.names, key=distance), stem)


def resolve_in_working_folder(stem: str) -> RuleFileText | None:
    """Return the rule file with this stem from the working folder, or None."""
    return _as_distant(folder_resolver(Path())(stem))


def resolve_in_listed_folders(stem: str) -> RuleFileText | None:
    """Return the rule file with this stem from a folder that GLIFE_RULES lists, or None."""
    return first_found(map(folder_resolver, listed_folders()), stem)


def resolve_in_added_rules(stem: str) -> RuleFileText | None:
    """Return the rule file with this stem from a collection that the user has added, or None."""
    return _as_distant(first_found(map(_collection_resolver, added_paths()), stem))


# The resolvers for a rule that comes with no pattern file, such as a soup's, in the order tried.
DEFAULT_RESOLVERS = resolve_in_working_folder, resolve_in_listed_folders, resolve_in_added_rules


def resolvers_for_folder(folder: Path) -> tuple[RuleResolver, ...]:
    """Return the resolvers for a pattern file in `folder`, in the order tried.

    The working folder comes last, so that it changes nothing for a file whose rule is to be found.
    """
    return (
        nearby_resolver(folder),
        resolve_in_listed_folders,
        resolve_in_added_rules,
        resolve_in_working_folder,
    )


def listed_folders() -> list[Path]:
    """Return the folders that the environment variable GLIFE_RULES lists."""
    names = os.environ.get("GLIFE_RULES", "").split(os.pathsep)
    return [user_path(name) for name in names if name.strip()]


def add_rules(path: FileName) -> int:
    """Add a collection to the user's rules from now on, and return how many rules it has."""
    collection = user_path(path)
    if not os.path.exists(collection):  # noqa: PTH110 - never raises
        raise InputError(f"cannot read {collection}: no such file or folder; check the name")
    count = len(rule_names_in(collection))
    if not count:
        raise InputError(
            f"{collection} holds no rule file; give a .rule file, or a folder or a zip of them"
        )
    add_path(collection)
    return count


def format_rule_count(count: int) -> str:
    """Return a number of rules in words, such as "1 rule" or "2,048 rules"."""
    return "1 rule" if count == 1 else f"{count:,} rules"


def rule_names_in(collection: Path) -> list[str]:
    """Return the stems of the rules in a collection, in alphabetical order."""
    with _open_index(collection) as index:
        return sorted(index, key=str.casefold)


def rule_names_in_zip(archive: ZipArchive) -> list[str]:
    """Return the stems of the rules in a zip."""
    return list(_index_zip(archive, archive.names))


def read_rule_text(path: Path) -> RuleFileText:
    """Read the rule file at `path`, which may be a member of a zip, as in pack.zip/Ant.rule."""
    file, member = split_member_path(path)
    try:
        with file.open("rb") as stream:
            if not member:
                return RuleFileText(stream.read(MAX_RULE_FILE_BYTES + 1), str(path))
            archive = ZipArchive(stream, str(file))
            if member not in archive:
                raise InputError(f"cannot read {path}: the zip has no such file; check the name")
            return _read_member(archive, member)
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise InputError(f"cannot read {path}: {cause}; check the name") from error


def first_found(resolvers: Iterable[RuleResolver], stem: str) -> RuleFileText | None:
    """Return the first file for this stem that defines a rule, or else any other, or None."""
    first = None
    for file in filter(None, (resolve(stem) for resolve in resolvers)):
        if defines_rule(file):
            return file
        first = first or file
    return first


def _as_distant(file: RuleFileText | None) -> RuleFileText | None:
    return file._replace(is_distant=True) if file else None


def _collection_resolver(collection: Path) -> RuleResolver:
    """Return a resolver that reads the rule files in a collection, if it still exists."""

    def resolve(stem: str) -> RuleFileText | None:
        if file := folder_resolver(collection)(stem):  # The usual case needs no index.
            return file
        with _open_index(collection) as index:
            return _look_up(index, stem)

    return resolve


def _look_up(index: _RuleIndex, stem: str) -> RuleFileText | None:
    """Read the file that has this stem, or else the first that has it in another letter case."""
    alike = (read for other, read in index.items() if other.casefold() == stem.casefold())
    read = index.get(stem) or next(alike, None)
    return read() if read else None


@contextlib.contextmanager
def _open_index(collection: Path) -> Iterator[_RuleIndex]:
    """Yield the index of a collection, whose functions work until the block ends."""
    if is_zip_file(collection):
        with collection.open("rb") as stream:
            archive = ZipArchive(stream, str(collection))
            yield _index_zip(archive, archive.names)
    elif os.path.isfile(collection):  # noqa: PTH113 - never raises
        file = read_rule_text(collection)
        stem = _stem_by_content(file.data[:_HEAD_BYTES]) or _stem_by_extension(collection.name)
        yield {stem: lambda: file} if stem else {}
    else:
        entries = _iter_entries_by_depth(collection)
        yield _index_entries(itertools.islice(entries, _MAX_COLLECTION_ENTRIES))


def _index_entries(entries: Iterable[os.DirEntry[str]]) -> _RuleIndex:
    """Index the rule files among these entries by their names, preferring the first."""
    index: _RuleIndex = {}
    for entry in entries:
        stem = _stem_by_extension(entry.name)
        if stem and os.path.isfile(entry):  # noqa: PTH113 - never raises
            index.setdefault(stem, functools.partial(read_rule_text, Path(entry)))
    return index


def _iter_entries_by_depth(top: Path) -> Iterator[os.DirEntry[str]]:
    """Yield the files and folders below `top`, breadth first, without following links."""
    folders = deque([top])
    while folders:
        for entry in _list_folder(folders.popleft()):
            yield entry
            if entry.is_dir(follow_symlinks=False):
                folders.append(Path(entry))


def _list_folder(folder: Path) -> list[os.DirEntry[str]]:
    """Return a folder's entries that are not hidden, by name, or none if it is unreadable."""
    try:
        with os.scandir(folder) as entries:
            visible = [entry for entry in entries if not entry.name.startswith(".")]
    except OSError:
        return []
    return sorted(visible, key=lambda entry: entry.name)


def _find_in_zip(archive: ZipArchive, names: list[str], stem: str) -> RuleFileText | None:
    """Return the first of these members that is the rule file with this stem, or None."""
    for name in names:  # The usual case needs no index.
        if _stem_by_extension(name) == stem:
            return _read_member(archive, name)
    return _look_up(_index_zip(archive, names), stem)


def _index_zip(archive: ZipArchive, names: list[str]) -> _RuleIndex:
    """Index these members by their names and then by their @RULE lines, preferring the first."""
    stems_and_names = [(_stem_by_extension(name), name) for name in names]
    for name in names:
        with contextlib.suppress(InputError):  # A member that cannot be unpacked is no rule.
            stems_and_names.append((_stem_by_content(archive.read(name, _HEAD_BYTES)), name))
    index: _RuleIndex = {}
    for stem, name in stems_and_names:
        if stem:
            index.setdefault(stem, functools.partial(_read_member, archive, name))
    return index


def _read_member(archive: ZipArchive, name: str) -> RuleFileText:
    data = archive.read(name, MAX_RULE_FILE_BYTES + 1)
    return RuleFileText(data, f"{archive.display_name}/{name}")


def _stem_by_extension(file_name: str) -> str:
    """Return the stem of a file that has a rule file's extension, or else ""."""
    # Notepad and browsers add .txt to the names of text files that they save.
    stem, dot, extension = file_name.rpartition("/")[2].removesuffix(".txt").rpartition(".")
    return stem if dot + extension.lower() in RULE_EXTENSIONS else ""


def _stem_by_content(head: bytes | str) -> str:
    """Return the stem of the rule that a file declares at its start, or else ""."""
    return file_stem(declared_name(head))
