"""Turning a SOURCE, as a user types it, into a pattern."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from glife import formats
from glife.core import (
    LIFE,
    Footprint,
    Label,
    RoomCheck,
    Rule,
    Snapshot,
    Topology,
    centred,
    family_of,
    parse_rule,
)
from glife.core.placement import Edges, arranged
from glife.core.rect import as_rect, as_size
from glife.core.rule import board_of
from glife.core.soup import fresh_seed, random_cells, soup_footprint
from glife.formats import Reading, apgcode
from glife.sources.gallery import apgcode_named, composed_name, find_pattern, lexicon_name
from glife.system import InputError, Notes, Tell, notice, quoted, refuse_loss, same_file, user_path

_STANDARD_INPUT = 0  # Its file descriptor.


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    """How to load a source: the options of `glife.load`, and the engine that will run it."""

    rule: Rule | str | None = None
    edges: Edges | None = None
    size: Sequence[int] | str | None = None
    density: float = 0.5
    seed: int | None = None
    threshold: float | None = None
    invert: bool = False
    scale: bool = False
    engine: str | None = None  # Cells that it could never hold are refused before they are made.
    memory: int | None = None  # The budget for cells in bytes, or None for the default.
    force: bool = False


def read_source(source: str | os.PathLike[str], options: LoadOptions, room: RoomCheck) -> Reading:
    """Read a file, "-", a gallery name, an apgcode or a soup, and apply the overrides.

    `room` is asked before the cells take any memory.
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a source is a file, a gallery name or a soup, not {source!r}")
    rule = options.rule
    read_options = formats.ReadOptions(
        rule=rule if rule is None or isinstance(rule, Rule) else str(rule),
        size=None if options.size is None else as_size(options.size),
        threshold=options.threshold,
        invert=options.invert,
        scale=options.scale,
        memory=options.memory,
        room=_within_board(room, rule, options.size),
        force=options.force,
    )
    name = os.fspath(source)
    if sides := soup_size(name):
        read_options.room(soup_footprint(*sides))
        chosen = read_options.rule
        if isinstance(chosen, str):
            chosen = parse_rule(chosen).rule
        reading = random_soup(*sides, options.density, options.seed, options.memory, chosen or LIFE)
    elif name == "-":
        reading = _read_standard_input(read_options)
    elif file := _file_named(name, searching := Notes()):
        pattern, notes = formats.read_file(file, read_options)
        reading = Reading(pattern, searching.kept + notes)
    elif code := apgcode_named(name):
        pattern, notes = formats.read_pattern(code, "the apgcode", read_options)
        label = Label(lexicon_name(code) or composed_name(code) or "", comments=(code,))
        reading = Reading(replace(pattern, label=label), notes)
    else:
        reading = formats.read_pattern(name, "the apgcode", read_options)
    return with_overrides(reading, options)


def with_overrides(reading: Reading, options: LoadOptions) -> Reading:
    """Apply the options' rule, edges and size, adding a note of any cells moved or dropped."""
    notes = Notes()
    pattern = arranged(
        reading.pattern, options.rule, options.edges, options.size, notes, force=options.force
    )
    return Reading(pattern, reading.notes + notes.kept)


def spare_the_source(source: object, outputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse to write over the file that loading `source` reads."""
    existing = [path for path in outputs if user_path(path).exists()]
    if not existing or not isinstance(source, str | os.PathLike):
        return  # Finding a gallery name's file may take a walk through the user's folders.
    name = os.fspath(source)
    read = None if soup_size(name) else _STANDARD_INPUT if name == "-" else _file_named(name)
    for path in existing:
        if read is not None and same_file(path, read):
            refuse_loss(
                f"{os.fspath(path)} is the file that is being read, and would be destroyed",
                "choose another name",
            )


def _within_board(
    room: RoomCheck, rule: Rule | str | None, size: Sequence[int] | str | None
) -> RoomCheck:
    """What falls off the board that these ask for will need no room."""
    board = board_of(rule).rect if isinstance(rule, str) else Topology().rect
    most = soup_footprint(*(board[2:] if size is None else as_size(size)))

    def check(footprint: Footprint) -> None:
        tiles, cells, what = footprint
        room(Footprint(min(tiles, most.tiles), min(cells, most.cells), what))

    return check


def random_soup(
    width: int,
    height: int,
    density: float = 0.5,
    seed: int | None = None,
    memory: int | None = None,
    rule: Rule = LIFE,
) -> Reading:
    """Its one note is the seed, if that is a fresh one."""
    rect, notes = as_rect(centred(*as_size((width, height), "a soup's size"))), Notes()
    chosen = fresh_seed() if seed is None else seed
    cells = random_cells(rect, density, chosen, rule, memory)
    if seed is None:
        notes(f"this soup's seed is {chosen}")
    recipe = f"soup:{width}x{height} --density {density} --seed {chosen}"
    recipe += f" --rule {rule}" * (family_of(rule).sown > 1)
    label = Label(f"Soup {chosen}", comments=(recipe,))
    return Reading(Snapshot(cells, rule, extent=rect, label=label), notes.kept)


def soup_size(source: str) -> tuple[int, int] | None:
    """The width and height, if `source` asks for a soup."""
    if not source.lower().startswith("soup:") or os.path.lexists(source):
        return None
    return as_size(source[len("soup:") :], "a soup's size")


def _file_named(name: str, tell: Tell = notice) -> Path | None:
    """The user's, or else the gallery's. None for an apgcode, or an object that has no file."""
    if os.path.lexists(path := user_path(name)) and not path.is_dir():
        return path
    if apgcode.START.match(name.encode(errors="replace")):
        return None
    if re.match(r"(?i)\s*https?://", name):
        raise InputError(
            f"glife fetches nothing, and {quoted(name)} is not the address of an object on "
            "Catagolue; download the file, or copy the pattern and use File > Open Clipboard"
        )
    try:
        return find_pattern(name, tell).path
    except InputError:
        if apgcode_named(name):
            return None
        raise


def _read_standard_input(options: formats.ReadOptions) -> Reading:
    if sys.stdin is None or sys.stdin.closed:
        raise InputError("standard input is closed; name a file in place of -")
    if not hasattr(sys.stdin, "buffer"):  # As in IDLE and Jupyter.
        return formats.read_pattern(sys.stdin.read(), "standard input", options)
    return formats.read_stream(sys.stdin.buffer, "standard input", options)
