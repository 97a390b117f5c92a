"""What objects are called: by the Life Lexicon, by a file in the gallery, or after their parts."""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from pathlib import Path

from glife.analysis.objects.species import Species, look_of
from glife.analysis.stepping import Tick
from glife.core import LIFE, Rule
from glife.formats import ReadOptions, read_file
from glife.sources.gallery import (
    GalleryEntry,
    composed_name,
    lexicon_name,
    shipped_entries,
    users_entries,
)
from glife.system import GlifeError

_LARGEST_FILE, _MOST_CELLS, _MEMORY = 2**16, 2**16, 2**24


def names_of(species: Iterable[Species], rule: Rule, tick: Tick) -> dict[Species, str | None]:
    names = {one: lexicon_name(one.apgcode) if rule == LIFE else None for one in species}
    nameless = [one for one, name in names.items() if not name]
    looks = {look: one for one in nameless for look in one.looks}
    for entry in _entries({one.period for one in nameless}) if nameless else ():
        tick()
        its_rule, look = _contents(entry.path) or (None, b"")
        if its_rule == rule and look in looks:
            names[looks[look]] = names[looks[look]] or entry.title
    if rule == LIFE:
        names |= {one: composed_name(one.apgcode) for one in nameless if not names[one]}
    return names


def _entries(periods: set[int]) -> Iterator[GalleryEntry]:
    yield from (entry for entry in shipped_entries() if entry.period in periods)
    yield from users_entries()


def _contents(path: Path) -> tuple[Rule, bytes] | None:
    """None for a file that is broken or large. Opening it would say more."""
    with contextlib.suppress(GlifeError, OSError):
        if (status := path.stat()).st_size <= _LARGEST_FILE:
            return _read(path, status.st_mtime_ns, status.st_size)
    return None


@functools.cache
def _read(path: Path, *version: int) -> tuple[Rule, bytes] | None:
    with contextlib.suppress(GlifeError):
        pattern = read_file(path, ReadOptions(memory=_MEMORY, tell=lambda _: None)).pattern
        if 0 < pattern.population <= _MOST_CELLS:
            return pattern.rule, look_of(*pattern.cells.blocks().cells())
    return None
