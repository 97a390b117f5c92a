"""Naming objects: by the Life Lexicon, by a file in the gallery, or as LifeWiki does.

The *gallery* is the library of pattern files that ship with glife or that the user has added. A
*species* is one kind of object, such as the glider, in all its phases and orientations.
"""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from pathlib import Path

from glife.analysis.objects.species import Species, hash_shape
from glife.core import LIFE, Rule
from glife.formats import ReadOptions, read_file
from glife.sources.gallery import (
    GalleryEntry,
    iter_user_entries,
    lexicon_name,
    lifewiki_name,
    shipped_entries,
)
from glife.system import GlifeError
from glife.system.tasks import OnProgress, Progress

# The limits on a gallery file that may name an object: its size on disk, its population, and the
# memory that its cells take once they are parsed.
_MAX_FILE_BYTES = 2**16
_MAX_FILE_CELLS = 2**16
_MAX_PARSED_PATTERN_BYTES = 2**24


def find_names(
    all_species: Iterable[Species], rule: Rule, on_progress: OnProgress
) -> dict[Species, str | None]:
    """Return the name of each species under this rule, or None where there is none."""
    is_life = rule == LIFE
    names = {species: lexicon_name(species.apgcode) if is_life else None for species in all_species}
    unnamed = [species for species, name in names.items() if not name]
    if not unnamed:
        return names
    species_by_hash = {
        shape_hash: species for species in unnamed for shape_hash in species.shape_hashes
    }
    for entry in _iter_candidate_entries({species.period for species in unnamed}):
        on_progress(Progress("Naming", 0, 1))
        contents = _read_rule_and_shape_hash(entry.path)
        if contents is None:
            continue
        entry_rule, shape_hash = contents
        if entry_rule == rule and shape_hash in species_by_hash:
            species = species_by_hash[shape_hash]
            names[species] = names[species] or entry.title
    if is_life:
        for species in unnamed:
            names[species] = names[species] or lifewiki_name(species.apgcode)
    return names


def _iter_candidate_entries(periods: set[int]) -> Iterator[GalleryEntry]:
    """Yield the shipped gallery entries that have one of these periods, then all the user's."""
    yield from (entry for entry in shipped_entries() if entry.period in periods)
    yield from iter_user_entries()


def _read_rule_and_shape_hash(path: Path) -> tuple[Rule, bytes] | None:
    """Return a pattern file's rule, and a hash of its cells that ignores their position.

    Return None if the file is broken, empty or too large. No error is reported here, since the user
    is told of it on opening the file.
    """
    with contextlib.suppress(GlifeError, OSError):
        status = path.stat()
        if status.st_size <= _MAX_FILE_BYTES:
            return _read_cached(path, status.st_mtime_ns, status.st_size)
    return None


@functools.cache
def _read_cached(path: Path, modified_ns: int, size_bytes: int) -> tuple[Rule, bytes] | None:
    """Return a file's rule and hash. Its mtime and size are passed only to key the cache."""
    with contextlib.suppress(GlifeError):
        options = ReadOptions(memory=_MAX_PARSED_PATTERN_BYTES, warn=lambda _: None)
        pattern = read_file(path, options).pattern
        if 0 < pattern.population <= _MAX_FILE_CELLS:
            return pattern.rule, hash_shape(*pattern.cells.blocks().cells())
    return None
