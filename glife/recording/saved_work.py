"""The *work* that the editor saves in a pattern's comments: its view, its bookmarks and its shot.

A *shot* is the keyframes and labels of a planned film. The work is a list of records, which
`formats/work_lines.py` writes as comments. Each record is read by itself, so one that is damaged
costs no other.

Other programs keep comments while they move or change the cells. So the `cells` record has the
pattern's corner and a checksum, by which the work follows a pattern that has only been moved.
"""

import contextlib
import math
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec
from msgspec import Meta

from glife.core import Rect, Snapshot
from glife.core.limits import MAX_COORDINATE
from glife.formats.work_lines import Record, format_record, iter_records
from glife.recording.labels import CellLabel
from glife.recording.named_files import (
    is_safe_to_open,
    resolve_name,
    with_names_from,
)
from glife.recording.script import MAX_KEYFRAME_GENERATION, Keyframe, Script
from glife.recording.script_tables import (
    non_default_fields,
    parse_keyframe,
    parse_label,
    parse_top_table,
    require_after,
)
from glife.render import Camera, find_theme
from glife.render.camera import MAX_ZOOM, MIN_ZOOM
from glife.system import InputError, WarningSink, log_warning, quote

_T = TypeVar("_T", Keyframe, CellLabel, Script)

_MAX_WORK_CHARACTERS = 2**23  # More than this is kept in the file, but is not read.
# The same for the records of each kind, since more would make every frame of the editor slow.
_MAX_RECORDS = {"keyframe": 10_000, "label": 1000, "bookmark": 1000}
_CHECKSUM_SIDE = 128  # The side, in cells, of the top-left square that the checksum covers.
_FONT_EXTENSIONS = ".ttf", ".otf", ".ttc"
# The editor goes to later generations than a TOML script may name. This wider range keeps a
# shot's arithmetic within the range of a float.
_SPEED_RANGE = 1e-9, 2.0**900  # Of a speed that is not 0, in generations a second.
_FIELDS_WITH_WIDER_LIMITS = "generation", "generations", "since", "speed"

# A view's centre in cells and its zoom in pixels per cell, with the ranges that msgspec checks.
ViewCoordinate = Annotated[float, Meta(ge=-2 * MAX_COORDINATE, le=2 * MAX_COORDINATE)]
ViewZoom = Annotated[float, Meta(ge=MIN_ZOOM, le=MAX_ZOOM)]
View = tuple[ViewCoordinate, ViewCoordinate, ViewZoom]
_CellCoordinate = Annotated[int, Meta(ge=-2 * MAX_COORDINATE, le=2 * MAX_COORDINATE)]


class Bookmark(NamedTuple):
    """A named view: the cell coordinates of its centre, its zoom, and perhaps a generation."""

    name: str
    x: ViewCoordinate
    y: ViewCoordinate
    zoom: ViewZoom
    generation: int | None = None  # The generation to go to, or None to stay at the present one.


@dataclass(frozen=True)
class SavedWork:
    """What a pattern file holds for the editor, besides the pattern and its description."""

    view: View | None = None
    bookmarks: tuple[Bookmark, ...] = ()
    script: Script | None = None  # The shot, with the format, theme and exposure of its film.
    # Whether the name and the comments are the user's own, though they read like a published
    # pattern's.
    has_own_description: bool = False
    # The name and the author of the published pattern, if the user has changed only those.
    published_as: tuple[str, str] | None = None
    unread_lines: tuple[str, ...] = ()  # Records that are damaged or newer, to be written back.
    # Whether another program has changed the cells since, other than by moving or running them.
    is_out_of_place: bool = False

    @property
    def shot_script(self) -> Script | None:
        """The script, or None if it has no keyframe or label."""
        script = self.script
        return script if script and (script.keyframes or script.labels) else None


