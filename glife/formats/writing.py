"""Writing a pattern in the format that a file's extension names."""

import gzip
import os
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import NamedTuple

from glife.core import LIFE, Rule, Snapshot, parse_rule, recoloured, rule_string
from glife.core.limits import MAX_FILE_BYTES
from glife.core.rule import has_history, source_of
from glife.core.rulefiles import Shelf, folder_shelf, users_rules
from glife.formats.codecs import board, life106, macrocell, npy, picture, plaintext, rle
from glife.system import InputError, notice, quoted, replacing, user_path


class _Format(NamedTuple):
    write: Callable[[Snapshot], Iterator[bytes]]
    is_text: bool = True
    keeps_rule: bool = False
    keeps_states: bool = False


_FORMATS = {
    ".rle": _Format(rle.write, keeps_rule=True, keeps_states=True),
    ".mc": _Format(macrocell.write, keeps_rule=True, keeps_states=True),
    ".cells": _Format(plaintext.write),
    ".lif": _Format(life106.write),
    ".life": _Format(life106.write),
    ".txt": _Format(board.write),
    ".npy": _Format(npy.write, is_text=False, keeps_states=True),
    ".png": _Format(picture.write, is_text=False),
}
WRITE_EXTENSIONS = (*_FORMATS, ".rle.gz", ".mc.gz")


def check_extension(path: str | os.PathLike[str]) -> None:
    """Refuse a name that says no format, before any work is done for it."""
    _extension(path)


def check_format(pattern: Snapshot, path: str | os.PathLike[str]) -> None:
    """Refuse a name whose format cannot hold this pattern."""
    _extension(path)


def save_pattern(
    pattern: Snapshot,
    path: str | os.PathLike[str],
    between_pieces: Callable[[], None] | None = None,
    *,
    force: bool = False,
) -> None:
    """Write the file a piece at a time. A failure harms no file that was there."""
    extension, name = _extension(path), os.fspath(path)
    chosen, grid = _FORMATS[extension], pattern.topology
    if 0 < grid.width * grid.height <= MAX_FILE_BYTES:
        pattern = replace(pattern, extent=grid.rect)  # So that --edges can make the board again.
    findable = _is_findable(pattern.rule, folder_shelf(user_path(path).parent))
    with replacing(path) as temporary, temporary.open("wb") as file:
        packed = name.lower().endswith(".gz")
        # Level 6 takes five times as long over a soup, to save a tenth.
        with gzip.GzipFile("", "wb", 4, file, mtime=0) if packed else nullcontext(file) as stream:
            size = 0
            for piece in _pieces(pattern, extension, findable):
                size += stream.write(piece)
                if between_pieces:
                    between_pieces()
    if not chosen.keeps_rule and (pattern.rule != LIFE or grid.bounded):
        rule = rule_string(pattern.rule, grid)
        lost = "rule or board" if grid.bounded else "rule"
        notice(f"{extension} keeps no {lost}: open {name} with --rule {rule}, or write .rle")
    if chosen.keeps_rule and not findable and not source_of(pattern.rule):
        notice(
            f"{name} will open under another rule while {pattern.rule}.rule hides the built-in one"
        )
    elif not findable and extension == ".mc":
        notice(f"{name} needs {pattern.rule}.rule beside it or in GLIFE_RULES; .rle would carry it")
    if size > MAX_FILE_BYTES:
        notice(f"{name} is over glife's limit of 1 GiB unpacked, so glife cannot open it again")


def pattern_text(pattern: Snapshot, format: str = "rle") -> str:
    """What a file would hold, whose extension is `format`."""
    chosen = _FORMATS.get(extension := "." + str(format).lower().removeprefix("."))
    if not chosen or not chosen.is_text:
        names = ", ".join(name[1:] for name, known in _FORMATS.items() if known.is_text)
        raise InputError(f"{quoted(str(format))} is not a text format; choose from {names}")
    return b"".join(_pieces(pattern, extension, _is_findable(pattern.rule))).decode()


def _pieces(pattern: Snapshot, extension: str, findable: bool) -> Iterator[bytes]:
    chosen, flattened = _FORMATS[extension], False
    if not chosen.keeps_states and pattern.cells.highest > 1:
        marked, flattened = has_history(pattern.rule), True
        alive = [state & 1 if marked else min(state, 1) for state in range(pattern.rule.states)]
        pattern = replace(pattern, cells=recoloured(pattern.cells, alive))
    yield from chosen.write(pattern)
    if extension == ".rle" and not findable and (rule_file := source_of(pattern.rule)):
        yield f"\n{rule_file.rstrip()}\n".encode(errors="replace")
    if flattened:
        lost = "the marks are left out" if marked else "every state but 0 is written as alive"
        notice(f"{extension} keeps only two states, so {lost}; .rle, .mc and .npy keep them all")


def _is_findable(rule: Rule, *shelves: Shelf) -> bool:
    """Whether its name alone would lead a reader to the same rule."""
    with suppress(InputError):
        return parse_rule(str(rule), (*shelves, users_rules)).rule == rule
    return False


def _extension(path: str | os.PathLike[str]) -> str:
    name = os.fspath(user_path(path))
    for extension in _FORMATS:
        if name.lower().removesuffix(".gz").endswith(extension):
            return extension
    raise InputError(
        f"cannot tell which format to write from the name {name}; end it with one of "
        f"{', '.join(_FORMATS)}, and then .gz to compress it"
    )