class _CellsRecord(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """The record that says which cells the work was saved with, and how they were viewed."""

    corner: tuple[_CellCoordinate, _CellCoordinate]  # The top-left cell of their bounding box.
    crc: int  # Their `_checksum`.
    generation: int = 0
    view: View | None = None
    own: bool = False  # See `SavedWork.has_own_description`.
    source: tuple[str, str] | None = None  # See `SavedWork.published_as`.


class _BookmarkRecord(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """The record of one bookmark."""

    name: str
    view: View
    generation: int | None = None


class _Shift(NamedTuple):
    """How far the pattern has been moved since the work was saved, in cells and in generations."""

    dx: int = 0
    dy: int = 0
    generations: int = 0

    def point(self, point: tuple[float, float]) -> tuple[float, float]:
        """Return a point in cell coordinates, moved with the pattern."""
        return point[0] + self.dx, point[1] + self.dy

    def view(self, view: View) -> View:
        """Return a view, moved with the pattern."""
        return msgspec.convert((*self.point(view[:2]), view[2]), View)

    def generation(self, generation: int | None) -> int | None:
        """Return a generation as the pattern now counts it."""
        return None if generation is None else generation + self.generations


def view_of(camera: Camera) -> View:
    """Return a camera's centre and zoom, with the zoom kept within the editor's range."""
    return float(camera.x), float(camera.y), float(min(max(camera.zoom, MIN_ZOOM), MAX_ZOOM))


def work_to_comments(work: SavedWork, pattern: Snapshot, folder: Path) -> tuple[str, ...]:
    """Return the comments that hold the work, for a file of `pattern` that is saved in `folder`."""
    records: list[tuple[str, dict[str, Any]]] = []
    if replace(work, unread_lines=()) != SavedWork():
        cells = _CellsRecord(
            _corner(pattern),
            _checksum(pattern),
            pattern.generation,
            work.view,
            work.has_own_description,
            work.published_as,
        )
        records.append(("cells", msgspec.to_builtins(cells)))
    for name, x, y, zoom, generation in work.bookmarks:
        bookmark = _BookmarkRecord(name, (x, y, zoom), generation)
        records.append(("bookmark", msgspec.to_builtins(bookmark)))
    if work.script:
        film = with_names_from(replace(work.script, labels=(), pattern=None), folder)
        settings = non_default_fields(film)
        del settings["keyframes"]
        records.append(("film", settings))
        records += [("keyframe", non_default_fields(each)) for each in work.script.keyframes]
        records += [("label", non_default_fields(each)) for each in work.script.labels]
    lines = [line for record in records for line in format_record(*record)]
    unread = work.unread_lines
    first_unread = next(iter_records(unread), None)
    if first_unread and first_unread.lacks_its_start:
        # After another record, its lines would be taken for the end of that one.
        return *first_unread.lines, *lines, *unread[len(first_unread.lines) :]
    return *lines, *unread


def read_work(pattern: Snapshot, folder: Path | None, warn: WarningSink = log_warning) -> SavedWork:
    """Return the work in a pattern's comments. What cannot be used gives a notice, and no error.

    `folder` is that of the pattern's file, if it has one. A font or a theme is looked for there.
    """
    records = list(iter_records(pattern.metadata.comments))
    lines = tuple(line for record in records for line in record.lines)
    if sum(map(len, lines)) > _MAX_WORK_CHARACTERS:
        warn("the file's keyframes, labels and bookmarks are not read, as they are over 8 MiB")
        return SavedWork(unread_lines=lines)
    reader = _WorkReader(pattern)
    for record in records:
        reader.read(record)
    return reader.finish(folder, warn)


class _WorkReader:
    """Gathers the work from a pattern's records, one at a time and in order."""

    def __init__(self, pattern: Snapshot) -> None:
        self._pattern = pattern
        self._shift = _Shift()
        self._cells_have_changed = False
        self._work = SavedWork()
        self._film: Script | None = None
        self._bookmarks: list[Bookmark] = []
        self._keyframes: list[Keyframe] = []
        self._labels: list[CellLabel] = []
        self._unread: list[tuple[Record, str]] = []  # Each with the reason.
        self._counts: Counter[str] = Counter()  # Of the records so far, by their kind.
        self._surplus: list[Record] = []  # Those past the limit for their kind.

    def read(self, record: Record) -> None:
        """Add what a record holds to the work, or else note why it cannot be read."""
        readers: dict[str, Callable[[dict[str, Any]], None]] = {
            "cells": self._read_cells,
            "bookmark": self._read_bookmark,
            "film": self._read_film,
            "keyframe": self._read_keyframe,
            "label": self._read_label,
        }
        try:
            kind, table = record.parse()
            if kind not in readers:
                raise InputError(f"there is no record {quote(kind)}")
            self._counts[kind] += 1
            if self._counts[kind] > _MAX_RECORDS.get(kind, math.inf):
                self._surplus.append(record)
            else:
                readers[kind](table)
        except (InputError, msgspec.ValidationError, OverflowError, UnicodeError) as error:
            self._unread.append((record, str(error)))

    def finish(self, folder: Path | None, warn: WarningSink) -> SavedWork:
        """Return the work, and give a notice of each thing that is amiss with it."""
        script = self._film
        if self._keyframes or self._labels:
            script = replace(
                script or Script(()), keyframes=tuple(self._keyframes), labels=tuple(self._labels)
            )
        if script:
            font = _usable_font(script.font, folder, warn)
            script = replace(script, font=font, theme=_usable_theme(script.theme, folder, warn))
        if self._cells_have_changed and (self._keyframes or self._labels or self._bookmarks):
            warn(
                "the cells have changed since their keyframes, labels and bookmarks were saved, "
                "so those may be out of place"
            )
        self._warn_of_unread_records(warn)
        unread = [record for record, _ in self._unread] + self._surplus
        return replace(
            self._work,
            bookmarks=tuple(self._bookmarks),
            script=script,
            is_out_of_place=self._cells_have_changed,
            unread_lines=tuple(line for record in unread for line in record.lines),
        )

    def _read_cells(self, table: dict[str, Any]) -> None:
        """Read the view, and work out how the pattern has moved since it was saved."""
        saved = msgspec.convert(table, _CellsRecord)
        pattern = self._pattern
        is_same_shape = saved.crc == _checksum(pattern)
        shift = _Shift()
        view = None  # If the cells differ, a view that fits them is more use.
        # A format with no generation, such as .cells, starts again from 0.
        if is_same_shape and pattern.generation in (saved.generation, 0):
            x, y = _corner(pattern)
            generations = pattern.generation - saved.generation
            shift = _Shift(x - saved.corner[0], y - saved.corner[1], generations)
            view = saved.view and shift.view(saved.view)
        self._shift = shift
        self._cells_have_changed = not is_same_shape and pattern.generation <= saved.generation
        self._work = SavedWork(view=view, has_own_description=saved.own, published_as=saved.source)

    def _read_bookmark(self, table: dict[str, Any]) -> None:
        saved = msgspec.convert(table, _BookmarkRecord)
        generation = self._shift.generation(saved.generation)
        _require_generations(generation)
        self._bookmarks.append(Bookmark(saved.name, *self._shift.view(saved.view), generation))

    def _read_film(self, table: dict[str, Any]) -> None:
        film = _convert({**table, "keyframes": (), "labels": ()}, Script)
        self._film, _, _ = parse_top_table(_table_to_check(film, "keyframes"), "film")

    def _read_keyframe(self, table: dict[str, Any]) -> None:
        saved = _convert(table, Keyframe)
        shift = self._shift
        keyframe = replace(
            saved,
            centre=saved.centre and shift.point(saved.centre),
            region=saved.region and saved.region.moved(shift.dx, shift.dy),
            generation=shift.generation(saved.generation),
        )
        _require_generations(keyframe.generation)
        if keyframe.speed and not _SPEED_RANGE[0] <= keyframe.speed <= _SPEED_RANGE[1]:
            raise InputError(f"a keyframe cannot have the speed {keyframe.speed:g}")
        if self._keyframes:
            require_after(keyframe.time, self._keyframes[-1], "keyframe")
        checked = parse_keyframe(_table_to_check(keyframe), "keyframe", None)
        self._keyframes.append(_with_wide_fields(checked, keyframe))

    def _read_label(self, table: dict[str, Any]) -> None:
        saved = _convert(table, CellLabel)
        shift = self._shift
        label = replace(saved, at=shift.point(saved.at), since=saved.since + shift.generations)
        if saved.generations:
            first, last = saved.generations
            label = replace(
                label, generations=(first + shift.generations, last + shift.generations)
            )
        _require_generations(label.since, *label.generations or ())
        checked = parse_label(_table_to_check(label), "label")
        self._labels.append(_with_wide_fields(checked, label))

    def _warn_of_unread_records(self, warn: WarningSink) -> None:
        """Give one notice for the newer records, one for the damaged, and one for each limit."""
        for kind, limit in _MAX_RECORDS.items():
            if self._counts[kind] > limit:
                warn(f"only the file's first {limit:,} {kind}s are used. Saving keeps the others")
        if any(record.is_newer for record, _ in self._unread):
            warn(
                "a newer glife saved keyframes, labels or views in this file; update glife to see "
                "them. Saving keeps them"
            )
        damaged = [(record, reason) for record, reason in self._unread if not record.is_newer]
        if damaged:
            record, reason = damaged[0]
            others = f", nor can {len(damaged) - 1:,} more" if len(damaged) > 1 else ""
            warn(
                f"the file's line {quote(record.lines[0])} is damaged ({reason:.120}), so it "
                f"cannot be used{others}. Saving keeps such lines"
            )


def _convert(table: dict[str, Any], kind: type[_T]) -> _T:
    """Return a record's fields as an instance of a dataclass, after checking their types."""
    unknown = table.keys() - {field.name for field in fields(kind)}
    if unknown:
        raise InputError(f"there is no field {quote(min(unknown))}")
    return msgspec.convert(table, kind)


def _table_to_check(item: Script | Keyframe | CellLabel, *omitted: str) -> dict[str, Any]:
    """Return an item as a table of a script, without the fields that have wider limits here."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in non_default_fields(item).items()
        if name not in (*_FIELDS_WITH_WIDER_LIMITS, *omitted)
    }


def _with_wide_fields(checked: _T, item: _T) -> _T:
    """Return `checked`, with the fields of `item` that `_table_to_check` leaves out."""
    names = (name for name in _FIELDS_WITH_WIDER_LIMITS if hasattr(item, name))
    return replace(checked, **{name: getattr(item, name) for name in names})


def _require_generations(*generations: int | None) -> None:
    """Raise an InputError if any of these generations is past the limit."""
    if any(abs(generation or 0) > MAX_KEYFRAME_GENERATION for generation in generations):
        raise InputError("its generation is over the limit of 2^900")


def _corner(pattern: Snapshot) -> tuple[int, int]:
    """Return the top-left cell of the pattern's bounding box, or the origin if it has no cells."""
    box = pattern.bounds
    return (box.x, box.y) if box else (0, 0)


def _checksum(pattern: Snapshot) -> int:
    """Return a number that a move leaves unchanged, and that most other changes alter.

    It covers the size, the population and one corner, so that it is quick for a giant pattern.
    """
    x, y, width, height = pattern.bounds or (0, 0, 1, 1)
    corner = Rect(x, y, min(width, _CHECKSUM_SIDE), min(height, _CHECKSUM_SIDE))
    summary = f"{width} {height} {pattern.cells.population}".encode()
    return zlib.crc32(summary + pattern.states(corner).tobytes())


def _usable_font(name: str | None, folder: Path | None, warn: WarningSink) -> str | None:
    """Return the font that a file names, or None if it is no font's file.

    A font that is only missing is kept, since the file may go back to a computer that has it.
    """
    if not name:
        return None
    from glife.recording.text_blocks import load_font  # Pillow is slow to import.

    if name.lower().endswith(_FONT_EXTENSIONS):
        font = resolve_name(name, folder) if folder else name
        if is_safe_to_open(font):
            try:
                load_font(12, font)
            except InputError:
                warn(
                    f"the shot's font {quote(name)} cannot be loaded; install it, or choose another"
                )
            return font
    warn(f"the shot's font {quote(name)} is no font file on this computer, so it is not used")
    return None


def _usable_theme(name: str | None, folder: Path | None, warn: WarningSink) -> str | None:
    """Return a name that finds the theme that a file names, or None if that cannot be loaded."""
    if not name:
        return None
    is_file = name.lower().endswith(".toml")
    theme = resolve_name(name, folder) if folder and is_file else name
    is_plain_name = not {"/", "\\"} & set(name)
    if is_safe_to_open(theme) if is_file else is_plain_name:
        with contextlib.suppress(InputError):
            return find_theme(theme).name
    warn(f"the shot's theme {quote(name)} cannot be loaded, so it is not used")
    return None
